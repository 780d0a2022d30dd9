/* Results as JSON, and what moved between such a file and this run.
 *
 * A machine's speed drifts between runs, so a comparison goes by varve's ratio to its reference.
 * It falls back on raw values, and says so, only where one of the runs has no such ratio. */
#include <errno.h>
#include <math.h>
#include <mimalloc.h>
#include <stdio.h>
#include <string.h>

#include "benchmarks/report/report.h"

/* A few repeats can agree by chance, so nothing smaller than this counts as a move. */
static const double least_noise = 0.05;

static json_t *encode_row(const bench_result *result, bench_library library) {
    const bench_workload *workload = result->workload;
    const bench_figure *figure = &result->figures[library];
    json_t *row =
        json_pack("{ss sI ss sf ss sf}", "workload", workload->name, "entities",
                  (json_int_t)result->size.entities, "library", library_name(library), "value",
                  figure->median, "unit", workload->bytes ? "bytes" : "ns", "spread", figure->spread);
    if (library == LIBRARY_VARVE && result->ratio.state == FIGURE_MEASURED) {
        json_object_set_new(row, "reference", json_string(result->reference_name));
        json_object_set_new(row, "ratio", json_real(result->ratio.median));
        json_object_set_new(row, "ratio_spread", json_real(result->ratio.spread));
        if (result->verdict) {
            json_object_set_new(row, "target", json_real(result->size.target));
            json_object_set_new(row, "met", json_boolean(!result_missed(result)));
        }
    }
    return row;
}

static json_t *encode_versions(void) {
    json_t *versions = json_object();
    for (bench_library library = 0; library < LIBRARY_FLOOR; library++) {
        json_object_set_new(versions, library_name(library), json_pack("s?", library_version(library)));
    }
    json_object_set_new(versions, "xxhash", json_string(library_version(LIBRARY_FLOOR)));
    json_object_set_new(versions, "mimalloc", json_sprintf("%d", mi_version()));
    return versions;
}

bool results_write(const bench_report *report, const char *path) {
    json_t *rows[2] = {json_array(), json_array()};
    for (size_t i = 0; i < report->count; i++) {
        for (bench_library library = 0; library < LIBRARY_COUNT; library++) {
            if (report->results[i].figures[library].state == FIGURE_MEASURED) {
                json_array_append_new(rows[report->results[i].on_libc],
                                      encode_row(&report->results[i], library));
            }
        }
    }
    const bench_machine *machine = &report->machine;
    json_t *root =
        json_pack("{s{ss sI ss ss} ss ss so sI so so}", "machine", "processor", machine->processor, "cores",
                  (json_int_t)machine->cores, "system", machine->system, "huge_pages", machine->huge_pages,
                  "compiler", BENCH_COMPILER, "flags", BENCH_FLAGS, "versions", encode_versions(), "repeats",
                  (json_int_t)report->plan.repeats, "results", rows[0], "libc_results", rows[1]);
    bool written = root && json_dump_file(root, path, JSON_INDENT(2) | JSON_REAL_PRECISION(10)) == 0;
    if (!written) {
        fprintf(stderr, "varve_bench: cannot write %s: %s\n", path, strerror(errno));
    }
    json_decref(root);
    return written;
}

json_t *results_read(const char *path) {
    json_error_t error;
    json_t *root = json_load_file(path, 0, &error);
    if (!root && error.line > 0) {
        fprintf(stderr, "varve_bench: %s:%d:%d: %s\n", path, error.line, error.column, error.text);
    } else if (!root) {
        fprintf(stderr, "varve_bench: %s\n", error.text);
    } else if (!json_is_array(json_object_get(root, "results"))) {
        fprintf(stderr, "varve_bench: %s has no \"results\": it was not written by --json\n", path);
        json_decref(root);
        return NULL;
    }
    return root;
}

static bool has_text(const json_t *row, const char *key, const char *text) {
    const char *value = json_string_value(json_object_get(row, key));
    return value && strcmp(value, text) == 0;
}

/* 0 where there is none. */
static double number_of(const json_t *row, const char *key) {
    return json_number_value(json_object_get(row, key));
}

static const json_t *find_row(const json_t *rows, const bench_result *result, const char *library) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (has_text(row, "workload", result->workload->name) && has_text(row, "library", library) &&
            number_of(row, "entities") == (double)result->size.entities && number_of(row, "value") > 0) {
            return row;
        }
    }
    return NULL;
}

/* The old run's ratio to the reference that this run used, which for "best" may not be its own. */
static bench_figure old_ratio(const json_t *rows, const json_t *varve, const bench_result *result) {
    if (has_text(varve, "reference", result->reference_name) && number_of(varve, "ratio") > 0) {
        return (bench_figure){FIGURE_MEASURED, number_of(varve, "ratio"), number_of(varve, "ratio_spread")};
    }
    const json_t *peer = find_row(rows, result, result->reference_name);
    if (!peer) {
        return (bench_figure){.state = FIGURE_NONE};
    }
    return (bench_figure){FIGURE_MEASURED, number_of(varve, "value") / number_of(peer, "value"),
                          hypot(number_of(varve, "spread"), number_of(peer, "spread"))};
}

static bool print_if_moved(const json_t *rows, const json_t *varve, const bench_result *result) {
    bench_figure before = old_ratio(rows, varve, result);
    bench_figure now = result->ratio;
    bool by_ratio = before.state == FIGURE_MEASURED && now.state == FIGURE_MEASURED;
    if (!by_ratio) {
        before = (bench_figure){FIGURE_MEASURED, number_of(varve, "value"), number_of(varve, "spread")};
        now = result->figures[LIBRARY_VARVE];
    }
    double noise = fmax(least_noise, 2 * hypot(before.spread, now.spread));
    double factor = now.median / before.median;
    if (fmax(factor, 1 / factor) <= 1 + noise) {
        return false;
    }
    bool bytes = result->workload->bytes;
    printf("  %-20s %8zu %9s -> %-9s %+5.0f%% %-6s (noise %.0f%%, %s%s%s)\n", result->workload->name,
           result->size.entities,
           by_ratio ? format_number(before.median).text : format_amount(before.median, bytes).text,
           by_ratio ? format_number(now.median).text : format_amount(now.median, bytes).text,
           (factor - 1) * 100, factor < 1 ? "better" : "worse", noise * 100,
           by_ratio ? "ratio to " : "raw value: the machine may have drifted",
           by_ratio ? result->reference_name : "", result->on_libc ? ", on libc" : "");
    return true;
}

void results_compare(const bench_report *report, const json_t *old) {
    size_t compared = 0;
    size_t moved = 0;
    printf("\nAgainst the earlier run:\n");
    for (size_t i = 0; i < report->count; i++) {
        const bench_result *result = &report->results[i];
        const json_t *rows = json_object_get(old, result->on_libc ? "libc_results" : "results");
        const json_t *varve = find_row(rows, result, library_name(LIBRARY_VARVE));
        if (varve && result->figures[LIBRARY_VARVE].state == FIGURE_MEASURED) {
            compared++;
            moved += print_if_moved(rows, varve, result);
        }
    }
    printf("  %zu moved beyond the noise, %zu did not, %zu not in both runs at this size.\n", moved,
           compared - moved, report->count - compared);
    if (report->plan.repeats < 3 || number_of(old, "repeats") < 3) {
        printf("  With fewer than three repeats, the noise is understated.\n");
    }
}
