/* A door is built once as a prefab, and placed twice in a level. Each copy's handle opens its own door. */
#include <varve/varve.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct Offset {
    float x; /* from the parent */
} Offset;

typedef struct Place {
    float x; /* in the world */
} Place;

typedef struct Handle {
    varve_entity opens;
} Handle;

static void stop(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "%s\n", error->message);
    exit(EXIT_FAILURE);
}

static void add_offsets(const varve_propagation *runs, size_t run_count, void *user) {
    (void)user;
    for (const varve_propagation *run = runs; run < runs + run_count; run++) {
        const Place *parent = run->parent_global; /* NULL at the top */
        const Offset *offsets = run->locals;
        Place *places = run->globals;
        for (size_t i = 0; i < run->count; i++) {
            places[i].x = offsets[i].x + (parent ? parent->x : 0);
        }
    }
}

int main(void) {
    varve_world *world = varve_world_create(&(varve_world_desc){.on_error = stop});
    const varve_component offset = VARVE_COMPONENT(world, Offset, VARVE_FIELD(Offset, x, VARVE_F32));
    const varve_component place = VARVE_COMPONENT(world, Place, VARVE_FIELD(Place, x, VARVE_F32));
    const varve_component handle = VARVE_COMPONENT(world, Handle, VARVE_FIELD(Handle, opens, VARVE_ENTITY));

    const varve_entity door = varve_spawn(world, (varve_value[]){{offset, NULL}, {place, NULL}}, 2);
    const varve_entity knob = varve_spawn(
        world, (varve_value[]){{offset, &(Offset){0.5F}}, {place, NULL}, {handle, &(Handle){door}}}, 3);
    varve_set_name(world, knob, "handle");
    varve_set_parent(world, knob, door);
    varve_set_prefab(world, door, true);

    const varve_entity level =
        varve_spawn(world, (varve_value[]){{offset, &(Offset){100}}, {place, NULL}}, 2);
    varve_set_name(world, level, "level");
    varve_entity doors[2];
    varve_instantiate_many(world, door, level, 2, doors);
    varve_set_name(world, doors[0], "front door");
    varve_set_name(world, doors[1], "back door");
    varve_field_set_float(world, doors[1], "Offset.x", 20);

    varve_propagate(world, &(varve_propagate_desc){.local = offset, .global = place, .combine = add_offsets});
    for (varve_walk walk = varve_walk_from(world, level); varve_walk_next(&walk);) {
        const Place *at = VARVE_GET_AS(Place, world, walk.entity, place);
        printf("%*s%s at %g\n", 2 * (int)walk.depth, "", varve_name(world, walk.entity), at->x);
    }

    const Handle *pulled =
        VARVE_GET_AS(Handle, world, varve_find_path(world, 0, "level/back door/handle"), handle);
    char path[64];
    varve_path_of(world, pulled->opens, path, sizeof path);
    printf("the back door's handle opens %s\n", path);

    const varve_query *handles = varve_query_get(world, &(varve_query_desc){.terms = {{handle, VARVE_READ}}});
    printf("handles that a query sees: %zu\n", varve_query_count(handles));
    varve_set_enabled(world, doors[0], false);
    printf("with the front door disabled: %zu\n", varve_query_count(handles));

    varve_world_destroy(world);
    return EXIT_SUCCESS;
}
