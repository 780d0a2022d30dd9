/* What a world needs before a level is captured: instances that are up to date, ids for prefabs and parts,
 * and among the roots the named prefabs that the level refers to. */
#include "serialize/prefab/hooks.h"
#include "serialize/prefab/keys.h"

typedef void entity_visitor(varve_linker *linker, varve_entity entity, void *user);

static void visit_subtrees(varve_linker *linker, const varve_entity *roots, size_t count,
                           entity_visitor *visit, void *user) {
    for (size_t i = 0; i < count; i++) {
        for (varve_walk walk = varve_walk_from(linker->world, roots[i]);
             roots[i] && varve_walk_next(&walk);) {
            visit(linker, walk.entity, user);
        }
    }
}

/* Those that have had an instance, and those that have a name. */
static varve_entity_list list_prefabs(varve_linker *linker) {
    varve_entity_list prefabs = varve_linker_holders(linker, VARVE_BASELINE_TYPE);
    const varve_entity_list named = varve_linker_holders(linker, VARVE_PREFAB_NAME_TYPE);
    for (size_t i = 0; i < named.count; i++) {
        if (!varve_linker_own(linker, named.items[i], VARVE_BASELINE_TYPE)) {
            VARVE_DRAFT_PUSH(&linker->draft, &prefabs, named.items[i]);
        }
    }
    return prefabs;
}

/* Visits every entity of a prefab, and at least the parts that are to be saved. Some come twice. */
static void visit_linked(varve_linker *linker, const varve_save_desc *desc, entity_visitor *visit,
                         void *user) {
    const varve_entity_list prefabs = list_prefabs(linker);
    const varve_entity_list parts =
        desc->root_count == 0 ? varve_linker_holders(linker, VARVE_LINK_TYPE) : (varve_entity_list){0};
    visit_subtrees(linker, prefabs.items, prefabs.count, visit, user);
    visit_subtrees(linker, desc->roots, desc->root_count, visit, user);
    for (size_t i = 0; i < parts.count; i++) {
        visit(linker, parts.items[i], user);
    }
}

/* The entity whose own id this one's follows from, or 0 if a level needs none for it. */
static varve_entity id_holder_of(const varve_linker *linker, varve_entity entity) {
    const varve_part *part = varve_part_of(linker, entity);
    if (part && varve_prefab_has_source(linker, part)) {
        return part->root;
    }
    return part || varve_has(linker->world, entity, VARVE_PREFAB) ? entity : 0;
}

static void list_if_lacking(varve_linker *linker, varve_entity entity, void *user) {
    const varve_entity holder = id_holder_of(linker, entity);
    if (holder && !varve_draft_get(&linker->draft, holder, linker->id)) {
        VARVE_DRAFT_PUSH(&linker->draft, (varve_entity_list *)user, holder);
    }
}

static varve_status give_own_ids(varve_world *world, const varve_save_desc *desc) {
    varve_linker linker;
    const varve_status status = varve_linker_open(&linker, world, "save instances");
    if (status != VARVE_OK) {
        return status;
    }
    varve_entity_list lacking = {0};
    visit_linked(&linker, desc, list_if_lacking, &lacking);
    for (size_t i = 0; i < lacking.count && varve_linker_ok(&linker); i++) {
        if (varve_is_alive(world, lacking.items[i]) && !varve_ensure_id(world, lacking.items[i])) {
            varve_linker_check(&linker, varve_last_error(world)->status);
        }
    }
    return varve_draft_close(&linker.draft);
}

static void make_keys_unique(varve_linker *linker) {
    const varve_entity_list prefabs = list_prefabs(linker);
    for (size_t i = 0; i < prefabs.count; i++) {
        varve_make_keys_unique(linker, prefabs.items[i]);
    }
}

static void derive_id(varve_linker *linker, varve_entity entity, void *user) {
    (void)user;
    varve_give_derived_id(linker, entity);
}

/* ---- The prefabs that subtrees refer to ---- */

typedef struct search {
    varve_linker *linker;
    varve_prefabs *prefabs;
    varve_type_list types;
} search;

static void add_root(const search *work, varve_entity root) {
    varve_prefabs *prefabs = work->prefabs;
    if (VARVE_RESERVE(&work->linker->world->storage.memory, &prefabs->roots, prefabs->roots.count + 1,
                      "roots")) {
        VARVE_APPEND(&prefabs->roots, root);
    } else {
        varve_linker_check(work->linker, VARVE_ERR_MEMORY);
    }
}

static varve_entity note_target(varve_entity target, void *user) {
    const search *work = user;
    const varve_draft *draft = &work->linker->draft;
    const varve_entity prefab = varve_named_prefab_around(work->linker, target);
    bool is_new = prefab != 0;
    for (size_t i = 0; is_new && i < work->prefabs->roots.count; i++) {
        const varve_entity root = work->prefabs->roots.items[i];
        is_new = !varve_draft_contains(draft, root, prefab) && !varve_draft_contains(draft, prefab, root);
    }
    if (is_new) {
        add_root(work, prefab);
    }
    return target;
}

static void note_targets(varve_linker *linker, varve_entity entity, void *user) {
    search *work = user;
    varve_draft_list_types(&linker->draft, entity, &work->types);
    for (size_t i = 0; i < work->types.count; i++) {
        const varve_type *type = work->types.items[i];
        if (type->shape.has_entities && varve_is_shared(linker, type, false)) {
            varve_shape_remap(&type->shape, (void *)varve_draft_get(&linker->draft, entity, type), 1,
                              note_target, work);
        }
    }
}

varve_status varve_prepare_level(varve_world *world, varve_save_desc *desc) {
    varve_prefabs *prefabs = varve_prefabs_of(world);
    varve_status status = prefabs ? varve_update_instances(world) : VARVE_ERR_MEMORY;
    varve_linker linker;
    if (!prefabs || !varve_took_effect(status) || (status = give_own_ids(world, desc)) != VARVE_OK ||
        (status = varve_linker_begin(&linker, world, "save instances")) != VARVE_OK) {
        return status;
    }
    make_keys_unique(&linker);
    visit_linked(&linker, desc, derive_id, NULL);
    search work = {.linker = &linker, .prefabs = prefabs};
    prefabs->roots.count = 0;
    for (size_t i = 0; i < desc->root_count; i++) {
        add_root(&work, desc->roots[i]);
    }
    prefabs->own_root_count = prefabs->roots.count;
    visit_subtrees(&linker, desc->roots, desc->root_count, note_targets, &work);
    desc->roots = prefabs->roots.items;
    desc->root_count = prefabs->roots.count;
    status = varve_linker_end(&linker);
    return varve_took_effect(status) ? VARVE_OK : status;
}
