/* A key field: the one number or text in a component's values that a finder or an order goes by.
 *
 * A reload may move the field, change its kind or drop it. So its users keep the path, and resolve it again
 * before they read any value. */
#ifndef VARVE_CORE_LINKS_KEY_FIELD_H
#define VARVE_CORE_LINKS_KEY_FIELD_H

#include "storage/storage.h"

typedef struct varve_key_field {
    const varve_field *field; /* NULL for none. It lasts until the next reload. */
    size_t offset;            /* in the component */
    size_t size;
    varve_kind kind;
    bool is_signed; /* of an integer or an enum */
} varve_key_field;

/* Copies a path such as "cell.index" into the form that resolving takes. NULL after reporting. */
char *varve_key_path_copy(varve_memory *memory, const char *path);
void varve_key_path_release(varve_memory *memory, char *path); /* NULL is fine */

/* Finds a leaf that lies in the value itself, and not in a list. A failure leaves its cause for the caller to
 * report. Any thread. */
bool varve_key_field_resolve(const varve_storage *storage, varve_component component, const char *path,
                             varve_key_field *key, varve_error *cause);

/* Whether both read the same keys from the same bytes. */
static inline bool varve_key_field_equal(const varve_key_field *a, const varve_key_field *b) {
    return a->offset == b->offset && a->size == b->size && a->kind == b->kind && a->is_signed == b->is_signed;
}

static inline bool varve_key_field_is_text(const varve_key_field *key) {
    return key->kind == VARVE_TEXT || key->kind == VARVE_STRING;
}

static inline bool varve_key_field_is_float(const varve_key_field *key) {
    return key->kind == VARVE_F32 || key->kind == VARVE_F64;
}

static inline varve_place varve_key_field_place(const varve_key_field *key, const void *value) {
    return (varve_place){key->field, (char *)value + key->offset, key->size, 1, key->kind};
}

/* The bits of a field that is not text, sign-extended if it is signed. */
static inline uint64_t varve_key_field_bits(const varve_key_field *key, const void *value) {
    const varve_place place = varve_key_field_place(key, value);
    const uint64_t sign = key->is_signed ? (uint64_t)1 << (key->size * 8 - 1) : 0;
    return (varve_place_bits(&place) ^ sign) - sign;
}

/* The characters of a text field, which need not end in a NUL. */
static inline const char *varve_key_field_text(const varve_key_field *key, const void *value,
                                               size_t *length) {
    const varve_place place = varve_key_field_place(key, value);
    return varve_place_text(&place, length);
}

#endif
