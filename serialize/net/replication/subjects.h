/* The subjects: the entities that some client sees, each with the encodings of its values and the tick at
 * which each unit of them last changed. Subjects have small numbers, which are reused once no ghost has them.
 *
 * A subject's values are a list, with the most recently changed first. So finding the value that changes
 * every tick, and all that changed since a recent tick, reads none of the others. */
#ifndef VARVE_SERIALIZE_NET_REPLICATION_SUBJECTS_H
#define VARVE_SERIALIZE_NET_REPLICATION_SUBJECTS_H

#include "serialize/net/replication/encoding.h"
#include "serialize/net/replication/mentions.h"

enum {
    VARVE_NO_SUBJECT, /* it never changes */
    VARVE_RESOURCES_SUBJECT
};

#define VARVE_DIED UINT32_MAX /* in place of the tick at which a subject changed */

typedef struct varve_tracked_value {
    struct varve_tracked_value *next;
    varve_mentions *mentions; /* by offset */
    uint32_t changed;
    uint32_t next_changed; /* the next value's `changed`, or 0 */
    uint32_t added;        /* 0 if the entity has lost it */
    uint32_t rested;       /* it has changed at every tick since this one */
    uint32_t size;         /* of its encoding */
    uint32_t unit_count;
    uint16_t channel;
    bool is_in_block;
    uint32_t ticks[]; /* one for each unit, and then the encoding */
} varve_tracked_value;

static inline uint8_t *varve_tracked_bytes(const varve_tracked_value *value) {
    return (uint8_t *)(value->ticks + value->unit_count);
}

typedef struct varve_subject {
    varve_entity entity;
    varve_tracked_value *values;
    struct varve_value_block *block; /* holds the values that it began with, side by side; may be NULL */
    uint32_t ghost_count;            /* 0 if the number is free */
    uint32_t visit;                  /* scratch, for a viewer that compares two views */
} varve_subject;

typedef struct varve_subjects {
    varve_world *world;
    varve_memory *memory;
    const varve_channels *channels;
    uint32_t tick; /* what a change is stamped with */
    uint32_t visit;
    VARVE_VECTOR(varve_subject) all;
    VARVE_VECTOR(uint32_t) changed;      /* by number: the newest tick in its values */
    VARVE_VECTOR(uint32_t) cached;       /* by number: a note for records.h, which any change sets to 0 */
    VARVE_VECTOR(uint32_t) free_numbers; /* has room for all */
    varve_slot_numbers by_slot;          /* of those that have not died */
    /* Those that are new since the last update. The first `fresh_read` have been read once, for a write. */
    VARVE_VECTOR(uint32_t) fresh;
    size_t fresh_read;
    /* Those that changed or died since the end of the update before the last, unless `news_overflowed`. The
     * first `old_news` came before the end of the last. */
    VARVE_VECTOR(varve_entity) news;
    size_t old_news;
    uint32_t news_overflowed; /* the last tick for whose writes the list is incomplete */
    varve_mention_index mentions;
    varve_wire_writer encoding; /* scratch, with `handles` */
    varve_offsets handles;
} varve_subjects;

/* Makes the two fixed subjects, once the first three members are set. False after reporting. */
bool varve_subjects_init(varve_subjects *subjects);
void varve_subjects_discard(varve_subjects *subjects);

/* The subject of an entity, or VARVE_NO_SUBJECT. */
static inline uint32_t varve_subject_of(const varve_subjects *subjects, varve_entity entity) {
    const uint32_t number = varve_slot_number(&subjects->by_slot, varve_slot(entity));
    return subjects->all.items[number].entity == entity ? number : VARVE_NO_SUBJECT;
}

/* These two make room for holding entities: for so many, and for each one's slot. False after reporting. */
bool varve_subjects_reserve(varve_subjects *subjects, size_t more);
bool varve_subjects_reserve_slot(varve_subjects *subjects, varve_entity entity);

/* Counts one more ghost of a live entity, and returns its subject. A new one is read by the next update or
 * write. */
uint32_t varve_subjects_hold(varve_subjects *subjects, varve_entity entity);
void varve_subjects_let_go(varve_subjects *subjects, uint32_t number);

/* Call these around the reads of an update. The second reads the fresh subjects. */
void varve_subjects_begin_tick(varve_subjects *subjects, uint32_t tick);
varve_status varve_subjects_end_tick(varve_subjects *subjects);

/* Returns a number for `visit` that no subject has, and of which none has the next. */
uint32_t varve_subjects_begin_visit(varve_subjects *subjects);

/* The list of news is only a short cut, so it gives up where it would have to grow. */
static inline void varve_subjects_add_news(varve_subjects *subjects, varve_entity entity) {
    if (subjects->news.count < subjects->news.capacity) {
        VARVE_APPEND(&subjects->news, entity);
    } else {
        subjects->news_overflowed = subjects->tick + 1;
    }
}

/* Releases a subject's values, and notes that its entity has died. */
void varve_subject_note_death(varve_subjects *subjects, uint32_t number);

/* ---- subject_values.c ---- */

void varve_subject_release_values(varve_subjects *subjects, varve_subject *subject);

/* Reads the fresh subjects that have no values yet. */
varve_status varve_subjects_read_fresh(varve_subjects *subjects);

/* Brings the value of the channel at this index up to date. It is NULL if the entity lacks it. */
varve_status varve_subject_read_value(varve_subjects *subjects, uint32_t number, uint32_t index,
                                      const void *value);
varve_status varve_subject_read_parent(varve_subjects *subjects, uint32_t number);

/* A value that may have changed. */
typedef struct varve_value_read {
    varve_entity entity;
    const void *value;
    uint32_t channel;
    uint32_t subject; /* as its slot had it; not VARVE_NO_SUBJECT */
} varve_value_read;

/* These two take many at once, so that their cache misses overlap. The second brings all of each entity's
 * values up to date, or notes that it has died. It skips those that are no subject, or a fresh one. */
varve_status varve_subjects_read_values(varve_subjects *subjects, const varve_value_read *reads,
                                        size_t count);
varve_status varve_subjects_read_entities(varve_subjects *subjects, const varve_entity *entities,
                                          size_t count);

#endif
