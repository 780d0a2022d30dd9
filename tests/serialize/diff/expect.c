#include "tests/serialize/diff/expect.h"

#include <stdio.h>
#include <string.h>

varve_component register_bag(varve_world *world) {
    static const varve_field item_fields[] = {VARVE_FIELD(Item, label, VARVE_STRING),
                                              VARVE_FIELD(Item, count, VARVE_I32)};
    return VARVE_COMPONENT(world, Bag, VARVE_FIELD(Bag, level, VARVE_U8), VARVE_ARRAY(Bag, size, VARVE_F32),
                           VARVE_FIELD(Bag, owner, VARVE_STRING),
                           VARVE_STRUCT_LIST(Bag, items, Item, item_fields));
}

varve_snapshot *take(varve_world *world) {
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    CHECK(snapshot != NULL);
    return snapshot;
}

varve_entity spawn_one(varve_world *world, varve_component component, const void *value) {
    const varve_entity entity = varve_spawn(world, &(varve_value){component, value}, 1);
    CHECK(entity != 0);
    return entity;
}

varve_entity spawn_child(varve_world *world, varve_entity parent) {
    const varve_entity child = varve_create(world);
    CHECK_OK(world, varve_set_parent(world, child, parent));
    return child;
}

void check_diff(varve_diff *diff, const char *expected, const char *file, int line, const char *what) {
    char text[4096];
    check_true(diff && varve_diff_format(diff, text, sizeof text) < sizeof text, file, line, what);
    check_text(text, expected, file, line, what);
    varve_diff_destroy(diff);
}

void check_since(const varve_snapshot *before, varve_world *world, const char *expected, const char *file,
                 int line, const char *what) {
    check_diff(varve_diff_to_world(before, world, 0), expected, file, line, what);
    varve_snapshot *after = take(world);
    check_diff(varve_diff_snapshots(before, after, 0, NULL), expected, file, line, what);
    check_diff(varve_diff_to_world(before, world, 0), expected, file, line, what);
    varve_snapshot_destroy(after);
}

size_t entry_with(const varve_diff *diff, const char *text) {
    for (size_t i = 0; i < varve_diff_count(diff); i++) {
        char line[256];
        varve_diff_format_entry(diff, i, line, sizeof line);
        if (strstr(line, text)) {
            return i;
        }
    }
    FAIL("no entry says \"%s\"", text);
}

const char *children_of(const varve_world *world, varve_entity parent) {
    static char text[256];
    size_t length = 0;
    text[0] = 0;
    for (varve_entity child = varve_first_child(world, parent); child;
         child = varve_next_sibling(world, child)) {
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%u", length ? " " : "",
                                   varve_slot(child));
        CHECK(length < sizeof text);
    }
    return text;
}
