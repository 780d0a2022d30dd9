#include "tests/model/compare.h"

#include "tests/model/linkage.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void compare_number(const char *where, varve_entity entity, model_type type, uint64_t actual,
                    uint64_t expected) {
    if (actual != expected) {
        FAIL("in %s, %s of %#" PRIx64 " is %#" PRIx64 "%s, not %#" PRIx64, where, type_name(type), entity,
             actual, actual == TORN ? " (torn or destroyed)" : "", expected);
    }
}

void compare_value(const model *m, const char *where, varve_entity entity, model_type type, const void *value,
                   const uint64_t *expected) {
    if (!value != !expected) {
        FAIL("in %s, %s of %#" PRIx64 " should be %s", where, type_name(type), entity,
             expected ? "there" : "absent");
    }
    if (value) {
        CHECK_EQ((uintptr_t)value % type_align(type), 0);
        compare_number(where, entity, type, value_number(type, value, &m->tokens), *expected);
    }
}

static size_t tokens_in(model_type type, const void *value) {
    return value && ONLY(type) & LEDGER_TYPES && ((const Owned *)value)->token != 0;
}

size_t count_model_types(const replica *r, varve_entity entity) {
    varve_component held[2 * TYPE_COUNT];
    const size_t count = varve_components_of(r->world, entity, held, LENGTH(held));
    size_t others = 0;
    CHECK_LE(count, LENGTH(held));
    for (size_t i = 0; r->model->scenario.is_editor && i < count; i++) {
        others += held[i].id > VARVE_NAME.id &&
                  strncmp(varve_describe(r->world, held[i])->name, "varve.", strlen("varve.")) == 0;
    }
    return count - others;
}

static void compare_components(replica *r, const record *expected, size_t counts[TYPE_COUNT]) {
    const varve_entity entity = expected->entity;
    CHECK_EQ(count_model_types(r, entity), type_set_count(expected->types));
    FOR_TYPES(type, expected->types | r->model->types) {
        const char *value = varve_get(r->world, entity, r->ids[type]);
        compare_value(r->model, replica_name(r), entity, type, value, record_number(expected, type));
        CHECK_EQ(varve_is_on(r->world, entity, r->ids[type]), value && !(expected->off & ONLY(type)));
        if (value && type_size(type)) {
            CHECK_EQ(varve_owner_of(r->world, value + varve_slot(entity) % type_size(type)), entity);
        }
        counts[type] += value != NULL;
        r->tokens_held += tokens_in(type, value);
    }
}

/* Returns how many children there are. */
static size_t compare_children(const replica *r, varve_entity parent) {
    const varve_world *world = r->world;
    const record *previous = NULL;
    size_t count = 0;
    for (varve_entity at = varve_first_child(world, parent); at; at = varve_next_sibling(world, at)) {
        const record *child = reference_find(r->expected, at);
        CHECK(child && child->parent == parent);
        CHECK(!previous || previous->place < child->place);
        CHECK_EQ(varve_previous_sibling(world, at), previous ? previous->entity : 0);
        previous = child;
        count++;
    }
    CHECK_EQ(varve_last_child(world, parent), previous ? previous->entity : 0);
    return count;
}

void compare_contents(replica *r) {
    const reference *expected = r->expected;
    varve_world *world = r->world;
    size_t counts[TYPE_COUNT] = {0};
    size_t roots_and_children = 0;
    varve_entity previous = 0;
    CHECK_VALID(world);
    CHECK_EQ(varve_entity_count(world), expected->entity_count);
    r->tokens_held = 0;
    FOR_RECORDS(each, expected) {
        CHECK_EQ(varve_next_entity(world, previous), each->entity);
        CHECK_EQ(varve_entity_at(world, varve_slot(each->entity)), each->entity);
        CHECK_EQ(varve_parent(world, each->entity), each->parent);
        compare_components(r, each, counts);
        roots_and_children += !each->parent + compare_children(r, each->entity);
        previous = each->entity;
    }
    CHECK_EQ(varve_next_entity(world, previous), 0);
    CHECK_EQ(roots_and_children, expected->entity_count);
    FOR_TYPES(type, ALL_TYPES) {
        const void *resource = varve_resource(world, r->ids[type]);
        compare_value(r->model, replica_name(r), 0, type, resource, resource_number(expected, type));
        const varve_component_desc *desc = varve_describe(world, r->ids[type]);
        r->tokens_held += tokens_in(type, resource) + tokens_in(type, desc ? desc->initial : NULL);
        CHECK_EQ(varve_count(world, r->ids[type]), counts[type]);
    }
    for (size_t i = 0; i < REMEMBERED_HANDLES; i++) {
        const varve_entity handle = r->model->remembered[i];
        const model_type type = i % TYPE_COUNT;
        CHECK_EQ(varve_is_alive(world, handle), reference_find(expected, handle) != NULL);
        CHECK_EQ(varve_has(world, handle, r->ids[type]), reference_has(expected, handle, type));
    }
}

void compare_snapshot(const model *m, const varve_snapshot *snapshot, const reference *expected) {
    const replica *direct = &m->focus->replicas[DIRECT];
    varve_entity previous = 0;
    FOR_RECORDS(each, expected) {
        CHECK_EQ(varve_snapshot_next_entity(snapshot, previous), each->entity);
        CHECK_EQ(varve_snapshot_parent(snapshot, each->entity), each->parent);
        previous = each->entity;
    }
    CHECK_EQ(varve_snapshot_next_entity(snapshot, previous), 0);
    FOR_TYPES(type, m->types) {
        const char *name = varve_describe(direct->world, direct->ids[type])->name;
        const bool kept = ONLY(type) & SIMULATED_TYPES;
        compare_value(m, "a snapshot", 0, type, varve_snapshot_resource(snapshot, name),
                      kept ? resource_number(expected, type) : NULL);
        FOR_RECORDS(each, expected) {
            compare_value(m, "a snapshot", each->entity, type,
                          varve_snapshot_get(snapshot, each->entity, name),
                          kept ? record_number(each, type) : NULL);
        }
    }
}

/* Each Link must be listed under its target, and no target may list more than those. */
static void compare_referrers(const replica *r) {
    const reference *state = r->expected;
    bool *seen = calloc(state->slot_count + 1, sizeof *seen);
    varve_entity *listed = calloc(state->slot_count + 1, sizeof *listed);
    FOR_RECORDS(each, state) {
        const uint64_t *target = record_number(each, LINK);
        if (!target || !*target || seen[varve_slot(each->entity)]) {
            continue;
        }
        const size_t count = varve_referrers(r->world, *target, r->ids[LINK], listed, state->slot_count);
        CHECK(count > 0 && listed[0] == each->entity);
        for (size_t i = 0; i < count; i++) {
            const uint64_t *held = record_number(reference_find(state, listed[i]), LINK);
            CHECK(held && *held == *target && (i == 0 || varve_slot(listed[i - 1]) < varve_slot(listed[i])));
            seen[varve_slot(listed[i])] = true;
        }
    }
    for (size_t i = 0; i < REMEMBERED_HANDLES; i++) {
        const varve_entity handle = r->model->remembered[i];
        if (varve_referrers(r->world, handle, (varve_component){0}, listed, 1) > 0) {
            const uint64_t *held = record_number(reference_find(state, listed[0]), LINK);
            CHECK((held && *held == handle) || reference_find(state, listed[0])->link.source == handle);
        }
    }
    free(listed);
    free(seen);
}

static void compare_overrides(const replica *r, const record *part) {
    varve_override list[512];
    size_t count = 0;
    CHECK_OK(r->world, varve_overrides_of(r->world, part->entity, NULL, list, LENGTH(list), &count));
    const type_set expected = linkage_overrides(r->expected, part);
    CHECK_LE(count, LENGTH(list));
    FOR_TYPES(type, ALL_TYPES) {
        bool is_listed = false;
        for (size_t i = 0; i < count; i++) {
            is_listed |= list[i].entity == part->entity && list[i].component.id == r->ids[type].id;
        }
        if (is_listed != (bool)(expected & ONLY(type))) {
            FAIL("in %s, %s of %#" PRIx64 " should %sbe an override", replica_name(r), type_name(type),
                 part->entity, is_listed ? "not " : "");
        }
    }
}

static void compare_links(const replica *r) {
    FOR_RECORDS(each, r->expected) {
        const record *root = linkage_root(r->expected, each);
        CHECK_EQ(varve_instance_root(r->world, each->entity), root ? root->entity : 0);
        CHECK_EQ(varve_instance_source(r->world, each->entity), root ? each->link.source : 0);
        if (root && linkage_is_sound(r->expected, root)) {
            compare_overrides(r, each);
        }
    }
}

static uint64_t digest(const replica *r, uint64_t order) {
    const reference *state = r->expected;
    const type_set hashed = SIMULATED_TYPES & ~ONLY(UNHASHED);
    uint64_t hash = hash_in(order, state->resources & SIMULATED_TYPES);
    FOR_TYPES(type, state->resources & hashed) {
        hash = hash_in(hash, state->resource_numbers[type]);
    }
    FOR_RECORDS(each, state) {
        hash = hash_in(hash_in(hash, each->types & SIMULATED_TYPES), each->parent);
        hash = hash_in(hash_in(hash, each->off), varve_previous_sibling(r->world, each->entity));
        FOR_TYPES(type, each->types & hashed) {
            hash = hash_in(hash, each->cells[type].number);
        }
    }
    return hash;
}

void compare_pair(pair *both) {
    replica *direct = &both->replicas[DIRECT];
    replica *twin = &both->replicas[TWIN];
    FOR_REPLICAS(r, both) {
        compare_contents(r);
        mirror_compare(r);
        if (r->model->has_references && varve_describe(r->world, r->ids[LINK])) {
            compare_referrers(r);
        }
        if (r->model->scenario.is_editor) {
            compare_links(r);
        }
    }
    CHECK_EQ(twin->mirror.notices, direct->mirror.notices);

    summary now = {.order = compare_queries(both, direct)};
    CHECK_EQ(compare_queries(both, twin), now.order);
    now.digest = digest(direct, now.order);
    now.checksum = varve_checksum(direct->world, 0);
    now.present_checksum = varve_checksum(direct->world, VARVE_CHECKSUM_PRESENT);
    /* The digest leaves out an editor's links, scene and clock. */
    const bool is_same = now.present_checksum == both->seen.present_checksum;
    CHECK(is_same == (now.digest == both->seen.digest) || (!is_same && direct->model->scenario.is_editor));
    CHECK(now.checksum != both->seen.checksum || now.digest == both->seen.digest);
    both->seen = now;
}
