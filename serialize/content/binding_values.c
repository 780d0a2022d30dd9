/* Stages a column's values: converts each one, runs its migrate callback, and copies what it owns. */
#include "core/frame/events.h"
#include "serialize/content/binding.h"
#include "serialize/content/library_types.h"
#include "storage/types/owned.h"

#include <assert.h>
#include <stdio.h>

static varve_status refuse_value(const varve_binder *binder, const varve_binding *binding,
                                 const uint32_t *number, varve_status status, const char *cause) {
    char owner[32] = "";
    if (number) {
        snprintf(owner, sizeof owner, " of entity %" PRIu32, *number);
    }
    return VARVE_FAIL(varve_world_host(binder->world), status, "cannot load component '%.60s'%s: %s",
                      binding->to->desc.name, owner, cause);
}

/* Returns the old value for a migrate callback, with the program's initial value in its omitted fields, as
 * JSON that is read with the game has it. NULL after reporting. */
static const char *fill_omissions(varve_binder *binder, varve_binding *binding, const varve_omitted *saved) {
    const varve_workspace space = {binder->space.memory, &binder->value_arena, &binder->allowance};
    const size_t size = binding->from->desc.size;
    if (!binding->old_initial) {
        void *initial = varve_binder_take(binder, 1, size);
        if (!initial || varve_convert_initial(&binder->space, binding->from, memset(initial, 0, size),
                                              binding->to) != VARVE_OK) {
            return NULL;
        }
        binding->old_initial = initial;
    }
    char *filled = varve_workspace_take(&space, 1, size, VARVE_PLAIN_ALIGN);
    if (filled) {
        varve_omitted_copy(saved, memcpy(filled, binding->old_initial, size), saved->value, size);
    }
    return filled;
}

/* Converts and migrates one value. If its type converts in place, it has been constructed. Otherwise it is
 * uninitialised, and the result borrows its strings and lists. */
static varve_status make_value(varve_binder *binder, varve_binding *binding, char *value, varve_omitted saved,
                               const uint32_t *number) {
    const varve_component_desc *desc = &binding->to->desc;
    const varve_workspace space = {binder->space.memory, &binder->value_arena, &binder->allowance};
    varve_error misfit;
    if (varve_converts_in_place(binding->to)) {
        const varve_place place = varve_shape_place(&binding->to->shape, value, 0);
        varve_place_null_references(&place);
    } else {
        memcpy(value, binding->initial, desc->size);
    }
    const varve_status status = varve_convert_given(&binding->conversion, &space, value, &saved, &misfit);
    if (status != VARVE_OK) {
        return status;
    }
    varve_migration migration = {&binding->conversion.from->desc, saved.value, value,
                                 misfit.status == VARVE_OK};
    if (varve_binding_migrates(binding)) {
        if (saved.count > 0 && !binding->from->desc.initial &&
            !(migration.old_value = fill_omissions(binder, binding, &saved))) {
            return varve_workspace_status(&binder->space);
        }
        varve_host_enter(varve_world_host(binder->world));
        const bool migrated = desc->migrate(&migration, desc->user);
        varve_host_leave(varve_world_host(binder->world));
        if (!migrated) {
            return refuse_value(binder, binding, number, VARVE_ERR_MISMATCH,
                                "its migrate callback refused the value");
        }
    }
    if (misfit.status != VARVE_OK && !migration.fits) {
        return refuse_value(binder, binding, number, misfit.status, misfit.message);
    }
    return VARVE_OK;
}

/* Adds an event to a queue that owns its events through their hooks. `room` is for a shallow copy. */
static varve_status add_hooked_event(varve_binder *binder, varve_binding *binding, varve_list *events,
                                     char *room, varve_omitted saved, const uint32_t *number) {
    varve_host *host = varve_world_host(binder->world);
    const varve_type *type = binding->to;
    if (!varve_converts_in_place(type)) {
        const varve_status status = make_value(binder, binding, room, saved, number);
        return status == VARVE_OK ? varve_event_list_append(host, type, events, room, 1) : status;
    }
    const varve_status status = varve_event_list_append(host, type, events, NULL, 1);
    return status == VARVE_OK
               ? make_value(binder, binding, (char *)events->items + (events->count - 1) * type->desc.size,
                            saved, number)
               : status;
}

/* Makes a queue from a copy that has no events, and then each event by itself. */
static varve_status make_queue(varve_binder *binder, varve_binding *binding, char *value, varve_omitted saved,
                               const uint32_t *number) {
    const varve_workspace space = {binder->space.memory, &binder->value_arena, &binder->allowance};
    const varve_component_desc *to = &binding->events->to->desc, *from = &binding->events->from->desc;
    const size_t offset = varve_queued_field(binding->from)->offset;
    varve_list old;
    memcpy(&old, saved.value + offset, sizeof old);
    char *emptied = varve_workspace_take(&space, 1, binding->from->desc.size, 1);
    char *events = emptied ? varve_workspace_take_values(&space, old.count, to->size,
                                                         varve_declared_size_of(to), to->align)
                           : NULL;
    if (!events) {
        return varve_workspace_status(&binder->space);
    }
    saved.value = memcpy(emptied, saved.value, binding->from->desc.size);
    memset(emptied + offset, 0, sizeof old);
    varve_status status = make_value(binder, binding, value, saved, number);
    varve_list *list = &((varve_queue *)(void *)value)->events;
    for (size_t i = 0; status == VARVE_OK && i < old.count; i++) {
        const varve_omitted event = {.value = (const char *)old.items + i * from->size};
        status = binding->to->event
                     ? add_hooked_event(binder, binding->events, list, events, event, number)
                     : make_value(binder, binding->events, events + i * to->size, event, number);
    }
    if (!binding->to->event) {
        *list = (varve_list){events, old.count, 0};
    }
    return status;
}

static varve_status make_row(varve_binder *binder, const varve_bound_column *column, size_t row,
                             const uint32_t *number, char *value) {
    varve_binding *binding = column->binding;
    varve_omitted saved = {.value = column->values + row * binding->conversion.from->desc.size};
    if (binder->with_omissions && column->saved) {
        varve_host *host = varve_world_host(binder->world);
        saved = varve_omitted_in(binder->with_omissions, &column->saved->desc,
                                 number ? *number : VARVE_OWNER_RESOURCE, saved.value);
        /* A stand-in has no initial value, and the next save would write its zeros. */
        if (binding == &binder->pairs[column->saved->id].stand_in &&
            varve_omitted_refuse(&saved, host) != VARVE_OK) {
            return VARVE_FAIL(host, VARVE_ERR_MISSING, "cannot keep an unknown component: %s",
                              host->error.message);
        }
    }
    return (binding->events ? make_queue : make_value)(binder, binding, value, saved, number);
}

varve_status varve_binder_stage(varve_binder *binder, varve_bound_column *column, size_t rows,
                                const uint32_t *numbers) {
    varve_binding *binding = column->binding;
    const varve_type *type = binding->to;
    assert(type);
    const size_t size = type->desc.size;
    const bool is_in_place = varve_converts_in_place(type);
    const bool is_copied = type->owns && !varve_type_is_move_only(type) && !is_in_place;
    const bool is_ready = varve_conversion_is_copy(&binding->conversion) && !is_copied && !is_in_place &&
                          !binder->with_omissions;
    if (!varve_binding_migrates(binding) && (size == 0 || is_ready)) {
        return VARVE_OK;
    }
    if (varve_allowance_claim(&binder->allowance, binder->space.memory->host, rows,
                              varve_claimed_size(column), "values") != VARVE_OK) {
        return VARVE_ERR_LIMIT;
    }
    char *values = varve_binder_take_unclaimed(binder, rows + is_copied, size, type->desc.align);
    if (!values ||
        !VARVE_RESERVE(binder->space.memory, &binder->copies, binder->copies.count + 1, "loading content")) {
        return varve_workspace_status(&binder->space);
    }
    VARVE_APPEND(&binder->copies, (varve_staged){type, values, size, 0});
    varve_staged *staged = &binder->copies.items[binder->copies.count - 1];
    for (size_t row = 0; row < rows; row++) {
        char *made = values + (is_copied ? rows : row) * size;
        varve_arena_reset(&binder->value_arena);
        varve_status status = varve_type_construct(varve_world_host(binder->world), type, made, is_in_place);
        staged->copies += is_in_place && status == VARVE_OK;
        if (status != VARVE_OK ||
            (status = make_row(binder, column, row, numbers ? &numbers[row] : NULL, made)) != VARVE_OK) {
            return status;
        }
        if (is_copied &&
            !varve_type_copy(varve_world_host(binder->world), type, values + row * size, made, 1)) {
            return VARVE_ERR_MEMORY;
        }
        /* A move-only value owns something only if the callback gave it that. */
        staged->copies += !is_in_place && (is_copied || varve_binding_migrates(binding));
    }
    column->values = values;
    return VARVE_OK;
}
