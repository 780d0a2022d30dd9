#include "serialize/snapshot/head_start.h"

#include "core/frame/thread.h"
#include "serialize/snapshot/part.h"
#include "serialize/snapshot/site.h"
#include "serialize/snapshot/sparse_part.h"

enum {
    INDEX_STAGE,
    CHUNK_STAGE,
    FIRST_SPARSE_STAGE
};

static uint32_t stage_count(const varve_world *world) {
    return FIRST_SPARSE_STAGE + (uint32_t)world->storage.registry.count;
}

static varve_sparse_set *set_of(varve_storage *storage, uint32_t stage) {
    return varve_simulated_set(storage, stage - FIRST_SPARSE_STAGE);
}

/* NULL if the stage has no pieces. */
static varve_dirty_set *dirty_pieces(varve_storage *storage, uint32_t stage) {
    if (stage < FIRST_SPARSE_STAGE) {
        return stage == INDEX_STAGE ? &storage->dirty.pages : &storage->dirty.chunks;
    }
    varve_sparse_set *sparse = set_of(storage, stage);
    return sparse ? &sparse->dirty : NULL;
}

static uint32_t next_piece(varve_storage *storage, uint32_t stage, uint32_t from) {
    const varve_dirty_set *pieces = dirty_pieces(storage, stage);
    return pieces ? varve_dirty_set_next(pieces, VARVE_FOR_SNAPSHOT, from) : VARVE_NO_NUMBER;
}

/* ---- One piece, with its boxed values ---- */

static bool save_box(const varve_draft *draft, const varve_type *type, uint32_t slot) {
    varve_value_site site;
    return !varve_find_live_value(draft->world, type->id, slot, &site) ||
           varve_draft_save_value(draft, &site.live);
}

static bool save_chunk(const varve_draft *draft, uint32_t number) {
    const uint32_t count = varve_live_row_count(&draft->world->storage, number);
    if (count == 0) {
        return true;
    }
    const varve_chunk *chunk = &draft->world->storage.head.chunks[number];
    const varve_archetype *archetype = varve_table_of(chunk)->archetype;
    for (uint32_t column = archetype->boxes_first; column < archetype->boxes_end; column++) {
        const varve_type *type = archetype->types[column];
        for (uint32_t row = 0; type->is_boxed && row < count; row++) {
            if (!save_box(draft, type, varve_slot(varve_chunk_entities(chunk)[row]))) {
                return false;
            }
        }
    }
    return varve_draft_save_chunk(draft, number);
}

static bool save_word(const varve_draft *draft, const varve_sparse_set *sparse, uint32_t number) {
    for (uint64_t left = sparse->type->is_boxed ? varve_sparse_word(sparse, number) : 0; left;) {
        if (!save_box(draft, sparse->type, varve_take_slot(&left, number))) {
            return false;
        }
    }
    return varve_draft_save_word(draft, sparse, number);
}

static bool save_piece(const varve_draft *draft, uint32_t stage, uint32_t number) {
    if (stage == INDEX_STAGE) {
        return varve_draft_save_page(draft, number);
    }
    return stage == CHUNK_STAGE ? save_chunk(draft, number)
                                : save_word(draft, set_of(&draft->world->storage, stage), number);
}

static void mark_piece_saved(varve_storage *storage, uint32_t stage, uint32_t number) {
    if (stage == INDEX_STAGE) {
        varve_index_page *page = &storage->index.pages[number];
        page->records_dirty.snapshot = page->links_dirty.snapshot = 0;
    } else if (stage == CHUNK_STAGE) {
        if (varve_live_row_count(storage, number) == 0) {
            return;
        }
        varve_dirty_mark_saved(&storage->head.chunks[number]);
    }
    varve_dirty_set_remove(dirty_pieces(storage, stage), VARVE_FOR_SNAPSHOT, number);
}

/* ---- A step ---- */

/* Saves pieces of one stage, and sets *end past the last. NULL after reporting. */
static varve_snapshot *build(const varve_head_start *start, varve_store *store, uint64_t deadline,
                             uint32_t *end) {
    const varve_draft draft = {store->world, store, store->base, varve_draft_begin(store, store->base)};
    varve_storage *storage = &store->world->storage;
    uint32_t number = next_piece(storage, start->stage, start->next);
    while (draft.snapshot && number != VARVE_NO_NUMBER) {
        if (!save_piece(&draft, start->stage, number)) {
            varve_node_discard(store, &draft.snapshot->node);
            return NULL;
        }
        *end = number + 1;
        number = varve_nanoseconds() < deadline ? next_piece(storage, start->stage, *end) : VARVE_NO_NUMBER;
    }
    return draft.snapshot;
}

static bool extend(varve_head_start *start, varve_world *world, uint64_t deadline) {
    varve_storage *storage = &world->storage;
    varve_store *store = varve_store_open(world);
    uint32_t end = start->next;
    if (!store) {
        return false;
    }
    varve_store_enter(store);
    varve_store_weigh_world(store);
    varve_snapshot *partial = build(start, store, deadline, &end);
    varve_stream_finish();
    varve_store_leave(store);
    if (!partial) {
        varve_store_collect(store);
        return false;
    }
    /* Its tick stays 0, so a boxed value counts as written wherever its page is dirty. */
    partial->is_partial = true;
    varve_snapshot_enlist(partial);
    varve_store_set_base(store, partial);
    varve_dirty_collect(storage);
    for (uint32_t number = next_piece(storage, start->stage, start->next); number < end;
         number = next_piece(storage, start->stage, number + 1)) {
        mark_piece_saved(storage, start->stage, number);
    }
    varve_snapshot_destroy(start->partial);
    start->partial = partial;
    start->next = end;
    return true;
}

static const varve_snapshot *base_of(const varve_world *world) {
    const varve_store *store = varve_store_of(world);
    return store ? store->base : NULL;
}

bool varve_head_start_is_done(const varve_head_start *start, const varve_world *world) {
    const varve_snapshot *base = base_of(world);
    return base == start->partial ? start->stage >= stage_count(world) : base != NULL;
}

static bool is_registered(uint64_t id, const varve_node *saved, const varve_node *none, void *storage) {
    (void)none;
    return varve_type_of(storage, (varve_component){(uint32_t)id}) == varve_saved_type(saved);
}

/* A reload, or a restore from another world, leaves the store with no base. And only a take drops the values
 * of a type that has been unregistered. */
static bool can_extend(const varve_snapshot *partial, varve_world *world) {
    return base_of(world) &&
           varve_trees_compare(partial->trees[VARVE_PART_BOXES], NULL, is_registered, &world->storage) &&
           varve_trees_compare(partial->trees[VARVE_PART_SPARSE], NULL, is_registered, &world->storage);
}

bool varve_head_start_step(varve_head_start *start, varve_world *world, uint64_t deadline) {
    if (start->partial && !can_extend(start->partial, world)) {
        varve_head_start_discard(start);
    }
    while (!varve_head_start_is_done(start, world)) {
        if (next_piece(&world->storage, start->stage, start->next) == VARVE_NO_NUMBER) {
            start->stage++;
            start->next = 0;
        } else if (!extend(start, world, deadline)) {
            return false;
        } else if (varve_nanoseconds() >= deadline) {
            break;
        }
    }
    return true;
}

void varve_head_start_discard(varve_head_start *start) {
    varve_snapshot_destroy(start->partial);
    *start = (varve_head_start){0};
}
