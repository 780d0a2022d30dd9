/* Queries: the entities that match a list of terms. terms.hpp has the terms.
 *
 *     auto movers = world.query<Position, const Velocity, varve::without<Frozen>>();
 *     movers.each([](Position &p, const Velocity &v) { ... });
 *
 * A lambda takes any of the query's terms in any order, and the entity if it likes. Only what it takes for
 * writing is marked as changed. Changes that are structural wait until the outermost loop has ended. */
#ifndef VARVE_CPP_QUERY_HPP
#define VARVE_CPP_QUERY_HPP

#include <varve/cpp/loop.hpp>

namespace varve {

template <class Key, class... Terms> class order;
struct order_options;

namespace detail {

/* A query of the C API's, which is null if nothing can match it yet, or after raising. */
struct found_query {
    const varve_query *raw = nullptr;
    uint32_t missing = 0;
    status outcome;
};

inline found_query find_query(state *owner, span<const term_info> terms) {
    if (!owner) {
        return {nullptr, 0, fail_without_world()};
    }
    const resolved_terms resolved = resolve_terms(*owner, terms, want_type);
    if (!resolved.outcome || resolved.matches_nothing) {
        return {nullptr, 0, resolved.outcome};
    }
    const varve_query *raw = varve_query_get(owner->world, &resolved.desc);
    return {raw, resolved.missing, raw ? status() : raise_last(owner->world)};
}

template <class Terms, class T>
span<T> span_of_run(varve_detail_of<span<T>>, const source &from, varve_iter &it) {
    if constexpr (std::is_same_v<T, const entity_id>) {
        return {reinterpret_cast<const entity_id *>(it.entities), it.count};
    } else {
        static_assert(!is_tag<T>(), "a tag has no values: make it a filter of the query, as with<Tag>");
        T *values = column<T *, checked_index<Terms, T *>()>(from, it).values;
        return {values, values ? it.count : 0};
    }
}

template <class Terms, class Other> auto span_of_run(varve_detail_of<Other>, const source &, varve_iter &) {
    static_assert(never<Other>(), "the lambda of `each_run` takes a varve::span for each term that it needs");
}

template <class Other> struct span_term { using type = entity_id; };

template <class T> struct span_term<span<T>> {
    using type = std::conditional_t<std::is_const_v<T>, entity_id, T>;
};

template <class Terms, class Function, class... Spans>
void visit_spans(list<Spans...>, const source &from, varve_iter &it, Function &function) {
    const placeholder_watch<typename span_term<std::decay_t<Spans>>::type...> watch{*from.owner,
                                                                                    {it.entities, it.count}};
    function(span_of_run<Terms>(varve_detail_of<std::decay_t<Spans>>{}, from, it)...);
}

} // namespace detail

/** A query, from world::query or as a parameter of a system. It is a handle: copy it freely, and use it for
 * as long as its world lasts. Its loops are for the world's thread and for systems. */
template <class... Terms> class query : detail::service {
    using terms = detail::list<Terms...>;

  public:
    /** A null query, which has no world. */
    query() noexcept = default;

    explicit query(detail::state *owner)
        : owner_(owner), found_(detail::find_query(owner, infos_of(terms{}))) {
    }

    /** Calls a lambda for each entity that matches, whatever the change filters say. It returns nothing, or
     * false to end the loop. */
    template <class Function> status each(Function &&function) const {
        return visit<has_short_runs(terms{})>(function, varve_query_iter);
    }

    /** Calls a lambda for each entity in which a `changed` or `added` term has changed after a tick from
     * world::mark. See varve_query_since. */
    template <class Function> status each_since(varve_tick since, Function &&function) const {
        return visit<has_short_runs(terms{})>(function, varve_query_since, since);
    }

    /** Calls a lambda for each of these entities that matches, in their order. */
    template <class Function> status each_among(span<const entity_id> entities, Function &&function) const {
        return visit<true>(function, varve_query_among,
                           reinterpret_cast<const varve_entity *>(entities.data()), entities.size());
    }

    /** Calls a lambda for each entity that matches and whose component `Reference` holds the target. */
    template <class Reference, class Function>
    status each_referrer(entity_id target, Function &&function) const {
        const varve_component reference = detail::reference_id_of<Reference>(owner_);
        return reference.id || !owner_
                   ? visit<false>(function, varve_query_referrers, target.raw(), reference)
                   : status();
    }

    /** Calls a lambda for each run of adjacent rows, with a `span<T>` or `span<const T>` for any terms, and a
     * `span<const entity_id>` for the handles. The span of an optional term may be empty. */
    template <class Function> status each_run(Function &&function) const {
        const detail::found_query found = current();
        if (!found.raw) {
            return found.outcome;
        }
        varve_iter it = varve_query_iter(found.raw);
        return detail::run_loop(*owner_, it, [&] {
            while (varve_next(&it)) {
                detail::visit_spans<terms>(typename detail::signature<Function>::parameters{},
                                           {owner_, found.missing, nullptr}, it, function);
            }
        });
    }

    /** Calls a lambda for each entity, spread over a job system. It has the limits of a parallel system, and
     * its changes are applied in row order. See varve_each_parallel. */
    template <class Function> status each_parallel(const varve_jobs &jobs, const Function &function) const {
        using signature = detail::signature<Function>;
        static_assert(
            std::is_void_v<typename signature::result> && !signature::is_mutable,
            "the lambda of `each_parallel` runs on many threads: it returns nothing, and is not mutable");
        const detail::found_query found = current();
        struct job {
            detail::source from;
            const Function &function;
        } shared{{owner_, found.missing, nullptr}, function};
        const auto run = [](varve_iter *it, varve_commands *, uint32_t, void *user) noexcept {
            const job &given = *static_cast<job *>(user);
            detail::shield(*given.from.owner, [&] {
                detail::visit_run<terms>(detail::asked_by<Function>{}, given.from, *it, given.function,
                                         nullptr);
            });
        };
        return found.raw ? detail::outside_loops(owner_, "run a parallel loop", varve_each_parallel,
                                                 varve_query_iter(found.raw), &jobs, +run, &shared)
                         : found.outcome;
    }

    /** How many entities match, whatever the change filters say. */
    size_t count() const {
        const varve_query *found = current().raw;
        return found ? varve_query_count(found) : 0;
    }

    /** Whether the entity is alive and matches, whatever the change filters say. */
    bool matches(entity_id id) const {
        const varve_query *found = current().raw;
        return found && varve_query_matches(found, id.raw());
    }

    /** Makes an order of the entities by a reflected member of `Key`, given by a path such as "depth". */
    template <class Key>
    order<Key, Terms...> sorted_by(const char *member, const order_options &options) const;

    /** Makes an order of the entities by `Key`, given a lambda that says whether one comes before another. */
    template <class Key, class Less, class = std::enable_if_t<!std::is_convertible_v<Less, const char *>>>
    order<Key, Terms...> sorted_by(Less less, const order_options &options) const;

    /** Makes an ascending order of the entities by `Key`, given the path of a member or a lambda. */
    template <class Key, class By> order<Key, Terms...> sorted_by(By by) const;

    /** The C API's query, or null. */
    const varve_query *raw() const {
        return current().raw;
    }

  private:
    /* A query that was made in a callback may name types that have been registered since. */
    detail::found_query current() const {
        return found_.raw && !found_.missing ? found_ : detail::find_query(owner_, infos_of(terms{}));
    }

    template <bool InBatches, class Function, class Start, class... Arguments>
    status visit(Function &function, Start start, Arguments... arguments) const {
        const detail::found_query found = current();
        return found.raw ? detail::each_entity<terms, InBatches>({owner_, found.missing, nullptr},
                                                                 start(found.raw, arguments...), function)
                         : found.outcome;
    }

    detail::state *owner_ = nullptr;
    detail::found_query found_;
};

} // namespace varve

#endif
