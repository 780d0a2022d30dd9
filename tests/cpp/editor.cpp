/* The calls of editor.hpp, and the levels of json.hpp. */
#include "harness.hpp"

#include <varve/editor.hpp>
#ifdef VARVE_TEST_JSON
#include <varve/json.hpp>
#endif

#include <cstdio>
#include <string>
#include <thread>
#include <vector>

namespace {

struct Sign {
    std::string text;
    std::vector<std::string> tags;
};
VARVE_REFLECT(Sign, text, tags);

struct Lever {
    varve::reference<VARVE_CLEANUP_NULL> door;
};
VARVE_REFLECT(Lever, door);

/* A prefab with a door, and a scene with two instances of it. */
struct keep {
    keep() {
        CHECK(varve::prefabs_open(world) && door.set_name("door") && door.set_parent(tower));
        CHECK(tower.set_prefab_root() && world.set_scene_root(level));
        gate = varve::instantiate_linked(tower, level);
        north = varve::instantiate_linked(tower, level);
        CHECK(gate.parent() == level && gate.set_name("gate"));
    }

    varve::world world;
    varve::entity tower = world.spawn(Health{}, Sign{"tower", {"stone"}});
    varve::entity door = world.spawn(Health{10});
    varve::entity level = world.spawn();
    varve::entity gate, north;
};

} // namespace

TEST(editor, an_instance_follows_its_prefab_but_for_its_overrides) {
    keep k;
    varve::undo_stack undo(k.world);
    const varve_undo_state saved = undo.current();
    k.gate.mut<Sign>().text = "the main gate";
    k.tower.mut<Sign>() = {"turret", {"wood"}};
    CHECK(varve::update_instances(k.world) && undo.commit("edit") && undo.current().id != saved.id);
    CHECK(k.gate.get<Sign>().text == "the main gate" && k.gate.get<Sign>().tags[0] == "wood");
    CHECK(k.north.get<Sign>().text == "turret");
    CHECK(varve::apply_overrides(k.gate, "Sign.text") && k.north.get<Sign>().text == "the main gate");
    CHECK(undo.commit("apply") && undo.seek(saved) && k.north.get<Sign>().text == "tower");

    const varve::entity part = k.gate.find_path("door"), variant = varve::create_variant(k.tower);
    CHECK(varve::instance_source(part) == k.door && varve::instance_root(part) == k.gate);
    CHECK(variant.has<varve::prefab>() && varve::instance_source(variant) == k.tower);
    CHECK(varve::unpack_instance(k.gate) && !varve::instance_root(part) && !varve::instance_source({}));
}

TEST(editor, a_list_of_overrides_is_a_copy) {
    keep k;
    const varve::entity part = k.gate.find_path("door");
    k.gate.mut<Sign>().text = "gate";
    part.mut<Health>().points = 1;
    k.north.set(Position{});
    const varve::override_list all = varve::overrides_of(k.gate);
    CHECK(varve::overrides_of(k.north)[0].kind == VARVE_OVERRIDE_ADDED);
    CHECK(all.size() == 2 && all[1].entity == part && all[1].source == k.door);
    CHECK(all[1].component.id == k.world.component<Health>().id &&
          varve::overrides_of(k.gate, "Health").empty());
    CHECK_TEXT(all[0].path, "Sign.text");
    for (const varve::instance_override &one : all) {
        CHECK(varve::revert_overrides(one.entity, one.path));
    }
    CHECK(varve::overrides_of(k.gate).empty() && part.get<Health>().points == 10);
    CHECK_FAILS(k.world, VARVE_ERR_MISSING, "did you mean", varve::overrides_of(k.gate, "Sign.txet").size());
}

TEST(editor, a_list_with_no_memory_is_a_failure) {
    keep k;
    CHECK(k.world.spawn_many(20, Lever{k.gate}) && k.gate.referrers<Lever>().size() == 20);
    fail_next_array();
    CHECK_FAILS(k.world, VARVE_ERR_MEMORY, "for a list", k.gate.referrers<Lever>().size());
    CHECK(k.gate.set(Health{1}));
    fail_next_array();
    CHECK_FAILS(k.world, VARVE_ERR_MEMORY, "for a list", varve::overrides_of(k.gate).size());
    CHECK(varve::play_start(k.world));
    fail_next_array();
    CHECK_FAILS(k.world, VARVE_ERR_MEMORY, "for a list",
                varve::play_stop_keeping(k.world, [](const varve_diff_entry &) { return true; }));
    CHECK(varve::play_inspect(k.world).mode == VARVE_PLAYING);
}

TEST(editor, structural_calls_are_refused_in_a_loop) {
    keep k;
    const varve_id id = varve::ensure_id(k.gate);
    const size_t count = k.world.entity_count();
    CHECK(k.world.each([&](const Sign &) {
        CHECK_FAILS(k.world, VARVE_ERR_BUSY, "inside `each`", varve::instantiate_linked(k.tower));
        CHECK_FAILS(k.world, VARVE_ERR_BUSY, "inside `each`", varve::revert_overrides(k.gate));
        CHECK_FAILS(k.world, VARVE_ERR_BUSY, "inside `each`", varve::stream_unload(k.gate));
        CHECK_FAILS(k.world, VARVE_ERR_BUSY, "inside `each`", varve::ensure_id(k.north));
        CHECK_FAILS(k.world, VARVE_ERR_BUSY, "inside `each`", varve::play_start(k.world));
        CHECK(varve::ensure_id(k.gate) == id && varve::find_id(k.world, id) == k.gate);
    }));
    CHECK(k.world.entity_count() == count && varve::id_of(k.north) == 0);
    CHECK(fails([] { return varve::instantiate_linked({}); }) &&
          fails([] { return varve::stream_capture({}); }));
    CHECK(fails([] { return varve::play_stop_keeping({}, [](const varve_diff_entry &) { return true; }); }));
}

TEST(editor, play_keeps_the_chosen_changes) {
    keep k;
    const auto health = [&] { return k.north.get<Health>().points; };
    CHECK(k.world.system("decay", [](Health &each) { each.points--; }) && varve::play_start(k.world));
    CHECK(varve::play_advance(k.world, 1) && varve::play_pause(k.world) && varve::play_advance(k.world, 1));
    CHECK(varve::play_step(k.world, 1) && health() == 98 && varve::play_rewind(k.world, 2) &&
          health() == 100);
    CHECK(varve::play_seek(k.world, 1) && health() == 99 && varve::play_resume(k.world));
    k.gate.mut<Sign>().text = "tuned";
    CHECK(varve::play_stop_keeping(
        k.world, [&](const varve_diff_entry &entry) { return entry.entity == k.gate.raw(); }));
    CHECK(k.gate.get<Sign>().text == "tuned" && k.gate.get<Health>().points == 99 && health() == 100);

    CHECK(varve::play_start(k.world) && k.gate.set(Health{5}) && k.north.set(Health{6}));
    const varve::diff changes = varve::play_changes(k.world);
    const std::vector<size_t> last{changes.size() - 1};
    CHECK_TEXT(changes.text<std::string>(last[0]), "6 Health.points 100 -> 6");
    CHECK(varve::play_stop_keeping(k.world, changes, last) && health() == 6 &&
          k.gate.get<Health>().points == 99);
    CHECK(varve::play_start(k.world) && k.north.destroy() && varve::play_stop(k.world) && health() == 6);
    CHECK_FAILS(k.world, VARVE_ERR_MISSING, "play", varve::play_changes(k.world));
}

TEST(editor, a_subtree_streams_out_and_in) {
    keep k;
    const varve::entity part = k.gate.find_path("door"), guard = k.world.spawn(Lever{part});
    const temporary_file file;
    k.gate.mut<Sign>().text = "gate";
    CHECK(varve::stream_capture(k.gate).write(file) && varve::stream_unload(k.gate) && varve::is_away(part));
    CHECK_GIVES_UP(k.world, VARVE_ERR_MISSING, "is away (not loaded)", part.get<Health>());
    const varve::content cell = varve::content::read(file);
    CHECK(varve::stream_load(k.world, cell) && part.get<Health>().points == 10);

    CHECK(varve::stream_unload(part.parent()));
    varve::loader loader(k.world);
    std::thread([&] { CHECK(loader.prepare(cell)); }).join();
    while (loader.remaining() > 0) {
        CHECK(loader.commit(1));
    }
    CHECK(guard.get<Lever>().door == part && part.parent().get<Sign>().text == "gate" && k.world.validate());

    loader = varve::loader(k.world);
    k.world = varve::world();
    CHECK(fails([&] { return loader.prepare(cell); }) && fails([&] { return loader.commit(); }));
}

TEST(editor, a_call_with_no_world_says_why_it_failed) {
    const temporary_file empty;
    varve_error why{};
    CHECK(fails([&] { return varve::content::read(empty, {}, &why); }) && why.status == VARVE_ERR_FORMAT);
    why = {};
    CHECK(fails([&] { return varve::diff({}, {}, 0, &why); }) && why.status == VARVE_ERR_ARGUMENT);
}

#if VARVE_DETAIL_THROWS
TEST(editor, exceptions_come_out_of_its_calls) {
    keep k;
    const varve::observer watcher = k.world.on_enter([](const Sign &) { throw mishap{3}; });
    CHECK(mishap_from([&] { varve::instantiate_linked(k.tower); }) == 3 && k.world.validate());

    const varve::snapshot before = k.world.snapshot();
    k.level.set(counted(4));
    const varve::snapshot after = k.world.snapshot();
    counted::fail_copy(1);
    CHECK(mishap_from([&] { return varve::diff(before, after); }) == 4);
}
#endif

#ifdef VARVE_TEST_JSON
namespace {

/* The file of a prefab in the temporary folder. */
struct prefab_file {
    ~prefab_file() {
        std::remove(path.c_str());
    }

    temporary_file stem;
    std::string path = std::string(stem.path) + ".json";
    std::string name = path.substr(path.rfind('/') + 1, path.rfind('.') - path.rfind('/') - 1);
    std::string folder = path.substr(0, path.rfind('/'));
};

} // namespace

TEST(editor, a_level_finds_its_prefabs_in_a_folder) {
    keep k;
    const prefab_file prefab;
    const temporary_file level;
    k.gate.mut<Health>().points = 20;
    CHECK(!*varve::prefab_name(k.tower) && varve::set_prefab_name(k.tower, prefab.name));
    CHECK(varve::save_level(k.tower, prefab.path) && varve::save_level(k.world, level));

    varve::world other;
    CHECK(other.spawn(Position{}) && varve::prefabs_open_json(other, std::string(prefab.folder)));
    CHECK(varve::load_level<Health, Sign>(other, level) && other.count<Position>() == 0);
    const varve::entity gate = varve::find_id(other, varve::id_of(k.gate));
    CHECK(gate.get<Health>().points == 20 && gate.get<Sign>().text == "tower");
    CHECK_TEXT(varve::prefab_name(varve::load_prefab(other, prefab.name)), prefab.name);

    /* The prefab changes on disk. */
    k.tower.mut<Sign>().text = "turret";
    CHECK(k.door.destroy() && varve::write_json(varve::stream_capture(k.tower), prefab.path));
    varve_stream_desc desc{};
    desc.prune = VARVE_PRUNE_BELOW;
    CHECK(varve::stream_load(other, varve::read_json(other, prefab.path), desc) &&
          varve::update_instances(other));
    CHECK(gate.get<Sign>().text == "turret" && !gate.find_path("door") && varve::read_json(level));

    CHECK_FAILS(other, VARVE_ERR_IO, "no such prefab.json", varve::load_prefab(other, "no such prefab"));
    CHECK_FAILS(other, VARVE_ERR_ARGUMENT, "leads out", varve::load_prefab(other, "../tower"));
    CHECK_FAILS(other, VARVE_ERR_FORMAT, "line 1", varve::read_json(other, prefab.stem));
    CHECK(varve::prefabs_open_json(other, std::string(5000, 'x')));
    CHECK_FAILS(other, VARVE_ERR_LIMIT, "too long", varve::load_prefab(other, "tower"));
}

TEST(editor, play_is_not_saved_over_the_level) {
    keep k;
    const temporary_file level;
    CHECK(varve::play_start(k.world));
    CHECK_FAILS(k.world, VARVE_ERR_BUSY, "stop play first", varve::save_level(k.world, level));
    CHECK(varve::play_stop(k.world) && varve::save_level(k.world, level));
}

TEST(editor, opening_a_folder_of_prefabs_survives_having_no_memory) {
    for (size_t nth = 1, is_open = 0; !is_open; nth++) {
        scarce_memory memory;
        const varve::world world(memory.desc());
        memory.until_failure = nth;
        is_open = !fails([&] { return varve::prefabs_open_json(world, "prefabs"); });
        CHECK(is_open ? nth > 2 : world.last_error().status == VARVE_ERR_MEMORY);
    }
}
#endif
