/* A snapshot, a diff or content lasts for as long as a call is using it, whatever that call's callbacks do.
 */
#include "tests/serialize/content/saving.h"
#include "tests/support/sample.h"

/* Each callback destroys whichever of these is left. */
typedef struct doomed {
    varve_snapshot *snapshot;
    varve_diff *diff;
    varve_content *content;
    size_t calls;
} doomed;

static void destroy_all(doomed *all) {
    varve_snapshot_destroy(all->snapshot); /* which is refused, so the test still owns it */
    varve_diff_destroy(all->diff);
    varve_content_destroy(all->content);
    *all = (doomed){.snapshot = all->snapshot, .calls = all->calls + 1};
}

static void on_notice(const varve_notice *notice, void *user) {
    (void)notice;
    destroy_all(user);
}

static void on_line(const char *line, void *user) {
    CHECK(strstr(line, "Health") != NULL);
    destroy_all(user);
}

static void on_progress(const char *stage, uint64_t done, uint64_t total, void *user) {
    (void)stage, (void)done, (void)total;
    destroy_all(user);
}

static bool on_copy(void *to, const void *from, size_t count, void *user) {
    memcpy(to, from, count * sizeof(Health));
    destroy_all(user);
    return true;
}

static void on_destroy(void *values, size_t count, void *user) {
    (void)values, (void)count, (void)user;
}

WORLD_TEST(in_use, an_observer_of_another_world_cannot_destroy_the_snapshot_being_restored) {
    const varve_entity saved = spawn_number(f->world, f->health, 3);
    doomed all = {.snapshot = varve_snapshot_take(f->world, 0)};
    varve_world *other = fixture_twin(f);
    CHECK(varve_create_at(other, 9) != 0);
    varve_observe(other,
                  &(varve_observer_desc){.events = VARVE_ON_DESTROY, .callback = on_notice, .user = &all});

    CHECK_OK(other, varve_snapshot_restore(other, all.snapshot, VARVE_RESTORE_NOTIFY));
    CHECK_ERROR(varve_last_error(f->world), VARVE_ERR_BUSY, "cannot destroy a snapshot");
    CHECK_EQ(number_of(other, saved, f->health), 3);
    varve_snapshot_destroy(all.snapshot);
    varve_world_destroy(other);
}

WORLD_TEST(in_use, a_copy_hook_cannot_destroy_a_snapshot_being_compared) {
    doomed all = {0};
    const varve_component hooked = varve_register(
        f->world, &(varve_component_desc){.name = "Hooked",
                                          .size = sizeof(Health),
                                          .fields = &(varve_field)VARVE_FIELD(Health, points, VARVE_I32),
                                          .field_count = 1,
                                          .copy = on_copy,
                                          .destroy = on_destroy,
                                          .user = &all});
    varve_snapshot *empty = varve_snapshot_take(f->world, 0);
    spawn_numbered(f->world, hooked, 3, NULL);
    varve_snapshot *full = varve_snapshot_take(f->world, 0);
    all.snapshot = full;
    varve_diff *diff = varve_diff_snapshots(empty, full, VARVE_DIFF_PRESENT, NULL);
    all.snapshot = NULL;
    CHECK_ERROR(varve_last_error(f->world), VARVE_ERR_BUSY, "cannot destroy a snapshot");
    CHECK_EQ(varve_diff_count(diff), 6);
    varve_diff_destroy(diff);
    varve_snapshot_destroy(empty);
    varve_snapshot_destroy(full);
}

WORLD_TEST(in_use, a_progress_callback_cannot_destroy_the_snapshot_being_captured) {
    populate(f, 50, NULL);
    doomed all = {.snapshot = varve_snapshot_take(f->world, 0)};
    varve_content *content = varve_content_capture_snapshot(
        all.snapshot, &(varve_save_desc){.progress = {on_progress, &all}}, NULL);
    CHECK_ERROR(varve_last_error(f->world), VARVE_ERR_BUSY, "cannot destroy a snapshot");
    CHECK_EQ(varve_content_inspect(content)->entity_count, varve_entity_count(f->world));
    varve_content_destroy(content);
    varve_snapshot_destroy(all.snapshot);
}

WORLD_TEST(in_use, a_diff_destroyed_while_it_is_printed_or_applied_goes_when_the_call_returns) {
    varve_entity entities[3];
    spawn_numbered(f->world, f->health, LENGTH(entities), entities);
    varve_snapshot *before = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_remove_all(f->world, QUERY(f->world, {f->health, VARVE_READ}), f->health));

    doomed all = {.diff = varve_diff_from_world(f->world, before, VARVE_DIFF_PRESENT)};
    CHECK_OK(f->world, varve_diff_print(all.diff, on_line, &all));
    CHECK_EQ(all.calls, 3);

    all = (doomed){.diff = varve_diff_from_world(f->world, before, VARVE_DIFF_PRESENT)};
    varve_observe(f->world, &(varve_observer_desc){.events = VARVE_ON_ADD | VARVE_ON_REMOVE,
                                                   .callback = on_notice,
                                                   .user = &all});
    CHECK_OK(f->world, varve_diff_apply_all(f->world, all.diff, 0));
    CHECK_EQ(all.calls, 3);
    CHECK_EQ(number_of(f->world, entities[2], f->health), 2);
    varve_snapshot_destroy(before);
}

WORLD_TEST(in_use, content_destroyed_while_it_is_written_or_loaded_goes_when_the_call_returns) {
    populate(f, 50, NULL);
    const size_t count = varve_entity_count(f->world);
    varve_bytes expected = save_bytes(f->world, 0), written = {0};
    doomed all = {.content = varve_content_capture(f->world, NULL)};
    CHECK_OK(f->world,
             varve_content_write_memory(all.content, &written,
                                        &(varve_write_desc){.progress = {on_progress, &all}}, NULL));
    CHECK(!all.content && same_bytes(&written, &expected));

    all.content = varve_content_capture(f->world, NULL);
    CHECK_OK(f->world,
             varve_content_load(f->world, all.content, &(varve_load_desc){.progress = {on_progress, &all}}));
    CHECK(!all.content && varve_entity_count(f->world) == 2 * count);

    all.content = varve_content_capture(f->world, NULL);
    varve_observe(f->world,
                  &(varve_observer_desc){.events = VARVE_ON_DESTROY, .callback = on_notice, .user = &all});
    CHECK_OK(f->world,
             varve_content_load(f->world, all.content, &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    CHECK(!all.content && varve_entity_count(f->world) == 2 * count);
    varve_bytes_release(&expected);
    varve_bytes_release(&written);
}
