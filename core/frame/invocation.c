/* Invocations: calling a system, the calls that it makes through its context, and applying the results. */
#include "core/frame/system.h"

#include "core/world/toggle.h"

static const char purpose[] = "a system's counters";

typedef struct count {
    varve_short_name name;
    int64_t amount;
} count;

typedef struct outbox {
    varve_list events;
    varve_event_layout layout; /* of its block, which may outlast the event's type */
} outbox;

typedef struct invocation {
    varve_work work;
    varve_context context;
    uint32_t verdicts;
    varve_timing timing;
    varve_memory memory; /* counted apart from the world's, since it grows on a worker */
    outbox outboxes[VARVE_MAX_SYSTEM_EVENTS];
    VARVE_VECTOR(count) counts;
} invocation;

static invocation *invocation_at(const varve_system *system, size_t index) {
    assert(index < system->split.pieces.count);
    return (invocation *)(void *)system->split.pieces.items[index];
}

static invocation *invocation_of(varve_context *context) {
    return (invocation *)(void *)((char *)context - offsetof(invocation, context));
}

/* ---- Running ---- */

static void note_verdict(invocation *self, varve_verdict verdict) {
    if ((uint32_t)verdict & ~(uint32_t)(VARVE_DONE | VARVE_STOP)) {
        varve_host own = {0};
        varve_report(&own, VARVE_ERR_ARGUMENT, "it answered %d, which is no verdict", (int)verdict);
        self->work.error = self->work.error.status == VARVE_OK ? own.error : self->work.error;
    } else {
        self->verdicts |= (uint32_t)verdict;
    }
}

static void perform(varve_work *work, uint32_t worker) {
    invocation *self = (invocation *)(void *)work;
    const varve_system *system = work->owner;
    self->verdicts = 0;
    self->memory.allocator = work->world->storage.memory.allocator;
    self->memory.host = varve_world_host(work->world);
    self->context = system->context;
    self->context.commands = work->commands;
    self->context.scratch = &system->scratch[worker];
    self->context.worker = worker;

    self->timing = varve_timing_begin(system->profile, system->zone, worker);
    if (system->desc.run) {
        note_verdict(self, system->desc.run(&self->context));
    }
    for (size_t i = 0; i < work->run_count; i++) {
        varve_iter it = work->runs[i];
        note_verdict(self, system->desc.each(&self->context, &it));
    }
    varve_timing_end(system->profile, &self->timing);
}

/* A term declares only what goes through its iterator, with one exception: a flip goes by handle, so a term
 * that writes a toggled component covers that too. */
static bool is_declared(const varve_system *system, uint32_t id, bool writes, bool is_toggled) {
    for (size_t i = 0; is_toggled && i < system->access_count; i++) {
        if (system->accesses[i].component.id == id && system->accesses[i].writes) {
            return true;
        }
    }
    return varve_components_have(system->desc.writes, system->write_count, id) ||
           (!writes && varve_components_have(system->desc.reads, system->read_count, id));
}

static void audit(varve_work *work, const varve_query_head *query, uint32_t id, bool writes) {
    const varve_system *system = work->owner;
    const varve_type *type = varve_type_of(&work->world->storage, (varve_component){id});
    if (!type || system->desc.exclusive || (system->query && query == &system->query->head)) {
        return;
    }
    const bool is_toggled = type->desc.flags & VARVE_TOGGLE;
    /* A tag has nothing to read, unless it can be switched. */
    if ((writes || type->desc.size > 0 || is_toggled) && !is_declared(system, id, writes, is_toggled)) {
        varve_report(varve_world_host(work->world), VARVE_ERR_ARGUMENT,
                     "undeclared access: '%s' is not in its `%s`", type->desc.name,
                     writes ? "writes" : "reads");
    }
}

static bool owns_resource(const varve_work *work, varve_component component) {
    const varve_system *system = work->owner;
    return varve_components_have(system->desc.writes, system->write_count, component.id);
}

static const varve_work_kind invocation_kind = {sizeof(invocation), perform, audit, owns_resource};

varve_status varve_system_prepare_invocations(varve_system *system, uint32_t workers) {
    for (size_t i = 0; !system->desc.exclusive && i < system->access_count; i++) {
        const varve_access *access = &system->accesses[i];
        if (access->writes && !varve_toggle_reserve(system->world, access->component)) {
            return VARVE_ERR_MEMORY;
        }
    }
    /* The list of resources cannot grow while other threads read it. */
    for (size_t i = 0; i < system->write_count; i++) {
        const varve_component written = system->desc.writes[i];
        if (varve_describe(system->world, written) &&
            !varve_resources_extend(system->world, (size_t)written.id + 1)) {
            return VARVE_ERR_MEMORY;
        }
    }
    varve_iter it = varve_query_since(system->query, system->context.last_run);
    return varve_split_cut(system->world, &system->split, &invocation_kind, system,
                           system->desc.each ? &it : NULL, workers);
}

void varve_system_hold_sent_types(varve_system *system) {
    for (size_t i = 0; i < system->send_count; i++) {
        if ((system->sent[i] = varve_type_of(&system->world->storage, system->desc.sends[i]))) {
            system->sent[i]->references++;
        }
    }
}

static void release_sent_types(varve_system *system) {
    for (size_t i = 0; i < system->send_count; i++) {
        if (system->sent[i]) {
            varve_type_release(&system->world->storage.memory, system->sent[i]);
            system->sent[i] = NULL;
        }
    }
}

/* Call these around what a system does on the stepping thread: an exclusive run, and its commands. */
static void enter_own_code(const varve_system *system) {
    if (system->desc.local) {
        varve_host_enter_local_system(varve_world_host(system->world));
    }
}

static void leave_own_code(const varve_system *system) {
    if (system->desc.local) {
        varve_host_leave_local_system(varve_world_host(system->world));
    }
}

void varve_system_run_exclusive(varve_system *system) {
    assert(system->desc.exclusive && system->split.count == 1);
    enter_own_code(system);
    perform(system->split.pieces.items[0], 0);
    leave_own_code(system);
}

typedef struct condition_check {
    varve_work work;
    bool holds;
} condition_check;

static void check_condition(varve_work *work, uint32_t worker) {
    (void)worker;
    const varve_system *system = work->owner;
    ((condition_check *)(void *)work)->holds = system->desc.condition(work->world, system->desc.user);
}

bool varve_system_condition_holds(varve_system *system, varve_error *cause) {
    static const varve_work_kind condition_kind = {sizeof(condition_check), check_condition, audit, NULL};
    cause->status = VARVE_OK;
    if (!system->desc.condition) {
        return true;
    }
    condition_check check = {.work = {.kind = &condition_kind, .world = system->world, .owner = system}};
    varve_work_run(system->world, NULL, (varve_work *[]){&check.work}, 1);
    *cause = check.work.error;
    return check.holds;
}

/* ---- Through the context ---- */

void varve_context_fail(varve_context *context) {
    varve_error *error = &invocation_of(context)->work.error;
    *error = error->status == VARVE_OK ? *varve_last_error(context->world) : *error;
}

/* Finds an event type among those declared. */
static bool find_declared(const invocation *self, const varve_component *list, size_t length,
                          varve_component type, const char *member, size_t *place) {
    varve_world *world = self->work.world;
    *place = varve_component_place(list, length, type.id);
    if (varve_world_check_component(world, type) == VARVE_OK && *place == length) {
        varve_report(varve_world_host(world), VARVE_ERR_ARGUMENT, "undeclared event: '%s' is not in its `%s`",
                     varve_describe(world, type)->name, member);
    }
    return *place < length && varve_describe(world, type);
}

static varve_events read_inbox(varve_context *context, varve_component type,
                               varve_events (*read)(const varve_system *system, size_t place)) {
    if (!context) {
        return (varve_events){0};
    }
    const invocation *self = invocation_of(context);
    const varve_system *system = self->work.owner;
    size_t place;
    return find_declared(self, system->desc.receives, system->receive_count, type, "receives", &place)
               ? read(system, place)
               : (varve_events){0};
}

varve_events varve_context_receive(varve_context *context, varve_component type) {
    return read_inbox(context, type, varve_inbox_received);
}

varve_events varve_context_withdrawn(varve_context *context, varve_component type) {
    return read_inbox(context, type, varve_inbox_withdrawn);
}

varve_status varve_context_send(varve_context *context, varve_component type, const void *event) {
    if (!context) {
        return VARVE_ERR_ARGUMENT;
    }
    invocation *self = invocation_of(context);
    const varve_system *system = self->work.owner;
    size_t place;
    if (!find_declared(self, system->desc.sends, system->send_count, type, "sends", &place)) {
        return VARVE_ERR_ARGUMENT;
    }
    const varve_type *sent = system->sent[place];
    if (varve_check_placeholders(self->memory.host, self->work.commands, sent, event) != VARVE_OK ||
        varve_event_check_movable(system->world, self->memory.host, sent, event) != VARVE_OK) {
        return VARVE_ERR_ARGUMENT;
    }
    outbox *box = &self->outboxes[place];
    const varve_event_layout layout = varve_event_layout_of(sent);
    if (box->layout.size != layout.size || box->layout.align != layout.align) {
        varve_event_list_release(&box->layout, &box->events);
        box->layout = layout;
    }
    return varve_event_list_append(self->memory.host, sent, &box->events, event, 1);
}

varve_status varve_context_publish(varve_context *context, const char *counter, int64_t amount) {
    if (!context) {
        return VARVE_ERR_ARGUMENT;
    }
    invocation *self = invocation_of(context);
    for (size_t i = 0; counter && i < self->counts.count; i++) {
        count *known = &self->counts.items[i];
        if (strcmp(known->name, counter) == 0) {
            known->amount = varve_counter_sum(known->amount, amount);
            return VARVE_OK;
        }
    }
    const varve_status status = varve_short_name_check(self->memory.host, counter, "counter");
    if (status != VARVE_OK || !VARVE_RESERVE(&self->memory, &self->counts, self->counts.count + 1, purpose)) {
        return status != VARVE_OK ? status : VARVE_ERR_MEMORY;
    }
    count *added = &self->counts.items[self->counts.count++];
    varve_short_name_assign(added->name, counter);
    added->amount = amount;
    return VARVE_OK;
}

/* ---- Applying the results ---- */

static varve_entity resolve(varve_entity entity, void *commands) {
    return varve_commands_resolve(commands, entity);
}

static bool post_events(const varve_system *system, invocation *self, size_t place) {
    const varve_type *sent = system->sent[place];
    varve_list *events = &self->outboxes[place].events;
    if (events->count == 0) {
        return true;
    }
    if (sent->shape.has_entities) {
        varve_shape_remap(&sent->shape, events->items, events->count, resolve, self->work.commands);
    }
    return varve_queue_take(system->world, system->desc.sends[place], sent, events) == VARVE_OK;
}

/* If the call failed, keeps the world's last error as the cause, unless there is an earlier one. */
static void note_outcome(const varve_system *system, bool succeeded, varve_error *cause) {
    if (!succeeded && cause->status == VARVE_OK) {
        *cause = *varve_last_error(system->world);
    }
}

uint32_t varve_system_apply_results(varve_system *system, varve_error *cause) {
    assert(!varve_host_is_busy(varve_world_host(system->world)));
    /* Apply all commands before any event, so that the order of observers' events does not depend on the
     * split. */
    enter_own_code(system);
    varve_split_apply(&system->split, cause);
    leave_own_code(system);
    const varve_error *on_worker = varve_split_error(&system->split);
    *cause = on_worker ? *on_worker : *cause;

    uint32_t verdicts = 0;
    for (size_t i = 0; i < system->split.count; i++) {
        invocation *self = invocation_at(system, i);
        for (size_t place = 0; place < system->send_count; place++) {
            note_outcome(system, post_events(system, self, place), cause);
        }
        for (size_t at = 0; at < self->counts.count; at++) {
            const count *counted = &self->counts.items[at];
            note_outcome(system,
                         varve_profile_count(system->world, counted->name, counted->amount) == VARVE_OK,
                         cause);
        }
        self->counts.count = 0;
        note_outcome(system, varve_profile_record(system->profile, &self->timing), cause);
        verdicts |= self->verdicts;
    }
    release_sent_types(system);
    system->split.count = 0;
    return verdicts;
}

void varve_system_discard_invocations(varve_system *system) {
    for (size_t i = 0; i < system->split.pieces.count; i++) {
        invocation *self = invocation_at(system, i);
        for (size_t place = 0; place < system->send_count; place++) {
            varve_event_list_release(&self->outboxes[place].layout, &self->outboxes[place].events);
        }
        VARVE_DISCARD(&self->memory, &self->counts);
    }
    varve_split_discard(system->world, &system->split);
}
