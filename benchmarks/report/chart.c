/* The results as an SVG chart: a bar for each row, in three panels. A bar is varve's ratio to the better
 * peer, or where no peer does the work, to the floor. It starts at 1, on a logarithmic scale that all panels
 * share. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks/report/report.h"

enum {
    MARGIN = 24,
    HEAD = 96,
    COLUMN = 470,
    GUTTER = 30,
    NAME_WIDTH = 132,
    COUNT_WIDTH = 58,
    TIE = 345,     /* where a ratio of 1 lies in a column */
    DOUBLING = 20, /* the length of a factor of two */
    MOST_DOUBLINGS = 4,
    PITCH = 14,
    PANEL_HEAD = 38,
    PANEL_GAP = 22,
};

typedef enum panel {
    PANEL_FLOOR,
    PANEL_PEERS,
    PANEL_SUITES,
    PANEL_NONE,
} panel;

static void write_escaped(FILE *file, const char *text) {
    for (; *text; text++) {
        if (strchr("<>&", *text)) {
            fprintf(file, "&#%d;", *text);
        } else {
            fputc(*text, file);
        }
    }
}

static panel panel_of(const bench_report *report, const bench_result *result) {
    if (!report_leads_with(report, result)) {
        return PANEL_NONE;
    }
    if (result_peer_ratio(result) > 0) {
        return result->workload->scene ? PANEL_SUITES : PANEL_PEERS;
    }
    return result->workload->reference == AGAINST_FLOOR && result->ratio.state == FIGURE_MEASURED
               ? PANEL_FLOOR
               : PANEL_NONE;
}

static int panel_height(const bench_report *report, panel which) {
    int rows = 0;
    for (size_t i = 0; i < report->count; i++) {
        rows += panel_of(report, &report->results[i]) == which;
    }
    return rows ? PANEL_HEAD + rows * PITCH + PANEL_GAP : 0;
}

static void write_bar(FILE *file, const bench_result *result, panel which, int x, int y) {
    const double ratio = which == PANEL_FLOOR ? result->ratio.median : result_peer_ratio(result);
    const char *other = which == PANEL_FLOOR ? "" : display_name(library_name(result_better_peer(result)));
    const double length = fmax(fmin(fabs(log2(ratio)), MOST_DOUBLINGS) * DOUBLING, 1);
    const bool leads = ratio <= 1;
    fprintf(file, "<text x='%d' y='%d'>%s</text>", x, y + 9, result->workload->name);
    fprintf(file, "<text x='%d' y='%d' text-anchor='end' fill='#59636e'>%s</text>",
            x + NAME_WIDTH + COUNT_WIDTH, y + 9, format_count(result->size.entities).text);
    fprintf(file, "<rect x='%.1f' y='%d' width='%.1f' height='10' fill='%s'/>",
            x + TIE - (leads ? length : 0), y, length, leads ? "#0b6fb8" : "#d9822b");
    fprintf(file, "<text x='%d' y='%d' text-anchor='%s'>%s&#215; %s</text>\n", x + TIE + (leads ? 5 : -5),
            y + 9, leads ? "start" : "end", format_number(ratio).text, other);
}

static void write_panel(FILE *file, const bench_report *report, panel which, int x, int y) {
    static const char *const titles[] = {"Against flat arrays with no library",
                                         "Against the better of flecs and EnTT",
                                         "The community's suites, against the better peer"};
    const int height = panel_height(report, which);
    if (height == 0) {
        return;
    }
    fprintf(file, "<text x='%d' y='%d' font-size='13' font-weight='bold'>%s</text>\n", x, y + 10,
            titles[which]);
    for (int step = -MOST_DOUBLINGS; step <= MOST_DOUBLINGS; step += 2) {
        const int at = x + TIE + step * DOUBLING;
        fprintf(file, "<text x='%d' y='%d' text-anchor='middle' fill='#59636e'>%s%d</text>", at,
                y + PANEL_HEAD - 8, step < 0 ? "1/" : "", 1 << abs(step));
        fprintf(file, "<path d='M%d %dV%d' stroke='%s'/>\n", at, y + PANEL_HEAD - 4, y + height - PANEL_GAP,
                step ? "#eaedf0" : "#8c959f");
    }
    y += PANEL_HEAD;
    for (size_t i = 0; i < report->count; i++) {
        if (panel_of(report, &report->results[i]) == which) {
            write_bar(file, &report->results[i], which, x, y);
            y += PITCH;
        }
    }
}

static void write_head(FILE *file, const bench_report *report, int height) {
    int width = 2 * MARGIN + 2 * COLUMN + GUTTER;
    fprintf(file,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='Helvetica, Arial, sans-serif' font-size='11' fill='#1f2328'>\n"
            "<title>varve benchmarks</title>\n<rect width='100%%' height='100%%' fill='#fff'/>\n",
            width, height, width, height);
    fprintf(file,
            "<text x='%d' y='36' font-size='18' font-weight='bold'>varve's time or memory over the other's: "
            "left is better</text>\n",
            MARGIN);
    fprintf(file,
            "<text x='%d' y='56' fill='#59636e'>Each row is a workload and its count of entities. Medians of "
            "%zu, on a "
            "logarithmic scale. Bars stop at a factor of 16.</text>\n",
            MARGIN, report->plan.repeats);
    fprintf(file, "<text x='%d' y='72' fill='#59636e'>", MARGIN);
    write_escaped(file, report->machine.processor);
    write_escaped(file, ", " BENCH_COMPILER);
    for (bench_library library = 0; library < LIBRARY_FLOOR; library++) {
        const char *version = library_version(library);
        fprintf(file, ", %s %s", display_name(library_name(library)), version ? version : "not measured");
    }
    fprintf(file, "</text>\n");
}

static void write_chart(FILE *file, const bench_report *report) {
    const int floors = panel_height(report, PANEL_FLOOR), left = floors + panel_height(report, PANEL_PEERS);
    const int right = panel_height(report, PANEL_SUITES);
    write_head(file, report, HEAD + (left > right ? left : right));
    write_panel(file, report, PANEL_FLOOR, MARGIN, HEAD);
    write_panel(file, report, PANEL_PEERS, MARGIN, HEAD + floors);
    write_panel(file, report, PANEL_SUITES, MARGIN + COLUMN + GUTTER, HEAD);
    fprintf(file, "</svg>\n");
}

bool chart_write(const bench_report *report, const char *path) {
    FILE *file = fopen(path, "w");
    bool written = false;
    if (file) {
        write_chart(file, report);
        written = !ferror(file);
        written &= fclose(file) == 0;
    }
    if (!written) {
        fprintf(stderr, "varve_bench: cannot write %s: %s\n", path, strerror(errno));
    }
    return written;
}
