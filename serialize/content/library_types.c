#include "serialize/content/library_types.h"

#include "core/frame/clock.h"
#include "core/frame/events.h"
#include "core/scene/detach.h"

#include <string.h>

static varve_component named_after(const varve_world *world, const char *name, const char *prefix) {
    const size_t length = strlen(prefix);
    return varve_lookup(world, strncmp(name, prefix, length) == 0 ? name + length : NULL);
}

varve_status varve_register_library_type(varve_world *world, const char *name) {
    if (varve_lookup(world, name).id) {
        return VARVE_OK;
    }
    if (strcmp(name, VARVE_CLOCK_NAME) == 0 || strcmp(name, VARVE_TIMERS_NAME) == 0) {
        return varve_clock_register(world);
    }
    const varve_component event = named_after(world, name, VARVE_QUEUE_PREFIX);
    const varve_component detached = named_after(world, name, VARVE_DETACHED_PREFIX);
    const bool failed = (event.id && !varve_queue_register(world, event)) ||
                        (detached.id && !varve_detached_register(world, detached).id) ||
                        (strcmp(name, VARVE_STACK_NAME) == 0 && !varve_stack_component(world).id);
    return failed ? varve_last_error(world)->status : VARVE_OK;
}
