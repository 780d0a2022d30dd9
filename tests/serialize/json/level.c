#include "tests/serialize/json/level.h"

#include <string.h>

void level_open(fixture *f) {
    fixture_open(f, 0);
    const varve_component_desc chest = chest_desc();
    CHECK(varve_register(f->world, &chest).id);
}

static varve_entity spawn_named(fixture *f, const char *name, varve_entity parent, varve_value value) {
    const varve_entity entity = varve_spawn(f->world, &value, 1);
    CHECK_OK(f->world, varve_set_name(f->world, entity, name));
    CHECK_OK(f->world, varve_set_parent(f->world, entity, parent));
    return entity;
}

void level_fill(fixture *f) {
    varve_world *world = f->world;
    const varve_entity room = spawn_named(f, "room", 0, (varve_value){f->position, &(Position){1.5F, -0.0F}});
    const varve_entity ghost = spawn_named(f, "ghost", room, (varve_value){f->health, NULL});
    const varve_entity rat = spawn_named(f, "rat", room, (varve_value){f->health, &(Health){3}});
    const varve_entity bat = spawn_named(f, "b\xc3\xa4t \xff", room, (varve_value){f->health, &(Health){-4}});
    const varve_entity hunter = spawn_named(f, "hunter", 0, (varve_value){f->target, &(Target){ghost}});
    CHECK_OK(world, varve_add(world, hunter, f->enemy, NULL));

    Chest chest = chest_sample();
    Item items[2];
    memcpy(items, chest.items.items, sizeof items);
    items[0].maker = hunter;
    chest.items.items = items;
    chest.key = rat;
    chest.gold = UINT64_MAX;
    chest.owners.items = (varve_entity[]){bat, 0};
    spawn_named(f, "chest", room, (varve_value){varve_lookup(world, "game.Chest"), &chest});
    CHECK_OK(world, varve_resource_set(world, f->score, &(Score){1200}));
    CHECK_OK(world, varve_destroy(world, ghost));
}

varve_status level_load(varve_world *world, const char *text) {
    return varve_json_load_memory(world, text, strlen(text), NULL);
}

varve_bytes level_save(varve_world *world, uint32_t flags) {
    varve_bytes text = {0};
    CHECK_OK(world, varve_json_save_memory(world, &text, &(varve_save_desc){.flags = flags}));
    CHECK_EQ(strlen(text.data), text.size);
    return text;
}

const char *level_value(varve_world *world, const char *name, const char *path) {
    static char text[1024];
    CHECK_OK(world, varve_field_format(world, varve_find(world, name), path, text, sizeof text, NULL));
    return text;
}

void level_check_conversion(varve_world *world, uint32_t flags) {
    varve_bytes binary = {0}, text = {0}, again = {0};
    varve_error error = {0};
    CHECK_OK(world, varve_save_memory(world, &binary, &(varve_save_desc){.flags = flags}));
    varve_content *first = varve_content_read_memory(binary.data, binary.size, NULL, &error);
    varve_json_write_memory(first, &text, NULL, &error);
    varve_content *second = varve_json_read_memory(text.data, text.size, NULL, &error);
    CHECK_TEXT(error.message, "");
    CHECK_EQ(varve_content_write_memory(second, &again, NULL, NULL), VARVE_OK);
    CHECK_EQ(again.size, binary.size);
    CHECK(memcmp(again.data, binary.data, binary.size) == 0);
    varve_content_destroy(first);
    varve_content_destroy(second);
    varve_bytes_release(&binary);
    varve_bytes_release(&text);
    varve_bytes_release(&again);
}
