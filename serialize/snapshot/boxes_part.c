/* Resources, and the values of boxed types, as a part of a snapshot. boxes_restore.c restores them. */
#include "serialize/snapshot/restore.h"
#include "serialize/snapshot/sparse_part.h"
#include "storage/base/require.h"
#include "storage/rows.h"

/* ---- Saving ---- */

static size_t resource_bytes(const varve_node *saved) {
    return saved && varve_tree_get(varve_saved_boxes(saved), 0) ? varve_saved_type(saved)->desc.size : 0;
}

bool varve_draft_put_box(const varve_draft *draft, const varve_type *type, uint32_t slot, varve_node *box) {
    varve_node **types = &draft->snapshot->trees[VARVE_PART_BOXES];
    const size_t old_bytes = resource_bytes(varve_tree_get(*types, type->id));
    const bool is_put = varve_saved_type_put(draft->store, types, type, slot, box);
    draft->snapshot->stats.data_bytes += resource_bytes(varve_tree_get(*types, type->id)) - old_bytes;
    return is_put;
}

bool varve_draft_save_value(const varve_draft *draft, const varve_live_value *live) {
    const varve_type *type = live->type;
    if (varve_type_is_move_only(type)) {
        varve_report(varve_world_host(draft->world), VARVE_ERR_ARGUMENT,
                     "cannot take a snapshot: component '%s' has a destroy hook and no copy hook",
                     type->desc.name);
        return false;
    }
    const uint32_t slot = varve_slot(live->entity);
    varve_node *old = varve_snapshot_box(draft->base, type, slot);
    varve_node *box = varve_box_save(draft->store, live, old, &draft->snapshot->stats.copied_bytes);
    draft->store->has_paged_values |= box && varve_box_of(box)->is_paged;
    return box && (box == old || varve_draft_put_box(draft, type, slot, box));
}

static bool save_value(const varve_value_site *site, void *draft) {
    return varve_draft_save_value(draft, &site->live);
}

/* A slot that has a value of the type again keeps its box, for the next to share with. */
static bool drop_if_gone(const varve_draft *draft, const varve_type *type, uint32_t slot) {
    varve_value_site site;
    return (varve_find_live_value(draft->world, type->id, slot, &site) && site.live.type == type) ||
           !varve_snapshot_box(draft->snapshot, type, slot) || varve_draft_put_box(draft, type, slot, NULL);
}

/* The saved handles of rows that were vacated. They wait here so that they, and then their records, are
 * fetched side by side. */
typedef struct vacated_rows {
    const varve_draft *draft;
    const varve_archetype *archetype; /* of the chunk at hand */
    bool has_failed;
    size_t count;
    struct {
        const varve_entity *entity;
        const varve_archetype *archetype;
    } rows[4 * VARVE_MISS_BATCH];
} vacated_rows;

/* Most rows were vacated by a move, or have a successor with the same components. */
static void drop_batch(vacated_rows *work) {
    const varve_storage *storage = &work->draft->world->storage;
    const varve_chunk *chunks[sizeof work->rows / sizeof *work->rows];
    for (size_t i = 0; i < work->count; i++) {
        const uint32_t slot = varve_slot(*work->rows[i].entity);
        const bool has_page = slot >> VARVE_PAGE_SLOT_BITS < storage->head.page_count;
        chunks[i] =
            varve_chunk_at(storage, has_page ? varve_index_record(&storage->head, slot)->location : 0);
    }
    for (size_t i = 0; i < work->count; i++) {
        const varve_archetype *archetype = work->rows[i].archetype;
        if (chunks[i]->block && varve_table_of(chunks[i]) == archetype->table) {
            continue;
        }
        for (uint32_t column = archetype->boxes_first; column < archetype->boxes_end; column++) {
            if (archetype->types[column]->is_boxed) {
                work->has_failed = work->has_failed || !drop_if_gone(work->draft, archetype->types[column],
                                                                     varve_slot(*work->rows[i].entity));
            }
        }
    }
    work->count = 0;
}

static void add_vacated(uint32_t first, uint32_t end, const char *handles, void *user) {
    vacated_rows *work = user;
    for (uint32_t i = 0; i < end - first; i++) {
        varve_prefetch(work->rows[work->count].entity = (const varve_entity *)(const void *)handles + i);
        work->rows[work->count].archetype = work->archetype;
        if (++work->count == sizeof work->rows / sizeof *work->rows) {
            drop_batch(work);
        }
    }
}

/* A value that has gone was in a row that has been vacated. */
static bool drop_from_chunks(const varve_draft *draft) {
    const varve_storage *storage = &draft->world->storage;
    vacated_rows work; /* not zeroed: its list is long */
    work.draft = draft;
    work.has_failed = false;
    work.count = 0;
    varve_chunk_walk walk;
    varve_walk_chunks(&walk, storage, VARVE_FOR_SNAPSHOT, draft->base);
    for (const varve_walked_chunk *at; !work.has_failed && (at = varve_chunk_walk_next(&walk));) {
        const varve_layer *old = at->layer;
        if (old && varve_layer_archetype(old)->boxes_end > 0 &&
            !varve_has_same_rows(storage, at->number, old)) {
            varve_row_set vacated;
            work.archetype = varve_layer_archetype(old);
            varve_find_moved_rows(storage, at->number, old, old->row_count, &vacated);
            varve_layer_read(old, 0, &vacated, add_vacated, &work);
        }
    }
    drop_batch(&work);
    return !work.has_failed;
}

typedef struct dropping {
    const varve_draft *draft;
    const varve_type *type; /* of the sparse set at hand */
} dropping;

/* A sparse value that has gone was in a word that is dirty. */
static bool drop_from_word(uint64_t number, const varve_node *old, const varve_node *none, void *user) {
    const dropping *work = user;
    bool dropped = true;
    (void)none;
    for (uint64_t left = varve_saved_present((const varve_saved_word *)old); dropped && left;) {
        dropped = drop_if_gone(work->draft, work->type, varve_take_slot(&left, (uint32_t)number));
    }
    return dropped;
}

static bool drop_from_set(const varve_draft *draft, uint32_t id) {
    const varve_node *saved = varve_snapshot_sparse_at(draft->base, id);
    const varve_sparse_set *sparse = varve_simulated_set(&draft->world->storage, id);
    dropping work = {.draft = draft, .type = saved ? varve_saved_type(saved) : NULL};
    if (!saved || !work.type->is_boxed) {
        return true;
    }
    if (!sparse) {
        return varve_trees_compare(varve_saved_boxes(saved), NULL, drop_from_word, &work);
    }
    VARVE_FOR_EACH_DIRTY(number, &sparse->dirty, VARVE_FOR_SNAPSHOT) {
        if (!drop_from_word(number, (const varve_node *)varve_saved_word_at(saved, number), NULL, &work)) {
            return false;
        }
    }
    return true;
}

static bool save(const varve_draft *draft) {
    varve_dirty *dirty = &draft->world->storage.dirty;
    const varve_node *types = varve_snapshot_tree(draft->base, VARVE_PART_BOXES);
    bool saved = !types || drop_from_chunks(draft);
    VARVE_FOR_EACH_DIRTY(id, &dirty->resources, VARVE_FOR_SNAPSHOT) {
        const varve_node *old = varve_tree_get(types, id);
        saved = saved && (!old || drop_if_gone(draft, varve_saved_type(old), 0));
    }
    VARVE_FOR_EACH_DIRTY(id, &dirty->sparse, VARVE_FOR_SNAPSHOT) {
        saved = saved && drop_from_set(draft, id);
    }
    varve_range_log_sort(&dirty->snapshot_ranges);
    return saved && varve_each_dirty_value(draft->world, draft->base, save_value, (void *)draft);
}

static void mark_saved(varve_world *world) {
    varve_storage *storage = &world->storage;
    VARVE_FOR_EACH_DIRTY(id, &storage->dirty.resources, VARVE_FOR_SNAPSHOT) {
        if (id < world->resources.count) {
            world->resources.items[id].dirty.snapshot = 0;
        }
    }
    varve_dirty_set_clear(&storage->dirty.resources, VARVE_FOR_SNAPSHOT);
    varve_range_log_clear(&storage->memory, &storage->dirty.snapshot_ranges,
                          varve_store_of(world)->has_paged_values);
}

/* ---- Comparing ---- */

typedef struct rebasing {
    varve_world *world;
    varve_value_site site;
    varve_range range; /* the next to log */
    const varve_node *box;
    const varve_node *next;
} rebasing;

static bool log_page(uint64_t page, const varve_node *leaf, const varve_node *next_leaf, void *user) {
    rebasing *work = user;
    (void)leaf, (void)next_leaf;
    work->range.offset = (size_t)page * work->range.size;
    return varve_range_log_add(&work->world->storage.dirty.snapshot_ranges, work->range);
}

static bool log_part(const varve_box_part *part, void *user) {
    rebasing *work = user;
    work->range.list = part->list;
    work->range.size = varve_items_per_page(&part->live) * part->live.size;
    return varve_trees_compare(varve_children(work->box)[part->index],
                               varve_children(work->next)[part->index], log_page, work);
}

/* Logs the pages in which two boxes differ. False if they are not of that kind, or the log is full. */
static bool log_difference(rebasing *work) {
    const varve_live_value *live = &work->site.live;
    for (int i = 0; i < 2; i++) {
        const varve_node *box = i ? work->next : work->box;
        if (!box || !varve_box_of(box)->is_paged || varve_box_of(box)->type != live->type ||
            varve_box_of(box)->entity != live->entity) {
            return false;
        }
    }
    /* An empty range has the value looked at, should only its small parts differ. */
    work->range = (varve_range){.id = live->type->id, .slot = varve_slot(live->entity)};
    return varve_range_log_add(&work->world->storage.dirty.snapshot_ranges, work->range) &&
           varve_value_each_part(live, log_part, work);
}

static bool may_be_logged(const varve_world *world, uint64_t id) {
    return world->storage.dirty.logged_ids >> id % 64 & 1;
}

/* Where the two sides have different entities, or one has none, their chunks or sparse words differ too, and
 * make the value dirty. So only a `logged` bit would need clearing. */
static bool rebase_box(uint64_t slot, const varve_node *box, const varve_node *next, void *user) {
    rebasing work = {.world = user, .box = box, .next = next};
    varve_storage *storage = &work.world->storage;
    const uint32_t id = varve_box_of(box ? box : next)->type->id;
    if (slot == 0) {
        varve_dirty_set_add(&storage->dirty.resources, VARVE_FOR_SNAPSHOT, id);
    } else if ((!box || !next || varve_box_of(box)->entity != varve_box_of(next)->entity) &&
               !may_be_logged(work.world, id)) {
        return true;
    }
    if (!varve_find_live_value(work.world, id, (uint32_t)slot, &work.site)) {
        return true;
    }
    varve_row_ticks *ticks = work.site.ticks;
    if (!log_difference(&work)) {
        varve_site_mark_dirty(work.world, &work.site);
    } else if (ticks && ticks->written <= storage->dirty.snapshot_tick) {
        ticks->logged |= VARVE_LOGGED_FOR_SNAPSHOT;
        storage->dirty.logged_ids |= (uint64_t)1 << id % 64;
    }
    return true;
}

static bool rebase_type(uint64_t id, const varve_node *saved, const varve_node *next, void *world) {
    const varve_node *boxes = varve_saved_boxes(saved), *next_boxes = varve_saved_boxes(next);
    if (saved && (next || may_be_logged(world, id))) {
        return varve_trees_compare(boxes, next_boxes, rebase_box, world);
    }
    /* Where one side has no value of the type, the chunks or sparse words differ too, and make every such row
     * dirty. None of those has a `logged` bit to clear. */
    const varve_node *resource = varve_tree_get(boxes, 0), *next_resource = varve_tree_get(next_boxes, 0);
    return resource == next_resource || rebase_box(0, resource, next_resource, world);
}

static void rebase(varve_world *world, const varve_node *tree, const varve_node *next) {
    varve_trees_compare(tree, next, rebase_type, world);
}

/* ---- Validating ---- */

static VARVE_COLD const char *check_value(const varve_world *world, const varve_snapshot *base,
                                          const varve_value_site *site, const varve_type **type) {
    const varve_live_value *live = &site->live;
    const varve_range_log *log = &world->storage.dirty.snapshot_ranges;
    if (varve_site_is_dirty(world, base, site) ||
        varve_range_log_has(log, live->type->id, varve_slot(live->entity))) {
        return NULL;
    }
    const varve_node *box = varve_snapshot_box(base, live->type, varve_slot(live->entity));
    VARVE_REQUIRE(box && varve_box_of(box)->entity == live->entity);
    *type = live->type;
    VARVE_REQUIRE(varve_box_is_identical(box, live->data));
    *type = NULL;
    return NULL;
}

static VARVE_COLD bool check_owner(uint64_t slot, const varve_node *box, const varve_node *none, void *base) {
    const varve_box *info = varve_box_of(box);
    const varve_layer *layer =
        varve_snapshot_chunk(base, varve_snapshot_locate(base, info->entity) >> VARVE_ROW_BITS);
    (void)none;
    const varve_saved_word *word =
        varve_saved_word_at(varve_snapshot_sparse_at(base, info->type->id), (uint32_t)slot / 64);
    return slot == varve_slot(info->entity) &&
           (slot == 0 || (varve_saved_present(word) >> slot % 64 & 1) ||
            (layer && varve_archetype_column(varve_layer_archetype(layer), info->type->desc.name)));
}

static VARVE_COLD bool check_owners(uint64_t id, const varve_node *saved, const varve_node *none,
                                    void *base) {
    (void)id, (void)none;
    return varve_saved_boxes(saved) && varve_trees_compare(varve_saved_boxes(saved), NULL, check_owner, base);
}

static VARVE_COLD const char *check(const varve_world *world, const varve_snapshot *base,
                                    const varve_type **type) {
    const varve_storage *storage = &world->storage;
    const char *broken = NULL;
    varve_value_site site;
    for (uint32_t id = 1; id < storage->registry.count; id++) {
        const varve_registration *registration = &storage->registry.items[id];
        if (!broken && varve_find_live_value(world, id, 0, &site)) {
            broken = check_value(world, base, &site, type);
        }
        for (uint32_t slot = 0; !broken && registration->sparse &&
                                (slot = varve_sparse_next_slot(registration->sparse, slot));) {
            broken =
                varve_find_live_value(world, id, slot, &site) ? check_value(world, base, &site, type) : NULL;
        }
        for (size_t i = 0;
             registration->type && registration->type->is_boxed && i < registration->tables.count; i++) {
            const varve_table *table = varve_table_list_read(&registration->tables)[i];
            for (uint32_t row = 0; !broken && row < table->rows.count; row++) {
                varve_find_live_value(world, id, varve_slot(varve_table_entity(table, row)), &site);
                broken = check_value(world, base, &site, type);
            }
        }
    }
    VARVE_REQUIRE(
        broken || (base && base->is_partial) ||
        varve_trees_compare(varve_snapshot_tree(base, VARVE_PART_BOXES), NULL, check_owners, (void *)base));
    return broken;
}

const varve_part varve_boxes_part = {.save = save,
                                     .mark_saved = mark_saved,
                                     .rebase = rebase,
                                     .check = check,
                                     .match = varve_boxes_match,
                                     .reserve = varve_boxes_reserve,
                                     .cancel = varve_boxes_cancel,
                                     .commit = varve_boxes_commit};
