/* An engine with its own loop and its own job system, which uses the parallel loop and events but no
 * schedule.
 *
 * The job system here stands in for a real one: it deals the items out to three workers, and runs those last
 * to first. The result is the same as with no job system at all. */
#include <varve/varve.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Fuse {
    int32_t frames;
} Fuse;

typedef struct Bang { /* an event */
    varve_entity entity;
} Bang;

enum {
    WORKERS = 3,
    FUSES = 50000,
    FRAMES = 10
};

/* An engine would queue a task for each item, or each range of them, and wait for all. */
static void run_on_engine(varve_job *job, void *data, uint32_t count, void *engine) {
    (void)engine;
    for (uint32_t worker = WORKERS; worker-- > 0;) {
        for (uint32_t item = worker; item < count; item += WORKERS) {
            job(data, item, worker);
        }
    }
}

static void burn(varve_iter *it, varve_commands *commands, uint32_t worker, void *user) {
    (void)worker, (void)user;
    Fuse *fuses = VARVE_WRITE_AS(Fuse, it, 0);
    for (size_t i = 0; i < it->count; i++) {
        if (--fuses[i].frames == 0) {
            varve_defer_destroy(commands, it->entities[i]);
        }
    }
}

static void announce(const varve_notice *notice, void *bang) {
    varve_events_send(notice->world, *(varve_component *)bang, &(Bang){notice->entity});
}

static void fail(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "%s\n", error->message);
    exit(EXIT_FAILURE);
}

static uint64_t play(const char *title, const varve_jobs *jobs) {
    varve_world *world = varve_world_create(&(varve_world_desc){.on_error = fail});
    const varve_component fuse = VARVE_COMPONENT(world, Fuse);
    varve_component bang = VARVE_COMPONENT(world, Bang, VARVE_FIELD(Bang, entity, VARVE_ENTITY));
    varve_events_open(world, bang);
    varve_observe(world,
                  &(varve_observer_desc){.events = VARVE_ON_DESTROY, .callback = announce, .user = &bang});
    for (int32_t i = 0; i < FUSES; i++) {
        varve_spawn(world, &(varve_value){fuse, &(Fuse){1 + i % 97}}, 1);
    }

    const varve_query *fuses = varve_query_get(world, &(varve_query_desc){.terms = {{fuse, VARVE_WRITE}}});
    uint64_t cursor = 0;
    size_t heard = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        varve_each_parallel(varve_query_iter(fuses), jobs, burn, NULL);
        heard += varve_events_read(world, bang, &cursor).count;
        varve_events_advance(world);
    }
    const uint64_t checksum = varve_checksum(world, 0);
    printf("%-22s %zu bangs, checksum %016" PRIx64 "\n", title, heard, checksum);
    varve_world_destroy(world);
    return checksum;
}

int main(void) {
    varve_thread_pool *pool = varve_thread_pool_create(&(varve_thread_pool_desc){.on_error = fail});
    const varve_jobs pooled = varve_thread_pool_jobs(pool);
    const varve_jobs engine = {.run = run_on_engine, .worker_count = WORKERS};

    const uint64_t alone = play("on one thread:", NULL);
    const bool agree =
        play("on the engine's jobs:", &engine) == alone && play("on the built-in pool:", &pooled) == alone;
    varve_thread_pool_destroy(pool);
    return agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
