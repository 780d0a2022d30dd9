/* Restoring a snapshot into its own world. */
#include "tests/support/journal.h"
#include "tests/support/sample.h"

#include <string.h>

enum {
    COUNT = 600
};

static void restore(fixture *f, const varve_snapshot *snapshot, uint32_t flags) {
    CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, flags));
    CHECK_VALID(f->world);
}

WORLD_TEST(restore, brings_back_handles_values_hierarchy_resources_and_order_in_place) {
    populate(f, COUNT, NULL);
    churn(f, 1, 200);
    const varve_query *all = varve_query_get(f->world, NULL);
    varve_entity order[2][2 * COUNT] = {0};
    collect(varve_query_iter(all), order[0], LENGTH(order[0]));
    const uint64_t before = portrait(f->world);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);

    churn(f, 2, 2000);
    CHECK_OK(f->world, varve_resource_remove(f->world, f->velocity, NULL));
    CHECK_OK(f->world, varve_resource_set(f->world, f->score, NULL));
    CHECK(portrait(f->world) != before);
    restore(f, snapshot, 0);
    CHECK_EQ(portrait(f->world), before);
    collect(varve_query_iter(all), order[1], LENGTH(order[1]));
    CHECK(memcmp(order[0], order[1], sizeof order[0]) == 0);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(restore, brings_back_the_handles_to_come) {
    populate(f, COUNT, NULL);
    churn(f, 1, 300);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    static varve_entity made[2][5000];
    uint64_t replayed[2];
    for (size_t run = 0; run < 2; run++) {
        spawn_numbered(f->world, f->health, LENGTH(made[run]), made[run]);
        churn(f, 2, 500);
        replayed[run] = portrait(f->world);
        CHECK_OK(f->world, varve_world_clear(f->world));
        restore(f, snapshot, 0);
    }
    CHECK(memcmp(made[0], made[1], sizeof made[0]) == 0);
    CHECK_EQ(replayed[0], replayed[1]);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(restore, a_handle_stored_in_a_component_resolves_afterwards) {
    const varve_entity prey = spawn_number(f->world, f->health, 7);
    const varve_entity hunter = varve_spawn(f->world, &(varve_value){f->target, &prey}, 1);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_destroy(f->world, prey));
    const varve_entity usurper = spawn_number(f->world, f->health, 8);
    restore(f, snapshot, 0);
    const Target *target = varve_get(f->world, hunter, f->target);
    CHECK_EQ(number_of(f->world, target->entity, f->health), 7);
    CHECK(!varve_is_alive(f->world, usurper));
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(restore, any_snapshot_any_number_of_times_in_any_order_destroyed_in_any_order) {
    varve_snapshot *snapshots[7];
    uint64_t portraits[LENGTH(snapshots)];
    for (uint32_t i = 0; i < LENGTH(snapshots); i++) {
        if (i == 4) {
            restore(f, snapshots[2], 0); /* history branches */
        }
        populate(f, i * 30, NULL);
        churn(f, i, i * 10);
        portraits[i] = portrait(f->world);
        snapshots[i] = varve_snapshot_take(f->world, i == 5 ? VARVE_SNAPSHOT_FULL : 0);
    }
    for (uint32_t round = 0; round < LENGTH(snapshots); round++) {
        for (uint32_t step = 0; step < 2 * LENGTH(snapshots); step++) {
            const size_t i = step * round % LENGTH(snapshots);
            if (snapshots[i]) {
                churn(f, step, step % 3 * 5);
                restore(f, snapshots[i], 0);
                CHECK_EQ(portrait(f->world), portraits[i]);
            }
        }
        const size_t doomed = (3 + round * 5) % LENGTH(snapshots);
        varve_snapshot_destroy(snapshots[doomed]);
        snapshots[doomed] = NULL;
    }
}

WORLD_TEST(restore, works_after_clear_compact_swap_and_bulk_calls) {
    varve_world *world = f->world;
    populate(f, COUNT, NULL);
    const uint64_t before = portrait(world);
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    const varve_query *placed = QUERY(world, {f->position, VARVE_READ});
    for (int run = 0; run < 14; run++) {
        const int way = run / 2;
        varve_world *other = fixture_twin(f);
        spawn_numbered(other, f->health, COUNT, NULL);
        CHECK_OK(world, way == 0   ? varve_world_clear(world)
                        : way == 1 ? varve_world_swap(world, other)
                        : way == 2 ? varve_add_all(world, placed, f->frozen, NULL)
                        : way == 3 ? varve_remove_all(world, placed, f->enemy)
                        : way == 4 ? varve_remove_all(world, placed, f->owned)
                        : way == 5 ? varve_destroy_all(world, placed)
                                   : VARVE_OK);
        CHECK_OK(world, run % 2 ? varve_world_compact(world) : VARVE_OK);
        const uint64_t changed = portrait(world);
        varve_snapshot *later = varve_snapshot_take(world, VARVE_SNAPSHOT_VERIFY);
        for (int turn = 0; turn < 3; turn++) {
            restore(f, turn == 1 ? later : snapshot, 0);
            CHECK_EQ(portrait(world), turn == 1 ? changed : before);
        }
        CHECK_EQ(varve_query_count(placed), COUNT / 2);
        varve_snapshot_destroy(later);
        varve_world_destroy(other);
    }
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(restore, keeps_types_registered_since_and_empties_them) {
    const varve_entity entity = spawn_number(f->world, f->health, 1);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    const varve_component late = VARVE_COMPONENT(f->world, int32_t);
    CHECK_OK(f->world, varve_add(f->world, entity, late, NULL));
    CHECK_OK(f->world, varve_resource_set(f->world, late, NULL));
    restore(f, snapshot, 0);
    CHECK(!varve_has(f->world, entity, late) && !varve_resource(f->world, late));
    CHECK_OK(f->world, varve_add(f->world, entity, late, NULL));
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(restore, moves_the_epoch_and_ticks_never_go_back) {
    const varve_entity entity = spawn_number(f->world, f->health, 1);
    const uint64_t first_epoch = varve_world_epoch(f->world);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    for (int turn = 0; turn < 3; turn++) {
        varve_mark(f->world);
        write_number(f->world, entity, f->health, 2);
        const uint64_t epoch = varve_world_epoch(f->world);
        const varve_tick changed = varve_changed_tick(f->world, f->health), mark = varve_mark(f->world);
        restore(f, snapshot, 0);
        CHECK(varve_world_epoch(f->world) != epoch && varve_world_epoch(f->world) != first_epoch);
        CHECK(varve_changed_tick(f->world, f->health) > changed && varve_mark(f->world) > mark);
    }
    varve_snapshot_destroy(snapshot);
}

static varve_entity many[9000], visited[LENGTH(many)];

static size_t since(fixture *f, varve_component component, uint32_t flag, varve_tick mark) {
    return collect(varve_query_since(QUERY(f->world, {component, flag}), mark), visited, LENGTH(visited));
}

WORLD_TEST(restore, what_it_reverted_counts_as_changed_and_untouched_chunks_do_not) {
    const varve_column columns[] = {{f->health, NULL, 0}, {f->score, NULL, 0}, {f->position, NULL, 0}};
    CHECK_OK(f->world, varve_spawn_many(f->world, columns, 3, LENGTH(many), many));
    CHECK_OK(f->world, varve_resource_set(f->world, f->health, NULL));
    CHECK_OK(f->world, varve_resource_set(f->world, f->score, NULL));
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    write_number(f->world, many[10], f->health, 1);
    write_number(f->world, many[8000], f->score, 1);
    CHECK_OK(f->world, varve_resource_set(f->world, f->health, &(Health){1}));
    varve_tick mark = varve_mark(f->world);
    restore(f, snapshot, 0);

    size_t count = since(f, f->health, VARVE_CHANGED, mark);
    CHECK(contains(visited, count, many[10]) && !contains(visited, count, many[8000]));
    count = since(f, f->score, VARVE_CHANGED, mark);
    CHECK(contains(visited, count, many[8000]) && !contains(visited, count, many[10]));
    CHECK_EQ(since(f, f->position, VARVE_CHANGED, mark), 0);
    CHECK(varve_run_written_tick(f->world, f->health) > mark);
    CHECK_LE(varve_changed_tick(f->world, f->position), mark);
    CHECK(varve_resource_tick(f->world, f->health) > mark);
    CHECK_LE(varve_resource_tick(f->world, f->score), mark);

    mark = varve_mark(f->world);
    restore(f, snapshot, 0);
    CHECK_EQ(since(f, f->health, VARVE_CHANGED, mark), 0);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(restore, what_comes_back_counts_as_added_and_what_goes_as_a_structural_change) {
    const varve_column columns[] = {{f->health, NULL, 0}, {f->score, NULL, 0}, {f->enemy, NULL, 0}};
    CHECK_OK(f->world, varve_spawn_many(f->world, columns, 3, COUNT, many));
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_destroy(f->world, many[10]));
    CHECK_OK(f->world, varve_reshape(f->world, many[20], &(varve_value){f->frozen, NULL}, 1, &f->enemy, 1));
    const varve_tick mark = varve_mark(f->world);
    restore(f, snapshot, 0);
    for (size_t i = 0; i < LENGTH(columns); i++) {
        CHECK(contains(visited, since(f, columns[i].component, VARVE_ADDED, mark), many[10]));
        CHECK(varve_added_tick(f->world, columns[i].component) > mark);
    }
    CHECK(contains(visited, since(f, f->enemy, VARVE_ADDED, mark), many[20]));
    CHECK(varve_structure_tick(f->world, f->frozen) > mark);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(restore, local_components_and_resources_keep_their_present_values_and_go_with_their_entity) {
    varve_world *world = f->world;
    varve_component_desc desc = owned_desc(&f->tokens, "Texture");
    desc.flags = VARVE_LOCAL;
    desc.copy = NULL; /* no snapshot needs to copy it */
    const varve_component texture = varve_register(world, &desc);
    varve_entity entities[4];
    spawn_numbered(world, f->buffer, LENGTH(entities), entities);
    CHECK_OK(world, varve_add(world, entities[0], texture, NULL));
    CHECK_OK(world, varve_resource_set(world, f->buffer, &(Buffer){1}));
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);

    write_number(world, entities[1], f->buffer, 50);
    CHECK_OK(world, varve_remove(world, entities[2], f->buffer));
    CHECK_OK(world, varve_destroy(world, entities[3]));
    const Owned pixels = owned_make(&f->tokens, 1);
    const varve_entity heir = varve_spawn(world, (varve_value[]){{f->buffer, NULL}, {texture, &pixels}}, 2);
    CHECK_OK(world, varve_resource_set(world, f->buffer, &(Buffer){2}));
    CHECK_OK(world, varve_resource_set(world, texture, NULL));
    restore(f, snapshot, 0);

    CHECK_EQ(number_of(world, entities[1], f->buffer), 50);
    CHECK(!varve_has(world, entities[2], f->buffer) && !varve_has(world, heir, f->buffer));
    CHECK(varve_is_alive(world, entities[3]) && !varve_has(world, entities[3], f->buffer));
    CHECK_EQ(varve_count(world, f->buffer), 2);
    CHECK(varve_has(world, entities[0], texture) && varve_resource(world, texture));
    CHECK_EQ(((const Buffer *)varve_resource(world, f->buffer))->handle, 2);
    CHECK_EQ(f->tokens.live, 0);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(restore, with_retire_the_handles_made_since_are_never_issued_again) {
    varve_entity kept[100], past[3 * 300];
    spawn_numbered(f->world, f->health, LENGTH(kept), kept);
    const uint64_t before = portrait(f->world);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    for (size_t i = 0; i < LENGTH(past); i++) {
        if (i % 300 == 150) {
            CHECK_OK(f->world, varve_destroy(f->world, kept[5])); /* its slot is reused in every session */
        }
        past[i] = varve_create(f->world);
        CHECK(!contains(past, i, past[i]));
        if (i % 3 == 0) {
            CHECK_OK(f->world, varve_destroy(f->world, past[i]));
        }
        if (i % 300 == 299) {
            restore(f, snapshot, VARVE_RESTORE_RETIRE);
            CHECK_EQ(portrait(f->world), before);
            CHECK_OK(f->world, varve_world_compact(f->world));
        }
    }
    restore(f, snapshot, 0); /* which turns the clock back */
    CHECK_EQ(varve_create(f->world), past[0]);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(restore, tells_observers_only_when_asked) {
    varve_entity entities[40];
    spawn_numbered(f->world, f->health, LENGTH(entities), entities);
    CHECK_OK(f->world, varve_add(f->world, entities[3], f->enemy, NULL));
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    const uint32_t events[] = {VARVE_ON_ADD, VARVE_ON_SET, VARVE_ON_REMOVE, VARVE_ON_DESTROY};
    const char *const expected[][3] = {{"add 4 Enemy", "add 6 Health=5", NULL},
                                       {"set 2 Health=1", NULL, NULL},
                                       {"remove 3 Score=7", "remove 6 Score=8", "remove 6 Buffer=9"},
                                       {"destroy 6", NULL, NULL}};
    static journal notices[4];
    for (size_t e = 0; e < 4; e++) {
        journal_observe(&notices[e], f->world, events[e], ANY_COMPONENT);
    }
    for (int notify = 0; notify < 2; notify++) {
        write_number(f->world, entities[1], f->health, -1);
        CHECK_OK(f->world, varve_add(f->world, entities[2], f->score, &(Score){7}));
        CHECK_OK(f->world, varve_remove(f->world, entities[3], f->enemy));
        CHECK_OK(f->world, varve_destroy(f->world, entities[5]));
        CHECK_OK(f->world, varve_add(f->world, spawn_number(f->world, f->score, 8), f->buffer, &(Buffer){9}));
        for (size_t e = 0; e < 4; e++) {
            journal_take(&notices[e]);
        }
        restore(f, snapshot, notify ? VARVE_RESTORE_NOTIFY : 0);
        for (size_t e = 0; e < 4; e++) {
            const char *heard = journal_take(&notices[e]);
            check_context("chunks of %zu bytes, having heard \"%s\"", f->chunk_size, heard);
            size_t length = 0;
            for (size_t i = 0; notify && i < 3 && expected[e][i]; i++) {
                CHECK(strstr(heard, expected[e][i]) != NULL);
                length += strlen(expected[e][i]) + (i ? strlen("; ") : 0);
            }
            CHECK_EQ(strlen(heard), length);
        }
    }
    varve_snapshot_destroy(snapshot);
}

static void give_a_buffer(const varve_notice *notice, void *user) {
    CHECK_EQ(varve_defer_set(notice->commands, notice->entity, ((fixture *)user)->buffer, &(Buffer){4}),
             VARVE_OK);
}

WORLD_TEST(restore, observers_can_rebuild_local_data_for_what_comes_back) {
    const varve_entity entity = spawn_number(f->world, f->health, 1);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    varve_observe(f->world,
                  &(varve_observer_desc){
                      .events = VARVE_ON_ADD, .component = f->health, .callback = give_a_buffer, .user = f});
    CHECK_OK(f->world, varve_destroy(f->world, entity));
    restore(f, snapshot, VARVE_RESTORE_NOTIFY | VARVE_RESTORE_RETIRE);
    CHECK_EQ(number_of(f->world, entity, f->buffer), 4);
    varve_snapshot_destroy(snapshot);
}

/* A bulk edit hands its chunks to another table, so an entity can be in its saved row of another chunk. */
WORLD_TEST(restore, reverts_a_value_that_came_back_to_its_row_in_another_chunk) {
    const varve_value values[] = {{f->health, NULL}, {f->score, NULL}, {f->frozen, NULL}};
    const varve_entity entity = varve_spawn(f->world, values, LENGTH(values));
    CHECK(varve_spawn(f->world, values, LENGTH(values)));
    /* The table without the tag keeps a chunk of its own. */
    CHECK_OK(f->world, varve_destroy(f->world, varve_spawn(f->world, values, 2)));
    CHECK_OK(f->world, varve_remove_all(f->world, QUERY(f->world, {f->frozen, VARVE_READ}), f->frozen));
    varve_snapshot *thawed = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_add_all(f->world, QUERY(f->world, {f->health, VARVE_READ}), f->frozen, NULL));
    varve_snapshot *frozen = varve_snapshot_take(f->world, 0);
    write_number(f->world, entity, f->health, 1);
    write_number(f->world, entity, f->score, 1);
    CHECK_OK(f->world, varve_remove(f->world, entity, f->frozen));
    CHECK_OK(f->world, varve_snapshot_restore(f->world, thawed, 0));
    CHECK_EQ(number_of(f->world, entity, f->health), FULL_HEALTH);
    CHECK_EQ(number_of(f->world, entity, f->score), 0);
    varve_snapshot_destroy(frozen);
    varve_snapshot_destroy(thawed);
}
