/* Values as text, for inspectors, scripts and printed diffs:
 *
 *     {label: "oak \"door\"", state: Open, hinge: 42v3, size: [0.9, 2]}
 *
 * It is one line of valid UTF-8 with no control character, the same in every locale, and reads back as an
 * equal value. */
#ifndef VARVE_STORAGE_TYPES_NOTATION_H
#define VARVE_STORAGE_TYPES_NOTATION_H

#include "storage/base/platform.h"
#include "storage/types/type.h"

#include <varve/world.h>

/* A string builder over a fixed buffer. As with snprintf, `length` also counts what does not fit. */
typedef struct varve_text {
    char *buffer;
    size_t capacity;
    size_t length;
} varve_text;

void varve_text_append(varve_text *text, const char *letters, size_t length);
VARVE_PRINTF(2) void varve_text_print(varve_text *text, const char *format, ...);

/* Ends the buffer with a NUL, after the last whole character that fits, and returns the full length. */
size_t varve_text_finish(varve_text *text);

/* In quoted text, varve_escaped[i] is written as a backslash and varve_escapes[i]. Any other byte that is not
 * printable is written as \xHH. */
static const char varve_escaped[] = "\"\\\n\r\t", varve_escapes[] = "\"\\nrt";

/* Whether these characters are UTF-8 with no control character, so that only " and \ need an escape. */
bool varve_text_is_printable(const char *letters, size_t length);

/* Append these characters escaped; the second puts them between quotes. */
void varve_text_escape(varve_text *text, const char *letters, size_t length);
void varve_text_quote(varve_text *text, const char *letters, size_t length);

void varve_place_format(const varve_place *place, varve_text *text);

/* Reads text into the part of a value that a path leads to, all or nothing. Fields that the text leaves out
 * keep their values. The path is as for varve_place_follow, and has been followed to `place`. */
bool varve_value_parse(varve_host *host, const varve_type *type, void *value, const char *path,
                       const varve_place *place, const char *text, varve_error *cause);

/* As varve_value_parse, for a place that has no adapter in it. */
bool varve_place_parse(const varve_place *place, const varve_allocator *allocator, const char *text,
                       varve_error *cause);

/* Gives a list this many items, by dropping the last ones or adding default ones. */
bool varve_place_resize(const varve_place *list, const varve_allocator *allocator, uint64_t count,
                        varve_error *cause);

/* Sets a string or fixed text to these characters, which may overlap it. Fixed text keeps room for a NUL,
 * which the program probably relies on, unless it has no NUL now. */
bool varve_place_assign_text(const varve_place *place, const varve_allocator *allocator, const char *letters,
                             size_t length, varve_error *cause);

#endif
