/* A build of a module, for tests. All its callbacks write to its script, and fail the test once it is closed,
 * as they would crash after a dlclose. */
#ifndef VARVE_TESTS_MODULE_GAME_H
#define VARVE_TESTS_MODULE_GAME_H

#include "tests/support/sample.h"

typedef struct OldUnit {
    int16_t hp;
    float speed;
    varve_entity rival;
    varve_string title;
    uint8_t luck;
} OldUnit;

/** Its initial armour is 5. */
typedef struct NewUnit {
    varve_string title;
    int64_t armour;
    varve_entity rival;
    double speed;
    int32_t health; /**< was hp */
} NewUnit;

/** An Owned with one more field. */
typedef struct WideOwned {
    Owned owned;
    int64_t extra;
} WideOwned;

typedef struct game game;

struct game {
    varve_component_desc types[6];                /**< up to the first with no name */
    void (*declare)(game *g, varve_world *world); /**< the rest of the set-up; may be NULL */
    varve_component ids[6];
    ledger *tokens; /**< for the hooks of game_owned */
    bool is_closed;
    char script[256];
};

/** Both are named "Unit". */
varve_component_desc old_unit(void);
varve_component_desc new_unit(void);

/** One int32_t, named "number", or the same behind an int64_t. */
varve_component_desc narrow_number(const char *name, uint32_t flags);
varve_component_desc wide_number(const char *name, uint32_t flags);
typedef struct Wide {
    int64_t before;
    int32_t number;
} Wide;

/** An Owned or a WideOwned, named "Cargo", whose hooks are the game's. */
varve_component_desc game_owned(game *g, ledger *tokens, bool is_wide);

bool game_setup(varve_world *world, void *g);
varve_status game_load(varve_world *world, game *g);

/** The load succeeds and leaves the world valid, and the old build is closed. */
void game_replace(varve_world *world, game *old, game *next);

/** The load fails with this error and changes no value, and the build is closed. */
void game_check_refused(varve_world *world, game *g, varve_status status, const char *text);

void game_note(game *g, const char *word);
const char *game_take(game *g);

/** Each notes "run", "notice" or "begin". */
varve_system_desc game_system(game *g, const char *name);
varve_observer_desc game_observer(game *g, varve_component component);
varve_behaviour_desc game_behaviour(game *g, varve_component component);

/** The names of the world's systems, in running order. */
const char *system_names(const varve_world *world);

#endif
