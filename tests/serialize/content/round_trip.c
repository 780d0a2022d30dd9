/* What a save and a load keep. */
#include "tests/serialize/content/saving.h"

#include <math.h>

WORLD_TEST(content, every_kind_of_field_comes_back_with_its_references_remapped) {
    const village v = build_village(f->world);
    varve_world *world = fixture_twin(f);
    for (int i = 0; i < 7; i++) {
        CHECK(varve_create(world));
    }
    varve_file_report report;
    CHECK_OK(world, carry_over(f->world, world, &report));
    CHECK_EQ(report.entity_count, 5);
    CHECK_EQ(report.root_count, 3);
    const varve_entity well = report.roots[0], square = report.roots[1];
    CHECK_TEXT(take_notes(&report), "");
    CHECK_EQ(varve_find(world, "square"), square);

    const Numbers *numbers = varve_get(world, well, v.numbers);
    CHECK(numbers->flag && numbers->i8 == INT8_MIN && numbers->i16 == INT16_MIN && numbers->i32 == INT32_MIN);
    CHECK(numbers->i64 == INT64_MIN && numbers->u8 == UINT8_MAX && numbers->u16 == UINT16_MAX);
    CHECK(numbers->u32 == UINT32_MAX && numbers->u64 == UINT64_MAX && numbers->f64 == 0.1);
    CHECK(signbit(numbers->f32[0]) && numbers->f32[0] == 0 && isinf(numbers->f32[1]));

    const varve_entity smith = varve_first_child(world, square), baker = varve_next_sibling(world, smith);
    const Villager *person = varve_get(world, smith, v.villager);
    const Item *items = person->items.items;
    CHECK_TEXT(person->title, "smith");
    CHECK(person->mood == MOOD_MERRY && person->friend_of == baker && person->route[1].y == 2);
    CHECK(person->items.count == 2 && items[0].maker == baker && items[1].maker == well &&
          items[1].count == 20);
    CHECK_TEXT(items[0].label.text, "hammer");
    CHECK(person->scores.count == 3 && ((const int32_t *)person->scores.items)[1] == -4);

    person = varve_get(world, baker, v.villager);
    CHECK(memcmp(person->title, "8 letter", 8) == 0 && person->friend_of == 0 &&
          varve_has(world, baker, v.asleep));
    CHECK_EQ(((const Weather *)varve_resource(world, v.weather))->watcher, smith);
    close_world(world);
}

WORLD_TEST(content, capture_load_and_capture_again_gives_the_same_bytes) {
    build_village(f->world);
    for (uint32_t flags = 0; flags <= VARVE_SAVE_HANDLES; flags += VARVE_SAVE_HANDLES) {
        varve_bytes first = save_bytes(f->world, flags);
        varve_world *world = fixture_twin(f);
        CHECK(varve_spawn(world, (varve_value[]){{f->health, NULL}}, 1));
        CHECK_OK(world, varve_resource_set(world, f->health, NULL));
        load_bytes(world, &first, VARVE_LOAD_REPLACE);
        varve_bytes second = save_bytes(world, flags);
        CHECK(same_bytes(&first, &second));
        varve_bytes_release(&first);
        varve_bytes_release(&second);
        close_world(world);
    }
}

WORLD_TEST(content, a_world_its_snapshot_and_its_file_give_the_same_bytes) {
    const village v = build_village(f->world);
    varve_entity many[300];
    CHECK_OK(f->world, varve_spawn_many(f->world, (varve_column[]){{v.place, &(Place){1, 2}, 0}}, 1,
                                        LENGTH(many), many));
    varve_snapshot *older = varve_snapshot_take(f->world, 0);
    ((Place *)varve_get_mut(f->world, many[100], v.place))->x = 9;
    CHECK_OK(f->world, varve_destroy(f->world, many[7]));
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    for (uint32_t flags = 0; flags <= VARVE_SAVE_HANDLES; flags += VARVE_SAVE_HANDLES) {
        const varve_save_desc desc = {.flags = flags};
        varve_bytes saved = save_bytes(f->world, flags), written = {0};
        varve_content *contents[] = {varve_content_capture(f->world, &desc),
                                     varve_content_capture_snapshot(snapshot, &desc, NULL),
                                     varve_content_read_memory(saved.data, saved.size, NULL, NULL)};
        for (size_t i = 0; i < LENGTH(contents); i++) {
            CHECK_EQ(varve_content_validate(contents[i], NULL), VARVE_OK);
            CHECK_EQ(varve_content_write_memory(contents[i], &written, NULL, NULL), VARVE_OK);
            CHECK(same_bytes(&saved, &written));
            varve_content_destroy(contents[i]);
        }
        varve_bytes_release(&saved);
        varve_bytes_release(&written);
    }
    varve_snapshot_destroy(older);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(content, a_bare_world_gets_the_games_checksum_from_the_files_own_types) {
    build_village(f->world);
    varve_bytes bytes = save_bytes(f->world, VARVE_SAVE_HANDLES);
    varve_content *content = varve_content_read_memory(bytes.data, bytes.size, NULL, NULL);
    varve_world *world = bare_world(f);
    CHECK_OK(world, varve_content_register_types(world, content));
    CHECK_OK(world, varve_content_load(world, content, &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    varve_content_destroy(content);
    CHECK_EQ(varve_checksum(world, 0), varve_checksum(f->world, 0));
    varve_bytes again = save_bytes(world, VARVE_SAVE_HANDLES);
    CHECK(same_bytes(&bytes, &again));
    varve_bytes_release(&bytes);
    varve_bytes_release(&again);
    close_world(world);
}
