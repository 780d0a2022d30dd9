/* Local components, which live beside the tables. What a restore does to them is tested with restores. */
#include "tests/support/sample.h"

WORLD_TEST(local, a_local_component_answers_the_same_calls_as_any_other) {
    const varve_entity entity = varve_create(f->world);
    Buffer out;
    CHECK_REFUSED(f->world, varve_get_mut(f->world, entity, f->buffer), VARVE_ERR_MISSING, "Buffer");
    CHECK_OK(f->world, varve_add(f->world, entity, f->buffer, &(Buffer){1}));
    CHECK_FAILS(f->world, varve_add(f->world, entity, f->buffer, NULL), VARVE_ERR_EXISTS, "Buffer");
    CHECK_OK(f->world, varve_set(f->world, entity, f->buffer, &(Buffer){2}));
    CHECK_EQ(number_of(f->world, entity, f->buffer), 2);
    const varve_tick mark = varve_mark(f->world);
    write_number(f->world, entity, f->buffer, 3);
    CHECK(varve_changed_tick(f->world, f->buffer) > mark);
    CHECK_EQ(varve_count(f->world, f->buffer), 1);
    CHECK_EQ(varve_owner_of(f->world, varve_get(f->world, entity, f->buffer)), entity);
    CHECK_OK(f->world, varve_take(f->world, entity, f->buffer, &out));
    CHECK_EQ(out.handle, 3);
    CHECK_OK(f->world, varve_remove(f->world, entity, f->buffer));
    CHECK(!varve_has(f->world, entity, f->buffer));
}

WORLD_TEST(local, never_affects_iteration_order) {
    varve_entity entities[200];
    populate(f, LENGTH(entities), entities);
    const uint64_t before = portrait(f->world);
    const size_t tables = varve_world_measure(f->world).table_count;
    for (size_t i = 0; i < LENGTH(entities); i += 3) {
        CHECK_OK(f->world, varve_add(f->world, entities[i], f->buffer, NULL));
    }
    CHECK_OK(f->world, varve_remove(f->world, entities[3], f->buffer));
    CHECK_OK(f->world, varve_add_all(f->world, QUERY(f->world, {f->position, VARVE_READ}), f->buffer, NULL));
    CHECK_OK(f->world, varve_remove_all(f->world, QUERY(f->world, {f->score, VARVE_READ}), f->buffer));
    CHECK_EQ(portrait(f->world), before);
    CHECK_EQ(varve_world_measure(f->world).table_count, tables);
    for (size_t i = 0; i < LENGTH(entities); i++) {
        CHECK_EQ(varve_has(f->world, entities[i], f->buffer), i % 2 == 0 && i % 3 != 0);
    }
}

WORLD_TEST(local, values_are_one_dense_slice) {
    static varve_entity entities[5000];
    spawn_numbered(f->world, f->buffer, LENGTH(entities), entities);
    CHECK_OK(f->world, varve_destroy(f->world, entities[10]));
    varve_slice slice;
    CHECK_EQ(varve_slices(f->world, f->buffer, &slice, 1), 1);
    CHECK_EQ(slice.count, 4999);
    for (size_t i = 0; i < slice.count; i++) {
        CHECK_EQ(slice.entities[i], entities[((const Buffer *)slice.values)[i].handle]);
    }
    varve_slice_mut writable;
    CHECK_EQ(varve_slices_mut(f->world, f->buffer, &writable, 1), 1);
    CHECK(writable.values == slice.values);
}

WORLD_TEST(local, a_value_may_point_into_the_array_that_grows) {
    const varve_entity source = spawn_number(f->world, f->buffer, 77);
    for (int i = 0; i < 1000; i++) {
        const varve_entity entity = varve_create(f->world);
        CHECK_OK(f->world, varve_set(f->world, entity, f->buffer, varve_get(f->world, source, f->buffer)));
        CHECK_EQ(number_of(f->world, entity, f->buffer), 77);
    }
}

WORLD_TEST(local, an_owning_one_goes_when_its_entity_does) {
    varve_world *world = f->world;
    varve_component_desc desc = owned_desc(&f->tokens, "Texture");
    desc.flags = VARVE_LOCAL;
    const varve_column columns[] = {{varve_register(world, &desc), &(Owned){0}, 0}, {f->enemy, NULL, 0}};
    const varve_component texture = columns[0].component;
    for (int way = 0; way < 5; way++) {
        varve_entity entities[20];
        CHECK_OK(world, varve_spawn_many(world, columns, 2, LENGTH(entities), entities));
        CHECK_OK(world, varve_destroy(world, entities[3]));
        CHECK_EQ(f->tokens.live, 19);
        CHECK_OK(world, way == 0   ? varve_destroy_all(world, QUERY(world, {f->enemy, VARVE_READ}))
                        : way == 1 ? varve_drain(world, f->enemy, NULL, NULL, 19)
                        : way == 2 ? varve_drain(world, texture, NULL, NULL, 19)
                        : way == 3 ? varve_world_clear(world)
                                   : varve_unregister(world, texture));
        CHECK_EQ(f->tokens.live, 0);
        CHECK_EQ(varve_count(world, texture), 0);
        CHECK_VALID(world);
    }
}

WORLD_TEST(local, a_tag_can_be_local) {
    const varve_component selected =
        varve_register(f->world, &(varve_component_desc){.name = "Selected", .flags = VARVE_LOCAL});
    const varve_entity entity = varve_create(f->world);
    CHECK_OK(f->world, varve_add(f->world, entity, selected, NULL));
    CHECK(varve_has(f->world, entity, selected));
    CHECK_EQ(varve_owner_of(f->world, &entity), 0);
    CHECK_OK(f->world, varve_remove(f->world, entity, selected));
    CHECK(!varve_has(f->world, entity, selected));
}

/* Each entity's value is its slot. */
static void check_large_set(const fixture *f, size_t count) {
    varve_slice slices[8];
    const size_t slice_count = varve_slices(f->world, f->buffer, slices, LENGTH(slices));
    size_t seen = 0;
    for (size_t i = 0; i < slice_count; i++) {
        for (size_t row = 0; row < slices[i].count; row++, seen++) {
            const Buffer *value = (const Buffer *)slices[i].values + row;
            CHECK_EQ(value->handle, varve_slot(slices[i].entities[row]));
            CHECK_EQ(varve_owner_of(f->world, value), slices[i].entities[row]);
        }
    }
    CHECK_EQ(seen, count);
    CHECK_VALID(f->world);
}

WORLD_TEST(local, a_large_set_grows_without_moving_its_values_and_shrinks_again) {
    enum {
        MANY = 70000
    };
    const void *first = NULL;
    for (uint32_t slot = 1; slot <= MANY; slot++) {
        CHECK(varve_spawn(f->world, &(varve_value){f->buffer, &(Buffer){(int32_t)slot}}, 1));
        first = slot == MANY / 4 ? varve_get(f->world, varve_entity_at(f->world, 1), f->buffer) : first;
    }
    CHECK(varve_get(f->world, varve_entity_at(f->world, 1), f->buffer) == first);
    check_large_set(f, MANY);
    for (uint32_t slot = 1; slot <= MANY - 100; slot++) {
        CHECK_OK(f->world, varve_remove(f->world, varve_entity_at(f->world, slot), f->buffer));
    }
    const size_t bytes = f->memory.live_bytes;
    CHECK_OK(f->world, varve_world_compact(f->world));
    CHECK_LE(f->memory.live_bytes + (MANY - 200) * (sizeof(Buffer) + sizeof(varve_entity)), bytes);
    check_large_set(f, 100);
}

Test(local, a_small_set_that_outgrows_its_block_in_one_call_does_so_whole_or_not_at_all) {
    fixture f;
    fixture_open(&f, 0);
    CHECK(varve_spawn(f.world, &(varve_value){f.buffer, &(Buffer){1}}, 1));
    static Buffer values[40000];
    for (size_t i = 0; i < LENGTH(values); i++) {
        values[i].handle = (int32_t)i + 2;
    }
    const varve_column column = {f.buffer, values, sizeof *values};
    varve_status status = VARVE_ERR_MEMORY;
    for (size_t nth = 1; status != VARVE_OK; nth++) {
        check_large_set(&f, 1);
        counter_fail_at(&f.memory, nth);
        status = varve_spawn_many(f.world, &column, 1, LENGTH(values), NULL);
        counter_recover(&f.memory);
    }
    check_large_set(&f, LENGTH(values) + 1);
    fixture_close(&f);
}
