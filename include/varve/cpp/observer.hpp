/* Observers: lambdas that hear of changes as they are made. See observer.h.
 *
 *     varve::observer bodies = world.on_enter([&](varve::entity e, const Collider &c, const Position &p) {
 * ... });
 *
 * A lambda takes the parameters that one of `each` does, and also a varve::old or a varve::notice. Its
 * structural changes are deferred, and made before the call that set it off returns. If it throws, that call
 * still takes effect and the other observers still run; the call then throws the exception. */
#ifndef VARVE_CPP_OBSERVER_HPP
#define VARVE_CPP_OBSERVER_HPP

#include <varve/cpp/world.hpp>

namespace varve {

/** A parameter of an observer that acts as a pointer to the value that a `set` replaced. It is null if the
 * notice is of anything else. */
template <class T> class old : public detail::elsewhere<const T, 0>, detail::service {
  public:
    using detail::elsewhere<const T, 0>::elsewhere;
};

/** A parameter of an observer that says what happened. */
class notice : detail::service {
  public:
    explicit notice(const varve_notice &raw) noexcept : raw_(raw) {
    }

    /** VARVE_ON_ENTER, VARVE_ON_SET or the like. */
    uint32_t event() const noexcept {
        return raw_.event;
    }

    /** After a move in the hierarchy, the parent before it. */
    entity_id old_parent() const noexcept {
        return entity_id(raw_.old_parent);
    }

    /** The C API's notice. */
    const varve_notice &raw() const noexcept {
        return raw_;
    }

  private:
    const varve_notice &raw_;
};

namespace detail {

/* The head of an observer's kept block. An observer may end from inside its own lambda, so the block stays
 * until that has returned. */
struct watcher {
    state *owner;
    varve_observer id;
    uint32_t depth; /* how many calls of the lambda are under way */
    bool has_ended;

    void drop_if_done() noexcept {
        if (has_ended && depth == 0) {
            varve_binding_drop(owner->world, this);
        }
    }

    static void end(varve_world *world, watcher *ended) noexcept {
        if (world) {
            varve_unobserve(world, ended->id);
            ended->has_ended = true;
            ended->drop_if_done();
        }
    }
};

template <class T> struct is_old : std::false_type {};
template <class T> struct is_old<old<T>> : std::true_type { using type = T; };

template <class Term> decltype(auto) argument_of_notice(state *owner, const varve_notice &heard) {
    const entity subject(owner, entity_id(heard.entity));
    if constexpr (term<Term>::kind == role::handle) {
        return Term(subject);
    } else if constexpr (term<Term>::kind == role::filter) {
        return Term{};
    } else if constexpr (std::is_same_v<Term, notice>) {
        return notice(heard);
    } else if constexpr (is_old<Term>::value) {
        using type = typename is_old<Term>::type;
        return Term(heard.component.id == id_of<type>(owner).id ? static_cast<const type *>(heard.old_value)
                                                                : nullptr);
    } else {
        static_assert(
            term<Term>::kind == role::value,
            "only a system takes this parameter: capture what the observer needs, or use entity.world()");
        using asked = term<Term>;
        using type = std::remove_const_t<typename asked::value_type>;
        constexpr bool may_be_off = asked::is_optional && !(asked::info().flags & VARVE_INCLUDE_OFF);
        if (may_be_off && !subject.is_on<type>()) {
            return asked::argument(nullptr);
        }
        if constexpr (asked::writes) {
            return asked::argument(subject.try_mut<type>());
        } else {
            return asked::argument(const_cast<type *>(subject.try_get<type>()));
        }
    }
}

template <class Function> struct watcher_of {
    watcher head;
    Function function;

    template <class... Terms> void visit(list<Terms...>, [[maybe_unused]] const varve_notice &heard) {
        function(argument_of_notice<Terms>(head.owner, heard)...);
    }

    static void hear(const varve_notice *heard, void *user) noexcept {
        watcher_of &self = *static_cast<watcher_of *>(user);
        if (!self.head.has_ended) {
            self.head.depth++;
            run_callback(*self.head.owner, heard->commands,
                         [&] { self.visit(asked_by<Function>{}, *heard); });
            self.head.depth--;
            self.head.drop_if_done();
        }
    }
};

/* Adds the observer in a kept block: of the query, or else of its one component or none. */
inline status start_observing(watcher &kept, span<const term_info> terms, bool is_of_query,
                              varve_observer_desc desc) {
    state &owner = *kept.owner;
    const resolved_terms resolved = resolve_terms(owner, terms, ensure_type);
    desc.user = &kept;
    desc.component = is_of_query ? varve_component{0} : resolved.desc.terms[0].component;
    const auto add = [&] {
        kept.id = is_of_query ? varve_observe_query(owner.world, &resolved.desc, &desc)
                              : varve_observe(owner.world, &desc);
        return made(kept.id.id);
    };
    return !resolved.outcome                       ? resolved.outcome
           : (desc.flags & VARVE_OBSERVE_EXISTING) ? outside_loops(&owner, "observe what exists", add)
                                                   : checked(&owner, add);
}

template <class... Terms> constexpr bool wants_old_value(list<Terms...>) {
    return (is_old<Terms>::value || ...);
}

template <class... Terms> constexpr size_t width_of(list<Terms...>) {
    return (term<Terms>::info().width() + ... + 0);
}

template <uint32_t Events, class... Filters, class Function>
observer observe(state *owner, Function &function, uint32_t events, uint32_t flags);

} // namespace detail

/** An observer, which ends with this object: keep it, or call `keep`. It may outlive its world. */
class [[nodiscard]] observer {
  public:
    /** A null observer. */
    observer() noexcept = default;

    explicit observer(detail::owned<detail::watcher, detail::watcher> watcher) noexcept
        : watcher_(std::move(watcher)) {
    }

    /** Leaves the observer running until its world ends, and makes this object null. */
    void keep() noexcept {
        watcher_.raw = nullptr;
    }

    /** Ends the observer now, and destroys its lambda. It may be called from inside that lambda. */
    void reset() noexcept {
        watcher_ = {};
    }

    /** Whether it is not null, and its world is still there. */
    explicit operator bool() const noexcept {
        return watcher_.owner() != nullptr;
    }

  private:
    detail::owned<detail::watcher, detail::watcher> watcher_;
};

/* `Events` is 0 for the observer of a query. */
template <uint32_t Events, class... Filters, class Function>
observer detail::observe(state *owner, Function &function, uint32_t events, uint32_t flags) {
    constexpr auto terms = terms_with_filters<Function, Filters...>();
    static_assert(std::is_void_v<typename signature<Function>::result>, "an observer returns nothing");
    static_assert(!has_flags(terms, other_entity_flags | VARVE_CHANGED | VARVE_ADDED),
                  "an observer's terms are about the entity as it is: leave out changed, added, from_parent, "
                  "from_ancestor and from_reference");
    static_assert(
        Events == 0 || (!has_flags(terms, ~static_cast<uint32_t>(VARVE_WRITE)) && width_of(terms) <= 1 &&
                        (width_of(terms) == 1 || (Events & (VARVE_ON_DESTROY | VARVE_ON_REPARENT)))),
        "this observer is of one component, which the lambda takes by reference: for several, or for "
        "filters, use on_enter, on_leave or observe");
    owned<watcher, watcher> result(owner);
    auto *kept =
        result.world_state()
            ? keep<watcher_of<Function>>(*owner, nullptr, watcher{owner, {0}, 0, false}, std::move(function))
            : nullptr;
    if (!kept) {
        return {};
    }
    result.raw = &kept->head;
    varve_observer_desc desc{};
    desc.events = events;
    desc.callback = watcher_of<Function>::hear;
    desc.flags = flags | (wants_old_value(terms) ? static_cast<uint32_t>(VARVE_OBSERVE_OLD_VALUE) : 0);
    return start_observing(kept->head, infos_of(terms), Events == 0, desc) ? observer(std::move(result))
                                                                           : observer();
}

template <class... Filters, class Function>
observer world_ref::observe(uint32_t events, Function function, uint32_t flags) const {
    return detail::observe<0, Filters...>(state_, function, events, flags);
}

template <class... Filters, class Function>
observer world_ref::on_enter(Function function, uint32_t flags) const {
    return detail::observe<0, Filters...>(state_, function, VARVE_ON_ENTER, flags);
}

template <class... Filters, class Function> observer world_ref::on_leave(Function function) const {
    return detail::observe<0, Filters...>(state_, function, VARVE_ON_LEAVE, 0);
}

template <class... Filters, class Function>
observer world_ref::on_add(Function function, uint32_t flags) const {
    return detail::observe<VARVE_ON_ADD, Filters...>(state_, function, VARVE_ON_ADD, flags);
}

template <class... Filters, class Function> observer world_ref::on_set(Function function) const {
    return detail::observe<VARVE_ON_SET, Filters...>(state_, function, VARVE_ON_SET, 0);
}

template <class... Filters, class Function> observer world_ref::on_remove(Function function) const {
    return detail::observe<VARVE_ON_REMOVE, Filters...>(state_, function, VARVE_ON_REMOVE, 0);
}

template <class... Filters, class Function> observer world_ref::on_destroy(Function function) const {
    return detail::observe<VARVE_ON_DESTROY, Filters...>(state_, function, VARVE_ON_DESTROY, 0);
}

template <class... Filters, class Function> observer world_ref::on_reparent(Function function) const {
    return detail::observe<VARVE_ON_REPARENT, Filters...>(state_, function, VARVE_ON_REPARENT, 0);
}

} // namespace varve

#endif
