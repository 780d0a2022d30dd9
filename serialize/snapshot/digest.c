#include "serialize/snapshot/digest.h"

#include "storage/base/hash.h"
#include "storage/types/items.h"

/* ---- Streams ---- */

static void fold(varve_digest *digest, const void *bytes, size_t size) {
    const uint64_t hash = varve_hash(bytes, size);
    digest->hash = digest->has_hash ? varve_hash_pair(digest->hash, hash) : hash;
    digest->has_hash = true;
}

static void absorb(const void *bytes, size_t size, void *user) {
    varve_digest *digest = user;
    for (const unsigned char *next = bytes; size > 0;) {
        const size_t taken = VARVE_MIN(size, sizeof digest->piece - digest->used);
        if (taken == sizeof digest->piece) {
            fold(digest, next, taken);
        } else {
            memcpy(digest->piece + digest->used, next, taken);
            if ((digest->used += taken) == sizeof digest->piece) {
                fold(digest, digest->piece, sizeof digest->piece);
                digest->used = 0;
            }
        }
        next += taken;
        size -= taken;
    }
}

static void absorb_number(varve_digest *digest, uint64_t number) {
    unsigned char bytes[sizeof number];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (unsigned char)(number >> 8 * i);
    }
    absorb(bytes, sizeof bytes, digest);
}

void varve_digest_add(varve_digest *digest, const varve_type *type, const char *values, size_t count) {
    if (type) {
        varve_shape_encode(&type->shape, values, count, absorb, digest);
    } else {
        absorb(values, count * sizeof(varve_entity), digest);
    }
}

uint64_t varve_digest_end(varve_digest *digest) {
    if (digest->used > 0 || !digest->has_hash) {
        fold(digest, digest->piece, digest->used);
    }
    return digest->hash;
}

/* ---- Long arrays ---- */

enum {
    OWNING_ITEMS_PER_PAGE = 64
};

typedef struct long_array {
    varve_place first; /* of its items; without a field, they are the bytes of a value that declares none */
    size_t count;
    size_t per_page;
    bool is_list;
} long_array;

static size_t page_count_of(const long_array *array) {
    return (array->count + array->per_page - 1) / array->per_page;
}

/* The elements of an array that own something, or are long themselves, are looked at one by one instead. */
static bool is_long(const varve_place *place, long_array *array) {
    const bool is_list = varve_place_is_list(place);
    if (varve_place_is_struct(place) && place->field->field_count == 0) {
        *array = (long_array){{.data = place->data, .size = 1}, place->size, VARVE_VALUE_PAGE, false};
        return place->size > VARVE_VALUE_PAGE;
    }
    if ((!is_list && !varve_place_is_array(place)) || varve_place_part_count(place) < 2) {
        return false;
    }
    *array = (long_array){varve_place_part(place, 0), varve_place_part_count(place), 0, is_list};
    const size_t limit = varve_place_encoded_limit(&array->first);
    array->per_page = limit == SIZE_MAX ? OWNING_ITEMS_PER_PAGE : VARVE_MAX(VARVE_VALUE_PAGE / limit, 1);
    return array->count > array->per_page && (is_list || limit <= VARVE_VALUE_PAGE);
}

static uint64_t hash_page(const long_array *array, size_t page) {
    const size_t first = page * array->per_page, count = VARVE_MIN(array->count - first, array->per_page);
    varve_place item = array->first;
    item.data += first * item.size;
    if (!item.field || (varve_kind_is_scalar(item.kind) && varve_is_little_endian())) {
        return varve_hash_pair(page, varve_hash(item.data, count * item.size));
    }
    varve_digest digest;
    varve_digest_begin(&digest);
    varve_places_encode(&item, count, absorb, &digest);
    return varve_hash_pair(page, varve_digest_end(&digest));
}

/* ---- Values ---- */

typedef struct walk {
    const char *value;
    uint64_t *cache; /* of the next long array: its sum, then its pages' hashes */
    varve_ranges written;
    size_t words;
    bool has_lists_written; /* a long list itself, whose length may have changed */
    varve_digest *digest;   /* NULL to count only */
} walk;

static uint64_t hash_array(const walk *work, const varve_place *place, const long_array *array) {
    const size_t offset = (size_t)(place->data - work->value);
    uint64_t sum = work->written.items ? work->cache[0] : 0;
    for (varve_range_pages pages = {.ranges = work->written,
                                   .list = array->is_list ? offset + 1 : 0,
                                   .start = array->is_list ? 0 : offset,
                                   .page_bytes = array->per_page * array->first.size,
                                   .page_count = page_count_of(array)};
         varve_range_pages_next(&pages);) {
        const uint64_t hash = hash_page(array, pages.page);
        sum += hash - (work->written.items ? work->cache[1 + pages.page] : 0);
        if (work->cache) {
            work->cache[1 + pages.page] = hash;
            work->cache[0] = sum;
        }
    }
    return sum;
}

static bool may_hold_long_array(const varve_place *place) {
    return !varve_place_is_leaf(place) && !varve_place_is_list(place) &&
           varve_place_encoded_limit(place) > VARVE_VALUE_PAGE;
}

static void walk_place(walk *work, const varve_place *place) {
    long_array array;
    if (varve_place_is_list(place)) {
        work->has_lists_written |=
            varve_ranges_overlap(work->written, 0, (size_t)(place->data - work->value), place->size);
    }
    if (is_long(place, &array)) {
        if (work->digest) {
            absorb_number(work->digest, array.count);
            absorb_number(work->digest, hash_array(work, place, &array));
        }
        work->words += 1 + page_count_of(&array);
        work->cache = work->cache ? work->cache + 1 + page_count_of(&array) : NULL;
    } else if (may_hold_long_array(place)) {
        for (size_t i = 0, count = varve_place_part_count(place); i < count; i++) {
            const varve_place part = varve_place_part(place, i);
            walk_place(work, &part);
        }
    } else if (work->digest) {
        varve_places_encode(place, 1, absorb, work->digest);
    }
}

static walk survey(const varve_type *type, const char *value, varve_ranges written) {
    const varve_shape *shape = &type->shape;
    walk work = {.value = value, .written = written};
    if ((shape->kinds & VARVE_KIND_BIT(VARVE_LIST)) ||
        (shape->encoded_limit > VARVE_VALUE_PAGE && shape->size > VARVE_VALUE_PAGE)) {
        const varve_place place = varve_shape_place(shape, value, 0);
        walk_place(&work, &place);
    }
    return work;
}

bool varve_short_value_digest(const varve_type *type, const char *value, uint64_t *digest) {
    char bytes[VARVE_VALUE_PAGE / 8];
    size_t size = sizeof bytes;
    const bool is_short = varve_shape_encode_short(&type->shape, value, bytes, &size);
    *digest = is_short ? varve_hash(bytes, size) : 0;
    return is_short;
}

size_t varve_value_cache_words(const varve_type *type, const char *value) {
    return survey(type, value, VARVE_WHOLE_VALUE).words;
}

uint64_t varve_value_digest(const varve_type *type, const char *value, uint64_t *cache,
                            varve_ranges written) {
    const walk found = survey(type, value, written);
    varve_digest digest;
    varve_digest_begin(&digest);
    if (found.words == 0) {
        varve_digest_add(&digest, type, value, 1);
        return varve_digest_end(&digest);
    }
    const varve_place place = varve_shape_place(&type->shape, value, 0);
    walk_place(&(walk){.value = value,
                       .cache = cache,
                       .written = cache && !found.has_lists_written ? written : VARVE_WHOLE_VALUE,
                       .digest = &digest},
               &place);
    return varve_digest_end(&digest);
}
