#include "core/links/key_table.h"

#include "storage/base/map.h"
#include "storage/base/require.h"

enum {
    PAGE_SLOTS = 256,
    LEAST_CAPACITY = 16,
    FEW_KEYS = 2, /* a name has as many */
};

struct varve_key_entry {
    uint64_t key;
    varve_slot_list slots; /* empty in a free entry */
};

enum {
    ENTRY_BYTES = sizeof(varve_key_entry) + 1 /* with its tag */
};

struct varve_slot_keys {
    size_t count;
    union {
        uint64_t few[FEW_KEYS];
        uint64_t *many; /* with room for the count, rounded up to a power of two */
    };
};

static const char purpose[] = "a field index";

static varve_index_memory arrays_of(varve_memory *memory, varve_key_table *table) {
    return (varve_index_memory){memory, &table->heap};
}

/* ---- From a key to its slots ---- */

static uint8_t tag_of(uint64_t key) {
    return (uint8_t)(varve_map_home(key) >> 24 | 1);
}

/* The place of the key's entry, or of the free one where it belongs. The table has a capacity. */
static size_t place_for(const varve_key_table *table, uint64_t key) {
    const size_t mask = table->capacity - 1;
    size_t at = varve_map_home(key) & mask;
    for (const uint8_t tag = tag_of(key);
         table->tags[at] && (table->tags[at] != tag || table->entries[at].key != key);) {
        at = (at + 1) & mask;
    }
    return at;
}

static varve_key_entry *claim_entry(varve_key_table *table, uint64_t key) {
    const size_t at = place_for(table, key);
    table->count += table->tags[at] == 0;
    table->tags[at] = tag_of(key);
    table->entries[at].key = key;
    return &table->entries[at];
}

static bool reserve_entry(varve_memory *memory, varve_key_table *table) {
    if (table->count < table->capacity / 2) {
        return true;
    }
    varve_key_table grown = {.capacity = VARVE_MAX(table->capacity * 2, LEAST_CAPACITY)};
    if (!(grown.entries = varve_allocate(memory, grown.capacity, ENTRY_BYTES, purpose))) {
        return false;
    }
    grown.tags = (uint8_t *)(grown.entries + grown.capacity);
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->entries[i].slots.count > 0) {
            *claim_entry(&grown, table->entries[i].key) = table->entries[i];
        }
    }
    varve_release(memory, table->entries, table->capacity, ENTRY_BYTES);
    table->entries = grown.entries;
    table->tags = grown.tags;
    table->capacity = grown.capacity;
    return true;
}

static bool add_slot(varve_memory *memory, varve_key_table *table, uint64_t key, uint32_t slot) {
    return reserve_entry(memory, table) &&
           varve_slot_list_insert(arrays_of(memory, table), &claim_entry(table, key)->slots, slot);
}

/* Fills an entry that has become free with a later one that probed past it, and so on. */
static void close_hole(varve_key_table *table, size_t hole) {
    const size_t mask = table->capacity - 1;
    for (size_t at = (hole + 1) & mask; table->tags[at]; at = (at + 1) & mask) {
        if (((at - varve_map_home(table->entries[at].key)) & mask) >= ((at - hole) & mask)) {
            table->entries[hole] = table->entries[at];
            table->tags[hole] = table->tags[at];
            hole = at;
        }
    }
    table->entries[hole] = (varve_key_entry){0};
    table->tags[hole] = 0;
    table->count--;
}

static void remove_slot(varve_memory *memory, varve_key_table *table, uint64_t key, uint32_t slot) {
    varve_key_entry *entry = &table->entries[place_for(table, key)];
    varve_slot_list_remove(arrays_of(memory, table), &entry->slots, slot);
    if (entry->slots.count == 0) {
        close_hole(table, (size_t)(entry - table->entries));
    }
}

const varve_slot_list *varve_key_table_slots(const varve_key_table *table, uint64_t key) {
    if (table->count == 0) {
        return NULL;
    }
    const size_t at = place_for(table, key);
    return table->tags[at] ? &table->entries[at].slots : NULL;
}

bool varve_key_table_next_key(const varve_key_table *table, size_t *at, uint64_t *key) {
    while (*at < table->capacity) {
        const varve_key_entry *entry = &table->entries[(*at)++];
        if (entry->slots.count > 0) {
            *key = entry->key;
            return true;
        }
    }
    return false;
}

/* ---- From a slot to its keys ---- */

/* NULL if no slot of its page has had a key. */
static varve_slot_keys *record_of(const varve_key_table *table, uint32_t slot) {
    varve_slot_keys *page =
        slot / PAGE_SLOTS < table->pages.count ? table->pages.items[slot / PAGE_SLOTS] : NULL;
    return page ? &page[slot % PAGE_SLOTS] : NULL;
}

static varve_slot_keys *add_record(varve_memory *memory, varve_key_table *table, uint32_t slot) {
    const size_t page = slot / PAGE_SLOTS;
    if (!VARVE_RESERVE(memory, &table->pages, page + 1, purpose)) {
        return NULL;
    }
    while (table->pages.count <= page) {
        VARVE_APPEND(&table->pages, NULL);
    }
    table->pages.items[page] = varve_allocate(memory, PAGE_SLOTS, sizeof(varve_slot_keys), purpose);
    return record_of(table, slot);
}

static uint64_t *keys_in(const varve_slot_keys *record) {
    return record->count > FEW_KEYS ? record->many : (uint64_t *)record->few;
}

/* The length of the array for this many keys; 0 if they need none. */
static size_t room_for(size_t count) {
    return count > FEW_KEYS ? (size_t)2 << varve_highest_bit(count - 1) : 0;
}

/* Sets the count, and leaves the keys undefined. A count of 0 cannot fail. */
static bool resize_record(varve_index_memory memory, varve_slot_keys *record, size_t count) {
    const size_t had = room_for(record->count), needed = room_for(count);
    if (had != needed) {
        uint64_t *many = needed ? varve_index_memory_take(memory, needed * sizeof *many) : NULL;
        if (needed && !many) {
            return false;
        }
        if (had) {
            varve_index_memory_give(memory, record->many);
        }
        record->many = many;
    }
    record->count = count;
    return true;
}

bool varve_key_table_holds(const varve_key_table *table, uint32_t slot, const uint64_t *keys, size_t count) {
    const varve_slot_keys *record = record_of(table, slot);
    bool holds = (record ? record->count : 0) == count;
    for (size_t i = 0; holds && i < count; i++) {
        holds = keys_in(record)[i] == keys[i];
    }
    return holds;
}

bool varve_key_table_set(varve_memory *memory, varve_key_table *table, uint32_t slot, const uint64_t *keys,
                         size_t count) {
    assert(slot > 0);
    varve_slot_keys *record = record_of(table, slot);
    if (!record && (count == 0 || !(record = add_record(memory, table, slot)))) {
        return count == 0;
    }
    /* A list that has gained or lost an item keeps the keys on both sides of it. */
    const uint64_t *old = keys_in(record);
    size_t first = 0, old_end = record->count, end = count;
    while (first < VARVE_MIN(old_end, end) && old[first] == keys[first]) {
        first++;
    }
    for (; first < VARVE_MIN(old_end, end) && old[old_end - 1] == keys[end - 1]; end--) {
        old_end--;
    }
    for (size_t i = first; i < old_end; i++) {
        remove_slot(memory, table, old[i], slot);
    }
    for (size_t i = first; i < end; i++) {
        if (!add_slot(memory, table, keys[i], slot)) {
            return false;
        }
    }
    if (!resize_record(arrays_of(memory, table), record, count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        keys_in(record)[i] = keys[i];
    }
    return true;
}

static void prefetch_key(const varve_key_table *table, varve_key_step step, uint64_t key) {
    const varve_key_entry *home = &table->entries[varve_map_home(key) & (table->capacity - 1)];
    varve_prefetch(step == VARVE_STEP_TO_SLOTS && home->slots.capacity ? (const void *)home->slots.slots
                                                                       : home);
}

void varve_key_table_prefetch(const varve_key_table *table, varve_key_step step, uint32_t slot,
                              uint64_t key) {
    const varve_slot_keys *record = record_of(table, slot);
    if (step == VARVE_STEP_TO_KEYS || table->capacity == 0) {
        varve_prefetch(record);
        return;
    }
    prefetch_key(table, step, key);
    if (record && record->count > 0) {
        prefetch_key(table, step, keys_in(record)[0]);
    }
}

void varve_key_table_remove(varve_memory *memory, varve_key_table *table, uint32_t slot) {
    varve_key_table_set(memory, table, slot, NULL, 0);
}

void varve_key_table_discard(varve_memory *memory, varve_key_table *table) {
    for (size_t page = 0; page < table->pages.count; page++) {
        for (size_t i = 0; table->pages.items[page] && i < PAGE_SLOTS; i++) {
            resize_record(arrays_of(memory, table), &table->pages.items[page][i], 0);
        }
        varve_release(memory, table->pages.items[page], PAGE_SLOTS, sizeof(varve_slot_keys));
    }
    VARVE_DISCARD(memory, &table->pages);
    for (size_t i = 0; i < table->capacity; i++) {
        varve_slot_list_discard(arrays_of(memory, table), &table->entries[i].slots);
    }
    varve_release(memory, table->entries, table->capacity, ENTRY_BYTES);
    varve_heap_trim(memory, &table->heap);
    *table = (varve_key_table){0};
}

/* ---- Validating ---- */

const char *varve_key_table_check(const varve_key_table *table) {
    size_t recorded = 0, listed = 0, used = 0;
    for (size_t i = 0; i < table->capacity; i++) {
        const varve_key_entry *entry = &table->entries[i];
        if (entry->slots.count > 0) {
            const size_t count = varve_slot_list_check(&entry->slots);
            VARVE_REQUIRE(count != SIZE_MAX && place_for(table, entry->key) == i && table->tags[i]);
            listed += count;
            used++;
        }
    }
    for (uint32_t slot = 1; slot < table->pages.count * PAGE_SLOTS; slot++) {
        const varve_slot_keys *record = record_of(table, slot);
        for (size_t i = 0; record && i < record->count; i++, recorded++) {
            const varve_slot_list *slots = varve_key_table_slots(table, keys_in(record)[i]);
            VARVE_REQUIRE(slots);
            const varve_slot_span span = varve_slot_list_after(slots, slot - 1);
            VARVE_REQUIRE(span.next < span.end && *span.next == slot);
        }
    }
    VARVE_REQUIRE(listed == recorded && used == table->count);
    return NULL;
}
