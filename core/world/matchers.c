/* Filing each matcher under its components, and freeing it. */
#include "core/world/matcher_index.h"
#include "query/term_rule.h"

static const char purpose[] = "an observer";

/* Whether an entity that lacks a term's component may be passed over when it is born or dies. One required
 * term is enough for that, or else all the VARVE_ANY terms. Index `term_count` stands for there being
 * neither. */
static bool is_key(const varve_matcher *match, uint32_t term) {
    bool has_any = false;
    for (uint32_t i = 0; i < match->term_count; i++) {
        if (varve_term_is_required(match->terms[i].flags)) {
            return i == term;
        }
        has_any |= (match->terms[i].flags & VARVE_ANY) != 0;
    }
    return term < match->term_count ? (match->terms[term].flags & VARVE_ANY) != 0 : !has_any;
}

/* Why a matcher follows the component of a term. Index `term_count` has the null component. */
static uint32_t reasons_for(const varve_world *world, const varve_matcher *match, uint32_t index) {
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

static uint32_t id_of(const varve_matcher *match, uint32_t index) {
    return index < match->term_count ? match->terms[index].component.id : 0;
}

static bool reserve_followers(varve_world *world, const varve_matcher *match) {
    varve_matcher_index *index = varve_matcher_index_of(world);
    varve_memory *memory = &world->storage.memory;
    for (uint32_t i = 0; i <= match->term_count; i++) {
        const size_t id = id_of(match, i);
        if (!varve_observers_reserve_id(world, id) ||
            !VARVE_RESERVE(memory, &index->by_id, id + 1, purpose)) {
            return false;
        }
        while (index->by_id.count <= id) {
            VARVE_APPEND(&index->by_id, (varve_followed){0});
        }
        /* Several terms may name one component. */
        varve_followed *known = &index->by_id.items[id];
        if (!VARVE_RESERVE(memory, &known->followers, known->followers.count + i + 1, purpose)) {
            return false;
        }
    }
    return true;
}

static void note_interest(varve_world *world, const varve_callback *observer) {
    const varve_matcher *match = observer->matcher;
    world->observers.any_events |= match->events;
    for (uint32_t i = 0; i <= match->term_count; i++) {
        varve_observers_note_interest(&world->observers, id_of(match, i), reasons_for(world, match, i));
    }
}

static void release(varve_world *world, varve_callback *observer) {
    varve_matcher *match = observer->matcher;
    for (uint32_t i = 0; i <= match->term_count; i++) {
        varve_followed *known = &varve_matcher_index_of(world)->by_id.items[id_of(match, i)];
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
    const varve_matcher_index *index = varve_matcher_index_of(world);
    const varve_followed *known =
        component.id < index->by_id.count ? &index->by_id.items[component.id] : NULL;
    return known && known->followers.count > 0 ? known->followers.items[0].matcher->observer : NULL;
}

static void discard(varve_world *world) {
    varve_matcher_index *index = varve_matcher_index_of(world);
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
    varve_matcher_index *index = varve_allocate(&world->storage.memory, 1, sizeof *index, purpose);
    if (!index) {
        return false;
    }
    index->hooks = (varve_matchers){varve_matchers_hear_life,
                                    varve_matchers_hear_changes,
                                    varve_matchers_hear_toggle,
                                    varve_matchers_reserve_toggles,
                                    varve_matchers_can_note_toggle,
                                    varve_matchers_hear_noted_toggles,
                                    note_interest,
                                    release,
                                    naming,
                                    discard};
    varve_observers_open(world);
    varve_transitions_open(world);
    world->observers.matchers = &index->hooks;
    return true;
}

varve_observer varve_matchers_add(varve_world *world, const varve_matcher *terms,
                                  const varve_observer_desc *desc) {
    varve_matcher *match = varve_allocate(&world->storage.memory, 1, sizeof *match, purpose);
    if (!match || !open_index(world) || !reserve_followers(world, terms) ||
        !(match->observer = varve_observers_add(world, &(varve_observer_desc){.callback = desc->callback,
                                                                              .user = desc->user,
                                                                              .flags = desc->flags}))) {
        varve_release(&world->storage.memory, match, 1, sizeof *match);
        return (varve_observer){0};
    }
    match->events = desc->events;
    match->term_count = terms->term_count;
    memcpy(match->terms, terms->terms, sizeof match->terms);
    match->observer->matcher = match;
    for (uint32_t i = 0; i <= match->term_count; i++) {
        const varve_follower added = {match, reasons_for(world, match, i)};
        if (i < match->term_count || added.reasons) {
            VARVE_APPEND(&varve_matcher_index_of(world)->by_id.items[id_of(match, i)].followers, added);
        }
    }
    note_interest(world, match->observer);
    return (varve_observer){match->observer->id};
}
