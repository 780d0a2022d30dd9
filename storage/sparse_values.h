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

/* Whether a slot's word has been touched in this tick. */
static inline bool varve_sparse_page_is_touched(const varve_storage *storage, const varve_sparse_page *page,
                                                uint32_t slot) {
    return varve_detail_peek(&page->touched[slot / 64 % VARVE_SPARSE_PAGE_WORDS]) == storage->head.tick;
}

/* ---- Cursors ---- */

/* What a call does to a slot. */
typedef enum varve_sparse_edit {
    VARVE_SPARSE_REMOVE,
    VARVE_SPARSE_ADD,
    VARVE_SPARSE_SWITCH_ON,
    VARVE_SPARSE_SWITCH_OFF
} varve_sparse_edit;

static inline bool varve_sparse_edit_gains(varve_sparse_edit edit) {
    return edit == VARVE_SPARSE_ADD || edit == VARVE_SPARSE_SWITCH_OFF;
}

/* The same for all slots of a word, and never 0. */
static inline uint32_t varve_sparse_key(uint32_t slot, varve_sparse_edit edit) {
    return (slot | 63) - edit;
}

/* varve_sparse_open, for a word that has been touched in this tick. It makes no call. */
VARVE_ALWAYS_INLINE varve_sparse_cursor varve_sparse_open_touched(varve_storage *storage,
                                                                  varve_sparse_set *sparse,
                                                                  varve_sparse_page *page, uint32_t slot,
                                                                  bool gains) {
    assert(varve_sparse_page_is_touched(storage, page, slot));
    varve_component_ticks *ticks = &storage->head.ticks[sparse->type->id];
    *(gains ? &ticks->added : &ticks->removed) = storage->head.tick;
    const size_t word = slot / 64 % VARVE_SPARSE_PAGE_WORDS;
    return (varve_sparse_cursor){.set = sparse,
                                 .present = &page->present[word],
                                 .counts = page->counts + word * 64,
                                 .places = sparse->type->is_switch ? NULL : page->places + word * 64};
}

/* Opens the word of a slot that is about to gain or lose a value. Its page exists. */
VARVE_ALWAYS_INLINE varve_sparse_cursor varve_sparse_open(varve_storage *storage, varve_sparse_set *sparse,
                                                          uint32_t slot, bool gains) {
    varve_sparse_set_touch(storage, sparse, slot);
    return varve_sparse_open_touched(storage, sparse, varve_sparse_page_of(sparse, slot), slot, gains);
}

/* Opens the storage's own cursor at a live slot, which is about to have this edit or has just had it. */
void varve_sparse_cursor_open(varve_storage *storage, varve_component component, uint32_t slot,
                              varve_sparse_edit edit);

/* Notes a call that the cursor is not open for, and says whether the last had the same key. Only then is it
 * worth opening. */
VARVE_ALWAYS_INLINE bool varve_sparse_cursor_is_wanted(varve_storage *storage, uint32_t slot,
                                                       varve_sparse_edit edit) {
    const uint32_t key = varve_sparse_key(slot, edit), last = storage->sparse_cursor.offered_key;
    storage->sparse_cursor.offered_key = key;
    return VARVE_UNLIKELY(key == last);
}

/* Whether the storage's cursor was opened for a call like this one. */
VARVE_ALWAYS_INLINE bool varve_sparse_cursor_is_at(const varve_storage *storage, varve_entity entity,
                                                   varve_component component, varve_sparse_edit edit) {
    return VARVE_LIKELY(storage->sparse_cursor.id == component.id) &&
           VARVE_LIKELY(storage->sparse_cursor.key == varve_sparse_key((uint32_t)entity, edit));
}

/* Whether an entity of the cursor's word is alive, and the edit would change it. */
VARVE_ALWAYS_INLINE bool varve_sparse_cursor_can_edit(const varve_sparse_cursor *cursor, varve_entity entity,
                                                      varve_sparse_edit edit) {
    const varve_record *record = &cursor->records[entity % 64];
    const bool has = *cursor->present >> entity % 64 & 1;
    return VARVE_LIKELY(record->generation == (uint32_t)(entity >> 32)) &&
           VARVE_LIKELY(varve_sparse_edit_gains(edit) ? !has && varve_is_live(record->location) : has);
}

/* Flips a slot's bit, and brings the counts into line. A switch is flipped by this alone, which leaves the
 * set's version as it is, and so ends no loop. */
VARVE_ALWAYS_INLINE void varve_sparse_flip(const varve_sparse_cursor *cursor, uint64_t slot, bool gains) {
    assert((*cursor->present >> slot % 64 & 1) != gains);
    *cursor->present ^= (uint64_t)1 << slot % 64;
    cursor->set->count += gains ? 1 : SIZE_MAX;
    cursor->counts[slot % 64] += gains ? 1 : UINT32_MAX;
}

/* ---- Switches. The slot's page exists, and it has the other state. ---- */

void varve_switch_flip(varve_storage *storage, varve_sparse_set *off, uint32_t slot, bool on);

/* A flip while other threads flip other slots, or other switches. */
void varve_switch_flip_shared(varve_storage *storage, varve_sparse_set *off, uint32_t slot, bool on);

/* Takes the switch of a component that a slot is losing, if the type has one and it is off. */
static inline void varve_switch_drop(varve_storage *storage, varve_component component, uint32_t slot) {
    varve_sparse_set *off = varve_off_set_of(storage, component);
    if (off && varve_sparse_has_slot(off, slot)) {
        varve_switch_flip(storage, off, slot, true);
    }
}

/* ---- Values. The set is not a switch's, and `cursor` or `page` is the slot's. ---- */

/* Whether a value can be appended with nothing reserved, and no other value moved. */
static inline bool varve_sparse_set_has_room(const varve_sparse_set *sparse) {
    const size_t ordinal = sparse->count / VARVE_SPARSE_BLOCK_ROWS;
    return ordinal < sparse->blocks.count &&
           sparse->count % VARVE_SPARSE_BLOCK_ROWS < sparse->blocks.items[ordinal].capacity;
}

/* Returns where the value goes, for the caller to fill. */
VARVE_ALWAYS_INLINE char *varve_sparse_append(const varve_storage *storage, const varve_sparse_cursor *cursor,
                                              varve_entity entity) {
    varve_sparse_set *sparse = cursor->set;
    assert(!sparse->type->is_switch && varve_sparse_set_has_room(sparse));
    const size_t at = sparse->count, row = at % VARVE_SPARSE_BLOCK_ROWS;
    const varve_sparse_set_block *block = &sparse->blocks.items[at / VARVE_SPARSE_BLOCK_ROWS];
    varve_sparse_flip(cursor, (uint32_t)entity, true);
    cursor->places[entity % 64] = (uint32_t)at;
    sparse->version++;
    block->entities[row] = entity;
    block->ticks[row] = varve_row_ticks_of(storage->head.tick, storage->head.tick);
    return block->values + row * sparse->type->desc.size;
}

/* Swap-removes a slot's value, without destroying it. `is_small` is a constant, which promises that values
 * are plain and have at most VARVE_SMALL_VALUE bytes. */
VARVE_ALWAYS_INLINE void varve_sparse_erase(const varve_storage *storage, const varve_sparse_cursor *cursor,
                                            uint32_t slot, bool is_small) {
    varve_sparse_set *sparse = cursor->set;
    assert(!sparse->type->is_switch);
    const size_t at = cursor->places[slot % 64], last = sparse->count - 1;
    varve_sparse_flip(cursor, slot, false);
    sparse->version++;
    if (at == last) {
        return;
    }
    const varve_sparse_set_block *to = &sparse->blocks.items[at / VARVE_SPARSE_BLOCK_ROWS];
    const varve_sparse_set_block *from = &sparse->blocks.items[last / VARVE_SPARSE_BLOCK_ROWS];
    const size_t hole = at % VARVE_SPARSE_BLOCK_ROWS, row = last % VARVE_SPARSE_BLOCK_ROWS;
    const varve_entity moved = to->entities[hole] = from->entities[row];
    varve_sparse_page_of(sparse, (uint32_t)moved)->places[moved % VARVE_PAGE_SLOTS] = (uint32_t)at;
    to->ticks[hole] = from->ticks[row];
    const size_t size = sparse->type->desc.size;
    if (is_small) {
        varve_copy_small_value(to->values + hole * size, from->values + row * size, size);
    } else if (sparse->type->id != storage->drained_id) {
        varve_type_relocate(sparse->type, to->values + hole * size, from->values + row * size, 1);
    }
}

/* Returns a slot's value, marked as written. Threads may write different values at once. */
VARVE_ALWAYS_INLINE void *varve_sparse_write(varve_storage *storage, varve_sparse_set *sparse,
                                             const varve_sparse_page *page, uint32_t slot) {
    assert(!sparse->type->is_switch && varve_sparse_has_slot(sparse, slot));
    const size_t at = page->places[slot % VARVE_PAGE_SLOTS];
    void *value = varve_sparse_set_value(sparse, at);
    varve_detail_set_written(varve_sparse_set_ticks(sparse, at), storage->head.tick);
    varve_detail_publish(&storage->head.ticks[sparse->type->id].row_written, storage->head.tick);
    if (VARVE_UNLIKELY(!varve_sparse_page_is_touched(storage, page, slot))) {
        varve_sparse_set_touch(storage, sparse, slot);
    }
    return value;
}

#endif
