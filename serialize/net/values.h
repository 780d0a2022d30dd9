/* Values on the wire, in two encodings that are the same on every platform.
 *
 * The canonical encoding is shape.h's, and holds a whole value. The flat one has a fixed size, so that two
 * values can be compared and patched by offset. It has the fields in declared order with nothing between
 * them: scalars little-endian, fixed text padded with zeros, and no bytes for a string or a list. A type with
 * no fields is its bytes, or nothing if it has hooks. */
#ifndef VARVE_SERIALIZE_NET_VALUES_H
#define VARVE_SERIALIZE_NET_VALUES_H

#include "serialize/net/wire.h"
#include "storage/types/type.h"

/* ---- The canonical encoding ---- */

void varve_put_value(varve_wire_writer *out, const varve_type *type, const void *value);

/* Reads into a place that holds a value already, of which it sets what the fields declare. A varve_string or
 * varve_list is made to borrow from the reader's arena, so it must own nothing. One that has an adapter is
 * set through that, and the value stays fit to destroy after a failure. Returns whether the reader is good.
 */
bool varve_get_place(varve_wire_reader *in, const varve_place *place);

/* varve_get_place for items [first, end) of a list. */
bool varve_get_items(varve_wire_reader *in, const varve_field *list, char *items, size_t first, size_t end);

/* varve_get_place for a whole value, whose type may have no fields. */
bool varve_get_value(varve_wire_reader *in, const varve_type *type, void *value);

/* Gives a list with an adapter this many items, and claims those that it gains. */
bool varve_wire_resize_list(varve_wire_reader *in, const varve_place *list, uint64_t count);

/* ---- The flat encoding ---- */

size_t varve_flat_size(const varve_type *type);

/* Bytes that are adjacent both in a value and in its flat encoding. */
typedef struct varve_flat_span {
    size_t offset; /* in the value */
    size_t flat;
    size_t size;
    varve_kind kind; /* VARVE_TEXT for one whole text, VARVE_BOOL, or any other for plain bytes */
} varve_flat_span;

/* Visits, in flat order, the spans that overlap [first, end) of the value, or with `by_flat` of its encoding.
 * Each is cut to that range, unless it is text. It costs what it visits, however long an array is. */
typedef void varve_flat_visitor(varve_flat_span span, void *user);
void varve_each_flat_span(const varve_type *type, size_t first, size_t end, bool by_flat,
                          varve_flat_visitor *visit, void *user);

void varve_flatten(const varve_type *type, const char *value, uint8_t *flat);

/* Writes `size` bytes of the encoding, from `first` on, into a value. It refuses a bool that is not 0 or 1.
 * Returns whether the reader is good. */
bool varve_unflatten(varve_wire_reader *in, const varve_type *type, char *value, size_t first,
                     const uint8_t *flat, size_t size);

/* Whether a value in memory is its own flat encoding, and any bytes make a value. */
static inline bool varve_is_flat(const varve_type *type) {
    return type->shape.is_packed && !(type->shape.kinds & VARVE_KIND_BIT(VARVE_BOOL));
}

#endif
