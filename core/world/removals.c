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

/* False if no log can be concerned with this entity's death. */
static bool may_hear_death(const varve_world *world, varve_entity entity) {
    assert(varve_is_alive(world, entity));
    const varve_storage *storage = &world->storage;
    return varve_removals_have_readers(&world->removals) &&
           (varve_filter_has_deaths(world->removals.filter.deaths,
                                    varve_table_at(storage, varve_world_locate(world, entity))) ||
            varve_sparse_count(storage, varve_slot(entity)) > 0);
}

/* Steps through the logs that hear of an entity's death: that of deaths, and those of its components. It
 * tries each log or each component, whichever are fewer. */
typedef struct hearers {
    const varve_world *world;
    const varve_table *table; /* NULL to try each log */
    size_t at;
    varve_sparse_walk sparse;
} hearers;

static hearers hearers_of(const varve_world *world, varve_entity entity) {
    const varve_table *table = varve_table_at(&world->storage, varve_world_locate(world, entity));
    return (hearers){.world = world,
                     .table = table->column_count < world->removals.list.count ? table : NULL,
                     .sparse = varve_sparse_walk_of(&world->storage, entity)};
}

static varve_removal_log *next_hearer(hearers *walk) {
    const varve_removal_logs *logs = &walk->world->removals;
    varve_removal_log *log = NULL;
    if (!walk->table) {
        while (walk->at < logs->list.count) {
            log = logs->list.items[walk->at++];
            if (log->component.id == 0 || varve_has(walk->world, walk->sparse.entity, log->component)) {
                return log;
            }
        }
        return NULL;
    }
    while (!log && walk->at < walk->table->column_count) {
        log = find_log(logs, walk->table->columns[walk->at++].id); /* the handles' column has id 0 */
    }
    while (!log && varve_sparse_walk_next(&walk->sparse)) {
        log = find_log(logs, walk->sparse.type->id);
    }
    return log;
}

bool varve_removals_expect(varve_world *world, uint32_t id, size_t count) {
    varve_removal_log *log = find_log(&world->removals, id);
    return !log || expect(world, log, count);
}

bool varve_removals_expect_death(varve_world *world, varve_entity entity) {
    if (!may_hear_death(world, entity)) {
        return true;
    }
    hearers walk = hearers_of(world, entity);
    for (varve_removal_log *log; (log = next_hearer(&walk));) {
        if (!expect(world, log, 1)) {
            return false;
        }
    }
    return true;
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

void varve_removals_record_death(varve_world *world, varve_entity entity) {
    if (!may_hear_death(world, entity)) {
        return;
    }
    hearers walk = hearers_of(world, entity);
    for (varve_removal_log *log; (log = next_hearer(&walk));) {
        record(log, entity);
    }
}

void varve_removals_record_all(varve_world *world) {
    for (varve_entity entity = 0;
         world->removals.list.count > 0 && (entity = varve_next_entity(world, entity));) {
        varve_removals_record_death(world, entity);
    }
}
