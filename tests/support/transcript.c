#include "tests/support/transcript.h"

#include "tests/support/check.h"

#include <stdio.h>

static const char *verb_of(uint32_t event) {
    static const char *const verbs[] = {"add", "set", "remove", "destroy", "move", "enter", "leave"};
    size_t i = 0;
    while ((uint32_t)VARVE_ON_ADD << i != event) {
        CHECK(++i < LENGTH(verbs));
    }
    return verbs[i];
}

void transcribe(const varve_notice *notice, void *user) {
    transcript *heard = user;
    const varve_component_desc *type = varve_describe(notice->world, notice->component);
    char detail[96] = "";
    CHECK(varve_is_alive(notice->world, notice->entity));
    if (notice->event == VARVE_ON_REPARENT) {
        snprintf(detail, sizeof detail, " %u>%u", varve_slot(notice->old_parent),
                 varve_slot(varve_parent(notice->world, notice->entity)));
    } else if (notice->old_value && type->size == sizeof(int32_t)) {
        snprintf(detail, sizeof detail, " %s %d>%d", type->name, *(const int32_t *)notice->old_value,
                 *(const int32_t *)varve_get(notice->world, notice->entity, notice->component));
    } else if (type) {
        snprintf(detail, sizeof detail, " %s", type->name);
    }
    heard->length += (size_t)snprintf(heard->text + heard->length, sizeof heard->text - heard->length,
                                      "%s%s %u%s", heard->length ? "; " : "", verb_of(notice->event),
                                      varve_slot(notice->entity), detail);
    CHECK(heard->length < sizeof heard->text);
}

varve_observer transcript_follow(transcript *heard, varve_world *world, uint32_t events, uint32_t flags,
                                 const varve_query_desc *query) {
    const varve_observer_desc desc = {
        .events = events, .callback = transcribe, .user = heard, .flags = flags};
    const varve_observer observer = varve_observe_query(world, query, &desc);
    CHECK(observer.id != 0);
    return observer;
}

const char *transcript_take(transcript *heard) {
    heard->text[heard->length] = '\0';
    heard->length = 0;
    return heard->text;
}
