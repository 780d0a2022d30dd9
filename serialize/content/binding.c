#include "serialize/content/binding.h"

#include "core/frame/events.h"
#include "serialize/content/expansion.h"
#include "serialize/content/library_types.h"
#include "serialize/content/unknown.h"
#include "storage/chunks.h"

#include <assert.h>
#include <stdlib.h>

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
        return varve_workspace_status(&binder->space);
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
    binder->renamed = varve_binder_take_unclaimed(binder, storage->registry.count, sizeof *binder->renamed,
                                                  VARVE_PLAIN_ALIGN);
    if (!binder->renamed) {
        return varve_workspace_status(&binder->space);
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

static varve_status choose_initial(varve_binder *binder, varve_binding *binding) {
    const varve_type *type = binding->to;
    binding->initial = type->initial;
    if (!type->desc.initial || !type->shape.has_entities || varve_converts_in_place(type)) {
        return VARVE_OK;
    }
    void *copy = varve_binder_take_unclaimed(binder, 1, type->desc.size, VARVE_PLAIN_ALIGN);
    if (!copy) {
        return varve_workspace_status(&binder->space);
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
        return varve_workspace_status(&binder->space);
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
    if (to->size > 0 && to->field_count == 0 && from->field_count > 0 && !varve_binding_migrates(binding)) {
        return VARVE_FAIL(host, VARVE_ERR_MISMATCH,
                          "cannot load component '%s': it was saved with fields, but is registered with none",
                          to->name);
    }
    const bool is_renamed = strcmp(varve_true_name(from->name), to->name) != 0;
    if ((is_renamed && !note(binder, VARVE_NOTE_RENAMED, binding)) ||
        (from->version < to->version && !note(binder, VARVE_NOTE_MIGRATED, binding))) {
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

/* ---- Tables ---- */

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
            return varve_workspace_status(&binder->space);
        }
    }
    return VARVE_OK;
}

static varve_status claim_rows(varve_binder *binder, const varve_arrival *arrival) {
    varve_host *host = varve_world_host(binder->world);
    uint64_t row_cost = VARVE_ROW_COST;
    size_t column_count = 0;
    for (size_t i = 0; i < arrival->column_count; i++) {
        const size_t size =
            varve_goes_to_a_set(&arrival->columns[i]) ? 0 : varve_claimed_size(&arrival->columns[i]);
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
        return varve_workspace_status(&binder->space);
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
        return varve_workspace_status(&binder->space);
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
