/* Making and ending a pair's worlds, and the queries and readers that they keep. */
#include "tests/model/attempt.h"
#include "tests/model/choose.h"
#include "tests/model/compare.h"
#include "tests/model/operations/editor.h"
#include "tests/model/operations/replication.h"

static void hear_error(const varve_error *error, void *user) {
    ((model *)user)->heard = *error;
}

varve_component_desc model_type_desc(model *m, model_type type) {
    varve_component_desc desc = type_desc(type, &m->tokens);
    desc.flags |= (m->sparse & ONLY(type) ? VARVE_SPARSE : 0) | (m->toggled & ONLY(type) ? VARVE_TOGGLE : 0);
    static const varve_field reference_field = {
        .name = "to", .kind = VARVE_ENTITY, .size = sizeof(varve_entity), .reference = varve_reference_code};
    desc.fields = type == LINK && m->has_references ? &reference_field : desc.fields;
    desc.version = m->versions[type];
    desc.migrate = m->migrating & ONLY(type) ? value_migrate : NULL;
    if (m->scenario.is_editor && desc.size > 0 && desc.field_count == 0) {
        desc.fields = type_bytes_field(type);
        desc.field_count = 1;
    }
    return desc;
}

static void register_type(replica *r, model_type type) {
    const varve_component_desc desc = model_type_desc(r->model, type);
    varve_component made = {0};
    ATTEMPT_MAKE(r, VARVE_OK, (made = varve_register(r->world, &desc)).id);
    CHECK_EQ(varve_lookup(r->world, desc.name).id, made.id);
    r->ids[type] = made;
}

void pair_register(pair *both, model_type type) {
    FOR_REPLICAS(r, both) {
        if (r->model->scenario.is_editor) {
            load_modules(r);
        } else {
            register_type(r, type);
        }
    }
}

void pair_seed_ids(pair *both) {
    FOR_REPLICAS(r, both) {
        CHECK_OK(r->world, r->model->scenario.is_editor ? varve_seed_ids(r->world, 1) : VARVE_OK);
    }
}

/* Uses ids up, until the next one is a multiple of `period`. */
static void skip_ids(replica *r, uint32_t period) {
    varve_component spacer;
    do {
        spacer = varve_register(r->world, &(varve_component_desc){.name = "Spacer"});
        CHECK_OK(r->world, varve_unregister(r->world, spacer));
    } while ((spacer.id + 1) % period != 0);
}

static varve_verdict do_nothing(varve_context *context) {
    (void)context;
    return VARVE_CONTINUE;
}

/* The first system registers the clock's types. If one pair did that alone, the pairs' ids would part. */
static void register_clock(varve_world *world) {
    CHECK_OK(world, varve_system_add(world, &(varve_system_desc){.name = "first", .run = do_nothing}));
    CHECK_OK(world, varve_system_remove(world, "first"));
}

static void register_in_any_order(replica *r) {
    for (type_set left = ALL_TYPES & ~BUILT_IN_TYPES; left;) {
        if (r->model->scenario.crowds) {
            skip_ids(r, VARVE_SHORTCUT_COUNT / 4);
        }
        const model_type type = choose_type(r->model, left);
        register_type(r, type);
        left &= ~ONLY(type);
    }
}

static void replica_open(replica *r, size_t role, const replica *like) {
    model *m = r->model;
    const varve_world_desc desc = {.allocator = counter_allocator(&m->memory),
                                   .chunk_size = m->scenario.chunk_sizes[role],
                                   .like = like ? like->world : NULL,
                                   .on_error = hear_error,
                                   .user = m};
    ATTEMPT_MAKE(r, VARVE_OK, r->world = varve_world_create(&desc));
    if (role == TWIN) {
        varve_commands *commands = NULL;
        ATTEMPT_MAKE(r, VARVE_OK, commands = varve_commands_create(r->world));
        r->commands = commands;
    }
    r->ids[PREFAB] = VARVE_PREFAB;
    r->ids[DISABLED] = VARVE_DISABLED;
    r->ids[NAME] = VARVE_NAME;
    if (like) {
        FOR_TYPES(type, ALL_TYPES) {
            r->ids[type] = like->ids[type];
        }
    } else if (m->scenario.is_editor) {
        load_modules(r);
        register_clock(r->world);
        /* A scene that runs out of memory catches up in a later call. scene/ sweeps that. */
        CHECK_OK(r->world, m->scenario.sweeps ? VARVE_OK : varve_scene_open(r->world));
        CHECK_OK(r->world, varve_prefabs_open(r->world, NULL));
    } else {
        register_in_any_order(r);
        register_clock(r->world);
    }
    const varve_query_desc all = {
        .terms = {{VARVE_PREFAB, VARVE_OPTIONAL}, {VARVE_DISABLED, VARVE_OPTIONAL}}};
    ATTEMPT_MAKE(r, VARVE_OK, r->everything = varve_query_get(r->world, &all));
    mirror_reset(r);
}

void pair_open(model *m, pair *both, const pair *like) {
    *both = (pair){.reference = reference_make()};
    for (size_t role = 0; role < REPLICA_COUNT; role++) {
        both->replicas[role] = (replica){.model = m, .expected = &both->reference};
        replica_open(&both->replicas[role], role, like ? &like->replicas[role] : NULL);
    }
    pair_seed_ids(both);
    for (size_t place = 0; place < QUERY_COUNT; place++) {
        pair_set_query(both, place, choose_filter(m));
    }
    compare_pair(both);
}

/* The worlds end their own queries, buffers and readers. */
void pair_close(pair *both) {
    audience_close(both);
    steps_close(both);
    for (size_t place = 0; place < READER_COUNT; place++) {
        compare_removals(both, place);
    }
    FOR_REPLICAS(r, both) {
        roster_close(r);
        varve_world_destroy(r->world);
        reference_free(&r->mirror.copy);
    }
    reference_free(&both->reference);
}

/* The world owns the query in place 0, and the model the others. */
void pair_set_query(pair *both, size_t place, filter terms) {
    both->filters[place] = terms;
    FOR_REPLICAS(r, both) {
        const varve_query_desc desc = filter_desc(&terms, r->ids);
        varve_query **query = &r->queries[place];
        if (place == 0) {
            ATTEMPT_MAKE(r, VARVE_OK, *query = varve_query_get(r->world, &desc));
            CHECK(varve_query_get(r->world, &desc) == *query);
        } else {
            varve_query_destroy(*query);
            ATTEMPT_MAKE(r, VARVE_OK, *query = varve_query_create(r->world, &desc));
        }
    }
}

void pair_set_reader(pair *both, size_t place, model_type type) {
    const journal *log = &both->reference.journal;
    both->readings[place] = (reading){type, log->loss_count, log->blur_count};
    FOR_REPLICAS(r, both) {
        varve_removals_destroy(r->readers[place]);
        ATTEMPT_MAKE(r, VARVE_OK, r->readers[place] = varve_removals_create(r->world, r->ids[type]));
    }
}
