#include "saved_for_c.h"

#include <varve/varve.h>

#include <string.h>

typedef struct Position {
    float x, y;
} Position;

typedef struct Dialogue {
    varve_string line;
    varve_list listeners;
    float volume;
} Dialogue;

static bool answer(varve_world *world, const char *path) {
    const varve_component position = VARVE_COMPONENT(world, Position, VARVE_FIELD(Position, x, VARVE_F32),
                                                     VARVE_FIELD(Position, y, VARVE_F32));
    const varve_component dialogue =
        VARVE_COMPONENT(world, Dialogue, VARVE_FIELD(Dialogue, line, VARVE_STRING),
                        VARVE_LIST_FIELD(Dialogue, listeners, varve_entity, VARVE_ENTITY),
                        VARVE_FIELD(Dialogue, volume, VARVE_F32));
    if (varve_load_file(world, path, NULL) != VARVE_OK) {
        return false;
    }
    const varve_entity npc = varve_find(world, "npc");
    const Dialogue *said = VARVE_GET_AS(Dialogue, world, npc, dialogue);
    if (!said || strcmp(said->line.text, "hello from C++") != 0 || said->volume != 0.5F ||
        said->listeners.count != 1) {
        return false;
    }
    const Position *at =
        VARVE_GET_AS(Position, world, *(const varve_entity *)said->listeners.items, position);
    return at && at->y == 4 &&
           varve_set(world, npc, dialogue, &(Dialogue){.line.text = "hello from C"}) == VARVE_OK &&
           varve_save_file(world, path, NULL) == VARVE_OK;
}

bool answer_in_c(const char *path) {
    varve_world *world = varve_world_create(NULL);
    const bool is_answered = answer(world, path);
    varve_world_destroy(world);
    return is_answered;
}
