/* The parallel loop over a query. Its split stays with the world, for the next loop. */
#include "core/frame/work.h"
#include "core/world/toggle.h"
#include "query/iterator.h"

typedef struct parallel_loop {
    varve_attachment attachment;
    varve_split split;
    varve_parallel_callback *callback;
    void *user;
} parallel_loop;

static void compact(varve_attachment *attachment, varve_world *world) {
    varve_split_discard(world, &((parallel_loop *)(void *)attachment)->split);
}

static void detach(varve_attachment *attachment, varve_world *world) {
    compact(attachment, world);
    varve_release(&world->storage.memory, attachment, 1, sizeof(parallel_loop));
}

static const varve_attachment_kind loop_kind = {.detach = detach, .compact = compact};

static void perform(varve_work *work, uint32_t worker) {
    const parallel_loop *loop = work->owner;
    for (size_t i = 0; i < work->run_count; i++) {
        varve_iter it = work->runs[i];
        loop->callback(&it, work->commands, worker, loop->user);
    }
}

static const varve_work_kind piece_kind = {.size = sizeof(varve_work), .perform = perform};

static varve_status finish(varve_world *world, varve_split *split, const varve_error *job_fault) {
    const varve_error *on_worker = varve_split_error(split);
    varve_error unapplied;
    const bool applied = varve_split_apply(split, &unapplied);
    const varve_error *cause = job_fault ? job_fault : on_worker ? on_worker : applied ? NULL : &unapplied;
    return cause ? VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL, "a parallel loop met %s: %s",
                              varve_status_name(cause->status), cause->message)
                 : VARVE_OK;
}

/* Checks that threads can share out the query's rows, and lets them flip what it writes. */
static varve_status prepare_terms(varve_world *world, const varve_query *query) {
    const varve_query_desc desc = varve_query_desc_of(query);
    const varve_component_desc *shared =
        query->inherited ? varve_describe(world, varve_terms_write_inherited(&desc)) : NULL;
    if (shared) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "a parallel loop that writes '%s' cannot read that from another entity",
                          shared->name);
    }
    for (uint32_t terms = query->head.writable; terms; terms &= terms - 1) {
        if (!varve_toggle_reserve(world, desc.terms[varve_lowest_bit(terms)].component)) {
            return VARVE_ERR_MEMORY;
        }
    }
    return VARVE_OK;
}

varve_status varve_each_parallel(varve_iter it, const varve_jobs *jobs, varve_parallel_callback *callback,
                                 void *user) {
    varve_world *world = it.cursor.query ? (varve_world *)(void *)it.cursor.query->world : NULL;
    varve_status status = varve_world_begin(world, "run a parallel loop");
    if (!world || status != VARVE_OK ||
        (status = varve_jobs_check(varve_world_host(world), jobs)) != VARVE_OK) {
        return status;
    }
    if (!callback) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "varve_each_parallel needs a callback");
    }
    if ((status = prepare_terms(world, varve_cursor_query(&it.cursor))) != VARVE_OK) {
        return status;
    }
    parallel_loop *loop = varve_world_ensure_attachment(world, &loop_kind, sizeof *loop, "a parallel loop");
    if (!loop) {
        return VARVE_ERR_MEMORY;
    }
    loop->callback = callback;
    loop->user = user;
    varve_split *split = &loop->split;
    if ((status = varve_split_cut(world, split, &piece_kind, loop, &it, varve_jobs_workers(jobs))) !=
        VARVE_OK) {
        return status;
    }
    if (varve_work_run(world, jobs, split->pieces.items, split->count) == VARVE_OK) {
        return finish(world, split, NULL);
    }
    const varve_error job_fault = *varve_last_error(world);
    return finish(world, split, &job_fault);
}
