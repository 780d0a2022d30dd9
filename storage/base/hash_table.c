#include "storage/base/hash_table.h"

enum {
    LEAST_CAPACITY = 16, /* which aligns the entries after the tags */
    /* Entries per segment, on average. The last to be split in a round has twice as many, and still fits in
     * 4,096 places. */
    LOAD = 900
};

/* ---- Segments ---- */

static varve_segment *segment_at(const varve_hash_table *table, size_t number) {
    assert(number <= table->splits);
    return table->segments ? &table->segments[number] : (varve_segment *)&table->only;
}

/* An empty segment with room for so many entries. */
static bool open_segment(varve_memory *memory, varve_segment *segment, size_t size, size_t room,
                         const char *purpose) {
    uint64_t capacity = LEAST_CAPACITY;
    while (capacity / 2 < room && capacity <= UINT32_MAX) {
        capacity *= 2;
    }
    /* The allocation refuses what `capacity` cannot hold. */
    uint8_t *tags =
        varve_allocate(memory, capacity > UINT32_MAX ? SIZE_MAX : (size_t)capacity, size + 1, purpose);
    *segment = (varve_segment){tags, (uint32_t)capacity, 0};
    return tags != NULL;
}

static void release_segment(varve_memory *memory, const varve_segment *segment, size_t size) {
    varve_release(memory, segment->tags, segment->capacity, size + 1);
}

static uint64_t *claim_place(varve_segment *segment, size_t size, uint64_t key) {
    assert(segment->count + 1 < segment->capacity);
    size_t place = varve_segment_home(segment, key);
    while (segment->tags[place]) {
        place = (place + 1) & (segment->capacity - 1);
    }
    segment->tags[place] = varve_key_tag(key);
    segment->count++;
    return varve_segment_entry(segment, size, place);
}

/* Copies each entry into the first half, or if its hash has `bit`, into the second. */
static void deal(const varve_segment *from, size_t size, varve_segment *halves, uint32_t bit) {
    for (size_t place = 0; place < from->capacity; place++) {
        const uint64_t *entry = varve_segment_entry(from, size, place);
        if (from->tags[place]) {
            memcpy(claim_place(&halves[(varve_segment_bits(*entry) & bit) != 0], size, *entry), entry, size);
        }
    }
}

/* ---- Growing ---- */

/* Replaces the segments from `first` to `last` by one, which has room for so many entries. */
static bool gather(varve_memory *memory, varve_segment *first, const varve_segment *last, size_t size,
                   size_t room, const char *purpose) {
    varve_segment gathered;
    if (!open_segment(memory, &gathered, size, room, purpose)) {
        return false;
    }
    for (const varve_segment *segment = first; segment <= last; segment++) {
        deal(segment, size, &gathered, 0);
        release_segment(memory, segment, size);
    }
    *first = gathered;
    return true;
}

static bool make_whole(varve_memory *memory, varve_hash_table *table, size_t size, size_t room,
                       const char *purpose) {
    if (!gather(memory, segment_at(table, 0), segment_at(table, table->splits), size, room, purpose)) {
        return false;
    }
    const varve_hash_table whole = {table->count, *segment_at(table, 0), .is_whole = true};
    varve_release(memory, table->segments, (size_t)table->mask + 1, sizeof(varve_segment));
    *table = whole;
    return true;
}

static bool split_next(varve_memory *memory, varve_hash_table *table, size_t size, const char *purpose) {
    const uint32_t added = table->splits + 1;
    if (added > table->mask) {
        size_t capacity = (size_t)table->mask + 1;
        if (!varve_grow(memory, &table->segments, &capacity, capacity * 2, sizeof(varve_segment), purpose)) {
            return false;
        }
        if (added == 1) {
            table->segments[0] = table->only;
        }
        table->mask = table->mask * 2 + 1;
    }
    varve_segment *old = &table->segments[added & table->mask >> 1], halves[2] = {{0}};
    const uint32_t bit = table->mask / 2 + 1;
    size_t leaving = 0;
    for (size_t place = 0; place < old->capacity; place++) {
        leaving += old->tags[place] && varve_segment_bits(*varve_segment_entry(old, size, place)) & bit;
    }
    if (!open_segment(memory, &halves[0], size, old->count - leaving + 1, purpose) ||
        !open_segment(memory, &halves[1], size, leaving + 1, purpose)) {
        release_segment(memory, &halves[0], size);
        return false;
    }
    deal(old, size, halves, bit);
    release_segment(memory, old, size);
    *old = halves[0];
    table->segments[++table->splits] = halves[1];
    return true;
}

bool varve_hash_table_reserve(varve_memory *memory, varve_hash_table *table, size_t size, size_t more,
                              const char *purpose) {
    if (more > 1 && !table->is_whole) {
        return make_whole(memory, table, size, table->count + more, purpose);
    }
    if (!table->is_whole && table->count / LOAD > table->splits &&
        !split_next(memory, table, size, purpose)) {
        return false;
    }
    varve_segment *latest = segment_at(table, table->latest);
    return latest->count + more <= latest->capacity / 2 ||
           gather(memory, latest, latest, size, latest->count + more, purpose);
}

/* ---- Entries ---- */

void *varve_hash_table_insert(varve_hash_table *table, size_t size, uint64_t key) {
    table->latest = varve_segment_number(table, key);
    table->count++;
    uint64_t *entry = claim_place(segment_at(table, table->latest), size, key);
    *entry = key;
    return entry;
}

void varve_hash_table_remove(varve_hash_table *table, size_t size, void *entry) {
    varve_segment *segment = segment_at(table, varve_segment_number(table, *(uint64_t *)entry));
    const size_t mask = segment->capacity - 1;
    size_t hole = (size_t)((char *)entry - (char *)varve_segment_entry(segment, size, 0)) / size;
    assert(hole <= mask && segment->tags[hole]);
    /* Entries that probed past the hole move back into it, so there are no tombstones. */
    for (size_t at = (hole + 1) & mask; segment->tags[at]; at = (at + 1) & mask) {
        const uint64_t *later = varve_segment_entry(segment, size, at);
        if (((at - varve_segment_home(segment, *later)) & mask) >= ((at - hole) & mask)) {
            memcpy(varve_segment_entry(segment, size, hole), later, size);
            segment->tags[hole] = segment->tags[at];
            hole = at;
        }
    }
    memset(varve_segment_entry(segment, size, hole), 0, size);
    segment->tags[hole] = 0;
    segment->count--;
    table->count--;
}

/* A cursor is a place times the count of segments, plus the segment's number. */
void *varve_hash_table_seek(const varve_hash_table *table, size_t size, size_t *cursor) {
    const size_t segments = (size_t)table->splits + 1;
    for (size_t number = *cursor % segments, place = *cursor / segments; number < segments;
         number++, place = 0) {
        for (const varve_segment *segment = segment_at(table, number); place < segment->capacity; place++) {
            if (segment->tags[place]) {
                *cursor = place * segments + number;
                return varve_segment_entry(segment, size, place);
            }
        }
    }
    return NULL;
}

/* ---- Freeing ---- */

void varve_hash_table_discard(varve_memory *memory, varve_hash_table *table, size_t size) {
    for (size_t number = 0; number <= table->splits; number++) {
        release_segment(memory, segment_at(table, number), size);
    }
    varve_release(memory, table->segments, (size_t)table->mask + 1, sizeof(varve_segment));
    *table = (varve_hash_table){0};
}

void varve_hash_table_shrink(varve_memory *memory, varve_hash_table *table, size_t size) {
    size_t capacity = 0;
    for (size_t number = 0; number <= table->splits; number++) {
        capacity += segment_at(table, number)->capacity;
    }
    if (table->count * 8 + LEAST_CAPACITY >= capacity) {
        return;
    }
    varve_memory quiet = varve_memory_quiet(memory);
    varve_hash_table kept = {0};
    size_t cursor = 0;
    for (const uint64_t *entry; (entry = varve_hash_table_seek(table, size, &cursor));
         varve_hash_table_step(table, &cursor)) {
        if (!varve_hash_table_reserve(&quiet, &kept, size, 1, "")) {
            varve_hash_table_discard(&quiet, &kept, size);
            return;
        }
        memcpy(varve_hash_table_insert(&kept, size, *entry), entry, size);
    }
    memory->bytes = quiet.bytes;
    varve_hash_table_discard(memory, table, size);
    *table = kept;
}
