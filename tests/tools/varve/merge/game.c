#include "tests/tools/varve/merge/game.h"

#include <varve/json.h>

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Health {
    int32_t points, armour;
} Health;

typedef struct Point {
    int32_t x, y;
} Point;

typedef struct Body {
    Point at;
    int32_t size[2];
} Body;

typedef struct Target {
    varve_entity aim;
} Target;

typedef struct Shield {
    int32_t power;
} Shield;

typedef struct Route {
    varve_list stops;
} Route;

typedef struct Rules {
    int32_t gravity;
    varve_entity start;
} Rules;

static const char *const paths[CELL_COUNT] = {
    [HEALTH] = "Health", [POINTS] = "Health.points", [ARMOUR] = "Health.armour", [BODY] = "Body",
    [X] = "Body.at.x",   [Y] = "Body.at.y",          [WIDTH] = "Body.size[0]",   [HEIGHT] = "Body.size[1]",
    [TARGET] = "Target", [AIM] = "Target.aim",       [SHIELD] = "Shield",        [POWER] = "Shield.power",
    [ROUTE] = "Route"};

static void check(const game *self, varve_status status) {
    if (status != VARVE_OK) {
        fprintf(stderr, "%s\n", varve_last_error(self->world)->message);
        exit(1);
    }
}

game game_open(void) {
    static const varve_field point[] = {VARVE_FIELD(Point, x, VARVE_I32), VARVE_FIELD(Point, y, VARVE_I32)};
    static const varve_field body[] = {VARVE_STRUCT_FIELD(Body, at, point),
                                       VARVE_ARRAY(Body, size, VARVE_I32)};
    static const Body usual = {{0, 2}, {1, 3}};
    varve_world *world = varve_world_create(NULL);
    assert(world);
    varve_register(world, &(varve_component_desc){.name = "Body",
                                                  .size = sizeof usual,
                                                  .fields = body,
                                                  .field_count = 2,
                                                  .initial = &usual,
                                                  .version = 2});
    VARVE_COMPONENT(world, Health, VARVE_FIELD(Health, points, VARVE_I32),
                    VARVE_FIELD(Health, armour, VARVE_I32));
    VARVE_COMPONENT_WITH(world, VARVE_SPARSE, Target, VARVE_FIELD(Target, aim, VARVE_ENTITY));
    VARVE_COMPONENT_WITH(world, VARVE_TOGGLE, Shield, VARVE_FIELD(Shield, power, VARVE_I32));
    VARVE_COMPONENT(world, Route, VARVE_LIST_FIELD(Route, stops, varve_entity, VARVE_ENTITY));
    VARVE_COMPONENT(world, Rules, VARVE_FIELD(Rules, gravity, VARVE_I32),
                    VARVE_FIELD(Rules, start, VARVE_ENTITY));
    return (game){.world = world};
}

static varve_entity handle_of(const game *self, int entity) {
    return entity == NOBODY ? 0 : varve_find_id(self->world, self->ids[entity]);
}

static int number_of(const game *self, varve_entity handle) {
    int entity = 0;
    while (entity < NOBODY && self->ids[entity] != varve_id_of(self->world, handle)) {
        entity++;
    }
    assert(entity < NOBODY || handle == 0);
    return entity;
}

/* ---- Saving ---- */

static void create_tree(const game *self, const design *level, int entity, varve_entity parent) {
    const varve_entity handle = varve_create(self->world);
    check(self, varve_set_id(self->world, handle, self->ids[entity]));
    check(self, varve_set_parent(self->world, handle, parent));
    check(self, varve_set_name(self->world, handle, (char[]){(char)('a' + level->cells[entity][NAME]), 0}));
    for (int i = 0; i < level->children[entity].count; i++) {
        create_tree(self, level, level->children[entity].items[i], handle);
    }
}

static void write_cell(const game *self, const design *level, int entity, cell which) {
    varve_world *world = self->world;
    const varve_entity handle = handle_of(self, entity);
    const int value = level->cells[entity][which];
    if (which == ROUTE) {
        varve_entity stops[2 * ENTITY_COUNT];
        const Route route = {{stops, (size_t)level->routes[entity].count, 0}};
        for (size_t i = 0; i < route.stops.count; i++) {
            stops[i] = handle_of(self, level->routes[entity].items[i]);
        }
        check(self, varve_add(world, handle, varve_lookup(world, "Route"), &route));
    } else if (which == IS_OFF) {
        check(self, varve_toggle(world, handle, varve_lookup(world, "Shield"), !value));
    } else if (owner_of(which) == PARENT) {
        check(self, varve_add(world, handle, varve_lookup(world, paths[which]), NULL));
    } else if (is_reference(which)) {
        check(self, varve_field_set_entity(world, handle, paths[which], handle_of(self, value)));
    } else {
        check(self, varve_field_set_int(world, handle, paths[which], value));
    }
}

void game_save(const game *self, const design *level, const char *path) {
    check(self, varve_world_clear(self->world));
    create_tree(self, level, 0, 0);
    for (int entity = 0; entity < ENTITY_COUNT; entity++) {
        for (cell which = HEALTH; which < RULES; which++) {
            if (level->cells[entity][which] != NONE) {
                write_cell(self, level, entity, which);
            }
        }
    }
    const Rules rules = {level->cells[0][GRAVITY], handle_of(self, level->cells[0][START])};
    check(self, varve_resource_set(self->world, varve_lookup(self->world, "Rules"), &rules));
    game_save_again(self, path);
}

/* Through memory, since a save to a file waits for the disk. */
void game_save_again(const game *self, const char *path) {
    varve_bytes bytes = {0};
    check(self, varve_json_save_memory(self->world, &bytes, &(varve_save_desc){.flags = VARVE_SAVE_LEVEL}));
    FILE *file = fopen(path, "wb");
    const bool is_written =
        file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size && fclose(file) == 0;
    assert(is_written);
    varve_bytes_release(&bytes);
}

/* ---- Loading ---- */

static int read_cell(const game *self, varve_entity handle, cell which) {
    varve_world *world = self->world;
    const cell component = owner_of(which) == PARENT ? which : owner_of(which);
    const varve_component type = varve_lookup(world, paths[component]);
    if (!varve_has(world, handle, type)) {
        return NONE;
    }
    if (which == component || which == IS_OFF) {
        return which == component || !varve_is_on(world, handle, type);
    }
    if (is_reference(which)) {
        varve_entity target = 0;
        check(self, varve_field_get_entity(world, handle, paths[which], &target));
        return number_of(self, target);
    }
    int64_t value = 0;
    check(self, varve_field_get_int(world, handle, paths[which], &value));
    return (int)value;
}

static void read_entity(const game *self, design *level, int entity, varve_entity handle) {
    varve_world *world = self->world;
    level->cells[entity][PARENT] = number_of(self, varve_parent(world, handle));
    level->cells[entity][NAME] = *varve_name(world, handle) - 'a';
    for (cell which = HEALTH; which < RULES; which++) {
        level->cells[entity][which] = read_cell(self, handle, which);
    }
    sequence *children = &level->children[entity], *stops = &level->routes[entity];
    for (varve_entity child = varve_first_child(world, handle); child;
         child = varve_next_sibling(world, child)) {
        children->items[children->count++] = number_of(self, child);
    }
    const Route *route = varve_get(world, handle, varve_lookup(world, "Route"));
    for (size_t i = 0; route && i < route->stops.count; i++) {
        stops->items[stops->count++] = number_of(self, ((const varve_entity *)route->stops.items)[i]);
    }
}

bool game_load(const game *self, const char *path, design *level) {
    const varve_status status =
        varve_json_load_file(self->world, path, &(varve_load_desc){.flags = VARVE_LOAD_REPLACE});
    if (status == VARVE_ERR_FORMAT) {
        return false;
    }
    check(self, status);
    design_clear(level);
    for (int entity = 0; entity < ENTITY_COUNT; entity++) {
        if (handle_of(self, entity)) {
            read_entity(self, level, entity, handle_of(self, entity));
        }
    }
    const Rules *rules = varve_resource(self->world, varve_lookup(self->world, "Rules"));
    level->cells[0][RULES] = 1;
    level->cells[0][GRAVITY] = rules->gravity;
    level->cells[0][START] = number_of(self, rules->start);
    return true;
}
