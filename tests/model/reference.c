#include "tests/model/reference.h"

#include <stdlib.h>
#include <string.h>

static void *resize(void *items, size_t count, size_t size) {
    void *resized = realloc(items, count * size);
    CHECK(resized != NULL);
    return resized;
}

reference reference_make(void) {
    reference state = {.journal.now = 1};
    reference_slot(&state, 0);
    return state;
}

reference reference_copy(const reference *source) {
    reference copy = *source;
    copy.journal = (journal){0};
    copy.records = resize(NULL, source->slot_count, sizeof(record));
    memcpy(copy.records, source->records, source->slot_count * sizeof(record));
    return copy;
}

void reference_free(reference *state) {
    free(state->records);
    free(state->journal.losses);
    *state = (reference){0};
}

record *reference_slot(reference *state, uint32_t slot) {
    if (slot >= state->slot_count) {
        const size_t count = slot / 64 * 64 + 64;
        state->records = resize(state->records, count, sizeof(record));
        memset(state->records + state->slot_count, 0, (count - state->slot_count) * sizeof(record));
        state->slot_count = count;
    }
    return &state->records[slot];
}

record *reference_find(const reference *state, varve_entity entity) {
    const uint32_t slot = varve_slot(entity);
    return entity && slot < state->slot_count && state->records[slot].entity == entity ? &state->records[slot]
                                                                                       : NULL;
}

bool reference_has(const reference *state, varve_entity entity, model_type type) {
    const record *found = reference_find(state, entity);
    return found && found->types & ONLY(type);
}

size_t reference_count(const reference *state, model_type type) {
    size_t count = 0;
    FOR_RECORDS(each, state) {
        count += each->types >> type & 1;
    }
    return count;
}

bool reference_is_under(const reference *state, varve_entity entity, varve_entity ancestor) {
    while (entity && entity != ancestor) {
        entity = reference_find(state, entity)->parent;
    }
    return entity != 0;
}

record *reference_create(reference *state, varve_entity entity, uint32_t slot) {
    if (slot == 0) {
        do {
            slot++;
        } while (slot < state->slot_count && state->records[slot].entity);
    }
    CHECK_EQ(varve_slot(entity), slot);
    CHECK_LE(reference_slot(state, slot)->fresh_generation, varve_generation(entity));
    return reference_revive(state, entity);
}

record *reference_revive(reference *state, varve_entity entity) {
    record *born = reference_slot(state, varve_slot(entity));
    CHECK_EQ(born->entity, 0);
    born->entity = entity;
    if (born->fresh_generation <= varve_generation(entity)) {
        born->fresh_generation = varve_generation(entity) + 1;
    }
    state->entity_count++;
    return born;
}

static void note_loss(journal *log, varve_entity entity, model_type type) {
    if (log->loss_count == log->loss_capacity) {
        log->loss_capacity = log->loss_capacity * 2 + 64;
        log->losses = resize(log->losses, log->loss_capacity, sizeof(loss));
    }
    log->losses[log->loss_count++] = (loss){entity, type};
}

void reference_kill(reference *state, record *victim) {
    FOR_TYPES(type, victim->types) {
        reference_remove(state, victim, type);
    }
    note_loss(&state->journal, victim->entity, NO_TYPE);
    state->journal.death_count++;
    victim->entity = victim->parent = 0;
    victim->link = (linkage){0};
    state->entity_count--;
}

void reference_kill_orphans(reference *state) {
    for (size_t before = 0; before != state->entity_count;) {
        before = state->entity_count;
        FOR_RECORDS(each, state) {
            if (each->parent && !reference_find(state, each->parent)) {
                reference_kill(state, each);
            }
        }
    }
}

void reference_set(reference *state, record *target, model_type type, uint64_t number) {
    journal *log = &state->journal;
    cell *value = &target->cells[type];
    if (!(target->types & ONLY(type))) {
        target->types |= ONLY(type);
        value->added = log->added[type] = log->restructured[type] = log->now;
    }
    value->number = number;
    value->written = log->changed[type] = log->now;
}

void reference_remove(reference *state, record *target, model_type type) {
    journal *log = &state->journal;
    if (target->types & ONLY(type)) {
        target->types &= ~ONLY(type);
        target->off &= ~ONLY(type);
        log->changed[type] = log->restructured[type] = log->now;
        note_loss(log, target->entity, type);
    }
}

void reference_switch(reference *state, record *target, model_type type, bool on) {
    CHECK(target->types & ONLY(type));
    if (on != !(target->off & ONLY(type))) {
        target->off ^= ONLY(type);
        state->journal.changed[type] = state->journal.restructured[type] = state->journal.now;
        target->cells[type].written = on ? state->journal.now : target->cells[type].written;
    }
}

void reference_set_parent(reference *state, record *child, varve_entity parent, const record *sibling) {
    const uint64_t place = sibling ? sibling->place : state->last_place + 1;
    FOR_RECORDS(each, state) {
        each->place += each->place >= place;
    }
    state->last_place++;
    child->parent = parent;
    child->place = place;
}

void reference_set_resource(reference *state, model_type type, uint64_t number) {
    state->resources |= ONLY(type);
    state->resource_numbers[type] = number;
    state->journal.resource_changed[type] = state->journal.now;
}

void reference_remove_resource(reference *state, model_type type) {
    if (state->resources & ONLY(type)) {
        state->resources &= ~ONLY(type);
        state->journal.resource_changed[type] = state->journal.now;
    }
}

void reference_blur(reference *state) {
    state->journal.blurred = state->journal.now;
    state->journal.blur_count++;
}

/* Makes the least changes that give a state the target's entities, and its values of some types. */
static void become(reference *state, const reference *target, type_set types, bool retire) {
    static const record unused;
    reference_slot(state, (uint32_t)target->slot_count - 1);
    for (size_t slot = 1; slot < state->slot_count; slot++) {
        record *own = &state->records[slot];
        const record *wanted = slot < target->slot_count ? &target->records[slot] : &unused;
        if (own->entity && own->entity != wanted->entity) {
            reference_kill(state, own);
        }
        if (!retire || own->fresh_generation < wanted->fresh_generation) {
            own->fresh_generation = wanted->fresh_generation;
        }
        own->entity = wanted->entity;
        own->parent = wanted->parent;
        own->place = wanted->place;
        own->link = wanted->link;
        FOR_TYPES(type, types & (own->types | wanted->types)) {
            if (!(wanted->types & ONLY(type))) {
                reference_remove(state, own, type);
            } else if (!(own->types & ONLY(type)) || own->cells[type].number != wanted->cells[type].number) {
                reference_set(state, own, type, wanted->cells[type].number);
            }
        }
        FOR_TYPES(type, types & wanted->types) {
            reference_switch(state, own, type, !(wanted->off & ONLY(type)));
        }
    }
    FOR_TYPES(type, types) {
        const uint64_t number = target->resource_numbers[type];
        if (!(target->resources & ONLY(type))) {
            reference_remove_resource(state, type);
        } else if (!(state->resources & ONLY(type)) || state->resource_numbers[type] != number) {
            reference_set_resource(state, type, number);
        }
    }
    state->entity_count = target->entity_count;
    state->last_place = target->last_place;
    reference_blur(state);
}

void reference_restore(reference *state, const reference *saved, bool retire) {
    become(state, saved, SIMULATED_TYPES, retire);
}

/* Unlike a restore, it leaves unhashed values that both have alone, and is exact about what it changed. */
void reference_apply_diff(reference *state, const reference *target) {
    reference wanted = reference_copy(target);
    FOR_RECORDS(each, &wanted) {
        const record *own = reference_find(state, each->entity);
        if (own && own->types & ONLY(UNHASHED)) {
            each->cells[UNHASHED] = own->cells[UNHASHED];
        }
    }
    if (state->resources & ONLY(UNHASHED)) {
        wanted.resource_numbers[UNHASHED] = state->resource_numbers[UNHASHED];
    }
    for (size_t slot = 0; slot < wanted.slot_count; slot++) {
        record *each = &wanted.records[slot];
        each->fresh_generation = each->entity ? varve_generation(each->entity) + 1 : 0;
    }
    const journal before = state->journal;
    become(state, &wanted, SIMULATED_TYPES, true);
    state->journal.blurred = before.blurred;
    state->journal.blur_count = before.blur_count;
    reference_free(&wanted);
}

static void swap_in(reference *state, const reference *contents) {
    become(state, contents, ALL_TYPES, false);
    FOR_RECORDS(each, state) {
        FOR_TYPES(type, each->types) {
            reference_set(state, each, type, each->cells[type].number);
        }
    }
    FOR_TYPES(type, state->resources) {
        reference_set_resource(state, type, state->resource_numbers[type]);
    }
}

void reference_swap(reference *state, reference *other) {
    reference former = reference_copy(state);
    swap_in(state, other);
    swap_in(other, &former);
    reference_free(&former);
}
