#include "storage/sparse_set.h"

#include "storage/storage.h"

#include <string.h>

static const char purpose[] = "local components";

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

static uint32_t *number_of(const varve_slot_numbers *numbers, varve_entity entity) {
    const uint32_t page = (uint32_t)entity >> VARVE_PAGE_SLOT_BITS;
    assert(page < numbers->count && numbers->items[page]);
    return &numbers->items[page][entity % VARVE_PAGE_SLOTS];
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

/* ---- Finding ---- */

void *varve_sparse_set_find(const varve_sparse_set *sparse, varve_entity entity) {
    const uint32_t place = varve_slot_number(&sparse->places, (uint32_t)entity);
    return place && *varve_sparse_set_entity(sparse, place - 1) == entity
               ? varve_sparse_set_value(sparse, place - 1)
               : NULL;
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
    if (capacity > SIZE_MAX / 2 / (sparse->type->desc.size + sizeof(varve_entity))) {
        return SIZE_MAX;
    }
    return entities_offset(sparse, capacity) + capacity * sizeof(varve_entity);
}

static bool allocate_block(varve_storage *storage, const varve_sparse_set *sparse, size_t capacity,
                           varve_sparse_set_block *block) {
    char *values = varve_allocate_aligned(&storage->contents, block_size(sparse, capacity),
                                          block_align(sparse), purpose);
    if (values) {
        *block = (varve_sparse_set_block){
            values, (varve_entity *)(void *)(values + entities_offset(sparse, capacity)), capacity};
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
    memcpy(sparse->parked.values, first->values, sparse->count * sparse->type->desc.size);
    memcpy(sparse->parked.entities, first->entities, sparse->count * sizeof(varve_entity));
    VARVE_EXCHANGE(varve_sparse_set_block, *first, sparse->parked);
}

bool varve_sparse_set_reserve(varve_storage *storage, varve_sparse_set *sparse, size_t more) {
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

bool varve_sparse_set_reserve_page(varve_storage *storage, varve_sparse_set *sparse, uint32_t page_number) {
    return reserve_numbers(&storage->contents, &sparse->places, page_number) &&
           reserve_numbers(&storage->contents, &storage->sparse_counts, page_number);
}

/* ---- Changing ---- */

void varve_sparse_set_insert(varve_storage *storage, varve_sparse_set *sparse, varve_entity entity,
                             const void *value) {
    assert(sparse->count / VARVE_SPARSE_BLOCK_ROWS < sparse->blocks.count &&
           !*number_of(&sparse->places, entity));
    if (sparse->parked.capacity > sparse->blocks.items[0].capacity) {
        move_to_parked(sparse);
    }
    assert(sparse->count % VARVE_SPARSE_BLOCK_ROWS <
           sparse->blocks.items[sparse->count / VARVE_SPARSE_BLOCK_ROWS].capacity);
    ++*number_of(&storage->sparse_counts, entity);
    memcpy(varve_sparse_set_value(sparse, sparse->count), value, sparse->type->desc.size);
    *varve_sparse_set_entity(sparse, sparse->count++) = entity;
    *number_of(&sparse->places, entity) = (uint32_t)sparse->count;
    storage->head.ticks[sparse->type->id].added = storage->head.tick;
}

void varve_sparse_set_remove(varve_storage *storage, varve_sparse_set *sparse, varve_entity entity) {
    assert(varve_sparse_set_find(sparse, entity));
    const uint32_t place = *number_of(&sparse->places, entity);
    const varve_entity last = *varve_sparse_set_entity(sparse, --sparse->count);
    memmove(varve_sparse_set_value(sparse, place - 1), varve_sparse_set_value(sparse, sparse->count),
            sparse->type->desc.size);
    *varve_sparse_set_entity(sparse, place - 1) = last;
    *number_of(&sparse->places, last) = place;
    *number_of(&sparse->places, entity) = 0;
    --*number_of(&storage->sparse_counts, entity);
    storage->head.ticks[sparse->type->id].removed = storage->head.tick;
}

void varve_sparse_set_destroy_values(varve_storage *storage, const varve_sparse_set *sparse) {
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
    while (sparse->count > 0) {
        const varve_entity entity = *varve_sparse_set_entity(sparse, --sparse->count);
        *number_of(&sparse->places, entity) = 0;
        --*number_of(&storage->sparse_counts, entity);
    }
    storage->head.ticks[sparse->type->id].removed = storage->head.tick;
}

void varve_sparse_set_release_reserved(varve_storage *storage, varve_sparse_set *sparse) {
    release_block(storage, sparse, &sparse->parked);
}

bool varve_sparse_set_reserve_shrink(varve_storage *storage, varve_sparse_set *sparse) {
    return sparse->count == 0 || sparse->count > sparse->blocks.items[0].capacity / 2 ||
           park(storage, sparse, sparse->count);
}

void varve_sparse_set_compact(varve_storage *storage, varve_sparse_set *sparse) {
    if (sparse->parked.values) {
        move_to_parked(sparse);
        varve_sparse_set_release_reserved(storage, sparse);
    }
    release_blocks_from(storage, sparse, varve_sparse_set_slice_count(sparse));
    varve_slot_numbers_compact(&storage->contents, &sparse->places);
}

void varve_sparse_set_relay(varve_storage *storage, varve_sparse_set *sparse, varve_sparse_set *successor,
                            const char *const *values) {
    for (size_t i = 0; i < varve_sparse_set_slice_count(sparse); i++) {
        const varve_slice old = varve_sparse_set_slice(sparse, i);
        assert(i < successor->blocks.count && old.count <= successor->blocks.items[i].capacity);
        memcpy(successor->blocks.items[i].values, values[i], old.count * successor->type->desc.size);
        memcpy(successor->blocks.items[i].entities, old.entities, old.count * sizeof(varve_entity));
        storage->head.ticks[sparse->type->id].run_written = storage->head.tick;
    }
    release_blocks_from(storage, sparse, 0);
    sparse->type = successor->type;
    sparse->blocks = successor->blocks;
    sparse->by_address = successor->by_address;
    *successor = (varve_sparse_set){.type = sparse->type};
}

static void stamp_swap(varve_storage *storage, const varve_sparse_set *arrived,
                       const varve_sparse_set *left) {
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
    VARVE_EXCHANGE(varve_sparse_set, *sparse, *other);
    VARVE_EXCHANGE(const varve_type *, sparse->type, other->type);
    stamp_swap(storage, sparse, other);
    stamp_swap(other_storage, other, sparse);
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
