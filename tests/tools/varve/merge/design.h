/* A level as plain numbers, and a designer's random edits to it. Entity 0 is the root, and has the resource's
 * cells too. */
#ifndef VARVE_TESTS_MERGE_DESIGN_H
#define VARVE_TESTS_MERGE_DESIGN_H

#include <stdbool.h>
#include <stdint.h>

enum {
    FIRST_COUNT = 12, /* entities that a base may have */
    MOST_EDITS = 4,   /* on one side */
    ENTITY_COUNT = FIRST_COUNT + 2 * MOST_EDITS,
    NONE = -1,            /* a cell of an entity or a component that is not there */
    NOBODY = ENTITY_COUNT /* a null reference, or the parent of the root */
};

/* A component's cell is 1 if the entity has it, and the cells of its fields follow. */
typedef enum cell {
    PARENT,
    NAME,
    HEALTH,
    POINTS,
    ARMOUR,
    BODY,
    X,
    Y,
    WIDTH,
    HEIGHT,
    TARGET,
    AIM,
    SHIELD,
    POWER,
    IS_OFF,
    ROUTE,
    RULES,
    GRAVITY,
    START,
    CELL_COUNT
} cell;

/* Entities, none of them twice. */
typedef struct sequence {
    int count;
    int items[2 * ENTITY_COUNT];
} sequence;

typedef struct design {
    int cells[ENTITY_COUNT][CELL_COUNT];
    sequence children[ENTITY_COUNT], routes[ENTITY_COUNT];
} design;

uint64_t next_random(uint64_t *state);

/* The cell of the component that a field is in, or PARENT for the entity itself. */
cell owner_of(cell which);
bool is_reference(cell which);

/* NONE if it is not there. */
int place_in(const sequence *list, int item);

static inline bool exists(const design *level, int entity) {
    return level->cells[entity][PARENT] != NONE;
}

/* No entities at all. */
void design_clear(design *level);
void design_generate(design *level, uint64_t *random);

/* `side` is 0 or 1. The two never add the same entity, to a level or to a route. */
void design_edit(design *level, int side, uint64_t *random);

#endif
