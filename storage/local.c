#include "storage/local.h"

#include "storage/storage.h"

#include <string.h>

static const char purpose[] = "local components";

static uint32_t *place_of(const varve_local *local, varve_entity entity) {
    return &local->pages.items[(uint32_t)entity >> VARVE_PAGE_SLOT_BITS][entity % VARVE_PAGE_SLOTS];
}

void *varve_local_find(const varve_local *local, varve_entity entity) {
    const uint32_t page_number = (uint32_t)entity >> VARVE_PAGE_SLOT_BITS;
    if (page_number >= local->pages.count || !local->pages.items[page_number]) {
        return NULL;
    }
    const uint32_t place = *place_of(local, entity);
    return place && *varve_local_entity(local, place - 1) == entity ? varve_local_value(local, place - 1)
                                                                    : NULL;
}

static size_t block_align(const varve_local *local) {
    return VARVE_MAX(local->type->desc.align, VARVE_CACHE_LINE);
}

static size_t entities_offset(const varve_local *local, size_t capacity) {
    return varve_align_up(capacity * local->type->desc.size, sizeof(varve_entity));
}

static size_t block_size(const varve_local *local, size_t capacity) {
    if (capacity > SIZE_MAX / 2 / (local->type->desc.size + sizeof(varve_entity))) {
        return SIZE_MAX;
    }
    return entities_offset(local, capacity) + capacity * sizeof(varve_entity);
}

static bool allocate_block(varve_storage *storage, const varve_local *local, size_t capacity,
                           varve_local_block *block) {
    char *values =
        varve_allocate_aligned(&storage->contents, block_size(local, capacity), block_align(local), purpose);
    if (values) {
        *block = (varve_local_block){
            values, (varve_entity *)(void *)(values + entities_offset(local, capacity)), capacity};
    }
    return values != NULL;
}

static void release_block(varve_storage *storage, const varve_local *local, varve_local_block *block) {
    if (block->values) {
        varve_release_aligned(&storage->contents, block->values, block_size(local, block->capacity),
                              block_align(local));
        *block = (varve_local_block){0};
    }
}

static void release_blocks_from(varve_storage *storage, varve_local *local, size_t ordinal) {
    while (local->blocks.count > ordinal) {
        release_block(storage, local, &local->blocks.items[--local->blocks.count]);
    }
    size_t kept = 0;
    for (size_t i = 0; i < local->by_address.count; i++) {
        if (local->by_address.items[i] < ordinal) {
            local->by_address.items[kept++] = local->by_address.items[i];
        }
    }
    local->by_address.count = kept;
    if (ordinal == 0) {
        VARVE_DISCARD(&storage->contents, &local->blocks);
        VARVE_DISCARD(&storage->contents, &local->by_address);
    }
}

/* How many of the blocks in `by_address` begin at or before this address. */
static size_t rank_of(const varve_local *local, const void *address) {
    size_t low = 0;
    for (size_t high = local->by_address.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if ((uintptr_t)local->blocks.items[local->by_address.items[middle]].values <= (uintptr_t)address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool add_block(varve_storage *storage, varve_local *local, size_t capacity) {
    const size_t ordinal = local->blocks.count;
    if (!VARVE_RESERVE(&storage->contents, &local->blocks, ordinal + 1, purpose) ||
        !VARVE_RESERVE(&storage->contents, &local->by_address, ordinal, purpose) ||
        !allocate_block(storage, local, capacity, &local->blocks.items[ordinal])) {
        return false;
    }
    if (local->blocks.count++ > 0) {
        const size_t rank = rank_of(local, local->blocks.items[ordinal].values);
        size_t *place = &local->by_address.items[rank];
        memmove(place + 1, place, (local->by_address.count++ - rank) * sizeof *place);
        *place = ordinal;
    }
    return true;
}

static void move_to_parked(varve_local *local) {
    varve_local_block *first = &local->blocks.items[0];
    memcpy(local->parked.values, first->values, local->count * local->type->desc.size);
    memcpy(local->parked.entities, first->entities, local->count * sizeof(varve_entity));
    VARVE_EXCHANGE(varve_local_block, *first, local->parked);
}

bool varve_local_reserve(varve_storage *storage, varve_local *local, size_t more) {
    const size_t count = local->count + more, in_first = VARVE_MIN(count, VARVE_LOCAL_BLOCK_ROWS);
    while (local->blocks.count * VARVE_LOCAL_BLOCK_ROWS < count) {
        if (!add_block(storage, local, in_first)) {
            return false;
        }
    }
    const size_t capacity = count > 0 ? local->blocks.items[0].capacity : 0;
    return in_first <= capacity ||
           allocate_block(storage, local,
                          VARVE_MAX(in_first, VARVE_MIN(capacity * 2, VARVE_LOCAL_BLOCK_ROWS)),
                          &local->parked);
}

bool varve_local_reserve_page(varve_storage *storage, varve_local *local, uint32_t page_number) {
    if (!VARVE_RESERVE(&storage->contents, &local->pages, (size_t)page_number + 1, purpose)) {
        return false;
    }
    while (local->pages.count <= page_number) {
        local->pages.items[local->pages.count++] = NULL;
    }
    uint32_t **page = &local->pages.items[page_number];
    return *page || (*page = varve_allocate(&storage->contents, VARVE_PAGE_SLOTS, sizeof **page, purpose));
}

void varve_local_insert(varve_storage *storage, varve_local *local, varve_entity entity, const void *value) {
    if (local->parked.capacity > local->blocks.items[0].capacity) {
        move_to_parked(local);
    }
    memcpy(varve_local_value(local, local->count), value, local->type->desc.size);
    *varve_local_entity(local, local->count++) = entity;
    *place_of(local, entity) = (uint32_t)local->count;
    storage->head.ticks[local->type->id].added = storage->head.tick;
}

void varve_local_remove(varve_storage *storage, varve_local *local, varve_entity entity) {
    const uint32_t place = *place_of(local, entity);
    const varve_entity last = *varve_local_entity(local, --local->count);
    memmove(varve_local_value(local, place - 1), varve_local_value(local, local->count),
            local->type->desc.size);
    *varve_local_entity(local, place - 1) = last;
    *place_of(local, last) = place;
    *place_of(local, entity) = 0;
    storage->head.ticks[local->type->id].removed = storage->head.tick;
}

void varve_local_destroy_values(varve_storage *storage, const varve_local *local) {
    for (size_t i = 0; i < varve_local_slice_count(local); i++) {
        const varve_slice slice = varve_local_slice(local, i);
        varve_type_destroy(&storage->host, local->type, (void *)slice.values, slice.count);
    }
}

void varve_local_clear(varve_storage *storage, varve_local *local) {
    if (local->count == 0) {
        return;
    }
    varve_local_destroy_values(storage, local);
    while (local->count > 0) {
        *place_of(local, *varve_local_entity(local, --local->count)) = 0;
    }
    storage->head.ticks[local->type->id].removed = storage->head.tick;
}

void varve_local_release_reserved(varve_storage *storage, varve_local *local) {
    release_block(storage, local, &local->parked);
}

bool varve_local_reserve_snug(varve_storage *storage, varve_local *local) {
    return local->count == 0 || local->count > local->blocks.items[0].capacity / 2 ||
           allocate_block(storage, local, local->count, &local->parked);
}

void varve_local_compact(varve_storage *storage, varve_local *local) {
    if (local->parked.values) {
        move_to_parked(local);
        varve_local_release_reserved(storage, local);
    }
    release_blocks_from(storage, local, varve_local_slice_count(local));
    for (size_t i = 0; i < local->pages.count; i++) {
        uint32_t *page = local->pages.items[i];
        if (page && varve_is_all_zero(page, VARVE_PAGE_SLOTS * sizeof *page)) {
            varve_release(&storage->contents, page, VARVE_PAGE_SLOTS, sizeof *page);
            local->pages.items[i] = NULL;
        }
    }
    if (local->count == 0) {
        VARVE_DISCARD(&storage->contents, &local->pages);
    }
}

void varve_local_relay(varve_storage *storage, varve_local *local, varve_local *successor,
                       const char *const *values) {
    for (size_t i = 0; i < varve_local_slice_count(local); i++) {
        const varve_slice old = varve_local_slice(local, i);
        memcpy(successor->blocks.items[i].values, values[i], old.count * successor->type->desc.size);
        memcpy(successor->blocks.items[i].entities, old.entities, old.count * sizeof(varve_entity));
        storage->head.ticks[local->type->id].run_written = storage->head.tick;
    }
    release_blocks_from(storage, local, 0);
    local->type = successor->type;
    local->blocks = successor->blocks;
    local->by_address = successor->by_address;
    *successor = (varve_local){.type = local->type};
}

static void stamp_swap(varve_storage *storage, const varve_local *arrived, const varve_local *left) {
    varve_component_ticks *ticks = &storage->head.ticks[arrived->type->id];
    if (arrived->count > 0) {
        ticks->added = ticks->run_written = storage->head.tick;
    }
    if (left->count > 0) {
        ticks->removed = storage->head.tick;
    }
}

void varve_local_swap(varve_storage *storage, varve_local *local, varve_storage *other_storage,
                      varve_local *other) {
    VARVE_EXCHANGE(varve_local, *local, *other);
    VARVE_EXCHANGE(const varve_type *, local->type, other->type);
    stamp_swap(storage, local, other);
    stamp_swap(other_storage, other, local);
}

static varve_entity owner_in_block(const varve_local *local, size_t ordinal, const void *address) {
    if (ordinal >= varve_local_slice_count(local)) {
        return 0;
    }
    const size_t size = local->type->desc.size;
    const varve_slice slice = varve_local_slice(local, ordinal);
    const uintptr_t offset = (uintptr_t)address - (uintptr_t)slice.values;
    return offset < slice.count * size ? slice.entities[offset / size] : 0;
}

varve_entity varve_local_owner(const varve_local *local, const void *address) {
    const size_t rank = rank_of(local, address);
    const varve_entity owner =
        rank > 0 ? owner_in_block(local, local->by_address.items[rank - 1], address) : 0;
    return owner ? owner : owner_in_block(local, 0, address);
}
