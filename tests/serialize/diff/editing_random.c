/* An editor's random session of names, prefabs, groups and hierarchy, with diffs applied whole and in part.
 */
#include "tests/serialize/diff/expect.h"
#include "tools/demo/random.h"

#include <string.h>

enum {
    SLOTS = 14,
    KINDS = 5,
    ROUNDS = 150,
    MOST_ENTRIES = 512
};

static const char *const names[] = {"door", "lamp", "hall"};

typedef struct editor {
    varve_world *world;
    demo_random random;
    varve_component kinds[KINDS]; /* a base, two members of it, and two of the first member */
} editor;

static uint32_t below(editor *e, uint32_t limit) {
    return demo_random_below(&e->random, limit);
}

static varve_entity any_entity(editor *e) {
    return varve_entity_at(e->world, 1 + below(e, SLOTS));
}

/* Many of these are refused, which is as good as any other outcome. */
static void edit(editor *e) {
    varve_world *world = e->world;
    const varve_entity entity = any_entity(e), other = any_entity(e);
    const varve_component kind = e->kinds[below(e, KINDS)], old_kind = e->kinds[below(e, KINDS)];
    const int32_t value = (int32_t)below(e, 3);
    const bool has_room = varve_entity_count(world) < SLOTS;
    switch (entity ? below(e, 11) : 0) {
    case 0:
        (void)(has_room && varve_create(world));
        break;
    case 1:
        varve_destroy(world, entity);
        break;
    case 2:
        varve_set_name(world, entity, below(e, 4) ? names[value] : NULL);
        break;
    case 3:
        varve_set_parent(world, entity, other);
        break;
    case 4:
        varve_insert_before(world, entity, other);
        break;
    case 5:
        varve_set_prefab(world, entity, value > 0);
        break;
    case 6:
        (void)(has_room && varve_instantiate(world, entity, other));
        break;
    case 7:
        varve_remove(world, entity, kind);
        break;
    case 8:
        varve_reshape(world, entity, &(varve_value){kind, &value}, 1, &old_kind, 1);
        break;
    default:
        varve_set(world, entity, kind, &value);
    }
}

static varve_entity search(const varve_world *world, const varve_entity *parent, const char *name) {
    varve_entity entity = varve_next_entity(world, 0);
    while (entity && !(varve_name(world, entity) && strcmp(varve_name(world, entity), name) == 0 &&
                       (!parent || varve_parent(world, entity) == *parent))) {
        entity = varve_next_entity(world, entity);
    }
    return entity;
}

static void check_world(varve_world *world) {
    CHECK_VALID(world);
    for (size_t i = 0; i < LENGTH(names); i++) {
        CHECK_EQ(varve_find(world, names[i]), search(world, NULL, names[i]));
        varve_entity parent = 0;
        do {
            CHECK_EQ(varve_find_child(world, parent, names[i]), search(world, &parent, names[i]));
        } while ((parent = varve_next_entity(world, parent)));
    }
}

/* Returns whether the entries were applied. */
static bool apply_some(editor *e, const varve_snapshot *target) {
    const uint64_t checksum = varve_checksum(e->world, 0);
    varve_diff *diff = varve_diff_from_world(e->world, target, 0);
    size_t chosen[MOST_ENTRIES], count = 0;
    for (size_t i = 0; i < varve_diff_count(diff) && i < MOST_ENTRIES; i++) {
        chosen[count] = i;
        count += below(e, 5) > 0;
    }
    const bool applied = varve_diff_apply(e->world, diff, chosen, count, 0) == VARVE_OK;
    if (!applied) {
        CHECK(strstr(varve_last_error(e->world)->message, "cannot apply '") != NULL);
        CHECK_EQ(varve_checksum(e->world, 0), checksum);
    }
    varve_diff_destroy(diff);
    return applied;
}

static void apply_the_rest(varve_world *world, const varve_snapshot *target, uint64_t target_checksum) {
    varve_diff *diff = varve_diff_from_world(world, target, 0);
    CHECK_EQ(varve_diff_count(diff) == 0, varve_checksum(world, 0) == target_checksum);
    CHECK_OK(world, varve_diff_apply_all(world, diff, 0));
    varve_diff_destroy(diff);
    diff = varve_diff_from_world(world, target, 0);
    CHECK_EQ(varve_diff_count(diff) == 0, varve_checksum(world, 0) == target_checksum);
    for (size_t i = 0; i < varve_diff_count(diff); i++) {
        const varve_diff_kind kind = varve_diff_at(diff, i)->kind;
        CHECK(kind == VARVE_DIFF_ROW_ORDER || kind == VARVE_DIFF_FUTURE);
    }
    varve_diff_destroy(diff);
}

static void edit_a_little(editor *e) {
    for (uint32_t left = below(e, 12); left > 0; left--) {
        edit(e);
    }
    check_world(e->world);
}

WORLD_TEST(diff_apply, keeps_names_prefabs_and_groups_right_whatever_is_chosen) {
    static const char *const kinds[KINDS][2] = {
        {"Light", NULL}, {"Spot", "Light"}, {"Area", "Light"}, {"Beam", "Spot"}, {"Torch", "Spot"}};
    editor e = {.world = f->world, .random = {f->chunk_size}};
    for (size_t i = 0; i < KINDS; i++) {
        e.kinds[i] = varve_register(
            e.world,
            &(varve_component_desc){.name = kinds[i][0], .base = kinds[i][1], .size = sizeof(int32_t)});
    }
    size_t applied = 0, revived = 0;
    for (int round = 0; round < ROUNDS; round++) {
        check_context("round %d", round);
        edit_a_little(&e);
        const uint64_t checksum = varve_checksum(e.world, 0);
        const varve_entity root = any_entity(&e);
        varve_snapshot *target = take(e.world);
        if (root && below(&e, 3) == 0) {
            CHECK_OK(e.world, varve_destroy(e.world, root));
            check_world(e.world);
            CHECK_OK(e.world, varve_revive_subtree(e.world, target, root));
            revived++;
        }
        edit_a_little(&e);
        applied += apply_some(&e, target);
        check_world(e.world);
        apply_the_rest(e.world, target, checksum);
        check_world(e.world);
        if (below(&e, 4) == 0) {
            edit_a_little(&e);
            CHECK_OK(e.world, varve_snapshot_restore(e.world, target, below(&e, 2) * VARVE_RESTORE_RETIRE));
        }
        varve_snapshot_destroy(target);
    }
    CHECK(revived > 0 && applied > 0 && applied < ROUNDS);
}
