/* Finds the siblings that moved. An entity "stays" if it has the same parent on both sides. Only the order of
 * those that stay counts, so adding or removing a child does not count as moving the others.
 *
 * That order differs exactly when some entity that stays has a different next sibling, which makes it a cut.
 * All cuts are next to suspects. The stretches between them are then walked in step, as far as stretches.h
 * needs. */
#include "serialize/diff/diff.h"
#include "serialize/diff/stretches.h"

#include <assert.h>

/* A parent whose children changed order. */
typedef struct family {
    struct family *next;
    varve_cut start; /* of its list of children, and the first of its cuts */
    uint32_t cut_count;
} family;

typedef struct ordering {
    varve_comparison *compare;
    family *families;
    varve_map family_of;  /* by the parent's slot */
    varve_map cut_at;     /* by slot */
    varve_map stretch_at; /* by its first slot */
} ordering;

static void *find(const varve_map *map, uint32_t slot) {
    return varve_map_next(map, slot, &(size_t){0});
}

/* A new uninitialised item under this slot, or NULL after reporting. */
static void *insert(varve_comparison *compare, varve_map *map, uint32_t slot, size_t size) {
    void *item = varve_comparison_scratch(compare, 1, size);
    if (!item || !varve_map_reserve(&compare->diff->memory, map, 1, VARVE_DIFF_PURPOSE)) {
        return NULL;
    }
    varve_map_insert(map, slot, item);
    return item;
}

/* ---- The siblings that stay ---- */

static bool is_same_entity(const varve_comparison *compare, uint32_t slot) {
    return !(varve_suspects_parts(&compare->suspects, slot) & VARVE_SUSPECT_ROW) ||
           varve_view_entity_at(&compare->before, slot) == varve_view_entity_at(&compare->after, slot);
}

static bool has_suspect_links(const varve_comparison *compare, uint32_t slot) {
    return varve_suspects_parts(&compare->suspects, slot) & VARVE_SUSPECT_LINKS;
}

static bool stays(const varve_comparison *compare, uint32_t slot) {
    const uint32_t parent = varve_view_links(&compare->before, slot).parent;
    return parent && parent == varve_view_links(&compare->after, slot).parent &&
           is_same_entity(compare, slot) && is_same_entity(compare, parent);
}

/* The first sibling that stays from this one on, or 0. Their parent is the same entity on both sides. */
static uint32_t first_staying(const varve_comparison *compare, const varve_view *side, uint32_t slot) {
    while (slot && has_suspect_links(compare, slot) && !stays(compare, slot)) {
        slot = varve_view_links(side, slot).next;
    }
    return slot;
}

static uint32_t next_staying(const varve_comparison *compare, const varve_view *side, uint32_t slot) {
    return first_staying(compare, side, varve_view_links(side, slot).next);
}

static uint32_t first_staying_child(const varve_comparison *compare, const varve_view *side,
                                    uint32_t parent) {
    return first_staying(compare, side, varve_view_links(side, parent).first_child);
}

/* ---- Finding the cuts ---- */

static family *open_family(ordering *order, uint32_t parent) {
    varve_comparison *compare = order->compare;
    family *children = find(&order->family_of, parent);
    if (!children && (children = insert(compare, &order->family_of, parent, sizeof *children))) {
        *children = (family){.next = order->families,
                             .start.next_slots = {first_staying_child(compare, &compare->before, parent),
                                                  first_staying_child(compare, &compare->after, parent)},
                             .cut_count = 1};
        order->families = children;
    }
    return children;
}

static bool check_next_sibling(ordering *order, uint32_t slot) {
    varve_comparison *compare = order->compare;
    if (!stays(compare, slot)) {
        return true;
    }
    const uint32_t before = next_staying(compare, &compare->before, slot);
    const uint32_t after = next_staying(compare, &compare->after, slot);
    if (before == after || find(&order->cut_at, slot)) {
        return true;
    }
    family *children = open_family(order, varve_view_links(&compare->after, slot).parent);
    varve_cut *cut = children ? insert(compare, &order->cut_at, slot, sizeof *cut) : NULL;
    if (!cut) {
        return false;
    }
    *cut = (varve_cut){.next = children->start.next, .next_slots = {before, after}};
    children->start.next = cut;
    children->cut_count++;
    return true;
}

/* Links hold slots, so when another entity has reused a slot, equal links can mean different entities. */
static bool check_takeover(ordering *order, uint32_t slot) {
    varve_comparison *compare = order->compare;
    const varve_links links = varve_view_links(&compare->after, slot);
    bool found = !links.parent || check_next_sibling(order, links.previous);
    for (uint32_t child = links.first_child; found && child;
         child = varve_view_links(&compare->after, child).next) {
        found = varve_suspects_add(&compare->suspects, child, VARVE_SUSPECT_LINKS);
    }
    return found;
}

static bool find_cuts(ordering *order) {
    const varve_comparison *compare = order->compare;
    bool found = true;
    for (varve_suspect_walk suspect = {0}; found && varve_suspects_next(&compare->suspects, &suspect);) {
        const uint32_t slot = suspect.slot;
        if (varve_suspect_parts(&suspect) & VARVE_SUSPECT_LINKS) {
            found =
                is_same_entity(compare, slot) ? check_next_sibling(order, slot) : check_takeover(order, slot);
        }
    }
    return found;
}

/* ---- Walking one family's stretches ---- */

typedef struct stretch_walk {
    varve_stretch *stretches;
    uint32_t count;
    varve_stretch **open;
    uint32_t open_count;
    uint32_t open_length;
} stretch_walk;

/* Begins a stretch after each cut, and tells the cuts which follow them. */
static bool begin_walk(ordering *order, family *children, stretch_walk *walk) {
    varve_comparison *compare = order->compare;
    const uint32_t most = children->cut_count;
    *walk = (stretch_walk){.open_length = 1};
    if (!(walk->stretches = varve_comparison_scratch(compare, most, sizeof *walk->stretches)) ||
        !(walk->open = varve_comparison_scratch(compare, most, sizeof *walk->open)) ||
        !varve_map_reserve(&compare->diff->memory, &order->stretch_at, most, VARVE_DIFF_PURPOSE)) {
        return false;
    }
    for (varve_cut *cut = &children->start; cut; cut = cut->next) {
        const uint32_t first = cut->next_slots[VARVE_BEFORE];
        if (first) {
            varve_stretch *stretch = &walk->stretches[walk->count++];
            assert(walk->count <= most);
            *stretch = (varve_stretch){.first = first, .reached = first, .length = 1};
            walk->open[walk->open_count++] = cut->next_stretches[VARVE_BEFORE] = stretch;
            varve_map_insert(&order->stretch_at, first, stretch);
        }
    }
    for (varve_cut *cut = &children->start; cut; cut = cut->next) {
        const uint32_t first = cut->next_slots[VARVE_AFTER];
        cut->next_stretches[VARVE_AFTER] = first ? find(&order->stretch_at, first) : NULL;
        assert(!first || cut->next_stretches[VARVE_AFTER]); /* every cut has been found */
    }
    return true;
}

/* Takes a stretch one sibling further, or closes it. */
static void step(const ordering *order, varve_stretch *stretch) {
    static const varve_cut end_of_list;
    varve_cut *cut = find(&order->cut_at, stretch->reached);
    if (cut) {
        cut->ends_closed_stretch = true;
        stretch->end = cut;
        return;
    }
    const uint32_t next = next_staying(order->compare, &order->compare->after, stretch->reached);
    if (!next) {
        stretch->end = &end_of_list;
        return;
    }
    stretch->reached = next;
    stretch->length++;
}

/* Steps all open stretches together, until about this many steps are taken or none is open. */
static void walk_on(const ordering *order, stretch_walk *walk, uint64_t steps) {
    for (uint64_t taken = 0; taken < steps && walk->open_count > 0; walk->open_length++) {
        const uint32_t count = walk->open_count;
        walk->open_count = 0;
        for (uint32_t i = 0; i < count; i++) {
            varve_stretch *stretch = walk->open[i];
            step(order, stretch);
            walk->open[walk->open_count] = stretch;
            walk->open_count += !stretch->end;
        }
        taken += count;
    }
}

static bool note_moved(varve_comparison *compare, const varve_stretch *stretch) {
    uint32_t slot = stretch->first;
    while (varve_suspects_add(&compare->suspects, slot, VARVE_SUSPECT_LINKS | VARVE_SUSPECT_REORDERED)) {
        if (slot == stretch->reached) {
            return true;
        }
        slot = next_staying(compare, &compare->after, slot);
    }
    return false;
}

static bool find_moved(ordering *order, family *children) {
    stretch_walk walk;
    varve_stretch **tree =
        varve_comparison_scratch(order->compare, (size_t)children->cut_count + 1, sizeof *tree);
    if (!tree || !begin_walk(order, children, &walk)) {
        return false;
    }
    /* Each try walks twice as far as the last, so that the tries together cost n log n at most. */
    uint64_t steps = walk.count;
    do {
        steps *= 2;
        walk_on(order, &walk, steps);
    } while (
        !varve_stretches_choose(&children->start, walk.open_count ? walk.open_length : UINT32_MAX, tree));

    bool found = true;
    for (uint32_t i = 0; found && i < walk.count; i++) {
        found = !walk.stretches[i].moves || note_moved(order->compare, &walk.stretches[i]);
    }
    return found;
}

bool varve_diff_order(varve_comparison *compare) {
    if (!(compare->suspects.all_parts & VARVE_SUSPECT_LINKS)) {
        return true;
    }
    ordering order = {.compare = compare};
    bool found = find_cuts(&order);
    for (family *children = order.families; found && children; children = children->next) {
        found = find_moved(&order, children);
    }
    varve_map_discard(&compare->diff->memory, &order.family_of);
    varve_map_discard(&compare->diff->memory, &order.cut_at);
    varve_map_discard(&compare->diff->memory, &order.stretch_at);
    return found;
}
