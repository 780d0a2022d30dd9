/* One system by itself: checking and copying its desc, and comparing its access with another's. */
#include "core/frame/system.h"

static size_t count_components(const varve_component *list, size_t capacity) {
    return varve_component_place(list, capacity, 0);
}

static size_t count_names(const char *const *names) {
    size_t count = 0;
    while (count < VARVE_MAX_SYSTEM_CONSTRAINTS && names[count]) {
        count++;
    }
    return count;
}

/* ---- Checking ---- */

static varve_status check_names(varve_host *host, const varve_system_desc *desc) {
    varve_status status = varve_short_name_check(host, desc->name, "system");
    status = status == VARVE_OK && desc->phase ? varve_short_name_check(host, desc->phase, "phase") : status;
    for (size_t i = 0; status == VARVE_OK && i < count_names(desc->after); i++) {
        status = varve_short_name_check(host, desc->after[i], "system in `after`");
    }
    for (size_t i = 0; status == VARVE_OK && i < count_names(desc->before); i++) {
        status = varve_short_name_check(host, desc->before[i], "system in `before`");
    }
    return status;
}

static varve_status check_list(varve_world *world, const varve_system_desc *desc, const varve_component *list,
                               size_t capacity, const char *member) {
    const size_t count = count_components(list, capacity);
    for (size_t i = 0; i < capacity; i++) {
        if (i < count ? !varve_describe(world, list[i]) : list[i].id != 0) {
            return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "system '%s' has %s in `%s`",
                              desc->name, i < count ? "an unknown component" : "the null component", member);
        }
    }
    return VARVE_OK;
}

/* An `each` system runs on many threads at once, so no call may touch what another writes. */
static varve_status check_each(varve_world *world, const varve_system_desc *desc) {
    varve_host *host = varve_world_host(world);
    if (desc->exclusive || desc->writes[0].id) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "system '%s' has `each`, so it cannot have `%s`: use `run`", desc->name,
                          desc->exclusive ? "exclusive" : "writes");
    }
    for (size_t i = 0; i < VARVE_MAX_TERMS && desc->query.terms[i].component.id; i++) {
        const varve_term term = desc->query.terms[i];
        if ((term.flags & VARVE_WRITE) &&
            varve_components_have(desc->reads, VARVE_MAX_SYSTEM_ACCESS, term.component.id)) {
            return VARVE_FAIL(
                host, VARVE_ERR_ARGUMENT,
                "system '%s' has `each` and writes '%s', so it cannot have that in `reads`: use `run`",
                desc->name, varve_describe(world, term.component)->name);
        }
    }
    const varve_component shared = varve_terms_write_inherited(&desc->query);
    if (varve_describe(world, shared)) {
        return VARVE_FAIL(
            host, VARVE_ERR_ARGUMENT,
            "system '%s' has `each` and writes '%s', so it cannot read that from another entity: use `run`",
            desc->name, varve_describe(world, shared)->name);
    }
    return VARVE_OK;
}

/* Refuses a component that a local system would change, unless that is local too. */
static varve_status check_local(varve_world *world, const varve_system_desc *desc, varve_component component,
                                const char *verb) {
    const varve_type *type = varve_type_of(&world->storage, component);
    const char *reason = type ? varve_why_not_local(type) : NULL;
    if (reason) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "system '%s' is local, so it cannot %s '%s', which %s", desc->name, verb,
                          type->desc.name, reason);
    }
    return VARVE_OK;
}

static varve_status check_local_access(varve_world *world, const varve_system_desc *desc) {
    varve_status status = VARVE_OK;
    for (size_t i = 0; status == VARVE_OK && i < VARVE_MAX_TERMS; i++) {
        const varve_term term = desc->query.terms[i];
        status = term.flags & VARVE_WRITE ? check_local(world, desc, term.component, "write") : VARVE_OK;
    }
    for (size_t i = 0; status == VARVE_OK && i < VARVE_MAX_SYSTEM_ACCESS; i++) {
        status = check_local(world, desc, desc->writes[i], "write");
    }
    for (size_t i = 0; status == VARVE_OK && i < VARVE_MAX_SYSTEM_EVENTS; i++) {
        status = check_local(world, desc, desc->sends[i], "send");
    }
    return status;
}

static varve_status check_desc(varve_world *world, const varve_system_desc *desc) {
    varve_host *host = varve_world_host(world);
    varve_status status = check_names(host, desc);
    if (status != VARVE_OK) {
        return status;
    }
    if (!desc->run == !desc->each) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "system '%s' needs either `run` or `each`", desc->name);
    }
    if (!varve_is_period(desc->interval)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "the interval of system '%s' must be 0, or " VARVE_PERIODS, desc->name);
    }
    if ((status = check_list(world, desc, desc->reads, VARVE_MAX_SYSTEM_ACCESS, "reads")) != VARVE_OK ||
        (status = check_list(world, desc, desc->writes, VARVE_MAX_SYSTEM_ACCESS, "writes")) != VARVE_OK ||
        (status = check_list(world, desc, desc->receives, VARVE_MAX_SYSTEM_EVENTS, "receives")) != VARVE_OK ||
        (status = check_list(world, desc, desc->sends, VARVE_MAX_SYSTEM_EVENTS, "sends")) != VARVE_OK) {
        return status;
    }
    uint32_t term_count;
    if ((status = varve_query_count_terms(host, &desc->query, &term_count)) != VARVE_OK ||
        (desc->local && (status = check_local_access(world, desc)) != VARVE_OK)) {
        return status;
    }
    return desc->each ? check_each(world, desc) : VARVE_OK;
}

/* ---- Making and ending ---- */

static void copy_desc(varve_system *system, const varve_system_desc *desc) {
    system->desc = *desc;
    system->desc.name = varve_short_name_assign(system->name, desc->name);
    system->desc.phase =
        varve_short_name_assign(system->phase, desc->phase ? desc->phase : VARVE_PHASE_UPDATE);
    system->after_count = count_names(desc->after);
    system->before_count = count_names(desc->before);
    for (size_t i = 0; i < VARVE_MAX_SYSTEM_CONSTRAINTS; i++) {
        system->desc.after[i] =
            i < system->after_count ? varve_short_name_assign(system->after[i], desc->after[i]) : NULL;
        system->desc.before[i] =
            i < system->before_count ? varve_short_name_assign(system->before[i], desc->before[i]) : NULL;
    }
    while (system->term_count < VARVE_MAX_TERMS && desc->query.terms[system->term_count].component.id) {
        system->term_count++;
    }
    system->read_count = count_components(desc->reads, VARVE_MAX_SYSTEM_ACCESS);
    system->write_count = count_components(desc->writes, VARVE_MAX_SYSTEM_ACCESS);
    system->receive_count = count_components(desc->receives, VARVE_MAX_SYSTEM_EVENTS);
    system->send_count = count_components(desc->sends, VARVE_MAX_SYSTEM_EVENTS);
}

/* False after reporting. */
static bool acquire_query_and_queues(varve_system *system) {
    varve_world *world = system->world;
    const varve_system_desc *desc = &system->desc;
    if ((system->term_count > 0 || desc->each) &&
        !(system->query = varve_query_create(world, &desc->query))) {
        return false;
    }
    if (!varve_inboxes_create(system)) {
        return false;
    }
    for (size_t i = 0; i < system->send_count; i++) {
        if (!varve_queue_register(world, desc->sends[i])) {
            return false;
        }
    }
    return (system->profile = varve_profile_ensure(world)) &&
           (system->zone = varve_profile_zone(system->profile, system->name));
}

static void add_access(varve_system *system, varve_component component, bool writes, bool is_confined) {
    const varve_storage *storage = &system->world->storage;
    const varve_component switched = varve_switched_by(storage, varve_type_of(storage, component));
    system->accesses[system->access_count++] =
        (varve_access){switched.id ? switched : component, writes, is_confined};
}

/* A VARVE_WITHOUT term reads nothing that a parallel system can change, unless it looks at a switch. */
static void list_accesses(varve_system *system) {
    const varve_query *query = system->query;
    for (size_t i = 0; i < system->term_count; i++) {
        const varve_term term = system->desc.query.terms[i];
        if (!(term.flags & VARVE_WITHOUT) || (query->toggled >> i & 1) ||
            varve_type_of(&system->world->storage, term.component)->is_switch) {
            add_access(system, term.component, term.flags & VARVE_WRITE, !(query->inherited >> i & 1));
        }
    }
    for (size_t i = 0; i < system->write_count; i++) {
        add_access(system, system->desc.writes[i], true, false);
    }
    for (size_t i = 0; i < system->read_count; i++) {
        add_access(system, system->desc.reads[i], false, false);
    }
}

varve_status varve_system_create(varve_world *world, const varve_system_desc *desc, varve_system **created) {
    desc = desc ? desc : &(const varve_system_desc){0};
    const varve_status status = check_desc(world, desc);
    if (status != VARVE_OK) {
        return status;
    }
    varve_system *system = varve_allocate(&world->storage.memory, 1, sizeof *system, "a system");
    if (!system || !varve_bookmark_open(&world->storage, &world->bookmarks, &system->bookmark)) {
        varve_release(&world->storage.memory, system, 1, sizeof *system);
        return VARVE_ERR_MEMORY;
    }
    system->world = world;
    copy_desc(system, desc);
    if (!acquire_query_and_queues(system)) {
        varve_system_destroy(system);
        return varve_last_error(world)->status;
    }
    list_accesses(system);
    *created = system;
    return VARVE_OK;
}

void varve_system_destroy(varve_system *system) {
    varve_memory *memory = &system->world->storage.memory;
    varve_system_discard_invocations(system);
    varve_bookmark_close(&system->world->bookmarks, system->bookmark);
    varve_query_destroy(system->query);
    varve_inboxes_destroy(system);
    varve_release(memory, system, 1, sizeof *system);
}

/* ---- Two systems ---- */

/* Whether the first query's tables have a component that the second's lack, so that they share no chunk.
 * Sparse, toggled and inherited terms never count: they may part the rows of one chunk, which share stamps.
 */
static bool excludes(const varve_query *query, const varve_query *other) {
    for (uint32_t terms = query ? query->table_required : 0; terms; terms &= terms - 1) {
        for (uint32_t excluded = other ? other->table_excluded : 0; excluded; excluded &= excluded - 1) {
            if (query->ids[varve_lowest_bit(terms)] == other->ids[varve_lowest_bit(excluded)]) {
                return true;
            }
        }
    }
    return false;
}

static bool touches(const varve_system *system, varve_component component, bool counting_confined) {
    for (size_t i = 0; i < system->access_count; i++) {
        const varve_access *access = &system->accesses[i];
        if (access->component.id == component.id && (counting_confined || !access->is_confined)) {
            return true;
        }
    }
    return false;
}

static varve_component written_and_touched(const varve_system *writer, const varve_system *other,
                                           bool may_meet) {
    for (size_t i = 0; i < writer->access_count; i++) {
        const varve_access *access = &writer->accesses[i];
        if (access->writes && touches(other, access->component, may_meet || !access->is_confined)) {
            return access->component;
        }
    }
    return (varve_component){0};
}

varve_component varve_systems_conflict(const varve_system *system, const varve_system *other) {
    assert(system->world == other->world);
    const bool may_meet = !excludes(system->query, other->query) && !excludes(other->query, system->query);
    const varve_component shared = written_and_touched(system, other, may_meet);
    return shared.id ? shared : written_and_touched(other, system, may_meet);
}

static bool has_name(const char *const *names, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(names[i], name) == 0) {
            return true;
        }
    }
    return false;
}

bool varve_system_precedes(const varve_system *first, const varve_system *second) {
    return has_name(first->desc.before, first->before_count, second->name) ||
           has_name(second->desc.after, second->after_count, first->name);
}
