/* Ways to go over a world's entities and their components, and to remember which were met. */
#ifndef VARVE_SERIALIZE_STREAM_SURVEY_H
#define VARVE_SERIALIZE_STREAM_SURVEY_H

#include "core/world/world.h"
#include "storage/rows.h"

static inline varve_entity varve_entity_in_row(varve_world *world, const varve_table *table, uint32_t row) {
    const varve_row_run run = varve_table_run_at(&world->storage, table, row);
    return varve_chunk_entities(run.chunk)[run.first];
}

/* ---- The types of a live entity's components, switches and local ones included ---- */

typedef struct varve_held_types {
    const varve_type *type;
    const varve_table *table;
    uint32_t column;
    varve_sparse_walk sparse;
} varve_held_types;

static inline varve_held_types varve_held_types_of(varve_world *world, varve_entity entity) {
    return (varve_held_types){.table = varve_table_at(&world->storage, varve_world_locate(world, entity)),
                              .sparse = varve_sparse_walk_of(&world->storage, entity)};
}

static inline bool varve_held_types_next(varve_held_types *held) {
    if (held->column + 1 < held->table->column_count) {
        held->type = held->table->types[++held->column];
        return true;
    }
    const bool has_more = varve_sparse_walk_next(&held->sparse);
    held->type = held->sparse.type;
    return has_more;
}

/* 0 if the entity is not alive. */
static inline size_t varve_count_held_types(const varve_world *world, varve_entity entity) {
    const uint32_t location = varve_world_locate(world, entity);
    if (!varve_is_live(location)) {
        return 0;
    }
    const varve_table *table = varve_table_at(&world->storage, location);
    return (size_t)table->column_count - 1 + varve_sparse_count(&world->storage, varve_slot(entity));
}

/* ---- Sets of slots ---- */

typedef struct varve_slot_bits {
    uint64_t *words;
} varve_slot_bits;

/* Makes an empty set in scratch memory, for the slots that the index has now. False after reporting. */
static inline bool varve_slot_bits_open(varve_slot_bits *bits, varve_world *world) {
    const size_t count = (size_t)world->storage.head.page_count * (VARVE_PAGE_SLOTS / 64);
    bits->words = varve_world_scratch(world, count, sizeof *bits->words);
    if (bits->words) {
        memset(bits->words, 0, count * sizeof *bits->words);
    }
    return bits->words != NULL;
}

static inline void varve_slot_bits_add(varve_slot_bits bits, varve_entity entity) {
    bits.words[varve_slot(entity) / 64] |= (uint64_t)1 << varve_slot(entity) % 64;
}

static inline bool varve_slot_bits_has(varve_slot_bits bits, varve_entity entity) {
    return bits.words[varve_slot(entity) / 64] >> varve_slot(entity) % 64 & 1;
}

#endif
