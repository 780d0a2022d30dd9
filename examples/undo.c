/* Undo and redo: an editor dims a lamp, deletes a table with the lamp on it, and changes its mind. */
#include <varve/varve.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct Light {
    int brightness;
} Light;

static void complain(const varve_error *error, void *user) {
    (void)user;
    printf("%s: %s\n", varve_status_name(error->status), error->message);
}

static varve_entity place(varve_world *world, varve_entity parent, const char *name) {
    const varve_entity entity = varve_create(world);
    varve_set_name(world, entity, name);
    varve_set_parent(world, entity, parent);
    return entity;
}

static void show(const varve_world *world, varve_component light, const char *action) {
    printf("%-8s", action);
    for (varve_walk walk = varve_walk_from(world, 0); varve_walk_next(&walk);) {
        const Light *lamp = VARVE_GET_AS(Light, world, walk.entity, light);
        printf(" %s", varve_name(world, walk.entity));
        if (lamp) {
            printf("(%d%%)", lamp->brightness);
        }
    }
    printf("\n");
}

int main(void) {
    varve_world *world = varve_world_create(&(varve_world_desc){.on_error = complain});
    const varve_component light = VARVE_COMPONENT(world, Light);
    const varve_entity room = place(world, 0, "room");
    const varve_entity table = place(world, room, "table");
    const varve_entity lamp = place(world, table, "lamp");
    place(world, room, "chair");
    varve_set(world, lamp, light, &(Light){100});

    varve_undo_stack *stack = varve_undo_create(world, &(varve_undo_desc){.max_bytes = 64 << 20});
    show(world, light, "open");

    /* A slider sends many edits, and they make one step. */
    varve_set(world, lamp, light, &(Light){70});
    varve_undo_commit(stack, "Dim the lamp");
    varve_set(world, lamp, light, &(Light){40});
    varve_undo_amend(stack, "Dim the lamp");
    show(world, light, "dim");

    varve_destroy(world, table);
    varve_undo_commit(stack, "Delete the table");
    show(world, light, "delete");

    varve_undo(stack, 0); /* the table is back before the chair, and `lamp` is a good handle again */
    show(world, light, "undo");
    varve_undo(stack, 0);
    show(world, light, "undo");
    varve_undo(stack, 0); /* one too many */
    varve_redo(stack, 0);
    show(world, light, "redo");

    varve_undo_step steps[8];
    const size_t count = varve_undo_steps(stack, steps, 8);
    for (size_t i = 0; i < count && i < 8; i++) {
        printf("step %zu   %s%s\n", i + 1, steps[i].label, steps[i].is_undone ? " (undone)" : "");
    }

    const Light *dimmed = VARVE_GET_AS(Light, world, lamp, light);
    const bool is_dimmed = dimmed && dimmed->brightness == 40;
    varve_undo_destroy(stack);
    varve_world_destroy(world);
    return is_dimmed ? EXIT_SUCCESS : EXIT_FAILURE;
}
