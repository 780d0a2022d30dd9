/* Hashing values, for the checksum. Below, H is XXH3 and (a, b) is H of two numbers.
 *
 * The digest of a stream is H of its first 8 KiB, paired in turn with H of each further 8 KiB. That of values
 * is the digest of their canonical encodings.
 *
 * A long array or list is hashed in pages, so that a write to it costs its pages alone. In a value's encoding
 * it is replaced by the sum, over its pages, of (page number, digest of the page's items). How many items
 * make a page follows from their encoding, so it is the same on every platform. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_DIGEST_H
#define VARVE_SERIALIZE_SNAPSHOT_DIGEST_H

#include "storage/range_log.h"
#include "storage/types/type.h"

typedef struct varve_digest {
    uint64_t hash;
    bool has_hash;
    size_t used;
    unsigned char piece[VARVE_VALUE_PAGE];
} varve_digest;

static inline void varve_digest_begin(varve_digest *digest) {
    digest->has_hash = false;
    digest->used = 0;
}

/* `type` is NULL for handles. The values have no long array. */
void varve_digest_add(varve_digest *digest, const varve_type *type, const char *values, size_t count);
uint64_t varve_digest_end(varve_digest *digest);

/* The digest of one value, if that is quick to make: it is short, and has no nested struct. */
bool varve_short_value_digest(const varve_type *type, const char *value, uint64_t *digest);

/* How many words it takes to cache the hashes of a value's pages: 0 if it has no long array. */
size_t varve_value_cache_words(const varve_type *type, const char *value);

/* The digest of one value. `cache` may be NULL. Otherwise it is brought up to date, and was right before, but
 * for what was written. */
uint64_t varve_value_digest(const varve_type *type, const char *value, uint64_t *cache, varve_ranges written);

#endif
