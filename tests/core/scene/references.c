/* References in components that are detached, or that have a behaviour. */
#include "tests/core/links/relations.h"
#include "tests/support/theatre.h"

WORLD_TEST(scene_references, a_detached_value_keeps_its_policy) {
    varve_world *world = f->world;
    const varve_component squad = register_squad(world, "Squad", VARVE_CLEANUP_NULL, 0);
    const varve_component order = register_bond(world, "Order", VARVE_CLEANUP_REMOVE, VARVE_SPARSE);
    const varve_component owner = register_bond(world, "Owner", VARVE_CLEANUP_DESTROY, 0);
    const varve_entity x = varve_create(world), y = varve_create(world);
    const varve_entity team = spawn_squad(world, squad, ENTITIES(x, y)), unit = spawn_bond(world, order, x);
    const varve_entity item = spawn_bond(world, owner, x);
    CHECK_REFERRERS(world, x, squad, ENTITIES(team));
    CHECK_OK(world, varve_detach(world, team, squad));
    CHECK_OK(world, varve_detach(world, unit, order));
    CHECK_OK(world, varve_detach(world, item, owner));
    CHECK_REFERRERS(world, x, squad, NOBODY);
    CHECK_REFERRERS(world, x, (varve_component){0}, ENTITIES(team, unit, item));

    CHECK_OK(world, varve_destroy(world, x));
    CHECK(varve_is_alive(world, unit) && !varve_detached(world, unit, order) && !varve_is_alive(world, item));
    CHECK_OK(world, varve_attach(world, team, squad));
    CHECK_REFERRERS(world, x, (varve_component){0}, NOBODY);
    CHECK_REFERRERS(world, y, squad, ENTITIES(team));
}

SCENE_TEST(scene_references, hooks_run_for_what_a_policy_removes_or_destroys) {
    const varve_component order = register_bond(world, "Order", VARVE_CLEANUP_REMOVE, 0);
    const varve_component owner = register_bond(world, "Owner", VARVE_CLEANUP_DESTROY, 0);
    const varve_behaviour_desc behaviour = theatre_behaviour(t, order);
    CHECK_OK(world, varve_behaviour_set(world, &behaviour));
    const varve_entity king = varve_create(world), guard = theatre_cast(t, "guard", "", t->root);
    CHECK_OK(world, varve_link(world, guard, order, king, NULL));
    CHECK_OK(world, varve_link(world, theatre_cast(t, "crown", "A", t->root), owner, king, NULL));
    CHECK_OK(world, varve_simulation_begin(world));
    theatre_take(t);
    CHECK_OK(world, varve_destroy(world, king));
    CHECK_SCRIPT(t, "<crown.A -crown.A <guard.Order -guard.Order");
    CHECK_OK(world, varve_link(world, guard, order, t->root, NULL));
    CHECK_SCRIPT(t, "+guard.Order >guard.Order");
}
