/* Stacks. Each call checks and reserves, writes every size, and only then runs the program's callbacks, so
 * that none of them sees items in two places or in none.
 *
 * No sum here can overflow: an amount is added only if it fits the room, which is a difference of two
 * numbers that are not negative. */
#include "core/links/instance_hooks.h"
#include "core/links/prefab.h"
#include "core/scene/stack_hooks.h"
#include "core/world/lifecycle.h"

/* A stack as it was when the call began. */
typedef struct stack_copy {
    varve_entity entity;
    varve_stack value;
} stack_copy;

varve_component varve_stack_component(varve_world *world) {
    static const varve_field fields[] = {VARVE_FIELD(varve_stack, size, VARVE_I64),
                                         VARVE_FIELD(varve_stack, maximum, VARVE_I64),
                                         VARVE_FIELD(varve_stack, prefab, VARVE_ENTITY)};
    static const varve_stack initial = {.size = 1};
    static const varve_component_desc desc = {.name = VARVE_STACK_NAME,
                                              .size = sizeof(varve_stack),
                                              .align = VARVE_ALIGNOF(varve_stack),
                                              .fields = fields,
                                              .field_count = sizeof fields / sizeof fields[0],
                                              .initial = &initial};
    const varve_component known = varve_stack_find(world);
    return known.id ? known : varve_register(world, &desc);
}

const varve_stack *varve_stack_of(const varve_world *world, varve_entity entity) {
    return varve_get(world, entity, varve_stack_find(world));
}

static varve_status read_stack(varve_world *world, varve_entity entity, stack_copy *found) {
    const varve_status status = varve_world_check_entity(world, entity);
    if (status != VARVE_OK) {
        return status;
    }
    const varve_stack *value = varve_stack_of(world, entity);
    if (!value) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING,
                          VARVE_ENTITY_FORMAT " is not a stack: it has no component '" VARVE_STACK_NAME "'",
                          VARVE_ENTITY_PARTS(entity));
    }
    *found = (stack_copy){entity, *value};
    return VARVE_OK;
}

/* Reads a stack, and refuses negative numbers, which a direct write or a file may have put there. */
static varve_status read_valid_stack(varve_world *world, varve_entity entity, stack_copy *found) {
    const varve_status status = read_stack(world, entity, found);
    if (status == VARVE_OK && (found->value.size < 0 || found->value.maximum < 0)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          VARVE_ENTITY_FORMAT " is an invalid stack: of size %" PRId64 " and maximum %" PRId64
                                              ", neither may be negative",
                          VARVE_ENTITY_PARTS(entity), found->value.size, found->value.maximum);
    }
    return status;
}

/* Writes a stack, and returns the change for its listeners. */
static varve_stack_change write_stack(varve_world *world, const stack_copy *old, int64_t size,
                                      int64_t maximum) {
    varve_stack *value = varve_get_mut(world, old->entity, varve_stack_find(world));
    assert(value);
    *value = (varve_stack){size, maximum, old->value.prefab};
    return (varve_stack_change){world, NULL, old->entity, old->value.size, size, old->value.maximum, maximum};
}

static varve_stack_change add_items(varve_world *world, const stack_copy *old, int64_t amount) {
    assert(amount >= 0 ? old->value.size <= INT64_MAX - amount : old->value.size >= -amount);
    return write_stack(world, old, old->value.size + amount, old->value.maximum);
}

/* ---- Size and maximum ---- */

static int64_t limit_of(const varve_stack *stack) {
    return stack->maximum == VARVE_STACK_NO_MAXIMUM ? INT64_MAX : stack->maximum;
}

static int64_t room_in(const varve_stack *stack) {
    return stack->size >= 0 && stack->size < limit_of(stack) ? limit_of(stack) - stack->size : 0;
}

int64_t varve_stack_room(const varve_world *world, varve_entity stack) {
    const varve_stack *value = varve_stack_of(world, stack);
    return value ? room_in(value) : 0;
}

static varve_status check_size(varve_world *world, const stack_copy *stack, int64_t size) {
    if (size < 0) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "stack size %" PRId64 " is negative, for " VARVE_ENTITY_FORMAT, size,
                          VARVE_ENTITY_PARTS(stack->entity));
    }
    if (size > limit_of(&stack->value)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_LIMIT,
                          "stack size %" PRId64 " is above the maximum of " VARVE_ENTITY_FORMAT ", %" PRId64,
                          size, VARVE_ENTITY_PARTS(stack->entity), stack->value.maximum);
    }
    return VARVE_OK;
}

static varve_status resize(varve_world *world, const stack_copy *stack, int64_t size, int64_t maximum) {
    if (size != stack->value.size || maximum != stack->value.maximum) {
        varve_stack_tell_listeners(write_stack(world, stack, size, maximum));
    }
    return varve_world_end(world, VARVE_OK);
}

varve_status varve_stack_set_size(varve_world *world, varve_entity stack, int64_t size) {
    stack_copy old;
    varve_status status = varve_world_begin(world, "set a stack's size");
    if (status != VARVE_OK || (status = read_stack(world, stack, &old)) != VARVE_OK ||
        (status = check_size(world, &old, size)) != VARVE_OK) {
        return status;
    }
    return resize(world, &old, size, old.value.maximum);
}

varve_status varve_stack_set_maximum(varve_world *world, varve_entity stack, int64_t maximum, bool clamp) {
    stack_copy old;
    varve_status status = varve_world_begin(world, "set a stack's maximum");
    if (status != VARVE_OK || (status = read_stack(world, stack, &old)) != VARVE_OK) {
        return status;
    }
    if (maximum < 0) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "stack maximum %" PRId64 " is negative, for " VARVE_ENTITY_FORMAT, maximum,
                          VARVE_ENTITY_PARTS(stack));
    }
    const bool cuts = clamp && maximum != VARVE_STACK_NO_MAXIMUM && old.value.size > maximum;
    return resize(world, &old, cuts ? maximum : old.value.size, maximum);
}

/* ---- Merging ---- */

/* The prefab that a stack has through its link, unless it names one itself; or 0. */
static varve_entity linked_prefab(const varve_world *world, const stack_copy *stack) {
    const bool names_one = stack->value.prefab && stack->value.prefab != stack->entity;
    const varve_instance_hooks *instances = names_one ? NULL : varve_instance_hooks_of(world);
    return instances && !varve_has(world, stack->entity, VARVE_PREFAB)
               ? instances->prefab_of(world, stack->entity)
               : 0;
}

static varve_entity prefab_of(const varve_world *world, const stack_copy *stack) {
    const varve_entity linked = linked_prefab(world, stack);
    return linked ? linked : stack->value.prefab;
}

/* Errors go to `host`, which may be NULL. */
static varve_status check_compatible(const varve_world *world, varve_host *host, const stack_copy *a,
                                     const stack_copy *b) {
    if (a->entity == b->entity) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "a stack cannot merge with itself, as " VARVE_ENTITY_FORMAT " would",
                          VARVE_ENTITY_PARTS(a->entity));
    }
    const varve_entity prefab = prefab_of(world, a), other = prefab_of(world, b);
    if (!prefab || prefab != other) {
        return VARVE_FAIL(host, VARVE_ERR_MISMATCH,
                          VARVE_ENTITY_FORMAT " and " VARVE_ENTITY_FORMAT " cannot merge: %s",
                          VARVE_ENTITY_PARTS(a->entity), VARVE_ENTITY_PARTS(b->entity),
                          prefab && other ? "they are stacks of different prefabs"
                                          : "a stack with no prefab merges with none");
    }
    const varve_entity sides[] = {a->entity, b->entity};
    for (size_t i = 0; i < 2; i++) {
        const varve_component refusing_type = varve_stack_refusing_type(world, sides[i], sides[1 - i]);
        if (refusing_type.id) {
            return VARVE_FAIL(host, VARVE_ERR_MISMATCH,
                              VARVE_ENTITY_FORMAT " does not accept " VARVE_ENTITY_FORMAT
                                                  ", by the rules of '%s'",
                              VARVE_ENTITY_PARTS(sides[i]), VARVE_ENTITY_PARTS(sides[1 - i]),
                              varve_describe(world, refusing_type)->name);
        }
    }
    return VARVE_OK;
}

bool varve_stack_is_compatible(const varve_world *world, varve_entity stack, varve_entity other) {
    const varve_stack *a = varve_stack_of(world, stack), *b = varve_stack_of(world, other);
    return a && b &&
           check_compatible(world, NULL, &(stack_copy){stack, *a}, &(stack_copy){other, *b}) == VARVE_OK;
}

static varve_status check_amount(varve_world *world, const stack_copy *target, const stack_copy *source,
                                 int64_t amount) {
    varve_host *host = varve_world_host(world);
    if (amount <= 0 || amount > source->value.size) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "cannot move %" PRId64 " items from " VARVE_ENTITY_FORMAT ", a stack of %" PRId64
                          ": the amount %s",
                          amount, VARVE_ENTITY_PARTS(source->entity), source->value.size,
                          amount <= 0 ? "is not positive" : "exceeds it");
    }
    if (amount > room_in(&target->value)) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT,
                          "%" PRId64 " items do not fit " VARVE_ENTITY_FORMAT ", which has room for %" PRId64,
                          amount, VARVE_ENTITY_PARTS(target->entity), room_in(&target->value));
    }
    return VARVE_OK;
}

/* Lists all that dies with an emptied source. The items would be lost if the target were among that. */
static varve_status collect_emptied(varve_world *world, varve_deaths *emptied, varve_entity target,
                                    varve_entity source) {
    const varve_status status = varve_deaths_collect_subtree(world, emptied, source);
    if (status != VARVE_OK) {
        return status;
    }
    for (size_t i = 0; i < emptied->entities.count; i++) {
        if (emptied->entities.items[i] == target) {
            return VARVE_FAIL(varve_world_host(world), VARVE_ERR_CYCLE,
                              "cannot empty " VARVE_ENTITY_FORMAT " into " VARVE_ENTITY_FORMAT
                              ", which would be destroyed with it: that lies under it, or dies by the "
                              "clean-up policy of a reference",
                              VARVE_ENTITY_PARTS(source), VARVE_ENTITY_PARTS(target));
        }
    }
    return VARVE_OK;
}

/* With `as_fits`, it chooses the amount. */
static varve_status merge(varve_world *world, varve_stack_transfer *transfer, bool as_fits) {
    stack_copy target, source;
    varve_status status = read_valid_stack(world, transfer->target, &target);
    if (status != VARVE_OK || (status = read_valid_stack(world, transfer->source, &source)) != VARVE_OK ||
        (status = check_compatible(world, varve_world_host(world), &target, &source)) != VARVE_OK) {
        return status;
    }
    if (as_fits) {
        /* With no room at all, the whole source is what does not fit. */
        const int64_t room = room_in(&target.value);
        transfer->amount = room > 0 ? VARVE_MIN(room, source.value.size) : source.value.size;
    }
    if ((status = check_amount(world, &target, &source, transfer->amount)) != VARVE_OK) {
        return status;
    }
    varve_deaths emptied = {0};
    if (transfer->amount == source.value.size &&
        (status = collect_emptied(world, &emptied, target.entity, source.entity)) != VARVE_OK) {
        return status;
    }
    const varve_stack_change loss = add_items(world, &source, -transfer->amount);
    const varve_stack_change gain = add_items(world, &target, transfer->amount);
    varve_stack_tell_rules(*transfer);
    varve_stack_tell_listeners(loss);
    varve_stack_tell_listeners(gain);
    varve_deaths_announce(world, &emptied);
    varve_deaths_release(world, &emptied);
    return VARVE_OK;
}

static varve_status run_merge(varve_world *world, varve_stack_transfer *transfer, bool as_fits) {
    const varve_status status = varve_world_begin(world, "merge stacks");
    return status == VARVE_OK ? varve_world_end(world, merge(world, transfer, as_fits)) : status;
}

varve_status varve_stack_merge(varve_world *world, varve_entity target, varve_entity source, int64_t amount) {
    return run_merge(world, &(varve_stack_transfer){world, NULL, source, target, amount, false}, false);
}

varve_status varve_stack_fill(varve_world *world, varve_entity target, varve_entity source,
                              int64_t *moved_or_null) {
    varve_stack_transfer transfer = {.world = world, .source = source, .target = target};
    const varve_status status = run_merge(world, &transfer, true);
    if (moved_or_null) {
        *moved_or_null = varve_took_effect(status) ? transfer.amount : 0;
    }
    return status;
}

/* ---- New stacks ---- */

varve_entity varve_stack_create(varve_world *world, varve_entity prefab, varve_entity parent, int64_t size) {
    stack_copy model;
    if (varve_world_begin(world, "create a stack") != VARVE_OK ||
        read_valid_stack(world, prefab, &model) != VARVE_OK || check_size(world, &model, size) != VARVE_OK) {
        return 0;
    }
    const stack_copy made = {varve_world_instantiate(world, prefab, parent, 0),
                             {0, model.value.maximum, prefab}};
    if (made.entity) {
        const varve_stack_change gain = add_items(world, &made, size);
        varve_announce_copy(world, made.entity);
        varve_stack_tell_listeners(gain);
    }
    varve_world_end(world, made.entity ? VARVE_OK : varve_last_error(world)->status);
    return made.entity;
}

static varve_status check_split(varve_world *world, const stack_copy *source, int64_t amount) {
    varve_host *host = varve_world_host(world);
    const varve_entity prefab = prefab_of(world, source);
    if (amount <= 0 || amount >= source->value.size) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "cannot split %" PRId64 " items off " VARVE_ENTITY_FORMAT ", a stack of %" PRId64
                          ": each part needs at least one",
                          amount, VARVE_ENTITY_PARTS(source->entity), source->value.size);
    }
    if (!prefab) {
        return VARVE_FAIL(host, VARVE_ERR_MISSING, "cannot split " VARVE_ENTITY_FORMAT ": it has no prefab",
                          VARVE_ENTITY_PARTS(source->entity));
    }
    if (!varve_is_alive(world, prefab)) {
        return VARVE_FAIL(host, VARVE_ERR_STALE,
                          "cannot split " VARVE_ENTITY_FORMAT ": its prefab, " VARVE_ENTITY_FORMAT
                          ", is not alive",
                          VARVE_ENTITY_PARTS(source->entity), VARVE_ENTITY_PARTS(prefab));
    }
    return read_stack(world, prefab, &(stack_copy){0});
}

varve_entity varve_stack_split(varve_world *world, varve_entity source, int64_t amount) {
    stack_copy old;
    if (varve_world_begin(world, "split a stack") != VARVE_OK ||
        read_valid_stack(world, source, &old) != VARVE_OK || check_split(world, &old, amount) != VARVE_OK) {
        return 0;
    }
    const varve_entity linked = linked_prefab(world, &old);
    const varve_entity parent = varve_parent(world, source), next = varve_next_sibling(world, source);
    const stack_copy made = {linked ? varve_instance_hooks_of(world)->instantiate(world, linked, parent, next)
                                    : varve_world_instantiate(world, old.value.prefab, parent, next),
                             {0, old.value.maximum, linked ? 0 : old.value.prefab}};
    if (!made.entity) {
        varve_world_end(world, varve_last_error(world)->status);
        return 0;
    }
    const varve_stack_change loss = add_items(world, &old, -amount);
    const varve_stack_change gain = add_items(world, &made, amount);
    varve_stack_tell_rules((varve_stack_transfer){world, NULL, source, made.entity, amount, true});
    varve_announce_copy(world, made.entity);
    varve_stack_tell_listeners(loss);
    varve_stack_tell_listeners(gain);
    varve_world_end(world, VARVE_OK);
    return made.entity;
}
