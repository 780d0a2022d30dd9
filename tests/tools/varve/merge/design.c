#include "tests/tools/varve/merge/design.h"

#include <string.h>

static const cell components[] = {HEALTH, BODY, TARGET, SHIELD, ROUTE};

uint64_t next_random(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 31) * UINT64_C(0xd6e8feb86659fd93);
    return bits ^ bits >> 32;
}

static int below(uint64_t *random, int count) {
    return (int)(next_random(random) % (uint64_t)count);
}

cell owner_of(cell which) {
    static const cell owners[CELL_COUNT] = {
        [POINTS] = HEALTH, [ARMOUR] = HEALTH, [X] = BODY,     [Y] = BODY,
        [WIDTH] = BODY,    [HEIGHT] = BODY,   [AIM] = TARGET, [POWER] = SHIELD,
        [IS_OFF] = SHIELD, [GRAVITY] = RULES, [START] = RULES};
    return owners[which];
}

bool is_reference(cell which) {
    return which == PARENT || which == AIM || which == START;
}

/* ---- Sequences ---- */

int place_in(const sequence *list, int item) {
    for (int i = 0; i < list->count; i++) {
        if (list->items[i] == item) {
            return i;
        }
    }
    return NONE;
}

static void take_out(sequence *list, int item) {
    const int place = place_in(list, item);
    if (place != NONE) {
        memmove(&list->items[place], &list->items[place + 1], (size_t)(--list->count - place) * sizeof(int));
    }
}

/* Half of the time it goes last, as in an editor. */
static void put_in(sequence *list, int item, uint64_t *random) {
    take_out(list, item);
    const int place = below(random, 2) ? list->count : below(random, list->count + 1);
    memmove(&list->items[place + 1], &list->items[place], (size_t)(list->count++ - place) * sizeof(int));
    list->items[place] = item;
}

/* ---- Edits ---- */

static int any_entity(const design *level, uint64_t *random) {
    for (;;) {
        const int entity = below(random, ENTITY_COUNT);
        if (exists(level, entity)) {
            return entity;
        }
    }
}

/* There are few values, so that two sides often choose the same, or an initial one. */
static void set_cell(design *level, int entity, cell which, uint64_t *random) {
    level->cells[entity][which] = !is_reference(which) ? below(random, which == IS_OFF ? 2 : 4)
                                  : below(random, 4)   ? any_entity(level, random)
                                                       : NOBODY;
}

static void flip_component(design *level, int entity, cell component, uint64_t *random) {
    int *cells = level->cells[entity];
    cells[component] = cells[component] == NONE ? 1 : NONE;
    for (cell which = NAME; which < CELL_COUNT; which++) {
        if (owner_of(which) == component && cells[component] == NONE) {
            cells[which] = NONE;
        } else if (owner_of(which) == component) {
            set_cell(level, entity, which, random);
        }
    }
    if (component == ROUTE) {
        level->routes[entity].count = 0;
    }
}

static void move(design *level, int entity, int parent, uint64_t *random) {
    for (int above = parent; above != NOBODY; above = level->cells[above][PARENT]) {
        if (above == entity) {
            return;
        }
    }
    if (exists(level, entity)) {
        take_out(&level->children[level->cells[entity][PARENT]], entity);
    }
    level->cells[entity][PARENT] = parent;
    put_in(&level->children[parent], entity, random);
}

static void add(design *level, int entity, uint64_t *random) {
    move(level, entity, below(random, 3) ? any_entity(level, random) : 0, random);
    set_cell(level, entity, NAME, random);
    for (size_t i = 0; i < sizeof components / sizeof *components; i++) {
        if (below(random, 2)) {
            flip_component(level, entity, components[i], random);
        }
    }
}

static void destroy(design *level, int entity) {
    while (level->children[entity].count > 0) {
        destroy(level, level->children[entity].items[0]);
    }
    take_out(&level->children[level->cells[entity][PARENT]], entity);
    memset(level->cells[entity], NONE, sizeof level->cells[entity]);
    level->routes[entity].count = 0;
    for (int holder = 0; holder < ENTITY_COUNT; holder++) {
        take_out(&level->routes[holder], entity);
        for (cell which = NAME; which < CELL_COUNT; which++) {
            int *value = &level->cells[holder][which];
            *value = is_reference(which) && *value == entity ? NOBODY : *value;
        }
    }
}

static void edit_route(design *level, int entity, int side, uint64_t *random) {
    sequence *route = &level->routes[entity];
    const int stop = any_entity(level, random);
    if (place_in(route, stop) != NONE && below(random, 2)) {
        take_out(route, stop);
    } else if (level->cells[entity][ROUTE] != NONE && (place_in(route, stop) != NONE || stop % 2 == side)) {
        put_in(route, stop, random);
    }
}

static void edit_once(design *level, int side, int spare, int favourite, uint64_t *random) {
    const int entity =
        exists(level, favourite) && below(random, 3) == 0 ? favourite : any_entity(level, random);
    const cell which = (cell)below(random, CELL_COUNT);
    switch (below(random, entity == 0 ? 7 : 11)) {
    case 0:
        add(level, spare, random);
        break;
    case 1:
        flip_component(level, entity, components[below(random, sizeof components / sizeof *components)],
                       random);
        break;
    case 2:
    case 3:
        edit_route(level, entity, side, random);
        break;
    case 7:
        destroy(level, entity);
        break;
    case 8:
        move(level, entity, any_entity(level, random), random);
        break;
    case 9:
    case 10:
        move(level, entity, level->cells[entity][PARENT], random);
        break;
    default:
        set_cell(level, entity,
                 owner_of(which) != PARENT && level->cells[entity][which] != NONE ? which : NAME, random);
    }
}

void design_edit(design *level, int side, uint64_t *random) {
    for (int i = 0, count = 1 + below(random, MOST_EDITS); i < count; i++) {
        const design before = *level;
        while (memcmp(&before, level, sizeof before) == 0) {
            edit_once(level, side, FIRST_COUNT + side * MOST_EDITS + i, 1, random);
        }
    }
}

void design_clear(design *level) {
    memset(level, 0, sizeof *level);
    memset(level->cells, NONE, sizeof level->cells);
}

void design_generate(design *level, uint64_t *random) {
    design_clear(level);
    level->cells[0][PARENT] = NOBODY;
    level->cells[0][NAME] = 0;
    const int count = FIRST_COUNT - below(random, FIRST_COUNT - 3);
    for (int entity = 1; entity < count; entity++) {
        add(level, entity, random);
    }
    flip_component(level, 0, RULES, random);
    for (int i = 0; i < 8 * count; i++) {
        edit_route(level, i % count, below(random, 2), random);
    }
}
