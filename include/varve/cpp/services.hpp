/* The parameters of a system that are not about one entity. Each declares what it touches to the schedule.
 *
 *     context                the frame                  receiver<E>, sender<E>    events
 *     resource<const T>      a resource, read           reads<T...>, writes<T...> components, by handle
 *     resource<T>            a resource, written        query<Terms...>           another query
 *     world_ref              anything: the system is exclusive
 */
#ifndef VARVE_CPP_SERVICES_HPP
#define VARVE_CPP_SERVICES_HPP

#include <varve/cpp/world.hpp>

namespace varve {

/** A system's parameter that tells of the frame. It lasts until the system returns. */
class context : detail::service {
  public:
    context(detail::state *owner, varve_context &raw) noexcept : owner_(owner), raw_(&raw) {
    }

    /** The seconds to simulate: the frame's, the fixed step, or whole intervals. */
    float delta() const noexcept {
        return raw_->delta;
    }

    /** The time in seconds, at the end of this frame or fixed step. */
    double time() const noexcept {
        return raw_->time;
    }

    /** The frame's number. The first is 1. */
    uint64_t frame() const noexcept {
        return raw_->frame;
    }

    /** How far the frame is between two fixed steps, from 0 to 1. */
    float blend() const noexcept {
        return raw_->blend;
    }

    /** The tick just after the system's previous run, for query::each_since. */
    varve_tick last_run() const noexcept {
        return raw_->last_run;
    }

    /** A number that differs between calls that run at the same time. */
    uint32_t worker() const noexcept {
        return raw_->worker;
    }

    /** The world. Unless the system is exclusive, it may touch only what it declares, and its structural
     * changes are deferred. */
    world_ref world() const noexcept {
        return world_ref(owner_);
    }

    /** The C API's context. */
    varve_context *raw() const noexcept {
        return raw_;
    }

  private:
    detail::state *owner_;
    varve_context *raw_;
};

/** A system's parameter that acts as a pointer to a resource: `resource<const T>` reads it, and `resource<T>`
 * marks it as changed when it is used. If there is none, it is false, and using it fails as world::resource
 * does. */
template <class T> class resource : detail::service {
    using plain = std::remove_const_t<T>;

  public:
    explicit resource(world_ref world) : world_(world), value_(const_cast<T *>(world.try_resource<plain>())) {
    }

    explicit operator bool() const noexcept {
        return value_ != nullptr;
    }

    T &operator*() const {
        if constexpr (std::is_const_v<T>) {
            return get();
        } else {
            return world_.mut_resource<T>();
        }
    }

    T *operator->() const {
        return &**this;
    }

    /** The resource for reading, which does not mark it. */
    const T &get() const {
        return detail::found_or_fail(value_, world_.state(), nullptr);
    }

  private:
    world_ref world_;
    T *value_;
};

/** A system's parameter that is a range of the events that were sent since it last ran. */
template <class Event> class receiver : public span<const Event>, detail::service {
  public:
    receiver(varve_context *context, varve_component type) noexcept
        : span<const Event>(typed(varve_context_receive(context, type))), context_(context), type_(type) {
    }

    /** For a local system: the events that it has received, and that a rollback has withdrawn since. */
    span<const Event> withdrawn() const noexcept {
        return typed(varve_context_withdrawn(context_, type_));
    }

  private:
    static span<const Event> typed(varve_events events) noexcept {
        return {static_cast<const Event *>(events.items), events.count};
    }

    varve_context *context_;
    varve_component type_;
};

/** A system's parameter that sends events. */
template <class Event> class sender : detail::service {
  public:
    sender(varve_context *context, varve_component type) noexcept : context_(context), type_(type) {
    }

    /** Sends an event. Its reflected handles may be placeholders from this system. */
    status send(Event event) const {
        detail::edit change;
        const detail::staged<Event> staged(event, change);
        const varve_status code = varve_context_send(context_, type_, staged.data());
        change.values_are = code == VARVE_OK ? detail::fate::copied : detail::fate::refused;
        return code == VARVE_OK ? status() : detail::raise_last(context_->world);
    }

  private:
    varve_context *context_;
    varve_component type_;
};

/** A system's parameter that declares components or resources which it reads by other means, such as
 * entity::get. */
template <class... Types> struct reads : detail::service {};

/** A system's parameter that declares components or resources which it writes by other means, such as
 * entity::mut. */
template <class... Types> struct writes : detail::service {};

namespace detail {

template <> struct term<world_ref> : no_term<role::service> {};

template <> struct term<world> : no_term<role::service> {};

/* A system's desc in the making. */
struct declaration {
    state &owner;
    varve_system_desc desc{};
    bool is_serial = false; /* its rows may not be shared among threads */
    status outcome{};

    template <size_t Capacity> void add(varve_component (&to)[Capacity], const type_info &type) {
        const found_type found = ensure_type(owner, type);
        outcome = outcome ? found.outcome : outcome;
        for (varve_component &entry : to) {
            if (!entry.id || entry.id == found.id.id) {
                entry = found.id;
                return;
            }
        }
        outcome = fail(owner.world, message(VARVE_ERR_LIMIT)
                                        << "system '" << desc.name << "' cannot declare '" << type.desc.name
                                        << "': it has " << uint32_t{Capacity} << " of that kind");
    }

    /* The query is made now, since a parallel system can only find one. */
    void add_query(span<const term_info> terms) {
        for (const term_info &asked : terms) {
            if (asked.reference) {
                add(desc.reads, *asked.reference);
            }
            if (asked.width() > 0) {
                add(asked.flags & VARVE_WRITE ? desc.writes : desc.reads, *asked.type);
            }
        }
        outcome = outcome ? find_query(&owner, terms).outcome : outcome;
    }
};

template <class Service> struct provider {
    static_assert(
        never<Service>(),
        "a system cannot take this parameter: for the world take a varve::world_ref, which makes it "
        "exclusive, or a varve::context");
};

template <> struct provider<context> {
    static void declare(declaration &) noexcept {
    }

    static context make(const source &from) noexcept {
        return {from.owner, *from.context};
    }
};

template <> struct provider<world_ref> {
    static void declare(declaration &system) noexcept {
        system.desc.exclusive = true;
    }

    static world_ref make(const source &from) noexcept {
        return world_ref(from.owner);
    }
};

template <class T> struct provider<resource<T>> {
    static void declare(declaration &system) {
        system.add(std::is_const_v<T> ? system.desc.reads : system.desc.writes, *info_of<T>());
    }

    static resource<T> make(const source &from) {
        return resource<T>(world_ref(from.owner));
    }
};

template <class Event> struct provider<receiver<Event>> {
    static void declare(declaration &system) {
        system.add(system.desc.receives, *info_of<Event>());
    }

    static receiver<Event> make(const source &from) {
        return {from.context, id_of<Event>(from.owner)};
    }
};

template <class Event> struct provider<sender<Event>> {
    static void declare(declaration &system) {
        system.add(system.desc.sends, *info_of<Event>());
    }

    static sender<Event> make(const source &from) {
        return {from.context, id_of<Event>(from.owner)};
    }
};

template <class... Types> struct provider<reads<Types...>> {
    static void declare(declaration &system) {
        (system.add(system.desc.reads, *info_of<Types>()), ...);
    }

    static reads<Types...> make(const source &) noexcept {
        return {};
    }
};

template <class... Types> struct provider<writes<Types...>> {
    static void declare(declaration &system) {
        (system.add(system.desc.writes, *info_of<Types>()), ...);
    }

    static writes<Types...> make(const source &) noexcept {
        return {};
    }
};

template <class... Terms> struct provider<query<Terms...>> {
    static void declare(declaration &system) {
        system.add_query(infos_of(list<Terms...>{}));
    }

    static query<Terms...> make(const source &from) {
        return query<Terms...>(from.owner);
    }
};

} // namespace detail

} // namespace varve

#endif
