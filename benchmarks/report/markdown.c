/* The results as the Markdown table of docs/benchmarks.md. */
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

static void write_ratio(FILE *file, const bench_result *result) {
    fputs(" | ", file);
    if (result->ratio.state == FIGURE_MEASURED) {
        const char *bold = result_missed(result) ? "**" : "";
        const bool is_entt = strcmp(result->reference_name, library_name(LIBRARY_ENTT)) == 0;
        fprintf(file, "%s%s%s × %s", bold, format_number(result->ratio.median).text, bold,
                is_entt ? "EnTT" : result->reference_name);
    }
}

static void write_row(FILE *file, const bench_result *result) {
    fprintf(file, "| `%s` | ", result->workload->name);
    if (result->size.entities > 0) {
        bench_text entities;
        snprintf(entities.text, sizeof entities.text, "%zu", result->size.entities);
        write_grouped(file, entities.text);
    }
    write_figure(file, result, LIBRARY_VARVE);
    fprintf(file, " | %.0f%%", result->figures[LIBRARY_VARVE].spread * 100);
    for (bench_library library = LIBRARY_VARVE + 1; library < LIBRARY_COUNT; library++) {
        write_figure(file, result, library);
    }
    write_ratio(file, result);
    fputs(" | ", file);
    if (result->size.target > 0) {
        fprintf(file, "%g", result->size.target);
    }
    fputs(" |\n", file);
}

bool markdown_write(const bench_report *report, const char *path) {
    FILE *file = fopen(path, "w");
    bool written = false;
    if (file) {
        fputs("| Workload | Entities | varve | Spread | flecs | EnTT | Floor | Ratio | Target |\n"
              "|---|--:|--:|--:|--:|--:|--:|---|--:|\n",
              file);
        for (size_t i = 0; i < report->count; i++) {
            write_row(file, &report->results[i]);
        }
        written = !ferror(file);
        written &= fclose(file) == 0;
    }
    if (!written) {
        fprintf(stderr, "varve_bench: cannot write %s: %s\n", path, strerror(errno));
    }
    return written;
}
