#include "tests/support/check.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char context[256]; /* each test has a process of its own */

void check_context(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
}

void check_failed(const char *file, int line, const char *what, const char *format, ...) {
    char reason[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    cr_assert_fail("%s:%d: %s: %s%s%s", file, line, what, reason, context[0] ? "\nwith " : "", context);
    abort();
}

void check_true(bool condition, const char *file, int line, const char *what) {
    if (!condition) {
        check_failed(file, line, what, "it is false");
    }
}

void check_equal(uint64_t actual, uint64_t expected, const char *file, int line, const char *what) {
    if (actual != expected) {
        check_failed(file, line, what, "%" PRId64 " (%#" PRIx64 ") is not %" PRId64 " (%#" PRIx64 ")",
                     (int64_t)actual, actual, (int64_t)expected, expected);
    }
}

void check_at_most(uint64_t low, uint64_t high, const char *file, int line, const char *what) {
    if (low > high) {
        check_failed(file, line, what, "%" PRIu64 " is more than %" PRIu64, low, high);
    }
}

void check_text(const char *actual, const char *expected, const char *file, int line, const char *what) {
    if (!actual || strcmp(actual, expected) != 0) {
        check_failed(file, line, what, "\"%s\" is not \"%s\"", actual ? actual : "(NULL)", expected);
    }
}

void check_ok(const varve_world *world, varve_status actual, const char *file, int line, const char *what) {
    if (actual != VARVE_OK) {
        check_failed(file, line, what, "%s: %s", varve_status_name(actual), varve_last_error(world)->message);
    }
}

void check_error(const varve_error *error, varve_status status, const char *text, const char *file, int line,
                 const char *what) {
    if (!text[0]) {
        check_failed(file, line, what, "every message contains \"\": give a part of \"%s\"", error->message);
    }
    if (error->status != status || !strstr(error->message, text)) {
        check_failed(file, line, what, "the error is %s \"%s\", not %s with \"%s\"",
                     varve_status_name(error->status), error->message, varve_status_name(status), text);
    }
}

void check_reported(const varve_error *error, varve_status status, const char *file, int line,
                    const char *what) {
    if (error->status != status || !error->message[0]) {
        check_failed(file, line, what, "the error is %s \"%s\", not %s", varve_status_name(error->status),
                     error->message, varve_status_name(status));
    }
}

void check_fails(const varve_world *world, varve_status actual, varve_status status, const char *text,
                 const char *file, int line, const char *what) {
    if (actual != status) {
        check_failed(file, line, what, "it returned %s, not %s (last error: %s)", varve_status_name(actual),
                     varve_status_name(status), varve_last_error(world)->message);
    }
    check_error(varve_last_error(world), status, text, file, line, what);
}

void check_refused(const varve_world *world, bool refused, varve_status status, const char *text,
                   const char *file, int line, const char *what) {
    if (!refused) {
        check_failed(file, line, what, "it was not refused");
    }
    check_error(varve_last_error(world), status, text, file, line, what);
}
