/* The canonical encoding of values: see shape.h. */
#include "storage/types/scalar_bytes.h"
#include "storage/types/shape.h"

enum {
    BUFFER_SIZE = 8192
};

typedef struct encoder {
    varve_byte_sink *sink;
    void *user;
    size_t used;
    char buffer[BUFFER_SIZE];
} encoder;

static void flush(encoder *out) {
    if (out->used) {
        out->sink(out->buffer, out->used, out->user);
        out->used = 0;
    }
}

static void put(encoder *out, const void *bytes, size_t size) {
    if (size > BUFFER_SIZE - out->used) {
        flush(out);
    }
    if (size > BUFFER_SIZE) {
        out->sink(bytes, size, out->user);
    } else {
        memcpy(out->buffer + out->used, bytes, size);
        out->used += size;
    }
}

static void put_length(encoder *out, size_t length) {
    for (; length > 0x7f; length >>= 7) {
        put(out, &(uint8_t){(uint8_t)(length | 0x80)}, 1);
    }
    put(out, &(uint8_t){(uint8_t)length}, 1);
}

static void encode(encoder *out, const varve_place *place) {
    const size_t part_count = varve_place_part_count(place);
    if (varve_place_is_list(place)) {
        put_length(out, part_count);
    }
    const char *bytes;
    size_t size;
    if (varve_is_little_endian() && varve_scalar_bytes(place, &bytes, &size)) {
        put(out, bytes, size);
    } else if (!varve_place_is_leaf(place)) {
        for (size_t i = 0; i < part_count; i++) {
            const varve_place part = varve_place_part(place, i);
            encode(out, &part);
        }
    } else if (varve_kind_is_scalar(place->kind)) {
        for (size_t i = place->size; i-- > 0;) {
            put(out, place->data + i, 1);
        }
    } else {
        bytes = varve_place_text(place, &size);
        put_length(out, size);
        put(out, bytes, size);
    }
}

/* Values with a fixed encoded size are encoded a batch at a time. Only the first value is walked, and each
 * stretch of adjacent scalars found in it is copied from all of them. */
typedef struct batch {
    size_t count, value_size, encoded_size;
    char *to;         /* where the stretch goes in the first encoding */
    const char *from; /* where it lies in the first value */
    size_t length;
} batch;

/* Inline, so that a constant `size` makes each memcpy a move. */
VARVE_ALWAYS_INLINE void copy_from_each(batch *values, size_t size) {
    const batch each = *values;
    for (size_t i = 0; i < each.count; i++) {
        memcpy(each.to + i * each.encoded_size, each.from + i * each.value_size, size);
    }
    values->to += size;
    values->from += size;
    values->length -= size;
}

static void copy_stretch(batch *values) {
    while (values->length) {
        if (values->length > 64) {
            copy_from_each(values, values->length);
        } else if (values->length >= 16) {
            copy_from_each(values, 16);
        } else if (values->length >= 8) {
            copy_from_each(values, 8);
        } else if (values->length >= 4) {
            copy_from_each(values, 4);
        } else if (values->length >= 2) {
            copy_from_each(values, 2);
        } else {
            copy_from_each(values, 1);
        }
    }
}

static void gather(batch *values, const varve_place *place) {
    if (varve_kind_is_scalar(place->kind)) {
        if (place->data != values->from + values->length) {
            copy_stretch(values);
            values->from = place->data;
        }
        values->length += place->count * place->size;
        return;
    }
    for (size_t i = 0, count = varve_place_part_count(place); i < count; i++) {
        const varve_place part = varve_place_part(place, i);
        gather(values, &part);
    }
}

void varve_shape_encode(const varve_shape *shape, const void *values, size_t count, varve_byte_sink *sink,
                        void *user) {
    if (count == 0 || shape->encoded_size == 0) {
        return;
    }
    if (shape->is_packed) {
        sink(values, count * shape->size, user);
        return;
    }
    encoder out; /* not zeroed: the buffer is large */
    out.sink = sink;
    out.user = user;
    out.used = 0;
    const size_t batch_size = varve_is_little_endian() ? BUFFER_SIZE / shape->encoded_size : 0;
    for (size_t done = 0; done < count; done += VARVE_MAX(batch_size, 1)) {
        const varve_place first = varve_shape_place(shape, values, done);
        if (batch_size == 0) {
            encode(&out, &first);
            continue;
        }
        batch some = {
            VARVE_MIN(batch_size, count - done), shape->size, shape->encoded_size, out.buffer, first.data, 0};
        gather(&some, &first);
        copy_stretch(&some);
        sink(out.buffer, some.count * shape->encoded_size, user);
    }
    flush(&out);
}

bool varve_shape_encode_short(const varve_shape *shape, const void *value, char *buffer, size_t *size) {
    size_t used = 0;
    for (const varve_field *field = shape->fields; field < shape->fields + shape->field_count; field++) {
        const varve_place place = {field, (char *)value + field->offset, field->size, 1, field->kind};
        const char *bytes;
        size_t length, count;
        if (field->kind == VARVE_STRUCT || (field->count > 1 && !varve_kind_is_scalar(field->kind))) {
            return false;
        }
        if (field->kind == VARVE_STRING || field->kind == VARVE_TEXT) {
            bytes = varve_place_text(&place, &length);
            count = length;
        } else if (varve_scalar_bytes(&place, &bytes, &length)) {
            count = varve_place_part_count(&place);
        } else {
            return false;
        }
        if (count > 0x7f || length >= *size - used) {
            return false;
        }
        if (!varve_kind_is_scalar(field->kind)) {
            buffer[used++] = (char)count;
        }
        memcpy(buffer + used, bytes, length);
        used += length;
    }
    *size = used;
    return shape->field_count > 0 && varve_is_little_endian();
}

/* Not inlined, so that its buffer is never on the stack together with varve_shape_encode's. */
static VARVE_NEVER_INLINE void encode_each(const varve_place *first, size_t count, varve_byte_sink *sink,
                                           void *user) {
    encoder out; /* not zeroed: the buffer is large */
    out.sink = sink;
    out.user = user;
    out.used = 0;
    for (varve_place place = *first; count > 0; count--, place.data += place.size * place.count) {
        encode(&out, &place);
    }
    flush(&out);
}

void varve_places_encode(const varve_place *first, size_t count, varve_byte_sink *sink, void *user) {
    if (varve_place_is_struct(first)) {
        const varve_shape shape = varve_place_shape(first);
        varve_shape_encode(&shape, first->data, count, sink, user);
    } else {
        encode_each(first, count, sink, user);
    }
}
