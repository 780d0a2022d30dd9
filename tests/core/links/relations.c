#include "tests/core/links/relations.h"

#include <stdlib.h>

static varve_component add(varve_world *world, const char *name, size_t size, const varve_field *fields,
                           size_t count, uint32_t flags) {
    const varve_component component =
        varve_register(world, &(varve_component_desc){.name = name,
                                                      .size = size,
                                                      .align = _Alignof(varve_entity),
                                                      .flags = flags,
                                                      .fields = fields,
                                                      .field_count = count});
    CHECK(component.id != 0);
    return component;
}

varve_component register_bond(varve_world *world, const char *name, varve_cleanup cleanup, uint32_t flags) {
    const varve_field fields[] = {VARVE_FIELD(Bond, strength, VARVE_I32), VARVE_REFERENCE(Bond, to, cleanup)};
    return add(world, name, sizeof(Bond), fields, LENGTH(fields), flags);
}

varve_component register_squad(varve_world *world, const char *name, varve_cleanup cleanup, uint32_t flags) {
    const varve_field fields[] = {VARVE_REFERENCE_LIST(Squad, members, cleanup)};
    return add(world, name, sizeof(Squad), fields, LENGTH(fields), flags);
}

varve_component register_treaties(varve_world *world, const char *name, varve_cleanup cleanup,
                                  uint32_t flags) {
    const varve_field item[] = {VARVE_FIELD(Treaty, title, VARVE_STRING),
                                VARVE_REFERENCE(Treaty, with, cleanup)};
    const varve_field fields[] = {VARVE_STRUCT_LIST(Treaties, signed_ones, Treaty, item)};
    return add(world, name, sizeof(Treaties), fields, LENGTH(fields), flags);
}

varve_component register_tangle(varve_world *world, const char *name, uint32_t flags) {
    static const varve_field bond[] = {VARVE_FIELD(Bond, strength, VARVE_I32),
                                       VARVE_REFERENCE(Bond, to, VARVE_CLEANUP_REMOVE)};
    static const varve_field squad[] = {VARVE_REFERENCE_LIST(Squad, members, VARVE_CLEANUP_NULL)};
    static const varve_field fields[] = {
        VARVE_FIELD(Tangle, plain, VARVE_ENTITY),
        VARVE_REFERENCE(Tangle, stale, VARVE_CLEANUP_NONE),
        VARVE_STRUCT_FIELD(Tangle, inner, bond),
        VARVE_REFERENCE_ARRAY(Tangle, pair, VARVE_CLEANUP_NULL),
        VARVE_REFERENCE(Tangle, lord, VARVE_CLEANUP_DESTROY),
        VARVE_STRUCT_LIST(Tangle, squads, Squad, squad),
    };
    return add(world, name, sizeof(Tangle), fields, LENGTH(fields), flags);
}

varve_entity spawn_bond(varve_world *world, varve_component bond, varve_entity to) {
    const varve_entity entity = varve_spawn(world, &(varve_value){bond, &(Bond){.to = to}}, 1);
    CHECK(entity != 0);
    return entity;
}

varve_entity spawn_squad(varve_world *world, varve_component squad, const varve_entity *members,
                         size_t count) {
    const Squad value = {{.items = (void *)members, .count = count}};
    const varve_entity entity = varve_spawn(world, &(varve_value){squad, &value}, 1);
    CHECK(entity != 0);
    return entity;
}

void check_entities(const varve_entity *actual, size_t actual_count, const varve_entity *expected,
                    size_t count, const char *file, int line, const char *what) {
    check_equal(actual_count, count, file, line, what);
    for (size_t i = 0; i < count; i++) {
        check_equal(actual[i], expected[i], file, line, what);
    }
}

void check_referrers(varve_world *world, varve_entity target, varve_component component,
                     const varve_entity *expected, size_t count, const char *file, int line,
                     const char *what) {
    varve_entity *found = calloc(count + 2, sizeof *found);
    check_equal(varve_referrers(world, target, component, NULL, 0), count, file, line, what);
    for (size_t capacity = 1; capacity <= count + 1;
         capacity += capacity < 4 || capacity >= count ? 1 : count - capacity) {
        check_equal(varve_referrers(world, target, component, found, capacity), count, file, line, what);
        const size_t listed = capacity < count ? capacity : count;
        check_entities(found, listed, expected, listed, file, line, what);
        check_equal(found[listed], 0, file, line, what);
    }
    const varve_query *all = varve_query_get(
        world,
        &(varve_query_desc){.terms = {{VARVE_PREFAB, VARVE_OPTIONAL}, {VARVE_DISABLED, VARVE_OPTIONAL}}});
    size_t seen = 0;
    for (varve_iter it = varve_query_referrers(all, target, component); varve_next(&it); seen++) {
        check_true(seen < count && it.count == 1 && it.entities[0] == expected[seen], file, line, what);
    }
    check_equal(seen, count, file, line, what);
    varve_iter it = varve_query_referrers(all, target, component);
    seen = 0;
    for (varve_batch batch; varve_next_batch(&it, &batch); seen += batch.count) {
        check_at_most(seen + batch.count, count, file, line, what);
        check_entities(batch.entities, batch.count, expected + seen, batch.count, file, line, what);
    }
    check_equal(seen, count, file, line, what);
    free(found);
}
