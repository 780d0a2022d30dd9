/* Terms: what the types in a query, and the parameters of a lambda, ask of an entity.
 *
 *     T &, or T in a query     it has T, which is written       with<T>, without<T>, any<T>   filters
 *     const T &, or const T    it has T, which is read          changed<T>, added<T>          filters
 *     T *, const T *           it may have T                    entity, entity_id             its handle
 */
#ifndef VARVE_CPP_TERMS_HPP
#define VARVE_CPP_TERMS_HPP

#include <varve/cpp/entity.hpp>

namespace varve {

/** A filter: the entity has the component. */
template <class T> struct with {};

/** A filter: the entity lacks the component. */
template <class T> struct without {};

/** A filter: the entity has at least one of the components that are named in this way. */
template <class T> struct any {};

/** A filter, for systems and `each_since`: the component was written or added. See VARVE_CHANGED. */
template <class T> struct changed {};

/** A filter, for systems and `each_since`: the component was added. See VARVE_ADDED. */
template <class T> struct added {};

namespace detail {

/* The value of a term that looks somewhere else. `T` is a pointer if the term is optional. */
template <class T, uint32_t Where, class Reference = void> class elsewhere {
  public:
    using value_type = std::remove_pointer_t<T>;

    explicit elsewhere(value_type *value) noexcept : value_(value) {
    }

    explicit operator bool() const noexcept {
        return value_ != nullptr;
    }

    value_type &operator*() const noexcept {
        return *value_;
    }

    value_type *operator->() const noexcept {
        return value_;
    }

    value_type *get() const noexcept {
        return value_;
    }

  private:
    value_type *value_;
};

} // namespace detail

/** A term that acts as a pointer to the parent's component: `from_parent<const T>`, or `from_parent<const T
 * *>` if it is optional. */
template <class T> using from_parent = detail::elsewhere<T, VARVE_FROM_PARENT>;

/** A term that acts as a pointer to the component of the nearest ancestor that has it: `from_ancestor<const
 * T>`, or `from_ancestor<const T *>` if it is optional. */
template <class T> using from_ancestor = detail::elsewhere<T, VARVE_FROM_ANCESTOR>;

/** A term that acts as a pointer to a component of the entity that the component `Reference` names:
 * `from_reference<Faction, const AtWar>`, with `const AtWar *` if it is optional. */
template <class Reference, class T>
using from_reference = detail::elsewhere<T, VARVE_FROM_REFERENCE, Reference>;

/** A term that acts as a pointer to a toggled component, even while that is switched off. */
template <class T> using include_off = detail::elsewhere<T, VARVE_INCLUDE_OFF>;

namespace detail {

template <class... Types> struct list {};

enum class role {
    value,
    filter,
    handle,
    service, /* not about the entity, such as a system's resource */
};

/* The base of parameter types that are services. */
struct service {};

/* What a term asks. One that looks through a reference is two terms of the C API, the reference first. */
struct term_info {
    role kind;
    const type_info *type;
    uint32_t flags;
    const type_info *reference;

    constexpr size_t width() const {
        return kind == role::value || kind == role::filter ? (flags & VARVE_FROM_REFERENCE ? 2 : 1) : 0;
    }
};

constexpr uint32_t other_entity_flags = VARVE_FROM_PARENT | VARVE_FROM_ANCESTOR | VARVE_FROM_REFERENCE;

template <class T> struct value_term {
    using value_type = std::remove_pointer_t<T>;
    static_assert(!std::is_reference_v<T>, "name a query's terms without &: query<Position, const Velocity>");
    static constexpr role kind = role::value;
    static constexpr bool is_optional = std::is_pointer_v<T>;
    static constexpr bool writes = !std::is_const_v<value_type> && !is_tag<value_type>();

    static constexpr term_info info(uint32_t where = 0, const type_info *reference = nullptr) {
        const auto flags =
            static_cast<uint32_t>((writes ? VARVE_WRITE : 0) | (is_optional ? VARVE_OPTIONAL : 0));
        return {kind, info_of<std::remove_const_t<value_type>>(), flags | where, reference};
    }

    static decltype(auto) argument(value_type *value) noexcept {
        if constexpr (is_optional) {
            return value;
        } else {
            return *value;
        }
    }
};

template <class T, uint32_t Flags> struct filter_term {
    static constexpr role kind = role::filter;

    static constexpr term_info info() {
        return {kind, info_of<std::remove_const_t<T>>(), Flags, nullptr};
    }
};

template <role Kind> struct no_term {
    static constexpr role kind = Kind;

    static constexpr term_info info() {
        return {kind, nullptr, 0, nullptr};
    }
};

template <class T>
struct term : std::conditional_t<std::is_base_of_v<service, T>, no_term<role::service>, value_term<T>> {};
template <class T> struct term<with<T>> : filter_term<T, VARVE_READ> {};
template <class T> struct term<without<T>> : filter_term<T, VARVE_WITHOUT> {};
template <class T> struct term<any<T>> : filter_term<T, VARVE_ANY> {};
template <class T> struct term<changed<T>> : filter_term<T, VARVE_CHANGED> {};
template <class T> struct term<added<T>> : filter_term<T, VARVE_ADDED> {};
template <> struct term<entity> : no_term<role::handle> {};
template <> struct term<entity_id> : no_term<role::handle> {};

template <class T, uint32_t Where, class Reference>
struct term<elsewhere<T, Where, Reference>> : value_term<T> {
    static_assert(!(Where & other_entity_flags) || !value_term<T>::writes,
                  "another entity's component can only be read: write const, as in from_parent<const T>");

    static constexpr term_info info() {
        if constexpr (std::is_void_v<Reference>) {
            return value_term<T>::info(Where);
        } else {
            return value_term<T>::info(Where, info_of<Reference>());
        }
    }

    static auto argument(typename value_term<T>::value_type *value) noexcept {
        return elsewhere<T, Where, Reference>(value);
    }
};

template <class T> struct is_elsewhere : std::false_type {};
template <class T, uint32_t Where, class Reference>
struct is_elsewhere<elsewhere<T, Where, Reference>> : std::true_type {};

/* ---- Lambdas ---- */

/* The term that a parameter stands for. */
template <class Parameter> constexpr auto term_of_parameter() {
    using plain = std::remove_cv_t<std::remove_reference_t<Parameter>>;
    if constexpr (std::is_pointer_v<plain> || is_elsewhere<plain>::value ||
                  term<plain>::kind != role::value) {
        return varve_detail_of<plain>{};
    } else {
        static_assert(!std::is_rvalue_reference_v<Parameter>,
                      "a component stays in the world: take it as T & to write it, or const T & to read it");
        static_assert(
            std::is_reference_v<Parameter> || is_tag<plain>(),
            "a copy of a component would hide writes: take it as T & to write it, or const T & to read it");
        return varve_detail_of<std::conditional_t<std::is_reference_v<Parameter>,
                                                  std::remove_reference_t<Parameter>, const plain>>{};
    }
}

template <class Result, bool IsMutable, class... Parameters> struct signature_parts {
    using result = Result;
    using parameters = list<Parameters...>;
    static constexpr bool is_mutable = IsMutable;
};

template <class R, class... P> signature_parts<R, false, P...> parts_of(R (*)(P...));
template <class R, class C, class... P> signature_parts<R, true, P...> parts_of(R (C::*)(P...));
template <class R, class C, class... P> signature_parts<R, false, P...> parts_of(R (C::*)(P...) const);

template <class Function> using call_operator = decltype(parts_of(&Function::operator()));

template <class Function> constexpr auto signature_of() {
    if constexpr (std::is_pointer_v<Function>) {
        return decltype(parts_of(Function{})){};
    } else if constexpr (has<call_operator, Function>::value) {
        return call_operator<Function>{};
    } else {
        static_assert(never<Function>(),
                      "varve reads a lambda's parameters to know what it needs: name their types, not auto");
        return signature_parts<void, false>{};
    }
}

template <class Function> using signature = decltype(signature_of<std::decay_t<Function>>());

template <class... Parameters>
list<typename unwrapped<decltype(term_of_parameter<Parameters>())>::type...> terms_of(list<Parameters...>);

/* The terms that a lambda's parameters stand for, in order. */
template <class Function> using asked_by = decltype(terms_of(typename signature<Function>::parameters{}));

template <class... First, class... Second> list<First..., Second...> join(list<First...>, list<Second...>);

/* ---- Lists of terms ---- */

/* What a list of terms asks, and then an entry that is not counted, since no array is empty. */
template <class... Terms>
VARVE_DETAIL_HIDDEN inline constexpr term_info term_infos[] = {term<Terms>::info()...,
                                                               no_term<role::handle>::info()};

template <class... Terms> constexpr span<const term_info> infos_of(list<Terms...>) {
    static_assert((term<Terms>::info().width() + ... + 0) <= VARVE_MAX_TERMS,
                  "a query has at most 32 terms: split it, or read the rest through varve::entity");
    return {term_infos<Terms...>, sizeof...(Terms)};
}

template <class... Terms> constexpr bool has_role(list<Terms...>, [[maybe_unused]] role kind) {
    return ((term<Terms>::kind == kind) || ...);
}

template <class... Terms> constexpr bool has_flags(list<Terms...>, [[maybe_unused]] uint32_t flags) {
    return ((term<Terms>::info().flags & flags) || ...);
}

/* Whether a term of a query gives a lambda's parameter what it asks for. */
template <class Offered, class Asked> constexpr bool supplies() {
    if constexpr (term<Asked>::kind != role::value || term<Offered>::kind != role::value) {
        return std::is_same_v<Offered, Asked>;
    } else {
        using offered = term<Offered>;
        using asked = term<Asked>;
        const bool is_same_place =
            is_elsewhere<Offered>::value || is_elsewhere<Asked>::value
                ? std::is_same_v<Offered, Asked>
                : std::is_same_v<const typename offered::value_type, const typename asked::value_type>;
        return is_same_place && (offered::writes || !asked::writes) &&
               (asked::is_optional || !offered::is_optional);
    }
}

/* The index of the C API's term that supplies a parameter, or VARVE_MAX_TERMS. */
template <class Asked, class... Terms> constexpr size_t index_of(list<Terms...>) {
    size_t end = 0;
    const bool is_found = ((end += term<Terms>::info().width(), supplies<Terms, Asked>()) || ...);
    return is_found ? end - 1 : VARVE_MAX_TERMS;
}

/* A list of terms, with the ids that its types have in one world. */
struct resolved_terms {
    varve_query_desc desc{};
    uint32_t missing =
        0; /* a bit for each term whose type cannot be registered yet, so that nothing has it */
    bool matches_nothing = false;
    status outcome;
};

inline resolved_terms resolve_terms(state &owner, span<const term_info> terms,
                                    found_type (*find)(state &, const type_info &)) {
    resolved_terms all;
    bool asks_any = false, offers_any = false;
    const auto add = [&](const type_info &type, uint32_t flags) {
        const found_type found = find(owner, type);
        all.outcome = all.outcome ? found.outcome : all.outcome;
        asks_any = asks_any || (flags & VARVE_ANY);
        offers_any = offers_any || ((flags & VARVE_ANY) && found.id.id);
        if (!found.id.id) {
            all.missing |= 1u << all.desc.term_count;
            all.matches_nothing =
                all.matches_nothing || !(flags & (VARVE_OPTIONAL | VARVE_WITHOUT | VARVE_ANY));
        }
        /* A term that asks nothing keeps the others at their indices. */
        all.desc.terms[all.desc.term_count++] =
            found.id.id ? varve_term{found.id, flags} : varve_term{VARVE_NAME, VARVE_OPTIONAL};
        return found.id.id != 0;
    };
    for (const term_info &asked : terms) {
        if (asked.reference && !add(*asked.reference, asked.flags & VARVE_OPTIONAL)) {
            all.missing |= 1u << all.desc.term_count;
            all.desc.terms[all.desc.term_count++] = {VARVE_NAME, VARVE_OPTIONAL};
        } else if (asked.width() > 0) {
            add(*asked.type, asked.flags);
        }
    }
    all.matches_nothing = all.matches_nothing || (asks_any && !offers_any);
    return all;
}

} // namespace detail

} // namespace varve

#endif
