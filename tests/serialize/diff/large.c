#include "tests/serialize/diff/large.h"

#include <string.h>

varve_component register_land(varve_world *world) {
    static const varve_field cell_fields[] = {VARVE_FIELD(Cell, height, VARVE_I32),
                                              VARVE_FIELD(Cell, kind, VARVE_U8),
                                              VARVE_ARRAY(Cell, flags, VARVE_U16)};
    static const varve_field item_fields[] = {VARVE_FIELD(Item, label, VARVE_STRING),
                                              VARVE_FIELD(Item, count, VARVE_I32)};
    return VARVE_COMPONENT(world, Land, VARVE_LIST_FIELD(Land, heights, uint16_t, VARVE_U16),
                           VARVE_FIELD(Land, notes, VARVE_TEXT), VARVE_STRUCT_ARRAY(Land, cells, cell_fields),
                           VARVE_STRUCT_ARRAY(Land, signs, item_fields), VARVE_FIELD(Land, level, VARVE_U8),
                           VARVE_FIELD(Land, motto, VARVE_STRING),
                           VARVE_STRUCT_LIST(Land, items, Item, item_fields));
}

varve_component register_route(varve_world *world) {
    return VARVE_COMPONENT(world, Route, VARVE_FIELD(Route, id, VARVE_I32),
                           VARVE_LIST_FIELD(Route, heights, uint16_t, VARVE_U16));
}

varve_component register_blob(varve_world *world) {
    return varve_register(world, &(varve_component_desc){.name = "Blob", .size = sizeof(Blob)});
}

const Land *sample_land(void) {
    static Land land;
    static char motto[17000];
    static uint16_t heights[13000];
    static Item items[800];
    memset(motto, 'm', sizeof motto - 1);
    memset(land.notes, 'n', sizeof land.notes - 100);
    for (size_t i = 0; i < LENGTH(items); i += 7) {
        items[i].label.text = "rope";
    }
    land.motto.text = motto;
    land.heights = (varve_list){.items = heights, .count = LENGTH(heights)};
    land.items = (varve_list){.items = items, .count = LENGTH(items)};
    return &land;
}
