#include "harness.hpp"

#include <stdexcept>
#include <string>

namespace {

struct Shield {
    int strength;
};
VARVE_TRAITS(Shield, varve::toggled);

struct Door {
    int openings = 0;
};

struct Knock {
    int force;
};

struct Alarm {};

struct door_hooks {
    std::string &log;
    counted witness;

    void added(varve::hook<Door> door) {
        log += door.is_resumed() ? "A" : "a";
        door.entity().set(Health{1});
    }

    void begin(varve::hook<Door> door) {
        log += "b";
        door.subscribe(VARVE_PRE_PHYSICS);
    }

    varve::wait simulate(varve::hook<Door> door) {
        log += std::to_string(door.step());
        switch (door.step()) {
        case 0:
            CHECK(door.world().spawn().is_alive());
            return varve::wait::frames(1, 1);
        case 1:
            return varve::wait::event<Alarm>(2);
        default:
            CHECK(door.event<Alarm>() && !door.event<Knock>());
            return {};
        }
    }

    void pre_physics(varve::hook<Door> door) {
        log += "p";
        door.unsubscribe(VARVE_PRE_PHYSICS);
    }

    bool receive(varve::hook<Door> door) {
        const Knock *knock = door.event<Knock>();
        door.mut().openings += knock ? knock->force : 0;
        return knock != nullptr;
    }

    void end(varve::hook<Door>) {
        log += "e";
    }

    void removing(varve::hook<Door> door) {
        log += "r" + std::to_string(door.get().openings);
    }
};

} // namespace

TEST(observers, hear_of_one_component) {
    varve::world world;
    std::string log;
    world.on_add([&](const Health &health) { log += "+" + std::to_string(health.points); }).keep();
    world
        .on_set([&](Health &now, varve::old<Health> was) {
            log += " " + std::to_string(was->points) + ">" + std::to_string(now.points++);
        })
        .keep();
    world
        .on_remove([&](varve::entity e, const Health &health) {
            log += e.is_alive() ? " -" + std::to_string(health.points) : "";
        })
        .keep();
    world.on_destroy([&](varve::entity_id) { log += " dies"; }).keep();
    const varve::entity parent = world.spawn();
    world
        .on_reparent<varve::with<Health>>(
            [&](const varve::notice &notice) { log += notice.old_parent() == parent ? " leaves" : " joins"; })
        .keep();
    const varve::entity e = world.spawn(Health{1});
    CHECK(e.set(Health{2}) && e.set_parent(parent) && e.set_parent({}) && e.destroy());
    CHECK_TEXT(log, "+1 1>2 joins leaves dies -3");
}

TEST(observers, hear_of_entities_that_match) {
    varve::world world;
    world.spawn(Position{}, Health{1});
    int bodies = 0;
    const varve::observer entering = world.on_enter<varve::without<Frozen>>(
        [&](const Position &, const Health &h, const Shield *s) { bodies += s ? s->strength : h.points; },
        VARVE_OBSERVE_EXISTING);
    const varve::observer leaving = world.on_leave(
        [&](const Position &, const Health &h, varve::without<Frozen>) { bodies -= h.points; });
    const varve::entity e = world.spawn(Position{}, Shield{1000});
    CHECK(bodies == 1 && e.toggle<Shield>(false) && e.set(Health{10}) && bodies == 11);
    CHECK(e.add<Frozen>() && bodies == 1);
}

TEST(observers, defer_their_changes_until_the_call_ends) {
    varve::world world;
    const varve::observer observer = world.on_add([&](varve::entity e, const Health &health) {
        CHECK(e.set(Position{float(health.points), 0}) && !e.has<Position>());
        world.each([](varve::entity other, const Position &) { other.add<Frozen>(); });
        CHECK_FAILS(world, VARVE_ERR_BUSY, "observer", world.clear());
    });
    const varve::entity first = world.spawn(Health{1});
    CHECK(first.get<Position>().x == 1 && !first.has<Frozen>());
    world.each([&](const Health &) { world.spawn(Health{2}); });
    CHECK(first.has<Frozen>() && world.count<Position>() == 2 && world.validate());
}

TEST(observers, end_with_their_object_and_free_their_lambda) {
    varve::observer survivor;
    {
        varve::world world;
        int calls = 0;
        varve::observer once;
        once = world.on_add([&, witness = counted(5)](const Health &) {
            once.reset();
            calls += witness.value();
        });
        {
            const varve::observer scoped =
                world.on_add([&, witness = counted(1)](const Health &) { calls += witness.value(); });
            CHECK(counted::alive() == 2);
            world.spawn(Health{});
        }
        world.spawn(Health{});
        CHECK(calls == 6 && !once && counted::alive() == 0);
        world.on_add([witness = counted()](const Health &) {}).keep();
        survivor = world.on_add([witness = counted()](const Health &) {});
        CHECK(survivor);
    }
    CHECK(!survivor && counted::alive() == 0);
}

TEST(observers, behaviours_run_through_a_life) {
    varve::world world;
    std::string log;
    CHECK(world.behaviour<Door>(door_hooks{log, {}}) && world.behaviour<Door>(door_hooks{log, {}}));
    CHECK(counted::alive() == 1);
    const varve::entity root = world.spawn(), door = world.spawn(Door{}), handle = world.spawn();
    CHECK(world.set_scene_root(root) && handle.set_parent(door) && door.set_parent(root) &&
          door.has<Health>());
    CHECK(world.begin_simulation() && world.step(1) && world.step(1) && world.step(1));
    CHECK(handle.scene_send(Knock{4}, VARVE_ROUTE_UP) && !door.scene_send(Alarm{}));
    CHECK(world.end_simulation() && door.destroy());
    CHECK_TEXT(log, "abp012er4");
}

#if VARVE_DETAIL_THROWS
TEST(observers, the_first_exception_is_thrown_once_the_call_is_done) {
    varve::world world;
    world
        .on_add([](varve::entity e, const Health &health) {
            e.add<Frozen>();
            throw mishap{health.points};
        })
        .keep();
    world
        .on_add([](varve::entity e, const Health &) {
            e.add<Velocity>();
            throw mishap{-1};
        })
        .keep();
    CHECK(mishap_from([&] { world.spawn(Health{7}); }) == 7);
    CHECK(world.query<const Health, Frozen, const Velocity>().count() == 1 && world.validate());
    CHECK(mishap_from([&] { world.each([&](const Health &) { world.spawn(Health{8}); }); }) == 8);
    CHECK(world.count<Frozen>() == 2 && world.spawn(Position{}).is_alive());
}

TEST(observers, an_exception_under_a_c_call_is_reported_or_thrown_by_call) {
    varve::world world;
    world.on_add([](const Health &) { throw std::runtime_error("no more room"); }).keep();
    CHECK(varve_add(world.raw(), world.spawn().raw(), world.component<Health>(), nullptr) == VARVE_OK);
    check_error(world.last_error(), VARVE_ERR_PARTIAL, "threw an exception: no more room", __FILE__,
                __LINE__);
    CHECK(world.spawn().is_alive());
    try {
        world.call(varve_add, world.spawn().raw(), world.component<Health>(), nullptr);
        CHECK(false);
    } catch (const std::runtime_error &error) {
        CHECK_TEXT(error.what(), "no more room");
    }
}

TEST(observers, an_exception_from_a_hook_comes_out_of_the_step) {
    struct failing {
        varve::wait simulate(varve::hook<Door>) {
            throw mishap{9};
        }
    };
    varve::world world;
    CHECK(world.behaviour<Door>(failing{}) && world.set_scene_root(world.spawn(Door{})) &&
          world.begin_simulation());
    CHECK(mishap_from([&] { world.step(1); }) == 9 && world.step(1) && world.validate());
}
#endif
