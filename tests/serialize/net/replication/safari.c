#include "tests/serialize/net/replication/safari.h"

void safari_list_types(const zoo *z, bool rounds, varve_replicated_type types[SAFARI_TYPES]) {
    static const varve_quantiser coarse = {.min = -100, .max = 100, .step = 0.5};
    static const zoo_type resources[] = {ZOO_PADDOCK, ZOO_BADGE, ZOO_DIET, ZOO_DIARY};
    for (size_t i = 0; i < ZOO_TYPES; i++) {
        types[i] = (varve_replicated_type){z->types[i], .interpolated = i == ZOO_SPOT || i == ZOO_BADGE};
    }
    types[ZOO_SPEED].quantisers = &coarse;
    types[ZOO_SPEED].quantiser_count = rounds;
    types[ZOO_TYPES] = (varve_replicated_type){.component = VARVE_NAME};
    for (size_t i = 0; i < sizeof resources / sizeof *resources; i++) {
        types[ZOO_TYPES + 1 + i] = (varve_replicated_type){z->types[resources[i]], .resource = true};
    }
}

varve_viewer *safari_open_server(zoo *z, varve_replicator **replicator) {
    varve_replicated_type types[SAFARI_TYPES];
    zoo_open(z, NULL, 0);
    zoo_spawn(z, 12);
    zoo_play(z, 30);
    safari_list_types(z, true, types);
    *replicator = varve_replicator_create(z->world, &(varve_replicator_desc){types, SAFARI_TYPES});
    return varve_viewer_create(*replicator,
                               &(varve_viewer_desc){.packet_size = 300, .see_all = true, .session = 1});
}

varve_replica *safari_open_client(zoo *z, uint64_t max_bytes) {
    varve_replicated_type types[SAFARI_TYPES];
    zoo_open(z, &(varve_world_desc){.chunk_size = 512}, 7);
    safari_list_types(z, true, types);
    return varve_replica_create(z->world, &(varve_replica_desc){types, SAFARI_TYPES, .max_bytes = max_bytes});
}
