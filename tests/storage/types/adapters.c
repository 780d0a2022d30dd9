/* Strings and lists of the program's own: registering, inspecting, diffing and undoing. */
#include "tests/support/dialogue.h"

#include <string.h>

static const char *format(varve_world *world, varve_entity entity, const char *path) {
    static char text[256];
    CHECK_OK(world, varve_field_format(world, entity, path, text, sizeof text, NULL));
    return text;
}

WORLD_TEST(adapters, a_description_that_cannot_work_is_refused) {
    dialogue_type type;
    dialogue_describe(&type, 0);
    type.desc.destroy = NULL;
    CHECK_REFUSED(f->world, varve_register(f->world, &type.desc).id, VARVE_ERR_ARGUMENT,
                  "needs a destroy hook");
    dialogue_describe(&type, 0);
    type.desc.construct = NULL;
    CHECK_REFUSED(f->world, varve_register(f->world, &type.desc).id, VARVE_ERR_ARGUMENT,
                  "needs a construct hook");
    dialogue_describe(&type, 0);
    type.replies.erase = NULL;
    CHECK_REFUSED(f->world, varve_register(f->world, &type.desc).id, VARVE_ERR_ARGUMENT,
                  "Dialogue.replies: its adapter lacks");
    dialogue_describe(&type, 0);
    type.fields[0].string_adapter = &type.string;
    CHECK_REFUSED(f->world, varve_register(f->world, &type.desc).id, VARVE_ERR_ARGUMENT, "another kind");
    dialogue_describe(&type, 0);
    type.fields[1].string_adapter = NULL;
    type.fields[1].size = sizeof(varve_string);
    CHECK_REFUSED(f->world, varve_register(f->world, &type.desc).id, VARVE_ERR_ARGUMENT, "can have no hooks");
    CHECK_EQ(type.counts.live, 0);
}

DIALOGUE_TEST(adapters, they_are_copied_and_are_part_of_the_layout) {
    const varve_entity entity = dialogue_put(type, f->world, 0, 9, 0);
    CHECK_EQ(varve_register(f->world, &type->desc).id, dialogue.id);
    type->desc.relocate = NULL;
    CHECK_REFUSED(f->world, varve_register(f->world, &type->desc).id, VARVE_ERR_MISMATCH, "hooks");
    type->string = (varve_string_adapter){0};
    CHECK_TEXT(format(f->world, entity, "Dialogue.line"), "\"f silt\"");
    Dialogue *value = varve_get_mut(f->world, entity, dialogue);
    CHECK_FAILS(f->world, varve_list_resize(f->world, dialogue, value, (void *)&value->replies, 1),
                VARVE_ERR_ARGUMENT, "not a declared list");
}

DIALOGUE_TEST(adapters, fields_are_read_and_written_by_path) {
    const varve_entity entity = varve_spawn(f->world, &(varve_value){dialogue, NULL}, 1);
    CHECK_OK(f->world, varve_field_set_text(f->world, entity, "Dialogue.line", "too long to be small"));
    CHECK_OK(f->world, varve_field_set_int(f->world, entity, "Dialogue.replies.length", 2));
    CHECK_OK(f->world,
             varve_field_parse(f->world, entity, "Dialogue.replies[1]", "{text: \"no\", speaker: 3v0}"));
    CHECK_OK(f->world, varve_field_parse(f->world, entity, "Dialogue.number", "5"));
    CHECK_OK(f->world, varve_field_parse(f->world, entity, "Dialogue", "{aside: [\"hm\"]}"));
    const char *expected =
        "{number: 5, line: \"too long to be small\", "
        "replies: [{text: \"\", speaker: null}, {text: \"no\", speaker: 3v0}], aside: [\"hm\"]}";
    CHECK_TEXT(format(f->world, entity, "Dialogue"), expected);
    CHECK(own_string_is(&((const Dialogue *)varve_get(f->world, entity, dialogue))->replies.items[1].text,
                        "no"));

    CHECK_FAILS(f->world, varve_field_set_int(f->world, entity, "Dialogue.aside.length", 2), VARVE_ERR_LIMIT,
                "room for 1");
    CHECK_FAILS(f->world,
                varve_field_parse(f->world, entity, "Dialogue", "{replies: [], aside: [\"a\", \"b\"]}"),
                VARVE_ERR_LIMIT, "room for 1");
    for (size_t nth = 1; nth <= 4; nth++) { /* the copy, the line, the third reply and its text */
        type->counts.failing = nth;
        CHECK_FAILS(f->world,
                    varve_field_parse(f->world, entity, "Dialogue",
                                      "{line: \"a\", replies: [{}, {}, {text: \"b\"}]}"),
                    VARVE_ERR_MEMORY, "memory");
    }
    CHECK_TEXT(format(f->world, entity, "Dialogue"), expected);
}

WORLD_TEST(adapters, a_move_only_value_is_parsed_into_and_listed_in_a_diff) {
    static dialogue_type type; /* it outlives the world */
    dialogue_describe(&type, 0);
    type.desc.copy = NULL;
    const varve_component dialogue = varve_register(f->world, &type.desc);
    varve_snapshot *before = varve_snapshot_take(f->world, 0);
    const varve_entity entity = dialogue_put(&type, f->world, 0, 11, 0);
    ((Dialogue *)varve_get_mut(f->world, entity, dialogue))->secret = 42;
    CHECK_OK(f->world, varve_field_parse(f->world, entity, "Dialogue", "{replies: [], line: \"changed\"}"));
    CHECK_EQ(((const Dialogue *)varve_get(f->world, entity, dialogue))->secret, 42);

    type.counts.failing = 2;
    CHECK_REFUSED(f->world, varve_diff_to_world(before, f->world, 0), VARVE_ERR_MEMORY,
                  "fields of component 'Dialogue'");
    varve_diff *diff = varve_diff_to_world(before, f->world, VARVE_DIFF_PRESENT);
    CHECK_OK(f->world, varve_unregister(f->world, dialogue));
    char text[256];
    varve_diff_format_entry(diff, 1, text, sizeof text);
    CHECK_TEXT(text, "1 added Dialogue {number: 11, line: \"changed\", replies: [], aside: [\"ilt\"]}");
    varve_diff_destroy(diff);
    varve_snapshot_destroy(before);
    CHECK_EQ(type.counts.live, 0);
}

DIALOGUE_TEST(adapters, a_clone_refers_to_its_own_parts) {
    const varve_entity child = varve_create(f->world), root = dialogue_put(type, f->world, 0, 11, child);
    CHECK_OK(f->world, varve_set_parent(f->world, child, root));
    const varve_entity clone = varve_clone(f->world, root, 0);
    const Dialogue *value = varve_get(f->world, clone, dialogue);
    CHECK_EQ(value->replies.items[1].speaker, varve_first_child(f->world, clone));
}

DIALOGUE_TEST(adapters, references_in_a_list_are_found_and_cleaned_up) {
    (void)dialogue;
    type->desc.name = "Gossip";
    type->reply_fields[1] = (varve_field)VARVE_REFERENCE(Reply, speaker, VARVE_CLEANUP_NULL);
    const varve_component gossip = varve_register(f->world, &type->desc);
    const varve_entity speaker = varve_create(f->world),
                       holder = dialogue_put(type, f->world, 0, 11, speaker);
    CHECK_OK(f->world, varve_destroy(f->world, speaker));
    const Dialogue *value = varve_get(f->world, holder, gossip);
    CHECK_EQ(value->replies.count, 0);
}

/* ---- Diffs ---- */

DIALOGUE_TEST(adapters, a_diff_lists_and_applies_single_fields) {
    for (int fields_only = 0; fields_only < 2; fields_only++) {
        const varve_entity entity = dialogue_put(type, f->world, 0, 11, 0);
        varve_snapshot *before = varve_snapshot_take(f->world, 0);
        CHECK_OK(f->world,
                 varve_field_parse(f->world, entity, "Dialogue",
                                   "{line: \"a longer line\", replies: [{}, {text: \"x\"}], aside: []}"));
        const uint64_t after = varve_checksum(f->world, 0);
        varve_diff *diff =
            varve_diff_to_world_with(before, f->world, &(varve_diff_desc){.fields_only = fields_only});
        char text[256];
        varve_diff_format(diff, text, sizeof text);
        CHECK_EQ(varve_diff_count(diff), 3);
        CHECK(strstr(text, "Dialogue.line \"silt\" -> \"a longer line\"\n") != NULL);
        CHECK(strstr(text, "Dialogue.replies[1].text \"a layer of silt\" -> \"x\"\n") != NULL);
        CHECK(strstr(text, "Dialogue.aside [\"ilt\"] -> []\n") != NULL);

        CHECK_OK(f->world, varve_snapshot_restore(f->world, before, 0));
        for (size_t nth = 1; nth <= 3; nth++) {
            type->counts.failing = nth;
            CHECK_EQ(varve_diff_apply_all(f->world, diff, 0), VARVE_ERR_MEMORY);
            CHECK_EQ(dialogue_number(varve_get(f->world, entity, dialogue)), 11);
        }
        CHECK_OK(f->world, varve_diff_apply_all(f->world, diff, 0));
        CHECK_EQ(varve_checksum(f->world, 0), after);
        CHECK_FAILS(f->world, varve_diff_apply_all(f->world, diff, 0), VARVE_ERR_MISMATCH, "no longer");
        varve_diff_destroy(diff);
        varve_snapshot_destroy(before);
    }
}

DIALOGUE_TEST(adapters, a_diff_ends_values_in_a_table_that_it_grows) {
    const varve_entity first = dialogue_put(type, f->world, 0, 10, 0);
    varve_snapshot *before = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_remove(f->world, first, dialogue));
    for (int32_t i = 0; i < 9; i++) {
        dialogue_put(type, f->world, 0, 20 + i, 0);
    }
    CHECK_OK(f->world, varve_resource_set(f->world, dialogue, NULL));
    varve_diff *diff = varve_diff_to_world(before, f->world, 0);
    varve_world *twin = fixture_twin(f);
    CHECK_OK(twin, varve_snapshot_restore(twin, before, 0));
    CHECK_OK(twin, varve_diff_apply_all(twin, diff, 0));
    CHECK_EQ(varve_count(twin, dialogue), 9);
    CHECK_EQ(dialogue_number(varve_resource(twin, dialogue)), DEFAULT_NUMBER);
    varve_world_destroy(twin);
    varve_diff_destroy(diff);
    varve_snapshot_destroy(before);
}

DIALOGUE_TEST(adapters, the_equal_hook_shows_a_diff_what_no_field_does) {
    const varve_entity entity = dialogue_put(type, f->world, 0, 11, 0);
    varve_snapshot *before = varve_snapshot_take(f->world, 0);
    ((Dialogue *)varve_get_mut(f->world, entity, dialogue))->secret = 42;
    varve_diff *diff = varve_diff_to_world(before, f->world, 0);
    char text[64];
    varve_diff_format(diff, text, sizeof text);
    CHECK_TEXT(text, "1 Dialogue changed\n");
    CHECK_FAILS(f->world, varve_diff_apply_all(f->world, diff, 0), VARVE_ERR_MISMATCH, "no longer");
    CHECK_OK(f->world, varve_snapshot_restore(f->world, before, 0));
    CHECK_OK(f->world, varve_diff_apply_all(f->world, diff, 0));
    CHECK_EQ(((const Dialogue *)varve_get(f->world, entity, dialogue))->secret, 42);
    varve_diff_destroy(diff);
    varve_snapshot_destroy(before);
}
