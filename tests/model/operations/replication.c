#include "tests/model/operations/replication.h"

#include "tests/model/operations.h"

#ifdef VARVE_TESTS_LACK_NET
void audience_close(pair *both) {
    (void)both;
}

void audience_expect_reload(model *m, type_set new_versions) {
    (void)m, (void)new_versions;
}

/* It stands in, so that a seed draws the same operations in every build. */
void replicate(model *m) {
    (void)m;
}
#else
#include "tests/serialize/net/replication/likeness.h"

typedef struct audience {
    varve_replicated_type types[2 * TYPE_COUNT];
    size_t type_count;
    varve_replicator *replicator;
    varve_viewer *viewer;
    varve_world *world;
    varve_replica *replica;
} audience;

void audience_close(pair *both) {
    if (both->audience) {
        varve_replicator_destroy(both->audience->replicator);
        varve_world_destroy(both->audience->world);
        free(both->audience);
        both->audience = NULL;
    }
}

/* Outside an editor, the model counts tokens at every step, so a client may hold none. */
static type_set replicated_types(const model *m) {
    return SIMULATED_TYPES & ~(m->scenario.is_editor ? ONLY(MOVE_ONLY) : LEDGER_TYPES);
}

static bool register_types(varve_world *world, void *user) {
    FOR_TYPES(type, replicated_types(user) & ~BUILT_IN_TYPES) {
        const varve_component_desc desc = model_type_desc(user, type);
        varve_register(world, &desc);
    }
    return true;
}

static void load_module(model *m, const audience *client) {
    CHECK_OK(client->world,
             varve_module_load(client->world, &(varve_module_desc){"client", register_types, m}, NULL));
}

void audience_expect_reload(model *m, type_set new_versions) {
    const audience *client = m->focus->audience;
    if (new_versions & replicated_types(m)) {
        CHECK_FAILS(m->focus->replicas[DIRECT].world, varve_replicator_update(client->replicator),
                    VARVE_ERR_MISMATCH, "was reloaded");
        load_module(m, client);
        CHECK_OK(client->world, varve_replica_reset(client->replica));
        CHECK_EQ(varve_entity_count(client->world), 0);
        CHECK_VALID(client->world);
        audience_close(m->focus);
    } else if (choose_one_in(m, 2)) {
        load_module(m, client);
    }
}

static audience *open_audience(const replica *server) {
    audience *client = calloc(1, sizeof *client);
    varve_replicated_type types[LENGTH(client->types)];
    client->world = varve_world_create(NULL);
    load_module(server->model, client);
    FOR_TYPES(type, replicated_types(server->model)) {
        const varve_component id = server->ids[type];
        const varve_component theirs = varve_lookup(client->world, varve_describe(server->world, id)->name);
        for (int is_resource = 0; is_resource < 2; is_resource++) {
            types[client->type_count] = (varve_replicated_type){theirs, .resource = is_resource};
            client->types[client->type_count++] = (varve_replicated_type){id, .resource = is_resource};
        }
    }
    client->replicator =
        varve_replicator_create(server->world, &(varve_replicator_desc){client->types, client->type_count});
    client->viewer = varve_viewer_create(client->replicator, &(varve_viewer_desc){.see_all = true});
    client->replica = varve_replica_create(
        client->world, &(varve_replica_desc){.types = types, .type_count = client->type_count});
    CHECK(client->viewer && client->replica);
    return client;
}

static bool lacks_a_type(const audience *client, const replica *server) {
    bool lacks = false;
    for (size_t i = 0; i < client->type_count; i++) {
        lacks |= !varve_describe(server->world, client->types[i].component);
    }
    return lacks;
}

/* Whatever has happened to the world since the last time, one tick brings the client up to date. */
void replicate(model *m) {
    replica *server = &m->focus->replicas[DIRECT];
    if (m->focus->audience && lacks_a_type(m->focus->audience, server)) {
        audience_close(m->focus);
    }
    if (!m->focus->audience) {
        m->focus->audience = open_audience(server);
    }
    const audience *client = m->focus->audience;
    varve_packets packets;
    ATTEMPT(server, VARVE_OK, varve_replicator_update(client->replicator));
    ATTEMPT(server, VARVE_OK, varve_viewer_write(client->viewer, &packets));
    for (size_t i = packets.count; i-- > 0;) {
        CHECK_OK(client->world,
                 varve_replica_read(client->replica, packets.items[i].data, packets.items[i].size));
    }
    const varve_packet ack = varve_replica_write_ack(client->replica);
    if (varve_replicator_tick_count(client->replicator) % 3 != 0) {
        CHECK_OK(server->world, varve_viewer_read_ack(client->viewer, ack.data, ack.size));
    }
    likeness worlds = {
        server->world, client->world, client->viewer, client->replica, client->types, client->type_count, ""};
    if (likeness_check(&worlds)) {
        FAIL("in the client, %s", worlds.difference);
    }
    CHECK_VALID(client->world);
}
#endif

const operation replication_operations[] = {OPERATION(replicate, 12, HARMLESS | IN_PLAY), {0}};
