/* Reading the hierarchy, and walking a subtree. */
#include "core/links/hierarchy.h"

/* ---- Reading links ---- */

static varve_links links_or_none(const varve_world *world, varve_entity entity) {
    return varve_is_alive(world, entity) ? *varve_links_of(&world->storage.index, varve_slot(entity))
                                         : (varve_links){0};
}

static varve_entity entity_or_none(const varve_world *world, uint32_t slot) {
    return slot ? varve_handle_at(&world->storage.index, slot) : 0;
}

varve_entity varve_parent(const varve_world *world, varve_entity entity) {
    return entity_or_none(world, links_or_none(world, entity).parent);
}

varve_entity varve_first_child(const varve_world *world, varve_entity entity) {
    return entity_or_none(world, links_or_none(world, entity).first_child);
}

varve_entity varve_last_child(const varve_world *world, varve_entity entity) {
    return entity_or_none(world, links_or_none(world, varve_first_child(world, entity)).previous);
}

varve_entity varve_next_sibling(const varve_world *world, varve_entity entity) {
    return entity_or_none(world, links_or_none(world, entity).next);
}

varve_entity varve_previous_sibling(const varve_world *world, varve_entity entity) {
    const varve_entity previous = entity_or_none(world, links_or_none(world, entity).previous);
    return varve_next_sibling(world, previous) ? previous : 0;
}

varve_tick varve_hierarchy_tick(const varve_world *world) {
    return world ? world->storage.index.reparent_tick : 0;
}

/* ---- Walks ---- */

varve_walk varve_walk_from(const varve_world *world, varve_entity root) {
    if (!world) {
        return (varve_walk){.status = VARVE_ERR_ARGUMENT, .cursor.finished = true};
    }
    return (varve_walk){.cursor = {.world = world, .root = root, .version = world->links_version}};
}

static bool finish_walk(varve_walk *walk, varve_status status) {
    *walk = (varve_walk){.status = status, .cursor.finished = true};
    return false;
}

/* The next entity in the tree that the walk is in. At the end of that tree, returns 0 and sets *root to its
 * root. */
static varve_entity step(varve_walk *walk, varve_entity *root) {
    const varve_index *index = &walk->cursor.world->storage.index;
    uint32_t slot = varve_slot(walk->entity);
    const varve_links *links = varve_links_of(index, slot);
    if (links->first_child && !walk->skip_children) {
        walk->depth++;
        return varve_handle_at(index, links->first_child);
    }
    for (; walk->depth > 0 && !links->next; walk->depth--) {
        slot = links->parent;
        links = varve_links_of(index, slot);
    }
    *root = varve_handle_at(index, slot);
    return walk->depth > 0 ? varve_handle_at(index, links->next) : 0;
}

bool varve_walk_next(varve_walk *walk) {
    const varve_world *world = walk->cursor.world;
    if (walk->cursor.finished || !world) {
        return false;
    }
    if (walk->cursor.version != world->links_version ||
        (walk->entity && !varve_is_alive(world, walk->entity))) {
        return finish_walk(walk, VARVE_ERR_INVALIDATED);
    }
    if (!walk->entity && walk->cursor.root && !varve_is_alive(world, walk->cursor.root)) {
        return finish_walk(walk, VARVE_ERR_STALE);
    }
    varve_entity root = 0;
    varve_entity next = walk->entity ? step(walk, &root) : walk->cursor.root;
    if (!next && !walk->cursor.root) {
        next = varve_next_entity(world, root);
        while (next && varve_parent(world, next)) {
            next = varve_next_entity(world, next);
        }
    }
    walk->entity = next;
    walk->skip_children = false;
    return next ? true : finish_walk(walk, VARVE_OK);
}
