#include "core/world/hierarchy.h"

#include "storage/link_ticks.h"

/* ---- Changing links ---- */

static varve_links *links_mut(varve_index *index, uint32_t slot) {
    varve_index_page *page = varve_index_page_of(index, slot);
    varve_index_mark_links(index, page, (uint64_t)1 << varve_group_of(slot));
    return &page->links[slot % VARVE_PAGE_SLOTS];
}

static void tell_scene(varve_world *world, uint32_t slot) {
    if (VARVE_UNLIKELY(world->scene_hooks)) {
        world->scene_hooks->relinked(world, varve_handle_at(&world->storage.index, slot));
    }
}

void varve_hierarchy_unlink(varve_world *world, uint32_t slot) {
    varve_index *index = &world->storage.index;
    const varve_links old = *varve_links_of(index, slot);
    if (!old.parent) {
        return;
    }
    const uint32_t first = varve_links_of(index, old.parent)->first_child;
    links_mut(index, old.next ? old.next : first)->previous = old.previous;
    if (slot == first) {
        links_mut(index, old.parent)->first_child = old.next;
    } else {
        links_mut(index, old.previous)->next = old.next;
    }
    *links_mut(index, slot) = (varve_links){.first_child = old.first_child};
    varve_index_stamp_parent(index, slot);
    world->links_version++;
    tell_scene(world, slot);
}

void varve_hierarchy_link(varve_world *world, uint32_t slot, uint32_t parent, uint32_t before) {
    varve_index *index = &world->storage.index;
    const uint32_t first = varve_links_of(index, parent)->first_child;
    varve_links *links = links_mut(index, slot);
    varve_links *follower = first ? links_mut(index, before ? before : first) : links;
    const uint32_t previous = first ? follower->previous : slot;
    links->parent = parent;
    links->next = before;
    links->previous = previous;
    follower->previous = slot;
    if (before == first) {
        links_mut(index, parent)->first_child = slot;
    } else {
        links_mut(index, previous)->next = slot;
    }
    varve_index_stamp_parent(index, slot);
    world->links_version++;
    tell_scene(world, slot);
}

bool varve_hierarchy_contains(const varve_index *index, uint32_t root, uint32_t slot) {
    /* Were it inside, it would reach the root in fewer steps than the subtree has entities. */
    for (uint32_t below = root; slot && below; below = varve_next_below(index, root, below)) {
        if (slot == root) {
            return true;
        }
        slot = varve_links_of(index, slot)->parent;
    }
    return false;
}

static varve_status reparent(varve_world *world, varve_entity child, varve_entity parent, uint32_t before) {
    varve_storage *storage = &world->storage;
    const uint32_t slot = varve_slot(child);
    if (parent && varve_hierarchy_contains(&storage->index, slot, varve_slot(parent))) {
        return VARVE_FAIL(&storage->host, VARVE_ERR_CYCLE,
                          VARVE_ENTITY_FORMAT " cannot go under " VARVE_ENTITY_FORMAT
                                              ": that would be a cycle, making it its own ancestor",
                          VARVE_ENTITY_PARTS(child), VARVE_ENTITY_PARTS(parent));
    }
    if (parent &&
        !(varve_index_open_links(&storage->contents, &storage->index, slot >> VARVE_PAGE_SLOT_BITS) &&
          varve_index_open_links(&storage->contents, &storage->index,
                                 varve_slot(parent) >> VARVE_PAGE_SLOT_BITS))) {
        return VARVE_ERR_MEMORY;
    }
    varve_hierarchy_unlink(world, slot);
    if (parent) {
        varve_hierarchy_link(world, slot, varve_slot(parent), before);
    }
    return world->scene_hooks ? varve_world_end(world, VARVE_OK) : VARVE_OK;
}

varve_status varve_set_parent(varve_world *world, varve_entity child, varve_entity parent) {
    varve_status status = varve_world_begin(world, "set a parent");
    status = status == VARVE_OK ? varve_world_check_entity(world, child) : status;
    status = status == VARVE_OK && parent ? varve_world_check_entity(world, parent) : status;
    return status == VARVE_OK ? reparent(world, child, parent, 0) : status;
}

varve_status varve_insert_before(varve_world *world, varve_entity child, varve_entity sibling) {
    varve_status status = varve_world_begin(world, "set a parent");
    status = status == VARVE_OK ? varve_world_check_entity(world, child) : status;
    if (status != VARVE_OK || (status = varve_world_check_entity(world, sibling)) != VARVE_OK) {
        return status;
    }
    const varve_entity parent = varve_parent(world, sibling);
    if (!parent) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          VARVE_ENTITY_FORMAT " is a root, and roots have no order to insert in",
                          VARVE_ENTITY_PARTS(sibling));
    }
    return child == sibling ? VARVE_OK : reparent(world, child, parent, varve_slot(sibling));
}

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

/* The next entity under the walk's present root. At the end it is 0, and *root is that root. */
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

/* ---- Validation ---- */

/* Whether the children of a slot lead back to it and to each other. Counts them, up to a bound. */
static bool check_children(const varve_world *world, uint32_t slot, size_t *children) {
    const varve_index *index = &world->storage.index;
    const uint32_t first = varve_links_of(index, slot)->first_child;
    uint32_t last = 0;
    for (uint32_t child = first; child; last = child, child = varve_links_of(index, child)->next) {
        if (!varve_entity_at(world, child) || varve_links_of(index, child)->parent != slot ||
            (last && varve_links_of(index, child)->previous != last) || ++*children > index->count) {
            return false;
        }
    }
    return !first || varve_links_of(index, first)->previous == last;
}

varve_status varve_hierarchy_validate(varve_world *world) {
    const varve_index *index = &world->storage.index;
    size_t with_parent = 0, children = 0, reached = 0;
    bool sound = true;
    for (uint32_t page = 0; page < index->head->page_count; page++) {
        for (uint32_t i = 0; sound && index->pages[page].links && i < VARVE_PAGE_SLOTS; i++) {
            const uint32_t slot = page << VARVE_PAGE_SLOT_BITS | i;
            const varve_links *links = &index->pages[page].links[i];
            with_parent += links->parent != 0;
            sound = links->parent || !(links->next | links->previous);
            if (sound && (links->parent | links->first_child)) {
                sound = varve_entity_at(world, slot) && check_children(world, slot, &children);
            }
        }
    }
    /* What hangs under no root is in a cycle. */
    for (varve_walk walk = varve_walk_from(world, 0); sound && with_parent > 0 && varve_walk_next(&walk);) {
        reached += walk.depth > 0;
    }
    if (!sound || children != with_parent || reached != with_parent) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISMATCH,
                          "the hierarchy is corrupt: its links do not form ordered trees");
    }
    return VARVE_OK;
}
