/* Worlds. varve::world owns one, and varve::world_ref has the calls on it. changes.hpp has `spawn` and the
 * other calls that can be deferred; observer.hpp, system.hpp and behaviour.hpp define those that keep a
 * lambda. */
#ifndef VARVE_CPP_WORLD_HPP
#define VARVE_CPP_WORLD_HPP

#include <varve/cpp/order.hpp>
#include <varve/cpp/snapshot.hpp>

namespace varve {

class observer;

namespace detail {

template <class T> struct is_filter : std::bool_constant<term<T>::kind == role::filter> {};

template <class... Terms> query<Terms...> query_of(list<Terms...>, state *owner) {
    return query<Terms...>(owner);
}

/* The terms that a lambda asks for, and then these filters. */
template <class Function, class... Filters> constexpr auto terms_with_filters() {
    static_assert(
        (is_filter<Filters>::value && ...),
        "only filters go between the angle brackets, such as varve::with<T> and varve::without<T>: take "
        "components as parameters");
    return decltype(join(asked_by<Function>{}, list<Filters...>{})){};
}

template <class Local, class Global, class Combine> struct propagation {
    state *owner;
    Combine &combine;

    static void run(const varve_propagation *runs, size_t count, void *user) noexcept {
        const propagation &self = *static_cast<propagation *>(user);
        shield(*self.owner, [&] {
            for (const varve_propagation &each : span<const varve_propagation>(runs, count)) {
                for (size_t i = 0; i < each.count; i++) {
                    self.combine(static_cast<const Local *>(each.locals)[i],
                                 static_cast<Global *>(each.globals)[i],
                                 static_cast<const Global *>(each.parent_global));
                }
            }
        });
    }
};

} // namespace detail

/** A world that something else owns. It is a handle of one word: pass it by value. As with a pointer, `const`
 * applies to the handle and not to the world. */
class world_ref : public world_changes<world_ref, varve::entity> {
  public:
    /** A null world. */
    world_ref() noexcept = default;

    /** A world of the C API's, or one from another library. Every handle to it shares its types. */
    explicit world_ref(varve_world *raw) : state_(raw ? detail::open_state(raw) : nullptr) {
        if (state_ && !state_->known_to.id) {
            detail::pass_known_types(*state_);
        }
    }

    explicit world_ref(detail::state *state) noexcept : state_(state) {
    }

    /** Whether it is not null. */
    explicit operator bool() const noexcept {
        return state_ != nullptr;
    }

    /** The C API's world. */
    varve_world *raw() const noexcept {
        return detail::raw_world(state_);
    }

    detail::state *state() const noexcept {
        return state_;
    }

    /** Makes a call of the C API that takes the world first and returns a status, as in
     * `world.call(varve_play_step, 0.1)`. It raises a failure, and what the callbacks threw meanwhile. */
    template <class Function, class... Arguments>
    status call(Function function, Arguments... arguments) const {
        return detail::checked(state_, function, raw(), arguments...);
    }

    /** The latest failure, or in a parallel system this thread's. A call that succeeds leaves it alone. */
    const varve_error &last_error() const noexcept {
        return *varve_binding_caller(raw()).error;
    }

    /* ---- Types ---- */

    /** A type's id for the C API. It registers the type, which any other use would do too. */
    template <class T> varve_component component() const {
        if (!state_) {
            detail::fail_without_world();
        }
        return state_ ? detail::ensure_type(*state_, *detail::info_of<T>()).id : varve_component{0};
    }

    /** Registers types now: before a load, before other threads use them, or in a module's set-up. */
    template <class... Types> status declare() const {
        return (component<Types>().id && ...) ? status() : status(last_error().status);
    }

    /** Removes a type from every entity and from the world. Its next use registers it again. */
    template <class T> status unregister() const {
        const varve_component type = detail::id_of<T>(state_);
        return type.id ? now("unregister a type", varve_unregister, type) : status();
    }

    /* ---- Entities ---- */

    /** Makes `count` entities with copies of these components, all or nothing. It cannot be deferred. */
    template <class... Values> status spawn_many(size_t count, const Values &...values) const {
        static_assert((std::is_copy_constructible_v<Values> && ...),
                      "spawn_many copies its values: use spawn for this type");
        const status declared = declare<Values...>();
        const varve_column columns[] = {{detail::id_of<Values>(state_), &values, 0}..., {}};
        return declared
                   ? now("spawn many entities", varve_spawn_many, columns, sizeof...(Values), count, nullptr)
                   : declared;
    }

    /** The entity with this name, or null. Of several, the one in the lowest slot. */
    varve::entity find(zstring name) const {
        return entity(entity_id(varve_find(raw(), name.c_str())));
    }

    /** The entity at a path of names from the roots, such as "level/door", or null. */
    varve::entity find_path(zstring path) const {
        return entity(entity_id(varve_find_path(raw(), 0, path.c_str())));
    }

    /** The entity that a placeholder from the latest loop became. Any other handle stays as it is. */
    varve::entity resolve(entity_id placeholder) const noexcept {
        return entity(
            entity_id(varve_commands_resolve(state_ ? state_->loop_commands : nullptr, placeholder.raw())));
    }

    /** How many entities are alive, prefabs and disabled ones included. */
    size_t entity_count() const noexcept {
        return varve_entity_count(raw());
    }

    /** How many entities have the component, prefabs and disabled ones included. */
    template <class T> size_t count() const {
        return varve_count(raw(), detail::id_of<T>(state_));
    }

    /** The live entities that references in the component `T` hold, by ascending slot. */
    template <class T> entity_list targets() const {
        const varve_component type = detail::reference_id_of<T>(state_);
        return {state_, [&](varve_entity *out, size_t capacity) {
                    return type.id ? varve_targets(raw(), type, out, capacity) : 0;
                }};
    }

    /* ---- Queries ---- */

    /** Calls a lambda for each entity that has what its parameters name: see terms.hpp. Filters may also go
     * in angle brackets. The lambda returns nothing, or false to end the loop. Structural changes are
     * deferred until the outermost loop has ended, even if it ends by an exception. */
    template <class... Filters, class Function> status each(Function &&function) const {
        constexpr auto terms = detail::terms_with_filters<Function, Filters...>();
        static_assert(
            !detail::has_flags(terms, VARVE_CHANGED | VARVE_ADDED),
            "`each` has no tick to compare with: use world.query<...>().each_since(tick, ...), or a system");
        return detail::query_of(terms, state_).each(function);
    }

    /** The query with these terms: `query<Position, const Velocity, varve::without<Frozen>>()`. */
    template <class... Terms> varve::query<Terms...> query() const {
        return varve::query<Terms...>(state_);
    }

    /** Returns the present tick and advances it, for query::each_since. */
    varve_tick mark() const noexcept {
        return varve_mark(raw());
    }

    /** Computes inherited values down the hierarchy, parents first, with a lambda `(const Local &, Global &,
     * const Global *parent)`. See varve_propagate for `since` and `root`. */
    template <class Local, class Global, class Combine>
    status propagate(Combine combine, varve_tick since = 0, entity_id root = {}) const {
        detail::propagation<Local, Global, Combine> job{state_, combine};
        const varve_propagate_desc desc{
            component<Local>(), component<Global>(), job.run, &job, root.raw(), since};
        return call(varve_propagate, &desc);
    }

    /* ---- Resources and events ---- */

    /** A resource for reading, or null. */
    template <class T> const T *try_resource() const {
        return static_cast<const T *>(varve_resource(raw(), detail::id_of<T>(state_)));
    }

    /** A resource for reading. VARVE_ERR_MISSING if there is none. Without exceptions it needs `VARVE_FATAL`:
     * see error.hpp. */
    template <class T> const T &resource() const {
        return detail::found_or_fail(try_resource<T>(), state_, nullptr);
    }

    /** A resource for writing, marked as changed, or null. */
    template <class T> T *try_mut_resource() const {
        void *value = try_resource<T>() ? varve_resource_mut(raw(), detail::id_of<T>(state_)) : nullptr;
        return detail::watch_for_placeholders(static_cast<T *>(value), state_, 0);
    }

    /** A resource for writing, marked as changed. It fails as `resource` does. */
    template <class T> T &mut_resource() const {
        return detail::found_or_fail(try_mut_resource<T>(), state_, nullptr);
    }

    /** One part of a large resource for writing, so that only its pages count as changed:
     * `world.mut_resource_part<Map>(world.resource<Map>().tiles[7])`. */
    template <class T, class Part> Part &mut_resource_part(const Part &part) const {
        const void *whole = detail::watch_for_placeholders(const_cast<T *>(&resource<T>()), state_, 0);
        return detail::write_part(state_, whole, part, varve_resource_mut_range, detail::id_of<T>(state_));
    }

    /** The events after a cursor, which it moves past them: see varve_events_read. With no cursor, all that
     * are pending. A system takes a varve::receiver instead. */
    template <class Event> span<const Event> events(uint64_t *cursor = nullptr) const {
        const varve_events found = varve_events_read(raw(), detail::id_of<Event>(state_), cursor);
        return {static_cast<const Event *>(found.items), found.count};
    }

    /* ---- Observers: see observer.hpp ---- */

    /** Observes the entities that match a lambda's parameters and these filters. `events` and `flags` are
     * those of varve_observe_query. */
    template <class... Filters, class Function>
    observer observe(uint32_t events, Function function, uint32_t flags = 0) const;

    /** Observes entities that have begun to match a lambda's parameters and these filters. */
    template <class... Filters, class Function>
    observer on_enter(Function function, uint32_t flags = 0) const;

    /** Observes entities that are about to stop matching a lambda's parameters and these filters. */
    template <class... Filters, class Function> observer on_leave(Function function) const;

    /** Observes each arrival of the one component that a lambda names, in prefabs too. */
    template <class... Filters, class Function> observer on_add(Function function, uint32_t flags = 0) const;

    /** Observes each `set` that replaces the one component that a lambda names. It may take a varve::old. */
    template <class... Filters, class Function> observer on_set(Function function) const;

    /** Observes each removal of the one component that a lambda names, just before, and by dying too. */
    template <class... Filters, class Function> observer on_remove(Function function) const;

    /** Observes entities that are about to die: those with the component that a lambda names, or all. */
    template <class... Filters, class Function> observer on_destroy(Function function) const;

    /** Observes entities that have moved in the hierarchy: those with the component that a lambda names, or
     * all. */
    template <class... Filters, class Function> observer on_reparent(Function function) const;

    /* ---- The schedule: see system.hpp and schedule.h ---- */

    /** Adds a system. Its query and all that it declares follow from the lambda's parameters and these
     * filters. The options are varve::in_phase, after, before, every, when, local and one_thread. */
    template <class... Filters, class Function, class... Options>
    status system(zstring name, Function function, Options... options) const;

    /** Removes a system, and destroys its lambda. */
    status remove_system(zstring name) const;

    /** Switches a system on or off. */
    status toggle_system(zstring name, bool on) const {
        return now("switch a system", varve_system_toggle, name.c_str(), on);
    }

    /** Sets the schedule's threads and fixed step. */
    status configure(const varve_schedule_desc &desc) const {
        return now("configure the schedule", varve_schedule_configure, &desc);
    }

    /** Adds a phase just before another, or last. */
    status add_phase(zstring name, zstring before = nullptr) const {
        return now("add a phase", varve_phase_add, name.c_str(), before.c_str());
    }

    /** Runs one frame of `delta` seconds. If a system throws, the frame runs to its end, and this then throws
     * the first exception in the order of systems. */
    status step(double delta) const {
        return now("step", varve_step, delta);
    }

    /** The half of a step that runs the simulation's systems. */
    status step_simulation(double delta) const {
        return now("step", varve_step_simulation, delta);
    }

    /** The half of a step that runs the local systems. */
    status step_local(double delta) const {
        return now("step", varve_step_local, delta);
    }

    /** Runs one phase now, and leaves the clock as it is. */
    status run_phase(zstring phase, double delta) const {
        return now("run a phase", varve_run_phase, phase.c_str(), delta);
    }

    /** Runs one system now, and leaves the clock as it is. */
    status run_system(zstring name, double delta) const {
        return now("run a system", varve_run_system, name.c_str(), delta);
    }

    /** The frame count and the simulated time. */
    varve_clock clock() const noexcept {
        return varve_schedule_clock(raw());
    }

    /* ---- Scenes: see behaviour.hpp and scene.h ---- */

    /** Gives the component `T` the hooks that an object has, in place of any earlier ones. */
    template <class T, class Hooks> status behaviour(Hooks hooks) const;

    /** Makes an entity and its subtree the scene. */
    status set_scene_root(entity_id root) const {
        return now("set the scene's root", varve_scene_set_root, root.raw());
    }

    /** Begins simulating the scene. */
    status begin_simulation() const {
        return now("begin simulating", varve_simulation_begin);
    }

    /** Ends the simulation of the scene. */
    status end_simulation() const {
        return now("end the simulation", varve_simulation_end);
    }

    /* ---- The whole world ---- */

    /** Takes a snapshot, with the flags of varve_snapshot_take. */
    varve::snapshot snapshot(uint32_t flags = 0) const {
        varve::snapshot taken;
        detail::outside_loops(state_, "take a snapshot",
                              [&] { return detail::made(taken.raw_ = varve_snapshot_take(raw(), flags)); });
        return taken;
    }

    /** Goes back to a snapshot, with the flags of varve_snapshot_restore. If it is another world's, declare
     * its types first. */
    status restore(const varve::snapshot &to, uint32_t flags = 0) const {
        return detail::restoring(state_, "restore", varve_snapshot_restore, raw(), to.raw(), flags);
    }

    /** A hash of all the state that a restore brings back, with the flags of varve_checksum. */
    uint64_t checksum(uint32_t flags = 0) const {
        uint64_t hash = 0;
        detail::outside_loops(state_, "take a checksum",
                              [&] { return detail::made(hash = varve_checksum(raw(), flags)); });
        return hash;
    }

    /** What has changed since a snapshot, with the flags of varve_diff_to_world. */
    varve::diff diff_since(const varve::snapshot &before, uint32_t flags = 0) const {
        return detail::diff_of(state_, varve_diff_to_world, before.raw(), raw(), flags);
    }

    /** Makes all the changes that a diff lists, with the flags of varve_diff_apply. */
    status apply(const varve::diff &changes, uint32_t flags = 0) const {
        return now("apply a diff", varve_diff_apply_all, changes.raw(), flags);
    }

    /** Saves the world to a `.varve` file, which is replaced atomically. */
    status save(zstring path, const varve_save_desc &desc = {}) const {
        return now("save", varve_save_file, path.c_str(), &desc);
    }

    /** Saves the world into memory. */
    status save(bytes &out, const varve_save_desc &desc = {}) const {
        return now("save", varve_save_memory, out.raw(), &desc);
    }

    /** Adds a file's entities to the world, all or nothing; the desc can ask to replace them. It declares
     * `Types` first. Values of any other new type wait, and that type's first use is then a structural
     * change. */
    template <class... Types> status load(zstring path, const varve_load_desc &desc = {}) const {
        const status declared = declare<Types...>();
        return declared ? now("load", varve_load_file, path.c_str(), &desc) : declared;
    }

    /** Loads a file from memory, as `load` does from a path. */
    template <class... Types>
    status load_memory(span<const char> file, const varve_load_desc &desc = {}) const {
        const status declared = declare<Types...>();
        return declared ? now("load", varve_load_memory, file.data(), file.size(), &desc) : declared;
    }

    /** Exchanges entities and resources with a world that was made `like` this one. Either may have met new
     * types since: see varve_world_swap_by_name. */
    status swap_contents(world_ref other) const {
        if (!other) {
            return detail::fail_without_world();
        }
        /* Hooks run in both worlds, and the other's exceptions are held by a call of its own. */
        status outcome;
        const status others = other.now("swap worlds", [&](varve_world *) {
            outcome = detail::restoring(state_, "swap worlds", varve_world_swap_by_name, raw(), other.raw());
            return VARVE_OK;
        });
        return others ? outcome : others;
    }

    /** Destroys every entity, and resets the resources to their defaults. */
    status clear() const {
        return now("clear the world", varve_world_clear);
    }

    /** Returns unused memory to the allocator. */
    status compact() const {
        return now("compact the world", varve_world_compact);
    }

    /** Checks every internal invariant: see varve_world_validate. */
    status validate() const {
        return call(varve_world_validate);
    }

  protected:
    detail::state *state_ = nullptr;

  private:
    friend class world_changes<world_ref, varve::entity>;

    detail::route route() const noexcept {
        return {state_, nullptr};
    }

    template <class Function, class... Arguments>
    status now(const char *action, Function function, Arguments... arguments) const {
        return detail::outside_loops(state_, action, function, raw(), arguments...);
    }
};

/** A world, which ends with this object. Moving it leaves every handle to the world valid. */
class world : public world_ref {
  public:
    /** Makes an empty world. Without exceptions, a failure leaves it null. */
    world() : world(varve_world_desc{}) {
    }

    /** Makes an empty world with the options of varve_world_create. */
    explicit world(const varve_world_desc &desc) : world(nullptr) {
        varve_world *raw = varve_world_create(&desc);
        if (!raw) {
            detail::raise(why_not(desc));
            return;
        }
        struct guard {
            varve_world *raw;
            ~guard() {
                varve_world_destroy(raw);
            }
        } made{raw};
        if ((state_ = world_ref(raw).state())) {
            state_->made_with = desc;
            made.raw = nullptr;
        }
    }

    /** A null world. */
    explicit world(decltype(nullptr)) noexcept {
    }

    world(world &&other) noexcept : world_ref(std::exchange(other.state_, nullptr)) {
    }

    world &operator=(world other) noexcept {
        std::swap(state_, other.state_);
        return *this;
    }

    ~world() {
        if (state_) {
            varve_world_destroy(raw());
        }
    }

    /** Makes an empty world with another's types and options: a staging world, to fill on any thread and then
     * swap in. */
    static world like(world_ref other) {
        varve_world_desc desc = other ? other.state()->made_with : varve_world_desc{};
        desc.like = other.raw();
        world staging(desc);
        const detail::state *model = other.state();
        const bool is_made =
            staging && (!model || !model->types ||
                        detail::replace_table(*staging.state_, {model->types, model->type_capacity},
                                              model->type_capacity));
        return is_made ? std::move(staging) : world(nullptr);
    }

  private:
    /* Only on_error hears why there is no world, and that is the program's. So this asks again. */
    static varve_error why_not(varve_world_desc desc) noexcept {
        varve_error cause = detail::message(VARVE_ERR_MEMORY) << "out of memory for a world";
        desc.user = &cause;
        desc.on_error = [](const varve_error *error, void *user) noexcept {
            *static_cast<varve_error *>(user) = *error;
        };
        varve_world_destroy(varve_world_create(&desc));
        return cause;
    }
};

inline world_ref entity::world() const noexcept {
    return world_ref(owner_);
}

} // namespace varve

#endif
