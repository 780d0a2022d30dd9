#include "tests/support/bulky.h"

#include "tests/support/check.h"

#include <string.h>

static const varve_field tile_fields[] = {VARVE_FIELD(Tile, kind, VARVE_U8),
                                          VARVE_FIELD(Tile, owner, VARVE_U32),
                                          VARVE_FIELD(Tile, height, VARVE_U16)};
static const varve_field grid_fields[] = {VARVE_FIELD(Grid, number, VARVE_U32),
                                          VARVE_STRUCT_ARRAY(Grid, tiles, tile_fields),
                                          VARVE_ARRAY(Grid, light, VARVE_U16)};
static const varve_field hollow_fields[] = {VARVE_FIELD(Hollow, first, VARVE_U32),
                                            VARVE_FIELD(Hollow, last, VARVE_U32)};
static const varve_field route_fields[] = {
    VARVE_FIELD(Route, number, VARVE_U32), VARVE_LIST_FIELD(Route, steps, uint32_t, VARVE_U32),
    VARVE_STRUCT_LIST(Route, tiles, Tile, tile_fields), VARVE_FIELD(Route, text, VARVE_STRING)};
static const varve_field chapter_fields[] = {VARVE_FIELD(Chapter, number, VARVE_U32),
                                             VARVE_FIELD(Chapter, title, VARVE_STRING),
                                             VARVE_LIST_FIELD(Chapter, marks, uint32_t, VARVE_U32)};
static const varve_field book_fields[] = {VARVE_STRUCT_LIST(Book, chapters, Chapter, chapter_fields)};
static const varve_field atlas_fields[] = {
    VARVE_ARRAY(Atlas, before, VARVE_U8), VARVE_FIELD(Atlas, title, VARVE_STRING),
    VARVE_LIST_FIELD(Atlas, steps, uint32_t, VARVE_U32), VARVE_ARRAY(Atlas, after, VARVE_U32),
    VARVE_LIST_FIELD(Atlas, names, varve_string, VARVE_STRING)};

#define DESCRIBE(type, array) \
    .name = #type, .size = sizeof(type), .fields = (array), .field_count = LENGTH(array)

const varve_component_desc blob_desc = {.name = "Blob", .size = sizeof(Blob)};
const varve_component_desc grid_desc = {DESCRIBE(Grid, grid_fields), .flags = VARVE_TRACK_ROWS};
const varve_component_desc hollow_desc = {DESCRIBE(Hollow, hollow_fields)};
const varve_component_desc route_desc = {DESCRIBE(Route, route_fields), .flags = VARVE_TRACK_ROWS};
const varve_component_desc book_desc = {DESCRIBE(Book, book_fields)};
const varve_component_desc atlas_desc = {DESCRIBE(Atlas, atlas_fields)};

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static uint64_t mix_bytes(uint64_t hash, const char *bytes, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, size - at < sizeof word ? size - at : sizeof word);
        hash = mix(hash, word);
    }
    return hash + size;
}

static uint64_t mix_fields(uint64_t hash, const varve_field *fields, size_t count, const char *value);

static uint64_t mix_items(uint64_t hash, const varve_field *field, varve_kind kind, const char *items,
                          size_t bytes, size_t item_size) {
    if (kind != VARVE_STRUCT && kind != VARVE_STRING) {
        return mix_bytes(hash, items, bytes);
    }
    for (size_t at = 0; at < bytes; at += item_size) {
        if (kind == VARVE_STRUCT) {
            hash = mix_fields(hash, field->fields, field->field_count, items + at);
        } else {
            const char *text = ((const varve_string *)(const void *)(items + at))->text;
            hash = mix(mix_bytes(hash, text, text ? strlen(text) : 0), 1);
        }
    }
    return mix(hash, bytes);
}

static uint64_t mix_fields(uint64_t hash, const varve_field *fields, size_t count, const char *value) {
    for (const varve_field *field = fields; field < fields + count; field++) {
        const char *member = value + field->offset;
        if (field->kind == VARVE_LIST) {
            const varve_list *list = (const void *)member;
            hash = mix_items(hash, field, field->item_kind, list->items, list->count * field->item_size,
                             field->item_size);
        } else {
            hash = mix_items(hash, field, field->kind, member, field->size, field->size / field->count);
        }
    }
    return hash;
}

uint64_t fingerprint(const varve_component_desc *desc, const void *value) {
    if (!value) {
        return 0;
    }
    const uint64_t hash = desc->field_count ? mix_fields(1, desc->fields, desc->field_count, value)
                                            : mix_bytes(1, value, desc->size);
    return hash ? hash : 1;
}
