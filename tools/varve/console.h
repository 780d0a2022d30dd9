/* The program's two streams: results go to standard output, and messages and progress to standard error. */
#ifndef VARVE_COMMAND_CONSOLE_H
#define VARVE_COMMAND_CONSOLE_H

#include "tools/varve/text.h"

#include <varve/content.h>

#include <stdio.h>

enum {
    EXIT_YES = 0,
    EXIT_NO = 1, /* the files differ, a file is invalid, nothing matches, or a merge has conflicts */
    EXIT_TROUBLE = 2
};

void console_open(bool quiet);

/* Returns the status, or EXIT_TROUBLE if some of the output was lost. */
int console_close(int status);

/* Writes the text to standard output, and empties it. */
void console_write(text *out);

/* Writes the text to a file, or with "-", to standard output. Returns EXIT_YES, or EXIT_TROUBLE after
 * complaining. */
int console_deliver(text *out, const char *path);

/* Writes the text beside an existing file and then renames it, so that a failure leaves that file as it was.
 * Returns as console_deliver does. */
int console_replace(text *out, const char *path);

/* Prints one line, escaped as a whole, so any argument may come from a file. Returns EXIT_TROUBLE. */
PRINTF_LIKE(1) int complain(const char *format, ...);

/* The same for what is no failure. --quiet silences it. */
PRINTF_LIKE(1) void remark(const char *format, ...);

/* Shows a bar once the run has taken a while, on a terminal alone. With a total of 0, `done` is in bytes. */
void progress_show(const char *stage, uint64_t done, uint64_t total);
void progress_clear(void);
varve_progress progress_listener(void);

#endif
