/* Each named entity is filed under two keys: the hash of its name, and that mixed with its parent's slot.
 * A key has a skew heap of slots, so the lowest is on top however many share it. Entries are never sought
 * out for removal: a lookup checks the top against the world, and drops it if it no longer belongs.
 *
 * The index has a fixed size, with room for half as many entries again as it began with. Once that is used
 * up it ends, and the next lookup builds another, so filing never allocates and its cost is amortised. */
#include "core/world/name_index.h"

#include "core/world/hierarchy.h"
#include "storage/hash.h"
#include "storage/rows.h"

typedef struct heap_node {
    uint32_t slot;
    uint32_t left, right; /* node 0 is none */
} heap_node;

typedef struct bucket {
    uint64_t key; /* 0 in an empty one */
    uint32_t top;
} bucket;

struct varve_name_index {
    varve_attachment attachment;
    uint64_t epoch;
    varve_tick since; /* names written up to here are filed */
    size_t bytes;
    size_t bucket_mask;
    uint32_t node_count, node_capacity;
    heap_node *nodes;
    bucket buckets[];
};

static void release(varve_attachment *attachment, varve_world *world) {
    varve_release(&world->storage.memory, attachment, world->names->bytes, 1);
    world->names = NULL;
}

static void end_index(varve_world *world) {
    varve_world_remove_attachment(world, &world->names->attachment);
    release(&world->names->attachment, world);
}

static void compact(varve_attachment *attachment, varve_world *world) {
    (void)attachment;
    end_index(world);
}

static const varve_attachment_kind index_kind = {.detach = release, .compact = compact};

/* ---- Keys and heaps ---- */

/* FNV-1a, which can take a name letter by letter as its escapes are read. */
static uint64_t hash_name(const char *name, size_t length, bool escaped) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < length; i++) {
        i += escaped && name[i] == '\\';
        hash = (hash ^ (unsigned char)name[i]) * 0x100000001b3U;
    }
    return hash;
}

static uint64_t key_of(uint64_t name_hash, const varve_entity *parent) {
    return varve_hash_pair(name_hash, parent ? varve_slot(*parent) : UINT64_MAX) | (uint64_t)1 << 63;
}

static bucket *bucket_of(varve_name_index *index, uint64_t key) {
    size_t at = (size_t)key & index->bucket_mask;
    while (index->buckets[at].key && index->buckets[at].key != key) {
        at = (at + 1) & index->bucket_mask;
    }
    return &index->buckets[at];
}

static uint32_t merge(heap_node *nodes, uint32_t one, uint32_t other) {
    uint32_t top, *link = &top;
    while (one && other) {
        if (nodes[other].slot < nodes[one].slot) {
            VARVE_EXCHANGE(uint32_t, one, other);
        }
        *link = one;
        heap_node *lowest = &nodes[one];
        one = lowest->right;
        lowest->right = lowest->left;
        link = &lowest->left;
    }
    *link = one | other;
    return top;
}

static void file_under(varve_name_index *index, uint64_t key, uint32_t slot) {
    bucket *home = bucket_of(index, key);
    if (!home->top || index->nodes[home->top].slot != slot) {
        index->nodes[++index->node_count] = (heap_node){.slot = slot};
        *home = (bucket){key, merge(index->nodes, home->top, index->node_count)};
    }
}

/* ---- Keeping up ---- */

void varve_name_index_add(varve_world *world, uint32_t slot) {
    varve_name_index *index = world->names;
    if (index->epoch != world->epoch || index->node_count + 2 >= index->node_capacity) {
        end_index(world);
        return;
    }
    const varve_entity entity = varve_handle_at(&world->storage.index, slot);
    const char *name = varve_name(world, entity);
    if (name) {
        const uint64_t hash = hash_name(name, strlen(name), false);
        file_under(index, key_of(hash, NULL), slot);
        file_under(index, key_of(hash, &(varve_entity){varve_parent(world, entity)}), slot);
    }
}

bool varve_name_index_is_current(const varve_world *world) {
    const varve_component_ticks *ticks = &world->storage.head.ticks[VARVE_NAME.id];
    return world->names->epoch == world->epoch &&
           VARVE_MAX(ticks->added, VARVE_MAX(ticks->row_written, ticks->run_written)) <= world->names->since;
}

void varve_names_caught_up(varve_world *world) {
    if (world->names && !varve_name_index_is_current(world)) {
        world->names->since = varve_mark(world);
    }
}

static const varve_table_list *named_tables(const varve_world *world) {
    return &world->storage.registry.items[VARVE_NAME.id].tables;
}

static void file_written(varve_world *world, varve_tick since) {
    varve_table *const *tables = varve_table_list_read(named_tables(world));
    for (size_t i = 0; i < named_tables(world)->count; i++) {
        const varve_column_layout *column = varve_table_column(tables[i], VARVE_NAME.id);
        for (uint32_t ordinal = 0; ordinal < varve_table_filled_chunks(tables[i]); ordinal++) {
            const varve_chunk *chunk = varve_table_chunk_at(&world->storage, tables[i], ordinal);
            const bool written = chunk->stamps[column->index].written > since;
            for (uint32_t row = written ? varve_table_chunk_rows(tables[i], ordinal) : 0; row-- > 0;) {
                if (varve_detail_row_ticks(chunk, column, row)->written > since) {
                    varve_names_note(world, varve_slot(varve_chunk_entities(chunk)[row]));
                }
            }
        }
    }
    varve_names_caught_up(world);
}

/* Reports nothing, since a lookup does without. */
static void build(varve_world *world) {
    const size_t count = varve_table_list_rows(named_tables(world));
    if (count == 0 || count > VARVE_MIN(UINT32_MAX / 4, SIZE_MAX / 512)) {
        return;
    }
    const size_t node_capacity = 3 * count + 64;
    const size_t bucket_count = (size_t)2 << varve_highest_bit(node_capacity + node_capacity / 4);
    const size_t bytes =
        sizeof(varve_name_index) + bucket_count * sizeof(bucket) + node_capacity * sizeof(heap_node);
    varve_memory silent = {.allocator = world->storage.memory.allocator};
    varve_name_index *index = varve_allocate(&silent, bytes, 1, "the index of names");
    if (!index) {
        return;
    }
    world->storage.memory.bytes += silent.bytes;
    index->epoch = world->epoch;
    index->bytes = bytes;
    index->bucket_mask = bucket_count - 1;
    index->node_capacity = (uint32_t)node_capacity;
    index->nodes = (heap_node *)(void *)(index->buckets + bucket_count);
    varve_world_attach(world, &index->attachment, &index_kind);
    world->names = index;
    file_written(world, 0);
}

/* ---- Lookups ---- */

static bool is_named(const char *actual, const char *name, size_t length, bool escaped) {
    for (size_t i = 0; actual && i < length; i++) {
        i += escaped && name[i] == '\\';
        actual = *actual == name[i] ? actual + 1 : NULL;
    }
    return actual && !*actual;
}

static varve_entity search(const varve_world *world, const varve_entity *parent, const char *name,
                           size_t length, bool escaped) {
    varve_entity lowest = 0;
    varve_table *const *tables = varve_table_list_read(named_tables(world));
    for (size_t i = 0; i < named_tables(world)->count; i++) {
        for (uint32_t row = 0; row < tables[i]->rows.count; row++) {
            const varve_entity entity = varve_table_entity(tables[i], row);
            if ((!lowest || varve_slot(entity) < varve_slot(lowest)) &&
                (!parent || varve_parent(world, entity) == *parent) &&
                is_named(varve_name(world, entity), name, length, escaped)) {
                lowest = entity;
            }
        }
    }
    return lowest;
}

/* Whether there is an index that is up to date. Parallel systems may read one, and no more. */
static bool refresh(varve_world *world) {
    if (!world->storage.host.parallel && !varve_names_are_current(world)) {
        if (world->names && world->names->epoch != world->epoch) {
            end_index(world);
        }
        if (world->names) {
            file_written(world, world->names->since);
        }
        if (!world->names) {
            build(world);
        }
    }
    return varve_names_are_current(world);
}

varve_entity varve_names_find(varve_world *world, const varve_entity *parent, const char *name, size_t length,
                              bool escaped) {
    if (!refresh(world)) {
        return search(world, parent, name, length, escaped);
    }
    const uint64_t key = key_of(hash_name(name, length, escaped), parent);
    bucket *home = bucket_of(world->names, key);
    heap_node *nodes = world->names->nodes;
    while (home->top) {
        const varve_entity entity = varve_entity_at(world, nodes[home->top].slot);
        const varve_entity its_parent = varve_parent(world, entity);
        const char *its_name = varve_name(world, entity);
        if ((!parent || its_parent == *parent) && is_named(its_name, name, length, escaped)) {
            return entity;
        }
        const bool collides = its_name && key_of(hash_name(its_name, strlen(its_name), false),
                                                 parent ? &its_parent : NULL) == key;
        if (collides || world->storage.host.parallel) {
            return search(world, parent, name, length, escaped);
        }
        home->top = merge(nodes, nodes[home->top].left, nodes[home->top].right);
    }
    return 0;
}
