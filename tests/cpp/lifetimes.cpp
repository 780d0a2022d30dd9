/* Each constructed value is destroyed once, on every path. `counted` checks that, and these tests take the
 * paths. */
#include "harness.hpp"

#include <memory>
#include <string>
#include <vector>

namespace {

struct InTables {
    counted part;
};

struct Sparse {
    counted part;
};
VARVE_TRAITS(Sparse, varve::sparse);

struct Reflected {
    std::string text;
    counted part;

    bool operator==(const Reflected &other) const {
        return part == other.part;
    }
};
VARVE_REFLECT(Reflected, text);

struct MoveOnly {
    std::unique_ptr<int> pointer;
    counted part;
};

struct Pinned {
    std::unique_ptr<int> pointer;
    counted part;
};
VARVE_TRAITS(Pinned, varve::in_tables);

struct NoDefault {
    explicit NoDefault(int value) : part(value) {
    }

    counted part;
};

struct Owners {
    std::vector<std::unique_ptr<counted>> all;
};
VARVE_TRAITS(Owners, varve::local);

struct alignas(128) Aligned {
    counted part;
};

template <class T> T make(int value) {
    if constexpr (std::is_default_constructible_v<T>) {
        T made;
        made.part = value;
        return made;
    } else {
        return T(value);
    }
}

template <class T> int value_of(varve::entity e) {
    return e.get<T>().part.value();
}

/* Moves values through rows, chunks, commands and resources, and never copies one. */
template <class T> void move_through_everything(varve::world_ref world) {
    world.component<T>();
    const size_t copies = counted::copies();
    std::vector<varve::entity> all;
    all.reserve(100);
    for (int i = 0; i < 100; i++) {
        all.push_back(world.spawn(make<T>(i), Health{i}));
    }
    CHECK(all[0].destroy() && all[1].add<Frozen>() && all[2].set(make<T>(2)) && all[3].remove<T>() &&
          all[3].add(make<T>(3)));
    CHECK(all[4].take<T>().part.value() == 4 && all[4].set(make<T>(4), Position{}) && world.compact());
    world.each([&](varve::entity e, const T &value) {
        const int number = value.part.value();
        CHECK(number % 3 || e.set(make<T>(number)));
        CHECK(number != 50 || (e.destroy() && e.set(make<T>(-5)) && world.spawn(make<T>(50), Health{50})));
    });
    world.each([](const T &value, const Health &health) { CHECK(value.part.value() == health.points); });
    CHECK(world.count<T>() == 99 && world.set_resource(make<T>(1)) && world.set_resource(make<T>(2)));

    varve::commands commands(world);
    CHECK(commands.spawn(make<T>(1)).id() && commands.set_resource(make<T>(3)) && commands.clear());
    CHECK(commands.entity(all[5]).add(make<T>(-5)) && commands.set_resource(make<T>(4)) && commands.apply());
    CHECK(value_of<T>(all[5]) == 5 && world.resource<T>().part.value() == 4 && world.remove_resource<T>());
    CHECK(commands.spawn(make<T>(1)).id() && counted::copies() == copies && world.validate());

    T kept = make<T>(8);
    CHECK_FAILS(world, VARVE_ERR_STALE, "not alive", all[0].set(std::move(kept)));
    CHECK(kept.part.value() == 8); // NOLINT(bugprone-use-after-move): a refused value goes back
}

template <class T> void copy_through_everything(varve::world_ref world) {
    const T original = make<T>(7);
    const varve::entity e = world.spawn(original);
    CHECK(world.spawn_many(50, original) && value_of<T>(e.clone()) == 7 && e.set(e.get<T>()) &&
          world.set_resource(original));
    CHECK(e.detach<T>() && e.attach<T>() && value_of<T>(e) == 7);
    CHECK(world.send(original) && world.send(make<T>(8)) && world.events<T>()[1].part.value() == 8);

    varve::history history(world);
    const varve::snapshot before = world.snapshot();
    e.mut<T>().part = 9;
    CHECK(history.record(1) && e.destroy() && history.record(2) && history.restore(1) && value_of<T>(e) == 9);
    CHECK(world.restore(before) && value_of<T>(e) == 7 && before.try_get<T>(e)->part.value() == 7);

    varve::undo_stack undo(world);
    e.mut<T>().part = 10;
    CHECK(undo.has_edits() && undo.commit("edit") && undo.undo() && value_of<T>(e) == 7);
    CHECK(undo.redo() && value_of<T>(e) == 10);
    CHECK(e.destroy() && world.apply(varve::diff(world.snapshot(), before)) && value_of<T>(e) == 7);
    e.mut<T>().part = 10;
    world.each([&](varve::entity other, const T &value) { other.set(value, Position{}); });
    CHECK(value_of<T>(e) == 10 && world.validate());
}

template <class T, bool Copies> void take_every_path() {
    varve_world_desc desc{};
    desc.chunk_size = 512;
    const varve::world world(desc);
    move_through_everything<T>(world);
    if constexpr (Copies) {
        copy_through_everything<T>(world);
    }
    const varve::world staging = varve::world::like(world);
    CHECK(staging.swap_contents(world) && world.count<T>() == 0 && world.spawn(make<T>(1)) && world.clear());
}

/* Ends at the first call that fails. */
bool play_with_little_memory(const varve_world_desc &desc) {
    const varve::world world(desc);
    const auto spawn_more = [&, witness = counted()](const Health &) { world.spawn(Sparse{}, Aligned{}); };
    varve::observer observer;
    varve::history history;
    varve::commands commands;
    varve::world staging(nullptr);
    return world && (observer = world.on_add(spawn_more)) &&
           world.spawn(InTables{}, MoveOnly{}, Velocity{}) &&
           world.system("add",
                        [witness = counted()](varve::entity e, const InTables &) { e.set(Reflected{}); }) &&
           world.each([&](varve::entity e, const InTables &) { e.set(Health{}, NoDefault(1)); }) &&
           world.step(1) && (history = varve::history(world)) && history.record(1) &&
           (commands = varve::commands(world)) && commands.set_resource(InTables{}) && commands.apply() &&
           history.restore(1) &&
           world.query<const Health>().sorted_by<Health>(
               [witness = counted()](const Health &, const Health &) { return false; }) &&
           (staging = varve::world::like(world)) && staging.spawn(Position{}) && world.spawn(Frozen{}) &&
           world.swap_contents(staging);
}

} // namespace

TEST(lifetimes, in_tables) {
    take_every_path<InTables, true>();
}

TEST(lifetimes, sparse) {
    take_every_path<Sparse, true>();
}

TEST(lifetimes, partly_reflected) {
    take_every_path<Reflected, true>();
}

TEST(lifetimes, without_a_default) {
    take_every_path<NoDefault, true>();
}

TEST(lifetimes, move_only) {
    take_every_path<MoveOnly, false>();
}

TEST(lifetimes, move_only_values_are_local_unless_kept_in_tables) {
    varve::world world;
    const varve::entity e = world.spawn(make<MoveOnly>(1));
    e.add<Owners>();
    e.mut<Owners>().all.push_back(std::make_unique<counted>(2));
    const varve::snapshot before = world.snapshot();
    CHECK(!before.try_get<MoveOnly>(e) && world.restore(before) && value_of<MoveOnly>(e) == 1);
    CHECK(e.set(make<Pinned>(3)) && e.add<Frozen>() && value_of<Pinned>(e) == 3);
    CHECK_FAILS(world, VARVE_ERR_ARGUMENT, "Pinned", world.snapshot());
}

TEST(lifetimes, a_rollback_keeps_local_values) {
    varve::world world;
    const varve::snapshot start = world.snapshot();
    const varve::entity same = world.spawn(Health{1}, make<MoveOnly>(1)),
                        different = world.spawn(Health{2}, make<MoveOnly>(2));
    {
        const varve::rollback rollback(world,
                                       [](varve::entity e) { return uint64_t(e.get<Health>().points); });
        CHECK(world.restore(start) && world.spawn(Health{1}) == same && world.spawn(Health{3}) == different);
    }
    CHECK(value_of<MoveOnly>(same) == 1 && !different.has<MoveOnly>());
    varve::rollback again(world);
    CHECK(world.restore(start) && again.reclaim() && again.end() && !again && world.count<MoveOnly>() == 0);
}

TEST(lifetimes, objects_outlive_their_world) {
    varve::snapshot snapshot;
    varve::history history;
    varve::undo_stack undo;
    varve::commands commands;
    varve::order<Health, const Health> order;
    varve::entity_id id;
    {
        varve::world world;
        id = world.spawn(InTables{5});
        history = varve::history(world);
        undo = varve::undo_stack(world);
        commands = varve::commands(world);
        order = world.query<const Health>().sorted_by<Health>(
            [witness = counted()](const Health &, const Health &) { return false; });
        CHECK(history.record(1) && undo.commit("made") && commands.spawn(InTables{}, Aligned{}).id());
        snapshot = history.snapshot(1);
        CHECK(history.clear() && history.record(2) && !history.snapshot(1));
    }
    CHECK(snapshot.try_get<InTables>(id)->part.value() == 5 && history.snapshot(2).is_alive(id) &&
          !commands && !order);
    CHECK_TEXT(undo.undo_label(), "made");
    CHECK(fails([&] { return history.record(3); }) && fails([&] { return undo.undo(); }));
    CHECK(fails([&] { return commands.spawn().id(); }) && fails([&] { return order.each([] {}); }));
}

TEST(lifetimes, a_component_may_own_an_observer_or_a_buffer) {
    struct Watcher {
        varve::observer observer;
        varve::commands commands;
    };
    varve::world world;
    int heard = 0;
    const auto make_watcher = [&] {
        return Watcher{world.on_add([&, witness = counted()](const Health &) { heard++; }),
                       varve::commands(world)};
    };
    const varve::entity first = world.spawn(make_watcher());
    world.spawn(make_watcher());
    CHECK(world.spawn(Health{}) && first.destroy() && world.spawn(Health{}) && heard == 3);
}

TEST(lifetimes, nothing_is_lost_when_memory_runs_out) {
    size_t nth = 0;
    for (bool has_failed = true; has_failed;) {
        scarce_memory memory;
        memory.until_failure = ++nth;
        const bool was_refused = fails([&] { return play_with_little_memory(memory.desc()); });
        has_failed = memory.until_failure == 0;
        CHECK(counted::alive() == 0 && (has_failed || !was_refused));
    }
    CHECK(nth > 100);
}

#if VARVE_DETAIL_THROWS
TEST(lifetimes, an_exception_from_a_copy_comes_out_and_changes_nothing) {
    varve::world world;
    const InTables original{6};
    const varve::entity e = world.spawn(original, Sparse{6});
    world.spawn_many(5, original);
    const varve::snapshot start = world.snapshot();
    const auto fails_cleanly = [&](int nth, auto code) {
        const size_t alive = counted::alive(), entities = world.entity_count();
        counted::fail_copy(nth);
        return mishap_from(code) == 6 && counted::alive() == alive && world.entity_count() == entities &&
               world.validate();
    };
    CHECK(fails_cleanly(1, [&] { world.spawn(original, Sparse{}); }));
    CHECK(fails_cleanly(2, [&] { e.clone(); }));
    CHECK(fails_cleanly(3, [&] { world.spawn_many(5, original); }));
    CHECK(fails_cleanly(4, [&] { world.snapshot(VARVE_SNAPSHOT_FULL); }));
    world.clear();
    CHECK(fails_cleanly(5, [&] { world.restore(start); }));
}

TEST(lifetimes, a_move_that_throws_leaves_a_default) {
    struct CopyOnly { // no constructor is noexcept, as in libstdc++'s deque
        counted part;
        CopyOnly() = default;
        CopyOnly(const CopyOnly &) = default;
    };
    varve::world world;
    const varve::entity e = world.spawn(CopyOnly{});
    e.mut<CopyOnly>().part = 4;
    counted::fail_copy(1);
    CHECK(mishap_from([&] { e.add<Frozen>(); }) == 4 && e.has<Frozen>() && value_of<CopyOnly>(e) == 0 &&
          world.validate());
}
#endif
