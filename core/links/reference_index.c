#include "core/links/reference_index.h"

#include <stdlib.h>

static const char purpose[] = "an index of references";

/* ---- One index ---- */

static void resolve(varve_reference_type *entry) {
    entry->type = varve_type_of(entry->storage, entry->component);
    entry->version = entry->storage->reference_version;
    const varve_sole_reference sole =
        entry->type ? varve_sole_reference_of(entry->type) : (varve_sole_reference){0};
    entry->offset = sole.count == 1 && !sole.list ? sole.offset : SIZE_MAX;
}

/* Another index may catch this one up between a reload and the next lookup. */
static bool refresh(void *user) {
    varve_reference_type *entry = user;
    const bool is_same = entry->version == entry->storage->reference_version;
    if (!is_same) {
        resolve(entry);
    }
    return is_same;
}

typedef struct key_list {
    uint64_t *keys;
    size_t capacity;
    size_t count;
} key_list;

static bool add_key(varve_entity target, void *user) {
    key_list *list = user;
    if (list->count++ < list->capacity) {
        list->keys[list->count - 1] = target;
    }
    return false;
}

static size_t keys_of(const void *value, uint32_t parent, uint64_t *keys, size_t capacity, void *user) {
    const varve_reference_type *entry = user;
    key_list list = {keys, capacity, 0};
    (void)parent;
    if (entry->offset == SIZE_MAX) {
        const varve_type *type = varve_type_of(entry->storage, entry->component);
        varve_references_any(type, value, &(varve_reference_filter){VARVE_ALL_POLICIES, add_key, &list});
    } else if (varve_entity_in(value, entry->offset)) {
        add_key(varve_entity_in(value, entry->offset), &list);
    }
    return list.count;
}

varve_field_index *varve_reference_index_open(varve_world *world, varve_reference_type *type) {
    varve_memory *memory = &world->storage.memory;
    if (!type->index && !world->storage.host.parallel) {
        const varve_field_index_desc desc = {
            .component = type->component, .keys_of = keys_of, .user = type, .refresh = refresh};
        varve_host *host = memory->host;
        memory->host = NULL;
        type->index = varve_field_index_create(world, &desc);
        memory->host = host;
    }
    return type->index;
}

void varve_reference_indexes_open(varve_world *world) {
    varve_references *references = varve_reference_walk_of(world, (varve_component){0}).references;
    for (size_t i = 0; references && i < references->count; i++) {
        varve_reference_index_open(world, &references->types[i]);
    }
}

/* ---- The list of types ---- */

/* The indexes are attachments too, which a world that ends frees by itself. */
static void detach(varve_attachment *attachment, varve_world *world) {
    varve_references *references = (varve_references *)attachment;
    varve_release(&world->storage.memory, references->types, references->count, sizeof *references->types);
    varve_late_writes_discard(world, &references->late_writes);
    VARVE_DISCARD(&world->storage.memory, &references->dying);
    varve_release(&world->storage.memory, references, 1, sizeof *references);
}

static const varve_attachment_kind references_kind = {.detach = detach, .outlasts_values = true};

static bool has_references(const varve_type *type) {
    return type && type->shape.policies;
}

static int by_name(const void *left, const void *right) {
    const varve_reference_type *a = left, *b = right;
    return strcmp(a->type->desc.name, b->type->desc.name);
}

static bool list_types(varve_world *world, varve_memory *memory, varve_references *references) {
    const varve_storage *storage = &world->storage;
    size_t count = 0;
    for (size_t id = 1; id < storage->registry.count; id++) {
        count += has_references(storage->registry.items[id].type);
    }
    varve_reference_type *types = varve_allocate(memory, count, sizeof *types, purpose);
    if (!types) {
        return false;
    }
    for (uint32_t id = 1, at = 0; at < count; id++) {
        if (has_references(storage->registry.items[id].type)) {
            types[at] = (varve_reference_type){.storage = storage, .component = {id}};
            resolve(&types[at++]);
        }
    }
    qsort(types, count, sizeof *types, by_name);
    for (size_t i = 0; i < references->count; i++) {
        if (references->types[i].index) {
            varve_field_index_destroy(world, references->types[i].index);
        }
    }
    varve_release(memory, references->types, references->count, sizeof *types);
    references->types = types;
    references->count = count;
    references->version = storage->reference_version;
    return true;
}

static VARVE_NEVER_INLINE varve_references *renew(varve_world *world) {
    varve_memory *memory = &world->storage.memory;
    varve_host *host = memory->host;
    memory->host = NULL;
    varve_references *references =
        varve_world_ensure_attachment(world, &references_kind, sizeof *references, purpose);
    const bool is_listed = references && (references->late_writes.marks = varve_cache_marks_open(world)) &&
                           list_types(world, memory, references);
    memory->host = host;
    return is_listed ? references : NULL;
}

varve_references *varve_references_of(varve_world *world) {
    varve_references *references = (varve_references *)varve_world_attachment(world, &references_kind);
    if (VARVE_LIKELY(references && references->version == world->storage.reference_version)) {
        return references;
    }
    return world->storage.host.parallel ? NULL : renew(world);
}

/* ---- Lookups ---- */

varve_reference_walk varve_reference_walk_of(varve_world *world, varve_component wanted) {
    varve_references *references = varve_references_of(world);
    if (references) {
        varve_late_writes_stamp(world, &references->late_writes);
    }
    return (varve_reference_walk){.world = world, .references = references, .wanted = wanted};
}

static bool is_wanted(const varve_reference_walk *walk, const varve_type *type) {
    return has_references(type) && (walk->wanted.id == 0 || walk->wanted.id == type->id);
}

bool varve_reference_walk_next_type(varve_reference_walk *walk) {
    varve_storage *storage = &walk->world->storage;
    varve_references *references = walk->references;
    const size_t count = references ? references->count : storage->registry.count;
    do {
        if (walk->next == count || (walk->wanted.id && walk->type && walk->type->id == walk->wanted.id)) {
            return false;
        }
        const size_t at = walk->next++;
        walk->type = references ? references->types[at].type : storage->registry.items[at].type;
    } while (!is_wanted(walk, walk->type));
    return true;
}

bool varve_reference_walk_next(varve_reference_walk *walk) {
    if (!varve_reference_walk_next_type(walk)) {
        return false;
    }
    varve_world *world = walk->world;
    VARVE_AUDIT(&world->storage.head, NULL, walk->type->id, false);
    walk->index =
        walk->references ? varve_reference_index_open(world, &walk->references->types[walk->next - 1]) : NULL;
    walk->is_caught_up = walk->index && varve_field_index_update(world, walk->index);
    return true;
}

varve_status varve_check_references(const varve_world *world, varve_host *host, varve_component component) {
    const varve_type *type = varve_type_of(&world->storage, component);
    if (has_references(type)) {
        return VARVE_OK;
    }
    const varve_status status = varve_check_component(world, host, component);
    return status != VARVE_OK
               ? status
               : VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                            "component '%s' has no reference: declare one with VARVE_REFERENCE",
                            type->desc.name);
}
