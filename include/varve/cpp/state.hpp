/* What the C++ layer keeps with a world, and how calls and callbacks pass exceptions around the C between
 * them.
 *
 * All of it lies in blocks of varve_binding_keep. So every library of a program finds the same state from a
 * `varve_world *`, and a module's closures go when its code does. Only the world's thread changes the state,
 * and never while parallel systems run. */
#ifndef VARVE_CPP_STATE_HPP
#define VARVE_CPP_STATE_HPP

#include <varve/cpp/error.hpp>

#include <new>

namespace varve::detail {

class call;
struct type_slot;

/* Plain data that starts as zeros. A change of layout needs a new name in open_state. */
struct state {
    varve_world *world;
    varve_world_desc made_with; /* all defaults if C made the world */
    type_slot *types;           /* see registry.hpp */
    size_t type_capacity;
    varve_component known_to; /* no type up to this one stands in for an unknown component */

    call *innermost;
    varve_commands *callback_commands; /* of the observer or hook that is running */
    varve_commands *loop_commands;     /* for what loops defer; made on first need */
    uint32_t loop_depth;
    bool loop_has_commands;
};

/* Finds or makes a world's state. Null after raising. */
inline state *open_state(varve_world *world) {
    varve_binding_keep_desc desc{};
    desc.name = "varve.hpp 1";
    desc.size = sizeof(state);
    void *block = varve_binding_find(world, desc.name);
    if (!block && (block = varve_binding_keep(world, &desc))) {
        static_cast<state *>(block)->world = world;
    } else if (!block) {
        raise_last(world);
    }
    return static_cast<state *>(block);
}

inline varve_world *raw_world(const state *owner) noexcept {
    return owner ? owner->world : nullptr;
}

/* For a null entity, and for an object that was moved from or has outlived its world. */
inline varve_error no_world() noexcept {
    return message(VARVE_ERR_ARGUMENT) << "there is no world: the object is null, or its world has ended";
}

inline status fail_without_world() {
    return raise(no_world());
}

/* ---- Exceptions ---- */

#if VARVE_DETAIL_THROWS

/* A value's hooks are told of no world, so they find the call that runs them by its thread. */
VARVE_DETAIL_HIDDEN inline thread_local call *call_on_thread = nullptr;

/* A C call that may run callbacks. It holds the first exception that they throw until the C has returned. */
class call {
  public:
    explicit call(state &owner) noexcept
        : shared_(varve_is_parallel(owner.world) ? nullptr : &owner.innermost),
          outer_(shared_ ? std::exchange(*shared_, this) : nullptr),
          outer_on_thread_(std::exchange(call_on_thread, this)) {
    }

    call(const call &) = delete;
    call &operator=(const call &) = delete;

    ~call() {
        call_on_thread = outer_on_thread_;
        if (shared_) {
            *shared_ = outer_;
        }
    }

    void hold(const std::exception_ptr &thrown) noexcept {
        if (!thrown_) {
            thrown_ = thrown;
        }
    }

    void rethrow() const {
        if (thrown_) {
            std::rethrow_exception(thrown_);
        }
    }

  private:
    call **shared_;
    call *outer_;
    call *outer_on_thread_;
    std::exception_ptr thrown_;
};

/* Gives an exception to the C++ call under way. If C made the call, it can only be reported. */
inline void hand_over(state &owner, const std::exception_ptr &thrown) noexcept {
    if (owner.innermost) {
        owner.innermost->hold(thrown);
        return;
    }
    message text(VARVE_ERR_PARTIAL);
    text << "a C++ callback threw an exception";
    try {
        std::rethrow_exception(thrown);
    } catch (const std::exception &cause) {
        text << ": " << cause.what();
    } catch (...) {
        text << " that is no std::exception";
    }
    varve_report_error(owner.world, VARVE_ERR_PARTIAL, static_cast<const varve_error &>(text).message);
}

/* A worker's exception travels in its command buffer. Those are applied in the order of systems and rows, so
 * the one that is thrown again does not depend on the threads. */
inline void hand_over_later(state &owner, varve_commands *commands,
                            const std::exception_ptr &thrown) noexcept {
    struct parcel {
        state *owner;
        std::exception_ptr thrown;
    };
    varve_defer_desc desc{};
    desc.size = sizeof(parcel);
    desc.apply = [](varve_deferred *deferred) noexcept {
        const parcel &sent = *static_cast<parcel *>(deferred->data);
        hand_over(*sent.owner, sent.thrown);
        return sent.owner->innermost ? VARVE_OK : VARVE_ERR_PARTIAL;
    };
    desc.release = [](void *data) noexcept { static_cast<parcel *>(data)->~parcel(); };
    if (void *data = varve_defer_callback(commands, &desc)) {
        ::new (data) parcel{&owner, thrown};
    } else {
        varve_report_error(owner.world, VARVE_ERR_MEMORY,
                           "out of memory for an exception that a system threw");
    }
}

/* Runs the program's code inside a callback. False if it threw. */
template <class Code> bool shield(state &owner, Code &&code) noexcept {
    try {
        code();
        return true;
    } catch (...) {
        if (varve_commands *commands = varve_binding_caller(owner.world).commands) {
            hand_over_later(owner, commands, std::current_exception());
        } else {
            hand_over(owner, std::current_exception());
        }
        return false;
    }
}

/* Runs the program's code inside a value's hook. False if it threw, which fails the call. */
template <class Code> bool shield(Code &&code) noexcept {
    try {
        code();
        return true;
    } catch (...) {
        if (call_on_thread) {
            call_on_thread->hold(std::current_exception());
        }
        return false;
    }
}

#else

class call {
  public:
    explicit call(state &) noexcept {
    }

    void rethrow() const noexcept {
    }
};

template <class Code> bool shield(state &, Code &&code) noexcept {
    code();
    return true;
}

template <class Code> bool shield(Code &&code) noexcept {
    code();
    return true;
}

#endif

/* Calls a C function that returns a status, and raises what went wrong in it or in its callbacks. */
template <class Function, class... Arguments>
status checked(state *owner, Function function, Arguments... arguments) {
    if (!owner) {
        return fail_without_world();
    }
    call scope(*owner);
    const varve_status code = function(arguments...);
    scope.rethrow();
    return code == VARVE_OK ? status() : raise_last(owner->world);
}

/* As `checked`, for a call that any thread may make, and whose last argument is where it says why it failed.
 */
template <class Function, class... Arguments>
status without_world(varve_error *why, Function function, Arguments... arguments) {
    varve_error cause{};
    state none{};
    call scope(none);
    const bool has_failed = function(arguments..., &cause) != VARVE_OK;
    if (has_failed && why) {
        *why = cause;
    }
    scope.rethrow();
    return has_failed ? raise(cause) : status();
}

/* For `checked`, from a call that returns what it made. The world has the status of a failure. */
template <class Result> varve_status made(Result result) noexcept {
    return result ? VARVE_OK : VARVE_ERR_ARGUMENT;
}

/* As `checked`, for a structural call that has no deferred form. A loop is no callback, so the C API would
 * let it move the rows that the loop stands on. `action` completes "cannot ...". */
template <class Function, class... Arguments>
status outside_loops(state *owner, const char *action, Function function, Arguments... arguments) {
    if (owner && owner->loop_depth > 0) {
        return fail(owner->world, message(VARVE_ERR_BUSY)
                                      << "cannot " << action << " inside `each`: do that after the loop");
    }
    return checked(owner, function, arguments...);
}

/* Runs a lambda of the program's inside a callback. False if it throws, or returns false. */
template <class Function, class Argument>
bool succeeds(state &owner, Function &function, Argument argument) noexcept {
    bool answer = true;
    return shield(owner,
                  [&] {
                      if constexpr (std::is_void_v<decltype(function(argument))>) {
                          function(argument);
                      } else {
                          answer = function(argument);
                      }
                  }) &&
           answer;
}

/* Runs an observer or a hook. Where the world refuses changes, they go to `commands`. */
template <class Code> void run_callback(state &owner, varve_commands *commands, Code &&code) noexcept {
    varve_commands *const outer = owner.callback_commands;
    owner.callback_commands = varve_binding_caller(owner.world).is_busy ? commands : outer;
    shield(owner, code);
    owner.callback_commands = outer;
}

/* ---- Objects that the world keeps ---- */

/* Owns a block of varve_binding_keep until it is handed over. */
class kept_block {
  public:
    kept_block(varve_world *world, void *block) noexcept : world_(world), block_(block) {
    }

    kept_block(const kept_block &) = delete;
    kept_block &operator=(const kept_block &) = delete;

    ~kept_block() {
        varve_binding_drop(world_, block_);
    }

    void *get() const noexcept {
        return block_;
    }

    void *release() noexcept {
        return std::exchange(block_, nullptr);
    }

  private:
    varve_world *world_;
    void *block_;
};

/* Makes an aggregate in a block that destroys it when it is dropped. Null after raising. */
template <class T, class... Members> T *keep(state &owner, const char *name, Members &&...members) {
    struct holder {
        alignas(T) unsigned char object[sizeof(T)];
        bool is_made;
    };
    varve_binding_keep_desc desc{};
    desc.name = name;
    desc.size = sizeof(holder);
    desc.align = alignof(holder);
    desc.release = [](void *block) noexcept {
        if (static_cast<holder *>(block)->is_made) {
            static_cast<T *>(block)->~T();
        }
    };
    kept_block block(owner.world, varve_binding_keep(owner.world, &desc));
    if (!block.get()) {
        raise_last(owner.world);
        return nullptr;
    }
    T *object = ::new (block.get()) T{std::forward<Members>(members)...};
    static_cast<holder *>(block.release())->is_made = true;
    return object;
}

/* The name of the block that holds the closure of a system, a behaviour or the like. */
inline varve_error closure_name(const char *kind, const char *name) noexcept {
    return message(VARVE_OK) << "varve.hpp " << kind << " " << (name ? name : "");
}

/* Keeps a closure, whose first member is the state, and gives it to a C call. If that takes effect, any
 * earlier closure of the name is dropped; in a set-up, that one goes with its build instead. */
template <class Closure, class Give, class... Members>
status install(state *owner, const char *kind, const char *name, Give give, Members &&...members) {
    if (!owner) {
        return fail_without_world();
    }
    const varve_error key = closure_name(kind, name);
    void *earlier = varve_binding_caller(owner->world).is_in_setup
                        ? nullptr
                        : varve_binding_find(owner->world, key.message);
    Closure *closure = keep<Closure>(*owner, key.message, owner, std::forward<Members>(members)...);
    if (!closure) {
        return varve_binding_caller(owner->world).error->status;
    }
    kept_block kept(owner->world, closure);
    return outside_loops(owner, "add a system or hooks", [&] {
        const varve_status code = give(closure);
        if (varve_took_effect(code)) {
            kept.release();
            varve_binding_drop(owner->world, earlier);
        }
        return code;
    });
}

/* An RAII object's link to its world. It becomes empty when the world ends, so the two may go in any order.
 */
class tie {
  public:
    tie() noexcept = default;

    /* It is empty after raising. */
    explicit tie(state *owner) {
        if (!owner) {
            fail_without_world();
        } else if ((knot_ = keep<knot>(*owner, nullptr, this))) {
            owner_ = owner;
        }
    }

    tie(tie &&other) noexcept {
        swap(other);
    }

    tie &operator=(tie other) noexcept {
        swap(other);
        return *this;
    }

    ~tie() {
        if (knot_) {
            knot_->end = nullptr;
            varve_binding_drop(owner_->world, knot_);
        }
    }

    state *owner() const noexcept {
        return owner_;
    }

  private:
    struct knot {
        tie *end;

        ~knot() {
            if (end) {
                end->owner_ = nullptr;
                end->knot_ = nullptr;
            }
        }
    };

    void swap(tie &other) noexcept {
        std::swap(owner_, other.owner_);
        std::swap(knot_, other.knot_);
        if (knot_) {
            knot_->end = this;
        }
        if (other.knot_) {
            other.knot_->end = &other;
        }
    }

    state *owner_ = nullptr;
    knot *knot_ = nullptr;
};

/* Owns something of the C API's. `Policy::end(world, raw)` ends it, with a null world if that has gone. */
template <class Raw, class Policy> class owned {
  public:
    owned() noexcept = default;

    explicit owned(state *owner) : tie_(owner) {
    }

    owned(owned &&other) noexcept : raw(std::exchange(other.raw, nullptr)), tie_(std::move(other.tie_)) {
    }

    owned &operator=(owned other) noexcept {
        std::swap(raw, other.raw);
        std::swap(tie_, other.tie_);
        return *this;
    }

    ~owned() {
        if (raw) {
            Policy::end(raw_world(tie_.owner()), raw);
        }
    }

    /* Null unless both it and its world are there. */
    state *owner() const noexcept {
        return raw ? tie_.owner() : nullptr;
    }

    /* Null unless its world is there. */
    state *world_state() const noexcept {
        return tie_.owner();
    }

    Raw *raw = nullptr;

  private:
    tie tie_;
};

} // namespace varve::detail

#endif
