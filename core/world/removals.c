#include "core/world/world.h"
#include "storage/rows.h"

#include <assert.h>

static const char purpose[] = "a removal reader";

struct varve_removal_log {
    varve_component component;
    VARVE_VECTOR(varve_entity) entries;
    size_t expected;
    varve_removals *readers;
};

struct varve_removals {
    varve_world *world;
    varve_removal_log *log;
    size_t cursor; /* into the log's entries */
    varve_removals *next;
};

static varve_removal_log *find_log(const varve_removal_logs *logs, uint32_t id) {
    for (size_t i = 0; i < logs->count; i++) {
        if (logs->items[i]->component.id == id) {
            return logs->items[i];
        }
    }
    return NULL;
}

bool varve_removals_want(const varve_removal_logs *logs, uint32_t id) {
    return find_log(logs, id) != NULL;
}

/* ---- Readers ---- */

static varve_removal_log *open_log(varve_world *world, varve_component component) {
    varve_memory *memory = &world->storage.memory;
    varve_removal_log *log = find_log(&world->removals, component.id);
    if (!log && VARVE_RESERVE(memory, &world->removals, world->removals.count + 1, purpose) &&
        (log = varve_allocate(memory, 1, sizeof *log, purpose))) {
        log->component = component;
        world->removals.items[world->removals.count++] = log;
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
    *reader = (varve_removals){world, log, log->entries.count, log->readers};
    return log->readers = reader;
}

static void close_log(varve_world *world, varve_removal_log *log) {
    varve_removal_logs *logs = &world->removals;
    size_t at = 0;
    while (logs->items[at] != log) {
        at++;
    }
    logs->items[at] = logs->items[--logs->count];
    VARVE_DISCARD(&world->storage.memory, &log->entries);
    varve_release(&world->storage.memory, log, 1, sizeof *log);
}

void varve_removals_destroy(varve_removals *reader) {
    if (!reader) {
        return;
    }
    if (varve_world_host(reader->world)->parallel) {
        varve_report(varve_world_host(reader->world), VARVE_ERR_BUSY,
                     "cannot destroy a removal reader from inside a parallel system");
        return;
    }
    varve_removals **link = &reader->log->readers;
    while (*link != reader) {
        link = &(*link)->next;
    }
    *link = reader->next;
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
    while (world->removals.count > 0) {
        varve_removals_destroy(world->removals.items[0]->readers);
    }
    VARVE_DISCARD(&world->storage.memory, &world->removals);
}

/* ---- Making room ---- */

/* Drops what all have read, if that is at least half, so that each entry is moved only once on average. */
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
    log->expected += count;
    if (log->entries.count + log->expected > log->entries.capacity) {
        drop_read(log);
    }
    return VARVE_RESERVE(&world->storage.memory, &log->entries, log->entries.count + log->expected,
                         "the log of a removal reader");
}

static bool hears_death(const varve_world *world, const varve_removal_log *log, varve_entity entity) {
    return log->component.id == 0 || varve_has(world, entity, log->component);
}

bool varve_removals_expect(varve_world *world, uint32_t id, size_t count) {
    varve_removal_log *log = find_log(&world->removals, id);
    return !log || expect(world, log, count);
}

bool varve_removals_expect_death(varve_world *world, varve_entity entity) {
    bool reserved = true;
    for (size_t i = 0; reserved && i < world->removals.count; i++) {
        reserved = !hears_death(world, world->removals.items[i], entity) ||
                   expect(world, world->removals.items[i], 1);
    }
    return reserved;
}

bool varve_removals_expect_all(varve_world *world) {
    bool reserved = true;
    for (size_t i = 0; reserved && i < world->removals.count; i++) {
        varve_removal_log *log = world->removals.items[i];
        reserved = expect(world, log,
                          log->component.id ? varve_count(world, log->component) : varve_entity_count(world));
    }
    return reserved;
}

void varve_removals_release_reserved(varve_world *world) {
    for (size_t i = 0; i < world->removals.count; i++) {
        world->removals.items[i]->expected = 0;
    }
}

void varve_removals_compact(varve_world *world) {
    for (size_t i = 0; i < world->removals.count; i++) {
        varve_removal_log *log = world->removals.items[i];
        drop_read(log);
        if (log->entries.count == 0) {
            VARVE_DISCARD(&world->storage.memory, &log->entries);
        }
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
        varve_table_copy_entities(&world->storage, table, 0, log->entries.items + log->entries.count);
        log->entries.count += table->rows.count;
    }
}

void varve_removals_record_death(varve_world *world, varve_entity entity) {
    for (size_t i = 0; i < world->removals.count; i++) {
        if (hears_death(world, world->removals.items[i], entity)) {
            record(world->removals.items[i], entity);
        }
    }
}

void varve_removals_record_all(varve_world *world) {
    for (varve_entity entity = 0; world->removals.count > 0 && (entity = varve_next_entity(world, entity));) {
        varve_removals_record_death(world, entity);
    }
}
