/* The replica's ids, and its room. An id outlives its entity, with the tick of the departure, so that a late
 * packet cannot bring the entity back. A replica that lacks room gives up those ids, and refuses late packets
 * instead. */
#include "serialize/net/replication/replica.h"

#define PURPOSE VARVE_REPLICATION_PURPOSE

static uint64_t key_of(const varve_replica *replica, uint32_t wire_id) {
    return varve_hash_pair(replica->mentions.seed, wire_id);
}

bool varve_remotes_find(const varve_replica *replica, uint32_t wire_id, uint32_t *id) {
    const uint64_t key = key_of(replica, wire_id);
    size_t probe = 0;
    do {
        *id = (uint32_t)(uintptr_t)varve_map_next(&replica->wire_ids, key, &probe);
    } while (*id && replica->remotes.items[*id].wire_id != wire_id);
    return *id != 0 || wire_id == 0;
}

bool varve_remotes_add(varve_reception *work, uint32_t wire_id, uint32_t *id) {
    varve_replica *replica = work->replica;
    const bool is_spare = replica->spare_ids.count > 0;
    if (!varve_wire_claim(&work->in, 1, sizeof(varve_remote) + 2 * sizeof(varve_map_entry), "its ids")) {
        return false;
    }
    if (!varve_map_reserve(&replica->memory, &replica->wire_ids, 1, PURPOSE) ||
        !VARVE_RESERVE(&replica->memory, &replica->remotes, replica->remotes.count + !is_spare, PURPOSE)) {
        return varve_wire_accept(&work->in, VARVE_ERR_MEMORY);
    }
    *id =
        is_spare ? replica->spare_ids.items[--replica->spare_ids.count] : (uint32_t)replica->remotes.count++;
    replica->remotes.items[*id] = (varve_remote){.wire_id = wire_id};
    varve_map_insert(&replica->wire_ids, key_of(replica, wire_id), (void *)(uintptr_t)*id);
    return true;
}

static void take_back(varve_replica *replica, size_t id) {
    varve_remote *remote = &replica->remotes.items[id];
    varve_map_remove(&replica->wire_ids, key_of(replica, remote->wire_id), (void *)(uintptr_t)id);
    *remote = (varve_remote){0};
}

void varve_remotes_undo(const varve_reception *work) {
    varve_replica *replica = work->replica;
    while (replica->spare_ids.count < work->spare_count) {
        take_back(replica, replica->spare_ids.items[replica->spare_ids.count++]);
    }
    while (replica->remotes.count > work->remote_count) {
        take_back(replica, --replica->remotes.count);
    }
}

/* The unused part of `remotes` is left out. It is used again before the array grows. */
uint64_t varve_remotes_bytes(const varve_replica *replica) {
    const size_t unused = replica->remotes.capacity - replica->remotes.count + replica->spare_ids.count;
    return replica->memory.bytes - unused * sizeof(varve_remote) + replica->weight + replica->world_bytes;
}

static bool has_departed(const varve_remote *remote) {
    return remote->wire_id && !remote->origin && !remote->shipment;
}

static bool free_departed_ids(varve_replica *replica) {
    for (uint32_t id = 1; id < replica->remotes.count; id++) {
        if (!has_departed(&replica->remotes.items[id])) {
            continue;
        }
        if (!VARVE_RESERVE(&replica->memory, &replica->spare_ids, replica->spare_ids.count + 1, PURPOSE)) {
            return false;
        }
        replica->window.least_tick = VARVE_MAX(replica->window.least_tick, replica->remotes.items[id].tick);
        take_back(replica, id);
        VARVE_APPEND(&replica->spare_ids, id);
    }
    return true;
}

void varve_remotes_make_room(varve_replica *replica) {
    varve_world *world = replica->world;
    const uint64_t before = varve_storage_bytes(&world->storage);
    replica->has_slack = !free_departed_ids(replica) || varve_world_compact(world) != VARVE_OK;
    varve_map_shrink(&replica->memory, &replica->ids);
    varve_map_shrink(&replica->memory, &replica->wire_ids);
    varve_map_shrink(&replica->memory, &replica->mentions.firsts);
    varve_remotes_count_growth(replica, before);
}

void varve_remotes_count_growth(varve_replica *replica, uint64_t before) {
    const uint64_t grown = replica->world_bytes + varve_storage_bytes(&replica->world->storage);
    replica->world_bytes = grown - VARVE_MIN(grown, before);
}
