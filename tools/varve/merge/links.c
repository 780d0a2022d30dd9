/* Decides which entities live, and under which parent. Edits that are each sound can together leave a parent
 * or a reference that is dead, or a cycle.
 *
 * If the winner needs an entity that the loser deleted, that whole deletion is undone. If the loser needs one
 * that the winner deleted, what the loser put there goes back, or goes with it. */
#include "tools/varve/merge/instances.h"

#include <assert.h>
#include <stdlib.h>

/* The side that lacks an entity which the other has. */
static side deleter_of(const entity *each) {
    return is_in(each, OURS) ? THEIRS : OURS;
}

static void take_from(entity *each, side which) {
    each->is_alive = true;
    each->parent = each->in[which].parent;
    each->content = each->in[which].content;
}

/* ---- Undoing a deletion ---- */

typedef struct restoration {
    entity **pending;
    size_t count;
} restoration;

static void restore_one(merger *m, entity *each, void *user) {
    restoration *work = user;
    if (!each->is_alive) {
        assert(is_in(each, m->winner));
        take_from(each, m->winner);
        each->is_restored = true;
        work->pending[work->count++] = each;
    }
}

/* Brings back the dead parents, children and targets of each entity that is pending. */
static void finish_restoring(merger *m, restoration *work) {
    while (work->count > 0) {
        const entity *each = work->pending[--work->count];
        restore_one(m, each->parent, work);
        for (size_t i = 0; i < child_count(m, each, m->winner); i++) {
            restore_one(m, child_at(m, each, m->winner, i), work);
        }
        visit_references(m, each, restore_one, work);
    }
}

/* ---- Each entity by itself ---- */

static void report_deletion(merger *m, const entity *each, side keeper, const char *edit) {
    const side deleter = other_side(keeper);
    const entity *root = each;
    while (!is_in(root->in[BASE].parent, deleter)) {
        root = root->in[BASE].parent;
    }
    focus(m, each, NULL);
    if (root == each) {
        conflict(m, "deleted", "%s in %s, but deleted in %s", edit, side_name(keeper), side_name(deleter));
    } else {
        conflict(m, "deleted", "%s in %s, but it is under %s, which %s deleted", edit, side_name(keeper),
                 spell_entity(m, root), side_name(deleter));
    }
}

static void merge_one_sided(merger *m, entity *each, restoration *work) {
    const side keeper = other_side(deleter_of(each));
    const entity_version *base = &each->in[BASE], *own = &each->in[keeper];
    const bool is_changed = own->parent != base->parent || !records_equal(&own->content, &base->content);
    if (is_untouched_part(each, deleter_of(each))) {
        each->parent = own->parent;
        merge_record(m, each);
        each->is_alive = is_changed || overrides_order(&each->content);
    } else if (!is_in(each, BASE) && is_removed_part(each, deleter_of(each))) {
        focus(m, each, NULL);
        conflict(m, "deleted", "overridden in %s, but the instance has no such part in %s", side_name(keeper),
                 side_name(deleter_of(each)));
        if (m->winner == keeper) {
            take_from(each, keeper);
        }
    } else if (!is_in(each, BASE)) {
        take_from(each, keeper);
    } else if (is_changed) {
        report_deletion(m, each, keeper, own->parent != base->parent ? "moved" : "changed");
        if (m->winner == keeper) {
            restore_one(m, each, work);
        }
    }
}

static entity *merge_parent(merger *m, const entity *each) {
    entity *base = each->in[BASE].parent, *ours = each->in[OURS].parent, *theirs = each->in[THEIRS].parent;
    if (ours == theirs || base == theirs || base == ours) {
        return base == ours ? theirs : ours;
    }
    focus(m, each, NULL);
    conflict(m, "parent", "moved to %s in ours, and to %s in theirs", spell_entity(m, ours),
             spell_entity(m, theirs));
    return each->in[m->winner].parent;
}

/* ---- What dangles ---- */

/* A stub or an untouched part has a line only while another line needs it, so dropping that was no deletion.
 * Returns whether the result has the entity without undoing one. */
static bool secure(entity *needed) {
    const side keeper = other_side(deleter_of(needed));
    if (!needed->is_alive && is_stub(needed, keeper)) {
        take_from(needed, keeper);
    }
    for (entity *part = needed; !part->is_alive && is_untouched_part(part, deleter_of(part));
         part = part->parent) {
        part->is_alive = true;
    }
    return needed->is_alive && !needed->is_restored;
}

static void check_reference(merger *m, entity *target, void *work) {
    if (!secure(target)) {
        conflict(m, "reference", "refers to %s in %s, but %s deleted that", spell_entity(m, target),
                 side_name(other_side(deleter_of(target))), side_name(deleter_of(target)));
        if (is_in(target, m->winner)) {
            restore_one(m, target, work);
        }
    }
}

static void check_parent(merger *m, entity *each) {
    if (!secure(each->parent)) {
        const side deleter = deleter_of(each->parent);
        focus(m, each, NULL);
        conflict(m, "orphan", "%s under %s in %s, but %s deleted that", is_in(each, BASE) ? "moved" : "added",
                 spell_entity(m, each->parent), side_name(other_side(deleter)), side_name(deleter));
    }
}

/* Returns whether it changed anything. It goes from the roots down, so a subtree is dropped in one pass. */
static bool resolve_orphans(merger *m, side which, restoration *work) {
    bool has_changed = false;
    const version *own = &m->versions[which];
    for (uint32_t i = 0; i < own->file.top; i++) {
        entity *each = own->entities[own->file.order[i]];
        if (!each->is_alive || each->parent->is_alive) {
            continue;
        }
        has_changed = true;
        each->is_alive = is_in(each, m->winner);
        if (each->is_alive) {
            each->parent = each->in[m->winner].parent;
            restore_one(m, each->parent, work);
            finish_restoring(m, work);
        }
    }
    return has_changed;
}

/* ---- Cycles ---- */

/* Neither side has the cycle, so each has moved one of its entities. */
static void break_cycle(merger *m, entity *start) {
    const entity *moved[SIDE_COUNT] = {start, start, start};
    entity *each = start;
    do {
        for (side which = OURS; which <= THEIRS; which++) {
            const side other = other_side(which);
            moved[which] = is_in(each, other) && each->parent != each->in[other].parent ? each : moved[which];
        }
        each = each->parent;
    } while (each != start);
    focus(m, moved[OURS], NULL);
    conflict(m, "cycle", "moved under %s in ours, and theirs moves %s under %s, which makes a cycle",
             spell_entity(m, moved[OURS]->parent), spell_entity(m, moved[THEIRS]),
             spell_entity(m, moved[THEIRS]->parent));
    do {
        entity *parent = each->parent;
        each->parent = is_in(each, m->winner) ? each->in[m->winner].parent : parent;
        each = parent;
    } while (each != start);
}

/* Returns whether there were any. Each climb leaves its own mark, and stops at the first that it meets. */
static bool break_cycles(merger *m) {
    bool has_cycles = false;
    for (entity *each = m->entities; each <= m->top; each++) {
        each->mark = each->is_alive && each != m->top ? 0 : SIZE_MAX;
    }
    for (size_t climb = 1; climb <= m->entity_count; climb++) {
        entity *each = &m->entities[climb - 1];
        for (; each->mark == 0; each = each->parent) {
            each->mark = climb;
        }
        if (each->mark == climb) {
            break_cycle(m, each);
            has_cycles = true;
        }
    }
    return has_cycles;
}

void merge_entities(merger *m) {
    restoration work = {allocate(m->entity_count, sizeof *work.pending), 0};
    for (entity *each = m->entities; each <= m->top; each++) {
        each->is_alive = is_in(each, OURS) && is_in(each, THEIRS);
        each->is_restored = false;
        if (each->is_alive) {
            each->parent = merge_parent(m, each);
            merge_record(m, each);
        } else if (is_in(each, OURS) || is_in(each, THEIRS)) {
            merge_one_sided(m, each, &work);
        }
    }
    keep_links(m);
    for (entity *each = m->entities; each <= m->top; each++) {
        if (!each->is_alive && is_untouched_part(each, deleter_of(each)) && each->parent->is_alive &&
            overrides_order(&each->parent->content)) {
            secure(each);
        }
        if (each->is_alive && !each->is_restored) {
            visit_references(m, each, check_reference, &work);
            if (each != m->top) {
                check_parent(m, each);
            }
        }
    }
    finish_restoring(m, &work);
    /* Giving an entity the winner's parent can make a new orphan, or a new cycle. */
    while (break_cycles(m) || resolve_orphans(m, OURS, &work) || resolve_orphans(m, THEIRS, &work)) {
    }
    free(work.pending);
}
