/* varve query: lists the entities that match, in the order of the file. */
#include "tools/varve/components.h"
#include "tools/varve/console.h"
#include "tools/varve/query_terms.h"

#include <stdlib.h>
#include <string.h>

/* The components that the terms ask for are shown; or else all but the name, which is in the path. */
static bool is_shown(const query_terms *terms, const options *given, const char *name) {
    bool asks_for_some = false;
    for (size_t i = 0; !given->all && i < terms->count; i++) {
        if (query_term_is_shown(&terms->items[i]) && strcmp(terms->items[i].name, name) == 0) {
            return true;
        }
        asks_for_some |= query_term_is_shown(&terms->items[i]);
    }
    return !asks_for_some && strcmp(name, NAME_COMPONENT) != 0;
}

/* Adds the member "off", unless all that is shown is on. */
static void add_json_switches(text *out, const document *file, uint32_t number, const query_terms *terms,
                              const options *given) {
    size_t added = 0;
    for (component_walk walk = components_of(file, number); component_next(&walk);) {
        if (component_is_off(&walk) && is_shown(terms, given, walk.column->type->name)) {
            text_add(out, added++ ? ", " : ", \"off\": [");
            text_json(out, walk.column->type->name);
        }
    }
    text_add(out, added ? "]" : "");
}

static void add_entity(text *out, const document *file, uint32_t number, const query_terms *terms,
                       const options *given) {
    const bool json = given->json;
    size_t added = 0;
    if (json) {
        text_add(out, "{");
        document_add_identity(out, file, number);
        text_add(out, ", \"name\": ");
        text_json(out, file->names[number]);
        text_add(out, ", \"parent\": ");
        if (document_parent(file, number) == file->top) {
            text_add(out, "null");
        } else {
            document_add_json_id(out, file, document_parent(file, number));
        }
        add_json_switches(out, file, number, terms, given);
        text_add(out, ", \"components\": {");
    } else {
        document_add_path(out, file, number);
    }
    for (component_walk walk = components_of(file, number); component_next(&walk);) {
        const char *name = walk.column->type->name;
        const value whole = component_value(&walk);
        if (!is_shown(terms, given, name)) {
            continue;
        }
        if (json) {
            text_add(out, added++ ? ", " : "");
            text_json(out, name);
            text_add(out, ": ");
            value_add_json(out, &whole);
        } else {
            text_add(out, "  ");
            text_escape(out, name);
            if (whole.field.size > 0) {
                text_add(out, " ");
                value_add_text(out, &whole, SIZE_MAX);
            }
            text_add(out, component_is_off(&walk) ? " (off)" : "");
        }
    }
    text_add(out, json ? "}}" : "\n");
}

static size_t list_matches(const document *file, const query_terms *terms, const options *given) {
    bool *matches = query_terms_match(terms, file);
    size_t count = 0, listed = 0;
    for (uint32_t number = 0; number < file->top; number++) {
        count += matches[number];
    }

    text out = {0};
    if (given->json) {
        text_print(&out, "{\"count\": %zu%s", count, given->count ? "" : ", \"entities\": [");
    } else if (given->count) {
        text_print(&out, "%zu\n", count);
    }
    const size_t most = given->count                           ? 0
                        : given->limit && given->limit < count ? (size_t)given->limit
                                                               : count;
    for (uint32_t number = 0; listed < most; number++) {
        if (matches[number]) {
            text_add(&out, !given->json ? "" : listed ? ",\n  " : "\n  ");
            add_entity(&out, file, number, terms, given);
            console_write(&out);
            progress_show("listing", ++listed, most);
        }
    }
    text_add(&out, !given->json ? "" : given->count ? "}\n" : "\n]}\n");
    console_write(&out);
    if (!given->json && !given->count && listed < count) {
        remark("listed %zu of %zu entities", listed, count);
    }
    text_release(&out);
    free(matches);
    return count;
}

int run_query(const options *given) {
    query_terms terms = {0};
    document file;
    int status = EXIT_TROUBLE;
    if (document_open(&file, given->operands.words[0], given) && query_terms_read(&terms, &file, given)) {
        status = list_matches(&file, &terms, given) > 0 ? EXIT_YES : EXIT_NO;
    }
    query_terms_release(&terms);
    document_close(&file);
    return status;
}
