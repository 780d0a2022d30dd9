/* The suspects: the set of slots in which two sides may differ, each with flags for what to compare. It is
 * freed with its arena.
 *
 * A slot without VARVE_SUSPECT_ROW has the same entity in the same table on both sides, and only the
 * components in its findings may differ.
 *
 * The set is a 64-way radix tree, so it is walked in ascending order and absent slots cost nothing. */
#ifndef VARVE_SERIALIZE_DIFF_SUSPECTS_H
#define VARVE_SERIALIZE_DIFF_SUSPECTS_H

#include "storage/base/arena.h"
#include "storage/index.h"
#include "storage/types/type.h"

/* The parts of a slot to look at. */
enum {
    VARVE_SUSPECT_VALUES = 1 << 0,    /* it has findings */
    VARVE_SUSPECT_LINKS = 1 << 1,     /* its parent, or its place among its siblings */
    VARVE_SUSPECT_ROW = 1 << 2,       /* its row came, went or moved */
    VARVE_SUSPECT_REORDERED = 1 << 3, /* it is known to have moved among its siblings */
    VARVE_SUSPECT_DISPLACED = 1 << 4, /* the first row that differs, in a table that has the same entities */
    VARVE_SUSPECT_ALL = VARVE_SUSPECT_LINKS | VARVE_SUSPECT_ROW
};

/* A component that may differ. It says where the values are, so that nothing is looked up twice. */
typedef struct varve_finding {
    struct varve_finding *next; /* of the same entity, by name */
    varve_entity entity;
    const varve_type *type; /* of either side */
    const char *before;     /* both are NULL for a boxed or a sparse type */
    const char *after;
} varve_finding;

typedef struct varve_suspect_group {
    uint64_t used; /* a bit per slot */
    uint8_t parts[VARVE_SLOT_GROUP_SIZE];
    varve_finding *findings[VARVE_SLOT_GROUP_SIZE]; /* uninitialised without VARVE_SUSPECT_VALUES */
} varve_suspect_group;

typedef struct varve_suspect_branch {
    uint64_t used; /* a bit per child; the others are uninitialised */
    void *children[VARVE_SLOT_GROUP_SIZE];
} varve_suspect_branch;

typedef struct varve_suspects {
    varve_memory *memory;
    varve_arena *arena;
    uint32_t shift;            /* slot >> shift is the root's child that has it */
    uint32_t all_parts;        /* the union of all slots' parts */
    uint32_t last_number;      /* slot >> VARVE_SLOT_GROUP_BITS, for the slots of `last` */
    varve_suspect_group *last; /* the group that was last added to, or NULL */
    varve_suspect_branch root;
} varve_suspects;

/* Makes it an empty set, for the slots of this many index pages. */
void varve_suspects_init(varve_suspects *suspects, varve_memory *memory, varve_arena *arena,
                         uint32_t page_count);

/* Adds a slot, or adds parts to those that it has. False after reporting. */
bool varve_suspects_add(varve_suspects *suspects, uint32_t slot, uint32_t parts);

/* Adds a copy of a finding, unless the slot has one of that name or its row moved. An entity's plain
 * components must come first, from the last name to the first. False after reporting. */
bool varve_suspects_add_finding(varve_suspects *suspects, const varve_finding *finding);

/* The group that has a slot, or NULL if none of its slots is a suspect. */
static inline const varve_suspect_group *varve_suspects_group(const varve_suspects *suspects, uint32_t slot) {
    const void *node = &suspects->root;
    for (uint32_t shift = suspects->shift; shift > 0; shift -= VARVE_SLOT_GROUP_BITS) {
        const varve_suspect_branch *branch = node;
        const uint32_t child = (slot >> shift) % VARVE_SLOT_GROUP_SIZE;
        if (!(branch->used >> child & 1)) {
            return NULL;
        }
        node = branch->children[child];
    }
    return node;
}

/* 0 for a slot that is not a suspect. */
static inline uint32_t varve_suspects_parts(const varve_suspects *suspects, uint32_t slot) {
    const varve_suspect_group *group = varve_suspects_group(suspects, slot);
    return group ? group->parts[slot % VARVE_SLOT_GROUP_SIZE] : 0;
}

/* A walk through the suspects in ascending order. Start at zero. Slots may be added meanwhile. */
typedef struct varve_suspect_walk {
    const varve_suspect_group *group;
    uint32_t slot;
} varve_suspect_walk;

/* Steps to the first suspect of the next group that has one. False if there is none. */
bool varve_suspects_next_group(const varve_suspects *suspects, varve_suspect_walk *walk);

/* Steps to the next suspect. False if there is none. */
static inline bool varve_suspects_next(const varve_suspects *suspects, varve_suspect_walk *walk) {
    const uint64_t later = walk->group ? walk->group->used >> walk->slot % VARVE_SLOT_GROUP_SIZE >> 1 : 0;
    if (!later) {
        return varve_suspects_next_group(suspects, walk);
    }
    walk->slot += 1 + varve_lowest_bit(later);
    return true;
}

static inline uint32_t varve_suspect_parts(const varve_suspect_walk *walk) {
    return walk->group->parts[walk->slot % VARVE_SLOT_GROUP_SIZE];
}

/* NULL if it has none. */
static inline const varve_finding *varve_suspect_findings(const varve_suspect_walk *walk) {
    return varve_suspect_parts(walk) & VARVE_SUSPECT_VALUES
               ? walk->group->findings[walk->slot % VARVE_SLOT_GROUP_SIZE]
               : NULL;
}

#endif
