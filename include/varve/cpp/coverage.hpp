/* Whether a type's fields cover all its members. Undo needs to know, or it would miss edits to the others.
 *
 * C++17 cannot list members. The evidence is where the fields lie, and how many values braces take. It may
 * prove neither answer, and then undo must assume that what looks like padding is a member. */
#ifndef VARVE_CPP_COVERAGE_HPP
#define VARVE_CPP_COVERAGE_HPP

#include <varve/cpp/fields.hpp>

namespace varve::detail {

/* Initialises a member of any type, or one element of a C array. An empty base is no member. */
template <size_t> struct any_member {
    template <class T, class = std::enable_if_t<!std::is_empty_v<T>>> operator T() &&;
};

/* Initialises a member of this very type, and not a base or a union that holds more. Braces would enter a
 * union that it merely did not convert to, so that conversion is private. */
template <class Type> class only_member {
    template <class T, std::enable_if_t<std::is_union_v<T> && !std::is_same_v<T, Type>, int> = 0>
    operator T() &&;

  public:
    template <class T, std::enable_if_t<std::is_same_v<T, Type>, int> = 0> operator T() &&;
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

/* Whether a struct has undeclared bytes that cannot be padding. */
template <class T, class... Types> constexpr bool has_hole(const members<Types...> &all) {
    /* An alignas may be on any member. */
    const bool is_overaligned = ((alignof(Types) < alignof(T)) && ...);
    size_t index = 0;
    return (has_hole_before(all, all.fields[index++].offset, is_overaligned ? alignof(T) : alignof(Types)) ||
            ...) ||
           has_hole_before(all, sizeof(T), alignof(T));
}

template <class Class, class Member> Class *owner_of(Member Class::*);

/* The container that a type is, or derives from. Each standard one declares its own swap. */
template <class T> using container_itself = std::remove_pointer_t<decltype(detail::owner_of(&T::swap))>;

/* Whether a type may add members to the container that it derives from. An optional ends in padding, where
 * they can hide. */
template <class T> constexpr bool may_extend_container() {
    if constexpr (has<container_itself, T>::value) {
        return form_of<T>() == form::optional ? !std::is_same_v<T, container_itself<T>>
                                              : sizeof(T) > sizeof(container_itself<T>);
    } else {
        return false;
    }
}

template <class T> constexpr bool is_wholly_reflected();

/* Either the members fill the struct, or braces take them and not one more. */
template <class T, class... Types> constexpr bool are_all_members(const members<Types...> *) {
    if constexpr ((sizeof(Types) + ...) == sizeof(T)) {
        return (is_wholly_reflected<Types>() && ...);
    } else if constexpr (std::is_aggregate_v<T> && !std::is_union_v<T> && !(std::is_array_v<Types> || ...)) {
        return decltype(takes_braces<T, only_member<Types>...>(0))::value &&
               !takes_more_values<T, Types...>() && (is_wholly_reflected<Types>() && ...);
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
        return is_wholly_reflected<item_of<T>>() && !may_extend_container<T>();
    } else {
        return !may_extend_container<T>();
    }
}

template <class T> constexpr bool is_partly_reflected();

template <class T, class... Types> constexpr bool leaves_members_out(const members<Types...> *all) {
    if constexpr ((sizeof(Types) + ...) < sizeof(T)) {
        /* A type with unique representations has no padding at all. */
        if (std::has_unique_object_representations_v<T> || has_hole<T>(*all) ||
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
