#include "core/frame/inbox.h"

#include "core/frame/system.h"

/* ---- Making and ending ---- */

/* A type that is listed twice is read through its first inbox. */
static bool is_repeat(const varve_system *system, size_t place) {
    return varve_components_have(system->desc.receives, place, system->desc.receives[place].id);
}

static bool create_journal(varve_system *system, size_t place) {
    varve_world *world = system->world;
    const varve_component event = system->desc.receives[place];
    const varve_type *type = varve_type_of(&world->storage, event);
    if (varve_type_is_move_only(type)) {
        if (!varve_type_is_local(type)) {
            varve_report(
                varve_world_host(world), VARVE_ERR_ARGUMENT,
                "local system '%s' cannot keep copies of event '%s': give that a copy hook, or VARVE_LOCAL",
                system->name, type->desc.name);
        }
        return varve_type_is_local(type);
    }
    varve_journal *journal = varve_allocate(&world->storage.memory, 1, sizeof *journal, "a system");
    if (journal) {
        *journal = (varve_journal){.world = world, .event = event, .system = system->name};
    }
    return (system->inbox[place].journal = journal) != NULL;
}

bool varve_inboxes_create(varve_system *system) {
    for (size_t i = 0; i < system->receive_count; i++) {
        if (!varve_queue_register(system->world, system->desc.receives[i]) ||
            (system->desc.local && !create_journal(system, i))) {
            return false;
        }
    }
    return true;
}

void varve_inboxes_destroy(varve_system *system) {
    for (size_t i = 0; i < system->receive_count; i++) {
        if (system->inbox[i].journal) {
            varve_journal_discard(system->inbox[i].journal);
            varve_release(&system->world->storage.memory, system->inbox[i].journal, 1, sizeof(varve_journal));
        }
    }
}

void varve_inboxes_visit_journals(varve_system *system, void (*visit)(varve_journal *journal)) {
    for (size_t i = 0; i < system->receive_count; i++) {
        if (system->inbox[i].journal) {
            visit(system->inbox[i].journal);
        }
    }
}

void varve_inboxes_hand_over(varve_system *system, varve_system *successor) {
    const size_t count = successor ? successor->receive_count : 0;
    for (size_t i = 0; i < system->receive_count; i++) {
        const varve_component event = system->desc.receives[i];
        const size_t place = successor ? varve_component_place(successor->desc.receives, count, event.id) : 0;
        if (place == count) {
            /* A local system's name may be on a cursor that came in a snapshot, which is not its to remove.
             */
            const varve_type *queue = varve_queue_type(system->world, event);
            if (queue && (!system->desc.local || varve_type_is_local(queue))) {
                varve_reader_erase(system->world, queue, system->name);
            }
        } else if (system->inbox[i].journal && successor->inbox[place].journal && !is_repeat(system, i)) {
            VARVE_EXCHANGE(varve_journal *, system->inbox[i].journal, successor->inbox[place].journal);
            successor->inbox[place].journal->system = successor->name;
        }
    }
}

/* ---- Turns ---- */

static bool update_inbox(varve_system *system, size_t place, varve_journal_time now) {
    varve_inbox *inbox = &system->inbox[place];
    return inbox->journal
               ? varve_journal_update(inbox->journal, now)
               : varve_reader_open(system->world, system->desc.receives[place], system->name, &inbox->unread);
}

bool varve_inboxes_update(varve_system *system, varve_journal_time now) {
    bool updated = true;
    for (size_t i = 0; i < system->receive_count; i++) {
        updated &= update_inbox(system, i, now);
    }
    return updated;
}

bool varve_inboxes_hold(varve_system *system, varve_journal_time now, bool only_local) {
    bool updated = true;
    for (size_t i = 0; i < system->receive_count; i++) {
        const varve_type *queue = varve_queue_type(system->world, system->desc.receives[i]);
        const bool will_age =
            varve_state(system->world, queue) && (!only_local || varve_type_is_local(queue));
        /* A journal follows restores too, even those that leave no queue. */
        if (will_age || (queue && system->inbox[i].journal)) {
            updated &= update_inbox(system, i, now);
        }
    }
    return updated;
}

bool varve_inboxes_open(varve_system *system, varve_journal_time now) {
    bool opened = varve_inboxes_update(system, now);
    for (size_t i = 0; opened && i < system->receive_count; i++) {
        opened = !system->inbox[i].journal || varve_journal_fill_mail(system->inbox[i].journal);
    }
    return opened;
}

void varve_inboxes_mark_read(varve_system *system) {
    for (size_t i = 0; i < system->receive_count; i++) {
        if (system->inbox[i].journal) {
            varve_journal_deliver(system->inbox[i].journal);
        } else {
            varve_reader_advance(system->world, system->name, &system->inbox[i].unread);
        }
    }
}

void varve_inboxes_close(varve_system *system) {
    varve_inboxes_visit_journals(system, varve_journal_empty_mail);
}

bool varve_inboxes_decline(varve_system *system, bool is_fixed) {
    bool noted = true;
    for (size_t i = 0; i < system->receive_count; i++) {
        if (system->inbox[i].journal) {
            varve_journal_decline(system->inbox[i].journal);
        } else if (!is_repeat(system, i)) {
            noted &= varve_reader_decline(system->world, system->desc.receives[i], system->name, is_fixed);
        }
    }
    return noted;
}

void varve_inboxes_wait(varve_system *system, bool is_fixed) {
    for (size_t i = 0; i < system->receive_count; i++) {
        if (system->inbox[i].journal) {
            system->inbox[i].journal->was_declined = false;
        } else if (!is_fixed) {
            varve_reader_resume(system->world, system->desc.receives[i], system->name);
        }
    }
}

uint64_t varve_inboxes_backlog(const varve_system *system) {
    uint64_t count = 0;
    for (size_t i = 0; i < system->receive_count; i++) {
        const varve_inbox *inbox = &system->inbox[i];
        count += inbox->journal ? inbox->journal->live.count - inbox->journal->first_undelivered
                                : inbox->unread.to - VARVE_MIN(inbox->unread.from, inbox->unread.to);
    }
    return count;
}

/* ---- Reading ---- */

varve_events varve_inbox_received(const varve_system *system, size_t place) {
    const varve_inbox *inbox = &system->inbox[place];
    if (inbox->journal) {
        return varve_journal_received(inbox->journal);
    }
    /* An exclusive system may have closed the queue since its turn began. */
    const varve_type *queue = system->desc.exclusive
                                  ? varve_queue_type(system->world, system->desc.receives[place])
                                  : inbox->unread.queue;
    varve_events events = varve_queue_range(system->world, queue, inbox->unread.from, inbox->unread.to);
    events.missed += inbox->unread.from - inbox->unread.cursor;
    return events;
}

varve_events varve_inbox_withdrawn(const varve_system *system, size_t place) {
    const varve_journal *journal = system->inbox[place].journal;
    return journal ? varve_journal_withdrawn(journal) : (varve_events){0};
}
