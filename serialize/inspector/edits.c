/* The routes that edit the world, and undo that. All run in a poll.
 *
 * An undo stack restores the whole world, which suits an editor. In a running game it would also turn back
 * all that has happened since. So without a stack, each edit is logged as text and undone by itself. */
#include "serialize/inspector/inspection.h"

#include <stdio.h>

enum {
    MOST_EDITS = 256,
    LONGEST_OLD_VALUE = 1 << 20
};

static const char *const switch_words[] = {"off", "on"};

static void forget(varve_memory *memory, varve_edit_log *log, size_t index) {
    varve_field_edit *edit = &log->edits.items[index];
    varve_release(memory, edit->path, edit->size, 1);
    memmove(edit, edit + 1, (--log->edits.count - index) * sizeof *edit);
    log->done_count -= index < log->done_count;
}

static void forget_from(varve_memory *memory, varve_edit_log *log, size_t first) {
    while (log->edits.count > first) {
        forget(memory, log, log->edits.count - 1);
    }
}

void varve_edit_log_discard(varve_memory *memory, varve_edit_log *log) {
    forget_from(memory, log, 0);
    VARVE_DISCARD(memory, &log->edits);
}

static bool write_value(varve_exchange *exchange, const varve_field_edit *edit, const char *value) {
    varve_world *world = exchange->inspection->world;
    const varve_status status = edit->is_switch
                                    ? varve_toggle(world, edit->entity, varve_lookup(world, edit->path),
                                                   strcmp(value, switch_words[true]) == 0)
                                    : varve_field_parse(world, edit->entity, edit->path, value);
    return varve_took_effect(status) || varve_refuse_as_world(exchange);
}

static bool log_edit(varve_exchange *exchange, const varve_field_edit *edit) {
    varve_edit_log *log = &exchange->inspection->log;
    const size_t sizes[] = {strlen(edit->path) + 1, strlen(edit->values[0]) + 1, strlen(edit->values[1]) + 1};
    varve_field_edit kept = *edit;
    kept.size = sizes[0] + sizes[1] + sizes[2];
    if (!VARVE_RESERVE(exchange->memory, &log->edits, log->done_count + 1, "an edit") ||
        !(kept.path = varve_allocate(exchange->memory, kept.size, 1, "an edit"))) {
        return false;
    }
    memcpy(kept.path, edit->path, sizes[0]);
    kept.values[0] = memcpy(kept.path + sizes[0], edit->values[0], sizes[1]);
    kept.values[1] = memcpy(kept.values[0] + sizes[1], edit->values[1], sizes[2]);
    if (!write_value(exchange, edit, edit->values[1])) {
        varve_release(exchange->memory, kept.path, kept.size, 1);
        return false;
    }
    forget_from(exchange->memory, log, log->done_count);
    VARVE_APPEND(&log->edits, kept);
    if (++log->done_count > MOST_EDITS) {
        forget(exchange->memory, log, 0);
    }
    return true;
}

static bool commit_edit(varve_exchange *exchange, const varve_field_edit *edit) {
    varve_undo_stack *stack = exchange->inspection->desc.undo;
    /* What the game has changed gets a step of its own, so that undoing the edit keeps it. */
    if (varve_undo_has_edits(stack) && varve_undo_commit(stack, "Changes") != VARVE_OK) {
        return varve_refuse_as_world(exchange);
    }
    if (!write_value(exchange, edit, edit->values[1])) {
        return false;
    }
    if (varve_undo_commit(stack, edit->path) != VARVE_OK) {
        varve_refuse_as_world(exchange);
        write_value(exchange, edit, edit->values[0]);
        return false;
    }
    return true;
}

static bool make_edit(varve_exchange *exchange, const varve_field_edit *edit) {
    return exchange->inspection->desc.undo ? commit_edit(exchange, edit) : log_edit(exchange, edit);
}

/* NULL after refusing or reporting. */
static char *old_value(varve_exchange *exchange, const varve_field_edit *edit) {
    varve_world *world = exchange->inspection->world;
    varve_field_info info;
    size_t length;
    if (varve_field_describe(world, edit->entity, edit->path, &info) != VARVE_OK ||
        varve_field_format(world, edit->entity, edit->path, (char[1]){0}, 1, &length) != VARVE_OK) {
        varve_refuse_as_world(exchange);
        return NULL;
    }
    if (!info.data || length > LONGEST_OLD_VALUE) {
        varve_refuse(exchange, VARVE_HTTP_BAD_REQUEST, "an edit of '%s' could not be undone: %s", edit->path,
                     info.data ? "set a smaller part of it" : "set the list itself");
        return NULL;
    }
    char *text = varve_exchange_array(exchange, length + 1, 1);
    if (text) {
        varve_field_format(world, edit->entity, edit->path, text, length + 1, &length);
    }
    return text;
}

bool varve_poll_set(varve_exchange *exchange) {
    const char *component = varve_parameter(exchange, "component"),
               *field = varve_parameter(exchange, "field");
    const size_t size = strlen(component) + strlen(field) + 2;
    varve_field_edit edit = {.entity = VARVE_RESOURCES,
                             .path = varve_exchange_array(exchange, size, 1),
                             .values[1] = (char *)exchange->request->body};
    if (!edit.path || !varve_parameter_entity(exchange, "entity", &edit.entity)) {
        return false;
    }
    snprintf(edit.path, size, "%s%s%s", component, *field ? "." : "", field);
    edit.values[0] = old_value(exchange, &edit);
    return edit.values[0] && make_edit(exchange, &edit);
}

bool varve_poll_toggle(varve_exchange *exchange) {
    const varve_world *world = exchange->inspection->world;
    const char *body = exchange->request->body;
    varve_field_edit edit = {
        .path = (char *)varve_parameter(exchange, "component"), .values[1] = (char *)body, .is_switch = true};
    if (strcmp(body, switch_words[false]) != 0 && strcmp(body, switch_words[true]) != 0) {
        return varve_refuse(exchange, VARVE_HTTP_BAD_REQUEST, "send 'on' or 'off', not '%s'", body);
    }
    if (!varve_parameter_entity(exchange, "entity", &edit.entity)) {
        return false;
    }
    const varve_component component = varve_lookup(world, edit.path);
    if (component.id == 0) {
        return varve_refuse(exchange, VARVE_HTTP_NOT_FOUND, "there is no component '%s'", edit.path);
    }
    edit.values[0] = (char *)switch_words[varve_is_on(world, edit.entity, component)];
    return make_edit(exchange, &edit);
}

static bool travel(varve_exchange *exchange, bool is_redo) {
    varve_undo_stack *stack = exchange->inspection->desc.undo;
    if (stack) {
        return varve_took_effect((is_redo ? varve_redo : varve_undo)(stack, VARVE_RESTORE_NOTIFY)) ||
               varve_refuse_as_world(exchange);
    }
    varve_edit_log *log = &exchange->inspection->log;
    if (log->done_count == (is_redo ? log->edits.count : 0)) {
        return varve_refuse(exchange, VARVE_HTTP_NOT_FOUND, "there is no edit to %s",
                            is_redo ? "redo" : "undo");
    }
    const size_t index = log->done_count - !is_redo;
    const varve_field_edit *edit = &log->edits.items[index];
    if (write_value(exchange, edit, edit->values[is_redo])) {
        log->done_count = index + is_redo;
        return true;
    }
    if (exchange->status != VARVE_HTTP_UNAVAILABLE) { /* its field has gone, and it would bar the way */
        forget(exchange->memory, log, index);
    }
    return false;
}

bool varve_poll_undo(varve_exchange *exchange) {
    return travel(exchange, false);
}

bool varve_poll_redo(varve_exchange *exchange) {
    return travel(exchange, true);
}

void varve_write_undo_labels(varve_exchange *exchange) {
    const varve_undo_stack *stack = exchange->inspection->desc.undo;
    const varve_edit_log *log = &exchange->inspection->log;
    const size_t done = log->done_count;
    varve_reply_text(exchange->reply, "undo",
                     stack      ? varve_undo_label(stack)
                     : done > 0 ? log->edits.items[done - 1].path
                                : NULL);
    varve_reply_text(exchange->reply, "redo",
                     stack                     ? varve_redo_label(stack)
                     : done < log->edits.count ? log->edits.items[done].path
                                               : NULL);
}
