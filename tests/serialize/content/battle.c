#include "tests/serialize/content/battle.h"

#include "tests/support/sample.h"

#include <stdlib.h>
#include <string.h>

static varve_component register_number(varve_world *world, const char *name, uint32_t flags) {
    const varve_field field = {.name = "n", .kind = VARVE_I32, .size = sizeof(int32_t)};
    return varve_register(
        world,
        &(varve_component_desc){
            .name = name, .size = sizeof(int32_t), .flags = flags, .fields = &field, .field_count = 1});
}

battle battle_register(varve_world *world, battle_flags flags) {
    battle field = {.world = world};
    field.rank = register_number(world, "Rank", 0);
    field.poison = VARVE_COMPONENT_WITH(world, flags.poison, Poison, VARVE_FIELD(Poison, damage, VARVE_I32),
                                        VARVE_FIELD(Poison, source, VARVE_ENTITY),
                                        VARVE_FIELD(Poison, label, VARVE_STRING));
    field.shield = register_number(world, "Shield", flags.shield);
    field.stunned = varve_register(world, &(varve_component_desc){.name = "Stunned", .flags = flags.stunned});
    CHECK(field.rank.id && field.poison.id && field.shield.id && field.stunned.id);
    return field;
}

static void afflict(const battle *field, varve_entity entity, varve_component component, const void *value,
                    bool is_off) {
    varve_world *world = field->world;
    CHECK_OK(world, varve_add(world, entity, component, value));
    if (is_off && (varve_describe(world, component)->flags & VARVE_TOGGLE)) {
        CHECK_OK(world, varve_toggle(world, entity, component, false));
    }
}

void battle_fill(const battle *field, int32_t count) {
    varve_world *world = field->world;
    varve_entity *units = calloc((size_t)count, sizeof *units);
    const varve_entity fallen = spawn_number(world, field->rank, -1);
    afflict(field, fallen, field->poison, NULL, true);
    spawn_numbered(world, field->rank, (size_t)count, units);
    for (int32_t i = count; i-- > 0;) {
        if (i % 3 != 1) {
            afflict(field, units[i], field->poison,
                    &(Poison){i * 2, units[(i + 5) % count], {.text = i % 2 ? "nightshade" : NULL}},
                    i % 4 == 0);
        }
        if (i % 2 == 0) {
            afflict(field, units[i], field->shield, &(int32_t){100 + i}, i % 6 == 2);
        }
        if (i % 5 == 0) {
            afflict(field, units[i], field->stunned, NULL, i % 10 == 5);
        }
        if (i % 7 == 3 && i + 2 < count) {
            CHECK_OK(world, varve_set_parent(world, units[i], units[i + 2]));
        }
    }
    CHECK_OK(world, varve_destroy(world, fallen));
    free(units);
}

static uint64_t mix(uint64_t hash, int64_t more) {
    hash = (hash ^ (uint64_t)more) * 0x9e3779b97f4a7c15U;
    return (hash ^ hash >> 29) + 1;
}

static int32_t rank_of(const battle *field, varve_entity entity) {
    return entity ? number_of(field->world, entity, field->rank) : -1;
}

uint64_t battle_portrait(const battle *field, bool with_switches) {
    const varve_world *world = field->world;
    const varve_component varying[] = {field->poison, field->shield, field->stunned};
    uint64_t sum = 0;
    for (varve_entity entity = 0; (entity = varve_next_entity(world, entity));) {
        if (!varve_has(world, entity, field->rank)) {
            continue;
        }
        uint64_t hash = mix(mix(1, rank_of(field, entity)), rank_of(field, varve_parent(world, entity)));
        for (size_t i = 0; i < LENGTH(varying); i++) {
            hash = mix(hash, varve_has(world, entity, varying[i]) +
                                 (with_switches && varve_is_on(world, entity, varying[i])));
        }
        const Poison *poison = varve_get(world, entity, field->poison);
        if (poison) {
            hash = mix(mix(hash, poison->damage), rank_of(field, poison->source));
            hash = mix(hash, poison->label.text && strcmp(poison->label.text, "nightshade") == 0);
        }
        sum += varve_has(world, entity, field->shield) ? mix(hash, number_of(world, entity, field->shield))
                                                       : hash;
    }
    return sum;
}
