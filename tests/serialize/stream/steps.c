/* Loads that are prepared aside, and committed a few entities at a time. */
#include "tests/serialize/stream/cells.h"
#include "tests/support/dialogue.h"

enum {
    RING = 6
};

/* A root and RING children with no ids, each of which aims at the next. The world is left empty. */
static varve_content *make_ring(fixture *f) {
    varve_entity ring[RING];
    const varve_entity root = cells_make(f, 0, 0);
    for (size_t i = 0; i < RING; i++) {
        ring[i] = cells_make(f, 0, root);
        CHECK_OK(f->world, varve_set(f->world, ring[i], f->owned, &(Owned){.value = (int32_t)i}));
    }
    for (size_t i = 0; i < RING; i++) {
        CHECK_OK(f->world, varve_set(f->world, ring[i], f->target, &ring[(i + 1) % RING]));
    }
    varve_content *content = varve_content_capture(f->world, NULL);
    CHECK_OK(f->world, varve_destroy(f->world, root));
    return content;
}

static void check_ring(const fixture *f, const varve_file_report *report) {
    CHECK(report->entity_count == RING + 1 && report->root_count == 1);
    varve_entity child = varve_first_child(f->world, report->roots[0]);
    for (size_t i = 0; i < RING; i++, child = varve_next_sibling(f->world, child)) {
        CHECK_EQ(child, report->entities[1 + i]);
        CHECK_EQ(cells_target(f->world, child, f->target), report->entities[1 + (i + 1) % RING]);
        CHECK_EQ(((const Owned *)varve_get(f->world, child, f->owned))->value, i);
    }
    CHECK_EQ(varve_count(f->world, f->health), RING + 1);
}

WORLD_TEST(stream_steps, an_entity_is_away_until_its_turn) {
    varve_content *content = make_ring(f);
    varve_file_report report = {.entity_count = 1};
    varve_loader *loader = cells_prepare(f->world, content, &(varve_stream_desc){.report = &report});
    varve_content_destroy(content);
    CHECK(varve_entity_count(f->world) == 0 && varve_loader_remaining(loader) == RING + 1);
    CHECK_OK(f->world, varve_loader_commit(loader, 2));
    const varve_entity first = varve_first_child(f->world, varve_entity_at(f->world, 1));
    CHECK(varve_is_away(f->world, cells_target(f->world, first, f->target)));
    CHECK(varve_entity_count(f->world) == 3 && varve_loader_remaining(loader) == RING - 1);
    CHECK(report.entity_count == 0 && !report.roots);
    CHECK_OK(f->world, varve_loader_commit(loader, 0));
    CHECK_OK(f->world, varve_loader_commit(loader, 1));
    CHECK(varve_loader_remaining(loader) == 0 && varve_entity_count(f->world) == RING + 1);
    varve_loader_destroy(loader);
    check_ring(f, &report);
    varve_file_report_release(&report);
}

WORLD_TEST(stream_steps, a_step_that_fails_changes_nothing_and_can_be_tried_again) {
    varve_content *content = make_ring(f);
    varve_file_report report = {.entity_count = 1};
    varve_loader *loader = cells_prepare(f->world, content, &(varve_stream_desc){.report = &report});
    for (size_t nth = 1; varve_loader_remaining(loader) > 0; nth++) {
        varve_create(f->world); /* it takes the handle that the last attempt chose */
        const uint64_t before = varve_checksum(f->world, 0);
        if (nth % 2) {
            counter_fail_from(&f->memory, nth / 2 + 1);
        } else {
            f->tokens.failing_copy = f->tokens.copies + nth / 2;
        }
        const varve_status status = varve_loader_commit(loader, 3);
        counter_recover(&f->memory);
        f->tokens.failing_copy = 0;
        CHECK_VALID(f->world);
        CHECK(status == VARVE_OK || (status == VARVE_ERR_MEMORY && varve_checksum(f->world, 0) == before));
        nth = status == VARVE_OK ? 0 : nth;
    }
    varve_loader_destroy(loader);
    check_ring(f, &report);
    varve_file_report_release(&report);
    varve_content_destroy(content);
}

WORLD_TEST(stream_steps, skips_the_children_of_a_parent_that_has_gone) {
    const varve_entity root = cells_make(f, 1, 0), late = cells_make(f, 3, cells_make(f, 2, root));
    CHECK_OK(f->world, varve_set(f->world, cells_make(f, 4, 0), f->target, &late));
    varve_content *content = cells_save(f->world, 0, 0);
    CHECK_OK(f->world, varve_destroy(f->world, root));
    varve_file_report report = {.entity_count = 1};
    varve_loader *loader = cells_prepare(f->world, content, &(varve_stream_desc){.report = &report});
    CHECK_OK(f->world, varve_loader_commit(loader, 1));
    CHECK_OK(f->world, varve_stream_unload(f->world, varve_find_id(f->world, 1)));
    CHECK_OK(f->world, varve_loader_commit(loader, 0));
    const varve_entity *entities = report.entities;
    CHECK(entities[1] == 0 && varve_is_away(f->world, entities[2]) && varve_entity_count(f->world) == 2);
    CHECK_EQ(cells_target(f->world, entities[3], f->target), entities[2]);
    varve_file_report_release(&report);
    varve_loader_destroy(loader);
    varve_content_destroy(content);
}

WORLD_TEST(stream_steps, refuses_calls_out_of_turn) {
    varve_world *world = f->world;
    varve_content *content = make_ring(f);
    varve_snapshot *empty = varve_snapshot_take(world, 0);
    varve_loader *loader = varve_loader_create(world, NULL);
    varve_error error;
    CHECK_FAILS(world, varve_loader_commit(loader, 1), VARVE_ERR_ARGUMENT, "not been prepared");
    CHECK_EQ(varve_loader_prepare(loader, content, NULL), VARVE_OK);
    varve_loader_prepare(loader, content, &error);
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "already");
    CHECK_OK(world, varve_snapshot_restore(world, empty, 0));
    CHECK_OK(world, varve_loader_commit(loader, 1));
    CHECK_OK(world, varve_snapshot_restore(world, empty, 0));
    CHECK_FAILS(world, varve_loader_commit(loader, 1), VARVE_ERR_INVALIDATED, "restored");
    varve_loader_destroy(loader);

    loader = cells_prepare(world, content, NULL);
    varve_snapshot_destroy(empty);
    CHECK_OK(world, varve_unregister(world, f->health));
    CHECK_FAILS(world, varve_loader_commit(loader, 1), VARVE_ERR_MISMATCH, "'Health'");
    CHECK(varve_register(world, &(varve_component_desc){.name = "Health", .size = 8}).id);
    CHECK_FAILS(world, varve_loader_commit(loader, 1), VARVE_ERR_MISMATCH, "'Health'");
    varve_loader_destroy(loader);

    CHECK(!varve_loader_create(NULL, NULL) && !varve_loader_remaining(NULL));
    CHECK_EQ(varve_loader_prepare(NULL, content, NULL), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_loader_commit(NULL, 0), VARVE_ERR_ARGUMENT);
    varve_loader_destroy(NULL);
    varve_content_destroy(content);
}

static void destroy_loader(const varve_notice *notice, void *user) {
    (void)notice;
    varve_loader **loader = user;
    varve_loader_destroy(*loader);
    *loader = NULL;
}

WORLD_TEST(stream_steps, an_observer_may_destroy_the_stream) {
    varve_content *content = make_ring(f);
    varve_loader *loader = cells_prepare(f->world, content, NULL);
    varve_observe(f->world, &(varve_observer_desc){.component = f->health,
                                                   .events = VARVE_ON_ADD,
                                                   .callback = destroy_loader,
                                                   .user = &loader});
    CHECK_OK(f->world, varve_loader_commit(loader, 0));
    CHECK(!loader && varve_entity_count(f->world) == RING + 1);
    varve_content_destroy(content);
}

WORLD_TEST(stream_steps, moves_a_value_that_cannot_be_copied) {
    static dialogue_type type;
    dialogue_describe(&type, 0);
    const varve_component dialogue = varve_register(f->world, &type.desc);
    const varve_entity hero = cells_make(f, 1, 0), cell = cells_make(f, 2, 0);
    dialogue_put(&type, f->world, cell, 5, hero);
    varve_content *content = cells_save(f->world, cell, 0);
    CHECK_OK(f->world, varve_destroy(f->world, cell));
    CHECK_OK(f->world, varve_destroy(f->world, hero));
    CHECK_OK(f->world, varve_unregister(f->world, dialogue));
    type.desc.copy = NULL;
    const varve_component unique = varve_register(f->world, &type.desc);

    varve_loader *loader = cells_prepare(f->world, content, NULL);
    for (size_t nth = 1; varve_loader_remaining(loader) > 0; nth++) {
        counter_fail_from(&f->memory, nth);
        varve_loader_commit(loader, 0);
        counter_recover(&f->memory);
    }
    varve_loader_destroy(loader);
    const Dialogue *value = varve_get(f->world, varve_find_id(f->world, 2), unique);
    CHECK(dialogue_number(value) == 5);
    CHECK(varve_is_away(f->world, value->replies.items[0].speaker));
    CHECK_OK(f->world, varve_stream_unload(f->world, varve_find_id(f->world, 2)));
    CHECK_EQ(type.counts.live, 1); /* the initial value */
    varve_content_destroy(content);
}
