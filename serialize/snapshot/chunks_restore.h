/* Restoring the chunks. The plan finds how many rows each table ends with, and makes room for what moves with
 * entities. It lists nothing per chunk or row for plain columns, so restoring those needs no memory. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_CHUNKS_RESTORE_H
#define VARVE_SERIALIZE_SNAPSHOT_CHUNKS_RESTORE_H

#include "serialize/snapshot/restore.h"

/* Entities that come to rows [first, end) of a saved chunk, where the world has others or none. */
typedef struct varve_arrival {
    varve_restore *restore;
    const varve_layer *layer;
    varve_table *table;
    const varve_entity *entities;
    uint32_t first;
    uint32_t end;
    uint32_t from; /* the location at which the first lies now, with the others after it; 0 if they are new */
} varve_arrival;

/* What arriving entities take along in a column that tracks rows. */
typedef struct varve_cargo {
    struct varve_cargo *next;
    varve_table *table;
    uint32_t column;
    uint32_t row; /* of the table */
    uint32_t count;
    uint32_t from;          /* as in an arrival; 0 if they gain the component */
    varve_row_ticks *ticks; /* room for those that they have; NULL if they gain it */
    char *values;           /* NULL if they gain it and it is not boxed */
    bool are_copies;        /* of boxes; otherwise `values` is room for those that they have */
} varve_cargo;

/* The table that a saved chunk's rows go to, once the plan has made it. */
static inline varve_table *varve_restore_table(const varve_restore *restore, const varve_layer *layer) {
    const varve_archetype *archetype = varve_layer_archetype(layer);
    return restore->base && archetype->table ? archetype->table
                                             : varve_archetype_table(&restore->world->storage, archetype);
}

/* What a visitor of saved chunks reads, so that the walk can prefetch it. */
typedef enum varve_chunk_reading {
    VARVE_READS_TABLES,
    VARVE_READS_HANDLES, /* of the rows that may have moved */
    VARVE_READS_VALUES,  /* of all that is dirty */
} varve_chunk_reading;

/* Goes through the saved chunks that may differ from the world's. Both walks stop, and return false, once
 * their callback does. */
typedef bool varve_saved_chunk_visitor(varve_restore *restore, uint32_t number, const varve_layer *layer);
bool varve_each_dirty_layer(varve_restore *restore, varve_saved_chunk_visitor *visit,
                            varve_chunk_reading reads);

/* Goes through the arrivals in one of them, before any row has moved. */
bool varve_each_arrival(varve_restore *restore, uint32_t number, const varve_layer *layer,
                        bool (*visit)(const varve_arrival *arrival));

#endif
