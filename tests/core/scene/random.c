/* Random edits, plays, rewinds and stops, under hooks that edit the scene too. A ledger that only the hooks
 * write, and that nothing rolls back, must agree with the world after every call.
 *
 * The stacks lie in a vault that moves about but is never destroyed, so their total is always the same. */
#include "tools/demo/random.h"
#include "tests/support/fixture.h"

#include <stdlib.h>
#include <string.h>

enum {
    TYPE_COUNT = 4,
    MAX_LIVES = 4096,
    CROWD = 40,
    TOTAL = 120,
    OPERATIONS = 500,
    SEEDS = 12
};

typedef struct life {
    varve_entity entity;
    uint32_t type;
    int stage;
} life;

typedef struct trial {
    varve_world *world;
    demo_random random;
    varve_component types[TYPE_COUNT], signal;
    life lives[MAX_LIVES];
    size_t life_count;
    int allowance; /* edits that hooks may still make in this call */
    uint64_t trace, edited;
    size_t hooks, resumed, stops, rewinds, transfers;
} trial;

static uint32_t roll(trial *t, uint32_t limit) {
    return demo_random_below(&t->random, limit);
}

/* ---- The ledger ---- */

static life *life_of(trial *t, varve_entity entity, varve_component component) {
    uint32_t type = 0;
    while (t->types[type].id != component.id) {
        type++;
    }
    for (size_t i = 0; i < t->life_count; i++) {
        if (t->lives[i].entity == entity && t->lives[i].type == type) {
            return &t->lives[i];
        }
    }
    CHECK(t->life_count < MAX_LIVES);
    t->lives[t->life_count] = (life){entity, type, 0};
    return &t->lives[t->life_count++];
}

static trial *enter(const varve_hook *hook, int from, int to) {
    trial *t = hook->user;
    life *entry = life_of(t, hook->entity, hook->component);
    CHECK_EQ(entry->stage, from);
    CHECK(varve_hook_get(hook) != NULL);
    entry->stage = to;
    t->trace = t->trace * 1000003 + hook->entity * 64 + entry->type * 9 + from * 3 + to;
    t->hooks++;
    t->resumed += hook->resumed;
    if (to == 0) {
        *entry = t->lives[--t->life_count];
    }
    return t;
}

static bool belongs(const trial *t, varve_entity entity) {
    for (; entity && !varve_has(t->world, entity, VARVE_PREFAB); entity = varve_parent(t->world, entity)) {
        if (entity == varve_scene_root(t->world)) {
            return true;
        }
    }
    return false;
}

static void check_ledger(trial *t) {
    const varve_component marker = varve_lookup(t->world, "varve.SceneRoot");
    const bool *simulating = varve_get(t->world, varve_scene_root(t->world), marker);
    size_t lives = 0;
    int64_t total = 0;
    for (varve_entity entity = 0; (entity = varve_next_entity(t->world, entity));) {
        const int stage = !belongs(t, entity)                                           ? 0
                          : *simulating && !varve_has(t->world, entity, VARVE_DISABLED) ? 2
                                                                                        : 1;
        CHECK_EQ(varve_has(t->world, entity, varve_scene_tag(t->world)), stage > 0);
        for (size_t i = 0; i < TYPE_COUNT; i++) {
            const int expected = varve_has(t->world, entity, t->types[i]) ? stage : 0;
            CHECK_EQ(varve_is_in_scene(t->world, entity, t->types[i]), expected > 0);
            CHECK_EQ(varve_is_simulating(t->world, entity, t->types[i]), expected == 2);
            CHECK(expected == 0 || life_of(t, entity, t->types[i])->stage == expected);
            lives += expected > 0;
        }
        total += varve_stack_of(t->world, entity) ? varve_stack_of(t->world, entity)->size : 0;
    }
    CHECK_EQ(t->life_count, lives);
    CHECK_EQ(total, TOTAL);
}

/* ---- Edits ---- */

static bool is_kept_safe(trial *t, varve_entity entity) {
    const varve_entity vault = varve_find(t->world, "vault");
    return entity == vault || varve_stack_of(t->world, entity) || entity == varve_find(t->world, "stage");
}

/* Any entity but the stage, the vault and the stacks, or 0. */
static varve_entity pick(trial *t) {
    varve_entity entity = varve_next_entity(t->world, roll(t, CROWD + 10));
    while (entity && is_kept_safe(t, entity)) {
        entity = varve_next_entity(t->world, entity);
    }
    return entity;
}

static varve_entity pick_parent(trial *t) {
    const uint32_t choice = roll(t, 8);
    return choice == 0 ? 0 : choice < 4 ? varve_find(t->world, "stage") : pick(t);
}

static void record_edit(trial *t, varve_commands *commands, varve_entity entity) {
    const varve_component type = t->types[roll(t, TYPE_COUNT)];
    switch (roll(t, 8)) {
    case 0:
        varve_defer_destroy(commands, entity);
        break;
    case 1:
        varve_defer_set_parent(commands, entity, pick_parent(t));
        break;
    case 2:
        varve_defer_remove(commands, entity, type);
        break;
    case 3:
        varve_defer_detach(commands, entity, type);
        break;
    case 4:
        varve_defer_attach(commands, entity, type);
        break;
    case 5:
        varve_defer_add(commands, entity, type, NULL);
        break;
    default:
        if (varve_entity_count(t->world) < CROWD) {
            const varve_entity made = varve_defer_spawn(commands, &(varve_value){type, NULL}, 1);
            varve_defer_set_parent(commands, made, pick_parent(t));
        }
    }
}

static void move_items(trial *t) {
    const varve_entity vault = varve_find(t->world, "vault");
    const varve_entity first = varve_first_child(t->world, vault), last = varve_last_child(t->world, vault);
    const int64_t amount = roll(t, 12);
    switch (roll(t, 3)) {
    case 0:
        t->transfers += varve_stack_split(t->world, roll(t, 2) ? first : last, amount) != 0;
        break;
    case 1:
        t->transfers += varve_stack_merge(t->world, first, last, amount) == VARVE_OK;
        break;
    default:
        t->transfers += varve_stack_fill(t->world, last, first, NULL) == VARVE_OK;
    }
}

/* Many of these are refused, which is part of the test. */
static void edit(trial *t, varve_entity entity) {
    varve_world *world = t->world;
    const varve_component type = t->types[roll(t, TYPE_COUNT)];
    switch (roll(t, 12)) {
    case 0:
        varve_destroy(world, entity);
        break;
    case 1:
        varve_set_parent(world, entity, pick_parent(t));
        break;
    case 2:
        varve_detach(world, entity, type);
        break;
    case 3:
        varve_attach(world, entity, type);
        break;
    case 4:
        varve_set_enabled(world, entity, roll(t, 3));
        break;
    case 5:
        varve_set_prefab(world, entity, !roll(t, 3));
        break;
    case 6:
        varve_clone_many(world, entity, pick_parent(t), varve_entity_count(world) < CROWD, NULL);
        break;
    case 7:
        varve_scene_send(world, &(varve_scene_event){t->signal, NULL, entity, (varve_route)roll(t, 3), {0}},
                         NULL);
        break;
    case 8:
        varve_set_parent(world, varve_find(world, "vault"), roll(t, 3) ? varve_find(world, "stage") : 0);
        break;
    default:
        move_items(t);
    }
}

/* ---- Hooks ---- */

static void meddle(trial *t, const varve_hook *hook, bool directly) {
    if (roll(t, 4) == 0 && t->allowance-- > 0) {
        const varve_entity entity = roll(t, 2) && !is_kept_safe(t, hook->entity) ? hook->entity : pick(t);
        if (directly && roll(t, 2)) {
            edit(t, entity);
        } else {
            record_edit(t, hook->commands, entity);
        }
    }
}

static void added(const varve_hook *hook) {
    meddle(enter(hook, 0, 1), hook, false);
}

static void begin(const varve_hook *hook) {
    trial *t = enter(hook, 1, 2);
    if (roll(t, 2)) {
        CHECK_OK(t->world, varve_subscribe(t->world, hook->entity, hook->component, VARVE_PRE_PHYSICS));
    }
    meddle(t, hook, false);
}

static void end(const varve_hook *hook) {
    meddle(enter(hook, 2, 1), hook, false);
}

static void removing(const varve_hook *hook) {
    meddle(enter(hook, 1, 0), hook, false);
}

static varve_wait simulate(const varve_hook *hook) {
    trial *t = enter(hook, 2, 2);
    meddle(t, hook, true);
    const uint32_t choice = roll(t, 16);
    return (varve_wait){1, choice & 3, choice & 4 ? 0.5 : 0, {choice & 8 ? t->signal.id : 0}};
}

static void tick(const varve_hook *hook) {
    meddle(enter(hook, 2, 2), hook, true);
}

static bool receive(const varve_hook *hook) {
    const int stage = varve_is_simulating(hook->world, hook->entity, hook->component) ? 2 : 1;
    trial *t = enter(hook, stage, stage);
    meddle(t, hook, true);
    return roll(t, 4) == 0;
}

/* ---- The trial ---- */

static void build_scene(trial *t) {
    varve_world *world = t->world;
    const varve_component stack = varve_stack_component(world);
    const varve_entity stage = varve_create(world), vault = varve_create(world);
    const varve_entity coin =
        varve_spawn(world, (varve_value[]){{stack, &(varve_stack){0}}, {t->types[0], NULL}}, 2);
    CHECK_OK(world, varve_set_name(world, stage, "stage"));
    CHECK_OK(world, varve_set_name(world, vault, "vault"));
    CHECK_OK(world, varve_set_prefab(world, coin, true));
    CHECK(varve_stack_create(world, coin, vault, TOTAL));
    CHECK_OK(world, varve_set_parent(world, vault, stage));
    CHECK_OK(world, varve_scene_set_root(world, stage));
}

static void register_types(trial *t, bool backwards) {
    const varve_component_desc descs[TYPE_COUNT] = {{.name = "Item"},
                                                    {.name = "Light"},
                                                    {.name = "Spot", .base = "Light"},
                                                    {.name = "Rect", .base = "Light"}};
    const size_t orders[2][TYPE_COUNT] = {{0, 1, 2, 3}, {1, 3, 2, 0}};
    for (size_t i = 0; i < TYPE_COUNT; i++) {
        const varve_component type = varve_register(t->world, &descs[orders[backwards][i]]);
        t->types[orders[backwards][i]] = type;
        CHECK_OK(t->world,
                 varve_behaviour_set(t->world, &(varve_behaviour_desc){type, added, begin, end, removing,
                                                                       simulate, tick, NULL, receive, t}));
    }
    t->signal = VARVE_TAG(t->world, Signal);
}

static void change_mode(trial *t) {
    varve_world *world = t->world;
    if (varve_play_inspect(world).mode == VARVE_EDITING) {
        t->edited = varve_checksum(world, VARVE_CHECKSUM_PRESENT);
        CHECK_OK(world, varve_play_start(world, NULL));
    } else if (roll(t, 2)) {
        CHECK_OK(world, varve_play_rewind(world, roll(t, 5)));
        t->rewinds++;
    } else {
        CHECK_OK(world, varve_play_stop(world));
        CHECK_EQ(varve_checksum(world, VARVE_CHECKSUM_PRESENT), t->edited);
        t->stops++;
    }
}

static void change_many(trial *t) {
    varve_world *world = t->world;
    const varve_component type = t->types[1 + roll(t, TYPE_COUNT - 1)];
    const varve_query *query = varve_query_get(world, &(varve_query_desc){.terms = {{type, VARVE_READ}}});
    switch (roll(t, 7)) {
    case 0:
        CHECK_OK(world, varve_destroy_all(world, query));
        break;
    case 1:
        CHECK_OK(world, varve_remove_all(world, query, type));
        break;
    case 2:
        CHECK_OK(world, varve_add_all(world, query, t->types[0], NULL));
        break;
    case 3:
        CHECK_OK(world, varve_scene_set_root(world, roll(t, 2) ? pick(t) : 0) == VARVE_ERR_PARTIAL);
        check_ledger(t);
        CHECK_OK(world, varve_scene_set_root(world, varve_find(world, "stage")));
        break;
    case 4:
        t->allowance = 0;
        CHECK_OK(world, varve_world_clear(world));
        CHECK_EQ(t->life_count, 0);
        build_scene(t);
        break;
    default:
        CHECK_OK(world, varve_world_compact(world));
    }
}

static void operate(trial *t, varve_commands *commands) {
    const uint32_t choice = roll(t, 100);
    t->allowance = 12;
    if (choice < 8) {
        change_mode(t);
    } else if (choice < 12) {
        change_many(t);
    } else if (choice < 35 && varve_play_inspect(t->world).mode != VARVE_EDITING) {
        CHECK_OK(t->world, varve_play_step(t->world, 0.25));
    } else if (choice < 65) {
        edit(t, pick(t));
    } else {
        for (int i = 0; i < 4; i++) {
            record_edit(t, commands, pick(t));
        }
        CHECK_OK(t->world, varve_commands_apply(commands));
    }
}

static void run_trial(trial *t, uint64_t seed, size_t chunk_size, bool backwards) {
    counter memory = {0};
    *t = (trial){.random = {seed}};
    t->world = varve_world_create(
        &(varve_world_desc){.allocator = counter_allocator(&memory), .chunk_size = chunk_size});
    register_types(t, backwards);
    build_scene(t);
    varve_commands *commands = varve_commands_create(t->world);
    for (int i = 0; i < OPERATIONS; i++) {
        check_context("seed %d, chunks of %zu, operation %d", (int)seed, chunk_size, i);
        operate(t, commands);
        check_ledger(t);
    }
    CHECK_VALID(t->world);
    t->trace ^= varve_checksum(t->world, 0);
    t->allowance = 0;
    CHECK_OK(t->world, varve_world_clear(t->world));
    CHECK_EQ(t->life_count, 0);
    varve_world_destroy(t->world);
    CHECK_EQ(memory.live_bytes, 0);
}

Test(scene, every_beginning_has_one_ending_whatever_the_edits_chunks_and_registration) {
    static trial first, second;
    size_t resumed = 0, stops = 0, rewinds = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        run_trial(&first, seed, 0, false);
        run_trial(&second, seed, TINY_CHUNK, true);
        CHECK_EQ(second.trace, first.trace);
        CHECK(first.hooks > OPERATIONS && first.transfers > 0);
        resumed += first.resumed;
        stops += first.stops;
        rewinds += first.rewinds;
    }
    CHECK(resumed > SEEDS && stops > SEEDS && rewinds > SEEDS);
}
