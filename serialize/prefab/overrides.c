/* Listing and pinning overrides, and selecting them for a call that reverts or applies them. */
#include "serialize/prefab/overrides.h"

#include "serialize/prefab/keys.h"
#include "serialize/prefab/update.h"

/* ---- Listing and pinning ---- */

static void hand_out(const varve_differences *found, varve_override *out, size_t capacity) {
    varve_linker *linker = found->linker;
    varve_prefabs *prefabs = varve_prefabs_of(linker->world);
    if (!varve_linker_check(linker, prefabs ? VARVE_OK : VARVE_ERR_MEMORY) || !prefabs) {
        return;
    }
    varve_arena_reset(&prefabs->paths);
    for (size_t i = 0; i < found->list.count && i < capacity; i++) {
        out[i] = found->list.items[i].override;
        const size_t size = strlen(out[i].path) + 1;
        char *path = varve_arena_take(&linker->world->storage.memory, &prefabs->paths, size, 1, "overrides");
        if (!varve_linker_check(linker, path ? VARVE_OK : VARVE_ERR_MEMORY) || !path) {
            return;
        }
        out[i].path = memcpy(path, out[i].path, size);
    }
}

varve_status varve_overrides_of(varve_world *world, varve_entity entity, const char *path,
                                varve_override *out, size_t capacity, size_t *count) {
    varve_linker linker;
    varve_status status = varve_check_output(world, out, capacity, count);
    if (status != VARVE_OK || (status = varve_linker_open(&linker, world, "list overrides")) != VARVE_OK ||
        (status = varve_host_check_serial(varve_world_host(world), "list overrides", NULL)) != VARVE_OK ||
        (status = varve_world_check_entity(world, entity)) != VARVE_OK) {
        return status;
    }
    varve_differences found = {.linker = &linker};
    if (varve_select_differences(&found, entity, path) && capacity > 0) {
        hand_out(&found, out, capacity);
    }
    status = varve_draft_close(&linker.draft);
    *count = status == VARVE_OK ? found.list.count : 0;
    return status;
}

static void refuse_outsider(varve_linker *linker, varve_entity entity) {
    VARVE_DRAFT_FAIL(&linker->draft, VARVE_ERR_MISSING,
                     VARVE_ENTITY_FORMAT " is no part of a linked instance", VARVE_ENTITY_PARTS(entity));
}

varve_status varve_pin_override(varve_world *world, varve_entity entity, const char *path) {
    varve_linker linker;
    varve_field_info field;
    varve_status status = varve_linker_begin(&linker, world, "pin an override");
    if (status != VARVE_OK || (status = varve_field_describe(world, entity, path, &field)) != VARVE_OK) {
        return status;
    }
    const varve_type *type = varve_type_of(&world->storage, field.component);
    const varve_outline *outline = varve_outline_of(&linker, type);
    const varve_part *part = varve_part_of(&linker, entity);
    if (!part) {
        refuse_outsider(&linker, entity);
    }
    for (size_t i = 0;
         part && varve_is_shared(&linker, type, part->root == entity) && i < outline->leaves.count; i++) {
        const varve_leaf *leaf = &outline->leaves.items[i];
        if (varve_path_is_within(leaf->path, path) || varve_path_is_within(path, leaf->path)) {
            varve_pin_leaf(&linker, entity, type, leaf);
        }
    }
    return varve_linker_end(&linker);
}

/* ---- What reverting and applying share ---- */

void varve_overrides_each(varve_differences *found, varve_override_kind kind,
                          varve_difference_handler *handle) {
    for (size_t i = 0; i < found->list.count; i++) {
        if (found->list.items[i].override.kind == kind) {
            handle(found, &found->list.items[i]);
        }
    }
}

/* Gives one side the other's component or leaf, or its lack of the component. */
static void copy_value(varve_crossing crossing, varve_entity to, varve_entity from,
                       const varve_difference *difference) {
    if (difference->leaf) {
        varve_copy_leaf(&crossing, to, from, difference->type, difference->leaf);
    } else if (!varve_shared_value(crossing.linker, from, difference->type)) {
        varve_remove_shared(crossing.linker, to, difference->type);
    } else if (!difference->type->is_switch || varve_can_gain(crossing.linker, to, difference->type)) {
        varve_copy_component(&crossing, to, from, difference->type);
    }
}

void varve_override_copy(varve_crossing crossing, varve_entity to, varve_entity from,
                         const varve_difference *difference) {
    varve_linker *linker = crossing.linker;
    const varve_sparse_set *off =
        varve_off_set_of(&linker->world->storage, (varve_component){difference->type->id});
    const bool is_new = !varve_shared_value(linker, to, difference->type);
    copy_value(crossing, to, from, difference);
    if (off && is_new && varve_shared_value(linker, to, difference->type)) {
        varve_copy_component(&crossing, to, from, off->type);
    }
}

bool varve_override_check_move(varve_linker *linker, varve_entity entity, varve_entity parent,
                               const char *why_missing) {
    if (!parent || varve_draft_contains(&linker->draft, entity, parent)) {
        varve_place_name place;
        VARVE_DRAFT_FAIL(&linker->draft, parent ? VARVE_ERR_CYCLE : VARVE_ERR_MISSING,
                         "cannot move %s: its new parent %s", varve_linker_place(linker, entity, place),
                         parent ? "lies under it" : why_missing);
    }
    return varve_linker_ok(linker);
}

varve_status varve_overrides_edit(varve_world *world, varve_entity entity, const char *path,
                                  const char *action, void (*edit)(varve_differences *found)) {
    varve_linker linker;
    varve_status status = varve_linker_begin(&linker, world, action);
    if (status != VARVE_OK || (status = varve_world_check_entity(world, entity)) != VARVE_OK) {
        return status;
    }
    varve_update_all(&linker);
    varve_differences found = {.linker = &linker};
    if (varve_select_differences(&found, entity, path)) {
        edit(&found);
    } else {
        refuse_outsider(&linker, entity);
    }
    return varve_linker_end(&linker);
}
