/* The resources and boxed values of a view. */
#include "serialize/snapshot/site.h"
#include "serialize/snapshot/view.h"

typedef struct value_walk {
    varve_value_visitor *visit;
    void *user;
} value_walk;

static bool visit_box(uint64_t slot, const varve_node *box, const varve_node *other, void *user) {
    const value_walk *walk = user;
    return (!box || walk->visit(varve_box_of(box)->type, (uint32_t)slot, walk->user)) &&
           (!other || (box && varve_box_of(box)->type == varve_box_of(other)->type) ||
            walk->visit(varve_box_of(other)->type, (uint32_t)slot, walk->user));
}

static bool visit_saved_type(uint64_t id, const varve_node *saved, const varve_node *other, void *user) {
    (void)id;
    return varve_trees_compare(varve_saved_boxes(saved), varve_saved_boxes(other), visit_box, user);
}

static bool visit_site(const varve_value_site *site, void *user) {
    const value_walk *walk = user;
    return walk->visit(site->live.type, varve_slot(site->live.entity), walk->user);
}

bool varve_views_each_unshared_value(const varve_view *view, const varve_view *other,
                                     varve_value_visitor *visit, void *user) {
    const varve_view *live = view->world ? view : other;
    value_walk walk = {visit, user};
    if (live->world) {
        VARVE_FOR_EACH_DIRTY(id, &live->world->storage.dirty.resources, VARVE_FOR_SNAPSHOT) {
            const varve_node *saved = varve_tree_get(varve_snapshot_tree(live->saved, VARVE_PART_BOXES), id);
            if (!visit_box(0, varve_tree_get(varve_saved_boxes(saved), 0), NULL, &walk)) {
                return false;
            }
        }
    }
    return (!live->world || varve_each_dirty_value(live->world, live->saved, visit_site, &walk)) &&
           varve_trees_compare(varve_snapshot_tree(view->saved, VARVE_PART_BOXES),
                               varve_snapshot_tree(other->saved, VARVE_PART_BOXES), visit_saved_type, &walk);
}

static varve_view_box live_box(const varve_world *world, uint32_t id, varve_entity entity) {
    varve_value_site site;
    return varve_find_live_value(world, id, varve_slot(entity), &site) && site.live.entity == entity
               ? (varve_view_box){.type = site.live.type, .live = site.live.data}
               : (varve_view_box){0};
}

/* The saved type may be NULL. */
static varve_view_box saved_box(const varve_view *view, const varve_node *saved, varve_entity entity) {
    const varve_node *box = varve_tree_get(varve_saved_boxes(saved), varve_slot(entity));
    return box && varve_box_of(box)->entity == entity
               ? (varve_view_box){varve_saved_type(saved), NULL, box, view->saved}
               : (varve_view_box){0};
}

static const varve_node *saved_type(const varve_view *view, uint32_t id) {
    return varve_tree_get(varve_snapshot_tree(view->saved, VARVE_PART_BOXES), id);
}

varve_view_box varve_view_box_by_id(const varve_view *view, uint32_t id, varve_entity entity) {
    return view->world ? live_box(view->world, id, entity) : saved_box(view, saved_type(view, id), entity);
}

varve_view_box varve_view_box_like(const varve_view *view, const varve_type *like, varve_entity entity) {
    const varve_view_box box = varve_view_box_by_id(view, like->id, entity);
    if (box.type && (box.type == like || strcmp(box.type->desc.name, like->desc.name) == 0)) {
        return box;
    }
    return view->world ? live_box(view->world, varve_lookup(view->world, like->desc.name).id, entity)
                       : (varve_view_box){0};
}

varve_view_box varve_view_component(const varve_view *view, const varve_type *like, varve_entity entity) {
    const varve_view_box box = varve_view_box_like(view, like, entity);
    if (box.type) {
        return box;
    }
    const varve_archetype *archetype = varve_view_locate(view, entity).chunk.archetype;
    const uint32_t column = archetype ? varve_archetype_column(archetype, like->desc.name) : 0;
    return column ? varve_view_box_by_id(view, archetype->types[column]->id, entity) : box;
}

bool varve_view_may_have(const varve_view *view, uint32_t id) {
    if (!view->world) {
        return saved_type(view, id) != NULL;
    }
    const varve_storage *storage = &view->world->storage;
    return id < storage->registry.count && storage->registry.items[id].tables.count > 0;
}

typedef struct resource_list {
    const varve_view *view;
    varve_view_box *out;
    size_t count;
} resource_list;

static void list_resource(resource_list *list, varve_view_box resource) {
    if (resource.type && list->out) {
        list->out[list->count] = resource;
    }
    list->count += resource.type != NULL;
}

static bool list_saved_resource(uint64_t id, const varve_node *saved, const varve_node *none, void *list) {
    (void)id, (void)none;
    list_resource(list, saved_box(((resource_list *)list)->view, saved, 0));
    return true;
}

size_t varve_view_resources(const varve_view *view, varve_view_box *out) {
    resource_list list = {view, out, 0};
    if (!view->world) {
        varve_trees_compare(varve_snapshot_tree(view->saved, VARVE_PART_BOXES), NULL, list_saved_resource,
                            &list);
    }
    for (uint32_t id = 0; view->world && id < view->world->resources.count; id++) {
        list_resource(&list, live_box(view->world, id, 0));
    }
    return list.count;
}

/* ---- Ranged writes ---- */

const varve_node *varve_view_base_box(const varve_view *view, const varve_type *type, varve_entity entity) {
    assert(view->world);
    const varve_node *box = varve_snapshot_box(view->saved, type, varve_slot(entity));
    varve_value_site site;
    return box && varve_box_of(box)->entity == entity &&
                   varve_find_live_value(view->world, type->id, varve_slot(entity), &site) &&
                   !varve_site_is_dirty(view->world, view->saved, &site)
               ? box
               : NULL;
}

bool varve_view_sort_ranges(const varve_view *view, varve_memory *memory, varve_arena *arena,
                            varve_ranges *sorted) {
    const varve_range_log *log = &view->world->storage.dirty.snapshot_ranges;
    const size_t count = varve_range_log_count(log);
    varve_range_log copy = {.capacity = count};
    if (!(copy.items = varve_arena_array(memory, arena, count, sizeof *copy.items, VARVE_PLAIN_ALIGN,
                                         "a list of ranged writes"))) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        copy.items[i] = log->items[i];
    }
    varve_atomic_store(&copy.count, (uint32_t)count);
    varve_range_log_sort(&copy);
    *sorted = (varve_ranges){copy.items, varve_range_log_count(&copy)};
    return true;
}

/* How many of the sorted ranges come before those of this id and slot. */
static size_t count_ranges_before(varve_ranges sorted, uint32_t id, uint64_t slot) {
    size_t low = 0;
    for (size_t high = sorted.count; low < high;) {
        const size_t middle = (low + high) / 2;
        const varve_range *range = &sorted.items[middle];
        if (range->id < id || (range->id == id && range->slot < slot)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

varve_ranges varve_view_ranges_of(varve_ranges sorted, const varve_type *type, varve_entity entity) {
    assert(sorted.items);
    const uint64_t slot = varve_slot(entity);
    const size_t first = count_ranges_before(sorted, type->id, slot);
    return (varve_ranges){sorted.items + first, count_ranges_before(sorted, type->id, slot + 1) - first};
}
