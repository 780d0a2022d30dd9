/* What names do not show of field indexes: the work that they do, several at once, and any number of keys. */
#include "core/links/field_index.h"

#include "tests/support/fixture.h"

enum {
    COUNT = 1000
};

static size_t reads; /* not on a test's stack, since the fixture validates its indexes afterwards */

/* The key of a Score or a Health is its points. `user` counts the calls. */
static size_t points_of(const void *value, uint32_t parent, uint64_t *keys, size_t capacity, void *user) {
    ++*(size_t *)user;
    if (capacity > 0) {
        keys[0] = (uint64_t)parent << 32 | (uint32_t)((const Score *)value)->points;
    }
    return 1;
}

/* Its keys are the decimal digits of its points, and 0 has none. */
static size_t digits_of(const void *value, uint32_t parent, uint64_t *keys, size_t capacity, void *user) {
    (void)parent, (void)user;
    size_t count = 0;
    for (int32_t points = ((const Score *)value)->points; points > 0; points /= 10, count++) {
        if (count < capacity) {
            keys[count] = (uint64_t)(points % 10);
        }
    }
    return count;
}

static varve_entity find(varve_world *world, const varve_field_index_desc *desc, uint64_t key) {
    varve_field_index *index = varve_field_index_get(world, desc);
    CHECK(index != NULL);
    return varve_field_index_next(world, index, key, 0);
}

/* Entity i gets i points. */
static void spawn_scores(fixture *f, varve_entity *entities) {
    for (int32_t i = 0; i < COUNT; i++) {
        entities[i] = varve_spawn(f->world, &(varve_value){f->score, &(Score){i}}, 1);
    }
}

WORLD_TEST(field_index, reads_only_the_values_that_were_written_or_reverted) {
    varve_world *world = f->world;
    const varve_field_index_desc desc = {f->score, .keys_of = points_of, .user = &reads};
    varve_entity entities[COUNT];
    spawn_scores(f, entities);
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    CHECK_EQ(find(world, &desc, 7), entities[7]);

    reads = 0;
    CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
    CHECK_EQ(find(world, &desc, 7), entities[7]);
    CHECK_EQ(reads, 0);

    ((Score *)varve_get_mut(world, entities[7], f->score))->points = -7;
    CHECK_OK(world, varve_destroy(world, entities[8]));
    CHECK_OK(world, varve_add(world, entities[9], f->enemy, NULL));
    CHECK(!find(world, &desc, 7) && !find(world, &desc, 8));
    CHECK_EQ(reads, 1);

    reads = 0;
    CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
    for (uint64_t i = 0; i < COUNT; i++) {
        CHECK_EQ(find(world, &desc, i), entities[i]);
    }
    CHECK_EQ(reads, 2);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(field_index, a_reverted_link_costs_the_groups_of_slots_that_it_joined) {
    varve_world *world = f->world;
    const varve_field_index_desc desc = {f->score, true, points_of, .user = &reads};
    varve_entity entities[COUNT];
    spawn_scores(f, entities);
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    CHECK_EQ(find(world, &desc, 500), entities[500]);

    reads = 0;
    CHECK_OK(world, varve_set_parent(world, entities[500], entities[0]));
    CHECK_EQ(find(world, &desc, (uint64_t)varve_slot(entities[0]) << 32 | 500), entities[500]);
    CHECK_EQ(reads, 1);

    reads = 0;
    CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
    CHECK_EQ(find(world, &desc, 500), entities[500]);
    CHECK_LE(reads, 2 * VARVE_SLOT_GROUP_SIZE);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(field_index, a_lookup_with_nothing_to_file_takes_no_mark) {
    const varve_field_index_desc desc = {f->score, .keys_of = points_of, .user = &reads};
    const varve_entity entity = varve_spawn(f->world, &(varve_value){f->score, &(Score){1}}, 1);
    CHECK_EQ(find(f->world, &desc, 1), entity);
    const varve_tick tick = varve_mark(f->world);
    CHECK_OK(f->world, varve_add(f->world, entity, f->position, NULL));
    CHECK_EQ(find(f->world, &desc, 1), entity);
    CHECK_EQ(varve_mark(f->world), tick + 1);
}

WORLD_TEST(field_index, one_catching_up_hides_nothing_from_another) {
    const varve_field_index_desc scores = {f->score, .keys_of = points_of, .user = &reads};
    const varve_field_index_desc healths = {f->health, .keys_of = points_of, .user = &reads};
    const varve_entity entity =
        varve_spawn(f->world, (varve_value[]){{f->score, NULL}, {f->health, NULL}}, 2);
    for (int32_t points = 1; points < 4; points++) {
        CHECK_OK(f->world, varve_set(f->world, entity, f->score, &(Score){points}));
        CHECK_OK(f->world, varve_set(f->world, entity, f->health, &(Health){points}));
        CHECK_EQ(find(f->world, &scores, (uint64_t)points), entity);
        CHECK_EQ(find(f->world, &healths, (uint64_t)points), entity);
    }
}

static void look_up_in_parallel(varve_iter *it, varve_commands *commands, uint32_t worker, void *user) {
    const fixture *f = user;
    const varve_field_index_desc desc = {f->score, .keys_of = digits_of};
    (void)commands, (void)worker;
    CHECK_EQ(find(f->world, &desc, 2), it->entities[0]);
    CHECK_EQ(find(f->world, &desc, 1), 0);
    varve_write(it, 0);
    CHECK(!varve_field_index_get(f->world, &desc));
}

WORLD_TEST(field_index, parallel_work_finds_it_caught_up_and_does_not_change_it) {
    const varve_entity first = varve_spawn(f->world, &(varve_value){f->score, &(Score){1}}, 1);
    CHECK_EQ(find(f->world, &(varve_field_index_desc){f->score, .keys_of = digits_of}, 1), first);
    varve_spawn(f->world, &(varve_value){f->score, &(Score){2}}, 1);
    CHECK_OK(f->world, varve_destroy(f->world, first));
    const varve_query *query =
        varve_query_get(f->world, &(varve_query_desc){.terms = {{f->score, VARVE_WRITE}}});
    CHECK_OK(f->world, varve_each_parallel(varve_query_iter(query), NULL, look_up_in_parallel, f));
}

static bool has_digit(const Score *value, uint64_t digit) {
    int32_t points = value ? value->points : 0;
    while (points > 0 && (uint64_t)(points % 10) != digit) {
        points /= 10;
    }
    return points > 0;
}

static void check_walk(varve_world *world, varve_component component, uint64_t digit) {
    varve_field_index *index =
        varve_field_index_get(world, &(varve_field_index_desc){component, .keys_of = digits_of});
    varve_entity found = 0;
    for (varve_entity entity = 0; (entity = varve_next_entity(world, entity));) {
        if (has_digit(varve_get(world, entity, component), digit)) {
            CHECK_EQ(found = varve_field_index_next(world, index, digit, found), entity);
        }
    }
    CHECK(!index || !varve_field_index_next(world, index, digit, found));
}

static uint32_t next_below(uint32_t *state, uint32_t bound) {
    *state = *state * 1664525 + 1013904223;
    return (*state >> 8) % bound;
}

/* A Score has row ticks, and a Health has none. */
WORLD_TEST(field_index, a_walk_gives_each_entity_with_a_key_once_in_slot_order) {
    varve_world *world = f->world;
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    uint32_t state = 1;
    for (int step = 0; step < 6000; step++) {
        const varve_component component = next_below(&state, 2) ? f->score : f->health;
        const varve_entity entity = varve_entity_at(world, next_below(&state, 150));
        const Score value = {(int32_t)next_below(&state, 1U << next_below(&state, 20))};
        const uint32_t action = next_below(&state, 32);
        check_context("step %d, action %u", step, action);
        if (action == 0) {
            varve_snapshot_destroy(snapshot);
            snapshot = varve_snapshot_take(world, 0);
        } else if (action == 1) {
            CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
        } else if (action == 2) {
            CHECK_VALID(world);
        } else if (action < 12) {
            check_walk(world, component, next_below(&state, 10));
        } else if (!entity) {
            varve_spawn(world, &(varve_value){component, &value}, 1);
        } else if (action < 24) {
            CHECK_OK(world, varve_set(world, entity, component, &value));
        } else {
            action < 28 ? varve_remove(world, entity, component) : varve_destroy(world, entity);
        }
    }
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(field_index, ends_quietly_when_any_allocation_fails) {
    const varve_field_index_desc desc = {f->score, .keys_of = digits_of};
    varve_entity entities[COUNT];
    spawn_scores(f, entities);
    const size_t bytes = f->memory.live_bytes;
    for (size_t nth = 1;; nth++) {
        counter_fail_at(&f->memory, nth);
        const varve_field_index *index = varve_field_index_get(f->world, &desc);
        if (counter_recover(&f->memory) == 0) {
            break;
        }
        CHECK(!index && f->memory.live_bytes == bytes);
    }
    CHECK_EQ(varve_last_error(f->world)->status, VARVE_OK);
    check_walk(f->world, f->score, 7);
}

WORLD_TEST(field_index, the_validator_finds_a_change_that_left_the_dirty_set) {
    const varve_field_index_desc desc = {f->score, .keys_of = digits_of};
    const varve_entity entity = varve_spawn(f->world, &(varve_value){f->score, &(Score){1}}, 1);
    CHECK_EQ(find(f->world, &desc, 1), entity);
    CHECK_OK(f->world, varve_set(f->world, entity, f->score, &(Score){2}));
    CHECK_VALID(f->world);
    varve_dirty_collect(&f->world->storage);
    varve_dirty_set_clear(&f->world->storage.dirty.chunks, VARVE_FOR_INDEXES);
    CHECK_FAILS(f->world, varve_world_validate(f->world), VARVE_ERR_MISMATCH, "the index of 'Score'");
    CHECK_OK(f->world, varve_world_compact(f->world));
}
