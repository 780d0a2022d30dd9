/* Operations on whole worlds and their types. */
#include "tests/model/operations.h"
#include "tests/model/operations/editor.h"

static void clear(model *m) {
    reference *state = &m->focus->reference;
    FOR_REPLICAS(r, m->focus) {
        const uint64_t epoch = varve_world_epoch(r->world);
        ATTEMPT(r, VARVE_OK, varve_world_clear(r->world));
        CHECK(varve_world_epoch(r->world) != epoch);
    }
    FOR_RECORDS(each, state) {
        reference_kill(state, each);
    }
    FOR_TYPES(type, state->resources) {
        reference_set_resource(state, type, type_initial_number(type));
    }
    pair_seed_ids(m->focus);
}

/* Often one world alone, which must not set it apart from the other. */
static void compact(model *m) {
    FOR_REPLICAS(r, m->focus) {
        if (!choose_one_in(m, 3)) {
            ATTEMPT(r, VARVE_OK, varve_world_compact(r->world));
        }
    }
}

static void swap(model *m) {
    const uint64_t checksums[] = {m->focus->seen.checksum, m->aside->seen.checksum};
    for (size_t role = 0; role < REPLICA_COUNT; role++) {
        replica *r = &m->focus->replicas[role];
        varve_world *other = m->aside->replicas[role].world;
        const uint64_t epochs[] = {varve_world_epoch(r->world), varve_world_epoch(other)};
        ATTEMPT(r, VARVE_OK, varve_world_swap(r->world, other));
        CHECK(varve_world_epoch(r->world) != epochs[0] && varve_world_epoch(other) != epochs[1]);
    }
    reference_swap(&m->focus->reference, &m->aside->reference);
    for (pair *both = m->pairs; both != m->pairs + LENGTH(m->pairs); both++) {
        FOR_REPLICAS(r, both) {
            mirror_reset(r);
        }
        compare_pair(both);
    }
    CHECK_EQ(m->focus->seen.checksum, checksums[1]);
    CHECK_EQ(m->aside->seen.checksum, checksums[0]);
}

static void turn_to_the_other_pair(model *m) {
    pair *former = m->focus;
    m->focus = m->aside;
    m->aside = former;
}

/* Its snapshots live on. */
static void remake_the_other_pair(model *m) {
    pair_close(m->aside);
    pair_open(m, m->aside, m->focus);
}

static void unregister(model *m, model_type type) {
    reference *state = &m->focus->reference;
    FOR_REPLICAS(r, m->focus) {
        ATTEMPT(r, VARVE_OK, varve_unregister(r->world, r->ids[type]));
        CHECK_EQ(varve_lookup(r->world, type_name(type)).id, 0);
    }
    FOR_RECORDS(each, state) {
        reference_remove(state, each, type);
    }
    reference_remove_resource(state, type);
    /* The type that comes back under this name has no past. */
    journal *log = &state->journal;
    log->changed[type] = log->added[type] = log->restructured[type] = log->resource_changed[type] = 0;
}

/* Snapshots of a plain type stay, and are restored by its name into the new id. */
static void register_again(model *m) {
    pair *both = m->focus;
    const model_type type = choose_type(m, ALL_TYPES & ~BUILT_IN_TYPES);
    for (size_t i = 0; ONLY(type) & HOOKED_TYPES && i < SNAPSHOT_COUNT; i++) {
        saved_discard(m, &m->saves[i]);
    }
    if (m->scenario.is_editor) {
        release_types(m);
    } else {
        pair_close(m->aside);
    }
    unregister(m, type);
    FOR_REPLICAS(r, both) {
        mirror_compare(r);
    }
    pair_register(both, type);
    for (size_t place = 0; place < QUERY_COUNT; place++) {
        if (filter_named(&both->filters[place]) & ONLY(type)) {
            pair_set_query(both, place, both->filters[place]);
        }
    }
    for (size_t place = 0; place < READER_COUNT; place++) {
        if (both->replicas[DIRECT].readers[place] && both->readings[place].type == type) {
            compare_removals(both, place);
            pair_set_reader(both, place, type);
        }
    }
    FOR_REPLICAS(r, both) {
        mirror_watch(r, r->mirror.watched);
        if (filter_named(&r->mirror.roster.terms) & ONLY(type)) {
            roster_open(r, r->mirror.roster.terms);
        }
    }
    pair_open(m, m->aside, m->focus); /* a swap needs the same ids */
}

const operation world_operations[] = {
    OPERATION(clear, 2, 0),
    OPERATION(compact, 8, HARMLESS),
    OPERATION(swap, 4, 0),
    OPERATION(turn_to_the_other_pair, 4, 0),
    OPERATION(remake_the_other_pair, 2, HARMLESS),
    OPERATION(register_again, 3, 0),
    {0},
};
