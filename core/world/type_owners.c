/* Which type of the host's language each component was registered for. An owner is a named block of
 * varve_binding_keep, so a module's owners go with its build, and the next build may move a type to another
 * scope. */
#include "core/world/world.h"

#include <varve/binding.h>

#include <stdio.h>

typedef struct owner_record {
    uint32_t build;
    char name[];
} owner_record;

static void go_with_build(void *block) {
    (void)block;
}

typedef char record_key[sizeof "varve.Owner.4294967295"];

static const char *key_of(record_key key, size_t id) {
    snprintf(key, sizeof(record_key), "varve.Owner.%" PRIu32, (uint32_t)id);
    return key;
}

static varve_component register_new(varve_world *world, const varve_component_desc *desc, const char *owner) {
    /* The record comes first, so that a failure leaves no type behind. */
    record_key key;
    const size_t size = strlen(owner) + 1;
    owner_record *record = varve_binding_keep(
        world, &(varve_binding_keep_desc){.size = sizeof *record + size,
                                          .name = key_of(key, world->storage.registry.count),
                                          .release = go_with_build});
    if (!record) {
        return (varve_component){0};
    }
    record->build = varve_setup_build(world);
    memcpy(record->name, owner, size);
    const varve_component component = varve_register(world, desc);
    if (!component.id) {
        varve_binding_drop(world, record);
    }
    return component;
}

varve_component varve_binding_register(varve_world *world, const varve_component_desc *desc,
                                       const char *owner) {
    if (!world || !desc || !desc->name || !owner) {
        return varve_register(world, desc);
    }
    const varve_component known = varve_lookup(world, desc->name);
    if (!known.id) {
        /* A parallel system is refused by varve_register, which names the type as the cause. */
        return varve_is_parallel(world) ? varve_register(world, desc) : register_new(world, desc, owner);
    }
    record_key key;
    const owner_record *record = varve_binding_find(world, key_of(key, known.id));
    const bool is_leaving = record && world->setup && record->build == world->setup->builds.leaving;
    if (record && !is_leaving && strcmp(record->name, owner) != 0) {
        varve_report(varve_world_host(world), VARVE_ERR_MISMATCH,
                     "component '%s' is registered for the type %s, not %s: register one of them under its "
                     "qualified name",
                     desc->name, record->name, owner);
        return (varve_component){0};
    }
    return varve_register(world, desc);
}
