#include "harness.hpp"

#include <memory>
#include <string>
#include <thread>

namespace {

struct Gravity {
    float pull;
};

struct Tally {
    int total = 0;
};

struct Paused {
    bool is_paused;
};

struct Shout {
    std::string words;
    varve::entity_id from;
};
VARVE_REFLECT(Shout, words, from);

struct Bullet {
    varve::entity_id shooter;
    std::string kind;
};
VARVE_REFLECT(Bullet, shooter, kind);

struct Sprite {
    std::unique_ptr<int> frame;
};

const varve_system_desc &desc_of(varve::world_ref world, size_t place) {
    return *varve_system_at(world.raw(), place);
}

varve::world threaded_world(uint32_t threads) {
    varve_world_desc desc{};
    desc.chunk_size = 256;
    varve::world world(desc);
    varve_schedule_desc schedule{};
    schedule.threads = threads;
    CHECK(world.configure(schedule));
    for (int i = 0; i < 2000; i++) {
        world.spawn(Health{i});
    }
    return world;
}

} // namespace

TEST(systems, declare_what_their_signature_says) {
    varve::world world;
    CHECK(world.system<varve::without<Frozen>>(
        "fall", [](Velocity &v, const Health *, varve::resource<const Gravity> g, const varve::context &frame,
                   varve::reads<Position>) { v.y -= g->pull * frame.delta(); }));
    CHECK(world.system("count", [](const Velocity &, varve::resource<Tally> tally) { tally->total++; }));
    CHECK(world.system("pairs", [](varve::query<const Velocity, Health> others) {
        others.each([](Health &health) { health.points = 1; });
    }));
    CHECK(world.system("spawn",
                       [](varve::world_ref all) { CHECK(all.spawn(Frozen{}, Velocity{}).is_alive()); }));

    const varve_system_desc &fall = desc_of(world, 0), &count = desc_of(world, 1), &pairs = desc_of(world, 2);
    CHECK(fall.each && fall.query.terms[0].flags == VARVE_WRITE &&
          fall.query.terms[1].flags == VARVE_OPTIONAL);
    CHECK(fall.query.terms[2].flags == VARVE_WITHOUT && !fall.writes[0].id && !fall.exclusive);
    CHECK(fall.reads[0].id == world.component<Gravity>().id &&
          fall.reads[1].id == world.component<Position>().id);
    CHECK(count.run && count.writes[0].id == world.component<Tally>().id);
    CHECK(pairs.reads[0].id == world.component<Velocity>().id &&
          pairs.writes[0].id == world.component<Health>().id);
    CHECK(desc_of(world, 3).exclusive);

    world.set_resource(Gravity{10});
    world.set_resource(Tally{});
    const varve::entity ball = world.spawn(Velocity{0, 0}, Health{});
    CHECK(world.step(0.5) && world.step(0.5));
    CHECK(ball.get<Velocity>().y == -10 && ball.get<Health>().points == 1 &&
          world.resource<Tally>().total == 3);
    CHECK(world.clock().frame == 2);
}

TEST(systems, take_options) {
    varve::world world;
    std::string log;
    world.set_resource(Paused{false});
    CHECK(world.add_phase("late"));
    world.system(
        "z", [&] { log += "z"; }, varve::in_phase("late"), varve::every(2));
    world.system(
        "b", [&] { log += "b"; }, varve::after("a"),
        varve::when([](varve::resource<const Paused> p) { return !p->is_paused; }));
    world.system("a",
                 [&, runs = 0]() mutable { return log += "a", ++runs == 3 ? VARVE_DONE : VARVE_CONTINUE; });
    world.system(
        "draw", [&](Sprite &sprite) { log += std::to_string(++*sprite.frame); }, varve::local,
        varve::in_phase(VARVE_PHASE_RENDER), varve::one_thread);
    world.spawn(Sprite{std::make_unique<int>(0)});
    CHECK(world.step_simulation(1) && world.step_simulation(1) && world.step_local(1));
    world.mut_resource<Paused>().is_paused = true;
    CHECK(world.toggle_system("z", false) && world.step(1) && world.step(1) && world.run_system("z", 0));
    CHECK(world.run_phase(VARVE_PHASE_RENDER, 0));
    CHECK_TEXT(log, "ababz1a23z4");
    CHECK_FAILS(world, VARVE_ERR_ARGUMENT, "Health",
                world.system(
                    "cheat", [](Health &) {}, varve::local));
}

TEST(systems, own_their_lambdas) {
    varve::world world;
    CHECK(world.system("a", [witness = counted()] {}) &&
          world.system("b", [held = std::make_unique<counted>()] {}));
    CHECK_FAILS(world, VARVE_ERR_EXISTS, "'a'", world.system("a", [witness = counted()] {}));
    CHECK(counted::alive() == 2 && world.step(1) && world.remove_system("a") && counted::alive() == 1);
    CHECK_FAILS(world, VARVE_ERR_MISSING, "'a'", world.remove_system("a"));
}

TEST(systems, see_only_what_changed) {
    varve::world world;
    const varve::entity e = world.spawn(Health{});
    int visits = 0;
    world.system<varve::changed<Health>>("watch", [&](const Health &) { visits++; });
    CHECK(world.step(1) && world.step(1) && visits == 1 && e.set(Health{}) && world.step(1) && visits == 2);
}

TEST(systems, an_exclusive_loop_defers_and_then_applies) {
    varve::world world;
    world.spawn_many(10, Health{});
    world.system("cull", [](varve::entity e, varve::world_ref all) {
        CHECK(e.destroy() && all.entity_count() == 10);
    });
    CHECK(world.step(1) && world.entity_count() == 0);
}

TEST(systems, events_own_their_values) {
    varve::world world;
    world.spawn(Health{1});
    std::string heard;
    world.system("shout", [](const Health &, varve::sender<Shout> out, varve::context frame) {
        out.send({std::string(40, 'a'), frame.world().spawn(Frozen{})});
    });
    world.system("listen", [&](varve::receiver<Shout> in, varve::context frame) {
        for (const Shout &shout : in) {
            heard += frame.world().entity(shout.from).has<Frozen>() ? shout.words : "?";
        }
        CHECK(in.withdrawn().empty());
    });
    CHECK(world.step(1));
    const varve::snapshot first = world.snapshot();
    CHECK(world.step(1) && world.restore(first) && world.step(1));
    CHECK_TEXT(heard, std::string(120, 'a'));
}

TEST(systems, threads_and_first_use_change_no_result) {
    uint64_t checksums[3] = {};
    for (uint32_t variant = 0; variant < 3; variant++) {
        const varve::world world = threaded_world(variant == 2 ? 4 : 1);
        CHECK(variant > 0 || world.declare<Bullet, Frozen, Tally>());
        world.system("shoot", [&](varve::entity e, Health &health) {
            if (health.points++ % 7 == 0 && !e.has<Frozen>()) {
                const varve::entity bullet = world.spawn(Bullet{e, std::string(30, 'b')});
                CHECK(bullet.set_parent(e) && e.set(Bullet{bullet, "spent"}) && e.add<Frozen>());
                world.set_resource(Tally{health.points});
            }
        });
        CHECK(world.step(1) && world.step(1) && world.count<Bullet>() == 2 * 571 && world.validate());
        checksums[variant] = world.checksum();
    }
    CHECK(checksums[0] == checksums[1] && checksums[0] == checksums[2]);
}

TEST(systems, a_parallel_loop_defers_too) {
    const varve::world world = threaded_world(1);
    varve_thread_pool_desc desc{};
    desc.threads = 3;
    varve_thread_pool *pool = varve_thread_pool_create(&desc);
    CHECK(world.query<Health>().each_parallel(
        varve_thread_pool_jobs(pool),
        [](varve::entity e, Health &health) { CHECK(health.points++ % 2 || e.destroy()); }));
    varve_thread_pool_destroy(pool);
    CHECK(world.entity_count() == 1000);
}

TEST(systems, other_threads_read_and_record) {
    const varve::world world = threaded_world(1);
    const varve::entity first = world.entity(varve::entity_id(varve_next_entity(world.raw(), 0)));
    varve::commands buffers[2] = {varve::commands(world), varve::commands(world)};
    const auto work = [&](const varve::commands *commands) {
        for (int i = 0; i < 200; i++) {
            CHECK(!first.has<Frozen>() &&
                  commands->spawn(Bullet{first, "new"}, Health{first.get<Health>()}).id());
        }
    };
    std::thread helper(work, &buffers[0]);
    work(&buffers[1]);
    helper.join();
    CHECK(buffers[0].apply() && buffers[1].apply() && world.count<Bullet>() == 400);
}

#if VARVE_DETAIL_THROWS
TEST(systems, the_same_exception_comes_out_on_any_number_of_threads) {
    for (const uint32_t threads : {1u, 4u}) {
        const varve::world world = threaded_world(threads);
        world.system("fail", [](const Health &health) {
            if (health.points % 500 == 499) {
                throw mishap{health.points};
            }
        });
        world.system("go on", [](varve::world_ref all) {
            all.spawn(Frozen{});
            throw mishap{1};
        });
        CHECK(mishap_from([&] { world.step(1); }) == 499 && world.count<Frozen>() == 1);
        CHECK(world.remove_system("fail") && mishap_from([&] { world.step(1); }) == 1 && world.validate());
    }
}

TEST(systems, failures_inside_keep_their_message) {
    varve::world world;
    world.system("fall", [](varve::resource<const Gravity> g) { CHECK(!g && g->pull > 0); });
    CHECK_FAILS(world, VARVE_ERR_MISSING, "no resource 'Gravity'", world.step(1));
    world.remove_system("fall");
    world.system("wipe", [&] { world.clear(); });
    CHECK_FAILS(world, VARVE_ERR_BUSY, "use an exclusive system", world.step(1));
    world.remove_system("wipe");
    world.system(
        "never", [] {}, varve::when([]() -> bool { throw mishap{2}; }));
    CHECK(mishap_from([&] { world.step(1); }) == 2);
}
#endif
