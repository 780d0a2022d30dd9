/* Late writes: those that observers make when they hear what a restore takes away. Plain values are reverted
 * with the rest, since the commit reads their masks afresh. Owning values and resources were listed before.
 */
#include "serialize/snapshot/restore.h"

/* Returns how many masks there are, and fills `masks` unless it is NULL. */
static size_t list_masks(const varve_restore *restore, varve_restore_mask *masks) {
    size_t count = 0;
    for (size_t i = 0; i < restore->job_count; i++) {
        const varve_table *table = restore->jobs[i].table;
        for (uint32_t column = 1; table->owns && column < table->column_count; column++) {
            for (uint32_t ordinal = 0; table->types[column]->owns && ordinal < table->rows.chunk_count;
                 ordinal++, count++) {
                if (masks) {
                    masks[count] = (varve_restore_mask){
                        &table->rows.stamps[(size_t)ordinal * table->column_count + column].unsaved,
                        varve_restore_pages(restore, table, ordinal, column), 0};
                }
            }
        }
    }
    for (size_t id = 0; id < restore->world->resources.count; id++, count++) {
        uint64_t *unsaved = &restore->world->resources.items[id].dirt.unsaved;
        if (masks) {
            masks[count] = (varve_restore_mask){unsaved, *unsaved || restore->is_foreign ? UINT64_MAX : 0, 0};
        }
    }
    return count;
}

bool varve_restore_watch_masks(varve_restore *restore) {
    restore->masks = varve_world_scratch(restore->world, list_masks(restore, NULL), sizeof *restore->masks);
    restore->mask_count = restore->masks ? list_masks(restore, restore->masks) : 0;
    return restore->masks != NULL;
}

bool varve_restore_find_late_writes(const varve_restore *restore) {
    uint64_t any = 0;
    for (size_t i = 0; i < restore->mask_count; i++) {
        varve_restore_mask *mask = &restore->masks[i];
        mask->late = *mask->unsaved & ~mask->planned;
        any |= mask->late;
    }
    return any != 0;
}

void varve_restore_commit_around_late_writes(const varve_restore *restore) {
    for (size_t i = 0; i < restore->mask_count; i++) {
        *restore->masks[i].unsaved &= ~restore->masks[i].late;
    }
    varve_restore_commit(restore);
    for (size_t i = 0; i < restore->mask_count; i++) {
        if (restore->masks[i].late) { /* the others may have gone with their chunks */
            *restore->masks[i].unsaved |= restore->masks[i].late;
        }
    }
}
