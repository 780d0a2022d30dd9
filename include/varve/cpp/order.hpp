/* Orders: a query's entities, kept sorted by a component. No row moves: see order.h.
 *
 *     auto by_depth = world.query<const Sprite, const Position>().sorted_by<Sprite>("depth");
 *     by_depth.each([](const Sprite &sprite, const Position &at) { ... });
 */
#ifndef VARVE_CPP_ORDER_HPP
#define VARVE_CPP_ORDER_HPP

#include <varve/cpp/query.hpp>

namespace varve {

/** The options of query::sorted_by. */
struct order_options {
    bool descending = false; /**< reverses the keys; ties still go by ascending slot */
    bool parallel = false;   /**< lets parallel systems that declare the query's components use it */
};

namespace detail {

/* What an order owns, in a kept block. A comparison's lambda is in another. */
struct sorter {
    varve_order *raw;
    void *less;

    static void end(varve_world *world, sorter *ended) noexcept {
        if (world && !varve_is_parallel(world)) {
            varve_order_destroy(ended->raw);
            varve_binding_drop(world, ended->less);
            varve_binding_drop(world, ended);
        }
    }
};

template <class Key, class Less> struct comparison {
    state *owner;
    Less less;

    static int compare(const void *left, const void *right, void *user) noexcept {
        comparison &self = *static_cast<comparison *>(user);
        const Key &a = *static_cast<const Key *>(left), &b = *static_cast<const Key *>(right);
        int answer = 0;
        shield(*self.owner, [&] { answer = self.less(a, b) ? -1 : self.less(b, a) ? 1 : 0; });
        return answer;
    }
};

/* It takes over the block in `desc.user`. */
inline owned<sorter, sorter> make_sorter(state *owner, span<const term_info> terms, const type_info &key,
                                         varve_order_desc desc, const order_options &options) {
    kept_block less(raw_world(owner), desc.user);
    owned<sorter, sorter> result(owner);
    if (!result.world_state() || !(result.raw = keep<sorter>(*owner, nullptr, nullptr, nullptr))) {
        return {};
    }
    result.raw->less = less.release();
    const resolved_terms resolved = resolve_terms(*owner, terms, ensure_type);
    desc.query = resolved.desc;
    desc.descending = options.descending;
    desc.parallel = options.parallel;
    if (!resolved.outcome || !(desc.component = ensure_type(*owner, key).id).id ||
        !checked(owner, [&] { return made(result.raw->raw = varve_order_create(owner->world, &desc)); })) {
        return {};
    }
    return result;
}

} // namespace detail

/** A query's entities in the order of their component `Key`. Each loop first updates it from what has
 * changed. Make one with query::sorted_by. It may outlive its world. */
template <class Key, class... Terms> class order {
    using terms = detail::list<Terms...>;
    static_assert(detail::index_of<const Key>(terms{}) < VARVE_MAX_TERMS,
                  "sort by a component that the query requires: add it to the query's terms");

  public:
    /** A null order. */
    order() noexcept = default;

    order(detail::state *owner, const varve_order_desc &desc, const order_options &options)
        : sorter_(detail::make_sorter(owner, infos_of(terms{}), *detail::info_of<Key>(), desc, options)) {
    }

    /** Calls a lambda for each entity, in order, as query::each does. */
    template <class Function> status each(Function &&function) const {
        return visit(function, varve_order_iter);
    }

    /** Calls a lambda for each entity whose key ties with this one, by ascending slot. */
    template <class Function> status each_in_bucket(const Key &key, Function &&function) const {
        return visit(function, varve_order_bucket_iter, &key);
    }

    /** Makes the next loop sort everything again. Call it when something outside the keys has changed what
     * the comparison answers. */
    status reset() {
        return detail::checked(sorter_.owner(), varve_order_reset, raw());
    }

    /** Whether it is not null, and its world is still there. */
    explicit operator bool() const noexcept {
        return sorter_.owner() != nullptr;
    }

    /** The C API's order, or null. */
    varve_order *raw() const noexcept {
        return sorter_.owner() ? sorter_.raw->raw : nullptr;
    }

  private:
    template <class Function, class Start, class... Arguments>
    status visit(Function &function, Start start, Arguments... arguments) const {
        varve_iter it{};
        const status started =
            detail::checked(sorter_.owner(), [&] { return (it = start(raw(), arguments...)).status; });
        return started ? detail::each_entity<terms, true>({sorter_.owner(), 0, nullptr}, it, function)
                       : started;
    }

    detail::owned<detail::sorter, detail::sorter> sorter_;
};

template <class... Terms>
template <class Key>
order<Key, Terms...> query<Terms...>::sorted_by(const char *member, const order_options &options) const {
    static_assert(detail::is_reflected<Key>(),
                  "to sort by a member, name it in VARVE_REFLECT, or pass a lambda");
    varve_order_desc desc{};
    desc.field = member;
    return {owner_, desc, options};
}

template <class... Terms>
template <class Key, class Less, class>
order<Key, Terms...> query<Terms...>::sorted_by(Less less, const order_options &options) const {
    static_assert(
        std::is_invocable_r_v<bool, Less &, const Key &, const Key &>,
        "sort by the path of a member, or by a lambda (const Key &, const Key &) that returns bool");
    using comparison = detail::comparison<Key, Less>;
    varve_order_desc desc{};
    desc.compare = comparison::compare;
    if (owner_ && !(desc.user = detail::keep<comparison>(*owner_, nullptr, owner_, std::move(less)))) {
        return {};
    }
    return {owner_, desc, options};
}

template <class... Terms>
template <class Key, class By>
order<Key, Terms...> query<Terms...>::sorted_by(By by) const {
    return sorted_by<Key>(std::move(by), order_options{});
}

} // namespace varve

#endif
