#include "harness.hpp"

#include <algorithm>
#include <string>
#include <unordered_set>
#include <vector>

namespace {

struct Shield {
    int strength = 3;
};
VARVE_TRAITS(Shield, varve::toggled);

struct Light {
    float power = 1;
};
struct Spot {
    float angle;
};
VARVE_TRAITS(Spot, varve::member_of<Light>());
struct Sphere {
    float radius;
};
VARVE_TRAITS(Sphere, varve::member_of<Light>());

struct Map {
    int tiles[20000];
};

struct Local {
    float x;
};
struct Global {
    float x;
};

struct Owner {
    varve::entity_id who;
};
VARVE_REFLECT(Owner, who);

struct Target {
    varve::reference<VARVE_CLEANUP_REMOVE> enemy;
};
VARVE_REFLECT(Target, enemy);

struct Squad {
    std::vector<varve::reference<VARVE_CLEANUP_NULL>> members;
};
VARVE_REFLECT(Squad, members);

struct Opinion {
    varve::reference<VARVE_CLEANUP_NULL> of;
    int liking;
};
VARVE_REFLECT(Opinion, of, liking);
struct Opinions {
    std::vector<Opinion> all;
};
VARVE_REFLECT(Opinions, all);

struct Hit {
    int damage;
};

} // namespace

static_assert(sizeof(varve::entity_id) == 8 && std::is_trivially_copyable_v<varve::entity_id>);

TEST(entities, components_come_and_go) {
    varve::world world;
    const varve::entity ship = world.spawn(Position{1, 2}, Frozen{});
    CHECK(ship.is_alive() && ship.has<Position, Frozen>() && !ship.has<Velocity>() &&
          !ship.try_get<Velocity>());
    CHECK(ship.add<Velocity>() && ship.get<Velocity>().y == 2);
    ship.mut<Position>().x = 5;
    CHECK(world.entity(ship.id()).get<Position>().x == 5 && world.entity(ship) == ship);
    CHECK(ship.set(Position{7, 8}, Health{9}) && ship.get<Position>().y == 8 &&
          ship.get<Health>().points == 9);
    CHECK_FAILS(world, VARVE_ERR_EXISTS, "Health", ship.add(Health{1}));
    CHECK(ship.take<Health>().points == 9 && !ship.has<Health>() && !ship.try_mut<Health>());
    CHECK(ship.remove<Frozen>() && ship.remove<Frozen>() && world.count<Frozen>() == 0);
    CHECK(ship.destroy() && !ship.is_alive() && ship && world.entity_count() == 0);
    CHECK_FAILS(world, VARVE_ERR_STALE, "is not alive", ship.set(Position{}));
    CHECK(std::unordered_set<varve::entity_id>{ship, ship.id(), world.spawn()}.size() == 2);
}

TEST(entities, null_handles_are_refused) {
    const varve::entity null;
    CHECK(!null && !null.is_alive() && !null.has<Position>() && !null.parent() && !null.find_path("door"));
    CHECK(null.referrers().empty() && null.children().begin() == null.children().end());
    CHECK(fails([&] { return null.set(Position{}); }) && fails([&] { return varve::world_ref().spawn(); }));
    CHECK(fails([] { return varve::query<Position>().each([](Position &) {}); }));
}

TEST(entities, a_moved_world_keeps_its_handles) {
    varve::world first;
    const varve::entity ship = first.spawn(Health{4});
    const varve::world second = std::move(first);
    CHECK(ship.get<Health>().points == 4 && ship.world().raw() == second.raw());
}

TEST(entities, a_bad_desc_makes_no_world) {
    varve_world_desc desc{};
    desc.chunk_size = 1;
#if VARVE_DETAIL_THROWS
    CHECK_FAILS(world, VARVE_ERR_ARGUMENT, "chunk_size 1", varve::world(desc));
#else
    CHECK(!varve::world(desc));
#endif
}

TEST(entities, toggles_groups_and_detaching) {
    varve::world world;
    const varve::entity lamp = world.spawn(Spot{0.5f}, Shield{});
    CHECK(lamp.get<Light>().power == 1);
    CHECK_FAILS(world, VARVE_ERR_EXISTS, "Sphere", lamp.set(Sphere{1}));
    CHECK(lamp.toggle<Shield>(false) && lamp.has<Shield>() && !lamp.is_on<Shield>());
    CHECK(lamp.detach<Spot>() && !lamp.has<Light>() && lamp.attach<Spot>() && lamp.get<Spot>().angle == 0.5f);
}

TEST(entities, many_are_spawned_at_once) {
    varve::world world;
    CHECK(world.spawn_many(300, Health{7}, Frozen{}) &&
          world.query<const Health, varve::with<Frozen>>().count() == 300);
}

TEST(entities, hierarchy_and_names) {
    varve::world world;
    const varve::entity level = world.spawn(Local{1}, Global{}), door = world.spawn(Local{2}, Global{}),
                        key = world.spawn();
    CHECK(level.set_name("level") && door.set_name(std::string("door")));
    CHECK(door.set_parent(level) && key.insert_before(door) && key.parent() == level);
    CHECK_FAILS(world, VARVE_ERR_CYCLE, "entity", level.set_parent(door));
    CHECK(world.find("door") == door && world.find_path("level/door") == door &&
          level.find_path("door") == door);
    CHECK_TEXT(door.name(), "door");
    CHECK_TEXT(key.name(), "");

    CHECK(world.propagate<Local, Global>([](const Local &local, Global &global, const Global *parent) {
        global.x = local.x + (parent ? parent->x : 0);
    }));
    CHECK(door.get<Global>().x == 3);

    CHECK(level.set_active(false) && door.has<varve::disabled>() && world.query<const Local>().count() == 0);
    std::vector<varve::entity_id> seen;
    for (const varve::entity child : level.children()) {
        seen.push_back(child);
        child.destroy();
    }
    CHECK(seen == std::vector<varve::entity_id>{key, door} && world.entity_count() == 1);
}

TEST(entities, ranges_work_with_the_standard_algorithms) {
    varve::world world;
    const varve::entity root = world.spawn(), first = world.spawn(), second = world.spawn(Frozen{});
    CHECK(first.set_parent(root) && second.set_parent(root) && second.link<Target>(root));
    const varve::children_range children = root.children();
    CHECK(std::vector<varve::entity>(children.begin(), children.end()) == std::vector{first, second});
    auto at = children.begin();
    CHECK(*at++ == first && *at++ == second && at == children.end());

    const varve::entity_list led = root.referrers();
    CHECK(std::count_if(led.begin(), led.end(), [](varve::entity e) { return e.has<Frozen>(); }) == 1);
#if __cplusplus >= 202002L && defined(__GLIBCXX__)
    static_assert(std::ranges::input_range<varve::children_range> &&
                  std::ranges::input_range<varve::entity_list>);
#endif
}

TEST(entities, instances_of_a_prefab_refer_to_their_own_parts) {
    varve::world world;
    const varve::entity tank = world.spawn(Health{50});
    world.spawn(Owner{tank}).set_parent(tank);
    CHECK(tank.set_prefab_root() && world.query<const Health>().count() == 0);
    const varve::entity instance = tank.instantiate(), copy = instance.clone();
    CHECK((*instance.children().begin()).get<Owner>().who == instance);
    CHECK((*copy.children().begin()).get<Owner>().who == copy);
    CHECK(world.query<const Health>().count() == 2 && world.query<varve::with<varve::prefab>>().count() == 2);
}

TEST(entities, references_are_indexed_and_cleaned_up) {
    varve::world world;
    const varve::entity player = world.spawn();
    CHECK(player.referrers<Target>().empty());
    const varve::entity orc = world.spawn(Target{player}), wolf = world.spawn();
    for (int i = 0; i < 40; i++) {
        world.spawn(Target{orc});
    }
    CHECK(wolf.link<Target>(player) && wolf.refers_to<Target>(player));
    const varve::entity_list attackers = player.referrers<Target>();
    CHECK(attackers.size() == 2 && attackers[0] == orc && attackers[1] == wolf);
    CHECK(player.referrers_transitive<Target>().size() == 42 && world.targets<Target>().size() == 2);
    for (const varve::entity follower : orc.referrers()) {
        CHECK(follower.targets_transitive<Target>().size() == 2);
    }
    CHECK(player.destroy() && !orc.has<Target>() && !wolf.has<Target>());
    CHECK_FAILS(world, VARVE_ERR_STALE, "stale", player.referrers_transitive<Target>().size());
}

TEST(entities, vectors_hold_many_references) {
    varve::world world;
    const varve::entity a = world.spawn(), b = world.spawn(), c = world.spawn();
    const varve::entity squad = world.spawn(Squad{{a, b}});
    CHECK(squad.link<Squad>(c) && squad.unlink<Squad>(a) && b.destroy());
    CHECK(squad.get<Squad>().members.size() == 1 && squad.get<Squad>().members[0] == c);

    CHECK(a.link<Opinions>(c, Opinion{{}, 7}) && c.referrers<Opinions>().size() == 1);
    CHECK(a.get<Opinions>().all[0].of == c && a.get<Opinions>().all[0].liking == 7);
    CHECK(world.validate());
}

TEST(entities, resources) {
    varve::world world;
    CHECK(!world.try_resource<Health>() && !world.try_mut_resource<Health>() &&
          world.remove_resource<Health>());
    CHECK(world.set_resource(Health{3}));
    world.mut_resource<Health>().points++;
    CHECK(world.resource<Health>().points == 4);
    CHECK(world.remove_resource<Health>() && !world.try_resource<Health>());
}

TEST(entities, a_part_of_a_large_value_is_written_alone) {
    varve::world world;
    static const Map empty{};
    world.set_resource(empty);
    const varve::entity region = world.spawn(empty);
    const varve::snapshot before = world.snapshot();
    world.mut_resource_part<Map>(world.resource<Map>().tiles[15000]) = 7;
    region.mut_part<Map>(region.get<Map>().tiles[3]) = 8;
    const varve::snapshot after = world.snapshot(VARVE_SNAPSHOT_VERIFY);
    CHECK(after.try_resource<Map>()->tiles[15000] == 7 && after.try_get<Map>(region)->tiles[3] == 8);
    CHECK(before.try_resource<Map>()->tiles[15000] == 0 && world.validate());
    CHECK_GIVES_UP(world, VARVE_ERR_ARGUMENT, "Map", world.mut_resource_part<Map>(empty.tiles[0]));
}

TEST(entities, events_are_read_once_by_each_cursor) {
    varve::world world;
    uint64_t cursor = 0;
    CHECK(world.events<Hit>(&cursor).empty() && world.send(Hit{1}) && world.send(Hit{2}));
    const varve::span<const Hit> hits = world.events<Hit>(&cursor);
    CHECK(hits.size() == 2 && hits[1].damage == 2 && world.events<Hit>(&cursor).empty());
}

TEST(entities, a_buffer_records_for_later) {
    varve::world world;
    const varve::entity doomed = world.spawn(Position{});
    varve::commands commands(world);
    const varve::deferred_entity parent = commands.spawn(Health{1});
    const varve::deferred_entity child = commands.spawn(Owner{parent}, Position{3, 4});
    CHECK(child.set_parent(parent) && child.set_name("child") && commands.set_resource(Owner{child}));
    CHECK(commands.entity(doomed).destroy() && commands.entity(doomed).set(Shield{}));
    CHECK(commands.size() == 7 && world.entity_count() == 1 && commands.apply());

    const varve::entity made = commands.resolve(child);
    CHECK(made == world.find("child") && made.get<Owner>().who == made.parent() && !doomed.is_alive());
    CHECK(made.parent().get<Health>().points == 1 && world.resource<Owner>().who == made);
    CHECK(commands.spawn().id() && commands.clear() && commands.size() == 0);
}

TEST(entities, what_is_missing_is_named) {
    varve::world world;
    const varve::entity ship = world.spawn();
    CHECK_GIVES_UP(world, VARVE_ERR_MISSING, "entity 1v0 has no component 'Position'", ship.get<Position>());
    CHECK_GIVES_UP(world, VARVE_ERR_MISSING, "has no component 'Health'", ship.mut<Health>());
    CHECK_GIVES_UP(world, VARVE_ERR_MISSING, "has no component 'Health'", ship.take<Health>());
    CHECK_GIVES_UP(world, VARVE_ERR_MISSING, "no resource 'Health'", world.resource<Health>());
    CHECK(world.last_error().status == VARVE_ERR_MISSING);
    CHECK_GIVES_UP(world, VARVE_ERR_STALE, "the entity is null", world.find("nobody").get<Health>());
    ship.destroy();
    CHECK_GIVES_UP(world, VARVE_ERR_STALE, "entity 1v0 is not alive", ship.get<Position>());
}
