/* How failures are reported: the last error, the callback and the names of statuses. */
#include "tests/support/sample.h"

#include <string.h>

typedef struct listener {
    int count;
    varve_error latest;
    varve_world *world; /* if set, the callback tries a structural call */
} listener;

static void hear(const varve_error *error, void *user) {
    listener *heard = user;
    heard->count++;
    heard->latest = *error;
    if (heard->world) {
        CHECK_EQ(varve_world_clear(heard->world), VARVE_ERR_BUSY);
    }
}

Test(errors, every_status_has_its_constants_name) {
#define NAMED(status) CHECK_TEXT(varve_status_name(status), #status)
    NAMED(VARVE_OK);
    NAMED(VARVE_ERR_ARGUMENT);
    NAMED(VARVE_ERR_MEMORY);
    NAMED(VARVE_ERR_LIMIT);
    NAMED(VARVE_ERR_STALE);
    NAMED(VARVE_ERR_EXISTS);
    NAMED(VARVE_ERR_MISSING);
    NAMED(VARVE_ERR_CYCLE);
    NAMED(VARVE_ERR_BUSY);
    NAMED(VARVE_ERR_INVALIDATED);
    NAMED(VARVE_ERR_MISMATCH);
    NAMED(VARVE_ERR_PARTIAL);
    NAMED(VARVE_ERR_IO);
    NAMED(VARVE_ERR_FORMAT);
    CHECK_TEXT(varve_status_name((varve_status)99), "unknown status");
}

Test(errors, the_callback_hears_each_failure_once_and_success_does_not_reset_it) {
    listener heard = {0};
    varve_world *world = varve_world_create(&(varve_world_desc){.on_error = hear, .user = &heard});
    CHECK_EQ(varve_last_error(world)->status, VARVE_OK);
    CHECK_FAILS(world, varve_destroy(world, (varve_entity)77 << 32 | 1234), VARVE_ERR_STALE, "1234");
    CHECK(varve_create(world) != 0);
    CHECK_ERROR(varve_last_error(world), VARVE_ERR_STALE, "77");
    CHECK_TEXT(heard.latest.message, varve_last_error(world)->message);
    CHECK_EQ(heard.count, 1);
    varve_world_destroy(world);
}

Test(errors, a_structural_call_from_the_callback_is_refused_and_the_first_error_stands) {
    listener heard = {0};
    heard.world = varve_world_create(&(varve_world_desc){.on_error = hear, .user = &heard});
    const varve_entity entity = varve_create(heard.world);
    CHECK_REFUSED(heard.world, varve_create_at(heard.world, 1), VARVE_ERR_EXISTS, "slot 1");
    CHECK_EQ(heard.count, 1);
    CHECK(varve_is_alive(heard.world, entity));
    varve_world_destroy(heard.world);
}

Test(errors, the_callback_hears_why_a_world_could_not_be_made) {
    counter memory = {0};
    counter_fail_from(&memory, 1);
    const varve_allocator failing = counter_allocator(&memory);
    const struct {
        varve_world_desc desc;
        varve_status status;
        const char *cause;
    } cases[] = {
        {{.chunk_size = VARVE_MIN_CHUNK_SIZE - 1}, VARVE_ERR_ARGUMENT, "chunk"},
        {{.chunk_size = VARVE_MAX_CHUNK_SIZE + 1}, VARVE_ERR_LIMIT, "chunk"},
        {{.chunk_size = SIZE_MAX}, VARVE_ERR_LIMIT, "chunk"},
        {{.max_slot = VARVE_MAX_SLOT + 1}, VARVE_ERR_LIMIT, "max_slot"},
        {{.allocator = {.allocate = failing.allocate}}, VARVE_ERR_ARGUMENT, "allocator"},
        {{.allocator = {.release = failing.release}}, VARVE_ERR_ARGUMENT, "allocator"},
        {{.allocator = failing}, VARVE_ERR_MEMORY, "out of memory"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        listener heard = {0};
        varve_world_desc desc = cases[i].desc;
        CHECK(!varve_world_create(&desc));
        desc.on_error = hear;
        desc.user = &heard;
        CHECK(!varve_world_create(&desc));
        CHECK_ERROR(&heard.latest, cases[i].status, cases[i].cause);
        CHECK_EQ(heard.count, 1);
    }
}

WORLD_TEST(errors, a_long_name_is_cut_to_fit_the_message) {
    char name[1000] = "%s%n";
    memset(name + 4, 'n', sizeof name - 5);
    const varve_component type = varve_register(f->world, &(varve_component_desc){.name = name});
    CHECK_EQ(varve_lookup(f->world, name).id, type.id);
    CHECK_FAILS(f->world, varve_take(f->world, varve_create(f->world), type, NULL), VARVE_ERR_MISSING,
                "%s%nnn");
    CHECK(memchr(varve_last_error(f->world)->message, 0, sizeof varve_last_error(f->world)->message) != NULL);
}

/* What a program that ignores one failure passes to the calls that follow. */
Test(errors, a_null_world_query_buffer_reader_or_snapshot_is_refused) {
    const varve_component type = VARVE_DISABLED;
    const varve_status statuses[] = {
        varve_world_clear(NULL),
        varve_world_compact(NULL),
        varve_world_swap(NULL, NULL),
        varve_world_validate(NULL),
        varve_unregister(NULL, type),
        varve_destroy_values(NULL, type, NULL, 0),
        varve_revive(NULL, 1),
        varve_destroy(NULL, 1),
        varve_add(NULL, 1, type, NULL),
        varve_set(NULL, 1, type, NULL),
        varve_remove(NULL, 1, type),
        varve_take(NULL, 1, type, NULL),
        varve_reshape(NULL, 1, NULL, 0, NULL, 0),
        varve_spawn_many(NULL, NULL, 0, 1, NULL),
        varve_add_all(NULL, NULL, type, NULL),
        varve_remove_all(NULL, NULL, type),
        varve_destroy_all(NULL, NULL),
        varve_copy_all(NULL, type, NULL, NULL, 0),
        varve_drain(NULL, type, NULL, NULL, 0),
        varve_set_parent(NULL, 1, 0),
        varve_insert_before(NULL, 1, 2),
        varve_propagate(NULL, NULL),
        varve_resource_set(NULL, type, NULL),
        varve_resource_replace(NULL, type, NULL, NULL),
        varve_resource_take(NULL, type, NULL),
        varve_resource_remove(NULL, type, NULL),
        varve_snapshot_restore(NULL, NULL, 0),
        varve_commands_apply(NULL),
        varve_commands_clear(NULL),
        varve_defer_add(NULL, 1, type, NULL),
        varve_defer_set(NULL, 1, type, NULL),
        varve_defer_remove(NULL, 1, type),
        varve_defer_destroy(NULL, 1),
        varve_defer_set_parent(NULL, 1, 0),
    };
    for (size_t i = 0; i < LENGTH(statuses); i++) {
        check_context("call %zu", i);
        CHECK_EQ(statuses[i], VARVE_ERR_ARGUMENT);
    }
    CHECK(!varve_create(NULL) && !varve_create_at(NULL, 1) && !varve_spawn(NULL, NULL, 0));
    CHECK(!VARVE_TAG(NULL, Enemy).id && !varve_lookup(NULL, "Enemy").id && !varve_describe(NULL, type));
    CHECK(!varve_next_component(NULL, type).id && !varve_components_of(NULL, 1, NULL, 0));
    CHECK(!varve_is_alive(NULL, 1) && !varve_entity_at(NULL, 1) && !varve_next_entity(NULL, 0));
    CHECK(!varve_get(NULL, 1, type) && !varve_get_mut(NULL, 1, type) && !varve_ensure(NULL, 1, type));
    CHECK(!varve_entity_count(NULL) && !varve_count(NULL, type) && !varve_owner_of(NULL, &type));
    CHECK(!varve_slices(NULL, type, NULL, 0) && !varve_slices_mut(NULL, type, NULL, 0));
    CHECK(!varve_mark(NULL) && !varve_changed_tick(NULL, type) && !varve_world_epoch(NULL));
    CHECK(!varve_parent(NULL, 1) && !varve_resource(NULL, type) && !varve_resource_mut(NULL, type));
    CHECK(!varve_query_get(NULL, NULL) && !varve_query_create(NULL, NULL) && !varve_query_count(NULL));
    CHECK(!varve_query_matches(NULL, 1) && !varve_observe(NULL, NULL).id);
    CHECK(!varve_removals_create(NULL, type) && !varve_removals_next(NULL));
    CHECK(!varve_commands_create(NULL) && !varve_defer_create(NULL) && !varve_commands_measure(NULL).pending);
    CHECK(!varve_snapshot_take(NULL, 0) && !varve_snapshot_is_alive(NULL, 1) &&
          !varve_snapshot_get(NULL, 1, "A"));
    CHECK(!varve_snapshot_next_entity(NULL, 0) && !varve_snapshot_parent(NULL, 1));
    CHECK(!varve_snapshot_resource(NULL, "A") && !varve_snapshot_measure(NULL).data_bytes);
    CHECK(!varve_world_measure(NULL).total_bytes && !varve_tables_measure(NULL, NULL, 0));
    CHECK(varve_last_error(NULL) && varve_commands_error(NULL));

    varve_iter it = varve_query_iter(NULL);
    CHECK(!varve_next(&it) && !varve_read(&it, 0) && !varve_write(&it, 0));
    CHECK_EQ(it.status, VARVE_ERR_ARGUMENT);
    varve_walk walk = varve_walk_from(NULL, 0);
    CHECK(!varve_walk_next(&walk));

    varve_unobserve(NULL, (varve_observer){1});
    varve_query_destroy(NULL);
    varve_commands_destroy(NULL);
    varve_removals_destroy(NULL);
    varve_snapshot_destroy(NULL);
    varve_world_destroy(NULL);
}

WORLD_TEST(errors, the_validator_names_a_stray_write) {
    varve_entity entities[2];
    spawn_numbered(f->world, f->health, LENGTH(entities), entities);
    varve_slice slice;
    varve_slices(f->world, f->health, &slice, 1);
    varve_entity *handle = (varve_entity *)slice.entities;
    *handle = entities[1];
    CHECK_FAILS(f->world, varve_world_validate(f->world), VARVE_ERR_MISMATCH, "corrupt");
    *handle = entities[0];
}

Test(errors, only_ok_and_partial_mean_that_a_call_took_effect) {
    for (varve_status status = VARVE_OK; status <= VARVE_ERR_FORMAT; status++) {
        CHECK_EQ(varve_took_effect(status), status == VARVE_OK || status == VARVE_ERR_PARTIAL);
    }
}

static void clear_the_error(const varve_error *error, void *world) {
    varve_clear_last_error(*(varve_world **)world);
    CHECK_EQ(error->status, VARVE_ERR_STALE);
}

Test(errors, the_last_error_can_be_cleared_but_not_from_on_error) {
    varve_world *world = NULL;
    world = varve_world_create(&(varve_world_desc){.on_error = clear_the_error, .user = &world});
    CHECK_FAILS(world, varve_destroy(world, 0), VARVE_ERR_STALE, "null entity");
    varve_clear_last_error(world);
    CHECK_EQ(varve_last_error(world)->status, VARVE_OK);
    CHECK_TEXT(varve_last_error(world)->message, "");
    varve_clear_last_error(NULL);
    varve_world_destroy(world);
}
