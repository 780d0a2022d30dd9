#include "core/scene/stack_hooks.h"

#include "core/world/commands.h"

typedef struct rule_entry {
    varve_component component;
    varve_stack_rules rules;
    uint32_t build;
} rule_entry;

typedef void listener_function(const varve_stack_change *change, void *user);

typedef struct stack_hooks {
    varve_attachment attachment;
    VARVE_VECTOR(rule_entry) rules;  /* by component id; zeros for a type that has none */
    VARVE_VECTOR(rule_entry) drafts; /* of a module that is being set up */
    varve_callback_list listeners;   /* on channel 0, by entity */
} stack_hooks;

static const char purpose[] = "the rules and listeners of stacks";

static void detach(varve_attachment *attachment, varve_world *world) {
    stack_hooks *hooks = (stack_hooks *)attachment;
    VARVE_DISCARD(&world->storage.memory, &hooks->rules);
    VARVE_DISCARD(&world->storage.memory, &hooks->drafts);
    varve_callback_list_discard(&world->storage.memory, &hooks->listeners);
    varve_release(&world->storage.memory, hooks, 1, sizeof *hooks);
}

static const varve_attachment_kind kind = {.detach = detach};

static stack_hooks *hooks_of(const varve_world *world) {
    return (stack_hooks *)varve_world_attachment(world, &kind);
}

/* NULL after reporting. */
static stack_hooks *open_hooks(varve_world *world) {
    return varve_commands_open_reactions(world)
               ? varve_world_ensure_attachment(world, &kind, sizeof(stack_hooks), purpose)
               : NULL;
}

varve_component varve_stack_find(const varve_world *world) {
    const varve_type *type = world ? varve_storage_lookup(&world->storage, VARVE_STACK_NAME) : NULL;
    /* A file, or the program, may have given the name to another layout. */
    const bool fits = type && type->desc.size == sizeof(varve_stack) &&
                      type->desc.align == VARVE_ALIGNOF(varve_stack) && type->shape.has_entities;
    return (varve_component){fits ? type->id : 0};
}

/* ---- Rules ---- */

static const varve_stack_rules *rules_of(const stack_hooks *hooks, varve_component component) {
    return component.id < hooks->rules.count ? &hooks->rules.items[component.id].rules : NULL;
}

/* A module's rules overrule no others until the module is loaded. */
static varve_status set_rules(varve_world *world, varve_component component, const varve_stack_rules *rules,
                              uint32_t build) {
    varve_status status = varve_world_begin(world, "set the rules of stacks");
    if (status != VARVE_OK || (status = varve_world_check_component(world, component)) != VARVE_OK) {
        return status;
    }
    if (!varve_is_a(world, component, varve_stack_find(world))) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "component '%s' can have no stack rules: it does not lie under '" VARVE_STACK_NAME
                          "'",
                          varve_describe(world, component)->name);
    }
    stack_hooks *hooks = open_hooks(world);
    varve_memory *memory = &world->storage.memory;
    if (!hooks || !VARVE_RESERVE(memory, &hooks->rules, (size_t)component.id + 1, purpose) ||
        (build != 0 && !VARVE_RESERVE(memory, &hooks->drafts, hooks->drafts.count + 1, purpose))) {
        return VARVE_ERR_MEMORY;
    }
    while (hooks->rules.count <= component.id) {
        VARVE_APPEND(&hooks->rules, (rule_entry){0});
    }
    const rule_entry entry = {component, rules ? *rules : (varve_stack_rules){0}, build};
    if (build == 0) {
        hooks->rules.items[component.id] = entry;
    } else {
        VARVE_APPEND(&hooks->drafts, entry);
    }
    return VARVE_OK;
}

varve_status varve_stack_set_rules(varve_world *world, varve_component component,
                                   const varve_stack_rules *rules) {
    varve_setup *setup = varve_setup_pause(world);
    const varve_status status = set_rules(world, component, rules, setup ? setup->builds.arriving : 0);
    varve_setup_resume(world, setup);
    return status;
}

/* The first of a stack's types to look for rules in; the rest are its bases. */
static varve_component first_ruled(const varve_world *world, const stack_hooks *hooks, varve_entity stack) {
    return hooks && hooks->rules.count > 0 ? varve_member_of(world, stack, varve_stack_find(world))
                                           : (varve_component){0};
}

varve_component varve_stack_refusing_type(const varve_world *world, varve_entity stack, varve_entity other) {
    const stack_hooks *hooks = hooks_of(world);
    varve_host *host = (varve_host *)&world->storage.host; /* only to mark it busy, which any thread may */
    varve_component type = first_ruled(world, hooks, stack);
    for (; type.id; type = varve_base_of(world, type)) {
        const varve_stack_rules *rules = rules_of(hooks, type);
        if (rules && rules->accepts) {
            varve_host_enter(host);
            const bool accepted = rules->accepts(world, stack, other, rules->user);
            varve_host_leave(host);
            if (!accepted) {
                break;
            }
        }
    }
    return type;
}

void varve_stack_tell_rules(varve_stack_transfer transfer) {
    varve_world *world = transfer.world;
    const stack_hooks *hooks = hooks_of(world);
    transfer.commands = world->reactions;
    for (varve_component type = first_ruled(world, hooks, transfer.target); type.id;
         type = varve_base_of(world, type)) {
        const varve_stack_rules *rules = rules_of(hooks, type);
        if (rules && rules->receive) {
            varve_host_enter(varve_world_host(world));
            rules->receive(&transfer, rules->user);
            varve_host_leave(varve_world_host(world));
        }
    }
}

/* ---- Listeners ---- */

static varve_status check_listener(varve_world *world, const varve_stack_listener_desc *desc) {
    varve_host *host = varve_world_host(world);
    if (varve_host_check_serial(host, "listen to stacks", NULL) != VARVE_OK) {
        return VARVE_ERR_BUSY;
    }
    if (!desc || !desc->callback) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "a stack listener needs a callback");
    }
    const stack_hooks *hooks = hooks_of(world);
    if (hooks && hooks->listeners.last_id == UINT32_MAX) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "this world has issued its last stack listener id");
    }
    return desc->entity ? varve_world_check_entity(world, desc->entity) : VARVE_OK;
}

varve_stack_listener varve_stack_listen(varve_world *world, const varve_stack_listener_desc *desc) {
    stack_hooks *hooks = world && check_listener(world, desc) == VARVE_OK ? open_hooks(world) : NULL;
    if (!hooks) {
        return (varve_stack_listener){0};
    }
    const varve_callback listener = {.function = (void (*)(void))desc->callback,
                                     .user = desc->user,
                                     .subject = desc->entity,
                                     .channels = 1,
                                     .build = varve_setup_build(world)};
    return (varve_stack_listener){
        varve_callback_list_add(&world->storage.memory, &hooks->listeners, listener, purpose)};
}

void varve_stack_unlisten(varve_world *world, varve_stack_listener listener) {
    if (!world ||
        varve_host_check_serial(varve_world_host(world), "end a stack listener", NULL) != VARVE_OK) {
        return;
    }
    stack_hooks *hooks = hooks_of(world);
    varve_callback *found = hooks ? varve_callback_list_find(&hooks->listeners, listener.id) : NULL;
    if (found) {
        varve_callback_list_end(&world->storage.memory, &hooks->listeners, found);
    }
}

void varve_stack_tell_listeners(varve_stack_change change) {
    stack_hooks *hooks = hooks_of(change.world);
    if (!hooks || (change.old_size == change.new_size && change.old_maximum == change.new_maximum)) {
        return;
    }
    change.commands = change.world->reactions;
    /* A listener can change no stack, so rounds do not nest. */
    varve_callback_list_gather(&hooks->listeners, 0, 0);
    varve_callback_list_gather(&hooks->listeners, 0, change.entity);
    varve_host_enter(varve_world_host(change.world));
    for (const varve_callback *due;
         (due = varve_callback_list_take(&change.world->storage.memory, &hooks->listeners));) {
        ((listener_function *)due->function)(&change, due->user);
    }
    varve_host_leave(varve_world_host(change.world));
}

/* ---- Modules ---- */

void varve_stack_hooks_reload(varve_world *world, varve_build_pair builds) {
    stack_hooks *hooks = hooks_of(world);
    if (!hooks) {
        return;
    }
    varve_callback_list_hand_over(&world->storage.memory, &hooks->listeners, builds);
    for (size_t id = 0; id < hooks->rules.count; id++) {
        if (hooks->rules.items[id].build == builds.leaving) {
            hooks->rules.items[id] = (rule_entry){0};
        }
    }
    for (size_t i = 0; i < hooks->drafts.count; i++) {
        const rule_entry *draft = &hooks->drafts.items[i];
        if (draft->build == builds.arriving) {
            hooks->rules.items[draft->component.id] = *draft;
        }
    }
    VARVE_DISCARD(&world->storage.memory, &hooks->drafts);
}
