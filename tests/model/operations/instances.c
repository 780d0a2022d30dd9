/* Linked prefabs. Every other operation edits prefabs and instances as it does any entity. */
#include "tests/model/copies.h"
#include "tests/model/linkage.h"
#include "tests/model/operations.h"
#include "tests/model/operations/editor.h"

/* Each has several fields that follow from its number, so an override of only some would tear it. */
enum {
    STRUCT_TYPES = ONLY(PADDED) | ONLY(PINNED) | ONLY(NOTE)
};

static const char *path_of(const replica *r, model_type type) {
    return varve_describe(r->world, r->ids[type])->name;
}

static void pin(model *m, record *part, model_type type) {
    FOR_REPLICAS(r, m->focus) {
        ATTEMPT(r, VARVE_OK, varve_pin_override(r->world, part->entity, path_of(r, type)));
    }
    part->link.pinned |= ONLY(type);
}

static void pin_structs(model *m) {
    reference *state = &m->focus->reference;
    FOR_RECORDS(each, state) {
        FOR_TYPES(type,
                  each->link.root ? linkage_own_values(state, each) & STRUCT_TYPES & ~each->link.pinned : 0) {
            pin(m, each, type);
        }
    }
}

static void forget_link(record *part) {
    part->link.source = part->link.root = 0;
    part->link.pinned = 0;
}

static void unlink_instance(model *m, varve_entity root) {
    reference *state = &m->focus->reference;
    FOR_REPLICAS(r, m->focus) {
        ATTEMPT(r, VARVE_OK, varve_unpack_instance(r->world, root));
    }
    FOR_RECORDS(each, state) {
        if (each->link.root == root && reference_is_under(state, each->entity, root)) {
            forget_link(each);
        }
    }
}

/* A stray has a link but is no part, and would be one again if it were moved back. */
static void unlink_stray(model *m, varve_entity stray) {
    FOR_REPLICAS(r, m->focus) {
        CHECK_OK(r->world, varve_remove(r->world, stray, varve_lookup(r->world, "varve.Part")));
        CHECK_OK(r->world, varve_remove(r->world, stray, varve_lookup(r->world, "varve.Pins")));
    }
    forget_link(reference_find(&m->focus->reference, stray));
}

void update_instances(model *m) {
    reference *state = &m->focus->reference;
    FOR_RECORDS(each, state) {
        if (linkage_root(state, each) == each && !linkage_is_sound(state, each)) {
            unlink_instance(m, each->entity);
        }
    }
    FOR_RECORDS(each, state) {
        if ((each->link.root || each->link.source) && !linkage_root(state, each)) {
            unlink_stray(m, each->entity);
        }
    }
    pin_structs(m);
    FOR_REPLICAS(r, m->focus) {
        ATTEMPT(r, VARVE_OK, varve_update_instances(r->world));
    }
    linkage_update(state);
    compare_pair(m->focus);
}

/* A level has no baselines, so whether a prefab with no instance has one depends on what the world had. Nor
 * does it tell a pin from another override, unless the values are equal. */
void expect_expanded_instances(model *m) {
    reference *state = &m->focus->reference;
    varve_world *world = m->focus->replicas[DIRECT].world;
    FOR_RECORDS(each, state) {
        each->link.is_prefab = varve_has(world, each->entity, varve_lookup(world, "varve.Baseline"));
    }
}

/* ---- Operations ---- */

/* A record of a sound instance, or NULL. */
static record *choose_part(model *m) {
    const reference *state = &m->focus->reference;
    record *chosen = NULL;
    size_t count = 0;
    FOR_RECORDS(each, state) {
        const record *root = linkage_root(state, each);
        chosen = root && linkage_is_sound(state, root) && choose_one_in(m, ++count) ? each : chosen;
    }
    return chosen;
}

void edit_value(model *m, record *target, edit_kind kind, offer value) {
    reference *state = &m->focus->reference;
    const model_type type = value.type;
    const bool on = target->off & ONLY(type);
    FOR_REPLICAS(r, m->focus) {
        any_value room;
        const void *data = kind == SETS ? offer_make(m, value, &room) : NULL;
        ATTEMPT(r, VARVE_OK,
                kind == TOGGLES   ? varve_toggle(r->world, target->entity, r->ids[type], on)
                : kind == REMOVES ? varve_remove(r->world, target->entity, r->ids[type])
                                  : varve_set(r->world, target->entity, r->ids[type], data));
    }
    if (kind == TOGGLES) {
        reference_switch(state, target, type, on);
    } else if (kind == REMOVES) {
        reference_remove(state, target, type);
    } else {
        reference_set(state, target, type, value.number);
    }
}

record *choose_edit_target(model *m) {
    record *part = choose_part(m);
    if (part && !choose_one_in(m, 2)) {
        return part;
    }
    return reference_find(&m->focus->reference,
                          part && choose_one_in(m, 2) ? part->link.source : choose_entity(m));
}

void edit_values(model *m, type_set types) {
    for (uint32_t left = 4 + choose_below(m, 10); left > 0; left--) {
        record *target = choose_edit_target(m);
        if (!target) {
            continue;
        }
        const type_set held = target->types & types & (choose_one_in(m, 2) ? m->toggled : ALL_TYPES);
        const model_type type = choose_type(m, held && choose_one_in(m, 2) ? held : types);
        const bool toggles = target->types & m->toggled & ONLY(type) && choose_one_in(m, 2);
        const edit_kind kind = toggles ? TOGGLES : choose_one_in(m, 6) ? REMOVES : SETS;
        edit_value(m, target, kind, choose_offer(m, type));
    }
}

static void edit_prefabs_and_instances(model *m) {
    edit_values(m, m->types & ~ONLY(PREFAB));
}

/* A small subtree that has no part and overlaps no other prefab. */
static bool can_be_a_prefab(const reference *state, const record *root) {
    size_t size = 0;
    FOR_RECORDS(each, state) {
        if (reference_is_under(state, each->entity, root->entity)) {
            size += each->link.root ? state->entity_count + 6 : 1;
        }
    }
    return size <= 5 && !linkage_touches_prefab(state, root->entity, root->entity);
}

static varve_entity choose_prefab(model *m) {
    const reference *state = &m->focus->reference;
    varve_entity chosen = 0;
    size_t count = 0;
    FOR_RECORDS(each, state) {
        const record *parent = reference_find(state, each->parent);
        const record *root = parent && can_be_a_prefab(state, parent) ? parent : each;
        const size_t weight = root->link.is_prefab || root != each ? 8 : 1;
        if (can_be_a_prefab(state, root) && choose_below(m, count += weight) < weight) {
            chosen = root->entity;
        }
    }
    return chosen;
}

static void instantiate_linked(model *m) {
    reference *state = &m->focus->reference;
    update_instances(m);
    const varve_entity prefab = choose_prefab(m);
    varve_entity parent = choose_entity(m);
    if (!prefab || state->entity_count > (size_t)m->scenario.population * 2) {
        return;
    }
    tag_subtree(m, prefab, PREFAB, true, false);
    if (!reference_find(state, parent) || reference_has(state, parent, PREFAB) ||
        linkage_touches_prefab(state, parent, 0) || choose_one_in(m, 2)) {
        parent = 0;
    }
    varve_entity roots[REPLICA_COUNT];
    FOR_REPLICAS(r, m->focus) {
        ATTEMPT_MAKE(r, VARVE_OK,
                     roots[r - m->focus->replicas] = varve_instantiate_linked(r->world, prefab, parent));
    }
    reference_find(state, prefab)->link.is_prefab = true;
    linkage_publish(state);
    reference before = reference_copy(state);
    copying job = copying_begin(AS_LINKED_INSTANCE, state, &before, m->focus->replicas[DIRECT].world);
    copying_create(&job, prefab, roots[DIRECT], parent);
    copying_fill(&job, prefab);
    copying_end(&job);
    reference_free(&before);
}

static void pin_a_component(model *m) {
    record *part = choose_part(m);
    const type_set types = part ? part->types & SIZED_TYPES & linkage_shared_types(true) : 0;
    if (types) {
        pin(m, part, choose_type(m, types));
    }
}

static void unlink_an_instance(model *m) {
    const record *part = choose_part(m);
    if (part) {
        unlink_instance(m, part->link.root);
    }
}

const operation instance_operations[] = {
    OPERATION(instantiate_linked, 40, STAPLE | IN_PLAY),
    OPERATION(edit_prefabs_and_instances, 120, STAPLE | IN_PLAY),
    OPERATION(update_instances, 25, STAPLE | IN_PLAY),
    OPERATION(pin_a_component, 6, IN_PLAY),
    OPERATION(unlink_an_instance, 2, IN_PLAY),
    {0},
};
