#include "serialize/content/library_types.h"

#include "core/frame/clock.h"
#include "core/frame/events.h"
#include "core/scene/detach.h"
#include "core/world/id_types.h"
#include "core/world/inherited_types.h"
#include "storage/base/prefix.h"

#include <string.h>

static varve_component named_after(const varve_world *world, const char *name, const char *prefix) {
    const char *rest = varve_after_prefix(name, prefix);
    varve_component found = varve_lookup(world, rest);
    for (varve_component each = {0}; rest && !found.id && (each = varve_next_component(world, each)).id;) {
        const char *was = varve_describe(world, each)->was;
        found = was && strcmp(was, rest) == 0 ? each : found;
    }
    return found;
}

static bool is_clockwork(const char *name) {
    return strcmp(name, VARVE_CLOCK_NAME) == 0 || strcmp(name, VARVE_TIMERS_NAME) == 0 ||
           strcmp(name, VARVE_OFF_LIST_NAME) == 0;
}

bool varve_is_frame_state(const char *name) {
    return is_clockwork(name) || varve_after_prefix(name, VARVE_QUEUE_PREFIX);
}

const varve_type *varve_queued_type(const varve_world *world, const varve_type *queue) {
    const varve_component event =
        varve_lookup(world, varve_after_prefix(queue->desc.name, VARVE_QUEUE_PREFIX));
    return varve_queue_type(world, event) == queue ? varve_type_of(&world->storage, event) : NULL;
}

const varve_field *varve_queued_field(const varve_type *saved) {
    for (size_t i = 0; i < saved->desc.field_count; i++) {
        const varve_field *field = &saved->desc.fields[i];
        if (strcmp(field->name, "events") == 0 && field->kind == VARVE_LIST && field->count == 1 &&
            field->item_kind == VARVE_STRUCT) {
            return field;
        }
    }
    return NULL;
}

varve_status varve_register_library_type(varve_world *world, const char *name) {
    if (!varve_inherited_types_register(world, name) || !varve_id_types_register(world, name)) {
        return varve_last_error(world)->status;
    }
    if (varve_lookup(world, name).id) {
        return VARVE_OK;
    }
    if (is_clockwork(name)) {
        return strcmp(name, VARVE_OFF_LIST_NAME) == 0 ? varve_off_list_register(world)
                                                      : varve_clock_register(world);
    }
    const varve_component event = named_after(world, name, VARVE_QUEUE_PREFIX);
    const varve_component detached = named_after(world, name, VARVE_DETACHED_PREFIX);
    const bool failed = (event.id && !varve_queue_register(world, event)) ||
                        (detached.id && !varve_detached_register(world, detached).id) ||
                        (strcmp(name, VARVE_STACK_NAME) == 0 && !varve_stack_component(world).id);
    return failed ? varve_last_error(world)->status : VARVE_OK;
}
