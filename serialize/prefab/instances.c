/* Making, copying, finding and unpacking instances. */
#include "core/links/persistent_id.h"
#include "core/links/prefab.h"
#include "serialize/prefab/hooks.h"
#include "serialize/prefab/keys.h"
#include "serialize/prefab/update.h"

/* ---- Making ---- */

typedef struct order {
    varve_entity prefab, parent, before;
    bool is_variant;
} order;

/* The linker has visited the prefab, and so exactly those prefabs that an instance of it would contain. */
static void check_parent(varve_linker *linker, const order *wanted) {
    if (!varve_draft_is_alive(&linker->draft, wanted->parent) && wanted->parent) {
        VARVE_DRAFT_FAIL(&linker->draft, VARVE_ERR_STALE,
                         "the parent, " VARVE_ENTITY_FORMAT ", is a part that its prefab no longer has",
                         VARVE_ENTITY_PARTS(wanted->parent));
    }
    for (varve_entity above = wanted->parent; above; above = varve_draft_parent(&linker->draft, above)) {
        if (varve_draft_recall(&linker->visits, above)) {
            varve_place_name outer, inner;
            VARVE_DRAFT_FAIL(&linker->draft, VARVE_ERR_CYCLE,
                             "the prefab %s would contain itself, through an instance of %s",
                             varve_linker_place(linker, above, outer),
                             varve_linker_place(linker, wanted->prefab, inner));
        }
    }
}

static const varve_baseline *prepare(varve_linker *linker, const order *wanted) {
    if (!varve_linker_check_prefab(linker, wanted->prefab) ||
        (wanted->parent &&
         !varve_linker_check(linker, varve_world_check_entity(linker->world, wanted->parent)))) {
        return NULL;
    }
    varve_obstacle obstacle;
    const varve_baseline *baseline = varve_visit_prefab(linker, wanted->prefab, &obstacle);
    const varve_stub *stub = varve_linker_own(linker, obstacle.stub, VARVE_STUB_TYPE);
    if (stub) {
        varve_place_name place;
        VARVE_DRAFT_FAIL(&linker->draft, obstacle.is_cycle ? VARVE_ERR_CYCLE : VARVE_ERR_MISSING,
                         "the prefab is incomplete: %s needs prefab '%s', which %s",
                         varve_linker_place(linker, obstacle.stub, place), varve_text_of(stub->prefab),
                         obstacle.is_cycle ? "contains itself" : "is missing");
    }
    check_parent(linker, wanted);
    return varve_linker_ok(linker) ? baseline : NULL;
}

/* Returns the root, or 0 after a failure. An id only holds a place, until give_ids. */
static varve_entity draft_instance(varve_linker *linker, const order *wanted,
                                   const varve_baseline *baseline) {
    varve_draft *draft = &linker->draft;
    const varve_baseline_node *nodes = baseline->nodes.items;
    varve_entity *parts = varve_draft_take(draft, baseline->nodes.count, sizeof *parts);
    if (!parts) {
        return 0;
    }
    const bool has_id = varve_draft_get(draft, wanted->prefab, linker->id);
    for (size_t i = 0; i < baseline->nodes.count; i++) {
        parts[i] = varve_linker_create(
            linker, i ? parts[varve_baseline_find(baseline, nodes[i].parent) - nodes] : wanted->parent);
        varve_linker_link(linker, parts[i], parts[0], nodes[i].entity);
        if (has_id && (i == 0 || varve_key_of(linker, wanted->prefab, nodes[i].entity))) {
            varve_draft_put(draft, parts[i], linker->id, &(varve_id){0});
        }
    }
    varve_type_list types = {0};
    for (size_t i = 0; i < baseline->nodes.count; i++) {
        varve_list_shared(linker, nodes[i].entity, i == 0, &types);
        varve_copy_shared(&(varve_crossing){linker, parts[0], baseline}, parts[i], nodes[i].entity, &types);
    }
    if (wanted->is_variant) {
        varve_draft_put(draft, parts[0], linker->prefab_root, NULL);
    }
    varve_draft_move(draft, parts[0], wanted->parent, wanted->before);
    varve_draft_silence(draft, parts[0]);
    return parts[0];
}

/* Overwrites the id of a part that has one, and is not yet announced. */
static void derive_id(const varve_linker *linker, varve_entity entity) {
    const varve_id id = varve_derived_id(linker, entity);
    if (id && varve_present_value(linker->world, entity, linker->id)) {
        memcpy(varve_get_mut(linker->world, entity, (varve_component){linker->id->id}), &id, sizeof id);
    }
}

static void give_ids(varve_world *world, varve_entity root) {
    varve_linker linker;
    if (!varve_linker_peek(&linker, world) || !varve_present_value(world, root, linker.id)) {
        return;
    }
    varve_ids_renew(world, &root, 1);
    for (varve_walk walk = varve_walk_from(world, root); varve_walk_next(&walk);) {
        derive_id(&linker, walk.entity);
    }
}

static varve_entity instantiate(varve_world *world, const order *wanted) {
    varve_linker linker;
    if (varve_linker_begin(&linker, world, "make a linked instance") != VARVE_OK) {
        return 0;
    }
    const varve_baseline *baseline = prepare(&linker, wanted);
    const varve_entity root = baseline ? draft_instance(&linker, wanted, baseline) : 0;
    const varve_status status = varve_draft_commit(&linker.draft);
    if (varve_took_effect(status)) {
        give_ids(world, root);
        varve_announce_copy(world, root);
    }
    varve_world_end(world, status);
    return varve_took_effect(status) ? root : 0;
}

varve_entity varve_instantiate_linked(varve_world *world, varve_entity prefab, varve_entity parent) {
    return instantiate(world, &(order){.prefab = prefab, .parent = parent});
}

varve_entity varve_create_variant(varve_world *world, varve_entity prefab, varve_entity parent) {
    return instantiate(world, &(order){.prefab = prefab, .parent = parent, .is_variant = true});
}

/* It publishes nothing, since the caller has read values that an update could change. */
varve_entity varve_instantiate_unannounced(varve_world *world, varve_entity prefab, varve_entity parent,
                                           varve_entity before) {
    varve_linker linker;
    if (varve_linker_open(&linker, world, "make a linked instance") != VARVE_OK) {
        return 0;
    }
    varve_entity root = 0;
    const varve_baseline *baseline = varve_baseline_take(&linker, prefab);
    if (baseline) {
        if (!varve_baseline_of(&linker, prefab)) {
            varve_baseline_store(&linker, baseline);
        }
        root = draft_instance(&linker, &(order){prefab, parent, before, false}, baseline);
    }
    if (!varve_took_effect(varve_draft_commit(&linker.draft))) {
        return 0;
    }
    give_ids(world, root);
    return root;
}

/* ---- Copies ---- */

static void take_unannounced(const varve_linker *linker, varve_entity entity, varve_prefab_type which) {
    varve_storage *storage = &linker->world->storage;
    const varve_type *type = linker->types[which];
    varve_sparse_set *set = varve_sparse_set_of(storage, (varve_component){type->id});
    void *value = varve_sparse_set_find(set, entity);
    if (value) {
        varve_type_destroy(&storage->host, type, value, 1);
        varve_sparse_set_remove(storage, set, entity);
    }
}

/* A copy keeps the links of whole instances. It is never the prefab, or the entity in one, that a level
 * means. */
void varve_instances_copied(varve_world *world, const varve_entity *copies, size_t size, size_t count,
                            bool unlinks) {
    varve_linker linker;
    for (size_t i = 0, end = varve_linker_peek(&linker, world) ? size * count : 0; i < end; i++) {
        const varve_part *part = varve_linker_own(&linker, copies[i], VARVE_LINK_TYPE);
        if (unlinks || (part && !varve_draft_contains(&linker.draft, copies[i - i % size], part->root))) {
            take_unannounced(&linker, copies[i], VARVE_LINK_TYPE);
            take_unannounced(&linker, copies[i], VARVE_PINS_TYPE);
        }
        if (unlinks) {
            take_unannounced(&linker, copies[i], VARVE_BASELINE_TYPE);
            take_unannounced(&linker, copies[i], VARVE_STUB_TYPE);
        }
        take_unannounced(&linker, copies[i], VARVE_PREFAB_NAME_TYPE);
        take_unannounced(&linker, copies[i], VARVE_KEY_TYPE);
        derive_id(&linker, copies[i]);
    }
}

/* ---- Finding and unpacking ---- */

/* A part whose source has left its prefab is one until the next update. */
static bool was_in_prefab(const varve_linker *linker, const varve_part *part) {
    const varve_baseline_value *baseline =
        varve_linker_own(linker, varve_prefab_of_root(linker, part->root), VARVE_BASELINE_TYPE);
    for (size_t i = 0; baseline && i < varve_count_of(baseline->nodes); i++) {
        if (((const varve_baseline_node *)baseline->nodes.items)[i].entity == part->source) {
            return true;
        }
    }
    return false;
}

static varve_part peek_part(const varve_world *world, varve_entity entity) {
    varve_linker linker;
    const varve_part *part = varve_linker_peek(&linker, world) ? varve_part_of(&linker, entity) : NULL;
    return part && (varve_prefab_has_source(&linker, part) || was_in_prefab(&linker, part)) ? *part
                                                                                            : (varve_part){0};
}

varve_entity varve_instance_source(const varve_world *world, varve_entity entity) {
    return peek_part(world, entity).source;
}

varve_entity varve_instance_root(const varve_world *world, varve_entity entity) {
    return peek_part(world, entity).root;
}

uint64_t varve_part_id(const varve_world *world, varve_entity entity) {
    varve_linker linker;
    return varve_linker_peek(&linker, world) ? varve_derived_id(&linker, entity) : 0;
}

varve_entity varve_innermost_prefab(const varve_world *world, varve_entity entity) {
    varve_entity source = 0;
    for (int depth = 0; depth < VARVE_MAX_PREFAB_DEPTH; depth++) {
        const varve_part part = peek_part(world, entity);
        if (!part.root || part.root == entity) {
            return part.root ? part.source : source;
        }
        entity = source = part.source;
    }
    return source;
}

varve_status varve_instances_of(varve_world *world, varve_entity prefab, varve_entity *out, size_t capacity,
                                size_t *count) {
    varve_linker linker;
    varve_status status = varve_check_output(world, out, capacity, count);
    if (status != VARVE_OK || (status = varve_linker_open(&linker, world, "list instances")) != VARVE_OK) {
        return status;
    }
    linker.visits_many = true;
    const varve_part_list roots = varve_parts_for(&linker, prefab, prefab);
    for (size_t i = 0; i < roots.count && i < capacity; i++) {
        out[i] = roots.items[i].root;
    }
    status = varve_draft_close(&linker.draft);
    *count = status == VARVE_OK ? roots.count : 0;
    return status;
}

varve_status varve_unpack_instance(varve_world *world, varve_entity root) {
    varve_linker linker;
    varve_status status = varve_linker_begin(&linker, world, "unpack an instance");
    if (status != VARVE_OK || (status = varve_world_check_entity(world, root)) != VARVE_OK) {
        return status;
    }
    if (varve_instance_root(world, root) != root) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING,
                          VARVE_ENTITY_FORMAT " is not the root of a linked instance",
                          VARVE_ENTITY_PARTS(root));
    }
    for (varve_entity each = root; each; each = varve_draft_next_below(&linker.draft, root, each)) {
        const varve_part *part = varve_linker_own(&linker, each, VARVE_LINK_TYPE);
        const varve_stub *orphan = varve_linker_own(&linker, each, VARVE_STUB_TYPE);
        if (part && part->root == root) {
            varve_linker_unlink(&linker, each);
        } else if (varve_stub_is_part(orphan) && orphan->of == root) {
            varve_draft_remove(&linker.draft, each, linker.types[VARVE_STUB_TYPE]);
        }
    }
    return varve_linker_end(&linker);
}
