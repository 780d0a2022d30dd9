/* One game, played at random frame rates, thread counts and rollbacks, with and without local systems. Each
 * tick must have the checksum that it has in a plain run, and each event must be delivered once. */
#include "tests/support/fixture.h"

#include <string.h>

enum {
    TICKS = 96,
    UNITS = 24,
    MOST_PREDICTED = 10,
    POWERS = 4,
    READERS = 3,
    PAUSE_BIT = 1 << 4,
    SWITCH_BIT = 1 << 5,
};

#define TICK (1.0 / 60)

typedef struct Unit {
    uint32_t number;
    int32_t health;
} Unit;

typedef struct Input {
    uint32_t buttons;
} Input;

/* A unit hits once a tick at most, so no two events of one timeline are equal. */
typedef struct Hit {
    uint32_t tick, unit, power;
    varve_string weapon;
} Hit;

/* How many Hits one of the simulation's systems has had, and a hash of them in order. */
typedef struct Tally {
    uint64_t count, hash;
} Tally;

typedef struct game game;

/* How often a local system has had each event, less the withdrawals. */
typedef struct listener {
    varve_component event;
    int8_t heard[TICKS + 1][UNITS][POWERS];
    size_t withdrawals, faults;
} listener;

typedef struct teller {
    const game *game;
    varve_component tally;
} teller;

struct game {
    varve_world *world;
    varve_component unit, input, hit, sound, spark, sprite;
    teller every_tick, fixed, slow, paused;
    listener listeners[READERS];
    size_t bad_blends;
};

static uint32_t roll(uint64_t *dice, uint32_t sides) {
    *dice = *dice * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(((*dice >> 32) * sides) >> 32);
}

/* ---- The simulation ---- */

static uint32_t buttons_of(const varve_world *world, const game *g) {
    return ((const Input *)varve_resource(world, g->input))->buttons;
}

static varve_verdict attack(varve_context *context, varve_iter *it) {
    const game *g = context->user;
    const Unit *units = varve_read(it, 0);
    const uint32_t buttons = buttons_of(context->world, g);
    for (size_t i = 0; i < it->count; i++) {
        /* Half of the units pay no heed to input, so a replay repeats some events and changes others. */
        const uint32_t mood =
            (uint32_t)(units[i].health + (int32_t)context->frame) + (units[i].number % 2 ? buttons : 0);
        if (mood % 5 == 0) {
            const Hit hit = {
                (uint32_t)context->frame, units[i].number, mood / 5 % POWERS, {mood % 2 ? "axe" : "bow", 0}};
            varve_context_send(context, g->hit, &hit);
            varve_context_send(context, g->sound, &hit);
            varve_defer_spawn(context->commands, &(varve_value){g->spark, NULL}, 1);
        }
    }
    return VARVE_CONTINUE;
}

static varve_verdict wound(varve_context *context, varve_iter *it) {
    const varve_events events = varve_context_receive(context, ((const game *)context->user)->hit);
    const Hit *hits = events.items;
    Unit *units = varve_write(it, 0);
    for (size_t i = 0; i < it->count; i++) {
        for (size_t at = 0; at < events.count; at++) {
            units[i].health += (hits[at].unit + 2) % UNITS == units[i].number ? (int32_t)hits[at].power : 0;
        }
    }
    return VARVE_CONTINUE;
}

static varve_verdict fade(varve_context *context, varve_iter *it) {
    for (size_t i = 0; i < it->count; i++) {
        if ((varve_slot(it->entities[i]) + context->frame) % 4 == 0) {
            varve_defer_destroy(context->commands, it->entities[i]);
        }
    }
    return VARVE_CONTINUE;
}

static varve_verdict tell(varve_context *context) {
    const teller *self = context->user;
    const Tally *before = varve_resource(context->world, self->tally);
    Tally tally = before ? *before : (Tally){0};
    const varve_events events = varve_context_receive(context, self->game->hit);
    const Hit *hits = events.items;
    for (size_t i = 0; i < events.count; i++, tally.count++) {
        tally.hash =
            tally.hash * 31 + (uint64_t)hits[i].tick * UNITS + hits[i].unit + (uint8_t)hits[i].weapon.text[0];
    }
    varve_resource_set(context->world, self->tally, &tally);
    return VARVE_CONTINUE;
}

static bool is_unpaused(const varve_world *world, void *user) {
    return !(buttons_of(world, ((const teller *)user)->game) & PAUSE_BIT);
}

static varve_verdict switch_fading(varve_context *context) {
    varve_system_toggle(context->world, "fade", !(buttons_of(context->world, context->user) & SWITCH_BIT));
    return VARVE_CONTINUE;
}

static void add(game *g, varve_system_desc desc) {
    desc.user = desc.user ? desc.user : g;
    CHECK_OK(g->world, varve_system_add(g->world, &desc));
}

static void add_teller(game *g, teller *self, varve_system_desc desc) {
    *self = (teller){
        g, varve_register(g->world, &(varve_component_desc){.name = desc.name, .size = sizeof(Tally)})};
    desc.run = tell;
    desc.user = self;
    desc.receives[0] = g->hit;
    desc.reads[0] = g->input;
    desc.writes[0] = self->tally;
    add(g, desc);
}

static void use_threads(const game *g, uint32_t threads) {
    CHECK_OK(g->world, varve_schedule_configure(
                           g->world, &(varve_schedule_desc){.threads = threads, .fixed_step = 1.0 / 20}));
}

static varve_component register_hit(varve_world *world, const char *name, uint32_t flags) {
    static const varve_field fields[] = {VARVE_FIELD(Hit, tick, VARVE_U32), VARVE_FIELD(Hit, unit, VARVE_U32),
                                         VARVE_FIELD(Hit, power, VARVE_U32),
                                         VARVE_FIELD(Hit, weapon, VARVE_STRING)};
    return varve_register(world, &(varve_component_desc){.name = name,
                                                         .size = sizeof(Hit),
                                                         .flags = flags,
                                                         .fields = fields,
                                                         .field_count = LENGTH(fields)});
}

static void open_game(game *g, size_t chunk_size) {
    varve_world *world = varve_world_create(&(varve_world_desc){.chunk_size = chunk_size});
    memset(g, 0, sizeof *g);
    g->world = world;
    g->unit = VARVE_COMPONENT(world, Unit);
    g->input = VARVE_COMPONENT(world, Input);
    g->spark = VARVE_TAG(world, Spark);
    g->hit = register_hit(world, "Hit", 0);
    g->sound = register_hit(world, "Sound", VARVE_LOCAL);
    for (uint32_t i = 0; i < UNITS; i++) {
        CHECK(varve_spawn(world, &(varve_value){g->unit, &(Unit){i, (int32_t)(i * i)}}, 1));
    }
    CHECK_OK(world, varve_resource_set(world, g->input, NULL));
    use_threads(g, 1);
    add(g, (varve_system_desc){
               .name = "switch", .phase = VARVE_PHASE_INPUT, .run = switch_fading, .exclusive = true});
    add(g, (varve_system_desc){.name = "wound",
                               .phase = VARVE_PHASE_PHYSICS,
                               .each = wound,
                               .query.terms = {{g->unit, VARVE_WRITE}},
                               .receives = {g->hit}});
    add(g, (varve_system_desc){.name = "attack",
                               .each = attack,
                               .query.terms = {{g->unit, VARVE_READ}},
                               .reads = {g->input},
                               .sends = {g->hit, g->sound}});
    add(g, (varve_system_desc){.name = "fade", .each = fade, .query.terms = {{g->spark, VARVE_READ}}});
    add_teller(g, &g->every_tick, (varve_system_desc){.name = "every tick"});
    add_teller(g, &g->fixed, (varve_system_desc){.name = "fixed", .phase = VARVE_PHASE_POST_PHYSICS});
    add_teller(g, &g->slow, (varve_system_desc){.name = "slow", .interval = 8 * TICK});
    add_teller(g, &g->paused,
               (varve_system_desc){.name = "paused", .phase = VARVE_PHASE_PHYSICS, .condition = is_unpaused});
}

static void simulate(const game *g, uint32_t buttons) {
    CHECK_OK(g->world, varve_resource_set(g->world, g->input, &(Input){buttons}));
    CHECK_OK(g->world, varve_step_simulation(g->world, TICK));
}

/* ---- The local systems ---- */

static void count_hits(listener *self, varve_events events, int change) {
    const Hit *hits = events.items;
    for (size_t i = 0; i < events.count; i++) {
        int8_t *count = &self->heard[hits[i].tick][hits[i].unit][hits[i].power];
        *count = (int8_t)(*count + change);
        self->faults += *count < 0 || *count > 1 || strlen(hits[i].weapon.text) != 3;
    }
    self->faults += events.missed;
}

static varve_verdict listen_to_hits(varve_context *context) {
    listener *self = context->user;
    const varve_events withdrawn = varve_context_withdrawn(context, self->event);
    self->withdrawals += withdrawn.count;
    count_hits(self, withdrawn, -1);
    count_hits(self, varve_context_receive(context, self->event), 1);
    return VARVE_CONTINUE;
}

static varve_verdict dress(varve_context *context, varve_iter *it) {
    for (size_t i = 0; i < it->count; i++) {
        varve_defer_add(context->commands, it->entities[i], ((const game *)context->user)->sprite, NULL);
    }
    return VARVE_CONTINUE;
}

static varve_verdict draw(varve_context *context) {
    ((game *)context->user)->bad_blends += !(context->blend >= 0 && context->blend <= 1);
    return VARVE_CONTINUE;
}

static void add_local_systems(game *g) {
    g->sprite =
        varve_register(g->world, &(varve_component_desc){.name = "Sprite", .size = 8, .flags = VARVE_LOCAL});
    const varve_system_desc descs[READERS] = {
        {.name = "hits", .phase = VARVE_PHASE_INPUT, .receives = {g->hit}},
        {.name = "slow hits", .interval = 0.2, .receives = {g->hit}},
        {.name = "sounds", .phase = VARVE_PHASE_PHYSICS, .receives = {g->sound}}};
    for (size_t i = 0; i < READERS; i++) {
        varve_system_desc desc = descs[i];
        g->listeners[i].event = desc.receives[0];
        desc.run = listen_to_hits;
        desc.user = &g->listeners[i];
        desc.local = true;
        add(g, desc);
    }
    add(g, (varve_system_desc){.name = "dress",
                               .each = dress,
                               .local = true,
                               .after = {"fade"},
                               .query.terms = {{g->spark, VARVE_READ}, {g->sprite, VARVE_WITHOUT}}});
    add(g, (varve_system_desc){.name = "draw",
                               .phase = VARVE_PHASE_RENDER,
                               .run = draw,
                               .local = true,
                               .exclusive = true,
                               .interval = 0.01});
}

/* ---- The plain run ---- */

typedef struct record {
    uint32_t inputs[TICKS];
    uint64_t checksums[TICKS + 1];
    listener sent;
} record;

static Tally tally_of(const game *g, const teller *self) {
    return *(const Tally *)varve_resource(g->world, self->tally);
}

static void play_plainly(record *truth, uint64_t *dice) {
    static game g;
    open_game(&g, 0);
    memset(truth, 0, sizeof *truth);
    truth->checksums[0] = varve_checksum(g.world, 0);
    uint64_t cursor = 0;
    Tally before_last = {0};
    for (uint32_t tick = 0, buttons = 0; tick < TICKS; tick++) {
        truth->inputs[tick] = buttons = roll(dice, 4) == 0 ? roll(dice, 64) : buttons;
        before_last = tick > 0 ? tally_of(&g, &g.every_tick) : before_last;
        simulate(&g, buttons);
        truth->checksums[tick + 1] = varve_checksum(g.world, 0);
        count_hits(&truth->sent, varve_events_read(g.world, g.hit, &cursor), 1);
    }
    /* The last tick is one in which every reader runs. The fixed step comes before that tick's attack. */
    const Tally all = tally_of(&g, &g.every_tick), slow = tally_of(&g, &g.slow),
                fixed = tally_of(&g, &g.fixed);
    CHECK(cursor > TICKS && all.count == cursor && truth->sent.faults == 0);
    CHECK(slow.count == all.count && slow.hash == all.hash);
    CHECK(fixed.count == before_last.count && fixed.hash == before_last.hash);
    varve_world_destroy(g.world);
}

/* ---- A peer ---- */

typedef struct peer {
    game game;
    const record *truth;
    uint64_t *dice;
    varve_history *history;
    uint32_t tick;
    uint32_t confirmed; /* the inputs before this are known */
    bool guesses_well;
} peer;

static void step_peer(peer *p) {
    const bool is_right = p->tick < p->confirmed || p->guesses_well || roll(p->dice, 2) == 0;
    simulate(&p->game, is_right ? p->truth->inputs[p->tick] : roll(p->dice, 64));
    CHECK_OK(p->game.world, varve_history_record(p->history, ++p->tick));
}

static void draw_frame(const peer *p, double delta) {
    const uint64_t checksum = varve_checksum(p->game.world, 0);
    CHECK_OK(p->game.world, varve_step_local(p->game.world, delta));
    CHECK_EQ(varve_checksum(p->game.world, 0), checksum);
}

/* Input arrives up to this tick. The peer replays from the last that it was sure of, or from further back. */
static void confirm(peer *p, uint32_t tick) {
    varve_world *world = p->game.world;
    const uint32_t present = p->tick,
                   from = p->confirmed - roll(p->dice, (p->confirmed < 4 ? p->confirmed : 4) + 1);
    const bool parks = roll(p->dice, 2);
    p->confirmed = tick;
    CHECK_OK(world, parks ? varve_rollback_begin(world, NULL) : VARVE_OK);
    CHECK_OK(world, varve_history_restore(p->history, p->tick = from, 0));
    while (p->tick < present) {
        if (roll(p->dice, 8) == 0) {
            draw_frame(p, 0.001);
        }
        step_peer(p);
        if (p->tick <= p->confirmed) {
            CHECK_EQ(varve_checksum(world, 0), p->truth->checksums[p->tick]);
        }
    }
    CHECK_OK(world, parks ? varve_rollback_end(world) : VARVE_OK);
}

static void check_listeners(const peer *p) {
    draw_frame(p, 1);
    for (const listener *each = p->game.listeners; each < p->game.listeners + READERS; each++) {
        CHECK_EQ(each->faults, 0);
        CHECK(memcmp(each->heard, p->truth->sent.heard, sizeof each->heard) == 0);
        /* A replay of the same input changes nothing, and one of other input is sure to. */
        CHECK_EQ(each->withdrawals == 0, p->guesses_well);
    }
    CHECK_EQ(p->game.bad_blends, 0);
}

static void play_as_peer(const record *truth, uint64_t *dice, bool has_local_systems, bool guesses_well) {
    static const size_t chunk_sizes[] = {TINY_CHUNK, SMALL_CHUNK, 0};
    static peer p;
    p = (peer){.truth = truth, .dice = dice, .guesses_well = guesses_well};
    open_game(&p.game, chunk_sizes[roll(dice, LENGTH(chunk_sizes))]);
    varve_world *world = p.game.world;
    if (has_local_systems) {
        add_local_systems(&p.game);
    }
    p.history = varve_history_create(world, NULL);
    CHECK_OK(world, varve_history_record(p.history, 0));
    CHECK_EQ(varve_checksum(world, 0), truth->checksums[0]);

    const uint32_t rate = 10 + roll(dice, 290);
    double lag = 0;
    while (p.confirmed < TICKS) {
        if (roll(dice, 40) == 0) {
            use_threads(&p.game, 1 + roll(dice, 4));
        }
        const double delta = (0.5 + roll(dice, 100) / 100.0) / rate;
        lag += delta;
        while (lag >= TICK && p.tick < TICKS && p.tick < p.confirmed + MOST_PREDICTED) {
            step_peer(&p);
            lag -= TICK;
        }
        if (p.tick > p.confirmed && roll(dice, rate / 15 + 1) == 0) {
            confirm(&p, p.confirmed + 1 + roll(dice, p.tick - p.confirmed));
        }
        draw_frame(&p, delta);
    }
    if (has_local_systems) {
        check_listeners(&p);
    }
    CHECK_VALID(world);
    varve_history_destroy(p.history);
    varve_world_destroy(world);
}

Test(netplay, each_tick_has_one_checksum_and_each_event_one_delivery) {
    static record truth;
    for (uint64_t seed = 1; seed <= 8; seed++) {
        uint64_t dice = seed;
        check_context("seed %d", (int)seed);
        play_plainly(&truth, &dice);
        play_as_peer(&truth, &dice, false, false);
        play_as_peer(&truth, &dice, true, false);
        play_as_peer(&truth, &dice, true, true);
    }
}
