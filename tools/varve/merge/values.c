/* Merges a value: a struct by field, an array by element, a list by the places that each side changed, and a
 * set by item. The items of a list have no ids, so wherever it takes a guess to tell which is which, that is
 * a conflict. */
#include "tools/varve/merge/merger.h"

#include <stdlib.h>
#include <string.h>

/* ---- Edits to a list or an array ---- */

/* The side has put other items in place of the base's from `from` to `to`, and kept the rest. */
typedef struct edit {
    const node *list;
    size_t from, to;
} edit;

/* Among repeated items an edit could be in several places, and then it covers them all. */
static edit find_edit(const node *base, const node *list) {
    const size_t shorter = base->count < list->count ? base->count : list->count;
    size_t head = 0, tail = 0;
    while (head < shorter && node_equal(&base->parts[head], &list->parts[head])) {
        head++;
    }
    while (tail < shorter &&
           node_equal(&base->parts[base->count - 1 - tail], &list->parts[list->count - 1 - tail])) {
        tail++;
    }
    return head + tail > shorter ? (edit){list, shorter - tail, base->count - (shorter - head)}
                                 : (edit){list, head, base->count - tail};
}

static int by_hash(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Whether the side has only changed items where they stand: no new item is an old one from another place. */
static bool is_in_place(const node *base, const node *list) {
    if (list->count != base->count) {
        return false;
    }
    uint64_t *old = allocate(base->count, sizeof *old), *new = allocate(base->count, sizeof *new);
    size_t count = 0;
    for (size_t i = 0; i < base->count; i++) {
        old[count] = node_hash(&base->parts[i]);
        new[count] = node_hash(&list->parts[i]);
        count += !node_equal(&base->parts[i], &list->parts[i]);
    }
    qsort(old, count, sizeof *old, by_hash);
    bool has_moves = false;
    for (size_t i = 0; i < count; i++) {
        has_moves |= bsearch(&new[i], old, count, sizeof *old, by_hash) != NULL;
    }
    free(old);
    free(new);
    return !has_moves;
}

/* Where the items that `inner` replaces begin in the list of `outer`, or SIZE_MAX if they are not intact. */
static size_t locate_edit(const node *base, const edit *inner, const edit *outer) {
    const bool both_grow = inner->list->count > base->count && outer->list->count > base->count;
    if (outer->to < inner->from || (outer->to == inner->from && !both_grow)) {
        return inner->from + outer->list->count - base->count;
    }
    if (!is_in_place(base, outer->list)) {
        return SIZE_MAX;
    }
    for (size_t i = inner->from; i < inner->to; i++) {
        if (!node_equal(&base->parts[i], &outer->list->parts[i])) {
            return SIZE_MAX;
        }
    }
    return inner->from;
}

/* Makes one side's edit in the other's list. Absent if they overlap. */
static node splice(merger *m, const node *base, const edit *inner, const edit *outer) {
    const size_t at = locate_edit(base, inner, outer);
    if (at == SIZE_MAX) {
        return absent_node;
    }
    const size_t removed = inner->to - inner->from, added = removed + inner->list->count - base->count;
    const node result = node_make(&m->memory, NODE_LIST, outer->list->count - removed + added);
    for (size_t i = 0; i < result.count; i++) {
        result.parts[i] = i < at           ? outer->list->parts[i]
                          : i < at + added ? inner->list->parts[inner->from + i - at]
                                           : outer->list->parts[i - added + removed];
    }
    return result;
}

static bool share_an_item(const node *base, const node *ours, const node *theirs) {
    for (size_t i = 0; i < base->count; i++) {
        const node *old = &base->parts[i], *one = &ours->parts[i], *other = &theirs->parts[i];
        if (!node_equal(old, one) && !node_equal(old, other) && !node_equal(one, other)) {
            return true;
        }
    }
    return false;
}

/* ---- Each kind. These return an absent node if the whole value is in conflict. ---- */

static node merge_parts(merger *m, const node *base, const node *ours, const node *theirs) {
    const node result = node_make(&m->memory, ours->kind, ours->count);
    for (size_t i = 0; i < result.count; i++) {
        const size_t length = focus_part(m, ours, i);
        const node *old = base->kind == ours->kind ? &base->parts[i] : base;
        result.parts[i] = merge_value(m, old, &ours->parts[i], &theirs->parts[i]);
        m->place.length = length;
    }
    return result;
}

static node merge_items(merger *m, const node *base, const node *ours, const node *theirs) {
    if (ours->count == base->count && theirs->count == base->count) {
        const bool is_safe =
            !share_an_item(base, ours, theirs) || (is_in_place(base, ours) && is_in_place(base, theirs));
        /* Numbers in an array are cells, which do not move. */
        const bool has_cells = base->kind == NODE_FIXED_ARRAY && base->parts->kind == NODE_LEAF;
        return is_safe || has_cells ? merge_parts(m, base, ours, theirs) : absent_node;
    }
    const edit one = find_edit(base, ours), other = find_edit(base, theirs);
    const node result = splice(m, base, &one, &other);
    return result.kind != NODE_ABSENT ? result : splice(m, base, &other, &one);
}

static int by_word(const void *left, const void *right) {
    return strcmp(((const node *)left)->word, ((const node *)right)->word);
}

static node merge_set(merger *m, const node *base, const node *ours, const node *theirs) {
    node result = node_make(&m->memory, NODE_SET, ours->count + theirs->count);
    result.count = 0;
    for (size_t i = 0; i < ours->count; i++) {
        if (node_lists(theirs, &ours->parts[i]) || !node_lists(base, &ours->parts[i])) {
            result.parts[result.count++] = ours->parts[i];
        }
    }
    for (size_t i = 0; i < theirs->count; i++) {
        if (!node_lists(ours, &theirs->parts[i]) && !node_lists(base, &theirs->parts[i])) {
            result.parts[result.count++] = theirs->parts[i];
        }
    }
    qsort(result.parts, result.count, sizeof *result.parts, by_word);
    result.is_initial = result.count == 0;
    return result;
}

static node merge_inside(merger *m, const node *base, const node *ours, const node *theirs) {
    switch (ours->kind == theirs->kind ? ours->kind : NODE_LEAF) {
    case NODE_STRUCT:
        return merge_parts(m, base, ours, theirs);
    case NODE_FIXED_ARRAY:
    case NODE_LIST:
        return base->kind == ours->kind ? merge_items(m, base, ours, theirs) : absent_node;
    case NODE_SET:
        return merge_set(m, base, ours, theirs);
    default:
        return absent_node;
    }
}

static node merge_changed(merger *m, const node *base, const node *ours, const node *theirs) {
    const node result = merge_inside(m, base, ours, theirs);
    if (result.kind != NODE_ABSENT) {
        return result;
    }
    if (base->kind > NODE_UNKNOWN) {
        conflict(m, "changed", "changed from %s to %s in ours, and to %s in theirs", spell_value(m, base),
                 spell_value(m, ours), spell_value(m, theirs));
    } else {
        conflict(m, "changed", "set to %s in ours, and to %s in theirs", spell_value(m, ours),
                 spell_value(m, theirs));
    }
    return m->winner == OURS ? *ours : *theirs;
}

node merge_value(merger *m, const node *base, const node *ours, const node *theirs) {
    node result = node_equal(ours, theirs) || node_equal(base, theirs) ? *ours
                  : node_equal(base, ours)                             ? *theirs
                                                                       : merge_changed(m, base, ours, theirs);
    result.key = ours->key;
    return result;
}
