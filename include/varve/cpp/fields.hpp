/* From the type of a member to its field, and the adapters through which the library uses C++ containers.
 *
 * Strings, vectors, optionals and GLM's types are known by their members, not by name. So this includes none
 * of their headers, and an engine's own containers work if they have the same calls. All of it is constant
 * data. */
#ifndef VARVE_CPP_FIELDS_HPP
#define VARVE_CPP_FIELDS_HPP

#include <varve/cpp/handle.hpp>
#include <varve/cpp/reflect.hpp>

namespace varve {

class entity;

namespace detail {

/* ---- Telling types apart ---- */

template <class T>
using string_calls = decltype(std::declval<T &>().assign(std::declval<T &>().c_str(), size_t{}),
                              static_cast<const char *>(std::declval<T &>().c_str()));
template <class T>
using vector_calls = decltype(std::declval<T &>().resize(size_t{}),
                              static_cast<typename T::value_type *>(std::declval<T &>().data()));
template <class T>
using optional_calls = decltype(std::declval<T &>().has_value(), std::declval<T &>().reset(),
                                static_cast<typename T::value_type *>(std::declval<T &>().operator->()));
template <class T> using array_calls = decltype(std::tuple_size<T>::value, std::declval<T &>().data());
template <class T> using glm_vector_parts = std::void_t<typename T::length_type, decltype(T::x)>;
template <class T> using glm_matrix_parts = std::void_t<typename T::length_type, typename T::col_type>;
template <class T> using glm_matrix_itself = std::void_t<glm_matrix_parts<T>, typename T::type>;
template <class T> using y_member = decltype(T::y);
template <class T> using z_member = decltype(T::z);
template <class T> using w_member = decltype(T::w);

enum class form {
    unknown,
    number,
    enumeration,
    handle,
    text,
    string,
    array,
    vector,
    optional,
    structure,
};

template <class T> constexpr form form_of() {
    return has<declared_members, T>::value                                                ? form::structure
           : std::is_arithmetic_v<T> && sizeof(T) <= 8 && !std::is_same_v<T, long double> ? form::number
           : std::is_enum_v<T>                                                            ? form::enumeration
           : std::is_base_of_v<entity_id, T> && sizeof(T) == sizeof(entity_id)            ? form::handle
           : std::is_array_v<T> && std::is_same_v<std::remove_extent_t<T>, char>          ? form::text
           : std::is_array_v<T> || has<array_calls, T>::value || has<glm_matrix_parts, T>::value ? form::array
           : has<string_calls, T>::value     ? form::string
           : has<vector_calls, T>::value     ? form::vector
           : has<optional_calls, T>::value   ? form::optional
           : has<glm_vector_parts, T>::value ? form::structure
                                             : form::unknown;
}

template <class T> constexpr auto item_of_type() {
    if constexpr (std::is_array_v<T>) {
        return varve_detail_of<std::remove_extent_t<T>>{};
    } else if constexpr (has<glm_matrix_parts, T>::value) {
        return varve_detail_of<typename T::col_type>{};
    } else {
        return varve_detail_of<typename T::value_type>{};
    }
}

template <class T> struct unwrapped;
template <class T> struct unwrapped<varve_detail_of<T>> { using type = T; };

/* The items of an array, a vector or an optional. */
template <class T> using item_of = typename unwrapped<decltype(item_of_type<T>())>::type;

/* ---- Adapters ---- */

template <class String> struct string_adapter {
    static const char *get(const void *string, size_t *length, void *) noexcept {
        *length = static_cast<const String *>(string)->size();
        return static_cast<const String *>(string)->c_str();
    }

    static bool set(void *string, const char *text, size_t length, void *) noexcept {
        return shield([&] { static_cast<String *>(string)->assign(length ? text : "", length); });
    }
};

template <class Vector> struct vector_adapter {
    static void *items(const void *list, size_t *count, void *) noexcept {
        const auto &vector = *static_cast<const Vector *>(list);
        *count = vector.size();
        return const_cast<typename Vector::value_type *>(vector.data());
    }

    static bool grow(void *list, size_t count, void *) noexcept {
        auto &vector = *static_cast<Vector *>(list);
        return shield([&] { vector.resize(vector.size() + count); });
    }

    static void erase(void *list, size_t index, size_t count, void *) noexcept {
        auto &vector = *static_cast<Vector *>(list);
        const auto first = vector.begin() + static_cast<ptrdiff_t>(index);
        shield([&] { vector.erase(first, first + static_cast<ptrdiff_t>(count)); });
    }
};

template <class Optional> struct optional_adapter {
    static void *items(const void *list, size_t *count, void *) noexcept {
        const auto &optional = *static_cast<const Optional *>(list);
        *count = optional.has_value();
        return optional.has_value() ? const_cast<typename Optional::value_type *>(optional.operator->())
                                    : nullptr;
    }

    static bool grow(void *list, size_t count, void *) noexcept {
        return count == 0 || shield([&] { static_cast<Optional *>(list)->emplace(); });
    }

    static void erase(void *list, size_t, size_t count, void *) noexcept {
        if (count > 0) {
            static_cast<Optional *>(list)->reset();
        }
    }
};

template <class String>
VARVE_DETAIL_HIDDEN inline constexpr varve_string_adapter string_adapter_of{
    string_adapter<String>::get, string_adapter<String>::set, nullptr};

template <class Adapter, size_t MaxCount>
VARVE_DETAIL_HIDDEN inline constexpr varve_list_adapter list_adapter_of{Adapter::items, Adapter::grow,
                                                                        Adapter::erase, MaxCount, nullptr};

/* ---- Members ---- */

/* The members of a struct. Any other type is seen as a struct with one member, "value". */
template <class T> constexpr auto make_members() {
    if constexpr (has<declared_members, T>::value) {
        return varve_detail_members(varve_detail_of<T>{});
    } else if constexpr (form_of<T>() != form::structure) {
        return collect_members(member<T>("value", 0));
    } else {
        using part = member<decltype(T::x)>;
        VARVE_DETAIL_ALLOW_OFFSETS
        if constexpr (has<w_member, T>::value) {
            return collect_members(part("x", offsetof(T, x)), part("y", offsetof(T, y)),
                                   part("z", offsetof(T, z)), part("w", offsetof(T, w)));
        } else if constexpr (has<z_member, T>::value) {
            return collect_members(part("x", offsetof(T, x)), part("y", offsetof(T, y)),
                                   part("z", offsetof(T, z)));
        } else if constexpr (has<y_member, T>::value) {
            return collect_members(part("x", offsetof(T, x)), part("y", offsetof(T, y)));
        } else {
            return collect_members(part("x", offsetof(T, x)));
        }
        VARVE_DETAIL_END_OFFSETS
    }
}

template <class T> VARVE_DETAIL_HIDDEN inline constexpr auto members_of = make_members<T>();
template <class T>
VARVE_DETAIL_HIDDEN inline constexpr auto enumerators_of = varve_detail_enumerators(varve_detail_of<T>{});

/* ---- Fields ---- */

template <class T> constexpr varve_kind kind_of_number() {
    const int doublings = (sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4);
    /* Whether char and wchar_t have a sign depends on the platform, and a file must not. */
    const bool has_sign = std::is_signed_v<T> && !std::is_same_v<T, char> && !std::is_same_v<T, wchar_t>;
    return std::is_same_v<T, bool> ? VARVE_BOOL
           : std::is_floating_point_v<T>
               ? (sizeof(T) == 4 ? VARVE_F32 : VARVE_F64)
               : static_cast<varve_kind>((has_sign ? VARVE_I8 : VARVE_U8) + doublings);
}

template <class T> constexpr varve_field single_field(varve_kind kind) {
    varve_field field{};
    field.kind = kind;
    field.size = sizeof(T);
    field.count = 1;
    return field;
}

template <class T> constexpr varve_field struct_field() {
    varve_field field = single_field<T>(VARVE_STRUCT);
    field.fields = members_of<T>.fields;
    field.field_count = VARVE_DETAIL_LENGTH(members_of<T>.fields);
    return field;
}

template <class T> constexpr varve_field enum_field() {
    if constexpr (has<declared_enumerators, T>::value) {
        varve_field field = single_field<T>(VARVE_ENUM);
        field.enumerators = enumerators_of<T>.items;
        field.enumerator_count = VARVE_DETAIL_LENGTH(enumerators_of<T>.items);
        field.bit_flags = enumerators_of<T>.are_bits;
        return field;
    } else {
        return field_of<std::underlying_type_t<T>>();
    }
}

constexpr varve_field handle_field(const entity_id *) {
    return single_field<entity_id>(VARVE_ENTITY);
}

#if defined(_WIN32) && defined(VARVE_SHARED)
/* The address of a function in a DLL is no constant. */
inline const varve_detail_references *reference_code() noexcept {
    return varve_reference_code();
}
#else
constexpr auto reference_code = varve_reference_code;
#endif

template <varve_cleanup Cleanup> constexpr varve_field handle_field(const reference<Cleanup> *) {
    varve_field field = single_field<entity_id>(VARVE_ENTITY);
    field.reference = reference_code;
    field.cleanup = Cleanup;
    return field;
}

/* An array of arrays is one long array. */
template <class T> constexpr varve_field array_field() {
    using item = item_of<T>;
    if constexpr (has<glm_matrix_itself, T>::value) {
        static_assert(sizeof(T) == sizeof(typename T::type),
                      "the members that this struct adds to a matrix would be taken for columns: make the "
                      "matrix a member, not a base");
    }
    varve_field field{};
    if constexpr (form_of<item>() == form::vector || form_of<item>() == form::optional) {
        field = struct_field<item>();
    } else {
        field = field_of<item>();
    }
    field.size = sizeof(T);
    field.count *= sizeof(T) / sizeof(item);
    return field;
}

/* A list's items are single values, so an array or a list among them is wrapped in a struct. */
template <class T> constexpr varve_field list_field(const varve_list_adapter *adapter) {
    using item = item_of<T>;
    static_assert(
        std::is_default_constructible_v<item>,
        "a load makes the items of a reflected vector or optional: give them a default constructor");
    varve_field field{};
    if constexpr (form_of<item>() == form::array || form_of<item>() == form::vector ||
                  form_of<item>() == form::optional) {
        field = struct_field<item>();
    } else {
        field = field_of<item>();
    }
    field.item_kind = field.kind;
    field.item_size = sizeof(item);
    field.kind = VARVE_LIST;
    field.size = sizeof(T);
    field.list_adapter = adapter;
    return field;
}

template <class T> constexpr varve_field field_of() {
    constexpr form shape = form_of<T>();
    if constexpr (shape == form::number) {
        return single_field<T>(kind_of_number<T>());
    } else if constexpr (shape == form::enumeration) {
        return enum_field<T>();
    } else if constexpr (shape == form::handle) {
        return handle_field(static_cast<const T *>(nullptr));
    } else if constexpr (shape == form::text) {
        return single_field<T>(VARVE_TEXT);
    } else if constexpr (shape == form::string) {
        varve_field field = single_field<T>(VARVE_STRING);
        field.string_adapter = &string_adapter_of<T>;
        return field;
    } else if constexpr (shape == form::array) {
        return array_field<T>();
    } else if constexpr (shape == form::vector) {
        return list_field<T>(&list_adapter_of<vector_adapter<T>, 0>);
    } else if constexpr (shape == form::optional) {
        return list_field<T>(&list_adapter_of<optional_adapter<T>, 1>);
    } else if constexpr (shape == form::structure) {
        return struct_field<T>();
    } else if constexpr (std::is_same_v<T, entity>) {
        static_assert(never<T>(),
                      "a varve::entity points to its world: keep a varve::entity_id in a component");
        return {};
    } else {
        static_assert(
            never<T>(),
            "VARVE_REFLECT cannot describe this member: reflect its type first if it is a struct, or "
            "leave it out if it is a pointer, a map, a std::vector<bool> or the like");
        return {};
    }
}

/* ---- What a type holds ---- */

/* Whether a component type has fields. */
template <class T> constexpr bool is_reflected() {
    return form_of<T>() == form::structure || form_of<T>() == form::enumeration ||
           form_of<T>() == form::string;
}

template <class T> constexpr bool has_part(bool (*test)(form, bool is_reference));

template <class... Types> constexpr bool any_has_part(const members<Types...> *, bool (*test)(form, bool)) {
    return (has_part<Types>(test) || ...);
}

/* Whether a value, or any reflected part of it, passes a test. */
template <class T> constexpr bool has_part(bool (*test)(form, bool is_reference)) {
    constexpr form shape = form_of<T>();
    if constexpr (shape == form::structure) {
        return any_has_part(&members_of<T>, test);
    } else if constexpr (shape == form::array || shape == form::vector || shape == form::optional) {
        return test(shape, false) || has_part<item_of<T>>(test);
    } else if constexpr (shape == form::handle) {
        return test(shape, !std::is_same_v<T, entity_id>);
    } else {
        return test(shape, false);
    }
}

template <class T> constexpr bool has_adapters() {
    return is_reflected<T>() && has_part<std::conditional_t<is_reflected<T>(), T, int>>([](form shape, bool) {
               return shape == form::string || shape == form::vector || shape == form::optional;
           });
}

template <class T> constexpr bool has_handles() {
    return has_part<std::conditional_t<is_reflected<T>(), T, int>>(
        [](form shape, bool) { return shape == form::handle; });
}

template <class T> constexpr bool has_references() {
    return has_part<std::conditional_t<is_reflected<T>(), T, int>>(
        [](form, bool is_reference) { return is_reference; });
}

} // namespace detail

template <class T> bool old_version::read(zstring path, T &out) const {
    if constexpr (std::is_same_v<T, const char *>) {
        varve_string string{};
        const bool found = varve_content_field(raw_.old_type, raw_.old_value, path.c_str(), VARVE_STRING,
                                               &string, sizeof string);
        out = found ? (string.text ? string.text : "") : out;
        return found;
    } else {
        static_assert(
            detail::form_of<T>() == detail::form::number || detail::form_of<T>() == detail::form::handle,
            "read an old value one number, entity_id or const char * at a time, by paths such as \"at.x\"");
        return varve_content_field(raw_.old_type, raw_.old_value, path.c_str(), detail::field_of<T>().kind,
                                   &out, sizeof out);
    }
}

} // namespace varve

#endif
