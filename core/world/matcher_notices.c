/* Which observers of queries a change concerns, and what they hear of it. */
#include "core/world/matcher_index.h"
#include "query/term_rule.h"

static const char purpose[] = "an observer";

/* ---- Matching ---- */

/* An entity as it is now, or as it is on the other side of these changes. */
typedef struct subject {
    varve_entity entity;
    const varve_transition *changes;
    size_t change_count;
} subject;

static bool has_term(const varve_world *world, subject it, varve_term term) {
    uint32_t events = 0;
    for (size_t i = 0; i < it.change_count; i++) {
        events |= it.changes[i].type && it.changes[i].type->id == term.component.id ? it.changes[i].event : 0;
    }
    if (varve_has(world, it.entity, term.component) == ((events & (VARVE_ON_ADD | VARVE_ON_REMOVE)) != 0)) {
        return false;
    }
    const varve_sparse_set *off =
        term.flags & VARVE_INCLUDE_OFF ? NULL : varve_off_set_of(&world->storage, term.component);
    return !off || varve_sparse_has_slot(off, varve_slot(it.entity)) == ((events & VARVE_ON_TOGGLE) != 0);
}

static bool matches(const varve_world *world, const varve_matcher *match, subject it) {
    varve_term_tally tally = {0};
    for (uint32_t i = 0; i < match->term_count && !tally.is_refused; i++) {
        const varve_term term = match->terms[i];
        if (!(term.flags & VARVE_OPTIONAL)) {
            varve_term_tally_add(&tally, term.flags, has_term(world, it, term));
        }
    }
    return varve_term_tally_accepts(tally);
}

/* ---- Finding the observers that are due ---- */

typedef enum other_side {
    WHATEVER,  /* the entity is born or dies */
    MATCHED,   /* it matches on both sides of the change */
    UNMATCHED, /* it matches only on one */
} other_side;

/* A search for the matchers that want an event, and that an entity satisfies. */
typedef struct search {
    varve_world *world;
    subject changed;
    uint32_t event;
    other_side other;
    bool is_late; /* the change that made it leave has been made, so the two sides are exchanged */
} search;

static void gather_from(const search *find, uint32_t id, uint32_t reason) {
    varve_world *world = find->world;
    const varve_matcher_index *index = varve_matcher_index_of(world);
    const subject now = {.entity = find->changed.entity};
    for (size_t i = 0; id < index->by_id.count && i < index->by_id.items[id].followers.count; i++) {
        const varve_follower each = index->by_id.items[id].followers.items[i];
        if (!(each.reasons & reason) || !(each.matcher->events & find->event) ||
            each.matcher->search == index->search) {
            continue;
        }
        each.matcher->search = index->search;
        if (matches(world, each.matcher, find->is_late ? find->changed : now) &&
            (find->other == WHATEVER ||
             matches(world, each.matcher, find->is_late ? now : find->changed) == (find->other == MATCHED))) {
            varve_callback_list_gather_one(&world->observers.list, each.matcher->observer);
        }
    }
}

/* Tells whichever matchers the entity satisfies, found by the components that it has. */
static void tell_of_entity(const search *find, varve_entity old_parent) {
    varve_world *world = find->world;
    const varve_entity entity = find->changed.entity;
    const varve_table *table = varve_entity_table(world, entity);
    varve_matcher_index_of(world)->search++;
    for (uint32_t i = 0; i < table->column_count; i++) {
        gather_from(find, table->columns[i].id, VARVE_MATCHES_LIFE);
    }
    for (varve_sparse_walk walk = varve_sparse_walk_of(&world->storage, entity);
         varve_sparse_walk_next(&walk);) {
        gather_from(find, walk.type->id, VARVE_MATCHES_LIFE);
    }
    varve_observers_call(world,
                         (varve_notice){.event = find->event, .entity = entity, .old_parent = old_parent});
}

/* Tells the matchers that the entity enters or leaves, found by the components that change. */
static void tell_of_crossing(const search *find) {
    varve_matcher_index_of(find->world)->search++;
    for (size_t i = 0; i < find->changed.change_count; i++) {
        const varve_transition *change = &find->changed.changes[i];
        if (change->type && change->event != VARVE_ON_SET) {
            gather_from(find, change->type->id, VARVE_MATCHES_PRESENCE);
        }
    }
    varve_observers_call(find->world, (varve_notice){.event = find->event, .entity = find->changed.entity});
}

void varve_matchers_hear_life(varve_world *world, uint32_t event, varve_entity entity) {
    if (event == VARVE_ON_LEAVE && (world->observers.any_events & VARVE_ON_DESTROY)) {
        tell_of_entity(&(search){world, {.entity = entity}, VARVE_ON_DESTROY, WHATEVER, false}, 0);
    }
    tell_of_entity(&(search){world, {.entity = entity}, event, WHATEVER, false}, 0);
}

void varve_matchers_hear_changes(varve_world *world, const varve_transition *changes, size_t count,
                                 uint32_t event) {
    const subject changed = {changes->entity, changes, count};
    tell_of_crossing(&(search){world, changed, event, UNMATCHED, false});
    for (const varve_transition *change = changes; event == VARVE_ON_ENTER && change < changes + count;
         change++) {
        const search find = {world, changed, change->event, MATCHED, false};
        if (change->event == VARVE_ON_REPARENT) {
            tell_of_entity(&find, change->old_parent);
        } else if (change->event == VARVE_ON_SET) {
            varve_matcher_index_of(world)->search++;
            gather_from(&find, change->type->id, VARVE_MATCHES_VALUE);
            varve_observers_call(world, (varve_notice){.event = VARVE_ON_SET,
                                                       .entity = change->entity,
                                                       .component = {change->type->id}});
        }
    }
}

/* ---- Toggles ---- */

static void tell_of_toggles(varve_world *world, const varve_transition *toggles, size_t count) {
    const subject changed = {toggles->entity, toggles, count};
    tell_of_crossing(&(search){world, changed, VARVE_ON_LEAVE, UNMATCHED, true});
    tell_of_crossing(&(search){world, changed, VARVE_ON_ENTER, UNMATCHED, false});
}

void varve_matchers_hear_toggle(varve_world *world, varve_entity entity, varve_component component) {
    if (!varve_world_host(world)->parallel) {
        tell_of_toggles(
            world, &(varve_transition){entity, VARVE_ON_TOGGLE, varve_type_of(&world->storage, component), 0},
            1);
        return;
    }
    varve_matcher_index *index = varve_matcher_index_of(world);
    varve_followed *known = &index->by_id.items[component.id];
    varve_atomic_flip_bits(&known->toggled.items[varve_slot(entity) / 64], (uint64_t)1 << entity % 64);
    varve_atomic_store(&known->has_toggled, 1);
    varve_atomic_store(&index->has_toggled, 1);
}

bool varve_matchers_reserve_toggles(varve_world *world, varve_component component) {
    varve_matcher_index *index = varve_matcher_index_of(world);
    varve_followed *known = &index->by_id.items[component.id];
    const size_t words = (size_t)world->storage.head.page_count * (VARVE_PAGE_SLOTS / 64);
    if (!VARVE_RESERVE(&world->storage.memory, &known->toggled, words, purpose) ||
        !VARVE_RESERVE(&world->storage.memory, &index->toggles, index->by_id.count, purpose)) {
        return false;
    }
    while (known->toggled.count < words) {
        VARVE_APPEND(&known->toggled, 0);
    }
    return true;
}

bool varve_matchers_can_note_toggle(const varve_world *world, varve_entity entity,
                                    varve_component component) {
    return varve_slot(entity) / 64 < varve_matcher_index_of(world)->by_id.items[component.id].toggled.count;
}

/* Puts first, among `count` toggles, those whose noted bit is set for a slot. Returns how many they are. */
static size_t select_toggles(const varve_matcher_index *index, size_t count, varve_entity entity) {
    varve_transition *toggles = index->toggles.items;
    const uint32_t word = varve_slot(entity) / 64;
    size_t selected = 0;
    for (size_t i = 0; i < count; i++) {
        const varve_type *type = toggles[i].type;
        const varve_followed *known = &index->by_id.items[type->id];
        if (word < known->toggled.count && (known->toggled.items[word] >> entity % 64 & 1)) {
            toggles[i] = toggles[selected];
            toggles[selected++] = (varve_transition){entity, VARVE_ON_TOGGLE, type, 0};
        }
    }
    return selected;
}

/* By slot, so that the order does not depend on how the work was shared. */
void varve_matchers_hear_noted_toggles(varve_world *world) {
    varve_matcher_index *index = varve_matcher_index_of(world);
    if (!varve_atomic_exchange(&index->has_toggled, 0)) {
        return;
    }
    size_t count = 0, words = 0;
    for (uint32_t id = 0; id < index->by_id.count; id++) {
        if (varve_atomic_exchange(&index->by_id.items[id].has_toggled, 0)) {
            index->toggles.items[count++] =
                (varve_transition){.type = world->storage.registry.items[id].type};
            words = VARVE_MAX(words, index->by_id.items[id].toggled.count);
        }
    }
    for (uint32_t word = 0; word < words; word++) {
        uint64_t slots = 0;
        for (size_t i = 0; i < count; i++) {
            const varve_followed *known = &index->by_id.items[index->toggles.items[i].type->id];
            slots |= word < known->toggled.count ? known->toggled.items[word] : 0;
        }
        while (slots) {
            const varve_entity entity = varve_handle_at(&world->storage.index, varve_take_slot(&slots, word));
            tell_of_toggles(world, index->toggles.items, select_toggles(index, count, entity));
        }
    }
    for (size_t i = 0; i < count; i++) {
        const varve_followed *known = &index->by_id.items[index->toggles.items[i].type->id];
        memset(known->toggled.items, 0, known->toggled.count * sizeof *known->toggled.items);
    }
}
