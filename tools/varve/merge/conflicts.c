/* Words for conflicts: a line for people, or an object for --json. */
#include "tools/varve/merge/merger.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

enum {
    LONGEST_VALUE = 72, /* bytes */
    LONGEST_MESSAGE = 16384
};

void focus(merger *m, const entity *subject, const char *key) {
    m->subject = subject;
    m->place.length = 0;
    text_add(&m->place, key ? key : "");
}

size_t focus_part(merger *m, const node *whole, size_t index) {
    const size_t length = m->place.length;
    if (whole->kind == NODE_STRUCT) {
        text_print(&m->place, ".%s", whole->parts[index].key);
    } else {
        text_print(&m->place, "[%zu]", index);
    }
    return length;
}

/* An entity goes by the path that it had in the base, since the sides may disagree on it. */
static void add_path(text *out, const merger *m, const entity *each) {
    const side which = is_in(each, BASE) ? BASE : is_in(each, OURS) ? OURS : THEIRS;
    document_add_path(out, &m->versions[which].file, each->in[which].number);
}

const char *spell_entity(merger *m, const entity *each) {
    if (each == m->top) {
        return "the roots";
    }
    text out = {0};
    text_add(&out, "@");
    add_path(&out, m, each);
    return pool_keep(&m->memory, &out);
}

const char *spell_value(merger *m, const node *shown) {
    if (shown->kind == NODE_REFERENCE) {
        return spell_entity(m, referenced_entity(m, shown));
    }
    if (shown->kind <= NODE_UNKNOWN) {
        return "its default";
    }
    text out = {0};
    node_print(&out, shown);
    if (out.length > LONGEST_VALUE) {
        out.length = text_fitting(out.letters, out.length, LONGEST_VALUE);
        text_add(&out, "...");
    }
    return pool_keep(&m->memory, &out);
}

static void add_line(text *out, const merger *m, const char *kind, const char *message) {
    if (!m->subject && strcmp(kind, "type") == 0) {
        text_add(out, "conflict: type");
    } else if (!m->subject || m->subject == m->top) {
        text_add(out, m->subject && m->place.length > 0 ? "conflict: resource" : "conflict: file");
    } else {
        text_add(out, "conflict: ");
        add_path(out, m, m->subject);
        text_print(out, " (%016" PRIx64 ")", m->subject->id);
    }
    text_add(out, m->place.length > 0 ? "  " : "");
    text_add_bytes(out, m->place.letters, m->place.length);
    text_print(out, ": %s\n", message);
}

static void add_object(text *out, const merger *m, const char *kind, const char *message) {
    text_print(out, "%s\n  {\"kind\": \"%s\"", m->conflict_count > 0 ? "," : "", kind);
    if (m->subject && m->subject != m->top) {
        text path = {0};
        add_path(&path, m, m->subject);
        text_print(out, ", \"id\": \"%016" PRIx64 "\", \"path\": ", m->subject->id);
        text_json_bytes(out, path.letters, path.length);
        text_release(&path);
    }
    if (m->place.length > 0) {
        text_add(out, ", \"place\": ");
        text_json_bytes(out, m->place.letters, m->place.length);
    }
    text_add(out, ", \"message\": ");
    text_json(out, message);
    text_add(out, "}");
}

void conflict(merger *m, const char *kind, const char *format, ...) {
    if (m->is_silent) {
        return;
    }
    char message[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (m->reports_json) {
        add_object(&m->conflicts, m, kind, message);
    } else {
        add_line(&m->conflicts, m, kind, message);
    }
    m->conflict_count++;
}
