/* Changing and walking the hierarchy. */
#include "tests/model/operations.h"

/* Often an entity that has children already, so that there are siblings to keep in order. */
static varve_entity choose_parent(model *m) {
    const varve_entity entity = choose_entity(m);
    const record *found = reference_find(&m->focus->reference, entity);
    return found && found->parent && choose_one_in(m, 2) ? found->parent : entity;
}

static void set_parent(model *m) {
    reference *state = &m->focus->reference;
    replica *direct = &m->focus->replicas[DIRECT];
    replica *twin = &m->focus->replicas[TWIN];
    const varve_entity entity = choose_entity(m);
    const varve_entity parent = choose_one_in(m, 8) ? 0 : choose_parent(m);
    record *child = reference_find(state, entity);
    varve_status expected = VARVE_OK;
    if (!child || (parent && !reference_find(state, parent))) {
        expected = VARVE_ERR_STALE;
    } else if (reference_is_under(state, parent, entity)) {
        expected = VARVE_ERR_CYCLE;
    }
    ATTEMPT(direct, expected, varve_set_parent(direct->world, entity, parent));
    ATTEMPT(twin, VARVE_OK,
            varve_defer_set_parent(twin->commands, batch_handle(m, entity), batch_handle(m, parent)));
    batch_note(m, expected);
    if (expected == VARVE_OK) {
        reference_set_parent(state, child, parent, NULL);
    }
}

static void insert_before(model *m) {
    reference *state = &m->focus->reference;
    const varve_entity entity = choose_entity(m);
    varve_entity next = choose_entity(m);
    for (int tries = 0; tries < 4 && !varve_parent(m->focus->replicas[DIRECT].world, next); tries++) {
        next = choose_entity(m);
    }
    record *child = reference_find(state, entity);
    const record *sibling = reference_find(state, next);
    varve_status expected = VARVE_OK;
    if (entity == next) {
        return;
    }
    if (!child || !sibling) {
        expected = VARVE_ERR_STALE;
    } else if (!sibling->parent) {
        expected = VARVE_ERR_ARGUMENT;
    } else if (reference_is_under(state, sibling->parent, entity)) {
        expected = VARVE_ERR_CYCLE;
    }
    replica *direct = &m->focus->replicas[DIRECT];
    replica *twin = &m->focus->replicas[TWIN];
    ATTEMPT(direct, expected, varve_insert_before(direct->world, entity, next));
    ATTEMPT(twin, VARVE_OK,
            varve_defer_insert_before(twin->commands, batch_handle(m, entity), batch_handle(m, next)));
    batch_note(m, expected);
    if (expected == VARVE_OK) {
        reference_set_parent(state, child, sibling->parent, sibling);
    }
}

/* The links are compared at every step, so the walk is held to them. */
static void expect_subtree(const varve_world *world, varve_walk *walk, varve_entity entity, size_t depth) {
    CHECK(varve_walk_next(walk));
    CHECK_EQ(walk->entity, entity);
    CHECK_EQ(walk->depth, depth);
    for (varve_entity at = varve_first_child(world, entity); at; at = varve_next_sibling(world, at)) {
        expect_subtree(world, walk, at, depth + 1);
    }
}

static void walk_everything(model *m) {
    FOR_REPLICAS(r, m->focus) {
        varve_walk walk = varve_walk_from(r->world, 0);
        FOR_RECORDS(each, r->expected) {
            if (!each->parent) {
                expect_subtree(r->world, &walk, each->entity, 0);
            }
        }
        CHECK(!varve_walk_next(&walk));
        CHECK_EQ(walk.status, VARVE_OK);
    }
}

const operation hierarchy_operations[] = {
    OPERATION(set_parent, 30, DEFERRED),
    OPERATION(insert_before, 10, DEFERRED),
    OPERATION(walk_everything, 2, HARMLESS),
    {0},
};
