#include "harness.hpp"

#include <string>
#include <vector>

namespace {

struct Burning {
    int heat;
};
VARVE_TRAITS(Burning, varve::sparse);

struct Marked {};
VARVE_TRAITS(Marked, varve::sparse);

struct Shield {
    int strength;
};
VARVE_TRAITS(Shield, varve::toggled);

struct Score {
    int points;
};
VARVE_TRAITS(Score, varve::track_rows);

struct Faction {
    varve::reference<> side;
};
VARVE_REFLECT(Faction, side);

struct Owner {
    varve::entity_id who;
};
VARVE_REFLECT(Owner, who);

using numbers = std::vector<int>;

void heal(Health &health) {
    health.points++;
}

} // namespace

TEST(queries, constness_gives_the_access) {
    varve::world world;
    const varve::entity ship = world.spawn(Position{0, 0}, Velocity{1, 2}),
                        rock = world.spawn(Position{5, 5});
    const varve_tick before = world.mark();
    const float speed = 3;
    CHECK(world.each([&](Position &p, const Velocity &v) { p.y += v.y * speed; }));
    CHECK(ship.get<Position>().y == 6 && rock.get<Position>().y == 5);
    CHECK(varve_changed_tick(world.raw(), world.component<Position>()) > before);
    CHECK(varve_changed_tick(world.raw(), world.component<Velocity>()) <= before);
}

TEST(queries, pointers_are_optional_and_filters_filter) {
    varve::world world;
    world.spawn(Health{1}, Position{});
    world.spawn(Health{2}, Frozen{});
    world.spawn(Health{4}, Velocity{});
    world.spawn(Health{8}, Velocity{});
    int sum = 0;
    world.each([&](const Health &h, Velocity *v, const Frozen *frozen) {
        sum += (v ? 10 : frozen ? 100 : 1) * h.points;
    });
    CHECK(std::exchange(sum, 0) == 321);
    world.each<varve::without<Frozen>>([&](const Health &h) { sum += h.points; });
    CHECK(std::exchange(sum, 0) == 13);
    world.each([&](const Health &h, Frozen) { sum += h.points; });
    CHECK(std::exchange(sum, 0) == 2);
    world.each([&](varve::any<Position>, const Health &h, varve::any<Frozen>) { sum += h.points; });
    CHECK(std::exchange(sum, 0) == 3);
    world.each([&](varve::entity_id) { sum++; });
    CHECK(std::exchange(sum, 0) == 4);
    world.each(heal);
    world.each([&](const Health &) { return ++sum < 3; });
    CHECK(sum == 3);
}

TEST(queries, a_lambda_takes_any_of_a_querys_terms) {
    varve::world world;
    const varve::entity ship = world.spawn(Position{1, 2}, Health{3}),
                        frozen = world.spawn(Position{}, Health{}, Frozen{});
    const auto query = world.query<Position, Health, const Velocity *, varve::without<Frozen>>();
    const varve_tick before = world.mark();
    CHECK(query.each(
        [](Health &h, varve::entity e, const Position &p) { h.points = e.has<Position>() ? int(p.y) : 0; }));
    CHECK(ship.get<Health>().points == 2 && query.count() == 1 && query.matches(ship) &&
          !query.matches(frozen));
    CHECK(varve_changed_tick(world.raw(), world.component<Position>()) <= before);

    size_t rows = 0;
    CHECK(query.each_run(
        [&](varve::span<Position> p, varve::span<const Velocity> v, varve::span<const varve::entity_id> ids) {
            p[0].x = 9;
            rows += v.empty() && ids[0] == ship ? p.size() : 0;
        }));
    CHECK(rows == 1 && ship.get<Position>().x == 9);
}

TEST(queries, sparse_and_toggled_terms_read_like_any_other) {
    varve::world world;
    for (int i = 0; i < 1000; i++) {
        const varve::entity e = world.spawn(Health{0}, Shield{i});
        CHECK(i % 2 || e.set(Burning{i}, Marked{}));
        CHECK(e.toggle<Shield>(i % 5 == 0));
    }
    world.each([](Health &h, Burning &b, Marked, const Shield *s) { h.points = s ? b.heat++ : 1; });
    int sum = 0, shields = 0;
    world.each([&](const Health &h, varve::include_off<Shield> s) {
        sum += h.points;
        shields += s->strength++ >= 0;
    });
    CHECK(sum == 49500 + 400 && shields == 1000 && world.query<const Shield>().count() == 200 &&
          world.validate());
}

TEST(queries, terms_look_in_other_entities) {
    varve::world world;
    const varve::entity root = world.spawn(Health{7}, Frozen{}), middle = world.spawn(Position{}),
                        leaf = world.spawn(Position{});
    middle.set_parent(root);
    leaf.set_parent(middle);
    world.each(
        [](Position &p, varve::from_ancestor<const Health> above, varve::from_parent<const Health *> parent) {
            p = {float(above->points), parent ? float((*parent).points) : -1};
        });
    CHECK(middle.get<Position>().y == 7 && leaf.get<Position>().x == 7 && leaf.get<Position>().y == -1);

    const varve::entity loyal = world.spawn(Faction{root}, Score{0});
    world.spawn(Faction{leaf}, Score{0});
    world.each([](Score &score, varve::from_reference<Faction, const Health> leader) {
        score.points = leader->points;
    });
    numbers seen;
    world.query<const Score>().each_referrer<Faction>(
        root, [&](const Score &score) { seen.push_back(score.points); });
    CHECK(seen == numbers{7} && loyal.get<Score>().points == 7);
}

TEST(queries, only_what_changed_or_is_listed) {
    varve::world world;
    std::vector<varve::entity_id> all;
    all.reserve(5);
    for (int i = 0; i < 5; i++) {
        all.insert(all.begin(), world.spawn(Score{i}));
    }
    const varve_tick since = world.mark();
    world.entity(all[1]).mut<Score>().points = 30;
    numbers seen;
    const auto note = [&](const Score &score) { seen.push_back(score.points); };
    const auto query = world.query<const Score, varve::changed<Score>>();
    CHECK(query.each_since(since, note) && query.each_among(all, note));
    CHECK(seen == numbers{30, 4, 30, 2, 1, 0});
}

TEST(queries, orders_follow_their_keys) {
    varve::world world;
    const varve::entity moved = world.spawn(Health{5});
    for (const int points : {3, 9, 3}) {
        world.spawn(Health{points});
    }
    numbers seen;
    const auto note = [&](const Health &health) { seen.push_back(health.points); };
    const auto rising = world.query<const Health>().sorted_by<Health>("points");
    int centre = 6;
    auto farthest = world.query<const Health>().sorted_by<Health>(
        [&](const Health &a, const Health &b) {
            return std::abs(a.points - centre) < std::abs(b.points - centre);
        },
        {true});
    moved.mut<Health>().points = 7;
    CHECK(rising.each(note) && rising.each_in_bucket(Health{3}, note) && farthest.each(note));
    CHECK(std::exchange(seen, {}) == numbers{3, 3, 7, 9, 3, 3, 3, 9, 3, 7});
    centre = 0;
    CHECK(farthest.reset() && farthest.each(note) && seen == numbers{9, 7, 3, 3});
    CHECK_FAILS(world, VARVE_ERR_MISSING, "pints", world.query<const Health>().sorted_by<Health>("pints"));
}

TEST(queries, structural_changes_wait_for_the_outermost_loop) {
    varve::world world;
    for (int i = 0; i < 100; i++) {
        world.spawn(Health{i});
    }
    int visits = 0;
    varve::entity_id last;
    CHECK(world.each([&](varve::entity e, const Health &health) {
        visits++;
        if (health.points % 2) {
            e.destroy();
            e.set(Position{}); /* skipped, since the entity is dead by then */
        } else {
            const varve::entity pet = world.spawn(Owner{e}, Health{-1});
            CHECK(!pet.is_alive() && pet.set_parent(e) && e.set(Owner{pet}, Frozen{}));
            last = pet;
        }
        world.each([&](varve::entity other, const Health &) { return other.remove<Velocity>() && false; });
        CHECK(e.is_alive() && !e.has<Frozen>() && world.entity_count() == 100);
    }));
    CHECK(visits == 100 && world.entity_count() == 100 && world.count<Position>() == 0);
    world.each(
        [&](varve::entity e, const Owner &owner, Frozen) { CHECK(world.entity(owner.who).parent() == e); });
    CHECK(world.resolve(last).parent().get<Health>().points == 98 && world.validate());
}

TEST(queries, a_placeholder_that_is_written_in_place_becomes_its_entity) {
    varve::world world;
    const varve::entity e = world.spawn(Owner{}), other = world.spawn(Faction{}, Health{});
    world.set_resource(Owner{});
    const auto points_of = [&](varve::entity_id id) { return world.entity(id).get<Score>().points; };
    world.each([&](Owner &owner) {
        Faction &faction = other.mut<Faction>();
        owner.who = world.spawn(Score{1});
        faction.side = world.spawn(Score{2});
    });
    CHECK(points_of(e.get<Owner>().who) == 1 && points_of(other.get<Faction>().side) == 2);
    CHECK(world.entity(other.get<Faction>().side).referrers<Faction>().size() == 1);

    world.query<Owner>().each_run([&](varve::span<Owner> owners) { owners[0].who = world.spawn(Score{3}); });
    CHECK(points_of(e.get<Owner>().who) == 3);
    world.system("own", [&](Owner &owner) { owner.who = world.spawn(Score{4}); });
    world.system("rule", [&](varve::resource<Owner> ruler) { ruler->who = world.spawn(Score{5}); });
    CHECK(world.step(1) && points_of(e.get<Owner>().who) == 4 && points_of(world.resource<Owner>().who) == 5);
    world.on_set([&](Owner &owner) { owner.who = world.spawn(Score{6}); }).keep();
    CHECK(e.set(Owner{}) && points_of(e.get<Owner>().who) == 6 && world.validate());
}

TEST(queries, what_cannot_wait_is_refused_in_a_loop) {
    varve::world world;
    world.spawn(Health{});
    const varve::snapshot start = world.snapshot();
    world.each([&](const Health &) {
        CHECK_FAILS(world, VARVE_ERR_BUSY, "cannot restore inside `each`", world.restore(start));
        CHECK_FAILS(world, VARVE_ERR_BUSY, "cannot clear the world inside `each`", world.clear());
        CHECK_FAILS(world, VARVE_ERR_BUSY, "cannot take a snapshot inside `each`", world.snapshot());
    });
    CHECK_FAILS(world, VARVE_ERR_INVALIDATED, "by the C API",
                world.each([&](const Health &) { varve_create(world.raw()); }));
    CHECK(world.clear());
}

#if VARVE_DETAIL_THROWS
TEST(queries, an_exception_ends_the_loop_and_keeps_its_changes) {
    varve::world world;
    for (int i = 0; i < 10; i++) {
        world.spawn(Health{i});
    }
    const auto freeze = [&] {
        world.each([](varve::entity e, const Health &health) {
            e.add<Frozen>();
            if (health.points == 3) {
                throw mishap{3};
            }
        });
    };
    CHECK(mishap_from(freeze) == 3 && world.count<Frozen>() == 4);
    CHECK(world.spawn().is_alive() && world.validate());
}

TEST(queries, an_exception_from_a_comparison_or_a_propagation_comes_out) {
    varve::world world;
    world.spawn(Health{1}, Score{});
    world.spawn(Health{2});
    const auto order = world.query<const Health>().sorted_by<Health>(
        [](const Health &, const Health &) -> bool { throw mishap{1}; });
    CHECK(mishap_from([&] { order.each([](const Health &) {}); }) == 1);
    CHECK(mishap_from([&] {
              world.propagate<Health, Score>([](const Health &, Score &, const Score *) { throw mishap{2}; });
          }) == 2);
    CHECK(world.validate());
}
#endif
