/* Status effects through a rollback. Poison is sparse, since it comes and goes. A shield is toggled, since it
 * keeps its charge while it is down. A late input changes the past, and the game rolls back and replays. */
#include <varve/varve.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    FIGHTERS = 3,
    FRAMES = 8,
    LATE_FRAME = 2
};

typedef struct Health {
    int points;
} Health;

typedef struct Poison {
    int damage, frames_left;
} Poison;

typedef struct Shield {
    int charge;
} Shield;

typedef struct game {
    varve_world *world;
    varve_commands *commands;
    varve_component health, poison, shield;
    varve_entity fighters[FIGHTERS];
    bool knows_late_input;
} game;

static void complain(const varve_error *error, void *user) {
    (void)user;
    printf("%s: %s\n", varve_status_name(error->status), error->message);
    exit(EXIT_FAILURE);
}

static game open_game(void) {
    static const char *const names[FIGHTERS] = {"knight", "archer", "mage"};
    varve_world *world = varve_world_create(&(varve_world_desc){.on_error = complain});
    game g = {.world = world, .commands = varve_commands_create(world)};
    g.health = VARVE_COMPONENT(world, Health);
    g.poison = VARVE_COMPONENT_WITH(world, VARVE_SPARSE, Poison);
    g.shield = VARVE_COMPONENT_WITH(world, VARVE_TOGGLE, Shield);
    for (int i = 0; i < FIGHTERS; i++) {
        g.fighters[i] =
            varve_spawn(world, (varve_value[]){{g.health, &(Health){100}}, {g.shield, &(Shield){12}}}, 2);
        varve_set_name(world, g.fighters[i], names[i]);
        varve_toggle(world, g.fighters[i], g.shield, false);
    }
    return g;
}

static void apply_inputs(const game *g, int frame) {
    if (frame == 1) { /* a cloud of poison; no row moves */
        varve_add(g->world, g->fighters[0], g->poison, &(Poison){.damage = 5, .frames_left = 10});
        varve_add(g->world, g->fighters[1], g->poison, &(Poison){.damage = 5, .frames_left = 4});
    }
    if (frame == LATE_FRAME && g->knows_late_input) {
        varve_toggle(g->world, g->fighters[0], g->shield, true);
    }
}

/* This is the loop that components in tables would have. A shield that is down counts as absent. */
static void take_damage(const game *g) {
    const varve_query *poisoned =
        varve_query_get(g->world, &(varve_query_desc){.terms = {{g->health, VARVE_WRITE},
                                                                {g->poison, VARVE_WRITE},
                                                                {g->shield, VARVE_WRITE | VARVE_OPTIONAL}}});
    for (varve_iter it = varve_query_iter(poisoned); varve_next(&it);) {
        Health *health = VARVE_WRITE_AS(Health, &it, 0);
        Poison *poison = VARVE_WRITE_AS(Poison, &it, 1);
        Shield *shield = VARVE_WRITE_AS(Shield, &it, 2);
        for (size_t i = 0; i < it.count; i++) {
            if (shield && shield[i].charge >= poison[i].damage) {
                shield[i].charge -= poison[i].damage;
            } else {
                health[i].points -= poison[i].damage;
            }
            if (--poison[i].frames_left == 0) {
                varve_defer_remove(g->commands, it.entities[i], g->poison);
            }
        }
    }
    varve_commands_apply(g->commands);
}

static void play(const game *g, varve_history *history, int first_frame) {
    for (int frame = first_frame; frame < FRAMES; frame++) {
        varve_history_record(history, (uint64_t)frame);
        apply_inputs(g, frame);
        take_damage(g);
    }
}

static void show(const game *g, const char *when) {
    printf("%s\n", when);
    for (int i = 0; i < FIGHTERS; i++) {
        const varve_entity fighter = g->fighters[i];
        printf("  %-6s %3d health, shield %s with %2d%s\n", varve_name(g->world, fighter),
               VARVE_GET_AS(Health, g->world, fighter, g->health)->points,
               varve_is_on(g->world, fighter, g->shield) ? "up  " : "down",
               VARVE_GET_AS(Shield, g->world, fighter, g->shield)->charge,
               varve_has(g->world, fighter, g->poison) ? ", poisoned" : "");
    }
}

/* Returns the checksum at the end. */
static uint64_t run(bool input_is_late) {
    game g = open_game();
    varve_history *history = varve_history_create(g.world, &(varve_history_desc){.max_frames = FRAMES});
    g.knows_late_input = !input_is_late;
    play(&g, history, 0);
    if (input_is_late) {
        show(&g, "as predicted");
        g.knows_late_input = true;
        varve_history_restore(history, LATE_FRAME, 0);
        show(&g, "rolled back to where the knight raised his shield");
        play(&g, history, LATE_FRAME);
        show(&g, "replayed");
    }
    const uint64_t checksum = varve_checksum(g.world, 0);
    varve_history_destroy(history);
    varve_commands_destroy(g.commands);
    varve_world_destroy(g.world);
    return checksum;
}

int main(void) {
    const bool agrees = run(true) == run(false);
    printf("the checksum %s that of a peer who had the input in time\n", agrees ? "equals" : "differs from");
    return agrees ? EXIT_SUCCESS : EXIT_FAILURE;
}
