#include "serialize/diff/filter.h"

#include "core/world/staging.h"
#include "serialize/diff/diff.h"
#include "storage/base/name_map.h"

/* ---- Checking names ---- */

/* Only a world can tell a misspelt name: a snapshot knows no more types than it has values of. */
static bool check_name(varve_host *host, const char *name, const varve_view *before,
                       const varve_view *after) {
    const varve_view *live = before->world ? before : after, *saved = before->world ? after : before;
    if (!live->world) {
        return true;
    }
    const varve_type *type = varve_storage_lookup(&live->world->storage, name);
    if ((type && !varve_type_is_local(type)) || varve_snapshot_mentions(saved->saved, name)) {
        return true;
    }
    varve_report(host, VARVE_ERR_ARGUMENT, "cannot limit a diff to '%s': %s", name,
                 type ? "it is a local component, which no snapshot holds"
                      : "no such component is registered in the world or held by the snapshot");
    return false;
}

bool varve_diff_filter_fill(varve_memory *memory, varve_diff_filter *filter, const varve_diff_desc *desc,
                            const varve_view *before, const varve_view *after) {
    if (varve_check_list(memory->host, desc->components, desc->component_count, "components") != VARVE_OK) {
        return false;
    }
    for (size_t i = 0; i < desc->component_count; i++) {
        const char *name = desc->components[i];
        if (!name || !name[0]) {
            varve_report(memory->host, VARVE_ERR_ARGUMENT, "cannot limit a diff: components[%zu] is %s", i,
                         name ? "empty" : "NULL");
            return false;
        }
        if (!check_name(memory->host, name, before, after) ||
            !varve_map_reserve(memory, &filter->names, 1, VARVE_DIFF_PURPOSE)) {
            return false;
        }
        varve_map_insert(&filter->names, varve_name_map_key(name), (void *)name);
    }
    return true;
}

void varve_diff_filter_discard(varve_memory *memory, varve_diff_filter *filter) {
    varve_map_discard(memory, &filter->names);
}

/* ---- Asking ---- */

bool varve_diff_filter_names(const varve_diff_filter *filter, const varve_type *type) {
    if (type->is_switch) {
        const char *switched = type->desc.name + sizeof VARVE_SWITCH_PREFIX - 1;
        return varve_name_map_find(&filter->names, switched) != NULL;
    }
    return varve_name_map_find_keyed(&filter->names, type->desc.name, type->name_hash) != NULL;
}

bool varve_diff_filter_passes_table(const varve_diff_filter *filter, const varve_archetype *archetype) {
    bool passes = !varve_diff_filter_limits(filter);
    for (uint32_t column = 1; !passes && column < archetype->layout.column_count; column++) {
        passes = varve_diff_filter_names(filter, archetype->types[column]);
    }
    return passes;
}
