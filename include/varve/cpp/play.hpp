/* Play mode: simulating the scene, and getting the edited world back. See play.h. */
#ifndef VARVE_CPP_PLAY_HPP
#define VARVE_CPP_PLAY_HPP

#include <varve/cpp/world.hpp>

namespace varve {

/** Takes a snapshot of the edited world, and begins simulating its scene. */
inline status play_start(world_ref world, const varve_play_desc &desc = {}) {
    return detail::outside_loops(world.state(), "start play", varve_play_start, world.raw(), &desc);
}

/** Runs and records a frame if the mode is VARVE_PLAYING, and otherwise does nothing. */
inline status play_advance(world_ref world, double delta) {
    return detail::outside_loops(world.state(), "step", varve_play_advance, world.raw(), delta);
}

/** Runs and records one frame, and leaves play paused. */
inline status play_step(world_ref world, double delta) {
    return detail::outside_loops(world.state(), "step", varve_play_step, world.raw(), delta);
}

/** Sets the mode to VARVE_PAUSED. */
inline status play_pause(world_ref world) {
    return world.call(varve_play_pause);
}

/** Sets the mode to VARVE_PLAYING. */
inline status play_resume(world_ref world) {
    return world.call(varve_play_resume);
}

/** Restores a recorded frame, earlier or later, and pauses. */
inline status play_seek(world_ref world, uint64_t frame) {
    return detail::restoring(world.state(), "seek a frame", varve_play_seek, world.raw(), frame);
}

/** Goes back this many frames, or to the oldest recorded one if that is nearer, and pauses. */
inline status play_rewind(world_ref world, uint64_t frames) {
    return detail::restoring(world.state(), "rewind", varve_play_rewind, world.raw(), frames);
}

/** The mode, the frame and the range of recorded frames. All zeros outside play. */
inline varve_play_state play_inspect(world_ref world) noexcept {
    return varve_play_inspect(world.raw());
}

/** What differs between the edited world and the present one. */
inline diff play_changes(world_ref world) {
    return detail::diff_of(world.state(), varve_play_changes, world.raw());
}

/** Ends play, and restores the edited world exactly. */
inline status play_stop(world_ref world) {
    return detail::restoring(world.state(), "stop play", varve_play_stop, world.raw());
}

/** Ends play, and applies the entries at these indices of a diff from play_changes as uncommitted edits. If
 * they do not apply to the edited world, it fails and play goes on. */
inline status play_stop_keeping(world_ref world, const diff &changes, span<const size_t> indices) {
    return detail::restoring(world.state(), "stop play", varve_play_stop_keeping, world.raw(), changes.raw(),
                             indices.data(), indices.size());
}

/** Ends play, and keeps the changes for which a lambda `bool (const varve_diff_entry &)` is true, as
 * uncommitted edits. If they do not apply to the edited world, it fails and play goes on. */
template <class Keep> status play_stop_keeping(world_ref world, Keep keep) {
    const diff changes = play_changes(world);
    detail::heap_array<size_t> indices;
    if (!changes || !indices.allocate(world.raw(), changes.size())) {
        return world ? world.last_error().status : detail::fail_without_world();
    }
    size_t count = 0;
    for (size_t i = 0; i < changes.size(); i++) {
        if (varve_play_can_keep(&changes[i]) && keep(changes[i])) {
            indices.data()[count++] = i;
        }
    }
    return play_stop_keeping(world, changes, {indices.data(), count});
}

} // namespace varve

#endif
