/* Taking snapshots: what they hold, what they share, and how long they last. */
#include "tests/support/sample.h"

enum {
    COUNT = 600,
    LARGE = 40000, /* enough that a few pages are a small part of it */
};

static varve_entity entities[LARGE];

static int32_t saved_number(const varve_snapshot *snapshot, varve_entity entity, const char *name) {
    const int32_t *number = varve_snapshot_get(snapshot, entity, name);
    CHECK(number != NULL);
    return *number;
}

static void check_holds_what_populate_made(const fixture *f, const varve_snapshot *snapshot) {
    varve_entity entity = 0;
    for (int32_t i = 0; i < COUNT; i++) {
        entity = varve_snapshot_next_entity(snapshot, entity);
        CHECK(entity == entities[i] && varve_snapshot_is_alive(snapshot, entity));
        CHECK_EQ(saved_number(snapshot, entity, "Health"), i);
        CHECK_EQ(varve_snapshot_parent(snapshot, entity), i % 6 == 5 ? entities[i - 1] : 0);
        CHECK_EQ(varve_snapshot_get(snapshot, entity, "Enemy") != NULL, i % 7 == 0);
        const Owned *owned = varve_snapshot_get(snapshot, entity, "Owned");
        CHECK(i % 4 ? !owned : owned->value == i && owned_is_live(&f->tokens, owned));
    }
    CHECK_EQ(varve_snapshot_next_entity(snapshot, entity), 0);
    CHECK(((const Velocity *)varve_snapshot_resource(snapshot, "Velocity"))->y == -9.8f);
    CHECK(!varve_snapshot_resource(snapshot, "Health"));
}

WORLD_TEST(snapshot, can_be_read_while_its_world_moves_on) {
    populate(f, COUNT, entities);
    const uint64_t before = portrait(f->world);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_EQ(portrait(f->world), before);
    churn(f, 1, 1000);
    check_holds_what_populate_made(f, snapshot);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(snapshot, reading_accepts_any_handle_and_name) {
    const varve_entity entity = spawn_number(f->world, f->health, 1), dead = varve_create(f->world);
    CHECK_OK(f->world, varve_add(f->world, entity, f->buffer, NULL));
    CHECK_OK(f->world, varve_resource_set(f->world, f->buffer, NULL));
    CHECK_OK(f->world, varve_destroy(f->world, dead));
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    const varve_entity strangers[] = {
        0, dead, varve_create(f->world), entity + 5000, entity ^ 1ull << 40, UINT64_MAX};
    for (size_t i = 0; i < LENGTH(strangers); i++) {
        CHECK(!varve_snapshot_is_alive(snapshot, strangers[i]) &&
              !varve_snapshot_parent(snapshot, strangers[i]));
        CHECK(!varve_snapshot_get(snapshot, strangers[i], "Health"));
        CHECK_EQ(varve_snapshot_next_entity(snapshot, strangers[i]), i == 0 ? entity : 0);
    }
    const char *const names[] = {"Score", "Buffer", "Unknown", "", NULL};
    for (size_t i = 0; i < LENGTH(names); i++) {
        CHECK(!varve_snapshot_get(snapshot, entity, names[i]) &&
              !varve_snapshot_resource(snapshot, names[i]));
    }
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(snapshot, outlives_its_world) {
    populate(f, COUNT, entities);
    const uint64_t before = portrait(f->world);
    varve_snapshot *first = varve_snapshot_take(f->world, 0), *second = varve_snapshot_take(f->world, 0);
    varve_world *heir = fixture_twin(f);
    varve_world_destroy(f->world);
    f->world = heir;
    varve_snapshot_destroy(first);
    check_holds_what_populate_made(f, second);
    CHECK_OK(heir, varve_snapshot_restore(heir, second, 0));
    varve_snapshot_destroy(second);
    CHECK_EQ(portrait(heir), before);
    CHECK_EQ(varve_world_measure(heir).total_bytes, f->memory.live_bytes);
}

WORLD_TEST(snapshot, of_an_unchanged_world_copies_nothing) {
    populate(f, COUNT, entities);
    varve_snapshot *first = varve_snapshot_take(f->world, 0);
    const varve_snapshot_stats stats = varve_snapshot_measure(first);
    CHECK_EQ(stats.entity_count, COUNT);
    CHECK_EQ(stats.table_count, 24);
    CHECK_LE(COUNT * (8 + 8 + sizeof(Health)), stats.data_bytes);
    CHECK_EQ(stats.copied_bytes, stats.data_bytes);

    const size_t copies = f->tokens.copies;
    portrait(f->world);
    varve_snapshot *second = varve_snapshot_take(f->world, 0);
    CHECK_EQ(varve_snapshot_measure(second).data_bytes, stats.data_bytes);
    CHECK_EQ(varve_snapshot_measure(second).copied_bytes, 0);
    CHECK_EQ(f->tokens.copies, copies);
    CHECK(varve_snapshot_get(first, entities[9], "Health") ==
          varve_snapshot_get(second, entities[9], "Health"));
    varve_snapshot_destroy(first);
    varve_snapshot_destroy(second);
}

WORLD_TEST(snapshot, copies_only_the_pages_that_were_written) {
    spawn_numbered(f->world, f->health, LARGE, entities);
    varve_snapshot *first = varve_snapshot_take(f->world, 0);
    for (size_t i = 0; i < LARGE; i += 1000) { /* some in every default chunk */
        write_number(f->world, entities[i], f->health, -1);
    }
    varve_snapshot *second = varve_snapshot_take(f->world, 0);
    const size_t copied = varve_snapshot_measure(second).copied_bytes;
    CHECK_LE(LARGE / 1000 * sizeof(Health), copied);
    CHECK_LE(copied, LARGE * sizeof(Health) / 8);
    for (int32_t i = 0; i < LARGE; i++) {
        CHECK_EQ(saved_number(first, entities[i], "Health"), i);
        CHECK_EQ(saved_number(second, entities[i], "Health"), i % 1000 ? i : -1);
    }
    varve_snapshot_destroy(first);
    varve_snapshot_destroy(second);
}

WORLD_TEST(snapshot, a_column_written_whole_is_copied_and_the_others_shared) {
    populate(f, COUNT, NULL);
    varve_snapshot *first = varve_snapshot_take(f->world, 0);
    for (varve_iter it = varve_query_iter(QUERY(f->world, {f->position, VARVE_WRITE})); varve_next(&it);) {
        ((Position *)varve_write(&it, 0))->x = -1;
    }
    varve_snapshot *second = varve_snapshot_take(f->world, 0);
    CHECK_EQ(varve_snapshot_measure(second).copied_bytes, COUNT / 2 * sizeof(Position));
    varve_snapshot_destroy(first);
    varve_snapshot_destroy(second);
}

WORLD_TEST(snapshot, a_spawn_and_a_death_copy_little) {
    spawn_numbered(f->world, f->health, LARGE, entities);
    varve_snapshot *first = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_destroy(f->world, entities[100]));
    spawn_number(f->world, f->score, 1);
    varve_snapshot *second = varve_snapshot_take(f->world, 0);
    CHECK_LE(varve_snapshot_measure(second).copied_bytes, varve_snapshot_measure(first).copied_bytes / 50);
    varve_snapshot_destroy(first);
    varve_snapshot_destroy(second);
}

WORLD_TEST(snapshot, shares_with_the_last_one_restored) {
    populate(f, COUNT, NULL);
    varve_snapshot *first = varve_snapshot_take(f->world, 0);
    churn(f, 1, 300);
    varve_snapshot *second = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, first, 0));
    varve_snapshot *third = varve_snapshot_take(f->world, 0);
    CHECK_EQ(varve_snapshot_measure(third).copied_bytes, 0);
    varve_snapshot_destroy(second);
    varve_snapshot_destroy(first);
    varve_snapshot_destroy(third);
}

WORLD_TEST(snapshot, a_full_one_shares_nothing) {
    populate(f, COUNT, entities);
    varve_snapshot *first = varve_snapshot_take(f->world, 0);
    varve_snapshot *full = varve_snapshot_take(f->world, VARVE_SNAPSHOT_FULL);
    CHECK_EQ(varve_snapshot_measure(full).copied_bytes, varve_snapshot_measure(full).data_bytes);
    CHECK_EQ(f->tokens.live, 3 * (COUNT / 4 + 1));
    varve_snapshot_destroy(first);
    check_holds_what_populate_made(f, full);
    varve_snapshot_destroy(full);
}

WORLD_TEST(snapshot, what_it_allocates_is_what_the_allocator_and_the_world_report) {
    populate(f, COUNT, NULL);
    varve_snapshot *snapshots[3];
    for (uint32_t i = 0; i < LENGTH(snapshots); i++) {
        const size_t before = varve_world_measure(f->world).snapshot_bytes, live = f->memory.live_bytes;
        snapshots[i] = varve_snapshot_take(f->world, 0);
        const varve_snapshot_stats stats = varve_snapshot_measure(snapshots[i]);
        CHECK_EQ(stats.allocated_bytes, varve_world_measure(f->world).snapshot_bytes - before);
        CHECK_LE(stats.copied_bytes, stats.allocated_bytes);
        CHECK_LE(stats.allocated_bytes, f->memory.live_bytes - live);
        churn(f, i, 20);
    }
    for (size_t i = 0; i < LENGTH(snapshots); i++) {
        varve_snapshot_destroy(snapshots[i]);
    }
    CHECK_EQ(varve_world_measure(f->world).snapshot_bytes, 0);
}

WORLD_TEST(snapshot, a_long_line_of_them_does_not_pile_up_memory) {
    spawn_numbered(f->world, f->health, 2000, entities);
    varve_snapshot *latest = varve_snapshot_take(f->world, 0);
    const size_t whole = varve_world_measure(f->world).snapshot_bytes;
    for (int32_t frame = 0; frame < 500; frame++) {
        write_number(f->world, entities[frame * 37 % 2000], f->health, -frame);
        varve_snapshot *next = varve_snapshot_take(f->world, 0);
        varve_snapshot_destroy(latest);
        latest = next;
        CHECK_LE(varve_world_measure(f->world).snapshot_bytes, 3 * whole);
    }
    varve_snapshot_destroy(latest);
}

WORLD_TEST(snapshot, verify_names_a_component_written_through_a_pointer_kept_too_long) {
    populate(f, COUNT, entities);
    Score *score = varve_get_mut(f->world, entities[300], f->score);
    Velocity *gravity = varve_resource_mut(f->world, f->velocity);
    varve_snapshot *first = varve_snapshot_take(f->world, VARVE_SNAPSHOT_VERIFY);
    score->points++;
    CHECK_REFUSED(f->world, varve_snapshot_take(f->world, VARVE_SNAPSHOT_VERIFY), VARVE_ERR_MISMATCH,
                  "Score");
    score->points--;
    gravity->x++;
    CHECK_REFUSED(f->world, varve_snapshot_take(f->world, VARVE_SNAPSHOT_VERIFY), VARVE_ERR_MISMATCH,
                  "Velocity");
    CHECK_EQ(varve_world_measure(f->world).snapshot_count, 1);
    gravity->x--;
    varve_snapshot_destroy(first);
}

WORLD_TEST(snapshot, verify_passes_whatever_was_written_properly) {
    populate(f, COUNT, NULL);
    varve_snapshot *latest = NULL;
    for (uint32_t frame = 0; frame < 20; frame++) {
        varve_snapshot *next = varve_snapshot_take(f->world, VARVE_SNAPSHOT_VERIFY);
        CHECK_OK(f->world, next ? VARVE_OK : varve_last_error(f->world)->status);
        varve_snapshot_destroy(latest);
        latest = next;
        churn(f, frame, 30);
    }
    varve_snapshot_destroy(latest);
}

WORLD_TEST(snapshot, owning_values_go_through_their_copy_hook) {
    const varve_entity entity = spawn_owned(f, 1);
    varve_snapshot *first = varve_snapshot_take(f->world, 0), *second = varve_snapshot_take(f->world, 0);
    CHECK_EQ(f->tokens.live, 2);
    CHECK_OK(f->world, varve_destroy(f->world, entity));
    varve_snapshot_destroy(first);
    CHECK_EQ(f->tokens.live, 1);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, second, 0));
    CHECK_EQ(f->tokens.live, 2);
    varve_snapshot_destroy(second);
    CHECK_EQ(f->tokens.live, 1);
    CHECK_EQ(owned_value(f, entity), 1);
}

WORLD_TEST(snapshot, a_move_only_value_makes_it_fail_naming_the_type) {
    populate(f, 50, entities);
    varve_component_desc desc = owned_desc(&f->tokens, "Unique");
    desc.copy = NULL;
    const varve_component unique = varve_register(f->world, &desc);
    CHECK_OK(f->world, varve_add(f->world, entities[7], unique, NULL));
    const size_t live = f->tokens.live;
    CHECK_REFUSED(f->world, varve_snapshot_take(f->world, 0), VARVE_ERR_ARGUMENT, "Unique");
    CHECK_OK(f->world, varve_remove(f->world, entities[7], unique));
    CHECK_OK(f->world, varve_resource_set(f->world, unique, NULL));
    CHECK_REFUSED(f->world, varve_snapshot_take(f->world, 0), VARVE_ERR_ARGUMENT, "Unique");
    CHECK_EQ(f->tokens.live, live);

    CHECK_OK(f->world, varve_resource_remove(f->world, unique, NULL));
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK(snapshot != NULL); /* the type alone is no obstacle */
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(snapshot, a_copy_that_fails_loses_nothing_and_the_next_snapshot_is_right) {
    populate(f, COUNT, entities);
    varve_snapshot *first = varve_snapshot_take(f->world, 0);
    churn(f, 1, 300);
    const uint64_t churned = portrait(f->world);
    const size_t live = f->tokens.live;
    f->tokens.failing_copy = f->tokens.copies + 20;
    CHECK_REFUSED(f->world, varve_snapshot_take(f->world, 0), VARVE_ERR_MEMORY, "Owned");
    f->tokens.failing_copy = f->tokens.copies + 20;
    CHECK_FAILS(f->world, varve_snapshot_restore(f->world, first, 0), VARVE_ERR_MEMORY, "Owned");
    CHECK(f->tokens.live == live && portrait(f->world) == churned);

    varve_snapshot *second = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_world_clear(f->world));
    CHECK_OK(f->world, varve_snapshot_restore(f->world, second, 0));
    CHECK_EQ(portrait(f->world), churned);
    varve_snapshot_destroy(first);
    varve_snapshot_destroy(second);
}

WORLD_TEST(snapshot, flags_of_another_family_and_a_missing_snapshot_are_refused) {
    varve_world *world = f->world;
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    const varve_entity entity = varve_create(world);
    CHECK_REFUSED(world, varve_snapshot_take(world, VARVE_RESTORE_RETIRE), VARVE_ERR_ARGUMENT, "flag");
    CHECK_FAILS(world, varve_snapshot_restore(world, snapshot, VARVE_SNAPSHOT_FULL), VARVE_ERR_ARGUMENT,
                "flag");
    CHECK_FAILS(world, varve_snapshot_restore(world, NULL, 0), VARVE_ERR_ARGUMENT, "snapshot");
    CHECK(varve_is_alive(world, entity));
    varve_snapshot_destroy(snapshot);
}
