/* The table on standard output, printed a row at a time as results come in. */
#include <stdio.h>

#include "benchmarks/report/report.h"

#define ROW_FORMAT "%-20s %8s %14s %14s %14s %14s %12s %8s %-9s %6s %s\n"

static bench_text format_figure(const bench_result *result, bench_library library) {
    static const bench_text words[] = {
        [FIGURE_NONE] = {"-"}, [FIGURE_NOT_MEASURED] = {"not measured"}, [FIGURE_FAILED] = {"FAILED"}};
    const bench_figure *figure = &result->figures[library];
    if (figure->state != FIGURE_MEASURED) {
        return words[figure->state];
    }
    double each = result_per_entity(result, library);
    bench_text cell;
    snprintf(cell.text, sizeof cell.text, "%.32s %3.0f%%", format_number(each).text, figure->spread * 100);
    return cell;
}

void table_print_head(const bench_report *report) {
    const bench_machine *machine = &report->machine;
    printf("%s, %ld cores, %s, huge pages: %s\n%s, %s\n", machine->processor, machine->cores, machine->system,
           machine->huge_pages, BENCH_COMPILER, BENCH_FLAGS);
    for (bench_library library = 0; library < LIBRARY_FLOOR; library++) {
        const char *version = library_version(library);
        printf("%s%s %s", library ? ", " : "", library_name(library), version ? version : "not installed");
    }
#ifndef NDEBUG
    printf("\nThis is not a release build: its figures say nothing about speed.");
#endif
    printf("\nNanoseconds (memory: bytes) per entity: the median of %zu, then its spread in percent.\n\n",
           report->plan.repeats);
    printf(ROW_FORMAT, "workload", "entities", "varve", "flecs", "entt", "floor", "varve total", "ratio",
           "to", "target", "");
    fflush(stdout);
}

void table_print_row(const bench_result *result) {
    const bench_workload *workload = result->workload;
    const bench_figure *varve = &result->figures[LIBRARY_VARVE];
    bench_text entities;
    bench_text target = {"-"};
    snprintf(entities.text, sizeof entities.text, "%zu", result->size.entities);
    if (result->size.target > 0) {
        snprintf(target.text, sizeof target.text, "%g", result->size.target);
    }
    printf(ROW_FORMAT, workload->name, entities.text, format_figure(result, LIBRARY_VARVE).text,
           format_figure(result, LIBRARY_FLECS).text, format_figure(result, LIBRARY_ENTT).text,
           format_figure(result, LIBRARY_FLOOR).text,
           varve->state == FIGURE_MEASURED ? format_amount(varve->median, workload->bytes).text : "-",
           result->ratio.state == FIGURE_MEASURED ? format_number(result->ratio.median).text : "-",
           result->reference_name, target.text, result->verdict ? result->verdict : "");
    fflush(stdout);
}

void table_print_foot(const bench_report *report) {
    size_t met = 0;
    size_t missed = 0;
    size_t unjudged = 0;
    for (size_t i = 0; i < report->count; i++) {
        const bench_result *result = &report->results[i];
        if (!report_leads_with(report, result)) {
            continue;
        }
        if (result_missed(result)) {
            missed++;
        } else if (result->verdict) {
            met++;
        } else if (result->workload->sizes[0].target > 0) {
            unjudged++;
        }
    }
    printf("\nTargets: %zu met, %zu missed", met, missed);
    if (unjudged) {
        printf(", %zu not judged (that takes a stated size, varve and the reference)", unjudged);
    }
    printf(".\n");
}
