/* A load by id. Its content is first loaded, in the ordinary way, into a staging world that has the target's
 * types. Worlds share nothing, so any thread can do that. Each step then compares some of the staged entities
 * with those that have their ids in the target, and applies the differences as edits.
 *
 * loader.c prepares, step.c matches and places entities, values.c brings their values over, and prune.c lists
 * what the content lacks. The staging world is new, so an entity's number in the content is its slot less 1.
 */
#ifndef VARVE_SERIALIZE_STREAM_LOADER_H
#define VARVE_SERIALIZE_STREAM_LOADER_H

#include "serialize/stream/edits.h"

/* What has become of one of the content's entities. */
typedef struct varve_counterpart {
    varve_entity entity; /* in the target; 0 until it is needed. It may have died since. */
    /* For the step that places it: the nearest sibling, from itself back, that the step does not move. */
    varve_entity anchor;
    uint64_t matched_in; /* the attempt that set `entity`, or last found it to be alive */
    uint64_t loaded_in;  /* the attempt that loaded it, or 0 */
    bool is_skipped;     /* its parent had gone when its turn came */
} varve_counterpart;

struct varve_loader {
    varve_world *world;
    varve_world *staging;
    varve_stream_desc desc;
    varve_memory memory; /* it reports to the staging world, which may be on another thread */
    varve_holds holds;

    varve_file_report report;   /* of the staging world's load, until the last step puts the handles right */
    varve_counterpart *matches; /* by number; NULL until it is prepared */
    varve_component away;       /* the staging world's tag; may be null */

    varve_walk walk;        /* over the staging world, at the last entity that was committed */
    varve_entity last_root; /* the last of the staged roots that was loaded */
    size_t done_count;
    uint64_t attempts; /* at a step, failed ones included */
    uint64_t epoch;    /* the target's, once a step has been taken */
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
    assert(varve_slot(staged) - 1 < loader->report.entity_count);
    return &loader->matches[varve_slot(staged) - 1];
}

/* Whether the content only refers to this staged entity, and does not describe it. */
static inline bool varve_loader_is_outsider(const varve_loader *loader, varve_entity staged) {
    return varve_has(loader->staging, staged, loader->away);
}

/* The functions below return false, or 0, after reporting. */

/* The target's entity for a staged one. If there is none yet, the step creates one that is away. */
varve_entity varve_loader_resolve(varve_loader_step *step, varve_entity staged);

/* Adds a step for a matched entity, with the values that differ. Sets *index to its place in the edits. */
bool varve_loader_list_values(varve_loader_step *step, varve_entity staged, size_t *index);
bool varve_loader_list_resources(varve_loader_step *step);

/* The plan's `on_reserved`. */
void varve_loader_exchange_values(varve_plan *plan);

/* Lists the deaths that the desc asks for. Call it in the last step, after all else is listed. */
bool varve_loader_prune(varve_loader_step *step);

#endif
