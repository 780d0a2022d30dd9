/* Observers that issue commands, which set off the same observers again. Each lasts for one call. A chain is
 * not all or nothing, so it is left out of the sweep. */
#include "tests/model/operations.h"

static varve_observer react(replica *r, uint32_t events, model_type type,
                            void (*callback)(const varve_notice *, void *)) {
    const varve_observer_desc desc = {
        .events = events, .component = r->ids[type], .callback = callback, .user = r};
    const varve_observer observer = varve_observe(r->world, &desc);
    CHECK(observer.id != 0);
    return observer;
}

static void pass_to_the_parent(const varve_notice *notice, void *user) {
    (void)user;
    const varve_entity parent = varve_parent(notice->world, notice->entity);
    const void *value = varve_get(notice->world, notice->entity, notice->component);
    if (parent) {
        CHECK_OK(notice->world, varve_defer_set(notice->commands, parent, notice->component, value));
    }
}

static void set_up_to_the_root(model *m) {
    reference *state = &m->focus->reference;
    const varve_entity entity = choose_entity(m);
    const offer value = choose_offer(m, choose_type(m, ALL_TYPES & ~MOVE_ONLY_TYPES & ~TAG_TYPES));
    if (!reference_find(state, entity)) {
        return;
    }
    FOR_REPLICAS(r, m->focus) {
        any_value room;
        const varve_observer observer = react(r, VARVE_ON_ADD | VARVE_ON_SET, value.type, pass_to_the_parent);
        CHECK_OK(r->world, varve_set(r->world, entity, r->ids[value.type], offer_make(m, value, &room)));
        varve_unobserve(r->world, observer);
    }
    for (record *at = reference_find(state, entity); at; at = reference_find(state, at->parent)) {
        reference_set(state, at, value.type, value.number);
    }
}

static void destroy_the_linked(const varve_notice *notice, void *user) {
    (void)user;
    const varve_entity *to = varve_get(notice->world, notice->entity, notice->component);
    if (varve_is_alive(notice->world, *to)) {
        CHECK_OK(notice->world, varve_defer_destroy(notice->commands, *to));
    }
}

static void kill_along_links(reference *state, record *victim) {
    const varve_entity entity = victim->entity;
    const varve_entity to = victim->types & ONLY(LINK) ? victim->cells[LINK].number : 0;
    reference_kill(state, victim);
    FOR_RECORDS(each, state) {
        if (each->parent == entity || each->entity == to) {
            kill_along_links(state, each);
        }
    }
}

static void destroy_along_links(model *m) {
    const varve_entity entity = choose_entity(m);
    record *victim = reference_find(&m->focus->reference, entity);
    if (!victim) {
        return;
    }
    FOR_REPLICAS(r, m->focus) {
        const varve_observer observer = react(r, VARVE_ON_DESTROY, LINK, destroy_the_linked);
        CHECK_OK(r->world, varve_destroy(r->world, entity));
        varve_unobserve(r->world, observer);
    }
    kill_along_links(&m->focus->reference, victim);
}

const operation reaction_operations[] = {
    OPERATION(set_up_to_the_root, 10, 0),
    OPERATION(destroy_along_links, 6, 0),
    {0},
};
