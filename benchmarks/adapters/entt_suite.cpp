/* EnTT's tasks in the community's suites. Where systems run, one group owns all that they use, so they walk
 * plain arrays, and look up only the entities that lack something. */
#include <array>
#include <memory>
#include <thread>
#include <utility>

#include <entt/entity/registry.hpp>
#include <entt/entity/snapshot.hpp>

#include "benchmarks/adapters/entt_adapter.hpp"
#include "benchmarks/scenes/suite_kernels.h"

namespace PEER {

namespace {

using Layouts = std::tuple<suite_pair, suite_pair, suite_data, suite_player, suite_life, suite_damage, char,
                           suite_matrix, Position, Position, Position, float>;

template <size_t part> struct Part {
    std::tuple_element_t<std::min<size_t>(part, SUITE_SCALAR), Layouts> value;
};

/* A registry with the storages of the parts from `first` to `last`, and the scene's entities. */
template <typename Handle, size_t first, size_t last> struct World {
    entt::basic_registry<Handle> registry;
    std::array<entt::basic_sparse_set<Handle> *, SUITE_PARTS> storages{};
    std::span<Handle> handles;

    explicit World(std::span<Handle> room) : handles(room) {
        each_part([&]<size_t part>() { storages[part] = &registry.template storage<Part<part>>(); });
    }

    /* The storages of any other parts, such as those that only split archetypes, hold a float. */
    explicit World(const bench_trial *trial) : World(make_handles<Handle>(trial)) {
        for (suite_set left = suite_parts(trial) >> last >> 1 << last << 1; left; left &= left - 1) {
            const auto part = static_cast<unsigned>(__builtin_ctzll(left));
            storages[part] = &registry.template storage<float>(part);
        }
        for (size_t i = 0; i < handles.size(); i++) {
            handles[i] = registry.create();
            for (suite_set left = suite_parts_of(trial, i); left; left &= left - 1) {
                const auto part = static_cast<suite_part>(__builtin_ctzll(left));
                const suite_value value = suite_first_value(part, i);
                storages[part]->push(handles[i], &value);
            }
        }
    }

    template <typename Visit> static void each_part(Visit visit) {
        [&]<size_t... offsets>(std::index_sequence<offsets...>) {
            (visit.template operator()<first + offsets>(), ...);
        }
        (std::make_index_sequence<last + 1 - first>{});
    }

    template <size_t part> auto &of() {
        return static_cast<Storage<Part<part>, Handle> &>(*storages[part]);
    }

    void check(const bench_trial *trial, uint32_t frames) const {
        auto read = [](const void *world, size_t index, suite_part part) -> const void * {
            const auto &self = *static_cast<const World *>(world);
            return self.storages[part]->contains(self.handles[index])
                       ? self.storages[part]->value(self.handles[index])
                       : nullptr;
        };
        suite_check(trial, read, this, frames);
    }

    template <size_t... terms> void run_pages(suite_kernel *kernel, size_t begin, size_t end) {
        constexpr size_t page = ENTT_PACKED_PAGE;
        for (size_t row = begin, count; row < end; row += count) {
            count = std::min(page - row % page, end - row);
            void *columns[] = {of<terms>().raw()[row / page] + row % page...};
            kernel(columns, count);
        }
    }

    /* The first `grouped` values of these storages are in one order. The rest of the last one are looked up.
     */
    template <suite_kernel *kernel, size_t... terms> void run(size_t grouped) {
        run_pages<terms...>(kernel, 0, grouped);
        const auto &lead = *storages[std::array{terms...}.back()];
        for (size_t row = grouped; row < lead.size(); row++) {
            if (const Handle entity = lead.data()[row]; (of<terms>().contains(entity) && ...)) {
                void *columns[] = {&of<terms>().get(entity)...};
                kernel(columns, 1);
            }
        }
    }

    template <typename Frame> void play(bench_trial *trial, Frame frame) {
        while (trial_next(trial)) {
            trial_start(trial);
            frame();
            trial_stop(trial);
        }
        check(trial, trial->pass);
    }
};

using Pairs = World<Quiet, SUITE_PLACE, SUITE_SPEED>;
template <typename Handle> using Bodies = World<Handle, SUITE_MATRIX, SUITE_VELOCITY>;

void update(bench_trial *trial) {
    World<Entity, SUITE_PLACE, SUITE_SPRITE> world(trial);
    auto whole =
        world.registry.group<Part<SUITE_PLACE>, Part<SUITE_SPEED>, Part<SUITE_DATA>, Part<SUITE_PLAYER>,
                             Part<SUITE_LIFE>, Part<SUITE_DAMAGE>, Part<SUITE_SPRITE>>();
    const bool all_seven = trial->workload->scene == SCENE_SEVEN_SYSTEMS;
    world.play(trial, [&] {
        world.run<suite_move, SUITE_PLACE, SUITE_SPEED>(whole.size());
        world.run<suite_count_frames, SUITE_DATA>(world.of<SUITE_DATA>().size());
        if (all_seven) {
            world.run<suite_steer, SUITE_SPEED, SUITE_DATA, SUITE_PLACE>(whole.size());
            world.run<suite_revive, SUITE_LIFE>(world.of<SUITE_LIFE>().size());
            world.run<suite_hurt, SUITE_LIFE, SUITE_DAMAGE>(whole.size());
            world.run<suite_dress, SUITE_SPRITE, SUITE_PLAYER, SUITE_LIFE>(whole.size());
            world.run<suite_draw, SUITE_PLACE, SUITE_SPRITE>(whole.size());
        }
    });
}

void translate(bench_trial *trial) {
    Bodies<Entity> world(trial);
    auto movers = world.registry.group<Part<SUITE_POSITION>, Part<SUITE_VELOCITY>>();
    world.play(trial, [&] { world.run<suite_translate, SUITE_POSITION, SUITE_VELOCITY>(movers.size()); });
}

void increment(bench_trial *trial) {
    World<Quiet, SUITE_SCALAR, SUITE_SCALAR> world(trial);
    world.play(trial, [&] { world.run<suite_increment, SUITE_SCALAR>(world.of<SUITE_SCALAR>().size()); });
}

/* Only one group can own C. The first system shares nothing with the others, so a thread can take it. */
void swap_pairs(bench_trial *trial, bool threaded) {
    World<Entity, SUITE_A, SUITE_E> world(trial);
    auto first = world.registry.group<Part<SUITE_A>, Part<SUITE_B>>();
    auto second = world.registry.group<Part<SUITE_C>, Part<SUITE_D>>();
    auto swap_first = [&] { world.run<suite_swap, SUITE_A, SUITE_B>(first.size()); };
    world.play(trial, [&] {
        const std::jthread other = threaded ? std::jthread(swap_first) : (swap_first(), std::jthread());
        world.run<suite_swap, SUITE_C, SUITE_D>(second.size());
        world.run<suite_swap, SUITE_C, SUITE_E>(0);
    });
}

void invert(bench_trial *trial) {
    Bodies<Entity> world(trial);
    const size_t count = world.registry.group<Part<SUITE_MATRIX>, Part<SUITE_POSITION>>().size();
    auto run = [&](size_t begin, size_t end) {
        world.run_pages<SUITE_MATRIX, SUITE_POSITION>(suite_systems[SYSTEM_INVERT].kernel, begin, end);
    };
    world.play(trial, [&] {
        const std::jthread other(run, count / 2, count);
        run(0, count / 2);
    });
}

} // namespace

void suite_loops(bench_trial *trial) {
    switch (trial->workload->scene) {
    case SCENE_BODIES:
        return translate(trial);
    case SCENE_FRAGMENTS:
        return increment(trial);
    case SCENE_SWAPS:
        return swap_pairs(trial, false);
    default:
        return update(trial);
    }
}

/* EnTT leaves threads to its user. */
void suite_threads(bench_trial *trial) {
    return trial->workload->scene == SCENE_SWAPS ? swap_pairs(trial, true) : invert(trial);
}

void suite_create(bench_trial *trial) {
    auto &world = make_lasting<Pairs>(trial, make_handles<Quiet>(trial));
    auto &places = world.of<SUITE_PLACE>();
    auto &speeds = world.of<SUITE_SPEED>();
    trial_start(trial);
    for (size_t i = 0; i < trial->entities; i++) {
        const Quiet entity = world.handles[i] = world.registry.create();
        places.emplace(entity, suite_pair_of(i));
        speeds.emplace(entity, suite_pair{1, 1});
    }
    trial_stop(trial);
    world.check(trial, 0);
}

void suite_insert(bench_trial *trial) {
    auto &world = make_lasting<Bodies<Quiet>>(trial, make_handles<Quiet>(trial));
    std::array<const void *, SUITE_PARTS> columns{};
    world.each_part(
        [&]<size_t part>() { columns[part] = suite_first_values(trial, static_cast<suite_part>(part)); });
    trial_start(trial);
    world.registry.storage<Quiet>().reserve(trial->entities);
    world.registry.create(world.handles.begin(), world.handles.end());
    world.each_part([&]<size_t part>() {
        world.of<part>().reserve(trial->entities);
        world.of<part>().insert(world.handles.begin(), world.handles.end(),
                                static_cast<const Part<part> *>(columns[part]));
    });
    trial_stop(trial);
    world.check(trial, 0);
}

void suite_destroy(bench_trial *trial) {
    auto &world = make_lasting<Pairs>(trial, static_cast<const bench_trial *>(trial));
    trial_start(trial);
    for (const Quiet entity : world.handles) {
        world.registry.destroy(entity);
    }
    trial_stop(trial);
    trial_check(trial, world.of<SUITE_PLACE>().empty(), "an entity survived");
}

void suite_get(bench_trial *trial) {
    World<Quiet, SUITE_PLACE, SUITE_DATA> world(trial);
    auto &places = world.of<SUITE_PLACE>();
    auto &speeds = world.of<SUITE_SPEED>();
    auto &data = world.of<SUITE_DATA>();
    const unsigned lookups = trial->workload->lookups;
    int64_t sum = 0;
    while (trial_next(trial)) {
        trial_start(trial);
        for (const Quiet entity : world.handles) {
            sum += suite_read(&places.get(entity).value, lookups > 1 ? &speeds.get(entity).value : nullptr,
                              lookups > 2 && data.contains(entity) ? &data.get(entity).value : nullptr);
        }
        trial_stop(trial);
    }
    suite_check_sum(trial, sum);
}

void suite_remove_add(bench_trial *trial) {
    Pairs world(trial);
    auto &places = world.of<SUITE_PLACE>();
    world.play(trial, [&] {
        for (size_t i = 0; i < world.handles.size(); i++) {
            places.erase(world.handles[i]);
            places.emplace(world.handles[i], suite_pair_of(i));
        }
    });
}

void suite_add_remove(bench_trial *trial) {
    World<Quiet, SUITE_A, SUITE_B> world(trial);
    auto &added = world.of<SUITE_B>();
    world.play(trial, [&] {
        for (const Quiet entity : world.handles) {
            added.emplace(entity, 1.0F);
        }
        trial_check(trial, added.size() == trial->entities, "an add was lost");
        for (const Quiet entity : world.handles) {
            added.erase(entity);
        }
    });
}

void suite_binary(bench_trial *trial) {
    Bodies<Quiet> world(trial);
    const size_t room =
        (trial->entities + 2) * (5 * sizeof(Quiet) + sizeof(suite_matrix) + 3 * sizeof(Position));
    while (trial_next(trial)) {
        Bodies<Quiet> copy(world.handles);
        trial_start(trial);
        const auto file = std::make_unique_for_overwrite<char[]>(room);
        Writer writer{file.get()};
        const entt::basic_snapshot saver{world.registry};
        saver.get<Quiet>(writer);
        world.each_part([&]<size_t part>() { saver.get<Part<part>>(writer); });
        Reader reader{file.get()};
        entt::basic_snapshot_loader loader{copy.registry};
        loader.get<Quiet>(reader);
        world.each_part([&]<size_t part>() { loader.get<Part<part>>(reader); });
        trial_stop(trial);
        copy.check(trial, 0);
    }
}

} // namespace PEER
