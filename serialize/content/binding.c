#include "serialize/content/binding.h"
#include "storage/types/owned.h"

#include "core/frame/events.h"
#include "serialize/content/expansion.h"
#include "serialize/content/library_types.h"
#include "serialize/content/unknown.h"
#include "storage/chunks.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

static varve_status status_of(const varve_binder *binder) {
    return varve_workspace_status(&binder->space);
}

/* For memory whose size the program decides, and not the file. */
static void *take_unclaimed(varve_binder *binder, size_t count, size_t size, size_t align) {
    return varve_workspace_take_values(&binder->space, count, size, 0, align);
}

/* ---- Opening and closing ---- */

static int by_former_name(const void *left, const void *right) {
    const varve_type *a = *(const varve_type *const *)left, *b = *(const varve_type *const *)right;
    const int order = strcmp(a->desc.was, b->desc.was);
    return order != 0 ? order : strcmp(a->desc.name, b->desc.name);
}

varve_status varve_binder_open(varve_binder *binder, varve_world *world, size_t id_count,
                               varve_allowance allowance, const varve_file_report *report) {
    varve_storage *storage = &world->storage;
    *binder = (varve_binder){.world = world,
                             .space = {&storage->memory, &binder->arena, &binder->allowance},
                             .allowance = allowance,
                             .world_allowance = allowance,
                             .first_new_id = (uint32_t)storage->registry.count,
                             .pair_count = id_count};
    if (!varve_notes_open(&storage->memory, report, &binder->notes) ||
        !(binder->pairs = varve_workspace_take_zeroed(&binder->space, id_count, sizeof *binder->pairs))) {
        return status_of(binder);
    }
    return VARVE_OK;
}

varve_status varve_binder_expect(varve_binder *binder, const varve_component_desc *const *saved,
                                 size_t count) {
    const varve_storage *storage = &binder->world->storage;
    for (size_t i = 0; i < count; i++) {
        const varve_status status =
            varve_register_library_type(binder->world, varve_true_name(saved[i]->name));
        if (status != VARVE_OK) {
            return status;
        }
    }
    binder->renamed =
        take_unclaimed(binder, storage->registry.count, sizeof *binder->renamed, VARVE_PLAIN_ALIGN);
    if (!binder->renamed) {
        return status_of(binder);
    }
    for (size_t id = 0; id < storage->registry.count; id++) {
        const varve_type *type = storage->registry.items[id].type;
        if (type && type->desc.was) {
            binder->renamed[binder->renamed_count++] = type;
        }
    }
    qsort(binder->renamed, binder->renamed_count, sizeof *binder->renamed, by_former_name);
    return VARVE_OK;
}

void varve_binder_close(varve_binder *binder, bool committed) {
    varve_memory *memory = binder->space.memory;
    if (!committed) {
        varve_unstage(binder->world, binder->copies.items, binder->copies.count);
        varve_world_forget_types(binder->world, binder->first_new_id);
    }
    for (size_t i = 0; i < binder->saved_events.count; i++) {
        varve_type_release(memory, binder->saved_events.items[i]);
    }
    VARVE_DISCARD(memory, &binder->saved_events);
    VARVE_DISCARD(memory, &binder->copies);
    varve_arena_discard(memory, &binder->value_arena);
    varve_arena_discard(memory, &binder->arena);
}

/* ---- Choosing ---- */

static const varve_type *find_renamed(const varve_binder *binder, const char *name) {
    size_t low = 0;
    for (size_t high = binder->renamed_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (strcmp(binder->renamed[middle]->desc.was, name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < binder->renamed_count && strcmp(binder->renamed[low]->desc.was, name) == 0
               ? binder->renamed[low]
               : NULL;
}

/* Local types and switches are never saved as types, so a saved type with such a name is treated as unknown.
 */
static varve_binding_pair *pair_for(varve_binder *binder, const varve_type *saved) {
    assert(saved->id < binder->pair_count && binder->renamed);
    varve_binding_pair *pair = &binder->pairs[saved->id];
    if (!pair->known.from) {
        const char *name = varve_true_name(saved->desc.name);
        const varve_type *type = varve_storage_lookup(&binder->world->storage, name);
        type = type ? type : find_renamed(binder, name);
        pair->known.to = type && !varve_type_is_local(type) && !type->is_switch ? type : NULL;
        pair->known.from = pair->stand_in.from = saved;
    }
    return pair;
}

const varve_type *varve_binder_target(varve_binder *binder, const varve_type *saved) {
    return pair_for(binder, saved)->known.to;
}

void varve_binder_choose(varve_binder *binder, varve_bound_column *columns, size_t column_count,
                         size_t rows) {
    varve_storage *storage = &binder->world->storage;
    varve_visited_clear(storage);
    for (int exact = 1; exact >= 0; exact--) {
        for (size_t i = 0; i < column_count; i++) {
            varve_binding_pair *pair = pair_for(binder, columns[i].saved);
            const varve_type *type = pair->known.to;
            if ((type && type->name_hash == columns[i].saved->name_hash) == exact) {
                columns[i].binding =
                    type && varve_visited_insert(storage, type->id) ? &pair->known : &pair->stand_in;
                columns[i].binding->value_count += rows;
            }
        }
    }
}

/* ---- Planning ---- */

static bool note(const varve_binder *binder, varve_note_kind kind, const varve_binding *binding) {
    return varve_notes_add(binder->notes, (varve_note){kind, varve_true_name(binding->to->desc.name), NULL,
                                                       binding->value_count});
}

bool varve_binder_note_switched_on(const varve_binder *binder, const varve_bound_column *column,
                                   size_t count) {
    const char *name = varve_true_name(column->binding->to->desc.name);
    return varve_notes_add(binder->notes, (varve_note){VARVE_NOTE_SWITCHED_ON, name, NULL, count});
}

static bool is_older(const varve_binding *binding) {
    return binding->from && binding->from->desc.version < binding->to->desc.version;
}

static bool needs_migrate_callback(const varve_binding *binding) {
    return is_older(binding) && binding->to->desc.migrate;
}

static varve_status choose_initial(varve_binder *binder, varve_binding *binding) {
    const varve_type *type = binding->to;
    binding->initial = type->initial;
    if (!type->desc.initial || !type->shape.has_entities || varve_converts_in_place(type)) {
        return VARVE_OK;
    }
    void *copy = take_unclaimed(binder, 1, type->desc.size, VARVE_PLAIN_ALIGN);
    if (!copy) {
        return status_of(binder);
    }
    binding->initial = memcpy(copy, type->initial, type->desc.size);
    const varve_workspace unclaimed = {binder->space.memory, &binder->arena,
                                       &(varve_allowance){.left = UINT64_MAX}};
    return varve_convert_initial(&unclaimed, type, copy, type);
}

static varve_status match_fields(varve_binder *binder, varve_binding *binding) {
    /* A base that was not saved is converted from a type with no fields, for which any tag will do. */
    const varve_type *from =
        binding->from ? binding->from : binder->world->storage.registry.items[VARVE_PREFAB.id].type;
    const varve_plan_desc desc = {binding->to,         from, true, !binder->keeps_unsaved, binder->notes,
                                  binding->value_count};
    const varve_status status = varve_conversion_plan(&binding->conversion, &binder->space, &desc);
    return status == VARVE_OK ? choose_initial(binder, binding) : status;
}

/* The notes are the queue's, which has the event's version and fields. */
static varve_status plan_events(varve_binder *binder, varve_binding *queue) {
    const varve_type *event = varve_queued_type(binder->world, queue->to);
    const varve_field *list = event && event->desc.field_count > 0 ? varve_queued_field(queue->from) : NULL;
    if (!list) {
        return VARVE_OK;
    }
    const varve_component_desc desc = {.name = event->desc.name,
                                       .size = list->item_size,
                                       .fields = list->fields,
                                       .field_count = list->field_count,
                                       .version = queue->from->desc.version};
    varve_memory *memory = binder->space.memory;
    varve_status status = varve_allowance_claim(&binder->allowance, memory->host, 1, desc.size, "an event");
    if (status != VARVE_OK || !(queue->events = varve_binder_take(binder, 1, sizeof *queue->events)) ||
        !VARVE_RESERVE(memory, &binder->saved_events, binder->saved_events.count + 1, "loading content")) {
        return status_of(binder);
    }
    varve_type *saved = queue->from->event; /* in a reload, with the hooks that its adapters need */
    if (saved) {
        saved->references++;
    } else if ((status = varve_type_create(memory, &desc, 0, &saved)) != VARVE_OK) {
        return status;
    }
    VARVE_APPEND(&binder->saved_events, saved);
    *queue->events = (varve_binding){.from = saved, .to = event};
    status = varve_conversion_plan(
        &queue->events->conversion, &binder->space,
        &(varve_plan_desc){
            .to = event, .from = saved, .borrows = true, .skips_unsaved = !binder->keeps_unsaved});
    return status == VARVE_OK ? choose_initial(binder, queue->events) : status;
}

varve_status varve_binding_plan(varve_binder *binder, varve_binding *binding) {
    varve_host *host = varve_world_host(binder->world);
    const varve_component_desc *to = &binding->to->desc, *from = &binding->from->desc;
    if (from->version > to->version) {
        return VARVE_FAIL(host, VARVE_ERR_MISMATCH,
                          "cannot load component '%s': it was saved at version %" PRIu32
                          ", which is newer than this program's %" PRIu32,
                          to->name, from->version, to->version);
    }
    if (to->size > 0 && to->field_count == 0 && from->field_count > 0 && !needs_migrate_callback(binding)) {
        return VARVE_FAIL(host, VARVE_ERR_MISMATCH,
                          "cannot load component '%s': it was saved with fields, but is registered with none",
                          to->name);
    }
    const bool is_renamed = strcmp(varve_true_name(from->name), to->name) != 0;
    if ((is_renamed && !note(binder, VARVE_NOTE_RENAMED, binding)) ||
        (is_older(binding) && !note(binder, VARVE_NOTE_MIGRATED, binding))) {
        return VARVE_ERR_MEMORY;
    }
    const varve_status status = match_fields(binder, binding);
    return status == VARVE_OK ? plan_events(binder, binding) : status;
}

static varve_status plan_stand_in(varve_binder *binder, varve_binding *binding) {
    char name[VARVE_STAND_IN_NAME_SIZE];
    varve_component_desc desc = binding->from->desc;
    varve_stand_in_name(&desc, name);
    desc.name = name;
    /* A binary file does not say which enums are bit flags, so the stand-in that is there decides. */
    const varve_type *known = varve_storage_lookup(&binder->world->storage, name);
    if (known && !varve_shape_difference(&known->shape, &binding->from->shape)) {
        desc.fields = known->desc.fields;
    }
    varve_component id;
    const varve_status status = varve_storage_register(&binder->world->storage, &desc, &id.id);
    if (status != VARVE_OK) {
        return status;
    }
    binding->to = binder->world->storage.registry.items[id.id].type;
    return note(binder, VARVE_NOTE_UNKNOWN, binding) ? match_fields(binder, binding) : VARVE_ERR_MEMORY;
}

/* Two sparse lists may share entities, and nothing later compares them. */
static varve_status check_sparse_stand_ins(const varve_binder *binder) {
    varve_storage *storage = &binder->world->storage;
    varve_visited_clear(storage);
    for (size_t i = 0; i < binder->pair_count; i++) {
        const varve_type *type = binder->pairs[i].stand_in.to;
        if (type && varve_type_is_sparse(type) && !varve_visited_insert(storage, type->id)) {
            return VARVE_FAIL(&storage->host, VARVE_ERR_FORMAT,
                              "cannot load content that describes one layout of component '%s' twice",
                              varve_true_name(type->desc.name));
        }
    }
    return VARVE_OK;
}

varve_status varve_binder_plan(varve_binder *binder) {
    for (size_t i = 0; i < binder->pair_count; i++) {
        varve_binding_pair *pair = &binder->pairs[i];
        varve_status status = VARVE_OK;
        if (pair->known.value_count > 0 && pair->known.to != pair->known.from) {
            status = varve_binding_plan(binder, &pair->known);
        }
        if (status == VARVE_OK && pair->stand_in.value_count > 0) {
            status = plan_stand_in(binder, &pair->stand_in);
        }
        if (status != VARVE_OK) {
            return status;
        }
    }
    return check_sparse_stand_ins(binder);
}

static bool supply_base(varve_binder *binder, varve_arrival *arrival, const varve_type *base) {
    varve_bound_column *columns = varve_binder_take(binder, arrival->column_count + 1, sizeof *columns);
    varve_binding *binding = columns ? varve_binder_take(binder, 1, sizeof *binding) : NULL;
    if (!binding) {
        return false;
    }
    *binding = (varve_binding){.to = base, .value_count = arrival->count};
    arrival->columns = memcpy(columns, arrival->columns, arrival->column_count * sizeof *columns);
    columns[arrival->column_count++] = (varve_bound_column){NULL, "", binding};
    return match_fields(binder, binding) == VARVE_OK;
}

static varve_status supply_bases(varve_binder *binder, varve_arrival *arrival) {
    varve_storage *storage = &binder->world->storage;
    varve_visited_clear(storage);
    for (size_t i = 0; i < arrival->column_count; i++) {
        varve_visited_insert(storage, arrival->columns[i].binding->to->id);
    }
    for (size_t i = 0; i < arrival->column_count; i++) {
        const varve_type *base = arrival->columns[i].binding->to->base;
        if (base && varve_visited_insert(storage, base->id) && !supply_base(binder, arrival, base)) {
            return status_of(binder);
        }
    }
    return VARVE_OK;
}

/* ---- Values ---- */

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
    if (needs_migrate_callback(binding)) {
        if (saved.count > 0 && !binding->from->desc.initial &&
            !(migration.old_value = fill_omissions(binder, binding, &saved))) {
            return status_of(binder);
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
        return status_of(binder);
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

/* What each of a column's values claims. A base with no fields is free, since no file could have held it. */
static size_t claimed_size(const varve_bound_column *column) {
    const varve_component_desc *desc = &column->binding->to->desc;
    return column->saved || desc->field_count > 0 ? VARVE_MAX(varve_declared_size_of(desc), 1) : 0;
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
    if (!needs_migrate_callback(binding) && (size == 0 || is_ready)) {
        return VARVE_OK;
    }
    if (varve_allowance_claim(&binder->allowance, binder->space.memory->host, rows, claimed_size(column),
                              "values") != VARVE_OK) {
        return VARVE_ERR_LIMIT;
    }
    char *values = take_unclaimed(binder, rows + is_copied, size, type->desc.align);
    if (!values ||
        !VARVE_RESERVE(binder->space.memory, &binder->copies, binder->copies.count + 1, "loading content")) {
        return status_of(binder);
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
        staged->copies += !is_in_place && (is_copied || needs_migrate_callback(binding));
    }
    column->values = values;
    return VARVE_OK;
}

/* ---- Tables ---- */

static varve_status claim_rows(varve_binder *binder, const varve_arrival *arrival) {
    varve_host *host = varve_world_host(binder->world);
    uint64_t row_cost = VARVE_ROW_COST;
    size_t column_count = 0;
    for (size_t i = 0; i < arrival->column_count; i++) {
        const size_t size =
            varve_goes_to_a_set(&arrival->columns[i]) ? 0 : claimed_size(&arrival->columns[i]);
        row_cost += size;
        column_count += size > 0;
    }
    const varve_status status =
        varve_allowance_claim(&binder->world_allowance, host, 1, varve_table_cost(column_count), "tables");
    return status == VARVE_OK
               ? varve_allowance_claim(&binder->world_allowance, host, arrival->count, row_cost, "rows")
               : status;
}

static varve_status find_table(varve_binder *binder, varve_arrival *arrival) {
    varve_storage *storage = &binder->world->storage;
    varve_component *components = varve_binder_take(binder, arrival->column_count, sizeof *components);
    if (!components) {
        return status_of(binder);
    }
    size_t count = 0;
    varve_visited_clear(storage);
    for (size_t i = 0; i < arrival->column_count; i++) {
        const varve_type *type = arrival->columns[i].binding->to;
        components[count].id = type->id;
        count += !varve_type_is_sparse(type);
        if (!varve_visited_insert(storage, type->id)) {
            return VARVE_FAIL(&storage->host, VARVE_ERR_FORMAT,
                              "cannot load an entity that has component '%s' twice",
                              varve_true_name(type->desc.name));
        }
    }
    const varve_status status = claim_rows(binder, arrival);
    return status == VARVE_OK ? varve_world_table(binder->world, components, count, &arrival->table) : status;
}

/* By hash first, so that chunks are taken in the same order in every process. */
static int by_table(const void *left, const void *right) {
    const varve_table *a = ((const varve_arrival *)left)->table, *b = ((const varve_arrival *)right)->table;
    if (a->hash != b->hash) {
        return a->hash < b->hash ? -1 : 1;
    }
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

varve_status varve_binder_reserve(varve_binder *binder, varve_arrival *arrivals, size_t count,
                                  bool replaces) {
    varve_arrival *sorted = varve_binder_take(binder, count, sizeof *sorted);
    if (!sorted) {
        return status_of(binder);
    }
    for (size_t i = 0; i < count; i++) {
        varve_status status = supply_bases(binder, &arrivals[i]);
        if (status != VARVE_OK || (status = find_table(binder, &arrivals[i])) != VARVE_OK) {
            return status;
        }
        sorted[i] = arrivals[i];
    }
    qsort(sorted, count, sizeof *sorted, by_table);
    /* After renaming, two archetypes can share a table. A table may be reserved only once, so add up their
     * rows. */
    for (size_t i = 0, rows = 0; i < count; i++) {
        varve_table *table = sorted[i].table;
        rows += sorted[i].count;
        if (i + 1 == count || sorted[i + 1].table != table) {
            const size_t freed = replaces ? VARVE_MIN(table->rows.count, rows) : 0;
            const varve_status status = varve_table_reserve(&binder->world->storage, table, rows - freed);
            if (status != VARVE_OK) {
                return status;
            }
            rows = 0;
        }
    }
    return VARVE_OK;
}
