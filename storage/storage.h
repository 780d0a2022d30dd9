/* All that a world keeps its entities in: types, the index, tables and their chunks, and sparse sets.
 *
 * This layer moves bytes and keeps stamps. It calls no copy hook and tells no observer. A change has three
 * steps: reserve, which may fail and has no visible effect; commit, which cannot fail; and
 * varve_storage_release_reserved, which frees unused reservations and outgrown blocks. */
#ifndef VARVE_STORAGE_STORAGE_H
#define VARVE_STORAGE_STORAGE_H

#include "storage/base/map.h"
#include "storage/dirty.h"
#include "storage/hash_totals.h"
#include "storage/index.h"
#include "storage/move_plan.h"
#include "storage/sparse_set.h"
#include "storage/table.h"

/* Begins the names of the tags that make a change of parent move rows: see core/links/inheritance.h. */
#define VARVE_INHERITS_PREFIX "varve.Inherits."

/* What the storage knows of one component id. */
typedef struct varve_registration {
    uint64_t plain_hash; /* its name's hash if it lies in tables and has no hook or base; otherwise 0 */
    varve_type *type;    /* NULL for id 0, and once it is unregistered */
    varve_table_list tables;
    varve_sparse_set *sparse;
    varve_sparse_set *off; /* of a VARVE_TOGGLE type: the set of its switch */
    uint32_t member_count; /* of the registered types whose base it is */
    uint64_t visit;        /* see varve_visited_insert */
} varve_registration;

/* The chunk directory, which the head points to. Number 0 is the chunk of the dead. */
typedef struct varve_directory {
    size_t capacity;
    size_t count;
    VARVE_VECTOR(uint32_t) unused; /* numbers below the count; has room for all */
    varve_map by_address;          /* to each block of chunks, for varve_storage_owner */
    uint32_t size_classes;         /* a bit for each that the map may hold */
    /* The next block of the directory or of a shortcut, which is being zeroed a slice at a time. */
    char *next_block;
    size_t next_bytes;
    size_t zeroed_bytes;
} varve_directory;

enum {
    VARVE_CHUNK_POOLS = 5
};

struct varve_storage {
    varve_world_head head;
    varve_index index;
    VARVE_VECTOR(varve_registration) registry; /* by id, as the head's ticks are */
    varve_map table_map;                       /* by signature hash */
    varve_slot_numbers sparse_counts;          /* how many sparse values each slot has */
    varve_host host;
    varve_sparse_cursor sparse_cursor;
    varve_move_plan move_plan;

    varve_table_list tables;
    uint64_t tables_made; /* numbers them */
    varve_table *reserved_tables;
    uint32_t drained_id; /* the type whose values have all been moved out, while their holders are released */
    bool has_parked_sparse; /* some sparse set may have a parked block to release */
    varve_directory directory;
    varve_pool
        chunk_pools[VARVE_CHUNK_POOLS]; /* pool N has blocks of 2^N chunks, or of as many as a stripe may */
    varve_dirty dirty;
    varve_hash_totals hashes;

    size_t ticks_capacity;
    varve_map names;                              /* to types, by name hash */
    VARVE_VECTOR(varve_sparse_set *) sparse_sets; /* in the order of their names */
    const varve_detail_references *references;    /* NULL until a type has one */
    uint64_t reference_version;                   /* moves when a type that has one comes or goes */
    bool has_inherited_tags; /* a type whose name has VARVE_INHERITS_PREFIX has been registered */
    uint64_t visit;          /* numbers the present set of visited ids */

    varve_memory memory;   /* for what stays with the world in a swap */
    varve_memory contents; /* for what goes with its entities */
};

/* The desc is filled in and valid. After a failure the storage is still to be discarded. */
bool varve_storage_init(varve_storage *storage, const varve_world_desc *desc);

/* Destroys every entity of a world that is ending. All values are destroyed before any row is removed, so a
 * destroy hook can still read the world. */
void varve_storage_destroy_values(varve_storage *storage);
void varve_storage_discard(varve_storage *storage);

void varve_storage_release_reserved(varve_storage *storage);

static inline size_t varve_chunk_size(const varve_storage *storage) {
    return storage->chunk_pools[0].block_size;
}

/* Moves the tick on, and returns the one that has ended. */
static inline varve_tick varve_storage_next_tick(varve_storage *storage) {
    varve_move_plan_end(&storage->move_plan);
    varve_sparse_cursor_close(&storage->sparse_cursor);
    return storage->head.tick++;
}

/* How large a storage was, for varve_storage_trim to go back to. */
typedef struct varve_storage_extent {
    size_t bytes;
    size_t chunk_numbers;
    size_t link_pages;
    uint32_t index_pages;
} varve_storage_extent;

static inline size_t varve_storage_bytes(const varve_storage *storage) {
    return storage->memory.bytes + storage->contents.bytes;
}

static inline varve_storage_extent varve_storage_extent_of(const varve_storage *storage) {
    return (varve_storage_extent){varve_storage_bytes(storage), storage->directory.count,
                                  storage->index.link_pool.block_count, storage->head.page_count};
}

/* Frees what was reserved and not used, and any other spare memory. It moves no value, ends no iterator and
 * cannot fail. Reservations have been released. It takes time for every table and page. */
void varve_storage_trim(varve_storage *storage, varve_storage_extent before);

/* Moves what is in use together and frees the rest. */
varve_status varve_storage_compact(varve_storage *storage);

/* Makes room for the other's index pages and chunks; false after reporting. */
bool varve_storage_reserve_swap(varve_storage *storage, const varve_storage *other);

/* Exchanges entities with a storage of the same types. Both have reserved, and each has a table for every one
 * of the other's that has rows. All of them count as changed. */
void varve_storage_swap(varve_storage *storage, varve_storage *other);

varve_entity varve_storage_owner(const varve_storage *storage, const void *address);

/* VARVE_ERR_MISMATCH, naming the first invariant that does not hold. */
varve_status varve_storage_validate(varve_storage *storage);

/* ---- The registry of types ---- */

/* A new VARVE_TOGGLE type brings its switch, under the next id. */
varve_status varve_storage_register(varve_storage *storage, const varve_component_desc *desc, uint32_t *id);

/* Registers one type and never a second, for a caller that copies another registry id by id. */
varve_status varve_storage_register_alone(varve_storage *storage, const varve_component_desc *desc,
                                          uint32_t *id);

/* Gives a registered type a switch, unless one of that name is registered, and links the two. */
varve_status varve_storage_add_switch(varve_storage *storage, const varve_type *type);

/* Issues an id with no type, as if one had been registered and unregistered. False after reporting. */
bool varve_storage_skip_id(varve_storage *storage);

/* Replaces the record of a type's id with this one, which has the same name and base. The caller updates the
 * reference counts, the tables and the sparse set. */
void varve_storage_exchange_type(varve_storage *storage, varve_type *type);

/* Drops a type that is in no table, and whose sparse set, if any, is empty. Its switch goes too. */
void varve_storage_unregister(varve_storage *storage, uint32_t id);

varve_type *varve_storage_lookup(const varve_storage *storage, const char *name);

/* NULL unless it is registered. */
static inline varve_type *varve_type_of(const varve_storage *storage, varve_component component) {
    return component.id < storage->registry.count ? storage->registry.items[component.id].type : NULL;
}

/* NULL unless it is registered and sparse. */
static inline varve_sparse_set *varve_sparse_set_of(const varve_storage *storage, varve_component component) {
    return component.id < storage->registry.count ? storage->registry.items[component.id].sparse : NULL;
}

/* The VARVE_TOGGLE type that a switch is for. Null for any other type, and if there is none. */
varve_component varve_switched_by(const varve_storage *storage, const varve_type *type);

/* The entities in which a component is switched off. NULL unless it is registered and VARVE_TOGGLE. */
static inline varve_sparse_set *varve_off_set_of(const varve_storage *storage, varve_component component) {
    return component.id < storage->registry.count ? storage->registry.items[component.id].off : NULL;
}

static inline uint64_t varve_plain_hash(const varve_storage *storage, uint32_t id) {
    return id < storage->registry.count ? storage->registry.items[id].plain_hash : 0;
}

/* How many entities have a component; 0 if it is not registered. */
size_t varve_storage_count(const varve_storage *storage, varve_component component);

/* Scratch set of component ids: clear, insert, contains. Not re-entrant. */
static inline void varve_visited_clear(varve_storage *storage) {
    storage->visit++;
}

static inline bool varve_visited_contains(const varve_storage *storage, uint32_t id) {
    return storage->registry.items[id].visit == storage->visit;
}

static inline bool varve_visited_insert(varve_storage *storage, uint32_t id) {
    const bool first = !varve_visited_contains(storage, id);
    storage->registry.items[id].visit = storage->visit;
    return first;
}

/* Lists the components of a table, which may be NULL, that have not been visited, and returns how many. */
static inline size_t varve_list_unvisited(const varve_storage *storage, const varve_table *table,
                                          varve_component *out) {
    size_t count = 0;
    for (uint32_t i = 1; table && i < table->column_count; i++) {
        if (!varve_visited_contains(storage, table->columns[i].id)) {
            out[count++].id = table->columns[i].id;
        }
    }
    return count;
}

/* ---- Sparse values, over all sets ---- */

/* False if no entity has one. */
static inline bool varve_sparse_values_may_exist(const varve_storage *storage) {
    return storage->sparse_counts.count > 0;
}

static inline uint32_t varve_sparse_count(const varve_storage *storage, uint32_t slot) {
    return varve_slot_number(&storage->sparse_counts, slot);
}

/* The entity is alive. */
static inline varve_sparse_walk varve_sparse_walk_of(const varve_storage *storage, varve_entity entity) {
    return (varve_sparse_walk){
        .storage = storage, .entity = entity, .left = varve_sparse_count(storage, (uint32_t)entity)};
}

/* Whether any entity has a value that is not simulation state. */
bool varve_storage_has_local_values(const varve_storage *storage);

/* Destroys and removes all of them. */
void varve_storage_clear_sparse(varve_storage *storage);

/* ---- Finding things ---- */

static inline varve_chunk *varve_chunk_at(const varve_storage *storage, uint32_t location) {
    return &storage->head.chunks[location >> VARVE_ROW_BITS];
}

static inline uint32_t varve_row_at(uint32_t location) {
    return location % VARVE_CHUNK_ROWS;
}

/* The location is a live one. */
static inline varve_table *varve_table_at(const varve_storage *storage, uint32_t location) {
    return varve_table_of(varve_chunk_at(storage, location));
}

static inline varve_chunk *varve_table_chunk_at(const varve_storage *storage, const varve_table *table,
                                                uint32_t ordinal) {
    return &storage->head.chunks[table->rows.chunks[ordinal].number];
}

static inline varve_entity *varve_chunk_entities(const varve_chunk *chunk) {
    return (varve_entity *)(void *)chunk->block + chunk->first_row;
}

#endif
