/* Retaining a snapshot, asking for its checksum, and reading it by the runs of a query. */
#include "tests/support/sample.h"

#include <string.h>

enum {
    COUNT = 300
};

static varve_entity entities[COUNT];

WORLD_TEST(snapshot_reading, a_retained_snapshot_lasts_until_its_last_owner_destroys_it) {
    const varve_entity entity = spawn_owned(f, 7);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK(varve_snapshot_retain(varve_snapshot_retain(snapshot)) == snapshot);
    for (int owners = 3; owners > 0; owners--) {
        CHECK_EQ(varve_world_measure(f->world).snapshot_count, 1);
        CHECK(owned_is_live(&f->tokens, varve_snapshot_get(snapshot, entity, "Owned")));
        varve_snapshot_destroy(snapshot);
    }
    CHECK_EQ(varve_world_measure(f->world).snapshot_count, 0);
    CHECK(varve_snapshot_retain(NULL) == NULL);
}

WORLD_TEST(snapshot_reading, its_checksum_is_the_worlds_then_whether_or_not_that_was_asked_for) {
    populate(f, COUNT, entities);
    CHECK_OK(f->world, varve_destroy(f->world, entities[7]));
    varve_snapshot *unhashed = varve_snapshot_take(f->world, 0);
    churn(f, 1, 100);
    const uint64_t later = varve_checksum(f->world, 0);
    varve_snapshot *hashed = varve_snapshot_take(f->world, 0);
    churn(f, 2, 100);
    CHECK(varve_checksum(f->world, 0) != later);
    CHECK_EQ(varve_snapshot_checksum(hashed, 0), later);

    const uint64_t all = varve_snapshot_checksum(unhashed, 0);
    const uint64_t present = varve_snapshot_checksum(unhashed, VARVE_CHECKSUM_PRESENT);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, unhashed, 0));
    CHECK(all != present);
    CHECK_EQ(varve_checksum(f->world, 0), all);
    CHECK_EQ(varve_checksum(f->world, VARVE_CHECKSUM_PRESENT), present);
    varve_snapshot_destroy(unhashed);
    varve_snapshot_destroy(hashed);
}

WORLD_TEST(snapshot_reading, a_restore_that_retires_handles_leaves_its_checksum_as_it_was) {
    populate(f, COUNT, entities);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    const uint64_t checksum = varve_checksum(f->world, 0);
    CHECK(varve_create(f->world));
    CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, VARVE_RESTORE_RETIRE));
    CHECK(varve_checksum(f->world, 0) != checksum);
    CHECK_EQ(varve_snapshot_checksum(snapshot, 0), checksum);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(snapshot_reading, its_checksum_is_0_for_null_and_for_a_foreign_flag) {
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_EQ(varve_snapshot_checksum(NULL, 0), 0);
    CHECK_EQ(varve_snapshot_checksum(snapshot, VARVE_SNAPSHOT_FULL), 0);
    const uint64_t of_nothing = varve_snapshot_checksum(snapshot, 0);
    CHECK_EQ(of_nothing, varve_checksum(f->world, 0));
    varve_snapshot_destroy(snapshot);
}

static Health buffer[VARVE_MAX_RUN];

static const Health *read_health(const varve_iter *it, size_t term, const varve_snapshot *snapshot) {
    return varve_read_snapshot(it, term, snapshot, buffer, sizeof buffer);
}

WORLD_TEST(snapshot_reading, a_run_whose_rows_have_not_moved_is_not_copied) {
    spawn_numbered(f->world, f->health, COUNT, entities);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    int32_t expected = 0;
    for (varve_iter it = varve_query_iter(QUERY(f->world, {f->health, VARVE_WRITE})); varve_next(&it);) {
        Health *now = varve_write(&it, 0);
        const Health *then = read_health(&it, 0, snapshot);
        CHECK(then == varve_snapshot_get(snapshot, it.entities[0], "Health"));
        for (size_t i = 0; i < it.count; i++) {
            now[i].points = -1;
            CHECK_EQ(then[i].points, expected++);
        }
    }
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(snapshot_reading, rows_that_moved_get_their_own_values_and_new_ones_their_present_values) {
    spawn_numbered(f->world, f->health, 5, entities);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    write_number(f->world, entities[4], f->health, 40);
    CHECK_OK(f->world, varve_destroy(f->world, entities[1]));
    spawn_number(f->world, f->health, 77);
    varve_iter it = varve_query_iter(QUERY(f->world, {f->health, VARVE_READ}));
    CHECK(varve_next(&it) && it.count == 5);
    const int32_t expected[] = {0, 4, 2, 3, 77};
    const Health *then = read_health(&it, 0, snapshot);
    for (size_t i = 0; i < LENGTH(expected); i++) {
        CHECK_EQ(then[i].points, expected[i]);
    }
    CHECK(read_health(&it, 0, NULL) == varve_read(&it, 0));
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(snapshot_reading, a_run_that_cannot_be_read_gives_null) {
    spawn_numbered(f->world, f->health, COUNT, entities);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    varve_iter it = varve_query_iter(QUERY(f->world, {f->health, VARVE_READ}, {f->score, VARVE_OPTIONAL}));
    CHECK(!read_health(&it, 0, snapshot)); /* before the first run */
    CHECK(varve_next(&it) && read_health(&it, 0, snapshot));
    CHECK(!read_health(NULL, 0, snapshot) && !read_health(&it, 1, snapshot) &&
          !read_health(&it, 2, snapshot));
    CHECK(!read_health(&it, SIZE_MAX, snapshot));
    CHECK(!varve_read_snapshot(&it, 0, snapshot, buffer, it.count * sizeof *buffer - 1));
    CHECK_EQ(varve_last_error(f->world)->status, VARVE_ERR_ARGUMENT);
    CHECK(strstr(varve_last_error(f->world)->message, "values of 'Health' needs a buffer of") != NULL);
    CHECK(!varve_read_snapshot(&it, 0, snapshot, NULL, sizeof buffer));
    CHECK_OK(f->world, varve_destroy(f->world, entities[0]));
    CHECK(!read_health(&it, 0, snapshot)); /* the structure has changed */
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(snapshot_reading, a_run_is_not_read_from_a_type_of_the_same_name_and_another_layout) {
    varve_world *other = varve_world_create(NULL);
    const varve_component narrow =
        varve_register(other, &(varve_component_desc){.name = "Health", .size = 2});
    const varve_entity entity = varve_spawn(other, &(varve_value){narrow, NULL}, 1);
    varve_snapshot *snapshot = varve_snapshot_take(other, 0);
    varve_world_destroy(other);
    CHECK_EQ(spawn_number(f->world, f->health, 1), entity);
    varve_iter it = varve_query_iter(QUERY(f->world, {f->health, VARVE_READ}));
    CHECK(varve_next(&it));
    CHECK_EQ(read_health(&it, 0, snapshot)->points, 1);
    varve_snapshot_destroy(snapshot);
}
