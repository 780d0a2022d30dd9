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

static uint32_t difference_of(uint32_t number) {
    return number >> 1 ^ (0 - (number & 1));
}

static uint32_t get_difference(varve_wire_reader *in) {
    return difference_of((uint32_t)varve_get_at_most(in, UINT32_MAX, "a word's difference"));
}

/* As many words as surely lie in the body, without a check for each byte. Returns how many it read. */
static size_t add_words_quickly(varve_wire_reader *in, uint8_t *words, size_t count) {
    const uint8_t *at = in->at;
    size_t done = 0;
    for (count = VARVE_MIN(count, varve_wire_left(in) / VARVE_DIFFERENCE_LIMIT); done < count; done++) {
        uint32_t number = *at;
        size_t length = 1;
        if (number > 0x7f) {
            number &= 0x7f;
            do {
                number |= (uint32_t)(at[length] & 0x7f) << 7 * length;
            } while (at[length++] > 0x7f && length < VARVE_DIFFERENCE_LIMIT);
            if (length == VARVE_DIFFERENCE_LIMIT && at[length - 1] > 0x0f) {
                break; /* for the checked path to judge */
            }
        }
        at += length;
        uint8_t *word = words + done * VARVE_WORD_SIZE;
        memcpy(word, &(uint32_t){varve_load_word(word, VARVE_WORD_SIZE) + difference_of(number)},
               VARVE_WORD_SIZE);
    }
    in->at = at;
    return done;
}

static void add_words(varve_wire_reader *in, uint8_t *bytes, size_t size) {
    for (size_t at = add_words_quickly(in, bytes, size / VARVE_WORD_SIZE) * VARVE_WORD_SIZE;
         at < size && varve_wire_is_good(in); at += VARVE_WORD_SIZE) {
        const size_t length = VARVE_MIN(size - at, VARVE_WORD_SIZE);
        memcpy(bytes + at, &(uint32_t){varve_load_word(bytes + at, length) + get_difference(in)}, length);
    }
}

void varve_delta_get_differences(varve_delta_reader *work, const varve_type *type, char *values,
                                 size_t count) {
    const size_t size = varve_flat_size(type);
    if (varve_delta_trusts(type) && varve_is_flat(type) && size % VARVE_WORD_SIZE == 0) {
        add_words(&work->in, (uint8_t *)values, count * size);
        return;
    }
    for (size_t i = 0; i < count && varve_wire_is_good(&work->in); i++, values += type->desc.size) {
        if (varve_delta_trusts(type)) {
            varve_flatten(type, values, work->flat);
        } else {
            memset(work->flat, 0, size);
        }
        add_words(&work->in, work->flat, size);
        varve_unflatten(&work->in, type, values, 0, work->flat, size);
    }
}
