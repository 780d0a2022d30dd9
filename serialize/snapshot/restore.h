/* Restoring a snapshot.
 *
 * A world's own snapshot first becomes its base. The `unsaved` masks then say exactly which pages to copy
 * back, and the chunks get back the numbers that the saved index knows them by. Any other snapshot is
 * foreign: all rows are copied, into whatever chunks this world has, and their records are pointed at them.
 *
 * restore.c plans, and restore_commit.c carries the plan out. restore_owned.c copies owning values aside,
 * since their hooks may fail. restore_effects.c works out what observers, removal readers and local
 * components need to know, and restore_late.c finds what those observers write. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_RESTORE_H
#define VARVE_SERIALIZE_SNAPSHOT_RESTORE_H

#include "serialize/snapshot/snapshot.h"

/* A table that is to become an image, or empty. */
typedef struct varve_restore_job {
    varve_table *table;
    const varve_image *image;
    uint32_t count; /* of rows afterwards */
} varve_restore_job;

/* Owning values that are ready to move into rows of a table, or with no table into a resource. */
typedef struct varve_restore_copy {
    struct varve_restore_copy *next;
    const varve_type *type;
    const varve_table *table;
    uint32_t row;
    uint32_t count;
    char *values;
} varve_restore_copy;

typedef struct varve_restore_effect {
    struct varve_restore_effect *next;
    varve_entity entity;
    uint32_t event;
    uint32_t id;
} varve_restore_effect;

/* A resource that is to get a saved value, or to go. */
typedef struct varve_restore_resource {
    const varve_type *type; /* the world's */
    const varve_block *saved;
    void *block; /* for one that the world does not have now */
} varve_restore_resource;

/* The `unsaved` mask of a resource, or of an owning column in one chunk. */
typedef struct varve_restore_mask {
    uint64_t *unsaved;
    uint64_t planned;
    uint64_t late;
} varve_restore_mask;

/* Its lists are in the world's scratch arena. */
typedef struct varve_restore {
    varve_world *world;
    const varve_snapshot *snapshot;
    bool is_foreign;
    bool notifies;
    bool streams;
    varve_restore_job *jobs;
    size_t job_count;
    varve_restore_resource *resources;
    size_t resource_count;
    varve_restore_copy *copies;
    varve_restore_effect *departures;
    varve_restore_effect *arrivals;
    varve_restore_mask *masks;
    size_t mask_count;
} varve_restore;

/* The pages of a chunk's column that are to be replaced. For column 0, those in which rows come, go or move.
 */
static inline uint64_t varve_restore_pages(const varve_restore *restore, const varve_table *table,
                                           uint32_t ordinal, uint32_t column) {
    const varve_stamp *stamps = table->rows.stamps + (size_t)ordinal * table->column_count;
    return restore->is_foreign ? UINT64_MAX : stamps[0].unsaved | stamps[column].unsaved;
}

/* Steps through those pages of a column as runs [first, end) of the table's rows, of which there are `count`.
 */
typedef struct varve_restore_runs {
    const varve_restore *restore;
    const varve_table *table;
    uint32_t column;
    uint32_t count;
    uint32_t first;
    uint32_t end;
    uint32_t next_ordinal;
    uint64_t pages;
} varve_restore_runs;

static inline varve_restore_runs varve_restore_runs_of(const varve_restore *restore, const varve_table *table,
                                                       uint32_t column, uint32_t count) {
    return (varve_restore_runs){.restore = restore, .table = table, .column = column, .count = count};
}

bool varve_restore_next_run(varve_restore_runs *runs);

/* False after reporting. The copies are then placed, after the values that they replace are destroyed, or
 * dropped. */
bool varve_restore_copy_owned(varve_restore *restore);
void varve_restore_destroy_owned(const varve_restore *restore);
void varve_restore_place_copies(const varve_restore *restore);
void varve_restore_drop_copies(varve_restore *restore);

/* Notes the masks that the copies and resources were planned from; false after reporting. */
bool varve_restore_watch_masks(varve_restore *restore);
bool varve_restore_find_late_writes(const varve_restore *restore);

/* Commits the plan from before those writes. What they wrote stays, and counts as unsaved. */
void varve_restore_commit_around_late_writes(const varve_restore *restore);

/* False after reporting. */
bool varve_restore_find_effects(varve_restore *restore);
void varve_restore_announce(const varve_restore *restore, const varve_restore_effect *effects);
void varve_restore_record_departures(const varve_restore *restore);

void varve_restore_commit(const varve_restore *restore);

#endif
