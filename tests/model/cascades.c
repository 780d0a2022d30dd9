/* A model of references with policies. Two worlds, of other chunk sizes and component ids, get the same
 * random calls. A destroy must do what a plain fixed point over all values says, and lookups must agree with
 * a scan. */
#include "tests/core/links/relations.h"
#include "tests/model/seeds.h"
#include "tools/demo/random.h"

#include <string.h>

enum {
    BOND_COUNT = 5,
    SQUAD_COUNT = 3,
    TANGLE = BOND_COUNT + SQUAD_COUNT,
    TYPE_COUNT,
    SLOTS = 96,
    MOST_LINKS = 8
};

static const struct {
    const char *name;
    varve_cleanup cleanup;
    uint32_t flags;
} kinds[TYPE_COUNT] = {
    {"Stale", VARVE_CLEANUP_NONE, 0},    {"Aim", VARVE_CLEANUP_NULL, VARVE_TOGGLE},
    {"Order", VARVE_CLEANUP_REMOVE, 0},  {"Curse", VARVE_CLEANUP_REMOVE, VARVE_SPARSE},
    {"Owner", VARVE_CLEANUP_DESTROY, 0}, {"Squad", VARVE_CLEANUP_NULL, 0},
    {"Pact", VARVE_CLEANUP_REMOVE, 0},   {"Watch", VARVE_CLEANUP_NULL, VARVE_LOCAL},
    {"Tangle", VARVE_CLEANUP_NONE, 0},
};

typedef struct edge {
    varve_entity target;
    varve_cleanup cleanup;
    bool is_item;
} edge;

typedef struct holding {
    bool has;
    size_t count;
    edge edges[MOST_LINKS];
} holding;

typedef struct state {
    varve_entity entities[SLOTS], parents[SLOTS];
    holding holdings[SLOTS][TYPE_COUNT];
} state;

typedef struct side {
    varve_world *world;
    varve_component ids[TYPE_COUNT];
    varve_snapshot *snapshot;
    size_t notices;
} side;

typedef struct game {
    demo_random random;
    counter memory;
    side sides[2];
    state now, expected;
    size_t failures, cascades;
} game;

static uint32_t below(game *g, uint32_t limit) {
    return demo_random_below(&g->random, limit);
}

/* Now and then 0. */
static varve_entity some_entity(game *g) {
    varve_entity entity = 0;
    for (int tries = 0; !entity && tries < 4; tries++) {
        entity = g->now.entities[below(g, SLOTS)];
    }
    return entity;
}

/* ---- The oracle ---- */

static void add_edges(holding *held, const varve_entity *targets, size_t count, varve_cleanup cleanup,
                      bool is_item) {
    for (size_t i = 0; i < count; i++) {
        CHECK(held->count < MOST_LINKS);
        held->edges[held->count++] = (edge){targets[i], cleanup, is_item};
    }
}

static void read_holding(holding *held, size_t type, const void *value) {
    *held = (holding){.has = value != NULL};
    if (value && type < BOND_COUNT) {
        add_edges(held, &((const Bond *)value)->to, 1, kinds[type].cleanup, false);
    } else if (value && type < TANGLE) {
        const varve_list *members = &((const Squad *)value)->members;
        add_edges(held, members->items, members->count, kinds[type].cleanup, true);
    } else if (value) {
        const Tangle *tangle = value;
        add_edges(held, &tangle->stale, 1, VARVE_CLEANUP_NONE, false);
        add_edges(held, &tangle->inner.to, 1, VARVE_CLEANUP_REMOVE, false);
        add_edges(held, tangle->pair, 2, VARVE_CLEANUP_NULL, false);
        add_edges(held, &tangle->lord, 1, VARVE_CLEANUP_DESTROY, false);
        for (size_t i = 0; i < tangle->squads.count; i++) {
            const varve_list *members = &((const Squad *)tangle->squads.items)[i].members;
            add_edges(held, members->items, members->count, VARVE_CLEANUP_NULL, true);
        }
    }
}

static void read_state(state *out, const side *from) {
    for (uint32_t slot = 0; slot < SLOTS; slot++) {
        const varve_entity entity = out->entities[slot] = varve_entity_at(from->world, slot);
        out->parents[slot] = varve_parent(from->world, entity);
        for (size_t type = 0; type < TYPE_COUNT; type++) {
            read_holding(&out->holdings[slot][type], type, varve_get(from->world, entity, from->ids[type]));
        }
    }
}

static bool dies(const state *s, const bool *dying, varve_entity entity) {
    return entity && s->entities[varve_slot(entity)] == entity && dying[varve_slot(entity)];
}

static bool is_hit(const state *s, const bool *dying, const holding *held, varve_cleanup cleanup) {
    bool hit = false;
    for (size_t i = 0; i < held->count; i++) {
        hit |= held->edges[i].cleanup == cleanup && dies(s, dying, held->edges[i].target);
    }
    return hit;
}

static void clean_holding(const state *s, const bool *dying, holding *held) {
    size_t kept = 0;
    held->has &= !is_hit(s, dying, held, VARVE_CLEANUP_REMOVE);
    for (size_t i = 0; held->has && i < held->count; i++) {
        edge each = held->edges[i];
        const bool is_cleared = each.cleanup == VARVE_CLEANUP_NULL && dies(s, dying, each.target);
        each.target = is_cleared ? 0 : each.target;
        held->edges[kept] = each;
        kept += !(is_cleared && each.is_item);
    }
    held->count = kept;
}

static void expect_deaths(game *g, bool *dying) {
    const state *s = &g->now;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (uint32_t slot = 0; slot < SLOTS; slot++) {
            bool follows = dies(s, dying, s->parents[slot]);
            for (size_t type = 0; type < TYPE_COUNT; type++) {
                follows |= is_hit(s, dying, &s->holdings[slot][type], VARVE_CLEANUP_DESTROY);
            }
            has_grown |= follows && !dying[slot];
            g->cascades += follows && !dying[slot];
            dying[slot] |= follows;
        }
    }
    g->expected = *s;
    for (uint32_t slot = 0; slot < SLOTS; slot++) {
        g->expected.entities[slot] = dying[slot] ? 0 : s->entities[slot];
        for (size_t type = 0; type < TYPE_COUNT; type++) {
            g->expected.holdings[slot][type].has &= !dying[slot];
            clean_holding(s, dying, &g->expected.holdings[slot][type]);
        }
    }
}

static void check_state(const state *actual, const state *expected) {
    for (uint32_t slot = 0; slot < SLOTS; slot++) {
        CHECK_EQ(actual->entities[slot], expected->entities[slot]);
        for (size_t type = 0; type < TYPE_COUNT; type++) {
            const holding *a = &actual->holdings[slot][type], *b = &expected->holdings[slot][type];
            CHECK(a->has == b->has && a->count == b->count);
            for (size_t i = 0; i < a->count; i++) {
                CHECK_EQ(a->edges[i].target, b->edges[i].target);
            }
        }
    }
}

/* TYPE_COUNT stands for every type. */
static void check_lookup(const game *g, const side *in, varve_entity target, size_t wanted) {
    varve_entity expected[SLOTS];
    size_t count = 0;
    for (uint32_t slot = 0; target && slot < SLOTS; slot++) {
        bool refers = false;
        for (size_t type = 0; type < TYPE_COUNT; type++) {
            const holding *held = &g->now.holdings[slot][type];
            for (size_t i = 0; i < held->count && (wanted == type || wanted == TYPE_COUNT); i++) {
                refers |= held->edges[i].target == target;
            }
        }
        expected[count] = g->now.entities[slot];
        count += refers;
    }
    CHECK_REFERRERS(in->world, target, wanted < TYPE_COUNT ? in->ids[wanted] : (varve_component){0}, expected,
                    count);
}

/* ---- Operations ---- */

#define FOR_SIDES(name, g) for (side *name = (g)->sides; name < (g)->sides + 2; name++)

static void set_value(game *g, varve_entity entity) {
    const size_t type = below(g, TYPE_COUNT);
    varve_entity t[8];
    for (size_t i = 0; i < LENGTH(t); i++) {
        t[i] = below(g, 3) ? some_entity(g) : 0;
    }
    const Bond bond = {.to = t[0]};
    Squad squad = {{.items = t + 5, .count = below(g, 4)}};
    const Tangle tangle = {
        t[0], t[1], {.to = t[2]}, {t[3], t[5]}, below(g, 3) ? 0 : t[4], {.items = &squad, .count = 1}};
    const void *value = type < BOND_COUNT ? (const void *)&bond
                        : type < TANGLE   ? (const void *)&squad
                                          : &tangle;
    const bool in_place = type < BOND_COUNT && g->now.holdings[varve_slot(entity)][type].has;
    FOR_SIDES(each, g) {
        if (in_place) {
            *(Bond *)varve_get_mut(each->world, entity, each->ids[type]) = bond;
        } else {
            CHECK_OK(each->world, varve_set(each->world, entity, each->ids[type], value));
        }
    }
}

static void link_or_unlink(game *g, varve_entity entity) {
    const size_t type = below(g, TANGLE);
    const varve_entity target = some_entity(g);
    const bool links = target && below(g, 3) && g->now.holdings[varve_slot(entity)][type].count < MOST_LINKS;
    FOR_SIDES(each, g) {
        CHECK_OK(each->world, links ? varve_link(each->world, entity, each->ids[type], target, NULL)
                                    : varve_unlink(each->world, entity, each->ids[type], target));
        CHECK_EQ(varve_refers_to(each->world, entity, each->ids[type], target), links);
    }
}

/* A type of TYPE_COUNT destroys the entity, and any other all that have it. */
static varve_status destroy_in(side *in, varve_entity entity, size_t type) {
    return type == TYPE_COUNT ? varve_destroy(in->world, entity)
                              : varve_drain(in->world, in->ids[type], NULL, NULL, 0);
}

static void destroy(game *g, varve_entity entity) {
    const size_t type = below(g, 12) ? TYPE_COUNT : below(g, TANGLE - 1);
    bool dying[SLOTS];
    for (uint32_t slot = 0; slot < SLOTS; slot++) {
        dying[slot] = type < TYPE_COUNT ? g->now.holdings[slot][type].has : g->now.entities[slot] == entity;
    }
    expect_deaths(g, dying);
    CHECK_OK(g->sides[0].world, destroy_in(&g->sides[0], entity, type));

    side *swept = &g->sides[1];
    if (below(g, 4) == 0) {
        CHECK_OK(swept->world, varve_world_compact(swept->world)); /* so that all must be allocated again */
    }
    const size_t notices = swept->notices;
    for (size_t nth = 1;; nth++, g->failures++) {
        counter_fail_from(&g->memory, nth);
        const varve_status status = destroy_in(swept, entity, type);
        counter_recover(&g->memory);
        if (status == VARVE_OK) {
            break;
        }
        CHECK_FAILED(swept->world, status, VARVE_ERR_MEMORY, "memory");
        CHECK_EQ(swept->notices, notices);
        static state after;
        read_state(&after, swept);
        check_state(&after, &g->now);
    }
    FOR_SIDES(each, g) {
        read_state(&g->now, each);
        check_state(&g->now, &g->expected);
    }
}

static void travel(game *g) {
    const bool takes = !g->sides[0].snapshot || below(g, 2);
    FOR_SIDES(each, g) {
        if (takes) {
            varve_snapshot_destroy(each->snapshot);
            each->snapshot = varve_snapshot_take(each->world, 0);
        } else {
            CHECK_OK(each->world, varve_snapshot_restore(each->world, each->snapshot, VARVE_RESTORE_NOTIFY));
        }
    }
}

static void play_step(game *g) {
    const varve_entity entity = some_entity(g), other = some_entity(g);
    const uint32_t choice = entity ? below(g, 40) : 0, type = below(g, TYPE_COUNT);
    /* A clone takes the subtree along. */
    const bool has_room = varve_entity_count(g->sides[0].world) < (choice < 6 ? SLOTS - 1 : SLOTS / 2);
    for (side *each = g->sides; choice < 14 && each < g->sides + 2; each++) {
        if (choice < 8 && has_room) {
            CHECK(choice < 6 ? varve_create(each->world) : varve_clone(each->world, entity, 0));
        } else if (choice < 10) {
            const varve_status status = varve_set_parent(each->world, entity, other);
            CHECK(status == VARVE_OK || status == VARVE_ERR_CYCLE);
        } else {
            CHECK_OK(each->world, varve_remove(each->world, entity, each->ids[type]));
        }
    }
    if (choice >= 39) {
        travel(g);
    } else if (choice >= 37) {
        destroy(g, entity);
    } else if (choice >= 30) {
        link_or_unlink(g, entity);
    } else if (choice >= 14) {
        set_value(g, entity);
    }
}

/* ---- A run ---- */

static void count_notice(const varve_notice *notice, void *user) {
    CHECK(varve_is_alive(notice->world, notice->entity));
    ((side *)user)->notices++;
}

static void open_side(game *g, side *made, size_t chunk_size, bool is_reversed, bool is_observed) {
    made->world = varve_world_create(
        &(varve_world_desc){.allocator = counter_allocator(&g->memory), .chunk_size = chunk_size});
    for (size_t i = 0; i < TYPE_COUNT; i++) {
        const size_t type = is_reversed ? TYPE_COUNT - 1 - i : i;
        made->ids[type] = type == TANGLE
                              ? register_tangle(made->world, kinds[type].name, 0)
                              : (type < BOND_COUNT ? register_bond : register_squad)(
                                    made->world, kinds[type].name, kinds[type].cleanup, kinds[type].flags);
    }
    const varve_observer_desc observer = {.events = VARVE_ON_SET | VARVE_ON_REMOVE | VARVE_ON_DESTROY,
                                          .flags = VARVE_OBSERVE_OLD_VALUE,
                                          .callback = count_notice,
                                          .user = made};
    CHECK(!is_observed || varve_observe(made->world, &observer).id);
}

static void play(game *g, uint64_t seed) {
    open_side(g, &g->sides[0], 0, false, seed % 2);
    open_side(g, &g->sides[1], SMALL_CHUNK / (1 + seed % 4), true, seed % 2);
    for (int step = 0; step < 1200; step++) {
        check_context("seed %llu, step %d", (unsigned long long)seed, step);
        play_step(g);
        read_state(&g->now, &g->sides[0]);
        CHECK_EQ(varve_checksum(g->sides[0].world, 0), varve_checksum(g->sides[1].world, 0));
        /* The other world's indexes are left to fall behind. */
        check_lookup(g, &g->sides[step % 16 == 0], some_entity(g), below(g, TYPE_COUNT + 1));
        if (step % 50 == 0) {
            CHECK_VALID(g->sides[step / 50 % 2].world);
        }
    }
    FOR_SIDES(each, g) {
        varve_snapshot_destroy(each->snapshot);
        varve_world_destroy(each->world);
    }
    CHECK_EQ(g->memory.live_bytes, 0);
}

Test(model, references_and_their_policies_follow_a_scan) {
    static game g;
    size_t failures = 0, cascades = 0;
    const seed_range seeds = seeds_to_run(6);
    for (uint64_t seed = seeds.first; seed - seeds.first < seeds.count; seed++) {
        memset(&g, 0, sizeof g);
        g.random = (demo_random){seed};
        play(&g, seed);
        failures += g.failures;
        cascades += g.cascades;
    }
    CHECK(failures > 10 && cascades > 10);
}
