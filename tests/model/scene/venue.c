#include "tests/model/scene/venue.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* ---- Values ---- */

const void *role_value_make(role_value *room, role which, int32_t number) {
    room->number = number;
    snprintf(room->text, sizeof room->text, "%" PRId32, number);
    room->note = (varve_string){.text = room->text};
    return which == NOTE ? (const void *)&room->note : &room->number;
}

int32_t venue_number(const venue *place, varve_entity entity, role which) {
    const void *value = varve_get(place->world, entity, place->ids[which]);
    CHECK(value != NULL);
    return which == NOTE ? (int32_t)strtol(((const varve_string *)value)->text, NULL, 10)
                         : *(const int32_t *)value;
}

int32_t venue_steps(const venue *place) {
    return *(const int32_t *)varve_resource(place->world, place->steps);
}

/* ---- The register ---- */

static open_life *find_life(venue *place, varve_entity entity, role which) {
    for (size_t i = 0; i < place->life_count; i++) {
        if (place->lives[i].entity == entity && place->lives[i].role == which) {
            return &place->lives[i];
        }
    }
    return NULL;
}

static actor_stage registered_stage(venue *place, varve_entity entity, role which) {
    const open_life *life = find_life(place, entity, which);
    return life ? life->stage : OUTSIDE;
}

static void register_stage(venue *place, varve_entity entity, role which, actor_stage stage) {
    open_life *life = find_life(place, entity, which);
    if (life) {
        *life = place->lives[--place->life_count];
    }
    if (stage != OUTSIDE) {
        CHECK(place->life_count < LENGTH(place->lives));
        place->lives[place->life_count++] = (open_life){entity, which, stage};
    }
}

static actor_stage stage_in_world(const venue *place, varve_entity entity, varve_component component) {
    return varve_is_simulating(place->world, entity, component) ? SIMULATING
           : varve_is_in_scene(place->world, entity, component) ? ADDED
                                                                : OUTSIDE;
}

void venue_trust_world(venue *place) {
    place->life_count = 0;
    for (varve_entity entity = 0; (entity = varve_next_entity(place->world, entity));) {
        FOR_ROLES(which) {
            if (place->has_behaviour[which]) {
                register_stage(place, entity, which, stage_in_world(place, entity, place->ids[which]));
            }
        }
    }
}

/* ---- Hooks ---- */

static void deface(venue *place, varve_entity entity) {
    FOR_ROLES(which) {
        if (varve_has(place->world, entity, place->ids[which])) {
            void *value = varve_get_mut(place->world, entity, place->ids[which]);
            if (which == NOTE) {
                varve_string_set(place->world, value, "-1000000");
            } else {
                *(int32_t *)value = -1;
            }
        }
    }
}

/* Any of this may fail for want of memory. */
static void vandalise(venue *place, const varve_hook *hook) {
    deface(place, hook->entity);
    deface(place, varve_next_entity(place->world, hook->entity));
    if (place->hooks % 4 == 0) {
        *(int32_t *)varve_resource_mut(place->world, place->steps) += 1000;
    }
    varve_defer_destroy(hook->commands, varve_next_entity(place->world, 0));
    if (place->hooks % 3 == 0) {
        varve_defer_remove(hook->commands, hook->entity, place->buffer);
    } else {
        varve_defer_set(hook->commands, hook->entity, place->buffer, NULL);
    }
}

static void pass(const varve_hook *hook, actor_stage from, actor_stage to) {
    venue *place = hook->user;
    role which = COUNTER;
    while (place->ids[which].id != hook->component.id) {
        which++;
    }
    CHECK(varve_hook_get(hook) != NULL);
    place->hooks++;
    if (!place->is_unpaired) {
        CHECK_EQ(registered_stage(place, hook->entity, which), from);
        register_stage(place, hook->entity, which, to);
    }
    if (place->do_vandalise && from != to) {
        vandalise(place, hook);
    }
}

static void added(const varve_hook *hook) {
    pass(hook, OUTSIDE, ADDED);
}

static void begin(const varve_hook *hook) {
    const venue *place = hook->user;
    if (!hook->resumed && hook->component.id == place->ids[LIGHT].id) {
        CHECK_OK(hook->world, varve_subscribe(hook->world, hook->entity, hook->component, VARVE_PRE_PHYSICS));
    }
    pass(hook, ADDED, SIMULATING);
}

static void end(const varve_hook *hook) {
    pass(hook, SIMULATING, ADDED);
}

static void removing(const varve_hook *hook) {
    pass(hook, ADDED, OUTSIDE);
}

static void tick(const varve_hook *hook) {
    pass(hook, SIMULATING, SIMULATING);
    ++*(int32_t *)varve_hook_get_mut(hook);
}

static varve_wait simulate(const varve_hook *hook) {
    tick(hook);
    return (varve_wait){.step = 1};
}

varve_status venue_set_behaviour(venue *place, role which) {
    const varve_status status = varve_behaviour_set(
        place->world, &(varve_behaviour_desc){.component = place->ids[which],
                                              .added = added,
                                              .begin = begin,
                                              .end = end,
                                              .removing = removing,
                                              .simulate = which == COUNTER ? simulate : NULL,
                                              .pre_physics = which == LIGHT ? tick : NULL,
                                              .user = place});
    place->has_behaviour[which] |= varve_took_effect(status);
    return status;
}

/* ---- Opening ---- */

static varve_component register_number(varve_world *world, varve_component_desc desc) {
    static const varve_field field = {.name = "number", .kind = VARVE_I32, .size = sizeof(int32_t)};
    desc.size = field.size;
    desc.fields = &field;
    desc.field_count = 1;
    return varve_register(world, &desc);
}

varve_component venue_register(venue *place, role which) {
    static const char *const names[] = {"Counter", "Note", "Light", "Spot", "Rect", "Spare"};
    static const varve_field text = {.name = "text", .kind = VARVE_STRING, .size = sizeof(varve_string)};
    const varve_component_desc note = {.name = names[NOTE],
                                       .size = text.size,
                                       .fields = &text,
                                       .field_count = 1},
                               other = {.name = names[which],
                                        .base = which == SPOT || which == RECT ? names[LIGHT] : NULL};
    return place->ids[which] =
               which == NOTE ? varve_register(place->world, &note) : register_number(place->world, other);
}

static varve_verdict count_steps(varve_context *context) {
    const venue *place = context->user;
    ++*(int32_t *)varve_resource_mut(place->world, place->steps);
    return VARVE_CONTINUE;
}

void venue_open(venue *place, const varve_world_desc *desc) {
    varve_world *world = varve_world_create(desc);
    *place = (venue){.world = world};
    place->steps = register_number(world, (varve_component_desc){.name = "Steps"});
    place->buffer = register_number(world, (varve_component_desc){.name = "Buffer", .flags = VARVE_LOCAL});
    FOR_ROLES(which) {
        CHECK(venue_register(place, which).id);
        CHECK_OK(world, which == SPARE ? VARVE_OK : venue_set_behaviour(place, which));
    }
    CHECK_OK(world, varve_resource_set(world, place->steps, NULL));
    const varve_system_desc system = {
        .name = "count", .run = count_steps, .user = place, .writes = {place->steps}};
    CHECK_OK(world, varve_system_add(world, &system));
}

void venue_open_like(venue *place, const venue *like, varve_world_desc desc) {
    desc.like = like->world;
    *place = (venue){.world = varve_world_create(&desc), .steps = like->steps, .buffer = like->buffer};
    CHECK(place->world != NULL);
    FOR_ROLES(which) {
        place->ids[which] = like->ids[which];
    }
}

/* ---- Comparing ---- */

/* Returns how many of its lives are open. */
static size_t compare_actor(venue *place, const actor *who, const actor_stage *stage) {
    const varve_world *world = place->world;
    CHECK(varve_is_alive(world, who->entity));
    CHECK_EQ(varve_parent(world, who->entity), who->parent);
    CHECK_EQ(varve_has(world, who->entity, VARVE_DISABLED), who->is_disabled);
    CHECK_EQ(varve_has(world, who->entity, VARVE_PREFAB), who->is_prefab);
    if (stage) {
        CHECK_EQ(stage_in_world(place, who->entity, (varve_component){0}), *stage);
    }
    size_t open = 0;
    FOR_ROLES(which) {
        CHECK_EQ(varve_has(world, who->entity, place->ids[which]), who->has[which]);
        if (who->has[which]) {
            CHECK_EQ(venue_number(place, who->entity, which), who->numbers[which]);
        }
        if (place->has_behaviour[which]) {
            const actor_stage reached = registered_stage(place, who->entity, which);
            CHECK_EQ(stage_in_world(place, who->entity, place->ids[which]), reached);
            CHECK_EQ(reached, !who->has[which] ? OUTSIDE : stage ? *stage : reached);
            open += reached != OUTSIDE;
        }
    }
    return open;
}

void venue_compare(venue *place, cast *expected, bool may_be_behind) {
    const bool has_stages = !may_be_behind && place->has_behaviour[COUNTER];
    CHECK_EQ(varve_entity_count(place->world), expected->count);
    CHECK_EQ(venue_steps(place), expected->steps);
    if (has_stages) {
        CHECK_EQ(varve_scene_root(place->world), expected->root);
    }
    size_t open = 0;
    FOR_ACTORS(each, expected) {
        const actor_stage stage = cast_stage(expected, each);
        open += compare_actor(place, each, has_stages ? &stage : NULL);
    }
    CHECK_EQ(place->life_count, open);
    CHECK_VALID(place->world);
}
