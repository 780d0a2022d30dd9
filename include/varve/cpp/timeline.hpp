/* Going back in time: histories for rollback, undo stacks for editors, and the scope of a rollback. Each may
 * outlive its world, and can then only be read. */
#ifndef VARVE_CPP_TIMELINE_HPP
#define VARVE_CPP_TIMELINE_HPP

#include <varve/cpp/world.hpp>

namespace varve {

/** A ring of a world's latest frames, by numbers of your choice. See history.h. */
class history {
  public:
    /** A null history. */
    history() noexcept = default;

    /** Makes an empty history. By default it keeps the latest 64 frames. */
    explicit history(world_ref world, const varve_history_desc &desc = {}) : ring_(world.state()) {
        if (ring_.world_state()) {
            world.call(
                [&](varve_world *raw) { return detail::made(ring_.raw = varve_history_create(raw, &desc)); });
        }
    }

    /** Records the world as this frame. Frames with this number or a higher one go. */
    status record(uint64_t frame) {
        return detail::outside_loops(ring_.owner(), "record a frame", varve_history_record, raw(), frame);
    }

    /** Rolls the world back or forward to a frame, with the flags of varve_snapshot_restore. */
    status restore(uint64_t frame, uint32_t flags = 0) {
        return detail::restoring(ring_.owner(), "restore a frame", varve_history_restore, raw(), frame,
                                 flags);
    }

    /** Drops the frames below this one. */
    status drop_before(uint64_t frame) {
        return detail::checked(ring_.owner(), varve_history_drop_before, raw(), frame);
    }

    /** Drops every frame. */
    status clear() {
        return detail::checked(ring_.owner(), varve_history_clear, raw());
    }

    /** Whether this frame is in the ring. */
    bool has(uint64_t frame) const noexcept {
        return varve_history_has(raw(), frame);
    }

    /** A frame's snapshot, which stays valid after the frame has gone. Null if there is no such frame. */
    varve::snapshot snapshot(uint64_t frame) const noexcept {
        return varve::snapshot(has(frame) ? varve_history_snapshot(raw(), frame) : nullptr);
    }

    /** Which frames it has, and their memory. */
    varve_history_stats measure() const noexcept {
        return varve_history_measure(raw());
    }

    /** Whether it is not null. */
    explicit operator bool() const noexcept {
        return raw() != nullptr;
    }

    /** The C API's history. */
    varve_history *raw() const noexcept {
        return ring_.raw;
    }

  private:
    struct policy {
        static void end(varve_world *, varve_history *raw) noexcept {
            varve_history_destroy(raw);
        }
    };

    detail::owned<varve_history, policy> ring_;
};

/** Undo and redo. Edit the world by any means, then commit the edits as one labelled step. See undo.h. */
class undo_stack {
  public:
    /** A null stack. */
    undo_stack() noexcept = default;

    /** Makes a stack with no steps, whose first state is the world as it is. */
    explicit undo_stack(world_ref world, const varve_undo_desc &desc = {}) : stack_(world.state()) {
        if (stack_.world_state()) {
            detail::outside_loops(world.state(), "make an undo stack", [&] {
                return detail::made(stack_.raw = varve_undo_create(world.raw(), &desc));
            });
        }
    }

    /** Records the edits since the current state as one step, and drops the steps that could be redone. */
    status commit(zstring label) {
        return detail::outside_loops(stack_.owner(), "commit a step", varve_undo_commit, raw(),
                                     label.c_str());
    }

    /** Merges the edits since the current state into the latest step, so that a drag is one step. */
    status amend(zstring label) {
        return detail::outside_loops(stack_.owner(), "amend a step", varve_undo_amend, raw(), label.c_str());
    }

    /** Undoes one step. VARVE_ERR_BUSY if there are uncommitted edits, and VARVE_ERR_MISSING with no step. */
    status undo(uint32_t flags = 0) {
        return detail::restoring(stack_.owner(), "undo", varve_undo, raw(), flags);
    }

    /** Redoes the step that was undone last. It fails as `undo` does. */
    status redo(uint32_t flags = 0) {
        return detail::restoring(stack_.owner(), "redo", varve_redo, raw(), flags);
    }

    /** Undoes or redoes any number of steps at once, to reach a state. It fails as `undo` does. */
    status seek(varve_undo_state to, uint32_t flags = 0) {
        return detail::restoring(stack_.owner(), "undo", varve_undo_seek, raw(), to, flags);
    }

    /** Reverts the uncommitted edits. */
    status discard(uint32_t flags = 0) {
        return detail::restoring(stack_.owner(), "discard edits", varve_undo_discard, raw(), flags);
    }

    /** Forgets every step, and begins again with the world as it is. */
    status clear() {
        return detail::outside_loops(stack_.owner(), "clear an undo stack", varve_undo_clear, raw());
    }

    /** Whether there are uncommitted edits. */
    bool has_edits() const {
        bool answer = false;
        detail::outside_loops(stack_.owner(), "look for edits", [&] {
            answer = varve_undo_has_edits(raw());
            return VARVE_OK;
        });
        return answer;
    }

    /** The state that it last committed or restored. Note it when saving, to tell of unsaved changes. */
    varve_undo_state current() const noexcept {
        return varve_undo_current(raw());
    }

    /** The label of the step that `undo` would undo, or null if there is none. */
    const char *undo_label() const noexcept {
        return varve_undo_label(raw());
    }

    /** The label of the step that `redo` would redo, or null if there is none. */
    const char *redo_label() const noexcept {
        return varve_redo_label(raw());
    }

    /** How many steps can be undone and redone, and their memory. */
    varve_undo_stats measure() const noexcept {
        return varve_undo_measure(raw());
    }

    /** Whether it is not null. */
    explicit operator bool() const noexcept {
        return raw() != nullptr;
    }

    /** The C API's stack. */
    varve_undo_stack *raw() const noexcept {
        return stack_.raw;
    }

  private:
    struct policy {
        static void end(varve_world *, varve_undo_stack *raw) noexcept {
            varve_undo_destroy(raw);
        }
    };

    detail::owned<varve_undo_stack, policy> stack_;
};

/** A rollback that keeps local components. While it lasts, a restore parks those of the entities that it
 * takes away. At its end they go back to the entities that the replay has made again. See rollback.h. */
class [[nodiscard]] rollback {
  public:
    /** Begins a rollback, in which an entity is the same if its handle and its components are. */
    explicit rollback(world_ref world) {
        begin(world, varve_rollback_desc{}, nullptr);
    }

    /** Begins a rollback in which a lambda `uint64_t (varve::entity)` must give an equal number too, or with
     * `ignore_components` decides alone. */
    template <class Identify> rollback(world_ref world, Identify identify, bool ignore_components = false) {
        struct closure {
            detail::state *owner;
            Identify identify;
        };
        varve_rollback_desc desc{};
        desc.ignore_components = ignore_components;
        desc.identify = [](const varve_world *, varve_entity id, void *user) noexcept {
            closure &self = *static_cast<closure *>(user);
            uint64_t answer = 0;
            detail::shield(*self.owner, [&] { answer = self.identify(entity(self.owner, entity_id(id))); });
            return answer;
        };
        if (!world || (desc.user = detail::keep<closure>(*world.state(), nullptr, world.state(),
                                                         std::move(identify)))) {
            begin(world, desc, desc.user);
        }
    }

    rollback(const rollback &) = delete;
    rollback &operator=(const rollback &) = delete;

    /** Ends the rollback, unless `end` has. A failure is only reported, so call `end` to learn of one. */
    ~rollback() {
        if (tie_.owner()) {
            close();
        }
    }

    /** Gives each parked value back if the same entity is alive, and destroys the rest. After
     * VARVE_ERR_MEMORY it can be called again. */
    status end() {
        return detail::outside_loops(tie_.owner(), "end a rollback", [&] { return close(); });
    }

    /** Gives parked values back where it can, and leaves the rest parked and the rollback open. */
    status reclaim() {
        return detail::outside_loops(tie_.owner(), "reclaim parked values", varve_rollback_reclaim,
                                     detail::raw_world(tie_.owner()));
    }

    /** Whether it has begun and not ended. */
    explicit operator bool() const noexcept {
        return tie_.owner() != nullptr;
    }

  private:
    void begin(world_ref world, const varve_rollback_desc &desc, void *closure) {
        detail::kept_block kept(world.raw(), closure);
        detail::tie link(world.state());
        if (link.owner() && world.call(varve_rollback_begin, &desc)) {
            tie_ = std::move(link);
            closure_ = kept.release();
        }
    }

    varve_status close() noexcept {
        const varve_status code = varve_rollback_end(tie_.owner()->world);
        if (varve_took_effect(code)) {
            varve_binding_drop(tie_.owner()->world, closure_);
            tie_ = {};
        }
        return code;
    }

    detail::tie tie_;
    void *closure_ = nullptr;
};

/** Registers state outside the world, so that snapshots, checksums and files cover it: see external.h. `save`
 * is a lambda that gets a `write(const void *data, size_t size)` to call, and `restore` one that gets the
 * bytes as a `span<const char>`, which is empty for the initial state. Either fails by throwing, or by
 * returning false. */
template <class Save, class Restore>
status register_external(world_ref world, zstring name, Save save, Restore restore, uint32_t flags = 0) {
    struct closure {
        detail::state *owner;
        Save save;
        Restore restore;
    };
    varve_external_desc desc{};
    desc.name = name.c_str();
    desc.flags = flags;
    desc.save = [](varve_external_writer *writer, void *user) noexcept {
        closure &self = *static_cast<closure *>(user);
        const auto write = [writer](const void *data, size_t size) {
            varve_external_write(writer, data, size);
        };
        return detail::succeeds(*self.owner, self.save, write) ? VARVE_OK : VARVE_ERR_ARGUMENT;
    };
    desc.restore = [](const void *data, size_t size, void *user) noexcept {
        closure &self = *static_cast<closure *>(user);
        const span<const char> given(static_cast<const char *>(data), size);
        return detail::succeeds(*self.owner, self.restore, given) ? VARVE_OK : VARVE_ERR_FORMAT;
    };
    return detail::install<closure>(
        world.state(), "external", name.c_str(),
        [&](closure *kept) {
            desc.user = kept;
            return detail::made(varve_external_register(world.raw(), &desc).id);
        },
        std::move(save), std::move(restore));
}

} // namespace varve

#endif
