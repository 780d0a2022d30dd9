/* The results as the Markdown tables of docs/benchmarks.md: rows with a peer, the other rows, and the suites.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "benchmarks/report/report.h"

/* Writes a number's text with commas between its thousands. */
static void write_grouped(FILE *file, const char *number) {
    const size_t digits = strcspn(number, ".");
    for (size_t i = 0; i < digits; i++) {
        fprintf(file, "%s%c", i > 0 && (digits - i) % 3 == 0 ? "," : "", number[i]);
    }
    fputs(number + digits, file);
}

static void write_figure(FILE *file, const bench_result *result, bench_library library) {
    fputs(" | ", file);
    if (result->figures[library].state == FIGURE_MEASURED) {
        write_grouped(file, format_number(result_per_entity(result, library)).text);
    } else if (result->figures[library].state == FIGURE_FAILED) {
        fputs("FAILED", file);
    }
}

static void write_ratio(FILE *file, double ratio, bool missed) {
    if (ratio > 0) {
        fprintf(file, missed ? "**%s**" : "%s", format_number(ratio).text);
    }
}

static bool has_peer(const bench_result *result) {
    return result->figures[result_better_peer(result)].state >= FIGURE_FAILED;
}

/* The ratio that a row leads with: to the better peer, or else to its reference. */
static double main_ratio(const bench_result *result) {
    return has_peer(result) ? result_peer_ratio(result) : result->ratio.median;
}

/* 0 if the run did not repeat the row with the C library's malloc. */
static double ratio_on_libc(const bench_report *report, const bench_result *result) {
    for (const bench_result *other = result + 1; other < report->results + report->count; other++) {
        if (other->workload == result->workload && other->size.entities == result->size.entities) {
            return main_ratio(other);
        }
    }
    return 0;
}

static void write_row(FILE *file, const bench_report *report, const bench_result *result) {
    fprintf(file, "| `%s` | %s", result->workload->name, format_count(result->size.entities).text);
    write_figure(file, result, LIBRARY_VARVE);
    fprintf(file, "±%.0f%%", result->figures[LIBRARY_VARVE].spread * 100);
    const bool targets_main_ratio = main_ratio(result) == result->ratio.median;
    if (has_peer(result)) {
        write_figure(file, result, LIBRARY_FLECS);
        write_figure(file, result, LIBRARY_ENTT);
    } else if (result->workload->baseline) {
        fprintf(file, " | `%s`", result->workload->baseline);
    } else {
        write_figure(file, result, LIBRARY_FLOOR);
    }
    fputs(" | ", file);
    write_ratio(file, main_ratio(result), targets_main_ratio && result_missed(result));
    fputs(" | ", file);
    write_ratio(file, ratio_on_libc(report, result), false);
    fputs(" | ", file);
    if (result->size.target > 0) {
        fprintf(file, "%g", result->size.target);
        if (!targets_main_ratio) {
            fprintf(file, " (%s: ", display_name(result->reference_name));
            write_ratio(file, result->ratio.median, result_missed(result));
            fputs(")", file);
        }
    }
    fputs(" |\n", file);
}

static void write_own_rows(FILE *file, const bench_report *report, bool with_peers) {
    fputs(with_peers ? "| Workload | Entities | varve | flecs | EnTT | Ratio | libc | Target "
                       "|\n|---|--:|--:|--:|--:|--:|--:|---|\n"
                     : "| Workload | Entities | varve | Floor | Ratio | libc | Target "
                       "|\n|---|--:|--:|--:|--:|--:|---|\n",
          file);
    for (const bench_result *result = report->results; result < report->results + report->count; result++) {
        if (report_leads_with(report, result) && !result->workload->scene && has_peer(result) == with_peers) {
            write_row(file, report, result);
        }
    }
}

/* A row for each workload, and a cell for each of its sizes. */
static void write_suites(FILE *file, const bench_report *report) {
    const bench_workload *first = NULL, *last = NULL;
    const bench_result *end = report->results + report->count;
    size_t sizes = 0;
    for (const bench_result *result = report->results; result < end; result++) {
        first = !first && result->workload->scene ? result->workload : first;
        if (result->workload == first) {
            fputs(sizes++ ? " | " : "\n| Workload | ", file);
            fputs(format_count(result->size.entities).text, file);
        }
    }
    if (!first) {
        return;
    }
    fprintf(file, " |\n|---%.*s", (int)sizes * 4, "|--:|--:|--:");
    for (const bench_result *result = report->results; result < end; result++) {
        if (!result->workload->scene) {
            continue;
        }
        if (result->workload != last) {
            fprintf(file, "%s|\n| `%s`", last ? " " : "", result->workload->name);
            last = result->workload;
        }
        write_figure(file, result, LIBRARY_VARVE);
        if (result_peer_ratio(result) > 0) {
            fprintf(file, " (%s× %s)", format_number(result_peer_ratio(result)).text,
                    display_name(library_name(result_better_peer(result))));
        }
    }
    fputs(" |\n", file);
}

static void write_caption(FILE *file, const bench_report *report) {
    fprintf(file, "%s, %ld cores, %s", report->machine.processor, report->machine.cores, BENCH_COMPILER);
    for (bench_library library = LIBRARY_FLECS; library <= LIBRARY_ENTT; library++) {
        if (library_version(library)) {
            fprintf(file, ", %s %s", display_name(library_name(library)), library_version(library));
        }
    }
    fputs(".\n\n", file);
}

bool markdown_write(const bench_report *report, const char *path) {
    FILE *file = fopen(path, "w");
    bool written = false;
    if (file) {
        write_caption(file, report);
        write_own_rows(file, report, true);
        fputs("\n", file);
        write_own_rows(file, report, false);
        write_suites(file, report);
        written = !ferror(file);
        written &= fclose(file) == 0;
    }
    if (!written) {
        fprintf(stderr, "varve_bench: cannot write %s: %s\n", path, strerror(errno));
    }
    return written;
}
