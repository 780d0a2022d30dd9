/* Scene events and their routes. */
#include "tests/support/theatre.h"

#include <string.h>

/* top.A has the children mid.AB and side.A, and mid has low.A. */
static varve_entity cast_tree(theatre *t) {
    const varve_entity top = theatre_cast(t, "top", "A", t->root), mid = theatre_cast(t, "mid", "AB", top);
    theatre_cast(t, "low", "A", mid);
    theatre_cast(t, "side", "A", top);
    theatre_take(t);
    return mid;
}

static bool ping(theatre *t, const char *name, varve_route route, varve_component only) {
    bool consumed = true;
    const varve_scene_event event = {t->ping, &(Part){5}, varve_find(t->world, name), route, only};
    CHECK_OK(t->world, varve_scene_send(t->world, &event, &consumed));
    return consumed;
}

static const varve_component all = {0};

SCENE_TEST(scene_event, goes_to_a_component_an_entity_up_or_down) {
    const varve_entity mid = cast_tree(t);
    CHECK(!ping(t, "mid", VARVE_ROUTE_ENTITY, t->b));
    CHECK_SCRIPT(t, "?mid.B");
    CHECK(!ping(t, "mid", VARVE_ROUTE_ENTITY, all));
    CHECK_SCRIPT(t, "?mid.A ?mid.B");
    CHECK(!ping(t, "low", VARVE_ROUTE_UP, all));
    CHECK_SCRIPT(t, "?low.A ?mid.A ?mid.B ?top.A");
    CHECK(!ping(t, "root", VARVE_ROUTE_DOWN, t->a));
    CHECK_SCRIPT(t, "?top.A ?mid.A ?low.A ?side.A");
    CHECK_OK(world, varve_set_parent(world, mid, 0));
    theatre_take(t);
    CHECK(!ping(t, "mid", VARVE_ROUTE_DOWN, all));
    CHECK_SCRIPT(t, "");
}

static bool consume(theatre *t, const varve_hook *hook, char cue) {
    CHECK(cue == '?' && hook->event_type.id == t->ping.id && ((const Part *)hook->event)->number == 5);
    return hook->entity == t->chosen && hook->component.id == t->a.id;
}

SCENE_TEST(scene_event, once_consumed_it_finishes_its_entity_and_reaches_no_other) {
    t->chosen = cast_tree(t);
    t->direct = consume;
    CHECK(ping(t, "low", VARVE_ROUTE_UP, all));
    CHECK_SCRIPT(t, "?low.A ?mid.A ?mid.B");
    CHECK(ping(t, "top", VARVE_ROUTE_DOWN, all));
    CHECK_SCRIPT(t, "?top.A ?mid.A ?mid.B");
    CHECK(!varve_is_simulating(world, t->chosen, t->a));
}

static bool destroy_chosen(theatre *t, const varve_hook *hook, char cue) {
    if (cue == '?' && hook->entity == t->chosen) {
        CHECK_OK(t->world, t->count ? varve_defer_destroy(hook->commands, t->chosen)
                                    : varve_destroy(t->world, t->chosen));
    }
    CHECK(cue != '?' || strcmp(((const varve_string *)hook->event)->text, "mid") == 0);
    return false;
}

SCENE_TEST(scene_event, outlasts_a_receiver_that_destroys_its_route_and_its_value) {
    for (t->count = 0; t->count < 2; t->count++) {
        t->chosen = cast_tree(t);
        t->direct = destroy_chosen;
        const varve_scene_event event = {.type = VARVE_NAME,
                                         .value = varve_get(world, t->chosen, VARVE_NAME),
                                         .entity = varve_parent(world, t->chosen),
                                         .route = VARVE_ROUTE_DOWN};
        CHECK_OK(world, varve_scene_send(world, &event, NULL));
        CHECK_SCRIPT(t, "?top.A ?mid.A -low.A -mid.B -mid.A ?side.A");
    }
}

static bool announce(theatre *t, const varve_hook *hook, char cue) {
    if (cue == '-') {
        ping(t, "top", VARVE_ROUTE_ENTITY, all);
    } else {
        CHECK_FAILS(t->world, varve_destroy(t->world, hook->entity), VARVE_ERR_BUSY, "command buffer");
        CHECK_OK(t->world, varve_defer_remove(hook->commands, t->chosen, t->b));
    }
    return false;
}

SCENE_TEST(scene_event, sent_from_a_hook_binds_its_receivers_as_the_hook_is_bound) {
    t->chosen = cast_tree(t);
    t->direct = announce;
    CHECK_OK(world, varve_destroy(world, varve_find(world, "side")));
    CHECK_SCRIPT(t, "-side.A ?top.A -mid.B ?top.A");
}

static bool echo(theatre *t, const varve_hook *hook, char cue) {
    t->count += cue == '?';
    varve_world_destroy(t->world);
    CHECK_ERROR(varve_last_error(t->world), VARVE_ERR_BUSY, "destroy");
    CHECK_FAILS(t->world, varve_step(t->world, 0), VARVE_ERR_BUSY, "step the world during a scene event");
    if (varve_scene_send(t->world, &(varve_scene_event){.type = t->ping, .entity = hook->entity}, NULL)) {
        CHECK_ERROR(varve_last_error(t->world), VARVE_ERR_LIMIT, "depth limit");
    }
    return false;
}

SCENE_TEST(scene_event, an_endless_echo_stops_at_the_depth_limit) {
    cast_tree(t);
    t->direct = echo;
    ping(t, "top", VARVE_ROUTE_ENTITY, all);
    CHECK_EQ(t->count, VARVE_MAX_SCENE_EVENT_DEPTH);
    CHECK_VALID(world);
}

SCENE_TEST(scene_event, bad_ones_are_refused_by_name) {
    const varve_entity mid = cast_tree(t);
    const varve_scene_event dead = {.type = t->ping}, untyped = {.entity = mid};
    const varve_scene_event lost = {.type = t->ping, .entity = mid, .route = (varve_route)9};
    const varve_scene_event unmet = {.type = t->ping, .entity = t->root, .component = t->a};
    CHECK_FAILS(world, varve_scene_send(world, NULL, NULL), VARVE_ERR_ARGUMENT, "NULL");
    CHECK_FAILS(world, varve_scene_send(world, &dead, NULL), VARVE_ERR_STALE, "not alive");
    CHECK_FAILS(world, varve_scene_send(world, &untyped, NULL), VARVE_ERR_ARGUMENT, "unknown component");
    CHECK_FAILS(world, varve_scene_send(world, &lost, NULL), VARVE_ERR_ARGUMENT, "not a route");
    CHECK_FAILS(world, varve_scene_send(world, &unmet, NULL), VARVE_ERR_MISSING, "no component 'A'");
    CHECK_SCRIPT(t, "");
}
