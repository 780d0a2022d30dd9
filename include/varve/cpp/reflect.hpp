/* Reflection: naming the members of a struct and the enumerators of an enum. fields.hpp turns them into the C
 * API's fields, which files, diffs, checksums, inspectors and the remapping of handles go by.
 *
 *     VARVE_REFLECT(Health, (points, varve::range(0, 100), varve::unit("hp")), regeneration);
 *     VARVE_REFLECT_ENUM(Team, red, blue);
 */
#ifndef VARVE_CPP_REFLECT_HPP
#define VARVE_CPP_REFLECT_HPP

#include <varve/cpp/traits.hpp>
#include <varve/detail/for_each.h>

/* clang-format off */

/** Names up to 64 members of a struct: `VARVE_REFLECT(Position, x, y)`. A member with options stands in
 * brackets with them: `(speed, varve::unit("m/s"))`. Put it after the type, in the type's namespace or the
 * global one, and before the type's first use. For private members, put `friend VARVE_REFLECT(...)` in the
 * class. */
#define VARVE_REFLECT(type, ...)                                                       \
    constexpr VARVE_DETAIL_UNUSED auto varve_detail_members(::varve_detail_of<type>) { \
        using varve_detail_self = type;                                                \
        VARVE_DETAIL_ALLOW_OFFSETS                                                     \
        return ::varve::detail::collect_members(                                       \
            VARVE_DETAIL_FOR_EACH(VARVE_DETAIL_REFLECTED, __VA_ARGS__));               \
        VARVE_DETAIL_END_OFFSETS                                                       \
    }                                                                                  \
    VARVE_DETAIL_END

/** Names up to 64 enumerators, so that files and inspectors show names and survive a renumbering:
 * `VARVE_REFLECT_ENUM(Team, red, blue)`. Without it an enum is a number. */
#define VARVE_REFLECT_ENUM(type, ...) VARVE_DETAIL_REFLECT_ENUM(type, false, __VA_ARGS__)

/** Names the enumerators of an enum whose values are bits that combine: `VARVE_REFLECT_FLAGS(Element, fire,
 * ice)`. */
#define VARVE_REFLECT_FLAGS(type, ...) VARVE_DETAIL_REFLECT_ENUM(type, true, __VA_ARGS__)

#define VARVE_DETAIL_REFLECT_ENUM(type, are_bits, ...)                                     \
    constexpr VARVE_DETAIL_UNUSED auto varve_detail_enumerators(::varve_detail_of<type>) { \
        using varve_detail_self = type;                                                    \
        return ::varve::detail::collect_enumerators(                                       \
            are_bits, VARVE_DETAIL_FOR_EACH(VARVE_DETAIL_ENUMERATOR, __VA_ARGS__));        \
    }                                                                                      \
    VARVE_DETAIL_END
#define VARVE_DETAIL_ENUMERATOR(name) varve_enumerator{#name, static_cast<int64_t>(varve_detail_self::name)}

/* Chooses by whether the member stands in brackets: only then does VARVE_DETAIL_PROBE expand. */
#define VARVE_DETAIL_REFLECTED(member) VARVE_DETAIL_FORM(VARVE_DETAIL_PROBE member)(member)
#define VARVE_DETAIL_PROBE(...) ~, VARVE_DETAIL_REFLECTED_OPTIONS
#define VARVE_DETAIL_FORM(...) \
    VARVE_DETAIL_EXPAND(VARVE_DETAIL_SECOND(__VA_ARGS__, VARVE_DETAIL_REFLECTED_ALONE, ~))
#define VARVE_DETAIL_SECOND(first, second, ...) second
#define VARVE_DETAIL_REFLECTED_ALONE(name) \
    ::varve::detail::member<decltype(varve_detail_self::name)>(#name, offsetof(varve_detail_self, name))
#define VARVE_DETAIL_REFLECTED_OPTIONS(member) VARVE_DETAIL_WITH_OPTIONS member
#define VARVE_DETAIL_WITH_OPTIONS(name, ...) VARVE_DETAIL_REFLECTED_ALONE(name).with(__VA_ARGS__)

/* offsetof works for every class without a virtual base, though the standard promises it for fewer. */
#if defined(__GNUC__) || defined(__clang__)
#define VARVE_DETAIL_ALLOW_OFFSETS \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Winvalid-offsetof\"")
#define VARVE_DETAIL_END_OFFSETS _Pragma("GCC diagnostic pop")
#else
#define VARVE_DETAIL_ALLOW_OFFSETS
#define VARVE_DETAIL_END_OFFSETS
#endif

/* clang-format on */

namespace varve {

/** The range of a number, for inspectors. */
struct range {
    double least;
    double most;

    constexpr range(double from, double to) : least(from), most(to) {
    }

    constexpr void apply(varve_field &field) const {
        field.min = least;
        field.max = most;
    }
};

/** The unit of a member, such as "m/s", for inspectors. */
struct unit {
    const char *text;

    constexpr explicit unit(const char *name) : text(name) {
    }

    constexpr void apply(varve_field &field) const {
        field.unit = text;
    }
};

/** What a member means, for an inspector's tooltip. */
struct description {
    const char *text;

    constexpr explicit description(const char *words) : text(words) {
    }

    constexpr void apply(varve_field &field) const {
        field.description = text;
    }
};

namespace detail {

/* The field of a member of this type, with no name and at offset 0. */
template <class T> constexpr varve_field field_of();

template <class Option>
using describes_member = decltype(std::declval<Option>().apply(std::declval<varve_field &>()));

template <class T> struct member {
    static_assert(!std::is_const_v<T> && !std::is_reference_v<T>,
                  "a load writes each reflected member: leave out those that are const or references");

    constexpr member(const char *name, size_t offset) : field(field_of<std::remove_cv_t<T>>()) {
        field.name = name;
        field.offset = offset;
    }

    template <class... Options> constexpr member with(const Options &...options) const {
        static_assert(
            (has<describes_member, Options>::value && ...),
            "a member takes varve::range, unit, description, was and unsaved: put the traits of its "
            "type in VARVE_TRAITS");
        member changed = *this;
        (options.apply(changed.field), ...);
        return changed;
    }

    varve_field field;
};

template <class... Types> struct members { varve_field fields[sizeof...(Types)]; };

template <class... Types> constexpr members<Types...> collect_members(const member<Types> &...all) {
    return {{all.field...}};
}

template <size_t Count> struct enumerators {
    varve_enumerator items[Count];
    bool are_bits;
};

template <class... Items>
constexpr enumerators<sizeof...(Items)> collect_enumerators(bool are_bits, Items... items) {
    return {{items...}, are_bits};
}

template <class T> using declared_members = decltype(varve_detail_members(varve_detail_of<T>{}));
template <class T> using declared_enumerators = decltype(varve_detail_enumerators(varve_detail_of<T>{}));

} // namespace detail

} // namespace varve

#endif
