/* Scenes, stacks and play mode: a hero picks up, merges, splits and drops arrows in a lit room, and passes a
 * door that closes by itself. Then play stops, and the edited scene is back. */
#include <varve/varve.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Light {
    float brightness;
} Light;

typedef struct Spot {
    float angle;
} Spot;

typedef struct Sphere {
    float radius;
} Sphere;

typedef struct Door {
    float seconds_open;
    bool is_open;
} Door;

typedef struct Dim {
    float factor;
} Dim;

typedef struct Game {
    varve_component light, spot, sphere, door, hero; /* components */
    varve_component knock, dim;                      /* scene events */
} Game;

static void stop(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "%s: %s\n", varve_status_name(error->status), error->message);
    exit(EXIT_FAILURE);
}

static void say(const varve_world *world, const char *who) {
    printf("  %4.2f s  %s ", varve_schedule_clock(world).time, who);
}

/* ---- Lights: one behaviour for the whole group ---- */

static void show_light(const varve_hook *hook, const char *verb) {
    const varve_component member = varve_member_of(hook->world, hook->entity, hook->component);
    say(hook->world, varve_name(hook->world, hook->entity));
    printf("(%s) %s, brightness %g\n", varve_describe(hook->world, member)->name, verb,
           (double)((const Light *)varve_hook_get(hook))->brightness);
}

static void light_begin(const varve_hook *hook) {
    show_light(hook, "comes on");
}

static void light_end(const varve_hook *hook) {
    show_light(hook, "goes out");
}

static bool light_receive(const varve_hook *hook) {
    const Game *game = hook->user;
    if (hook->event_type.id == game->dim.id) {
        ((Light *)varve_hook_get_mut(hook))->brightness *= ((const Dim *)hook->event)->factor;
        show_light(hook, "dims");
    }
    return false;
}

/* ---- The door: a task that waits for a knock, and then for a time ---- */

static varve_wait door_simulate(const varve_hook *hook) {
    enum {
        START,
        KNOCKED,
        TIME_UP
    };
    const Game *game = hook->user;
    Door *door = varve_hook_get_mut(hook);
    door->is_open = hook->step == KNOCKED;
    if (hook->step != START) {
        say(hook->world, "door");
        puts(door->is_open ? "opens" : "slams");
    }
    if (door->is_open) {
        return (varve_wait){.step = TIME_UP, .seconds = (double)door->seconds_open};
    }
    if (hook->step == TIME_UP) {
        const varve_scene_event draught = {.type = game->dim,
                                           .value = &(Dim){0.5F},
                                           .entity = varve_parent(hook->world, hook->entity),
                                           .route = VARVE_ROUTE_DOWN};
        varve_scene_send(hook->world, &draught, NULL);
    }
    return (varve_wait){.step = KNOCKED, .event = game->knock};
}

/* ---- The hero: a task that does one thing every half second ---- */

static void print_stacks(varve_world *world, const char *holder) {
    printf("%s [", holder);
    for (varve_entity item = varve_first_child(world, varve_find(world, holder)); item;
         item = varve_next_sibling(world, item)) {
        printf(" %" PRId64, varve_stack_of(world, item)->size);
    }
    printf(" ]");
}

static void print_arrows(varve_world *world) {
    print_stacks(world, "bag");
    printf(", ");
    print_stacks(world, "floor");
    putchar('\n');
}

static varve_wait hero_simulate(const varve_hook *hook) {
    enum {
        PICK_UP_ONE,
        PICK_UP_OTHER,
        MERGE,
        SPLIT,
        DROP,
        KNOCK
    };
    static const char *const verbs[] = {"picks up", "picks up", "merges", "splits", "drops"};
    varve_world *world = hook->world;
    const Game *game = hook->user;
    const varve_entity bag = varve_find(world, "bag"), floor = varve_find(world, "floor");
    const varve_entity first = varve_first_child(world, bag);
    switch (hook->step) {
    case PICK_UP_ONE:
    case PICK_UP_OTHER:
        varve_set_parent(world, varve_first_child(world, floor), bag);
        break;
    case MERGE:
        varve_stack_fill(world, first, varve_last_child(world, bag), NULL);
        break;
    case SPLIT:
        varve_stack_split(world, first, 5);
        break;
    case DROP:
        varve_set_parent(world, varve_next_sibling(world, first), floor);
        break;
    default:
        say(world, "hero");
        puts("knocks");
        varve_scene_send(
            world, &(varve_scene_event){.type = game->knock, .entity = varve_find(world, "door")}, NULL);
        return (varve_wait){0};
    }
    say(world, "hero");
    printf("%s: ", verbs[hook->step]);
    print_arrows(world);
    return (varve_wait){.step = hook->step + 1, .seconds = 0.5};
}

/* ---- Editing ---- */

static void define_game(varve_world *world, Game *game) {
    game->light = VARVE_COMPONENT(world, Light, VARVE_FIELD(Light, brightness, VARVE_F32));
    game->spot = VARVE_MEMBER(world, "Light", Spot, VARVE_FIELD(Spot, angle, VARVE_F32));
    game->sphere = VARVE_MEMBER(world, "Light", Sphere, VARVE_FIELD(Sphere, radius, VARVE_F32));
    game->door = VARVE_COMPONENT(world, Door, VARVE_FIELD(Door, seconds_open, VARVE_F32),
                                 VARVE_FIELD(Door, is_open, VARVE_BOOL));
    game->hero = VARVE_TAG(world, Hero);
    game->knock = VARVE_TAG(world, Knock);
    game->dim = VARVE_COMPONENT(world, Dim);

    const varve_behaviour_desc behaviours[] = {
        {.component = game->light,
         .begin = light_begin,
         .end = light_end,
         .receive = light_receive,
         .user = game},
        {.component = game->door, .simulate = door_simulate, .user = game},
        {.component = game->hero, .simulate = hero_simulate, .user = game},
    };
    for (size_t i = 0; i < sizeof behaviours / sizeof behaviours[0]; i++) {
        varve_behaviour_set(world, &behaviours[i]);
    }
}

static varve_entity place(varve_world *world, varve_entity parent, const char *name,
                          const varve_value *values, size_t value_count) {
    const varve_entity entity = varve_spawn(world, values, value_count);
    varve_set_name(world, entity, name);
    varve_set_parent(world, entity, parent);
    return entity;
}

static void build_room(varve_world *world, const Game *game) {
    const varve_value quiver = {varve_stack_component(world), &(varve_stack){.size = 1, .maximum = 20}};
    const varve_entity arrow = place(world, 0, "arrow", &quiver, 1);
    varve_set_prefab(world, arrow, true);

    const varve_entity room = place(world, 0, "room", NULL, 0);
    place(world, room, "lantern", (varve_value[]){{game->light, &(Light){8}}, {game->sphere, &(Sphere){3}}},
          2);
    place(world, room, "beam", (varve_value[]){{game->light, &(Light){20}}, {game->spot, &(Spot){30}}}, 2);
    place(world, room, "door", &(varve_value){game->door, &(Door){.seconds_open = 1}}, 1);
    place(world, place(world, room, "hero", &(varve_value){game->hero, NULL}, 1), "bag", NULL, 0);
    const varve_entity floor = place(world, room, "floor", NULL, 0);
    varve_stack_create(world, arrow, floor, 12);
    varve_stack_create(world, arrow, floor, 7);
    varve_scene_set_root(world, room);
}

int main(void) {
    varve_world *world = varve_world_create(&(varve_world_desc){.on_error = stop});
    Game game;
    define_game(world, &game);
    build_room(world, &game);
    const uint64_t before = varve_checksum(world, VARVE_CHECKSUM_PRESENT);
    printf("edit: checksum %016" PRIx64 ", ", before);
    print_arrows(world);

    puts("play:");
    varve_play_start(world, NULL);
    for (int frame = 0; frame < 16; frame++) {
        varve_play_advance(world, 0.25);
    }
    puts("rewind to where the door is open, and step:");
    varve_play_rewind(world, 3);
    for (int frame = 0; frame < 3; frame++) {
        varve_play_step(world, 0.25);
    }
    puts("stop:");
    varve_play_stop(world);

    const uint64_t after = varve_checksum(world, VARVE_CHECKSUM_PRESENT);
    printf("edit: checksum %016" PRIx64 ", ", after);
    print_arrows(world);
    puts(after == before ? "scene restored exactly" : "the scene has changed");
    varve_world_destroy(world);
    return after == before ? EXIT_SUCCESS : EXIT_FAILURE;
}
