#include "core/scene/detach.h"

#include "core/scene/scene.h"
#include "core/world/commands.h"
#include "core/world/edit.h"

/* ---- Twins ---- */

varve_component varve_detached_register(varve_world *world, varve_component component) {
    varve_component twin;
    while (!(twin = varve_detached_type(world, component)).id) {
        varve_component top = component; /* the topmost base that has no twin yet */
        while (varve_base_of(world, top).id && !varve_detached_type(world, varve_base_of(world, top)).id) {
            top = varve_base_of(world, top);
        }
        const varve_component made =
            varve_register_prefixed(world, VARVE_DETACHED_PREFIX, *varve_describe(world, top));
        if (!made.id) {
            break;
        }
        varve_type_share_lease(varve_type_of(&world->storage, made), varve_type_of(&world->storage, top));
    }
    return twin;
}

const void *varve_detached(const varve_world *world, varve_entity entity, varve_component component) {
    return varve_get(world, entity, varve_detached_type(world, component));
}

/* ---- Moving values ---- */

static varve_component topmost_base(const varve_world *world, varve_component component) {
    for (varve_component base; (base = varve_base_of(world, component)).id;) {
        component = base;
    }
    return component;
}

/* A file or the program may have given a twin's name to another type. */
static varve_status check_twins(varve_world *world, varve_component from, varve_component to) {
    const varve_type *a = varve_type_of(&world->storage, from), *b = varve_type_of(&world->storage, to);
    for (; a && b; a = a->base, b = b->base) {
        if (a->depth != b->depth || a->desc.size != b->desc.size || a->desc.align != b->desc.align ||
            a->desc.destroy != b->desc.destroy || a->desc.relocate != b->desc.relocate ||
            varve_shape_difference(&a->shape, &b->shape)) {
            return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISMATCH,
                              "cannot move a value from '%s' to '%s': their layouts, hooks or bases differ",
                              a->desc.name, b->desc.name);
        }
    }
    return VARVE_OK;
}

/* Moves the values of a member and its bases to another member and its bases, in one whole call. */
static varve_status move_values(varve_world *world, varve_entity entity, varve_component from,
                                varve_component to) {
    const varve_status status = check_twins(world, from, to);
    if (status != VARVE_OK) {
        return varve_world_end(world, status);
    }
    size_t count = 0;
    for (varve_component each = from; each.id; each = varve_base_of(world, each)) {
        count++;
    }
    varve_value *set = varve_world_scratch(world, count, sizeof *set);
    varve_component *remove = varve_world_scratch(world, count, sizeof *remove);
    bool reserved = set && remove;
    for (size_t i = 0; reserved && i < count; i++) {
        const varve_component_desc *type = varve_describe(world, from);
        remove[i] = from;
        set[count - 1 - i] =
            (varve_value){to, varve_arena_array(&world->storage.memory, &world->scratch, 1, type->size,
                                                type->align, "a detached value")};
        reserved = set[count - 1 - i].data;
        from = varve_base_of(world, from);
        to = varve_base_of(world, to);
    }
    const varve_edit edit = {.set = set,
                             .set_count = count,
                             .remove = remove,
                             .remove_count = count,
                             .stage_flags = VARVE_STAGE_MOVE,
                             .hands_over = true};
    return reserved ? varve_world_edit(world, entity, &edit) : varve_world_end(world, VARVE_ERR_MEMORY);
}

/* Whether the entity has any component of the type's group. */
static bool holds_group(const varve_world *world, varve_entity entity, varve_component component) {
    return varve_has(world, entity, topmost_base(world, component));
}

static bool holds_detached_group(const varve_world *world, varve_entity entity, varve_component component) {
    return varve_detached(world, entity, topmost_base(world, component));
}

static varve_status begin_call(varve_world *world, varve_entity entity, varve_component component,
                               const char *action) {
    varve_status status = varve_world_begin(world, action);
    if (status != VARVE_OK || (status = varve_world_check_entity(world, entity)) != VARVE_OK) {
        return status;
    }
    return varve_scene_check_ordinary(world, component, "be detached");
}

varve_status varve_detach(varve_world *world, varve_entity entity, varve_component component) {
    const varve_status status = begin_call(world, entity, component, "detach a component");
    if (status != VARVE_OK) {
        return status;
    }
    if (!varve_has(world, entity, component)) {
        return varve_world_report_missing(world, entity, component);
    }
    if (holds_detached_group(world, entity, component)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_EXISTS,
                          VARVE_ENTITY_FORMAT " has a detached '%s' already: attach or discard that first",
                          VARVE_ENTITY_PARTS(entity),
                          varve_describe(world, topmost_base(world, component))->name);
    }
    const varve_component member = varve_member_of(world, entity, component);
    const varve_component twin = varve_detached_register(world, member);
    return twin.id ? move_values(world, entity, member, twin)
                   : varve_world_end(world, varve_last_error(world)->status);
}

varve_status varve_attach(varve_world *world, varve_entity entity, varve_component component) {
    const varve_status status = begin_call(world, entity, component, "attach a component");
    if (status != VARVE_OK) {
        return status;
    }
    const varve_component twin = varve_member_of(world, entity, varve_detached_type(world, component));
    const varve_component member = twin.id
                                       ? varve_lookup(world, varve_original_name(varve_describe(world, twin)))
                                       : (varve_component){0};
    if (!member.id) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING,
                          "no component '%s' was detached from " VARVE_ENTITY_FORMAT
                          ": one can be attached only to the entity that it left",
                          varve_describe(world, component)->name, VARVE_ENTITY_PARTS(entity));
    }
    if (holds_group(world, entity, component)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_EXISTS,
                          "cannot attach component '%s': " VARVE_ENTITY_FORMAT " has gained another '%s'",
                          varve_describe(world, component)->name, VARVE_ENTITY_PARTS(entity),
                          varve_describe(world, topmost_base(world, component))->name);
    }
    return move_values(world, entity, twin, member);
}

varve_status varve_discard_detached(varve_world *world, varve_entity entity, varve_component component) {
    const varve_status status = begin_call(world, entity, component, "discard a detached component");
    return status == VARVE_OK && varve_detached(world, entity, component)
               ? varve_remove(world, entity, varve_detached_type(world, component))
               : status;
}

/* ---- Commands ---- */

static varve_status try_detach(varve_world *world, varve_entity entity, varve_component component,
                               bool *skipped) {
    *skipped = !varve_has(world, entity, component) || holds_detached_group(world, entity, component);
    return *skipped ? VARVE_OK : varve_detach(world, entity, component);
}

static varve_status try_attach(varve_world *world, varve_entity entity, varve_component component,
                               bool *skipped) {
    *skipped = !varve_detached(world, entity, component) || holds_group(world, entity, component);
    return *skipped ? VARVE_OK : varve_attach(world, entity, component);
}

static varve_status try_discard(varve_world *world, varve_entity entity, varve_component component,
                                bool *skipped) {
    *skipped = false;
    return varve_discard_detached(world, entity, component);
}

varve_status varve_defer_detach(varve_commands *commands, varve_entity entity, varve_component component) {
    return varve_defer_call(commands, entity, component, try_detach);
}

varve_status varve_defer_attach(varve_commands *commands, varve_entity entity, varve_component component) {
    return varve_defer_call(commands, entity, component, try_attach);
}

varve_status varve_defer_discard_detached(varve_commands *commands, varve_entity entity,
                                          varve_component component) {
    return varve_defer_call(commands, entity, component, try_discard);
}
