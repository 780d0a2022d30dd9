/* The general edit, which takes any components: check, reserve, stage, commit. edit_short.c has the paths
 * that avoid it. */
#include "core/world/edit.h"

#include "core/world/lifecycle.h"
#include "storage/sparse_values.h"

typedef struct plan {
    varve_entity entity;
    const varve_edit *edit;
    varve_row_change whole; /* the edit, with all that groups make of it */
    varve_table *from;
    varve_table *to;
    varve_staged *staged; /* per value to set */
    bool *is_new;         /* per value to set */
    varve_transitions transitions;
} plan;

static const char *name_of(const varve_world *world, varve_component component) {
    return varve_type_of(&world->storage, component)->desc.name;
}

static varve_status check(varve_world *world, varve_entity entity, const varve_edit *edit) {
    varve_host *host = varve_world_host(world);
    varve_status status = varve_world_check_entity(world, entity);
    status = status == VARVE_OK ? varve_check_list(host, edit->set, edit->set_count, "values") : status;
    status =
        status == VARVE_OK ? varve_check_list(host, edit->remove, edit->remove_count, "components") : status;
    varve_visited_clear(&world->storage);
    for (size_t i = 0; status == VARVE_OK && i < edit->set_count; i++) {
        const varve_component component = edit->set[i].component;
        status = varve_check_once(world, component);
        if (status == VARVE_OK && edit->only_add && varve_has(world, entity, component)) {
            return VARVE_FAIL(host, VARVE_ERR_EXISTS, VARVE_ENTITY_FORMAT " already has component '%s'",
                              VARVE_ENTITY_PARTS(entity), name_of(world, component));
        }
    }
    for (size_t i = 0; status == VARVE_OK && i < edit->remove_count; i++) {
        status = varve_check_once(world, edit->remove[i]);
    }
    if (status == VARVE_OK && edit->take) {
        if (!varve_has(world, entity, edit->remove[0])) {
            return varve_world_report_missing(world, entity, edit->remove[0]);
        }
        if (!edit->out && varve_type_of(&world->storage, edit->remove[0])->desc.size > 0) {
            return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "cannot take component '%s' into NULL",
                              name_of(world, edit->remove[0]));
        }
    }
    return status;
}

static bool names_only_sparse(const varve_storage *storage, const varve_edit *edit) {
    for (size_t i = 0; i < edit->set_count + edit->remove_count; i++) {
        if (!varve_sparse_set_of(storage, i < edit->set_count ? edit->set[i].component
                                                              : edit->remove[i - edit->set_count])) {
            return false;
        }
    }
    return true;
}

static varve_status find_table(varve_world *world, plan *change) {
    const varve_edit *edit = change->edit;
    const varve_column *set = varve_columns_of(world, edit->set, edit->set_count);
    change->whole = (varve_row_change){set, edit->set_count, edit->remove, edit->remove_count};
    if (set && names_only_sparse(&world->storage, edit)) {
        change->to = change->from;
        return VARVE_OK;
    }
    return set ? varve_row_change_plan(world, change->from, &change->whole, &change->to) : VARVE_ERR_MEMORY;
}

static varve_status reserve(varve_world *world, plan *change) {
    varve_storage *storage = &world->storage;
    const varve_row_change *whole = &change->whole;
    bool reserved = (change->staged = varve_world_scratch(world, whole->set_count, sizeof *change->staged)) &&
                    (change->is_new = varve_world_scratch(world, whole->set_count, sizeof *change->is_new));
    for (size_t i = 0; reserved && i < whole->set_count; i++) {
        varve_sparse_set *sparse = varve_sparse_set_of(storage, whole->set[i].component);
        change->is_new[i] = !varve_has(world, change->entity, whole->set[i].component);
        reserved = varve_transitions_add(world, &change->transitions,
                                         change->is_new[i] ? VARVE_ON_ADD : VARVE_ON_REPLACE, change->entity,
                                         whole->set[i].component.id);
        if (reserved && sparse && change->is_new[i]) {
            reserved = varve_sparse_set_reserve_page(storage, sparse,
                                                     varve_slot(change->entity) >> VARVE_PAGE_SLOT_BITS) &&
                       varve_sparse_set_reserve(storage, sparse, 1);
        }
    }
    for (size_t i = 0; reserved && i < whole->remove_count; i++) {
        reserved = !varve_has(world, change->entity, whole->remove[i]) ||
                   (varve_removals_expect(world, whole->remove[i].id, 1) &&
                    varve_transitions_add(world, &change->transitions, VARVE_ON_REMOVE, change->entity,
                                          whole->remove[i].id));
    }
    if (!reserved) {
        return VARVE_ERR_MEMORY;
    }
    return change->to != change->from ? varve_table_reserve(storage, change->to, 1) : VARVE_OK;
}

static varve_status stage(varve_world *world, const plan *change) {
    const varve_row_change *whole = &change->whole;
    for (size_t i = 0; i < whole->set_count; i++) {
        const varve_status status = varve_stage(world, &change->staged[i], whole->set[i], 1,
                                                change->edit->stage_flags | VARVE_STAGE_DETACH);
        if (status != VARVE_OK) {
            varve_unstage(world, change->staged, i);
            return status;
        }
    }
    return VARVE_OK;
}

/* Where a removed value moves to, or NULL if it is to be destroyed. */
static void *heir_of(const varve_edit *edit, uint32_t id) {
    assert(!edit->hands_over || edit->remove_count <= edit->set_count);
    for (size_t i = 0; edit->hands_over && i < edit->remove_count; i++) {
        if (edit->remove[i].id == id) {
            return (void *)edit->set[edit->set_count - 1 - i].data;
        }
    }
    return edit->take && id == edit->remove[0].id ? edit->out : NULL;
}

/* Announces every removal before it releases any, so that observers find the entity whole. */
static void end_removed_values(varve_world *world, const plan *change) {
    const varve_row_change *whole = &change->whole;
    for (size_t i = 0; i < whole->remove_count; i++) {
        if (varve_has(world, change->entity, whole->remove[i])) {
            varve_notify(world, VARVE_ON_REMOVE, change->entity, whole->remove[i].id);
        }
    }
    for (size_t i = 0; i < whole->remove_count; i++) {
        if (varve_has(world, change->entity, whole->remove[i])) {
            varve_value_release(world, change->entity, varve_type_of(&world->storage, whole->remove[i]),
                                heir_of(change->edit, whole->remove[i].id));
        }
    }
}

static void commit(varve_world *world, plan *change) {
    varve_storage *storage = &world->storage;
    const varve_row_change *whole = &change->whole;
    varve_transitions_announce(world, &change->transitions, VARVE_ON_LEAVE);
    end_removed_values(world, change);
    for (size_t i = 0; i < whole->set_count; i++) {
        if (!change->is_new[i]) {
            varve_value_replace(world, change->entity, change->staged[i].type, change->staged[i].data);
        }
    }
    if (change->to != change->from) {
        varve_table_open_row(storage, change->to);
        varve_row_move(storage, change->entity, varve_world_locate(world, change->entity), change->to);
    }
    const uint32_t location = varve_world_locate(world, change->entity);
    for (size_t i = 0; i < whole->set_count; i++) {
        varve_sparse_set *sparse = varve_sparse_set_of(storage, whole->set[i].component);
        if (change->is_new[i] && sparse) {
            varve_sparse_set_insert(storage, sparse, change->entity, change->staged[i].data);
        } else if (change->is_new[i]) {
            varve_cell_fill(storage, varve_chunk_at(storage, location),
                            varve_table_column(change->to, whole->set[i].component.id),
                            varve_row_at(location), change->staged[i].data);
        }
    }
    for (size_t i = 0; i < whole->set_count; i++) {
        varve_notify(world, change->is_new[i] ? VARVE_ON_ADD : VARVE_ON_SET, change->entity,
                     change->staged[i].type->id);
    }
    varve_transitions_announce(world, &change->transitions, VARVE_ON_ENTER);
}

static varve_status apply(varve_world *world, varve_entity entity, const varve_edit *edit) {
    varve_status status = check(world, entity, edit);
    if (status != VARVE_OK) {
        return status;
    }
    plan change = {.entity = entity,
                   .edit = edit,
                   .from = varve_table_at(&world->storage, varve_world_locate(world, entity))};
    status = find_table(world, &change);
    status = status == VARVE_OK ? reserve(world, &change) : status;
    status = status == VARVE_OK ? stage(world, &change) : status;
    if (status == VARVE_OK) {
        commit(world, &change);
    }
    return status;
}

varve_status varve_world_edit(varve_world *world, varve_entity entity, const varve_edit *edit) {
    const varve_status status =
        varve_world_begin_local(world, "add, set or remove a component", (varve_component){0});
    return status == VARVE_OK ? varve_world_end(world, apply(world, entity, edit)) : status;
}

varve_status varve_reshape(varve_world *world, varve_entity entity, const varve_value *set, size_t set_count,
                           const varve_component *remove, size_t remove_count) {
    return varve_world_edit(
        world, entity,
        &(varve_edit){.set = set, .set_count = set_count, .remove = remove, .remove_count = remove_count});
}

varve_status varve_take(varve_world *world, varve_entity entity, varve_component component, void *out) {
    return varve_world_edit(world, entity,
                            &(varve_edit){.remove = &component, .remove_count = 1, .take = true, .out = out});
}
