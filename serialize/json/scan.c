/* The scan finds where tokens begin and end, and leaves their order for the parser to judge. */
#include "serialize/json/scan.h"

#include <varve/json.h>

static bool is_space(char letter) {
    return letter == ' ' || letter == '\n' || letter == '\t' || letter == '\r';
}

static bool ends_line(char letter) {
    return letter == '\n' || letter == '\r';
}

/* Of a number, or of a word such as true or NaN. */
static bool is_word_letter(char letter) {
    return (letter >= '0' && letter <= '9') || letter == '.' || letter == '-' || letter == '+' ||
           letter == '_' || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

/* git writes seven of <, |, = or > in a row. */
static bool is_conflict_marker(const char *at, const char *end) {
    return end - at > 2 && at[1] == *at && at[2] == *at;
}

/* These three return what follows the thing that begins at `at`, or NULL if it does not end. */

static inline const char *skip_string(const char *at, const char *end) {
    for (at++; at < end && !ends_line(*at); at++) {
        if (*at == '"') {
            return at + 1;
        }
        at += *at == '\\' && end - at > 1;
    }
    return NULL;
}

static const char *skip_comment(const char *at, const char *end) {
    if (end - at >= 2 && at[1] == '/') {
        while (at < end && !ends_line(*at)) {
            at++;
        }
        return at;
    }
    for (const char *star = at + 1; end - star >= 3 && at[1] == '*'; star++) {
        if (star[1] == '*' && star[2] == '/') {
            return star + 3;
        }
    }
    return NULL;
}

static const char *skip_object(const char *at, const char *end) {
    static const bool matters[256] = {['"'] = true, ['/'] = true, ['{'] = true, ['}'] = true};
    for (size_t depth = 0; at && at < end;) {
        if (!matters[(unsigned char)*at]) {
            at++;
        } else if (*at == '"') {
            at = skip_string(at, end);
        } else if (*at == '/') {
            at = skip_comment(at, end);
        } else if (*at++ == '{') {
            depth++;
        } else if (--depth == 0) {
            return at;
        }
    }
    return NULL;
}

typedef struct scanner {
    varve_json_scan *scan;
    varve_memory *memory;
    const char *key; /* of the value to come */
    size_t depth;
    char open[VARVE_JSON_MAX_NESTING + 1]; /* the bracket that began each depth */
} scanner;

static bool refuse(varve_json_scan *scan, const char *cause) {
    scan->cause = cause;
    return false;
}

static inline bool emit(scanner *in, const char *text, size_t length) {
    varve_json_scan *scan = in->scan;
    if (!VARVE_RESERVE(in->memory, &scan->skeleton, scan->skeleton.count + length, "JSON's structure")) {
        return false;
    }
    memcpy(scan->skeleton.items + scan->skeleton.count, text, length);
    scan->skeleton.count += length;
    return true;
}

/* The character `back` places before the skeleton's last one, or 0. */
static char emitted(const varve_json_scan *scan, size_t back) {
    return scan->skeleton.count > back ? scan->skeleton.items[scan->skeleton.count - 1 - back] : '\0';
}

static inline bool add_token(scanner *in, const char *text, size_t length) {
    varve_json_scan *scan = in->scan;
    if (!VARVE_RESERVE(in->memory, &scan->tokens, scan->tokens.count + 1, "JSON's values")) {
        return false;
    }
    VARVE_APPEND(&scan->tokens, (varve_json_token){in->key ? in->key : text, text, length});
    in->key = NULL;
    return length ? emit(in, "0 ", 2) : emit(in, text, 1);
}

static bool add_string(scanner *in, const char *text, size_t length) {
    const char before = emitted(in->scan, 0);
    if (in->open[in->depth] == '{' && (before == '{' || before == ',')) {
        in->key = text;
        return emit(in, text, length);
    }
    return add_token(in, text, length);
}

static bool open_bracket(scanner *in, const char *bracket) {
    if (in->depth == VARVE_JSON_MAX_NESTING) {
        in->scan->is_too_deep = true;
        return refuse(in->scan, "objects and arrays nest deeper than VARVE_JSON_MAX_NESTING");
    }
    in->open[++in->depth] = *bracket;
    return add_token(in, bracket, 0);
}

static bool close_bracket(scanner *in, const char *bracket) {
    if (emitted(in->scan, 0) == ',') {
        const char before = emitted(in->scan, 1);
        in->scan->skeleton.count -= before == ' ' || before == '}' || before == ']';
    }
    in->depth -= in->depth != 0;
    return emit(in, bracket, 1);
}

/* Takes the token or comment at *next, and moves on. */
static inline bool step(scanner *in, const varve_json_scan_desc *desc, const char **next) {
    const char *at = (*next)++;
    switch (*at) {
    case ',':
    case ':':
        return emit(in, at, 1);
    case '"':
        *next = skip_string(at, desc->end);
        return *next ? add_string(in, at, (size_t)(*next - at))
                     : refuse(in->scan, "the text has no closing quote on its line");
    case '{':
        if (desc->skip_entities && in->depth == 2 && in->open[2] == '[') {
            *next = skip_object(at, desc->end);
            return *next ? add_token(in, at, (size_t)(*next - at)) : refuse(in->scan, "the { is not closed");
        }
        return open_bracket(in, at);
    case '[':
        return open_bracket(in, at);
    case '}':
    case ']':
        return close_bracket(in, at);
    case '/':
        *next = skip_comment(at, desc->end);
        return *next || refuse(in->scan, "a comment begins with //, or lies between /* and */");
    case '#':
        return refuse(in->scan, "a comment begins with //");
    case '`':
    case '~':
        return refuse(in->scan, "a Markdown code fence is not part of JSON");
    case '<':
    case '|':
    case '=':
    case '>':
        return refuse(in->scan, is_conflict_marker(at, desc->end) ? "a merge conflict is not resolved"
                                                                  : "this character has no place in JSON");
    case '\'':
        return refuse(in->scan, "text goes between double quotes, not single ones");
    default:
        if (!is_word_letter(*at)) {
            return refuse(in->scan, *at & 0x80
                                        ? "a character outside ASCII, such as a curly quote or a no-break "
                                          "space, must be between plain double quotes"
                                        : "this character has no place in JSON");
        }
        while (*next < desc->end && is_word_letter(**next)) {
            ++*next;
        }
        return add_token(in, at, (size_t)(*next - at));
    }
}

bool varve_json_scan_text(varve_json_scan *scan, varve_memory *memory, varve_json_scan_desc desc) {
    scan->skeleton.count = scan->tokens.count = 0;
    scan->last = desc.text;
    scan->cause = NULL;
    scan->is_too_deep = false;
    scanner in = {.scan = scan, .memory = memory, .depth = desc.depth};
    const size_t stop_at = desc.stop_at ? desc.stop_at : SIZE_MAX;
    for (const char *next = desc.text; scan->skeleton.count < stop_at;) {
        while (next < desc.end && is_space(*next)) {
            next++;
        }
        if (next == desc.end) {
            break;
        }
        scan->last = next;
        if (!step(&in, &desc, &next)) {
            return false;
        }
    }
    return true;
}

void varve_json_scan_discard(varve_json_scan *scan, varve_memory *memory) {
    VARVE_DISCARD(memory, &scan->skeleton);
    VARVE_DISCARD(memory, &scan->tokens);
}
