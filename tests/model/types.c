#include "tests/model/types.h"

#include "tests/model/pinned.h"

#include <string.h>

typedef struct Padded {
    uint8_t low;
    uint64_t number;
    uint16_t high;
} Padded;

/* The low byte of its number decides the text and the items. */
typedef struct Note {
    uint32_t number;
    varve_string text;
    varve_list items;
} Note;

static const varve_field padded_fields[] = {VARVE_FIELD(Padded, low, VARVE_U8),
                                            VARVE_FIELD(Padded, number, VARVE_U64),
                                            VARVE_FIELD(Padded, high, VARVE_U16)};
static const varve_field note_fields[] = {VARVE_FIELD(Note, number, VARVE_U32),
                                          VARVE_FIELD(Note, text, VARVE_STRING),
                                          VARVE_LIST_FIELD(Note, items, uint32_t, VARVE_U32)};
static const varve_field link_field = {.name = "to", .kind = VARVE_ENTITY, .size = sizeof(varve_entity)};

enum {
    INITIAL_NUMBER = 7
};
static const unsigned char initial_bytes[] = {INITIAL_NUMBER, 0, 0, INITIAL_NUMBER};
static const Owned initial_owned = {.value = INITIAL_NUMBER};

#define LAYOUT(type) .size = sizeof(type), .align = _Alignof(type)
#define FIELDS(array) .fields = (array), .field_count = LENGTH(array)

static const varve_component_desc descs[TYPE_COUNT + 1] = {
    [PLAIN] = {"Plain", LAYOUT(uint32_t), .initial = initial_bytes},
    [ODD] = {"Odd", .size = 3, .align = 1},
    [PADDED] = {"Padded", LAYOUT(Padded), FIELDS(padded_fields)},
    [ALIGNED] = {"Aligned", LAYOUT(any_value)},
    [TRACKED] = {"Tracked", LAYOUT(uint64_t), .flags = VARVE_TRACK_ROWS},
    [UNHASHED] = {"Unhashed", .size = 12, .align = 4, .flags = VARVE_UNHASHED},
    [LINK] = {"Link", LAYOUT(varve_entity), .fields = &link_field, .field_count = 1},
    [OWNING] = {"Owning", LAYOUT(Owned), .flags = VARVE_TRACK_ROWS, .initial = &initial_owned},
    [MOVE_ONLY] = {"MoveOnly", LAYOUT(Owned)},
    [PINNED] = {"Pinned", LAYOUT(Pinned)},
    [NOTE] = {"Note", LAYOUT(Note), FIELDS(note_fields)},
    [NAME] = {"VARVE_NAME", LAYOUT(varve_string)},
    [RED] = {.name = "Red"},
    [BLUE] = {.name = "Blue"},
    [PREFAB] = {.name = "VARVE_PREFAB"},
    [DISABLED] = {.name = "VARVE_DISABLED"},
    [LOCAL] = {"Local", .size = 32, .align = 32, .flags = VARVE_LOCAL},
    [LOCAL_MOVE_ONLY] = {"LocalMoveOnly", LAYOUT(Owned), .flags = VARVE_LOCAL},
    [LOCAL_PINNED] = {"LocalPinned", LAYOUT(Pinned), .flags = VARVE_LOCAL},
    [LOCAL_TAG] = {"LocalTag", .flags = VARVE_LOCAL},
    [NO_TYPE] = {.name = "no component"},
};

varve_component_desc type_desc(model_type type, ledger *tokens) {
    if (!(ONLY(type) & LEDGER_TYPES)) {
        return descs[type];
    }
    varve_component_desc desc =
        (ONLY(type) & PINNED_TYPES ? pinned_desc : owned_desc)(tokens, descs[type].name);
    desc.flags = descs[type].flags;
    desc.initial = descs[type].initial;
    if (ONLY(type) & MOVE_ONLY_TYPES) {
        desc.copy = NULL;
    }
    return desc;
}

const varve_field *type_bytes_field(model_type type) {
    static varve_field fields[TYPE_COUNT];
    fields[type] =
        (varve_field){.name = "bytes", .kind = VARVE_U8, .size = type_size(type), .count = type_size(type)};
    return &fields[type];
}

const char *type_name(model_type type) {
    return descs[type].name;
}

size_t type_size(model_type type) {
    return descs[type].size;
}

size_t type_align(model_type type) {
    return descs[type].align ? descs[type].align : 1;
}

uint64_t type_initial_number(model_type type) {
    return descs[type].initial ? INITIAL_NUMBER : 0;
}

size_t type_set_count(type_set set) {
    size_t count = 0;
    for (; set; set &= set - 1) {
        count++;
    }
    return count;
}

static const char *note_text(uint64_t number) {
    static const char text[] = "a layer of silt and a layer of clay";
    return text + (sizeof text - 1) - (uint8_t)number % sizeof text;
}

static varve_list note_items(uint64_t number) {
    static uint32_t items[] = {2, 3, 5, 7, 11, 13};
    return (varve_list){.items = items + (uint8_t)number % 4, .count = (uint8_t)number % 3};
}

static bool note_is_whole(const Note *note) {
    const varve_list items = note_items(note->number);
    return strcmp(note->text.text ? note->text.text : "", note_text(note->number)) == 0 &&
           note->items.count == items.count &&
           (items.count == 0 || memcmp(note->items.items, items.items, items.count * sizeof(uint32_t)) == 0);
}

const char *name_text(uint64_t number) {
    static const char *const texts[NAME_COUNT] = {
        "", "door", "doors", "in/out", "back\\slash", "#1v1", "the handle of the door to the cellar"};
    return texts[number];
}

static uint64_t name_number(const varve_string *name) {
    for (uint64_t number = 0; number < NAME_COUNT; number++) {
        if (strcmp(name->text ? name->text : "", name_text(number)) == 0) {
            return number;
        }
    }
    return TORN;
}

void value_make(model_type type, void *value, uint64_t number, ledger *tokens) {
    static unsigned char garbage;
    memset(value, garbage++, type_size(type));
    if (ONLY(type) & LEDGER_TYPES) {
        *(Owned *)value = ONLY(type) & MOVE_ONLY_TYPES ? owned_make(tokens, 0) : (Owned){0};
    } else if (type == NOTE) {
        ((Note *)value)->text = (varve_string){.text = note_text(number)};
        ((Note *)value)->items = note_items(number);
    } else if (type == NAME) {
        *(varve_string *)value = (varve_string){.text = name_text(number)};
    }
    value_overwrite(type, value, number);
    if (ONLY(type) & PINNED_TYPES) {
        pinned_complete(value);
    }
}

void value_take_back(model_type type, void *value, ledger *tokens) {
    if (value && ONLY(type) & MOVE_ONLY_TYPES) {
        CHECK(owned_is_live(tokens, value));
        type_desc(type, tokens).destroy(value, 1, tokens);
    }
}

uint64_t value_successor(model_type type, uint64_t number, uint32_t salt) {
    if (type == NAME) {
        return number; /* it is nothing but what it owns */
    }
    return ONLY(type) & TAG_TYPES ? 0 : number ^ (salt << 8) % NUMBER_LIMIT;
}

void value_overwrite(model_type type, void *value, uint64_t number) {
    if (ONLY(type) & LEDGER_TYPES) {
        ((Owned *)value)->value = (int32_t)number;
    } else if (type == NOTE) {
        ((Note *)value)->number = (uint32_t)number;
    } else if (type == LINK) {
        *(varve_entity *)value = number;
    } else if (type == PADDED) {
        Padded *padded = value;
        padded->low = (uint8_t)number;
        padded->number = number;
        padded->high = (uint16_t)(number >> 8);
    } else if (type != NAME) { /* the number's three bytes, over and over */
        for (size_t i = 0; i < type_size(type); i++) {
            ((unsigned char *)value)[i] = (unsigned char)(number >> i % 3 * 8);
        }
    }
}

uint64_t value_number(model_type type, const void *value, const ledger *tokens) {
    if (ONLY(type) & TAG_TYPES) {
        return 0;
    }
    if (ONLY(type) & PINNED_TYPES && !pinned_is_whole(value)) {
        return TORN;
    }
    if (ONLY(type) & LEDGER_TYPES) {
        const Owned *owned = value;
        const bool was_initial = owned->token == 0 && ONLY(type) & MOVE_ONLY_TYPES;
        return was_initial || owned_is_live(tokens, owned) ? (uint64_t)owned->value : TORN;
    }
    if (type == NOTE) {
        return note_is_whole(value) ? ((const Note *)value)->number : TORN;
    }
    if (type == NAME) {
        return name_number(value);
    }
    if (type == LINK) {
        return *(const varve_entity *)value;
    }
    if (type == PADDED) {
        const Padded *padded = value;
        const uint64_t number = padded->number;
        return padded->low == (uint8_t)number && padded->high == (uint16_t)(number >> 8) ? number : TORN;
    }
    const unsigned char *bytes = value;
    const bool repeats = memcmp(bytes, bytes + 3, type_size(type) - 3) == 0;
    return repeats ? (uint64_t)(bytes[0] | bytes[1] << 8 | bytes[2] << 16) : TORN;
}

uint64_t number_migrated(model_type type, uint64_t number) {
    return type == LINK ? number : value_successor(type, number, 1);
}

bool value_migrate(varve_migration *migration, void *tokens) {
    FOR_TYPES(type, ALL_TYPES) {
        if (strcmp(descs[type].name, migration->old_type->name) == 0) {
            void *value = migration->value;
            const uint64_t number = ONLY(type) & LEDGER_TYPES ? (uint64_t)((const Owned *)value)->value
                                                              : value_number(type, value, tokens);
            value_overwrite(type, value, number_migrated(type, number));
        }
    }
    return true;
}
