/* Loading content. All that can fail comes first: binding types, converting values, reserving rows and slots.
 * The commit then appends the rows, gives them handles, fills the sparse sets, remaps references and tells
 * the observers. */
#include "core/links/instance_hooks.h"
#include "core/links/persistent_id.h"
#include "core/links/tagging.h"
#include "core/world/held_types.h"
#include "core/world/id_types.h"
#include "core/world/lifecycle.h"
#include "serialize/content/bare_children.h"
#include "serialize/content/binding.h"
#include "serialize/content/ids.h"
#include "serialize/content/library_types.h"
#include "serialize/content/regroup.h"
#include "serialize/content/set_inserts.h"
#include "serialize/content/slots.h"
#include "serialize/content/unknown.h"
#include "storage/base/prefix.h"
#include "storage/rows.h"

#include <varve/schedule.h>

#include <assert.h>
#include <stdlib.h>

typedef struct load {
    varve_world *world;
    const varve_content *content;
    const varve_content_view *view;
    varve_transfer transfer;
    varve_binder binder;
    varve_slot_plan slots;
    varve_deaths deaths;
    varve_id_clashes clashes;

    varve_arrival *arrivals; /* the blocks, and then the sparse lists, which have no table */
    size_t arrival_count;
    size_t block_count;
    varve_set_inserts inserts;
    uint32_t *first_rows; /* where each block lands in its table */
    uint32_t *locations;  /* by entity number */
    varve_bound_column *resources;
    size_t resource_count;
    void **resource_values;
    size_t resource_value_count;
    varve_entity *roots;                   /* the report's, or NULL */
    varve_entity *entities;                /* the report's, or NULL */
    varve_entity *handles;                 /* by number; NULL unless entities may inherit tags */
    const varve_instance_hooks *instances; /* NULL, or they announce the entities; they need `handles` */
} load;

static varve_status status_of(const load *work) {
    return varve_workspace_status(&work->binder.space);
}

/* ---- Preparing ---- */

static varve_bound_column *bind_columns(load *work, const varve_content_column *saved, size_t count,
                                        size_t rows) {
    varve_bound_column *columns = varve_binder_take(&work->binder, count, sizeof *columns);
    if (!columns) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        columns[i] = (varve_bound_column){varve_content_type(saved[i].type), saved[i].values, NULL};
    }
    varve_binder_choose(&work->binder, columns, count, rows);
    return columns;
}

/* Adding a level to a world that is running must not turn back its clock or lose its pending events. Nor may
 * it replace the external state of the entities that are there, or the seed of their ids. */
static bool would_disturb(const load *work, const char *resource) {
    if (strcmp(resource, VARVE_ID_SEED_NAME) == 0 || varve_has_prefix(resource, VARVE_EXTERNAL_PREFIX)) {
        return varve_entity_count(work->world) > 0;
    }
    return varve_is_frame_state(resource) && varve_schedule_clock(work->world).frame > 0;
}

static bool bind_resources(load *work) {
    const varve_content_view *view = work->view;
    varve_content_column *taken = varve_binder_take(&work->binder, view->resource_count, sizeof *taken);
    if (!taken) {
        return false;
    }
    for (size_t i = 0; i < view->resource_count; i++) {
        const char *name = varve_true_name(view->resources[i].type->name);
        if (work->slots.replaces || !would_disturb(work, name)) {
            taken[work->resource_count++] = view->resources[i];
        } else if (!varve_notes_add(work->binder.notes, (varve_note){VARVE_NOTE_DROPPED, name, NULL, 1})) {
            return false;
        }
    }
    work->resources = bind_columns(work, taken, work->resource_count, 1);
    return work->resources != NULL;
}

static bool bind_arrival(load *work, varve_content_block block) {
    varve_bound_column *columns = bind_columns(work, block.columns, block.column_count, block.count);
    work->arrivals[work->arrival_count++] =
        (varve_arrival){columns, block.column_count, block.count, block.entities, NULL};
    return columns != NULL;
}

static varve_status bind(load *work) {
    const varve_content_view *view = work->view;
    varve_binder *binder = &work->binder;
    varve_regrouped saved;
    bool ok = varve_regroup(binder, view, &saved) &&
              (work->arrivals =
                   varve_binder_take(binder, saved.block_count + saved.list_count, sizeof *work->arrivals)) &&
              (work->first_rows = varve_binder_take(binder, saved.block_count, sizeof *work->first_rows)) &&
              (work->resource_values = varve_binder_take(binder, view->resource_count, sizeof(void *))) &&
              bind_resources(work) &&
              (work->locations = varve_binder_take(binder, view->entity_count, sizeof *work->locations));
    work->block_count = saved.block_count;
    for (size_t i = 0; ok && i < saved.block_count; i++) {
        ok = bind_arrival(work, saved.blocks[i]);
    }
    for (size_t i = 0; ok && i < saved.list_count; i++) {
        const varve_content_list *list = &saved.lists[i];
        ok = bind_arrival(work, (varve_content_block){list->count, list->entities, 1, &list->column});
    }
    return ok ? varve_binder_plan(binder) : status_of(work);
}

static varve_status stage_arrivals(load *work) {
    for (size_t i = 0, done = 0; i < work->arrival_count; i++) {
        const varve_arrival *arrival = &work->arrivals[i];
        for (size_t column = 0; column < arrival->column_count; column++) {
            const varve_status status = varve_binder_stage(&work->binder, &arrival->columns[column],
                                                           arrival->count, arrival->numbers);
            if (status != VARVE_OK) {
                return status;
            }
        }
        if (i < work->block_count) {
            varve_transfer_progress(&work->transfer, "loading", done += arrival->count,
                                    work->view->entity_count);
        }
    }
    return VARVE_OK;
}

static varve_status stage_resources(load *work) {
    for (size_t i = 0; i < work->resource_count; i++) {
        const varve_type *type = work->resources[i].binding->to;
        const varve_status status = varve_binder_stage(&work->binder, &work->resources[i], 1, NULL);
        if (status != VARVE_OK) {
            return status;
        }
        if (!(work->resource_values[i] = varve_resource_allocate(work->world, type))) {
            return VARVE_ERR_MEMORY;
        }
        work->resource_value_count++;
    }
    return VARVE_OK;
}

typedef struct stale_count {
    load *work;
    size_t count;
    bool ok;
} stale_count;

static varve_entity count_stale(varve_entity reference, void *user) {
    stale_count *stale = user;
    stale->count += reference > stale->work->view->entity_count;
    return reference;
}

static void note_stale(const varve_content_column *column, size_t count, void *user) {
    stale_count *stale = user;
    stale->count = 0;
    varve_shape_remap(&varve_content_type(column->type)->shape, (void *)column->values, count, count_stale,
                      stale);
    const varve_note note = {VARVE_NOTE_REFERENCES_NULLED, varve_true_name(column->type->name), NULL,
                             stale->count};
    stale->ok = stale->ok && (stale->count == 0 || varve_notes_add(stale->work->binder.notes, note));
}

/* False for a name that stands only for a component's undeclared members. */
static bool names_a_component(const char *dropped) {
    return !varve_has_prefix(dropped, VARVE_MEMBERS_PREFIX);
}

static bool prepare_report(load *work, bool with_entities) {
    const varve_content_view *view = work->view;
    varve_notes *notes = work->binder.notes;
    stale_count stale = {work, 0, true};
    if (!notes) {
        return true;
    }
    if (view->stale_count > 0 && !work->slots.keeps_handles) {
        varve_content_each_column(work->content, note_stale, &stale);
    }
    bool ok = stale.ok && varve_note_bare_children(work->world, work->content, &work->binder.space, notes);
    const size_t ties = work->content->order_ties;
    ok = ok && (ties == 0 ||
                varve_notes_add(notes, (varve_note){VARVE_NOTE_ORDER_TIED, VARVE_ID_NAME, NULL, ties}));
    for (size_t i = 0; ok && i < view->dropped_count; i++) {
        ok = !names_a_component(view->dropped[i]) ||
             varve_notes_add(notes, (varve_note){VARVE_NOTE_DROPPED, view->dropped[i], NULL, 0});
    }
    size_t root_count = view->entity_count;
    for (size_t i = 0; view->parents && i < view->entity_count; i++) {
        root_count -= view->parents[i] >= 0;
    }
    return ok && varve_notes_reserve_roots(notes, with_entities ? root_count : 0, &work->roots) &&
           varve_notes_reserve_entities(notes, with_entities ? view->entity_count : 0, &work->entities);
}

static varve_status reserve_slots_and_rows(load *work) {
    varve_binder *binder = &work->binder;
    varve_status status = varve_slots_reserve(work->world, &work->slots, &binder->world_allowance);
    if (status != VARVE_OK || (status = varve_binder_reserve(binder, work->arrivals, work->block_count,
                                                             work->slots.replaces)) != VARVE_OK) {
        return status;
    }
    return varve_set_inserts_list(&work->inserts, binder, work->view, work->arrivals, work->arrival_count)
               ? varve_set_inserts_reserve(&work->inserts, binder, &work->slots)
               : status_of(work);
}

static varve_status prepare(load *work, bool is_dry) {
    varve_world *world = work->world;
    varve_status status = varve_binder_expect(&work->binder, work->view->types, work->view->type_count);
    if (status != VARVE_OK || (status = bind(work)) != VARVE_OK ||
        (status = reserve_slots_and_rows(work)) != VARVE_OK) {
        return status;
    }
    if ((status = stage_arrivals(work)) != VARVE_OK || (status = stage_resources(work)) != VARVE_OK) {
        return status;
    }
    if (work->slots.replaces &&
        (status = varve_deaths_collect_selection(world, &work->deaths,
                                                 varve_select_tables(&world->storage.tables))) != VARVE_OK) {
        return status;
    }
    if ((world->storage.has_inherited_tags || work->instances) &&
        !(work->handles = varve_world_scratch(world, work->view->entity_count, sizeof *work->handles))) {
        return VARVE_ERR_MEMORY;
    }
    if (!work->slots.replaces &&
        !varve_id_clashes_find(&work->clashes, world, work->content, work->binder.notes)) {
        return varve_last_error(world)->status;
    }
    return prepare_report(work, !is_dry) ? VARVE_OK : VARVE_ERR_MEMORY;
}

/* ---- Committing ---- */

static int compare_name_with_dropped(const void *name, const void *dropped) {
    return strcmp(name, *(const char *const *)dropped);
}

/* Undeclared members are not in the checksum, so losing them leaves a copy exact. */
static bool drops_a_component(const varve_content_view *view) {
    for (size_t i = 0; i < view->dropped_count; i++) {
        if (names_a_component(view->dropped[i])) {
            return true;
        }
    }
    return false;
}

/* Whether a replacing load keeps this resource. One that files leave out is kept, unless the content is an
 * exact copy of a whole world that did not have it. */
static bool survives(const load *work, const varve_type *type, bool is_exact) {
    const varve_content_view *view = work->view;
    if (view->dropped_count > 0 && bsearch(type->desc.name, view->dropped, view->dropped_count,
                                           sizeof *view->dropped, compare_name_with_dropped)) {
        return true;
    }
    if (strcmp(type->desc.name, VARVE_ID_SEED_NAME) == 0) {
        return !work->slots.keeps_handles;
    }
    return varve_type_is_local(type) || ((type->desc.flags & VARVE_UNSAVED) && !is_exact);
}

static void empty_world(load *work) {
    varve_world *world = work->world;
    const bool is_exact = work->slots.keeps_handles && !drops_a_component(work->view);
    varve_deaths_announce(world, &work->deaths);
    varve_deaths_release(world, &work->deaths);
    for (uint32_t id = 0; id < world->resources.count; id++) {
        if (world->resources.items[id].value &&
            !survives(work, world->storage.registry.items[id].type, is_exact)) {
            varve_resources_drop(world, (varve_component){id});
        }
    }
    varve_world_move_epoch(world);
    world->id_key = 0;
}

static void append_rows(load *work, size_t index) {
    varve_storage *storage = &work->world->storage;
    const varve_arrival *arrival = &work->arrivals[index];
    const uint32_t *numbers = arrival->numbers;
    uint32_t *locations = work->locations;
    const uint32_t first = work->first_rows[index] = arrival->table->rows.count;
    for (uint32_t left = (uint32_t)arrival->count; left > 0;) {
        uint32_t location;
        const varve_row_run run = varve_table_append_run(storage, arrival->table, left, &location);
        for (uint32_t row = run.first; row < run.end; row++) {
            locations[*numbers++] = location++;
        }
        left -= run.end - run.first;
    }
    for (size_t i = 0; i < arrival->column_count; i++) {
        const varve_type *type = arrival->columns[i].binding->to;
        if (!varve_type_is_sparse(type)) {
            varve_table_fill(storage, arrival->table, type->id, first, arrival->columns[i].values,
                             type->desc.size);
        }
    }
}

static varve_entity entity_numbered(const load *work, size_t number) {
    assert(number < work->view->entity_count);
    return *varve_handle_in_row(&work->world->storage, work->locations[number]);
}

static varve_entity to_handle(varve_entity reference, void *user) {
    const load *work = user;
    const varve_content_view *view = work->view;
    if (reference <= view->entity_count) {
        return entity_numbered(work, (size_t)reference - 1);
    }
    return work->slots.keeps_handles && reference <= view->entity_count + view->stale_count
               ? view->handles[reference - 1]
               : 0;
}

static void remap_rows(load *work, size_t index) {
    const varve_table *table = work->arrivals[index].table;
    const uint32_t end = work->first_rows[index] + (uint32_t)work->arrivals[index].count;
    for (uint32_t column = 1; column < table->column_count; column++) {
        const varve_shape *shape = &table->types[column]->shape;
        for (uint32_t row = work->first_rows[index]; shape->has_entities && row < end;) {
            const varve_row_run run = varve_table_run_at(&work->world->storage, table, row);
            const uint32_t count = VARVE_MIN(run.end - run.first, end - row);
            varve_shape_remap(shape, varve_detail_cell(run.chunk, &table->columns[column], run.first), count,
                              to_handle, work);
            row += count;
        }
    }
}

static void fill_set(load *work, const varve_set_insert *insert) {
    const varve_type *type = insert->set->type;
    for (size_t i = 0; i < insert->count; i++) {
        const varve_entity entity = entity_numbered(work, insert->numbers[i]);
        varve_sparse_set_insert(&work->world->storage, insert->set, entity,
                                type->desc.size > 0 ? insert->column->values + i * type->desc.size
                                                    : type->initial);
        if (type->shape.has_entities) {
            varve_shape_remap(&type->shape, varve_sparse_set_find(insert->set, entity), 1, to_handle, work);
        }
    }
}

static void install_resources(load *work) {
    assert(work->resource_value_count == work->resource_count);
    for (size_t i = 0; i < work->resource_count; i++) {
        const varve_type *type = work->resources[i].binding->to;
        varve_type_relocate(type, work->resource_values[i], work->resources[i].values, 1);
        varve_shape_remap(&type->shape, work->resource_values[i], 1, to_handle, work);
        varve_resources_install(work->world, type, work->resource_values[i]);
    }
    work->resource_value_count = 0;
}

static void renew_ids(const load *work) {
    const varve_id_clashes *clashes = &work->clashes;
    for (size_t i = 0; i < clashes->count; i++) {
        clashes->entities[i] = entity_numbered(work, (size_t)clashes->entities[i]);
    }
    varve_ids_renew(work->world, clashes->entities, clashes->count);
}

static void notify_scene(const load *work) {
    varve_world *world = work->world;
    for (size_t number = 0; world->scene_hooks && number < work->view->entity_count; number++) {
        const varve_entity entity = entity_numbered(work, number);
        for (varve_held_types held = varve_held_types_of(world, entity); varve_held_types_next(&held);) {
            varve_world_show_arrival(world, entity, held.type->id);
        }
    }
}

static void announce(const load *work) {
    varve_world *world = work->world;
    const varve_content_view *view = work->view;
    for (size_t number = 0, count = 0; work->roots && number < view->entity_count; number++) {
        work->entities[number] = entity_numbered(work, number);
        if (!view->parents || view->parents[number] < 0) {
            work->roots[count++] = work->entities[number];
        }
    }
    const bool is_heard = world->observers.list.count > 0 && !work->instances;
    for (size_t number = 0; is_heard && number < view->entity_count; number++) {
        varve_birth_announce(world, entity_numbered(work, number));
    }
}

/* What was saved from under one parent may now lie under another. That moves rows, so `locations` follows. */
static varve_status inherit(const load *work) {
    const size_t count = work->view->entity_count;
    for (size_t number = 0; number < count; number++) {
        work->handles[number] = entity_numbered(work, number);
    }
    const varve_status status = varve_tagging_reconcile(work->world, work->handles, count, true);
    for (size_t number = 0; number < count; number++) {
        work->locations[number] = varve_world_locate(work->world, work->handles[number]);
    }
    return status;
}

/* VARVE_OK or VARVE_ERR_PARTIAL. */
static varve_status commit(load *work) {
    if (work->slots.replaces) {
        empty_world(work);
    }
    for (size_t i = 0; i < work->block_count; i++) {
        append_rows(work, i);
    }
    varve_slots_commit(work->world, &work->slots, work->locations);
    for (size_t i = 0; i < work->block_count; i++) {
        remap_rows(work, i);
    }
    for (size_t i = 0; i < work->inserts.count; i++) {
        fill_set(work, &work->inserts.items[i]);
    }
    install_resources(work);
    renew_ids(work);
    varve_status status = work->handles ? inherit(work) : VARVE_OK;
    if (varve_world_restore_external(work->world, true) != VARVE_OK) {
        status = VARVE_ERR_PARTIAL;
    }
    notify_scene(work);
    announce(work);
    return status;
}

/* ---- The public calls ---- */

static varve_status check_arguments(varve_world *world, const varve_content *content,
                                    const varve_load_desc *desc) {
    varve_status status = varve_world_begin(world, "load content");
    if (status != VARVE_OK ||
        (status = varve_world_check_flags(world, desc->flags, VARVE_LOAD_REPLACE, "a load")) != VARVE_OK) {
        return status;
    }
    if (!content || (desc->parent && (desc->flags & VARVE_LOAD_REPLACE))) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "cannot load %s",
                          content ? "under a parent that the load would replace" : "content that is NULL");
    }
    return desc->parent ? varve_world_check_entity(world, desc->parent) : VARVE_OK;
}

/* Kept as unknown components, instances would lack their prefabs' values, or not follow them. */
static varve_status check_instances(varve_world *world, const varve_content_view *view) {
    for (size_t i = 0; i < view->type_count; i++) {
        const char *name = varve_true_name(view->types[i]->name);
        if ((strcmp(name, VARVE_STUB_NAME) == 0 || strcmp(name, VARVE_PART_NAME) == 0) &&
            !varve_lookup(world, name).id) {
            return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING,
                              "cannot load instances of linked prefabs: call varve_prefabs_open first");
        }
    }
    return VARVE_OK;
}

varve_status varve_content_load(varve_world *world, const varve_content *content,
                                const varve_load_desc *desc) {
    const varve_load_desc given = desc ? *desc : (varve_load_desc){0};
    varve_notes_clear_report(given.report);
    varve_status status = check_arguments(world, content, &given);
    if (status != VARVE_OK || (status = check_instances(world, &content->view)) != VARVE_OK) {
        return status;
    }
    const bool replaces = given.flags & VARVE_LOAD_REPLACE;
    load work = {.world = world,
                 .content = content,
                 .view = &content->view,
                 .slots = {content, replaces, replaces && content->view.has_handles, given.parent},
                 .deaths = {.everything = true, .keeps_chunks = true},
                 .instances = varve_instance_hooks_of(world)};
    varve_transfer_begin(&work.transfer, world, given.limits, given.progress);
    if ((status = varve_content_check_limits(content, &work.transfer.limits, varve_world_host(world))) !=
        VARVE_OK) {
        return status;
    }
    varve_hold(&content->holds);
    status = varve_binder_open(&work.binder, world, content->view.type_count,
                               varve_allowance_for(&work.transfer.limits, content->allowance.file_size),
                               given.report);
    if (status == VARVE_OK) {
        work.binder.with_omissions = content->omissions.count > 0 ? content : NULL;
        status = prepare(&work, given.dry_run);
    }
    const bool commits = status == VARVE_OK && !given.dry_run;
    if (commits) {
        status = commit(&work);
    }
    for (size_t i = 0; i < work.resource_value_count; i++) {
        varve_resource_release(world, work.resources[i].binding->to, work.resource_values[i]);
    }
    VARVE_DISCARD(&world->storage.memory, &work.inserts);
    varve_binder_close(&work.binder, commits);
    varve_notes_close(work.binder.notes, varve_took_effect(status), content->view.entity_count, given.report);
    if (commits && work.instances) {
        const varve_status completed = work.instances->loaded(world, content, work.handles, given.report);
        status = status == VARVE_OK ? completed : status;
    }
    varve_content_let_go(content);
    if (given.dry_run) {
        varve_reclaim_reserved(world);
    }
    return varve_world_end(world, status);
}

varve_status varve_content_register_types(varve_world *world, const varve_content *content) {
    varve_status status = check_arguments(world, content, &(varve_load_desc){0});
    if (status != VARVE_OK) {
        return status;
    }
    const uint32_t first_id = (uint32_t)world->storage.registry.count;
    for (size_t i = 0; i < content->view.type_count; i++) {
        const varve_component_desc *desc = content->view.types[i];
        uint32_t id;
        if (!varve_storage_lookup(&world->storage, desc->name) &&
            (status = varve_storage_register(&world->storage, desc, &id)) != VARVE_OK) {
            varve_world_forget_types(world, first_id);
            return status;
        }
    }
    for (size_t id = first_id; id < world->storage.registry.count; id++) {
        world->storage.registry.items[id].type->is_from_file = true;
    }
    for (size_t i = 0; i < content->omissions.count; i++) {
        varve_type *type = varve_storage_lookup(&world->storage, content->omissions.items[i].type->name);
        if (type->id >= first_id && !type->desc.initial) {
            type->lacks_initial = true;
        }
    }
    return VARVE_OK;
}
