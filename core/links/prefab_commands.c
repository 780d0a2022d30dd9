/* Deferred forms of the calls of prefab.h. */
#include "core/world/commands.h"

/* ---- Copying a subtree ---- */

static varve_status instantiate(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    return varve_instantiate_many(world, request->entity, request->relative, 1, &outcome->made);
}

static varve_status clone_subtree(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    return varve_clone_many(world, request->entity, request->relative, 1, &outcome->made);
}

static varve_entity defer_copy(varve_commands *commands, varve_request_apply *apply, const char *action,
                               varve_entity source, varve_entity parent) {
    if (commands && !source) {
        varve_report(&commands->host, VARVE_ERR_ARGUMENT, "cannot %s the null entity", action);
        return 0;
    }
    return varve_defer_creation(
        commands,
        &(varve_request){.apply = apply, .entity = source, .needs_entity = true, .relative = parent});
}

varve_entity varve_defer_instantiate(varve_commands *commands, varve_entity prefab, varve_entity parent) {
    return defer_copy(commands, instantiate, "instantiate", prefab, parent);
}

varve_entity varve_defer_clone(varve_commands *commands, varve_entity source, varve_entity parent) {
    return defer_copy(commands, clone_subtree, "clone", source, parent);
}

/* ---- Tagging a subtree ---- */

static varve_status set_prefab(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    (void)outcome;
    return varve_set_prefab(world, request->entity, *(const bool *)request->data);
}

static varve_status set_enabled(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    (void)outcome;
    return varve_set_enabled(world, request->entity, *(const bool *)request->data);
}

static varve_status set_prefab_root(varve_world *world, const varve_request *request,
                                    varve_outcome *outcome) {
    (void)outcome;
    return varve_set_prefab_root(world, request->entity, *(const bool *)request->data);
}

static varve_status set_active(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    (void)outcome;
    return varve_set_active(world, request->entity, *(const bool *)request->data);
}

static varve_status defer_tag(varve_commands *commands, varve_request_apply *apply, varve_entity root,
                              bool flag) {
    return varve_defer_request(
        commands,
        &(varve_request){
            .apply = apply, .entity = root, .needs_entity = true, .data = &flag, .data_size = sizeof flag});
}

varve_status varve_defer_set_prefab(varve_commands *commands, varve_entity root, bool is_prefab) {
    return defer_tag(commands, set_prefab, root, is_prefab);
}

varve_status varve_defer_set_enabled(varve_commands *commands, varve_entity root, bool is_enabled) {
    return defer_tag(commands, set_enabled, root, is_enabled);
}

varve_status varve_defer_set_prefab_root(varve_commands *commands, varve_entity entity, bool is_root) {
    return defer_tag(commands, set_prefab_root, entity, is_root);
}

varve_status varve_defer_set_active(varve_commands *commands, varve_entity entity, bool is_active) {
    return defer_tag(commands, set_active, entity, is_active);
}
