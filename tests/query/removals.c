/* Removal readers. */
#include "tests/support/sample.h"

enum {
    COUNT = 300
};

static size_t read_all(varve_removals *reader, varve_entity *out) {
    size_t count = 0;
    for (varve_entity entity; (entity = varve_removals_next(reader)); count++) {
        CHECK(count < COUNT);
        out[count] = entity;
    }
    return count;
}

WORLD_TEST(removals, a_reader_hears_of_losses_from_its_creation_on_oldest_first) {
    varve_entity entities[6];
    spawn_numbered(f->world, f->health, LENGTH(entities), entities);
    CHECK_OK(f->world, varve_remove(f->world, entities[0], f->health));
    varve_removals *reader = varve_removals_create(f->world, f->health);
    CHECK_OK(f->world, varve_destroy(f->world, entities[0]));
    CHECK_OK(f->world, varve_set(f->world, entities[5], f->health, NULL));
    CHECK_OK(f->world, varve_add(f->world, entities[5], f->enemy, NULL));
    CHECK_EQ(varve_removals_next(reader), 0);

    CHECK_OK(f->world, varve_destroy(f->world, entities[4]));
    CHECK_OK(f->world, varve_remove(f->world, entities[3], f->health));
    CHECK_OK(f->world, varve_take(f->world, entities[2], f->health, &(Health){0}));
    CHECK_OK(f->world, varve_reshape(f->world, entities[1], NULL, 0, &f->health, 1));
    CHECK_OK(f->world, varve_add(f->world, entities[1], f->health, NULL));
    for (size_t i = 4; i >= 1; i--) {
        CHECK_EQ(varve_removals_next(reader), entities[i]);
    }
    CHECK_EQ(varve_removals_next(reader), 0);
    varve_removals_destroy(reader);
}

WORLD_TEST(removals, every_bulk_loss_is_heard) {
    varve_world *world = f->world, *other = fixture_twin(f);
    const varve_query *all = varve_query_get(world, NULL);
    const varve_component components[] = {f->health, f->enemy, f->buffer};
    for (int run = 0; run < 24; run++) {
        const varve_component component = components[run / 8];
        const int way = run % 8;
        CHECK_OK(world, varve_world_clear(world));
        CHECK_OK(other, varve_world_clear(other));
        if (way == 7) { /* unregistering comes last, for each component */
            varve_world_destroy(other);
        }
        varve_snapshot *empty = varve_snapshot_take(world, 0);
        const varve_entity root = varve_create(world);
        varve_entity entities[COUNT], heard[COUNT], dead[COUNT + 1];
        spawn_numbered(world, component, COUNT - 1, entities);
        for (size_t i = 0; way == 6 && i < COUNT - 1; i++) {
            CHECK_OK(world, varve_set_parent(world, entities[i], root));
        }
        varve_removals *losses = varve_removals_create(world, component);
        varve_removals *deaths = varve_removals_create(world, (varve_component){0});
        CHECK_OK(world, way == 0   ? varve_remove_all(world, all, component)
                        : way == 1 ? varve_destroy_all(world, all)
                        : way == 2 ? varve_drain(world, component, NULL, NULL, COUNT)
                        : way == 3 ? varve_world_clear(world)
                        : way == 4 ? varve_snapshot_restore(world, empty, 0)
                        : way == 5 ? varve_world_swap(other, world)
                        : way == 6 ? varve_destroy(world, root)
                                   : varve_unregister(world, component));
        check_context("chunks of %zu bytes, run %d", f->chunk_size, run);
        CHECK_EQ(read_all(losses, heard), COUNT - 1);
        const size_t death_count = read_all(deaths, dead);
        CHECK_EQ(death_count, COUNT - varve_entity_count(world));
        for (size_t i = 0; i < COUNT - 1; i++) {
            CHECK(contains(heard, COUNT - 1, entities[i]));
            CHECK_EQ(contains(dead, death_count, entities[i]), !varve_is_alive(world, entities[i]));
        }
        varve_removals_destroy(losses);
        varve_removals_destroy(deaths);
        varve_snapshot_destroy(empty);
        other = way == 7 ? fixture_twin(f) : other;
    }
    varve_world_destroy(other);
}

WORLD_TEST(removals, each_reader_has_its_own_cursor_however_many_frames_ago_it_looked) {
    varve_removals *prompt = varve_removals_create(f->world, f->health);
    varve_removals *slow = varve_removals_create(f->world, f->health);
    static varve_entity lost[3000];
    size_t slow_count = 0;
    for (size_t frame = 0; frame < LENGTH(lost); frame++) {
        varve_mark(f->world);
        lost[frame] = spawn_number(f->world, f->health, 0);
        CHECK_OK(f->world, varve_destroy(f->world, lost[frame]));
        CHECK_EQ(varve_removals_next(prompt), lost[frame]);
        if (frame > 1000 && frame % 3 == 0) {
            CHECK_EQ(varve_removals_next(slow), lost[slow_count++]);
        }
    }
    varve_removals_destroy(prompt);
    CHECK_OK(f->world, varve_world_compact(f->world));
    while (slow_count < LENGTH(lost)) {
        CHECK_EQ(varve_removals_next(slow), lost[slow_count++]);
    }
    CHECK_EQ(varve_removals_next(slow), 0);
}

static size_t growth_over_many_deaths(fixture *f, varve_removals *reader) {
    size_t warm = 0;
    for (int i = 0; i < 5000; i++) {
        warm = i == 200 ? f->memory.live_bytes : warm;
        CHECK_OK(f->world, varve_destroy(f->world, spawn_number(f->world, f->health, i)));
        CHECK(!reader || varve_removals_next(reader));
    }
    return f->memory.live_bytes - warm;
}

WORLD_TEST(removals, nothing_is_kept_without_a_reader_or_behind_all_readers) {
    CHECK_EQ(growth_over_many_deaths(f, NULL), 0);
    varve_removals *reader = varve_removals_create(f->world, f->health);
    CHECK_EQ(growth_over_many_deaths(f, reader), 0);
    const size_t before = f->memory.live_bytes;
    CHECK(growth_over_many_deaths(f, NULL) >= 4000 * sizeof(varve_entity));
    varve_removals_destroy(reader);
    CHECK_LE(f->memory.live_bytes, before);
    CHECK_EQ(growth_over_many_deaths(f, NULL), 0);
}

WORLD_TEST(removals, a_restore_reports_what_it_takes_away_and_does_not_rewind_readers) {
    varve_entity entities[COUNT], heard[COUNT];
    spawn_numbered(f->world, f->health, COUNT, entities);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    varve_removals *scores = varve_removals_create(f->world, f->score);
    varve_removals *healths = varve_removals_create(f->world, f->health);
    varve_removals *deaths = varve_removals_create(f->world, (varve_component){0});
    CHECK_OK(f->world, varve_add(f->world, entities[7], f->score, NULL));
    CHECK_OK(f->world, varve_destroy(f->world, entities[9]));
    const varve_entity heir = spawn_number(f->world, f->health, -1);

    CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
    CHECK_EQ(read_all(scores, heard), 1);
    CHECK_EQ(heard[0], entities[7]);
    CHECK_EQ(varve_removals_next(healths), entities[9]);
    CHECK(contains(heard, read_all(healths, heard), heir));
    CHECK_EQ(read_all(deaths, heard), 2);
    CHECK(heard[0] == entities[9] && heard[1] == heir);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(removals, an_unknown_component_is_refused) {
    CHECK_REFUSED(f->world, varve_removals_create(f->world, (varve_component){777}), VARVE_ERR_ARGUMENT,
                  "777");
}
