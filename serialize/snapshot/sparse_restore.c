/* Restoring sparse sets: each dirty word is compared with the saved one, slot by slot. A boxed value that its
 * entity keeps has been edited by the boxes' part. */
#include "core/world/lifecycle.h"
#include "serialize/snapshot/restore.h"
#include "serialize/snapshot/sparse_part.h"

/* The copy of a boxed value that is coming back. They are listed in the order in which they are met. */
typedef struct varve_sparse_copy {
    struct varve_sparse_copy *next;
    const varve_type *type;
    char *value;
} varve_sparse_copy;

/* ---- What differs ---- */

typedef struct change_walk {
    varve_restore *restore;
    varve_sparse_change_visitor *visit;
    void *user;
} change_walk;

static bool each_in_word(const change_walk *walk, varve_sparse_set *sparse, const varve_node *saved,
                         uint32_t number) {
    const varve_type *type = sparse->type;
    const varve_saved_word *word = varve_saved_word_at(saved, number);
    const uint64_t now = varve_sparse_word(sparse, number), then = varve_saved_present(word);
    const char *values = word && !type->is_boxed ? varve_saved_values(word, type) : NULL;
    size_t rank = 0;
    for (uint64_t left = now | then; left;) {
        const uint32_t slot = varve_take_slot(&left, number);
        varve_sparse_change change = {.set = sparse};
        change.leaving = now >> slot % 64 & 1 ? varve_entity_at(walk->restore->world, slot) : 0;
        if (then >> slot % 64 & 1) {
            change.coming = word->entities[rank];
            change.value = values ? values + rank * type->desc.size : NULL;
            rank++;
        }
        if (change.leaving == change.coming &&
            (change.value
                 ? memcmp(varve_sparse_set_find(sparse, change.leaving), change.value, type->desc.size) == 0
                 : walk->restore->base != NULL)) {
            continue;
        }
        if (change.coming && type->is_boxed) {
            change.box = varve_snapshot_box(walk->restore->snapshot, varve_saved_type(saved), slot);
        }
        if (!walk->visit(&change, walk->user)) {
            return false;
        }
    }
    return true;
}

static const varve_node *saved_like(const varve_restore *restore, const varve_type *type) {
    return restore->base ? varve_snapshot_sparse_at(restore->base, type->id)
                         : varve_snapshot_sparse_named(restore->snapshot, type->desc.name);
}

bool varve_each_sparse_change(varve_restore *restore, varve_sparse_change_visitor *visit, void *user) {
    const change_walk walk = {restore, visit, user};
    varve_storage *storage = &restore->world->storage;
    const bool is_any_dirty =
        varve_dirty_set_next(&storage->dirty.sparse, VARVE_FOR_SNAPSHOT, 0) != VARVE_NO_NUMBER;
    for (size_t i = 0; is_any_dirty && i < storage->sparse_sets.count; i++) {
        varve_sparse_set *sparse = storage->sparse_sets.items[i];
        if (varve_type_is_local(sparse->type) ||
            !varve_dirty_set_has(&storage->dirty.sparse, VARVE_FOR_SNAPSHOT, sparse->type->id)) {
            continue;
        }
        const varve_node *saved = saved_like(restore, sparse->type);
        VARVE_FOR_EACH_DIRTY(number, &sparse->dirty, VARVE_FOR_SNAPSHOT) {
            if (!each_in_word(&walk, sparse, saved, number)) {
                return false;
            }
        }
    }
    return true;
}

/* ---- Planning ---- */

static bool match_type(uint64_t id, const varve_node *saved, const varve_node *none, void *restore) {
    (void)id, (void)none;
    return !saved || varve_restore_match(restore, varve_saved_type(saved));
}

bool varve_sparse_match(varve_restore *restore) {
    if (!restore->base) {
        return varve_trees_compare(restore->snapshot->trees[VARVE_PART_SPARSE], NULL, match_type, restore);
    }
    VARVE_FOR_EACH_DIRTY(id, &restore->world->storage.dirty.sparse, VARVE_FOR_SNAPSHOT) {
        if (!match_type(id, varve_snapshot_sparse_at(restore->base, id), NULL, restore)) {
            return false;
        }
    }
    return true;
}

typedef struct planner {
    varve_restore *restore;
    varve_sparse_set *set; /* the one at hand */
    size_t coming;         /* how many values that set is to gain, so far */
    varve_sparse_copy **tail;
} planner;

static bool open_word(uint64_t number, const varve_node *word, const varve_node *none, void *user) {
    const planner *work = user;
    (void)word, (void)none;
    if (!varve_sparse_set_reserve_page(&work->restore->world->storage, work->set,
                                       (uint32_t)number / VARVE_SPARSE_PAGE_WORDS)) {
        return false;
    }
    varve_dirty_set_add(&work->set->dirty, VARVE_FOR_SNAPSHOT, (uint32_t)number);
    return true;
}

/* Marks all that a foreign snapshot has of a type as dirty. All that the world has is so already. */
static bool open_type(uint64_t id, const varve_node *saved, const varve_node *none, void *user) {
    planner *work = user;
    varve_storage *storage = &work->restore->world->storage;
    (void)id, (void)none;
    work->set = varve_simulated_set(storage, varve_restore_type(work->restore, varve_saved_type(saved))->id);
    assert(work->set);
    varve_dirty_set_add(&storage->dirty.sparse, VARVE_FOR_SNAPSHOT, work->set->type->id);
    return varve_trees_compare(varve_saved_boxes(saved), NULL, open_word, work);
}

static bool copy_aside(planner *work, const varve_sparse_change *change) {
    const varve_type *type = change->set->type;
    varve_sparse_copy *copy = varve_world_scratch(work->restore->world, 1, sizeof *copy);
    char *value = copy ? varve_restore_take(work->restore, type->desc.size, type->desc.align) : NULL;
    if (!value || !varve_restore_copy_box(work->restore, type, change->box, value)) {
        return false;
    }
    *copy = (varve_sparse_copy){NULL, type, value};
    *work->tail = copy;
    work->tail = &copy->next;
    return true;
}

static bool reserve_coming(const planner *work) {
    return work->coming == 0 ||
           varve_sparse_set_reserve(&work->restore->world->storage, work->set, work->coming);
}

static bool plan_change(const varve_sparse_change *change, void *user) {
    planner *work = user;
    if (change->set != work->set) {
        if (!reserve_coming(work)) {
            return false;
        }
        work->set = change->set;
        work->coming = 0;
    }
    work->coming += !change->leaving;
    return (change->leaving ||
            varve_sparse_set_reserve_page(&work->restore->world->storage, change->set,
                                          varve_slot(change->coming) >> VARVE_PAGE_SLOT_BITS)) &&
           (!change->box || copy_aside(work, change));
}

bool varve_sparse_reserve(varve_restore *restore) {
    planner work = {.restore = restore, .tail = &restore->sparse_copies};
    return (restore->base ||
            varve_trees_compare(restore->snapshot->trees[VARVE_PART_SPARSE], NULL, open_type, &work)) &&
           varve_each_sparse_change(restore, plan_change, &work) && reserve_coming(&work);
}

void varve_sparse_cancel(varve_restore *restore) {
    for (const varve_sparse_copy *copy = restore->sparse_copies; copy; copy = copy->next) {
        varve_type_destroy(varve_world_host(restore->world), copy->type, copy->value, 1);
    }
}

/* ---- Committing ---- */

static bool commit_change(const varve_sparse_change *change, void *user) {
    varve_restore *restore = user;
    varve_storage *storage = &restore->world->storage;
    const varve_type *type = change->set->type;
    const char *value = change->value;
    if (change->box) {
        assert(restore->sparse_copies && restore->sparse_copies->type == type);
        value = restore->sparse_copies->value;
        restore->sparse_copies = restore->sparse_copies->next;
    }
    if (type->is_switch && !change->coming) {
        varve_switch_on(restore->world, change->leaving, type);
        return true;
    }
    if (change->leaving) {
        varve_type_destroy(&storage->host, type, varve_sparse_set_find(change->set, change->leaving), 1);
    }
    if (change->leaving == change->coming) {
        assert(value);
        varve_type_relocate(type, varve_sparse_set_write(storage, change->set, varve_slot(change->coming)),
                            value, 1);
        storage->head.ticks[type->id].run_written = storage->head.tick;
        return true;
    }
    if (change->leaving) {
        varve_sparse_set_remove(storage, change->set, change->leaving);
    }
    if (change->coming) {
        varve_sparse_set_insert(storage, change->set, change->coming, value);
    }
    return true;
}

/* The words are compared afresh, so this also reverts what observers have written or switched since the plan.
 */
void varve_sparse_commit(varve_restore *restore) {
    varve_each_sparse_change(restore, commit_change, restore);
    assert(!restore->sparse_copies);
}
