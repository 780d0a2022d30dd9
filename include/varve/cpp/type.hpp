/* The record of a C++ component type: its desc, with hooks that call its constructors and destructor. A
 * record is constant data, and its address is the type's identity within one library. */
#ifndef VARVE_CPP_TYPE_HPP
#define VARVE_CPP_TYPE_HPP

#include <varve/cpp/coverage.hpp>

namespace varve {

/** The built-in tag of prefabs. Queries skip entities that have it, unless a term names it. */
struct prefab {};

/** The built-in tag of disabled entities. Queries skip entities that have it, unless a term names it. */
struct disabled {};

namespace detail {

struct type_info {
    varve_component_desc desc;
    const type_info *base;
    const void *library; /* differs between the libraries of a program */
    uint32_t name_hash;
    uint32_t cpp_name_hash;
    uint32_t built_in; /* its id in every world, or 0 */
    bool is_bare;      /* plain data with no fields and no traits */

    /* For plain data with default member values. It constructs one in `memory`, and returns that. */
    const void *(*make_initial)(void *memory);
    /* For a type with hooks. It leaves `from` to be destroyed, and may throw. */
    void (*move)(void *to, void *from);
};

VARVE_DETAIL_HIDDEN inline constexpr char this_library = 0;

/* Some plain data needs hooks too. The library uses an adapter, as for std::optional<int>, only with them.
 * And a member that is certain to be unreflected needs them for diffs to ask the type's ==, and for files to
 * say that they lack it. */
template <class T> constexpr bool has_hooks() {
    return !std::is_trivially_copyable_v<T> || has_adapters<T>() || is_partly_reflected<T>() ||
           !std::is_copy_constructible_v<T>;
}

template <class T> constexpr bool is_tag() {
    return std::is_empty_v<T> && std::is_trivially_copyable_v<T> && std::is_copy_constructible_v<T>;
}

/* Converts to a T, and to none of its bases. */
template <class T> struct exactly {
    template <class Same, class = std::enable_if_t<std::is_same_v<Same, T>>> operator const Same &() const;
};

/* The type's own ==. One that it gets from a base, or by converting to bool, compares only a part of it. */
template <class T>
using equality = decltype(static_cast<bool>(std::declval<const T &>() == std::declval<const T &>()),
                          static_cast<bool>(std::declval<const T &>() == exactly<T>{}));
template <class T> using items_member = typename T::value_type;

template <class T> struct hooks {
    static void destroy(void *values, size_t count, void *) noexcept {
        for (T &value : span<T>(static_cast<T *>(values), count)) {
            value.~T();
        }
    }

    /* Makes `count` values, or none if one throws. */
    template <class Make> static bool make_all(void *to, size_t count, Make make) noexcept {
        size_t made = 0;
        const bool succeeded = shield([&] {
            for (; made < count; made++) {
                make(static_cast<void *>(static_cast<T *>(to) + made), made);
            }
        });
        destroy(to, succeeded ? 0 : made, nullptr);
        return succeeded;
    }

    static bool construct(void *values, size_t count, void *) noexcept {
        return make_all(values, count, [](void *at, size_t) { ::new (at) T(); });
    }

    static bool copy(void *to, const void *from, size_t count, void *) noexcept {
        return make_all(to, count,
                        [=](void *at, size_t i) { ::new (at) T(static_cast<const T *>(from)[i]); });
    }

    static void move(void *to, void *from) {
        ::new (to) T(std::move(*static_cast<T *>(from)));
    }

    /* Rows move once nothing can fail. So if a move throws, all that can be done is to leave a default value.
     * If that throws too, std::terminate is the only sound end: the row would hold no object. */
    static void relocate(void *to, void *from, size_t count, void *) noexcept {
        for (size_t i = 0; i < count; i++) {
            T *target = static_cast<T *>(to) + i, *source = static_cast<T *>(from) + i;
            if constexpr (!VARVE_DETAIL_THROWS || std::is_nothrow_move_constructible_v<T>) {
                move(target, source);
            } else if (!shield([&] { move(target, source); })) {
                ::new (static_cast<void *>(target)) T();
            }
            source->~T();
        }
    }

    static bool equal(const void *value, const void *other, void *) noexcept {
        bool are_equal = false;
        shield([&] {
            are_equal = static_cast<bool>(*static_cast<const T *>(value) == *static_cast<const T *>(other));
        });
        return are_equal;
    }

    static const void *make_initial(void *memory) {
        return ::new (memory) T();
    }
};

inline bool fields_decide(const void *, const void *, void *) noexcept {
    return true;
}

template <class T> constexpr void add_hooks(type_info &type) {
    type.move = hooks<T>::move;
    type.desc.destroy = hooks<T>::destroy;
    type.desc.relocate = hooks<T>::relocate;
    if constexpr (std::is_default_constructible_v<T>) {
        type.desc.construct = hooks<T>::construct;
    }
    /* Nothing copies a local value, and a struct with a vector of unique_ptr only claims to be copyable. */
    if constexpr (std::is_copy_constructible_v<T> && !(traits_of<T>().flags & VARVE_LOCAL) &&
                  !traits_of<T>().is_in_tables) {
        type.desc.copy = hooks<T>::copy;
    }
    /* A container claims to have == whatever its items are. */
    if constexpr (is_reflected<T>() && is_wholly_reflected<std::conditional_t<is_reflected<T>(), T, int>>()) {
        type.desc.equal = fields_decide;
    } else if constexpr (has<equality, T>::value && !has<items_member, T>::value) {
        type.desc.equal = hooks<T>::equal;
    }
}

/* FNV-1a. */
constexpr uint32_t hash_name(const char *name) {
    uint64_t hash = 2166136261u;
    for (; *name; name++) {
        hash = ((hash ^ static_cast<unsigned char>(*name)) * 16777619u) & UINT32_MAX;
    }
    return static_cast<uint32_t>(hash);
}

template <class T> constexpr bool check_component_type() {
    static_assert(!std::is_same_v<T, entity> && !std::is_base_of_v<entity_id, T>,
                  "a handle is no component: put a varve::entity_id in a struct");
    static_assert(
        std::is_class_v<T> || std::is_union_v<T> || std::is_enum_v<T>,
        "a component is a struct or an enum: pass the value and not a pointer, and wrap a number or an "
        "array in a struct");
    static_assert(
        std::is_move_constructible_v<T> && std::is_destructible_v<T>,
        "rows move, so a component needs a move or copy constructor: hold this type by std::unique_ptr");
    static_assert(!VARVE_DETAIL_THROWS || std::is_nothrow_move_constructible_v<T> ||
                      std::is_default_constructible_v<T>,
                  "a move that throws would leave a row with no value: give this type a noexcept move "
                  "constructor, or a default constructor");
    static_assert(
        alignof(T) <= VARVE_MAX_ALIGN && sizeof(T) <= VARVE_MAX_COMPONENT_SIZE,
        "this component is past VARVE_MAX_ALIGN or VARVE_MAX_COMPONENT_SIZE: keep its bulk in a std::vector");
    static_assert(
        !has_adapters<T>() || std::is_default_constructible_v<T>,
        "a load makes a value and then fills in its strings and lists: give this type a default constructor");
    return true;
}

template <class T> constexpr type_info make_info() {
    static_assert(check_component_type<T>());
    constexpr traits given = traits_of<T>();
    constexpr auto &cpp_name = varve_detail::name_of<T>;
    static_assert(cpp_name.is_portable || given.has_name,
                  "compilers name this type differently: give it a name, with VARVE_TRAITS(Type, "
                  "varve::named(\"...\"))");
    type_info type{};
    type.desc.name = given.has_name ? given.name : cpp_name.text;
    type.desc.flags = given.flags;
    type.desc.was = given.was;
    type.desc.version = given.version;
    type.desc.migrate = given.migrate;
    type.desc.base = given.base_name;
    type.base = given.base;
    type.library = &this_library;
    type.name_hash = hash_name(type.desc.name);
    type.cpp_name_hash = hash_name(cpp_name.text);
    type.built_in = std::is_same_v<T, prefab>     ? VARVE_PREFAB.id
                    : std::is_same_v<T, disabled> ? VARVE_DISABLED.id
                                                  : 0;
    type.is_bare = !has_hooks<T>() && !is_reflected<T>() && !has<declared_traits, T>::value;
    if constexpr (!is_tag<T>()) {
        type.desc.size = sizeof(T);
        type.desc.align = alignof(T);
    }
    if constexpr (is_reflected<T>()) {
        type.desc.fields = members_of<T>.fields;
        type.desc.field_count = VARVE_DETAIL_LENGTH(members_of<T>.fields);
        type.desc.partly_declared = !is_wholly_reflected<T>();
    }
    if constexpr (has_hooks<T>()) {
        add_hooks<T>(type);
    } else if constexpr (!is_tag<T>() && std::is_default_constructible_v<T> &&
                         !std::is_trivially_default_constructible_v<T>) {
        type.make_initial = hooks<T>::make_initial;
    }
    return type;
}

template <class T> VARVE_DETAIL_HIDDEN inline constexpr type_info type_infos = make_info<T>();

template <class T> constexpr const type_info *info_of() {
    return &type_infos<std::remove_cv_t<T>>;
}

} // namespace detail

/** A type's name in worlds and files: the one from varve::named, or else its qualified C++ name. */
template <class T> constexpr const char *name_of() {
    return detail::info_of<T>()->desc.name;
}

} // namespace varve

#endif
