#include "serialize/snapshot/restore_source.h"

#include "core/world/restore_source.h"
#include "serialize/snapshot/view.h"

typedef struct snapshot_source {
    varve_restore_source source;
    const varve_snapshot *snapshot;
    uint32_t flags;
} snapshot_source;

/* ---- Comparing the rows that the world and the snapshot do not share ---- */

typedef struct comparison {
    varve_world *world;
    varve_view present;
    varve_view incoming;
    const varve_component *components;
    size_t count;
    varve_difference_visitor *visit;
    void *user;
} comparison;

/* 0 if there is none, or only another type of the same name, which the restore will refuse. */
static uint32_t column_of(const varve_view_chunk *chunk, const varve_component_desc *type) {
    const uint32_t column = chunk->count > 0 ? varve_archetype_column(chunk->archetype, type->name) : 0;
    return column && chunk->archetype->types[column]->desc.size == type->size ? column : 0;
}

static const void *value_in(const varve_view *view, varve_entity entity, const varve_component_desc *type) {
    const varve_view_row found = varve_view_locate(view, entity);
    const uint32_t column = column_of(&found.chunk, type);
    return column ? varve_view_value(&found.chunk, column, found.row) : NULL;
}

/* Visits one component's values in a chunk of one side. `twin` has the same number on the other side. */
static bool compare_column(const comparison *both, const varve_view_chunk *chunk,
                           const varve_view_chunk *twin, size_t which) {
    const varve_component_desc *type = varve_describe(both->world, both->components[which]);
    const uint32_t column = type ? column_of(chunk, type) : 0; /* it may have been unregistered */
    if (column == 0) {
        return true;
    }
    const varve_view *other_side = chunk->live ? &both->incoming : &both->present;
    varve_row_set rows;
    varve_chunks_unshared_rows(chunk, twin, column, chunk->count, &rows);
    for (uint32_t row, end = 0; varve_row_set_next(&rows, &row, &end);) {
        for (; row < end; row++) {
            const varve_entity entity = varve_view_entity(chunk, row);
            const varve_value_difference difference = {.which = which,
                                                       .entity = entity,
                                                       .is_incoming = !chunk->live,
                                                       .value = varve_view_value(chunk, column, row),
                                                       .counterpart = value_in(other_side, entity, type)};
            if (!both->visit(&difference, both->user)) {
                return false;
            }
        }
    }
    return true;
}

static bool compare_chunk(uint32_t number, void *user) {
    const comparison *both = user;
    const varve_view_chunk present = varve_view_chunk_at(&both->present, number);
    const varve_view_chunk incoming = varve_view_chunk_at(&both->incoming, number);
    for (size_t which = 0; which < both->count; which++) {
        if (!compare_column(both, &present, &incoming, which) ||
            !compare_column(both, &incoming, &present, which)) {
            return false;
        }
    }
    return true;
}

/* ---- The source ---- */

static bool compare(const varve_restore_source *source, varve_world *world, const varve_component *components,
                    size_t count, varve_difference_visitor *visit, void *user) {
    const varve_view incoming = {((const snapshot_source *)source)->snapshot, NULL};
    comparison both = {world, varve_view_of_world(world), incoming, components, count, visit, user};
    return varve_views_each_unshared(&both.present, &both.incoming, VARVE_PART_CHUNKS, compare_chunk, &both);
}

static varve_entity parent(const varve_restore_source *source, varve_entity entity) {
    return varve_snapshot_parent(((const snapshot_source *)source)->snapshot, entity);
}

static varve_status install(const varve_restore_source *source, varve_world *world, bool is_repeat) {
    const snapshot_source *from = (const snapshot_source *)source;
    return varve_snapshot_restore(world, from->snapshot,
                                  is_repeat ? from->flags & VARVE_RESTORE_RETIRE : from->flags);
}

varve_status varve_restore_with_hooks(varve_world *world, const varve_snapshot *snapshot, uint32_t flags) {
    assert(world->scene_hooks && snapshot);
    const snapshot_source from = {{compare, parent, install}, snapshot, flags};
    return world->scene_hooks->direct_restore(world, &from.source);
}
