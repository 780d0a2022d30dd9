/* Systems and events: bombs fall, burst on the ground and leave craters, on four threads and with a fixed
 * step. Halfway, a snapshot is taken, and the rest is played twice to show that it repeats.
 *
 * With two paths as arguments, it also writes the profile as a Chrome trace and the schedule as a Graphviz
 * graph. */
#include <varve/varve.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(__EMSCRIPTEN__) && !defined(__EMSCRIPTEN_PTHREADS__)
#define THREADS 1 /* no other can be started there, and the result is the same */
#else
#define THREADS 4
#endif

typedef struct Bomb {
    float x, height, speed;
} Bomb;

typedef struct Crater {
    float x;
} Crater;

typedef struct Burst { /* an event */
    float x;
} Burst;

typedef struct Score { /* a resource */
    uint64_t bursts;
} Score;

typedef struct Game {
    varve_component bomb, crater, burst, score;
} Game;

enum {
    BOMBS_PER_WAVE = 20000,
    LAST_WAVE_SECONDS = 2,
    ENOUGH_BURSTS = 60000
};

/* Runs twice a second, until it is done. */
static varve_verdict drop(varve_context *context) {
    const Game *game = context->user;
    for (int i = 0; i < BOMBS_PER_WAVE; i++) {
        const Bomb bomb = {(float)i, (float)(5 + i % 20), 0};
        varve_defer_spawn(context->commands, &(varve_value){game->bomb, &bomb}, 1);
    }
    return context->time > (double)LAST_WAVE_SECONDS - 0.1 ? VARVE_DONE : VARVE_CONTINUE;
}

/* This and the next are called for each chunk, on any thread. */
static varve_verdict fall(varve_context *context, varve_iter *it) {
    Bomb *bombs = VARVE_WRITE_AS(Bomb, it, 0);
    for (size_t i = 0; i < it->count; i++) {
        bombs[i].speed += 9.8f * context->delta;
        bombs[i].height -= bombs[i].speed * context->delta;
    }
    return VARVE_CONTINUE;
}

static varve_verdict land(varve_context *context, varve_iter *it) {
    const Game *game = context->user;
    const Bomb *bombs = VARVE_READ_AS(Bomb, it, 0);
    for (size_t i = 0; i < it->count; i++) {
        if (bombs[i].height <= 0) {
            varve_defer_destroy(context->commands, it->entities[i]);
            varve_context_send(context, game->burst, &(Burst){bombs[i].x});
        }
    }
    return VARVE_CONTINUE;
}

/* These two each see every burst, and run side by side. */
static varve_verdict dig(varve_context *context) {
    const Game *game = context->user;
    const varve_events events = varve_context_receive(context, game->burst);
    const Burst *bursts = events.items;
    for (size_t i = 0; i < events.count; i++) {
        varve_defer_spawn(context->commands, &(varve_value){game->crater, &(Crater){bursts[i].x}}, 1);
    }
    return VARVE_CONTINUE;
}

static varve_verdict keep_score(varve_context *context) {
    const Game *game = context->user;
    Score *score = VARVE_RESOURCE_MUT_AS(Score, context->world, game->score);
    score->bursts += varve_context_receive(context, game->burst).count;
    return score->bursts >= ENOUGH_BURSTS ? VARVE_STOP : VARVE_CONTINUE;
}

static varve_verdict draw(varve_context *context) {
    varve_context_publish(context, "draw calls", (int64_t)varve_query_count(context->query));
    return VARVE_CONTINUE;
}

static void fail(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "%s\n", error->message);
    exit(EXIT_FAILURE);
}

static void set_up(varve_world *world, Game *game) {
    game->bomb = VARVE_COMPONENT(world, Bomb);
    game->crater = VARVE_COMPONENT(world, Crater);
    game->burst = VARVE_COMPONENT(world, Burst);
    game->score = VARVE_COMPONENT(world, Score);
    varve_resource_set(world, game->score, NULL);
    varve_schedule_configure(world, &(varve_schedule_desc){.threads = THREADS, .fixed_step = 1.0 / 120});

    varve_system_desc systems[] = {
        {.name = "drop", .phase = VARVE_PHASE_INPUT, .interval = 0.5, .run = drop},
        {.name = "fall",
         .phase = VARVE_PHASE_PHYSICS,
         .query.terms = {{game->bomb, VARVE_WRITE}},
         .each = fall},
        {.name = "land",
         .phase = VARVE_PHASE_PHYSICS,
         .query.terms = {{game->bomb, VARVE_READ}},
         .sends = {game->burst},
         .each = land},
        {.name = "dig", .receives = {game->burst}, .run = dig},
        {.name = "keep score", .receives = {game->burst}, .writes = {game->score}, .run = keep_score},
        {.name = "draw",
         .phase = VARVE_PHASE_RENDER,
         .query.terms = {{game->crater, VARVE_READ}},
         .run = draw},
    };
    for (size_t i = 0; i < sizeof systems / sizeof systems[0]; i++) {
        systems[i].user = game;
        varve_system_add(world, &systems[i]);
    }
}

static uint64_t play_to_the_end(varve_world *world) {
    varve_loop(world, 1.0 / 60);
    const uint64_t checksum = varve_checksum(world, 0);
    printf("stopped in frame %" PRIu64 " with %" PRId64 " draw calls, checksum %016" PRIx64 "\n",
           varve_schedule_clock(world).frame, varve_profile_get(world, "draw calls", 0).counter, checksum);
    return checksum;
}

static bool save(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    const bool written = file && fputs(text, file) >= 0;
    if (!file || fclose(file) != 0 || !written) {
        perror(path);
        return false;
    }
    return true;
}

/* Both calls give the length first, as snprintf does. */
static bool save_reports(varve_world *world, const char *trace_path, const char *graph_path) {
    const size_t trace_size = varve_profile_trace(world, NULL, 0) + 1;
    const size_t graph_size = varve_schedule_graph(world, NULL, 0) + 1;
    char *text = malloc(trace_size + graph_size);
    const bool saved = text && varve_profile_trace(world, text, trace_size) && save(trace_path, text) &&
                       varve_schedule_graph(world, text, graph_size) && save(graph_path, text);
    free(text);
    return saved;
}

int main(int argc, char **argv) {
    if (argc != 1 && argc != 3) {
        fputs("usage: systems [TRACE.json GRAPH.dot]\n", stderr);
        return EXIT_FAILURE;
    }
    varve_world *world = varve_world_create(&(varve_world_desc){.on_error = fail});
    Game game;
    set_up(world, &game);
    varve_profile_configure(world, &(varve_profile_desc){.frames = 30});

    for (int frame = 0; frame < 100; frame++) {
        varve_step(world, 1.0 / 60);
    }
    varve_snapshot *halfway = varve_snapshot_take(world, 0);
    const uint64_t first = play_to_the_end(world);
    varve_snapshot_restore(world, halfway, 0);
    const bool repeated = play_to_the_end(world) == first;
    puts(repeated ? "the frames repeated exactly" : "the frames differed");

    const bool saved = argc == 1 || save_reports(world, argv[1], argv[2]);
    varve_snapshot_destroy(halfway);
    varve_world_destroy(world);
    return repeated && saved ? EXIT_SUCCESS : EXIT_FAILURE;
}
