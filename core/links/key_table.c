#include "core/links/key_table.h"

#include "storage/base/map.h"
#include "storage/base/require.h"

#include <varve/detail/layout.h>

#include <assert.h>

struct varve_key_entry {
    uint64_t key;
    uint32_t slot;        /* 0 in a free entry */
    uint32_t next;        /* of the same slot, or in the free list */
    uint32_t children[2]; /* what comes before it, and what comes after */
};

enum {
    ITEM_SIZE = sizeof(varve_key_entry) + sizeof(uint32_t), /* an entry and a bucket */
    LEAST_CAPACITY = 16,
    MAX_CAPACITY = 1 << 30,
};

static const char purpose[] = "a field index";

/* ---- Treaps ---- */

/* A parent's priority is above its children's. */
static uint64_t priority_of(uint32_t number) {
    const uint64_t mixed = number * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

static uint32_t *bucket_of(const varve_key_table *table, uint64_t key) {
    return &table->buckets[varve_map_home(key) & (table->capacity - 1)];
}

/* The numbers settle the order when a slot has a key twice. */
static bool comes_after(const varve_key_table *table, uint32_t number, uint32_t other) {
    const varve_key_entry *a = &table->entries[number], *b = &table->entries[other];
    if (a->key != b->key) {
        return a->key > b->key;
    }
    return a->slot != b->slot ? a->slot > b->slot : number > other;
}

/* The link that leads to an entry, or the one where it belongs if it is in no treap. */
static uint32_t *link_for(const varve_key_table *table, uint32_t number) {
    uint32_t *link = bucket_of(table, table->entries[number].key);
    while (*link && priority_of(*link) > priority_of(number)) {
        link = &table->entries[*link].children[comes_after(table, number, *link)];
    }
    return link;
}

/* The entry takes the place of a subtree, which it splits into its two children. */
static void link_entry(varve_key_table *table, uint32_t number) {
    uint32_t *link = link_for(table, number);
    uint32_t *ends[2] = {&table->entries[number].children[0], &table->entries[number].children[1]};
    for (uint32_t rest = *link; rest;) {
        const bool side = comes_after(table, rest, number);
        *ends[side] = rest;
        ends[side] = &table->entries[rest].children[!side];
        rest = *ends[side];
    }
    *ends[0] = *ends[1] = 0;
    *link = number;
}

/* The entry's two children are merged in its place. */
static void unlink_entry(varve_key_table *table, uint32_t number) {
    uint32_t *link = link_for(table, number);
    assert(*link == number);
    uint32_t tops[2] = {table->entries[number].children[0], table->entries[number].children[1]};
    while (tops[0] && tops[1]) {
        const bool side = priority_of(tops[1]) > priority_of(tops[0]);
        *link = tops[side];
        link = &table->entries[tops[side]].children[!side];
        tops[side] = *link;
    }
    *link = tops[0] | tops[1];
}

uint32_t varve_key_table_next(const varve_key_table *table, uint64_t key, uint32_t after) {
    uint32_t slot = 0;
    for (uint32_t number = table->count > 0 ? *bucket_of(table, key) : 0; number;) {
        const varve_key_entry *entry = &table->entries[number];
        const bool matches = entry->key == key && entry->slot > after;
        slot = matches ? entry->slot : slot;
        number = entry->children[!matches && entry->key <= key];
    }
    return slot;
}

/* ---- Memory ---- */

static void free_entry(varve_key_table *table, uint32_t number) {
    table->entries[number] = (varve_key_entry){.next = table->first_free};
    table->first_free = number;
}

/* Entries keep their numbers, so the slots' lists stay as they are. */
static bool reserve_entries(varve_memory *memory, varve_key_table *table, size_t more) {
    if (more < table->capacity - table->count) {
        return true;
    }
    if (more >= MAX_CAPACITY - table->count) {
        varve_report(memory->host, VARVE_ERR_LIMIT, "%s holds fewer than %d keys", purpose, MAX_CAPACITY);
        return false;
    }
    const uint32_t capacity = VARVE_MAX(2U << varve_highest_bit(table->count + more), LEAST_CAPACITY);
    varve_key_entry *entries = varve_allocate(memory, capacity, ITEM_SIZE, purpose);
    if (!entries) {
        return false;
    }
    if (table->entries) {
        memcpy(entries, table->entries, table->capacity * sizeof *entries);
        varve_release(memory, table->entries, table->capacity, ITEM_SIZE);
    }
    table->entries = entries;
    table->buckets = (uint32_t *)(void *)(entries + capacity);
    table->capacity = capacity;
    table->first_free = 0;
    for (uint32_t number = capacity - 1; number > 0; number--) {
        if (entries[number].slot) {
            link_entry(table, number);
        } else {
            free_entry(table, number);
        }
    }
    return true;
}

static bool reserve_page(varve_memory *memory, varve_key_table *table, size_t page) {
    if (!VARVE_RESERVE(memory, &table->pages, page + 1, purpose)) {
        return false;
    }
    while (table->pages.count <= page) {
        table->pages.items[table->pages.count++] = NULL;
    }
    if (!table->pages.items[page]) {
        table->pages.items[page] = varve_allocate(memory, VARVE_PAGE_SLOTS, sizeof(uint32_t), purpose);
    }
    return table->pages.items[page] != NULL;
}

void varve_key_table_discard(varve_memory *memory, varve_key_table *table) {
    for (size_t page = 0; page < table->pages.count; page++) {
        varve_release(memory, table->pages.items[page], VARVE_PAGE_SLOTS, sizeof(uint32_t));
    }
    VARVE_DISCARD(memory, &table->pages);
    varve_release(memory, table->entries, table->capacity, ITEM_SIZE);
    *table = (varve_key_table){0};
}

/* ---- A slot's keys ---- */

/* NULL if the slot's page has never had a key. */
static uint32_t *list_of(const varve_key_table *table, uint32_t slot) {
    const size_t page = slot >> VARVE_PAGE_SLOT_BITS;
    uint32_t *lists = page < table->pages.count ? table->pages.items[page] : NULL;
    return lists ? &lists[slot % VARVE_PAGE_SLOTS] : NULL;
}

static uint32_t first_entry(const varve_key_table *table, uint32_t slot) {
    const uint32_t *list = list_of(table, slot);
    return list ? *list : 0;
}

bool varve_key_table_holds(const varve_key_table *table, uint32_t slot, const uint64_t *keys, size_t count) {
    uint32_t number = first_entry(table, slot);
    for (size_t i = 0; i < count; i++) {
        if (!number || table->entries[number].key != keys[i]) {
            return false;
        }
        number = table->entries[number].next;
    }
    return !number;
}

void varve_key_table_remove(varve_key_table *table, uint32_t slot) {
    for (uint32_t *list = list_of(table, slot); list && *list; table->count--) {
        const uint32_t number = *list;
        *list = table->entries[number].next;
        unlink_entry(table, number);
        free_entry(table, number);
    }
}

/* Puts a reserved entry at the front of the slot's list. */
static void add_key(varve_key_table *table, uint32_t slot, uint64_t key) {
    uint32_t *list = list_of(table, slot);
    const uint32_t number = table->first_free;
    assert(list && number);
    table->first_free = table->entries[number].next;
    table->entries[number] = (varve_key_entry){.key = key, .slot = slot, .next = *list};
    table->count++;
    *list = number;
    link_entry(table, number);
}

bool varve_key_table_set(varve_memory *memory, varve_key_table *table, uint32_t slot, const uint64_t *keys,
                         size_t count) {
    assert(slot > 0);
    if (varve_key_table_holds(table, slot, keys, count)) {
        return true;
    }
    if (!reserve_page(memory, table, slot >> VARVE_PAGE_SLOT_BITS) ||
        !reserve_entries(memory, table, count)) {
        return false;
    }
    varve_key_table_remove(table, slot);
    while (count > 0) {
        add_key(table, slot, keys[--count]);
    }
    return true;
}

/* ---- Validating ---- */

const char *varve_key_table_check(const varve_key_table *table) {
    uint32_t listed = 0, linked = 0;
    for (size_t slot = 0; slot < table->pages.count << VARVE_PAGE_SLOT_BITS; slot++) {
        for (uint32_t at = first_entry(table, (uint32_t)slot); at; at = table->entries[at].next) {
            listed++;
            VARVE_REQUIRE(at < table->capacity && listed <= table->count);
            VARVE_REQUIRE(table->entries[at].slot == slot && *link_for(table, at) == at);
        }
    }
    for (uint32_t i = 0; i < table->capacity; i++) {
        const uint32_t *children = table->entries[i].children;
        linked += (uint32_t)((table->buckets[i] != 0) + (children[0] != 0) + (children[1] != 0));
    }
    VARVE_REQUIRE(listed == table->count && linked == table->count);
    return NULL;
}
