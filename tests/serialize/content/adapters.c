/* Types with adapters, in files and across a reload. */
#include "tests/support/dialogue.h"

#include <varve/json.h>

#include <string.h>

static const struct file_format {
    varve_status (*save)(varve_world *, varve_bytes *, const varve_save_desc *);
    varve_status (*load)(varve_world *, const void *, size_t, const varve_load_desc *);
} formats[] = {{varve_save_memory, varve_load_memory}, {varve_json_save_memory, varve_json_load_memory}};

/* Replaces one world's contents with the other's. Returns how many notes the load has. */
static size_t transfer(const struct file_format *format, varve_world *to, varve_world *from) {
    varve_bytes bytes = {0};
    varve_file_report report = {0};
    CHECK_OK(from, format->save(from, &bytes, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES}));
    CHECK_OK(to, format->load(to, bytes.data, bytes.size,
                              &(varve_load_desc){.flags = VARVE_LOAD_REPLACE, .report = &report}));
    const size_t count = report.note_count;
    varve_file_report_release(&report);
    varve_bytes_release(&bytes);
    return count;
}

static varve_status load_text(varve_world *world, const char *text) {
    return varve_json_load_memory(world, text, strlen(text), &(varve_load_desc){.flags = VARVE_LOAD_REPLACE});
}

DIALOGUE_TEST(adapted_files, they_load_into_a_c_type_and_back_with_the_same_checksum) {
    varve_entity last = 0;
    for (int32_t i = 0; i < 40; i++) {
        last = dialogue_put(type, f->world, 0, 10 + i, last);
    }
    CHECK_OK(f->world,
             varve_field_set_int(f->world, varve_entity_at(f->world, 1), "Dialogue.replies.length", 200));
    CHECK_OK(f->world, varve_resource_set(f->world, dialogue, varve_get(f->world, last, dialogue)));
    const uint64_t checksum = varve_checksum(f->world, 0);
    for (size_t i = 0; i < LENGTH(formats); i++) {
        varve_world *plain = varve_world_create(NULL);
        const varve_component counterpart = plain_dialogue_register(plain, type->desc.flags);
        CHECK_EQ(transfer(&formats[i], plain, f->world), 0);
        CHECK_EQ(varve_checksum(plain, 0), checksum);
        CHECK_TEXT(((const PlainDialogue *)varve_get(plain, last, counterpart))->line.text, " layer of silt");
        CHECK_EQ(transfer(&formats[i], f->world, plain), 0);
        CHECK_EQ(varve_checksum(f->world, 0), checksum);
        CHECK_EQ(dialogue_number(varve_get(f->world, last, dialogue)), 49);
        varve_world_destroy(plain);
    }
}

DIALOGUE_TEST(adapted_files, references_are_remapped_and_a_failed_load_leaves_nothing) {
    const varve_entity speaker = varve_create(f->world);
    dialogue_put(type, f->world, 0, 11, speaker);
    for (size_t i = 0; i < LENGTH(formats); i++) {
        varve_bytes bytes = {0};
        CHECK_OK(f->world, formats[i].save(f->world, &bytes, NULL));
        for (int in_hooks = 0; in_hooks < 2; in_hooks++) {
            varve_world *twin = fixture_twin(f);
            varve_create(twin);
            const size_t live = type->counts.live;
            for (size_t nth = 1;; nth++) {
                type->counts.failing = in_hooks ? nth : 0;
                counter_fail_at(&f->memory, in_hooks ? SIZE_MAX / 2 : nth);
                const varve_status status = formats[i].load(twin, bytes.data, bytes.size, NULL);
                counter_recover(&f->memory);
                if (status == VARVE_OK) {
                    break;
                }
                CHECK_EQ(status, VARVE_ERR_MEMORY);
                CHECK_EQ(type->counts.live, live);
            }
            type->counts.failing = 0;
            const Dialogue *value = varve_get(twin, varve_entity_at(twin, 3), dialogue);
            CHECK_EQ(dialogue_number(value), 11);
            CHECK_EQ(value->replies.items[1].speaker, varve_entity_at(twin, 2));
            varve_world_destroy(twin);
        }
        varve_bytes_release(&bytes);
    }
}

DIALOGUE_TEST(adapted_files, what_json_omits_is_the_constructed_default) {
    (void)type;
    CHECK_OK(f->world,
             load_text(f->world, "{\"varve\": 1, \"entities\": [{\"Dialogue\": {\"aside\": [\"psst\"]}}]}"));
    const Dialogue *value = varve_get(f->world, varve_entity_at(f->world, 1), dialogue);
    CHECK(value->number == DEFAULT_NUMBER && own_string_is(&value->line, "hi") &&
          own_string_is(&value->aside.value, "psst"));
    CHECK_FAILS(
        f->world,
        load_text(f->world, "{\"varve\": 1, \"entities\": [{\"Dialogue\": {\"aside\": [\"a\", \"b\"]}}]}"),
        VARVE_ERR_LIMIT, "aside: 2 items do not fit in a list of at most 1");
}

DIALOGUE_TEST(adapted_files, a_string_with_a_nul_is_an_edit_and_is_not_cut_short_in_a_file) {
    const varve_entity entity = dialogue_put(type, f->world, 0, 11, 0);
    const uint64_t checksum = varve_checksum(f->world, 0);
    own_string_set(&((Dialogue *)varve_get_mut(f->world, entity, dialogue))->line, "silt\0more", 9);
    CHECK(varve_checksum(f->world, 0) != checksum);
    for (size_t i = 0; i < LENGTH(formats); i++) {
        CHECK_FAILS(f->world, formats[i].save(f->world, &(varve_bytes){0}, NULL), VARVE_ERR_LIMIT,
                    "line: the string has a NUL");
    }
}

/* ---- Migrating ---- */

typedef struct OldDialogue {
    char speech[16];
    int16_t count;
} OldDialogue;

static const varve_field old_fields[] = {VARVE_FIELD(OldDialogue, speech, VARVE_TEXT),
                                         VARVE_FIELD(OldDialogue, count, VARVE_I16)};

static bool migrate(varve_migration *migration, void *counts) {
    Dialogue *value = migration->value;
    (void)counts;
    CHECK(value->self == value);
    return varve_content_field(migration->old_type, migration->old_value, "count", VARVE_I32, &value->secret,
                               sizeof value->secret);
}

Test(adapted_files, unknown_values_are_adopted_and_migrated_in_place) {
    varve_world *old = varve_world_create(NULL), *world = varve_world_create(NULL);
    const varve_component was = varve_register(
        old, &(varve_component_desc){
                 .name = "Dialogue", .size = sizeof(OldDialogue), .fields = old_fields, .field_count = 2});
    const varve_entity entity = varve_spawn(old, &(varve_value){was, &(OldDialogue){"from long ago", 3}}, 1);
    CHECK_OK(old, varve_resource_set(old, was, &(OldDialogue){"global", 4}));
    transfer(&formats[0], world, old);

    dialogue_type type;
    dialogue_describe(&type, 0);
    type.fields[1].was = "speech";
    type.desc.version = 1;
    type.desc.migrate = migrate;
    const varve_component dialogue = varve_register(world, &type.desc);
    CHECK_OK(world, varve_adopt_unknown(world, NULL));
    const Dialogue *value = varve_get(world, entity, dialogue), *resource = varve_resource(world, dialogue);
    CHECK(value->secret == 3 && value->number == DEFAULT_NUMBER &&
          own_string_is(&value->line, "from long ago"));
    CHECK(resource->secret == 4 && own_string_is(&resource->line, "global"));
    varve_world_destroy(old);
    varve_world_destroy(world);
    CHECK_EQ(type.counts.live, 0);
}

/* ---- Reloading ---- */

typedef struct build {
    dialogue_type *type; /* NULL registers the C type */
    uint32_t flags;
} build;

static bool set_up(varve_world *world, void *user) {
    const build *next = user;
    return (next->type ? varve_register(world, &next->type->desc)
                       : plain_dialogue_register(world, next->flags))
               .id != 0;
}

static varve_status reload(varve_world *world, dialogue_type *type, uint32_t flags) {
    return varve_module_load(world, &(varve_module_desc){"talk", set_up, &(build){type, flags}}, NULL);
}

static void reload_with_flags(fixture *f, uint32_t flags) {
    dialogue_type type;
    dialogue_describe(&type, flags);
    type.fields[0].unsaved = true; /* a reload keeps it all the same */
    CHECK_OK(f->world, reload(f->world, &type, flags));
    const varve_component dialogue = varve_lookup(f->world, "Dialogue");
    varve_entity crowd[30];
    for (int32_t i = 0; i < 30; i++) {
        crowd[i] = dialogue_put(&type, f->world, 0, 10 + i, 0);
    }
    CHECK_OK(f->world, varve_resource_set(f->world, dialogue, varve_get(f->world, crowd[1], dialogue)));
    const uint64_t checksum = varve_checksum(f->world, 0);

    type.desc.flags |= VARVE_TRACK_ROWS; /* new tables, with the same values */
    CHECK_OK(f->world, reload(f->world, &type, flags));
    CHECK_OK(f->world, reload(f->world, NULL, flags));
    CHECK_EQ(type.counts.live, 0);
    CHECK_EQ(varve_checksum(f->world, 0), checksum);
    type.counts.failing = 40;
    CHECK_EQ(reload(f->world, &type, flags), VARVE_ERR_MEMORY);
    CHECK_EQ(type.counts.live, 0);
    CHECK_OK(f->world, reload(f->world, &type, flags));
    for (int32_t i = 0; i < 30; i++) {
        CHECK_EQ(dialogue_number(varve_get(f->world, crowd[i], dialogue)), 10 + i);
    }
    CHECK_EQ(dialogue_number(varve_resource(f->world, dialogue)), 11);

    CHECK_OK(f->world, varve_drain(f->world, dialogue, NULL, NULL, 0));
    CHECK_OK(f->world, varve_resource_remove(f->world, dialogue, NULL));
    CHECK_OK(f->world, varve_module_unload(f->world, "talk"));
    CHECK_EQ(type.counts.live, 0);
    CHECK_EQ(varve_describe(f->world, dialogue)->field_count, 0); /* its adapters went with its code */
}

WORLD_TEST(adapted_files, a_reload_converts_values_in_tables) {
    reload_with_flags(f, 0);
}

WORLD_TEST(adapted_files, a_reload_converts_sparse_values) {
    reload_with_flags(f, VARVE_SPARSE);
}
