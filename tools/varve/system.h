/* What the command needs of the operating system that standard C lacks. Paths and arguments are UTF-8. */
#ifndef VARVE_COMMAND_SYSTEM_H
#define VARVE_COMMAND_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Makes the standard streams carry bytes unchanged, and a terminal show them as UTF-8. */
void prepare_streams(void);

/* Like fopen with "rb" and with "wb". They set errno. */
FILE *open_to_read(const char *path);
FILE *open_to_write(const char *path);

/* Renames a file over another in one step. It sets errno. */
bool replace_file(const char *from, const char *to);
void remove_file(const char *path);

/* The text for an errno. It lasts until the next call. */
const char *reason_for(int code);

/* The bytes that are left to read, or 0 for a stream that is no ordinary file. */
uint64_t remaining_size(FILE *stream);

/* A path without its folders. Those stay out of pages, which get shared. */
const char *base_name(const char *path);

bool is_terminal(FILE *stream);
bool is_same_file(const char *path, const char *other);

/* A clock for measuring intervals. */
int64_t milliseconds(void);

void sleep_for(int count); /* of milliseconds, below 1000 */

#ifdef _WIN32
/* Returns a UTF-8 copy, for free(). */
char *narrow(const wchar_t *wide);
#endif

#endif
