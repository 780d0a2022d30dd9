/* Reloading the modules that register an editor's types. */
#include "tests/model/linkage.h"
#include "tests/model/operations.h"
#include "tests/model/operations/editor.h"
#include "tests/model/operations/replication.h"

enum {
    PLAIN_MODULE = ALL_TYPES & ~BUILT_IN_TYPES & ~HOOKED_TYPES,
    HOOKED_MODULE = HOOKED_TYPES & ~BUILT_IN_TYPES,
    /* A move-only value would have to hand its token over. */
    MIGRATING_TYPES = SIZED_TYPES & ~BUILT_IN_TYPES & ~MOVE_ONLY_TYPES,
};

typedef struct build {
    replica *replica;
    type_set types;
} build;

static bool set_up(varve_world *world, void *user) {
    const build *made = user;
    model *m = made->replica->model;
    for (type_set left = made->types; left;) {
        const model_type type = choose_type(m, left);
        const varve_component_desc desc = model_type_desc(m, type);
        varve_register(world, &desc);
        left &= ~ONLY(type);
    }
    return true;
}

static void load_module(replica *r, type_set types) {
    build made = {r, types};
    const varve_module_desc desc = {types == PLAIN_MODULE ? "plain" : "hooked", set_up, &made};
    varve_query *everything = r->everything;
    r->everything = NULL; /* a load may end iterators even if it fails */
    ATTEMPT(r, VARVE_OK, varve_module_load(r->world, &desc, NULL));
    r->everything = everything;
}

void load_modules(replica *r) {
    load_module(r, PLAIN_MODULE);
    load_module(r, HOOKED_MODULE);
    FOR_TYPES(type, PLAIN_MODULE | HOOKED_MODULE) {
        r->ids[type] = varve_lookup(r->world, type_name(type));
    }
}

void release_types(model *m) {
    for (size_t i = 0; i < SNAPSHOT_COUNT; i++) {
        saved_discard(m, &m->saves[i]);
    }
    for (size_t i = 0; i < LENGTH(m->archives); i++) {
        archive_discard(&m->archives[i]);
    }
    steps_close(m->focus);
    pair_close(m->aside);
}

/* Snapshots, undo steps, play mode and the client all go on. */
static void reload_the_same_types(model *m) {
    replicate(m);
    FOR_REPLICAS(r, m->focus) {
        load_module(r, PLAIN_MODULE);
    }
    reference_blur(&m->focus->reference);
    compare_pair(m->focus);
    audience_expect_reload(m, 0);
    edit_values(m, m->types);
    compare_pair(m->focus);
    replicate(m);
}

static void expect_migration(model *m, type_set types) {
    reference *state = &m->focus->reference;
    FOR_RECORDS(each, state) {
        cross_record(m, BY_MODULE_RELOAD, state, each, types);
        FOR_TYPES(type, each->types & types) {
            each->cells[type].number = number_migrated(type, each->cells[type].number);
        }
    }
    FOR_TYPES(type, state->resources & types) {
        state->resource_numbers[type] = number_migrated(type, state->resource_numbers[type]);
    }
    reference_blur(state);
    FOR_REPLICAS(r, m->focus) {
        mirror_reset(r);
    }
}

/* Some types get a new version, so that each of their values is converted, and gets another number. */
static void reload_new_versions(model *m) {
    const type_set module = choose_one_in(m, 2) ? PLAIN_MODULE : HOOKED_MODULE;
    const type_set types = choose_one_in(m, 5) ? 0 : module & MIGRATING_TYPES & ~ONLY(choose_type(m, module));
    update_instances(m);
    replicate(m);
    release_types(m);
    FOR_TYPES(type, types) {
        m->versions[type]++;
    }
    m->migrating = types;
    FOR_REPLICAS(r, m->focus) {
        load_module(r, module);
    }
    expect_migration(m, types);
    /* A callback would be lent to the other pair, and stand in the way of the next reload. */
    m->migrating = 0;
    FOR_REPLICAS(r, m->focus) {
        load_module(r, module);
        ATTEMPT(r, VARVE_OK, varve_update_instances(r->world));
    }
    linkage_publish(&m->focus->reference);
    compare_pair(m->focus);
    audience_expect_reload(m, types);
    edit_values(m, m->types);
    compare_pair(m->focus);
    replicate(m);
    pair_open(m, m->aside, m->focus);
}

const operation module_operations[] = {
    OPERATION(reload_the_same_types, 6, STAPLE | IN_PLAY),
    OPERATION(reload_new_versions, 20, STAPLE),
    {0},
};
