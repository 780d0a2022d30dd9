/* Parallel work. All code that runs on worker threads goes through this.
 *
 * A split puts an iterator's runs in row order, whichever way it goes, and divides them into pieces at chunk
 * boundaries. Each piece has its own command buffer and error. Applying the pieces in order is then the same
 * as going through the rows in order, whatever the number of pieces and threads. A split keeps its memory, so
 * repeated work allocates nothing. */
#ifndef VARVE_CORE_FRAME_WORK_H
#define VARVE_CORE_FRAME_WORK_H

#include "core/world/commands.h"

typedef struct varve_work varve_work;

typedef struct varve_work_kind {
    size_t size; /* of the struct whose first member is the varve_work; the rest starts as zeros */
    void (*perform)(varve_work *work, uint32_t worker);
    /* Called for each component that the piece accesses; see varve_world_head. May be NULL. */
    void (*audit)(varve_work *work, const varve_query_head *query, uint32_t id, bool writes);
    /* Whether the piece may set and remove this resource. NULL if it may not for any. */
    bool (*owns_resource)(const varve_work *work, varve_component component);
} varve_work_kind;

struct varve_work {
    const varve_work_kind *kind;
    varve_world *world;
    void *owner;
    varve_commands *commands;
    const varve_iter *runs;
    size_t run_count;
    varve_atomic is_claimed;
    varve_error error;  /* the first that was reported on its thread while it ran */
    varve_error latest; /* the last that was */
    bool is_in_gate;    /* it is in the middle of changing a resource */
};

typedef VARVE_VECTOR(varve_work *) varve_work_list;

/* Zero is empty. */
typedef struct varve_split {
    VARVE_VECTOR(varve_iter) runs;
    varve_work_list pieces; /* all that were ever made */
    size_t count;           /* of those, in use */
} varve_split;

/* Checks a job system, which may be NULL. */
varve_status varve_jobs_check(varve_host *host, const varve_jobs *jobs);

static inline uint32_t varve_jobs_workers(const varve_jobs *jobs) {
    return jobs && jobs->run ? jobs->worker_count : 1;
}

/* Cuts what the iterator visits into enough pieces to keep the workers busy. With no iterator, it makes one
 * piece with no runs. After a failure there are none. */
varve_status varve_split_cut(varve_world *world, varve_split *split, const varve_work_kind *kind, void *owner,
                             varve_iter *it, uint32_t workers);

/* The first error of the first piece that has one, or NULL. */
const varve_error *varve_split_error(const varve_split *split);

/* Applies the pieces' commands in order, and drops each that fails. Their placeholders resolve until the
 * next cut. False, with the first cause, unless all went well. */
bool varve_split_apply(varve_split *split, varve_error *cause);

void varve_split_discard(varve_world *world, varve_split *split);

/* The parallel piece that this thread is inside, if it is one of this world's. Otherwise NULL. */
varve_work *varve_work_present(const varve_world *world);

/* Performs each piece once, in the caller's floating-point mode, refusing structural calls meanwhile. If the
 * job system breaks its contract, the pieces are performed all the same, and the result is
 * VARVE_ERR_ARGUMENT. */
varve_status varve_work_run(varve_world *world, const varve_jobs *jobs, varve_work *const *pieces,
                            size_t count);

#endif
