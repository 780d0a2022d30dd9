#include "core/links/key_table.h"

#include "storage/base/require.h"

enum {
    PAGE_SLOTS = 256,
    FEW_KEYS = 2, /* a name has as many */
};

typedef struct key_entry {
    uint64_t key;
    varve_slot_list slots; /* not empty */
} key_entry;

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

static key_entry *find_entry(const varve_key_table *table, uint64_t key) {
    return varve_hash_table_next(&table->keys, sizeof(key_entry), key, &(size_t){0});
}

/* Returns the entry at the cursor or after it, or NULL, and moves the cursor on. */
static key_entry *next_entry(const varve_key_table *table, size_t *cursor) {
    key_entry *entry = varve_hash_table_seek(&table->keys, sizeof *entry, cursor);
    varve_hash_table_step(&table->keys, cursor);
    return entry;
}

static bool add_slot(varve_memory *memory, varve_key_table *table, uint64_t key, uint32_t slot) {
    key_entry *entry = find_entry(table, key);
    if (!entry && varve_hash_table_reserve(memory, &table->keys, sizeof *entry, 1, purpose)) {
        entry = varve_hash_table_insert(&table->keys, sizeof *entry, key);
    }
    return entry && varve_slot_list_insert(arrays_of(memory, table), &entry->slots, slot);
}

static void remove_slot(varve_memory *memory, varve_key_table *table, uint64_t key, uint32_t slot) {
    key_entry *entry = find_entry(table, key);
    assert(entry);
    varve_slot_list_remove(arrays_of(memory, table), &entry->slots, slot);
    if (entry->slots.count == 0) {
        varve_hash_table_remove(&table->keys, sizeof *entry, entry);
    }
}

const varve_slot_list *varve_key_table_slots(const varve_key_table *table, uint64_t key) {
    const key_entry *entry = find_entry(table, key);
    return entry ? &entry->slots : NULL;
}

bool varve_key_table_next_key(const varve_key_table *table, size_t *at, uint64_t *key) {
    const key_entry *entry = next_entry(table, at);
    if (entry) {
        *key = entry->key;
    }
    return entry != NULL;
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
    if (record->count == 1 && count == 1) { /* as for most references */
        if (record->few[0] == keys[0]) {
            return true;
        }
        remove_slot(memory, table, record->few[0], slot);
        record->few[0] = keys[0];
        return add_slot(memory, table, keys[0], slot);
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
    const varve_segment *segment = varve_segment_of(&table->keys, key);
    const key_entry *home =
        (void *)varve_segment_entry(segment, sizeof *home, varve_segment_home(segment, key));
    varve_prefetch(step == VARVE_STEP_TO_SLOTS && home->slots.capacity ? (const void *)home->slots.slots
                                                                       : home);
}

void varve_key_table_prefetch(const varve_key_table *table, varve_key_step step, uint32_t slot,
                              uint64_t key) {
    const varve_slot_keys *record = record_of(table, slot);
    if (step == VARVE_STEP_TO_KEYS || table->keys.count == 0) {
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
    size_t cursor = 0;
    for (key_entry *entry; (entry = next_entry(table, &cursor));) {
        varve_slot_list_discard(arrays_of(memory, table), &entry->slots);
    }
    varve_hash_table_discard(memory, &table->keys, sizeof(key_entry));
    varve_heap_trim(memory, &table->heap);
    *table = (varve_key_table){0};
}

/* ---- Validating ---- */

const char *varve_key_table_check(const varve_key_table *table) {
    size_t recorded = 0, listed = 0, used = 0, cursor = 0;
    for (const key_entry *entry; (entry = next_entry(table, &cursor)); used++) {
        const size_t count = varve_slot_list_check(&entry->slots);
        VARVE_REQUIRE(count > 0 && count != SIZE_MAX && find_entry(table, entry->key) == entry);
        listed += count;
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
    VARVE_REQUIRE(listed == recorded && used == table->keys.count);
    return NULL;
}
