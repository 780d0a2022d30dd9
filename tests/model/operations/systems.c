/* Changes made from inside systems. Each system lasts for one run, which leaves the simulation's clock alone.
 */
#include "tests/model/operations.h"

#include <string.h>

/* What a system is to do, and how that went. */
typedef struct errand {
    replica *replica;
    uint32_t call;
    varve_entity entity, other;
    offer value;
    bool moves; /* the value into the command buffer */
    void *old;
    varve_status status;
    size_t failures; /* that the sweep caused */
} errand;

static varve_component component_of(const errand *work) {
    return work->replica->ids[work->value.type];
}

/* Returns the status of the run. */
static varve_status run_once(errand *work, varve_system_desc desc) {
    varve_world *world = work->replica->world;
    desc.name = "errand";
    desc.user = work;
    CHECK_OK(world, varve_system_add(world, &desc));
    varve_clear_last_error(world);
    const varve_status status = desc.local && choose_one_in(work->replica->model, 2)
                                    ? varve_step_local(world, 0.25)
                                    : varve_run_system(world, desc.name, 0.25);
    CHECK_OK(world, varve_system_remove(world, desc.name));
    return status;
}

/* ---- Resources, from a parallel system ---- */

enum {
    SET,
    REPLACE,
    TAKE,
    REMOVE,
    RESOURCE_CALL_COUNT
};

static varve_status call_on_resource(const errand *work, varve_world *world, const void *data) {
    switch (work->call) {
    case SET:
        return varve_resource_set(world, component_of(work), data);
    case REPLACE:
        return varve_resource_replace(world, component_of(work), data, work->old);
    case TAKE:
        return varve_resource_take(world, component_of(work), work->old);
    default:
        return varve_resource_remove(world, component_of(work), work->old);
    }
}

static varve_verdict change_resource(varve_context *context) {
    errand *work = context->user;
    model *m = work->replica->model;
    any_value room;
    void *data = work->call <= REPLACE ? offer_make(m, work->value, &room) : NULL;
    do {
        if (m->scenario.sweeps) {
            counter_fail_from(&m->memory, work->failures + 1);
        }
        work->status = call_on_resource(work, context->world, data);
        counter_recover(&m->memory);
        work->failures += work->status == VARVE_ERR_MEMORY;
    } while (work->status == VARVE_ERR_MEMORY);
    if (work->status != VARVE_OK) {
        value_take_back(work->value.type, data, &m->tokens);
    }
    return VARVE_CONTINUE;
}

static void change_a_resource_in_a_parallel_system(model *m) {
    reference *state = &m->focus->reference;
    const uint32_t call = choose_below(m, RESOURCE_CALL_COUNT);
    const model_type type = choose_type(m, call != SET && state->resources ? state->resources : SIZED_TYPES);
    const offer value = choose_offer(m, type);
    const bool is_local = ONLY(type) & LOCAL_TYPES && choose_one_in(m, 2);
    const bool wants_old = call == TAKE || (call != SET && choose_one_in(m, 2));
    const varve_status expected = call == SET || resource_number(state, type) ? VARVE_OK : VARVE_ERR_MISSING;
    FOR_REPLICAS(r, m->focus) {
        any_value old;
        errand work = {.replica = r, .call = call, .value = value, .old = wants_old ? &old : NULL};
        const varve_status status = run_once(
            &work, (varve_system_desc){.run = change_resource, .writes = {r->ids[type]}, .local = is_local});
        CHECK_EQ(work.status, expected);
        CHECK_EQ(status, expected == VARVE_OK && work.failures == 0 ? VARVE_OK : VARVE_ERR_PARTIAL);
        if (wants_old && expected == VARVE_OK) {
            consume_value(r, 0, type, &old, resource_number(state, type));
        }
    }
    if (expected == VARVE_OK && call == REMOVE) {
        reference_remove_resource(state, type);
    } else if (expected == VARVE_OK) {
        reference_set_resource(state, type, call == TAKE ? type_initial_number(type) : value.number);
    }
}

/* ---- Local systems. The direct world's is exclusive and makes calls; the twin's records commands. ---- */

enum {
    SET_COMPONENT,
    REMOVE_COMPONENT,
    LOCAL_CALL_COUNT,
    SET_RESOURCE = LOCAL_CALL_COUNT,
    SPAWN,
    CREATE,
    CLONE,
    DESTROY,
    REPARENT,
    ADD_TO_ALL,
    DESTROY_ALL,
    CALL_COUNT
};

static varve_status status_of_making(varve_entity made) {
    return made ? VARVE_OK : VARVE_ERR_BUSY;
}

static varve_status make_call(const errand *work, varve_world *world, const void *data) {
    const varve_component component = component_of(work);
    switch (work->call) {
    case SET_COMPONENT:
        return varve_set(world, work->entity, component, data);
    case REMOVE_COMPONENT:
        return varve_remove(world, work->entity, component);
    case SET_RESOURCE:
        return varve_resource_set(world, component, data);
    case SPAWN:
        return status_of_making(varve_spawn(world, &(varve_value){component, data}, 1));
    case CREATE:
        return status_of_making(varve_create(world));
    case CLONE:
        return status_of_making(varve_clone(world, work->entity, 0));
    case DESTROY:
        return varve_destroy(world, work->entity);
    case REPARENT:
        return varve_set_parent(world, work->entity, work->other);
    case ADD_TO_ALL:
        return varve_add_all(world, work->replica->everything, component, data);
    default:
        return varve_destroy_all(world, work->replica->everything);
    }
}

static varve_status record_call(const errand *work, varve_commands *commands, void *data) {
    const varve_component component = component_of(work);
    switch (work->call) {
    case SET_COMPONENT:
        return work->moves ? varve_defer_set_moved(commands, work->entity, component, data)
                           : varve_defer_set(commands, work->entity, component, data);
    case REMOVE_COMPONENT:
        return varve_defer_remove(commands, work->entity, component);
    case SET_RESOURCE:
        return varve_defer_resource_set(commands, component, data);
    case SPAWN:
        return status_of_making(varve_defer_spawn(commands, &(varve_value){component, data}, 1));
    case CREATE:
        return status_of_making(varve_defer_create(commands));
    case CLONE:
        return status_of_making(varve_defer_clone(commands, work->entity, 0));
    case DESTROY:
        return varve_defer_destroy(commands, work->entity);
    case REPARENT:
        return varve_defer_set_parent(commands, work->entity, work->other);
    case ADD_TO_ALL:
        return varve_defer_add_all(commands, work->replica->everything, component, data);
    default:
        return varve_defer_destroy_all(commands, work->replica->everything);
    }
}

static varve_verdict run_locally(varve_context *context) {
    errand *work = context->user;
    model *m = work->replica->model;
    any_value room;
    const bool has_value = work->call == SET_COMPONENT || work->call == SET_RESOURCE || work->call == SPAWN;
    void *data = has_value ? offer_make(m, work->value, &room) : NULL;
    work->status = work->replica->commands ? record_call(work, context->commands, data)
                                           : make_call(work, context->world, data);
    if (work->status != VARVE_OK) {
        value_take_back(work->value.type, data, &m->tokens);
    }
    return VARVE_CONTINUE;
}

static varve_status run_local_system(errand *work) {
    return run_once(
        work, (varve_system_desc){.run = run_locally, .exclusive = !work->replica->commands, .local = true});
}

static void change_a_local_component_in_a_local_system(model *m) {
    reference *state = &m->focus->reference;
    const uint32_t call = choose_below(m, LOCAL_CALL_COUNT);
    const varve_entity entity = choose_entity(m);
    const offer value = choose_offer(m, choose_type(m, LOCAL_TYPES));
    const bool moves = ONLY(value.type) & MOVE_ONLY_TYPES && choose_one_in(m, 2);
    record *target = reference_find(state, entity);
    if (!target) {
        return;
    }
    FOR_REPLICAS(r, m->focus) {
        errand work = {.replica = r, .call = call, .entity = entity, .value = value, .moves = moves};
        CHECK_OK(r->world, run_local_system(&work));
        CHECK_EQ(work.status, VARVE_OK);
    }
    if (call == SET_COMPONENT) {
        reference_set(state, target, value.type, value.number);
    } else {
        reference_remove(state, target, value.type);
    }
}

/* Each call is refused by name, at once or when its command is applied, and the reference stays as it is. */
static void try_to_change_the_simulation_in_a_local_system(model *m) {
    const reference *state = &m->focus->reference;
    const uint32_t call = choose_below(m, CALL_COUNT);
    const varve_entity entity = choose_entity(m);
    const varve_entity other = choose_entity(m);
    const type_set types = SIMULATED_TYPES & (call == SET_RESOURCE ? SIZED_TYPES : ALL_TYPES) &
                           (call == ADD_TO_ALL ? ~MOVE_ONLY_TYPES : ALL_TYPES);
    const offer value = choose_offer(m, choose_type(m, types));
    if (!reference_find(state, entity) || !reference_find(state, other)) {
        return;
    }
    /* A command that would make a cycle is skipped before it can be refused. */
    if (call == REPARENT && reference_is_under(state, other, entity)) {
        return;
    }
    FOR_REPLICAS(r, m->focus) {
        errand work = {.replica = r, .call = call, .entity = entity, .other = other, .value = value};
        const varve_status status = run_local_system(&work);
        CHECK(r->commands ? status == VARVE_ERR_PARTIAL : work.status != VARVE_OK);
        CHECK(strstr(varve_last_error(r->world)->message, "local system") != NULL);
    }
}

const operation system_operations[] = {
    OPERATION(change_a_resource_in_a_parallel_system, 8, 0),
    OPERATION(change_a_local_component_in_a_local_system, 8, HARMLESS),
    OPERATION(try_to_change_the_simulation_in_a_local_system, 12, HARMLESS),
    {0},
};
