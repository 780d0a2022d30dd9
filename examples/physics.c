/* A rollback with state that is not in components. A little physics engine keeps its bodies to itself, and
 * goes along as external state. Each ball also has a local trail, which it keeps through the rollback. */
#include <varve/varve.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_BODIES = 16,
    PRESENT = 8,
    WRONG = 3 /* the first frame that was simulated from a wrong guess */
};

/* ---- The engine, which knows nothing of varve ---- */

typedef struct body {
    int32_t height, speed;
} body;

typedef struct engine {
    size_t count;
    body bodies[MAX_BODIES];
} engine;

static void engine_step(engine *physics) {
    for (size_t i = 0; i < physics->count; i++) {
        physics->bodies[i].height += physics->bodies[i].speed--;
    }
}

/* ---- Its two callbacks ---- */

static varve_status save_engine(varve_external_writer *writer, void *user) {
    const engine *physics = user;
    return varve_external_write(writer, physics->bodies, physics->count * sizeof(body));
}

static varve_status restore_engine(const void *data, size_t size, void *user) {
    engine *physics = user;
    if (size > sizeof physics->bodies || size % sizeof(body) != 0) {
        return VARVE_ERR_FORMAT; /* the bytes may come from a file */
    }
    memcpy(physics->bodies, data, size);
    physics->count = size / sizeof(body);
    return VARVE_OK;
}

/* ---- The game ---- */

typedef struct Ball {
    uint32_t body;
} Ball;

typedef struct Trail {
    int length;
} Trail;

typedef struct game {
    varve_world *world;
    varve_history *history;
    varve_component ball, trail;
    engine physics;
} game;

/* Throws a ball in every other frame. */
static void simulate(game *g, uint64_t frame, int32_t strength) {
    if (frame % 2 == 0) {
        varve_spawn(g->world, &(varve_value){g->ball, &(Ball){(uint32_t)g->physics.count}}, 1);
        g->physics.bodies[g->physics.count++] = (body){0, strength};
    }
    engine_step(&g->physics);
    varve_history_record(g->history, frame + 1);
}

static void draw(const game *g) {
    for (varve_entity entity = 0; (entity = varve_next_entity(g->world, entity));) {
        ((Trail *)varve_ensure(g->world, entity, g->trail))->length++;
    }
}

static void report(const game *g, const char *when) {
    printf("%s, with checksum %016llx\n", when, (unsigned long long)varve_checksum(g->world, 0));
    for (varve_entity entity = 0; (entity = varve_next_entity(g->world, entity));) {
        printf("  ball %u is %d high, and has a trail of %d\n", varve_slot(entity),
               (int)g->physics.bodies[VARVE_GET_AS(Ball, g->world, entity, g->ball)->body].height,
               VARVE_GET_AS(Trail, g->world, entity, g->trail)->length);
    }
}

static void stop(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "%s: %s\n", varve_status_name(error->status), error->message);
    exit(EXIT_FAILURE);
}

int main(void) {
    game g = {.world = varve_world_create(&(varve_world_desc){.on_error = stop})};
    g.ball = VARVE_COMPONENT(g.world, Ball, VARVE_FIELD(Ball, body, VARVE_U32));
    g.trail = VARVE_COMPONENT_WITH(g.world, VARVE_LOCAL, Trail);
    varve_external_register(
        g.world, &(varve_external_desc){
                     .name = "Physics", .save = save_engine, .restore = restore_engine, .user = &g.physics});
    g.history = varve_history_create(g.world, NULL);

    for (uint64_t frame = 0; frame < PRESENT; frame++) {
        simulate(&g, frame, 10);
        draw(&g);
    }
    report(&g, "as guessed");

    varve_rollback_begin(g.world, NULL);
    varve_history_restore(g.history, WRONG, 0);
    printf("back at frame %d, the engine has %zu bodies, and %zu trails are parked\n", WRONG, g.physics.count,
           varve_rollback_parked_count(g.world));
    for (uint64_t frame = WRONG; frame < PRESENT; frame++) {
        simulate(&g, frame, 20);
    }
    varve_rollback_end(g.world);
    report(&g, "as corrected");

    varve_history_destroy(g.history);
    varve_world_destroy(g.world);
    return EXIT_SUCCESS;
}
