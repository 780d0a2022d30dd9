/* varve's tasks on the crowd: its world, its frame, and a history to roll it back with. */
#include <stdio.h>

#include <varve/net.h>

#include "benchmarks/adapters/varve_scene.h"
#include "benchmarks/scenes/crowd.h"
#include "benchmarks/scenes/netcode.h"

typedef struct Inventory {
    varve_list items;
} Inventory;

typedef struct crowd_world {
    const bench_trial *trial;
    crowd_plan plan;
    varve_world *world;
    varve_history *history;
    varve_component position, velocity, kind, status, inventory, map;
    varve_component extras[CROWD_EXTRAS];
    const varve_query *movers;
} crowd_world;

/* A type of 32-bit words, declared and without padding. */
static varve_component register_words(varve_world *world, const char *name, size_t size) {
    const varve_field words = {
        .name = "words", .kind = VARVE_U32, .size = size, .count = size / sizeof(uint32_t)};
    return varve_register(
        world,
        &(varve_component_desc){
            .name = name, .size = size, .align = sizeof(uint32_t), .fields = &words, .field_count = 1});
}

static void register_types(crowd_world *crowd) {
    varve_world *world = crowd->world;
    crowd->position = register_words(world, "Position", sizeof(Position));
    crowd->velocity = register_words(world, "Velocity", sizeof(Velocity));
    crowd->kind = register_words(world, "Kind", sizeof(uint32_t));
    crowd->status = register_words(world, "Status", CROWD_STATUS_BYTES);
    crowd->inventory =
        VARVE_COMPONENT(world, Inventory, VARVE_LIST_FIELD(Inventory, items, uint32_t, VARVE_U32));
    crowd->map = register_words(world, "Tiles", CROWD_MAP_BYTES);
    for (int i = 0; i < CROWD_EXTRAS; i++) {
        char name[16];
        snprintf(name, sizeof name, "Extra%d", i);
        crowd->extras[i] = register_words(world, name, crowd_extra_size((size_t)i));
    }
}

/* The serial number decides the actor's name and values. */
static void spawn(const crowd_world *crowd, uint32_t kind_number, bool has_status, uint32_t serial) {
    crowd_values own = crowd_values_of(serial);
    uint32_t *words = own.words;
    const varve_string name = {.text = own.name};
    const Position position = position_of(serial);
    const Velocity velocity = velocity_of(0);
    const Inventory inventory = {{.items = words, .count = CROWD_ITEMS}};

    const crowd_kind *kind = &crowd->plan.kinds[kind_number];
    varve_value values[CROWD_MOST_COMPONENTS] = {
        {crowd->position, &position}, {crowd->kind, &kind_number}, {VARVE_NAME, &name}};
    size_t count = 3;
    if (kind->moves) {
        values[count++] = (varve_value){crowd->velocity, &velocity};
    }
    if (kind->carries) {
        values[count++] = (varve_value){crowd->inventory, &inventory};
    }
    if (has_status) {
        values[count++] = (varve_value){crowd->status, words};
    }
    for (size_t i = 0; i < kind->extra_count; i++) {
        values[count++] = (varve_value){crowd->extras[kind->extras[i]], words};
    }
    varve_spawn(crowd->world, values, count);
}

static crowd_world open_crowd(bench_trial *trial) {
    crowd_world crowd = {.trial = trial, .plan = crowd_make_plan(trial), .world = scene_world(trial, NULL)};
    register_types(&crowd);
    crowd.movers = varve_query_get(crowd.world, &(varve_query_desc){.terms = {{crowd.position, VARVE_WRITE},
                                                                              {crowd.velocity, VARVE_READ}}});
    for (uint32_t i = 0; i < trial->entities; i++) {
        spawn(&crowd, crowd_kind_at(trial, i), i % 2, i);
    }
    if (trial->workload->has_map) {
        varve_resource_set(crowd.world, crowd.map, NULL);
    }
    return crowd;
}

/* A replacement takes the slot that was just freed, so the actors always fill the slots from 1 on. */
static void churn(const crowd_world *crowd, uint64_t *random) {
    varve_world *world = crowd->world;
    for (size_t i = 0; i < crowd_churn(crowd->trial); i++) {
        const varve_entity actor = varve_entity_at(world, 1 + crowd_random(random, crowd->trial->entities));
        trial_check(crowd->trial, actor != 0, "an actor's slot is empty");
        const bool has_status = varve_has(world, actor, crowd->status);
        if (i % 2) {
            const uint32_t kind = *(const uint32_t *)varve_get(world, actor, crowd->kind);
            varve_destroy(world, actor);
            spawn(crowd, kind, has_status, crowd_random(random, CROWD_SERIAL_LIMIT));
        } else if (has_status) {
            varve_remove(world, actor, crowd->status);
        } else {
            varve_add(world, actor, crowd->status, NULL);
        }
    }
}

static void dig(const crowd_world *crowd, uint64_t *random) {
    for (int i = 0; i < CROWD_TILES_PER_FRAME; i++) {
        const size_t offset = crowd_random(random, CROWD_MAP_BYTES);
        unsigned char *tile = varve_resource_mut_range(crowd->world, crowd->map, offset, 1);
        ++*tile;
    }
}

static void simulate(void *state, uint64_t frame) {
    const crowd_world *crowd = state;
    uint64_t random = crowd_seed(frame);
    scene_step(crowd->movers);
    churn(crowd, &random);
    if (crowd->trial->workload->has_map) {
        dig(crowd, &random);
    }
}

static void open_ring(void *state, size_t frames) {
    crowd_world *crowd = state;
    crowd->history = varve_history_create(crowd->world, &(varve_history_desc){.max_frames = frames});
}

static void record(void *state, uint64_t frame) {
    const crowd_world *crowd = state;
    varve_history_record(crowd->history, frame);
}

static uint64_t checksum(void *state) {
    const crowd_world *crowd = state;
    return varve_checksum(crowd->world, 0);
}

static void restore(void *state, uint64_t frame) {
    const crowd_world *crowd = state;
    varve_history_restore(crowd->history, frame, 0);
}

/* A new world has no cached hashes and shares nothing, so it shows a write that the history or the checksum
 * missed in both the play and the replay. */
static void check_newest_frame(bench_trial *trial, const crowd_world *crowd) {
    const uint64_t newest = varve_history_measure(crowd->history).newest;
    varve_world *copy = scene_world(trial, crowd->world);
    varve_snapshot_restore(copy, varve_history_snapshot(crowd->history, newest), 0);
    trial_check(trial, varve_count(copy, VARVE_NAME) == trial->entities, "the count of actors is wrong");
    trial_check(trial, varve_checksum(copy, 0) == varve_checksum(crowd->world, 0),
                "a copy of the newest frame has another checksum");
}

static void run(bench_trial *trial, void (*measure)(bench_trial *, const netcode_game *)) {
    crowd_world crowd = open_crowd(trial);
    measure(trial, &(netcode_game){&crowd, open_ring, simulate, record, checksum, restore});
    check_newest_frame(trial, &crowd);
}

void task_crowd_record(bench_trial *trial) {
    run(trial, netcode_measure_record);
}

void task_crowd_rollback(bench_trial *trial) {
    run(trial, netcode_measure_rollback);
}

void task_crowd_memory(bench_trial *trial) {
    run(trial, netcode_measure_memory);
}

/* The sender's snapshots are not timed, as the floor's copy of the frame before is not. */
void task_crowd_delta(bench_trial *trial) {
    crowd_world crowd = open_crowd(trial);
    varve_world *receiver = scene_world(trial, crowd.world);
    varve_snapshot *before = varve_snapshot_take(crowd.world, 0);
    varve_bytes delta = {0};
    varve_delta_write(NULL, before, &delta, NULL, NULL);
    varve_delta_apply(receiver, delta.data, delta.size, 0);
    while (crowd_next_delta(trial)) {
        simulate(&crowd, trial->pass);
        varve_snapshot *after = varve_snapshot_take(crowd.world, 0);
        crowd_start_delta(trial);
        varve_delta_write(before, after, &delta, NULL, NULL);
        varve_delta_apply(receiver, delta.data, delta.size, 0);
        crowd_stop_delta(trial, delta.size);
        varve_snapshot_destroy(before);
        before = after;
    }
    trial_check(trial, varve_checksum(receiver, 0) == varve_checksum(crowd.world, 0),
                "the receiver has another checksum");
}
