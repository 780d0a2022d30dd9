/* Finds the lives that shift by the marks that a restore goes by: once a snapshot is its world's base, a row
 * can differ from the saved one only in an `unsaved` page. */
#include "serialize/timeline/play_restore.h"

#include "core/scene/replace.h"
#include "serialize/snapshot/snapshot.h"
#include "storage/rows.h"

typedef struct request {
    const varve_snapshot *snapshot;
    uint32_t flags;
} request;

/* One behaviour's lives, on both sides. */
typedef struct comparison {
    varve_scene *scene;
    const varve_snapshot *snapshot;
    bool is_base;
    const varve_behaviour *behaviour;
    const varve_component_desc *type; /* of its lives */
    varve_shifts *shifts;
} comparison;

/* The pages of a chunk in which the lives may differ between the table, which may be NULL, and its image. */
static uint64_t pages_in_doubt(const comparison *both, const varve_table *table, uint32_t ordinal,
                               uint32_t column) {
    if (!both->is_base || !table || !table->saved || ordinal >= table->rows.chunk_count) {
        return UINT64_MAX;
    }
    const varve_stamp *stamps = table->rows.stamps + (size_t)ordinal * table->column_count;
    return stamps[0].unsaved | stamps[column].unsaved;
}

/* 0 for none, and for a stranger of the same name, which the restore refuses. */
static uint32_t saved_column(const comparison *both, const varve_image *image) {
    const uint32_t column = image ? varve_image_column(image, both->type->name) : 0;
    return column && image->types[column]->desc.size == both->type->size ? column : 0;
}

static varve_stage_of_life saved_stage(const varve_image *image, uint32_t column, uint32_t row) {
    return varve_life_stage(column ? (const void *)varve_image_value(image, column, row) : NULL);
}

static varve_stage_of_life present_stage(const comparison *both, varve_entity entity) {
    return varve_life_stage(varve_life_of(both->scene, entity, both->behaviour));
}

static bool find_fall(const comparison *both, varve_entity entity) {
    const varve_saved_row saved = varve_snapshot_locate(both->snapshot, entity);
    const varve_stage_of_life then = saved_stage(saved.image, saved_column(both, saved.image), saved.row);
    return present_stage(both, entity) <= then ||
           varve_shift_add(both->scene, &both->shifts->falls, entity, both->behaviour, then);
}

static bool find_falls(const comparison *both, const varve_table *table) {
    uint32_t column = 1;
    while (table->columns[column].id != both->behaviour->life.id) {
        column++;
    }
    for (uint32_t ordinal = 0; ordinal < table->rows.chunk_count; ordinal++) {
        const uint32_t start = ordinal * table->full_capacity, rows = varve_table_chunk_rows(table, ordinal);
        uint64_t pages = pages_in_doubt(both, table, ordinal, column);
        for (uint32_t row, end; varve_take_page_run(&pages, table->page_shift, rows, &row, &end);) {
            for (; row < end; row++) {
                if (!find_fall(both, varve_table_entity(table, start + row))) {
                    return false;
                }
            }
        }
    }
    return true;
}

static bool find_rise(const comparison *both, varve_entity entity, varve_stage_of_life then) {
    const varve_stage_of_life now = present_stage(both, entity);
    return then <= now || varve_shift_add(both->scene, &both->shifts->rises, entity, both->behaviour, now);
}

static bool find_rises(const comparison *both, const varve_image *image) {
    const uint32_t column = saved_column(both, image);
    const varve_table *table = column ? varve_image_table(image, &both->scene->world->storage) : NULL;
    for (uint32_t ordinal = 0; column && ordinal < image->chunk_count; ordinal++) {
        const uint32_t start = ordinal * image->capacity;
        const uint32_t rows = varve_rows_in_chunk(image->count, image->capacity, ordinal);
        uint64_t pages = pages_in_doubt(both, table, ordinal, column);
        for (uint32_t row, end; varve_take_page_run(&pages, image->page_shift, rows, &row, &end);) {
            for (; row < end; row++) {
                if (!find_rise(both, varve_image_entity(image, start + row),
                               saved_stage(image, column, start + row))) {
                    return false;
                }
            }
        }
    }
    return true;
}

static bool find_shifts(varve_scene *scene, const void *user, varve_shifts *shifts) {
    const varve_snapshot *snapshot = ((const request *)user)->snapshot;
    const bool is_own = snapshot->store == varve_store_of(scene->world);
    if (is_own && scene->behaviours.ranked.count > 0) {
        varve_store_rebase(snapshot->store, (varve_snapshot *)snapshot);
    }
    bool found = true;
    for (size_t rank = 0; rank < scene->behaviours.ranked.count; rank++) {
        const varve_behaviour *behaviour = scene->behaviours.ranked.items[rank];
        const comparison both = {
            scene, snapshot, is_own, behaviour, varve_describe(scene->world, behaviour->life), shifts};
        if (!both.type) {
            continue; /* it was unregistered */
        }
        const varve_table_list *tables = &scene->world->storage.registry.items[behaviour->life.id].tables;
        for (size_t i = 0; found && i < tables->count; i++) {
            found = find_falls(&both, varve_table_list_read(tables)[i]);
        }
        for (uint32_t i = 0; found && i < snapshot->image_count; i++) {
            found = find_rises(&both, snapshot->images[i]);
        }
    }
    return found;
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
