#include "tests/model/scene/reference.h"

actor *cast_find(cast *all, varve_entity entity) {
    FOR_ACTORS(each, all) {
        if (each->entity == entity) {
            return each;
        }
    }
    return NULL;
}

actor *cast_add(cast *all, actor newcomer) {
    CHECK(all->count < MOST_ACTORS && !cast_find(all, newcomer.entity));
    all->actors[all->count] = newcomer;
    return &all->actors[all->count++];
}

void cast_destroy(cast *all, varve_entity top) {
    cast before = *all;
    all->count = 0;
    FOR_ACTORS(each, &before) {
        if (!cast_is_under(&before, each->entity, top)) {
            cast_add(all, *each);
        }
    }
    cast_set_root(all, cast_find(all, all->root) ? all->root : 0);
}

void cast_set_root(cast *all, varve_entity root) {
    all->root = root;
    all->is_simulating &= root != 0;
}

bool cast_is_under(cast *all, varve_entity entity, varve_entity top) {
    while (entity && entity != top) {
        entity = cast_find(all, entity)->parent;
    }
    return entity != 0;
}

size_t cast_subtree_size(cast *all, varve_entity top) {
    size_t size = 0;
    FOR_ACTORS(each, all) {
        size += cast_is_under(all, each->entity, top);
    }
    return size;
}

bool cast_has_role(cast *all, role which) {
    bool found = false;
    FOR_ACTORS(each, all) {
        found |= each->has[which];
    }
    return found;
}

actor_stage cast_stage(cast *all, const actor *who) {
    for (const actor *above = who; above && !above->is_prefab; above = cast_find(all, above->parent)) {
        if (above->entity == all->root) {
            return all->is_simulating && !who->is_disabled ? SIMULATING : ADDED;
        }
    }
    return OUTSIDE;
}
