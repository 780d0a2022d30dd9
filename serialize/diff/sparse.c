/* Sparse components in a diff: finding the slots in which they may differ, and listing how they do. */
#include "core/world/id_types.h"
#include "serialize/diff/diff.h"

/* ---- Pairing the two sides' sets ---- */

static const varve_type *type_at(const varve_view_sets *sets, size_t index) {
    return index < sets->count ? sets->items[index].type : NULL;
}

bool varve_diff_pair_sets(varve_comparison *compare) {
    varve_memory *memory = &compare->diff->memory;
    varve_view_sets before, after;
    if (compare->sets) {
        return true;
    }
    if (!varve_view_list_sets(&compare->before, memory, &compare->scratch, &before) ||
        !varve_view_list_sets(&compare->after, memory, &compare->scratch, &after)) {
        return false;
    }
    if (before.count + after.count == 0) {
        return true;
    }
    if (!(compare->sets =
              varve_comparison_scratch(compare, before.count + after.count, sizeof *compare->sets))) {
        return false;
    }
    for (size_t old = 0, next = 0; old < before.count || next < after.count;) {
        const int order = varve_diff_type_order(type_at(&before, old), type_at(&after, next));
        varve_set_pair pair = {0};
        if (order <= 0) {
            pair.before = before.items[old++];
        }
        if (order >= 0) {
            pair.after = after.items[next++];
        }
        pair.type = order >= 0 ? pair.after.type : pair.before.type;
        if (varve_diff_filter_passes(&compare->filter, pair.type)) {
            compare->sets[compare->set_count++] = pair;
        }
    }
    return true;
}

/* ---- Searching ---- */

typedef struct set_search {
    varve_comparison *compare;
    const varve_set_pair *pair;
} set_search;

/* `was` and `is` say whether each side has a value in the slot. Boxed values that both have are left to the
 * search of the boxes. */
static bool search_slot(const set_search *search, uint32_t slot, bool was, bool is) {
    varve_comparison *compare = search->compare;
    const varve_set_pair *pair = search->pair;
    const varve_entity before =
        was ? varve_view_holder(&pair->before, slot) : varve_view_entity_at(&compare->before, slot);
    const varve_entity after =
        is ? varve_view_holder(&pair->after, slot) : varve_view_entity_at(&compare->after, slot);
    if (before != after) {
        return varve_suspects_add(&compare->suspects, slot, VARVE_SUSPECT_ALL);
    }
    if (varve_type_is_id(pair->type)) {
        return true;
    }
    if (was && is &&
        (pair->type->is_boxed || !varve_diff_compares(pair->type) ||
         memcmp(varve_view_sparse_value(&pair->before, before), varve_view_sparse_value(&pair->after, after),
                pair->type->desc.size) == 0)) {
        return true;
    }
    return varve_suspects_add_finding(&compare->suspects,
                                      &(varve_finding){.entity = after, .type = pair->type});
}

static bool search_word(uint32_t number, void *user) {
    const set_search *search = user;
    const uint64_t before = varve_view_word(&search->pair->before, number);
    const uint64_t after = varve_view_word(&search->pair->after, number);
    bool found = true;
    for (uint64_t left = before | after; found && left;) {
        const uint32_t slot = varve_take_slot(&left, number);
        found = search_slot(search, slot, before >> slot % 64 & 1, after >> slot % 64 & 1);
    }
    return found;
}

bool varve_diff_search_sets(varve_comparison *compare) {
    /* An entity whose row moved has all its components listed, so that needs the sets too. */
    if (!varve_views_may_differ_in_sets(&compare->before, &compare->after) &&
        !(compare->suspects.all_parts & VARVE_SUSPECT_ROW)) {
        return true;
    }
    bool found = varve_diff_pair_sets(compare);
    for (size_t i = 0; found && i < compare->set_count; i++) {
        const varve_set_pair *pair = &compare->sets[i];
        found =
            (!pair->before.type || varve_comparison_meet(compare, pair->before.type)) &&
            (!pair->after.type || varve_comparison_meet(compare, pair->after.type)) &&
            varve_sets_each_unshared(&pair->before, &pair->after, search_word, &(set_search){compare, pair});
    }
    return found;
}

/* ---- Listing ---- */

static bool holds(const varve_view_set *set, varve_entity entity) {
    const uint32_t slot = varve_slot(entity);
    return (varve_view_word(set, slot / 64) >> slot % 64 & 1) && varve_view_holder(set, slot) == entity;
}

bool varve_diff_sets_hold(const varve_comparison *compare, varve_entity entity) {
    for (size_t i = 0; i < compare->set_count; i++) {
        const varve_set_pair *pair = &compare->sets[i];
        if (holds(&pair->before, entity) || holds(&pair->after, entity)) {
            return true;
        }
    }
    return false;
}

const varve_set_pair *varve_diff_find_sets(const varve_comparison *compare, const varve_type *type) {
    size_t low = 0;
    for (size_t high = compare->set_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (varve_diff_type_order(compare->sets[middle].type, type) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < compare->set_count && varve_diff_type_order(compare->sets[low].type, type) == 0
               ? &compare->sets[low]
               : NULL;
}

static varve_view_box box_in(const varve_view_set *set, varve_entity entity) {
    return set->type ? varve_view_box_by_id(set->view, set->type->id, entity) : (varve_view_box){0};
}

bool varve_diff_list_sparse(varve_comparison *compare, const varve_set_pair *pair, varve_entity entity) {
    /* An id comes and goes with its entity, but is no change to one that lives on. */
    if (varve_type_is_id(pair->type) && varve_view_entity_at(&compare->before, varve_slot(entity)) ==
                                            varve_view_entity_at(&compare->after, varve_slot(entity))) {
        return true;
    }
    if (pair->type->is_boxed) {
        const varve_view_box before = box_in(&pair->before, entity), after = box_in(&pair->after, entity);
        return varve_diff_list_boxes(compare, entity, &before, &after);
    }
    const char *before = varve_view_sparse_value(&pair->before, entity);
    const char *after = varve_view_sparse_value(&pair->after, entity);
    return (!before && !after) || varve_diff_list_value(compare, entity, pair->type, before, after);
}
