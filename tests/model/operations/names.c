/* Naming entities, and finding them. Other operations treat a name as they do any component, so the lookups
 * here also test that the index keeps up with all of those. */
#include "tests/model/operations.h"

#include <stdio.h>
#include <string.h>

enum {
    LONGEST_PATH = 4096
};

/* 0 for none. */
static uint64_t name_of(const record *each) {
    return each->types & ONLY(NAME) ? each->cells[NAME].number : 0;
}

static void set_name(model *m) {
    reference *state = &m->focus->reference;
    const varve_entity entity = choose_entity(m);
    const uint64_t name = choose_number(m, NAME);
    const char *text = name || choose_one_in(m, 2) ? name_text(name) : NULL;
    record *target = reference_find(state, entity);
    replica *direct = &m->focus->replicas[DIRECT];
    replica *twin = &m->focus->replicas[TWIN];
    ATTEMPT(direct, status_for(target), varve_set_name(direct->world, entity, text));
    ATTEMPT(twin, VARVE_OK, varve_defer_set_name(twin->commands, batch_handle(m, entity), text));
    batch_note(m, status_for(target));
    if (target && name) {
        reference_set(state, target, NAME, name);
    } else if (target) {
        reference_remove(state, target, NAME);
    }
}

/* The match in the lowest slot. Any parent will do if that is NULL. */
static varve_entity first_named(const reference *state, const varve_entity *parent, uint64_t name) {
    FOR_RECORDS(each, state) {
        if (name_of(each) == name && (!parent || each->parent == *parent)) {
            return each->entity;
        }
    }
    return 0;
}

static void append_step(char *path, const record *step) {
    size_t length = strlen(path);
    CHECK_LE(length + 128, LONGEST_PATH);
    if (step->parent) {
        path[length++] = '/';
    }
    if (!name_of(step)) {
        snprintf(path + length, LONGEST_PATH - length, "#%uv%u", varve_slot(step->entity),
                 varve_generation(step->entity));
        return;
    }
    for (const char *at = name_text(name_of(step)); *at; at++) {
        if (strchr("/\\#", *at)) {
            path[length++] = '\\';
        }
        path[length++] = *at;
    }
    path[length] = '\0';
}

/* Writes an entity's path, and returns where that leads: elsewhere or nowhere, if a step has a namesake. */
static varve_entity trace_path(const reference *state, const record *last, char *path) {
    const varve_entity from = last->parent ? trace_path(state, reference_find(state, last->parent), path) : 0;
    append_step(path, last);
    if (last->parent && !from) {
        return 0;
    }
    if (name_of(last)) {
        return first_named(state, &from, name_of(last));
    }
    return from == last->parent ? last->entity : 0;
}

static void compare_lookups(model *m, const record *sought) {
    const reference *state = &m->focus->reference;
    char path[LONGEST_PATH] = "";
    const varve_entity end = trace_path(state, sought, path);
    FOR_REPLICAS(r, m->focus) {
        char written[LONGEST_PATH];
        const char *text = varve_name(r->world, sought->entity);
        CHECK(strcmp(text ? text : "", name_text(name_of(sought))) == 0);
        CHECK_EQ(varve_path_of(r->world, sought->entity, written, sizeof written), strlen(path));
        CHECK(strcmp(written, path) == 0);
        CHECK_EQ(varve_find_path(r->world, 0, path), end);
        for (uint64_t name = 1; name < NAME_COUNT; name++) {
            CHECK_EQ(varve_find_child(r->world, sought->parent, name_text(name)),
                     first_named(state, &sought->parent, name));
        }
    }
}

/* In a sweep, some lookups have no memory for the index. */
static void look_up(model *m) {
    const reference *state = &m->focus->reference;
    if (m->scenario.sweeps && choose_one_in(m, 2)) {
        counter_fail_from(&m->memory, 1 + choose_below(m, 3));
    }
    FOR_REPLICAS(r, m->focus) {
        for (uint64_t name = 1; name < NAME_COUNT; name++) {
            CHECK_EQ(varve_find(r->world, name_text(name)), first_named(state, NULL, name));
        }
    }
    for (int i = 0; i < 8; i++) {
        const record *sought = reference_find(state, choose_entity(m));
        if (sought) {
            compare_lookups(m, sought);
        }
    }
    counter_recover(&m->memory);
}

const operation name_operations[] = {
    OPERATION(set_name, 25, DEFERRED),
    OPERATION(look_up, 25, HARMLESS | STAPLE),
    {0},
};
