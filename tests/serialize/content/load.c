/* Adding and replacing, stored handles, and all or nothing. */
#include "tests/serialize/content/saving.h"
#include "tests/support/journal.h"

static void churn(fixture *f, varve_world *world, uint32_t seed, int steps) {
    for (int i = 0; i < steps; i++) {
        seed = seed * 1664525 + 1013904223;
        const varve_entity a = varve_entity_at(world, (seed >> 8) % 200),
                           b = varve_entity_at(world, (seed >> 16) % 200);
        if (!a) {
            CHECK(varve_spawn(
                world, (varve_value[]){{f->position, &(Position){(float)i, 1}}, {f->target, &(Target){b}}},
                2));
        } else if (seed >> 30 == 0) {
            CHECK_OK(world, varve_destroy(world, a));
        } else if (seed >> 30 == 1) {
            CHECK_OK(world, varve_set(world, a, seed & 64 ? f->owned : f->score, NULL));
        } else if (varve_slot(b) < varve_slot(a) && seed % 3 == 0) {
            CHECK_OK(world, varve_set_parent(world, a, b));
        }
    }
}

WORLD_TEST(load, stored_handles_give_the_same_checksum_and_the_same_next_handles) {
    varve_world *world = fixture_twin(f);
    for (uint32_t seed = 1; seed <= 6; seed++) {
        check_context("seed %u", seed);
        if (seed % 3 == 0) {
            CHECK_OK(f->world, varve_world_clear(f->world));
        }
        churn(f, f->world, seed, 400);
        churn(f, world, seed + 100, 150 * (int)(seed % 4));
        const uint64_t before = varve_checksum(world, 0);
        varve_snapshot *snapshot = varve_snapshot_take(world, 0);
        varve_bytes bytes = save_bytes(f->world, VARVE_SAVE_HANDLES);
        load_bytes(world, &bytes, VARVE_LOAD_REPLACE);
        CHECK_EQ(varve_checksum(world, 0), varve_checksum(f->world, 0));
        varve_snapshot_destroy(varve_snapshot_take(world, VARVE_SNAPSHOT_VERIFY));
        churn(f, f->world, seed + 200, 100);
        churn(f, world, seed + 200, 100);
        CHECK_EQ(varve_checksum(world, 0), varve_checksum(f->world, 0));
        CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
        CHECK_EQ(varve_checksum(world, 0), before);
        varve_snapshot_destroy(snapshot);
        varve_bytes_release(&bytes);
    }
    close_world(world);
}

WORLD_TEST(load, retired_slots_and_pages_and_far_slots_come_back) {
    const varve_entity last = (varve_entity)UINT32_MAX << 32;
    for (uint32_t slot = 1; slot <= 4097; slot += 4096) {
        CHECK_OK(f->world, varve_revive(f->world, last | slot));
        CHECK_OK(f->world, varve_destroy(f->world, last | slot));
    }
    CHECK_OK(f->world, varve_revive(f->world, 4097));
    CHECK(varve_create_at(f->world, VARVE_DEFAULT_MAX_SLOT));
    varve_bytes bytes = save_bytes(f->world, VARVE_SAVE_HANDLES), plain = save_bytes(f->world, 0);
    varve_world *world = fixture_twin(f);
    load_bytes(world, &bytes, VARVE_LOAD_REPLACE);
    CHECK_EQ(varve_checksum(world, 0), varve_checksum(f->world, 0));
    CHECK(varve_create(world) == 2 && !varve_create_at(world, 1) && !varve_create_at(world, 5000));
    load_bytes(world, &plain, VARVE_LOAD_REPLACE);
    CHECK(varve_entity_count(world) == 2 && varve_entity_at(world, 3) && !varve_is_alive(world, 2));
    close_world(world);

    world = varve_world_create(&(varve_world_desc){.max_slot = 1});
    const varve_load_desc replace = {.flags = VARVE_LOAD_REPLACE};
    CHECK_FAILS(world, varve_load_memory(world, bytes.data, bytes.size, &replace), VARVE_ERR_LIMIT,
                "max_slot");
    CHECK_FAILS(world, varve_load_memory(world, plain.data, plain.size, &replace), VARVE_ERR_LIMIT,
                "max_slot");
    close_world(world);
    varve_bytes_release(&bytes);
    varve_bytes_release(&plain);
}

WORLD_TEST(load, adding_gives_new_handles_and_replacing_stales_the_old) {
    const village v = build_village(f->world);
    CHECK_OK(f->world, varve_resource_set(f->world, f->buffer, &(Buffer){4}));
    varve_bytes stored = save_bytes(f->world, VARVE_SAVE_HANDLES), plain = save_bytes(f->world, 0);
    const uint64_t epoch = varve_world_epoch(f->world), checksum = varve_checksum(f->world, 0);
    varve_file_report report;
    CHECK_OK(f->world, varve_load_memory(f->world, stored.data, stored.size,
                                         &(varve_load_desc){.report = &report, .dry_run = true}));
    CHECK_TEXT(take_notes(&report), "Villager references nulled 1");
    CHECK_EQ(varve_checksum(f->world, 0), checksum);
    load_bytes(f->world, &stored, 0);
    CHECK(varve_entity_count(f->world) == 10 && varve_is_alive(f->world, v.smith) &&
          varve_world_epoch(f->world) == epoch);
    CHECK_FAILS(f->world,
                varve_load_memory(f->world, plain.data, plain.size, &(varve_load_desc){.parent = v.gone}),
                VARVE_ERR_STALE, "stale");
    load_bytes(f->world, &plain, VARVE_LOAD_REPLACE);
    CHECK(varve_entity_count(f->world) == 5 && !varve_is_alive(f->world, v.well) &&
          varve_world_epoch(f->world) > epoch);
    CHECK_EQ(((const Buffer *)varve_resource(f->world, f->buffer))->handle, 4);
    varve_bytes_release(&stored);
    varve_bytes_release(&plain);
}

typedef struct watch {
    int added, destroyed;
} watch;

static void see(const varve_notice *notice, void *user) {
    watch *seen = user;
    if (notice->event == VARVE_ON_DESTROY) {
        seen->destroyed++;
        return;
    }
    const Target *target = varve_get(notice->world, notice->entity, notice->component);
    const Target *back = varve_get(notice->world, target->entity, notice->component);
    CHECK(back && back->entity == notice->entity);
    CHECK(varve_parent(notice->world, notice->entity) || varve_first_child(notice->world, notice->entity));
    CHECK_EQ(varve_load_memory(notice->world, "", 0, NULL), VARVE_ERR_BUSY);
    seen->added++;
}

WORLD_TEST(load, references_and_links_are_in_place_before_any_observer_runs) {
    const varve_entity a = varve_create(f->world);
    const varve_entity b =
        varve_spawn(f->world, (varve_value[]){{f->target, &(Target){a}}, {f->enemy, NULL}}, 2);
    CHECK_OK(f->world, varve_add(f->world, a, f->target, &(Target){b}));
    CHECK_OK(f->world, varve_set_parent(f->world, a, b));
    varve_bytes bytes = save_bytes(f->world, 0);
    watch seen = {0};
    CHECK(varve_observe(f->world,
                        &(varve_observer_desc){
                            .events = VARVE_ON_ADD, .component = f->target, .callback = see, .user = &seen})
              .id);
    CHECK(varve_observe(f->world,
                        &(varve_observer_desc){.events = VARVE_ON_DESTROY, .callback = see, .user = &seen})
              .id);
    load_bytes(f->world, &bytes, 0);
    load_bytes(f->world, &bytes, VARVE_LOAD_REPLACE);
    CHECK(seen.added == 4 && seen.destroyed == 4);
    varve_bytes_release(&bytes);
}

WORLD_TEST(load, a_failing_copy_hook_leaves_the_world_as_it_was) {
    CHECK_OK(f->world,
             varve_spawn_many(f->world, (varve_column[]){{f->owned, &(Owned){.value = 7}, 0}}, 1, 5, NULL));
    varve_bytes bytes = save_bytes(f->world, 0);
    f->tokens.failing_copy = f->tokens.copies + 3;
    CHECK_FAILS(f->world, varve_load_memory(f->world, bytes.data, bytes.size, NULL), VARVE_ERR_MEMORY,
                "copy hook");
    CHECK(f->tokens.live == 5 && varve_entity_count(f->world) == 5);
    load_bytes(f->world, &bytes, 0);
    const Owned *loaded = varve_get(f->world, varve_entity_at(f->world, 10), f->owned);
    CHECK(f->tokens.live == 10 && loaded->value == 7 && owned_is_live(&f->tokens, loaded));
    varve_bytes_release(&bytes);
}

static varve_status attempt(int call, varve_world *world, varve_bytes *bytes) {
    varve_file_report report;
    varve_status status;
    if (call == 0) {
        status = varve_save_memory(world, bytes,
                                   &(varve_save_desc){.flags = VARVE_SAVE_HANDLES, .report = &report});
    } else if (call == 1) {
        status = varve_adopt_unknown(world, &report);
    } else {
        status = varve_load_memory(
            world, bytes[call == 4].data, bytes[call == 4].size,
            &(varve_load_desc){.flags = call > 2 ? VARVE_LOAD_REPLACE : 0, .report = &report});
    }
    CHECK((status == VARVE_OK) == (report.memory != NULL));
    varve_file_report_release(&report);
    return status;
}

Test(load, whichever_allocation_fails_nothing_is_changed_or_leaked) {
    fixture f;
    fixture_open(&f, SMALL_CHUNK);
    build_village(f.world);
    churn(&f, f.world, 1, 30);
    varve_bytes bytes[] = {save_bytes(f.world, VARVE_SAVE_HANDLES), save_bytes(f.world, 0)}, out = {0};
    for (int call = 0; call < 5; call++) {
        for (size_t nth = 1, failures = 1; failures > 0; nth++) {
            check_context("call %d, allocation %zu", call, nth);
            varve_world *world = bare_world(&f);
            village v;
            if (call < 2) {
                load_bytes(world, &bytes[1], 0);
            }
            CHECK(call == 1 ? village_register(world, &v) : village_build(world, &v));
            const uint64_t checksum = varve_checksum(world, 0);
            const varve_component probe = VARVE_TAG(world, Before);
            counter_fail_at(&f.memory, nth);
            const varve_status status = attempt(call, world, call == 0 ? &out : bytes);
            if ((failures = counter_recover(&f.memory)) > 0) {
                CHECK_FAILED(world, status, VARVE_ERR_MEMORY, "out of memory");
                CHECK(varve_checksum(world, 0) == checksum && VARVE_TAG(world, After).id == probe.id + 1);
            } else {
                CHECK_OK(world, status);
            }
            close_world(world);
        }
    }
    varve_bytes_release(&bytes[0]);
    varve_bytes_release(&bytes[1]);
    varve_bytes_release(&out);
    fixture_close(&f);
}

WORLD_TEST(load, adopting_tells_observers_of_the_stand_in_that_goes_and_the_type_that_comes) {
    CHECK(varve_spawn(f->world, &(varve_value){f->health, &(Health){5}}, 1));
    varve_world *world = bare_world(f);
    CHECK_OK(world, carry_over(f->world, world, NULL));
    static journal notices;
    journal_observe(&notices, world, ALL_EVENTS, ANY_COMPONENT);
    CHECK(varve_register(world, varve_describe(f->world, f->health)).id);
    CHECK_OK(world, varve_adopt_unknown(world, NULL));
    const char *heard = journal_take(&notices);
    CHECK(strstr(heard, "remove 1 varve.Unknown:") == heard);
    CHECK_TEXT(strchr(heard, ';'), "; add 1 Health=5");
    close_world(world);
}

WORLD_TEST(load, bad_arguments_are_refused_and_a_failed_registration_leaves_no_type) {
    build_village(f->world);
    varve_content *content = varve_content_capture(f->world, NULL);
    const varve_entity parent = varve_create(f->world);
    CHECK_FAILS(f->world, varve_content_load(f->world, NULL, NULL), VARVE_ERR_ARGUMENT, "NULL");
    CHECK_FAILS(f->world,
                varve_content_load(f->world, content,
                                   &(varve_load_desc){.flags = VARVE_LOAD_REPLACE, .parent = parent}),
                VARVE_ERR_ARGUMENT, "under a parent");
    CHECK_FAILS(f->world, varve_content_load(f->world, content, &(varve_load_desc){.limits.max_entities = 1}),
                VARVE_ERR_LIMIT, "max_entities");

    varve_world *world = bare_world(f);
    for (size_t nth = 1, failures = 1; failures > 0; nth++) {
        counter_fail_at(&f->memory, nth);
        const varve_status status = varve_content_register_types(world, content);
        failures = counter_recover(&f->memory);
        CHECK_EQ(status, failures ? VARVE_ERR_MEMORY : VARVE_OK);
        CHECK_EQ(varve_next_component(world, VARVE_NAME).id == 0, failures > 0);
    }
    close_world(world);
    varve_content_destroy(content);
}
