/* What the checksum covers and what it ignores. The model test checks its cache. */
#include "tests/support/fixture.h"

#include <string.h>

typedef struct Padded {
    uint8_t small;
    uint32_t large;
} Padded;

/* The same state for any arguments. `untidy` also does all that must not matter. */
static uint64_t checksum_of_a_scene(size_t chunk_size, bool untidy) {
    varve_world *world = varve_world_create(&(varve_world_desc){.chunk_size = chunk_size});
    const varve_component local = VARVE_COMPONENT_WITH(world, VARVE_LOCAL, Buffer);
    CHECK(!untidy || (VARVE_TAG(world, Unused).id && VARVE_TAG(world, Enemy).id));
    const varve_component padded = VARVE_COMPONENT(world, Padded, VARVE_FIELD(Padded, small, VARVE_U8),
                                                   VARVE_FIELD(Padded, large, VARVE_U32));
    const varve_component enemy = VARVE_TAG(world, Enemy);
    Padded value;
    memset(&value, untidy ? 0xff : 0, sizeof value);
    for (uint32_t i = 0; i < 700; i++) {
        value.small = (uint8_t)i;
        value.large = i;
        const varve_entity entity =
            varve_spawn(world, (varve_value[]){{padded, &value}, {enemy, NULL}}, 1 + i % 2);
        CHECK_OK(world, varve_set_parent(world, entity, varve_entity_at(world, i / 2)));
        CHECK(!untidy ||
              (varve_mark(world) && varve_ensure(world, entity, local) && varve_checksum(world, 0)));
    }
    CHECK_OK(world, varve_set_name(world, varve_entity_at(world, 1), "root"));
    CHECK_OK(world, varve_resource_set(world, padded, &value));
    CHECK(!untidy || varve_resource_set(world, local, NULL) == VARVE_OK);
    CHECK_OK(world, varve_destroy(world, varve_entity_at(world, 100)));
    const uint64_t checksum = varve_checksum(world, 0);
    varve_world_destroy(world);
    return checksum;
}

Test(checksum, ignores_padding_ticks_chunk_size_registration_order_unused_types_and_locals) {
    CHECK_EQ(checksum_of_a_scene(TINY_CHUNK, true), checksum_of_a_scene(0, false));
}

Test(checksum, has_the_same_value_in_every_build) {
    CHECK_EQ(checksum_of_a_scene(0, false), UINT64_C(0x5a4fb3cae639caf5));
}

/* Whether it differs from *last, which it then replaces. */
static bool moved(varve_world *world, uint64_t *last) {
    const uint64_t former = *last;
    *last = varve_checksum(world, 0);
    return *last != former;
}

WORLD_TEST(checksum, covers_every_bit_of_values_and_resources) {
    const varve_component bytes =
        varve_register(f->world, &(varve_component_desc){.name = "Bytes", .size = 8});
    const varve_entity entity = varve_spawn(f->world, (varve_value[]){{f->position, NULL}, {bytes, NULL}}, 2);
    CHECK_OK(f->world, varve_resource_set(f->world, f->position, NULL));
    uint64_t last = varve_checksum(f->world, 0);
    for (size_t bit = 0; bit < (size_t)3 * 64; bit++) {
        uint8_t *value = bit < 128 ? varve_get_mut(f->world, entity, bit < 64 ? bytes : f->position)
                                   : varve_resource_mut(f->world, f->position);
        value[bit % 64 / 8] ^= (uint8_t)(1U << bit % 8);
        CHECK(moved(f->world, &last));
    }
}

WORLD_TEST(checksum, covers_entities_tags_order_hierarchy_and_unless_asked_the_handles_to_come) {
    varve_world *world = f->world;
    uint64_t last = varve_checksum(world, 0);
    const varve_entity root = varve_create(world), a = varve_create(world), b = varve_create(world);
    CHECK(moved(world, &last));
    CHECK(!varve_add(world, a, f->enemy, NULL) && !varve_remove(world, a, f->enemy) && moved(world, &last));
    CHECK(!varve_add(world, a, f->enemy, NULL) && moved(world, &last));
    CHECK(!varve_set_parent(world, a, root) && !varve_set_parent(world, b, root) && moved(world, &last));
    CHECK(!varve_insert_before(world, b, a) && moved(world, &last));
    CHECK(!varve_resource_set(world, f->score, NULL) && moved(world, &last));
    const uint64_t present = varve_checksum(world, VARVE_CHECKSUM_PRESENT);
    CHECK(!varve_destroy(world, varve_create(world)) && moved(world, &last));
    CHECK_EQ(varve_checksum(world, VARVE_CHECKSUM_PRESENT), present);
    CHECK_REFUSED(world, varve_checksum(world, VARVE_DIFF_PRESENT), VARVE_ERR_ARGUMENT, "flags");
}

WORLD_TEST(checksum, of_a_component_moves_with_that_component_alone) {
    const varve_entity entity =
        varve_spawn(f->world, (varve_value[]){{f->health, NULL}, {f->score, NULL}}, 2);
    const uint64_t health = varve_component_checksum(f->world, f->health);
    const uint64_t score = varve_component_checksum(f->world, f->score);
    CHECK_OK(f->world, varve_set(f->world, entity, f->health, &(Health){1}));
    CHECK(varve_component_checksum(f->world, f->health) != health);
    CHECK_EQ(varve_component_checksum(f->world, f->score), score);
    CHECK_OK(f->world, varve_resource_set(f->world, f->score, NULL));
    CHECK(varve_component_checksum(f->world, f->score) != score);
}
