/* Diffs that keep only the fields that changed. */
#include "tests/serialize/diff/large.h"

#include <string.h>

WORLD_TEST(diff_fields_only, prints_and_applies_with_no_whole_values) {
    const varve_component bag = register_bag(f->world);
    Item items[] = {{{.text = "rope"}, 1}, {{.text = "nail"}, 9}};
    const varve_entity entity = spawn_one(f->world, bag, &(Bag){.items = {.items = items, .count = 1}});
    CHECK_OK(f->world, varve_set(f->world, entity, f->owned, &(Owned){.value = 1}));
    varve_snapshot *before = take(f->world);
    const Bag fuller = {.size = {0, 2}, .owner = {.text = "Ann"}, .items = {.items = items, .count = 2}};
    CHECK_OK(f->world, varve_set(f->world, entity, bag, &fuller));
    CHECK_OK(f->world, varve_set(f->world, entity, f->owned, &(Owned){.value = 2}));
    varve_diff *diff = varve_diff_to_world_with(before, f->world, &(varve_diff_desc){.fields_only = true});
    varve_diff *whole = varve_diff_to_world(before, f->world, 0);
    CHECK_EQ(varve_diff_count(diff), 4);
    for (size_t i = 0; i < varve_diff_count(diff); i++) {
        CHECK(!varve_diff_at(diff, i)->before.value && !varve_diff_at(diff, i)->after.value);
    }
    const uint64_t checksum = varve_checksum(f->world, 0);
    CHECK_FAILS(f->world, varve_diff_apply_all(f->world, diff, 0), VARVE_ERR_MISMATCH, "no longer");
    CHECK_OK(f->world, varve_snapshot_restore(f->world, before, 0));
    varve_snapshot_destroy(before);
    CHECK_OK(f->world, varve_diff_apply_all(f->world, diff, 0));
    CHECK_EQ(varve_checksum(f->world, 0), checksum);
    char text[512];
    varve_diff_format(whole, text, sizeof text);
    varve_diff_destroy(whole);
    CHECK_DIFF(diff, text);
}

WORLD_TEST(diff_fields_only, prints_a_field_whose_name_has_a_dot) {
    const varve_field field = {.name = "hit.points", .kind = VARVE_I32, .size = sizeof(Health)};
    const varve_component_desc desc = {
        .name = "Body", .size = sizeof(Health), .fields = &field, .field_count = 1};
    const varve_component body = varve_register(f->world, &desc);
    const varve_entity entity = spawn_one(f->world, body, NULL);
    varve_snapshot *before = take(f->world);
    CHECK_OK(f->world, varve_set(f->world, entity, body, &(Health){-3}));
    CHECK_DIFF(varve_diff_to_world_with(before, f->world, &(varve_diff_desc){.fields_only = true}),
               "1 Body.hit.points 0 -> -3\n");
    varve_snapshot_destroy(before);
}

WORLD_TEST(diff_fields_only, lists_and_applies_stretches_of_a_value_with_no_fields) {
    const varve_component blob = register_blob(f->world);
    const varve_component word = varve_register(f->world, &(varve_component_desc){.name = "Word", .size = 4});
    const varve_entity entity = spawn_one(f->world, word, NULL);
    CHECK_OK(f->world, varve_resource_set(f->world, blob, NULL));
    varve_snapshot *before = take(f->world);
    CHECK_OK(f->world, varve_set(f->world, entity, word, "\0\0\7"));
    Blob *value = varve_resource_mut(f->world, blob);
    value->bytes[10] = value->bytes[12] = value->bytes[19999] = 1;
    varve_diff *diff = varve_diff_to_world_with(before, f->world, &(varve_diff_desc){.fields_only = true});
    CHECK_OK(f->world, varve_snapshot_restore(f->world, before, 0));
    value = varve_resource_mut(f->world, blob);
    value->bytes[11] = value->bytes[19998] = 5;
    CHECK_FAILS(f->world, varve_diff_apply(f->world, diff, &(size_t){1}, 1, 0), VARVE_ERR_MISMATCH,
                "no longer");
    CHECK_OK(f->world, varve_diff_apply(f->world, diff, &(size_t){2}, 1, 0));
    CHECK(memcmp(((const Blob *)varve_resource(f->world, blob))->bytes + 19998, "\5\1", 2) == 0);
    CHECK_DIFF(diff, "1 Word bytes 2..2 <00> -> <07>\n"
                     "resource Blob bytes 10..12 <00 00 00> -> <01 00 01>\n"
                     "resource Blob bytes 19999..19999 <00> -> <01>\n");
    varve_snapshot_destroy(before);
}
