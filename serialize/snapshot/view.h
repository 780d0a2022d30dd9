/* A view is a snapshot or a world, read in the same way and never written. A diff has two, and a capture one.
 *
 * Either is something saved, and what is dirty since: for a world its base and its dirty tracking, and for a
 * snapshot itself and nothing. So two views can differ only where their saved nodes do, or where one is
 * dirty. Zero is a view with nothing in it. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_VIEW_H
#define VARVE_SERIALIZE_SNAPSHOT_VIEW_H

#include "serialize/snapshot/snapshot.h"

typedef struct varve_view {
    const varve_snapshot *saved;
    const varve_world *world; /* NULL for a snapshot */
} varve_view;

varve_view varve_view_of_world(const varve_world *world);

/* ---- The index: any page, slot or handle ---- */

uint32_t varve_view_page_count(const varve_view *view);
uint64_t varve_view_floor(const varve_view *view, uint32_t page_number);
varve_record varve_view_record(const varve_view *view, uint32_t slot);
varve_links varve_view_links(const varve_view *view, uint32_t slot);
varve_entity varve_view_entity_at(const varve_view *view, uint32_t slot);
varve_entity varve_view_parent(const varve_view *view, uint32_t slot);
varve_entity varve_view_previous_sibling(const varve_view *view, uint32_t slot);

/* The records or links of the group of slots that begins at `first`. They are read where they lie if they are
 * in one piece, and otherwise through the buffer. */
const varve_record *varve_view_record_group(const varve_view *view, uint32_t first,
                                            varve_record buffer[VARVE_SLOT_GROUP_SIZE]);
const varve_links *varve_view_link_group(const varve_view *view, uint32_t first,
                                         varve_links buffer[VARVE_SLOT_GROUP_SIZE]);

/* ---- Chunks ---- */

/* Zero is no chunk: it has no rows and no columns. */
typedef struct varve_view_chunk {
    const varve_archetype *archetype;
    const varve_snapshot *snapshot;
    const varve_layer *saved; /* for a world, its base's layer with the same number; it may be NULL */
    const varve_chunk *live;  /* NULL for a snapshot */
    uint32_t number;
    uint32_t ordinal;
    uint32_t count;
    uint32_t column_count;
} varve_view_chunk;

typedef struct varve_view_row {
    varve_view_chunk chunk;
    uint32_t row;
} varve_view_row;

/* Any number or handle. */
varve_view_chunk varve_view_chunk_at(const varve_view *view, uint32_t number);
varve_view_row varve_view_locate(const varve_view *view, varve_entity entity);

/* As varve_snapshot_span, so it is NULL if a large value could not be put together. */
const char *varve_view_span(const varve_view_chunk *chunk, uint32_t column, uint32_t row, uint32_t *count);

static inline const char *varve_view_value(const varve_view_chunk *chunk, uint32_t column, uint32_t row) {
    uint32_t count = 1;
    return varve_view_span(chunk, column, row, &count);
}

static inline varve_entity varve_view_entity(const varve_view_chunk *chunk, uint32_t row) {
    return *(const varve_entity *)(const void *)varve_view_value(chunk, 0, row);
}

/* Where its first row lies among its table's. */
static inline uint32_t varve_view_first_row(const varve_view_chunk *chunk) {
    return chunk->ordinal * chunk->archetype->chunk_rows;
}

/* ---- Tables ---- */

/* Some or all of the chunks of one table, in order. */
typedef struct varve_view_table {
    const varve_archetype *archetype;
    const varve_view_chunk *chunks;
    uint32_t chunk_count;
    uint32_t count; /* of their rows */
} varve_view_table;

/* In iteration order. */
typedef struct varve_view_tables {
    varve_view_table *items;
    size_t count;
} varve_view_tables;

/* Lists all the chunks that have rows, in an arena; false after reporting. */
bool varve_view_list_tables(const varve_view *view, varve_memory *memory, varve_arena *arena,
                            varve_view_tables *tables);

/* The same for only those chunks that it may not share with another view. */
bool varve_view_list_unshared(const varve_view *view, const varve_view *other, varve_memory *memory,
                              varve_arena *arena, varve_view_tables *tables);

/* varve_view_span by the row of a table that has all its chunks. */
static inline const char *varve_view_table_span(const varve_view_table *table, uint32_t column, uint32_t row,
                                                uint32_t *count) {
    const uint32_t chunk_rows = table->archetype->chunk_rows;
    return varve_view_span(&table->chunks[row / chunk_rows], column, row % chunk_rows, count);
}

/* ---- What two views may not share. At most one is a world. Each walk stops, and returns false, once its
 * callback does. ---- */

/* Goes through the numbers of chunks or of index pages, once each and in no order. */
typedef bool varve_number_visitor(uint32_t number, void *user);
bool varve_views_each_unshared(const varve_view *view, const varve_view *other, varve_part_id part,
                               varve_number_visitor *visit, void *user);

/* Makes `rows` those below `limit` in which a column of two chunks with one number may differ. For a boxed
 * type these are only the rows that moved. */
void varve_chunks_unshared_rows(const varve_view_chunk *chunk, const varve_view_chunk *other, uint32_t column,
                                uint32_t limit, varve_row_set *rows);

/* Masks of the groups of slots in one page of the index. */
typedef struct varve_view_groups {
    uint64_t records;
    uint64_t links;
} varve_view_groups;

varve_view_groups varve_views_unshared_groups(const varve_view *view, const varve_view *other,
                                              uint32_t page_number);

/* Goes through resources, whose slot is 0, and boxed values, in no order and some more than once. The type is
 * either view's. It may leave out a value that only one has, if their chunks differ for that. */
typedef bool varve_value_visitor(const varve_type *type, uint32_t slot, void *user);
bool varve_views_each_unshared_value(const varve_view *view, const varve_view *other,
                                     varve_value_visitor *visit, void *user);

/* ---- Sparse sets, but for local ones ---- */

/* Zero is a set with no values. */
typedef struct varve_view_set {
    const varve_type *type;
    const varve_view *view;
    const varve_node *saved;      /* for a world, its base's saved type with the same id; it may be NULL */
    const varve_sparse_set *live; /* NULL for a snapshot */
} varve_view_set;

/* In the order of their names. */
typedef struct varve_view_sets {
    varve_view_set *items;
    size_t count;
} varve_view_sets;

/* Lists the sets that have a value, in an arena; false after reporting. */
bool varve_view_list_sets(const varve_view *view, varve_memory *memory, varve_arena *arena,
                          varve_view_sets *sets);

/* A bit for each slot from number * 64 on that has a value. Any number. */
uint64_t varve_view_word(const varve_view_set *set, uint32_t number);

/* The entity in a slot whose bit is set. */
varve_entity varve_view_holder(const varve_view_set *set, uint32_t slot);

/* An entity's value, or NULL. A large one is put together, and is NULL too if there is no memory. */
const char *varve_view_sparse_value(const varve_view_set *set, varve_entity entity);

/* Whether two views may differ in any sparse set. */
bool varve_views_may_differ_in_sets(const varve_view *view, const varve_view *other);

/* Goes through the numbers of the words that two sets may not share, in no order and some twice. Against a
 * set that is zero these are all the words that have a value, once each and in order. */
bool varve_sets_each_unshared(const varve_view_set *set, const varve_view_set *other,
                              varve_number_visitor *visit, void *user);

/* ---- Resources and boxed values ---- */

/* Zero is no value. */
typedef struct varve_view_box {
    const varve_type *type;
    const char *live;        /* NULL for a snapshot */
    const varve_node *saved; /* NULL for a world, as is the next */
    const varve_snapshot *snapshot;
} varve_view_box;

/* The value in one piece; NULL if it is a large one that could not be put together. */
static inline const char *varve_view_box_value(const varve_view_box *box) {
    return box->live ? box->live : varve_box_value(box->snapshot, box->saved);
}

/* The value that has this id in the view: an entity's if the type is boxed, or with no entity the resource.
 * Any id and handle. */
varve_view_box varve_view_box_by_id(const varve_view *view, uint32_t id, varve_entity entity);

/* The value that has the name of a type of any view. A snapshot finds it only if it has the type's id too. */
varve_view_box varve_view_box_like(const varve_view *view, const varve_type *like, varve_entity entity);

/* An entity's value that has the name of a boxed type of any view, whatever its id is here. */
varve_view_box varve_view_component(const varve_view *view, const varve_type *like, varve_entity entity);

/* False only if no entity has a value of the boxed type with this id. */
bool varve_view_may_have(const varve_view *view, uint32_t id);

/* Lists the resources that are not local, in no order, unless `out` is NULL. Returns how many there are. */
size_t varve_view_resources(const varve_view *view, varve_view_box *out);

/* ---- Ranged writes, in a view that is a world ---- */

/* The base's box of a value that the world has. NULL unless the two differ only in logged ranges. */
const varve_node *varve_view_base_box(const varve_view *view, const varve_type *type, varve_entity entity);

/* Makes a sorted copy of all logged ranges, in an arena, so the world is not written. False after reporting.
 */
bool varve_view_sort_ranges(const varve_view *view, varve_memory *memory, varve_arena *arena,
                            varve_ranges *sorted);

/* One value's ranges among those, which may be none. */
varve_ranges varve_view_ranges_of(varve_ranges sorted, const varve_type *type, varve_entity entity);

#endif
