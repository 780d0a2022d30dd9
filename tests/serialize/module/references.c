/* What a reload does to references and their policies. */
#include "tests/core/links/relations.h"
#include "tests/serialize/module/game.h"

/** A Bond whose reference lies elsewhere. */
typedef struct WideBond {
    int64_t before[5];
    varve_entity to;
} WideBond;

static const uint32_t storages[] = {0, VARVE_SPARSE, VARVE_TOGGLE, VARVE_LOCAL};

static const varve_field plain[] = {VARVE_FIELD(Bond, to, VARVE_ENTITY)};
static const varve_field nulling[] = {VARVE_REFERENCE(Bond, to, VARVE_CLEANUP_NULL)};
static const varve_field destroying[] = {VARVE_REFERENCE(Bond, to, VARVE_CLEANUP_DESTROY)};
static const varve_field wide[] = {VARVE_ARRAY(WideBond, before, VARVE_I64),
                                   VARVE_REFERENCE(WideBond, to, VARVE_CLEANUP_REMOVE)};

static game bond_game(const varve_field *fields, uint32_t flags) {
    return (game){.types = {{.name = "Bond",
                             .size = fields == wide ? sizeof(WideBond) : sizeof(Bond),
                             .align = _Alignof(varve_entity),
                             .flags = flags,
                             .fields = fields,
                             .field_count = fields == wide ? LENGTH(wide) : 1}}};
}

WORLD_TEST(module_references, lookups_follow_a_field_that_moves) {
    for (size_t i = 0; i < LENGTH(storages); i++) {
        check_context("storage %zu", i);
        varve_world *world = fixture_twin(f);
        game old = bond_game(nulling, storages[i]), next = bond_game(wide, storages[i]);
        CHECK_OK(world, game_load(world, &old));
        const varve_component bond = old.ids[0];
        const varve_entity x = varve_create(world), y = varve_create(world);
        const varve_entity a = spawn_bond(world, bond, x), b = spawn_bond(world, bond, x);
        Bond *late = varve_get_mut(world, b, bond);
        CHECK_REFERRERS(world, x, bond, ENTITIES(a, b));
        late->to = y;

        game_replace(world, &old, &next);
        CHECK_REFERRERS(world, x, bond, ENTITIES(a));
        CHECK_REFERRERS(world, y, bond, ENTITIES(b));
        CHECK_OK(world, varve_destroy(world, y));
        CHECK(varve_has(world, a, bond) && varve_is_alive(world, b) && !varve_has(world, b, bond));
        CHECK_VALID(world);
        varve_world_destroy(world);
    }
}

WORLD_TEST(module_references, a_field_may_become_a_reference_change_its_policy_and_cease_to_be_one) {
    for (size_t i = 0; i < LENGTH(storages); i++) {
        check_context("storage %zu", i);
        varve_world *world = fixture_twin(f);
        game builds[] = {bond_game(plain, storages[i]), bond_game(nulling, storages[i]),
                         bond_game(destroying, storages[i]), bond_game(plain, storages[i])};
        CHECK_OK(world, game_load(world, &builds[0]));
        const varve_component bond = builds[0].ids[0];
        varve_entity targets[3], holders[3];
        for (size_t k = 0; k < 3; k++) {
            holders[k] = spawn_bond(world, bond, targets[k] = varve_create(world));
        }
        game_replace(world, &builds[0], &builds[1]);
        CHECK_REFERRERS(world, targets[0], bond, ENTITIES(holders[0]));
        CHECK_OK(world, varve_destroy(world, targets[0]));
        CHECK_EQ(((const Bond *)varve_get(world, holders[0], bond))->to, 0);

        game_replace(world, &builds[1], &builds[2]);
        CHECK_OK(world, varve_destroy(world, targets[1]));
        CHECK(!varve_is_alive(world, holders[1]));

        game_replace(world, &builds[2], &builds[3]);
        CHECK_REFERRERS(world, targets[2], (varve_component){0}, NOBODY);
        CHECK_OK(world, varve_destroy(world, targets[2]));
        CHECK_EQ(((const Bond *)varve_get(world, holders[2], bond))->to, targets[2]);
        CHECK_VALID(world);
        varve_world_destroy(world);
    }
}

WORLD_TEST(module_references, a_failed_load_keeps_the_old_policy_and_so_does_an_unload) {
    varve_world *world = f->world;
    game old = bond_game(destroying, 0);
    const varve_module_desc module = {.name = "bonds", .setup = game_setup, .user = &old};
    CHECK_OK(world, varve_module_load(world, &module, NULL));
    const varve_component bond = old.ids[0];
    const varve_entity x = varve_create(world), a = spawn_bond(world, bond, x);
    varve_status status = VARVE_ERR_MEMORY;
    for (size_t nth = 1; status == VARVE_ERR_MEMORY; nth++) {
        const varve_entity y = varve_create(world), b = spawn_bond(world, bond, y);
        CHECK_OK(world, varve_destroy(world, y));
        CHECK(!varve_is_alive(world, b));
        game next = bond_game(wide, 0);
        counter_fail_at(&f->memory, nth);
        status = varve_module_load(world, &(varve_module_desc){"bonds", game_setup, &next}, NULL);
        counter_recover(&f->memory);
        CHECK_REFERRERS(world, x, bond, ENTITIES(a));
    }
    CHECK_OK(world, status);
    CHECK_OK(world, varve_module_unload(world, "bonds"));
    CHECK_OK(world, varve_destroy(world, x));
    CHECK(varve_is_alive(world, a) && !varve_has(world, a, bond));
}

WORLD_TEST(module_references, a_detached_value_gets_the_new_policy) {
    varve_world *world = f->world;
    game old = bond_game(destroying, 0), next = bond_game(nulling, 0);
    CHECK_OK(world, game_load(world, &old));
    const varve_entity target = varve_create(world), holder = spawn_bond(world, old.ids[0], target);
    CHECK_OK(world, varve_detach(world, holder, old.ids[0]));
    game_replace(world, &old, &next);
    CHECK_OK(world, varve_destroy(world, target));
    CHECK_OK(world, varve_attach(world, holder, next.ids[0]));
    CHECK_EQ(((const Bond *)varve_get(world, holder, next.ids[0]))->to, 0);
}
