/* Entering and leaving the scene, and the order of the hooks. */
#include "tests/support/theatre.h"

static const varve_component entity_itself = {0};

static size_t count_in_scene(varve_world *world, varve_component component) {
    return varve_query_count(varve_query_get(
        world,
        &(varve_query_desc){.terms = {{component, VARVE_READ}, {varve_scene_tag(world), VARVE_READ}}}));
}

/* p.AB with the child c.A, simulating. */
static varve_entity cast_family(theatre *t) {
    const varve_entity parent = theatre_cast(t, "p", "BA", t->root);
    theatre_cast(t, "c", "A", parent);
    CHECK_OK(t->world, varve_simulation_begin(t->world));
    theatre_take(t);
    return parent;
}

#define FAMILY_ENDS "<c.A <p.B <p.A -c.A -p.B -p.A"
#define FAMILY_BEGINS "+p.A +p.B +c.A >p.A >p.B >c.A"

WORLD_TEST(scene, a_world_without_one_has_nothing_of_it) {
    const varve_entity entity = varve_create(f->world);
    CHECK_OK(f->world, varve_set_parent(f->world, varve_create(f->world), entity));
    CHECK_EQ(varve_scene_tag(f->world).id, 0);
    CHECK_EQ(varve_lookup(f->world, "varve.InScene").id, 0);
    CHECK_EQ(varve_scene_root(f->world), 0);
    CHECK(!varve_is_in_scene(f->world, entity, entity_itself) &&
          !varve_has_task(f->world, entity, f->health));
    CHECK_FAILS(f->world, varve_simulation_begin(f->world), VARVE_ERR_MISSING, "no root");
}

SCENE_TEST(scene, components_go_through_the_hooks_in_order) {
    const varve_entity door = theatre_cast(t, "door", "A", 0);
    CHECK(!varve_is_in_scene(world, door, t->a) && !varve_is_in_scene(world, door, entity_itself));
    CHECK_OK(world, varve_set_parent(world, door, t->root));
    CHECK_SCRIPT(t, "+door.A");
    CHECK(varve_is_in_scene(world, door, t->a) && !varve_is_simulating(world, door, t->a));
    CHECK(!varve_is_in_scene(world, door, t->b) && !varve_is_in_scene(world, door, f->health));
    CHECK_OK(world, varve_simulation_begin(world));
    CHECK_OK(world, varve_simulation_begin(world));
    CHECK_SCRIPT(t, ">door.A");
    CHECK(varve_is_simulating(world, door, t->a) && varve_is_simulating(world, door, VARVE_NAME));
    CHECK_OK(world, varve_add(world, door, t->b, NULL));
    CHECK_OK(world, varve_set(world, door, t->b, &(Part){2}));
    CHECK_SCRIPT(t, "+door.B >door.B");
    CHECK_OK(world, varve_simulation_end(world));
    CHECK_SCRIPT(t, "<door.B <door.A");
    CHECK_OK(world, varve_set_parent(world, door, 0));
    CHECK_SCRIPT(t, "-door.B -door.A");
    CHECK_EQ(varve_components_of(world, door, NULL, 0), 3);
}

static bool count_visible(theatre *t, const varve_hook *hook, char cue) {
    CHECK_EQ(count_in_scene(hook->world, t->a), cue == '+' ? t->count : t->count + 2);
    return false;
}

SCENE_TEST(scene, a_subtree_is_added_before_it_begins_or_a_query_sees_it) {
    const varve_entity parent = cast_family(t);
    CHECK_OK(world, varve_set_parent(world, parent, 0));
    CHECK_SCRIPT(t, FAMILY_ENDS);
    CHECK_EQ(count_in_scene(world, t->a), 0);
    t->direct = count_visible;
    CHECK_OK(world, varve_set_parent(world, parent, t->root));
    CHECK_SCRIPT(t, FAMILY_BEGINS);
    t->count = 2;
    CHECK(varve_clone(world, parent, t->root));
    CHECK_SCRIPT(t, "+p.A' +p.B' +c.A' >p.A' >p.B' >c.A'");
}

SCENE_TEST(scene, moving_within_it_runs_no_hook) {
    const varve_entity parent = cast_family(t), other = theatre_cast(t, "o", "", t->root);
    varve_iter it =
        varve_query_iter(varve_query_get(world, &(varve_query_desc){.terms = {{t->a, VARVE_READ}}}));
    CHECK_OK(world, varve_insert_before(world, other, parent));
    CHECK_OK(world, varve_set_parent(world, parent, other));
    CHECK(varve_next(&it));
    CHECK_SCRIPT(t, "");
}

SCENE_TEST(scene, a_copy_outside_it_has_no_life) {
    const varve_entity copy = varve_clone(world, cast_family(t), 0);
    CHECK_SCRIPT(t, "");
    CHECK_EQ(varve_components_of(world, copy, NULL, 0), 3);
    CHECK_EQ(count_in_scene(world, t->a), 2);
    CHECK_OK(world, varve_set_parent(world, copy, t->root));
    CHECK_SCRIPT(t, FAMILY_BEGINS);
    CHECK(varve_clone(world, t->root, 0));
    CHECK_EQ(varve_scene_root(world), t->root);
    CHECK_SCRIPT(t, "");
}

SCENE_TEST(scene, prefabs_stay_out_and_the_disabled_do_not_simulate) {
    const varve_entity parent = cast_family(t);
    CHECK_OK(world, varve_set_enabled(world, parent, false));
    CHECK_SCRIPT(t, "<c.A <p.B <p.A");
    CHECK_OK(world, varve_set_enabled(world, parent, true));
    CHECK_SCRIPT(t, ">p.A >p.B >c.A");
    CHECK_OK(world, varve_set_prefab(world, parent, true));
    CHECK_SCRIPT(t, FAMILY_ENDS);
    CHECK(varve_instantiate(world, parent, t->root));
    CHECK_SCRIPT(t, "+.A +.B +c.A >.A >.B >c.A");
    CHECK_FAILS(world, varve_scene_set_root(world, parent), VARVE_ERR_ARGUMENT, "is a prefab");
}

SCENE_TEST(scene, a_new_root_keeps_what_is_under_both) {
    const varve_entity parent = cast_family(t), child = varve_first_child(world, parent);
    CHECK_OK(world, varve_scene_set_root(world, child));
    CHECK_SCRIPT(t, "<p.B <p.A -p.B -p.A");
    CHECK_OK(world, varve_scene_set_root(world, parent));
    CHECK_SCRIPT(t, "+p.A +p.B >p.A >p.B");
    CHECK_OK(world, varve_scene_set_root(world, 0));
    CHECK_SCRIPT(t, FAMILY_ENDS);
    CHECK_OK(world, varve_scene_set_root(world, child));
    CHECK_SCRIPT(t, "+c.A");
    CHECK_OK(world, varve_destroy(world, t->root));
    CHECK_SCRIPT(t, "-c.A");
    CHECK_EQ(varve_scene_root(world), 0);
    CHECK_FAILS(world, varve_scene_set_root(world, child), VARVE_ERR_STALE, "not alive");
}

SCENE_TEST(scene, every_call_that_destroys_runs_the_endings) {
    const varve_query *with_b = varve_query_get(world, &(varve_query_desc){.terms = {{t->b, VARVE_READ}}});
    varve_commands *commands = varve_commands_create(world);
    CHECK_OK(world, varve_destroy(world, cast_family(t)));
    CHECK_SCRIPT(t, FAMILY_ENDS);
    cast_family(t);
    CHECK_OK(world, varve_destroy_all(world, with_b));
    CHECK_SCRIPT(t, FAMILY_ENDS);
    cast_family(t);
    CHECK_OK(world, varve_drain(world, t->b, NULL, NULL, 0));
    CHECK_SCRIPT(t, FAMILY_ENDS);
    CHECK_OK(world, varve_defer_destroy(commands, cast_family(t)));
    CHECK_OK(world, varve_commands_apply(commands));
    CHECK_SCRIPT(t, FAMILY_ENDS);
    cast_family(t);
    CHECK_OK(world, varve_world_clear(world));
    CHECK_SCRIPT(t, FAMILY_ENDS);
    CHECK_EQ(varve_scene_root(world), 0);
}

SCENE_TEST(scene, every_call_that_removes_runs_the_endings) {
    const varve_entity parent = cast_family(t);
    const varve_query *with_a = varve_query_get(world, &(varve_query_desc){.terms = {{t->a, VARVE_READ}}});
    CHECK_OK(world, varve_remove(world, parent, t->b));
    CHECK_OK(world, varve_add(world, parent, t->b, NULL));
    CHECK_OK(world, varve_take(world, parent, t->b, &(Part){0}));
    CHECK_SCRIPT(t, "<p.B -p.B +p.B >p.B <p.B -p.B");
    CHECK_OK(world, varve_add_all(world, with_a, t->b, NULL));
    CHECK_SCRIPT(t, "+p.B +c.B >p.B >c.B");
    CHECK_OK(world, varve_remove_all(world, with_a, t->b));
    CHECK_SCRIPT(t, "<p.B -p.B <c.B -c.B");
    CHECK_OK(world, varve_reshape(world, parent, &(varve_value){t->b, NULL}, 1, &t->a, 1));
    CHECK_SCRIPT(t, "<p.A -p.A +p.B >p.B");
    CHECK_OK(world, varve_unregister(world, t->a));
    CHECK_SCRIPT(t, "<c.A -c.A");
    CHECK_EQ(varve_count(world, varve_lookup(world, "varve.Life.A")), 0);

    theatre_prepare(t, world);
    CHECK_OK(world, varve_add(world, parent, t->a, NULL));
    CHECK_SCRIPT(t, "+p.A >p.A");
}

static bool destroy_self(theatre *t, const varve_hook *hook, char cue) {
    CHECK_FAILS(t->world, varve_destroy(t->world, hook->entity), VARVE_ERR_BUSY, "command buffer");
    return cue == t->count && varve_defer_destroy(hook->commands, hook->entity);
}

static bool detach_self(theatre *t, const varve_hook *hook, char cue) {
    return cue == t->count && varve_defer_detach(hook->commands, hook->entity, hook->component);
}

static bool leave(theatre *t, const varve_hook *hook, char cue) {
    return cue == t->count && varve_defer_set_parent(hook->commands, hook->entity, 0);
}

SCENE_TEST(scene, hooks_that_get_rid_of_themselves_stay_paired) {
    bool (*const ways[])(theatre *, const varve_hook *, char) = {destroy_self, detach_self, leave};
    CHECK_OK(world, varve_simulation_begin(world));
    for (size_t way = 0; way < LENGTH(ways); way++) {
        for (const char *cue = "+><-"; *cue; cue++) {
            check_context("way %zu, in hook %c", way, *cue);
            t->direct = ways[way];
            t->count = (unsigned char)*cue;
            const varve_entity entity = theatre_cast(t, "e", "A", t->root);
            CHECK_EQ(varve_is_in_scene(world, entity, t->a), *cue == '<' || *cue == '-');
            if (varve_is_alive(world, entity)) {
                CHECK_OK(world, varve_set_parent(world, entity, 0));
            }
            CHECK_SCRIPT(t, "+e.A >e.A <e.A -e.A");
        }
    }
}

static bool bounce(theatre *t, const varve_hook *hook, char cue) {
    t->count += cue == '+' ? 1 : -1;
    return varve_defer_set_parent(hook->commands, hook->entity, cue == '+' ? 0 : t->root);
}

SCENE_TEST(scene, hooks_that_never_rest_stop_at_the_depth_limit) {
    const varve_entity entity = theatre_cast(t, "e", "A", 0);
    t->direct = bounce;
    CHECK_FAILS(world, varve_set_parent(world, entity, t->root), VARVE_ERR_PARTIAL, "depth limit");
    CHECK_EQ(t->count, varve_is_in_scene(world, entity, t->a));
}

SCENE_TEST(scene, a_late_behaviour_begins_what_is_there_and_bases_come_first) {
    const varve_component base = varve_register(world, &(varve_component_desc){.name = "Z"});
    const varve_component member = varve_register(world, &(varve_component_desc){.name = "M", .base = "Z"});
    const varve_entity lamp = theatre_cast(t, "e", "", t->root);
    CHECK_OK(world, varve_add(world, lamp, member, NULL));
    varve_snapshot *before = varve_snapshot_take(world, 0);
    const varve_behaviour_desc behaviours[] = {theatre_behaviour(t, member), theatre_behaviour(t, base)};
    CHECK_OK(world, varve_behaviour_set(world, &behaviours[0]));
    CHECK_OK(world, varve_behaviour_set(world, &behaviours[1]));
    CHECK_OK(world, varve_behaviour_set(world, &behaviours[1]));
    CHECK_OK(world, varve_simulation_begin(world));
    CHECK_SCRIPT(t, "+e.M +e.Z >e.Z >e.M");
    CHECK_OK(world, varve_remove(world, lamp, base));
    CHECK_SCRIPT(t, "<e.M -e.M <e.Z -e.Z");

    CHECK_OK(world, varve_snapshot_restore(world, before, 0));
    theatre_step(t, 1);
    CHECK_SCRIPT(t, "+e.Z +e.M");
    varve_snapshot_destroy(before);
}

SCENE_TEST(scene, its_own_components_are_put_right_or_refused) {
    const varve_entity parent = cast_family(t), outsider = varve_create(world);
    const varve_component life = varve_lookup(world, "varve.Life.B");
    CHECK_OK(world, varve_remove(world, parent, varve_scene_tag(world)));
    CHECK_OK(world, varve_add(world, outsider, varve_scene_tag(world), NULL));
    CHECK(varve_is_in_scene(world, parent, entity_itself) &&
          !varve_is_in_scene(world, outsider, entity_itself));
    CHECK_OK(world, varve_remove(world, parent, life));
    CHECK_SCRIPT(t, "<p.B -p.B +p.B >p.B");
    CHECK_FAILS(world, varve_unregister(world, life), VARVE_ERR_ARGUMENT, "the scene's own");
    CHECK_FAILS(world, varve_detach(world, parent, life), VARVE_ERR_ARGUMENT, "the scene's own");
    CHECK_FAILS(world,
                varve_behaviour_set(world, &(varve_behaviour_desc){.component = varve_scene_tag(world)}),
                VARVE_ERR_ARGUMENT, "the scene's own");
    CHECK_FAILS(world, varve_behaviour_set(world, &(varve_behaviour_desc){.component = f->buffer}),
                VARVE_ERR_ARGUMENT, "is local");
    CHECK_FAILS(world, varve_behaviour_set(world, &(varve_behaviour_desc){0}), VARVE_ERR_ARGUMENT, "null");
    CHECK_FAILS(world, varve_behaviour_set(world, NULL), VARVE_ERR_ARGUMENT, "NULL");
}

SCENE_TEST(scene, what_memory_leaves_undone_the_next_call_finishes) {
    const varve_entity parent = cast_family(t);
    size_t partial = 0;
    for (size_t nth = 1, failed = 1; failed; nth++) {
        check_context("allocation %zu", nth);
        CHECK_OK(world, varve_set_parent(world, parent, 0));
        CHECK_SCRIPT(t, FAMILY_ENDS);
        CHECK_OK(world, varve_world_compact(world));
        counter_fail_from(&f->memory, nth);
        const varve_status status = varve_set_parent(world, parent, t->root);
        failed = counter_recover(&f->memory);
        partial += status == VARVE_ERR_PARTIAL;
        CHECK_OK(world, status == VARVE_ERR_MEMORY ? varve_set_parent(world, parent, t->root)
                                                   : varve_destroy(world, varve_create(world)));
        CHECK_SCRIPT(t, FAMILY_BEGINS);
    }
    CHECK(partial > 0);
}

static void count_hook(const varve_hook *hook) {
    ++*(size_t *)hook->user;
}

Test(scene, a_deep_chain_is_built_copied_and_destroyed_without_recursion) {
    enum {
        DEPTH = 30000
    };
    size_t hooks = 0;
    varve_world *world = varve_world_create(NULL);
    const varve_component link = VARVE_TAG(world, Link);
    const varve_entity root = varve_create(world);
    CHECK_OK(world, varve_scene_set_root(world, root));
    CHECK_OK(world,
             varve_behaviour_set(world, &(varve_behaviour_desc){link, .added = count_hook,
                                                                .removing = count_hook, .user = &hooks}));
    for (varve_entity last = root; hooks < DEPTH; last = varve_first_child(world, last)) {
        CHECK_OK(world, varve_set_parent(world, varve_spawn(world, &(varve_value){link, NULL}, 1), last));
    }
    CHECK(varve_clone(world, varve_first_child(world, root), root));
    CHECK_OK(world, varve_destroy(world, root));
    CHECK_EQ(hooks, 4 * DEPTH);
    varve_world_destroy(world);
}

static bool read_size(theatre *t, const varve_hook *hook, char cue) {
    t->count = cue == '+' ? (int)varve_stack_of(t->world, hook->entity)->size : t->count;
    return false;
}

SCENE_TEST(scene, a_new_stack_is_added_once_and_with_its_size) {
    const varve_entity arrow =
        varve_spawn(world, (varve_value[]){{varve_stack_component(world), NULL}, {t->a, NULL}}, 2);
    CHECK_OK(world, varve_set_prefab(world, arrow, true));
    t->direct = read_size;
    const varve_entity arrows = varve_stack_create(world, arrow, t->root, 20);
    CHECK_EQ(t->count, 20);
    const varve_entity few = varve_stack_split(world, arrows, 3);
    CHECK_EQ(t->count, 3);
    CHECK_OK(world, varve_stack_fill(world, arrows, few, NULL));
    CHECK_SCRIPT(t, "+.A +.A -.A");
}

static void count_added(const varve_hook *hook) {
    ++*(int *)hook->user;
}

Test(scene, opening_it_and_setting_a_behaviour_can_be_tried_again_when_memory_runs_out) {
    for (size_t nth = 1, failed = 1; failed; nth++) {
        check_context("allocation %zu", nth);
        fixture f;
        int added = 0;
        fixture_open(&f, 0);
        const varve_behaviour_desc desc = {f.health, .added = count_added, .pre_physics = count_added,
                                           .user = &added};
        const varve_entity root = varve_spawn(f.world, &(varve_value){f.health, NULL}, 1);
        counter_fail_at(&f.memory, nth);
        varve_behaviour_set(f.world, &desc);
        varve_scene_set_root(f.world, root);
        failed = counter_recover(&f.memory);
        CHECK_OK(f.world, varve_behaviour_set(f.world, &desc));
        CHECK_OK(f.world, varve_scene_set_root(f.world, root));
        CHECK_EQ(added, 1);
        fixture_close(&f);
    }
}
