/* Growing text, and the two ways in which a file's bytes may enter it: escaped for people, or as JSON. Either
 * way the result is UTF-8 with no control character. Running out of memory ends the program. */
#ifndef VARVE_COMMAND_TEXT_H
#define VARVE_COMMAND_TEXT_H

#include <stddef.h>
#include <stdio.h>

#if defined(__MINGW_PRINTF_FORMAT) /* where plain "printf" means Microsoft's old one, which has no %zu */
#define PRINTF_LIKE(index) __attribute__((format(__MINGW_PRINTF_FORMAT, index, (index) + 1)))
#elif defined(__GNUC__)
#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))
#else
#define PRINTF_LIKE(index)
#endif

/* Start with all zeros. There is no NUL at the end. */
typedef struct text {
    char *letters;
    size_t length, capacity;
} text;

/* Zeroed memory for free(). Never NULL. */
void *allocate(size_t count, size_t size);

void text_release(text *out);

/* Where the next `length` bytes would go. */
char *text_reserve(text *out, size_t length);

void text_add(text *out, const char *trusted);
void text_add_bytes(text *out, const char *trusted, size_t length);
PRINTF_LIKE(2) void text_print(text *out, const char *format, ...);

/* "1 entity", "1,200 entities". */
void text_count(text *out, size_t count, const char *one, const char *many);

/* Puts a backslash before each character of `special`, and writes \n, \x1b or \u202e for the unprintable. */
void text_escape_bytes(text *out, const char *bytes, size_t length, const char *special);
void text_escape(text *out, const char *letters);

/* A JSON string with no '<' in it, so that it can stand inside a page's script element. */
void text_json_bytes(text *out, const char *bytes, size_t length);
void text_json(text *out, const char *letters); /* NULL is null */

/* Copies JSON, with escapes for the control characters that its strings may hold as they are. */
void text_add_json_source(text *out, const char *json, size_t length);

/* The longest start of these bytes that is within `most` and splits no character. */
size_t text_fitting(const char *bytes, size_t length, size_t most);

#endif
