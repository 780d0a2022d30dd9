/* Comparing and writing values that are not boxed. They are at most a page, and so are their encodings. */
#include "serialize/net/delta/writer.h"

void varve_delta_put_flat(varve_delta_writer *work, const varve_type *type, const char *value) {
    if (type->shape.is_packed) {
        varve_put_bytes(&work->out, value, type->desc.size);
        return;
    }
    varve_flatten(type, value, work->flats);
    varve_put_bytes(&work->out, work->flats, varve_flat_size(type));
}

static bool are_packed(varve_type_pair types) {
    return types.before->shape.is_packed && types.after->shape.is_packed;
}

/* Most values that change do so in their first word, which spares the call. */
static bool bytes_differ(const char *before, const char *after, size_t size) {
    return (size >= VARVE_WORD_SIZE && varve_load_word(before) != varve_load_word(after)) ||
           memcmp(before, after, size) != 0;
}

static bool values_differ(varve_type_pair types, const char *before, const char *after, uint8_t *flats) {
    if (types.before == types.after && !bytes_differ(before, after, types.after->desc.size)) {
        return false;
    }
    varve_flatten(types.before, before, flats);
    varve_flatten(types.after, after, flats + VARVE_VALUE_PAGE);
    return memcmp(flats, flats + VARVE_VALUE_PAGE, varve_flat_size(types.after)) != 0;
}

uint32_t varve_delta_measure_run(varve_delta_writer *work, varve_type_pair types, const char *before,
                                 const char *after, uint32_t count, bool differ) {
    const size_t size = types.after->desc.size;
    const bool is_packed = are_packed(types);
    if (!differ && (is_packed || types.before == types.after) && !bytes_differ(before, after, count * size)) {
        return count;
    }
    uint32_t length = 0;
    for (; length < count; length++, before += types.before->desc.size, after += size) {
        if (differ != (is_packed ? bytes_differ(before, after, size)
                                 : values_differ(types, before, after, work->flats))) {
            break;
        }
    }
    return length;
}

/* Writes `count` values of `words` whole words each. */
static void put_words(varve_wire_writer *out, varve_forecasts *forecasts, const uint8_t *before,
                      const uint8_t *after, size_t words, size_t count) {
    uint8_t *to = varve_wire_room(out, count * words * VARVE_DIFFERENCE_LIMIT);
    if (!to) {
        return;
    }
    for (; count > 0; count--) {
        for (size_t first = 0; first < words; first += VARVE_GROUP_WORDS) {
            uint8_t *mask_at = to++;
            uint32_t mask = 0;
            for (size_t i = first, end = VARVE_MIN(first + VARVE_GROUP_WORDS, words); i < end;
                 i++, before += VARVE_WORD_SIZE, after += VARVE_WORD_SIZE) {
                const uint32_t old = varve_load_word(before), difference = varve_load_word(after) - old;
                uint32_t *forecast = varve_forecast_for(forecasts, i, old);
                if (difference != *forecast) {
                    *forecast = difference;
                    mask |= 1U << (i - first);
                    to = varve_store_number(to, difference << 1 ^ (0 - (difference >> 31)));
                }
            }
            *mask_at = (uint8_t)mask;
        }
    }
    out->count = (size_t)(to - out->items);
}

void varve_delta_put_differences(varve_delta_writer *work, varve_wire_writer *out, varve_type_pair types,
                                 const char *before, const char *after, uint32_t count) {
    const size_t size = varve_flat_size(types.after), words = varve_word_count(size);
    const bool trusts = varve_delta_trusts(types.after);
    if (trusts && are_packed(types) && size % VARVE_WORD_SIZE == 0) {
        put_words(out, work->forecasts, (const uint8_t *)before, (const uint8_t *)after, words, count);
        return;
    }
    uint8_t *old = memset(work->flats, 0, words * VARVE_WORD_SIZE);
    uint8_t *now = memset(work->flats + VARVE_VALUE_PAGE, 0, words * VARVE_WORD_SIZE);
    for (size_t i = 0; i < count; i++) {
        if (trusts) {
            varve_flatten(types.before, before + i * types.before->desc.size, old);
        }
        varve_flatten(types.after, after + i * types.after->desc.size, now);
        put_words(out, work->forecasts, old, now, words, 1);
    }
}
