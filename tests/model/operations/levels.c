/* Saving whatever a run has made as a level. That gives ids, which the reference does not know, so it is done
 * in copies of the world. */
#include "tests/model/operations.h"

/* A new world that has the content, under handles that follow from the entities' numbers. */
static varve_world *world_with(const varve_world *like, varve_content *content) {
    varve_world *world = varve_world_create(&(varve_world_desc){.like = like});
    CHECK(world && content);
    CHECK_OK(world, varve_content_load(world, content, NULL));
    varve_content_destroy(content);
    return world;
}

/* A level leaves out some resources and the order of rows, and nothing of an entity. */
static void compare_entities(varve_world *world, varve_world *other) {
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    varve_diff *diff = varve_diff_to_world(snapshot, other, VARVE_DIFF_PRESENT);
    CHECK(diff != NULL);
    for (size_t i = 0; i < varve_diff_count(diff); i++) {
        const varve_diff_entry *entry = varve_diff_at(diff, i);
        CHECK(!entry->entity || entry->kind == VARVE_DIFF_ROW_ORDER);
    }
    varve_diff_destroy(diff);
    varve_snapshot_destroy(snapshot);
    for (varve_entity each = 0; (each = varve_next_entity(world, each));) {
        CHECK_EQ(varve_find_id(other, varve_id_of(world, each)), each);
    }
}

static void check_ids_are_apart(varve_world *world) {
    for (varve_entity each = 0; (each = varve_next_entity(world, each));) {
        CHECK_EQ(varve_find_id(world, varve_id_of(world, each)), each);
    }
    CHECK_VALID(world);
}

static void save_as_level(model *m) {
    if (m->scenario.is_editor) {
        return; /* it saves levels of the worlds themselves: see files.c */
    }
    varve_world *direct = m->focus->replicas[DIRECT].world;
    const varve_save_desc as_level = {.flags = VARVE_SAVE_LEVEL};
    varve_world *editor =
        world_with(direct, varve_content_capture(direct, &(varve_save_desc){.flags = VARVE_SAVE_LOSSY}));
    /* No snapshot can hold this type. */
    CHECK_OK(editor, varve_unregister(editor, m->focus->replicas[DIRECT].ids[MOVE_ONLY]));
    const uint64_t checksum = varve_checksum(editor, 0);
    varve_world *game = world_with(direct, varve_content_capture(editor, &as_level));
    CHECK_EQ(varve_checksum(editor, 0), checksum);
    compare_entities(editor, game);

    varve_content *level = varve_content_capture(editor, &as_level);
    const varve_entity first = varve_next_entity(game, 0);
    CHECK_OK(game, varve_content_load(game, level, &(varve_load_desc){.parent = first}));
    CHECK(!first || varve_clone(game, first, 0));
    check_ids_are_apart(game);
    varve_content_destroy(level);
    varve_world_destroy(game);
    varve_world_destroy(editor);
}

const operation level_operations[] = {
    OPERATION(save_as_level, 2, HARMLESS),
    {0},
};
