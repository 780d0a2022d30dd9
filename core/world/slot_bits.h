/* A set of entities in scratch memory, with a bit for each slot that the index has when the set is opened. */
#ifndef VARVE_CORE_WORLD_SLOT_BITS_H
#define VARVE_CORE_WORLD_SLOT_BITS_H

#include "core/world/scratch_memory.h"
#include "core/world/world.h"

typedef struct varve_slot_bits {
    uint64_t *words;
} varve_slot_bits;

/* Makes an empty set. False after reporting. */
static inline bool varve_slot_bits_open(varve_slot_bits *bits, varve_world *world) {
    const size_t count = (size_t)world->storage.head.page_count * (VARVE_PAGE_SLOTS / 64);
    return (bits->words = varve_world_scratch_zeroed(world, count, sizeof *bits->words)) != NULL;
}

static inline void varve_slot_bits_add(varve_slot_bits bits, varve_entity entity) {
    bits.words[varve_slot(entity) / 64] |= (uint64_t)1 << varve_slot(entity) % 64;
}

static inline bool varve_slot_bits_has(varve_slot_bits bits, varve_entity entity) {
    return bits.words[varve_slot(entity) / 64] >> varve_slot(entity) % 64 & 1;
}

#endif
