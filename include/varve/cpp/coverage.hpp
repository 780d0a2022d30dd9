/* Whether a type's fields cover all its members. Undo needs to know, or it would miss edits to the others.
 *
 * C++17 cannot list members. The evidence is where the fields lie, how many values braces take, and where
 * the compiler would put a derived class's member. */
#ifndef VARVE_CPP_COVERAGE_HPP
#define VARVE_CPP_COVERAGE_HPP

#include <varve/cpp/fields.hpp>

namespace varve::detail {

/* Initialises a member of any type, or one element of a C array. An empty base is no member. */
template <size_t> struct any_member {
    template <class T, class = std::enable_if_t<!std::is_empty_v<T>>> operator T() &&;
};

#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#endif
template <class T, class... Types>
auto takes_braces(int) -> decltype(T{std::declval<Types>()...}, std::true_type{});
template <class T, class... Types> std::false_type takes_braces(...);
template <class T, class... Types>
auto takes_one_more(int) -> decltype(T{std::declval<Types>()..., {}}, std::true_type{});
template <class T, class... Types> std::false_type takes_one_more(...);
#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic pop
#endif

template <class T, size_t... Indices> constexpr bool takes_any(std::index_sequence<Indices...>) {
    return decltype(takes_braces<T, any_member<Indices>...>(0))::value;
}

template <class T> inline constexpr size_t element_count = 1;
template <class T, size_t Length> inline constexpr size_t element_count<T[Length]> = element_count<T> *Length;

/* Whether an aggregate's braces take more values than these members account for. */
template <class T, class... Types> constexpr bool takes_more_values() {
    constexpr size_t count = (element_count<Types> + ...);
    constexpr size_t most_to_try = 1024; /* each costs compile time */
    if constexpr (std::is_aggregate_v<T> && count <= most_to_try) {
        if constexpr (takes_any<T>(std::make_index_sequence<count + 1>{})) {
            return true;
        } else if constexpr (!(std::is_array_v<Types> || ...)) {
            /* A member whose constructor takes anything makes the test above ambiguous. */
            return decltype(takes_one_more<T, Types...>(0))::value;
        }
    }
    return false;
}

/* Where the last field before this offset ends. */
template <class Members> constexpr size_t end_before(const Members &all, size_t offset) {
    size_t end = 0;
    for (const varve_field &field : all.fields) {
        if (field.offset < offset && field.offset + field.size > end) {
            end = field.offset + field.size;
        }
    }
    return end;
}

/* Whether the bytes between the fields and this offset are more than its alignment calls for. */
template <class Members> constexpr bool has_hole_before(const Members &all, size_t offset, size_t align) {
    return offset >= end_before(all, offset) + align;
}

template <class T> struct extended : T { char next; };

struct padded_class {
    padded_class() noexcept {
    }

    short wide = 0;
    char narrow = 0;
};

/* Whether a class has a member after its last field. Most ABIs put a derived class's first member right after
 * the base's last, unless the base is a plain C struct. */
template <class T, class Members> constexpr bool has_member_at_end([[maybe_unused]] const Members &all) {
    if constexpr (std::is_class_v<T> && !std::is_aggregate_v<T> && !std::is_final_v<T> &&
                  std::is_trivially_copyable_v<T>) {
        constexpr bool is_like_c =
            std::is_standard_layout_v<T> && std::is_trivially_default_constructible_v<T>;
        constexpr bool reuses_padding = !is_like_c && sizeof(extended<padded_class>) == sizeof(padded_class);
        VARVE_DETAIL_ALLOW_OFFSETS
        constexpr size_t end = offsetof(extended<T>, next);
        VARVE_DETAIL_END_OFFSETS
        return (reuses_padding || end < sizeof(T)) && end > end_before(all, sizeof(T));
    } else {
        return false;
    }
}

/* Whether a struct has undeclared bytes that cannot be padding. */
template <class T, class... Types> constexpr bool has_hole(const members<Types...> &all) {
    /* An alignas may be on any member. */
    const bool is_overaligned = ((alignof(Types) < alignof(T)) && ...);
    size_t index = 0;
    return (has_hole_before(all, all.fields[index++].offset, is_overaligned ? alignof(T) : alignof(Types)) ||
            ...) ||
           has_hole_before(all, sizeof(T), alignof(T));
}

template <class T> constexpr bool is_wholly_reflected();

/* Either the members fill the struct, or braces take them and not one more. */
template <class T, class... Types> constexpr bool are_all_members(const members<Types...> *) {
    if constexpr ((sizeof(Types) + ...) == sizeof(T) || has<glm_vector_parts, T>::value) {
        return (is_wholly_reflected<Types>() && ...);
    } else if constexpr (std::is_aggregate_v<T> && !(std::is_array_v<Types> || ...)) {
        return decltype(takes_braces<T, Types...>(0))::value && !takes_more_values<T, Types...>() &&
               (is_wholly_reflected<Types>() && ...);
    } else {
        return false;
    }
}

/* Whether it is certain that a value has nothing but its fields and padding. */
template <class T> constexpr bool is_wholly_reflected() {
    constexpr form shape = form_of<T>();
    if constexpr (shape == form::structure) {
        return are_all_members<T>(&members_of<T>);
    } else if constexpr (shape == form::array || shape == form::vector || shape == form::optional) {
        return is_wholly_reflected<item_of<T>>();
    } else {
        return true;
    }
}

template <class T> constexpr bool is_partly_reflected();

template <class T, class... Types> constexpr bool leaves_members_out(const members<Types...> *all) {
    if constexpr ((sizeof(Types) + ...) < sizeof(T)) {
        /* A type with unique representations has no padding at all. */
        if (std::has_unique_object_representations_v<T> || has_hole<T>(*all) || has_member_at_end<T>(*all) ||
            takes_more_values<T, Types...>()) {
            return true;
        }
    }
    return (is_partly_reflected<Types>() || ...);
}

/* Whether it is certain that a value has fields, and a member that they leave out. */
template <class T> constexpr bool is_partly_reflected() {
    if constexpr (has<declared_members, T>::value) {
        return leaves_members_out<T>(&members_of<T>);
    } else if constexpr (form_of<T>() == form::array) {
        return is_partly_reflected<item_of<T>>();
    } else {
        return false;
    }
}

} // namespace varve::detail

#endif
