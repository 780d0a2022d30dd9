/* A misspelt name gets the nearest right one, wherever names are typed. */
#include "tests/support/chest.h"
#include "tests/support/sample.h"

static varve_entity spawn_chest(varve_world *world) {
    const varve_component_desc desc = chest_desc();
    return varve_spawn(world, &(varve_value){varve_register(world, &desc), NULL}, 1);
}

WORLD_TEST(guess, an_enumerator_or_a_bool_is_suggested) {
    const varve_entity chest = spawn_chest(f->world);
    CHECK_FAILS(f->world, varve_field_set_text(f->world, chest, "game.Chest.lid", "open"), VARVE_ERR_FORMAT,
                "\"open\" is not one of its enumerators; did you mean Open?");
    CHECK_FAILS(f->world, varve_field_parse(f->world, chest, "game.Chest", "{lid: Borken}"), VARVE_ERR_FORMAT,
                "did you mean Broken?");
    CHECK_FAILS(f->world, varve_field_set_text(f->world, chest, "game.Chest.lid", "Ajar"), VARVE_ERR_FORMAT,
                "enumerators, such as");
    CHECK_FAILS(f->world, varve_field_parse(f->world, chest, "game.Chest.locked", "True"), VARVE_ERR_FORMAT,
                "did you mean \"true\"?");
}

WORLD_TEST(guess, a_field_is_suggested) {
    const varve_entity chest = spawn_chest(f->world);
    CHECK_FAILS(f->world, varve_field_set_int(f->world, chest, "game.Chest.hinge[0].side", 1),
                VARVE_ERR_MISSING, "there is no field \"hinge\"; did you mean \"hinges\"?");
    CHECK_FAILS(f->world, varve_field_parse(f->world, chest, "game.Chest", "{Gold: 1}"), VARVE_ERR_FORMAT,
                "did you mean \"gold\"?");
}

WORLD_TEST(guess, a_component_is_suggested) {
    const varve_entity chest = spawn_chest(f->world);
    const char *const paths[] = {"game.Chets.gold", "Chest.gold", "game.chest"};
    for (size_t i = 0; i < LENGTH(paths); i++) {
        CHECK_FAILS(f->world, varve_field_set_int(f->world, chest, paths[i], 1), VARVE_ERR_MISSING,
                    "begins the path; did you mean \"game.Chest\"?");
    }
}
