#include "tests/model/linkage.h"

const record *linkage_root(const reference *state, const record *part) {
    const record *root = reference_find(state, part->link.root);
    return root && root->link.root == root->entity && reference_find(state, root->link.source) &&
                   reference_is_under(state, part->entity, root->entity) &&
                   (!part->link.has_cloned_source ||
                    reference_is_under(state, part->link.source, root->link.source))
               ? root
               : NULL;
}

bool linkage_touches_prefab(const reference *state, varve_entity entity, varve_entity except) {
    FOR_RECORDS(each, state) {
        if (each->link.is_prefab && each->entity != except &&
            (reference_is_under(state, entity, each->entity) ||
             reference_is_under(state, each->entity, entity))) {
            return true;
        }
    }
    return false;
}

static varve_entity previous_sibling(const reference *state, const record *child) {
    const record *previous = NULL;
    FOR_RECORDS(each, state) {
        if (each->parent == child->parent && each->place < child->place &&
            (!previous || each->place > previous->place)) {
            previous = each;
        }
    }
    return previous ? previous->entity : 0;
}

static bool keeps_its_shape(const reference *state, const record *prefab) {
    size_t size = 0;
    FOR_RECORDS(each, state) {
        if (!reference_is_under(state, each->entity, prefab->entity)) {
            continue;
        }
        const baseline *was = &each->link.was;
        if (was->prefab != prefab->entity ||
            (each != prefab &&
             (was->parent != each->parent || was->previous != previous_sibling(state, each)))) {
            return false;
        }
        size++;
    }
    return size == prefab->link.was.size;
}

/* Reviving a part whose place has been filled gives its source two. */
static bool has_a_double(const reference *state, const record *root, const record *part) {
    FOR_RECORDS(each, state) {
        if (each != part && each->link.source == part->link.source && linkage_root(state, each) == root) {
            return true;
        }
    }
    return false;
}

bool linkage_is_sound(const reference *state, const record *root) {
    const record *prefab = reference_find(state, root->link.source);
    if (!prefab->link.is_prefab || !(prefab->types & ONLY(PREFAB)) || !keeps_its_shape(state, prefab) ||
        linkage_touches_prefab(state, prefab->entity, prefab->entity) ||
        linkage_touches_prefab(state, root->entity, 0)) {
        return false;
    }
    FOR_RECORDS(each, state) {
        const record *source = reference_find(state, each->link.source);
        if (linkage_root(state, each) == root &&
            (each->types & ONLY(PREFAB) || !source || source->link.was.prefab != prefab->entity ||
             has_a_double(state, root, each))) {
            return false;
        }
    }
    return true;
}

/* ---- Overrides ---- */

type_set linkage_shared_types(bool is_root) {
    return SIMULATED_TYPES & ~ONLY(PREFAB) & ~(is_root ? ONLY(NAME) : 0);
}

/* What a number of the prefab's is in an instance, where a Link within the prefab leads to a part. */
static uint64_t number_in(const reference *state, const record *root, model_type type, uint64_t number) {
    const record *target = type == LINK ? reference_find(state, number) : NULL;
    if (!target || target->link.was.prefab != root->link.source) {
        return number;
    }
    FOR_RECORDS(each, state) {
        if (each->link.source == target->entity && linkage_root(state, each) == root) {
            return each->entity;
        }
    }
    return 0;
}

static bool are_alike(const reference *state, model_type type, uint64_t number, uint64_t other) {
    return number == other ||
           (type == LINK && !reference_find(state, number) && !reference_find(state, other));
}

static bool has_number(const reference *state, const record *part, model_type type, uint64_t sources) {
    return are_alike(state, type, part->cells[type].number,
                     number_in(state, linkage_root(state, part), type, sources));
}

static const baseline *baseline_for(const reference *state, const record *part) {
    return &reference_find(state, part->link.source)->link.was;
}

type_set linkage_own_values(const reference *state, const record *part) {
    const baseline *was = baseline_for(state, part);
    type_set own = 0;
    FOR_TYPES(type, part->types & linkage_shared_types(part->link.root == part->entity)) {
        own |= was->types & ONLY(type) && has_number(state, part, type, was->numbers[type]) ? 0 : ONLY(type);
    }
    return own;
}

type_set linkage_overrides(const reference *state, const record *part) {
    const baseline *was = baseline_for(state, part);
    return linkage_own_values(state, part) | (was->types & ~part->types) |
           (part->types & (part->link.pinned | (part->off ^ was->off)));
}

/* ---- Updating ---- */

static void publish(reference *state, record *prefab) {
    size_t size = 0;
    FOR_RECORDS(each, state) {
        if (!reference_is_under(state, each->entity, prefab->entity)) {
            continue;
        }
        baseline *was = &each->link.was;
        *was = (baseline){.prefab = prefab->entity,
                          .parent = each->parent,
                          .previous = previous_sibling(state, each),
                          .types = each->types & linkage_shared_types(each == prefab),
                          .off = each->off};
        FOR_TYPES(type, was->types) {
            was->numbers[type] = each->cells[type].number;
        }
        size++;
    }
    prefab->link.was.size = size;
}

void linkage_publish(reference *state) {
    FOR_RECORDS(each, state) {
        each->link.was = (baseline){0};
    }
    FOR_RECORDS(each, state) {
        if (each->link.is_prefab && !linkage_touches_prefab(state, each->entity, each->entity)) {
            publish(state, each);
        }
    }
}

static void pass_on_value(reference *state, record *part, const record *source, model_type type) {
    const baseline *was = &source->link.was;
    const uint64_t old = was->numbers[type], now = source->cells[type].number;
    const bool had = was->types & ONLY(type), holds = part->types & ONLY(type);
    if (had && (!holds || part->link.pinned & ONLY(type) || are_alike(state, type, old, now))) {
        return;
    }
    if (had ? has_number(state, part, type, old) : !holds) {
        part->link.pinned &= ~ONLY(type);
        reference_set(state, part, type, number_in(state, linkage_root(state, part), type, now));
        return;
    }
    /* The prefab may have caught up with the override. The death of a target is no such choice. */
    const bool has_lost_target = had && type == LINK && old && !reference_find(state, old);
    part->link.pinned |= !has_lost_target && has_number(state, part, type, now) ? ONLY(type) : 0;
}

static void pass_on(reference *state, record *part) {
    const record *source = reference_find(state, part->link.source);
    const baseline *was = &source->link.was;
    const type_set types = source->types & linkage_shared_types(part->link.root == part->entity);
    const type_set own = linkage_own_values(state, part) | part->link.pinned;
    FOR_TYPES(type, was->types & ~types & ~own) {
        reference_remove(state, part, type);
    }
    FOR_TYPES(type, types) {
        pass_on_value(state, part, source, type);
    }
    FOR_TYPES(type, part->types & (was->off ^ source->off)) {
        reference_switch(state, part, type, !(source->off & ONLY(type)));
    }
}

void linkage_update(reference *state) {
    FOR_RECORDS(each, state) {
        if (each->link.root) {
            pass_on(state, each);
        }
    }
    linkage_publish(state);
}
