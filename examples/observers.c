/* Observers and commands: a loop destroys monsters through a command buffer, and an observer makes each one
 * drop its gold. An observer of a query keeps a health bar for each monster that is in play. */
#include <varve/varve.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct Health {
    int points;
} Health;

typedef struct Gold {
    int coins;
} Gold;

static void stop(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "%s: %s\n", varve_status_name(error->status), error->message);
    exit(EXIT_FAILURE);
}

/* The dying entity can still be read. Structural changes go in the notice's buffer. */
static void drop_gold(const varve_notice *notice, void *user) {
    const varve_component gold = *(const varve_component *)user;
    const Gold *purse = VARVE_GET_AS(Gold, notice->world, notice->entity, gold);
    printf("  monster %u dies\n", varve_slot(notice->entity));
    if (purse) {
        varve_defer_spawn(notice->commands, &(varve_value){gold, purse}, 1);
    }
}

static void announce_gold(const varve_notice *notice, void *user) {
    (void)user;
    const Gold *gold = VARVE_GET_AS(Gold, notice->world, notice->entity, notice->component);
    printf("  %d coins appear\n", gold->coins);
}

/* It hears nothing of the prefab, or of a monster in the closed crypt. */
static void keep_health_bar(const varve_notice *notice, void *user) {
    const Health *health =
        VARVE_GET_AS(Health, notice->world, notice->entity, *(const varve_component *)user);
    const Health *before = notice->old_value;
    printf("  health bar %u ", varve_slot(notice->entity));
    if (notice->event == VARVE_ON_SET) {
        printf("goes from %d to %d\n", before->points, health->points);
    } else {
        printf("%s at %d\n", notice->event == VARVE_ON_ENTER ? "appears" : "goes", health->points);
    }
}

static void announce_move(const varve_notice *notice, void *user) {
    (void)user;
    printf("  monster %u leaves room %u\n", varve_slot(notice->entity), varve_slot(notice->old_parent));
}

/* Makes a monster in a crypt that is inactive, and lets it out. */
static void raise_a_ghoul(varve_world *world, varve_component health) {
    const varve_entity prefab = varve_create(world), crypt = varve_create(world);
    varve_set_prefab_root(world, prefab, true);
    varve_add(world, prefab, health, &(Health){5});
    varve_set_active(world, crypt, false);
    const varve_entity ghoul = varve_instantiate(world, prefab, crypt);
    printf("a ghoul rises\n");
    varve_set_parent(world, ghoul, 0);
    varve_set(world, ghoul, health, &(Health){15});
}

static void poison(varve_iter *it, varve_commands *commands, void *user) {
    (void)user;
    Health *health = VARVE_WRITE_AS(Health, it, 0);
    for (size_t i = 0; i < it->count; i++) {
        health[i].points -= 10;
        if (health[i].points <= 0) {
            varve_defer_destroy(commands, it->entities[i]); /* varve_destroy here would end the loop */
        }
    }
}

int main(void) {
    varve_world *world = varve_world_create(&(varve_world_desc){.on_error = stop});
    varve_component health = VARVE_COMPONENT(world, Health);
    varve_component gold = VARVE_COMPONENT(world, Gold);

    varve_spawn(world, (varve_value[]){{health, &(Health){10}}, {gold, &(Gold){3}}}, 2);
    varve_spawn(world, (varve_value[]){{health, &(Health){20}}, {gold, &(Gold){40}}}, 2);
    varve_spawn(world, &(varve_value){health, &(Health){20}}, 1);

    varve_observe(world,
                  &(varve_observer_desc){
                      .events = VARVE_ON_DESTROY, .component = health, .callback = drop_gold, .user = &gold});
    varve_observe(
        world, &(varve_observer_desc){.events = VARVE_ON_ADD, .component = gold, .callback = announce_gold});

    printf("the interface opens\n");
    varve_observe_query(world, &(varve_query_desc){.terms = {{health, VARVE_READ}}},
                        &(varve_observer_desc){.events = VARVE_ON_ENTER | VARVE_ON_SET | VARVE_ON_LEAVE,
                                               .callback = keep_health_bar,
                                               .user = &health,
                                               .flags = VARVE_OBSERVE_EXISTING | VARVE_OBSERVE_OLD_VALUE});
    varve_observe(world, &(varve_observer_desc){
                             .events = VARVE_ON_REPARENT, .component = health, .callback = announce_move});
    raise_a_ghoul(world, health);

    const varve_query *living = varve_query_get(world, &(varve_query_desc){.terms = {{health, VARVE_WRITE}}});
    varve_commands *commands = varve_commands_create(world);
    for (int frame = 1; varve_query_count(living) > 0; frame++) {
        printf("frame %d\n", frame);
        varve_each(varve_query_iter(living), commands, poison, NULL); /* applies the buffer after the loop */
    }
    printf("%zu piles of gold are left\n", varve_count(world, gold));

    varve_world_destroy(world);
    return EXIT_SUCCESS;
}
