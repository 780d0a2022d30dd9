/* In either format, a save that succeeds loads under the same limits, and one that would not load fails. */
#include "tests/serialize/json/level.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct format {
    varve_status (*save)(varve_world *, varve_bytes *, const varve_save_desc *);
    varve_status (*load)(varve_world *, const void *, size_t, const varve_load_desc *);
} format;

static const format binary = {varve_save_memory, varve_load_memory};
static const format json = {varve_json_save_memory, varve_json_load_memory};

static varve_status load_elsewhere(varve_world *world, format as, const varve_bytes *bytes, uint32_t limit) {
    varve_world *other = varve_world_create(&(varve_world_desc){.like = world});
    const varve_status status =
        as.load(other, bytes->data, bytes->size,
                &(varve_load_desc){.flags = VARVE_LOAD_REPLACE, .limits.max_expansion = limit});
    CHECK(status == VARVE_OK ? varve_entity_count(other) == varve_entity_count(world)
                             : strstr(varve_last_error(other)->message, "max_expansion") != NULL);
    varve_world_destroy(other);
    return status;
}

static void check_it_loads(varve_world *world, format as) {
    varve_bytes bytes = {0};
    CHECK_OK(world, as.save(world, &bytes, &(varve_save_desc){.flags = VARVE_SAVE_LOSSY}));
    CHECK_EQ(load_elsewhere(world, as, &bytes, 0), VARVE_OK);
    varve_bytes_release(&bytes);
}

/* The refusal names a limit. That limit saves and loads, and one that is a tenth lower would not load. */
static void check_it_needs_a_higher_limit(varve_world *world, format as, uint32_t flags, const char *cause) {
    varve_bytes bytes = {0};
    varve_save_desc desc = {.flags = flags};
    CHECK_FAILS(world, as.save(world, &bytes, &desc), VARVE_ERR_LIMIT, cause);
    CHECK_EQ(bytes.size, 0);
    const uint32_t limit = (uint32_t)strtoul(strrchr(varve_last_error(world)->message, ' '), NULL, 10);
    desc.limits.max_expansion = limit - 1;
    CHECK_FAILS(world, as.save(world, &bytes, &desc), VARVE_ERR_LIMIT, "max_expansion");
    desc.limits.max_expansion = limit;
    CHECK_OK(world, as.save(world, &bytes, &desc));
    CHECK_EQ(load_elsewhere(world, as, &bytes, limit), VARVE_OK);
    CHECK_EQ(load_elsewhere(world, as, &bytes, limit - limit / 10), VARVE_ERR_LIMIT);
    varve_bytes_release(&bytes);
}

static varve_world *world_of_tags(size_t tag_count, uint32_t flags, size_t entity_count) {
    varve_world *world = varve_world_create(NULL);
    varve_column *tags = calloc(tag_count, sizeof *tags);
    for (size_t i = 0; i < tag_count; i++) {
        char name[24];
        snprintf(name, sizeof name, "T%zu", i);
        tags[i].component = varve_register(world, &(varve_component_desc){.name = name, .flags = flags});
    }
    CHECK_OK(world, varve_spawn_many(world, tags, tag_count, entity_count, NULL));
    free(tags);
    return world;
}

static varve_component register_one_field(varve_world *world, varve_field field, size_t padding) {
    field.name = "only";
    return varve_register(
        world, &(varve_component_desc){
                   .name = "One", .size = field.size + padding, .fields = &field, .field_count = 1});
}

Test(expansion, row_ticks_are_the_programs_own_cost) {
    varve_world *world = world_of_tags(300, VARVE_TRACK_ROWS, 9000);
    check_it_loads(world, binary);
    varve_world_destroy(world);
}

Test(expansion, a_base_that_the_file_dropped_is_the_programs_own_cost) {
    varve_world *world = varve_world_create(NULL);
    const varve_column columns[] = {
        {varve_register(world, &(varve_component_desc){.name = "Body", .size = 1 << 16}), NULL, 0},
        {varve_register(world, &(varve_component_desc){.name = "Crate", .base = "Body"}), NULL, 0}};
    CHECK_OK(world, varve_spawn_many(world, columns, LENGTH(columns), 600, NULL));
    check_it_loads(world, binary);
    varve_world_destroy(world);
}

Test(expansion, very_many_tags_need_a_higher_limit) {
    varve_world *world = world_of_tags(4000, 0, 40000);
    check_it_needs_a_higher_limit(world, binary, 0, "very many tags");
    varve_content *content = varve_content_capture(world, NULL);
    varve_error error;
    CHECK_EQ(varve_content_write_memory(content, &(varve_bytes){0}, NULL, &error), VARVE_ERR_LIMIT);
    CHECK_ERROR(&error, VARVE_ERR_LIMIT, "max_expansion");
    varve_content_destroy(content);
    varve_world_destroy(world);
}

Test(expansion, scattered_handles_need_a_higher_limit) {
    varve_world *world = varve_world_create(NULL);
    const varve_entity root = varve_create(world);
    for (uint32_t page = 1; page < 700; page++) {
        const varve_entity entity = varve_create_at(world, page * 4096);
        CHECK_OK(world, varve_set_parent(world, entity, page % 4 ? root : 0));
    }
    check_it_loads(world, binary);
    check_it_needs_a_higher_limit(world, binary, VARVE_SAVE_HANDLES, "thinly scattered");
    check_it_needs_a_higher_limit(world, json, VARVE_SAVE_HANDLES, "thinly scattered");
    varve_world_destroy(world);
}

Test(expansion, long_empty_text_needs_a_higher_limit_in_json) {
    /* With padding, a load converts the values. Without, it takes them as they are. */
    for (size_t padding = 0; padding <= 16; padding += 16) {
        varve_world *world = varve_world_create(NULL);
        const varve_column text = {
            register_one_field(world, (varve_field){.kind = VARVE_TEXT, .size = 1 << 16}, padding), NULL, 0};
        CHECK_OK(world, varve_spawn_many(world, &text, 1, 500, NULL));
        check_it_loads(world, json);
        CHECK_OK(world, varve_spawn_many(world, &text, 1, 200, NULL));
        check_it_needs_a_higher_limit(world, json, 0, "far larger in memory");
        varve_world_destroy(world);
    }
}

Test(expansion, a_list_of_long_empty_text_needs_a_higher_limit_in_json) {
    static char lines[600][1 << 16];
    varve_world *world = varve_world_create(NULL);
    const varve_field list = {.kind = VARVE_LIST,
                              .size = sizeof(varve_list),
                              .item_kind = VARVE_TEXT,
                              .item_size = sizeof lines[0]};
    CHECK_OK(world, varve_resource_set(world, register_one_field(world, list, 0),
                                       &(varve_list){lines, LENGTH(lines), 0}));
    check_it_needs_a_higher_limit(world, json, 0, "far larger in memory");
    varve_world_destroy(world);
}

enum {
    MANY = 4000
};

static const char *nth_name(size_t index) {
    static char names[MANY][8];
    snprintf(names[index], sizeof names[index], "n%zu", index);
    return names[index];
}

Test(expansion, empty_lists_of_wide_structs_need_a_higher_limit) {
    static varve_field members[MANY];
    for (size_t i = 0; i < MANY; i++) {
        members[i] = (varve_field){.name = nth_name(i), .kind = VARVE_U8, .offset = i, .size = 1};
    }
    varve_world *world = varve_world_create(NULL);
    const varve_field list = {.kind = VARVE_LIST,
                              .size = sizeof(varve_list),
                              .item_kind = VARVE_STRUCT,
                              .item_size = MANY,
                              .fields = members,
                              .field_count = MANY};
    CHECK_OK(world, varve_spawn_many(world, &(varve_column){register_one_field(world, list, 0), NULL, 0}, 1,
                                     4500, NULL));
    check_it_needs_a_higher_limit(world, binary, 0, "far larger in memory");
    varve_world_destroy(world);
}

Test(expansion, json_loads_many_values_of_an_enum_with_many_names) {
    static varve_enumerator names[MANY];
    static uint16_t values[60000];
    for (size_t i = 0; i < MANY; i++) {
        names[i] = (varve_enumerator){nth_name(i), (int64_t)i};
    }
    for (size_t i = 0; i < LENGTH(values); i++) {
        values[i] = (uint16_t)(i % 97 == 0 ? i : i % 128); /* some have no name */
    }
    varve_world *world = varve_world_create(NULL);
    const varve_field array = {.kind = VARVE_ENUM,
                               .size = sizeof values,
                               .count = LENGTH(values),
                               .enumerators = names,
                               .enumerator_count = MANY};
    const varve_component type = register_one_field(world, array, 0);
    CHECK_OK(world, varve_resource_set(world, type, values));
    varve_bytes text = level_save(world, 0);
    CHECK_OK(world, varve_resource_set(world, type, NULL));
    CHECK_OK(world, level_load(world, text.data));
    CHECK(memcmp(varve_resource(world, type), values, sizeof values) == 0);
    varve_bytes_release(&text);
    varve_world_destroy(world);
}
