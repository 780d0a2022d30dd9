/* Systems are added, replaced and removed at random. Cycles, the order and the waves are checked against a
 * reference that tries every pair. */
#include "tests/support/fixture.h"

#include <stdio.h>
#include <string.h>

enum {
    NAMES = 24,
    NONE = NAMES,
    TYPES = 4,
    STEPS = 3000
};

typedef struct game game;

/* Its masks have a bit for each type. */
typedef struct model_system {
    game *all;
    char name[8];
    bool exists, exclusive, sends, receives;
    size_t rank, phase, after[2], before;
    unsigned term_reads, term_writes, excluded, reads, writes;
} model_system;

struct game {
    uint64_t random;
    model_system systems[NAMES];
    size_t order[NAMES], order_count;
    size_t ran[NAMES], ran_count;
    bool reached[NAMES], placed[NAMES];
};

static size_t below(game *all, size_t limit) {
    all->random = all->random * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(all->random >> 33) % limit;
}

static size_t maybe_name(game *all) {
    return below(all, 4) == 0 ? below(all, NAMES) : NONE;
}

static unsigned maybe_type(game *all, size_t odds) {
    return below(all, odds) == 0 ? 1U << below(all, TYPES) : 0;
}

/* ---- The reference ---- */

static bool precedes(const game *all, size_t first, size_t second) {
    const model_system *a = &all->systems[first], *b = &all->systems[second];
    return a->exists && b->exists && (a->before == second || b->after[0] == first || b->after[1] == first);
}

/* The system of this phase with the lowest rank that is not placed, and that precedes `second` unless that is
 * NONE. */
static size_t first_unplaced(const game *all, size_t phase, size_t second) {
    size_t best = NONE;
    for (size_t i = 0; i < NAMES; i++) {
        const model_system *each = &all->systems[i];
        if (each->exists && !all->placed[i] &&
            (second == NONE ? each->phase == phase : precedes(all, i, second)) &&
            (best == NONE || each->rank < all->systems[best].rank)) {
            best = i;
        }
    }
    return best;
}

static bool place_before(game *all, size_t phase, size_t second) {
    for (size_t first; (first = first_unplaced(all, phase, second)) != NONE;) {
        if (all->reached[first] || all->systems[first].phase != phase) {
            return false;
        }
        all->reached[first] = true;
        if (!place_before(all, phase, first)) {
            return false;
        }
        all->placed[first] = true;
        all->order[all->order_count++] = first;
    }
    return true;
}

static bool find_order(game *all) {
    memset(all->reached, 0, sizeof all->reached);
    memset(all->placed, 0, sizeof all->placed);
    all->order_count = 0;
    return place_before(all, 0, NONE) && place_before(all, 1, NONE);
}

static bool writes_under(const model_system *a, const model_system *b) {
    const bool apart =
        ((a->term_reads | a->term_writes) & b->excluded) || ((b->term_reads | b->term_writes) & a->excluded);
    const unsigned listed = b->reads | b->writes, terms = b->term_reads | b->term_writes;
    return (a->term_writes & (listed | (apart ? 0 : terms))) || (a->writes & (listed | terms));
}

static void check_turns(const game *all) {
    size_t turn[NAMES], stage = 0, start = 0; /* a turn is the stage times NAMES, plus the wave */
    for (size_t at = 0; at < all->order_count; at++) {
        const model_system *later = &all->systems[all->order[at]];
        turn[at] = stage * NAMES;
        for (size_t i = start; i < at; i++) {
            const model_system *earlier = &all->systems[all->order[i]];
            if (earlier->phase != later->phase || earlier->exclusive || later->exclusive ||
                (earlier->sends && later->receives) || precedes(all, all->order[i], all->order[at])) {
                turn[at] = ++stage * NAMES;
                start = at;
                break;
            }
            if (turn[i] >= turn[at] && (writes_under(earlier, later) || writes_under(later, earlier))) {
                turn[at] = turn[i] + 1;
            }
        }
    }
    CHECK_EQ(all->ran_count, all->order_count);
    for (size_t at = 0; at < all->order_count; at++) {
        size_t place = 0;
        for (size_t i = 0; i < all->order_count; i++) {
            place += turn[i] < turn[at] || (turn[i] == turn[at] && i < at);
        }
        CHECK_EQ(all->ran[place], all->order[at]);
    }
}

/* ---- The world ---- */

static varve_verdict note_turn(varve_context *context) {
    const model_system *system = context->user;
    system->all->ran[system->all->ran_count++] = (size_t)(system - system->all->systems);
    return VARVE_CONTINUE;
}

static varve_system_desc describe(const fixture *f, model_system *system) {
    const varve_component types[TYPES] = {f->position, f->velocity, f->health, f->score};
    const model_system *others = system->all->systems;
    varve_system_desc desc = {.name = system->name,
                              .phase = system->phase ? VARVE_PHASE_UPDATE : VARVE_PHASE_INPUT,
                              .run = note_turn,
                              .user = system,
                              .exclusive = system->exclusive,
                              .sends = {{system->sends ? f->target.id : 0}},
                              .receives = {{system->receives ? f->target.id : 0}},
                              .before = {system->before == NONE ? NULL : others[system->before].name},
                              .loose_order = true};
    for (size_t i = 0, count = 0; i < LENGTH(system->after); i++) {
        if (system->after[i] != NONE) {
            desc.after[count++] = others[system->after[i]].name;
        }
    }
    for (size_t i = 0, terms = 0; i < TYPES; i++) {
        if ((system->term_reads | system->term_writes | system->excluded) >> i & 1) {
            const uint32_t access = system->term_writes >> i & 1 ? VARVE_WRITE : VARVE_READ;
            desc.query.terms[terms++] =
                (varve_term){types[i], system->excluded >> i & 1 ? VARVE_WITHOUT : access};
        }
        desc.reads[0] = system->reads >> i & 1 ? types[i] : desc.reads[0];
        desc.writes[0] = system->writes >> i & 1 ? types[i] : desc.writes[0];
    }
    return desc;
}

static void make_up(game *all, model_system *system, size_t rank) {
    system->rank = system->exists ? system->rank : rank;
    system->exists = true;
    system->phase = below(all, 8) > 0;
    system->exclusive = below(all, 20) == 0;
    system->sends = below(all, 10) == 0;
    system->receives = below(all, 10) == 0;
    system->after[0] = maybe_name(all);
    system->after[1] = maybe_name(all);
    system->before = maybe_name(all);
    system->term_reads = maybe_type(all, 1);
    system->term_writes = maybe_type(all, 2);
    system->excluded = maybe_type(all, 2) & ~(system->term_reads | system->term_writes);
    system->reads = maybe_type(all, 4);
    system->writes = maybe_type(all, 8);
}

/* Returns whether it was refused. */
static bool change_one(fixture *f, game *all, size_t step) {
    model_system *system = &all->systems[below(all, NAMES)];
    const model_system old = *system;
    if (old.exists && below(all, 3) == 0) {
        CHECK_OK(f->world, varve_system_remove(f->world, system->name));
        system->exists = false;
        return false;
    }
    make_up(all, system, step);
    const varve_system_desc desc = describe(f, system);
    const varve_status status = (old.exists ? varve_system_replace : varve_system_add)(f->world, &desc);
    CHECK_EQ(status, find_order(all) ? VARVE_OK : VARVE_ERR_CYCLE);
    *system = status == VARVE_OK ? *system : old;
    return status != VARVE_OK;
}

Test(schedule_random, cycles_order_and_waves_agree_with_a_reference) {
    fixture f;
    fixture_open(&f, 0);
    game all = {.random = 1};
    for (size_t i = 0; i < NAMES; i++) {
        all.systems[i].all = &all;
        snprintf(all.systems[i].name, sizeof all.systems[i].name, "s%zu", i);
    }
    size_t refusals = 0;
    for (size_t step = 0; step < STEPS; step++) {
        check_context("step %zu", step);
        refusals += change_one(&f, &all, step);
        CHECK(find_order(&all));
        if (below(&all, 3) == 0) {
            for (size_t at = 0; at < all.order_count; at++) {
                CHECK_TEXT(varve_system_at(f.world, at)->name, all.systems[all.order[at]].name);
            }
            CHECK(!varve_system_at(f.world, all.order_count));
        }
        if (below(&all, 3) == 0) {
            all.ran_count = 0;
            CHECK_OK(f.world, varve_step(f.world, 0));
            check_turns(&all);
        }
    }
    CHECK(refusals > STEPS / 50 && refusals < STEPS / 2);
    fixture_close(&f);
}
