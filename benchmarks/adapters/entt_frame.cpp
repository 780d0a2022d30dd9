/* EnTT's tasks with scenes of their own: the tree of transforms, and the game frame. */
#include <vector>

#include "benchmarks/adapters/entt_adapter.hpp"
#include "benchmarks/scenes/game.h"
#include "benchmarks/scenes/tree.h"

namespace PEER {
namespace {

struct Parent {
    Entity entity;
};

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

} // namespace

/* EnTT leaves hierarchies to the user. The usual one is a parent component, kept sorted.
 * Its sort order is that of each(), which walks the arrays backwards. */
void hierarchy(bench_trial *trial) {
    Registry registry;
    std::span<Entity> nodes = make_handles<Entity>(trial);
    registry.create(nodes.begin(), nodes.end());
    for (size_t i = 0; i < nodes.size(); i++) {
        registry.emplace<Local>(nodes[i], tree_local(i));
        registry.emplace<Global>(nodes[i]);
        if (i > 0) {
            registry.emplace<Parent>(nodes[i], nodes[tree_parent(i)]);
        }
    }
    auto children = registry.group<Parent, Local, Global>();
    children.sort([](Entity left, Entity right) { return left > right; });
    auto &globals = registry.storage<Global>();
    while (trial_next(trial)) {
        globals.get(nodes[0]) = tree_root(trial);
        trial_start(trial);
        Entity known = entt::null;
        const Global *inherited = nullptr;
        auto place = [&](Entity, const Parent &parent, const Local &local, Global &global) {
            if (!inherited || parent.entity != known) {
                known = parent.entity;
                inherited = &globals.get(known);
            }
            global = tree_compose(inherited, &local);
        };
        each_row(children.size(), place, *children.storage<Parent>(), *children.storage<Local>(), globals);
        trial_stop(trial);
    }
    std::vector<Global> expected(nodes.size());
    for (size_t i = 0; i < nodes.size(); i++) {
        tree_check(trial, expected.data(), i, &globals.get(nodes[i]));
    }
}

/* A component can be owned by one group only: the busiest pair gets a full one, the rest partial. */
void frame(bench_trial *trial) {
    Cast<Position, Velocity, Acceleration, Bounds, Health, Lifetime, Fuse, Burning> cast;
    Registry &registry = cast.registry;
    auto movers = registry.group<Position, Velocity>();
    auto accelerated = registry.group<Acceleration>(entt::get<Velocity>);
    auto bounded = registry.group<Bounds>(entt::get<Position>);
    auto healing = registry.group<Health>(entt::get<>, entt::exclude<Burning>);
    auto &positions = cast.storage<Position>();
    auto &velocities = cast.storage<Velocity>();
    auto &healths = cast.storage<Health>();
    auto &fires = cast.storage<Burning>();
    auto &fuses = cast.storage<Fuse>();
    auto &lifetimes = cast.storage<Lifetime>();
    for (size_t i = 0; i < trial->entities; i++) {
        cast.spawn(game_first_actor(i));
    }
    std::vector<Entity> quenched;
    std::vector<Entity> ignited;
    std::vector<std::pair<Entity, Lifetime>> ended;
    auto accelerate = [&](Entity entity, const Acceleration &acceleration) {
        game_accelerate(&velocities.get(entity), &acceleration);
    };
    auto bound = [&](Entity entity, Bounds &bounds) { game_bound(&bounds, &positions.get(entity)); };
    auto heal = [](Entity, Health &health) { game_heal(&health); };
    auto burn = [&](Entity entity, Burning &fire) {
        if (healths.contains(entity) && game_burn(&healths.get(entity), &fire)) {
            quenched.push_back(entity);
        }
    };
    auto ignite = [&](const Entity &entity, Fuse &fuse) {
        if (game_ignite(&fuse)) {
            ignited.push_back(entity);
        }
    };
    auto age = [&](const Entity &entity, Lifetime &lifetime) {
        if (game_age(&lifetime)) {
            ended.emplace_back(entity, lifetime);
        }
    };
    while (trial_next_of(trial, GAME_WARM_FRAMES, GAME_TIMED_FRAMES)) {
        trial_start(trial);
        each_row(accelerated.size(), accelerate, cast.storage<Acceleration>());
        step_all(movers);
        each_row(bounded.size(), bound, cast.storage<Bounds>());
        each_row(healing.size(), heal, healths);
        each_row(fires.size(), burn, fires);
        each_row(fuses.size(), ignite, fuses);
        each_row(lifetimes.size(), age, lifetimes);
        fires.erase(quenched.begin(), quenched.end());
        fires.insert(ignited.begin(), ignited.end(), Burning{GAME_BURN_FRAMES});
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

} // namespace PEER
