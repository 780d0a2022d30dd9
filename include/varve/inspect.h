/* Reading and writing a field by its path, for inspectors and scripts.
 *
 * A path is a component's name, followed by `.field` and `[index]` to any depth: "Transform.position[1]",
 * "Inventory.items[2].name". "Inventory.items.length" is the count of a list or array; writing a list's
 * resizes it. Component names may contain dots: the longest one that the entity has is used.
 *
 * Even a read reports its failures, with the path and the cause, so all calls are for the world's thread:
 * - VARVE_ERR_STALE: the entity is not alive.
 * - VARVE_ERR_MISSING: there is no such component, field or item.
 * - VARVE_ERR_ARGUMENT: the path is malformed, or a pointer is NULL.
 * - VARVE_ERR_MISMATCH: the field is not of a kind that the call reads or writes.
 * - VARVE_ERR_LIMIT: the value does not fit where it would go.
 * - VARVE_ERR_FORMAT: the text does not spell a value of the field.
 *
 * Bools, integers, floats, enums and lengths are all numbers. They convert to each other if the value stays
 * the same: 3.0 is an integer and 1 is true, but 3.5 and 2 are not. An enum takes any number that fits it.
 *
 * Like varve_set, a write marks the value as changed, notifies VARVE_ON_SET observers and is refused inside
 * callbacks. It moves no row, copies no other field, and never adds the component. */
#ifndef VARVE_INSPECT_H
#define VARVE_INSPECT_H

#include <varve/field.h>

VARVE_BEGIN_DECLARATIONS

/** Pass this in place of an entity for a path that begins with a resource's name. It is never alive. */
#define VARVE_RESOURCES (VARVE_DETAIL_CAST(varve_entity, 1) << 32)

/** What a path leads to. Its pointers last until the value or the world's structure next changes. */
typedef struct varve_field_info {
    varve_component component;
    const varve_field *field; /**< the member that it is or lies in; for a whole value, a nameless struct */
    varve_kind kind;          /**< for an array, of its elements */
    bool is_array;
    size_t part_count; /**< elements, items, or a struct's field->fields; otherwise 0 */
    const void *data;  /**< unaligned in a packed struct; NULL for a length */
    size_t size;
} varve_field_info;

/** Describes what a path leads to. Start at a whole value and go down to build an inspector's tree. */
VARVE_API varve_status varve_field_describe(varve_world *world, varve_entity entity, const char *path,
                                            varve_field_info *out);

/** Reads a numeric field as a bool. VARVE_ERR_LIMIT unless it is 0 or 1. */
VARVE_API varve_status varve_field_get_bool(varve_world *world, varve_entity entity, const char *path,
                                            bool *out);

/** Reads a numeric field as a signed integer. VARVE_ERR_LIMIT if that would change its value. */
VARVE_API varve_status varve_field_get_int(varve_world *world, varve_entity entity, const char *path,
                                           int64_t *out);

/** Reads a numeric field as an unsigned integer. VARVE_ERR_LIMIT if that would change its value. */
VARVE_API varve_status varve_field_get_uint(varve_world *world, varve_entity entity, const char *path,
                                            uint64_t *out);

/** Reads a numeric field as a double. VARVE_ERR_LIMIT if that would change its value. */
VARVE_API varve_status varve_field_get_float(varve_world *world, varve_entity entity, const char *path,
                                             double *out);

/** Writes a bool to a numeric field, as 0 or 1. */
VARVE_API varve_status varve_field_set_bool(varve_world *world, varve_entity entity, const char *path,
                                            bool value);

/** Writes a signed integer to a numeric field. VARVE_ERR_LIMIT if the field cannot hold it exactly. */
VARVE_API varve_status varve_field_set_int(varve_world *world, varve_entity entity, const char *path,
                                           int64_t value);

/** Writes an unsigned integer to a numeric field. VARVE_ERR_LIMIT if the field cannot hold it exactly. */
VARVE_API varve_status varve_field_set_uint(varve_world *world, varve_entity entity, const char *path,
                                            uint64_t value);

/** Writes a double to a numeric field. It is rounded for a VARVE_F32. Any other kind of field must hold it
 * exactly, or the call fails with VARVE_ERR_LIMIT. */
VARVE_API varve_status varve_field_set_float(varve_world *world, varve_entity entity, const char *path,
                                             double value);

/** Reads a VARVE_ENTITY field, whose handle may be stale. VARVE_ERR_MISMATCH for any other kind. */
VARVE_API varve_status varve_field_get_entity(varve_world *world, varve_entity entity, const char *path,
                                              varve_entity *out);

/** Writes a VARVE_ENTITY field. The handle need not be alive. VARVE_ERR_MISMATCH for any other kind. */
VARVE_API varve_status varve_field_set_entity(varve_world *world, varve_entity entity, const char *path,
                                              varve_entity value);

/** Copies out a string or fixed text as it is, or an enum's name (its number if it has none), with a NUL.
 * `*length` gets the full length, and text that does not fit the capacity is cut at a whole character.
 * With NULL for `length`, a cut is VARVE_ERR_LIMIT. */
VARVE_API varve_status varve_field_get_text(varve_world *world, varve_entity entity, const char *path,
                                            char *out, size_t capacity, size_t *length);

/** Sets a string or fixed text to exactly this text, with no parsing, or an enum by name. Fixed text must
 * keep room for its NUL, unless its present value has none. NULL is empty. */
VARVE_API varve_status varve_field_set_text(varve_world *world, varve_entity entity, const char *path,
                                            const char *text);

/** Writes any field or whole value as one line, which is cut as by varve_field_get_text:
 * `{label: "oak \"door\"", state: Open, hinge: 42v3, size: [0.9, 2]}`. It is the same in every locale, and
 * varve_field_parse reads it back exactly, NaNs and -0 included. */
VARVE_API varve_status varve_field_format(varve_world *world, varve_entity entity, const char *path,
                                          char *out, size_t capacity, size_t *length);

/** Sets any field or whole value from text in varve_field_format's notation, all or nothing. A struct's
 * fields may come in any order, and those left out keep their values. */
VARVE_API varve_status varve_field_parse(varve_world *world, varve_entity entity, const char *path,
                                         const char *text);

VARVE_END_DECLARATIONS

#endif
