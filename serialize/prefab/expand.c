/* Expands the stubs of one instance. Parts that it still has, as when a level is loaded over itself, are used
 * again. */
#include "serialize/prefab/keys.h"
#include "serialize/prefab/update.h"

typedef struct expansion {
    varve_linker *linker;
    const varve_baseline *baseline;
    varve_entity root;
    varve_map stubs;   /* of parts, by key; each is taken out once it has a source */
    varve_map removed; /* keys */
    varve_type_list types;
} expansion;

/* Stubs are read from the world, so they last while the draft changes. */
static const varve_stub *stub_of(const expansion *work, varve_entity entity) {
    return varve_present_value(work->linker->world, entity, work->linker->types[VARVE_STUB_TYPE]);
}

bool varve_stub_gives(varve_list fields, const varve_type *type, const varve_leaf *leaf, const void *value) {
    if (varve_strings_have(fields, leaf->path)) {
        return true;
    }
    if (!leaf->field || !leaf->is_saved || !type->initial) {
        return false;
    }
    const varve_place place = varve_leaf_place(leaf, value), usual = varve_leaf_place(leaf, type->initial);
    return !varve_place_equal(&place, &usual);
}

varve_entity varve_stub_root_above(const varve_linker *linker, varve_entity entity) {
    while (entity &&
           !varve_stub_is_root(varve_present_value(linker->world, entity, linker->types[VARVE_STUB_TYPE]))) {
        entity = varve_parent(linker->world, entity);
    }
    return entity;
}

/* ---- Entities ---- */

/* A load fills in `of`, unless it runs out of memory. */
static varve_entity root_of(const expansion *work, varve_entity entity, const varve_stub *stub) {
    return stub->of ? stub->of : varve_stub_root_above(work->linker, entity);
}

static void list_stubs(expansion *work) {
    varve_draft *draft = &work->linker->draft;
    for (varve_entity each = work->root; each; each = varve_draft_next_below(draft, work->root, each)) {
        const varve_stub *stub = stub_of(work, each);
        const varve_id key = varve_stub_is_part(stub) && root_of(work, each, stub) == work->root
                                 ? varve_id_from_text(stub->part.text)
                                 : 0;
        varve_entity *filed = key && !varve_draft_recall(&work->stubs, key)
                                  ? varve_draft_remember(draft, &work->stubs, key, sizeof *filed)
                                  : NULL;
        if (filed) {
            *filed = each;
        }
    }
    const varve_list removed = stub_of(work, work->root)->removed;
    for (size_t i = 0; i < varve_count_of(removed); i++) {
        varve_draft_remember(draft, &work->removed,
                             varve_id_from_text(((const varve_string *)removed.items)[i].text), 1);
    }
}

/* Finds a source by its key, or as a designer may write it, by its name. */
static void *look_up(const expansion *work, const varve_map *map, varve_entity source) {
    if (map->count == 0) {
        return NULL;
    }
    const varve_linker *linker = work->linker;
    const varve_string *name =
        varve_draft_get(&linker->draft, source, varve_type_of(&linker->world->storage, VARVE_NAME));
    void *found = varve_draft_recall(map, varve_key_of(linker, work->baseline->prefab, source));
    return found || !name ? found : varve_draft_recall(map, varve_id_from_text(name->text));
}

/* Returns the node's part, or 0 if the instance has none. Sets *stub if that was one. */
static varve_entity place_part(expansion *work, const varve_baseline_node *node, const varve_stub **stub) {
    varve_linker *linker = work->linker;
    varve_draft *draft = &linker->draft;
    const varve_entity parent = varve_counterpart(linker, work->root, node->parent);
    varve_entity *given = look_up(work, &work->stubs, node->entity);
    varve_entity entity = varve_counterpart(linker, work->root, node->entity);
    /* A merge can leave a part both removed and overridden. Its stub then stays, and is reported. */
    const bool is_removed = look_up(work, &work->removed, node->entity);
    if (given && *given && !is_removed) {
        if (entity && entity != *given) {
            varve_linker_unlink(linker, entity);
        }
        entity = *given;
        *given = 0;
        *stub = stub_of(work, entity);
    } else if (!parent || is_removed) {
        if (entity) {
            varve_draft_destroy(draft, entity);
        }
        return 0;
    }
    entity = entity ? entity : varve_linker_create(linker, parent);
    varve_linker_link(linker, entity, work->root, node->entity);
    varve_give_derived_id(linker, entity);
    if (parent && !(*stub && (*stub)->moved) && varve_draft_parent(draft, entity) != parent &&
        !varve_draft_contains(draft, entity, parent)) {
        varve_draft_move(draft, entity, parent, 0);
    }
    return entity;
}

/* ---- Values ---- */

/* A stub must list a tag in order to switch it off, and that alone does not pin it. */
static bool only_switches_off(const expansion *work, varve_entity entity, const varve_baseline_node *node,
                              const varve_type *type) {
    const varve_linker *linker = work->linker;
    const varve_sparse_set *off = varve_off_set_of(&linker->world->storage, (varve_component){type->id});
    return type->desc.size == 0 && off && varve_present_value(linker->world, entity, off->type) &&
           !varve_draft_get(&linker->draft, node->entity, off->type);
}

/* Starts from the source's value, which may have members that no field declares. */
static void merge_component(expansion *work, varve_entity entity, const varve_baseline_node *node,
                            const varve_stub *stub, const varve_type *type) {
    varve_linker *linker = work->linker;
    const varve_outline *outline = varve_outline_of(linker, type);
    const void *given = varve_present_value(linker->world, entity, varve_own_type(linker, entity, type));
    if (!given && !varve_can_gain(linker, entity, type)) {
        return;
    }
    varve_copy_component(&(varve_crossing){linker, work->root, work->baseline}, entity, node->entity, type);
    void *value =
        given ? varve_draft_write(&linker->draft, entity, varve_own_type(linker, entity, type)) : NULL;
    for (size_t i = 0; value && i < outline->leaves.count; i++) {
        const varve_leaf *leaf = &outline->leaves.items[i];
        if (!varve_stub_gives(stub->fields, type, leaf, given) ||
            only_switches_off(work, entity, node, type)) {
            continue;
        }
        const varve_baseline_leaf *record = varve_baseline_leaf_of(work->baseline, node, outline, leaf);
        if (record && varve_baseline_matches(linker, work->baseline, record, work->root, type, leaf, given)) {
            varve_pin_leaf(linker, entity, type, leaf);
        } else if (leaf->field && !varve_leaf_assign(type, leaf, value, given)) {
            VARVE_DRAFT_FAIL(&linker->draft, VARVE_ERR_MEMORY, "out of memory for a copy of %s", leaf->path);
            return;
        }
    }
}

static void fill_part(expansion *work, varve_entity entity, const varve_baseline_node *node,
                      const varve_stub *stub) {
    varve_linker *linker = work->linker;
    varve_type_list *types = &work->types;
    varve_draft_remove(&linker->draft, entity, linker->types[VARVE_PINS_TYPE]);
    if (!stub && varve_is_alive(linker->world, entity)) {
        varve_list_shared(linker, entity, false, types);
        for (size_t i = 0; i < types->count; i++) {
            varve_remove_shared(linker, entity, types->items[i]);
        }
    }
    varve_list_shared(linker, node->entity, entity == work->root, types);
    if (!stub) {
        varve_copy_shared(&(varve_crossing){linker, work->root, work->baseline}, entity, node->entity, types);
        return;
    }
    for (size_t i = 0; i < types->count; i++) {
        const varve_type *type = types->items[i];
        if (!varve_strings_have(stub->without, varve_outline_of(linker, type)->name) &&
            !(type->desc.was && varve_strings_have(stub->without, type->desc.was))) {
            merge_component(work, entity, node, stub, type);
        }
    }
    for (size_t i = 0; i < varve_count_of(stub->orphans); i++) {
        const varve_pin *orphan = (const varve_pin *)stub->orphans.items + i;
        varve_pin_path(linker, entity, varve_text_of(orphan->path), orphan->value.text);
    }
    varve_draft_remove(&linker->draft, entity, linker->types[VARVE_STUB_TYPE]);
}

void varve_expand(varve_linker *linker, varve_entity root, const varve_baseline *baseline) {
    expansion work = {.linker = linker, .baseline = baseline, .root = root};
    const varve_baseline_node *nodes = baseline->nodes.items;
    const size_t count = baseline->nodes.count;
    struct {
        varve_entity entity;
        const varve_stub *stub;
    } *parts = varve_draft_take(&linker->draft, count, sizeof *parts);
    if (!parts || !(parts[0].stub = stub_of(&work, root))) {
        return;
    }
    parts[0].entity = root;
    list_stubs(&work);
    varve_linker_link(linker, root, root, baseline->prefab);
    for (size_t i = 1; i < count; i++) {
        parts[i].entity = place_part(&work, &nodes[i], &parts[i].stub);
    }
    for (size_t i = 0; i < count; i++) {
        if (!varve_draft_is_alive(&linker->draft, parts[i].entity)) {
            continue;
        }
        fill_part(&work, parts[i].entity, &nodes[i], parts[i].stub);
        if (!parts[i].stub || !parts[i].stub->ordered) {
            varve_put_in_order(linker, parts[i].entity);
        }
    }
}
