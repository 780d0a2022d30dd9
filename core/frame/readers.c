#include "core/frame/readers.h"

const varve_reader *varve_reader_pause(const varve_queue *queue, const varve_reader *reader) {
    const varve_reader *end = (const varve_reader *)queue->readers.items + queue->readers.count;
    return reader + 1 < end && strncmp(reader[1].system, reader->system, sizeof reader->system) == 0
               ? reader + 1
               : NULL;
}

/* Removes or adds the entry after a reader's cursor. Only adding can fail. */
static varve_reader *splice_pause(varve_world *world, const varve_type *type, const char *system, bool adds) {
    const varve_reader *reader = varve_system_entry_find(world, type, system);
    varve_queue *queue = varve_state_write(world, type);
    const size_t place = (size_t)(reader - (const varve_reader *)queue->readers.items) + 1;
    return varve_state_splice(type, queue, 0, place, !adds, reader, adds)
               ? (varve_reader *)queue->readers.items + place
               : NULL;
}

static const varve_reader *find_pause(const varve_world *world, const varve_type *type, const char *system) {
    const varve_reader *reader = varve_system_entry_find(world, type, system);
    return reader ? varve_reader_pause(varve_state(world, type), reader) : NULL;
}

bool varve_reader_open(varve_world *world, varve_component event, const char *system, varve_unread *unread) {
    const varve_type *type = varve_queue_register(world, event);
    const varve_queue *queue = varve_state(world, type);
    if (!type || (!queue && !(queue = varve_state_write(world, type)))) {
        return false;
    }
    *unread = (varve_unread){.queue = type, .to = varve_queue_end(queue)};
    const varve_reader *reader = varve_system_entry_find(world, type, system);
    if (!reader && unread->to > 0) {
        varve_reader *added = varve_system_entry_write(world, type, system);
        if (!added) {
            return false;
        }
        added->cursor = queue->dropped;
        reader = added;
    }
    if (reader) {
        const varve_reader *pause = varve_reader_pause(queue, reader);
        unread->cursor = reader->cursor;
        unread->from = VARVE_MAX(reader->cursor, pause ? pause->cursor : 0);
    }
    return true;
}

void varve_reader_advance(varve_world *world, const char *system, const varve_unread *unread) {
    if (unread->cursor != unread->to) {
        varve_reader *reader = varve_system_entry_write(world, unread->queue, system);
        assert(reader); /* varve_reader_open made it, so this allocated nothing */
        reader->cursor = unread->to;
    }
    if (find_pause(world, unread->queue, system)) {
        splice_pause(world, unread->queue, system, false);
    }
}

bool varve_reader_decline(varve_world *world, varve_component event, const char *system, bool is_fixed) {
    varve_unread unread;
    if (!varve_reader_open(world, event, system, &unread)) {
        return false;
    }
    if (unread.to == 0) {
        return true;
    }
    /* The first declined turn passes over nothing, so a system that runs every other step misses no event. */
    if (!find_pause(world, unread.queue, system)) {
        if (!splice_pause(world, unread.queue, system, true)) {
            varve_report(varve_world_host(world), VARVE_ERR_MEMORY,
                         "out of memory for the state of system '%s'", system);
            return false;
        }
    } else if (is_fixed && unread.from != unread.to) {
        varve_reader *reader = varve_system_entry_write(world, unread.queue, system);
        reader[1].cursor = unread.to;
    }
    return true;
}

void varve_reader_resume(varve_world *world, varve_component event, const char *system) {
    const varve_type *type = varve_queue_type(world, event);
    if (find_pause(world, type, system)) {
        splice_pause(world, type, system, false);
    }
}

void varve_reader_erase(varve_world *world, const varve_type *queue_type, const char *system) {
    while (varve_system_entry_find(world, queue_type, system)) {
        varve_system_entry_erase(world, queue_type, system);
    }
}
