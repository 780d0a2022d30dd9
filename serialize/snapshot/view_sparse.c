/* The sparse sets of a view. */
#include "serialize/snapshot/sparse_part.h"
#include "serialize/snapshot/view.h"

#include <stdlib.h>

/* ---- Listing ---- */

typedef struct set_list {
    const varve_view *view;
    varve_view_sets *sets; /* its items are NULL while they are only counted */
} set_list;

static void list_set(const set_list *list, varve_view_set set) {
    if (list->sets->items) {
        list->sets->items[list->sets->count] = set;
    }
    list->sets->count++;
}

static bool list_saved(uint64_t id, const varve_node *saved, const varve_node *none, void *user) {
    const set_list *list = user;
    (void)id, (void)none;
    list_set(list, (varve_view_set){varve_saved_type(saved), list->view, saved, NULL});
    return true;
}

static void list_all(set_list list) {
    const varve_view *view = list.view;
    list.sets->count = 0;
    if (!view->world) {
        varve_trees_compare(varve_snapshot_tree(view->saved, VARVE_PART_SPARSE), NULL, list_saved, &list);
        return;
    }
    for (size_t i = 0; i < view->world->storage.sparse_sets.count; i++) {
        const varve_sparse_set *live = view->world->storage.sparse_sets.items[i];
        if (live->count > 0 && !varve_type_is_local(live->type)) {
            list_set(&list, (varve_view_set){live->type, view,
                                             varve_snapshot_sparse_at(view->saved, live->type->id), live});
        }
    }
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const varve_view_set *)left)->type->desc.name,
                  ((const varve_view_set *)right)->type->desc.name);
}

bool varve_view_list_sets(const varve_view *view, varve_memory *memory, varve_arena *arena,
                          varve_view_sets *sets) {
    *sets = (varve_view_sets){0};
    list_all((set_list){view, sets});
    if (sets->count == 0) {
        return true;
    }
    if (!(sets->items = varve_arena_array(memory, arena, sets->count, sizeof *sets->items, VARVE_PLAIN_ALIGN,
                                          "a list of sparse components"))) {
        return false;
    }
    list_all((set_list){view, sets});
    qsort(sets->items, sets->count, sizeof *sets->items, by_name);
    return true;
}

/* ---- Reading ---- */

uint64_t varve_view_word(const varve_view_set *set, uint32_t number) {
    return set->live ? varve_sparse_word(set->live, number)
                     : varve_saved_present(varve_saved_word_at(set->saved, number));
}

varve_entity varve_view_holder(const varve_view_set *set, uint32_t slot) {
    if (set->live) {
        return varve_entity_at(set->view->world, slot);
    }
    const varve_saved_word *word = varve_saved_word_at(set->saved, slot / 64);
    return word->entities[varve_saved_rank(word, slot)];
}

const char *varve_view_sparse_value(const varve_view_set *set, varve_entity entity) {
    if (set->live) {
        return varve_is_alive(set->view->world, entity) ? varve_sparse_set_find(set->live, entity) : NULL;
    }
    return set->saved ? varve_saved_sparse_value(set->view->saved, set->saved, entity) : NULL;
}

/* ---- Comparing ---- */

bool varve_views_may_differ_in_sets(const varve_view *view, const varve_view *other) {
    const varve_world *world = view->world ? view->world : other->world;
    return varve_snapshot_tree(view->saved, VARVE_PART_SPARSE) !=
               varve_snapshot_tree(other->saved, VARVE_PART_SPARSE) ||
           (world &&
            varve_dirty_set_next(&world->storage.dirty.sparse, VARVE_FOR_SNAPSHOT, 0) != VARVE_NO_NUMBER);
}

typedef struct word_walk {
    varve_number_visitor *visit;
    void *user;
} word_walk;

static bool visit_word(uint64_t number, const varve_node *word, const varve_node *other, void *user) {
    const word_walk *walk = user;
    (void)word, (void)other;
    return walk->visit((uint32_t)number, walk->user);
}

static bool each_live_word(const varve_sparse_set *live, varve_number_visitor *visit, void *user) {
    for (uint32_t slot = 0; (slot = varve_sparse_next_slot(live, slot)); slot |= 63) {
        if (!visit(slot / 64, user)) {
            return false;
        }
    }
    return true;
}

bool varve_sets_each_unshared(const varve_view_set *set, const varve_view_set *other,
                              varve_number_visitor *visit, void *user) {
    const varve_sparse_set *live = set->live ? set->live : other->live;
    if (live && !(set->type && other->type)) {
        return each_live_word(live, visit, user);
    }
    if (live) {
        VARVE_FOR_EACH_DIRTY(number, &live->dirty, VARVE_FOR_SNAPSHOT) {
            if (!visit(number, user)) {
                return false;
            }
        }
    }
    return varve_trees_compare(varve_saved_boxes(set->saved), varve_saved_boxes(other->saved), visit_word,
                               &(word_walk){visit, user});
}
