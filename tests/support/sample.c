#include "tests/support/sample.h"

#include <stdlib.h>
#include <string.h>

varve_entity spawn_number(varve_world *world, varve_component component, int32_t number) {
    const varve_entity entity = varve_spawn(world, &(varve_value){component, &number}, 1);
    if (!entity) {
        FAIL("%s", varve_last_error(world)->message);
    }
    return entity;
}

void spawn_numbered(varve_world *world, varve_component component, size_t count, varve_entity *out_or_null) {
    int32_t *numbers = malloc(count * sizeof *numbers);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = (int32_t)i;
    }
    const varve_column column = {component, numbers, sizeof *numbers};
    CHECK_OK(world, varve_spawn_many(world, &column, 1, count, out_or_null));
    free(numbers);
}

int32_t number_of(const varve_world *world, varve_entity entity, varve_component component) {
    const int32_t *number = varve_get(world, entity, component);
    if (!number) {
        FAIL("slot %u has no component %u", varve_slot(entity), component.id);
    }
    return *number;
}

void write_number(varve_world *world, varve_entity entity, varve_component component, int32_t number) {
    int32_t *value = varve_get_mut(world, entity, component);
    if (!value) {
        FAIL("%s", varve_last_error(world)->message);
    }
    *value = number;
}

varve_entity spawn_owned(fixture *f, int32_t value) {
    const varve_entity entity = varve_spawn(f->world, &(varve_value){f->owned, &(Owned){.value = value}}, 1);
    CHECK(entity != 0);
    return entity;
}

int32_t owned_value(const fixture *f, varve_entity entity) {
    const Owned *owned = varve_get(f->world, entity, f->owned);
    CHECK(owned && owned_is_live(&f->tokens, owned));
    return owned->value;
}

void populate(fixture *f, size_t count, varve_entity *out_or_null) {
    varve_entity previous = 0;
    for (int32_t i = 0; i < (int32_t)count; i++) {
        const struct {
            int32_t period;
            varve_value value;
        } parts[] = {
            {1, {f->health, &(Health){i}}},        {2, {f->position, &(Position){(float)i, 1}}},
            {3, {f->score, &(Score){-i}}},         {4, {f->owned, &(Owned){.value = i}}},
            {5, {f->target, &(Target){previous}}}, {7, {f->enemy, NULL}},
        };
        varve_value values[LENGTH(parts)];
        size_t value_count = 0;
        for (size_t p = 0; p < LENGTH(parts); p++) {
            if (i % parts[p].period == 0) {
                values[value_count++] = parts[p].value;
            }
        }
        const varve_entity entity = varve_spawn(f->world, values, value_count);
        CHECK(entity != 0);
        if (i % 6 == 5) {
            CHECK_OK(f->world, varve_set_parent(f->world, entity, previous));
        }
        if (out_or_null) {
            out_or_null[i] = entity;
        }
        previous = entity;
    }
    CHECK_OK(f->world, varve_resource_set(f->world, f->velocity, &(Velocity){0, -9.8f}));
    CHECK_OK(f->world, varve_resource_set(f->world, f->owned, &(Owned){.value = -1}));
}

static uint32_t next_random(uint32_t *state) {
    *state = *state * 1664525u + 1013904223u;
    return *state >> 8;
}

static varve_entity pick(varve_world *world, uint32_t *state) {
    const varve_entity entity =
        varve_next_entity(world, next_random(state) % (varve_entity_count(world) + 1));
    return entity ? entity : varve_create(world);
}

static bool lies_under(const varve_world *world, varve_entity entity, varve_entity ancestor) {
    while (entity && entity != ancestor) {
        entity = varve_parent(world, entity);
    }
    return entity != 0;
}

void churn(fixture *f, uint32_t seed, size_t steps) {
    varve_world *world = f->world;
    const varve_component components[] = {f->health, f->score, f->enemy, f->frozen};
    for (size_t step = 0; step < steps; step++) {
        const varve_entity entity = pick(world, &seed);
        const varve_entity other = pick(world, &seed);
        const varve_component component = components[next_random(&seed) % LENGTH(components)];
        const int32_t number = (int32_t)next_random(&seed);
        switch (next_random(&seed) % 8) {
        case 0:
            CHECK_OK(world, varve_destroy(world, entity));
            break;
        case 1:
            spawn_owned(f, number);
            break;
        case 2:
            CHECK_OK(world, varve_remove(world, entity, component));
            break;
        case 3:
            CHECK_OK(world, varve_set(world, entity, f->owned, &(Owned){.value = number}));
            break;
        case 4:
            CHECK_OK(world, varve_set_parent(world, entity, lies_under(world, other, entity) ? 0 : other));
            break;
        case 5:
            CHECK_OK(world, varve_resource_set(world, f->health, &number));
            break;
        default:
            CHECK_OK(world, varve_set(world, entity, component, &number));
        }
    }
}

size_t collect(varve_iter it, varve_entity *out, size_t capacity) {
    size_t count = 0;
    while (varve_next(&it)) {
        CHECK(it.count > 0);
        for (size_t i = 0; i < it.count; i++, count++) {
            if (count < capacity) {
                out[count] = it.entities[i];
            }
        }
    }
    CHECK_EQ(it.status, VARVE_OK);
    return count;
}

bool contains(const varve_entity *entities, size_t count, varve_entity entity) {
    for (size_t i = 0; i < count; i++) {
        if (entities[i] == entity) {
            return true;
        }
    }
    return false;
}

static uint64_t mix(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3u;
    }
    return hash;
}

static uint64_t mix_value(uint64_t hash, const varve_component_desc *type, const char *value) {
    if (!type->destroy) {
        return mix(hash, value, type->size);
    }
    for (size_t i = 0; i < type->field_count; i++) {
        hash = mix(hash, value + type->fields[i].offset, type->fields[i].size);
    }
    return hash;
}

/* 0 for a type that is not in use. */
static uint64_t portray_type(const varve_world *world, varve_component component) {
    const varve_component_desc *type = varve_describe(world, component);
    const void *resource = varve_resource(world, component);
    const size_t slice_count = varve_slices(world, component, NULL, 0);
    if (type->flags & VARVE_LOCAL || (!resource && slice_count == 0)) {
        return 0;
    }
    uint64_t hash = mix(1, type->name, strlen(type->name));
    if (resource) {
        hash = mix_value(mix(hash, "resource", 8), type, resource);
    }
    varve_slice *slices = malloc((slice_count + 1) * sizeof *slices);
    varve_slices(world, component, slices, slice_count);
    for (const varve_slice *slice = slices; slice < slices + slice_count; slice++) {
        for (size_t i = 0; i < slice->count; i++) {
            const void *value = varve_get(world, slice->entities[i], component);
            CHECK(value != NULL);
            hash = mix_value(mix(hash, &slice->entities[i], sizeof(varve_entity)), type, value);
        }
    }
    free(slices);
    return hash;
}

uint64_t portrait(const varve_world *world) {
    uint64_t hash = 1;
    for (varve_entity entity = 0; (entity = varve_next_entity(world, entity));) {
        const varve_entity links[] = {entity, varve_parent(world, entity), varve_first_child(world, entity),
                                      varve_next_sibling(world, entity)};
        hash = mix(hash, links, sizeof links);
    }
    for (varve_component type = {0}; (type = varve_next_component(world, type)).id;) {
        hash += portray_type(world, type);
    }
    return hash;
}
