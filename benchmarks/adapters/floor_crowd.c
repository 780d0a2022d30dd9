#include "benchmarks/adapters/floor_crowd.h"

#include <string.h>

static size_t bytes_of_kind(const crowd_kind *kind) {
    size_t bytes =
        (kind->moves ? sizeof(Velocity) : 0) + (kind->carries ? CROWD_ITEMS * sizeof(uint32_t) : 0);
    for (size_t i = 0; i < kind->extra_count; i++) {
        bytes += crowd_extra_size(kind->extras[i]);
    }
    return bytes;
}

static flat_actor *actor_at(const flat_crowd *crowd, size_t index) {
    return (flat_actor *)(void *)(crowd->arena + crowd->offsets[index]);
}

static unsigned char *put(unsigned char *to, const void *value, size_t size) {
    return (unsigned char *)memcpy(to, value, size) + size;
}

static void spawn(const flat_crowd *crowd, size_t index, uint32_t serial) {
    const crowd_values values = crowd_values_of(serial);
    flat_actor *actor = actor_at(crowd, index);
    const crowd_kind *kind = &crowd->plan.kinds[actor->kind];
    const Velocity velocity = velocity_of(0);
    ((Position *)(void *)crowd->arena)[index] = position_of(serial);
    actor->generation++;
    memcpy(actor->name, values.name, sizeof actor->name);
    memcpy(actor->status, values.words, actor->has_status ? sizeof actor->status : 0);
    unsigned char *to = put((unsigned char *)(actor + 1), &velocity, kind->moves ? sizeof velocity : 0);
    to = put(to, values.words, kind->carries ? sizeof values.words : 0);
    for (size_t i = 0; i < kind->extra_count; i++) {
        to = put(to, values.words, crowd_extra_size(kind->extras[i]));
    }
}

flat_crowd flat_crowd_open(const bench_trial *trial) {
    flat_crowd crowd = {.trial = trial,
                        .plan = crowd_make_plan(trial),
                        .size = trial->entities * sizeof(Position),
                        .offsets = trial_array(trial, trial->entities + 1, sizeof(size_t))};
    for (size_t i = 0; i < trial->entities; i++) {
        crowd.offsets[i] = crowd.size;
        crowd.size += sizeof(flat_actor) + bytes_of_kind(&crowd.plan.kinds[crowd_kind_at(trial, i)]);
    }
    crowd.offsets[trial->entities] = crowd.size;
    crowd.size += trial->workload->has_map ? CROWD_MAP_BYTES : 0;
    crowd.arena = trial_huge_array(trial, crowd.size, 1);
    for (uint32_t i = 0; i < trial->entities; i++) {
        *actor_at(&crowd, i) = (flat_actor){.kind = crowd_kind_at(trial, i), .has_status = i % 2};
        spawn(&crowd, i, i);
    }
    return crowd;
}

void flat_crowd_simulate(const flat_crowd *crowd, uint64_t frame) {
    const Velocity velocity = velocity_of(0);
    uint64_t random = crowd_seed(frame);
    for (size_t i = 0; i < crowd->trial->entities; i++) {
        if (crowd->plan.kinds[actor_at(crowd, i)->kind].moves) {
            advance((Position *)(void *)crowd->arena + i, &velocity);
        }
    }
    for (size_t i = 0; i < crowd_churn(crowd->trial); i++) {
        const size_t index = crowd_random(&random, crowd->trial->entities);
        if (i % 2) {
            spawn(crowd, index, crowd_random(&random, CROWD_SERIAL_LIMIT));
        } else {
            flat_actor *actor = actor_at(crowd, index);
            actor->has_status = !actor->has_status;
            memset(actor->status, 0, actor->has_status ? sizeof actor->status : 0);
        }
    }
    for (int i = 0; crowd->trial->workload->has_map && i < CROWD_TILES_PER_FRAME; i++) {
        crowd->arena[crowd->size - CROWD_MAP_BYTES + crowd_random(&random, CROWD_MAP_BYTES)]++;
    }
}
