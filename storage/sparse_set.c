#include "storage/sparse_set.h"

#include "storage/sparse_values.h"

#include <string.h>

static const char purpose[] = "sparse components";

/* ---- Numbers by slot ---- */

static bool reserve_numbers(varve_memory *memory, varve_slot_numbers *numbers, uint32_t page_number) {
    if (!VARVE_RESERVE(memory, numbers, (size_t)page_number + 1, purpose)) {
        return false;
    }
    while (numbers->count <= page_number) {
        numbers->items[numbers->count++] = NULL;
    }
    uint32_t **page = &numbers->items[page_number];
    return *page || (*page = varve_allocate(memory, VARVE_PAGE_SLOTS, sizeof **page, purpose));
}

void varve_slot_numbers_compact(varve_memory *memory, varve_slot_numbers *numbers) {
    bool is_empty = true;
    for (size_t i = 0; i < numbers->count; i++) {
        uint32_t *page = numbers->items[i];
        if (page && varve_is_all_zero(page, VARVE_PAGE_SLOTS * sizeof *page)) {
            varve_release(memory, page, VARVE_PAGE_SLOTS, sizeof *page);
            numbers->items[i] = NULL;
        }
        is_empty &= !numbers->items[i];
    }
    if (is_empty) {
        VARVE_DISCARD(memory, numbers);
    }
}

/* ---- Pages ---- */

static size_t page_size(const varve_sparse_set *sparse) {
    return sizeof(varve_sparse_page) + (sparse->type->is_switch ? 0 : VARVE_PAGE_SLOTS * sizeof(uint32_t));
}

static bool reserve_dirty(varve_storage *storage, varve_sparse_set *sparse, size_t page_count) {
    return varve_dirty_set_reserve(&storage->memory, &sparse->dirty, page_count * VARVE_SPARSE_PAGE_WORDS);
}

bool varve_sparse_set_reserve_page(varve_storage *storage, varve_sparse_set *sparse, uint32_t page_number) {
    varve_memory *memory = &storage->contents;
    if (varve_sparse_page_at(sparse, page_number)) {
        return true;
    }
    if (!reserve_numbers(memory, &storage->sparse_counts, page_number) ||
        !reserve_dirty(storage, sparse, (size_t)page_number + 1) ||
        !VARVE_RESERVE(memory, &sparse->pages, (size_t)page_number + 1, purpose)) {
        return false;
    }
    while (sparse->pages.count <= page_number) {
        VARVE_APPEND(&sparse->pages, NULL);
    }
    varve_sparse_page *page = varve_allocate(memory, 1, page_size(sparse), purpose);
    if (page) {
        page->counts = storage->sparse_counts.items[page_number];
        sparse->pages.items[page_number] = page;
    }
    return page != NULL;
}

bool varve_sparse_set_reserve_all_pages(varve_storage *storage, varve_sparse_set *sparse) {
    for (uint32_t page = 0; page < storage->head.page_count; page++) {
        if (storage->index.pages[page].taken && !varve_sparse_set_reserve_page(storage, sparse, page)) {
            return false;
        }
    }
    return true;
}

bool varve_sparse_set_reserve_free_pages(varve_storage *storage, varve_sparse_set *sparse, size_t count) {
    for (uint32_t page = storage->index.lowest >> VARVE_PAGE_SLOT_BITS; count > 0; page++) {
        const size_t here = varve_index_count_free(&storage->index, page, count);
        if (here > 0 && !varve_sparse_set_reserve_page(storage, sparse, page)) {
            return false;
        }
        count -= here;
    }
    return true;
}

/* Frees the pages that have no value. Words that are dirty stay so, and read as empty. */
static void compact_pages(varve_storage *storage, varve_sparse_set *sparse) {
    varve_sparse_cursor_close(&storage->sparse_cursor);
    for (size_t i = 0; i < sparse->pages.count; i++) {
        varve_sparse_page *page = sparse->pages.items[i];
        if (page && varve_is_all_zero(page->present, sizeof page->present)) {
            for (size_t word = 0; word < VARVE_SPARSE_PAGE_WORDS; word++) {
                storage->hashes.sparse -= page->hashes[word];
            }
            varve_release(&storage->contents, page, 1, page_size(sparse));
            sparse->pages.items[i] = NULL;
        }
    }
    if (sparse->count == 0) {
        VARVE_DISCARD(&storage->contents, &sparse->pages);
    }
}

/* ---- Finding ---- */

uint32_t varve_sparse_next_slot(const varve_sparse_set *sparse, uint32_t slot) {
    uint64_t later = ~varve_low_bits(slot % 64 + 1);
    for (size_t word = slot / 64; word / VARVE_SPARSE_PAGE_WORDS < sparse->pages.count;
         word++, later = UINT64_MAX) {
        const uint64_t bits = varve_sparse_word(sparse, (uint32_t)word) & later;
        if (bits) {
            return (uint32_t)word * 64 + varve_lowest_bit(bits);
        }
        if (!sparse->pages.items[word / VARVE_SPARSE_PAGE_WORDS]) {
            word |= VARVE_SPARSE_PAGE_WORDS - 1;
        }
    }
    return 0;
}

void varve_sparse_walk_step(varve_sparse_walk *walk) {
    assert(walk->left > 0);
    do {
        assert(walk->next < walk->storage->sparse_sets.count);
        walk->set = walk->storage->sparse_sets.items[walk->next++];
    } while (!(walk->value = varve_sparse_set_find(walk->set, walk->entity)));
    walk->type = walk->set->type;
    walk->left--;
}

/* ---- Blocks ---- */

static size_t block_align(const varve_sparse_set *sparse) {
    return VARVE_MAX(sparse->type->desc.align, VARVE_CACHE_LINE);
}

static size_t entities_offset(const varve_sparse_set *sparse, size_t capacity) {
    return varve_align_up(capacity * sparse->type->desc.size, sizeof(varve_entity));
}

static size_t block_size(const varve_sparse_set *sparse, size_t capacity) {
    const size_t beside = sizeof(varve_entity) + sizeof(varve_row_ticks);
    if (capacity > SIZE_MAX / 2 / (sparse->type->desc.size + beside)) {
        return SIZE_MAX;
    }
    return entities_offset(sparse, capacity) + capacity * beside;
}

static bool allocate_block(varve_storage *storage, const varve_sparse_set *sparse, size_t capacity,
                           varve_sparse_set_block *block) {
    char *values = varve_allocate_aligned(&storage->contents, block_size(sparse, capacity),
                                          block_align(sparse), purpose);
    if (values) {
        varve_entity *entities = (void *)(values + entities_offset(sparse, capacity));
        *block = (varve_sparse_set_block){values, entities, (void *)(entities + capacity), capacity};
    }
    return values != NULL;
}

static void release_block(varve_storage *storage, const varve_sparse_set *sparse,
                          varve_sparse_set_block *block) {
    if (block->values) {
        varve_release_aligned(&storage->contents, block->values, block_size(sparse, block->capacity),
                              block_align(sparse));
        *block = (varve_sparse_set_block){0};
    }
}

static void release_blocks_from(varve_storage *storage, varve_sparse_set *sparse, size_t ordinal) {
    while (sparse->blocks.count > ordinal) {
        release_block(storage, sparse, &sparse->blocks.items[--sparse->blocks.count]);
    }
    size_t kept = 0;
    for (size_t i = 0; i < sparse->by_address.count; i++) {
        if (sparse->by_address.items[i] < ordinal) {
            sparse->by_address.items[kept++] = sparse->by_address.items[i];
        }
    }
    sparse->by_address.count = kept;
    if (ordinal == 0) {
        VARVE_DISCARD(&storage->contents, &sparse->blocks);
        VARVE_DISCARD(&storage->contents, &sparse->by_address);
    }
}

/* How many of the blocks in `by_address` begin at or before this address. */
static size_t rank_of(const varve_sparse_set *sparse, const void *address) {
    size_t low = 0;
    for (size_t high = sparse->by_address.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if ((uintptr_t)sparse->blocks.items[sparse->by_address.items[middle]].values <= (uintptr_t)address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool add_block(varve_storage *storage, varve_sparse_set *sparse, size_t capacity) {
    const size_t ordinal = sparse->blocks.count;
    if (!VARVE_RESERVE(&storage->contents, &sparse->blocks, ordinal + 1, purpose) ||
        !VARVE_RESERVE(&storage->contents, &sparse->by_address, ordinal, purpose) ||
        !allocate_block(storage, sparse, capacity, &sparse->blocks.items[ordinal])) {
        return false;
    }
    if (sparse->blocks.count++ > 0) {
        const size_t rank = rank_of(sparse, sparse->blocks.items[ordinal].values);
        size_t *place = &sparse->by_address.items[rank];
        memmove(place + 1, place, (sparse->by_address.count++ - rank) * sizeof *place);
        *place = ordinal;
    }
    return true;
}

/* Reserves a first block of another size. */
static bool park(varve_storage *storage, varve_sparse_set *sparse, size_t capacity) {
    release_block(storage, sparse, &sparse->parked); /* left by an earlier edit within the same call */
    storage->has_parked_sparse = true;
    return allocate_block(storage, sparse, capacity, &sparse->parked);
}

static void move_to_parked(varve_sparse_set *sparse) {
    assert(sparse->count <= sparse->parked.capacity);
    varve_sparse_set_block *first = &sparse->blocks.items[0];
    varve_type_relocate(sparse->type, sparse->parked.values, first->values, sparse->count);
    memcpy(sparse->parked.entities, first->entities, sparse->count * sizeof(varve_entity));
    memcpy(sparse->parked.ticks, first->ticks, sparse->count * sizeof(varve_row_ticks));
    sparse->version++;
    VARVE_EXCHANGE(varve_sparse_set_block, *first, sparse->parked);
}

bool varve_sparse_set_reserve(varve_storage *storage, varve_sparse_set *sparse, size_t more) {
    if (sparse->type->is_switch) {
        return true;
    }
    const size_t count = sparse->count + more, in_first = VARVE_MIN(count, VARVE_SPARSE_BLOCK_ROWS);
    while (sparse->blocks.count * VARVE_SPARSE_BLOCK_ROWS < count) {
        if (!add_block(storage, sparse, in_first)) {
            return false;
        }
    }
    const size_t capacity = count > 0 ? sparse->blocks.items[0].capacity : 0;
    return in_first <= capacity ||
           park(storage, sparse, VARVE_MAX(in_first, VARVE_MIN(capacity * 2, VARVE_SPARSE_BLOCK_ROWS)));
}

/* ---- Changing ---- */

void varve_sparse_set_touch(varve_storage *storage, varve_sparse_set *sparse, uint32_t slot) {
    varve_tick *touched = &varve_sparse_page_of(sparse, slot)->touched[slot / 64 % VARVE_SPARSE_PAGE_WORDS];
    if (VARVE_UNLIKELY(varve_detail_peek(touched) != storage->head.tick)) {
        varve_detail_store(touched, storage->head.tick);
        varve_dirty_set_touch(&sparse->dirty, slot / 64);
        varve_dirty_set_touch(&storage->dirty.sparse, sparse->type->id);
    }
}

void varve_sparse_cursor_open(varve_storage *storage, varve_component component, uint32_t slot,
                              varve_sparse_edit edit) {
    varve_sparse_set *sparse = edit == VARVE_SPARSE_ADD || edit == VARVE_SPARSE_REMOVE
                                   ? varve_sparse_set_of(storage, component)
                                   : varve_off_set_of(storage, component);
    assert(sparse);
    varve_sparse_cursor *cursor = &storage->sparse_cursor;
    *cursor = varve_sparse_open(storage, sparse, slot, varve_sparse_edit_gains(edit));
    cursor->id = component.id;
    cursor->key = varve_sparse_key(slot, edit);
    cursor->records = varve_index_record(&storage->head, slot - slot % 64);
}

void varve_sparse_set_touch_all(varve_storage *storage, varve_sparse_set *sparse) {
    for (uint32_t slot = 0; (slot = varve_sparse_next_slot(sparse, slot)); slot |= 63) {
        varve_sparse_set_touch(storage, sparse, slot);
    }
}

void *varve_sparse_set_write(varve_storage *storage, varve_sparse_set *sparse, uint32_t slot) {
    if (VARVE_UNLIKELY(sparse->type->is_switch)) {
        varve_sparse_set_touch(storage, sparse, slot);
        return sparse->type->initial;
    }
    return varve_sparse_write(storage, sparse, varve_sparse_page_of(sparse, slot), slot);
}

void varve_sparse_set_insert(varve_storage *storage, varve_sparse_set *sparse, varve_entity entity,
                             const void *value) {
    if (sparse->type->is_switch) {
        if (!varve_sparse_has_slot(sparse, (uint32_t)entity)) { /* an observer may have got there first */
            varve_switch_flip(storage, sparse, (uint32_t)entity, false);
        }
        return;
    }
    assert(sparse->blocks.count > 0);
    if (sparse->parked.capacity > sparse->blocks.items[0].capacity) {
        move_to_parked(sparse);
    }
    const varve_sparse_cursor cursor = varve_sparse_open(storage, sparse, (uint32_t)entity, true);
    varve_type_relocate(sparse->type, varve_sparse_append(storage, &cursor, entity), value, 1);
}

void varve_sparse_set_remove(varve_storage *storage, varve_sparse_set *sparse, varve_entity entity) {
    const uint32_t slot = (uint32_t)entity;
    if (sparse->type->is_switch) {
        varve_switch_flip(storage, sparse, slot, true);
    } else {
        const varve_sparse_cursor cursor = varve_sparse_open(storage, sparse, slot, false);
        varve_sparse_erase(storage, &cursor, slot, false);
    }
}

void varve_switch_flip(varve_storage *storage, varve_sparse_set *off, uint32_t slot, bool on) {
    assert(off->type->is_switch);
    const varve_sparse_cursor cursor = varve_sparse_open(storage, off, slot, !on);
    varve_sparse_flip(&cursor, slot, !on);
}

void varve_switch_flip_shared(varve_storage *storage, varve_sparse_set *off, uint32_t slot, bool on) {
    assert(off->type->is_switch && varve_sparse_has_slot(off, slot) == on);
    varve_component_ticks *ticks = &storage->head.ticks[off->type->id];
    varve_sparse_page *page = varve_sparse_page_of(off, slot);
    varve_atomic_flip_bits(&page->present[slot / 64 % VARVE_SPARSE_PAGE_WORDS], (uint64_t)1 << slot % 64);
    varve_atomic_add_size(&off->count, on ? -1 : 1);
    varve_atomic_add((varve_atomic *)(void *)&page->counts[slot % VARVE_PAGE_SLOTS], on ? -1 : 1);
    varve_detail_publish(on ? &ticks->removed : &ticks->added, storage->head.tick);
    varve_sparse_set_touch(storage, off, slot);
}

void varve_sparse_set_destroy_values(varve_storage *storage, const varve_sparse_set *sparse) {
    if (varve_type_has_hooks(sparse->type) && !varve_type_is_local(sparse->type)) {
        /* By slot, since a hook would see the dense order. */
        for (uint32_t slot = 0; (slot = varve_sparse_next_slot(sparse, slot));) {
            varve_type_destroy(&storage->host, sparse->type,
                               varve_sparse_set_value(sparse, varve_sparse_place(sparse, slot)), 1);
        }
        return;
    }
    for (size_t i = 0; i < varve_sparse_set_slice_count(sparse); i++) {
        const varve_slice slice = varve_sparse_set_slice(sparse, i);
        varve_type_destroy(&storage->host, sparse->type, (void *)slice.values, slice.count);
    }
}

void varve_sparse_set_clear(varve_storage *storage, varve_sparse_set *sparse) {
    if (sparse->count == 0) {
        return;
    }
    varve_sparse_set_destroy_values(storage, sparse);
    for (uint32_t slot = 0; (slot = varve_sparse_next_slot(sparse, slot));) {
        const varve_sparse_cursor cursor = varve_sparse_open(storage, sparse, slot, false);
        varve_sparse_flip(&cursor, slot, false);
    }
    sparse->version++;
}

void varve_sparse_set_release_reserved(varve_storage *storage, varve_sparse_set *sparse) {
    release_block(storage, sparse, &sparse->parked);
}

bool varve_sparse_set_reserve_shrink(varve_storage *storage, varve_sparse_set *sparse) {
    return varve_sparse_set_slice_count(sparse) == 0 ||
           sparse->count > sparse->blocks.items[0].capacity / 2 || park(storage, sparse, sparse->count);
}

void varve_sparse_set_compact(varve_storage *storage, varve_sparse_set *sparse) {
    if (sparse->parked.values) {
        move_to_parked(sparse);
        varve_sparse_set_release_reserved(storage, sparse);
    }
    release_blocks_from(storage, sparse, varve_sparse_set_slice_count(sparse));
    compact_pages(storage, sparse);
}

/* For values that have come from elsewhere, or been made anew. */
static void stamp_all(varve_storage *storage, varve_sparse_set *sparse, bool are_added) {
    const varve_tick now = storage->head.tick;
    for (size_t at = 0; !sparse->type->is_switch && at < sparse->count; at++) {
        varve_row_ticks *ticks = varve_sparse_set_ticks(sparse, at);
        *ticks = varve_row_ticks_of(now, are_added ? now : ticks->added);
    }
    varve_sparse_set_touch_all(storage, sparse);
    sparse->version++;
}

void varve_sparse_set_relay(varve_storage *storage, varve_sparse_set *sparse, varve_sparse_set *successor,
                            const char *const *values) {
    for (size_t i = 0; i < varve_sparse_set_slice_count(sparse); i++) {
        const varve_slice old = varve_sparse_set_slice(sparse, i);
        assert(i < successor->blocks.count && old.count <= successor->blocks.items[i].capacity);
        for (size_t row = 0; row < old.count; row++) {
            varve_type_relocate(successor->type,
                                successor->blocks.items[i].values + row * successor->type->desc.size,
                                *values++, 1);
        }
        memcpy(successor->blocks.items[i].entities, old.entities, old.count * sizeof(varve_entity));
        memcpy(successor->blocks.items[i].ticks, sparse->blocks.items[i].ticks,
               old.count * sizeof(varve_row_ticks));
        storage->head.ticks[sparse->type->id].run_written = storage->head.tick;
    }
    release_blocks_from(storage, sparse, 0);
    sparse->type = successor->type;
    sparse->blocks = successor->blocks;
    sparse->by_address = successor->by_address;
    *successor = (varve_sparse_set){.type = sparse->type};
    stamp_all(storage, sparse, false);
}

bool varve_sparse_set_reserve_swap(varve_storage *storage, varve_sparse_set *sparse,
                                   const varve_sparse_set *other) {
    return reserve_dirty(storage, sparse, other->pages.count);
}

/* The pages' ticks were the other world's. A word whose hash is cached may have been dirty there. */
static void adopt_pages(varve_storage *storage, varve_sparse_set *sparse) {
    for (uint32_t number = 0; number < sparse->pages.count; number++) {
        varve_sparse_page *page = sparse->pages.items[number];
        for (uint32_t word = 0; page && word < VARVE_SPARSE_PAGE_WORDS; word++) {
            page->touched[word] = 0;
            varve_sparse_set_touch(storage, sparse, number * VARVE_PAGE_SLOTS + word * 64);
        }
    }
}

static void stamp_swap(varve_storage *storage, varve_sparse_set *arrived, const varve_sparse_set *left) {
    adopt_pages(storage, arrived);
    stamp_all(storage, arrived, true);
    varve_component_ticks *ticks = &storage->head.ticks[arrived->type->id];
    if (arrived->count > 0) {
        ticks->added = ticks->run_written = storage->head.tick;
    }
    if (left->count > 0) {
        ticks->removed = storage->head.tick;
    }
}

void varve_sparse_set_swap(varve_storage *storage, varve_sparse_set *sparse, varve_storage *other_storage,
                           varve_sparse_set *other) {
    varve_sparse_set_touch_all(storage, sparse);
    varve_sparse_set_touch_all(other_storage, other);
    VARVE_EXCHANGE(varve_sparse_set, *sparse, *other);
    VARVE_EXCHANGE(varve_dirty_set, sparse->dirty, other->dirty);
    VARVE_EXCHANGE(uint64_t, sparse->version, other->version);
    VARVE_EXCHANGE(const varve_type *, sparse->type, other->type);
    stamp_swap(storage, sparse, other);
    stamp_swap(other_storage, other, sparse);
}

size_t varve_sparse_set_bytes(const varve_sparse_set *sparse) {
    size_t bytes = 0;
    for (size_t i = 0; i < sparse->pages.count; i++) {
        bytes += sparse->pages.items[i] ? page_size(sparse) : 0;
    }
    for (size_t i = 0; i < sparse->blocks.count; i++) {
        bytes += block_size(sparse, sparse->blocks.items[i].capacity);
    }
    return bytes;
}

static varve_entity owner_in_block(const varve_sparse_set *sparse, size_t ordinal, const void *address) {
    if (ordinal >= varve_sparse_set_slice_count(sparse)) {
        return 0;
    }
    const size_t size = sparse->type->desc.size;
    const varve_slice slice = varve_sparse_set_slice(sparse, ordinal);
    const uintptr_t offset = (uintptr_t)address - (uintptr_t)slice.values;
    return offset < slice.count * size ? slice.entities[offset / size] : 0;
}

varve_entity varve_sparse_set_owner(const varve_sparse_set *sparse, const void *address) {
    const size_t rank = rank_of(sparse, address);
    const varve_entity owner =
        rank > 0 ? owner_in_block(sparse, sparse->by_address.items[rank - 1], address) : 0;
    return owner ? owner : owner_in_block(sparse, 0, address);
}
