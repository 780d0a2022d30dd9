/* The reasons to refuse a reload that are known before any value is converted. */
#include "core/frame/events.h"
#include "core/world/commands.h"
#include "serialize/module/reload.h"
#include "serialize/snapshot/snapshot.h"
#include "serialize/timeline/play.h"

static varve_status refuse(const varve_reload *reload, varve_status status, const varve_type *type,
                           const char *cause) {
    return VARVE_FAIL(varve_world_host(reload->world), status,
                      "cannot replace module '%s': component '%s' %s", reload->name, type->desc.name, cause);
}

/* ---- What others hold ---- */

/* Whether anything uses the lease besides this world's records of the type and its twins. */
static bool is_lent(const varve_reload *reload, const varve_lease *lease) {
    uint32_t records = 0;
    for (size_t i = 0; i < reload->retypes.count; i++) {
        records += reload->retypes.items[i].old->lease == lease;
    }
    return varve_atomic_load(&lease->holds.count) >= records;
}

static const char *find_holder(const varve_reload *reload, const varve_retype *retype) {
    const varve_type *old = retype->old;
    if (varve_type_has_hooks(old) && old->references > 1) {
        return "has values that need its hooks in a snapshot, history, undo stack or play session";
    }
    if (old->lease && is_lent(reload, old->lease)) {
        return "has lent its code to a diff, or to a world made like this one";
    }
    if (retype->is_dropped && varve_type_has_hooks(old) && retype->binding.value_count > 0) {
        return "would lose the hooks that its values need: remove them first";
    }
    if (retype->change == VARVE_TYPE_CONVERTED &&
        varve_commands_mention(reload->world, (varve_component){old->id})) {
        return "changes, and a command buffer has commands for it: apply or clear them first";
    }
    /* By name, since the snapshot may be from before an earlier reload. */
    const bool restores =
        retype->change != VARVE_TYPE_CONVERTED && old->desc.version == retype->next->desc.version;
    if (!restores && varve_snapshot_mentions(varve_play_edited(reload->world), old->desc.name)) {
        return "changes, so stopping play could not bring its edited values back: stop first";
    }
    return NULL;
}

/* ---- What cannot migrate ---- */

static bool is_opaque(const varve_component_desc *desc) {
    return desc->size > 0 && desc->field_count == 0;
}

static bool has_events(const varve_world *world, const varve_type *type) {
    const varve_queue *queue = varve_state(world, varve_queue_type(world, (varve_component){type->id}));
    return queue && queue->events.count > 0;
}

static const char *find_migration_obstacle(const varve_reload *reload, const varve_retype *retype) {
    const varve_component_desc *old = &retype->old->desc, *next = &retype->next->desc;
    if (old->base && next->base ? strcmp(old->base, next->base) != 0 : old->base != next->base) {
        return "cannot change its base";
    }
    /* A queue's flags follow from its event's. */
    if (retype->old->module != 0 && ((old->flags ^ next->flags) & (VARVE_LOCAL | VARVE_UNSAVED))) {
        return "cannot gain or lose VARVE_LOCAL or VARVE_UNSAVED";
    }
    /* Queries and systems that stay were planned for the old storage. */
    if (retype->old->module != 0 && ((old->flags ^ next->flags) & (VARVE_SPARSE | VARVE_TOGGLE))) {
        return "cannot gain or lose VARVE_SPARSE or VARVE_TOGGLE: a save and a load can change those";
    }
    if (retype->change != VARVE_TYPE_CONVERTED) {
        return NULL;
    }
    if ((is_opaque(old) || is_opaque(next)) && has_events(reload->world, retype->old)) {
        return "changes, and has no fields to migrate its pending events by";
    }
    if (retype->binding.value_count == 0 || next->size == 0 ||
        (next->version > old->version && next->migrate)) {
        return NULL;
    }
    if (is_opaque(old)) {
        return "changes, and has no fields to migrate by: raise its version and give it a migrate callback";
    }
    /* A field may be the very thing that the old value owns, and is about to destroy. What it owns
     * through adapters is copied by the conversion. */
    if (old->destroy && !next->copy && !(old->copy && retype->old->shape.is_adapted)) {
        return "changes, and its values cannot be copied: raise its version and give it a migrate callback";
    }
    return NULL;
}

/* A file would give these values to the new name, where a reload would strand them under the old. */
static varve_status check_rename(const varve_reload *reload, const varve_type *type) {
    for (size_t i = 0; type && type->desc.was && i < reload->retypes.count; i++) {
        const varve_retype *retype = &reload->retypes.items[i];
        if (retype->is_dropped && retype->binding.value_count > 0 &&
            strcmp(retype->old->desc.name, type->desc.was) == 0) {
            return refuse(reload, VARVE_ERR_MISMATCH, retype->old,
                          "has values, so it can be renamed only by saving and loading");
        }
    }
    return VARVE_OK;
}

varve_status varve_reload_check(varve_reload *reload) {
    const varve_storage *storage = &reload->world->storage;
    varve_status status = VARVE_OK;
    for (size_t id = reload->setup.first_new_id; status == VARVE_OK && id < storage->registry.count; id++) {
        status = check_rename(reload, storage->registry.items[id].type);
    }
    for (size_t i = 0; status == VARVE_OK && i < reload->retypes.count; i++) {
        const varve_retype *retype = &reload->retypes.items[i];
        const char *holder = find_holder(reload, retype),
                   *obstacle = holder ? NULL : find_migration_obstacle(reload, retype);
        if (holder || obstacle) {
            status = refuse(reload, holder ? VARVE_ERR_BUSY : VARVE_ERR_MISMATCH, retype->old,
                            holder ? holder : obstacle);
        }
    }
    return status;
}
