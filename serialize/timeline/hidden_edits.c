#include "serialize/timeline/hidden_edits.h"

#include "serialize/snapshot/site.h"
#include "serialize/snapshot/sparse_part.h"
#include "serialize/snapshot/view.h"
#include "storage/types/compare.h"

#include <string.h>

typedef struct search {
    varve_world *world;
    varve_view live, state;
    varve_tick since;
    varve_view_set set, saved_set; /* those that are being compared */
} search;

static bool may_hide_edits(const varve_type *type) {
    return type && !varve_type_is_local(type) && !(type->desc.flags & VARVE_UNHASHED) &&
           (type->desc.partly_declared || type->desc.equal || !varve_type_is_comparable(type));
}

/* `saved` is NULL if the snapshot lacks the value, or could not put it together. After a reload its type is
 * another record, which may have the same fields and checksum in another size. */
static bool has_same_bytes(const varve_type *type, const void *live, const varve_type *saved_type,
                           const void *saved) {
    return saved && saved_type->desc.size == type->desc.size && memcmp(live, saved, type->desc.size) == 0;
}

/* ---- Resources and boxed values ---- */

static bool is_value_unedited(const varve_type *type, uint32_t slot, void *user) {
    const search *work = user;
    varve_value_site site;
    if (!varve_find_live_value(work->world, type->id, slot, &site) || !may_hide_edits(site.live.type) ||
        (site.live.type->owns && varve_site_written(&site) <= work->since)) {
        return true;
    }
    type = site.live.type;
    const varve_view_box box = varve_view_box_like(&work->state, type, site.live.entity);
    if (box.type && !type->owns) {
        return has_same_bytes(type, site.live.data, box.type, varve_view_box_value(&box));
    }
    if (box.type != type || !type->desc.equal) {
        return false;
    }
    varve_host_enter_value_hook(varve_world_host(work->world));
    const bool is_equal = varve_type_equal(type, site.live.data, varve_box_bytes(box.saved));
    varve_host_leave_value_hook(varve_world_host(work->world));
    return is_equal;
}

/* ---- Small plain values, which snapshots keep with their rows or sparse words ---- */

static bool may_hide_edits_in_place(const varve_type *type) {
    return !type->is_boxed && may_hide_edits(type);
}

static bool is_cell_unedited(const search *work, const varve_view_chunk *live, uint32_t column,
                             uint32_t row) {
    const varve_type *type = live->archetype->types[column];
    const varve_view_row saved = varve_view_locate(&work->state, varve_view_entity(live, row));
    const varve_archetype *archetype = saved.chunk.archetype;
    const uint32_t saved_column = archetype ? varve_archetype_column(archetype, type->desc.name) : 0;
    return saved_column &&
           has_same_bytes(type, varve_view_value(live, column, row), archetype->types[saved_column],
                          varve_view_value(&saved.chunk, saved_column, saved.row));
}

static bool is_chunk_unedited(uint32_t number, void *user) {
    const search *work = user;
    const varve_view_chunk live = varve_view_chunk_at(&work->live, number);
    const varve_view_chunk saved = varve_view_chunk_at(&work->state, number);
    for (uint32_t column = 1; column < live.column_count; column++) {
        if (!may_hide_edits_in_place(live.archetype->types[column])) {
            continue;
        }
        varve_row_set rows;
        varve_chunks_unshared_rows(&live, &saved, column, live.count, &rows);
        VARVE_FOR_EACH_ROW(row, &rows) {
            if (!is_cell_unedited(work, &live, column, row)) {
                return false;
            }
        }
    }
    return true;
}

static bool is_word_unedited(uint32_t number, void *user) {
    const search *work = user;
    const varve_view_set *set = &work->set;
    for (uint64_t bits = varve_view_word(set, number); bits; bits &= bits - 1) {
        const varve_entity entity = varve_view_holder(set, number * 64 + varve_lowest_bit(bits));
        if (!has_same_bytes(set->type, varve_view_sparse_value(set, entity), work->saved_set.type,
                            varve_saved_sparse_value(work->state.saved, work->saved_set.saved, entity))) {
            return false;
        }
    }
    return true;
}

static bool are_sets_unedited(search *work) {
    const varve_storage *storage = &work->world->storage;
    for (size_t i = 0; i < storage->sparse_sets.count; i++) {
        const varve_sparse_set *live = storage->sparse_sets.items[i];
        const varve_type *type = live->type;
        if (!may_hide_edits_in_place(type)) {
            continue;
        }
        const varve_node *saved = varve_snapshot_sparse_named(work->state.saved, type->desc.name);
        work->saved_set = (varve_view_set){saved ? varve_saved_type(saved) : NULL, &work->state, saved, NULL};
        work->set =
            (varve_view_set){type, &work->live, varve_snapshot_sparse_at(work->live.saved, type->id), live};
        if (!varve_sets_each_unshared(&work->set, &work->saved_set, is_word_unedited, work)) {
            return false;
        }
    }
    return true;
}

bool varve_has_hidden_edits(varve_world *world, const varve_snapshot *state, varve_tick since) {
    bool has_such_types = false, has_some_in_place = false;
    for (size_t id = 0; id < world->storage.registry.count; id++) {
        const varve_type *type = world->storage.registry.items[id].type;
        if (may_hide_edits(type)) {
            has_such_types = true;
            has_some_in_place |= !type->is_boxed;
        }
    }
    if (!has_such_types) {
        return false;
    }
    search work = {
        .world = world, .live = varve_view_of_world(world), .state = {state, NULL}, .since = since};
    if (!varve_views_each_unshared_value(&work.live, &work.state, is_value_unedited, &work)) {
        return true;
    }
    return has_some_in_place &&
           (!are_sets_unedited(&work) ||
            !varve_views_each_unshared(&work.live, &work.state, VARVE_PART_CHUNKS, is_chunk_unedited, &work));
}
