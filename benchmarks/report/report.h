/* A run's results, and the forms that they take: a table, a chart, Markdown, JSON and a comparison.
 * A function that returns false or NULL has said why on stderr. */
#ifndef VARVE_BENCHMARKS_REPORT_H
#define VARVE_BENCHMARKS_REPORT_H

#include <jansson.h>

#include "benchmarks/harness/measure.h"

typedef struct bench_machine {
    char processor[128];
    char system[256];
    char huge_pages[32]; /* the system's policy: always, madvise or never */
    long cores;
} bench_machine;

typedef struct bench_report {
    bench_machine machine;
    bench_plan plan;
    bench_result *results;
    size_t count;
} bench_report;

typedef struct bench_text {
    char text[48];
} bench_text;

/* False for the rows that a whole run repeats with the C library's malloc. */
static inline bool report_leads_with(const bench_report *report, const bench_result *result) {
    return result->on_libc == report->results[0].on_libc;
}

bench_machine machine_describe(void);

/* A reference's name as its makers write it. */
const char *display_name(const char *name);
/* Three significant digits, and never an exponent. */
bench_text format_number(double value);
/* With commas between its thousands. */
bench_text format_count(size_t count);
/* Nanoseconds or bytes, in the unit that suits the value. */
bench_text format_amount(double value, bool bytes);

void table_print_head(const bench_report *report);
void table_print_row(const bench_result *result);
void table_print_foot(const bench_report *report);

bool chart_write(const bench_report *report, const char *path);
bool markdown_write(const bench_report *report, const char *path);

bool results_write(const bench_report *report, const char *path);
/* The caller releases it with json_decref. */
json_t *results_read(const char *path);
void results_compare(const bench_report *report, const json_t *old);

#endif
