#include "tests/model/copies.h"

#include <stdlib.h>

copying copying_begin(copy_kind kind, reference *state, const reference *originals,
                      const varve_world *world) {
    const copying job = {kind, state, originals, world, calloc(originals->slot_count, sizeof(varve_entity))};
    CHECK(job.copies != NULL);
    return job;
}

void copying_end(copying *job) {
    free(job->copies);
    job->copies = NULL;
}

static const record *child_after(const reference *state, varve_entity parent, const record *previous) {
    const record *next = NULL;
    FOR_RECORDS(each, state) {
        const bool follows = each->parent == parent && (!previous || each->place > previous->place);
        if (follows && (!next || each->place < next->place)) {
            next = each;
        }
    }
    return next;
}

void copying_create(const copying *job, varve_entity original, varve_entity copy, varve_entity parent) {
    CHECK(copy != 0);
    job->copies[varve_slot(original)] = copy;
    reference_set_parent(job->state, reference_create(job->state, copy, varve_slot(copy)), parent, NULL);
    varve_entity at = varve_first_child(job->world, copy);
    for (const record *child = NULL; (child = child_after(job->originals, original, child)) != NULL;) {
        copying_create(job, child->entity, at, copy);
        at = varve_next_sibling(job->world, at);
    }
}

varve_entity copying_find(const copying *job, varve_entity original) {
    return reference_find(job->originals, original) ? job->copies[varve_slot(original)] : 0;
}

static varve_entity remap(const copying *job, varve_entity handle) {
    const varve_entity copy = copying_find(job, handle);
    return copy || job->kind == FROM_FILE ? copy : handle;
}

/* A clone is a part only if its root was cloned with it, and has a baseline only if its prefab was. */
static linkage copy_link(const copying *job, linkage link) {
    if (job->kind == AS_CLONE && !copying_find(job, link.root)) {
        link.source = link.root = 0;
        link.pinned = 0;
    }
    if (job->kind == AS_CLONE && link.root && copying_find(job, link.source)) {
        link.has_cloned_source |= !copying_find(job, reference_find(job->originals, link.root)->link.source);
    }
    if (!copying_find(job, link.was.prefab)) {
        link.was = (baseline){0};
    }
    varve_entity *const handles[] = {&link.source,     &link.root,         &link.was.prefab,
                                     &link.was.parent, &link.was.previous, &link.was.numbers[LINK]};
    for (size_t i = 0; i < LENGTH(handles); i++) {
        *handles[i] = remap(job, *handles[i]);
    }
    return link;
}

void copying_fill(const copying *job, varve_entity root) {
    const bool instantiates = job->kind == AS_INSTANCE || job->kind == AS_LINKED_INSTANCE;
    FOR_RECORDS(each, job->originals) {
        record *copy = reference_find(job->state, copying_find(job, each->entity));
        if (!copy) {
            continue;
        }
        const type_set dropped = ONLY(PREFAB) | (each->entity == root ? ONLY(NAME) : 0);
        FOR_TYPES(type, each->types & SIMULATED_TYPES & ~(instantiates ? dropped : 0)) {
            const uint64_t number = each->cells[type].number;
            reference_set(job->state, copy, type, type == LINK ? remap(job, number) : number);
            reference_switch(job->state, copy, type, !(each->off & ONLY(type)));
        }
        if (job->kind == AS_LINKED_INSTANCE) {
            copy->link = (linkage){.source = each->entity, .root = copying_find(job, root)};
        } else if (!instantiates) {
            copy->link = copy_link(job, each->link);
        }
    }
}
