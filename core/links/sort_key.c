#include "core/links/sort_key.h"

#include "storage/base/hash.h"

/* Works on the bits, so the floating-point mode does not count. Both zeros get one rank, as do all NaNs. */
static uint64_t rank_of_float(const varve_key_field *field, uint64_t bits) {
    const bool is_wide = field->kind == VARVE_F64;
    const uint64_t sign = (uint64_t)1 << (is_wide ? 63 : 31);
    const uint64_t infinity = is_wide ? UINT64_C(0x7ff0000000000000) : UINT64_C(0x7f800000);
    const uint64_t magnitude = bits & (sign - 1);
    if (magnitude > infinity) {
        return sign + infinity + 1;
    }
    return bits & sign ? sign - magnitude : sign + magnitude;
}

static uint64_t rank_of_text(const varve_key_field *field, const void *value) {
    size_t length;
    const char *text = varve_key_field_text(field, value, &length);
    uint64_t rank = 0;
    for (size_t i = 0; i < sizeof rank; i++) {
        rank = rank << 8 | (i < length ? (unsigned char)text[i] : 0U);
    }
    return rank;
}

static uint64_t rising_rank(const varve_key_field *field, const void *value) {
    if (varve_key_field_is_text(field)) {
        return rank_of_text(field, value);
    }
    const uint64_t bits = varve_key_field_bits(field, value);
    if (varve_key_field_is_float(field)) {
        return rank_of_float(field, bits);
    }
    /* The offset keeps a narrow field's high bytes at 0, which a radix sort then skips. */
    return field->is_signed ? bits + ((uint64_t)1 << (field->size * 8 - 1)) : bits;
}

uint64_t varve_sort_key_rank(const varve_sort_key *key, const void *value) {
    if (key->compare) {
        return 0;
    }
    const uint64_t rank = rising_rank(&key->field, value);
    return key->descending ? ~rank : rank;
}

int varve_sort_key_compare(const varve_sort_key *key, const void *a, const void *b) {
    assert(a && b && !varve_sort_key_is_number(key));
    const void *first = key->descending ? b : a, *second = key->descending ? a : b;
    if (key->compare) {
        return key->compare(first, second, key->user);
    }
    size_t first_length, second_length;
    const char *first_text = varve_key_field_text(&key->field, first, &first_length);
    const char *second_text = varve_key_field_text(&key->field, second, &second_length);
    const int difference = memcmp(first_text, second_text, VARVE_MIN(first_length, second_length));
    return difference != 0 ? difference : (first_length > second_length) - (first_length < second_length);
}

uint64_t varve_sort_key_hash(const varve_sort_key *key, const void *value) {
    if (key->compare) {
        return varve_sort_key_has_fingerprints(key)
                   ? varve_hash(value, varve_type_of(key->storage, key->component)->desc.size)
                   : 0;
    }
    size_t length;
    const char *text = varve_key_field_text(&key->field, value, &length);
    return varve_hash(text, length);
}
