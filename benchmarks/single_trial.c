/* One trial, in a program that has the C library's malloc. It prints the trial's value.
 * varve_bench starts it as varve_trial, and the instruction counts run it as varve_counted_trial. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks/harness/measure.h"

static const char usage[] = "Usage: varve_trial LIBRARY WORKLOAD ENTITIES WAY HUGE_HEAP NANOSECONDS\n";

int main(int count, char **arguments) {
    if (count != 7) {
        fputs(usage, stderr);
        return 2;
    }
    const bench_trial trial = {.library = arguments[1],
                               .workload = workload_find(arguments[2]),
                               .entities = strtoul(arguments[3], NULL, 10),
                               .way = strtoul(arguments[4], NULL, 10),
                               .huge_heap = strcmp(arguments[5], "1") == 0,
                               .budget = strtod(arguments[6], NULL)};
    bench_function *function = trial.workload ? library_function(library_find(trial.library), &trial) : NULL;
    if (!function) {
        fprintf(stderr, "varve_trial: %s has no workload '%s'\n%s", arguments[1], arguments[2], usage);
        return 2;
    }
    trial_report(trial, function);
}
