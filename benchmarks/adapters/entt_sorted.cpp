/* EnTT's task on the sprites: it sorts their storage in place, with each of two algorithms. Its insertion
 * sort is left out, since a sprite with a new depth moves a third of the way through the storage. */
#include <entt/core/algorithm.hpp>

#include "benchmarks/adapters/entt_adapter.hpp"
#include "benchmarks/scenes/sprites.h"

namespace PEER {
namespace {

template <typename Sort> void sorted(bench_trial *trial, Sort sort) {
    QuietRegistry registry;
    auto &sprites = registry.storage<Sprite>();
    const auto handles = make_handles<Quiet>(trial);
    for (size_t i = 0; i < trial->entities; i++) {
        handles[i] = registry.create();
        sprites.emplace(handles[i], sprite_at(i));
    }
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < sprite_change_count(trial); i++) {
            sprites.get(handles[sprite_changed(trial, i)]).depth = sprite_depth(trial->pass, i);
        }
        sort(sprites);
        sprite_canvas canvas{};
        for (const Sprite &sprite : sprites) {
            sprite_draw(&canvas, &sprite);
        }
        trial_stop(trial);
        sprite_check(trial, canvas);
    }
}

} // namespace

void sorted_by_comparison(bench_trial *trial) {
    sorted(trial, [](auto &sprites) {
        sprites.sort([&sprites](Quiet a, Quiet b) { return sprites.get(a).depth < sprites.get(b).depth; });
    });
}

void sorted_by_radix(bench_trial *trial) {
    sorted(trial, [](auto &sprites) {
        sprites.sort([&sprites](Quiet entity) { return sprites.get(entity).depth; },
                     entt::radix_sort<8, SPRITE_DEPTH_BITS>{});
    });
}

} // namespace PEER
