/* The entry point of varve_tests. It closes two ways in which Criterion passes a run that proved nothing:
 * a filter that matches no test, and a leak, which is reported after the test's result has been sent. */
#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <stdio.h>
#include <stdlib.h>

static size_t tests_run;

ReportHook(POST_ALL)(struct criterion_global_stats *stats) {
    tests_run = stats->tests_passed + stats->tests_failed;
}

/* AddressSanitizer calls this by name. Criterion ignores a worker's exit code, but not its death by signal.
 */
const char *__asan_default_options(void) {
    return "abort_on_error=1";
}

int main(int argc, char **argv) {
    struct criterion_test_set *tests = criterion_initialize();
    int status = EXIT_SUCCESS;
    if (criterion_handle_args(argc, argv, true)) {
        if (!criterion_run_all_tests(tests)) {
            status = EXIT_FAILURE;
        } else if (tests_run == 0) {
            fputs("varve_tests: no test ran; --list shows the names that --filter can match\n", stderr);
            status = EXIT_FAILURE;
        }
    }
    criterion_finalize(tests);
    return status;
}
