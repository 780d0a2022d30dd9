/* Assertions. Each is one function call, since Criterion's own expand to enough code to slow the compiler and
 * the linter. A failure ends the test. */
#ifndef VARVE_TESTS_CHECK_H
#define VARVE_TESTS_CHECK_H

#include <varve/varve.h>

#define CHECK(condition) check_true((condition), CHECK_SITE(#condition))
/** Integers of any type, handles and ticks. */
#define CHECK_EQ(actual, expected) \
    check_equal((uint64_t)(actual), (uint64_t)(expected), CHECK_SITE(#actual " == " #expected))
#define CHECK_LE(low, high) check_at_most((uint64_t)(low), (uint64_t)(high), CHECK_SITE(#low " <= " #high))
#define CHECK_TEXT(actual, expected) check_text((actual), (expected), CHECK_SITE(#actual))

/** The call returns VARVE_OK. The world is only asked for the message. */
#define CHECK_OK(world, call) check_ok((world), (call), CHECK_SITE(#call))
/** The call returns this status, and reports it to the world with a message that contains `text`. The world's
 * last error is cleared first, so an earlier one cannot pass for it, and `text` may not be empty. */
#define CHECK_FAILS(world, call, status, text) \
    check_fails((world), (varve_clear_last_error(world), (call)), (status), (text), CHECK_SITE(#call))
/** CHECK_FAILS for the status of a call that was made already, as in a loop that fails each allocation in
 * turn. It clears the last error afterwards, so that the next turn must report its own. */
#define CHECK_FAILED(world, returned, status, text) \
    (check_fails((world), (returned), (status), (text), CHECK_SITE(#returned)), varve_clear_last_error(world))
/** CHECK_FAILS for a call that makes something, and so returns 0 or NULL. */
#define CHECK_REFUSED(world, made, status, text) \
    check_refused((world), (varve_clear_last_error(world), !(made)), (status), (text), CHECK_SITE(#made))
/** A varve_error has this status, and a message that contains `text`, which may not be empty. */
#define CHECK_ERROR(error, status, text) check_error((error), (status), (text), CHECK_SITE(#error))
#define CHECK_VALID(world) check_ok((world), varve_world_validate(world), CHECK_SITE("the world is valid"))
/** Fails with a printf format. */
#define FAIL(...) check_failed(CHECK_SITE("failed"), __VA_ARGS__)

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/** Says where a loop is, such as its seed and step, in any failure that follows. A printf format. */
void check_context(const char *format, ...);

#define CHECK_SITE(text) __FILE__, __LINE__, text
_Noreturn void check_failed(const char *file, int line, const char *what, const char *format, ...);
void check_true(bool condition, const char *file, int line, const char *what);
void check_equal(uint64_t actual, uint64_t expected, const char *file, int line, const char *what);
void check_at_most(uint64_t low, uint64_t high, const char *file, int line, const char *what);
void check_text(const char *actual, const char *expected, const char *file, int line, const char *what);
void check_ok(const varve_world *world, varve_status actual, const char *file, int line, const char *what);
void check_error(const varve_error *error, varve_status status, const char *text, const char *file, int line,
                 const char *what);
/** For a sweep over many calls, whose messages have nothing in common. Clear the error before the call. */
void check_reported(const varve_error *error, varve_status status, const char *file, int line,
                    const char *what);
void check_fails(const varve_world *world, varve_status actual, varve_status status, const char *text,
                 const char *file, int line, const char *what);
void check_refused(const varve_world *world, bool refused, varve_status status, const char *text,
                   const char *file, int line, const char *what);

#endif
