/* Diffs as text for people, one line to an entry. Values are in the notation that inspectors use. */
#include "serialize/diff/diff.h"
#include "storage/types/notation.h"

#include <stdio.h>

enum {
    SHOWN_BYTES = 16, /* of a value with no fields */
    USUAL_LINE = 512
};

static void append(varve_text *text, const char *letters) {
    varve_text_append(text, letters, strlen(letters));
}

/* In quotes only if it needs an escape. */
static void append_name(varve_text *text, const char *name) {
    const size_t length = strlen(name);
    varve_text measure = {0};
    varve_text_quote(&measure, name, length);
    if (measure.length == length + 2) {
        append(text, name);
    } else {
        varve_text_quote(text, name, length);
    }
}

/* 42 in its slot's first generation, and 42v3 in a later one. */
static void append_entity(varve_text *text, varve_entity entity) {
    char digits[sizeof "4294967295v4294967295"];
    if (varve_generation(entity)) {
        snprintf(digits, sizeof digits, "%" PRIu32 "v%" PRIu32, VARVE_ENTITY_PARTS(entity));
    } else {
        snprintf(digits, sizeof digits, "%" PRIu32, varve_slot(entity));
    }
    append(text, entity ? digits : "none");
}

static void append_bytes(varve_text *text, const void *value, size_t first, size_t end) {
    for (size_t i = first; i < end && i < first + SHOWN_BYTES; i++) {
        char digits[sizeof "<ff"];
        snprintf(digits, sizeof digits, "%c%02x", i == first ? '<' : ' ', ((const unsigned char *)value)[i]);
        append(text, digits);
    }
    append(text, end - first > SHOWN_BYTES ? " ...>" : ">");
}

static void append_field(varve_text *text, const varve_diff_entry *entry, const varve_diff_state *side) {
    const varve_place place = varve_diff_field_place(entry, side);
    varve_place_format(&place, text);
}

static void append_component(varve_text *text, const varve_diff_entry *entry, const void *value) {
    const varve_type *type = varve_diff_type(entry);
    append_name(text, type->desc.name);
    if (!varve_diff_compares(type)) {
        return;
    }
    if (type->shape.field_count > 0) {
        const varve_place place = varve_shape_place(&type->shape, value, 0);
        append(text, " ");
        varve_place_format(&place, text);
    } else if (!type->owns) {
        append(text, " ");
        append_bytes(text, value, 0, type->desc.size);
    }
}

/* From the first byte that differs to the last. */
static void append_changed_bytes(varve_text *text, const varve_diff_entry *entry) {
    const char *before = entry->before.field, *after = entry->after.field;
    size_t size = entry->field_size;
    const size_t first = varve_diff_trim_equal_bytes(before, after, &size), end = first + size;
    char range[64];
    snprintf(range, sizeof range, " bytes %zu..%zu ", entry->byte_offset + first,
             entry->byte_offset + end - 1);
    append(text, range);
    append_bytes(text, before, first, end);
    append(text, " -> ");
    append_bytes(text, after, first, end);
}

static void append_change(varve_text *text, const varve_diff_entry *entry) {
    const varve_type *type = varve_diff_type(entry);
    append_name(text, type->desc.name);
    if (type->desc.equal && !entry->field[0] &&
        varve_shape_equal(&type->shape, entry->before.field, entry->after.field)) {
        append(text, " changed"); /* in nothing that can be shown */
        return;
    }
    if (type->desc.field_count == 0) {
        append_changed_bytes(text, entry);
        return;
    }
    append(text, entry->field[0] ? "." : "");
    append_name(text, entry->field);
    append(text, " ");
    append_field(text, entry, &entry->before);
    append(text, " -> ");
    append_field(text, entry, &entry->after);
}

static void append_subject(varve_text *text, const varve_diff_entry *entry) {
    if (entry->entity) {
        append_entity(text, entry->entity);
        append(text, " ");
    } else if (entry->component) {
        append(text, "resource ");
    }
    if (entry->name) {
        varve_text_quote(text, entry->name, strlen(entry->name));
        append(text, " ");
    }
}

static void append_entry(varve_text *text, const varve_diff_entry *entry) {
    append_subject(text, entry);
    switch (entry->kind) {
    case VARVE_DIFF_CREATED:
        append(text, "created");
        break;
    case VARVE_DIFF_DESTROYED:
        append(text, "destroyed");
        break;
    case VARVE_DIFF_REPARENTED:
        append(text, "parent ");
        append_entity(text, entry->before.parent);
        append(text, " -> ");
        append_entity(text, entry->after.parent);
        break;
    case VARVE_DIFF_REORDERED:
        append(text, entry->after.previous ? "moved after " : "moved to the front of ");
        append_entity(text, entry->after.previous ? entry->after.previous : entry->after.parent);
        break;
    case VARVE_DIFF_ADDED:
        append(text, "added ");
        append_component(text, entry, entry->after.value);
        break;
    case VARVE_DIFF_REMOVED:
        append(text, "removed ");
        append_component(text, entry, entry->before.value);
        break;
    case VARVE_DIFF_CHANGED:
        append_change(text, entry);
        break;
    case VARVE_DIFF_ROW_ORDER:
        append(text, "is where its table's row order first differs");
        break;
    case VARVE_DIFF_FUTURE:
        append(text, "the handles to come differ");
        break;
    }
}

size_t varve_diff_format_line(const varve_diff_entry *entry, char *buffer, size_t capacity) {
    varve_text text = {buffer, buffer ? capacity : 0, 0};
    if (entry) {
        append_entry(&text, entry);
    }
    return varve_text_finish(&text);
}

size_t varve_diff_format_entry(const varve_diff *diff, size_t index, char *buffer, size_t capacity) {
    return varve_diff_format_line(varve_diff_at(diff, index), buffer, capacity);
}

size_t varve_diff_format(const varve_diff *diff, char *buffer, size_t capacity) {
    varve_text text = {buffer, buffer ? capacity : 0, 0};
    for (size_t i = 0; i < varve_diff_count(diff); i++) {
        append_entry(&text, varve_diff_at(diff, i));
        append(&text, "\n");
    }
    return varve_text_finish(&text);
}

varve_status varve_diff_print(const varve_diff *diff, void (*print)(const char *line, void *user),
                              void *user) {
    if (!diff || !print) {
        return VARVE_ERR_ARGUMENT;
    }
    varve_status status = VARVE_OK;
    varve_memory memory = {.allocator = diff->memory.allocator}; /* another thread may be printing it too */
    varve_hold(&diff->holds);
    for (size_t i = 0; i < diff->count; i++) {
        char usual[USUAL_LINE];
        const size_t size = varve_diff_format_entry(diff, i, usual, sizeof usual) + 1;
        char *longer = size > sizeof usual ? varve_allocate(&memory, size, 1, VARVE_DIFF_PURPOSE) : NULL;
        if (longer) {
            varve_diff_format_entry(diff, i, longer, size);
        } else if (size > sizeof usual) {
            status = VARVE_ERR_MEMORY;
        }
        print(longer ? longer : usual, user);
        varve_release(&memory, longer, size, 1);
    }
    varve_diff_let_go(diff);
    return status;
}
