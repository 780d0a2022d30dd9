#include "tests/model/attempt.h"
#include "tests/model/compare.h"

#include <inttypes.h>
#include <stdio.h>

static void note(replica *r, const varve_notice *notice) {
    r->mirror.notices = hash_in(hash_in(r->mirror.notices, notice->entity), notice->event);
    if (r->model->scenario.traces) {
        fprintf(stderr, "    %s hears %#x of %#" PRIx64 " in its roster\n", replica_name(r), notice->event,
                notice->entity);
    }
}

static void hear_of_query(const varve_notice *notice, void *user) {
    replica *r = user;
    record *member = reference_slot(&r->mirror.roster.members, varve_slot(notice->entity));
    CHECK(varve_is_alive(r->world, notice->entity));
    if (member->entity != (notice->event == VARVE_ON_ENTER ? 0 : notice->entity)) {
        FAIL("notice %#x does not fit what was heard of %#" PRIx64, notice->event, notice->entity);
    }
    member->entity = notice->event == VARVE_ON_LEAVE ? 0 : notice->entity;
    note(r, notice);
}

static void hear_of_move(const varve_notice *notice, void *user) {
    replica *r = user;
    record *known = reference_slot(&r->mirror.roster.parents, varve_slot(notice->entity));
    if (notice->event == VARVE_ON_DESTROY) {
        known->entity = 0; /* its handle may come back before the next comparison */
        return;
    }
    if (known->entity == notice->entity) {
        CHECK_EQ(notice->old_parent, known->parent);
        known->parent = varve_parent(r->world, notice->entity);
    }
    note(r, notice);
}

static void copy_parents(replica *r) {
    reference_free(&r->mirror.roster.parents);
    r->mirror.roster.parents = reference_copy(r->expected);
}

void roster_open(replica *r, filter terms) {
    roster *list = &r->mirror.roster;
    roster_close(r);
    for (size_t i = 0; i < terms.count; i++) {
        terms.flags[i] &= VARVE_WRITE | VARVE_OPTIONAL | VARVE_WITHOUT | VARVE_ANY | VARVE_INCLUDE_OFF;
    }
    list->terms = terms;
    list->members = reference_make();
    list->parents = reference_copy(r->expected);
    const varve_query_desc query = filter_desc(&terms, r->ids);
    const varve_observer_desc matching = {.events = VARVE_ON_ENTER | VARVE_ON_LEAVE | VARVE_ON_SET |
                                                    VARVE_ON_DESTROY | VARVE_ON_REPARENT,
                                          .callback = hear_of_query,
                                          .user = r,
                                          .flags = VARVE_OBSERVE_EXISTING};
    const varve_observer_desc moving = {
        .events = VARVE_ON_REPARENT | VARVE_ON_DESTROY, .callback = hear_of_move, .user = r};
    ATTEMPT_MAKE(r, VARVE_OK, (list->of_query = varve_observe_query(r->world, &query, &matching)).id);
    ATTEMPT_MAKE(r, VARVE_OK, (list->of_moves = varve_observe(r->world, &moving)).id);
}

void roster_close(replica *r) {
    roster *list = &r->mirror.roster;
    if (list->of_query.id) {
        varve_unobserve(r->world, list->of_query);
        varve_unobserve(r->world, list->of_moves);
        reference_free(&list->members);
        reference_free(&list->parents);
        *list = (roster){0};
    }
}

void roster_reset(replica *r) {
    roster *list = &r->mirror.roster;
    if (!list->of_query.id) {
        return;
    }
    reference_free(&list->members);
    list->members = reference_copy(r->expected);
    FOR_RECORDS(each, r->expected) {
        if (!filter_matches(r->expected, &list->terms, each)) {
            reference_slot(&list->members, varve_slot(each->entity))->entity = 0;
        }
    }
    copy_parents(r);
}

void roster_compare(replica *r) {
    roster *list = &r->mirror.roster;
    if (!list->of_query.id) {
        return;
    }
    FOR_RECORDS(member, &list->members) {
        CHECK(reference_find(r->expected, member->entity) != NULL);
    }
    FOR_RECORDS(each, r->expected) {
        const bool is_member = reference_slot(&list->members, varve_slot(each->entity))->entity != 0;
        CHECK_EQ(is_member, filter_matches(r->expected, &list->terms, each));
        const record *known = reference_find(&list->parents, each->entity);
        CHECK(!known || known->parent == each->parent);
    }
    copy_parents(r);
}
