/* EnTT: storages looked up once, owning groups where a workload iterates (and only there, since a
 * group slows structural changes), reactive storage for change tracking, and no signals where neither
 * needs them. */
#include <array>
#include <iterator>
#include <vector>

#include <entt/config/version.h>
#include <entt/entity/registry.hpp>
#include <entt/entity/snapshot.hpp>

#include "benchmarks/adapters/adapters.h"
#include "benchmarks/adapters/entt_adapter.hpp"
#include "benchmarks/adapters/hash.h"

using namespace PEER;

namespace {

using Watcher = entt::basic_reactive_mixin<entt::basic_storage<entt::reactive, Entity>, Registry>;

template <typename Entity> struct BasicScene {
    entt::basic_registry<Entity> registry;
    Storage<Position, Entity> &positions = registry.template storage<Position>();
    Storage<Velocity, Entity> &velocities = registry.template storage<Velocity>();
    std::span<Entity> handles;

    explicit BasicScene(std::span<Entity> room) : handles(room) {
    }

    explicit BasicScene(const bench_trial *trial) : handles(make_handles<Entity>(trial)) {
        fill(trial);
    }

    void fill(const bench_trial *trial) {
        for (size_t i = 0; i < handles.size(); i++) {
            Entity entity = registry.create();
            positions.emplace(entity, position_of(i));
            velocities.emplace(entity, velocity_of(i));
            handles[i] = entity;
        }
        for (unsigned tag = 0; tag < trial->workload->tags; tag++) {
            auto &tagged = registry.template storage<Tag>(tag);
            for (size_t i = 0; i < handles.size(); i++) {
                if (i % movers_archetypes(trial) >> tag & 1U) {
                    tagged.emplace(handles[i]);
                }
            }
        }
    }

    void verify(const bench_trial *trial, uint32_t steps) const {
        for (size_t i = 0; i < handles.size(); i++) {
            bool whole = positions.contains(handles[i]) && velocities.contains(handles[i]);
            trial_check(trial, whole, "an entity lost a component");
            movers_check(trial, i, &positions.get(handles[i]), &velocities.get(handles[i]), steps);
        }
    }

    std::span<Entity> shuffled(const bench_trial *trial) const {
        std::span<Entity> order = make_handles<Entity>(trial);
        std::copy(handles.begin(), handles.end(), order.begin());
        movers_shuffle(trial, order.data(), sizeof(Entity));
        return order;
    }
};

using Scene = BasicScene<Entity>;
using QuietScene = BasicScene<Quiet>;

void iterate(bench_trial *trial) {
    Scene scene(trial);
    auto movers = scene.registry.group<Position, Velocity>();
    while (trial_next(trial)) {
        trial_start(trial);
        step_all(movers);
        trial_stop(trial);
    }
    scene.verify(trial, trial->pass);
}

void create(bench_trial *trial) {
    auto &scene = make_lasting<QuietScene>(trial, make_handles<Quiet>(trial));
    trial_start(trial);
    scene.fill(trial);
    trial_stop(trial);
    scene.verify(trial, 0);
}

void create_bulk(bench_trial *trial) {
    auto &scene = make_lasting<QuietScene>(trial, make_handles<Quiet>(trial));
    const Position *positions = movers_positions(trial);
    const Velocity *velocities = movers_velocities(trial);
    trial_start(trial);
    scene.registry.storage<Quiet>().reserve(trial->entities);
    scene.positions.reserve(trial->entities);
    scene.velocities.reserve(trial->entities);
    scene.registry.create(scene.handles.begin(), scene.handles.end());
    scene.positions.insert(scene.handles.begin(), scene.handles.end(), positions);
    scene.velocities.insert(scene.handles.begin(), scene.handles.end(), velocities);
    trial_stop(trial);
    scene.verify(trial, 0);
}

void destroy(bench_trial *trial) {
    auto &scene = make_lasting<QuietScene>(trial, trial);
    std::span<Quiet> order = scene.shuffled(trial);
    trial_start(trial);
    for (Quiet entity : order) {
        scene.registry.destroy(entity);
    }
    trial_stop(trial);
    trial_check(trial, scene.positions.empty() && scene.velocities.empty(), "an entity survived");
}

void get(bench_trial *trial) {
    QuietScene scene(trial);
    std::span<Quiet> order = scene.shuffled(trial);
    int64_t sum = 0;
    while (trial_next(trial)) {
        trial_start(trial);
        for (Quiet entity : order) {
            sum += static_cast<int64_t>(scene.positions.get(entity).x);
        }
        trial_stop(trial);
    }
    movers_check_sum(trial, sum);
}

void write_positions(Scene &scene, std::span<Entity> handles, uint32_t pass) {
    Position value = {0, 0, static_cast<float>(pass)};
    for (Entity entity : handles) {
        scene.positions.patch(entity, [value](Position &position) { position = value; });
    }
}

size_t visit_changed(const Scene &scene, Watcher &watcher, uint32_t pass) {
    size_t written = 0;
    for (Entity entity : watcher) {
        written += count_written(&scene.positions.get(entity), 1, pass);
    }
    return written;
}

void write_tracked(bench_trial *trial) {
    Scene scene(trial);
    std::span<Entity> order = scene.shuffled(trial);
    Watcher watcher;
    watcher.bind(scene.registry);
    watcher.on_update<Position>();
    while (trial_next(trial)) {
        watcher.clear();
        trial_start(trial);
        write_positions(scene, order, trial->pass);
        trial_stop(trial);
    }
    trial_check(trial, visit_changed(scene, watcher, trial->pass) == trial->entities, "a write was missed");
}

void changed(bench_trial *trial) {
    Scene scene(trial);
    Watcher watcher;
    watcher.bind(scene.registry);
    watcher.on_update<Position>();
    while (trial_next(trial)) {
        bench_range run = movers_share(trial, 100);
        watcher.clear();
        write_positions(scene, scene.handles.subspan(run.first, run.count), trial->pass);
        trial_start(trial);
        size_t written = visit_changed(scene, watcher, trial->pass);
        trial_stop(trial);
        trial_check(trial, written == run.count, "a write was missed");
    }
}

void add_remove(bench_trial *trial) {
    QuietScene scene(trial);
    std::span<Quiet> order = trial->workload->shuffled ? scene.shuffled(trial) : scene.handles;
    auto &healths = scene.registry.storage<Health>();
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < order.size(); i++) {
            healths.emplace(order[i], health_of(i));
        }
        trial_check(trial, healths.size() == order.size(), "a component's count is wrong");
        for (Quiet entity : order) {
            healths.erase(entity);
        }
        trial_stop(trial);
        trial_check(trial, healths.empty(), "a component's count is wrong");
    }
    scene.verify(trial, 0);
}

void tag_all(bench_trial *trial) {
    Scene scene(trial);
    auto movers = scene.registry.group<Position, Velocity>();
    auto &tagged = scene.registry.storage<Tag>();
    while (trial_next(trial)) {
        for (size_t i = 0; trial->workload->half_tagged && i < trial->entities; i += 2) {
            tagged.emplace(scene.handles[i]);
        }
        trial_start(trial);
        if (tagged.empty()) {
            tagged.insert(movers.begin(), movers.end());
        } else {
            for (Entity entity : movers) {
                if (!tagged.contains(entity)) {
                    tagged.emplace(entity);
                }
            }
        }
        trial_check(trial, tagged.size() == trial->entities, "a component's count is wrong");
        tagged.clear();
        trial_stop(trial);
        trial_check(trial, tagged.empty(), "a component's count is wrong");
    }
    scene.verify(trial, 0);
}

/* A group lasts as long as its registry, so the query that can be made and dropped is a view. */
void query_create(bench_trial *trial) {
    QuietScene scene(trial);
    while (trial_next(trial)) {
        trial_start(trial);
        auto view = scene.registry.view<Position, Velocity>();
        auto count = static_cast<size_t>(std::distance(view.begin(), view.end()));
        trial_stop(trial);
        trial_check(trial, count == trial->entities, "the query's count is wrong");
    }
}

size_t save(const QuietRegistry &registry, std::vector<char> &buffer) {
    Writer writer{buffer.data()};
    entt::basic_snapshot{registry}.get<Quiet>(writer).get<Position>(writer).get<Velocity>(writer);
    return static_cast<size_t>(writer.next - buffer.data());
}

void load(QuietRegistry &registry, const std::vector<char> &buffer) {
    Reader reader{buffer.data()};
    registry.clear();
    registry.storage<Quiet>().clear();
    entt::basic_snapshot_loader{registry}.get<Quiet>(reader).get<Position>(reader).get<Velocity>(reader);
}

/* A view, because keeping a group up through each load costs more than its stepping saves. */
void rollback(bench_trial *trial) {
    QuietScene scene(trial);
    auto view = scene.registry.view<Position, Velocity>();
    std::array<std::vector<char>, RING_SIZE> ring;
    ring.fill(
        std::vector<char>((trial->entities + 2) * (3 * sizeof(Quiet) + sizeof(Position) + sizeof(Velocity))));
    save(scene.registry, ring[0]);
    std::array<uint64_t, RING_SIZE> checksums{};
    std::array<uint64_t, RING_SIZE> previous{};
    while (trial_next(trial)) {
        trial_start(trial);
        load(scene.registry, ring[0]);
        for (size_t step = 0; step < RING_SIZE; step++) {
            view.each([](Position &position, const Velocity &velocity) { advance(&position, &velocity); });
            size_t size = save(scene.registry, ring[step]);
            checksums[step] = XXH3_64bits(ring[step].data(), size);
        }
        trial_stop(trial);
        movers_check_replay(trial, checksums.data(), previous.data());
    }
    scene.verify(trial, trial->pass - 1 + RING_SIZE);
}

void memory(bench_trial *trial) {
    std::span<Quiet> handles = make_handles<Quiet>(trial);
    trial_start(trial);
    QuietScene scene(handles);
    scene.fill(trial);
    trial_stop(trial);
    scene.verify(trial, 0);
}

void world_create(bench_trial *trial) {
    while (trial_next(trial)) {
        trial_start(trial);
        {
            QuietRegistry registry;
            QuietRegistry *volatile seen = &registry; /* or the compiler may drop it whole */
            trial_check(trial, seen->storage<Quiet>().empty(), "a new world is not empty");
        }
        trial_stop(trial);
    }
}

const bench_task tasks[] = {
    {"iterate", iterate},
    {"iterate-sparse", iterate_sparse},
    {"iterate-toggled", iterate_toggled},
    {"create", create},
    {"create-bulk", create_bulk},
    {"destroy", destroy},
    {"get", get},
    {"write", write_tracked},
    {"add-remove", add_remove},
    {"toggle", add_remove}, /* EnTT has no toggles */
    {"tag-all", tag_all},
    {"query-create", query_create},
    {"changed", changed},
    {"sorted", sorted_by_comparison},
    {"sorted", sorted_by_radix},
    {"hierarchy", hierarchy},
    {"frame", frame},
    {"rollback", rollback},
    {"memory", memory},
    {"world-create", world_create},
#ifndef BENCH_ENTT_WIDE /* the suites' worlds never need it */
    {"ecs-create", suite_create},
    {"ecs-destroy", suite_destroy},
    {"ecs-get", suite_get},
    {"ecs-remove-add", suite_remove_add},
    {"suite-loops", suite_loops},
    {"rust-insert", suite_insert},
    {"rust-schedule", suite_loops},
    {"rust-schedule", suite_threads},
    {"rust-heavy", suite_threads},
    {"rust-add-remove", suite_add_remove},
    {"rust-binary", suite_binary},
#endif
    {nullptr, nullptr},
};

} // namespace

#ifdef BENCH_ENTT_WIDE
const bench_adapter adapter_entt_wide = {ENTT_VERSION, tasks, SIZE_MAX, nullptr};
#else
const bench_adapter adapter_entt = {ENTT_VERSION, tasks, entt::entt_traits<Entity>::entity_mask - 1,
                                    &adapter_entt_wide};
#endif
