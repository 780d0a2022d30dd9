/* Groups and stacks in diffs and files, which make their tables from lists of components. */
#include "tests/serialize/diff/expect.h"

/* Their names come before their base's, which is the order that files keep. */
static varve_component register_kind(varve_world *world, const char *name, const char *base) {
    CHECK(varve_stack_component(world).id);
    return varve_register(world, &(varve_component_desc){.name = name, .base = base});
}

WORLD_TEST(group, a_diff_exchanges_members_whole_or_not_at_all) {
    varve_world *world = f->world;
    const varve_component food = register_kind(world, "Food", VARVE_STACK_NAME);
    const varve_component ash = register_kind(world, "Ash", VARVE_STACK_NAME);
    const varve_entity pile = varve_spawn(world, &(varve_value){food, NULL}, 1);
    varve_snapshot *before = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_reshape(world, pile, &(varve_value){ash, NULL}, 1, &food, 1));
    CHECK_OK(world, varve_stack_set_size(world, pile, 9));
    const uint64_t after = varve_checksum(world, 0);
    varve_diff *diff = varve_diff_to_world(before, world, 0);
    CHECK_EQ(varve_diff_count(diff), 3);
    CHECK_OK(world, varve_snapshot_restore(world, before, 0));

    CHECK_FAILS(world, varve_diff_apply(world, diff, &(size_t){entry_with(diff, "Ash")}, 1, 0),
                VARVE_ERR_EXISTS, "both 'Ash' and 'Food'");
    CHECK_OK(world, varve_diff_apply_all(world, diff, 0));
    CHECK_EQ(varve_checksum(world, 0), after);
    varve_diff_destroy(diff);
    varve_snapshot_destroy(before);
}

WORLD_TEST(group, a_diff_entry_that_would_part_a_member_from_its_base_is_named) {
    varve_world *world = f->world;
    const varve_component food = register_kind(world, "Food", VARVE_STACK_NAME);
    const varve_entity pile = varve_create(world);
    varve_snapshot *bare = take(world);
    CHECK_OK(world, varve_add(world, pile, food, NULL));
    varve_diff *comes = varve_diff_to_world(bare, world, 0), *goes = varve_diff_from_world(world, bare, 0);
    const size_t member = entry_with(comes, "Food"), base = entry_with(comes, VARVE_STACK_NAME);

    CHECK_FAILS(world, varve_diff_apply(world, goes, &base, 1, 0), VARVE_ERR_EXISTS,
                "no chosen entry removes its member 'Food'");
    CHECK_OK(world, varve_diff_apply(world, goes, &member, 1, 0));
    CHECK(varve_stack_of(world, pile) && !varve_has(world, pile, food));
    CHECK_OK(world, varve_diff_apply(world, goes, &base, 1, 0));
    CHECK_FAILS(world, varve_diff_apply(world, comes, &member, 1, 0), VARVE_ERR_MISSING,
                "'1 added Food': its base");
    CHECK_SINCE(bare, world, "");
    varve_diff_destroy(comes);
    varve_diff_destroy(goes);
    varve_snapshot_destroy(bare);
}

WORLD_TEST(stack, saved_stacks_load_as_members_and_merge_again) {
    varve_world *world = f->world;
    const varve_component food = register_kind(world, "Food", VARVE_STACK_NAME);
    const varve_entity apple = varve_spawn(world, &(varve_value){food, NULL}, 1);
    CHECK_OK(world, varve_set_prefab(world, apple, true));
    const varve_entity a = varve_stack_create(world, apple, 0, INT64_MAX - 5),
                       b = varve_stack_create(world, apple, 0, 5);
    varve_bytes bytes = {0};
    CHECK_OK(world, varve_save_memory(world, &bytes, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES}));
    varve_world *twin = fixture_twin(f);
    CHECK_OK(twin, varve_load_memory(twin, bytes.data, bytes.size,
                                     &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    CHECK_EQ(varve_checksum(twin, 0), varve_checksum(world, 0));
    CHECK_EQ(varve_member_of(twin, a, varve_stack_component(twin)).id, food.id);
    CHECK_OK(twin, varve_stack_fill(twin, a, b, NULL));
    CHECK_EQ(varve_stack_of(twin, a)->size, INT64_MAX);
    varve_bytes_release(&bytes);
    varve_world_destroy(twin);
}

WORLD_TEST(group, content_with_two_members_of_a_group_does_not_load) {
    varve_world *old = fixture_twin(f), *world = f->world;
    const varve_value values[] = {{register_kind(old, "Food", NULL), NULL},
                                  {register_kind(old, "Ash", NULL), NULL},
                                  {varve_stack_component(old), NULL}};
    CHECK(varve_spawn(old, values, 3));
    varve_content *content = varve_content_capture(old, NULL);
    CHECK(register_kind(world, "Food", VARVE_STACK_NAME).id &&
          register_kind(world, "Ash", VARVE_STACK_NAME).id);
    CHECK_FAILS(world, varve_content_load(world, content, NULL), VARVE_ERR_EXISTS, "both 'Ash' and 'Food'");
    CHECK_EQ(varve_entity_count(world), 0);
    varve_content_destroy(content);
    varve_world_destroy(old);
}

WORLD_TEST(group, a_world_can_take_its_types_from_content_with_members) {
    const varve_component food = register_kind(f->world, "Food", VARVE_STACK_NAME);
    CHECK(varve_spawn(f->world, &(varve_value){food, NULL}, 1));
    varve_content *content = varve_content_capture(f->world, NULL);
    varve_world *world = varve_world_create(NULL);
    CHECK_OK(world, varve_content_register_types(world, content));
    CHECK_OK(world, varve_content_load(world, content, NULL));
    CHECK_EQ(varve_stack_of(world, varve_next_entity(world, 0))->size, 1);
    varve_content_destroy(content);
    varve_world_destroy(world);
}
