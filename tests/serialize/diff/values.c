/* What a diff finds in long arrays and lists, and in entities of many components. */
#include "tests/serialize/diff/expect.h"

#include <stdio.h>

enum {
    TILES = 2500,
    COMPONENTS = 70
};

typedef struct Map {
    uint16_t tiles[TILES];
    varve_list heights; /* of uint8_t */
} Map;

Test(diff_values, finds_a_changed_element_anywhere_in_a_long_array_or_list) {
    fixture f;
    fixture_open(&f, 0);
    const varve_component map = VARVE_COMPONENT(f.world, Map, VARVE_ARRAY(Map, tiles, VARVE_U16),
                                                VARVE_LIST_FIELD(Map, heights, uint8_t, VARVE_U8));
    uint8_t heights[TILES] = {0};
    Map value = {.heights = {.items = heights, .count = TILES}};
    CHECK_OK(f.world, varve_resource_set(f.world, map, &value));
    varve_snapshot *before = take(f.world);
    for (int i = 1; i < TILES; i++) {
        value.tiles[i / 3] = 1;
        value.tiles[i] = 256;
        heights[i] = 7;
        CHECK_OK(f.world, varve_resource_set(f.world, map, &value));
        char expected[256];
        snprintf(expected, sizeof expected,
                 "resource Map.tiles[%d] 0 -> 1\nresource Map.tiles[%d] 0 -> 256\n"
                 "resource Map.heights[%d] 0 -> 7\n",
                 i / 3, i, i);
        CHECK_DIFF(varve_diff_to_world(before, f.world, 0), expected);
        value.tiles[i / 3] = value.tiles[i] = heights[i] = 0;
    }
    varve_snapshot_destroy(before);
    fixture_close(&f);
}

WORLD_TEST(diff_values, finds_a_change_in_any_of_more_than_64_components) {
    varve_value values[COMPONENTS];
    for (int i = 0; i < COMPONENTS; i++) {
        char name[16];
        snprintf(name, sizeof name, "C%02d", i);
        const varve_component_desc desc = {.name = name,
                                           .size = sizeof(Health),
                                           .fields = &(varve_field)VARVE_FIELD(Health, points, VARVE_I32),
                                           .field_count = 1};
        values[i] = (varve_value){varve_register(f->world, &desc), NULL};
    }
    const varve_entity entity = varve_spawn(f->world, values, COMPONENTS);
    varve_snapshot *before = take(f->world);
    for (int i = 1; i < COMPONENTS; i++) {
        CHECK_OK(f->world, varve_set(f->world, entity, values[i - 1].component, &(Health){1}));
        CHECK_OK(f->world, varve_set(f->world, entity, values[i].component, &(Health){2}));
        char expected[128];
        snprintf(expected, sizeof expected, "1 C%02d.points 0 -> 1\n1 C%02d.points 0 -> 2\n", i - 1, i);
        CHECK_SINCE(before, f->world, expected);
        CHECK_OK(f->world, varve_snapshot_restore(f->world, before, 0));
    }
    varve_snapshot_destroy(before);
}
