/* The parallel loop, job systems and the pool. tests/plain/systems.c has what needs real threads. */
#include "tests/core/frame/probe.h"

static void cull(varve_iter *it, varve_commands *commands, uint32_t worker, void *user) {
    const fixture *f = user;
    Score *scores = varve_write(it, 0);
    CHECK_LE(worker, 3);
    for (size_t i = 0; scores && i < it->count; i++) {
        if (scores[i].points++ % 3 == 0) {
            varve_defer_destroy(commands, it->entities[i]);
            varve_defer_spawn(commands, &(varve_value){f->health, &(Health){scores[i].points}}, 1);
        }
    }
}

static void cull_serially(varve_iter *it, varve_commands *commands, void *user) {
    cull(it, commands, 0, user);
}

static varve_iter all_scores(fixture *f, uint32_t flags) {
    return varve_query_iter(varve_query_get(f->world, &(varve_query_desc){.terms = {{f->score, flags}}}));
}

/* The parallel loop gives this status, and the same world as the serial one. */
static void check_like_serial(fixture *f, const varve_jobs *jobs, varve_status status) {
    varve_snapshot *before = varve_snapshot_take(f->world, 0);
    varve_commands *commands = varve_commands_create(f->world);
    CHECK_OK(f->world, varve_each(all_scores(f, VARVE_WRITE), commands, cull_serially, f));
    const uint64_t expected = varve_checksum(f->world, 0);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, before, 0));
    CHECK_EQ(varve_each_parallel(all_scores(f, VARVE_WRITE), jobs, cull, f), status);
    CHECK_EQ(varve_checksum(f->world, 0), expected);
    varve_commands_destroy(commands);
    varve_snapshot_destroy(before);
}

WORLD_TEST(jobs, the_parallel_loop_equals_the_serial_one_and_needs_no_schedule) {
    const varve_jobs backward = backward_jobs(NULL);
    check_like_serial(f, &backward, VARVE_OK);
    spawn_scores(f, 500);
    check_like_serial(f, &backward, VARVE_OK);
    CHECK_OK(f->world, varve_world_compact(f->world));
    check_like_serial(f, NULL, VARVE_OK);
    CHECK_EQ(varve_lookup(f->world, "varve.Clock").id, 0);
}

static void note_piece(varve_iter *it, varve_commands *commands, uint32_t worker, void *buffers) {
    (void)worker;
    ((varve_commands **)buffers)[varve_slot(it->entities[0])] = commands;
}

Test(jobs, changed_rows_of_one_chunk_stay_in_one_piece) {
    fixture f;
    fixture_open(&f, 0);
    spawn_scores(&f, 9);
    const varve_tick mark = varve_mark(f.world);
    varve_get_mut(f.world, varve_entity_at(f.world, 2), f.score);
    varve_get_mut(f.world, varve_entity_at(f.world, 8), f.score);
    const varve_jobs jobs = backward_jobs(NULL);
    const varve_query *changed =
        varve_query_get(f.world, &(varve_query_desc){.terms = {{f.score, VARVE_CHANGED}}});
    varve_commands *buffers[10] = {0};
    CHECK_OK(f.world, varve_each_parallel(varve_query_since(changed, mark), &jobs, note_piece, buffers));
    CHECK(buffers[2] && buffers[2] == buffers[8] && !buffers[1]);
    fixture_close(&f);
}

static void run_faultily(varve_job *job, void *data, uint32_t count, void *fault) {
    const int kind = *(const int *)fault;
    for (uint32_t item = kind == 0; item < count + (kind == 1); item++) {
        job(data, item, kind == 2 && item == 1 ? 4 : 0);
    }
    if (kind == 3) {
        job(data, 0, 0);
    }
}

Test(jobs, a_faulty_job_system_is_named_and_no_work_is_lost_or_repeated) {
    const char *const texts[] = {"before it had run every item", "item past the count",
                                 "past its worker_count", "twice"};
    fixture f;
    fixture_open(&f, TINY_CHUNK);
    spawn_scores(&f, 200);
    for (int fault = 0; fault < 4; fault++) {
        spawn_scores(&f, 50);
        check_like_serial(&f, &(varve_jobs){run_faultily, 4, &fault}, VARVE_ERR_PARTIAL);
        CHECK_ERROR(varve_last_error(f.world), VARVE_ERR_PARTIAL, texts[fault]);
    }
    fixture_close(&f);
}

WORLD_TEST(jobs, the_parallel_loop_reports_bad_input_and_workers_errors) {
    spawn_scores(f, 50);
    CHECK_FAILS(f->world, varve_each_parallel(all_scores(f, VARVE_READ), NULL, cull, f), VARVE_ERR_PARTIAL,
                "without VARVE_WRITE");
    CHECK_FAILS(f->world, varve_each_parallel(all_scores(f, 0), NULL, NULL, f), VARVE_ERR_ARGUMENT,
                "callback");
    CHECK_EQ(varve_each_parallel(varve_query_iter(NULL), NULL, cull, f), VARVE_ERR_ARGUMENT);
    const varve_iter stale = all_scores(f, VARVE_WRITE);
    spawn_scores(f, 1);
    CHECK_FAILS(f->world, varve_each_parallel(stale, NULL, cull, f), VARVE_ERR_INVALIDATED, "structure");
}

static void add_item(void *sums, uint32_t item, uint32_t worker) {
    ((uint64_t *)sums)[worker] += item + 1;
}

static void keep_error(const varve_error *error, void *kept) {
    *(varve_error *)kept = *error;
}

Test(jobs, the_pool_runs_any_work_without_a_world) {
    counter memory = {0};
    varve_error error = {0};
    const varve_thread_pool_desc desc = {3, counter_allocator(&memory), keep_error, &error};
    varve_thread_pool *pool = varve_thread_pool_create(&desc);
    const varve_jobs jobs = varve_thread_pool_jobs(pool);
    CHECK_EQ(jobs.worker_count, 3);
    for (uint32_t count = 0; count < 200; count++) {
        uint64_t sums[3] = {0};
        jobs.run(add_item, sums, count, jobs.user);
        CHECK_EQ(sums[0] + sums[1] + sums[2], count * (count + 1) / 2);
    }
    varve_thread_pool_destroy(pool);
    CHECK_EQ(memory.live_bytes, 0);
    counter_fail_at(&memory, 1);
    CHECK(!varve_thread_pool_create(&desc));
    CHECK_ERROR(&error, VARVE_ERR_MEMORY, "thread pool");
}
