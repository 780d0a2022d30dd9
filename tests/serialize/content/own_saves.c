/* A world's own save loads under the default limits, however little of the world's memory it describes. */
#include "tests/serialize/content/saving.h"

static void check_it_loads(varve_world *world) {
    varve_world *other = varve_world_create(&(varve_world_desc){.like = world});
    varve_bytes bytes = save_bytes(world, 0);
    load_bytes(other, &bytes, 0);
    CHECK_EQ(varve_checksum(other, 0), varve_checksum(world, 0));
    varve_bytes_release(&bytes);
    varve_world_destroy(other);
    varve_world_destroy(world);
}

Test(own_saves, a_million_equal_values_with_tags_load) {
    varve_world *world = varve_world_create(NULL);
    const varve_column columns[] = {
        {VARVE_COMPONENT(world, Health, VARVE_FIELD(Health, points, VARVE_I32)), NULL, 0},
        {VARVE_TAG(world, Enemy), NULL, 0}};
    CHECK_OK(world, varve_spawn_many(world, columns, LENGTH(columns), 1000000, NULL));
    check_it_loads(world);
}

Test(own_saves, a_million_entities_with_only_a_tag_load) {
    varve_world *world = varve_world_create(NULL);
    CHECK_OK(world,
             varve_spawn_many(world, &(varve_column){VARVE_TAG(world, Enemy), NULL, 0}, 1, 1000000, NULL));
    check_it_loads(world);
}

/* Only the seed is saved. */
typedef struct Terrain {
    int32_t seed;
    char cache[1 << 16];
} Terrain;

enum {
    PAST_THE_ALLOWANCE = VARVE_FREE_EXPANSION / sizeof(Terrain) + 100
};

static const varve_field terrain_fields[] = {VARVE_FIELD(Terrain, seed, VARVE_I32)};

Test(own_saves, a_struct_that_declares_little_of_itself_loads) {
    varve_world *world = varve_world_create(NULL);
    const varve_component terrain = VARVE_COMPONENT(world, Terrain, VARVE_FIELD(Terrain, seed, VARVE_I32));
    CHECK_OK(world, varve_spawn_many(world, &(varve_column){terrain, NULL, 0}, 1, PAST_THE_ALLOWANCE, NULL));
    check_it_loads(world);
}

Test(own_saves, such_a_struct_loads_as_a_member_and_as_a_lists_item) {
    static Terrain items[PAST_THE_ALLOWANCE];
    const varve_field member = {.name = "terrain",
                                .kind = VARVE_STRUCT,
                                .size = sizeof(Terrain),
                                .fields = terrain_fields,
                                .field_count = 1};
    const varve_field list = {.name = "terrains",
                              .kind = VARVE_LIST,
                              .size = sizeof(varve_list),
                              .item_kind = VARVE_STRUCT,
                              .item_size = sizeof(Terrain),
                              .fields = terrain_fields,
                              .field_count = 1};
    varve_world *world = varve_world_create(NULL);
    const varve_component tile = varve_register(
        world, &(varve_component_desc){
                   .name = "Tile", .size = sizeof(Terrain), .fields = &member, .field_count = 1});
    const varve_component map = varve_register(
        world, &(varve_component_desc){
                   .name = "Map", .size = sizeof(varve_list), .fields = &list, .field_count = 1});
    CHECK_OK(world, varve_spawn_many(world, &(varve_column){tile, NULL, 0}, 1, PAST_THE_ALLOWANCE, NULL));
    CHECK_OK(world, varve_resource_set(world, map, &(varve_list){items, LENGTH(items), 0}));
    check_it_loads(world);
}
