/* EnTT's loops over a sparse or toggled term. Neither uses an owning group, which would move a Position
 * whenever the other component came or went, as a table does. A tag stands for a switch that is off. */
#include "benchmarks/adapters/entt_adapter.hpp"
#include "benchmarks/scenes/joins.h"

namespace PEER {

namespace {

template <typename Step> void iterate_with(bench_trial *trial, bool is_sparse, Step step) {
    QuietRegistry registry;
    auto &positions = registry.storage<Position>();
    auto &velocities = registry.storage<Velocity>();
    auto &off = registry.storage<Tag>();
    const std::span<Quiet> handles = make_handles<Quiet>(trial);
    for (size_t i = 0; i < handles.size(); i++) {
        handles[i] = registry.create();
        positions.emplace(handles[i], position_of(i));
        if (!is_sparse || is_singled_out(i)) {
            velocities.emplace(handles[i], velocity_of(i));
        }
        if (!is_sparse && is_singled_out(i)) {
            off.emplace(handles[i]);
        }
    }
    while (trial_next(trial)) {
        trial_start(trial);
        step(registry);
        trial_stop(trial);
    }
    for (size_t i = 0; i < handles.size(); i++) {
        joins_check(trial, i, &positions.get(handles[i]), is_singled_out(i) == is_sparse);
    }
}

constexpr auto step_one = [](Position &position, const Velocity &velocity) {
    advance_all(&position, &velocity, 1);
};

} // namespace

void iterate_sparse(bench_trial *trial) {
    iterate_with(trial, true,
                 [](QuietRegistry &registry) { registry.view<Position, const Velocity>().each(step_one); });
}

void iterate_toggled(bench_trial *trial) {
    iterate_with(trial, false, [](QuietRegistry &registry) {
        registry.view<Position, const Velocity>(entt::exclude<Tag>).each(step_one);
    });
}

} // namespace PEER
