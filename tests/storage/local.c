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
