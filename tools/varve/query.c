/* varve query: each block is tested once, and then its entities are listed in the order of the file. */
#include "tools/varve/console.h"
#include "tools/varve/value.h"

#include <stdlib.h>
#include <string.h>

static bool is_listed(word_list names, const char *name) {
    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(names.words[i], name) == 0) {
            return true;
        }
    }
    return false;
}

/* How many of the names are components of the block. */
static size_t count_present(const varve_content_block *block, word_list names) {
    size_t count = 0;
    for (size_t i = 0; i < names.count; i++) {
        for (size_t k = 0; k < block->column_count; k++) {
            count += strcmp(block->columns[k].type->name, names.words[i]) == 0;
        }
    }
    return count;
}

/* A misspelling looks like a component that no entity happens to have, so neither is an error. */
static void remark_on_unknown(const document *file, word_list names) {
    const varve_content_view *view = file->view;
    for (size_t i = 0; i < names.count; i++) {
        bool is_known = false;
        for (size_t k = 0; k < view->type_count; k++) {
            is_known |= strcmp(view->types[k]->name, names.words[i]) == 0;
        }
        if (is_listed((word_list){(const char **)view->dropped, view->dropped_count}, names.words[i])) {
            remark("%s: the save left '%s' out", file->path, names.words[i]);
        } else if (!is_known) {
            remark("%s has no component '%s'; \"varve info\" lists those that it has", file->path,
                   names.words[i]);
        }
    }
}

/* `shown` is empty for all components. */
static void add_entity(text *out, const document *file, uint32_t number, word_list shown, bool json) {
    size_t row, added = 0;
    const varve_content_block *block = varve_content_locate(file->content, number, &row);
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
        text_add(out, ", \"components\": {");
    } else {
        document_add_path(out, file, number);
    }
    for (size_t i = 0; i < block->column_count; i++) {
        const char *name = block->columns[i].type->name;
        const value whole = value_of(file, &block->columns[i], row);
        if (shown.count > 0 ? !is_listed(shown, name) : strcmp(name, NAME_COMPONENT) == 0) {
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
        }
    }
    text_add(out, json ? "}}" : "\n");
}

static size_t list_matches(const document *file, word_list wanted, const options *given) {
    const varve_content_view *view = file->view;
    bool *matches = allocate(view->block_count, sizeof *matches);
    size_t count = 0, listed = 0;
    for (size_t i = 0; i < view->block_count; i++) {
        matches[i] = count_present(&view->blocks[i], wanted) == wanted.count &&
                     count_present(&view->blocks[i], given->without) == 0;
        count += matches[i] ? view->blocks[i].count : 0;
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
        size_t row;
        if (matches[varve_content_locate(file->content, number, &row) - view->blocks]) {
            text_add(&out, !given->json ? "" : listed ? ",\n  " : "\n  ");
            add_entity(&out, file, number, given->all ? (word_list){0} : wanted, given->json);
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
    const word_list wanted = {given->operands.words + 1, given->operands.count - 1};
    document file;
    int status = EXIT_TROUBLE;
    if (document_open(&file, given->operands.words[0], given)) {
        remark_on_unknown(&file, wanted);
        remark_on_unknown(&file, given->without);
        status = list_matches(&file, wanted, given) > 0 ? EXIT_YES : EXIT_NO;
    }
    document_close(&file);
    return status;
}
