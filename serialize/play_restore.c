#include "serialize/play_restore.h"

#include "core/scene/replace.h"

typedef struct request {
    const varve_snapshot *snapshot;
    uint32_t flags;
} request;

static const void *get(const void *user, varve_entity entity, const char *component_name) {
    return varve_snapshot_get(((const request *)user)->snapshot, entity, component_name);
}

static varve_status install(varve_world *world, const void *user, bool is_repeat) {
    const request *wanted = user;
    return varve_snapshot_restore(world, wanted->snapshot,
                                  is_repeat ? wanted->flags & VARVE_RESTORE_RETIRE : wanted->flags);
}

varve_status varve_restore_with_hooks(varve_world *world, const varve_snapshot *snapshot, uint32_t flags) {
    const request wanted = {snapshot, flags};
    return varve_scene_replace(varve_scene_of(world), &(varve_replacement){get, install, &wanted});
}
