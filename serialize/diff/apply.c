/* Applies a plan: reserves, then commits. Removing a row from a table may free the chunks reserved for that
 * table, so all new rows are appended first, and the old rows are removed afterwards. */
#include "core/links/tagging.h"
#include "core/world/group.h"
#include "core/world/lifecycle.h"
#include "core/world/row_reservations.h"
#include "core/world/scratch_memory.h"
#include "serialize/diff/plan.h"
#include "storage/base/ascending.h"
#include "storage/rows.h"

#include <stdlib.h>

/* A row that its entity leaves. */
typedef struct hole {
    uint32_t row; /* of its table */
    uint32_t location;
} hole;

typedef struct reservation {
    hole *holes;
    size_t hole_count;
    varve_deaths deaths;
    varve_transitions transitions;
    varve_entity *entities;    /* per step; NULL unless entities may inherit tags */
    bool births_inherit_first; /* before observers hear of them, as whole entities */
    void **blocks;             /* per resource in the plan; NULL unless it is new */
} reservation;

static varve_component component_of(const varve_plan_value *value) {
    return (varve_component){value->type->id};
}

static varve_table *present_table(const varve_world *world, const varve_plan_step *step) {
    return step->is_birth ? NULL : varve_table_at(&world->storage, varve_world_locate(world, step->entity));
}

/* ---- Reserving ---- */

/* The entry by which a refusal names a value that comes or goes. If it has none, one is made in `spare`. */
static const varve_diff_entry *entry_of(const varve_plan *plan, const varve_plan_step *step,
                                        const varve_plan_value *value, varve_diff_entry *spare) {
    if (value->entry) {
        return value->entry;
    }
    *spare = (varve_diff_entry){.kind = value->event == VARVE_ON_ADD ? VARVE_DIFF_ADDED : VARVE_DIFF_REMOVED,
                                .entity = step->entity,
                                .component = &value->type->desc,
                                .before.value = varve_get(plan->world, step->entity, component_of(value)),
                                .after.value = value->staged};
    return spare;
}

#define REFUSE_VALUE(plan, step, value, ...) \
    VARVE_PLAN_REFUSE(plan, entry_of(plan, step, value, &(varve_diff_entry){0}), __VA_ARGS__)

/* A diff adds and removes only what its chosen entries name, and no bases. So check that the entity's final
 * components keep the rule of this value's group. */
static varve_status check_group(const varve_plan *plan, const varve_plan_step *step,
                                const varve_plan_value *value, const varve_component *components,
                                size_t count) {
    const varve_type *type = value->type;
    const bool comes = value->event == VARVE_ON_ADD;
    bool lacks_base = comes && type->base;
    for (size_t i = 0; varve_type_is_grouped(type) && i < count; i++) {
        const varve_type *other = varve_type_of(&plan->world->storage, components[i]);
        if (value->event == VARVE_ON_REMOVE && other->base == type) {
            return REFUSE_VALUE(plan, step, value, VARVE_ERR_EXISTS,
                                "no chosen entry removes its member '%s'", other->desc.name);
        }
        if (comes && varve_group_excludes(type, other)) {
            return REFUSE_VALUE(plan, step, value, VARVE_ERR_EXISTS,
                                "an entity cannot have both '%s' and '%s', which are of one group",
                                type->desc.name, other->desc.name);
        }
        lacks_base &= other != type->base;
    }
    return lacks_base ? REFUSE_VALUE(plan, step, value, VARVE_ERR_MISSING, "its base '%s' would not be there",
                                     type->base->desc.name)
                      : VARVE_OK;
}

/* Whether an entity has a component once its step has been taken. */
static bool ends_with(const varve_plan *plan, const varve_plan_step *step, varve_component component) {
    for (size_t i = 0; i < step->value_count; i++) {
        if (step->values[i].type->id == component.id) {
            return step->values[i].event != VARVE_ON_REMOVE;
        }
    }
    return varve_has(plan->world, step->entity, component);
}

static varve_status reserve_sparse(const varve_plan *plan) {
    varve_storage *storage = &plan->world->storage;
    const size_t type_count = storage->sparse_sets.count > 0 ? storage->registry.count : 0;
    size_t *counts =
        type_count > 0 ? varve_world_scratch_zeroed(plan->world, type_count, sizeof *counts) : NULL;
    if (!counts) {
        return type_count > 0 ? VARVE_ERR_MEMORY : VARVE_OK;
    }
    for (const varve_plan_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        for (size_t i = 0; i < step->value_count; i++) {
            const varve_plan_value *value = &step->values[i];
            varve_sparse_set *sparse = varve_sparse_set_of(storage, component_of(value));
            if (!sparse || value->event != VARVE_ON_ADD) {
                continue;
            }
            if (value->type->is_switch && !ends_with(plan, step, varve_switched_by(storage, value->type))) {
                return REFUSE_VALUE(plan, step, value, VARVE_ERR_MISSING,
                                    "the component that it switches off would not be there");
            }
            if (!varve_sparse_set_reserve_page(storage, sparse,
                                               varve_slot(step->entity) >> VARVE_PAGE_SLOT_BITS)) {
                return VARVE_ERR_MEMORY;
            }
            counts[value->type->id]++;
        }
    }
    return varve_world_reserve_sparse(plan->world, counts, type_count) ? VARVE_OK : VARVE_ERR_MEMORY;
}

static varve_status find_table(const varve_plan *plan, varve_plan_step *step) {
    varve_world *world = plan->world;
    bool changes = step->is_birth;
    for (size_t i = 0; i < step->value_count; i++) {
        changes |= step->values[i].event != VARVE_ON_SET && !varve_type_is_sparse(step->values[i].type);
    }
    if (!changes) {
        return VARVE_OK;
    }
    const varve_table *from = present_table(world, step);
    const uint32_t column_count = from ? from->column_count : 0;
    varve_component *components =
        varve_world_scratch(world, column_count + step->value_count, sizeof *components);
    if (!components) {
        return VARVE_ERR_MEMORY;
    }
    size_t count = 0;
    varve_visited_clear(&world->storage);
    for (size_t i = 0; i < step->value_count; i++) {
        varve_visited_insert(&world->storage, step->values[i].type->id);
        if (step->values[i].event != VARVE_ON_REMOVE && !varve_type_is_sparse(step->values[i].type)) {
            components[count++] = component_of(&step->values[i]);
        }
    }
    count += varve_list_unvisited(&world->storage, from, components + count);
    varve_status status = VARVE_OK;
    for (size_t i = 0; status == VARVE_OK && i < step->value_count; i++) {
        status = check_group(plan, step, &step->values[i], components, count);
    }
    return status == VARVE_OK ? varve_world_table(world, components, count, &step->table) : status;
}

static varve_status reserve_rows(const varve_plan *plan) {
    varve_table **targets = varve_world_scratch(plan->world, plan->step_count, sizeof *targets);
    if (!targets) {
        return VARVE_ERR_MEMORY;
    }
    size_t count = 0;
    for (size_t i = 0; i < plan->step_count; i++) {
        const varve_status status = find_table(plan, &plan->steps[i]);
        if (status != VARVE_OK) {
            return status;
        }
        targets[count] = plan->steps[i].table;
        count += plan->steps[i].table != NULL;
    }
    return varve_world_reserve_rows(plan->world, targets, count);
}

static bool reserve_step(varve_world *world, const varve_plan_step *step) {
    const varve_entity parent = step->move ? step->move->after.parent : 0;
    bool reserved = !parent || (varve_links_reserve(&world->storage, varve_slot(step->entity)) &&
                                varve_links_reserve(&world->storage, varve_slot(parent)));
    for (size_t i = 0; reserved && i < step->value_count; i++) {
        reserved = step->values[i].event != VARVE_ON_REMOVE ||
                   varve_removals_expect(world, step->values[i].type->id, 1);
    }
    return reserved;
}

/* Whether an entity that is alive goes under one that is new. */
static bool adopts(const varve_plan *plan) {
    for (const varve_plan_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const varve_entity parent = step->move && !step->is_birth ? step->move->after.parent : 0;
        if (parent && !varve_is_alive(plan->world, parent)) {
            return true;
        }
    }
    return false;
}

static bool list_transitions(varve_world *world, const varve_plan_step *step, reservation *reserved) {
    varve_transitions *list = &reserved->transitions;
    if (step->is_unannounced) {
        return true;
    }
    if (step->death || step->is_birth) {
        return step->death || reserved->births_inherit_first ||
               varve_transitions_add(world, list, VARVE_ON_ENTER, step->entity, 0);
    }
    bool listed = !step->move || varve_transitions_add(world, list, VARVE_ON_REPARENT, step->entity, 0);
    for (const varve_plan_value *value = step->values; listed && value < step->values + step->value_count;
         value++) {
        listed =
            varve_transitions_add(world, list, value->event == VARVE_ON_SET ? VARVE_ON_REPLACE : value->event,
                                  step->entity, value->type->id);
    }
    return listed;
}

static bool reserve_resources(const varve_plan *plan, reservation *reserved) {
    const varve_plan_value *values = plan->resources.values;
    void **blocks = varve_world_scratch(plan->world, plan->resources.value_count, sizeof *blocks);
    for (size_t i = 0; blocks && i < plan->resources.value_count; i++) {
        blocks[i] = NULL;
        if (values[i].event == VARVE_ON_ADD &&
            !(blocks[i] = varve_resource_allocate(plan->world, values[i].type))) {
            while (i-- > 0) {
                varve_resource_release(plan->world, values[i].type, blocks[i]);
            }
            return false;
        }
    }
    reserved->blocks = blocks;
    return blocks != NULL;
}

static varve_status reserve(const varve_plan *plan, reservation *reserved) {
    varve_storage *storage = &plan->world->storage;
    varve_status status = reserve_sparse(plan);
    if (status != VARVE_OK || (status = reserve_rows(plan)) != VARVE_OK) {
        return status;
    }
    reserved->births_inherit_first = storage->has_inherited_tags && !adopts(plan);
    bool has_room =
        (reserved->holes = varve_world_scratch(plan->world, plan->step_count, sizeof(hole))) != NULL;
    for (size_t i = 0; has_room && i < plan->step_count; i++) {
        has_room = !plan->steps[i].is_birth ||
                   varve_index_open_records(&storage->contents, &storage->index,
                                            varve_slot(plan->steps[i].entity) >> VARVE_PAGE_SLOT_BITS);
    }
    for (size_t i = 0; has_room && i < plan->step_count; i++) {
        has_room = reserve_step(plan->world, &plan->steps[i]) &&
                   list_transitions(plan->world, &plan->steps[i], reserved);
    }
    if (has_room && storage->has_inherited_tags) {
        reserved->entities = varve_world_scratch(plan->world, plan->step_count, sizeof *reserved->entities);
        has_room = reserved->entities != NULL;
    }
    for (const varve_plan_step *step = plan->deaths; has_room && step; step = step->next) {
        has_room = varve_deaths_collect_exactly(plan->world, &reserved->deaths, step->entity) == VARVE_OK;
    }
    return has_room && reserve_resources(plan, reserved) ? VARVE_OK : VARVE_ERR_MEMORY;
}

/* ---- Committing ---- */

static void announce(const varve_plan *plan, const reservation *reserved, uint32_t events) {
    for (size_t i = 0; i < plan->step_count; i++) {
        const varve_plan_step *step = &plan->steps[i];
        if (step->is_unannounced) {
            continue;
        }
        if (step->is_birth && reserved->births_inherit_first) {
            if (events & VARVE_ON_ADD) {
                varve_birth_announce(plan->world, step->entity);
            }
            continue;
        }
        for (size_t j = 0; j < step->value_count; j++) {
            if (step->values[j].event & events) {
                varve_notify(plan->world, step->values[j].event, step->entity, step->values[j].type->id);
            }
        }
    }
}

/* Releases the values that go, and overwrites those that are replaced. No row moves yet. */
static void end_values(varve_world *world, const varve_plan_step *step) {
    varve_storage *storage = &world->storage;
    if (step->death) {
        varve_death_release_values(world, step->entity);
    }
    for (size_t i = 0; i < step->value_count; i++) {
        const varve_plan_value *value = &step->values[i];
        if (value->event == VARVE_ON_REMOVE && value->type->is_switch) {
            varve_switch_on(world, step->entity, value->type);
            continue;
        }
        if (value->event == VARVE_ON_REMOVE) {
            varve_value_release(world, step->entity, value->type, NULL);
            storage->head.ticks[value->type->id].removed = storage->head.tick;
            varve_index_stamp_loss(&storage->index, varve_slot(step->entity));
            continue;
        }
        if (world->scene_hooks) {
            const void *present =
                value->event == VARVE_ON_SET ? varve_get(world, step->entity, component_of(value)) : NULL;
            world->scene_hooks->arriving(world, component_of(value), present, value->staged);
        }
        if (value->event == VARVE_ON_SET) {
            varve_value_replace(world, step->entity, value->type, value->staged);
        }
    }
}

/* Gives an entity a row in its new table. `old` is the location of the row that it leaves, or 0. */
static void append_row(varve_storage *storage, const varve_plan_step *step, uint32_t old) {
    varve_table *table = step->table;
    const uint32_t location = varve_table_open_row(storage, table);
    const varve_chunk *chunk = varve_chunk_at(storage, location), *from = varve_chunk_at(storage, old);
    for (uint32_t column = 1; old && column < table->column_count; column++) {
        const varve_column_layout *source = varve_detail_column(from, table->columns[column].id);
        if (source->id != 0) {
            varve_cell_carry(storage, varve_row_of(chunk, varve_row_at(location)), &table->columns[column],
                             varve_row_of(from, varve_row_at(old)), source);
        }
    }
    for (size_t i = 0; i < step->value_count; i++) {
        if (step->values[i].event == VARVE_ON_ADD && !varve_type_is_sparse(step->values[i].type)) {
            varve_cell_fill(storage, chunk, varve_table_column(table, step->values[i].type->id),
                            varve_row_at(location), step->values[i].staged);
        }
    }
    if (old) {
        varve_index_place(&storage->head, &storage->index, varve_slot(step->entity), location);
    } else {
        varve_index_claim(&storage->index, step->entity, location);
    }
    varve_table_append(storage, table, chunk, step->entity);
}

static int last_row_first(const void *left, const void *right) {
    const hole *a = left, *b = right;
    return (a->row < b->row) - (a->row > b->row);
}

static void move_rows(const varve_plan *plan, reservation *reserved) {
    varve_storage *storage = &plan->world->storage;
    for (size_t i = 0; i < plan->step_count; i++) {
        const varve_plan_step *step = &plan->steps[i];
        const uint32_t old = step->is_birth ? 0 : varve_world_locate(plan->world, step->entity);
        if (old && (step->death || step->table)) {
            reserved->holes[reserved->hole_count++] = (hole){
                varve_chunk_at(storage, old)->ordinal * (uint32_t)VARVE_CHUNK_ROWS + varve_row_at(old), old};
        }
        if (step->death) {
            varve_table_stamp_removed(storage, varve_table_at(storage, old));
            varve_index_free(&storage->head, &storage->index, step->entity);
        } else if (step->table) {
            append_row(storage, step, old);
        }
    }
    /* From the back, so that the row which fills a hole is never itself one. */
    qsort(reserved->holes, reserved->hole_count, sizeof(hole), last_row_first);
    for (size_t i = 0; i < reserved->hole_count; i++) {
        varve_row_remove(storage, reserved->holes[i].location);
    }
}

static void insert_sparse(varve_storage *storage, const varve_plan_step *step) {
    for (size_t i = 0; i < step->value_count; i++) {
        varve_sparse_set *sparse = varve_sparse_set_of(storage, component_of(&step->values[i]));
        if (sparse && step->values[i].event == VARVE_ON_ADD) {
            varve_sparse_set_insert(storage, sparse, step->entity, step->values[i].staged);
        }
    }
}

static void commit_resources(const varve_plan *plan, const reservation *reserved) {
    for (size_t i = 0; i < plan->resources.value_count; i++) {
        const varve_plan_value *value = &plan->resources.values[i];
        if (value->event == VARVE_ON_SET) {
            varve_resources_overwrite(plan->world, value->type, value->staged);
        } else if (value->event == VARVE_ON_ADD) {
            varve_type_relocate(value->type, reserved->blocks[i], value->staged, 1);
            varve_resources_install(plan->world, value->type, reserved->blocks[i]);
        } else {
            varve_resources_drop(plan->world, component_of(value));
        }
    }
}

/* The chosen entries may leave an entity under other ancestors than it had where the diff was made. */
static bool inherit(const varve_plan *plan, const reservation *reserved, bool only_unannounced) {
    size_t count = 0;
    for (const varve_plan_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        reserved->entities[count] = step->entity;
        count +=
            !only_unannounced || step->is_unannounced || (step->is_birth && reserved->births_inherit_first);
    }
    return count == 0 ||
           varve_tagging_reconcile(plan->world, reserved->entities, count, only_unannounced) == VARVE_OK;
}

/* VARVE_OK or VARVE_ERR_PARTIAL. */
static varve_status commit(const varve_plan *plan, reservation *reserved) {
    varve_transitions_announce(plan->world, &reserved->transitions, VARVE_ON_LEAVE);
    varve_deaths_announce(plan->world, &reserved->deaths);
    announce(plan, reserved, VARVE_ON_REMOVE);
    varve_chunks_grow(&plan->world->storage);
    for (size_t i = 0; i < plan->step_count; i++) {
        end_values(plan->world, &plan->steps[i]);
    }
    varve_plan_unlink(plan);
    move_rows(plan, reserved);
    for (size_t i = 0; i < plan->step_count; i++) {
        insert_sparse(&plan->world->storage, &plan->steps[i]);
    }
    varve_plan_link(plan);
    commit_resources(plan, reserved);
    bool is_complete = !reserved->entities || inherit(plan, reserved, true);
    is_complete &= varve_world_restore_external(plan->world, false) == VARVE_OK;
    announce(plan, reserved, VARVE_ON_ADD | VARVE_ON_SET);
    varve_transitions_announce(plan->world, &reserved->transitions, VARVE_ON_ENTER);
    is_complete &= !reserved->entities || inherit(plan, reserved, false);
    return is_complete ? VARVE_OK : VARVE_ERR_PARTIAL;
}

varve_status varve_plan_carry_out(varve_plan *plan) {
    reservation reserved = {0};
    varve_status status = varve_plan_check_tree(plan);
    if (status != VARVE_OK || (status = reserve(plan, &reserved)) != VARVE_OK) {
        varve_plan_drop(plan);
        return status;
    }
    if (plan->on_reserved) {
        plan->on_reserved(plan);
    }
    return commit(plan, &reserved);
}

varve_status varve_plan_apply(varve_world *world, const varve_diff *diff, const size_t *indices, size_t count,
                              uint32_t flags) {
    varve_plan plan = {.world = world, .diff = diff, .overwrites = flags & VARVE_APPLY_OVERWRITE};
    varve_hold(&diff->holds);
    varve_status status = varve_plan_read(&plan, indices, count);
    if (status == VARVE_OK) {
        status = varve_plan_carry_out(&plan);
    } else {
        varve_plan_drop(&plan);
    }
    varve_diff_let_go(diff);
    return status;
}

/* ---- Public calls ---- */

static varve_status begin(varve_world *world, const varve_diff *diff, uint32_t flags) {
    varve_status status = varve_world_begin(world, "apply a diff");
    if (status != VARVE_OK || (status = varve_world_check_flags(world, flags, VARVE_APPLY_OVERWRITE,
                                                                "applying a diff")) != VARVE_OK) {
        return status;
    }
    if (!diff) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "cannot apply a diff that is NULL");
    }
    return varve_world_save_external(world, VARVE_TO_KEEP);
}

static varve_status apply_chosen(varve_world *world, const varve_diff *diff, const size_t *indices,
                                 size_t count, uint32_t flags) {
    varve_host *host = varve_world_host(world);
    if (varve_check_list(host, indices, count, "indices") != VARVE_OK) {
        return VARVE_ERR_ARGUMENT;
    }
    size_t *sorted = varve_world_scratch(world, count, sizeof *sorted);
    if (!sorted) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        if ((sorted[i] = indices[i]) >= diff->count) {
            return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "there is no entry %zu in a diff of %zu", indices[i],
                              diff->count);
        }
    }
    qsort(sorted, count, sizeof *sorted, varve_ascending_size);
    for (size_t i = 1; i < count; i++) {
        if (sorted[i] == sorted[i - 1]) {
            return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "entry %zu of the diff is chosen twice", sorted[i]);
        }
    }
    return varve_plan_apply(world, diff, sorted, count, flags);
}

varve_status varve_diff_apply(varve_world *world, const varve_diff *diff, const size_t *indices, size_t count,
                              uint32_t flags) {
    const varve_status status = begin(world, diff, flags);
    return status == VARVE_OK ? varve_world_end(world, apply_chosen(world, diff, indices, count, flags))
                              : status;
}

varve_status varve_diff_apply_all(varve_world *world, const varve_diff *diff, uint32_t flags) {
    const varve_status status = begin(world, diff, flags);
    return status == VARVE_OK
               ? varve_world_end(world, varve_plan_apply(world, diff, NULL, varve_diff_count(diff), flags))
               : status;
}
