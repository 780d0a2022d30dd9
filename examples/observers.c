/* Observers and commands: a loop destroys monsters through a command buffer, and an observer makes each one
 * drop its gold. */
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
    const varve_component health = VARVE_COMPONENT(world, Health);
    varve_component gold = VARVE_COMPONENT(world, Gold);

    varve_spawn(world, (varve_value[]){{health, &(Health){10}}, {gold, &(Gold){3}}}, 2);
    varve_spawn(world, (varve_value[]){{health, &(Health){20}}, {gold, &(Gold){40}}}, 2);
    varve_spawn(world, &(varve_value){health, &(Health){20}}, 1);

    varve_observe(world,
                  &(varve_observer_desc){
                      .events = VARVE_ON_DESTROY, .component = health, .callback = drop_gold, .user = &gold});
    varve_observe(
        world, &(varve_observer_desc){.events = VARVE_ON_ADD, .component = gold, .callback = announce_gold});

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
