/* The progress bar is one line that is drawn over itself, and erased before anything else is printed. */
#include "tools/varve/console.h"

#include "tools/varve/system.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    BAR_WIDTH = 30,
    FIRST_DRAW_MILLISECONDS = 300,
    REDRAW_MILLISECONDS = 80
};

static struct {
    bool quiet, shows_progress, prints_to_terminal;
    int drawn; /* columns that the bar covers now */
    int64_t next_draw;
    int write_error;
} console;

void console_open(bool quiet) {
    console.quiet = quiet;
    console.shows_progress = !quiet && is_terminal(stderr);
    console.prints_to_terminal = is_terminal(stdout);
    console.next_draw = milliseconds() + FIRST_DRAW_MILLISECONDS;
}

int console_close(int status) {
    progress_clear();
    if (fflush(stdout) != 0) {
        console.write_error = errno;
    }
    return console.write_error ? complain("cannot write the output: %s", strerror(console.write_error))
                               : status;
}

void console_write(text *out) {
    if (out->length == 0) {
        return;
    }
    progress_clear();
    if (console.prints_to_terminal) { /* results that are scrolling by show progress enough */
        console.next_draw = milliseconds() + FIRST_DRAW_MILLISECONDS;
    }
    if (fwrite(out->letters, 1, out->length, stdout) != out->length) {
        console.write_error = errno;
    }
    out->length = 0;
}

static void say(const char *format, va_list arguments) {
    char message[8192];
    vsnprintf(message, sizeof message, format, arguments);
    text line = {0};
    text_escape(&line, message);
    progress_clear();
    fprintf(stderr, "varve: %.*s\n", (int)line.length, line.letters);
    text_release(&line);
}

int console_deliver(text *out, const char *path) {
    if (strcmp(path, "-") == 0) {
        console_write(out);
        return EXIT_YES;
    }
    FILE *stream = open_to_write(path);
    if (!stream) {
        return complain("cannot write '%s': %s", path, reason_for(errno));
    }
    const bool written = fwrite(out->letters, 1, out->length, stream) == out->length;
    const int cause = errno;
    if (fclose(stream) != 0 || !written) {
        return complain("cannot write '%s': %s", path, reason_for(written ? errno : cause));
    }
    return EXIT_YES;
}

int console_replace(text *out, const char *path) {
    text aside = {0};
    text_print(&aside, "%s.%" PRId64 ".tmp%c", path, milliseconds(), '\0');
    int status = console_deliver(out, aside.letters);
    if (status == EXIT_YES && !replace_file(aside.letters, path)) {
        status = complain("cannot replace '%s': %s", path, reason_for(errno));
    }
    if (status != EXIT_YES) {
        remove_file(aside.letters);
    }
    text_release(&aside);
    return status;
}

int complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    return EXIT_TROUBLE;
}

void remark(const char *format, ...) {
    if (!console.quiet) {
        va_list arguments;
        va_start(arguments, format);
        say(format, arguments);
        va_end(arguments);
    }
}

void progress_clear(void) {
    if (console.drawn > 0) {
        fprintf(stderr, "\r%*s\r", console.drawn, "");
        console.drawn = 0;
    }
}

void progress_show(const char *stage, uint64_t done, uint64_t total) {
    if (!console.shows_progress || milliseconds() < console.next_draw) {
        return;
    }
    console.next_draw = milliseconds() + REDRAW_MILLISECONDS;
    char line[80], bar[BAR_WIDTH + 1] = "";
    if (total > 0) {
        const double part = done < total ? (double)done / (double)total : 1;
        memset(bar, '#', (size_t)(part * BAR_WIDTH));
        snprintf(line, sizeof line, "%-10s [%-*s] %3d%%", stage, BAR_WIDTH, bar, (int)(part * 100));
    } else {
        snprintf(line, sizeof line, "%-10s %.1f MB", stage, (double)done / 1e6);
    }
    console.drawn = fprintf(stderr, "\r%-*s", console.drawn, line) - 1;
}

static void hear_progress(const char *stage, uint64_t done, uint64_t total, void *user) {
    (void)user;
    if (total > 0) {
        progress_show(stage, done, total);
    }
}

varve_progress progress_listener(void) {
    return (varve_progress){.callback = hear_progress};
}
