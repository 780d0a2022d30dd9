/* Inserting, removing and writing one value of a sparse set, and flipping one switch. These are inline, since
 * each is the whole of a short path. sparse_set.h has the forms that take any set. */
#ifndef VARVE_STORAGE_SPARSE_VALUES_H
#define VARVE_STORAGE_SPARSE_VALUES_H

#include "storage/rows.h"

/* The page of a slot, which exists. */
static inline varve_sparse_page *varve_sparse_page_of(const varve_sparse_set *sparse, uint32_t slot) {
    assert(varve_sparse_page_at(sparse, slot >> VARVE_PAGE_SLOT_BITS));
    return sparse->pages.items[slot >> VARVE_PAGE_SLOT_BITS];
}

/* Whether a slot of this page has a value. Only while no other thread can flip a switch. */
static inline bool varve_sparse_page_has(const varve_sparse_page *page, uint32_t slot) {
    return page->present[slot / 64 % VARVE_SPARSE_PAGE_WORDS] >> slot % 64 & 1;
}

/* varve_sparse_set_touch, with no call once the word has been touched in this tick. */
VARVE_ALWAYS_INLINE void varve_sparse_page_touch(varve_storage *storage, varve_sparse_set *sparse,
                                                 const varve_sparse_page *page, uint32_t slot) {
    if (VARVE_UNLIKELY(varve_detail_peek(&page->touched[slot / 64 % VARVE_SPARSE_PAGE_WORDS]) !=
                       storage->head.tick)) {
        varve_sparse_set_touch(storage, sparse, slot);
    }
}

/* Flips a slot's bit, and brings the counts and ticks into line. */
VARVE_ALWAYS_INLINE void varve_sparse_flip(varve_storage *storage, varve_sparse_set *sparse,
                                           varve_sparse_page *page, uint32_t slot, bool gains) {
    assert(varve_sparse_page_has(page, slot) != gains);
    varve_component_ticks *ticks = &storage->head.ticks[sparse->type->id];
    page->present[slot / 64 % VARVE_SPARSE_PAGE_WORDS] ^= (uint64_t)1 << slot % 64;
    sparse->count += gains ? 1 : SIZE_MAX;
    page->counts[slot % VARVE_PAGE_SLOTS] += gains ? 1 : UINT32_MAX;
    *(gains ? &ticks->added : &ticks->removed) = storage->head.tick;
    varve_sparse_page_touch(storage, sparse, page, slot);
}

/* ---- Switches. The slot's page exists, and it has the other state. ---- */

/* Unlike an insert or a remove, a flip leaves the set's version alone: it ends no loop. */
VARVE_ALWAYS_INLINE void varve_switch_flip(varve_storage *storage, varve_sparse_set *off, uint32_t slot,
                                           bool on) {
    assert(off->type->is_switch);
    varve_sparse_flip(storage, off, varve_sparse_page_of(off, slot), slot, !on);
}

/* A flip while other threads flip other slots, or other switches. */
void varve_switch_flip_shared(varve_storage *storage, varve_sparse_set *off, uint32_t slot, bool on);

/* Takes the switch of a component that a slot is losing, if the type has one and it is off. */
static inline void varve_switch_drop(varve_storage *storage, varve_component component, uint32_t slot) {
    varve_sparse_set *off = varve_off_set_of(storage, component);
    if (off && varve_sparse_has_slot(off, slot)) {
        varve_sparse_set_remove(storage, off, slot);
    }
}

/* ---- Values. The set is not a switch's, and `page` is the slot's. ---- */

/* Whether a value can be appended with nothing reserved, and no other value moved. */
static inline bool varve_sparse_set_has_room(const varve_sparse_set *sparse) {
    const size_t ordinal = sparse->count / VARVE_SPARSE_BLOCK_ROWS;
    return ordinal < sparse->blocks.count &&
           sparse->count % VARVE_SPARSE_BLOCK_ROWS < sparse->blocks.items[ordinal].capacity;
}

VARVE_ALWAYS_INLINE void varve_sparse_append(varve_storage *storage, varve_sparse_set *sparse,
                                             varve_sparse_page *page, varve_entity entity,
                                             const void *value) {
    assert(!sparse->type->is_switch && varve_sparse_set_has_room(sparse));
    const size_t at = sparse->count, row = at % VARVE_SPARSE_BLOCK_ROWS, size = sparse->type->desc.size;
    const varve_sparse_set_block block = sparse->blocks.items[at / VARVE_SPARSE_BLOCK_ROWS];
    block.entities[row] = entity;
    block.ticks[row] = varve_row_ticks_of(storage->head.tick, storage->head.tick);
    page->places[entity % VARVE_PAGE_SLOTS] = (uint32_t)at;
    sparse->version++;
    varve_copy_value(block.values + row * size, value, size);
    varve_sparse_flip(storage, sparse, page, (uint32_t)entity, true);
}

/* Swap-removes a slot's value, without destroying it. */
VARVE_ALWAYS_INLINE void varve_sparse_erase(varve_storage *storage, varve_sparse_set *sparse,
                                            varve_sparse_page *page, uint32_t slot) {
    assert(!sparse->type->is_switch && varve_sparse_page_has(page, slot));
    const size_t at = page->places[slot % VARVE_PAGE_SLOTS], last = sparse->count - 1;
    if (at != last) {
        const varve_sparse_set_block *to = &sparse->blocks.items[at / VARVE_SPARSE_BLOCK_ROWS];
        const varve_sparse_set_block *from = &sparse->blocks.items[last / VARVE_SPARSE_BLOCK_ROWS];
        const size_t hole = at % VARVE_SPARSE_BLOCK_ROWS, row = last % VARVE_SPARSE_BLOCK_ROWS;
        const size_t size = sparse->type->desc.size;
        const varve_entity moved = from->entities[row];
        to->entities[hole] = moved;
        to->ticks[hole] = from->ticks[row];
        varve_sparse_page_of(sparse, (uint32_t)moved)->places[moved % VARVE_PAGE_SLOTS] = (uint32_t)at;
        varve_copy_value(to->values + hole * size, from->values + row * size, size);
    }
    sparse->version++;
    varve_sparse_flip(storage, sparse, page, slot, false);
}

/* Returns a slot's value, marked as written. Threads may write different values at once. */
VARVE_ALWAYS_INLINE void *varve_sparse_write(varve_storage *storage, varve_sparse_set *sparse,
                                             const varve_sparse_page *page, uint32_t slot) {
    assert(!sparse->type->is_switch && varve_sparse_has_slot(sparse, slot));
    const size_t at = page->places[slot % VARVE_PAGE_SLOTS];
    void *value = varve_sparse_set_value(sparse, at);
    varve_detail_set_written(varve_sparse_set_ticks(sparse, at), storage->head.tick);
    varve_detail_publish(&storage->head.ticks[sparse->type->id].row_written, storage->head.tick);
    varve_sparse_page_touch(storage, sparse, page, slot);
    return value;
}

#endif
