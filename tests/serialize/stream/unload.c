/* Streaming a subtree out and in, and what becomes of the references across its edge. */
#include "tests/serialize/stream/cells.h"
#include "tests/support/dialogue.h"
#include "tests/support/theatre.h"

enum {
    CELL = 1,
    DOOR,
    CRATE,
    HERO,
    KEY,
    TOWN
};

/* A cell with a door and a crate. The hero aims at the door, the key is owned by it, and it aims at the town.
 */
typedef struct map {
    cell_types types;
    varve_entity cell, door, crate, hero, key, town;
} map;

static map make_map(fixture *f) {
    varve_world *world = f->world;
    map m = {.types = cells_register(world), .cell = cells_make(f, CELL, 0)};
    m.door = cells_make(f, DOOR, m.cell);
    m.crate = cells_make(f, CRATE, m.cell);
    m.hero = cells_make(f, HERO, 0);
    m.key = cells_make(f, KEY, 0);
    m.town = cells_make(f, TOWN, 0);
    varve_entity stops[] = {m.town, m.door};
    CHECK_OK(world, varve_set(world, m.hero, f->target, &m.door));
    CHECK_OK(world, varve_set(world, m.hero, m.types.route, &(Route){{stops, LENGTH(stops), 0}}));
    CHECK_OK(world, varve_set(world, m.key, m.types.owner, &m.door));
    CHECK_OK(world, varve_set(world, m.door, f->target, &m.town));
    CHECK_OK(world, varve_set(world, m.crate, f->target, &m.door));
    return m;
}

static void check_joined(const fixture *f, varve_world *world, cell_types types) {
    const varve_entity door = varve_find_id(world, DOOR), hero = varve_find_id(world, HERO);
    const Route *route = varve_get(world, hero, types.route);
    CHECK(door && !varve_is_away(world, door) && !varve_has(world, door, VARVE_DISABLED));
    CHECK_EQ(varve_parent(world, door), varve_find_id(world, CELL));
    CHECK_EQ(varve_next_sibling(world, door), varve_find_id(world, CRATE));
    CHECK_EQ(cells_target(world, hero, f->target), door);
    CHECK_EQ(cells_target(world, varve_find_id(world, KEY), types.owner), door);
    CHECK_EQ(cells_target(world, varve_find_id(world, CRATE), f->target), door);
    CHECK_EQ(cells_target(world, door, f->target), varve_find_id(world, TOWN));
    CHECK(route->stops.count == 2 && ((const varve_entity *)route->stops.items)[1] == door);
    CHECK_EQ(varve_referrers(world, door, (varve_component){0}, NULL, 0), 2);
    CHECK_EQ(varve_entity_count(world), 6);
}

WORLD_TEST(unload, keeps_references_and_runs_no_policy) {
    const map m = make_map(f);
    varve_content *cell = cells_save(f->world, m.cell, 0);
    CHECK_OK(f->world, varve_set(f->world, m.door, f->buffer, NULL));
    CHECK_OK(f->world, varve_stream_unload(f->world, m.cell));
    CHECK_VALID(f->world);
    CHECK(!varve_is_alive(f->world, m.cell) && !varve_is_alive(f->world, m.crate));
    CHECK(varve_is_away(f->world, m.door) && !varve_is_away(f->world, m.key) &&
          varve_is_alive(f->world, m.key));
    CHECK(!varve_has(f->world, m.door, f->health) && !varve_has(f->world, m.door, f->buffer));
    CHECK(varve_has(f->world, m.door, VARVE_DISABLED) && !varve_parent(f->world, m.door));

    CHECK_OK(f->world, varve_stream_load(f->world, cell, NULL));
    CHECK_EQ(varve_find_id(f->world, DOOR), m.door);
    check_joined(f, f->world, m.types);
    varve_content_destroy(cell);
}

WORLD_TEST(unload, destroying_an_entity_that_is_away_runs_the_policies) {
    const map m = make_map(f);
    CHECK_OK(f->world, varve_stream_unload(f->world, m.cell));
    CHECK_OK(f->world, varve_destroy(f->world, m.door));
    CHECK(!varve_is_alive(f->world, m.key));
    CHECK_EQ(((const Route *)varve_get(f->world, m.hero, m.types.route))->stops.count, 1);
}

WORLD_TEST(unload, a_resource_keeps_an_entity_away_and_a_local_component_does_not) {
    const varve_component pick =
        VARVE_COMPONENT_WITH(f->world, VARVE_LOCAL, Owner, VARVE_FIELD(Owner, entity, VARVE_ENTITY));
    const varve_entity cell = cells_make(f, CELL, 0), door = cells_make(f, DOOR, cell);
    const varve_entity hero = cells_make(f, HERO, 0);
    CHECK_OK(f->world, varve_set(f->world, hero, pick, &cell));
    CHECK_OK(f->world, varve_resource_set(f->world, f->target, &door));
    CHECK_OK(f->world, varve_stream_unload(f->world, cell));
    CHECK(varve_is_away(f->world, door) && !varve_is_alive(f->world, cell));

    CHECK_OK(f->world, varve_resource_remove(f->world, f->target, NULL));
    CHECK_OK(f->world, varve_stream_unload(f->world, hero));
    CHECK_EQ(varve_entity_count(f->world), 0);
}

WORLD_TEST(unload, references_survive_a_save_into_a_world_that_never_streamed) {
    const map m = make_map(f);
    varve_world *other = fixture_twin(f);
    varve_content *cell = cells_save(f->world, m.cell, VARVE_SAVE_LEVEL);
    varve_bytes save = {0};
    CHECK_OK(f->world, varve_stream_unload(f->world, m.cell));
    CHECK_OK(f->world, varve_save_memory(f->world, &save, NULL));
    CHECK_OK(other, varve_load_memory(other, save.data, save.size, NULL));
    CHECK(varve_is_away(other, varve_find_id(other, DOOR)));
    CHECK_OK(other, varve_stream_load(other, cell, NULL));
    check_joined(f, other, m.types);
    varve_bytes_release(&save);
    varve_content_destroy(cell);
    varve_world_destroy(other);
}

WORLD_TEST(unload, is_one_step_of_an_undo_stack) {
    const map m = make_map(f);
    varve_content *cell = cells_save(f->world, m.cell, 0);
    varve_undo_stack *undo = varve_undo_create(f->world, NULL);
    CHECK_OK(f->world, varve_stream_unload(f->world, m.cell));
    CHECK_OK(f->world, varve_undo_commit(undo, "unload"));
    CHECK_OK(f->world, varve_undo(undo, 0));
    check_joined(f, f->world, m.types);
    CHECK_OK(f->world, varve_redo(undo, 0));
    CHECK(varve_is_away(f->world, m.door));
    CHECK_OK(f->world, varve_stream_load(f->world, cell, NULL));
    CHECK_OK(f->world, varve_undo_commit(undo, "load"));
    check_joined(f, f->world, m.types);
    CHECK_OK(f->world, varve_undo(undo, 0));
    CHECK(varve_is_away(f->world, cells_target(f->world, m.hero, f->target)));
    varve_undo_destroy(undo);
    varve_content_destroy(cell);
}

WORLD_TEST(unload, an_outsider_gets_an_id_and_nothing_else_of_it_is_saved) {
    const cell_types types = cells_register(f->world);
    const varve_entity cell = varve_create(f->world), town = varve_create(f->world);
    CHECK_OK(f->world, varve_set(f->world, cell, f->target, &town));
    CHECK_OK(f->world, varve_set(f->world, town, types.route, NULL));
    CHECK_OK(f->world, varve_set(f->world, town, types.lamp, NULL));
    CHECK_OK(f->world, varve_toggle(f->world, town, types.lamp, false));
    varve_content *content = cells_save(f->world, cell, 0);
    const varve_content_view *view = varve_content_inspect(content);
    CHECK(varve_id_of(f->world, cell) && varve_id_of(f->world, town));
    CHECK(view->entity_count == 2 && view->sparse_count == 1 && view->off_count == 0);
    CHECK(varve_content_get(content, 1, "varve.Away").type != NULL);
    varve_content_destroy(content);
}

WORLD_TEST(unload, refuses_what_would_lose_a_cell_or_its_references) {
    const map m = make_map(f);
    varve_world *world = f->world;
    varve_content *cell = cells_save(world, m.cell, 0);
    CHECK_FAILS(world, varve_content_load(world, cell, NULL), VARVE_ERR_EXISTS, "varve_stream_load");
    CHECK_REFUSED(world, varve_stream_capture(world, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES}),
                  VARVE_ERR_ARGUMENT, "streaming");
    CHECK_REFUSED(world, varve_stream_capture(world, &(varve_save_desc){.root_count = 1}), VARVE_ERR_ARGUMENT,
                  "roots");
    varve_content *plain =
        varve_content_capture(world, &(varve_save_desc){.roots = &m.cell, .root_count = 1});
    CHECK_OK(world, varve_stream_unload(world, m.cell));
    CHECK_REFUSED(world, varve_stream_capture(world, &(varve_save_desc){.roots = &m.door, .root_count = 1}),
                  VARVE_ERR_MISSING, "is away");
    CHECK_REFUSED(world, varve_stream_capture(world, &(varve_save_desc){.roots = &m.cell, .root_count = 1}),
                  VARVE_ERR_STALE, "alive");
    CHECK_FAILS(world, varve_stream_unload(world, m.cell), VARVE_ERR_STALE, "alive");
    CHECK_FAILS(world, varve_content_load(world, plain, NULL), VARVE_ERR_EXISTS, "0000000000000002");
    varve_content_destroy(plain);
    CHECK(varve_stream_unload(NULL, 1) == VARVE_ERR_ARGUMENT && !varve_stream_capture(NULL, NULL));
    CHECK(!varve_is_away(NULL, 1));
    varve_content_destroy(cell);
}

WORLD_TEST(unload, changes_nothing_without_memory) {
    const map m = make_map(f);
    const uint64_t before = varve_checksum(f->world, 0);
    varve_content *cell = NULL;
    for (size_t nth = 1; !cell; nth++) {
        counter_fail_from(&f->memory, nth);
        cell = varve_stream_capture(f->world, &(varve_save_desc){.roots = &m.cell, .root_count = 1});
        CHECK(counter_recover(&f->memory) > 0 || cell);
    }
    for (size_t nth = 1;; nth++) {
        CHECK_EQ(varve_checksum(f->world, 0), before);
        counter_fail_from(&f->memory, nth);
        const varve_status status = varve_stream_unload(f->world, m.cell);
        counter_recover(&f->memory);
        if (status == VARVE_OK) {
            break;
        }
        CHECK_FAILED(f->world, status, VARVE_ERR_MEMORY, "memory");
        CHECK_VALID(f->world);
    }
    const uint64_t unloaded = varve_checksum(f->world, 0);
    for (size_t nth = 1;; nth++) {
        CHECK_EQ(varve_checksum(f->world, 0), unloaded);
        counter_fail_at(&f->memory, nth);
        const varve_status status = varve_stream_load(f->world, cell, NULL);
        counter_recover(&f->memory);
        if (status == VARVE_OK) {
            break;
        }
        CHECK_FAILED(f->world, status, VARVE_ERR_MEMORY, "memory");
    }
    check_joined(f, f->world, m.types);
    varve_content_destroy(cell);
}

DIALOGUE_TEST(unload, restores_references_in_a_list_with_an_adapter) {
    const varve_entity hero = cells_make(f, HERO, 0), cell = cells_make(f, CELL, 0);
    dialogue_put(type, f->world, cell, 5, hero);
    dialogue_put(type, f->world, hero, 5, cell);
    varve_content *content = cells_save(f->world, cell, 0);
    CHECK_OK(f->world, varve_stream_unload(f->world, cell));
    CHECK(varve_is_away(f->world, cell));
    cells_load(f->world, content, NULL, 1);
    const Dialogue *value = varve_get(f->world, cell, dialogue);
    CHECK(dialogue_number(value) == 5 && value->replies.count > 0);
    CHECK_EQ(value->replies.items[0].speaker, hero);
    varve_content_destroy(content);
}

SCENE_TEST(unload, a_scene_sees_entities_leave_and_come_but_not_a_reload) {
    const varve_entity door = theatre_cast(t, "door", "A", t->root);
    const varve_stream_desc desc = {.parent = t->root};
    CHECK_OK(world, varve_set(world, t->root, f->target, &door));
    varve_content *content = cells_save(world, door, VARVE_SAVE_LEVEL);
    theatre_take(t);
    CHECK_OK(world, varve_stream_unload(world, door));
    CHECK_SCRIPT(t, "-door.A");
    CHECK_OK(world, varve_stream_load(world, content, &desc));
    CHECK_SCRIPT(t, "+door.A");
    CHECK_OK(world, varve_stream_load(world, content, &desc));
    CHECK_SCRIPT(t, "");
    varve_content_destroy(content);
}

WORLD_TEST(unload, a_load_straight_from_a_file_renews_ids_unless_an_entity_is_away) {
    varve_world *world = f->world;
    const varve_entity hero = cells_make(f, HERO, 0), door = cells_make(f, DOOR, 0);
    varve_bytes file = {0};
    CHECK_OK(world, varve_save_memory(world, &file, NULL));
    CHECK_OK(world, varve_load_memory(world, file.data, file.size, NULL));
    CHECK(varve_entity_count(world) == 4 && varve_find_id(world, HERO) == hero);

    CHECK_OK(world, varve_set(world, hero, f->target, &door));
    varve_content *content = cells_save(world, hero, 0);
    CHECK_EQ(varve_content_write_memory(content, &file, NULL, NULL), VARVE_OK);
    CHECK_FAILS(world, varve_load_memory(world, file.data, file.size, NULL), VARVE_ERR_EXISTS, "is away");
    varve_content_destroy(content);
    varve_bytes_release(&file);
}
