/* Walks a value field by field. A place is a typed address, and a value is a tree of places. The "parts" of a
 * struct are its fields, those of an array its elements, and those of a list its items. Everything else is a
 * leaf. Fields nest at most VARVE_MAX_FIELD_DEPTH deep, so a walk may recurse, and two values of one shape
 * can be walked in step. varve_shape_place gives the root.
 *
 * A place in a packed struct may be unaligned, so access it through memcpy or the functions here. Do not
 * write through a place that came from a const value.
 *
 * A string or list may be the program's own, with an adapter in its field. The functions here read both
 * sorts, except for varve_place_string. */
#ifndef VARVE_STORAGE_TYPES_PLACE_H
#define VARVE_STORAGE_TYPES_PLACE_H

#include "storage/base/guess.h"

#include <varve/field.h>

#include <assert.h>
#include <string.h>

typedef struct varve_place {
    const varve_field *field; /* the member itself, or the array or list that it is in */
    char *data;
    size_t size;     /* of one element */
    size_t count;    /* more than 1 for an array */
    varve_kind kind; /* of an element */
} varve_place;

/* Sets of kinds. */
#define VARVE_KIND_BIT(kind) (1u << (kind))
#define VARVE_OWNING_KINDS (VARVE_KIND_BIT(VARVE_STRING) | VARVE_KIND_BIT(VARVE_LIST))

/* Every kind in a field, at any depth. */
uint32_t varve_field_kinds(const varve_field *field);

/* Whether a kind is stored as 1, 2, 4 or 8 bytes that all count: a bool, number, entity or enum. */
static inline bool varve_kind_is_scalar(varve_kind kind) {
    return kind <= VARVE_ENUM;
}

static inline bool varve_is_little_endian(void) {
    return *(const unsigned char *)&(uint16_t){1} == 1;
}

/* ---- Leaves ---- */

/* A scalar's bits, zero-extended. */
static inline uint64_t varve_place_bits(const varve_place *place) {
    assert(place->size == 1 || place->size == 2 || place->size == 4 || place->size == 8);
    union {
        uint8_t one;
        uint16_t two;
        uint32_t four;
        uint64_t eight;
    } bits = {.eight = 0};
    memcpy(&bits, place->data, place->size);
    return place->size == 1   ? bits.one
           : place->size == 2 ? bits.two
           : place->size == 4 ? bits.four
                              : bits.eight;
}

/* Stores as many of the low bits as fit. */
static inline void varve_place_store_bits(const varve_place *place, uint64_t bits) {
    assert(place->size == 1 || place->size == 2 || place->size == 4 || place->size == 8);
    if (place->size == 1) {
        memcpy(place->data, &(uint8_t){(uint8_t)bits}, 1);
    } else if (place->size == 2) {
        memcpy(place->data, &(uint16_t){(uint16_t)bits}, 2);
    } else if (place->size == 4) {
        memcpy(place->data, &(uint32_t){(uint32_t)bits}, 4);
    } else {
        memcpy(place->data, &bits, 8);
    }
}

static inline varve_string varve_place_string(const varve_place *place) {
    varve_string string;
    memcpy(&string, place->data, sizeof string);
    return string;
}

/* The characters of a string or of fixed text, which need not end in a NUL. Never NULL. */
static inline const char *varve_place_text(const varve_place *place, size_t *length) {
    if (place->kind == VARVE_TEXT) {
        const char *end = memchr(place->data, 0, place->size);
        *length = end ? (size_t)(end - place->data) : place->size;
        return place->data;
    }
    const varve_string_adapter *adapter = place->field->string_adapter;
    const char *text =
        adapter ? adapter->get(place->data, length, adapter->user) : varve_place_string(place).text;
    if (!adapter || !text) {
        *length = text ? strlen(text) : 0;
    }
    return text ? text : "";
}

/* The items of a list that has an adapter. */
varve_list varve_adapted_list(const varve_place *place);

/* A list whose `items` is NULL is empty, whatever its count says. */
static inline varve_list varve_place_list(const varve_place *place) {
    if (place->field->list_adapter) {
        return varve_adapted_list(place);
    }
    varve_list list;
    memcpy(&list, place->data, sizeof list);
    return list.items ? list : (varve_list){NULL, 0, 0};
}

/* The most items that a list can hold. */
static inline size_t varve_list_limit(const varve_field *list) {
    return list->list_adapter && list->list_adapter->max_count ? list->list_adapter->max_count : SIZE_MAX;
}

/* ---- Parts ---- */

static inline bool varve_place_is_array(const varve_place *place) {
    return place->count > 1;
}

static inline bool varve_place_is_list(const varve_place *place) {
    return place->count == 1 && place->kind == VARVE_LIST;
}

/* A struct's parts have names. Those of arrays and lists have only indices. */
static inline bool varve_place_is_struct(const varve_place *place) {
    return place->count == 1 && place->kind == VARVE_STRUCT;
}

static inline bool varve_place_is_leaf(const varve_place *place) {
    return place->count == 1 && place->kind != VARVE_LIST && place->kind != VARVE_STRUCT;
}

static inline size_t varve_place_part_count(const varve_place *place) {
    if (varve_place_is_array(place)) {
        return place->count;
    }
    if (place->kind == VARVE_LIST) {
        return varve_place_list(place).count;
    }
    return place->kind == VARVE_STRUCT ? place->field->field_count : 0;
}

/* An item of this list field, wherever it lies. */
static inline varve_place varve_item_place(const varve_field *list, const void *items, size_t index) {
    return (varve_place){list, (char *)items + index * list->item_size, list->item_size, 1, list->item_kind};
}

static inline varve_place varve_place_part(const varve_place *place, size_t index) {
    assert(index < varve_place_part_count(place));
    if (varve_place_is_array(place)) {
        return (varve_place){place->field, place->data + index * place->size, place->size, 1, place->kind};
    }
    if (place->kind == VARVE_LIST) {
        const varve_list list = varve_place_list(place);
        assert(list.items); /* it has this item */
        return varve_item_place(place->field, list.items, index);
    }
    const varve_field *member = &place->field->fields[index];
    const size_t size = member->count == 1 ? member->size : member->size / member->count;
    return (varve_place){member, place->data + member->offset, size, member->count, member->kind};
}

/* Returns the part count, or 0 for an array or list that contains none of these kinds, so that a search for
 * them can skip it. */
static inline size_t varve_place_parts_with(const varve_place *place, uint32_t kinds) {
    if (varve_place_is_leaf(place) ||
        (!varve_place_is_struct(place) && !(varve_field_kinds(place->field) & kinds))) {
        return 0;
    }
    return varve_place_part_count(place);
}

/* ---- Finding a part ---- */

/* Moves a place along a path of `.field` and `[index]` steps. A final `.length` leaves it at the list or
 * array and sets *is_length. A failure leaves its cause for the caller to report. */
bool varve_place_follow(varve_place *place, const char *path, bool *is_length, varve_error *cause);

/* Guesses which of a struct's fields a misspelt name stands for. */
varve_guess varve_guess_field(const varve_field *parent, const char *wrong, size_t length);

/* Moves a place to the list that lies at this address, at any depth in it, if there is one. */
bool varve_place_find_list(varve_place *place, const void *address);

#endif
