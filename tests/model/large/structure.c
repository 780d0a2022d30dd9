/* Values that come, go and move, and worlds that are emptied, compacted or exchanged. */
#include "tests/model/large/model.h"

static bool has_room(const large_model *m) {
    return varve_entity_count(m->world) < SLOTS - 1;
}

static large_row *row_of(large_model *m, varve_entity entity) {
    return &m->state.rows[varve_slot(entity)];
}

static bool is_under(large_model *m, varve_entity entity, varve_entity root) {
    while (entity && entity != root) {
        entity = row_of(m, entity)->parent;
    }
    return entity != 0;
}

/* The value is the initial one, another holder's or a snapshot's. */
static void set_value(large_model *m, large_row *row, large_type type) {
    const large_row *source = large_one_in(m, 2) ? large_choose_holder(m, type) : NULL;
    const large_save *save = large_one_in(m, 3) ? large_choose_save(m) : NULL;
    const void *value = source ? large_value(m, source->entity, type)
                        : save ? large_saved_value(m, save, varve_slot(row->entity), type)
                               : NULL;
    const uint64_t print = fingerprint(&m->descs[type], value);
    LARGE_ATTEMPT(m, (row->entity ? varve_set(m->world, row->entity, m->ids[type], value)
                                  : varve_resource_set(m->world, m->ids[type], value)) == VARVE_OK);
    large_note_write(m, row, type);
    if (value) {
        CHECK_EQ(row->prints[type], print);
    } else {
        large_fill(m, row, type);
    }
}

static void spawn(large_model *m) {
    varve_entity entity = 0;
    if (!has_room(m)) {
        return;
    }
    LARGE_ATTEMPT(m, (entity = varve_create(m->world)) != 0);
    *row_of(m, entity) = (large_row){.entity = entity};
    for (uint32_t left = 1 + large_below(m, 4); left > 0; left--) {
        set_value(m, row_of(m, entity), large_choose_type(m));
    }
}

static void clone_a_leaf(large_model *m) {
    const large_row *source = large_choose_entity(m);
    varve_entity entity = 0;
    if (!source || !has_room(m) || varve_first_child(m->world, source->entity)) {
        return;
    }
    LARGE_ATTEMPT(m, (entity = varve_clone(m->world, source->entity, source->parent)) != 0);
    large_row *row = row_of(m, entity);
    *row = *source;
    row->entity = entity;
    FOR_LARGE_TYPES(type) {
        row->is_unseen[type] = true;
    }
}

static void destroy(large_model *m) {
    const large_row *root = large_choose_entity(m);
    if (!root) {
        return;
    }
    LARGE_ATTEMPT(m, varve_destroy(m->world, root->entity) == VARVE_OK);
    large_state left = m->state;
    for (size_t slot = 1; slot < SLOTS; slot++) {
        if (is_under(m, left.rows[slot].entity, root->entity)) {
            left.rows[slot] = (large_row){0};
        }
    }
    m->state = left;
}

static void set(large_model *m) {
    large_row *row = large_one_in(m, 4) ? NULL : large_choose_entity(m);
    set_value(m, row ? row : &m->state.rows[0], large_choose_type(m));
}

static void remove_a_value(large_model *m) {
    const large_type type = large_choose_type(m);
    large_row *row = large_choose_holder(m, type);
    if (row) {
        LARGE_ATTEMPT(m, (row->entity ? varve_remove(m->world, row->entity, m->ids[type])
                                      : varve_resource_remove(m->world, m->ids[type], NULL)) == VARVE_OK);
        row->prints[type] = 0;
    }
}

static void flag_in_bulk(large_model *m) {
    const large_type type = large_choose_type(m);
    const bool adds = large_one_in(m, 2);
    const varve_query *query = varve_query_get(m->world, &(varve_query_desc){.terms = {{m->ids[type], 0}}});
    LARGE_ATTEMPT(m, (adds ? varve_add_all(m->world, query, m->ids[FLAG], NULL)
                           : varve_remove_all(m->world, query, m->ids[FLAG])) == VARVE_OK);
    for (large_row *row = m->state.rows + 1; row < m->state.rows + SLOTS; row++) {
        if (row->prints[type]) {
            row->prints[FLAG] = adds ? fingerprint(&m->descs[FLAG], "") : 0;
        }
    }
}

static void remove_in_bulk(large_model *m) {
    const large_type having = large_choose_type(m);
    const large_type type = large_choose_type(m);
    const varve_query *query = varve_query_get(m->world, &(varve_query_desc){.terms = {{m->ids[having], 0}}});
    LARGE_ATTEMPT(m, varve_remove_all(m->world, query, m->ids[type]) == VARVE_OK);
    for (large_row *row = m->state.rows + 1; row < m->state.rows + SLOTS; row++) {
        row->prints[type] = row->prints[having] ? 0 : row->prints[type];
    }
}

static void set_parent(large_model *m) {
    large_row *child = large_choose_entity(m);
    const large_row *row = large_one_in(m, 5) ? NULL : large_choose_entity(m);
    const varve_entity parent = row ? row->entity : 0;
    if (child && !is_under(m, parent, child->entity)) {
        LARGE_ATTEMPT(m, varve_set_parent(m->world, child->entity, parent) == VARVE_OK);
        child->parent = parent;
    }
}

static void compact(large_model *m) {
    LARGE_ATTEMPT(m, varve_world_compact(m->world) == VARVE_OK);
}

static void clear(large_model *m) {
    LARGE_ATTEMPT(m, varve_world_clear(m->world) == VARVE_OK);
    const large_row resources = m->state.rows[0];
    m->state = (large_state){0};
    FOR_LARGE_TYPES(type) {
        if (resources.prints[type]) {
            large_note_write(m, &m->state.rows[0], type);
        }
    }
}

/* The other world often has the same handles, with other values and hashes of its own. */
static void swap(large_model *m) {
    const large_save *save = large_one_in(m, 2) ? large_choose_save(m) : NULL;
    if (save) {
        CHECK_OK(m->aside, varve_snapshot_restore(m->aside, save->snapshot, 0));
        m->aside_state = save->state;
    }
    if (large_one_in(m, 2)) {
        CHECK(varve_checksum(m->aside, 0) != 0);
        CHECK_VALID(m->aside);
    }
    LARGE_ATTEMPT(m, varve_world_swap(m->world, m->aside) == VARVE_OK);
    const large_state former = m->state;
    m->state = m->aside_state;
    m->aside_state = former;
}

const large_operation large_structure_operations[] = {
    LARGE_OPERATION(spawn, 10),         LARGE_OPERATION(clone_a_leaf, 4),   LARGE_OPERATION(destroy, 6),
    LARGE_OPERATION(set, 12),           LARGE_OPERATION(remove_a_value, 8), LARGE_OPERATION(flag_in_bulk, 10),
    LARGE_OPERATION(remove_in_bulk, 2), LARGE_OPERATION(set_parent, 6),     LARGE_OPERATION(compact, 2),
    LARGE_OPERATION(clear, 1),          LARGE_OPERATION(swap, 2),           {0},
};
