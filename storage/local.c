#include "storage/local.h"

#include "storage/storage.h"

#include <string.h>

static const char purpose[] = "local components";

static uint32_t *place_of(const varve_local *local, varve_entity entity) {
    return &local->pages.items[(uint32_t)entity >> VARVE_PAGE_SLOT_BITS][entity % VARVE_PAGE_SLOTS];
}

static char *value_at(const varve_local *local, size_t at) {
    return local->block.values + at * local->type->desc.size;
}

void *varve_local_find(const varve_local *local, varve_entity entity) {
    const uint32_t page_number = (uint32_t)entity >> VARVE_PAGE_SLOT_BITS;
    if (page_number >= local->pages.count || !local->pages.items[page_number]) {
        return NULL;
    }
    const uint32_t place = *place_of(local, entity);
    return place && local->block.entities[place - 1] == entity ? value_at(local, place - 1) : NULL;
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

static bool park(varve_storage *storage, varve_local *local, size_t capacity) {
    char *values =
        varve_allocate_aligned(&storage->contents, block_size(local, capacity), block_align(local), purpose);
    if (values) {
        local->parked = (varve_local_block){
            values, (varve_entity *)(void *)(values + entities_offset(local, capacity)), capacity};
    }
    return values != NULL;
}

static void move_to_parked(varve_local *local) {
    if (local->count > 0) {
        memcpy(local->parked.values, local->block.values, local->count * local->type->desc.size);
        memcpy(local->parked.entities, local->block.entities, local->count * sizeof(varve_entity));
    }
    VARVE_EXCHANGE(varve_local_block, local->block, local->parked);
}

bool varve_local_reserve(varve_storage *storage, varve_local *local, size_t more) {
    return local->count + more <= local->block.capacity ||
           park(storage, local, VARVE_MAX(local->count + more, local->block.capacity * 2));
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
    if (local->count == local->block.capacity) {
        move_to_parked(local);
    }
    memcpy(value_at(local, local->count), value, local->type->desc.size);
    local->block.entities[local->count++] = entity;
    *place_of(local, entity) = (uint32_t)local->count;
    storage->head.ticks[local->type->id].added = storage->head.tick;
}

void varve_local_remove(varve_storage *storage, varve_local *local, varve_entity entity) {
    const uint32_t place = *place_of(local, entity);
    const varve_entity last = local->block.entities[--local->count];
    memmove(value_at(local, place - 1), value_at(local, local->count), local->type->desc.size);
    local->block.entities[place - 1] = last;
    *place_of(local, last) = place;
    *place_of(local, entity) = 0;
    storage->head.ticks[local->type->id].removed = storage->head.tick;
}

void varve_local_clear(varve_storage *storage, varve_local *local) {
    if (local->count == 0) {
        return;
    }
    varve_type_destroy(&storage->host, local->type, local->block.values, local->count);
    while (local->count > 0) {
        *place_of(local, local->block.entities[--local->count]) = 0;
    }
    storage->head.ticks[local->type->id].removed = storage->head.tick;
}

void varve_local_settle(varve_storage *storage, varve_local *local) {
    if (local->parked.values) {
        varve_release_aligned(&storage->contents, local->parked.values,
                              block_size(local, local->parked.capacity), block_align(local));
        local->parked = (varve_local_block){0};
    }
}

bool varve_local_reserve_snug(varve_storage *storage, varve_local *local) {
    return local->count == 0 || local->count > local->block.capacity / 2 ||
           park(storage, local, local->count);
}

void varve_local_compact(varve_storage *storage, varve_local *local) {
    if (local->count == 0 || local->parked.values) {
        move_to_parked(local);
        varve_local_settle(storage, local);
    }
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
                       const void *values) {
    if (local->count > 0) {
        memcpy(successor->parked.values, values, local->count * successor->type->desc.size);
        memcpy(successor->parked.entities, local->block.entities, local->count * sizeof(varve_entity));
        storage->head.ticks[local->type->id].run_written = storage->head.tick;
    }
    local->parked = local->block;
    varve_local_settle(storage, local);
    local->type = successor->type;
    local->block = successor->parked;
    successor->parked = (varve_local_block){0};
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

varve_entity varve_local_owner(const varve_local *local, const void *address) {
    const size_t size = local->type->desc.size;
    const uintptr_t offset = (uintptr_t)address - (uintptr_t)local->block.values;
    return offset < local->count * size ? local->block.entities[offset / size] : 0;
}
