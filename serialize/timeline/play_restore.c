/* Finds the lives that shift in a restore, among the rows that the world and the snapshot do not share. */
#include "serialize/timeline/play_restore.h"

#include "core/scene/replace.h"
#include "serialize/snapshot/view.h"

typedef struct request {
    const varve_snapshot *snapshot;
    uint32_t flags;
} request;

typedef struct comparison {
    varve_scene *scene;
    varve_view now;
    varve_view then;
    varve_shifts *shifts;
} comparison;

/* 0 for none, and for a stranger of the same name, which the restore refuses. */
static uint32_t life_column(const varve_view_chunk *chunk, const varve_component_desc *life) {
    const uint32_t column = chunk->count > 0 ? varve_archetype_column(chunk->archetype, life->name) : 0;
    return column && chunk->archetype->types[column]->desc.size == life->size ? column : 0;
}

static varve_stage_of_life stage_in(const varve_view *view, varve_entity entity,
                                    const varve_component_desc *life) {
    const varve_view_row found = varve_view_locate(view, entity);
    const uint32_t column = life_column(&found.chunk, life);
    return varve_life_stage(column ? (const void *)varve_view_value(&found.chunk, column, found.row) : NULL);
}

/* Lists the lives in a chunk of one view that are at a lower stage in the other. */
static bool find_higher(const comparison *both, const varve_view_chunk *chunk, const varve_view_chunk *twin,
                        const varve_behaviour *behaviour) {
    const varve_component_desc *life = varve_describe(both->scene->world, behaviour->life);
    const uint32_t column = life ? life_column(chunk, life) : 0; /* it may have been unregistered */
    if (column == 0) {
        return true;
    }
    varve_row_set rows;
    varve_chunks_unshared_rows(chunk, twin, column, chunk->count, &rows);
    for (uint32_t row, end = 0; varve_row_set_next(&rows, &row, &end);) {
        for (; row < end; row++) {
            const varve_entity entity = varve_view_entity(chunk, row);
            const varve_stage_of_life other = stage_in(chunk->live ? &both->then : &both->now, entity, life);
            if (varve_life_stage((const void *)varve_view_value(chunk, column, row)) > other &&
                !varve_shift_add(both->scene, chunk->live ? &both->shifts->falls : &both->shifts->rises,
                                 entity, behaviour, other)) {
                return false;
            }
        }
    }
    return true;
}

static bool find_in_chunk(uint32_t number, void *user) {
    const comparison *both = user;
    const varve_view_chunk now = varve_view_chunk_at(&both->now, number);
    const varve_view_chunk then = varve_view_chunk_at(&both->then, number);
    bool found = true;
    for (size_t rank = 0; found && rank < both->scene->behaviours.ranked.count; rank++) {
        const varve_behaviour *behaviour = both->scene->behaviours.ranked.items[rank];
        found = find_higher(both, &now, &then, behaviour) && find_higher(both, &then, &now, behaviour);
    }
    return found;
}

static bool find_shifts(varve_scene *scene, const void *user, varve_shifts *shifts) {
    comparison both = {
        scene, varve_view_of_world(scene->world), {((const request *)user)->snapshot, NULL}, shifts};
    return varve_views_each_unshared(&both.now, &both.then, VARVE_PART_CHUNKS, find_in_chunk, &both);
}

static varve_entity parent(const void *user, varve_entity entity) {
    return varve_snapshot_parent(((const request *)user)->snapshot, entity);
}

static varve_status install(varve_world *world, const void *user, bool is_repeat) {
    const request *wanted = user;
    return varve_snapshot_restore(world, wanted->snapshot,
                                  is_repeat ? wanted->flags & VARVE_RESTORE_RETIRE : wanted->flags);
}

varve_status varve_restore_with_hooks(varve_world *world, const varve_snapshot *snapshot, uint32_t flags) {
    const request wanted = {snapshot, flags};
    return varve_scene_replace(varve_scene_of(world),
                               &(varve_replacement){find_shifts, parent, install, &wanted});
}
