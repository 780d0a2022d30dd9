#include "serialize/content/notes.h"

#include "storage/base/arena.h"

#include <stdlib.h>

struct varve_notes {
    varve_memory memory;
    varve_arena arena;
    VARVE_VECTOR(varve_note) list;
    varve_entity *roots;
    size_t root_count;
    varve_entity *entities;
};

void varve_notes_clear_report(varve_file_report *report) {
    if (report) {
        *report = (varve_file_report){0};
    }
}

bool varve_notes_open(const varve_memory *memory, const varve_file_report *report, varve_notes **notes) {
    varve_memory own = {.allocator = memory->allocator, .host = memory->host};
    *notes = report ? varve_allocate(&own, 1, sizeof **notes, "a report") : NULL;
    if (*notes) {
        (*notes)->memory = own;
    }
    return *notes || !report;
}

static void release(varve_notes *notes) {
    varve_memory memory = notes->memory;
    varve_arena_discard(&memory, &notes->arena);
    VARVE_DISCARD(&memory, &notes->list);
    varve_release(&memory, notes, 1, sizeof *notes);
}

static bool copy_name(varve_notes *notes, const char **name) {
    const size_t size = strlen(*name) + 1;
    char *copy = varve_arena_take(&notes->memory, &notes->arena, size, 1, "a report");
    *name = copy ? memcpy(copy, *name, size) : NULL;
    return copy;
}

bool varve_notes_add(varve_notes *notes, varve_note note) {
    if (!notes) {
        return true;
    }
    const char *last = notes->list.count > 0 ? notes->list.items[notes->list.count - 1].component : NULL;
    if (last && strcmp(last, note.component) == 0) {
        note.component = last;
    } else if (!copy_name(notes, &note.component)) {
        return false;
    }
    if ((note.field && !copy_name(notes, &note.field)) ||
        !VARVE_RESERVE(&notes->memory, &notes->list, notes->list.count + 1, "a report")) {
        return false;
    }
    VARVE_APPEND(&notes->list, note);
    return true;
}

static varve_entity *take_handles(varve_notes *notes, size_t count) {
    return varve_arena_array(&notes->memory, &notes->arena, count, sizeof(varve_entity), sizeof(varve_entity),
                             "a report");
}

bool varve_notes_reserve_roots(varve_notes *notes, size_t count, varve_entity **roots) {
    *roots = NULL;
    if (!notes || count == 0) {
        return true;
    }
    notes->root_count = count;
    return (*roots = notes->roots = take_handles(notes, count)) != NULL;
}

bool varve_notes_reserve_entities(varve_notes *notes, size_t count, varve_entity **entities) {
    *entities = NULL;
    return !notes || count == 0 || (*entities = notes->entities = take_handles(notes, count)) != NULL;
}

static int compare_notes(const void *left, const void *right) {
    const varve_note *a = left, *b = right;
    const int by_component = strcmp(a->component, b->component);
    if (by_component != 0 || a->kind != b->kind) {
        return by_component != 0 ? by_component : (int)a->kind - (int)b->kind;
    }
    return strcmp(a->field ? a->field : "", b->field ? b->field : "");
}

static void sort_and_merge(varve_notes *notes) {
    varve_note *items = notes->list.items;
    if (notes->list.count < 2) {
        return;
    }
    qsort(items, notes->list.count, sizeof *items, compare_notes);
    size_t kept = 1;
    for (size_t i = 1; i < notes->list.count; i++) {
        if (compare_notes(&items[kept - 1], &items[i]) == 0) {
            items[kept - 1].count += items[i].count;
        } else {
            items[kept++] = items[i];
        }
    }
    notes->list.count = kept;
}

void varve_notes_close(varve_notes *notes, bool succeeded, size_t entity_count, varve_file_report *report) {
    if (notes && succeeded) {
        sort_and_merge(notes);
        notes->memory.host = NULL;
        *report = (varve_file_report){entity_count,      notes->roots, notes->root_count, notes->list.items,
                                      notes->list.count, notes,        notes->entities};
    } else if (notes) {
        release(notes);
    }
}

void varve_file_report_release(varve_file_report *report) {
    if (report && report->memory) {
        release(report->memory);
    }
    varve_notes_clear_report(report);
}

const char *varve_note_name(varve_note_kind kind) {
    static const char *const names[] = {
        [VARVE_NOTE_DROPPED] = "dropped",
        [VARVE_NOTE_UNKNOWN] = "unknown",
        [VARVE_NOTE_RENAMED] = "renamed",
        [VARVE_NOTE_MIGRATED] = "migrated",
        [VARVE_NOTE_FIELD_ADDED] = "field added",
        [VARVE_NOTE_FIELD_DROPPED] = "field dropped",
        [VARVE_NOTE_FIELD_RENAMED] = "field renamed",
        [VARVE_NOTE_FIELD_CONVERTED] = "field converted",
        [VARVE_NOTE_REFERENCES_NULLED] = "references nulled",
        [VARVE_NOTE_MEMBERS_DROPPED] = "undeclared members dropped",
        [VARVE_NOTE_SWITCHED_ON] = "switched on",
        [VARVE_NOTE_IDS_RENEWED] = "ids renewed",
        [VARVE_NOTE_NOT_INHERITED] = "not inherited",
        [VARVE_NOTE_ORDER_TIED] = "order tied",
    };
    return kind > 0 && (size_t)kind < VARVE_DETAIL_LENGTH(names) ? names[kind] : "no such note";
}
