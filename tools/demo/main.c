/* An editor's play mode from end to end: build a level, take a snapshot, play, restore, and prove that the
 * level is back. Each step prints what it cost. A step that fails has said why, and ends the run. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tools/demo/level.h"
#include "tools/demo/options.h"
#include "tools/demo/simulation.h"

typedef struct demo {
    demo_options options;
    varve_world *world;
    demo_components components;
    demo_level *level;
    demo_simulation simulation;
    varve_snapshot *edited, *played;
    uint64_t edited_checksum;
} demo;

static double milliseconds(void) {
#ifdef _WIN32 /* where MinGW has no timespec_get, and clock counts real time */
    return (double)clock() * 1e3 / CLOCKS_PER_SEC;
#else
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
#endif
}

/* Starts a line, which the caller ends with what the step did. */
static void print_cost(const char *step, double cost) {
    printf("%-16s%10.2f ms  ", step, cost);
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
    double start = milliseconds();
    if (!demo_level_spawn(run->level, run->world)) {
        return false;
    }
    print_cost("build", milliseconds() - start);
    printf("%zu entities: scenery, drifters, hunters and sparks\n", varve_entity_count(run->world));
    run->edited_checksum = varve_checksum(run->world, 0);
    return true;
}

static varve_snapshot *take_snapshot(varve_world *world, const char *step, const char *remark) {
    double start = milliseconds();
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    if (snapshot) {
        print_cost(step, milliseconds() - start);
        puts(remark);
    }
    return snapshot;
}

static bool simulate(demo *run) {
    if (!demo_simulation_start(&run->simulation, run->world, &run->components,
                               (uint32_t)run->options.threads)) {
        return false;
    }
    printf("threads %" PRIu32 "\n", varve_schedule_measure(run->world).workers);
    size_t frames = run->options.frames;
    double start = milliseconds();
    for (size_t frame = 0; frame < frames; frame++) {
        if (!demo_simulation_step(run->world)) {
            return false;
        }
    }
    double cost = milliseconds() - start;
    demo_totals totals = demo_simulation_totals(&run->simulation, run->world);
    print_cost("simulate", cost);
    printf("%zu frames of %.2f ms: %" PRIu64 " spawned, %" PRIu64 " died, %" PRIu64 " came to rest\n", frames,
           frames ? cost / (double)frames : 0, totals.spawned, totals.died, totals.rested);
    return true;
}

static bool play(demo *run) {
    run->edited = take_snapshot(run->world, "snapshot", "the first copies everything");
    if (!run->edited || !simulate(run)) {
        return false;
    }
    run->played = take_snapshot(run->world, "second snapshot", "copies what was written and shares the rest");
    if (!run->played) {
        return false;
    }
    printf("checksum %016" PRIx64 "\n", varve_checksum(run->world, 0));
    return true;
}

static bool restore(demo *run) {
    size_t changed = demo_level_count_changed(run->level, run->world);
    double start = milliseconds();
    if (varve_snapshot_restore(run->world, run->edited, 0) != VARVE_OK) {
        return false;
    }
    print_cost("restore", milliseconds() - start);
    printf("%zu of the level's entities had changed or died\n", changed);
    return true;
}

static bool verify(const demo *run) {
    double start = milliseconds();
    size_t changed = demo_level_count_changed(run->level, run->world);
    size_t alive = varve_entity_count(run->world);
    bool same_checksum = varve_checksum(run->world, 0) == run->edited_checksum;
    if (changed != 0 || alive != run->options.entities || !same_checksum) {
        fprintf(stderr,
                "varve_demo: the restore is wrong: %zu of %zu entities differ, %zu are alive, and the "
                "checksum %s\n",
                changed, run->options.entities, alive, same_checksum ? "agrees" : "differs");
        return false;
    }
    print_cost("verify", milliseconds() - start);
    puts("every handle and value, against a record kept outside the world");
    printf("restored %zu entities exactly\n", alive);
    return true;
}

int main(int argc, char **argv) {
    demo run = {.options = demo_options_parse(argc, argv)};
    setvbuf(stdout, NULL, _IONBF, 0); /* so that, in a log, an error follows the steps before it */
    bool succeeded = build(&run) && play(&run) && restore(&run) && verify(&run);

    varve_snapshot_destroy(run.played);
    varve_snapshot_destroy(run.edited);
    varve_world_destroy(run.world);
    demo_level_destroy(run.level);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
