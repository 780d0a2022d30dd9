#include "tests/support/journal.h"

#include "tests/support/check.h"

#include <stdio.h>

static void write_down(const varve_notice *notice, void *user) {
    journal *notices = user;
    CHECK(varve_is_alive(notice->world, notice->entity));
    char detail[64] = "";
    if (notice->component.id) {
        const varve_component_desc *type = varve_describe(notice->world, notice->component);
        const int32_t *value = varve_get(notice->world, notice->entity, notice->component);
        CHECK(value != NULL);
        if (type->size == sizeof *value) {
            snprintf(detail, sizeof detail, " %s=%d", type->name, *value);
        } else {
            snprintf(detail, sizeof detail, " %s", type->name);
        }
    }
    const char *event = notice->event == VARVE_ON_ADD       ? "add"
                        : notice->event == VARVE_ON_SET     ? "set"
                        : notice->event == VARVE_ON_REMOVE  ? "remove"
                        : notice->event == VARVE_ON_DESTROY ? "destroy"
                                                            : "?";
    const size_t room = sizeof notices->text - notices->length;
    notices->length +=
        (size_t)snprintf(notices->text + notices->length, room, "%s%s %u%s", notices->length ? "; " : "",
                         event, varve_slot(notice->entity), detail);
    CHECK(notices->length < sizeof notices->text);
}

varve_observer journal_observe(journal *notices, varve_world *world, uint32_t events,
                               varve_component component) {
    const varve_observer observer = varve_observe(
        world, &(varve_observer_desc){
                   .events = events, .component = component, .callback = write_down, .user = notices});
    CHECK(observer.id != 0);
    return observer;
}

const char *journal_take(journal *notices) {
    notices->text[notices->length] = 0;
    notices->length = 0;
    return notices->text;
}
