/* A game from end to end: build a level, take a snapshot, play with rollback, restore, and prove that the
 * level is back. Each step prints what it cost. A step that fails has said why, and ends the run. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/demo/clock.h"
#include "tools/demo/flat.h"
#include "tools/demo/level.h"
#include "tools/demo/options.h"
#include "tools/demo/rollback.h"
#include "tools/demo/simulation.h"

typedef struct demo {
    demo_options options;
    varve_world *world;
    demo_components components;
    demo_level *level;
    demo_simulation simulation;
    demo_costs costs;
    varve_snapshot *edited;
    uint64_t edited_checksum;
} demo;

/* Starts a line, which the caller ends with what the step did. */
static void print_cost(const char *step, double cost) {
    printf("%-10s%10.3f ms  ", step, cost);
}

static void print_error(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "varve_demo: %s\n", error->message);
}

static bool report_no_memory(const demo *run) {
    fprintf(stderr, "varve_demo: not enough memory for %zu entities\n", run->options.entities);
    return false;
}

static bool build(demo *run) {
    run->world = varve_world_create(&(varve_world_desc){.on_error = print_error});
    if (!run->world || !demo_components_register(&run->components, run->world)) {
        return false;
    }
    run->level = demo_level_create(&run->components, run->options.entities);
    if (!run->level) {
        return report_no_memory(run);
    }
    double start = demo_milliseconds();
    if (!demo_level_spawn(run->level, run->world)) {
        return false;
    }
    print_cost("build", demo_milliseconds() - start);
    const varve_world_stats stats = varve_world_measure(run->world);
    printf("%zu named entities in %zu archetypes, a tenth with a list, and a %zu MiB map\n",
           stats.entity_count, stats.table_count, sizeof(Terrain) >> 20);
    return true;
}

static bool take_snapshot(demo *run) {
    run->edited_checksum = varve_checksum(run->world, 0);
    double start = demo_milliseconds();
    run->edited = varve_snapshot_take(run->world, 0);
    if (!run->edited) {
        return false;
    }
    print_cost("snapshot", demo_milliseconds() - start);
    puts("the first copies everything");
    return true;
}

static bool play(demo *run) {
    if (!demo_simulation_start(&run->simulation, run->world, &run->components,
                               (uint32_t)run->options.threads)) {
        return false;
    }
    printf("threads %" PRIu32 "\n", varve_schedule_measure(run->world).workers);
    if (!demo_rollback_play(run->world, run->options.frames, &run->costs)) {
        return false;
    }
    demo_totals totals = demo_simulation_totals(&run->simulation, run->world);
    print_cost("simulate", run->costs.simulate);
    printf("each of %zu frames: in all %" PRIu64 " spawned, %" PRIu64 " died, %" PRIu64 " came to rest\n",
           run->options.frames, totals.spawned, totals.died, totals.rested);
    printf("checksum %016" PRIx64 "\n", varve_checksum(run->world, 0));
    return true;
}

static bool compare(const demo *run) {
    if (run->options.frames == 0) {
        return true;
    }
    const size_t bytes = demo_level_bytes(run->level);
    demo_costs flat;
    if (!demo_flat_measure(bytes, &flat)) {
        return report_no_memory(run);
    }
    print_cost("record", run->costs.record);
    printf("one frame; a flat copy of the same %.1f MiB takes %.3f ms\n", (double)bytes / (1 << 20),
           flat.record);
    if (run->options.frames >= DEMO_ROLLBACK_FRAMES) {
        print_cost("rollback", run->costs.rollback);
        printf("a restore and %d records; flat copies take %.3f ms\n", DEMO_ROLLBACK_FRAMES, flat.rollback);
    }
    return true;
}

static bool restore(demo *run) {
    demo_changes changed = demo_level_count_changes(run->level, run->world);
    double start = demo_milliseconds();
    if (varve_snapshot_restore(run->world, run->edited, 0) != VARVE_OK) {
        return false;
    }
    print_cost("restore", demo_milliseconds() - start);
    printf("%zu of the level's entities had changed or died, and %zu tiles had changed\n", changed.entities,
           changed.tiles);
    return true;
}

static bool verify(const demo *run) {
    double start = demo_milliseconds();
    demo_changes changed = demo_level_count_changes(run->level, run->world);
    size_t alive = varve_entity_count(run->world);
    bool same_checksum = varve_checksum(run->world, 0) == run->edited_checksum;
    if (changed.entities != 0 || changed.tiles != 0 || alive != run->options.entities || !same_checksum) {
        fprintf(stderr,
                "varve_demo: the restore is wrong: %zu of %zu entities and %zu tiles differ, %zu are alive, "
                "and the "
                "checksum %s\n",
                changed.entities, run->options.entities, changed.tiles, alive,
                same_checksum ? "agrees" : "differs");
        return false;
    }
    print_cost("verify", demo_milliseconds() - start);
    puts("every handle, value and tile, against a record kept outside the world");
    printf("restored %zu entities exactly\n", alive);
    return true;
}

int main(int argc, char **argv) {
    demo run = {.options = demo_options_parse(argc, argv)};
    setvbuf(stdout, NULL, _IONBF, 0); /* so that, in a log, an error follows the steps before it */
    bool succeeded =
        build(&run) && take_snapshot(&run) && play(&run) && compare(&run) && restore(&run) && verify(&run);

    varve_snapshot_destroy(run.edited);
    varve_world_destroy(run.world);
    demo_level_destroy(run.level);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
