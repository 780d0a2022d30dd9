#include "tests/support/theatre.h"

#include <stdio.h>
#include <string.h>

static bool cue(const varve_hook *hook, char sign) {
    theatre *t = hook->user;
    const char *name = varve_name(hook->world, hook->entity);
    const size_t length = strlen(t->script);
    CHECK(varve_hook_get(hook) != NULL);
    CHECK(varve_is_in_scene(hook->world, hook->entity, hook->component));
    if (sign != '?') {
        CHECK_EQ(varve_is_simulating(hook->world, hook->entity, hook->component), !strchr("+-", sign));
    }
    snprintf(t->script + length, sizeof t->script - length, "%s%c%s.%s%s", length ? " " : "", sign,
             name ? name : "", varve_describe(hook->world, hook->component)->name, hook->resumed ? "'" : "");
    return t->direct && t->direct(t, hook, sign);
}

static void added(const varve_hook *hook) {
    cue(hook, '+');
}

static void begin(const varve_hook *hook) {
    cue(hook, '>');
}

static void end(const varve_hook *hook) {
    CHECK(!varve_has_task(hook->world, hook->entity, hook->component));
    cue(hook, '<');
}

static void removing(const varve_hook *hook) {
    cue(hook, '-');
}

static varve_wait simulate(const varve_hook *hook) {
    theatre *t = hook->user;
    if (!t->act) {
        return (varve_wait){0};
    }
    cue(hook, '*');
    return t->act(t, hook);
}

static void pre_physics(const varve_hook *hook) {
    cue(hook, '[');
}

static void post_physics(const varve_hook *hook) {
    cue(hook, ']');
}

static bool receive(const varve_hook *hook) {
    return cue(hook, '?');
}

varve_behaviour_desc theatre_behaviour(theatre *t, varve_component component) {
    return (varve_behaviour_desc){component, added,       begin,        end,     removing,
                                  simulate,  pre_physics, post_physics, receive, t};
}

static varve_component register_part(varve_world *world, const char *name) {
    const varve_field field = VARVE_FIELD(Part, number, VARVE_I32);
    return varve_register(world, &(varve_component_desc){
                                     .name = name, .size = sizeof(Part), .fields = &field, .field_count = 1});
}

void theatre_prepare(theatre *t, varve_world *world) {
    *t = (theatre){.world = world};
    t->b = register_part(world, "B");
    t->a = register_part(world, "A");
    t->ping = register_part(world, "Ping");
    t->pong = register_part(world, "Pong");
    const varve_behaviour_desc behaviours[] = {theatre_behaviour(t, t->b), theatre_behaviour(t, t->a)};
    CHECK_OK(world, varve_behaviour_set(world, &behaviours[0]));
    CHECK_OK(world, varve_behaviour_set(world, &behaviours[1]));
}

void theatre_open(theatre *t, varve_world *world) {
    theatre_prepare(t, world);
    t->root = theatre_cast(t, "root", "", 0);
    CHECK_OK(world, varve_scene_set_root(world, t->root));
}

varve_entity theatre_cast(theatre *t, const char *name, const char *parts, varve_entity parent) {
    const varve_entity entity = varve_create(t->world);
    CHECK_OK(t->world, varve_set_name(t->world, entity, name));
    for (; *parts; parts++) {
        CHECK_OK(t->world, varve_add(t->world, entity, *parts == 'A' ? t->a : t->b, NULL));
    }
    CHECK_OK(t->world, varve_set_parent(t->world, entity, parent));
    return entity;
}

const char *theatre_take(theatre *t) {
    static char taken[sizeof t->script];
    memcpy(taken, t->script, sizeof taken);
    t->script[0] = '\0';
    return taken;
}

void theatre_step(theatre *t, int frames) {
    for (int i = 0; i < frames; i++) {
        CHECK_OK(t->world, varve_step(t->world, 0.25));
    }
}
