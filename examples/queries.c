/* Queries and changes: move what has a velocity, and keep a renderer up to date by looking only at what
 * changed. */
#include <varve/varve.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct Position {
    float x, y;
} Position;

typedef struct Velocity {
    float x, y;
} Velocity;

static void stop(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "%s: %s\n", varve_status_name(error->status), error->message);
    exit(EXIT_FAILURE);
}

static void move(const varve_query *movers) {
    for (varve_iter it = varve_query_iter(movers); varve_next(&it);) {
        Position *p = VARVE_WRITE_AS(Position, &it, 0); /* this is what counts as a change */
        const Velocity *v = VARVE_READ_AS(Velocity, &it, 1);
        for (size_t i = 0; i < it.count; i++) {
            p[i].x += v[i].x;
            p[i].y += v[i].y;
        }
    }
}

static void draw(const varve_query *moved, varve_tick last_drawn, varve_removals *gone) {
    for (varve_entity entity; (entity = varve_removals_next(gone));) {
        printf("  erase %u\n", varve_slot(entity));
    }
    for (varve_iter it = varve_query_since(moved, last_drawn); varve_next(&it);) {
        const Position *p = VARVE_READ_AS(Position, &it, 0);
        for (size_t i = 0; i < it.count; i++) {
            printf("  draw %u at (%g, %g)\n", varve_slot(it.entities[i]), p[i].x, p[i].y);
        }
    }
}

int main(void) {
    varve_world *world = varve_world_create(&(varve_world_desc){.on_error = stop});
    /* Without VARVE_TRACK_ROWS, a change would report every row of its chunk. */
    const varve_component position = VARVE_COMPONENT_WITH(world, VARVE_TRACK_ROWS, Position);
    const varve_component velocity = VARVE_COMPONENT(world, Velocity);
    const varve_component frozen = VARVE_TAG(world, Frozen);

    const varve_entity ship =
        varve_spawn(world, (varve_value[]){{position, NULL}, {velocity, &(Velocity){1, 2}}}, 2);
    const varve_entity crate = varve_spawn(world, &(varve_value){position, &(Position){5, 5}}, 1);
    const varve_entity rock = varve_spawn(world, &(varve_value){position, &(Position){9, 0}}, 1);

    const varve_query *movers = varve_query_get(
        world, &(varve_query_desc){
                   .terms = {{position, VARVE_WRITE}, {velocity, VARVE_READ}, {frozen, VARVE_WITHOUT}}});
    const varve_query *moved =
        varve_query_get(world, &(varve_query_desc){.terms = {{position, VARVE_CHANGED}}});
    varve_removals *gone = varve_removals_create(world, position);

    varve_tick last_drawn = 0;
    for (int frame = 1; frame <= 4; frame++) {
        printf("frame %d\n", frame);
        if (frame == 3) {
            puts("  (the ship freezes and the crate is pushed)");
            varve_add(world, ship, frozen, NULL);
            VARVE_GET_MUT_AS(Position, world, crate, position)->x += 1;
        } else if (frame == 4) {
            puts("  (the rock is destroyed)");
            varve_destroy(world, rock);
        }
        move(movers);
        draw(moved, last_drawn, gone);
        last_drawn = varve_mark(world);
    }

    varve_world_destroy(world);
    return EXIT_SUCCESS;
}
