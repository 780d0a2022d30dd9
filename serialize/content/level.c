#include "serialize/content/level.h"

#include "core/scene/behaviour.h"
#include "core/scene/scene.h"
#include "core/world/inherited_types.h"
#include "serialize/content/ids.h"
#include "serialize/content/library_types.h"
#include "serialize/content/unknown.h"
#include "storage/base/prefix.h"

bool varve_is_running_state(const char *name) {
    return varve_is_frame_state(name) || varve_has_prefix(name, VARVE_EXTERNAL_PREFIX) ||
           varve_has_prefix(name, VARVE_LIFE_PREFIX) || strcmp(name, VARVE_IN_SCENE_NAME) == 0;
}

static bool has_column(const varve_archetype *archetype, const char *name) {
    for (uint32_t column = 1; column < archetype->layout.column_count; column++) {
        if (strcmp(archetype->types[column]->desc.name, name) == 0) {
            return true;
        }
    }
    return false;
}

bool varve_is_inherited_column(const varve_archetype *archetype, uint32_t column) {
    const varve_type *type = archetype->types[column];
    for (uint32_t kind = 0; type->desc.size == 0 && kind < VARVE_INHERITED_KINDS; kind++) {
        const char *marker = varve_inherited_names[kind][1], *kept = varve_inherited_names[kind][2];
        if (type->id == kind + 1) {
            return has_column(archetype, marker) && !has_column(archetype, kept);
        }
        if (strcmp(type->desc.name, marker) == 0 || strcmp(type->desc.name, kept) == 0) {
            return true;
        }
    }
    return false;
}

static varve_status check_ids(const varve_content *content, const varve_workspace *space) {
    const varve_content_list *ids = varve_content_ids(content);
    const size_t count = ids ? ids->count : 0;
    const varve_numbered_id *sorted = varve_sort_ids(ids, space);
    if (!sorted) {
        return varve_workspace_status(space);
    }
    if (count < content->view.entity_count || (count > 0 && sorted->id == 0)) {
        return VARVE_FAIL(
            space->memory->host, VARVE_ERR_MISSING,
            "a level needs an id for every entity: save the world itself, or call varve_ensure_id "
            "before taking the snapshot");
    }
    for (size_t i = 1; i < count; i++) {
        if (sorted[i].id == sorted[i - 1].id) {
            return VARVE_FAIL(space->memory->host, VARVE_ERR_EXISTS, "two entities have the id %016" PRIx64,
                              sorted[i].id);
        }
    }
    return VARVE_OK;
}

/* A type that was made from a file has zeros for an initial value, unless that file was a level. */
static bool knows_initial(const varve_type *type) {
    return type->desc.initial ||
           (type->initial && !type->is_from_file && !varve_is_stand_in(type->desc.name));
}

/* A scene's root says whether it is simulating. */
static void stop_scene(const varve_content_column *column, size_t count, void *user) {
    (void)user;
    if (strcmp(column->type->name, VARVE_SCENE_ROOT_NAME) == 0 && !varve_content_type(column->type)->owns) {
        memset(varve_column_value(column, 0), 0, count * column->type->size);
    }
}

varve_status varve_level_finish(varve_content *content, const varve_catalogue *catalogue) {
    const varve_workspace space = varve_content_workspace(content);
    varve_status status = check_ids(content, &catalogue->space);
    for (size_t i = 0; status == VARVE_OK && i < catalogue->entries.count; i++) {
        const varve_catalogue_entry *entry = catalogue->entries.items[i];
        if (entry->saved && entry->saved->size > 0 && knows_initial(entry->type)) {
            status = varve_convert_initial(&space, varve_content_type(entry->saved),
                                           varve_content_open_initial(entry->saved), entry->type);
        }
    }
    varve_content_each_column(content, stop_scene, NULL);
    return status;
}
