#include "core/links/query_syntax.h"

#include "query/term_flags.h"
#include "storage/base/guess.h"
#include "storage/base/platform.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *text;
    uint32_t flag;
} prefixes[] = {
    {"write", VARVE_WRITE},
    {"any", VARVE_ANY},
    {"changed", VARVE_CHANGED},
    {"added", VARVE_ADDED},
    {"include_off", VARVE_INCLUDE_OFF},
    {"from_parent", VARVE_FROM_PARENT},
    {"from_ancestor", VARVE_FROM_ANCESTOR},
    {"from_reference", VARVE_FROM_REFERENCE},
    {"!", VARVE_WITHOUT},
    {"?", VARVE_OPTIONAL},
};

enum {
    PREFIX_COUNT = sizeof prefixes / sizeof *prefixes,
    MOST_SHOWN = 40 /* of a name in a message */
};

/* Whether it may stand in a name without quotes. */
static bool is_plain(char letter) {
    const unsigned char byte = (unsigned char)letter;
    return byte >= 0x80 || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || (byte >= '0' && byte <= '9') ||
           (byte && strchr("_.:-", byte));
}

static const char *after_word(const char *at) {
    while (is_plain(*at)) {
        at++;
    }
    return at;
}

static const char *after_space(const char *at) {
    return at + strspn(at, " \t\r\n");
}

typedef struct scanner {
    const char *text;
    const char *at;
    varve_error *cause;
} scanner;

static size_t column_of(const scanner *scan, const char *place) {
    size_t column = 1;
    for (const char *at = scan->text; at < place; at++) {
        column += (*at & 0xc0) != 0x80; /* not the later bytes of a UTF-8 character */
    }
    return column;
}

VARVE_PRINTF(4)
static bool fail(const scanner *scan, const char *place, varve_status status, const char *format, ...) {
    char *message = scan->cause->message;
    const size_t size = sizeof scan->cause->message;
    const size_t used = (size_t)snprintf(message, size, "column %zu: ", column_of(scan, place));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + used, size - used, format, arguments);
    va_end(arguments);
    scan->cause->status = status;
    return false;
}

static bool fail_expecting(const scanner *scan, const char *wanted, const char *hint) {
    const char found = *scan->at;
    if (!found) {
        return fail(scan, scan->at, VARVE_ERR_FORMAT, "expected %s, but the text ends", wanted);
    }
    if ((unsigned char)found < ' ' || found == 0x7f) {
        return fail(scan, scan->at, VARVE_ERR_FORMAT, "expected %s, but found a control character", wanted);
    }
    const size_t length = is_plain(found) ? (size_t)(after_word(scan->at) - scan->at) : 1;
    return fail(scan, scan->at, VARVE_ERR_FORMAT, "expected %s, but found '%.*s'%s", wanted,
                (int)VARVE_MIN(length, MOST_SHOWN), scan->at, hint);
}

/* Steps over one flag and returns it, or 0. The last word of a term is its name, whatever it says. */
static uint32_t read_flag(scanner *scan) {
    const bool is_word = is_plain(*scan->at);
    const size_t length = is_word ? (size_t)(after_word(scan->at) - scan->at) : *scan->at != 0;
    const char *next = after_space(scan->at + length);
    if (is_word && (*next == ',' || !*next)) {
        return 0;
    }
    for (size_t i = 0; i < PREFIX_COUNT; i++) {
        if (strlen(prefixes[i].text) == length && memcmp(prefixes[i].text, scan->at, length) == 0) {
            scan->at = next;
            return prefixes[i].flag;
        }
    }
    return 0;
}

static bool read_quoted(scanner *scan, varve_text_term *term) {
    const char *end = scan->at + 1;
    for (; *end && *end != '"'; end++) {
        if (*end == '\\' && end[1] != '"' && end[1] != '\\') {
            return fail(scan, end, VARVE_ERR_FORMAT, "a quote or a backslash must follow a backslash");
        }
        end += *end == '\\';
    }
    if (!*end || end == scan->at + 1) {
        return fail(scan, scan->at, VARVE_ERR_FORMAT, "%s",
                    *end ? "a name cannot be empty" : "this quote is not closed");
    }
    term->name = scan->at + 1;
    term->length = (size_t)(end - term->name);
    scan->at = after_space(end + 1);
    return true;
}

static bool read_name(scanner *scan, varve_text_term *term) {
    term->column = column_of(scan, scan->at);
    if (*scan->at == '"') {
        return read_quoted(scan, term);
    }
    term->name = scan->at;
    term->length = (size_t)(after_word(scan->at) - scan->at);
    if (term->length == 0) {
        return fail_expecting(scan, "a component's name", "");
    }
    scan->at = after_space(scan->at + term->length);
    return true;
}

/* Something other than a comma follows a name, which may thus be a misspelt flag or lack its quotes. */
static bool fail_after_name(const scanner *scan, const varve_text_term *term) {
    varve_guess guess = {.wrong = term->name, .length = term->length};
    for (size_t i = 0; i < PREFIX_COUNT; i++) {
        varve_guess_consider(&guess, prefixes[i].text);
    }
    if (guess.best && is_plain(*guess.best) && term->name[term->length] != '"') {
        return fail(scan, term->name, VARVE_ERR_FORMAT, "'%.*s' is not a flag, and no comma follows it%s",
                    (int)term->length, term->name, varve_guess_hint(&guess));
    }
    return fail_expecting(scan, "a comma", "; a name with spaces or signs needs double quotes");
}

static bool read_term(scanner *scan, varve_text_term *term) {
    const char *start = scan->at, *place = start;
    *term = (varve_text_term){0};
    for (uint32_t flag; (flag = read_flag(scan)); place = scan->at) {
        if (term->flags & flag) {
            return fail(scan, place, VARVE_ERR_FORMAT, "the term has this flag already");
        }
        term->flags |= flag;
    }
    if (!read_name(scan, term)) {
        return false;
    }
    if (*scan->at && *scan->at != ',') {
        return fail_after_name(scan, term);
    }
    const char *fault = varve_term_fault(term->flags);
    return !fault || fail(scan, start, VARVE_ERR_ARGUMENT, "'%.*s' %s",
                          (int)VARVE_MIN(term->length, MOST_SHOWN), term->name, fault);
}

bool varve_query_scan(const char *text, varve_text_query *query, varve_error *cause) {
    scanner scan = {text, after_space(text), cause};
    query->count = 0;
    while (*scan.at) {
        if (query->count > 0) {
            scan.at = after_space(scan.at + 1); /* the comma */
        }
        if (query->count == VARVE_MAX_TERMS) {
            return fail(&scan, scan.at, VARVE_ERR_LIMIT, "a query has at most %d terms", VARVE_MAX_TERMS);
        }
        if (!read_term(&scan, &query->terms[query->count++])) {
            return false;
        }
    }
    return true;
}

bool varve_text_term_is(const varve_text_term *term, const char *name) {
    for (size_t i = 0; i < term->length; i++, name++) {
        i += term->name[i] == '\\';
        if (term->name[i] != *name) {
            return false;
        }
    }
    return !*name;
}

void varve_text_term_copy_name(const varve_text_term *term, char *out) {
    for (size_t i = 0; i < term->length; i++) {
        i += term->name[i] == '\\';
        *out++ = term->name[i];
    }
    *out = 0;
}
