/* A level has no entity of a named prefab, so a field that refers to one refers to a stub in its place. */
#include "core/world/lifecycle.h"
#include "serialize/prefab/keys.h"
#include "serialize/prefab/update.h"

typedef struct redirection {
    varve_linker *linker;
    varve_map targets; /* by stub */
    bool is_needed;    /* in the value at hand */
    varve_type_list types;
} redirection;

/* What a stub stands for, or 0. */
static varve_entity find_target(varve_linker *linker, const varve_stub *stub) {
    const varve_entity prefab = varve_find_prefab(linker, varve_text_of(stub->prefab));
    const varve_id key = varve_id_from_text(stub->part.text);
    varve_entity target = prefab;
    while (key && target && (target == prefab || varve_key_of(linker, prefab, target) != key)) {
        target = varve_draft_next_below(&linker->draft, prefab, target);
    }
    return target;
}

static varve_entity probe(varve_entity entity, void *user) {
    redirection *work = user;
    work->is_needed |= varve_draft_recall(&work->targets, entity) != NULL;
    return entity;
}

static varve_entity redirect(varve_entity entity, void *user) {
    const varve_entity *target = varve_draft_recall(&((redirection *)user)->targets, entity);
    return target ? *target : entity;
}

static bool is_needed(redirection *work, const varve_type *type, const void *value) {
    work->is_needed = false;
    if (value && type->shape.has_entities) {
        varve_shape_remap(&type->shape, (void *)value, 1, probe, work);
    }
    return work->is_needed;
}

/* A root of 0 is the whole world. */
static void redirect_subtree(redirection *work, varve_entity root) {
    varve_world *world = work->linker->world;
    for (varve_walk walk = varve_walk_from(world, root); varve_walk_next(&walk);) {
        varve_draft_list_types(&work->linker->draft, walk.entity, &work->types);
        for (size_t i = 0; i < work->types.count; i++) {
            const varve_type *type = work->types.items[i];
            if (is_needed(work, type, varve_present_value(world, walk.entity, type))) {
                varve_shape_remap(&type->shape,
                                  varve_get_mut(world, walk.entity, (varve_component){type->id}), 1, redirect,
                                  work);
            }
        }
    }
}

static void redirect_resources(redirection *work) {
    varve_world *world = work->linker->world;
    for (varve_component each = {0}; (each = varve_next_component(world, each)).id;) {
        const varve_type *type = varve_type_of(&world->storage, each);
        if (is_needed(work, type, varve_resource(world, each))) {
            varve_shape_remap(&type->shape, varve_resource_mut(world, each), 1, redirect, work);
        }
    }
}

static bool has_arrived(const varve_entity *arrived, size_t count, varve_entity root) {
    for (size_t i = count; i-- > 0;) {
        if (arrived[i] == root) {
            return true;
        }
    }
    return false;
}

static void destroy_stub(varve_linker *linker, varve_entity stub, bool is_announced) {
    varve_deaths deaths = {0};
    varve_storage_release_reserved(&linker->world->storage);
    if (varve_is_alive(linker->world, stub) && varve_linker_ok(linker) &&
        varve_linker_check(linker, varve_deaths_collect_subtree(linker->world, &deaths, stub))) {
        if (is_announced) {
            varve_deaths_announce(linker->world, &deaths);
        }
        varve_deaths_release(linker->world, &deaths);
    }
}

void varve_redirect_references(varve_linker *linker, const varve_entity *arrived, size_t count) {
    redirection work = {.linker = linker};
    const varve_entity_list stubs = varve_linker_holders(linker, VARVE_STUB_TYPE);
    bool has_older = false; /* one that was waiting for its prefab, and may be referred to from anywhere */
    for (size_t i = 0; i < stubs.count; i++) {
        const varve_stub *stub = varve_linker_own(linker, stubs.items[i], VARVE_STUB_TYPE);
        const varve_entity target = stub->reference && !varve_first_child(linker->world, stubs.items[i])
                                        ? find_target(linker, stub)
                                        : 0;
        varve_entity *filed =
            target ? varve_draft_remember(&linker->draft, &work.targets, stubs.items[i], sizeof *filed)
                   : NULL;
        if (filed) {
            *filed = target;
            has_older |= !has_arrived(arrived, count, stubs.items[i]);
        }
    }
    if (work.targets.count == 0) {
        return;
    }
    for (size_t i = 0; i < (has_older ? 1 : count); i++) {
        redirect_subtree(&work, has_older ? 0 : arrived[i]);
    }
    redirect_resources(&work);
    for (size_t i = 0; i < stubs.count; i++) {
        if (varve_draft_recall(&work.targets, stubs.items[i])) {
            destroy_stub(linker, stubs.items[i], !has_arrived(arrived, count, stubs.items[i]));
        }
    }
}
