/* Runs the steps of a merge, and prints the result as JSON for the library to read. */
#include "tools/varve/merge/instances.h"

#include <inttypes.h>
#include <string.h>

/* ---- The file's own keys, such as "$schema" ---- */

static bool is_section(const char *key) {
    return !strcmp(key, "types") || !strcmp(key, "resources") || !strcmp(key, "entities");
}

static node header_value(const merger *m, side which, const char *key) {
    node value = *node_member(&m->versions[which].root, key);
    value.kind = strcmp(key, "dropped") == 0 ? NODE_SET : value.kind;
    return value;
}

static void merge_header(merger *m, text *out) {
    for (side which = OURS; which <= THEIRS; which++) {
        const node *root = &m->versions[which].root;
        for (size_t i = 0; i < root->count; i++) {
            const char *key = root->parts[i].key;
            if (is_section(key) || (which == THEIRS && node_member(&m->versions[OURS].root, key)->key)) {
                continue;
            }
            const node base = header_value(m, BASE, key), ours = header_value(m, OURS, key);
            const node theirs = header_value(m, THEIRS, key);
            focus(m, NULL, key);
            const node merged = merge_value(m, &base, &ours, &theirs);
            if (merged.kind != NODE_ABSENT) {
                text_print(out, "\"%s\": ", key);
                node_print(out, &merged);
                text_add(out, ",\n");
            }
        }
    }
}

/* ---- Printing. The reader allows a comma after the last part. ---- */

static void print_member(text *out, const char *key, const node *value) {
    text_print(out, "\"%s\": ", key);
    node_print(out, value);
    text_add(out, ", ");
}

static void print_content(text *out, const record *content) {
    const char *opening = "\"off\": [";
    for (size_t i = 0; i < content->count; i++) {
        print_member(out, content->members[i].key, &content->members[i].value);
    }
    for (size_t i = 0; i < content->count; i++) {
        if (content->members[i].is_off) {
            text_print(out, "%s\"%s\", ", opening, content->members[i].type->name);
            opening = "";
        }
    }
    text_add(out, *opening ? "}" : "]}");
}

static void print_entity(text *out, const merger *m, const entity *each) {
    text_print(out, "{\"id\": \"%016" PRIx64 "\", ", each->id);
    if (each->parent != m->top) {
        text_print(out, "\"parent\": \"%016" PRIx64 "\", ", each->parent->id);
    }
    if (each->previous) {
        text_print(out, "\"after\": \"%016" PRIx64 "\", ", each->previous->id);
    } else {
        text_add(out, "\"after\": null, ");
    }
    print_content(out, &each->content);
    text_add(out, ",\n");
}

/* The library drops the types that nothing uses. */
static void print_sections(text *out, const merger *m) {
    text_add(out, "\"types\": {");
    for (const type *each = m->types; each < m->types + m->type_count; each++) {
        print_member(out, each->name, each->in[each->owner].description);
    }
    text_add(out, "},\n\"resources\": {");
    print_content(out, &m->top->content);
    text_add(out, ",\n\"entities\": [\n");
    for (const entity *each = m->entities; each < m->top; each++) {
        if (each->is_alive) {
            print_entity(out, m, each);
        }
    }
    text_add(out, "]");
}

/* ---- The steps ---- */

/* A value that the winner keeps may lack what only the winner's own type can hold. */
static void contest_unknown(const record *content) {
    for (size_t i = 0; i < content->count; i++) {
        if (node_contains(&content->members[i].value, NODE_UNKNOWN)) {
            content->members[i].type->is_contested = true;
        }
    }
}

static void merge_once(merger *m) {
    choose_types(m);
    for (entity *each = m->entities; each <= m->top; each++) {
        translate_entity(m, each);
    }
    merge_entities(m);
    for (entity *each = m->entities; each <= m->top; each++) {
        if (each->is_alive) {
            order_children(m, each);
            mend_references(m, each);
            keep_part(m, each);
            contest_unknown(&each->content);
        }
    }
}

static size_t count_contested(const merger *m) {
    size_t count = 0;
    for (size_t i = 0; i < m->type_count; i++) {
        count += m->types[i].is_contested;
    }
    return count;
}

void merge_for(merger *m, side winner, text *out) {
    m->winner = winner;
    for (size_t i = 0; i < m->type_count; i++) {
        m->types[i].is_contested = false;
    }
    text_add(out, "{");
    merge_header(m, out);
    /* A contested type may change its owner, and every value of it with that. */
    size_t contested;
    do {
        contested = count_contested(m);
        merge_once(m);
        m->is_silent = true;
    } while (count_contested(m) > contested);
    print_sections(out, m);
    text_add(out, "}\n");
}
