/* The entry point of varve_tests. It fails the runs that Criterion would pass though they proved nothing: a
 * mistyped option, a filter that matches no test, and a leak, which is found after the test's result is sent.
 */
#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t tests_run;

ReportHook(POST_ALL)(struct criterion_global_stats *stats) {
    tests_run = stats->tests_passed + stats->tests_failed;
}

/* AddressSanitizer calls this by name. Criterion ignores a worker's exit code, but not its death by signal.
 */
const char *__asan_default_options(void) {
    return "abort_on_error=1";
}

static bool asks_for_information(int argc, char **argv) {
    static const char *const requests[] = {"-h", "--help", "-l", "--list", "-v", "--version"};
    for (int i = 1; i < argc; i++) {
        for (size_t r = 0; r < sizeof requests / sizeof requests[0]; r++) {
            if (strcmp(argv[i], requests[r]) == 0) {
                return true;
            }
        }
    }
    return false;
}

int main(int argc, char **argv) {
    struct criterion_test_set *tests = criterion_initialize();
    bool passed = !criterion_handle_args(argc, argv, true) || criterion_run_all_tests(tests);
    if (passed && tests_run == 0 && !asks_for_information(argc, argv)) {
        fputs("varve_tests: no test ran; check the options, and the filter against --list\n", stderr);
        passed = false;
    }
    criterion_finalize(tests);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
