#include "core/links/persistent_id.h"

#include "core/links/field_index.h"
#include "core/links/hierarchy.h"
#include "core/world/slot_bits.h"
#include "core/world/transitions.h"
#include "storage/base/entropy.h"
#include "storage/base/hash.h"
#include "storage/types/scalar.h"

/* NULL until the type is registered. */
static varve_sparse_set *id_set(const varve_world *world) {
    const varve_type *type = world ? varve_storage_lookup(&world->storage, VARVE_ID_NAME) : NULL;
    return type && varve_type_is_id(type) ? varve_sparse_set_of(&world->storage, (varve_component){type->id})
                                          : NULL;
}

static varve_id id_in(const varve_sparse_set *set, varve_entity entity) {
    const void *value = varve_sparse_set_find(set, entity);
    varve_id id = 0;
    if (value) {
        memcpy(&id, value, sizeof id);
    }
    return id;
}

varve_id varve_id_of(const varve_world *world, varve_entity entity) {
    const varve_sparse_set *set = id_set(world);
    return set && varve_is_alive(world, entity) ? id_in(set, entity) : 0;
}

varve_id varve_id_parse(const char *text, size_t length) {
    varve_id id = 0;
    size_t digits = 0;
    for (; length == 2 * sizeof id && digits < length && varve_hex_digit(text[digits]) >= 0; digits++) {
        id = id << 4 | (varve_id)varve_hex_digit(text[digits]);
    }
    return digits == length ? id : varve_hash(text, length);
}

varve_id varve_id_from_text(const char *text) {
    return text ? varve_id_parse(text, strlen(text)) : 0;
}

/* ---- Finding ---- */

/* The ids that a world had when this was opened. Those written since may be missed. */
typedef struct directory {
    varve_world *world;
    varve_sparse_set *set;
    varve_field_index *index; /* NULL if the set must be searched */
} directory;

static size_t keys_of(const void *value, uint32_t parent, uint64_t *keys, size_t capacity, void *user) {
    (void)parent, (void)user;
    if (capacity > 0) {
        memcpy(keys, value, sizeof *keys);
    }
    return 1;
}

static directory open_directory(varve_world *world, varve_sparse_set *set) {
    const varve_field_index_desc ids = {.component = {set->type->id}, .keys_of = keys_of};
    return (directory){world, set, varve_field_index_get(world, &ids)};
}

/* The entity with this id in the lowest slot, or 0. */
static varve_entity find(const directory *ids, varve_id id) {
    if (ids->index) {
        return varve_field_index_next(ids->world, ids->index, id, 0);
    }
    for (uint32_t slot = 0; (slot = varve_sparse_next_slot(ids->set, slot));) {
        const varve_entity entity = varve_handle_at(&ids->world->storage.index, slot);
        if (id_in(ids->set, entity) == id) {
            return entity;
        }
    }
    return 0;
}

varve_entity varve_find_id(varve_world *world, varve_id id) {
    varve_sparse_set *set = id_set(world);
    if (!set || id == 0) {
        return 0;
    }
    const directory ids = open_directory(world, set);
    return find(&ids, id);
}

/* ---- Making ---- */

static uint64_t seed_of(const varve_world *world) {
    const varve_component type = varve_lookup(world, VARVE_ID_SEED_NAME);
    const void *value = varve_resource(world, type);
    uint64_t seed = 0;
    if (value && varve_describe(world, type)->size == sizeof seed) {
        memcpy(&seed, value, sizeof seed);
    }
    return seed;
}

static uint64_t key_of(varve_world *world) {
    const uint64_t seed = seed_of(world);
    if (seed) {
        return seed;
    }
    if (!world->id_key) {
        world->id_key = varve_entropy();
    }
    return varve_hash_pair(world->id_key, world->rollback_count);
}

static varve_id make_id(const directory *ids, uint64_t key, varve_entity entity) {
    varve_id id = varve_hash_pair(key, entity);
    for (uint64_t attempt = 1; id == 0 || find(ids, id); attempt++) {
        id = varve_hash_pair(id, attempt);
    }
    return id;
}

static void overwrite(const directory *ids, varve_entity entity, varve_id id) {
    memcpy(varve_sparse_set_write(&ids->world->storage, ids->set, varve_slot(entity)), &id, sizeof id);
}

void varve_ids_renew(varve_world *world, const varve_entity *copies, size_t count) {
    varve_sparse_set *set = id_set(world);
    size_t first = 0;
    while (set && first < count && !varve_sparse_set_find(set, copies[first])) {
        first++;
    }
    if (!set || first == count) {
        return;
    }
    const directory ids = open_directory(world, set);
    const uint64_t key = key_of(world);
    for (size_t i = first; i < count; i++) {
        if (varve_sparse_set_find(set, copies[i])) {
            overwrite(&ids, copies[i], make_id(&ids, key, copies[i]));
        }
    }
}

/* ---- Giving ids to many entities ---- */

typedef struct gift {
    varve_entity entity;
    varve_id id;
    uint32_t event; /* VARVE_ON_ADD, or VARVE_ON_SET if the entity has the component */
} gift;

typedef struct giving {
    directory ids;
    uint64_t key;
    VARVE_VECTOR(gift) gifts;
    varve_transitions transitions;
    size_t renewed;
} giving;

static bool list_gift(giving *work, varve_entity entity) {
    varve_world *world = work->ids.world;
    varve_sparse_set *set = work->ids.set;
    const varve_id old = id_in(set, entity);
    if (old && find(&work->ids, old) == entity) {
        return true;
    }
    const gift next = {entity, make_id(&work->ids, work->key, entity),
                       varve_sparse_set_find(set, entity) ? VARVE_ON_SET : VARVE_ON_ADD};
    if (!VARVE_RESERVE(&world->storage.memory, &work->gifts, work->gifts.count + 1, "ids") ||
        !varve_sparse_set_reserve_page(&world->storage, set, varve_slot(entity) >> VARVE_PAGE_SLOT_BITS) ||
        !varve_transitions_add(world, &work->transitions, next.event, entity, set->type->id)) {
        return false;
    }
    VARVE_APPEND(&work->gifts, next);
    work->renewed += old != 0;
    return true;
}

/* The subtrees may overlap. */
static bool list_subtree(giving *work, varve_entity root, varve_slot_bits listed) {
    const varve_index *index = &work->ids.world->storage.index;
    for (uint32_t slot = varve_slot(root); slot; slot = varve_next_below(index, varve_slot(root), slot)) {
        const varve_entity entity = varve_handle_at(index, slot);
        if (!varve_slot_bits_has(listed, entity) && !list_gift(work, entity)) {
            return false;
        }
        varve_slot_bits_add(listed, entity);
    }
    return true;
}

static bool list_gifts(giving *work, const varve_entity *roots, size_t root_count) {
    varve_world *world = work->ids.world;
    bool ok = true;
    if (root_count == 0) {
        for (varve_entity entity = 0; ok && (entity = varve_next_entity(world, entity));) {
            ok = list_gift(work, entity);
        }
        return ok;
    }
    varve_slot_bits listed;
    ok = varve_slot_bits_open(&listed, world);
    for (size_t i = 0; ok && i < root_count; i++) {
        ok = !varve_is_alive(world, roots[i]) || list_subtree(work, roots[i], listed);
    }
    return ok;
}

static void commit_gifts(giving *work) {
    varve_world *world = work->ids.world;
    const gift *gifts = work->gifts.items;
    const size_t count = work->gifts.count;
    varve_transitions_announce(world, &work->transitions, VARVE_ON_LEAVE);
    for (size_t i = 0; i < count; i++) {
        if (gifts[i].event == VARVE_ON_SET) {
            overwrite(&work->ids, gifts[i].entity, gifts[i].id);
        } else {
            varve_sparse_set_insert(&world->storage, work->ids.set, gifts[i].entity, &gifts[i].id);
        }
    }
    for (size_t i = 0; i < count; i++) {
        varve_notify(world, gifts[i].event, gifts[i].entity, work->ids.set->type->id);
    }
    varve_transitions_announce(world, &work->transitions, VARVE_ON_ENTER);
}

/* Checks that a structural call may run, and registers the type. NULL after reporting. */
static varve_sparse_set *begin(varve_world *world, const char *action) {
    if (varve_world_begin(world, action) != VARVE_OK) {
        return NULL;
    }
    return id_set(world) || varve_id_types_register(world, VARVE_ID_NAME) ? id_set(world) : NULL;
}

static varve_status status_of(const varve_world *world) {
    return world ? varve_last_error(world)->status : VARVE_ERR_ARGUMENT;
}

varve_status varve_ids_give(varve_world *world, const varve_entity *roots, size_t root_count,
                            size_t *renewed) {
    varve_sparse_set *set = begin(world, "give ids");
    if (!set) {
        return status_of(world);
    }
    giving work = {.ids = open_directory(world, set), .key = key_of(world)};
    const bool is_ready = list_gifts(&work, roots, root_count) &&
                          varve_sparse_set_reserve(&world->storage, set, work.gifts.count);
    if (is_ready) {
        commit_gifts(&work);
    }
    *renewed = work.renewed;
    VARVE_DISCARD(&world->storage.memory, &work.gifts);
    return varve_world_end(world, is_ready ? VARVE_OK : status_of(world));
}

varve_status varve_ids_recover(varve_world *world, varve_world *wanted) {
    if (!world->id_key || world->epoch == world->rollback_count || seed_of(world)) {
        return VARVE_OK;
    }
    const uint64_t key = key_of(world);
    for (varve_entity entity = 0; (entity = varve_next_entity(world, entity));) {
        const varve_id id = varve_hash_pair(key, entity);
        if (!varve_id_of(world, entity) && varve_find_id(wanted, id) && !varve_find_id(world, id) &&
            !varve_took_effect(varve_set_id(world, entity, id))) {
            return status_of(world);
        }
    }
    return VARVE_OK;
}

/* ---- One entity ---- */

varve_id varve_ensure_id(varve_world *world, varve_entity entity) {
    varve_id id = varve_id_of(world, entity);
    if (id) {
        return id;
    }
    varve_sparse_set *set = begin(world, "give an id");
    if (!set) {
        return 0;
    }
    const directory ids = open_directory(world, set);
    id = make_id(&ids, key_of(world), entity);
    return varve_took_effect(varve_set(world, entity, (varve_component){set->type->id}, &id)) ? id : 0;
}

varve_status varve_set_id(varve_world *world, varve_entity entity, varve_id id) {
    const varve_sparse_set *set = begin(world, "set an id");
    if (!set) {
        return status_of(world);
    }
    const varve_entity holder = varve_find_id(world, id);
    if (holder && holder != entity) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_EXISTS,
                          "cannot give " VARVE_ENTITY_FORMAT " the id %016" PRIx64 ": " VARVE_ENTITY_FORMAT
                          " has it",
                          VARVE_ENTITY_PARTS(entity), id, VARVE_ENTITY_PARTS(holder));
    }
    const varve_component type = {set->type->id};
    return id ? varve_set(world, entity, type, &id) : varve_remove(world, entity, type);
}

varve_status varve_seed_ids(varve_world *world, uint64_t seed) {
    if (varve_world_begin(world, "seed ids") != VARVE_OK ||
        !varve_id_types_register(world, VARVE_ID_SEED_NAME)) {
        return status_of(world);
    }
    return varve_resource_set(world, varve_lookup(world, VARVE_ID_SEED_NAME), &seed);
}
