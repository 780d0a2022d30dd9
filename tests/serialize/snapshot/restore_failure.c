/* A restore that tells observers cannot fail once they have heard that something goes. */
#include "tests/support/sample.h"

enum {
    COUNT = 30
};

typedef struct scene {
    fixture *f;
    varve_entity owners[COUNT];
    varve_snapshot *snapshot;
    uint64_t saved;
    size_t deaths;
} scene;

/* Writes values that the restore had no reason to copy. */
static void write_on_death(const varve_notice *notice, void *user) {
    scene *s = user;
    for (size_t i = 0; i < COUNT; i += 3) {
        ((Owned *)varve_get_mut(notice->world, s->owners[i], s->f->owned))->value = -1;
    }
    ((Owned *)varve_resource_mut(notice->world, s->f->owned))->value = -1;
    s->deaths++;
}

static void open_scene(scene *s, fixture *f) {
    *s = (scene){.f = f};
    for (int32_t i = 0; i < COUNT; i++) {
        s->owners[i] = spawn_owned(f, i);
    }
    CHECK_OK(f->world, varve_resource_set(f->world, f->owned, &(Owned){.value = 7}));
    CHECK_OK(f->world, varve_resource_set(f->world, f->health, &(Health){7}));
    s->snapshot = varve_snapshot_take(f->world, 0);
    s->saved = portrait(f->world);
    varve_observe(f->world,
                  &(varve_observer_desc){.events = VARVE_ON_DESTROY, .callback = write_on_death, .user = s});
    CHECK_OK(f->world, varve_set(f->world, s->owners[1], f->owned, &(Owned){.value = 99}));
    CHECK_OK(f->world, varve_resource_remove(f->world, f->health, NULL));
    spawn_number(f->world, f->health, 1);
}

/* Fails the Nth copy or allocation, and returns the restore's status. */
static varve_status restore_failing(size_t chunk_size, size_t nth, bool is_copy) {
    fixture f;
    scene s;
    fixture_open(&f, chunk_size);
    open_scene(&s, &f);
    const uint64_t before = portrait(f.world);
    if (is_copy) {
        f.tokens.failing_copy = f.tokens.copies + nth;
    } else {
        counter_fail_from(&f.memory, nth);
    }
    const varve_status status = varve_snapshot_restore(f.world, s.snapshot, VARVE_RESTORE_NOTIFY);
    f.tokens.failing_copy = 0;
    counter_recover(&f.memory);

    CHECK_EQ(s.deaths, status != VARVE_ERR_MEMORY);
    CHECK_EQ(varve_entity_count(f.world), COUNT + 1 - s.deaths);
    if (status == VARVE_ERR_PARTIAL) {
        CHECK_ERROR(varve_last_error(f.world), status, "what observers wrote");
        CHECK_EQ(owned_value(&f, s.owners[1]), 1);
        CHECK_EQ(((const Health *)varve_resource(f.world, f.health))->points, 7);
        varve_snapshot *verified = varve_snapshot_take(f.world, VARVE_SNAPSHOT_VERIFY);
        CHECK(verified != NULL);
        varve_snapshot_destroy(verified);
    } else {
        CHECK_EQ(portrait(f.world), status == VARVE_OK ? s.saved : before);
    }
    CHECK_OK(f.world, varve_snapshot_restore(f.world, s.snapshot, 0));
    CHECK_EQ(portrait(f.world), s.saved);
    varve_snapshot_destroy(s.snapshot);
    fixture_close(&f);
    return status;
}

Test(restore_failure, either_no_observer_has_heard_or_the_restore_takes_effect) {
    static const size_t chunk_sizes[] = {TINY_CHUNK, SMALL_CHUNK, VARVE_DEFAULT_CHUNK_SIZE};
    size_t partial = 0, refused = 0;
    for (size_t i = 0; i < 2 * LENGTH(chunk_sizes); i++) {
        varve_status status = VARVE_ERR_MEMORY;
        for (size_t nth = 1; status != VARVE_OK; nth++) {
            check_context("chunks of %zu, %s %zu", chunk_sizes[i / 2], i % 2 ? "copy" : "allocation", nth);
            status = restore_failing(chunk_sizes[i / 2], nth, i % 2);
            partial += status == VARVE_ERR_PARTIAL;
            refused += status == VARVE_ERR_MEMORY;
        }
    }
    CHECK(partial > 0 && refused > 0);
}
