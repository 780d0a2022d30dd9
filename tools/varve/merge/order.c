/* Merges the order of a parent's children.
 *
 * For the children that both sides have there, each pair is like a field: the side that has swapped the two
 * decides. It is a conflict if both sides reorder and have a swap in common, or if no order has just their
 * swaps. A child that only one side has there then goes between its neighbours on that side. */
#include "tools/varve/merge/instances.h"
#include "tools/varve/rising_run.h"

#include <stdlib.h>
#include <string.h>

#define MERGED SIDE_COUNT

typedef struct siblings {
    entity **children;
    size_t count;
} siblings;

/* A child that only one side has under this parent. */
typedef struct newcomer {
    entity *child;
    size_t slot;     /* how many shared children come before it */
    uint64_t leader; /* the id of its side's first newcomer in that slot */
    size_t index;
} newcomer;

static bool is_child_in(const entity *child, side which) {
    return child->is_alive && is_in(child, which) && child->in[which].parent == child->parent;
}

static bool is_shared(const entity *child) {
    return is_child_in(child, OURS) && is_child_in(child, THEIRS);
}

/* ---- The shared children ---- */

static siblings list_shared(merger *m, const entity *parent, side which) {
    siblings list = {pool_take(&m->memory, child_count(m, parent, which), sizeof *list.children), 0};
    for (size_t i = 0; i < child_count(m, parent, which); i++) {
        entity *child = child_at(m, parent, which, i);
        if (is_shared(child) && child->parent == parent) {
            list.children[list.count++] = child;
        }
    }
    return list;
}

static bool precedes(const entity *left, const entity *right, side which) {
    if (which != MERGED) {
        return left->in[which].number < right->in[which].number;
    }
    const bool in_ours = precedes(left, right, OURS);
    return in_ours != precedes(left, right, BASE) ? in_ours : precedes(left, right, THEIRS);
}

/* A merge sort, which unlike qsort is safe when the order is inconsistent. Returns how many pairs it swapped.
 */
static uint64_t sort(entity **children, entity **scratch, size_t count, side by) {
    if (count < 2) {
        return 0;
    }
    const size_t half = count / 2;
    uint64_t swaps = sort(children, scratch, half, by);
    swaps += sort(children + half, scratch, count - half, by);
    memcpy(scratch, children, half * sizeof *scratch);
    for (size_t left = 0, right = half; left < half;) {
        entity **next = &children[left + right - half];
        if (right < count && precedes(children[right], scratch[left], by)) {
            *next = children[right++];
            swaps += half - left;
        } else {
            *next = scratch[left++];
        }
    }
    return swaps;
}

/* Returns how many pairs a version has the other way round. `sorted` gets the version's order, unless NULL.
 */
static uint64_t distance(siblings list, side to, entity **sorted) {
    entity **copy = allocate(2 * list.count, sizeof *copy);
    memcpy(copy, list.children, list.count * sizeof *copy);
    const uint64_t swaps = sort(copy, copy + list.count, list.count, to);
    if (sorted) {
        memcpy(sorted, copy, list.count * sizeof *copy);
    }
    free(copy);
    return swaps;
}

/* Sorts `merged`, which starts in the order of ours, and returns whether that has the swaps of both sides. */
static bool combine(siblings merged, siblings ours, siblings theirs) {
    const uint64_t apart = distance(ours, THEIRS, NULL);
    for (size_t i = 0; apart > 0 && i < ours.count; i++) {
        if (!is_child_in(ours.children[i], BASE)) {
            return false;
        }
    }
    if (apart == 0 || apart != distance(ours, BASE, NULL) + distance(theirs, BASE, NULL)) {
        return apart == 0;
    }
    distance(ours, MERGED, merged.children);
    return distance(merged, BASE, NULL) == apart &&
           distance(merged, OURS, NULL) + distance(merged, THEIRS, NULL) == apart;
}

/* ---- The others ---- */

/* By a child's place in the merged order, whether it is in a longest run that the side has in that order too.
 * The rest are what the other side moved, and newcomers do not follow them. */
static bool *find_unmoved(pool *memory, siblings own) {
    size_t *places = pool_take(memory, own.count, sizeof *places);
    for (size_t i = 0; i < own.count; i++) {
        places[i] = own.children[i]->mark;
    }
    bool *is_in_run = find_rising_run(places, own.count);
    bool *is_unmoved = pool_take(memory, own.count, sizeof *is_unmoved);
    for (size_t i = 0; i < own.count; i++) {
        is_unmoved[places[i]] = is_in_run[i];
    }
    free(is_in_run);
    return is_unmoved;
}

/* Adds a side's newcomers to the `count` so far, and returns the new count. Each goes just before its next
 * neighbour that has not moved, except that the first stay first. */
static size_t add_newcomers(merger *m, const entity *parent, side which, siblings shared, newcomer *all,
                            size_t count) {
    const bool *is_unmoved = find_unmoved(&m->memory, shared);
    size_t waiting = count;
    bool is_first = true;
    for (size_t i = 0; i < child_count(m, parent, which); i++) {
        entity *child = child_at(m, parent, which, i);
        if (!child->is_alive || child->parent != parent) {
            continue;
        }
        if (!is_shared(child)) {
            all[count] =
                (newcomer){child, shared.count, count > waiting ? all[waiting].leader : child->id, count};
            count++;
        } else if (is_unmoved[child->mark]) {
            for (; waiting < count; waiting++) {
                all[waiting].slot = is_first ? 0 : child->mark;
            }
            is_first = false;
        }
    }
    return count;
}

/* What both sides add in one place goes by id, as it does in a level that git has merged. */
static int by_slot(const void *left, const void *right) {
    const newcomer *a = left, *b = right;
    return a->slot != b->slot       ? (a->slot < b->slot ? -1 : 1)
           : a->leader != b->leader ? (a->leader < b->leader ? -1 : 1)
                                    : (a->index > b->index) - (a->index < b->index);
}

/* Whether a side's roots end with its stubs, by id, as those of a streamed cell do. */
static bool ends_with_stubs(const merger *m, side which) {
    for (size_t i = 1; i < child_count(m, m->top, which); i++) {
        const entity *before = child_at(m, m->top, which, i - 1), *root = child_at(m, m->top, which, i);
        if (is_stub(before, which) && (!is_stub(root, which) || root->id < before->id)) {
            return false;
        }
    }
    return true;
}

static bool is_stub_root(const merger *m, const entity *each) {
    return each->is_alive && each->parent == m->top && find_member(&each->content, STUB_COMPONENT);
}

static void append(entity **last, entity *child) {
    child->previous = *last;
    *last = child;
}

void order_children(merger *m, entity *parent) {
    const size_t most = child_count(m, parent, OURS) + child_count(m, parent, THEIRS);
    if (most == 0) {
        return;
    }
    const siblings ours = list_shared(m, parent, OURS), theirs = list_shared(m, parent, THEIRS);
    siblings merged = list_shared(m, parent, OURS);
    if (!combine(merged, ours, theirs)) {
        focus(m, parent, NULL);
        conflict(m, "order", "each side has put %s in another order",
                 parent == m->top ? "the roots" : "its children");
        merged = m->winner == OURS ? ours : theirs;
    }
    for (size_t i = 0; i < merged.count; i++) {
        merged.children[i]->mark = i;
    }
    newcomer *newcomers = allocate(most, sizeof *newcomers);
    const size_t count = add_newcomers(m, parent, THEIRS, theirs, newcomers,
                                       add_newcomers(m, parent, OURS, ours, newcomers, 0));
    qsort(newcomers, count, sizeof *newcomers, by_slot);

    const bool stubs_go_last = parent == m->top && ends_with_stubs(m, OURS) && ends_with_stubs(m, THEIRS);
    entity *last = NULL;
    for (size_t slot = 0, next = 0; slot < merged.count || next < count;) {
        entity *child =
            next < count && newcomers[next].slot == slot ? newcomers[next++].child : merged.children[slot++];
        if (!stubs_go_last || !is_stub_root(m, child)) {
            append(&last, child);
        }
    }
    for (entity *each = m->entities; stubs_go_last && each < m->top; each++) {
        if (is_stub_root(m, each)) {
            append(&last, each);
        }
    }
    free(newcomers);
}
