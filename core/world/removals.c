#include "core/world/world.h"
#include "storage/rows.h"

static const char purpose[] = "a removal reader";

struct varve_removals {
    varve_world *world;
    varve_removal_log *log;
    size_t cursor; /* into the log's entries */
    varve_removals *previous;
    varve_removals *next;
};

static varve_removal_log *find_log(const varve_removal_logs *logs, uint32_t id) {
    return varve_map_next(&logs->by_id, id, &(size_t){0});
}

bool varve_removals_has_log(const varve_removal_logs *logs, uint32_t id) {
    return find_log(logs, id) != NULL;
}

static void note_interest(varve_removal_logs *logs, uint32_t id) {
    varve_watch_filter_add_deaths(&logs->filter, id);
    if (id != 0) {
        varve_watch_filter_add_component(&logs->filter, id);
    }
}

/* ---- Readers ---- */

static varve_removal_log *open_log(varve_world *world, varve_component component) {
    varve_memory *memory = &world->storage.memory;
    varve_removal_logs *logs = &world->removals;
    varve_removal_log *log = find_log(logs, component.id);
    if (!log && VARVE_RESERVE(memory, &logs->list, logs->list.count + 1, purpose) &&
        varve_map_reserve(memory, &logs->by_id, 1, purpose) &&
        (log = varve_allocate(memory, 1, sizeof *log, purpose))) {
        *log = (varve_removal_log){.component = component, .place = logs->list.count};
        VARVE_APPEND(&logs->list, log);
        varve_map_insert(&logs->by_id, component.id, log);
        note_interest(logs, component.id);
    }
    return log;
}

varve_removals *varve_removals_create(varve_world *world, varve_component component) {
    if (varve_world_begin(world, "create a removal reader") != VARVE_OK ||
        (component.id != 0 && varve_world_check_component(world, component) != VARVE_OK)) {
        return NULL;
    }
    varve_removals *reader = varve_allocate(&world->storage.memory, 1, sizeof *reader, purpose);
    varve_removal_log *log = reader ? open_log(world, component) : NULL;
    if (!log) {
        varve_release(&world->storage.memory, reader, 1, sizeof *reader);
        return NULL;
    }
    *reader = (varve_removals){world, log, log->entries.count, NULL, log->readers};
    if (log->readers) {
        log->readers->previous = reader;
    }
    return log->readers = reader;
}

static void close_log(varve_world *world, varve_removal_log *log) {
    varve_removal_logs *logs = &world->removals;
    assert(logs->list.items[log->place] == log);
    varve_removal_log *last = logs->list.items[--logs->list.count];
    logs->list.items[last->place = log->place] = last;
    varve_map_remove(&logs->by_id, log->component.id, log);
    if (log->expected > 0) { /* a callback is closing it */
        varve_removal_log **link = &logs->expecting;
        while (*link != log) {
            link = &(*link)->next_expecting;
        }
        *link = log->next_expecting;
    }
    if (varve_watch_filter_note_end(&logs->filter, logs->list.count)) {
        logs->filter = (varve_watch_filter){0};
        for (size_t i = 0; i < logs->list.count; i++) {
            note_interest(logs, logs->list.items[i]->component.id);
        }
    }
    VARVE_DISCARD(&world->storage.memory, &log->entries);
    varve_release(&world->storage.memory, log, 1, sizeof *log);
}

void varve_removals_destroy(varve_removals *reader) {
    if (!reader || varve_host_check_serial(varve_world_host(reader->world), "destroy a removal reader",
                                           NULL) != VARVE_OK) {
        return;
    }
    *(reader->previous ? &reader->previous->next : &reader->log->readers) = reader->next;
    if (reader->next) {
        reader->next->previous = reader->previous;
    }
    if (!reader->log->readers) {
        close_log(reader->world, reader->log);
    }
    varve_release(&reader->world->storage.memory, reader, 1, sizeof *reader);
}

varve_entity varve_removals_next(varve_removals *reader) {
    return reader && reader->cursor < reader->log->entries.count
               ? reader->log->entries.items[reader->cursor++]
               : 0;
}

void varve_removals_discard(varve_world *world) {
    while (world->removals.list.count > 0) {
        varve_removals_destroy(world->removals.list.items[0]->readers);
    }
    VARVE_DISCARD(&world->storage.memory, &world->removals.list);
    varve_map_discard(&world->storage.memory, &world->removals.by_id);
}

/* ---- Making room ---- */

/* Drops the entries that every reader has passed, once they are half the log. So an entry moves only once on
 * average. */
static void drop_read(varve_removal_log *log) {
    size_t read = log->entries.count;
    for (const varve_removals *reader = log->readers; reader; reader = reader->next) {
        read = VARVE_MIN(read, reader->cursor);
    }
    if (read == 0 || read < log->entries.count / 2) {
        return;
    }
    log->entries.count -= read;
    memmove(log->entries.items, log->entries.items + read, log->entries.count * sizeof(varve_entity));
    for (varve_removals *reader = log->readers; reader; reader = reader->next) {
        reader->cursor -= read;
    }
}

static bool expect(varve_world *world, varve_removal_log *log, size_t count) {
    if (log->expected == 0 && count > 0) {
        log->next_expecting = world->removals.expecting;
        world->removals.expecting = log;
    }
    log->expected += count;
    if (log->entries.count + log->expected > log->entries.capacity) {
        drop_read(log);
    }
    return VARVE_RESERVE(&world->storage.memory, &log->entries, log->entries.count + log->expected,
                         "the log of a removal reader");
}

/* Does something to a log, about one entity. False after reporting. */
typedef bool log_visitor(varve_world *world, varve_removal_log *log, varve_entity entity);

static VARVE_NEVER_INLINE bool visit_by_component(varve_world *world, varve_entity entity,
                                                  const varve_table *table, log_visitor *visit) {
    for (uint32_t i = 0; i < table->column_count; i++) {
        varve_removal_log *log = find_log(&world->removals, table->columns[i].id); /* the handles have id 0 */
        if (log && !visit(world, log, entity)) {
            return false;
        }
    }
    for (varve_sparse_walk walk = varve_sparse_walk_of(&world->storage, entity);
         varve_sparse_walk_next(&walk);) {
        varve_removal_log *log = find_log(&world->removals, walk.type->id);
        if (log && !visit(world, log, entity)) {
            return false;
        }
    }
    return true;
}

/* Visits the logs that hear of an entity's death: that of deaths, and those of its components. It tries each
 * log or each component, whichever are fewer. */
VARVE_ALWAYS_INLINE bool visit_hearers(varve_world *world, varve_entity entity, log_visitor *visit) {
    assert(varve_is_alive(world, entity));
    const varve_removal_logs *logs = &world->removals;
    if (!varve_removals_have_readers(logs)) {
        return true;
    }
    const varve_table *table = varve_entity_table(world, entity);
    if (!varve_filter_has_deaths(logs->filter.deaths, table) &&
        varve_sparse_count(&world->storage, varve_slot(entity)) == 0) {
        return true;
    }
    if (table->column_count < logs->list.count) {
        return visit_by_component(world, entity, table, visit);
    }
    for (size_t i = 0; i < logs->list.count; i++) {
        varve_removal_log *log = logs->list.items[i];
        if ((log->component.id == 0 || varve_has(world, entity, log->component)) &&
            !visit(world, log, entity)) {
            return false;
        }
    }
    return true;
}

static bool expect_one(varve_world *world, varve_removal_log *log, varve_entity entity) {
    (void)entity;
    return expect(world, log, 1);
}

bool varve_removals_expect(varve_world *world, uint32_t id, size_t count) {
    varve_removal_log *log = find_log(&world->removals, id);
    return !log || expect(world, log, count);
}

bool varve_removals_expect_death(varve_world *world, varve_entity entity) {
    return visit_hearers(world, entity, expect_one);
}

bool varve_removals_expect_all(varve_world *world) {
    bool reserved = true;
    for (size_t i = 0; reserved && i < world->removals.list.count; i++) {
        varve_removal_log *log = world->removals.list.items[i];
        reserved = expect(world, log,
                          log->component.id ? varve_storage_count(&world->storage, log->component)
                                            : varve_entity_count(world));
    }
    return reserved;
}

void varve_removals_compact(varve_world *world) {
    for (size_t i = 0; i < world->removals.list.count; i++) {
        varve_removal_log *log = world->removals.list.items[i];
        drop_read(log);
        if (log->entries.count == 0) {
            VARVE_DISCARD(&world->storage.memory, &log->entries);
        }
        VARVE_SHRINK(&world->storage.memory, &log->entries, log->entries.count);
    }
}

/* ---- Recording ---- */

static void record(varve_removal_log *log, varve_entity entity) {
    assert(log->entries.count < log->entries.capacity);
    log->entries.items[log->entries.count++] = entity;
}

void varve_removals_record(varve_world *world, uint32_t id, varve_entity entity) {
    varve_removal_log *log = find_log(&world->removals, id);
    if (log) {
        record(log, entity);
    }
}

void varve_removals_record_table(varve_world *world, uint32_t id, const varve_table *table) {
    varve_removal_log *log = find_log(&world->removals, id);
    if (log) {
        assert(log->entries.count + table->rows.count <= log->entries.capacity);
        varve_table_copy_entities(&world->storage, table, 0, log->entries.items + log->entries.count);
        log->entries.count += table->rows.count;
    }
}

static bool record_one(varve_world *world, varve_removal_log *log, varve_entity entity) {
    (void)world;
    record(log, entity);
    return true;
}

void varve_removals_record_death(varve_world *world, varve_entity entity) {
    visit_hearers(world, entity, record_one);
}

void varve_removals_record_all(varve_world *world) {
    for (varve_entity entity = 0;
         world->removals.list.count > 0 && (entity = varve_next_entity(world, entity));) {
        varve_removals_record_death(world, entity);
    }
}
