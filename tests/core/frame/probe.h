/* A system for tests, which notes its turns, and a job system that needs no threads. */
#ifndef VARVE_TESTS_CORE_FRAME_PROBE_H
#define VARVE_TESTS_CORE_FRAME_PROBE_H

#include "tests/support/fixture.h"

#include <string.h>

typedef struct probe {
    char *log; /**< each turn appends the letter, if there is a log */
    char letter;
    varve_verdict verdict;
    varve_component event; /**< it receives these, if not null */

    size_t turns;
    varve_context last;
    size_t entities; /**< alive in its latest turn */
    size_t received;
    uint64_t missed;
} probe;

/** A `run` whose user is a probe. */
varve_verdict probe_run(varve_context *context);

/** Adds the desc, which must succeed, with the probe as its `run`. */
void probe_add(fixture *f, probe *p, varve_system_desc desc);

void add_system(fixture *f, varve_system_desc desc);
void step_frames(fixture *f, int frames, double delta);

/** Gives so many new entities a Score of 0, 1, 2 and so on. */
void spawn_scores(fixture *f, int count);

/** Four workers that take items last to first. It appends the size of each batch to `log`, as a letter from
 * 'a' for 1, unless that is NULL. */
varve_jobs backward_jobs(char *log);

#endif
