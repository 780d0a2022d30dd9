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
static void add_words(varve_wire_reader *in, uint32_t *differences, uint8_t *to, size_t words, size_t count) {
    for (; count > 0; count--) {
        const uint64_t first = varve_get_at_most(in, (uint64_t)UINT32_MAX + 1, "a word's difference");
        for (size_t i = 0; first > 0 && i < words; i++) {
            differences[i] =
                difference_of(i > 0 ? varve_get_at_most(in, UINT32_MAX, "a word's difference") : first - 1);
        }
        for (size_t i = 0; i < words; i++, to += VARVE_WORD_SIZE) {
            memcpy(to, &(uint32_t){varve_load_word(to) + differences[i]}, VARVE_WORD_SIZE);
        }
    }
}

void varve_delta_get_differences(varve_delta_reader *work, const varve_type *type, char *values,
                                 size_t count) {
    const size_t size = varve_flat_size(type), words = varve_word_count(size);
    /* A repeat takes one byte, however large the value is. */
    if (!varve_wire_claim(&work->in, count, size + 1, "its edits")) {
        return;
    }
    if (varve_delta_trusts(type) && varve_is_flat(type) && size % VARVE_WORD_SIZE == 0) {
        add_words(&work->in, work->differences, (uint8_t *)values, words, count);
        return;
    }
    for (size_t i = 0; i < count && varve_wire_is_good(&work->in); i++, values += type->desc.size) {
        memset(work->flat, 0, words * VARVE_WORD_SIZE);
        if (varve_delta_trusts(type)) {
            varve_flatten(type, values, work->flat);
        }
        add_words(&work->in, work->differences, work->flat, words, 1);
        varve_unflatten(&work->in, type, values, 0, work->flat, size);
    }
}
