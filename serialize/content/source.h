/* What a capture reads: a world or a snapshot, seen as tables of rows, pages of slots, and resources. */
#ifndef VARVE_SERIALIZE_CONTENT_SOURCE_H
#define VARVE_SERIALIZE_CONTENT_SOURCE_H

#include "serialize/snapshot.h"

/* A table that has rows: one of `table` and `image`. Columns count from 1, as theirs do. */
typedef struct varve_source_table {
    const varve_table *table;
    const varve_image *image;
    varve_type *const *types;
    uint32_t column_count;
    uint32_t count;
} varve_source_table;

/* Rows of one of a source's tables. */
typedef struct varve_source_rows {
    uint32_t table;
    uint32_t first;
    uint32_t count;
} varve_source_rows;

typedef struct varve_source_resource {
    const varve_type *type;
    const void *value;
} varve_source_resource;

typedef struct varve_source {
    const varve_world *world; /* one of these two */
    const varve_snapshot *snapshot;

    varve_source_table *tables; /* in iteration order */
    uint32_t table_count;
    varve_source_rows *chunks; /* by chunk number */
    varve_source_resource *resources;
    uint32_t resource_count;
    uint32_t page_count;
    size_t entity_count;
    bool has_links;
    varve_record *page_buffer;
} varve_source;

/* Fills in a source that has its world or its snapshot; false after reporting. */
bool varve_source_open(varve_source *source, varve_memory *memory, varve_arena *arena);

typedef struct varve_source_page {
    const varve_record *records; /* NULL if it has none; they last until the next page is asked for */
    bool has_links;
    uint64_t floor;
} varve_source_page;

varve_source_page varve_source_page_at(const varve_source *source, uint32_t number);

/* These two take the slot of a live entity. */
varve_record varve_source_record(const varve_source *source, uint32_t slot);
varve_links varve_source_links(const varve_source *source, uint32_t slot);

bool varve_source_is_alive(const varve_source *source, varve_entity entity);

/* The value in the first of the rows. It cuts their count to those that lie in one piece with it. */
const char *varve_source_span(const varve_source *source, uint32_t column, varve_source_rows *rows);

#endif
