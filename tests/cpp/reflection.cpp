#include "harness.hpp"
#include "saved_for_c.h"

#ifdef VARVE_TEST_JSON
#include <varve/json.hpp>
#endif

#include <glm/gtc/quaternion.hpp>
#include <glm/mat4x4.hpp>
#include <glm/vec2.hpp>

#include <array>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

struct Dialogue {
    std::string line;
    std::vector<varve::entity_id> listeners;
    float volume = 1;
};
VARVE_REFLECT(Dialogue, line, listeners, volume);

namespace game {

enum class Team : uint8_t {
    red = 1,
    blue = 2
};
VARVE_REFLECT_ENUM(Team, red, blue);

enum Element : uint16_t {
    fire = 1,
    ice = 2
};
VARVE_REFLECT_FLAGS(Element, fire, ice);

enum class Unnamed : int16_t {
};

struct Item {
    std::string name;
    std::optional<varve::entity_id> maker;
};

struct Everything {
    bool flag = false;
    int8_t tiny = 0;
    uint64_t huge = 0;
    double precise = 0;
    Team team = Team::red;
    Element element = fire;
    Unnamed unnamed{};
    char label[8] = {};
    int grid[2][3] = {};
    std::array<Position, 2> corners{};
    std::array<std::string, 2> titles;
    std::array<std::vector<int>, 2> piles;
    std::vector<Item> items;
    std::vector<std::string> words;
    std::vector<std::vector<Team>> rounds;
    std::vector<std::array<float, 2>> pairs;
    std::optional<int> maybe;
    std::optional<std::string> nickname;
    glm::vec3 at{};
    glm::ivec2 cell{};
    glm::quat turn{};
    glm::mat4 transform{};
};

class Secret {
  public:
    int code() const {
        return code_;
    }

    int known = 1;

  private:
    friend VARVE_REFLECT(Secret, known, code_);

    int code_ = 42;
};

struct Engine {
    float speed = 0;
    int cache = -1;
    int gear = 0;
};
VARVE_REFLECT(Engine,
              (speed, varve::range(0, 50), varve::unit("m/s"), varve::description("How fast it goes")),
              (cache, varve::unsaved), (gear, varve::was("ratio")));

struct OnlyOptional {
    std::optional<int> value;
};
VARVE_REFLECT(OnlyOptional, value);

} // namespace game

VARVE_REFLECT(game::Item, name, maker);
VARVE_REFLECT(game::Everything, flag, tiny, huge, precise, team, element, unnamed, label, grid, corners,
              titles, piles, items, words, rounds, pairs, maybe, nickname, at, cell, turn, transform);

namespace {

struct OldWallet {
    int16_t coins;
    std::string owner;
};
VARVE_REFLECT(OldWallet, coins, owner);
VARVE_TRAITS(OldWallet, varve::named("Purse"));

struct Wallet {
    std::string owner;
    std::string greeting;
    int64_t cents = 0;
};

bool to_cents(Wallet &wallet, varve::old_version old) {
    const char *owner = nullptr;
    int coins = 0;
    const bool is_read = old.version() == 0 && old.read("coins", coins) && old.read("owner", owner);
    wallet.cents = coins * int64_t{100};
    wallet.greeting = std::string("Dear ") + (is_read ? owner : "");
    return is_read && coins >= 0;
}

VARVE_REFLECT(Wallet, owner, greeting, cents);
VARVE_TRAITS(Wallet, varve::was("Purse"), varve::version(1), varve::migrate_with<to_cents>());

struct Cached {
    std::string path;
    bool is_loaded = false;
};
VARVE_REFLECT(Cached, path);

struct Camera {
    float zoom;
    int selected;
};
VARVE_REFLECT(Camera, zoom);

template <class T> const varve_field &field_named(varve::world_ref world, const char *name) {
    const varve_component_desc &desc = *varve_describe(world.raw(), world.component<T>());
    const varve_field *field = desc.fields;
    while (std::strcmp(field->name, name) != 0) {
        CHECK(++field < desc.fields + desc.field_count);
    }
    return *field;
}

void fill(varve::world_ref world) {
    const varve::entity smith = world.spawn(game::Team::blue, glm::vec2(1, 2), game::OnlyOptional{3});
    game::Everything all;
    all.flag = true;
    all.tiny = -5;
    all.huge = UINT64_MAX;
    all.precise = 0.1;
    all.element = game::Element(game::fire | game::ice);
    all.unnamed = game::Unnamed{-7};
    std::memcpy(all.label, "label", sizeof "label");
    all.grid[1][2] = 6;
    all.corners[1] = {3, 4};
    all.titles = {"short", std::string(100, 'l')};
    all.piles[1] = {1, 2, 3};
    all.items = {{"sword", smith.id()}, {"stick", std::nullopt}};
    all.words = {"", "two"};
    all.rounds = {{}, {game::Team::blue, game::Team::red}};
    all.pairs = {{{5, 6}}};
    all.nickname = "Nick";
    all.at = {1, 2, 3};
    all.cell = {-1, 1};
    all.turn.w = 0.5f;
    all.transform[3][2] = 9;
    CHECK(smith.set_name("smith") && world.spawn(std::move(all), game::Secret{}).set_name("all"));
}

void check_filled(varve::world_ref world) {
    const varve::entity smith = world.find("smith");
    CHECK(smith.get<game::Team>() == game::Team::blue && smith.get<glm::vec2>().y == 2 &&
          smith.get<game::OnlyOptional>().value == 3);
    CHECK(world.find("all").get<game::Secret>().code() == 42);
    const auto &all = world.find("all").get<game::Everything>();
    CHECK(all.flag && all.tiny == -5 && all.huge == UINT64_MAX && all.precise == 0.1 && all.element == 3);
    CHECK(all.unnamed == game::Unnamed{-7} && all.grid[1][2] == 6 && all.corners[1].y == 4);
    CHECK_TEXT(all.label, "label");
    CHECK(all.titles[1] == std::string(100, 'l') && all.piles[0].empty() && all.piles[1].size() == 3 &&
          all.words[1] == "two");
    CHECK(all.items.size() == 2 && all.items[0].maker == smith.id() && !all.items[1].maker &&
          all.items[1].name == "stick");
    CHECK(all.rounds[0].empty() && all.rounds[1][0] == game::Team::blue && all.pairs[0][1] == 6);
    CHECK(!all.maybe && all.nickname == "Nick" && all.at.z == 3 && all.cell.x == -1 && all.turn.w == 0.5f &&
          all.transform[3][2] == 9);
}

} // namespace

TEST(reflection, fields_follow_from_members) {
    varve::world world;
    const auto field = [&](const char *name) { return field_named<game::Everything>(world, name); };
    CHECK(field("flag").kind == VARVE_BOOL && field("tiny").kind == VARVE_I8 &&
          field("huge").kind == VARVE_U64);
    CHECK(field("team").kind == VARVE_ENUM && field("element").bit_flags &&
          field("unnamed").kind == VARVE_I16);
    CHECK(field("label").kind == VARVE_TEXT && field("grid").count == 6 &&
          field("titles").kind == VARVE_STRING);
    CHECK(field("words").item_kind == VARVE_STRING && field("maybe").list_adapter->max_count == 1);
    CHECK(field("at").field_count == 3 && field("turn").field_count == 4 && field("transform").count == 4);
    CHECK_TEXT(field("team").enumerators[1].name, "blue");

    const varve_field &speed = field_named<game::Engine>(world, "speed");
    CHECK(speed.min == 0 && speed.max == 50 && field_named<game::Engine>(world, "cache").unsaved);
    CHECK_TEXT(speed.unit, "m/s");
    CHECK_TEXT(speed.description, "How fast it goes");
    CHECK_TEXT(field_named<game::Engine>(world, "gear").was, "ratio");
}

TEST(reflection, every_kind_survives_a_file) {
    varve::world world, loaded;
    fill(world);
    const temporary_file file;
    loaded.spawn(); /* so that handles must be remapped */
    CHECK(world.save(file));
    CHECK(loaded.load<game::Everything, game::Secret, game::Team, glm::vec2, game::OnlyOptional>(file));
    check_filled(loaded);
    CHECK_FAILS(loaded, VARVE_ERR_IO, "no/such", loaded.load("no/such/file"));
}

#ifdef VARVE_TEST_JSON
TEST(reflection, every_kind_survives_json) {
    varve::world world, from_memory, from_file;
    fill(world);
    varve::bytes text;
    const temporary_file file;
    CHECK(varve::save_json(world, text) && std::strstr(text.data(), "\"blue\"") &&
          varve::save_json(world, file));
    CHECK(varve::load_json_memory<game::Everything>(from_memory, text) && varve::load_json(from_file, file));
    check_filled(from_memory);
    check_filled(from_file);
}
#endif

TEST(reflection, loaded_values_wait_for_their_types_first_use) {
    varve::world world, loaded;
    const varve::entity listener = world.spawn(Position{1, 2}, game::Engine{1, 2, 3});
    world.spawn(Dialogue{"hello", {listener}, 0.5f});
    world.set_resource(Health{3});
    varve::bytes file;
    CHECK(world.save(file) && loaded.load_memory(file));
    const varve::snapshot untouched = loaded.snapshot();

    varve::entity_id heard;
    loaded.each([&](varve::entity e, const Dialogue &dialogue) {
        heard = dialogue.listeners.at(0);
        CHECK_FAILS(loaded, VARVE_ERR_BUSY, "'Position' was loaded before its first use", e.has<Position>());
        e.set(Position{5, 6});
    });
    CHECK(loaded.count<Position>() == 2 && loaded.entity(heard).get<Position>().y == 2 &&
          loaded.resource<Health>().points == 3);
    CHECK(loaded.entity(heard).get<game::Engine>().cache == -1 &&
          loaded.entity(heard).get<game::Engine>().gear == 3);
    CHECK(loaded.restore(untouched) && loaded.count<Position>() == 1 && loaded.count<Dialogue>() == 1);
}

TEST(reflection, an_older_version_migrates) {
    varve::world old, now;
    const varve::entity e = old.spawn(OldWallet{3, "Ada"});
    varve::bytes file;
    CHECK(old.save(file) && now.load_memory<Wallet>(file) && now.count<Wallet>() == 1);
    now.each([](const Wallet &wallet) {
        CHECK(wallet.cents == 300 && wallet.owner == "Ada" && wallet.greeting == "Dear Ada");
    });
    CHECK(e.set(OldWallet{-1, ""}) && old.save(file));
    CHECK_FAILS(now, VARVE_ERR_MISMATCH, "Wallet", now.load_memory(file));
}

TEST(reflection, strings_are_hashed_diffed_and_undone) {
    varve::world world;
    const varve::entity npc = world.spawn(Dialogue{"hello", {}, 1}, Cached{"a.png"}, Camera{});
    const uint64_t checksum = world.checksum();
    const varve::snapshot before = world.snapshot();
    varve::undo_stack undo(world);
    npc.mut<Dialogue>().line.reserve(500);
    CHECK(world.checksum() == checksum && !undo.has_edits());

    npc.mut<Dialogue>().line = "bye";
    const varve::diff change(before, world.snapshot());
    CHECK(world.checksum() != checksum && before.checksum() == checksum && change[0].entity == npc.raw());
    CHECK_TEXT(change.text<std::string>(), "1 Dialogue.line \"hello\" -> \"bye\"\n");
    CHECK(undo.commit("reword") && undo.undo() && npc.get<Dialogue>().line == "hello");
    CHECK(world.apply(change) && npc.get<Dialogue>().line == "bye" && undo.discard());

    /* A member that is not reflected lies where padding could, and its edit is not lost. */
    npc.mut<Cached>().is_loaded = true;
    CHECK(undo.has_edits() && undo.commit("load") && !undo.has_edits());
    npc.mut<Camera>().selected = 1;
    CHECK(undo.has_edits() && undo.commit("select") && undo.undo() && npc.get<Camera>().selected == 0);
    CHECK(!varve_describe(world.raw(), world.component<Position>())->destroy);
}

TEST(reflection, state_outside_the_world_goes_along) {
    varve::world world;
    std::string outside = "first";
    CHECK(varve::register_external(
        world, "physics", [&](auto write) { write(outside.data(), outside.size()); },
        [&](varve::span<const char> saved) { outside.assign(saved.begin(), saved.end()); }));
    const varve::snapshot before = world.snapshot();
    outside = "second";
    CHECK(world.checksum() != before.checksum() && world.restore(before) && outside == "first");
}

TEST(reflection, a_file_saved_from_cpp_loads_in_c_and_back) {
    varve::world world, back;
    const varve::entity listener = world.spawn(Position{3, 4});
    world.spawn(Dialogue{"hello from C++", {listener}, 0.5f}).set_name("npc");
    const temporary_file file;
    CHECK(world.save(file) && answer_in_c(file.c_str()) && back.load<Dialogue>(file));
    CHECK_TEXT(back.find("npc").get<Dialogue>().line, "hello from C");
}
