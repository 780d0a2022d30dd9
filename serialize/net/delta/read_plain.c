/* Reading values that are not boxed. */
#include "serialize/net/delta/reader.h"

void varve_delta_get_flat(varve_delta_reader *work, const varve_type *type, char *value) {
    const size_t size = varve_flat_size(type);
    const uint8_t *flat = varve_get_bytes(&work->in, size);
    if (flat && varve_is_flat(type)) {
        memcpy(value, flat, size);
    } else if (flat) {
        memcpy(value, type->initial, type->desc.size);
        varve_unflatten(&work->in, type, value, 0, flat, size);
    }
}

static uint32_t difference_of(uint64_t number) {
    return (uint32_t)(number >> 1 ^ (0 - (number & 1)));
}

/* Reads `count` values of `words` whole words each. */
static void add_words(varve_wire_reader *in, varve_forecasts *forecasts, uint8_t *to, size_t words,
                      size_t count) {
    for (; count > 0; count--) {
        for (size_t first = 0; first < words; first += VARVE_GROUP_WORDS) {
            const size_t length = VARVE_MIN(words - first, VARVE_GROUP_WORDS);
            if (in->at == in->end || *in->at >> length) {
                varve_wire_refuse(in, "an edit ends early, or is of words that its value lacks");
                return;
            }
            uint32_t mask = *in->at++;
            for (size_t i = first; i < first + length; i++, mask >>= 1, to += VARVE_WORD_SIZE) {
                const uint32_t old = varve_load_word(to);
                uint32_t *forecast = varve_forecast_for(forecasts, i, old);
                if (mask & 1) {
                    *forecast = difference_of(varve_get_at_most(in, UINT32_MAX, "a word's difference"));
                }
                memcpy(to, &(uint32_t){old + *forecast}, VARVE_WORD_SIZE);
            }
        }
    }
}

void varve_delta_get_differences(varve_delta_reader *work, const varve_type *type, char *values,
                                 size_t count) {
    const size_t size = varve_flat_size(type), words = varve_word_count(size);
    /* Right forecasts take one byte for a whole group of words. */
    if (!varve_wire_claim(&work->in, count, size + 1, "its edits")) {
        return;
    }
    if (varve_delta_trusts(type) && varve_is_flat(type) && size % VARVE_WORD_SIZE == 0) {
        add_words(&work->in, work->forecasts, (uint8_t *)values, words, count);
        return;
    }
    for (size_t i = 0; i < count && varve_wire_is_good(&work->in); i++, values += type->desc.size) {
        memset(work->flat, 0, words * VARVE_WORD_SIZE);
        if (varve_delta_trusts(type)) {
            varve_flatten(type, values, work->flat);
        }
        add_words(&work->in, work->forecasts, work->flat, words, 1);
        varve_unflatten(&work->in, type, values, 0, work->flat, size);
    }
}
