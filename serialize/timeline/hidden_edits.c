#include "serialize/timeline/hidden_edits.h"

#include "serialize/snapshot/site.h"
#include "serialize/snapshot/view.h"
#include "storage/types/compare.h"

typedef struct search {
    varve_world *world;
    const varve_snapshot *state;
    varve_tick since;
} search;

static bool may_hide_edits(const varve_type *type) {
    return type && !varve_type_is_local(type) && !(type->desc.flags & VARVE_UNHASHED) &&
           (type->desc.equal || !varve_type_is_comparable(type));
}

static bool is_unedited(const varve_type *type, uint32_t slot, void *user) {
    const search *work = user;
    varve_value_site site;
    if (!varve_type_has_hooks(type) || !varve_find_live_value(work->world, type->id, slot, &site) ||
        varve_site_written(&site) <= work->since || !may_hide_edits(site.live.type)) {
        return true;
    }
    const varve_node *box = varve_snapshot_box(work->state, site.live.type, slot);
    if (!box || !site.live.type->desc.equal) {
        return false;
    }
    varve_host_enter_value_hook(varve_world_host(work->world));
    const bool is_equal = varve_type_equal(site.live.type, site.live.data, varve_box_bytes(box));
    varve_host_leave_value_hook(varve_world_host(work->world));
    return is_equal;
}

bool varve_has_hidden_edits(varve_world *world, const varve_snapshot *state, varve_tick since) {
    bool has_such_types = false;
    for (size_t id = 0; !has_such_types && id < world->storage.registry.count; id++) {
        has_such_types = may_hide_edits(world->storage.registry.items[id].type);
    }
    const varve_view live = varve_view_of_world(world), saved = {state, NULL};
    return has_such_types &&
           !varve_views_each_unshared_value(&live, &saved, is_unedited, &(search){world, state, since});
}
