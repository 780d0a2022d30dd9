/* Which siblings a diff says have moved, against a simple reference. */
#include "tests/serialize/diff/expect.h"
#include "tools/demo/random.h"

enum {
    PARENTS = 2,
    MOST_CHILDREN = 400,
    ROUNDS = 400
};

typedef struct siblings {
    varve_entity items[MOST_CHILDREN];
    uint32_t count;
} siblings;

static siblings list_children(const varve_world *world, varve_entity parent) {
    siblings list = {0};
    for (varve_entity child = varve_first_child(world, parent); child;
         child = varve_next_sibling(world, child)) {
        CHECK(list.count < MOST_CHILDREN);
        list.items[list.count++] = child;
    }
    return list;
}

/* The count if it is not there. */
static uint32_t place_in(const siblings *list, varve_entity entity) {
    uint32_t place = 0;
    while (place < list->count && list->items[place] != entity) {
        place++;
    }
    return place;
}

/* Those in both lists, less the longest sequence that they have in common. */
static size_t fewest_moves(const siblings *before, const siblings *after) {
    uint32_t places[MOST_CHILDREN], lengths[MOST_CHILDREN], count = 0, longest = 0;
    for (uint32_t i = 0; i < after->count; i++) {
        places[count] = place_in(before, after->items[i]);
        count += places[count] < before->count;
    }
    for (uint32_t i = 0; i < count; i++) {
        lengths[i] = 1;
        for (uint32_t j = 0; j < i; j++) {
            if (places[j] < places[i] && lengths[j] >= lengths[i]) {
                lengths[i] = lengths[j] + 1;
            }
        }
        longest = lengths[i] > longest ? lengths[i] : longest;
    }
    return count - longest;
}

static size_t count_moves(const varve_diff *diff, varve_entity parent) {
    size_t count = 0;
    for (size_t i = 0; i < varve_diff_count(diff); i++) {
        const varve_diff_entry *entry = varve_diff_at(diff, i);
        count += entry->kind == VARVE_DIFF_REORDERED && entry->after.parent == parent;
    }
    return count;
}

/* Moves a run of children, short or long and near or far, to just before another. */
static void move_run(varve_world *world, demo_random *random, const siblings *list) {
    const uint32_t first = demo_random_below(random, list->count);
    const uint32_t length = 1 + demo_random_below(random, 1U << demo_random_below(random, 6));
    const uint32_t distance = demo_random_below(random, 2U << demo_random_below(random, 8));
    const varve_entity target = list->items[(first + length + distance) % list->count];
    for (uint32_t i = first; i < first + length && i < list->count && list->items[i] != target; i++) {
        CHECK_OK(world, varve_insert_before(world, list->items[i], target));
    }
}

static void edit(varve_world *world, demo_random *random, const varve_entity *parents) {
    const varve_entity parent = parents[demo_random_below(random, PARENTS)];
    siblings list = list_children(world, parent);
    if (list.count < 2) {
        spawn_child(world, parent);
        return;
    }
    const varve_entity child = list.items[demo_random_below(random, list.count)];
    switch (demo_random_below(random, 24)) {
    case 0:
        while (list.count > 0) { /* a full shuffle */
            varve_entity *chosen = &list.items[demo_random_below(random, list.count)];
            CHECK_OK(world, varve_set_parent(world, *chosen, parent));
            *chosen = list.items[--list.count];
        }
        break;
    case 1:
    case 2:
    case 3: { /* another entity in the same slot and place */
        const varve_entity next = varve_next_sibling(world, child);
        CHECK_OK(world, varve_destroy(world, child));
        const varve_entity heir = spawn_child(world, parent);
        CHECK(!next || varve_insert_before(world, heir, next) == VARVE_OK);
        break;
    }
    case 4:
    case 5:
    case 6:
        CHECK_OK(world, varve_set_parent(world, child, parents[demo_random_below(random, PARENTS)]));
        break;
    case 7:
        CHECK_OK(world, varve_insert_before(world, varve_create(world), child));
        break;
    case 8:
        CHECK_OK(world, varve_destroy(world, child));
        break;
    default:
        move_run(world, random, &list);
    }
}

static void check_round(varve_world *world, demo_random *random, const varve_entity *parents) {
    siblings before[PARENTS], after[PARENTS];
    for (size_t i = 0; i < PARENTS; i++) {
        before[i] = list_children(world, parents[i]);
    }
    varve_snapshot *saved = take(world);
    for (uint32_t left = 1 + demo_random_below(random, 8); left > 0; left--) {
        edit(world, random, parents);
    }
    varve_diff *diff = varve_diff_to_world(saved, world, 0);
    for (size_t i = 0; i < PARENTS; i++) {
        after[i] = list_children(world, parents[i]);
        CHECK_EQ(count_moves(diff, parents[i]), fewest_moves(&before[i], &after[i]));
    }
    CHECK_OK(world, varve_snapshot_restore(world, saved, 0));
    CHECK_OK(world, varve_diff_apply_all(world, diff, 0));
    for (size_t i = 0; i < PARENTS; i++) {
        const siblings applied = list_children(world, parents[i]);
        CHECK_EQ(applied.count, after[i].count);
        for (uint32_t j = 0; j < applied.count; j++) {
            CHECK_EQ(applied.items[j], after[i].items[j]);
        }
    }
    varve_diff_destroy(diff);
    varve_snapshot_destroy(saved);
}

WORLD_TEST(diff_order, lists_the_fewest_moves_that_give_any_new_order) {
    demo_random random = {f->chunk_size};
    const varve_entity parents[PARENTS] = {varve_create(f->world), varve_create(f->world)};
    for (int i = 0; i < 200; i++) {
        spawn_child(f->world, parents[i % 10 == 0]);
    }
    for (int round = 0; round < ROUNDS; round++) {
        check_context("round %d", round);
        check_round(f->world, &random, parents);
    }
}

WORLD_TEST(diff_order, moves_the_shorter_of_two_runs_that_changed_places) {
    const varve_entity parent = varve_create(f->world);
    for (int i = 0; i < 300; i++) {
        spawn_child(f->world, parent);
    }
    const siblings list = list_children(f->world, parent);
    varve_snapshot *before = take(f->world);
    for (uint32_t length = 1; length < 100; length++) {
        for (uint32_t i = 100; i < 100 + length; i++) {
            CHECK_OK(f->world, varve_insert_before(f->world, list.items[i], list.items[200]));
        }
        varve_diff *diff = varve_diff_to_world(before, f->world, 0);
        CHECK_EQ(count_moves(diff, parent), length <= 50 ? length : 100 - length);
        varve_diff_destroy(diff);
        CHECK_OK(f->world, varve_snapshot_restore(f->world, before, 0));
    }
    varve_snapshot_destroy(before);
}
