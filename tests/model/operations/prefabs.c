/* Tagging and copying whole subtrees. */
#include "tests/model/copies.h"
#include "tests/model/operations.h"

#include <stdlib.h>

enum {
    MOST_COPIES = 5
};

/* Often an ancestor of the entity drawn, so that there is a subtree. */
static varve_entity choose_root(model *m) {
    varve_entity root = choose_entity(m);
    const record *found = reference_find(&m->focus->reference, root);
    while (found && found->parent && !choose_one_in(m, 3)) {
        root = found->parent;
        found = reference_find(&m->focus->reference, root);
    }
    return root;
}

void tag_subtree(model *m, varve_entity root, model_type tag, bool adds, bool defers) {
    reference *state = &m->focus->reference;
    const varve_status expected = status_for(reference_find(state, root));
    FOR_REPLICAS(r, m->focus) {
        if (defers && r->commands) {
            const varve_entity handle = batch_handle(m, root);
            ATTEMPT(r, VARVE_OK,
                    tag == PREFAB ? varve_defer_set_prefab(r->commands, handle, adds)
                                  : varve_defer_set_enabled(r->commands, handle, !adds));
            batch_note(m, expected);
        } else {
            ATTEMPT(r, expected,
                    tag == PREFAB ? varve_set_prefab(r->world, root, adds)
                                  : varve_set_enabled(r->world, root, !adds));
        }
    }
    FOR_RECORDS(each, state) {
        if (!reference_is_under(state, each->entity, root)) {
            continue;
        }
        if (!adds) {
            reference_remove(state, each, tag);
        } else if (!(each->types & ONLY(tag))) {
            reference_set(state, each, tag, 0);
        }
    }
}

static void set_prefab(model *m) {
    const varve_entity root = choose_root(m);
    tag_subtree(m, root, PREFAB, !choose_one_in(m, 3), true);
}

static void set_enabled(model *m) {
    const varve_entity root = choose_root(m);
    tag_subtree(m, root, DISABLED, choose_one_in(m, 2), true);
}

/* Links that are drawn at random seldom stay within a subtree. */
static void link_to_a_relative(model *m) {
    reference *state = &m->focus->reference;
    const varve_entity root = choose_root(m);
    varve_entity relative = root;
    FOR_RECORDS(each, state) {
        if (reference_is_under(state, each->entity, root) && choose_one_in(m, 2)) {
            const varve_entity from = choose_one_in(m, 2) ? relative : each->entity;
            const varve_entity to = from == relative ? each->entity : relative;
            FOR_REPLICAS(r, m->focus) {
                ATTEMPT(r, VARVE_OK, varve_set(r->world, from, r->ids[LINK], &to));
            }
            reference_set(state, reference_find(state, from), LINK, to);
            relative = each->entity;
        }
    }
}

typedef struct request {
    varve_entity source, parent;
    size_t count;
    bool instantiates, in_bulk;
} request;

static void request_copies(replica *r, const request *asked, varve_status expected, varve_entity *roots) {
    if (asked->in_bulk) {
        ATTEMPT(r, expected,
                (asked->instantiates ? varve_instantiate_many : varve_clone_many)(
                    r->world, asked->source, asked->parent, asked->count, roots));
    } else {
        ATTEMPT_MAKE(r, expected,
                     roots[0] = (asked->instantiates ? varve_instantiate
                                                     : varve_clone)(r->world, asked->source, asked->parent));
    }
}

static void expect_copies(model *m, const request *asked, const varve_entity *roots) {
    reference before = reference_copy(&m->focus->reference);
    copying job = copying_begin(asked->instantiates ? AS_INSTANCE : AS_CLONE, &m->focus->reference, &before,
                                m->focus->replicas[DIRECT].world);
    for (size_t i = 0; i < asked->count; i++) {
        copying_create(&job, asked->source, roots[i], asked->parent);
        copying_fill(&job, asked->source);
    }
    FOR_RECORDS(each, &before) {
        const bool is_cloned = !asked->instantiates && copying_find(&job, each->entity);
        cross_record(m, BY_CLONE, &before, each, is_cloned ? SIMULATED_TYPES : 0);
    }
    copying_end(&job);
    reference_free(&before);
}

static void copy_subtree(model *m, bool instantiates, bool in_bulk) {
    const reference *state = &m->focus->reference;
    request asked = {.source = choose_root(m), .instantiates = instantiates, .in_bulk = in_bulk};
    asked.parent = choose_one_in(m, 2) ? 0 : choose_entity(m);
    asked.count = in_bulk ? 1 + choose_below(m, MOST_COPIES) : 1;
    if (instantiates && !choose_one_in(m, 4)) {
        tag_subtree(m, asked.source, PREFAB, true, false);
    }
    size_t size = 0;
    type_set types = 0;
    FOR_RECORDS(each, state) {
        if (reference_is_under(state, each->entity, asked.source)) {
            size++;
            types |= each->types;
        }
    }
    if (state->entity_count + size * asked.count > (size_t)m->scenario.population * 2) {
        return;
    }
    const bool stale = size == 0 || (asked.parent && !reference_find(state, asked.parent));
    const bool unfit =
        size && (types & ONLY(MOVE_ONLY) || (instantiates && !reference_has(state, asked.source, PREFAB)));
    if (stale && unfit) {
        return; /* which error comes first is left open */
    }
    const varve_status otherwise = unfit ? VARVE_ERR_ARGUMENT : VARVE_OK;
    const varve_status expected = stale ? VARVE_ERR_STALE : otherwise;
    varve_entity roots[REPLICA_COUNT][MOST_COPIES] = {{0}};
    FOR_REPLICAS(r, m->focus) {
        request_copies(r, &asked, expected, roots[r - m->focus->replicas]);
    }
    if (expected == VARVE_OK) {
        for (size_t i = 0; i < asked.count; i++) {
            CHECK_EQ(roots[TWIN][i], roots[DIRECT][i]);
        }
        expect_copies(m, &asked, roots[DIRECT]);
    }
}

static void clone_once(model *m) {
    copy_subtree(m, false, false);
}

static void clone_many(model *m) {
    copy_subtree(m, false, true);
}

static void instantiate(model *m) {
    copy_subtree(m, true, false);
}

static void instantiate_many(model *m) {
    copy_subtree(m, true, true);
}

const operation prefab_operations[] = {
    OPERATION(set_prefab, 5, DEFERRED),  OPERATION(set_enabled, 5, DEFERRED),
    OPERATION(link_to_a_relative, 8, 0), OPERATION(clone_once, 6, IN_PLAY | CROSSES),
    OPERATION(clone_many, 4, 0),         OPERATION(instantiate, 6, 0),
    OPERATION(instantiate_many, 4, 0),   {0},
};
