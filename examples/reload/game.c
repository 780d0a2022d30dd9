/* The gameplay module. In its second build a Ship has gained a shield, and its other fields have moved. */
#include <varve/varve.h>

#include <stdio.h>
#include <stdlib.h>

/* ---- Types ---- */

#if GAME_BUILD == 1
typedef struct Ship {
    int16_t hull;
    float distance;
} Ship;

static const varve_field ship_fields[] = {VARVE_FIELD(Ship, hull, VARVE_I16),
                                          VARVE_FIELD(Ship, distance, VARVE_F32)};
static const Ship new_ship = {.hull = 100};
#else
typedef struct Ship {
    float distance;
    int32_t shield;
    int32_t hull;
} Ship;

static const varve_field ship_fields[] = {VARVE_FIELD(Ship, distance, VARVE_F32),
                                          VARVE_FIELD(Ship, shield, VARVE_I32),
                                          VARVE_FIELD(Ship, hull, VARVE_I32)};
static const Ship new_ship = {.hull = 100, .shield = 20};
#endif

/* It owns its count of hits, so copying or destroying one takes the module's code. */
typedef struct Logbook {
    int *hits;
} Logbook;

static void destroy_logbooks(void *values, size_t count, void *user) {
    (void)user;
    for (size_t i = 0; i < count; i++) {
        free(((Logbook *)values)[i].hits);
    }
}

static bool copy_logbooks(void *to, const void *from, size_t count, void *user) {
    for (size_t i = 0; i < count; i++) {
        int *hits = malloc(sizeof *hits);
        if (!hits) {
            destroy_logbooks(to, i, user);
            return false;
        }
        *hits = *((const Logbook *)from)[i].hits;
        ((Logbook *)to)[i].hits = hits;
    }
    return true;
}

/* ---- Code ---- */

static varve_component ship, logbook; /* each build has its own copy, which its set-up fills in */

static varve_verdict fly(varve_context *context, varve_iter *it) {
    Ship *ships = VARVE_WRITE_AS(Ship, it, 0);
    Logbook *logbooks = VARVE_WRITE_AS(Logbook, it, 1);
    for (size_t i = 0; i < it->count; i++) {
        ships[i].distance += 10 * GAME_BUILD * context->delta;
#if GAME_BUILD == 1
        ships[i].hull -= 10;
#else
        *(ships[i].shield > 0 ? &ships[i].shield : &ships[i].hull) -= 10;
#endif
        ++*logbooks[i].hits;
    }
    return VARVE_CONTINUE;
}

static void say_farewell(const varve_notice *notice, void *user) {
    (void)user;
    const Logbook *book = VARVE_GET_AS(Logbook, notice->world, notice->entity, logbook);
    printf("build %d: a ship is lost after %d hits\n", GAME_BUILD, *book->hits);
}

/* The one function that the host looks up. A call that fails here fails the load, so none is checked. */
bool game_setup(varve_world *world, void *user);
bool game_setup(varve_world *world, void *user) {
    (void)user;
    ship = varve_register(world,
                          &(varve_component_desc){.name = "Ship",
                                                  .size = sizeof(Ship),
                                                  .fields = ship_fields,
                                                  .field_count = sizeof ship_fields / sizeof ship_fields[0],
                                                  .initial = &new_ship});
    logbook = varve_register(world, &(varve_component_desc){.name = "Logbook",
                                                            .size = sizeof(Logbook),
                                                            .initial = &(Logbook){&(int){0}},
                                                            .copy = copy_logbooks,
                                                            .destroy = destroy_logbooks});
    varve_system_add(world,
                     &(varve_system_desc){.name = "fly",
                                          .query = {.terms = {{ship, VARVE_WRITE}, {logbook, VARVE_WRITE}}},
                                          .each = fly});
    varve_observe(world, &(varve_observer_desc){
                             .events = VARVE_ON_DESTROY, .component = logbook, .callback = say_farewell});
    return true;
}
