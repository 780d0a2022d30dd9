#include "serialize/json/json_error.h"

#include "storage/base/utf8.h"
#include "storage/types/notation.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    PATH_SIZE = 80
};

/* Counts LF, CRLF and a lone CR alike. The column is in characters. */
static size_t line_of(const varve_json_document *document, const char *position, size_t *column) {
    size_t line = 1;
    *column = 1;
    for (const char *at = document->text; at < position; at++) {
        const bool ends = *at == '\n' || (*at == '\r' && at[1] != '\n');
        line += ends;
        *column = ends ? 1 : *column + !varve_utf8_is_continuation(*at);
    }
    return line;
}

size_t varve_json_line(const varve_json_document *document, const char *position) {
    return line_of(document, position, &(size_t){0});
}

static void append_path(const varve_json_document *document, const varve_json_node *node, varve_text *path) {
    if (node->up == 0) {
        if (node != document->root.node) {
            append_path(document, document->opened.node, path);
        }
        return;
    }
    const varve_json_node *parent = node - node->up;
    append_path(document, parent, path);
    if (node->key) {
        varve_text_append(path, ".", path->length != 0);
        varve_text_append(path, node->key, strlen(node->key));
        return;
    }
    size_t index = 0;
    for (const varve_json_node *sibling = parent + 1; sibling != node; sibling += sibling->size) {
        index++;
    }
    char step[24];
    varve_text_append(path, step, (size_t)snprintf(step, sizeof step, "[%zu]", index));
}

static void make_printable(char *message) {
    for (size_t left = strlen(message); left;) {
        uint32_t code;
        size_t length = varve_utf8_decode(message, left, &code);
        if (length == 0 || varve_utf8_is_control(code)) {
            *message = '?';
            length = 1;
        }
        message += length;
        left -= length;
    }
}

static void report_at(varve_json_document *document, varve_json_value value, const char *position,
                      varve_status status, const char *cause) {
    size_t column;
    const size_t line = line_of(document, value.node ? value.token->from : position, &column);
    char where[PATH_SIZE];
    if (value.node) {
        varve_text path = {where, sizeof where, 0};
        append_path(document, value.node, &path);
        varve_text_finish(&path);
    } else {
        snprintf(where, sizeof where, "column %zu", column);
    }
    char message[2 * sizeof(varve_error)];
    snprintf(message, sizeof message, "line %zu%s%s: %s", line, *where ? ", " : "", where, cause);
    make_printable(message);
    varve_report(&document->transfer->host, status, "%s", message);
}

void varve_json_report(varve_json_document *document, varve_json_value value, const char *position,
                       varve_status status, const char *format, ...) {
    char cause[sizeof(varve_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    report_at(document, value, position, status, cause);
}

bool varve_json_locate(varve_json_document *document, varve_json_value value, const char *position,
                       varve_status status) {
    if (status != VARVE_OK && status != VARVE_ERR_MEMORY && (value.node || position)) {
        report_at(document, value, position, status, document->transfer->host.error.message);
    }
    return status == VARVE_OK;
}
