/* External state. Its bytes are a list in a resource, so snapshots, checksums, diffs and files need no code
 * for it, and a state with no bytes has no resource.
 *
 * The state is the truth and its bytes may be behind, until something else writes the resource or replaces
 * the world's contents. The bytes are then the truth, and the state gets them before that call ends.
 *
 * A save goes to a spare list, which then changes places with the resource's. So one that fails changes
 * nothing, and only the pages that differ are marked as written. */
#include "core/frame/state.h"
#include "storage/types/owned.h"

#include <varve/external.h>

#include <stdio.h>

static const char purpose[] = "external state";

static const varve_field bytes_field = {
    .name = "bytes", .kind = VARVE_LIST, .size = sizeof(varve_list), .item_kind = VARVE_U8, .item_size = 1};

typedef struct external {
    varve_external_desc desc; /* its name lies in the type's */
    varve_type *type;         /* referenced; it may have been unregistered since */
    uint32_t build;           /* of the module that registered it; see setup.h */
    bool is_draft;            /* that module is still being loaded */
    bool has_refused;         /* its restore callback failed, so the bytes are still the truth */
    varve_list spare;

    /* When the state and its bytes were last compared. */
    uint64_t version; /* of the resource */
    uint64_t epoch;
    uint64_t change_count;
    bool were_equal;
} external;

typedef struct external_list {
    varve_attachment attachment;
    VARVE_VECTOR(external) states;
} external_list;

struct varve_external_writer {
    varve_world *world;
    external *state;
    varve_status status;
};

static varve_place list_place(const external *state, varve_list *list) {
    return varve_state_list(state->type, list, 0);
}

static void free_spare(external *state) {
    const varve_place spare = list_place(state, &state->spare);
    varve_place_release(&spare, &state->type->allocator);
}

static void release_state(varve_world *world, external *state) {
    free_spare(state);
    varve_type_release(&world->storage.memory, state->type);
}

static bool is_registered(const varve_world *world, const external *state) {
    return varve_type_of(&world->storage, (varve_component){state->type->id}) == state->type;
}

/* Drops the states of a build, and those whose types are unregistered. */
static void drop_states(varve_world *world, external_list *list, uint32_t build) {
    size_t kept = 0;
    for (size_t i = 0; i < list->states.count; i++) {
        external *state = &list->states.items[i];
        if (state->build == build || !is_registered(world, state)) {
            release_state(world, state);
        } else {
            list->states.items[kept++] = *state;
        }
    }
    list->states.count = kept;
}

static void compact(varve_attachment *attachment, varve_world *world) {
    external_list *list = (external_list *)attachment;
    drop_states(world, list, VARVE_NO_BUILD);
    for (size_t i = 0; i < list->states.count; i++) {
        free_spare(&list->states.items[i]);
    }
}

static void detach(varve_attachment *attachment, varve_world *world) {
    external_list *list = (external_list *)attachment;
    world->external = NULL;
    for (size_t i = 0; i < list->states.count; i++) {
        release_state(world, &list->states.items[i]);
    }
    VARVE_DISCARD(&world->storage.memory, &list->states);
    varve_release(&world->storage.memory, list, 1, sizeof *list);
}

static const varve_attachment_kind list_kind = {.detach = detach, .compact = compact};

static external_list *list_of(const varve_world *world) {
    return (external_list *)varve_world_attachment(world, &list_kind);
}

/* ---- What has changed ---- */

static bool is_active(const varve_world *world, const external *state) {
    return !state->is_draft && is_registered(world, state);
}

static uint64_t resource_version(const varve_world *world, const external *state) {
    assert(state->type->id < world->resources.count);
    return world->resources.items[state->type->id].version;
}

static uint64_t count_changes(varve_world *world, const external *state) {
    varve_host_enter(varve_world_host(world));
    const uint64_t count = state->desc.change_count ? state->desc.change_count(state->desc.user) : 0;
    varve_host_leave(varve_world_host(world));
    return count;
}

/* Whether the state is known not to have changed since it was the same as its bytes. */
static bool is_at_rest(varve_world *world, const external *state) {
    return state->were_equal && state->desc.change_count &&
           count_changes(world, state) == state->change_count;
}

static void note_compared(varve_world *world, external *state, bool are_equal) {
    state->version = resource_version(world, state);
    state->epoch = world->epoch;
    state->were_equal = are_equal;
    state->change_count = are_equal ? count_changes(world, state) : 0;
}

/* ---- Restoring ---- */

/* Returns what the callback did, and reports nothing. */
static varve_status hand_bytes(varve_world *world, external *state) {
    const varve_list *saved = varve_state(world, state->type);
    const size_t size = saved ? saved->count : 0;
    varve_host_enter(varve_world_host(world));
    const varve_status status = state->desc.restore(size > 0 ? saved->items : "", size, state->desc.user);
    varve_host_leave(varve_world_host(world));
    state->has_refused = status != VARVE_OK;
    note_compared(world, state, status == VARVE_OK);
    return status;
}

static varve_status restore_state(varve_world *world, external *state, bool keeps_unsaved) {
    const bool is_kept = keeps_unsaved && (state->desc.flags & VARVE_UNSAVED);
    if (state->version == resource_version(world, state) &&
        (state->epoch == world->epoch || is_kept || is_at_rest(world, state))) {
        state->epoch = world->epoch;
        return VARVE_OK;
    }
    const varve_status status = hand_bytes(world, state);
    return status == VARVE_OK ? VARVE_OK
                              : VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL,
                                           "external state '%s' is not restored: its callback gave %s",
                                           state->desc.name, varve_status_name(status));
}

static varve_status restore_all(varve_world *world, bool keeps_unsaved) {
    external_list *list = list_of(world);
    varve_status status = VARVE_OK;
    for (size_t i = 0; i < list->states.count; i++) {
        external *state = &list->states.items[i];
        if (is_active(world, state) && restore_state(world, state, keeps_unsaved) != VARVE_OK) {
            status = VARVE_ERR_PARTIAL;
        }
    }
    return status;
}

/* ---- Saving ---- */

varve_status varve_external_write(varve_external_writer *writer, const void *data, size_t size) {
    if (!writer || writer->status != VARVE_OK || size == 0) {
        return writer ? writer->status : VARVE_ERR_ARGUMENT;
    }
    external *state = writer->state;
    varve_list *spare = &state->spare;
    if (!data) {
        return writer->status = VARVE_FAIL(varve_world_host(writer->world), VARVE_ERR_ARGUMENT,
                                           "cannot save external state '%s': %zu bytes to write are NULL",
                                           state->desc.name, size);
    }
    if (size <= spare->capacity - spare->count) {
        memcpy((char *)spare->items + spare->count, data, size);
        spare->count += size;
        return VARVE_OK;
    }
    const varve_place place = list_place(state, spare);
    if (!varve_place_splice(&place, &state->type->allocator, spare->count, 0, data, size)) {
        writer->status = VARVE_FAIL(varve_world_host(writer->world), VARVE_ERR_MEMORY,
                                    "out of memory: could not save external state '%s'", state->desc.name);
    }
    return writer->status;
}

/* Marks each run of pages in which two lists of one length differ. It is no write of the system that asked.
 */
static void mark_differences(varve_world *world, const external *state, const varve_list *old) {
    const char *before = old->items, *after = state->spare.items;
    varve_range run = {.id = state->type->id, .list = 1};
    for (size_t offset = 0; offset < old->count; offset += VARVE_VALUE_PAGE) {
        const size_t size = VARVE_MIN(old->count - offset, VARVE_VALUE_PAGE);
        const bool differs = memcmp(before + offset, after + offset, size) != 0;
        if (differs) {
            run.offset = run.size > 0 ? run.offset : offset;
            run.size += size;
        }
        if (run.size > 0 && (!differs || offset + size == old->count)) {
            varve_dirty_write_resource_range(&world->storage.dirty,
                                             &varve_resource_stamp(world, run.id)->dirty, run);
            run.size = 0;
        }
    }
}

/* Makes the spare list the resource's. False after reporting. */
static bool publish(varve_world *world, external *state) {
    varve_list *saved = varve_state(world, state->type);
    if (state->spare.count == 0) {
        if (saved) {
            varve_resources_install(world, state->type, NULL);
        }
        return true;
    }
    if (!saved) {
        if (!(saved = varve_resource_allocate(world, state->type))) {
            return false;
        }
        *saved = (varve_list){0};
        varve_resources_install(world, state->type, saved);
    }
    if (saved->count == state->spare.count) {
        mark_differences(world, state, saved);
    } else {
        varve_resource_stamp(world, state->type->id);
        varve_resource_mark_dirty(world, state->type->id);
    }
    VARVE_EXCHANGE(varve_list, *saved, state->spare);
    if (state->spare.capacity == 0) {
        state->spare = (varve_list){0}; /* it was borrowed */
    }
    return true;
}

/* What a call gives for a callback's failure. To its caller, VARVE_ERR_PARTIAL would say that it took effect.
 */
static varve_status failure_for(varve_status status) {
    return varve_took_effect(status) ? VARVE_ERR_ARGUMENT : status;
}

static varve_status save_state(varve_world *world, external *state) {
    varve_external_writer writer = {world, state, VARVE_OK};
    state->spare.count = 0;
    varve_host_enter(varve_world_host(world));
    const varve_status status = state->desc.save(&writer, state->desc.user);
    varve_host_leave(varve_world_host(world));
    if (writer.status != VARVE_OK) {
        return writer.status;
    }
    if (status != VARVE_OK) {
        return VARVE_FAIL(varve_world_host(world), failure_for(status),
                          "cannot save external state '%s': its callback gave %s", state->desc.name,
                          varve_status_name(status));
    }
    if (!publish(world, state)) {
        return VARVE_ERR_MEMORY;
    }
    note_compared(world, state, true);
    return VARVE_OK;
}

static varve_status save_all(varve_world *world, varve_external_need need) {
    external_list *list = list_of(world);
    varve_status status = VARVE_OK;
    restore_all(world, false); /* the program may have written a resource in place */
    for (size_t i = 0; status == VARVE_OK && i < list->states.count; i++) {
        external *state = &list->states.items[i];
        if (!is_active(world, state) || is_at_rest(world, state)) {
            continue;
        }
        if (!state->has_refused) {
            status = save_state(world, state);
        } else if (need == VARVE_TO_READ) {
            status =
                VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISMATCH,
                           "external state '%s' is not restored, so it does not match the world: restore "
                           "or load again",
                           state->desc.name);
        }
    }
    return status;
}

/* ---- Registering ---- */

static void hand_over(varve_world *world, varve_build_pair builds) {
    external_list *list = list_of(world);
    drop_states(world, list, builds.leaving);
    for (size_t i = 0; i < list->states.count; i++) {
        external *state = &list->states.items[i];
        if (state->is_draft) {
            state->is_draft = false;
            note_compared(world, state, false);
            state->version -= varve_state(world, state->type) != NULL; /* so it gets the old build's bytes */
        }
    }
}

static const varve_external_hooks hooks = {save_all, restore_all, hand_over};

static varve_status check_desc(varve_world *world, const varve_external_desc *desc) {
    varve_host *host = varve_world_host(world);
    const varve_status status =
        varve_short_name_check(host, desc ? desc->name : NULL, "piece of external state");
    if (status != VARVE_OK || !desc) {
        return status;
    }
    if (!desc->save || !desc->restore) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "external state '%s' needs a %s callback", desc->name,
                          desc->save ? "restore" : "save");
    }
    return varve_world_check_flags(world, desc->flags, VARVE_UNSAVED | VARVE_UNHASHED, purpose);
}

/* NULL after reporting. */
static varve_type *register_type(varve_world *world, const varve_external_desc *desc) {
    char name[sizeof VARVE_EXTERNAL_PREFIX + sizeof(varve_short_name)];
    snprintf(name, sizeof name, VARVE_EXTERNAL_PREFIX "%s", desc->name);
    const uint32_t first_id = (uint32_t)world->storage.registry.count;
    const varve_component component =
        varve_register(world, &(varve_component_desc){.name = name,
                                                      .size = sizeof(varve_list),
                                                      .align = VARVE_ALIGNOF(varve_list),
                                                      .flags = desc->flags,
                                                      .fields = &bytes_field,
                                                      .field_count = 1});
    if (component.id && !varve_resources_extend(world, (size_t)component.id + 1)) {
        varve_world_forget_types(world, first_id);
        return NULL;
    }
    return varve_type_of(&world->storage, component);
}

/* The state that a new one of this type replaces, or NULL. That of a module's old build stays beside it. */
static external *find_state(external_list *list, const varve_type *type, const varve_setup *setup) {
    for (size_t i = 0; i < list->states.count; i++) {
        external *state = &list->states.items[i];
        if (state->type == type && !(setup && state->build == setup->builds.leaving)) {
            return state;
        }
    }
    return NULL;
}

static varve_status add_state(varve_world *world, external_list *list, external state,
                              const varve_setup *setup) {
    external *old = find_state(list, state.type, setup);
    if (old && setup && !old->is_draft) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_EXISTS,
                          "external state '%s' belongs to the host, or to another module", state.desc.name);
    }
    const bool is_owed = old ? old->has_refused || old->version != resource_version(world, old)
                             : varve_state(world, state.type) != NULL;
    note_compared(world, &state, false);
    const varve_status status = is_owed && !setup ? hand_bytes(world, &state) : VARVE_OK;
    if (status != VARVE_OK) {
        return VARVE_FAIL(varve_world_host(world), failure_for(status),
                          "cannot register external state '%s': its restore callback gave %s",
                          state.desc.name, varve_status_name(status));
    }
    state.type->references++;
    if (old) {
        release_state(world, old);
        *old = state;
    } else {
        VARVE_APPEND(&list->states, state);
    }
    return VARVE_OK;
}

/* NULL after reporting. */
static varve_type *register_state(varve_world *world, const varve_external_desc *desc,
                                  const varve_setup *setup) {
    external_list *list = varve_world_ensure_attachment(world, &list_kind, sizeof *list, purpose);
    if (!list) {
        return NULL;
    }
    world->external = &hooks;
    drop_states(world, list, VARVE_NO_BUILD);
    external state = {.desc = *desc, .build = setup ? setup->builds.arriving : 0, .is_draft = setup != NULL};
    if (!VARVE_RESERVE(&world->storage.memory, &list->states, list->states.count + 1, purpose) ||
        !(state.type = register_type(world, desc))) {
        return NULL;
    }
    state.desc.name = state.type->desc.name + strlen(VARVE_EXTERNAL_PREFIX);
    return add_state(world, list, state, setup) == VARVE_OK ? state.type : NULL;
}

varve_component varve_external_register(varve_world *world, const varve_external_desc *desc) {
    varve_setup *setup = varve_setup_pause(world);
    const varve_type *type = varve_world_begin_advising(world, "register external state", NULL) == VARVE_OK &&
                                     check_desc(world, desc) == VARVE_OK
                                 ? register_state(world, desc, setup)
                                 : NULL;
    varve_setup_resume(world, setup);
    return (varve_component){type ? type->id : 0};
}
