/* Linking and unlinking: edits of one reference, made in place where the entity has the component. */
#include "core/links/reference_index.h"
#include "core/world/commands.h"
#include "core/world/edit.h"
#include "storage/types/assign.h"
#include "storage/types/owned.h"

/* The arguments of a link, once its component is known to suit. */
typedef struct new_link {
    const varve_type *type;
    varve_sole_reference sole;
    varve_entity target;
    const void *edge;
} new_link;

static varve_status check_link(const varve_world *world, varve_host *host, varve_component component,
                               new_link *wanted) {
    const varve_status status = varve_check_references(world, host, component);
    if (status != VARVE_OK) {
        return status;
    }
    wanted->type = varve_type_of(&world->storage, component);
    wanted->sole = varve_sole_reference_of(wanted->type);
    if (wanted->sole.count > 1) {
        return VARVE_FAIL(
            host, VARVE_ERR_ARGUMENT,
            "cannot link through '%s', which has several references: write the one that you mean",
            wanted->type->desc.name);
    }
    if (wanted->edge && wanted->sole.list && wanted->sole.list->item_kind != VARVE_STRUCT) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "cannot link with an edge's data: the list in '%s' has only entities",
                          wanted->type->desc.name);
    }
    return VARVE_OK;
}

/* ---- In one value ---- */

static varve_place list_in(const new_link *wanted, const void *value) {
    const varve_field *list = wanted->sole.list;
    return (varve_place){list, (char *)value + wanted->sole.list_offset, list->size, 1, VARVE_LIST};
}

/* The index of the list's first item with the target, or else its count. */
static size_t find_item(const new_link *wanted, const varve_place *list) {
    const varve_list items = varve_place_list(list);
    size_t at = 0;
    while (at < items.count && varve_entity_in(items.items, at * list->field->item_size +
                                                                wanted->sole.offset) != wanted->target) {
        at++;
    }
    return at;
}

/* Gives a list an item at this index, in place of any that is there. False if memory runs out. */
static bool put_item(const new_link *wanted, const varve_place *list, size_t at) {
    const varve_allocator *allocator = &wanted->type->allocator;
    const bool is_new = at == varve_place_part_count(list);
    if (!list->field->list_adapter) {
        return varve_place_splice(list, allocator, at, !is_new, wanted->edge, 1);
    }
    if (is_new && !varve_place_splice(list, allocator, at, 0, NULL, 1)) {
        return false;
    }
    const varve_place item = varve_place_part(list, at),
                      edge = varve_item_place(list->field, wanted->edge, 0);
    const bool is_put = !wanted->edge || varve_place_assign(&item, &edge);
    if (!is_put && is_new) {
        varve_place_splice(list, allocator, at, 1, NULL, 0);
    }
    return is_put;
}

/* Stores the target, and in a list the edge too. */
static varve_status put_link(varve_host *host, const new_link *wanted, void *value) {
    if (wanted->sole.list) {
        const varve_place list = list_in(wanted, value);
        const size_t limit = varve_list_limit(list.field), found = find_item(wanted, &list);
        const size_t at = limit == 1 ? 0 : found; /* an optional reference is replaced, as a single one is */
        if (at == limit) {
            return VARVE_FAIL(host, VARVE_ERR_LIMIT, "cannot link: the list in '%s' is full, at %zu items",
                              wanted->type->desc.name, limit);
        }
        if (!put_item(wanted, &list, at)) {
            return VARVE_FAIL(host, VARVE_ERR_MEMORY, "out of memory for a link in '%s'",
                              wanted->type->desc.name);
        }
        value = varve_place_part(&list, at).data;
    }
    memcpy((char *)value + wanted->sole.offset, &wanted->target, sizeof wanted->target);
    return VARVE_OK;
}

/* ---- In a new value ---- */

/* A value of its own that has the link. */
typedef struct draft {
    varve_memory memory;
    const new_link *wanted;
    void *value;
} draft;

/* Whether the draft takes over the caller's edge, which is then a whole value that cannot be copied. */
static bool takes_edge(const new_link *wanted) {
    return wanted->edge && !wanted->sole.list && varve_type_is_move_only(wanted->type);
}

/* `is_taken` says that the value has been moved out of the draft. */
static void end_draft(draft *made, bool is_taken) {
    const varve_type *type = made->wanted->type;
    if (!is_taken && takes_edge(made->wanted)) {
        varve_type_relocate(type, (void *)made->wanted->edge, made->value, 1);
    } else if (!is_taken) {
        varve_type_destroy(made->memory.host, type, made->value, 1);
    }
    varve_release_aligned(&made->memory, made->value, type->desc.size, type->desc.align);
}

/* Starts from a copy of `present`, or if that is NULL from the initial value. A failure leaves nothing to
 * end. */
static varve_status begin_draft(draft *made, varve_host *host, const new_link *wanted, const void *present) {
    const varve_type *type = wanted->type;
    *made = (draft){.memory = {.allocator = type->allocator, .host = host}, .wanted = wanted};
    if (!(made->value = varve_allocate_aligned(&made->memory, type->desc.size, type->desc.align, "a link"))) {
        return VARVE_ERR_MEMORY;
    }
    const void *source = wanted->sole.list ? present : wanted->edge;
    varve_status status = !source ? varve_type_construct(host, type, made->value, 1)
                          : varve_type_copy(host, type, made->value, source, 1) ? VARVE_OK
                                                                                : VARVE_ERR_MEMORY;
    const bool is_made = status == VARVE_OK;
    if (!is_made || (status = put_link(host, wanted, made->value)) != VARVE_OK) {
        end_draft(made, !is_made);
    }
    return status;
}

static varve_status link_by_draft(varve_world *world, varve_entity entity, const new_link *wanted,
                                  const void *present) {
    draft made;
    varve_status status = begin_draft(&made, varve_world_host(world), wanted, present);
    if (status == VARVE_OK) {
        const varve_value value = {{wanted->type->id}, made.value};
        status = varve_world_edit(
            world, entity, &(varve_edit){.set = &value, .set_count = 1, .stage_flags = VARVE_STAGE_MOVE});
        end_draft(&made, varve_took_effect(status));
    }
    return status;
}

/* ---- Calls ---- */

static varve_status begin(varve_world *world, varve_entity entity, varve_component component,
                          const char *action) {
    varve_status status = varve_world_begin_local(world, action, component);
    if (status != VARVE_OK ||
        (status = varve_check_references(world, varve_world_host(world), component)) != VARVE_OK) {
        return status;
    }
    return varve_world_check_entity(world, entity);
}

/* Ends a call that has written a value in place, or has failed to. */
static varve_status end_set(varve_world *world, varve_transitions *transitions, varve_entity entity,
                            varve_component component, varve_status status) {
    if (status == VARVE_OK) {
        varve_notify(world, VARVE_ON_SET, entity, component.id);
        varve_transitions_announce(world, transitions, VARVE_ON_ENTER);
    }
    return varve_world_end(world, status);
}

varve_status varve_link(varve_world *world, varve_entity entity, varve_component component,
                        varve_entity target, const void *edge) {
    new_link wanted = {.target = target, .edge = edge};
    varve_status status = begin(world, entity, component, "link entities");
    if (status != VARVE_OK || (status = varve_world_check_entity(world, target)) != VARVE_OK ||
        (status = check_link(world, varve_world_host(world), component, &wanted)) != VARVE_OK) {
        return status;
    }
    if (!edge && varve_refers_to(world, entity, component, target)) {
        return VARVE_OK;
    }
    /* An item with adapters is assigned field by field, which could fail half way. */
    const void *present = varve_get(world, entity, component);
    if (!present || (edge && (!wanted.sole.list ||
                              (wanted.sole.list->list_adapter && !varve_type_is_move_only(wanted.type))))) {
        return link_by_draft(world, entity, &wanted, present);
    }
    varve_transitions transitions = {0};
    if (!varve_transitions_add(world, &transitions, VARVE_ON_SET, entity, component.id)) {
        return varve_world_end(world, VARVE_ERR_MEMORY);
    }
    varve_transitions_announce(world, &transitions, VARVE_ON_LEAVE);
    status = put_link(varve_world_host(world), &wanted, varve_get_mut(world, entity, component));
    return end_set(world, &transitions, entity, component, status);
}

varve_status varve_unlink(varve_world *world, varve_entity entity, varve_component component,
                          varve_entity target) {
    const varve_status status = begin(world, entity, component, "unlink entities");
    if (status != VARVE_OK || !varve_refers_to(world, entity, component, target)) {
        return status;
    }
    const varve_type *type = varve_type_of(&world->storage, component);
    const varve_reference_filter filter = varve_references_to(&target, VARVE_ALL_POLICIES);
    varve_transitions transitions = {0};
    if (!varve_references_reserve_clear(type, (void *)varve_get(world, entity, component), &filter)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MEMORY, "out of memory to unlink in '%s'",
                          type->desc.name);
    }
    if (!varve_transitions_add(world, &transitions, VARVE_ON_SET, entity, component.id)) {
        return varve_world_end(world, VARVE_ERR_MEMORY);
    }
    varve_transitions_announce(world, &transitions, VARVE_ON_LEAVE);
    varve_references_clear(type, varve_get_mut(world, entity, component), &filter);
    return end_set(world, &transitions, entity, component, VARVE_OK);
}

/* ---- Deferred. A request holds an edge inside a draft, so that the buffer copies and resolves it. ---- */

static varve_status apply_link(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    const varve_component component = request->components[0];
    new_link wanted = {.target = request->relative};
    (void)outcome;
    if (request->value_count == 0) {
        return varve_link(world, request->entity, component, wanted.target, NULL);
    }
    varve_status status = check_link(world, varve_world_host(world), component, &wanted);
    if (status != VARVE_OK) {
        return status;
    }
    void *value = (void *)request->values[0].data;
    if (!wanted.sole.list) {
        return varve_link(world, request->entity, component, wanted.target, value);
    }
    const varve_place list = list_in(&wanted, value);
    status = varve_link(world, request->entity, component, wanted.target,
                        varve_place_part(&list, find_item(&wanted, &list)).data);
    if (varve_took_effect(status) && varve_type_is_move_only(wanted.type)) {
        varve_commands_drop_value(*(varve_commands *const *)request->data, request->values[0]);
    }
    return status;
}

varve_status varve_defer_link(varve_commands *commands, varve_entity entity, varve_component component,
                              varve_entity target, const void *edge) {
    new_link wanted = {.target = target, .edge = edge};
    varve_status status =
        commands ? check_link(commands->world, &commands->host, component, &wanted) : VARVE_ERR_ARGUMENT;
    if (status != VARVE_OK) {
        return status;
    }
    if (!target) {
        return VARVE_FAIL(&commands->host, VARVE_ERR_STALE,
                          "cannot link to the null entity: use varve_defer_unlink");
    }
    varve_request request = {.apply = apply_link,
                             .entity = entity,
                             .needs_entity = true,
                             .relative = target,
                             .components = &component,
                             .component_count = 1,
                             .data = &commands,
                             .data_size = sizeof(varve_commands *)};
    draft made;
    if (!edge || (status = begin_draft(&made, &commands->host, &wanted, NULL)) != VARVE_OK) {
        return edge ? status : varve_defer_request(commands, &request);
    }
    request.values = &(varve_value){component, made.value};
    request.value_count = 1;
    status = varve_defer_request(commands, &request);
    end_draft(&made, status == VARVE_OK && varve_type_is_move_only(wanted.type));
    return status;
}

static varve_status apply_unlink(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    (void)outcome;
    return varve_unlink(world, request->entity, request->components[0],
                        request->relative ? request->relative : *(const varve_entity *)request->data);
}

varve_status varve_defer_unlink(varve_commands *commands, varve_entity entity, varve_component component,
                                varve_entity target) {
    const varve_status status =
        commands ? varve_check_references(commands->world, &commands->host, component) : VARVE_ERR_ARGUMENT;
    /* A `relative` must be alive, which this target need not be. Only a placeholder has to go that way. */
    return status != VARVE_OK
               ? status
               : varve_defer_request(commands,
                                     &(varve_request){.apply = apply_unlink,
                                                      .entity = entity,
                                                      .needs_entity = true,
                                                      .relative = varve_is_placeholder(target) ? target : 0,
                                                      .components = &component,
                                                      .component_count = 1,
                                                      .data = &target,
                                                      .data_size = sizeof target});
}
