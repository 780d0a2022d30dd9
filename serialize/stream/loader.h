/* A load by id. Its content is first loaded, in the ordinary way, into a staging world that has the target's
 * types. Worlds share nothing, so any thread can do that. Each step then compares some of the staged entities
 * with those that have their ids in the target, and applies the differences as edits.
 *
 * loader.c prepares, step.c matches and places entities, values.c brings their values over, and prune.c lists
 * what the content lacks. borrowed.h is about linked prefabs. */
#ifndef VARVE_SERIALIZE_STREAM_LOADER_H
#define VARVE_SERIALIZE_STREAM_LOADER_H

#include "serialize/stream/edits.h"

/* What has become of a staged entity. */
typedef struct varve_counterpart {
    varve_entity entity; /* in the target; 0 until it is needed. It may have died since. */
    /* For the step that places it: the nearest sibling, from itself back, that the step does not move. */
    varve_entity anchor;
    uint64_t matched_in; /* the attempt that set `entity`, or last found it to be alive */
    uint64_t loaded_in;  /* the attempt that loaded it, or 0 */
    bool is_skipped;     /* its parent had gone when its turn came */
    bool is_root;        /* of the content, and not of a prefab that came with it */
    bool is_used;        /* it is a prefab, and has an instance that is to be loaded */
} varve_counterpart;

struct varve_loader {
    varve_world *world;
    varve_world *staging;
    varve_stream_desc desc;
    varve_memory memory; /* it reports to the staging world, which may be on another thread */
    varve_holds holds;

    varve_file_report report;   /* of the staging world's load, until the last step puts the handles right */
    varve_counterpart *matches; /* by staged slot, from 1; NULL until it is prepared */
    size_t match_count;
    size_t total;                         /* of the staged entities that are not borrowed */
    VARVE_VECTOR(varve_id) borrowed;      /* the ids that the first slots have in the target */
    varve_component away, part, baseline; /* the staging world's; each may be null */

    varve_walk walk;        /* over the staging world, at the last entity that was committed */
    varve_entity last_root; /* the last of the staged roots that was loaded */
    size_t done_count;
    uint64_t attempts; /* at a step, failed ones included */
    uint64_t epoch;    /* the target's, once a step has been taken */
    bool has_content;  /* it has been given some, even if that was refused */
    bool ran_out;      /* the staging world has reported VARVE_ERR_MEMORY */
    bool is_finished;
};

/* A move-only value. It leaves the staging world only once nothing can fail, in exchange for a new one. */
typedef struct varve_exchange {
    const varve_type *type;
    void *source;
    void *staged;
    void *spare;
} varve_exchange;

/* One attempt at a step. Its lists are in the target's scratch memory. */
typedef struct varve_loader_step {
    varve_edits edits; /* first, so that the plan's callback finds the rest */
    varve_loader *loader;
    const varve_type **types; /* the target's, by the staging world's ids; NULL until needed */
    VARVE_VECTOR(varve_counterpart *) matched; /* to forget if the attempt fails */
    VARVE_VECTOR(varve_exchange) exchanges;
    bool has_failed; /* in the mapping of a reference */
} varve_loader_step;

static inline varve_counterpart *varve_loader_counterpart(const varve_loader *loader, varve_entity staged) {
    assert(varve_slot(staged) - 1 < loader->match_count);
    return &loader->matches[varve_slot(staged) - 1];
}

static inline bool varve_loader_is_borrowed(const varve_loader *loader, varve_entity staged) {
    return varve_slot(staged) <= loader->borrowed.count;
}

/* The id that a staged entity has in the target, or 0. */
static inline varve_id varve_loader_id_of(const varve_loader *loader, varve_entity staged) {
    return varve_loader_is_borrowed(loader, staged) ? loader->borrowed.items[varve_slot(staged) - 1]
                                                    : varve_id_of(loader->staging, staged);
}

/* Whether the content only refers to this staged entity, and does not describe it. */
static inline bool varve_loader_is_outsider(const varve_loader *loader, varve_entity staged) {
    return varve_loader_is_borrowed(loader, staged) || varve_has(loader->staging, staged, loader->away);
}

/* The functions below return false, or 0, after reporting. */

/* The target's entity for a staged one. If there is none yet, the step creates one that is away. */
varve_entity varve_loader_resolve(varve_loader_step *step, varve_entity staged);

/* Fills in `value` with a copy of a staged one, of the target's type. Its `staged` is left NULL if the
 * target's present value, which may be NULL, is equal. */
bool varve_loader_stage_value(varve_loader_step *step, const varve_type *type, const void *source,
                              const void *present, varve_plan_value *value);

/* Adds a step for a matched entity, with the values that differ. Sets *index to its place in the edits. */
bool varve_loader_list_values(varve_loader_step *step, varve_entity staged, size_t *index);
bool varve_loader_list_resources(varve_loader_step *step);

/* The plan's `on_reserved`. */
void varve_loader_exchange_values(varve_plan *plan);

/* Lists the deaths that the desc asks for. Call it in the last step, after all else is listed. */
bool varve_loader_prune(varve_loader_step *step);

#endif
