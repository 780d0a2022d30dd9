/* Systems: lambdas that a world runs in each step. See system.h.
 *
 *     world.system("move", [](Position &p, const Velocity &v, const varve::context &frame) { ... });
 *
 * A lambda with terms, as in `each`, is called for each entity that matches. One with none is called once.
 * services.hpp has its other parameters. Given threads, a system's entities are shared among them, unless it
 * writes more than its own entity's components, is `mutable`, or has the option varve::one_thread. */
#ifndef VARVE_CPP_SYSTEM_HPP
#define VARVE_CPP_SYSTEM_HPP

#include <varve/cpp/services.hpp>

namespace varve {

namespace detail {

struct order_option {
    const char *name;
    bool is_after;
};

struct one_thread_option {};

template <class Condition> struct condition_option { Condition condition; };

} // namespace detail

/** An option of a system: its phase, such as VARVE_PHASE_PHYSICS. The default is VARVE_PHASE_UPDATE. */
struct in_phase {
    zstring name;

    explicit in_phase(zstring phase) noexcept : name(phase) {
    }

    void apply(varve_system_desc &system) const noexcept {
        system.phase = name.c_str();
    }
};

/** An option of a system: it runs only once this many seconds have passed. */
struct every {
    double seconds;

    explicit every(double interval) noexcept : seconds(interval) {
    }

    void apply(varve_system_desc &system) const noexcept {
        system.interval = seconds;
    }
};

/** An option of a system: it runs after the system of this name. */
inline detail::order_option after(zstring name) noexcept {
    return {name.c_str(), true};
}

/** An option of a system: it runs before the system of this name. */
inline detail::order_option before(zstring name) noexcept {
    return {name.c_str(), false};
}

/** An option of a system: it runs only when this lambda returns true. The lambda's parameters may be
 * `resource<const T>`, `reads<T...>` and queries that only read. */
template <class Condition> detail::condition_option<Condition> when(Condition condition) {
    return {std::move(condition)};
}

/** An option of a system: one thread visits all its entities, so the lambda may write what it captures. */
constexpr detail::one_thread_option one_thread{};

namespace detail {

/* ---- Options ---- */

template <class Option>
using describes_system = decltype(std::declval<Option>().apply(std::declval<varve_system_desc &>()));

template <class... Terms> void declare_services([[maybe_unused]] declaration &system, list<Terms...>) {
    [[maybe_unused]] const auto declare = [&](auto parameter) {
        using type = typename unwrapped<decltype(parameter)>::type;
        if constexpr (term<type>::kind == role::service) {
            provider<type>::declare(system);
        }
    };
    (declare(varve_detail_of<Terms>{}), ...);
}

template <class Option> void apply_option(declaration &system, const Option &option) {
    static_assert(
        has<describes_system, Option>::value,
        "the options of a system are varve::in_phase, after, before, every, when, local and one_thread");
    option.apply(system.desc);
}

inline void apply_option(declaration &system, const one_thread_option &) noexcept {
    system.is_serial = true;
}

inline void apply_option(declaration &system, const order_option &option) {
    for (const char *&entry : option.is_after ? system.desc.after : system.desc.before) {
        if (!entry) {
            entry = option.name;
            return;
        }
    }
    system.outcome =
        fail(system.owner.world, message(VARVE_ERR_LIMIT)
                                     << "system '" << system.desc.name << "' names more than "
                                     << VARVE_MAX_SYSTEM_CONSTRAINTS << " others to run after, or before");
}

template <class Term> struct only_reads : std::false_type {};
template <class T> struct only_reads<resource<const T>> : std::true_type {};
template <class... Types> struct only_reads<reads<Types...>> : std::true_type {};
template <class... Terms>
struct only_reads<query<Terms...>> : std::bool_constant<!has_flags(list<Terms...>{}, VARVE_WRITE)> {};

template <class... Terms> constexpr bool all_only_read(list<Terms...>) {
    return (only_reads<Terms>::value && ...);
}

template <class Condition> void apply_option(declaration &system, const condition_option<Condition> &) {
    static_assert(all_only_read(asked_by<Condition>{}),
                  "a condition only reads: it takes varve::resource<const T>, varve::reads<T> or a query of "
                  "const terms");
    declare_services(system, asked_by<Condition>{});
}

struct no_condition {};

inline no_condition take_condition() noexcept {
    return {};
}

template <class Option> struct is_condition : std::false_type {};
template <class Condition> struct is_condition<condition_option<Condition>> : std::true_type {};

template <class First, class... Rest>
auto take_condition([[maybe_unused]] First &first, [[maybe_unused]] Rest &...rest) {
    if constexpr (is_condition<First>::value) {
        static_assert(!(is_condition<Rest>::value || ...), "a system has one condition: join them with &&");
        return std::move(first.condition);
    } else {
        return take_condition(rest...);
    }
}

/* ---- Running ---- */

template <class Terms, class Function, class Condition> struct system_of {
    state *owner;
    Function function;
    Condition condition;

    /* With no terms, the lambda's arguments are those of one row that has no columns. */
    template <class Code> static varve_verdict visit(const source &from, varve_iter &it, Code &code) {
        int verdicts = VARVE_CONTINUE;
        visit_run<Terms>(asked_by<Code>{}, from, it, code, [&](int verdict) {
            verdicts |= verdict;
            return true;
        });
        return static_cast<varve_verdict>(verdicts);
    }

    static varve_verdict each(varve_context *context, varve_iter *it) noexcept {
        system_of &self = *static_cast<system_of *>(context->user);
        varve_verdict verdict = VARVE_CONTINUE;
        shield(*self.owner, [&] { verdict = visit({self.owner, 0, context}, *it, self.function); });
        return verdict;
    }

    static varve_verdict once(varve_context *context) noexcept {
        varve_iter it{};
        it.count = 1;
        return each(context, &it);
    }

    static varve_verdict each_in_turn(varve_context *context) noexcept {
        state &owner = *static_cast<system_of *>(context->user)->owner;
        int verdicts = VARVE_CONTINUE;
        shield(owner, [&] {
            varve_iter it = varve_query_since(context->query, context->last_run);
            run_loop(owner, it, [&] {
                while (varve_next(&it)) {
                    verdicts |= each(context, &it);
                }
            });
        });
        return static_cast<varve_verdict>(verdicts);
    }

    static bool holds(const varve_world *, void *user) noexcept {
        system_of &self = *static_cast<system_of *>(user);
        varve_iter it{};
        it.count = 1;
        bool answer = false;
        shield(*self.owner, [&] { answer = visit({self.owner, 0, nullptr}, it, self.condition) != 0; });
        return answer;
    }
};

/* Whether calls for different entities would touch what another writes. The C API's `each` forbids it. */
inline bool needs_one_thread(const varve_system_desc &desc) noexcept {
    const span<const varve_term> terms(desc.query.terms, desc.query.term_count);
    for (const varve_term &written : terms) {
        for (size_t i = 0; (written.flags & VARVE_WRITE) && i < VARVE_MAX_SYSTEM_ACCESS; i++) {
            const bool is_read_elsewhere = i < terms.size() && (terms[i].flags & other_entity_flags) &&
                                           terms[i].component.id == written.component.id;
            if (is_read_elsewhere || desc.reads[i].id == written.component.id) {
                return true;
            }
        }
    }
    return desc.exclusive || desc.writes[0].id;
}

} // namespace detail

template <class... Filters, class Function, class... Options>
status world_ref::system(zstring name, Function function, Options... options) const {
    using signature = detail::signature<Function>;
    static_assert(std::is_void_v<typename signature::result> ||
                      std::is_same_v<typename signature::result, varve_verdict>,
                  "a system returns nothing, or a varve_verdict such as VARVE_DONE");
    if (!state_) {
        return detail::fail_without_world();
    }
    constexpr auto terms = detail::terms_with_filters<Function, Filters...>();
    const detail::resolved_terms resolved =
        detail::resolve_terms(*state_, infos_of(terms), detail::ensure_type);
    detail::declaration declared{*state_};
    declared.desc.name = name.c_str() ? name.c_str() : "";
    declared.desc.query = resolved.desc;
    declared.outcome = resolved.outcome;
    detail::declare_services(declared, terms);
    (detail::apply_option(declared, options), ...);

    auto condition = detail::take_condition(options...);
    using closure = detail::system_of<std::remove_const_t<decltype(terms)>, Function, decltype(condition)>;
    if constexpr (!std::is_same_v<decltype(condition), detail::no_condition>) {
        declared.desc.condition = closure::holds;
    }
    if constexpr (!has_role(terms, detail::role::value) && !has_role(terms, detail::role::filter) &&
                  !has_role(terms, detail::role::handle)) {
        declared.desc.run = closure::once;
    } else if (declared.is_serial || signature::is_mutable || detail::needs_one_thread(declared.desc)) {
        declared.desc.run = closure::each_in_turn;
        /* The C API gives such a system no query unless it has a term. */
        if (declared.desc.query.term_count == 0) {
            declared.desc.query.terms[declared.desc.query.term_count++] = {VARVE_NAME, VARVE_OPTIONAL};
        }
    } else {
        declared.desc.each = closure::each;
    }
    const auto add = [&](closure *kept) {
        declared.desc.user = kept;
        return varve_system_add(raw(), &declared.desc);
    };
    return declared.outcome ? detail::install<closure>(state_, "system", name.c_str(), add,
                                                       std::move(function), std::move(condition))
                            : declared.outcome;
}

inline status world_ref::remove_system(zstring name) const {
    return now("remove a system", [&](varve_world *world) {
        const varve_error key = detail::closure_name("system", name.c_str());
        const varve_status code = varve_system_remove(world, name.c_str());
        varve_binding_drop(world, varve_took_effect(code) ? varve_binding_find(world, key.message) : nullptr);
        return code;
    });
}

} // namespace varve

#endif
