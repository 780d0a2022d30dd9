#include "core/frame/work.h"

#include "core/frame/float_mode.h"
#include "core/frame/thread.h"
#include "core/links/field_index.h"
#include "core/world/reference_hooks.h"
#include "core/world/toggle.h"
#include "query/iterator.h"

#include <stdlib.h>

static const char purpose[] = "parallel work";

enum {
    /* The last piece to finish keeps the other workers waiting, so there are many more than workers. */
    PIECES_PER_WORKER = 16,
    MOST_PIECES = 2 * VARVE_MAX_WORKERS,
};

varve_status varve_jobs_check(varve_host *host, const varve_jobs *jobs) {
    if (jobs && !jobs->run != !jobs->worker_count) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "a job system needs both run and worker_count");
    }
    if (jobs && jobs->worker_count > VARVE_MAX_WORKERS) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "%" PRIu32 " workers are past the limit of %u",
                          jobs->worker_count, VARVE_MAX_WORKERS);
    }
    return VARVE_OK;
}

/* ---- Splits ---- */

/* Pieces share no cache line. */
static size_t piece_size(const varve_work_kind *kind) {
    return varve_align_up(kind->size, VARVE_CACHE_LINE);
}

static bool make_piece(varve_world *world, varve_split *split, const varve_work_kind *kind) {
    assert(kind->size >= sizeof(varve_work));
    varve_memory *memory = &world->storage.memory;
    varve_work *work = VARVE_RESERVE(memory, &split->pieces, split->pieces.count + 1, purpose)
                           ? varve_allocate_aligned(memory, piece_size(kind), VARVE_CACHE_LINE, purpose)
                           : NULL;
    varve_commands *commands = work ? varve_commands_make(world, 0) : NULL;
    if (!commands) {
        varve_release_aligned(memory, work, piece_size(kind), VARVE_CACHE_LINE);
        return false;
    }
    commands->is_lent = true;
    memset(work, 0, kind->size);
    *work = (varve_work){.kind = kind, .world = world, .commands = commands};
    split->pieces.items[split->pieces.count++] = work;
    return true;
}

static bool add_piece(varve_world *world, varve_split *split, const varve_work_kind *kind, void *owner,
                      const varve_iter *runs, size_t run_count) {
    if (split->count == split->pieces.count && !make_piece(world, split, kind)) {
        split->count = 0;
        return false;
    }
    varve_work *work = split->pieces.items[split->count++];
    assert(work->kind == kind && work->world == world);
    work->owner = owner;
    work->runs = runs;
    work->run_count = run_count;
    work->error.status = VARVE_OK;
    return true;
}

/* By table and then by row. Only runs along an array that lists an entity twice can begin at one row. */
static int compare_runs(const void *left, const void *right) {
    const varve_cursor *a = &((const varve_iter *)left)->cursor, *b = &((const varve_iter *)right)->cursor;
    const varve_chunk *a_chunk = varve_detail_chunk(a), *b_chunk = varve_detail_chunk(b);
    if (varve_table_of(a_chunk) != varve_table_of(b_chunk)) {
        return varve_table_comes_before(varve_table_of(a_chunk), varve_table_of(b_chunk)) ? -1 : 1;
    }
    if (a_chunk != b_chunk) {
        return a_chunk->ordinal < b_chunk->ordinal ? -1 : 1;
    }
    if (a->first_row != b->first_row) {
        return a->first_row < b->first_row ? -1 : 1;
    }
    return (a->end_row > b->end_row) - (a->end_row < b->end_row);
}

/* Brings each chunk's runs together. It is done for one worker too, so that all get the same order. */
static void put_in_row_order(varve_iter *runs, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (compare_runs(&runs[i - 1], &runs[i]) > 0) {
            qsort(runs, count, sizeof *runs, compare_runs);
            return;
        }
    }
}

varve_status varve_split_cut(varve_world *world, varve_split *split, const varve_work_kind *kind, void *owner,
                             varve_iter *it, uint32_t workers) {
    assert(workers > 0 && workers <= VARVE_MAX_WORKERS);
    split->count = split->runs.count = 0;
    if (!it) {
        return add_piece(world, split, kind, owner, NULL, 0) ? VARVE_OK : VARVE_ERR_MEMORY;
    }
    size_t rows = 0;
    while (varve_next(it)) {
        if (!VARVE_RESERVE(&world->storage.memory, &split->runs, split->runs.count + 1, purpose)) {
            return VARVE_ERR_MEMORY;
        }
        split->runs.items[split->runs.count++] = *it;
        rows += it->count;
    }
    if (it->status != VARVE_OK) {
        return it->status;
    }
    if (split->runs.count > 0 && !varve_cursor_goes_by_row(&it->cursor)) {
        put_in_row_order(split->runs.items, split->runs.count);
    }
    const size_t share = workers > 1 ? rows / VARVE_MIN(workers * PIECES_PER_WORKER, MOST_PIECES) : rows;
    const varve_iter *runs = split->runs.items;
    for (size_t first = 0, end = 0; first < split->runs.count; first = end) {
        /* Runs of one chunk share its stamps, and so stay together. */
        for (size_t taken = 0; end < split->runs.count &&
                               (taken <= share || runs[end].cursor.chunk == runs[end - 1].cursor.chunk);) {
            taken += runs[end++].count;
        }
        if (!add_piece(world, split, kind, owner, runs + first, end - first)) {
            return VARVE_ERR_MEMORY;
        }
    }
    return VARVE_OK;
}

const varve_error *varve_split_error(const varve_split *split) {
    for (size_t i = 0; i < split->count; i++) {
        if (split->pieces.items[i]->error.status != VARVE_OK) {
            return &split->pieces.items[i]->error;
        }
    }
    return NULL;
}

bool varve_split_apply(varve_split *split, varve_error *cause) {
    cause->status = VARVE_OK;
    for (size_t i = 0; i < split->count; i++) {
        varve_commands *commands = split->pieces.items[i]->commands;
        varve_world *world = commands->world;
        /* Observers that heard of the workers' toggles have commands pending, which come first. */
        bool is_applied = i > 0 || !world->observers.matchers || world->react(world) == VARVE_OK;
        is_applied &= commands->list.count == 0 || varve_commands_apply(commands) == VARVE_OK;
        if (!is_applied && cause->status == VARVE_OK) {
            *cause = *varve_last_error(world);
        }
    }
    return cause->status == VARVE_OK;
}

void varve_split_discard(varve_world *world, varve_split *split) {
    varve_memory *memory = &world->storage.memory;
    for (size_t i = 0; i < split->pieces.count; i++) {
        varve_work *work = split->pieces.items[i];
        work->commands->is_lent = false;
        varve_commands_destroy(work->commands);
        varve_release_aligned(memory, work, piece_size(work->kind), VARVE_CACHE_LINE);
    }
    VARVE_DISCARD(memory, &split->pieces);
    VARVE_DISCARD(memory, &split->runs);
    split->count = 0;
}

/* ---- Running ---- */

/* The piece that this thread is inside, for calls that are given only the world. NULL between pieces. */
static VARVE_THREAD_LOCAL varve_work *present;

varve_work *varve_work_present(const varve_world *world) {
    return present && present->world == world && world->storage.host.parallel ? present : NULL;
}

static void keep_error(const varve_host *host, const varve_error *error) {
    if (present && varve_world_host(present->world) == host) {
        present->latest = *error;
        present->error = present->error.status == VARVE_OK ? *error : present->error;
    }
}

/* No other piece touches a resource that one owns. But changing it uses the world's allocation counts and
 * scratch arena, so pieces take turns. */
typedef struct locked_gate {
    varve_resource_gate gate;
    varve_atomic is_locked;
} locked_gate;

static varve_atomic *lock_of(const varve_world *world) {
    return &((locked_gate *)(void *)world->resource_gate)->is_locked;
}

static varve_status enter_gate(varve_world *world, varve_component component, const char *action) {
    varve_host *host = varve_world_host(world);
    varve_work *work = varve_work_present(world);
    if (!work || work->is_in_gate || !work->kind->owns_resource) {
        return varve_busy_check(&host->busy, host, action, "use a command buffer");
    }
    if (!work->kind->owns_resource(work, component)) {
        const varve_component_desc *desc = varve_describe(world, component);
        return VARVE_FAIL(host, VARVE_ERR_BUSY,
                          "cannot %s from inside a parallel system: list '%s' in its `writes`, and then set "
                          "it or write through varve_resource_mut",
                          action, desc ? desc->name : "(unknown)");
    }
    while (varve_atomic_exchange(lock_of(world), 1)) {
        varve_thread_pause();
    }
    work->is_in_gate = true;
    return VARVE_OK;
}

static void leave_gate(varve_world *world) {
    varve_arena_reset(&world->scratch);
    present->is_in_gate = false;
    varve_atomic_store(lock_of(world), 0);
}

static void audit(const varve_world_head *head, const varve_query_head *query, uint32_t id, bool writes) {
    if (present && &present->world->storage.head == head && present->kind->audit) {
        present->kind->audit(present, query, id, writes);
    }
}

static void perform(varve_work *work, uint32_t worker) {
    varve_work *outer = present; /* a system may step a world of its own */
    present = work;
    work->kind->perform(work, worker);
    present = outer;
}

/* What a job system can do wrong. */
enum {
    NO_FAULT,
    UNKNOWN_ITEM,
    UNKNOWN_WORKER,
    SHARED_WORKER,
    REPEATED_ITEM,
    SKIPPED_ITEM
};

static const char *const faults[] = {
    [UNKNOWN_ITEM] = "ran an item past the count",
    [UNKNOWN_WORKER] = "named a worker past its worker_count",
    [SHARED_WORKER] = "ran two items at once as the same worker",
    [REPEATED_ITEM] = "ran an item twice",
    [SKIPPED_ITEM] = "returned before it had run every item",
};

typedef struct batch {
    varve_work *const *pieces;
    size_t count;
    uint32_t worker_count;
    varve_float_mode float_mode; /* of the thread that hands it out */
    varve_atomic fault;
    varve_atomic is_working[VARVE_MAX_WORKERS];
} batch;

static void run_item(void *data, uint32_t item, uint32_t worker) {
    batch *all = data;
    if (item >= all->count || worker >= all->worker_count) {
        varve_atomic_store(&all->fault, item >= all->count ? UNKNOWN_ITEM : UNKNOWN_WORKER);
    } else if (varve_atomic_exchange(&all->is_working[worker], 1)) {
        varve_atomic_store(&all->fault, SHARED_WORKER);
    } else {
        if (varve_atomic_exchange(&all->pieces[item]->is_claimed, 1)) {
            varve_atomic_store(&all->fault, REPEATED_ITEM);
        } else {
            const varve_float_mode own_mode = varve_float_mode_exchange(all->float_mode);
            perform(all->pieces[item], worker);
            varve_float_mode_exchange(own_mode);
        }
        varve_atomic_store(&all->is_working[worker], 0);
    }
}

static uint32_t hand_out(const varve_jobs *jobs, varve_work *const *pieces, size_t count) {
    assert(jobs->worker_count <= VARVE_MAX_WORKERS && count <= UINT32_MAX);
    batch all;
    all.pieces = pieces;
    all.count = count;
    all.worker_count = jobs->worker_count;
    all.float_mode = varve_float_mode_get();
    varve_atomic_store(&all.fault, NO_FAULT);
    memset(all.is_working, 0, jobs->worker_count * sizeof *all.is_working);
    jobs->run(run_item, &all, (uint32_t)count, jobs->user);
    return varve_atomic_load(&all.fault);
}

varve_status varve_work_run(varve_world *world, const varve_jobs *jobs, varve_work *const *pieces,
                            size_t count) {
    varve_host *host = varve_world_host(world);
    if (varve_reference_hooks_of(world)) {
        varve_reference_hooks_of(world)->before_parallel(world);
    }
    varve_field_indexes_catch_up(world); /* workers may only read them */
    for (varve_attachment *attachment = world->attachments; attachment; attachment = attachment->next) {
        if (attachment->kind->before_parallel) {
            attachment->kind->before_parallel(attachment, world);
        }
    }
    varve_host_begin_parallel(host);
    host->divert = keep_error;
    world->storage.head.audit = audit;
    locked_gate resources = {.gate = {enter_gate, leave_gate}};
    world->resource_gate = &resources.gate;

    const bool is_shared = count > 1 && jobs && jobs->run;
    uint32_t fault = is_shared ? hand_out(jobs, pieces, count) : NO_FAULT;
    for (size_t i = 0; i < count; i++) {
        if (!varve_atomic_exchange(&pieces[i]->is_claimed, 0)) {
            fault = is_shared && fault == NO_FAULT ? SKIPPED_ITEM : fault;
            perform(pieces[i], 0);
        }
    }

    world->resource_gate = NULL;
    world->storage.head.audit = NULL;
    host->divert = NULL;
    varve_host_end_parallel(host);
    if (world->attach_later) {
        world->attach_later(world);
        world->attach_later = NULL;
    }
    varve_toggles_announce(world);
    return fault == NO_FAULT ? VARVE_OK
                             : VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "the job system %s", faults[fault]);
}
