#include "tests/support/chest.h"

#define HANDLE(slot) ((varve_entity)1 << 32 | (slot))

static const varve_field item_fields[] = {
    VARVE_FIELD(Item, name, VARVE_STRING),
    VARVE_FIELD(Item, weight, VARVE_I16),
    VARVE_FIELD(Item, maker, VARVE_ENTITY),
    VARVE_LIST_FIELD(Item, runes, varve_string, VARVE_STRING),
};

static const varve_field hinge_fields[] = {VARVE_FIELD(Hinge, side, VARVE_U8),
                                           VARVE_FIELD(Hinge, angle, VARVE_F32)};

static const varve_enumerator lids[] = {{"Broken", LID_BROKEN}, {"Shut", LID_SHUT}, {"Open", LID_OPEN}};

static const varve_field chest_fields[] = {
    VARVE_FIELD(Chest, locked, VARVE_BOOL),
    VARVE_ENUM_FIELD(Chest, lid, lids),
    VARVE_FIELD(Chest, code, VARVE_TEXT),
    VARVE_FIELD(Chest, gold, VARVE_U64),
    VARVE_ARRAY(Chest, size, VARVE_F32),
    VARVE_FIELD(Chest, worth, VARVE_F64),
    VARVE_STRUCT_ARRAY(Chest, hinges, hinge_fields),
    VARVE_FIELD(Chest, key, VARVE_ENTITY),
    VARVE_FIELD(Chest, label, VARVE_STRING),
    VARVE_STRUCT_LIST(Chest, items, Item, item_fields),
    VARVE_LIST_FIELD(Chest, owners, varve_entity, VARVE_ENTITY),
};

varve_component_desc chest_desc(void) {
    return (varve_component_desc){.name = "game.Chest",
                                  .size = sizeof(Chest),
                                  .fields = chest_fields,
                                  .field_count = sizeof chest_fields / sizeof chest_fields[0]};
}

Chest chest_sample(void) {
    static const varve_string runes[] = {{.text = "fire"}, {.text = "ice"}};
    static const Item items[] = {{.name = {.text = "sword"}, 30, HANDLE(2), {.items = (void *)runes, 2}},
                                 {.name = {.text = "feather"}, .weight = -1}};
    static const varve_entity owners[] = {HANDLE(3), 0};
    return (Chest){.locked = true,
                   .lid = LID_OPEN,
                   .code = "x7",
                   .gold = 250,
                   .size = {0.9F, 2},
                   .worth = 0.1,
                   .hinges = {{1, 90}, {2, -0.5F}},
                   .key = HANDLE(1),
                   .label = {.text = "old \"oak\""},
                   .items = {.items = (void *)items, 2},
                   .owners = {.items = (void *)owners, 2}};
}

const char chest_sample_text[] =
    "{locked: true, lid: Open, code: \"x7\", gold: 250, size: [0.9, 2], worth: 0.1, "
    "hinges: [{side: 1, angle: 90}, {side: 2, angle: -0.5}], key: 1v1, label: \"old \\\"oak\\\"\", "
    "items: [{name: \"sword\", weight: 30, maker: 2v1, runes: [\"fire\", \"ice\"]}, "
    "{name: \"feather\", weight: -1, maker: null, runes: []}], owners: [3v1, null]}";
