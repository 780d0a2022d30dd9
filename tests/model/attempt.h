/* One call of the library, with the status that it should give.
 *
 * In a sweep the call is made over and over, with its first allocation or copy failing, then its second, and
 * so on until nothing fails. Each failure must be reported, and must leave the world exactly as it was. So
 * the call's arguments may have no side effects, and the reference must not change until it is over. */
#ifndef VARVE_TESTS_MODEL_ATTEMPT_H
#define VARVE_TESTS_MODEL_ATTEMPT_H

#include "tests/model/model.h"

/** For a call that returns a status. */
#define ATTEMPT(r, expected, call) ATTEMPT_AS(r, expected, #call, call)

/** For one that makes something, such as `entity = varve_create(world)`. */
#define ATTEMPT_MAKE(r, expected, made) \
    ATTEMPT_AS(r, expected, #made, (made) ? VARVE_OK : attempt_refusal(&current_attempt))

#define ATTEMPT_AS(r, expected, text, call)                            \
    do {                                                               \
        attempt current_attempt = attempt_begin(r, CHECK_SITE(text));  \
        do {                                                           \
            attempt_arm(&current_attempt);                             \
        } while (attempt_repeats(&current_attempt, (call), expected)); \
    } while (0)

typedef enum sabotage {
    NO_SABOTAGE,
    FAIL_ONE_ALLOCATION,
    FAIL_ALL_ALLOCATIONS, /* from that one on */
    FAIL_ONE_COPY,
} sabotage;

typedef struct attempt {
    replica *replica;
    const char *file, *what;
    int line;
    sabotage sabotage;
    size_t nth;
    size_t most_bytes, restarts;
    uint64_t witness; /**< a hash of what a failure must not change, and the reference does not know */
    varve_iter iterator;
} attempt;

attempt attempt_begin(replica *r, const char *file, int line, const char *what);
void attempt_arm(attempt *call);

/** Judges the status, and says whether to call again. */
bool attempt_repeats(attempt *call, varve_status status, varve_status expected);

/** Why a call made nothing. It must have said. */
varve_status attempt_refusal(const attempt *call);

/** The parts of attempt_repeats, for a call that may fail halfway. The first says whether the sabotage
 * struck, and the second checks that nothing changed and aims at the next allocation or copy. */
bool attempt_disarm(attempt *call, varve_status status);
void attempt_advance(attempt *call);

#endif
