/* varve_world_validate finds writes that dirty tracking was not told of, against a snapshot or a checksum. */
#include "tests/support/bulky.h"
#include "tests/support/sample.h"

enum {
    STEPS = 5000
};

/* Flips a bit behind the world's back, once after a snapshot and once after a checksum. */
static void check_is_found(varve_world *world, const void *unseen, const char *name) {
    unsigned char *byte = (unsigned char *)unseen;
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    CHECK_VALID(world);
    *byte ^= 1;
    CHECK_FAILS(world, varve_world_validate(world), VARVE_ERR_MISMATCH, name);
    CHECK_REFUSED(world, varve_snapshot_take(world, VARVE_SNAPSHOT_VERIFY), VARVE_ERR_MISMATCH, name);
    *byte ^= 1;
    varve_snapshot_destroy(snapshot);

    CHECK(varve_checksum(world, 0) != 0);
    CHECK_VALID(world);
    *byte ^= 1;
    CHECK_FAILS(world, varve_world_validate(world), VARVE_ERR_MISMATCH, "not marked dirty");
    *byte ^= 1;
}

static varve_entity spawn_with(varve_world *world, varve_component component, const void *value) {
    CHECK_OK(world, varve_resource_set(world, component, value));
    return varve_spawn(world, &(varve_value){component, value}, 1);
}

WORLD_TEST(unseen_writes, to_a_plain_value_or_resource_are_found) {
    populate(f, 200, NULL);
    const varve_entity entity = spawn_with(f->world, f->velocity, NULL);
    check_is_found(f->world, varve_get(f->world, entity, f->velocity), "Velocity");
    check_is_found(f->world, varve_resource(f->world, f->velocity), "Velocity");
}

WORLD_TEST(unseen_writes, to_a_value_with_hooks_are_found) {
    const varve_entity entity = spawn_with(f->world, f->owned, NULL);
    check_is_found(f->world, &((const Owned *)varve_get(f->world, entity, f->owned))->value, "Owned");
    check_is_found(f->world, &((const Owned *)varve_resource(f->world, f->owned))->value, "Owned");
}

WORLD_TEST(unseen_writes, to_the_last_page_of_a_large_value_are_found) {
    const varve_component blob = varve_register(f->world, &blob_desc);
    const varve_entity entity = spawn_with(f->world, blob, NULL);
    check_is_found(f->world, (const char *)varve_get(f->world, entity, blob) + sizeof(Blob) - 1, "Blob");
    check_is_found(f->world, (const char *)varve_resource(f->world, blob) + sizeof(Blob) - 1, "Blob");
}

WORLD_TEST(unseen_writes, to_any_part_of_a_value_with_strings_and_lists_are_found) {
    static uint32_t steps[STEPS];
    static const Atlas atlas = {.title = {"coast", 0}, .steps = {steps, STEPS, 0}};
    const varve_component id = varve_register(f->world, &atlas_desc);
    const varve_entity entity = spawn_with(f->world, id, &atlas);
    const Atlas *holders[] = {varve_get(f->world, entity, id), varve_resource(f->world, id)};
    for (size_t i = 0; i < LENGTH(holders); i++) {
        check_is_found(f->world, &holders[i]->after[2000], "Atlas");
        check_is_found(f->world, holders[i]->title.text, "Atlas");
        check_is_found(f->world, (uint32_t *)holders[i]->steps.items + STEPS - 1, "Atlas");
    }
}

WORLD_TEST(unseen_writes, past_the_range_that_was_asked_for_are_found_after_the_next_snapshot_or_checksum) {
    const varve_component blob = varve_register(f->world, &blob_desc);
    const varve_entity entity = spawn_with(f->world, blob, NULL);
    varve_snapshot *before = varve_snapshot_take(f->world, 0);
    uint8_t *bytes = varve_get_mut_range(f->world, entity, blob, 0, 1);
    bytes[2 * PAGE_BYTES] = 1;
    varve_snapshot *after = varve_snapshot_take(f->world, 0);
    CHECK_FAILS(f->world, varve_world_validate(f->world), VARVE_ERR_MISMATCH, "Blob");
    varve_snapshot_destroy(before);
    varve_snapshot_destroy(after);

    CHECK(varve_checksum(f->world, 0) != 0);
    bytes = varve_get_mut_range(f->world, entity, blob, 0, 1);
    bytes[2 * PAGE_BYTES] = 2;
    CHECK(varve_checksum(f->world, 0) != 0);
    CHECK_FAILS(f->world, varve_world_validate(f->world), VARVE_ERR_MISMATCH, "not marked dirty");
    bytes[2 * PAGE_BYTES] = 1;
}

WORLD_TEST(unseen_writes, past_a_range_fail_a_snapshot_that_verifies) {
    static uint32_t steps[STEPS];
    const varve_component blob = varve_register(f->world, &blob_desc);
    const varve_component route = varve_register(f->world, &route_desc);
    const varve_entity entity = spawn_with(f->world, route, &(Route){.steps = {steps, STEPS, 0}});
    CHECK_OK(f->world, varve_resource_set(f->world, blob, NULL));
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);

    uint8_t *bytes = varve_resource_mut_range(f->world, blob, 0, 1);
    bytes[0] = bytes[2 * PAGE_BYTES] = 1;
    CHECK_REFUSED(f->world, varve_snapshot_take(f->world, VARVE_SNAPSHOT_VERIFY), VARVE_ERR_MISMATCH, "Blob");
    bytes[2 * PAGE_BYTES] = 0;

    const Route *value = varve_get(f->world, entity, route);
    uint32_t *items = varve_list_mut_range(f->world, entity, route, &value->steps, 0, 1);
    items[0] = items[STEPS - 1] = 1;
    CHECK_REFUSED(f->world, varve_snapshot_take(f->world, VARVE_SNAPSHOT_VERIFY), VARVE_ERR_MISMATCH,
                  "Route");
    items[STEPS - 1] = 0;
    CHECK_VALID(f->world);
    varve_snapshot_destroy(snapshot);
}
