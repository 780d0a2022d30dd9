#include "tests/tools/varve/merge/judge.h"

#include <string.h>

enum {
    CLASH = -2
};

static int choose(int base, int ours, int theirs) {
    return ours == theirs || base == theirs ? ours : base == ours ? theirs : CLASH;
}

static int expected_cell(const branches *all, int entity, cell which) {
    return choose(all->base.cells[entity][which], all->sides[0].cells[entity][which],
                  all->sides[1].cells[entity][which]);
}

static int is_on_route(const design *level, int entity, int stop) {
    return level->cells[entity][ROUTE] == NONE ? NONE : place_in(&level->routes[entity], stop) != NONE;
}

static int expected_stop(const branches *all, int entity, int stop) {
    return choose(is_on_route(&all->base, entity, stop), is_on_route(&all->sides[0], entity, stop),
                  is_on_route(&all->sides[1], entity, stop));
}

/* ---- Order ---- */

/* NONE unless it has both. */
static int is_before(const sequence *list, int first, int second) {
    const int one = place_in(list, first), other = place_in(list, second);
    return one == NONE || other == NONE ? NONE : one < other;
}

static bool reorders(const sequence *before, const sequence *after) {
    for (int i = 0; i < before->count; i++) {
        for (int j = i + 1; j < before->count; j++) {
            if (is_before(after, before->items[i], before->items[j]) == 0) {
                return true;
            }
        }
    }
    return false;
}

/* A pair that only one side has keeps its order, unless the other side has moved things around it. */
static bool is_in_order(const sequence *base, const sequence *ours, const sequence *theirs,
                        const sequence *merged) {
    const bool ours_moves = reorders(base, ours), theirs_moves = reorders(base, theirs);
    for (int i = 0; i < merged->count; i++) {
        for (int j = i + 1; j < merged->count; j++) {
            const int first = merged->items[i], second = merged->items[j];
            const int one = is_before(ours, first, second), other = is_before(theirs, first, second);
            const bool is_right = first == second ? false
                                  : one == NONE   ? other != 0 || ours_moves
                                  : other == NONE ? one != 0 || theirs_moves
                                                  : choose(is_before(base, first, second), one, other) == 1;
            if (!is_right) {
                return false;
            }
        }
    }
    return true;
}

/* NOBODY stands for both ends. */
static int next_in(const sequence *list, int item) {
    const int place = item == NOBODY ? 0 : place_in(list, item) + 1;
    return item != NOBODY && place == 0 ? NONE : place < list->count ? list->items[place] : NOBODY;
}

/* Only what the other side has placed may come between two that this side has put together. */
static bool keeps_neighbours(const sequence *base, const sequence *own, const sequence *other,
                             const sequence *merged) {
    for (int i = -1; i < own->count; i++) {
        const int first = i < 0 ? NOBODY : own->items[i], second = next_in(own, first);
        int next = next_in(merged, first);
        while (next != second && next != NOBODY && next != NONE &&
               next_in(other, next) != next_in(base, next)) {
            next = next_in(merged, next);
        }
        if (next_in(base, first) != second && next != second) {
            return false;
        }
    }
    return true;
}

/* ---- Verdicts ---- */

const char *judge_clean(const branches *all, const design *merged, bool is_by_lines) {
    const design *base = &all->base, *ours = &all->sides[0], *theirs = &all->sides[1];
    for (int entity = 0; entity < ENTITY_COUNT; entity++) {
        for (cell which = PARENT; which < CELL_COUNT; which++) {
            if (merged->cells[entity][which] != expected_cell(all, entity, which)) {
                return "a value or a parent is wrong";
            }
        }
        for (int stop = 0; stop <= NOBODY; stop++) {
            if (is_on_route(merged, entity, stop) != expected_stop(all, entity, stop)) {
                return "a list has the wrong items";
            }
        }
        if (!is_in_order(&base->routes[entity], &ours->routes[entity], &theirs->routes[entity],
                         &merged->routes[entity])) {
            return "a list is in the wrong order";
        }
        const sequence *old = &base->children[entity], *one = &ours->children[entity];
        const sequence *other = &theirs->children[entity], *got = &merged->children[entity];
        if (!is_in_order(old, one, other, got) && !(is_by_lines && keeps_neighbours(old, one, other, got) &&
                                                    keeps_neighbours(old, other, one, got))) {
            return "siblings are in the wrong order";
        }
    }
    return NULL;
}

const char *judge_resolved(const branches *all, int winner, const design *merged) {
    for (int entity = 0; entity < ENTITY_COUNT; entity++) {
        for (cell which = PARENT; which < CELL_COUNT; which++) {
            const int base = all->base.cells[entity][which], got = merged->cells[entity][which];
            const int won = all->sides[winner].cells[entity][which],
                      lost = all->sides[!winner].cells[entity][which];
            if (won != base && got != won) {
                return "an edit of the winner's is lost";
            }
            if (won == base && got != lost && got != NONE && lost != NONE && !is_reference(which)) {
                return "an edit of the loser's is lost, though it is in no conflict";
            }
        }
    }
    return NULL;
}

/* ---- Independence ---- */

static bool will_exist(const branches *all, int entity) {
    return entity == NOBODY || expected_cell(all, entity, PARENT) >= 0;
}

static bool has_sound_cells(const branches *all, int entity) {
    for (cell which = PARENT; which < CELL_COUNT; which++) {
        const int value = expected_cell(all, entity, which);
        if (value == CLASH || (value != NONE && (expected_cell(all, entity, owner_of(which)) == NONE ||
                                                 (is_reference(which) && !will_exist(all, value))))) {
            return false;
        }
    }
    for (int stop = 0; stop < ENTITY_COUNT; stop++) {
        const int is_on = expected_stop(all, entity, stop);
        if (is_on == CLASH || (is_on == 1 && !will_exist(all, stop))) {
            return false;
        }
    }
    return true;
}

static bool reaches_root(const branches *all, int entity) {
    for (int steps = 0; steps <= ENTITY_COUNT && entity >= 0 && entity != NOBODY; steps++) {
        entity = expected_cell(all, entity, PARENT);
    }
    return entity == NOBODY || entity == NONE;
}

static bool changes_route(const design *base, const design *side, int entity) {
    bool differs = reorders(&base->routes[entity], &side->routes[entity]);
    for (int stop = 0; stop < ENTITY_COUNT; stop++) {
        differs |= is_on_route(base, entity, stop) != is_on_route(side, entity, stop);
    }
    return differs;
}

static bool is_deleted_and_changed(const branches *all, int entity) {
    for (int side = 0; side < 2; side++) {
        if (exists(&all->base, entity) && !exists(&all->sides[!side], entity) &&
            exists(&all->sides[side], entity)) {
            return memcmp(all->base.cells[entity], all->sides[side].cells[entity],
                          sizeof all->base.cells[entity]) != 0 ||
                   changes_route(&all->base, &all->sides[side], entity);
        }
    }
    return false;
}

bool are_independent(const branches *all) {
    const design *base = &all->base, *ours = &all->sides[0], *theirs = &all->sides[1];
    for (int entity = 0; entity < ENTITY_COUNT; entity++) {
        const int parent = ours->cells[entity][PARENT];
        if (!has_sound_cells(all, entity) || !reaches_root(all, entity) ||
            is_deleted_and_changed(all, entity) ||
            (changes_route(base, ours, entity) && changes_route(base, theirs, entity)) ||
            (reorders(&base->children[entity], &ours->children[entity]) &&
             reorders(&base->children[entity], &theirs->children[entity])) ||
            (parent != NONE && parent != base->cells[entity][PARENT] &&
             parent == theirs->cells[entity][PARENT])) {
            return false;
        }
    }
    return true;
}
