#include "tests/model/attempt.h"

#include "tests/model/choose.h"
#include "tests/model/compare.h"

enum {
    MOST_RESTARTS = 8000, /* a call may keep a few blocks for each entity, one for each restart */
    /* Each of a call's first so many allocations is made to fail, and then ever fewer. Only a loop over the
     * values of a large world makes more, and every failure costs a comparison of that world. */
    SWEPT_IN_FULL = 64,
};

#define REJECT(call, ...) check_failed((call)->file, (call)->line, (call)->what, __VA_ARGS__)

static uint64_t witness(const replica *r) {
    varve_world *world = r->world;
    uint64_t hash = hash_in(varve_world_epoch(world), r->mirror.notices);
    FOR_TYPES(type, ALL_TYPES) {
        hash = hash_in(hash, (uintptr_t)varve_resource(world, r->ids[type]));
        hash = hash_in(hash, varve_changed_tick(world, r->ids[type]));
        hash = hash_in(hash, varve_resource_tick(world, r->ids[type]));
    }
    FOR_RECORDS(each, r->expected) {
        FOR_TYPES(type, each->types & SIZED_TYPES) {
            hash = hash_in(hash, (uintptr_t)varve_get(world, each->entity, r->ids[type]));
        }
    }
    hash = hash_in(hash, r->model->tokens.live);
    /* A twin's checksum is left to go stale. */
    return r->commands ? hash : hash_in(hash, varve_checksum(world, 0));
}

attempt attempt_begin(replica *r, const char *file, int line, const char *what) {
    static const sabotage kinds[] = {FAIL_ONE_ALLOCATION, FAIL_ONE_ALLOCATION, FAIL_ALL_ALLOCATIONS,
                                     FAIL_ONE_COPY};
    attempt call = {.replica = r, .file = file, .line = line, .what = what, .nth = 1};
    if (r->model->scenario.sweeps) {
        call.sabotage = kinds[choose_below(r->model, LENGTH(kinds))];
        call.witness = r->world ? witness(r) : 0;
        call.most_bytes = r->model->memory.live_bytes;
        if (r->everything) {
            call.iterator = varve_query_iter(r->everything);
        }
    }
    return call;
}

void attempt_arm(attempt *call) {
    model *m = call->replica->model;
    m->heard.status = VARVE_OK;
    varve_clear_last_error(call->replica->world);
    if (call->sabotage == FAIL_ONE_ALLOCATION) {
        counter_fail_at(&m->memory, call->nth);
    } else if (call->sabotage == FAIL_ALL_ALLOCATIONS) {
        counter_fail_from(&m->memory, call->nth);
    } else if (call->sabotage == FAIL_ONE_COPY) {
        m->tokens.failing_copy = m->tokens.copies + call->nth;
    }
}

varve_status attempt_refusal(const attempt *call) {
    const varve_status status = call->replica->model->heard.status;
    if (status == VARVE_OK) {
        REJECT(call, "it made nothing, and reported no error");
    }
    return status;
}

bool attempt_disarm(attempt *call, varve_status status) {
    const replica *r = call->replica;
    model *m = r->model;
    const size_t failed_allocations = counter_recover(&m->memory);
    const bool failed_copy = m->tokens.failing_copy == 0;
    m->tokens.failing_copy = 0;
    if (status != VARVE_OK) {
        check_reported(&m->heard, status, call->file, call->line, call->what);
        if (r->world) {
            check_reported(varve_last_error(r->world), status, call->file, call->line, call->what);
        }
    }
    return call->sabotage == FAIL_ONE_COPY ? failed_copy : call->sabotage && failed_allocations;
}

void attempt_advance(attempt *call) {
    replica *r = call->replica;
    model *m = r->model;
    m->failures++;
    if (r->world) {
        varve_iter iterator = call->iterator;
        if (r->everything && !varve_next(&iterator) && iterator.status != VARVE_OK) {
            REJECT(call, "it ended an iterator, though it failed: %s", m->heard.message);
        }
        if (witness(r) != call->witness) {
            REJECT(call, "it changed a pointer, tick, notice, token or checksum, though it failed: %s",
                   m->heard.message);
        }
        compare_contents(r);
    } else if (m->memory.live_bytes != call->most_bytes) {
        REJECT(call, "it kept memory, though it failed: %s", m->heard.message);
    }

    /* A world may keep what it reserved before the failure. The next call then asks for less, and counting
     * on would step over some of its allocations. */
    call->nth += 1 + call->nth / SWEPT_IN_FULL * 8;
    if (m->memory.live_bytes > call->most_bytes) {
        call->most_bytes = m->memory.live_bytes;
        call->nth = 1;
        if (++call->restarts > MOST_RESTARTS) {
            REJECT(call, "it holds more memory after every failure: %s", m->heard.message);
        }
    }
}

bool attempt_repeats(attempt *call, varve_status status, varve_status expected) {
    if (attempt_disarm(call, status) && status == VARVE_ERR_MEMORY) {
        attempt_advance(call);
        return true;
    }
    if (status != expected) {
        REJECT(call, "it gave %s, not %s (%s)", varve_status_name(status), varve_status_name(expected),
               status == VARVE_OK ? "no error" : call->replica->model->heard.message);
    }
    return false;
}
