/* What a capture reads: a view, with its tables, sparse sets and resources in lists and its chunks by number.
 */
#ifndef VARVE_SERIALIZE_CONTENT_SOURCE_H
#define VARVE_SERIALIZE_CONTENT_SOURCE_H

#include "serialize/snapshot/view.h"

/* Rows of one of a source's tables. */
typedef struct varve_source_rows {
    uint32_t table;
    uint32_t first;
    uint32_t count;
} varve_source_rows;

typedef struct varve_source {
    varve_view view;

    varve_view_table *tables; /* those with rows, in iteration order */
    uint32_t table_count;
    varve_source_rows *chunks; /* by chunk number */
    varve_view_sets sets;
    varve_view_box *resources;
    uint32_t resource_count;
    uint32_t page_count;
    size_t entity_count;
    bool has_links;
    varve_record *page_buffer;
} varve_source;

/* Fills in a source that has its view; false after reporting. */
bool varve_source_open(varve_source *source, varve_memory *memory, varve_arena *arena);

typedef struct varve_source_page {
    const varve_record *records; /* NULL if it has none; they last until the next page is asked for */
    bool has_links;
    uint64_t floor;
} varve_source_page;

varve_source_page varve_source_page_at(const varve_source *source, uint32_t number);

static inline bool varve_source_is_alive(const varve_source *source, varve_entity entity) {
    return entity && varve_view_entity_at(&source->view, varve_slot(entity)) == entity;
}

#endif
