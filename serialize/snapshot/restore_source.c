#include "serialize/snapshot/restore_source.h"

#include "core/world/restore_source.h"
#include "serialize/snapshot/restore.h"
#include "serialize/snapshot/view.h"

typedef struct snapshot_source {
    varve_restore_source source;
    varve_restore restore;
    bool is_exact;
} snapshot_source;

/* ---- Comparing the rows that the world and the snapshot do not share ---- */

typedef struct comparison {
    const varve_restore *restore;
    varve_view present;
    varve_view incoming;
    const varve_difference_visitor *visitor;
} comparison;

/* One column of a chunk of one side. `twin` has the same number on the other side. */
typedef struct compared_column {
    const varve_view_chunk *chunk, *twin;
    uint32_t column;
    const varve_type *type; /* the world's */
} compared_column;

static const void *value_in(const varve_view *view, varve_entity entity, const varve_type *type) {
    const varve_view_row found = varve_view_locate(view, entity);
    const uint32_t column =
        found.chunk.count > 0 ? varve_archetype_column(found.chunk.archetype, type->desc.name) : 0;
    return column ? varve_view_value(&found.chunk, column, found.row) : NULL;
}

/* Visits rows from `first` on, as many of *count as lie in one piece, and sets *count to that number. */
static bool compare_span(const comparison *both, const compared_column *at, uint32_t first, uint32_t *count) {
    const varve_entity *entities = (const void *)varve_view_span(at->chunk, 0, first, count), *twins = NULL;
    const char *values = varve_view_span(at->chunk, at->column, first, count), *twin_values = NULL;
    /* Most entities are in the same row on both sides, which spares looking them up. */
    if (at->twin->archetype == at->chunk->archetype && first < at->twin->count) {
        twins = (const void *)varve_view_span(at->twin, 0, first, count);
        twin_values = varve_view_span(at->twin, at->column, first, count);
    }
    const varve_view *other_side = at->chunk->live ? &both->incoming : &both->present;
    for (size_t i = 0; i < *count; i++) {
        const size_t offset = i * at->type->desc.size;
        const varve_value_difference difference = {
            .component = {at->type->id},
            .entity = entities[i],
            .is_incoming = !at->chunk->live,
            .value = values + offset,
            .counterpart = twins && twins[i] == entities[i] ? twin_values + offset
                                                            : value_in(other_side, entities[i], at->type)};
        if (!both->visitor->visit(&difference, both->visitor->user)) {
            return false;
        }
    }
    return true;
}

static bool compare_column(const comparison *both, const compared_column *at) {
    assert(!at->type->is_boxed);
    varve_row_set rows;
    varve_chunks_unshared_rows(at->chunk, at->twin, at->column, at->chunk->count, &rows);
    for (uint32_t row, end = 0; varve_row_set_next(&rows, &row, &end);) {
        for (uint32_t count; row < end; row += count) {
            count = end - row;
            if (!compare_span(both, at, row, &count)) {
                return false;
            }
        }
    }
    return true;
}

static bool compare_side(const comparison *both, const varve_view_chunk *chunk,
                         const varve_view_chunk *twin) {
    for (uint32_t column = 1; column < chunk->column_count; column++) {
        const varve_type *type = varve_restore_type(both->restore, chunk->archetype->types[column]);
        assert(type);
        if (both->visitor->wants((varve_component){type->id}, both->visitor->user) &&
            !compare_column(both, &(compared_column){chunk, twin, column, type})) {
            return false;
        }
    }
    return true;
}

static bool compare_chunk(uint32_t number, void *user) {
    const comparison *both = user;
    const varve_view_chunk present = varve_view_chunk_at(&both->present, number);
    const varve_view_chunk incoming = varve_view_chunk_at(&both->incoming, number);
    return compare_side(both, &present, &incoming) && compare_side(both, &incoming, &present);
}

/* ---- The source ---- */

static bool compare(const varve_restore_source *source, const varve_difference_visitor *visitor) {
    const varve_restore *restore = &((const snapshot_source *)source)->restore;
    comparison both = {restore, {restore->base, restore->world}, {restore->snapshot, NULL}, visitor};
    return varve_views_each_unshared(&both.present, &both.incoming, VARVE_PART_CHUNKS, compare_chunk, &both);
}

static varve_entity parent(const varve_restore_source *source, varve_entity entity) {
    return varve_snapshot_parent(((const snapshot_source *)source)->restore.snapshot, entity);
}

static varve_status reserve(varve_restore_source *source, bool expects_hooks) {
    varve_restore *restore = &((snapshot_source *)source)->restore;
    restore->expects_hooks = expects_hooks;
    return varve_restore_reserve(restore);
}

static varve_status commit(varve_restore_source *source) {
    snapshot_source *from = (snapshot_source *)source;
    const varve_status status = varve_restore_commit(&from->restore);
    from->is_exact = status == VARVE_OK;
    return status;
}

/* A second restore, in which no entity or component comes or goes. For plain values it needs no memory. */
static varve_status revert_writes(varve_restore_source *source) {
    snapshot_source *from = (snapshot_source *)source;
    varve_world *world = from->restore.world;
    varve_restore again;
    from->is_exact = varve_restore_open(&again, world, from->restore.snapshot,
                                        from->restore.retires ? VARVE_RESTORE_RETIRE : 0) == VARVE_OK;
    again.is_repeat = true;
    from->is_exact = from->is_exact && varve_restore_reserve(&again) == VARVE_OK &&
                     varve_restore_commit(&again) == VARVE_OK;
    return from->is_exact ? VARVE_OK
                          : VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL,
                                       "the world is restored, but for what resuming hooks wrote: %s",
                                       varve_last_error(world)->message);
}

varve_status varve_restore_with_hooks(varve_world *world, const varve_snapshot *snapshot, uint32_t flags,
                                      bool *is_exact) {
    assert(world->scene_hooks && snapshot);
    snapshot_source from = {.source = {compare, parent, reserve, commit, revert_writes}};
    varve_snapshot_enter(snapshot);
    varve_status status = varve_restore_open(&from.restore, world, snapshot, flags);
    if (status == VARVE_OK) {
        status = world->scene_hooks->direct_restore(world, &from.source);
    }
    varve_snapshot_leave(snapshot);
    if (is_exact) {
        *is_exact = from.is_exact;
    }
    return varve_world_end(world, status);
}
