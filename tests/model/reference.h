/* What a world should hold, kept as plainly as possible: an array of records, by slot. It calls no varve
 * function that has state. It predicts neither generations nor iteration order. */
#ifndef VARVE_TESTS_MODEL_REFERENCE_H
#define VARVE_TESTS_MODEL_REFERENCE_H

#include "tests/model/types.h"

/** How many marks have been taken, plus one. The reference's counterpart of a tick. */
typedef uint32_t moment;

typedef struct cell {
    uint64_t number;
    moment written, added;
} cell;

/** An entity of a prefab as of the last update. */
typedef struct baseline {
    varve_entity prefab, parent, previous;
    size_t size; /**< in the prefab's root: how many entities it had */
    type_set types, off;
    uint64_t numbers[TYPE_COUNT];
} baseline;

/** An entity's share in linked prefabs: see linkage.h. */
typedef struct linkage {
    varve_entity source, root; /**< of a part */
    type_set pinned;
    bool has_cloned_source; /**< its source had been moved into the instance, and was cloned with it */
    bool is_prefab;         /**< a linked instance has been made of it */
    baseline was;
} linkage;

typedef struct record {
    varve_entity entity;       /**< 0 while the slot is free */
    uint32_t fresh_generation; /**< above all that the slot has had */
    type_set types;
    type_set off; /**< those of them that are switched off */
    varve_entity parent;
    uint64_t place; /**< rises from one sibling to the next */
    cell cells[TYPE_COUNT];
    linkage link;
} record;

typedef struct loss {
    varve_entity entity;
    model_type type; /**< NO_TYPE is the entity's death */
} loss;

/** What has happened to a world. A restore or a swap adds to it, and a copy starts without it. */
typedef struct journal {
    moment now;
    moment changed[TYPE_COUNT], added[TYPE_COUNT], restructured[TYPE_COUNT], resource_changed[TYPE_COUNT];
    moment blurred; /**< the last restore or swap, which may report more than changed */
    size_t blur_count;
    size_t death_count;
    loss *losses;
    size_t loss_count, loss_capacity;
} journal;

typedef struct reference {
    record *records;
    size_t slot_count;
    size_t entity_count;
    uint64_t last_place;
    type_set resources;
    uint64_t resource_numbers[TYPE_COUNT];
    journal journal;
} reference;

/** Visits the records of live entities, in slot order. The body may kill, but not create. */
#define FOR_RECORDS(name, source)                                                                    \
    for (record *name = (source)->records; name != (source)->records + (source)->slot_count; name++) \
        if (name->entity) /* NOLINT(readability-braces-around-statements): the caller's follow */

reference reference_make(void);
reference reference_copy(const reference *source);
void reference_free(reference *state);

/** A slot's record, which moves when a higher slot is first asked for. */
record *reference_slot(reference *state, uint32_t slot);

/** A live entity's record, or NULL. */
record *reference_find(const reference *state, varve_entity entity);
bool reference_has(const reference *state, varve_entity entity, model_type type);
size_t reference_count(const reference *state, model_type type);
bool reference_is_under(const reference *state, varve_entity entity, varve_entity ancestor); /**< or is it */

/** Takes in the handle that a world issued, which must be fresh and in this slot: 0 is the lowest free. */
record *reference_create(reference *state, varve_entity entity, uint32_t slot);
record *reference_revive(reference *state, varve_entity entity);

/** Kills one entity. reference_kill_orphans then does the same for the subtrees of all that were killed. */
void reference_kill(reference *state, record *victim);
void reference_kill_orphans(reference *state);

void reference_set(reference *state, record *target, model_type type, uint64_t number);
void reference_remove(reference *state, record *target, model_type type);

/** The record has the type. */
void reference_switch(reference *state, record *target, model_type type, bool on);

/** Puts a child before a sibling, or last if that is NULL. */
void reference_set_parent(reference *state, record *child, varve_entity parent, const record *sibling);

void reference_set_resource(reference *state, model_type type, uint64_t number);
void reference_remove_resource(reference *state, model_type type);

/** Notes a call that may report more than it changed. */
void reference_blur(reference *state);

void reference_restore(reference *state, const reference *saved, bool retire);
void reference_apply_diff(reference *state, const reference *target);
void reference_swap(reference *state, reference *other);

#endif
