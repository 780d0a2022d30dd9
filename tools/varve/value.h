/* A component's value in a document, or any part of one, and its spelling for people and as JSON. */
#ifndef VARVE_COMMAND_VALUE_H
#define VARVE_COMMAND_VALUE_H

#include "tools/varve/document.h"

/* All zeros is a value that is not there. */
typedef struct value {
    const document *file;
    varve_field field; /* an array has a count above 1; a whole component is a struct */
    const char *data;  /* may be unaligned */
} value;

value value_of(const document *file, const varve_content_column *column, size_t row);

bool value_is_struct(const value *whole);
bool value_is_sequence(const value *whole); /* an array or a list */

/* Of a struct's fields, or a sequence's items. */
size_t value_part_count(const value *whole);
value value_part(const value *whole, size_t index);

/* The letters of a string or fixed text, or else the value's own bytes. */
const char *value_bytes(const value *leaf, size_t *length);

/* The number in an entity field, or NO_ENTITY. From the document's `top` on, it is a dead handle's. */
uint32_t value_entity(const value *leaf);

/* {label: "oak", state: Open, owner: @level/hero}. It stops soon after `out` has grown to `stop` bytes. */
void value_add_text(text *out, const value *whole, size_t stop);

/* As JSON files spell it. An entity is its id. */
void value_add_json(text *out, const value *whole);

/* The bytes in its strings and lists, at any depth. */
uint64_t value_owned_bytes(const value *whole);

/* "f32", "string". */
const char *kind_name(varve_kind kind);

/* "{x: f32, tags: list of string}", escaped. */
void type_add_text(text *out, const varve_component_desc *type);

#endif
