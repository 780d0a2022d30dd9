/* What a capture takes, and what it leaves out. */
#include "tests/serialize/content/saving.h"

WORLD_TEST(capture, content_is_a_parents_table_blocks_and_resources) {
    build_village(f->world);
    varve_content *content = varve_content_capture(f->world, NULL);
    const varve_content_view *view = varve_content_inspect(content);
    CHECK(view->entity_count == 5 && !view->has_handles && !view->handles && view->dropped_count == 0);
    CHECK(memcmp(view->parents, (int32_t[]){-1, -1, 1, 1, -1}, 5 * sizeof(int32_t)) == 0);
    CHECK(view->block_count == 5 && view->blocks[0].column_count == 0 && view->blocks[0].entities[0] == 4);
    CHECK_TEXT(view->resources[0].type->name, "Weather");
    CHECK(varve_content_locate(content, 4, NULL) == view->blocks && !varve_content_locate(content, 5, NULL));

    const varve_content_column smith = varve_content_get(content, 2, "Villager");
    varve_entity reference;
    double count;
    uint8_t small = 7;
    char text[8];
    CHECK(varve_content_field(smith.type, smith.values, "friend_of", VARVE_ENTITY, &reference,
                              sizeof reference));
    CHECK_EQ(reference, 3 + 1);
    CHECK(varve_content_field(smith.type, smith.values, "scores.length", VARVE_F64, &count, sizeof count) &&
          count == 3);
    CHECK(varve_content_field(smith.type, smith.values, "items[0].label", VARVE_TEXT, text, sizeof text));
    CHECK_TEXT(text, "hammer");
    CHECK(!varve_content_field(smith.type, smith.values, "scores[1]", VARVE_U8, &small, 1) && small == 7);
    CHECK(!varve_content_field(smith.type, smith.values, "scores[3]", VARVE_U8, &small, 1));
    CHECK(!varve_content_get(content, 0, "Villager").type);
    varve_content_destroy(content);
}

WORLD_TEST(capture, padding_and_row_order_do_not_reach_a_file_without_handles) {
    const village v = build_village(f->world);
    const varve_entity second =
        varve_spawn(f->world, (varve_value[]){{v.place, &(Place){8, 9}}, {v.numbers, NULL}}, 2);
    varve_bytes before = save_bytes(f->world, 0);
    ((char *)varve_get_mut(f->world, second, v.numbers))[offsetof(Numbers, u8) + 1] = 77;
    ((Villager *)varve_get_mut(f->world, v.smith, v.villager))->title[7] = 'y';
    CHECK_OK(f->world, varve_add(f->world, v.well, v.asleep, NULL));
    CHECK_OK(f->world, varve_remove(f->world, v.well, v.asleep));
    varve_bytes after = save_bytes(f->world, 0);
    CHECK(same_bytes(&before, &after));
    varve_bytes_release(&before);
    varve_bytes_release(&after);
}

WORLD_TEST(capture, a_type_without_fields_fails_the_save_unless_the_loss_is_allowed) {
    const varve_component zebra =
        varve_register(f->world, &(varve_component_desc){.name = "Zebra", .size = 4});
    const varve_component apple =
        varve_register(f->world, &(varve_component_desc){.name = "Apple", .size = 4});
    const varve_component cache =
        varve_register(f->world, &(varve_component_desc){.name = "Cache", .flags = VARVE_UNSAVED});
    CHECK(varve_register(f->world, &(varve_component_desc){.name = "Unused", .size = 4}).id);
    CHECK(varve_spawn(f->world, (varve_value[]){{cache, NULL}, {f->buffer, NULL}, {f->health, NULL}}, 3));
    varve_bytes bytes = save_bytes(f->world, 0);
    CHECK(varve_spawn(f->world, (varve_value[]){{zebra, NULL}, {apple, NULL}, {f->health, NULL}}, 3));
    CHECK_OK(f->world, varve_resource_set(f->world, zebra, NULL));
    CHECK_FAILS(f->world, varve_save_memory(f->world, &bytes, NULL), VARVE_ERR_ARGUMENT,
                "'Apple', 'Zebra' have no fields");

    varve_file_report report;
    CHECK_OK(f->world, varve_save_memory(f->world, &bytes,
                                         &(varve_save_desc){.flags = VARVE_SAVE_LOSSY, .report = &report}));
    CHECK_TEXT(take_notes(&report), "Apple dropped 1; Cache dropped 1; Zebra dropped 2");
    varve_content *content = varve_content_read_memory(bytes.data, bytes.size, NULL, NULL);
    CHECK_EQ(varve_content_inspect(content)->block_count, 1);
    CHECK_OK(f->world,
             varve_content_load(f->world, content,
                                &(varve_load_desc){.flags = VARVE_LOAD_REPLACE, .report = &report}));
    CHECK_TEXT(take_notes(&report), "Apple dropped 0; Cache dropped 0; Zebra dropped 0");
    CHECK(varve_count(f->world, f->health) == 2 && varve_count(f->world, apple) == 0 &&
          varve_resource(f->world, zebra));
    varve_content_destroy(content);
    varve_bytes_release(&bytes);
}

WORLD_TEST(capture, subtrees_are_taken_once_each_and_references_out_of_them_become_null) {
    const village v = build_village(f->world);
    const varve_entity roots[] = {v.smith, v.stray, v.square, v.baker, v.stray};
    varve_file_report report;
    varve_content *content = varve_content_capture(
        f->world, &(varve_save_desc){.roots = roots, .root_count = LENGTH(roots), .report = &report});
    CHECK(report.entity_count == 4 && varve_content_inspect(content)->resource_count == 0);
    CHECK_TEXT(take_notes(&report), "Villager references nulled 2");
    CHECK_OK(f->world, varve_content_load(f->world, content,
                                          &(varve_load_desc){.parent = v.square, .report = &report}));
    CHECK(report.root_count == 2 && varve_next_sibling(f->world, v.baker) == report.roots[0]);
    const varve_entity square = varve_last_child(f->world, v.square);
    CHECK_EQ(square, report.roots[1]);
    const Item *items =
        ((const Villager *)varve_get(f->world, varve_first_child(f->world, square), v.villager))->items.items;
    CHECK(items[0].maker == varve_last_child(f->world, square) && items[1].maker == 0);
    varve_file_report_release(&report);
    varve_content_destroy(content);
    CHECK_REFUSED(f->world,
                  varve_content_capture(f->world, &(varve_save_desc){.roots = &v.gone, .root_count = 1}),
                  VARVE_ERR_STALE, "root 0");
    CHECK_REFUSED(f->world, varve_content_capture(f->world, &(varve_save_desc){.flags = VARVE_LOAD_REPLACE}),
                  VARVE_ERR_ARGUMENT, "flags");
}

Test(capture, a_deep_chain_is_saved_and_loaded_without_recursion) {
    varve_world *world = varve_world_create(NULL);
    varve_entity top = varve_create(world);
    for (int i = 0; i < 100000; i++) {
        const varve_entity above = varve_create(world);
        CHECK_OK(world, varve_set_parent(world, top, above));
        top = above;
    }
    const uint64_t checksum = varve_checksum(world, 0);
    varve_bytes bytes = save_bytes(world, VARVE_SAVE_HANDLES);
    load_bytes(world, &bytes, VARVE_LOAD_REPLACE);
    CHECK_EQ(varve_checksum(world, 0), checksum);
    varve_bytes_release(&bytes);
    close_world(world);
}

WORLD_TEST(capture, validation_alone_names_what_is_wrong) {
    build_village(f->world);
    varve_content *content = varve_content_capture(f->world, NULL);
    int32_t *parents = (int32_t *)varve_content_inspect(content)->parents;
    varve_error error;
    const int32_t parent = parents[1];
    parents[1] = 1;
    CHECK_EQ(varve_content_validate(content, &error), VARVE_ERR_FORMAT);
    CHECK_ERROR(&error, VARVE_ERR_FORMAT, "entity 1");
    parents[1] = parent;
    CHECK_EQ(varve_content_validate(content, &error), VARVE_OK);
    varve_content_destroy(content);
}

WORLD_TEST(capture, a_resource_is_in_snapshots_and_files_unless_flagged_otherwise) {
    const varve_component input =
        varve_register(f->world, &(varve_component_desc){.name = "Input", .size = 4, .flags = VARVE_UNSAVED});
    const varve_component types[] = {f->health, input, f->buffer};
    for (size_t i = 0; i < LENGTH(types); i++) {
        CHECK_OK(f->world, varve_resource_set(f->world, types[i], NULL));
    }
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK(varve_snapshot_resource(snapshot, "Health") && varve_snapshot_resource(snapshot, "Input"));
    CHECK(!varve_snapshot_resource(snapshot, "Buffer"));
    varve_snapshot_destroy(snapshot);

    varve_world *other = fixture_twin(f);
    CHECK_OK(other, carry_over(f->world, other, NULL));
    CHECK(varve_resource(other, f->health) && !varve_resource(other, input) &&
          !varve_resource(other, f->buffer));
    close_world(other);
}

static void destroy_nothing(void *values, size_t count, void *user) {
    (void)values, (void)count, (void)user;
}

/* Spawns an entity of a type with hooks, whose fields are a u8 and then a u32 at these offsets. */
static void spawn_with_hooks(varve_world *world, const char *name, size_t small, size_t large, size_t size,
                             bool is_nested) {
    const varve_field fields[] = {{.name = "small", .kind = VARVE_U8, .offset = small, .size = 1},
                                  {.name = "large", .kind = VARVE_U32, .offset = large, .size = 4}};
    const varve_field outer = {
        .name = "inner", .kind = VARVE_STRUCT, .size = size, .fields = fields, .field_count = 2};
    const varve_component type =
        varve_register(world, &(varve_component_desc){.name = name,
                                                      .size = size,
                                                      .fields = is_nested ? &outer : fields,
                                                      .field_count = is_nested ? 1 : 2,
                                                      .destroy = destroy_nothing});
    CHECK(varve_spawn(world, &(varve_value){type, NULL}, 1));
}

WORLD_TEST(capture, a_type_with_hooks_and_undeclared_members_makes_the_save_incomplete) {
    spawn_with_hooks(f->world, "Padded", 0, 4, 8, false);
    spawn_with_hooks(f->world, "PaddedAtEnd", 4, 0, 8, true);
    varve_file_report report;
    varve_content *content = varve_content_capture(f->world, &(varve_save_desc){.report = &report});
    CHECK_EQ(varve_content_inspect(content)->dropped_count, 0);
    CHECK_TEXT(take_notes(&report), "");
    varve_content_destroy(content);

    spawn_with_hooks(f->world, "Before", 8, 12, 16, false);
    spawn_with_hooks(f->world, "Between", 0, 8, 12, true);
    spawn_with_hooks(f->world, "Last", 0, 4, 16, false);
    varve_bytes bytes = {0};
    CHECK_OK(f->world, varve_save_memory(f->world, &bytes,
                                         &(varve_save_desc){.flags = VARVE_SAVE_HANDLES, .report = &report}));
    CHECK_TEXT(take_notes(&report),
               "Before undeclared members dropped 1; Between undeclared members dropped 1; "
               "Last undeclared members dropped 1");
    content = varve_content_read_memory(bytes.data, bytes.size, NULL, NULL);
    CHECK_EQ(varve_content_inspect(content)->dropped_count, 3);
    CHECK_TEXT(varve_content_inspect(content)->dropped[0], "varve.MembersOf:Before");

    /* The file is still an exact copy, which replaces even a resource that files leave out. */
    const uint64_t checksum = varve_checksum(f->world, 0);
    const varve_component input =
        varve_register(f->world, &(varve_component_desc){.name = "Input", .size = 4, .flags = VARVE_UNSAVED});
    CHECK_OK(f->world, varve_resource_set(f->world, input, NULL));
    CHECK_OK(f->world,
             varve_content_load(f->world, content,
                                &(varve_load_desc){.flags = VARVE_LOAD_REPLACE, .report = &report}));
    CHECK_TEXT(take_notes(&report), "");
    CHECK_EQ(varve_checksum(f->world, 0), checksum);
    varve_content_destroy(content);
    varve_bytes_release(&bytes);
}

WORLD_TEST(capture, partly_saved_types_with_the_longest_names_still_load) {
    char name[VARVE_MAX_SAVED_NAME + 1] = "";
    memset(name, 'a', VARVE_MAX_SAVED_NAME);
    spawn_with_hooks(f->world, name, 0, 4, 16, false);
    name[VARVE_MAX_SAVED_NAME - 1] = 'b';
    spawn_with_hooks(f->world, name, 0, 4, 16, false);
    CHECK_OK(f->world, carry_over(f->world, f->world, NULL));
}
