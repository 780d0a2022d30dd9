/* Finding the siblings that moved. An entity stays if it has the same parent on both sides, and only the
 * order of those that stay counts, so one that comes or goes moves no other.
 *
 * That order differs exactly when one that stays is followed by another, which is seen near the suspects.
 * Only then are all the siblings read: the longest sequence that kept its order is taken to have stood
 * still, and the rest to have moved. */
#include "serialize/diff/diff.h"

static bool is_same_entity(const varve_comparison *compare, uint32_t slot) {
    return varve_view_entity_at(&compare->before, slot) == varve_view_entity_at(&compare->after, slot);
}

static bool stays(const varve_comparison *compare, uint32_t slot) {
    const uint32_t parent = varve_view_links(&compare->before, slot).parent;
    return parent && parent == varve_view_links(&compare->after, slot).parent &&
           is_same_entity(compare, slot) && is_same_entity(compare, parent);
}

/* The first sibling that stays from this one on, or 0. */
static uint32_t first_staying(const varve_comparison *compare, const varve_view *side, uint32_t slot) {
    while (slot && !stays(compare, slot)) {
        slot = varve_view_links(side, slot).next;
    }
    return slot;
}

static uint32_t next_staying(const varve_comparison *compare, const varve_view *side, uint32_t slot) {
    return first_staying(compare, side, varve_view_links(side, slot).next);
}

/* ---- One parent's children ---- */

/* In an array in their order before, so that addresses compare as that order does. */
typedef struct sibling {
    struct sibling *earlier; /* in the longest sequence that kept its order and ends here */
    uint32_t slot;
    bool stands_still;
} sibling;

/* Returns the last of the longest sequence. `ends` has the lowest end of a sequence of each length. */
static sibling *find_longest(const varve_comparison *compare, uint32_t first_child, const varve_map *by_slot,
                             sibling **ends) {
    size_t longest = 0;
    for (uint32_t slot = first_staying(compare, &compare->after, first_child); slot;
         slot = next_staying(compare, &compare->after, slot)) {
        sibling *child = varve_map_next(by_slot, slot, &(size_t){0});
        size_t low = 0;
        for (size_t high = longest; low < high;) {
            const size_t middle = low + (high - low) / 2;
            if (ends[middle] < child) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        child->earlier = low ? ends[low - 1] : NULL;
        ends[low] = child;
        longest += low == longest;
    }
    return longest ? ends[longest - 1] : NULL;
}

static bool find_moved(varve_comparison *compare, uint32_t parent) {
    const varve_view *before = &compare->before;
    const uint32_t first = first_staying(compare, before, varve_view_links(before, parent).first_child);
    size_t count = 0;
    for (uint32_t slot = first; slot; slot = next_staying(compare, before, slot)) {
        count++;
    }
    varve_map by_slot = {0};
    sibling *children = varve_comparison_scratch(compare, count, sizeof *children);
    sibling **ends = children ? varve_comparison_scratch(compare, count, sizeof *ends) : NULL;
    if (!ends || !varve_map_reserve(&compare->diff->memory, &by_slot, count, VARVE_DIFF_PURPOSE)) {
        return false;
    }
    uint32_t slot = first;
    for (size_t i = 0; i < count; i++, slot = next_staying(compare, before, slot)) {
        children[i] = (sibling){.slot = slot};
        varve_map_insert(&by_slot, slot, &children[i]);
    }
    for (sibling *child =
             find_longest(compare, varve_view_links(&compare->after, parent).first_child, &by_slot, ends);
         child; child = child->earlier) {
        child->stands_still = true;
    }
    varve_map_discard(&compare->diff->memory, &by_slot);
    bool found = true;
    for (size_t i = 0; found && i < count; i++) {
        found = children[i].stands_still || (varve_slots_add(&compare->reordered, children[i].slot) &&
                                             varve_slots_add(&compare->suspects, children[i].slot));
    }
    return found;
}

/* ---- Near the suspects ---- */

static bool check_follower(varve_comparison *compare, varve_slots *parents, uint32_t slot) {
    return !stays(compare, slot) ||
           next_staying(compare, &compare->before, slot) == next_staying(compare, &compare->after, slot) ||
           varve_slots_add(parents, varve_view_links(&compare->after, slot).parent);
}

/* Links hold slots, so where another entity has taken a slot over, they may differ in meaning alone. */
static bool check_takeover(varve_comparison *compare, varve_slots *parents, uint32_t slot) {
    const varve_links links = varve_view_links(&compare->after, slot);
    bool found = check_follower(compare, parents, links.previous);
    for (uint32_t child = links.first_child; found && child;
         child = varve_view_links(&compare->after, child).next) {
        found = varve_slots_add(&compare->suspects, child);
    }
    return found;
}

bool varve_diff_order(varve_comparison *compare) {
    varve_slots parents = compare->reordered; /* which is still empty */
    bool found = true;
    for (uint32_t slot = 0; found && (slot = varve_slots_next(&compare->suspects, slot));) {
        const varve_links links = varve_view_links(&compare->after, slot);
        if (!links.parent && !links.first_child) {
            continue;
        }
        if (!is_same_entity(compare, slot)) {
            found = check_takeover(compare, &parents, slot);
        } else {
            found = check_follower(compare, &parents, stays(compare, slot) ? slot : links.previous);
        }
    }
    for (uint32_t parent = 0; found && (parent = varve_slots_next(&parents, parent));) {
        found = find_moved(compare, parent);
    }
    return found;
}
