/* Behaviours: hooks that run for the components of one type while their entities are in the scene. See
 * behaviour.h for when each runs. The hooks are member functions of one object, which has any of these:
 *
 *     void added(varve::hook<T>);       varve::wait simulate(varve::hook<T>);
 *     void begin(varve::hook<T>);       void pre_physics(varve::hook<T>);
 *     void end(varve::hook<T>);         void post_physics(varve::hook<T>);
 *     void removing(varve::hook<T>);    bool receive(varve::hook<T>);
 *
 * Structural changes in those on the left are deferred, and in those on the right take effect at once. */
#ifndef VARVE_CPP_BEHAVIOUR_HPP
#define VARVE_CPP_BEHAVIOUR_HPP

#include <varve/cpp/world.hpp>

namespace varve {

/** What `simulate` returns: when to call it again, and with which step. The default finishes the task. */
class wait {
  public:
    /** Finishes the task. */
    constexpr wait() noexcept = default;

    /** Goes on with this step, which is not 0, after a number of frames. */
    static constexpr wait frames(uint32_t count, uint32_t step) noexcept {
        return {{step, count, 0, {0}}, nullptr};
    }

    /** Goes on with this step, which is not 0, after a time. */
    static constexpr wait seconds(double time, uint32_t step) noexcept {
        return {{step, 0, time, {0}}, nullptr};
    }

    /** Goes on with this step, which is not 0, when the component gets a scene event, or after `timeout`
     * seconds if that is not 0. */
    template <class Event> static constexpr wait event(uint32_t step, double timeout = 0) noexcept {
        return {{step, 0, timeout, {0}}, detail::info_of<Event>()};
    }

    /** The C API's form, for one world. */
    varve_wait raw(world_ref world) const {
        varve_wait resolved = raw_;
        resolved.event = event_ ? detail::ensure_type(*world.state(), *event_).id : resolved.event;
        return resolved;
    }

  private:
    constexpr wait(varve_wait raw, const detail::type_info *event) noexcept : raw_(raw), event_(event) {
    }

    varve_wait raw_{};
    const detail::type_info *event_ = nullptr;
};

/** The argument of a hook of the component `T`. It lasts until the hook returns. */
template <class T> class hook {
  public:
    hook(detail::state *owner, const varve_hook &raw) noexcept : owner_(owner), raw_(&raw) {
    }

    /** The entity that has the component. */
    varve::entity entity() const noexcept {
        return {owner_, entity_id(raw_->entity)};
    }

    /** The entity's world. */
    world_ref world() const noexcept {
        return world_ref(owner_);
    }

    /** The component for reading. Ask again after a structural change. */
    const T &get() const {
        return entity().template get<T>();
    }

    /** The component for writing, marked as changed. Ask again after a structural change. */
    T &mut() const {
        return entity().template mut<T>();
    }

    /** In `simulate`: 0 at first, then the step of the last varve::wait. */
    uint32_t step() const noexcept {
        return raw_->step;
    }

    /** The seconds of the frame or fixed step, or 0 outside tasks and ticks. */
    float delta() const noexcept {
        return raw_->delta;
    }

    /** In `added` and `begin`: whether the value has been through this hook before, as a clone or a load has.
     */
    bool is_resumed() const noexcept {
        return raw_->resumed;
    }

    /** The scene event that was received or that woke the task, if it is of this type. Otherwise null. */
    template <class Event> const Event *event() const {
        const varve_component type = detail::id_of<Event>(owner_);
        if constexpr (detail::is_tag<Event>()) {
            return type.id && type.id == raw_->event_type.id ? reinterpret_cast<const Event *>(raw_)
                                                             : nullptr;
        } else {
            return type.id && type.id == raw_->event_type.id ? static_cast<const Event *>(raw_->event)
                                                             : nullptr;
        }
    }

    /** Makes `pre_physics` or `post_physics` run for this component, until its simulation ends. */
    status subscribe(varve_physics_tick tick) const {
        return world().call(varve_subscribe, raw_->entity, raw_->component, tick);
    }

    /** Cancels a subscription at once. */
    status unsubscribe(varve_physics_tick tick) const {
        return world().call(varve_unsubscribe, raw_->entity, raw_->component, tick);
    }

    /** The C API's argument. */
    const varve_hook &raw() const noexcept {
        return *raw_;
    }

  private:
    detail::state *owner_;
    const varve_hook *raw_;
};

namespace detail {

template <class T, class Hooks> struct behaviour_of {
    state *owner;
    Hooks hooks;

    /* A hook that throws gives the default answer: it consumes nothing, and its task is finished. */
    template <class Answer, class Code> static Answer run(const varve_hook *raw, Code code) noexcept {
        behaviour_of &self = *static_cast<behaviour_of *>(raw->user);
        std::conditional_t<std::is_void_v<Answer>, int, Answer> answer{};
        run_callback(*self.owner, raw->commands,
                     [&] { code(self.hooks, hook<T>(self.owner, *raw), answer); });
        return static_cast<Answer>(answer);
    }
};

/* A member is taken by its name alone, so that one with the wrong parameters is an error, not ignored. */
#define VARVE_DETAIL_HOOK(name) template <class Hooks> using name##_hook = decltype(&Hooks::name)
VARVE_DETAIL_HOOK(added);
VARVE_DETAIL_HOOK(begin);
VARVE_DETAIL_HOOK(end);
VARVE_DETAIL_HOOK(removing);
VARVE_DETAIL_HOOK(simulate);
VARVE_DETAIL_HOOK(pre_physics);
VARVE_DETAIL_HOOK(post_physics);
VARVE_DETAIL_HOOK(receive);
#undef VARVE_DETAIL_HOOK

template <class T, class Hooks> varve_behaviour_desc describe_behaviour() {
    static_assert(has<added_hook, Hooks>::value || has<begin_hook, Hooks>::value ||
                      has<end_hook, Hooks>::value || has<removing_hook, Hooks>::value ||
                      has<simulate_hook, Hooks>::value || has<pre_physics_hook, Hooks>::value ||
                      has<post_physics_hook, Hooks>::value || has<receive_hook, Hooks>::value,
                  "a behaviour is an object with public member functions named added, begin, end, removing, "
                  "simulate, pre_physics, post_physics or receive");
    using closure = behaviour_of<T, Hooks>;
    varve_behaviour_desc desc{};
#define VARVE_DETAIL_HOOK(name, Answer, ...)                                                           \
    if constexpr (has<name##_hook, Hooks>::value) {                                                    \
        desc.name = [](const varve_hook *raw) noexcept {                                               \
            return closure::template run<Answer>(                                                      \
                raw, [](Hooks &hooks, hook<T> given, [[maybe_unused]] auto &answer) { __VA_ARGS__; }); \
        };                                                                                             \
    }
    VARVE_DETAIL_HOOK(added, void, hooks.added(given))
    VARVE_DETAIL_HOOK(begin, void, hooks.begin(given))
    VARVE_DETAIL_HOOK(end, void, hooks.end(given))
    VARVE_DETAIL_HOOK(removing, void, hooks.removing(given))
    VARVE_DETAIL_HOOK(pre_physics, void, hooks.pre_physics(given))
    VARVE_DETAIL_HOOK(post_physics, void, hooks.post_physics(given))
    VARVE_DETAIL_HOOK(receive, bool, answer = hooks.receive(given))
    VARVE_DETAIL_HOOK(simulate, varve_wait, answer = hooks.simulate(given).raw(given.world()))
#undef VARVE_DETAIL_HOOK
    return desc;
}

} // namespace detail

template <class T, class Hooks> status world_ref::behaviour(Hooks hooks) const {
    static_assert(
        !(detail::traits_of<T>().flags & VARVE_LOCAL),
        "a local component can have no behaviour, whose state is the simulation's: use an observer");
    using closure = detail::behaviour_of<T, Hooks>;
    varve_behaviour_desc desc = detail::describe_behaviour<T, Hooks>();
    const auto set = [&](closure *kept) {
        desc.user = kept;
        return varve_behaviour_set(raw(), &desc);
    };
    return (desc.component = component<T>()).id
               ? detail::install<closure>(state_, "behaviour", name_of<T>(), set, std::move(hooks))
               : status(last_error().status);
}

} // namespace varve

#endif
