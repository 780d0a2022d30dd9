/* varve_bench: reads the options, measures the chosen workloads and reports.
 * Exits 1 if a check failed or a file could not be written, and 2 on bad usage. A missed target is
 * a result, not a failure. */
#include <errno.h>
#include <getopt.h>
#include <mimalloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "benchmarks/report/report.h"

enum {
    EXIT_USAGE = 2
};

static const char usage[] =
    "Usage: varve_bench [options]\n"
    "Measures varve beside flecs, EnTT and flat arrays.\n\n"
    "  --filter TEXT       only workloads whose name contains TEXT; a,b for several, =a for exactly a\n"
    "  --entities N        instead of each workload's stated sizes, unless its size is part of it\n"
    "  --repeats N         trials of each library, each in a fresh process (default 5)\n"
    "  --quick             one short repeat, as a smoke test\n"
    "  --milliseconds N    how long a trial repeats its pass, where it can (default 60)\n"
    "  --library NAME      varve, flecs, entt or floor alone, for a profiler\n"
    "  --malloc NAME       mimalloc or libc, for every library; without it and --filter, all rows\n"
    "                      run on mimalloc, and those that allocate on libc too\n"
    "  --json FILE         write the results\n"
    "  --svg FILE          where to draw the chart (default: in the build folder)\n"
    "  --markdown FILE     write the results as tables for the manual\n"
    "  --compare OLD.json  show what moved beyond the noise since that run\n"
    "  --list              list the workloads and their targets\n"
    "  --help              show this\n\n"
    "The exit status is 1 if a check failed or a file could not be written, and 2 for bad usage.\n"
    "A missed target is no failure.\n";

typedef struct options {
    bench_plan plan;
    const char *filter;
    const char *heap; /* NULL is mimalloc, and in a whole run libc too */
    const char *json;
    const char *svg;
    const char *markdown;
    const char *compare;
    bool list;
    bool help;
} options;

static bool parse_count(const char *option, const char *text, size_t least, size_t most, size_t *count) {
    char *end = NULL;
    long long value = strtoll(text, &end, 10);
    if (*end || value < (long long)least || value > (long long)most) {
        fprintf(stderr, "varve_bench: %s takes a whole number from %zu to %zu, not '%s'\n", option, least,
                most, text);
        return false;
    }
    *count = (size_t)value;
    return true;
}

static bool parse_library(const char *name, const char **chosen) {
    if (library_find(name) == LIBRARY_COUNT) {
        fprintf(stderr, "varve_bench: --library takes varve, flecs, entt or floor, not '%s'\n", name);
        return false;
    }
    *chosen = name;
    return true;
}

static bool parse_malloc(const char *name, const char **chosen) {
    if (strcmp(name, "mimalloc") != 0 && strcmp(name, "libc") != 0) {
        fprintf(stderr, "varve_bench: --malloc takes mimalloc or libc, not '%s'\n", name);
        return false;
    }
    *chosen = name;
    return true;
}

/* Refused now, rather than after minutes of measuring. A file that is there stays as it is. */
static bool parse_output(const char *path, const char **chosen) {
    const bool existed = access(path, F_OK) == 0;
    FILE *file = fopen(path, "a");
    if (!file) {
        fprintf(stderr, "varve_bench: cannot write '%s': %s\n", path, strerror(errno));
        return false;
    }
    fclose(file);
    if (!existed) {
        remove(path);
    }
    *chosen = path;
    return true;
}

static bool parse_option(int letter, const char *text, options *chosen) {
    switch (letter) {
    case 'e':
        return parse_count("--entities", text, 100, 100000000, &chosen->plan.entities);
    case 'r':
        return parse_count("--repeats", text, 1, MOST_REPEATS, &chosen->plan.repeats);
    case 'm':
        return parse_count("--milliseconds", text, 1, 600000, &chosen->plan.milliseconds);
    case 'b':
        return parse_library(text, &chosen->plan.library);
    case 'a':
        return parse_malloc(text, &chosen->heap);
    case 'j':
        return parse_output(text, &chosen->json);
    case 's':
        return parse_output(text, &chosen->svg);
    case 'k':
        return parse_output(text, &chosen->markdown);
    case 'f':
        chosen->filter = text;
        return true;
    case 'c':
        chosen->compare = text;
        return true;
    case 'q':
        chosen->plan.repeats = 1;
        chosen->plan.milliseconds = 5;
        return true;
    case 'l':
        chosen->list = true;
        return true;
    case 'h':
        chosen->help = true;
        return true;
    default:
        fprintf(stderr, "varve_bench: --help lists the options\n");
        return false;
    }
}

static bool parse_options(int argc, char **argv, options *chosen) {
    static const struct option known[] = {
        {"filter", required_argument, NULL, 'f'},  {"entities", required_argument, NULL, 'e'},
        {"repeats", required_argument, NULL, 'r'}, {"milliseconds", required_argument, NULL, 'm'},
        {"library", required_argument, NULL, 'b'}, {"malloc", required_argument, NULL, 'a'},
        {"json", required_argument, NULL, 'j'},    {"svg", required_argument, NULL, 's'},
        {"compare", required_argument, NULL, 'c'}, {"quick", no_argument, NULL, 'q'},
        {"list", no_argument, NULL, 'l'},          {"markdown", required_argument, NULL, 'k'},
        {"help", no_argument, NULL, 'h'},          {NULL, 0, NULL, 0},
    };
    for (int letter; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (!parse_option(letter, optarg, chosen)) {
            return false;
        }
    }
    if (optind < argc) {
        fprintf(stderr, "varve_bench: unexpected '%s'; choose workloads with --filter\n", argv[optind]);
    }
    return optind == argc;
}

static void add_rows(bench_report *report, const options *chosen, bool on_libc, bool all_sizes) {
    for (const bench_workload *workload = bench_workloads; workload < bench_workloads + bench_workload_count;
         workload++) {
        bench_size sizes[MOST_SIZES];
        const bool is_chosen = !chosen->filter || workload_matches(workload, chosen->filter);
        const size_t count = is_chosen ? workload_sizes(workload, report->plan.entities, sizes) : 0;
        for (size_t i = 0; i < count; i++) {
            if (all_sizes || workload_allocates(workload, sizes[i].entities)) {
                report->results[report->count++] =
                    (bench_result){.workload = workload, .size = sizes[i], .on_libc = on_libc};
            }
        }
    }
}

static void list_workloads(const bench_report *report) {
    for (size_t i = 0; i < report->count; i++) {
        const bench_workload *workload = report->results[i].workload;
        const bench_size size = report->results[i].size;
        printf("%-20s %8zu  %-44s", workload->name, size.entities, workload->summary);
        if (size.target > 0) {
            printf("%g x %s\n", size.target, workload_reference_name(workload));
        } else {
            printf("no target\n");
        }
    }
}

static void warn_unless_mimalloc(void) {
    void *probe = calloc(1, 1);
    if (!mi_is_in_heap_region(probe)) {
        fprintf(stderr,
                "varve_bench: malloc is not mimalloc here, so the libraries' allocators may differ\n");
    }
    free(probe);
}

static int run(bench_report *report, const options *chosen) {
    json_t *old = chosen->compare ? results_read(chosen->compare) : NULL;
    if (chosen->compare && !old) {
        return EXIT_USAGE;
    }
    warn_unless_mimalloc();
    bool succeeded = true;
    table_print_head(report);
    for (size_t i = 0; i < report->count; i++) {
        bench_result *result = &report->results[i];
        if (result->on_libc && (i == 0 || !result[-1].on_libc)) {
            printf("\nWith the C library's malloc:\n");
        }
        *result = measure_workload(*result, &report->plan);
        table_print_row(result);
        succeeded &= !result_failed(result);
    }
    table_print_foot(report);
    if (old) {
        results_compare(report, old);
        json_decref(old);
    }
    if (chosen->json) {
        succeeded &= results_write(report, chosen->json);
    }
    if (chosen->markdown) {
        succeeded &= markdown_write(report, chosen->markdown);
    }
    if (!chart_write(report, chosen->svg)) {
        return EXIT_FAILURE;
    }
    printf("Chart: %s\n", chosen->svg);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    options chosen = {.plan = {.repeats = 5, .milliseconds = 60, .libc_program = BENCH_TRIAL_PROGRAM},
                      .svg = BENCH_CHART};
    if (!parse_options(argc, argv, &chosen)) {
        return EXIT_USAGE;
    }
    if (chosen.help) {
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    bench_report report = {machine_describe(), chosen.plan,
                           calloc(bench_workload_count * MOST_SIZES * 2, sizeof(bench_result)), 0};
    if (!report.results) {
        perror("varve_bench");
        return EXIT_FAILURE;
    }
    add_rows(&report, &chosen, chosen.heap && strcmp(chosen.heap, "libc") == 0, true);
    if (!chosen.heap && !chosen.filter && !chosen.list) {
        add_rows(&report, &chosen, true, false);
    }
    int status = EXIT_SUCCESS;
    if (report.count == 0) {
        fprintf(stderr, "varve_bench: no workload matches '%s'; --list names them\n", chosen.filter);
        status = EXIT_USAGE;
    } else if (chosen.list) {
        list_workloads(&report);
    } else {
        status = run(&report, &chosen);
    }
    free(report.results);
    return status;
}
