#include "serialize/net/replication/encoding.h"

#include "serialize/binary/format.h"
#include "serialize/net/values.h"

#include <float.h>

/* ---- Floats ---- */

static bool is_rounded(const varve_unit *unit) {
    return unit->grid.step > 0;
}

static double load_float(varve_kind kind, const void *from) {
    float single;
    double wide;
    if (kind == VARVE_F32) {
        memcpy(&single, from, sizeof single);
        return (double)single;
    }
    memcpy(&wide, from, sizeof wide);
    return wide;
}

static void store_float(const varve_unit *unit, void *value, size_t index, double number) {
    char *to = (char *)value + unit->offset + index * unit->element;
    if (unit->kind == VARVE_F32) {
        memcpy(to, &(float){(float)number}, sizeof(float));
    } else {
        memcpy(to, &number, sizeof number);
    }
}

static uint32_t round_to_grid(const varve_grid *grid, double number) {
    const double steps = number / grid->step - (double)grid->lowest + 0.5;
    return steps >= (double)grid->top ? grid->top : steps > 0 ? (uint32_t)steps : 0;
}

static uint64_t grid_point(const varve_unit *unit, const uint8_t *bytes, size_t index) {
    const size_t width = unit->size / unit->count;
    return varve_load_little(bytes + index * width, width);
}

static double encoded_float(const varve_unit *unit, const uint8_t *bytes, size_t index) {
    return is_rounded(unit)
               ? (double)(unit->grid.lowest + (int64_t)grid_point(unit, bytes, index)) * unit->grid.step
               : load_float(unit->kind, bytes + index * unit->element);
}

/* ---- Encoding ---- */

static void put_rounded(varve_wire_writer *out, const varve_unit *unit, const char *from) {
    const size_t width = unit->size / unit->count;
    uint8_t *to = varve_wire_room(out, unit->size);
    for (size_t i = 0; to && i < unit->count; i++) {
        varve_store_little(to + i * width,
                           round_to_grid(&unit->grid, load_float(unit->kind, from + i * unit->element)),
                           width);
        out->count += width;
    }
}

/* The canonical encoding, with a note of where each handle lies. */
static void put_place(varve_wire_writer *out, const varve_place *place, varve_offsets *handles) {
    if (place->kind == VARVE_ENTITY && place->count == 1) {
        if (varve_place_bits(place) && !out->has_failed) {
            out->has_failed =
                !VARVE_RESERVE(out->memory, handles, handles->count + 1, VARVE_REPLICATION_PURPOSE);
            if (!out->has_failed) {
                VARVE_APPEND(handles, (uint32_t)out->count);
            }
        }
        varve_put_bytes(out, place->data, sizeof(varve_entity));
        return;
    }
    const size_t count = varve_place_parts_with(place, VARVE_KIND_BIT(VARVE_ENTITY));
    if (count == 0) {
        varve_places_encode(place, 1, varve_wire_sink, out);
    } else if (varve_place_is_list(place)) {
        varve_put_number(out, count);
    }
    for (size_t i = 0; i < count; i++) {
        const varve_place part = varve_place_part(place, i);
        put_place(out, &part, handles);
    }
}

/* A list's size goes before it, and is known only afterwards. */
static void put_list(varve_wire_writer *out, const varve_place *place, varve_offsets *handles) {
    const size_t start = out->count, first_handle = handles->count;
    put_place(out, place, handles);
    uint8_t size[VARVE_WIRE_NUMBER_LIMIT];
    const size_t shift = (size_t)(varve_store_number(size, out->count - start) - size);
    if (varve_wire_room(out, shift)) {
        memmove(out->items + start + shift, out->items + start, out->count - start);
        memcpy(out->items + start, size, shift);
        out->count += shift;
    }
    for (size_t i = first_handle; i < handles->count; i++) {
        handles->items[i] += (uint32_t)shift;
    }
}

static void put_unit(varve_wire_writer *out, const varve_unit *unit, const void *value,
                     varve_offsets *handles) {
    const varve_place place = varve_unit_place(unit, value);
    if (is_rounded(unit)) {
        put_rounded(out, unit, place.data);
    } else if (unit->kind == VARVE_LIST) {
        put_list(out, &place, handles);
    } else if (unit->has_entities) {
        put_place(out, &place, handles);
    } else if (unit->size) {
        varve_put_bytes(out, place.data, unit->size);
    } else {
        size_t length;
        const char *text = varve_place_text(&place, &length);
        varve_put_number(out, length);
        varve_put_bytes(out, text, length);
    }
}

varve_status varve_channel_encode(const varve_channel *channel, const void *value, varve_wire_writer *out,
                                  varve_offsets *handles) {
    out->count = handles->count = 0;
    out->has_failed = false;
    for (size_t i = 0; i < channel->units.count; i++) {
        put_unit(out, &channel->units.items[i], value, handles);
    }
    if (out->has_failed) {
        return VARVE_ERR_MEMORY;
    }
    return out->count < VARVE_MAX_RECORD
               ? VARVE_OK
               : VARVE_FAIL(out->memory->host, VARVE_ERR_LIMIT,
                            "a value of '%s' is past the limit of 1 GiB for replication",
                            varve_channel_name(channel));
}

/* ---- Decoding ---- */

static void get_rounded(varve_wire_reader *in, const varve_unit *unit, void *value) {
    const uint8_t *bytes = varve_get_bytes(in, unit->size);
    for (size_t i = 0; bytes && i < unit->count; i++) {
        if (grid_point(unit, bytes, i) > unit->grid.top) {
            varve_wire_refuse(in, "field '%s' is outside the range of its quantiser", unit->field->name);
            return;
        }
        store_float(unit, value, i, encoded_float(unit, bytes, i));
    }
}

static void get_list(varve_wire_reader *in, const varve_place *place) {
    const size_t size = varve_get_count(in, "the size of a list"), before = varve_wire_left(in);
    if (varve_get_place(in, place) && before - varve_wire_left(in) != size) {
        varve_wire_refuse(in, "list '%s' does not have the size that it states", place->field->name);
    }
}

bool varve_channel_decode(const varve_channel *channel, varve_wire_reader *in, void *value) {
    if (channel->is_verbatim && !channel->has_bools && channel->size > 0) {
        const uint8_t *bytes = varve_get_bytes(in, channel->size);
        if (bytes) {
            memcpy(value, bytes, channel->size);
        }
        return varve_wire_is_good(in);
    }
    for (size_t i = 0; i < channel->units.count && varve_wire_is_good(in); i++) {
        const varve_unit *unit = &channel->units.items[i];
        const varve_place place = varve_unit_place(unit, value);
        if (is_rounded(unit)) {
            get_rounded(in, unit, value);
        } else if (unit->kind == VARVE_LIST) {
            get_list(in, &place);
        } else {
            varve_get_place(in, &place);
        }
    }
    return varve_wire_is_good(in);
}

void varve_channel_blend(const varve_channel *channel, const uint8_t *before, const uint8_t *after,
                         double fraction, void *value) {
    for (size_t i = 0; i < channel->units.count; i++) {
        const varve_unit *unit = &channel->units.items[i];
        for (size_t k = 0; (unit->kind == VARVE_F32 || unit->kind == VARVE_F64) && k < unit->count; k++) {
            const double from = encoded_float(unit, before, k), way = encoded_float(unit, after, k) - from;
            /* An infinity or a NaN has no blend. */
            store_float(unit, value, k, way >= -DBL_MAX && way <= DBL_MAX ? from + way * fraction : from);
        }
        before += varve_unit_size(unit, before);
        after += varve_unit_size(unit, after);
    }
}
