/* Command buffers of the program's own: structural changes that any one thread records, for the world's
 * thread to apply. Loops, observers and systems need none, since they defer by themselves. */
#ifndef VARVE_CPP_COMMANDS_HPP
#define VARVE_CPP_COMMANDS_HPP

#include <varve/cpp/world.hpp>

namespace varve {

/** An entity, or a placeholder for one, as a command buffer sees it. It has the structural calls of
 * varve::entity, and records them. */
class deferred_entity : public entity_changes<deferred_entity> {
  public:
    deferred_entity(detail::route route, entity_id id) noexcept : route_(route), id_(id) {
    }

    /** Its handle or its placeholder. Later commands of the buffer accept a placeholder, also in the
     * reflected members of their values. */
    entity_id id() const noexcept {
        return id_;
    }

    operator entity_id() const noexcept {
        return id_;
    }

  private:
    friend class entity_changes<deferred_entity>;

    detail::route route() const noexcept {
        return route_;
    }

    detail::route route_;
    entity_id id_;
};

/** A command buffer: `commands.spawn(Bullet{})`, `commands.entity(id).destroy()`. Whatever is not applied is
 * dropped with it. It may outlive its world. */
class commands : public world_changes<commands, deferred_entity> {
  public:
    /** A null buffer. */
    commands() noexcept = default;

    /** Makes an empty buffer for a world. */
    explicit commands(world_ref world) : buffer_(world.state()) {
        if (buffer_.world_state()) {
            world.call(
                [&](varve_world *raw) { return detail::made(buffer_.raw = varve_commands_create(raw)); });
        }
    }

    /** Makes the recorded changes in order, and empties the buffer. See varve_commands_apply. */
    status apply() {
        return detail::outside_loops(buffer_.owner(), "apply a command buffer", varve_commands_apply, raw());
    }

    /** Drops the changes that are not applied yet, and destroys their values. */
    status clear() {
        return detail::checked(buffer_.owner(), varve_commands_clear, raw());
    }

    /** The entity that a placeholder became, or null. Ask after `apply`, and before recording again. */
    varve::entity resolve(entity_id placeholder) const noexcept {
        return {buffer_.owner(), entity_id(varve_commands_resolve(raw(), placeholder.raw()))};
    }

    /** How many changes wait to be applied. */
    size_t size() const noexcept {
        return varve_commands_measure(raw()).pending;
    }

    /** Whether it is not null, and its world is still there. */
    explicit operator bool() const noexcept {
        return raw() != nullptr;
    }

    /** The C API's buffer, or null. */
    varve_commands *raw() const noexcept {
        return buffer_.owner() ? buffer_.raw : nullptr;
    }

  private:
    friend class world_changes<commands, deferred_entity>;

    struct policy {
        static void end(varve_world *world, varve_commands *raw) noexcept {
            varve_commands_destroy(world ? raw : nullptr);
        }
    };

    detail::route route() const noexcept {
        return {buffer_.owner(), buffer_.raw};
    }

    detail::owned<varve_commands, policy> buffer_;
};

} // namespace varve

#endif
