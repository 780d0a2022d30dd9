/* The progress bar is one line that is drawn over itself, and erased before anything else is printed. */
#define _POSIX_C_SOURCE 200809L

#include "tools/varve/console.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#else
#include <sys/stat.h>
#include <unistd.h>
#endif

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

bool is_terminal(FILE *stream) {
#ifdef _WIN32
    return _isatty(_fileno(stream));
#else
    return isatty(fileno(stream));
#endif
}

bool is_same_file(const char *path, const char *other) {
#ifdef _WIN32
    char first[_MAX_PATH], second[_MAX_PATH];
    return _fullpath(first, path, _MAX_PATH) && _fullpath(second, other, _MAX_PATH) &&
           _stricmp(first, second) == 0;
#else
    struct stat first, second;
    return stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
#endif
}

static int64_t milliseconds(void) {
#ifdef _WIN32 /* where MinGW has no timespec_get, and clock counts real time */
    return (int64_t)clock() * 1000 / CLOCKS_PER_SEC;
#else
    struct timespec now = {0};
    timespec_get(&now, TIME_UTC);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
#endif
}

void console_open(bool quiet) {
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
#endif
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
