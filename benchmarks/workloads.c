/* The table of workloads. Its order is the order of every report. */
#include "benchmarks/workloads.h"

#include <string.h>

enum {
    TENTH = 100000,
    MILLION = 1000000
};

/* A reference, and then {entities, target} for each size. */
#define AGAINST(library, ...) .reference = AGAINST_##library, .sizes = {__VA_ARGS__}
/* One target, for a game's world and for a large one. */
#define SMALL_AND_LARGE(target) \
    {10000, target}, {          \
        MILLION, target         \
    }
/* One size, with no target. */
#define AT(entities) .sizes = {{entities}}
/* A row of the community's suites. */
#define SUITE(which) .scene = SCENE_##which, .sizes = {{1000}, {16000}, {256000}}

const bench_workload bench_workloads[] = {
    {"game-record", "record and checksum a frame of a game", "crowd-record",
     AGAINST(FLOOR, {1000, 0.2}, {10000, 0.5}, {TENTH, 1.0}), .has_map = true},
    {"game-rollback", "restore, 8 x (record, checksum)", "crowd-rollback", AGAINST(FLOOR, {10000, 0.6}),
     .has_map = true},
    {"game-idle", "record and checksum, nothing written", "crowd-record", AGAINST(FLOOR, {10000, 0.01}),
     .has_map = true, .idle = true},
    {"game-memory", "resident bytes of 60 frames", "crowd-memory", AGAINST(FLOOR, {10000, 0.15}),
     .fixed_size = true, .bytes = true, .has_map = true},
    {"actors-record", "game-record without the map", "crowd-record",
     AGAINST(FLOOR, {1000, 4}, {10000, 1.25}, {TENTH, 1.25})},
    {"actors-rollback", "game-rollback without the map", "crowd-rollback",
     AGAINST(FLOOR, {10000, 1.5}, {TENTH, 1.5})},
    {"delta", "write and apply a frame of a game", "crowd-delta", AGAINST(FLOOR, {10000, 0.25}),
     .has_map = true},
    {"delta-bytes", "the size of that delta", "crowd-delta", AGAINST(FLOOR, {10000, 1.0}), .bytes = true,
     .has_map = true},
    {"replicate", "a tick of actors for 64 clients that see 500 each", AGAINST(FLOOR, {10000, 0.5})},
    {"few-256", "record, checksum, restore after 100 writes", "few", AT(65536), .tags = 8,
     .fixed_size = true},
    {"few-65536", "the same over 65,536 archetypes, not 256", "few", AGAINST(VARVE, {65536, 3}),
     .baseline = "few-256", .tags = 16, .fixed_size = true},
    {"hierarchy-few", "propagate and record, 0.1% moved", AGAINST(VARVE, {TENTH, 0.15}),
     .baseline = "hierarchy", .track_rows = true},

    {"iterate", "Position += Velocity * dt", AGAINST(FLOOR, SMALL_AND_LARGE(1.1))},
    {"iterate-cpp", "the same through world.each in C++", AGAINST(VARVE, {10000, 1.05}),
     .baseline = "iterate"},
    {"iterate-tiny", "the same over 26 archetypes of 20", "iterate", AGAINST(BEST, {520, 0.9}), .tags = 5,
     .archetypes = 26, .fixed_size = true},
    {"iterate-256", "the same over 256 archetypes", "iterate", AGAINST(FLECS, SMALL_AND_LARGE(0.95)),
     .tags = 8},
    {"iterate-4096", "the same over 4,096 archetypes", "iterate", AGAINST(FLECS, SMALL_AND_LARGE(0.9)),
     .tags = 12},
    {"iterate-sparse", "a tenth have a sparse Velocity, in batches", AGAINST(BEST, {10000, 1.25})},
    {"iterate-sparse-runs", "the same with the ordinary loop", AT(10000)},
    {"iterate-toggled", "a tenth have Velocity off, in batches", AGAINST(FLECS, {10000, 0.75})},
    {"iterate-toggled-runs", "the same with the ordinary loop", AT(10000)},
    {"create", "one at a time, two components", AGAINST(BEST, SMALL_AND_LARGE(0.5)), .cold = true},
    {"create-no-huge-pages", "the same without huge pages", "create", AT(MILLION), .cold = true,
     .no_huge_pages = true},
    {"create-bulk", "in one call, from two arrays", AGAINST(BEST, {TENTH, 0.8}), .cold = true},
    {"destroy", "every entity, shuffled", AGAINST(BEST, SMALL_AND_LARGE(0.5)), .cold = true},
    {"get", "shuffled reads", AGAINST(BEST, SMALL_AND_LARGE(1.2))},
    {"get-batch", "the same list in one call", AGAINST(VARVE, {10000, 1.0}, {MILLION, 0.5}),
     .baseline = "get"},
    {"write", "shuffled, with change tracking", AGAINST(BEST, {MILLION, 0.5})},
    {"write-rows", "the same, varve tracking each row", "write", AGAINST(BEST, SMALL_AND_LARGE(0.8)),
     .track_rows = true},
    {"add-remove", "Health on and off, in order", AGAINST(FLECS, SMALL_AND_LARGE(0.3))},
    {"add-remove-shuffled", "the same, shuffled", "add-remove", AGAINST(FLECS, {MILLION, 0.55}),
     .shuffled = true},
    {"add-remove-deferred", "in order, through a command buffer", AGAINST(FLECS, {MILLION, 0.5})},
    {"add-remove-sparse", "Health as a sparse component, a snapshot alive", "add-remove",
     AGAINST(ENTT, SMALL_AND_LARGE(1.25)), .sparse_health = true},
    {"toggle", "Health switched off and on, in order", AGAINST(BEST, {10000, 1.0}), .toggled_health = true},
    {"tag-all", "a tag on and off a whole query", AGAINST(BEST, {MILLION, 0.05})},
    {"tag-all-merge", "the same when half already have it", "tag-all", AGAINST(BEST, {MILLION, 1.0}),
     .half_tagged = true},
    {"query-create", "make a query and count, 4,096 archetypes", AGAINST(FLECS, {MILLION, 0.05}), .tags = 12},
    {"query-once", "the same, flecs building no cache", "query-create", AT(MILLION), .tags = 12,
     .uncached = true},
    {"changed", "visit a contiguous 1% that was written", AGAINST(BEST, {10000, 1.25})},
    {"changed-large", "the same, against visiting all", "changed", AGAINST(VARVE, {MILLION, 0.03}),
     .baseline = "iterate"},
    {"sorted", "visit by depth, after 1% of the keys changed", AGAINST(BEST, {TENTH, 1.0})},
    {"reference-set", "retarget 1%, then list each new target's referrers; 10,000 targets",
     AGAINST(FLECS, {TENTH, 0.5})},
    {"reference-cleanup", "destroy 1% of those targets, with their referrers", AGAINST(FLECS, {TENTH, 0.75})},
    {"hierarchy", "propagate transforms, 4 children each", AGAINST(BEST, {TENTH, 1.0})},
    {"frame", "seven systems, 1% structural changes", AGAINST(BEST, SMALL_AND_LARGE(0.65))},
    {"systems", "seven compute-bound systems, one thread", AT(MILLION), .threads = 1},
    {"systems-threaded", "the same on two threads", "systems", AGAINST(VARVE, {MILLION, 0.55}),
     .baseline = "systems", .threads = 2},

    {"snapshot-full", "everything", "snapshot", AGAINST(FLOOR, {MILLION, 1.2}), .change = CHANGE_UNSHARED},
    {"snapshot-column", "every Position written", "snapshot", AGAINST(FLOOR, {MILLION, 0.35}),
     .change = CHANGE_COLUMN},
    {"snapshot-churn", "0.1% destroyed and made again", "snapshot", AGAINST(FLOOR, {MILLION, 0.2}),
     .change = CHANGE_CHURN},
    {"snapshot-scatter", "0.1% written at random", "snapshot", AGAINST(FLOOR, {MILLION, 0.08}),
     .change = CHANGE_SCATTER},
    {"snapshot-run", "a contiguous 1% written", "snapshot", AGAINST(FLOOR, {MILLION, 0.015}),
     .change = CHANGE_RUN},
    {"snapshot-idle", "nothing written", "snapshot", AGAINST(FLOOR, {MILLION, 0.0005})},
    {"restore-full", "everything", AGAINST(FLOOR, {MILLION, 1.2})},
    {"restore-column", "every Position written", "restore", AGAINST(FLOOR, {MILLION, 0.35}),
     .change = CHANGE_COLUMN},
    {"restore-churn", "0.1% destroyed and made again", "restore", AGAINST(FLOOR, {MILLION, 0.2}),
     .change = CHANGE_CHURN},
    {"restore-scatter", "0.1% written at random", "restore", AGAINST(FLOOR, {MILLION, 0.08}),
     .change = CHANGE_SCATTER},
    {"restore-run", "a contiguous 1% written", "restore", AGAINST(FLOOR, {MILLION, 0.015}),
     .change = CHANGE_RUN},
    {"restore-idle", "nothing written", "restore", AGAINST(FLOOR, {MILLION, 0.0005})},
    {"checksum-full", "the first checksum of a world", AGAINST(FLOOR, {MILLION, 1.5}), .cold = true},
    {"checksum-run", "a contiguous 1% written", "checksum", AGAINST(FLOOR, {MILLION, 0.05}),
     .change = CHANGE_RUN},
    {"rollback", "restore, 8 x (iterate, snapshot, checksum)", AGAINST(ENTT, {TENTH, 0.15})},

    {"save-json", "the world as JSON, in memory", AGAINST(FLECS, {TENTH, 1.0})},
    {"load-json", "that JSON into a new world", AGAINST(FLECS, {TENTH, 1.0})},
    {"save", "a binary file, in memory", AGAINST(FLOOR, {MILLION, 2.5})},
    {"load", "that file, into a cleared world", AGAINST(FLOOR, {MILLION, 4})},

    {"memory", "resident bytes, two components", AGAINST(BEST, {MILLION, 0.9}), .bytes = true},
    {"memory-4096", "one entity in each of 4,096 archetypes", "memory", AGAINST(FLECS, {4096, 0.75}),
     .tags = 12, .fixed_size = true, .bytes = true},
    {"world-create", "make and destroy an empty world", AGAINST(FLECS, {0, 0.05}), .fixed_size = true},

    {"ecs-create", "one at a time, two components", SUITE(PAIRS), .cold = true},
    {"ecs-destroy", "one at a time, in order", SUITE(PAIRS), .cold = true},
    {"ecs-get-1", "one component by handle, for writing", "ecs-get", SUITE(PAIRS), .lookups = 1},
    {"ecs-get-2", "and a second, for reading", "ecs-get", SUITE(PAIRS), .lookups = 2},
    {"ecs-get-3", "and a third, which half have", "ecs-get", SUITE(HALF_DATA), .lookups = 3},
    {"ecs-remove-add", "a component off and on, entity by entity", SUITE(PAIRS)},
    {"ecs-update-2", "two systems", "suite-loops", SUITE(TWO_SYSTEMS)},
    {"ecs-update-2-mixed", "the same, some lacking a component", "suite-loops", SUITE(TWO_SYSTEMS),
     .mixed = true},
    {"ecs-update-7", "seven systems", "suite-loops", SUITE(SEVEN_SYSTEMS)},
    {"ecs-update-7-mixed", "the same, some lacking a component", "suite-loops", SUITE(SEVEN_SYSTEMS),
     .mixed = true},
    {"rust-insert", "in one call, four components", SUITE(BODIES), .cold = true},
    {"rust-iter", "position += velocity", "suite-loops", SUITE(BODIES)},
    {"rust-frag-iter", "one float, over 26 archetypes", "suite-loops", SUITE(FRAGMENTS)},
    {"rust-schedule", "three systems that swap floats", SUITE(SWAPS), .threads = 2},
    {"rust-heavy", "100 matrix inversions, on two threads", SUITE(HEAVY), .threads = 2, .cold = true},
    {"rust-add-remove", "a float onto all, then off", SUITE(SINGLES)},
    {"rust-text", "save and load as JSON", SUITE(BODIES), .cold = true},
    {"rust-binary", "save and load as bytes", SUITE(BODIES)},
};

const size_t bench_workload_count = sizeof bench_workloads / sizeof bench_workloads[0];

const bench_workload *workload_find(const char *name) {
    for (size_t i = 0; i < bench_workload_count; i++) {
        if (strcmp(bench_workloads[i].name, name) == 0) {
            return &bench_workloads[i];
        }
    }
    return NULL;
}

static bool name_matches(const char *name, const char *text, size_t length) {
    if (text[0] == '=') {
        return strlen(name) == length - 1 && strncmp(name, text + 1, length - 1) == 0;
    }
    for (; *name; name++) {
        if (strncmp(name, text, length) == 0) {
            return true;
        }
    }
    return false;
}

bool workload_matches(const bench_workload *workload, const char *filter) {
    while (*filter) {
        size_t length = strcspn(filter, ",");
        if (length && name_matches(workload->name, filter, length)) {
            return true;
        }
        filter += length + (filter[length] == ',');
    }
    return false;
}

bool workload_allocates(const bench_workload *workload, size_t entities) {
    /* A large world lies in slabs, whoever provides them, so the smaller size is the one that tells. */
    return (entities < TENTH || workload->sizes[1].entities == 0) &&
           workload_matches(workload,
                            "game-,actors-,=delta,=create,=create-bulk,=destroy,=add-remove,=iterate-4096,"
                            "=frame,=snapshot-churn,=load-json,=load,memory,=world-create");
}

const char *workload_reference_name(const bench_workload *workload) {
    static const char *const names[] = {[AGAINST_BEST] = "best",
                                        [AGAINST_FLECS] = "flecs",
                                        [AGAINST_ENTT] = "entt",
                                        [AGAINST_FLOOR] = "floor"};
    return workload->reference == AGAINST_VARVE ? workload->baseline : names[workload->reference];
}

size_t workload_sizes(const bench_workload *workload, size_t entities, bench_size sizes[MOST_SIZES]) {
    /* The first size always counts, since a workload may have no entities. */
    size_t count = 1;
    while (count < MOST_SIZES && workload->sizes[count].entities > 0) {
        count++;
    }
    if (entities == 0 || workload->fixed_size) {
        memcpy(sizes, workload->sizes, count * sizeof *sizes);
        return count;
    }
    sizes[0] = (bench_size){.entities = entities};
    for (size_t i = 0; i < count; i++) {
        if (workload->sizes[i].entities == entities) {
            sizes[0] = workload->sizes[i];
        }
    }
    return 1;
}
