#include "harness.hpp"

#include <array>
#include <string>
#include <thread>

namespace physics {
struct Body {
    float mass;
};

varve_component register_in_c(varve_world *world) {
    return VARVE_COMPONENT(world, Body);
}
} // namespace physics

namespace ai {
struct Body {
    float mood;
};

varve_component register_in_c(varve_world *world) {
    return VARVE_COMPONENT(world, Body);
}

template <class T, unsigned Count> struct Slots { T items[Count]; };

template <class... Types> struct Box {};

struct Brain {
    struct Plan {};
};

enum class Mood {
    calm,
    angry
};
template <Mood Kind> struct Feeling {};
} // namespace ai

namespace {

struct Hidden {};

struct Renamed {
    int value;
};
VARVE_TRAITS(Renamed, varve::named("game.Thing"));

struct Impostor {
    int value;
};
VARVE_TRAITS(Impostor, varve::named("game.Thing"));

struct Note {
    std::string text;
    varve::entity_id about;
};
VARVE_REFLECT(Note, text, about);

struct Mesh {
    counted buffer;
};
VARVE_TRAITS(Mesh, varve::local);

struct Bare {
    int a, b;
};

struct Ping {
    int number;
};

template <int Number> struct Numbered { int value; };

template <int... Numbers>
void spawn_numbered(varve::world_ref world, std::integer_sequence<int, Numbers...>) {
    const varve::entity e = world.spawn(Numbered<Numbers>{Numbers}...);
    CHECK(((e.template get<Numbered<Numbers>>().value == Numbers) && ...));
}

} // namespace

TEST(types, names_are_the_same_on_every_compiler) {
    struct Inner {};
    CHECK_TEXT(varve::name_of<Position>(), "Position");
    CHECK_TEXT(varve::name_of<physics::Body>(), "physics::Body");
    CHECK_TEXT(varve::name_of<ai::Brain::Plan>(), "ai::Brain::Plan");
    CHECK_TEXT(varve::name_of<ai::Mood>(), "ai::Mood");
    CHECK_TEXT(varve::name_of<Hidden>(), "Hidden");
    CHECK_TEXT(varve::name_of<Inner>(), "Inner");
    CHECK_TEXT(varve::name_of<Renamed>(), "game.Thing");
    CHECK_TEXT((varve::name_of<ai::Slots<unsigned char, 4>>()), "ai::Slots<u8,4>");
    CHECK_TEXT(varve::name_of<ai::Feeling<ai::Mood::angry>>(), "ai::Feeling<1>");
    CHECK_TEXT(varve::name_of<Numbered<-3>>(), "Numbered<-3>");
    CHECK_TEXT((varve::name_of<ai::Box<int64_t, const Hidden *, ai::Box<>, std::array<double, 2>>>()),
               "ai::Box<i64,const Hidden*,ai::Box<>,std::array<f64,2>>");
    CHECK_TEXT(varve::name_of<std::string>(),
               "std::basic_string<char,std::char_traits<char>,std::allocator<char>>");
    [] {
        struct InLambda {};
        CHECK_TEXT(varve::name_of<InLambda>(), "InLambda");
    }();
}

TEST(types, ids_belong_to_each_world) {
    varve::world first, second;
    CHECK(first.declare<physics::Body, ai::Body>() && second.declare<ai::Body, physics::Body>());
    CHECK(first.component<physics::Body>().id == second.component<ai::Body>().id);
    for (const varve::world_ref world : {varve::world_ref(first), varve::world_ref(second)}) {
        const varve::entity e = world.spawn(physics::Body{1}, ai::Body{2});
        CHECK(e.get<physics::Body>().mass == 1 && e.get<ai::Body>().mood == 2);
    }
    CHECK(first.checksum() == second.checksum());
    spawn_numbered(first, std::make_integer_sequence<int, 34>{});
    CHECK(first.count<ai::Body>() == 1);
}

TEST(types, the_c_macro_refuses_a_second_type_of_one_short_name) {
    varve::world world;
    const varve_component body = physics::register_in_c(world.raw());
    CHECK(body.id == varve_lookup(world.raw(), "Body").id &&
          physics::register_in_c(world.raw()).id == body.id);
    CHECK(!ai::register_in_c(world.raw()).id);
    check_error(world.last_error(), VARVE_ERR_MISMATCH, "for the type physics::Body, not ai::Body", __FILE__,
                __LINE__);
    CHECK(VARVE_COMPONENT(world.raw(), ai::Body).id > body.id);
}

TEST(types, two_types_cannot_share_a_name) {
    varve::world world;
    world.spawn(Renamed{1});
    CHECK_FAILS(world, VARVE_ERR_MISMATCH, "two C++ types have the component name 'game.Thing'",
                world.spawn(Impostor{2}));
}

TEST(types, a_world_made_in_c_shares_its_types) {
    varve_world *raw = varve_world_create(nullptr);
    const varve_component bare =
        VARVE_COMPONENT_WITH(raw, VARVE_TRACK_ROWS, Bare, VARVE_FIELD(Bare, a, VARVE_I32));
    const Bare value{3, 4};
    const varve_value values[] = {{bare, &value}};
    const varve::entity_id id(varve_spawn(raw, values, 1));
    const varve::world_ref world(raw);
    CHECK(world.entity(id).get<Bare>().b == 4 && world.component<Bare>().id == bare.id);
    CHECK(varve::world_ref(raw).entity(id).set(Mesh{1}));

    varve_component_desc other{};
    other.name = "Ping";
    other.size = 64;
    varve_register(raw, &other);
    CHECK_FAILS(world, VARVE_ERR_MISMATCH, "'Ping' is registered with another size", world.spawn(Ping{}));
    varve_world_destroy(raw);
}

TEST(types, an_unregistered_type_registers_again) {
    varve::world world;
    const varve::entity e = world.spawn(Health{1}, Position{});
    CHECK(world.unregister<Health>() && !e.has<Health>() && e.set(Health{2}) && e.get<Health>().points == 2);
    CHECK(varve_unregister(world.raw(), world.component<Position>()) == VARVE_OK && e.set(Position{5, 6}));
}

TEST(types, first_use_in_an_observer) {
    varve::world world;
    varve::query<const Note> notes;
    const varve::observer observer = world.on_add([&](varve::entity e, const Health &) {
        int visits = 0;
        notes = world.query<const Note>();
        CHECK(!e.has<Note>() && !world.try_resource<Note>() && notes.count() == 0);
        world.each([&](const Hidden &) { visits += 100; });
        world.each([&](varve::any<Hidden>) { visits += 100; });
        world.each<varve::without<Hidden>>([&](const Health &, Bare *bare) { visits += bare ? 100 : 1; });
        CHECK(visits == 1);
        const varve::entity note = world.spawn(Note{std::string(50, 'n'), e}, Mesh{7});
        CHECK(e.set(Note{"see", note}) && e.add<Velocity>() && e.remove<Renamed>() && world.send(Ping{5}));
    });
    const varve::entity e = world.spawn(Health{});
    const varve::entity note = world.entity(e.get<Note>().about);
    CHECK(note.get<Note>().about == e && note.get<Mesh>().buffer.value() == 7 && e.get<Velocity>().y == 2);
    CHECK(world.events<Ping>()[0].number == 5 && notes.count() == 2 && world.validate());
}

TEST(types, first_use_in_a_staging_world) {
    for (const bool both_meet_new_types : {false, true}) {
        varve::world world;
        const varve::entity_id old = world.spawn(Position{1, 1}, Mesh{1});
        int arrivals = 0;
        const varve::observer observer = world.on_add([&](const Position &) { arrivals++; });
        varve::world staging = varve::world::like(world);
        std::thread loader([&] {
            const varve::entity e = staging.spawn(Position{2, 2}, Health{2}, Mesh{2});
            CHECK(staging.spawn(Note{std::string(50, 'n'), e}).set_name("note") &&
                  staging.set_resource(Mesh{3}));
        });
        CHECK(!both_meet_new_types || world.entity(old).set(Velocity{}, Note{"old", {}}));
        loader.join();
        const uint64_t checksum = world.checksum(), staged = staging.checksum();

        CHECK(world.swap_contents(staging) && world.checksum() == staged && staging.checksum() == checksum);
        const varve::entity e = world.entity(world.find("note").get<Note>().about);
        CHECK(e.get<Health>().points == 2 && e.get<Mesh>().buffer.value() == 2 && arrivals == 0);
        CHECK(world.resource<Mesh>().buffer.value() == 3 && !staging.try_resource<Mesh>());
        CHECK(staging.entity(old).get<Mesh>().buffer.value() == 1 && world.validate() && staging.validate());
    }
}

TEST(types, a_module_takes_its_lambdas_with_it) {
    varve::world world;
    int step = 1;
    varve_module_desc module{};
    module.name = "game";
    module.user = &step;
    module.setup = [](varve_world *raw, void *user) {
        const varve::world_ref here(raw);
        const int amount = *static_cast<int *>(user);
        here.system("heal",
                    [witness = counted(amount)](Health &health) { health.points += witness.value(); });
        here.on_add([witness = counted()](const Health &) {}).keep();
        return amount > 0;
    };
    CHECK(world.call(varve_module_load, &module, nullptr));
    const varve::entity e = world.spawn(Health{0});
    CHECK(world.step(1));
    step = 10;
    CHECK(world.call(varve_module_load, &module, nullptr) && counted::alive() == 2 && world.step(1));
    step = 0;
    CHECK_FAILS(world, VARVE_ERR_ARGUMENT, "returned false", world.call(varve_module_load, &module, nullptr));
    CHECK(counted::alive() == 2 && world.step(1) && e.get<Health>().points == 21);
    CHECK(world.call(varve_module_unload, "game") && counted::alive() == 0);
}
