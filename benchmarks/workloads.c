/* The table of workloads. Its order is the order of every report. */
#include "benchmarks/workloads.h"

#include <string.h>

#define MILLION .entities = 1000000
#define TENTH .entities = 100000
#define AGAINST(library, ratio) .reference = AGAINST_##library, .target = (ratio)

const bench_workload bench_workloads[] = {
    {"iterate", "Position += Velocity * dt", MILLION, AGAINST(FLOOR, 1.1)},
    {"iterate-256", "the same over 256 archetypes", "iterate", MILLION, AGAINST(BEST, 0.95), .tags = 8},
    {"iterate-4096", "the same over 4,096 archetypes", "iterate", MILLION, AGAINST(BEST, 0.8), .tags = 12},
    {"create", "one at a time, two components", MILLION, AGAINST(BEST, 0.33)},
    {"create-no-huge-pages", "the same without huge pages", "create", MILLION, .no_huge_pages = true},
    {"create-bulk", "in one call, from two arrays", TENTH, AGAINST(BEST, 0.33)},
    {"destroy", "every entity, shuffled", MILLION, AGAINST(BEST, 0.6)},
    {"get", "shuffled reads", MILLION, AGAINST(FLECS, 0.45)},
    {"get-batch", "the same list in one call", MILLION, AGAINST(VARVE, 0.5), .baseline = "get"},
    {"write", "shuffled, with change tracking", MILLION, AGAINST(BEST, 0.5)},
    {"write-rows", "the same, varve tracking each row", "write", MILLION, .track_rows = true},
    {"add-remove", "Health on and off, in order", MILLION, AGAINST(FLECS, 0.45)},
    {"add-remove-shuffled", "the same, shuffled", "add-remove", MILLION, AGAINST(FLECS, 0.55),
     .shuffled = true},
    {"add-remove-deferred", "in order, through a command buffer", MILLION, AGAINST(FLECS, 0.5)},
    {"tag-all", "a tag on and off a whole query", MILLION, AGAINST(BEST, 0.05)},
    {"tag-all-merge", "the same when half already have it", "tag-all", MILLION, AGAINST(BEST, 1.0),
     .half_tagged = true},
    {"query-create", "make a query and count, 4,096 archetypes", MILLION, AGAINST(FLECS, 0.05), .tags = 12},
    {"query-once", "the same, flecs building no cache", "query-create", MILLION, .tags = 12,
     .uncached = true},
    {"changed", "visit a contiguous 1% that was written", MILLION, AGAINST(VARVE, 0.03),
     .baseline = "iterate"},
    {"hierarchy", "propagate transforms, 4 children each", TENTH, AGAINST(FLECS, 0.8)},
    {"frame", "seven systems, 1% structural changes", MILLION, AGAINST(BEST, 0.7)},
    {"systems", "seven compute-bound systems, one thread", MILLION, .threads = 1},
    {"systems-threaded", "the same on two threads", "systems", MILLION, AGAINST(VARVE, 0.55),
     .baseline = "systems", .threads = 2},

    {"snapshot-full", "everything", "snapshot", MILLION, AGAINST(FLOOR, 1.4), .change = CHANGE_UNSHARED},
    {"snapshot-column", "every Position written", "snapshot", MILLION, AGAINST(FLOOR, 0.45),
     .change = CHANGE_COLUMN},
    {"snapshot-churn", "0.1% destroyed and made again", "snapshot", MILLION, AGAINST(FLOOR, 0.3),
     .change = CHANGE_CHURN},
    {"snapshot-scatter", "0.1% written at random", "snapshot", MILLION, AGAINST(FLOOR, 0.1),
     .change = CHANGE_SCATTER},
    {"snapshot-run", "a contiguous 1% written", "snapshot", MILLION, AGAINST(FLOOR, 0.02),
     .change = CHANGE_RUN},
    {"snapshot-idle", "nothing written", "snapshot", MILLION, AGAINST(FLOOR, 0.01)},
    {"restore-full", "everything", MILLION, AGAINST(FLOOR, 1.4)},
    {"restore-column", "every Position written", "restore", MILLION, AGAINST(FLOOR, 0.45),
     .change = CHANGE_COLUMN},
    {"restore-churn", "0.1% destroyed and made again", "restore", MILLION, AGAINST(FLOOR, 0.3),
     .change = CHANGE_CHURN},
    {"restore-scatter", "0.1% written at random", "restore", MILLION, AGAINST(FLOOR, 0.1),
     .change = CHANGE_SCATTER},
    {"restore-run", "a contiguous 1% written", "restore", MILLION, AGAINST(FLOOR, 0.02),
     .change = CHANGE_RUN},
    {"restore-idle", "nothing written", "restore", MILLION, AGAINST(FLOOR, 0.01)},
    {"checksum-full", "the first checksum of a world", MILLION, AGAINST(FLOOR, 1.5)},
    {"checksum-run", "a contiguous 1% written", "checksum", MILLION, AGAINST(FLOOR, 0.05),
     .change = CHANGE_RUN},
    {"rollback", "restore, 8 x (iterate, snapshot, checksum)", TENTH, AGAINST(ENTT, 0.15)},

    {"save-json", "the world as JSON, in memory", TENTH, AGAINST(FLECS, 1.0)},
    {"load-json", "that JSON into a new world", TENTH, AGAINST(FLECS, 1.0)},
    {"save", "a binary file, in memory", MILLION, AGAINST(FLOOR, 2.5)},
    {"load", "that file, into a cleared world", MILLION, AGAINST(FLOOR, 4)},

    {"memory", "resident bytes, two components", MILLION, AGAINST(BEST, 0.9), .bytes = true},
    {"memory-4096", "one entity in each of 4,096 archetypes", "memory", 4096, AGAINST(FLECS, 0.75),
     .tags = 12, .fixed_size = true, .bytes = true},
    {"world-create", "make and destroy an empty world", AGAINST(FLECS, 0.05), .fixed_size = true},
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

const char *workload_reference_name(const bench_workload *workload) {
    static const char *const names[] = {[AGAINST_BEST] = "best",
                                        [AGAINST_FLECS] = "flecs",
                                        [AGAINST_ENTT] = "entt",
                                        [AGAINST_FLOOR] = "floor"};
    return workload->reference == AGAINST_VARVE ? workload->baseline : names[workload->reference];
}
