/* The storage's component types, by id and by name. An id is never issued twice, so one that outlives its
 * type is refused instead of meaning another. */
#include "storage/base/hash.h"
#include "storage/settings.h"
#include "storage/storage.h"

#include <string.h>

varve_type *varve_storage_lookup(const varve_storage *storage, const char *name) {
    const uint64_t hash = varve_hash(name, strlen(name));
    size_t probe = 0;
    for (varve_type *type; (type = varve_map_next(&storage->names, hash, &probe));) {
        if (strcmp(type->desc.name, name) == 0) {
            return type;
        }
    }
    return NULL;
}

static bool reserve_id(varve_storage *storage) {
    const size_t total = VARVE_MAX(storage->registry.count + 1, 8);
    return VARVE_RESERVE(&storage->memory, &storage->registry, total, "the list of component types") &&
           (total <= storage->ticks_capacity ||
            varve_grow(&storage->memory, &storage->head.ticks, &storage->ticks_capacity, total,
                       sizeof *storage->head.ticks, "the list of component types"));
}

static void issue_id(varve_storage *storage, varve_registration registration) {
    assert(storage->registry.count < VARVE_MIN(storage->registry.capacity, storage->ticks_capacity));
    storage->head.ticks[storage->registry.count] = (varve_component_ticks){0};
    storage->registry.items[storage->registry.count++] = registration;
}

bool varve_storage_skip_id(varve_storage *storage) {
    if (!reserve_id(storage)) {
        return false;
    }
    issue_id(storage, (varve_registration){0});
    return true;
}

/* Where the sparse set of this name is, or belongs. */
static varve_sparse_set **sparse_place(const varve_storage *storage, const char *name) {
    size_t low = 0;
    for (size_t high = storage->sparse_sets.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(storage->sparse_sets.items[middle]->type->desc.name, name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return storage->sparse_sets.items + low;
}

static varve_sparse_set *add_sparse(varve_storage *storage, const varve_type *type) {
    varve_sparse_set *sparse = NULL;
    if (!varve_dirty_set_reserve(&storage->memory, &storage->dirty.sparse, (size_t)type->id + 1) ||
        !VARVE_RESERVE(&storage->memory, &storage->sparse_sets, storage->sparse_sets.count + 1,
                       "a sparse component") ||
        !(sparse = varve_allocate(&storage->memory, 1, sizeof *sparse, "a sparse component"))) {
        return NULL;
    }
    sparse->type = type;
    varve_sparse_set **place = sparse_place(storage, type->desc.name);
    varve_sparse_set **end = storage->sparse_sets.items + storage->sparse_sets.count++;
    memmove(place + 1, place, (size_t)(end - place) * sizeof *place);
    *place = sparse;
    storage->head.sparse_type_count++;
    return sparse;
}

static void remove_sparse(varve_storage *storage, varve_sparse_set *sparse) {
    varve_sparse_set **place = sparse_place(storage, sparse->type->desc.name);
    assert(sparse->count == 0 && *place == sparse);
    varve_sparse_set **last = storage->sparse_sets.items + --storage->sparse_sets.count;
    memmove(place, place + 1, (size_t)(last - place) * sizeof *place);
    storage->head.sparse_type_count--;
    varve_sparse_set_compact(storage, sparse);
    if (storage->sparse_sets.count == 0) {
        varve_slot_numbers_compact(&storage->contents, &storage->sparse_counts);
    }
    varve_dirty_set_discard(&storage->memory, &sparse->dirty);
    varve_release(&storage->memory, sparse, 1, sizeof *sparse);
}

static varve_status check_base(varve_host *host, const varve_type *type, const varve_type *base) {
    const varve_component_desc *desc = &type->desc;
    if (!base) {
        return VARVE_FAIL(host, VARVE_ERR_MISSING,
                          "component '%s' names the base '%s', which is not registered", desc->name,
                          desc->base);
    }
    const char *cause = NULL;
    if (varve_type_is_sparse(type) || varve_type_is_sparse(base)) {
        cause = (type->desc.flags | base->desc.flags) & VARVE_LOCAL
                    ? "a local component cannot be in a group"
                    : "a sparse component cannot be in a group";
    } else if (base->desc.flags & ~desc->flags & VARVE_UNSAVED) {
        cause = "the base is unsaved, so its members must be too";
    } else if (base->id <= VARVE_NAME.id) {
        cause = "the library adds and removes it alone";
    }
    return cause ? VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "component '%s' cannot have the base '%s': %s",
                              desc->name, desc->base, cause)
                 : VARVE_OK;
}

varve_component varve_switched_by(const varve_storage *storage, const varve_type *type) {
    const varve_type *switched =
        type->is_switch ? varve_storage_lookup(storage, type->desc.name + sizeof VARVE_SWITCH_PREFIX - 1)
                        : NULL;
    return (varve_component){switched && (switched->desc.flags & VARVE_TOGGLE) ? switched->id : 0};
}

static void link_switch(varve_storage *storage, const varve_type *type, varve_sparse_set *off) {
    const varve_component switched = varve_switched_by(storage, type);
    if (switched.id) {
        storage->registry.items[switched.id].off = off;
        varve_sparse_cursor_close(&storage->sparse_cursor);
    }
}

static uint64_t plain_hash(const varve_type *type) {
    return type->owns || varve_type_is_sparse(type) || type->base || varve_type_is_setting(type)
               ? 0
               : type->name_hash;
}

static void note_references(varve_storage *storage, const varve_type *type) {
    if (type->shape.references) {
        storage->references = type->shape.references;
        storage->reference_version++;
    }
}

static varve_status add_type(varve_storage *storage, varve_type *type) {
    if (type->id > VARVE_MAX_COMPONENT_TYPES) {
        return VARVE_FAIL(&storage->host, VARVE_ERR_LIMIT,
                          "component '%s' is past the limit of %u types in one world", type->desc.name,
                          VARVE_MAX_COMPONENT_TYPES);
    }
    varve_type *base = type->desc.base ? varve_storage_lookup(storage, type->desc.base) : NULL;
    const varve_status status = type->desc.base ? check_base(&storage->host, type, base) : VARVE_OK;
    if (status != VARVE_OK) {
        return status;
    }
    varve_registration registration = {.type = type};
    if (!reserve_id(storage) ||
        !varve_map_reserve(&storage->memory, &storage->names, 1, "the names of component types") ||
        (varve_type_is_sparse(type) && !(registration.sparse = add_sparse(storage, type)))) {
        return VARVE_ERR_MEMORY;
    }
    if (base) {
        type->base = base;
        type->depth = base->depth + 1;
        base->is_base = true;
        storage->registry.items[base->id].member_count++;
    }
    registration.plain_hash = plain_hash(type);
    issue_id(storage, registration);
    link_switch(storage, type, registration.sparse);
    varve_map_insert(&storage->names, type->name_hash, type);
    note_references(storage, type);
    storage->has_inherited_tags |=
        strncmp(type->desc.name, VARVE_INHERITS_PREFIX, sizeof VARVE_INHERITS_PREFIX - 1) == 0;
    type->references++;
    return VARVE_OK;
}

varve_status varve_storage_register_alone(varve_storage *storage, const varve_component_desc *desc,
                                          uint32_t *id) {
    const varve_type *known = desc && desc->name ? varve_storage_lookup(storage, desc->name) : NULL;
    if (!known && varve_busy_check(&storage->host.busy, &storage->host, "register a component type", NULL) !=
                      VARVE_OK) {
        return VARVE_ERR_BUSY;
    }
    /* The record is made even for a known name, to check the desc and compare it. Any thread may register a
     * known type again, so its bytes are counted apart, and added to the storage's only if it is kept. */
    varve_memory memory = {.allocator = storage->memory.allocator, .host = &storage->host};
    varve_type *type;
    varve_status status = varve_type_create(&memory, desc, (uint32_t)storage->registry.count, &type);
    if (status != VARVE_OK) {
        return status;
    }
    status = known ? varve_type_match_again(&storage->host, known, type) : add_type(storage, type);
    *id = known ? known->id : type->id;
    varve_type_release(&memory, type);
    if (!known) {
        storage->memory.bytes += memory.bytes;
    }
    return status;
}

varve_status varve_storage_add_switch(varve_storage *storage, const varve_type *type) {
    const size_t prefix = sizeof VARVE_SWITCH_PREFIX - 1, size = prefix + strlen(type->desc.name) + 1;
    char *name = varve_allocate(&storage->memory, size, 1, "a component type");
    if (!name) {
        return VARVE_ERR_MEMORY;
    }
    memcpy(name, VARVE_SWITCH_PREFIX, prefix);
    memcpy(name + prefix, type->desc.name, size - prefix);
    const varve_type *known = varve_storage_lookup(storage, name);
    uint32_t id = known ? known->id : 0;
    varve_status status = VARVE_OK;
    if (!known) {
        const varve_component_desc desc = {.name = name, .flags = VARVE_SPARSE};
        status = varve_storage_register_alone(storage, &desc, &id);
    } else if (!known->is_switch) {
        status = VARVE_FAIL(&storage->host, VARVE_ERR_EXISTS,
                            "component '%s' cannot have VARVE_TOGGLE: another type has the name '%s'",
                            type->desc.name, name);
    }
    if (status == VARVE_OK) {
        storage->registry.items[type->id].off = storage->registry.items[id].sparse;
        varve_sparse_cursor_close(&storage->sparse_cursor);
    }
    varve_release(&storage->memory, name, size, 1);
    return status;
}

varve_status varve_storage_register(varve_storage *storage, const varve_component_desc *desc, uint32_t *id) {
    const size_t new_id = storage->registry.count;
    varve_status status = varve_storage_register_alone(storage, desc, id);
    if (status != VARVE_OK || *id != new_id || !(desc->flags & VARVE_TOGGLE)) {
        return status;
    }
    if ((status = varve_storage_add_switch(storage, storage->registry.items[*id].type)) != VARVE_OK) {
        varve_storage_unregister(storage, *id);
        storage->registry.count--;
    }
    return status;
}

void varve_storage_exchange_type(varve_storage *storage, varve_type *type) {
    varve_registration *registration = &storage->registry.items[type->id];
    const varve_type *old = registration->type;
    assert(old && old->name_hash == type->name_hash);
    type->base = old->base;
    type->depth = old->depth;
    type->is_base = old->is_base;
    for (size_t id = type->id + 1; old->is_base && id < storage->registry.count; id++) {
        varve_type *member = storage->registry.items[id].type;
        if (member && member->base == old) {
            member->base = type;
        }
    }
    varve_map_remove(&storage->names, old->name_hash, old);
    varve_map_insert(&storage->names, type->name_hash, type);
    note_references(storage, old);
    note_references(storage, type);
    registration->type = type;
    registration->plain_hash = plain_hash(type);
    varve_sparse_cursor_close(&storage->sparse_cursor);
}

void varve_storage_unregister(varve_storage *storage, uint32_t id) {
    varve_registration *registration = &storage->registry.items[id];
    varve_type *type = registration->type;
    assert(type && registration->tables.count == 0);
    if (type->base) {
        storage->registry.items[type->base->id].member_count--;
    }
    if (registration->off) {
        varve_storage_unregister(storage, registration->off->type->id);
    }
    link_switch(storage, type, NULL);
    note_references(storage, type);
    if (registration->sparse) {
        remove_sparse(storage, registration->sparse);
    }
    VARVE_DISCARD(&storage->memory, &registration->tables);
    *registration = (varve_registration){0};
    varve_map_remove(&storage->names, type->name_hash, type);
    varve_type_release(&storage->memory, type);
}
