/* EnTT: storages looked up once, owning groups where a workload iterates (and only there, since a
 * group slows structural changes), and reactive storage for change tracking.
 *
 * This file is compiled twice: with EnTT's 32-bit handles, and with 64-bit ones for larger worlds. */
#include <algorithm>
#include <array>
#include <cstring>
#include <iterator>
#include <span>
#include <vector>

#include <entt/config/version.h>
#include <entt/entity/group.hpp>
#include <entt/entity/mixin.hpp>
#include <entt/entity/registry.hpp>
#include <entt/entity/snapshot.hpp>

#include "benchmarks/adapters/adapters.h"
#include "benchmarks/adapters/hash.h"
#include "benchmarks/scenes/game.h"
#include "benchmarks/scenes/tree.h"

namespace {

#ifdef BENCH_ENTT_WIDE
enum class Entity : std::uint64_t {
};
#else
using Entity = entt::entity;
#endif

using Registry = entt::basic_registry<Entity>;
template <typename Type> using Storage = Registry::storage_for_type<Type>;
using Watcher = entt::basic_reactive_mixin<entt::basic_storage<entt::reactive, Entity>, Registry>;

struct Tag {};

struct Parent {
    Entity entity;
};

std::span<Entity> make_handles(const bench_trial *trial) {
    return {static_cast<Entity *>(trial_array(trial, trial->entities, sizeof(Entity))), trial->entities};
}

struct Scene {
    Registry registry;
    Storage<Position> &positions = registry.storage<Position>();
    Storage<Velocity> &velocities = registry.storage<Velocity>();
    std::span<Entity> handles;

    explicit Scene(std::span<Entity> room) : handles(room) {
    }

    explicit Scene(const bench_trial *trial) : handles(make_handles(trial)) {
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
            auto &tagged = registry.storage<Tag>(tag);
            for (size_t i = 0; i < handles.size(); i++) {
                if (i >> tag & 1U) {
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
        std::span<Entity> order = make_handles(trial);
        std::copy(handles.begin(), handles.end(), order.begin());
        movers_shuffle(trial, order.data(), sizeof(Entity));
        return order;
    }
};

using Movers = decltype(std::declval<Registry>().group<Position, Velocity>());

/* An owning group keeps its members at the front of both storages, in the same order, so their
 * pages can be walked as plain arrays. That is twice as fast as each(). */
void step_all(const Movers &movers) {
    constexpr size_t page = entt::component_traits<Position, Entity>::page_size;
    Position *const *positions = movers.storage<Position>()->raw();
    Velocity *const *velocities = movers.storage<Velocity>()->raw();
    for (size_t first = 0, count = movers.size(); first < count; first += page) {
        advance_all(positions[first / page], velocities[first / page], std::min(page, count - first));
    }
}

void iterate(bench_trial *trial) {
    Scene scene(trial);
    Movers movers = scene.registry.group<Position, Velocity>();
    while (trial_next(trial)) {
        trial_start(trial);
        step_all(movers);
        trial_stop(trial);
    }
    scene.verify(trial, trial->pass);
}

void create(bench_trial *trial) {
    Scene scene(make_handles(trial));
    trial_start(trial);
    scene.fill(trial);
    trial_stop(trial);
    scene.verify(trial, 0);
}

void create_bulk(bench_trial *trial) {
    Scene scene(make_handles(trial));
    const Position *positions = movers_positions(trial);
    const Velocity *velocities = movers_velocities(trial);
    trial_start(trial);
    scene.registry.storage<Entity>().reserve(trial->entities);
    scene.positions.reserve(trial->entities);
    scene.velocities.reserve(trial->entities);
    scene.registry.create(scene.handles.begin(), scene.handles.end());
    scene.positions.insert(scene.handles.begin(), scene.handles.end(), positions);
    scene.velocities.insert(scene.handles.begin(), scene.handles.end(), velocities);
    trial_stop(trial);
    scene.verify(trial, 0);
}

void destroy(bench_trial *trial) {
    Scene scene(trial);
    std::span<Entity> order = scene.shuffled(trial);
    trial_start(trial);
    for (Entity entity : order) {
        scene.registry.destroy(entity);
    }
    trial_stop(trial);
    trial_check(trial, scene.positions.empty() && scene.velocities.empty(), "an entity survived");
}

void get(bench_trial *trial) {
    Scene scene(trial);
    std::span<Entity> order = scene.shuffled(trial);
    int64_t sum = 0;
    while (trial_next(trial)) {
        trial_start(trial);
        for (Entity entity : order) {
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
    Scene scene(trial);
    std::span<Entity> order = trial->workload->shuffled ? scene.shuffled(trial) : scene.handles;
    auto &healths = scene.registry.storage<Health>();
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < order.size(); i++) {
            healths.emplace(order[i], health_of(i));
        }
        trial_check(trial, healths.size() == order.size(), "a component's count is wrong");
        for (Entity entity : order) {
            healths.erase(entity);
        }
        trial_stop(trial);
        trial_check(trial, healths.empty(), "a component's count is wrong");
    }
    scene.verify(trial, 0);
}

void tag_all(bench_trial *trial) {
    Scene scene(trial);
    Movers movers = scene.registry.group<Position, Velocity>();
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
    Scene scene(trial);
    while (trial_next(trial)) {
        trial_start(trial);
        auto view = scene.registry.view<Position, Velocity>();
        auto count = static_cast<size_t>(std::distance(view.begin(), view.end()));
        trial_stop(trial);
        trial_check(trial, count == trial->entities, "the query's count is wrong");
    }
}

/* EnTT leaves hierarchies to the user. The usual one is a parent component, kept sorted. */
void hierarchy(bench_trial *trial) {
    Registry registry;
    std::span<Entity> nodes = make_handles(trial);
    registry.create(nodes.begin(), nodes.end());
    for (size_t i = 0; i < nodes.size(); i++) {
        registry.emplace<Local>(nodes[i], tree_local(i));
        registry.emplace<Global>(nodes[i]);
        if (i > 0) {
            registry.emplace<Parent>(nodes[i], nodes[tree_parent(i)]);
        }
    }
    auto children = registry.group<Parent, Local, Global>();
    children.sort([](Entity left, Entity right) { return left < right; });
    auto &globals = registry.storage<Global>();
    while (trial_next(trial)) {
        globals.get(nodes[0]) = tree_root(trial);
        trial_start(trial);
        children.each([&globals](const Parent &parent, const Local &local, Global &global) {
            global = tree_compose(&globals.get(parent.entity), &local);
        });
        trial_stop(trial);
    }
    std::vector<Global> expected(nodes.size());
    for (size_t i = 0; i < nodes.size(); i++) {
        tree_check(trial, expected.data(), i, &globals.get(nodes[i]));
    }
}

/* The types are in the order of game_part. */
template <typename... Parts> struct Cast {
    Registry registry;
    std::tuple<Storage<Parts> &...> storages{registry.storage<Parts>()...};

    template <typename Part> Storage<Part> &storage() {
        return std::get<Storage<Part> &>(storages);
    }

    template <typename Visit> void each_part(Visit visit) {
        int part = 0;
        (visit(static_cast<game_part>(part++), storage<Parts>()), ...);
    }

    void spawn(const game_actor &actor) {
        Entity entity = registry.create();
        each_part([&]<typename Pool>(game_part part, Pool &pool) {
            if (game_has(&actor, part)) {
                pool.emplace(entity,
                             *static_cast<const typename Pool::value_type *>(game_value(&actor, part)));
            }
        });
    }

    uint64_t digest() {
        uint64_t sum = 0;
        each_part([&](game_part part, auto &pool) {
            for (auto [entity, value] : pool.each()) {
                sum += game_digest(part, &value, &storage<Position>().get(entity));
            }
        });
        return sum;
    }
};

/* A component can be owned by one group only: the busiest pair gets a full one, the rest partial. */
void frame(bench_trial *trial) {
    Cast<Position, Velocity, Acceleration, Bounds, Health, Lifetime, Fuse, Burning> cast;
    Registry &registry = cast.registry;
    Movers movers = registry.group<Position, Velocity>();
    auto accelerated = registry.group<Acceleration>(entt::get<Velocity>);
    auto bounded = registry.group<Bounds>(entt::get<Position>);
    auto healing = registry.group<Health>(entt::get<>, entt::exclude<Burning>);
    auto burning = registry.view<Burning, Health>();
    auto fused = registry.view<Fuse>();
    auto ageing = registry.view<Lifetime>();
    for (size_t i = 0; i < trial->entities; i++) {
        cast.spawn(game_first_actor(i));
    }
    std::vector<Entity> quenched;
    std::vector<Entity> ignited;
    std::vector<std::pair<Entity, Lifetime>> ended;
    while (trial_next_of(trial, GAME_WARM_FRAMES, GAME_TIMED_FRAMES)) {
        trial_start(trial);
        accelerated.each([](const Acceleration &acceleration, Velocity &velocity) {
            game_accelerate(&velocity, &acceleration);
        });
        step_all(movers);
        bounded.each([](Bounds &bounds, const Position &position) { game_bound(&bounds, &position); });
        healing.each([](Health &health) { game_heal(&health); });
        burning.use<Burning>();
        burning.each([&](Entity entity, Burning &fire, Health &health) {
            if (game_burn(&health, &fire)) {
                quenched.push_back(entity);
            }
        });
        fused.each([&](Entity entity, Fuse &fuse) {
            if (game_ignite(&fuse)) {
                ignited.push_back(entity);
            }
        });
        ageing.each([&](Entity entity, Lifetime &lifetime) {
            if (game_age(&lifetime)) {
                ended.emplace_back(entity, lifetime);
            }
        });
        cast.storage<Burning>().erase(quenched.begin(), quenched.end());
        cast.storage<Burning>().insert(ignited.begin(), ignited.end(), Burning{GAME_BURN_FRAMES});
        for (const auto &[entity, lifetime] : ended) {
            registry.destroy(entity);
            cast.spawn(game_successor(&lifetime));
        }
        quenched.clear();
        ignited.clear();
        ended.clear();
        trial_stop(trial);
    }
    game_check(trial, cast.digest());
}

/* Archives over a buffer that is known to be large enough. */
struct Writer {
    char *next;

    template <typename Type> void operator()(const Type &value) {
        std::memcpy(next, &value, sizeof value);
        next += sizeof value;
    }
};

struct Reader {
    const char *next;

    template <typename Type> void operator()(Type &value) {
        std::memcpy(&value, next, sizeof value);
        next += sizeof value;
    }
};

size_t save(const Registry &registry, std::vector<char> &buffer) {
    Writer writer{buffer.data()};
    entt::basic_snapshot{registry}.get<Entity>(writer).get<Position>(writer).get<Velocity>(writer);
    return static_cast<size_t>(writer.next - buffer.data());
}

void load(Registry &registry, const std::vector<char> &buffer) {
    Reader reader{buffer.data()};
    registry.clear();
    registry.storage<Entity>().clear();
    entt::basic_snapshot_loader{registry}.get<Entity>(reader).get<Position>(reader).get<Velocity>(reader);
}

/* A view, because keeping a group up through each load costs more than its stepping saves. */
void rollback(bench_trial *trial) {
    Scene scene(trial);
    auto view = scene.registry.view<Position, Velocity>();
    std::array<std::vector<char>, RING_SIZE> ring;
    ring.fill(std::vector<char>((trial->entities + 2) *
                                (3 * sizeof(Entity) + sizeof(Position) + sizeof(Velocity))));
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
    std::span<Entity> handles = make_handles(trial);
    trial_start(trial);
    Scene scene(handles);
    scene.fill(trial);
    trial_stop(trial);
    scene.verify(trial, 0);
}

void world_create(bench_trial *trial) {
    while (trial_next(trial)) {
        trial_start(trial);
        {
            Registry registry;
            Registry *volatile seen = &registry; /* or the compiler may drop it whole */
            trial_check(trial, seen->storage<Entity>().empty(), "a new world is not empty");
        }
        trial_stop(trial);
    }
}

const bench_task tasks[] = {
    {"iterate", iterate},
    {"create", create},
    {"create-bulk", create_bulk},
    {"destroy", destroy},
    {"get", get},
    {"write", write_tracked},
    {"add-remove", add_remove},
    {"tag-all", tag_all},
    {"query-create", query_create},
    {"changed", changed},
    {"hierarchy", hierarchy},
    {"frame", frame},
    {"rollback", rollback},
    {"memory", memory},
    {"world-create", world_create},
    {nullptr, nullptr},
};

} // namespace

#ifdef BENCH_ENTT_WIDE
const bench_adapter adapter_entt_wide = {ENTT_VERSION, tasks, SIZE_MAX, nullptr};
#else
const bench_adapter adapter_entt = {ENTT_VERSION, tasks, entt::entt_traits<Entity>::entity_mask - 1,
                                    &adapter_entt_wide};
#endif
