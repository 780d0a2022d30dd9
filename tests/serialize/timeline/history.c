/* The history ring: its frames, limits and failures. */
#include "serialize/snapshot/store.h"
#include "tests/support/journal.h"
#include "tests/support/sample.h"

enum {
    COUNT = 300
};

static varve_history *open_history(fixture *f, varve_history_desc desc) {
    varve_history *history = varve_history_create(f->world, &desc);
    CHECK(history != NULL);
    return history;
}

/* Changes the world before each frame of [first, end), and notes its portrait by frame. */
static void play(fixture *f, varve_history *history, uint32_t first, uint32_t end, uint64_t *portraits) {
    for (uint32_t frame = first; frame < end; frame++) {
        churn(f, frame + end, 5);
        CHECK_OK(f->world, varve_history_record(history, frame));
        if (portraits) {
            portraits[frame] = portrait(f->world);
        }
    }
}

static void check_holds(const varve_history *history, size_t count, uint64_t oldest, uint64_t newest) {
    const varve_history_stats stats = varve_history_measure(history);
    CHECK_EQ(stats.frame_count, count);
    CHECK_EQ(stats.oldest, oldest);
    CHECK_EQ(stats.newest, newest);
}

WORLD_TEST(history, keeps_the_last_frames_and_restores_them_in_any_order) {
    populate(f, COUNT, NULL);
    varve_history *history = open_history(f, (varve_history_desc){.max_frames = 20});
    uint64_t portraits[50];
    play(f, history, 0, 50, portraits);
    check_holds(history, 20, 30, 49);
    for (uint32_t i = 0; i < 20; i++) {
        const uint32_t frame = 30 + i * 7 % 20;
        CHECK_OK(f->world, varve_history_restore(history, frame, 0));
        CHECK_EQ(portrait(f->world), portraits[frame]);
    }
    check_holds(history, 20, 30, 49);
    varve_history_destroy(history);
}

WORLD_TEST(history, has_a_default_length) {
    varve_history *history = varve_history_create(f->world, NULL);
    for (uint32_t frame = 1; frame <= 100; frame++) {
        CHECK_OK(f->world, varve_history_record(history, frame));
    }
    check_holds(history, VARVE_DEFAULT_HISTORY_FRAMES, 101 - VARVE_DEFAULT_HISTORY_FRAMES, 100);
    varve_history_destroy(history);
}

WORLD_TEST(history, records_over_abandoned_frames) {
    populate(f, COUNT, NULL);
    varve_history *history = open_history(f, (varve_history_desc){.max_frames = 8});
    uint64_t portraits[10];
    play(f, history, 0, 10, portraits);
    const uint64_t abandoned = portraits[6];
    CHECK_OK(f->world, varve_history_restore(history, 5, 0));
    play(f, history, 6, 7, portraits);
    check_holds(history, 5, 2, 6);
    CHECK(portraits[6] != abandoned);
    for (uint32_t frame = 2; frame <= 6; frame++) {
        CHECK_OK(f->world, varve_history_restore(history, frame, 0));
        CHECK_EQ(portrait(f->world), portraits[frame]);
    }
    play(f, history, 1, 2, NULL);
    check_holds(history, 1, 1, 1);
    varve_history_destroy(history);
}

WORLD_TEST(history, says_why_a_frame_is_missing_and_changes_nothing) {
    populate(f, COUNT, NULL);
    varve_history *history = open_history(f, (varve_history_desc){.max_frames = 3, .checksums = true});
    CHECK_FAILS(f->world, varve_history_restore(history, 0, 0), VARVE_ERR_MISSING, "empty");
    play(f, history, 0, 4, NULL);
    play(f, history, 10, 11, NULL);
    churn(f, 1, 50);
    const uint64_t before = portrait(f->world), epoch = varve_world_epoch(f->world);
    CHECK_FAILS(f->world, varve_history_restore(history, 1, 0), VARVE_ERR_MISSING,
                "frame 1 has left the ring: the history holds frames 2 to 10");
    CHECK_REFUSED(f->world, varve_history_snapshot(history, 7), VARVE_ERR_MISSING, "frame 7 was skipped");
    CHECK_REFUSED(f->world, varve_history_checksum(history, UINT64_MAX), VARVE_ERR_MISSING,
                  "not recorded yet");
    CHECK_FAILS(f->world, varve_history_restore(history, 2, VARVE_SNAPSHOT_FULL), VARVE_ERR_ARGUMENT,
                "flags");
    CHECK_EQ(portrait(f->world), before);
    CHECK_EQ(varve_world_epoch(f->world), epoch);

    uint64_t frames[3] = {0};
    CHECK_EQ(varve_history_frames(history, NULL, 0), 3);
    CHECK_EQ(varve_history_frames(history, frames, 2), 3);
    CHECK(frames[0] == 2 && frames[1] == 3 && frames[2] == 0);
    CHECK(varve_history_has(history, 10) && !varve_history_has(history, 9));
    varve_history_destroy(history);
}

WORLD_TEST(history, gives_each_frames_snapshot_and_checksum) {
    const varve_entity entity = spawn_number(f->world, f->health, 0);
    varve_history *history = open_history(f, (varve_history_desc){.checksums = true});
    uint64_t checksums[5];
    for (int32_t frame = 0; frame < 5; frame++) {
        write_number(f->world, entity, f->health, frame);
        checksums[frame] = varve_checksum(f->world, 0);
        CHECK_OK(f->world, varve_history_record(history, frame));
    }
    for (int32_t frame = 0; frame < 5; frame++) {
        const Health *health = varve_snapshot_get(varve_history_snapshot(history, frame), entity, "Health");
        CHECK_EQ(health->points, frame);
        CHECK_EQ(varve_history_checksum(history, frame), checksums[frame]);
    }
    varve_history *plain = varve_history_create(f->world, NULL);
    CHECK_OK(f->world, varve_history_record(plain, 0));
    CHECK_REFUSED(f->world, varve_history_checksum(plain, 0), VARVE_ERR_ARGUMENT, "keeps no checksums");
    varve_history_destroy(history);
    varve_history_destroy(plain);
}

WORLD_TEST(history, passes_flags_to_take_and_restore) {
    CHECK_REFUSED(f->world, varve_history_create(f->world, &(varve_history_desc){.snapshot_flags = 1}),
                  VARVE_ERR_ARGUMENT, "flags");
    const varve_entity entity = spawn_number(f->world, f->health, 5);
    varve_history *history = open_history(f, (varve_history_desc){.snapshot_flags = VARVE_SNAPSHOT_VERIFY});
    Health *kept = varve_get_mut(f->world, entity, f->health);
    CHECK_OK(f->world, varve_history_record(history, 0));
    kept->points = 6;
    CHECK_FAILS(f->world, varve_history_record(history, 0), VARVE_ERR_MISMATCH, "Health");

    static journal notices;
    write_number(f->world, entity, f->health, 7);
    journal_observe(&notices, f->world, ALL_EVENTS, ANY_COMPONENT);
    CHECK_OK(f->world, varve_history_restore(history, 0, VARVE_RESTORE_NOTIFY));
    CHECK_TEXT(journal_take(&notices), "set 1 Health=5");
    varve_history_destroy(history);
}

WORLD_TEST(history, drops_frames_on_request) {
    populate(f, COUNT, NULL);
    varve_history *history = varve_history_create(f->world, NULL);
    play(f, history, 0, 10, NULL);
    CHECK_OK(f->world, varve_history_drop_before(history, 7));
    check_holds(history, 3, 7, 9);
    CHECK_OK(f->world, varve_history_drop_before(history, 100));
    CHECK_EQ(varve_history_measure(history).bytes, 0);
    play(f, history, 0, 10, NULL);
    CHECK_OK(f->world, varve_history_clear(history));
    check_holds(history, 0, 0, 0);
    CHECK_EQ(varve_world_measure(f->world).snapshot_count, 0);
    varve_history_destroy(history);
}

/* The store counts every allocation and release, so with no other snapshot it is the truth. */
WORLD_TEST(history, counts_shared_bytes_once) {
    populate(f, 1000, NULL);
    varve_history *history = open_history(f, (varve_history_desc){.max_frames = 6});
    const varve_store *store = varve_store_of(f->world);
    const size_t unused = store->used_bytes;
    for (uint32_t turn = 0, frame = 0; turn < 100; turn++, frame++) {
        if (turn % 7 == 6) {
            frame -= 3;
            CHECK_OK(f->world, varve_history_restore(history, frame - 1, 0));
        }
        if (turn == 50) {
            CHECK_OK(f->world, varve_world_compact(f->world));
        }
        play(f, history, frame, frame + 1, NULL);
        CHECK_EQ(varve_history_measure(history).bytes, store->used_bytes - unused);
    }
    varve_history_destroy(history);
}

static varve_history_stats fill_budget(size_t budget, bool with_others) {
    fixture f;
    fixture_open(&f, 0);
    varve_entity entities[2000];
    spawn_numbered(f.world, f.health, LENGTH(entities), entities);
    varve_history *history = open_history(&f, (varve_history_desc){.max_bytes = budget});
    varve_snapshot *others[200] = {0};
    for (uint32_t frame = 0; frame < LENGTH(others); frame++) {
        write_number(f.world, entities[frame * 37 % LENGTH(entities)], f.health, -1);
        CHECK_OK(f.world, varve_history_record(history, frame));
        others[frame] = with_others ? varve_snapshot_take(f.world, 0) : NULL;
        const varve_history_stats stats = varve_history_measure(history);
        CHECK(stats.bytes <= budget || stats.frame_count == 1);
    }
    const varve_history_stats stats = varve_history_measure(history);
    varve_history_destroy(history);
    for (size_t i = 0; i < LENGTH(others); i++) {
        varve_snapshot_destroy(others[i]);
    }
    fixture_close(&f);
    return stats;
}

Test(history, keeps_as_many_frames_as_fit_a_budget_and_always_the_newest) {
    const varve_history_stats one = fill_budget(1, false);
    CHECK_EQ(one.frame_count, 1);
    CHECK_EQ(one.newest, 199);
    const varve_history_stats many = fill_budget(2 * one.bytes, false);
    CHECK(many.frame_count > 10 && many.frame_count < 200);
    CHECK_LE(2 * one.bytes * 3 / 4, many.bytes);
}

Test(history, is_not_charged_for_other_snapshots) {
    const varve_history_stats alone = fill_budget(100000, false), among = fill_budget(100000, true);
    CHECK_EQ(among.frame_count, alone.frame_count);
    CHECK_EQ(among.bytes, alone.bytes);
}

Test(history, changes_nothing_when_memory_runs_out) {
    size_t refusals = 0;
    for (size_t nth = 1, failures = 1; failures > 0; nth++) {
        fixture f;
        check_context("allocation %zu", nth);
        fixture_open(&f, SMALL_CHUNK);
        spawn_numbered(f.world, f.health, 500, NULL);
        counter_fail_from(&f.memory, nth);
        varve_history *history = varve_history_create(
            f.world, &(varve_history_desc){
                         .max_frames = 18, .snapshot_flags = VARVE_SNAPSHOT_FULL, .checksums = true});
        for (uint32_t frame = 0; history && frame < 20; frame++) {
            const varve_history_stats before = varve_history_measure(history);
            const varve_status status = varve_history_record(history, frame);
            if (status != VARVE_OK) {
                CHECK_FAILED(f.world, status, VARVE_ERR_MEMORY, "out of memory");
                check_holds(history, before.frame_count, before.oldest, before.newest);
                CHECK_EQ(varve_history_measure(history).bytes, before.bytes);
                refusals++;
                break;
            }
            CHECK_EQ(varve_history_checksum(history, frame), varve_checksum(f.world, 0));
            CHECK_OK(f.world, varve_last_error(f.world)->status);
        }
        failures = counter_recover(&f.memory);
        varve_history_destroy(history);
        fixture_close(&f);
    }
    CHECK(refusals > 2);
}

WORLD_TEST(history, keeps_abandoned_frames_when_recording_over_them_fails) {
    populate(f, COUNT, NULL);
    varve_history *history = open_history(f, (varve_history_desc){.max_frames = 4});
    uint64_t portraits[6];
    play(f, history, 0, 6, portraits);
    spawn_owned(f, 1);
    f->tokens.failing_copy = f->tokens.copies + 1;
    CHECK_FAILS(f->world, varve_history_record(history, 3), VARVE_ERR_MEMORY, "Owned");
    check_holds(history, 4, 2, 5);
    CHECK_OK(f->world, varve_history_restore(history, 4, 0));
    CHECK_EQ(portrait(f->world), portraits[4]);
    varve_history_destroy(history);
}

WORLD_TEST(history, can_be_read_and_destroyed_after_its_world) {
    populate(f, COUNT, NULL);
    varve_history *history = varve_history_create(f->world, NULL),
                  *empty = varve_history_create(f->world, NULL);
    uint64_t portraits[3];
    play(f, history, 0, 3, portraits);
    varve_world *twin = fixture_twin(f);
    varve_world_destroy(f->world);
    f->world = twin;
    CHECK_EQ(varve_history_record(history, 3), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_history_restore(history, 1, 0), VARVE_ERR_ARGUMENT);
    CHECK(!varve_history_snapshot(history, 3));
    CHECK_OK(twin, varve_snapshot_restore(twin, varve_history_snapshot(history, 1), 0));
    CHECK_EQ(portrait(twin), portraits[1]);
    varve_history_destroy(history);
    varve_history_destroy(empty);
}

static void meddle(const varve_notice *notice, void *history) {
    CHECK_FAILS(notice->world, varve_history_record(history, 9), VARVE_ERR_BUSY, "record a frame");
    CHECK_FAILS(notice->world, varve_history_clear(history), VARVE_ERR_BUSY, "clear a history");
    CHECK_FAILS(notice->world, varve_history_drop_before(history, 9), VARVE_ERR_BUSY, "drop frames");
    varve_history_destroy(history);
}

WORLD_TEST(history, is_refused_inside_an_observer) {
    varve_history *history = varve_history_create(f->world, NULL);
    CHECK_OK(f->world, varve_history_record(history, 0));
    spawn_number(f->world, f->health, 1);
    varve_observe(f->world, &(varve_observer_desc){.events = VARVE_ON_DESTROY,
                                                   .component = f->health,
                                                   .callback = meddle,
                                                   .user = history});
    CHECK_OK(f->world, varve_history_restore(history, 0, VARVE_RESTORE_NOTIFY));
    CHECK_ERROR(varve_last_error(f->world), VARVE_ERR_BUSY, "destroy a history");
    check_holds(history, 1, 0, 0);
    varve_history_destroy(history);
}

Test(history, accepts_null) {
    CHECK(!varve_history_create(NULL, NULL));
    CHECK_EQ(varve_history_record(NULL, 0), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_history_restore(NULL, 0, 0), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_history_drop_before(NULL, 1), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_history_clear(NULL), VARVE_ERR_ARGUMENT);
    CHECK(!varve_history_has(NULL, 0) && !varve_history_snapshot(NULL, 0) &&
          !varve_history_checksum(NULL, 0));
    CHECK_EQ(varve_history_frames(NULL, NULL, 0), 0);
    check_holds(NULL, 0, 0, 0);
    varve_history_destroy(NULL);
}
