/* Observers of queries: their terms, and which of them a change concerns. */
#include "core/world/matchers.h"

#include "core/world/bulk_edit.h"
#include "core/world/observe.h"

static const char purpose[] = "an observer";

enum {
    HIDDEN_TAGS = 2, /* VARVE_PREFAB and VARVE_DISABLED, which are excluded unless a term names them */
    MATCH_EVENTS = VARVE_ON_ENTER | VARVE_ON_LEAVE | VARVE_ON_SET | VARVE_ON_DESTROY | VARVE_ON_REPARENT,
    FOLLOWED_FLAGS = VARVE_WRITE | VARVE_OPTIONAL | VARVE_WITHOUT | VARVE_ANY | VARVE_INCLUDE_OFF,
};

typedef struct varve_matcher {
    varve_callback *observer;
    uint32_t events;
    uint64_t search; /* the last one that considered it */
    uint32_t term_count;
    varve_term terms[VARVE_MAX_TERMS + HIDDEN_TAGS];
} matcher;

typedef struct follower {
    matcher *matcher;
    uint32_t reasons; /* VARVE_MATCHES_ bits */
} follower;

/* What is known of one component. Id 0 lists the matchers that an entity with no components can satisfy. */
typedef struct followed {
    VARVE_VECTOR(follower) followers;
    VARVE_VECTOR(uint64_t) toggled; /* a bit for each slot that worker threads have left in the other state */
    varve_atomic has_toggled;
} followed;

typedef struct matcher_index {
    varve_matchers hooks;
    VARVE_VECTOR(followed) by_id;
    VARVE_VECTOR(varve_transition) toggles; /* of one entity; has room for one of each id */
    uint64_t search;
    varve_atomic has_toggled;
} matcher_index;

static matcher_index *index_of(const varve_world *world) {
    return (matcher_index *)(void *)world->observers.matchers;
}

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

static bool matches(const varve_world *world, const matcher *match, subject it) {
    bool needs_any = false, has_any = false;
    for (const varve_term *term = match->terms; term < match->terms + match->term_count; term++) {
        if (term->flags & VARVE_ANY) {
            needs_any = true;
            has_any = has_any || has_term(world, it, *term);
        } else if (!(term->flags & VARVE_OPTIONAL) &&
                   has_term(world, it, *term) == ((term->flags & VARVE_WITHOUT) != 0)) {
            return false;
        }
    }
    return has_any || !needs_any;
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
    const matcher_index *index = index_of(world);
    const subject now = {.entity = find->changed.entity};
    for (size_t i = 0; id < index->by_id.count && i < index->by_id.items[id].followers.count; i++) {
        const follower each = index->by_id.items[id].followers.items[i];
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
    const varve_table *table = varve_table_at(&world->storage, varve_world_locate(world, entity));
    index_of(world)->search++;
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
    index_of(find->world)->search++;
    for (size_t i = 0; i < find->changed.change_count; i++) {
        const varve_transition *change = &find->changed.changes[i];
        if (change->event & (VARVE_ON_ADD | VARVE_ON_REMOVE | VARVE_ON_TOGGLE)) {
            gather_from(find, change->type->id, VARVE_MATCHES_PRESENCE);
        }
    }
    varve_observers_call(find->world, (varve_notice){.event = find->event, .entity = find->changed.entity});
}

static void hear_life(varve_world *world, uint32_t event, varve_entity entity) {
    if (event == VARVE_ON_LEAVE && (world->observers.any_events & VARVE_ON_DESTROY)) {
        tell_of_entity(&(search){world, {.entity = entity}, VARVE_ON_DESTROY, WHATEVER, false}, 0);
    }
    tell_of_entity(&(search){world, {.entity = entity}, event, WHATEVER, false}, 0);
}

static void hear_changes(varve_world *world, const varve_transition *changes, size_t count, uint32_t event) {
    const subject changed = {changes->entity, changes, count};
    tell_of_crossing(&(search){world, changed, event, UNMATCHED, false});
    for (const varve_transition *change = changes; event == VARVE_ON_ENTER && change < changes + count;
         change++) {
        const search find = {world, changed, change->event, MATCHED, false};
        if (change->event == VARVE_ON_REPARENT) {
            tell_of_entity(&find, change->old_parent);
        } else if (change->event == VARVE_ON_SET) {
            index_of(world)->search++;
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

static void hear_toggle(varve_world *world, varve_entity entity, varve_component component) {
    if (!varve_world_host(world)->parallel) {
        tell_of_toggles(
            world, &(varve_transition){entity, VARVE_ON_TOGGLE, varve_type_of(&world->storage, component), 0},
            1);
        return;
    }
    matcher_index *index = index_of(world);
    followed *known = &index->by_id.items[component.id];
    varve_atomic_flip_bits(&known->toggled.items[varve_slot(entity) / 64], (uint64_t)1 << entity % 64);
    varve_atomic_store(&known->has_toggled, 1);
    varve_atomic_store(&index->has_toggled, 1);
}

static bool reserve_toggles(varve_world *world, varve_component component) {
    matcher_index *index = index_of(world);
    followed *known = &index->by_id.items[component.id];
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

static bool can_note_toggle(const varve_world *world, varve_entity entity, varve_component component) {
    return varve_slot(entity) / 64 < index_of(world)->by_id.items[component.id].toggled.count;
}

/* Puts first, among `count` toggles, those whose noted bit is set for a slot. Returns how many they are. */
static size_t select_toggles(const matcher_index *index, size_t count, varve_entity entity) {
    varve_transition *toggles = index->toggles.items;
    const uint32_t word = varve_slot(entity) / 64;
    size_t selected = 0;
    for (size_t i = 0; i < count; i++) {
        const varve_type *type = toggles[i].type;
        const followed *known = &index->by_id.items[type->id];
        if (word < known->toggled.count && (known->toggled.items[word] >> entity % 64 & 1)) {
            toggles[i] = toggles[selected];
            toggles[selected++] = (varve_transition){entity, VARVE_ON_TOGGLE, type, 0};
        }
    }
    return selected;
}

/* By slot, so that the order does not depend on how the work was shared. */
static void hear_noted_toggles(varve_world *world) {
    matcher_index *index = index_of(world);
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
            const followed *known = &index->by_id.items[index->toggles.items[i].type->id];
            slots |= word < known->toggled.count ? known->toggled.items[word] : 0;
        }
        while (slots) {
            const varve_entity entity = varve_handle_at(&world->storage.index, varve_take_slot(&slots, word));
            tell_of_toggles(world, index->toggles.items, select_toggles(index, count, entity));
        }
    }
    for (size_t i = 0; i < count; i++) {
        const followed *known = &index->by_id.items[index->toggles.items[i].type->id];
        memset(known->toggled.items, 0, known->toggled.count * sizeof *known->toggled.items);
    }
}

/* ---- Filing a matcher under its components ---- */

static bool is_required(varve_term term) {
    return !(term.flags & (VARVE_OPTIONAL | VARVE_WITHOUT | VARVE_ANY));
}

/* Whether an entity that lacks a term's component may be passed over when it is born or dies. One required
 * term is enough for that, or else all the VARVE_ANY terms. Index `term_count` stands for there being
 * neither. */
static bool is_key(const matcher *match, uint32_t term) {
    bool has_any = false;
    for (uint32_t i = 0; i < match->term_count; i++) {
        if (is_required(match->terms[i])) {
            return i == term;
        }
        has_any |= (match->terms[i].flags & VARVE_ANY) != 0;
    }
    return term < match->term_count ? (match->terms[term].flags & VARVE_ANY) != 0 : !has_any;
}

/* Why a matcher follows the component of a term. Index `term_count` has the null component. */
static uint32_t reasons_for(const varve_world *world, const matcher *match, uint32_t index) {
    uint32_t reasons = is_key(match, index) ? VARVE_MATCHES_LIFE : 0;
    if (index == match->term_count) {
        return reasons;
    }
    const varve_term term = match->terms[index];
    if (!(term.flags & VARVE_OPTIONAL)) {
        const bool hears_toggles = (match->events & (VARVE_ON_ENTER | VARVE_ON_LEAVE)) &&
                                   !(term.flags & VARVE_INCLUDE_OFF) &&
                                   varve_off_set_of(&world->storage, term.component);
        reasons |= VARVE_MATCHES_PRESENCE | (hears_toggles ? VARVE_MATCHES_SWITCH : 0);
    }
    if ((match->events & VARVE_ON_SET) && !(term.flags & VARVE_WITHOUT)) {
        reasons |= VARVE_MATCHES_VALUE |
                   (match->observer->flags & VARVE_OBSERVE_OLD_VALUE ? VARVE_WANTS_OLD_VALUE : 0);
    }
    return reasons;
}

static uint32_t id_of(const matcher *match, uint32_t index) {
    return index < match->term_count ? match->terms[index].component.id : 0;
}

static bool reserve_followers(varve_world *world, const matcher *match) {
    matcher_index *index = index_of(world);
    varve_memory *memory = &world->storage.memory;
    for (uint32_t i = 0; i <= match->term_count; i++) {
        const size_t id = id_of(match, i);
        if (!varve_observers_reserve_id(world, id) ||
            !VARVE_RESERVE(memory, &index->by_id, id + 1, purpose)) {
            return false;
        }
        while (index->by_id.count <= id) {
            VARVE_APPEND(&index->by_id, (followed){0});
        }
        /* Several terms may name one component. */
        followed *known = &index->by_id.items[id];
        if (!VARVE_RESERVE(memory, &known->followers, known->followers.count + i + 1, purpose)) {
            return false;
        }
    }
    return true;
}

static void note_interest(varve_world *world, const varve_callback *observer) {
    const matcher *match = observer->matcher;
    world->observers.any_events |= match->events;
    for (uint32_t i = 0; i <= match->term_count; i++) {
        varve_observers_note_interest(&world->observers, id_of(match, i), reasons_for(world, match, i));
    }
}

static void release(varve_world *world, varve_callback *observer) {
    matcher *match = observer->matcher;
    for (uint32_t i = 0; i <= match->term_count; i++) {
        followed *known = &index_of(world)->by_id.items[id_of(match, i)];
        uint32_t left = 0;
        size_t kept = 0;
        for (size_t at = 0; at < known->followers.count; at++) {
            if (known->followers.items[at].matcher != match) {
                left |= known->followers.items[at].reasons;
                known->followers.items[kept++] = known->followers.items[at];
            }
        }
        known->followers.count = kept;
        world->observers.events.items[id_of(match, i)] &= left | ~(uint32_t)VARVE_MATCHES_ANYTHING;
    }
    observer->matcher = NULL;
    varve_release(&world->storage.memory, match, 1, sizeof *match);
}

static varve_callback *naming(const varve_world *world, varve_component component) {
    const matcher_index *index = index_of(world);
    const followed *known = component.id < index->by_id.count ? &index->by_id.items[component.id] : NULL;
    return known && known->followers.count > 0 ? known->followers.items[0].matcher->observer : NULL;
}

static void discard(varve_world *world) {
    matcher_index *index = index_of(world);
    varve_memory *memory = &world->storage.memory;
    for (size_t id = 0; id < index->by_id.count; id++) {
        VARVE_DISCARD(memory, &index->by_id.items[id].followers);
        VARVE_DISCARD(memory, &index->by_id.items[id].toggled);
    }
    VARVE_DISCARD(memory, &index->by_id);
    VARVE_DISCARD(memory, &index->toggles);
    varve_release(memory, index, 1, sizeof *index);
    world->observers.matchers = NULL;
}

static bool open_index(varve_world *world) {
    if (world->observers.matchers) {
        return true;
    }
    matcher_index *index = varve_allocate(&world->storage.memory, 1, sizeof *index, purpose);
    if (!index) {
        return false;
    }
    index->hooks =
        (varve_matchers){hear_life,          hear_changes,  hear_toggle, reserve_toggles, can_note_toggle,
                         hear_noted_toggles, note_interest, release,     naming,          discard};
    varve_observers_open(world);
    varve_transitions_open(world);
    world->observers.matchers = &index->hooks;
    return true;
}

/* ---- The public call ---- */

static varve_status read_terms(varve_world *world, const varve_query *query, matcher *match) {
    const varve_query_desc desc = varve_query_desc_of(query);
    bool is_named[HIDDEN_TAGS + 1] = {false}; /* by id */
    for (uint32_t i = 0; i < desc.term_count; i++) {
        const varve_term term = desc.terms[i];
        if (varve_world_check_component(world, term.component) != VARVE_OK) {
            return VARVE_ERR_ARGUMENT;
        }
        if (term.flags & ~(uint32_t)FOLLOWED_FLAGS) {
            return VARVE_FAIL(
                varve_world_host(world), VARVE_ERR_ARGUMENT,
                "an observer cannot follow query term %" PRIu32 ", component '%s': %s", i,
                varve_describe(world, term.component)->name,
                term.flags & (VARVE_CHANGED | VARVE_ADDED)
                    ? "VARVE_CHANGED and VARVE_ADDED need a tick, so ask for VARVE_ON_SET or VARVE_ON_ENTER"
                    : "it looks in another entity, as VARVE_FROM_PARENT does");
        }
        if (term.component.id <= HIDDEN_TAGS) {
            is_named[term.component.id] = true;
        }
        match->terms[match->term_count++] = term;
    }
    for (uint32_t id = 1; id <= HIDDEN_TAGS; id++) {
        if (!is_named[id]) {
            match->terms[match->term_count++] = (varve_term){{id}, VARVE_WITHOUT};
        }
    }
    return VARVE_OK;
}

static varve_observer add_observer(varve_world *world, const varve_query *query,
                                   const varve_observer_desc *desc) {
    matcher *match = varve_allocate(&world->storage.memory, 1, sizeof *match, purpose);
    if (!match || read_terms(world, query, match) != VARVE_OK || !open_index(world) ||
        !reserve_followers(world, match) ||
        !(match->observer = varve_observers_add(world, &(varve_observer_desc){.callback = desc->callback,
                                                                              .user = desc->user,
                                                                              .flags = desc->flags}))) {
        varve_release(&world->storage.memory, match, 1, sizeof *match);
        return (varve_observer){0};
    }
    match->events = desc->events;
    match->observer->matcher = match;
    for (uint32_t i = 0; i <= match->term_count; i++) {
        const follower added = {match, reasons_for(world, match, i)};
        if (i < match->term_count || added.reasons) {
            VARVE_APPEND(&index_of(world)->by_id.items[id_of(match, i)].followers, added);
        }
    }
    note_interest(world, match->observer);
    return (varve_observer){match->observer->id};
}

static varve_status check_desc(varve_world *world, const varve_query_desc *query,
                               const varve_observer_desc *desc) {
    varve_host *host = varve_world_host(world);
    if (!query) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "the query to observe is NULL");
    }
    if (desc && (desc->events & (VARVE_ON_ADD | VARVE_ON_REMOVE))) {
        return VARVE_FAIL(
            host, VARVE_ERR_ARGUMENT,
            "an observer of a query hears VARVE_ON_ENTER and VARVE_ON_LEAVE, not VARVE_ON_ADD or "
            "VARVE_ON_REMOVE");
    }
    if (desc && (desc->component.id || desc->component_count)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "an observer of a query has no `component`: make that one of the terms");
    }
    return varve_observe_begin(world, desc, MATCH_EVENTS, VARVE_ON_ENTER);
}

varve_observer varve_observe_query(varve_world *world, const varve_query_desc *query,
                                   const varve_observer_desc *desc) {
    varve_query *checked = NULL;
    if (!world || varve_host_check_serial(varve_world_host(world), "observe", NULL) != VARVE_OK ||
        check_desc(world, query, desc) != VARVE_OK ||
        !(checked = varve_query_cache_find(&world->queries, query, false))) {
        return (varve_observer){0};
    }
    const varve_selection selection = varve_select(checked);
    const bool lists = desc->flags & VARVE_OBSERVE_EXISTING;
    size_t count = 0;
    const varve_entity *existing = lists ? varve_bulk_list(world, &selection, &count) : NULL;
    const varve_observer added =
        existing || !lists ? add_observer(world, checked, desc) : (varve_observer){0};
    varve_query_destroy(checked);
    for (size_t i = 0; added.id && i < count; i++) {
        varve_observers_call_one(world, added,
                                 (varve_notice){.event = VARVE_ON_ENTER, .entity = existing[i]});
    }
    if (lists) {
        varve_world_end(world, added.id ? VARVE_OK : varve_last_error(world)->status);
    }
    return added;
}
