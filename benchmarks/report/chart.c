/* The results as an SVG chart: one group of bars per workload, in two columns.
 *
 * Workloads differ by orders of magnitude, so each group has its own linear scale, on which its
 * longest bar fills the width. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "benchmarks/report/report.h"

enum {
    MARGIN = 24,
    HEAD = 92,
    COLUMN = 460,
    GUTTER = 36,
    NAME_WIDTH = 52,
    LONGEST_BAR = 344,
    BAR_PITCH = 14,
    TITLE_HEIGHT = 20,
    GROUP_GAP = 12,
};

static void write_escaped(FILE *file, const char *text) {
    for (; *text; text++) {
        if (strchr("<>&", *text)) {
            fprintf(file, "&#%d;", *text);
        } else {
            fputc(*text, file);
        }
    }
}

typedef struct bar {
    const char *name;
    const char *color;
    double value;
} bar;

static int list_bars(const bench_result *result, bar bars[LIBRARY_COUNT + 1]) {
    static const char *const colors[LIBRARY_COUNT] = {"#0b6fb8", "#e0a030", "#b583b0", "#a9b0b7"};
    int count = 0;
    for (bench_library library = 0; library < LIBRARY_COUNT; library++) {
        if (result->figures[library].state == FIGURE_MEASURED) {
            bars[count++] = (bar){library_name(library), colors[library], result->figures[library].median};
        }
    }
    if (result->baseline.state == FIGURE_MEASURED) {
        bars[count++] = (bar){result->workload->baseline, "#9cc7e6", result->baseline.median};
    }
    return count;
}

static int group_height(const bench_result *result) {
    bar bars[LIBRARY_COUNT + 1];
    return TITLE_HEIGHT + list_bars(result, bars) * BAR_PITCH + GROUP_GAP;
}

static void write_title(FILE *file, const bench_result *result, int x, int y) {
    fprintf(file, "<text x='%d' y='%d' font-size='13' font-weight='bold'>", x, y);
    write_escaped(file, result->workload->name);
    fprintf(file,
            "<tspan dx='8' font-size='11' font-weight='normal' fill='#59636e'>%zu entities</tspan></text>\n",
            result->size.entities);
    if (result->ratio.state != FIGURE_MEASURED) {
        return;
    }
    fprintf(file, "<text x='%d' y='%d' text-anchor='end' fill='%s'>%s &#215; %s", x + COLUMN, y,
            result_missed(result) ? "#b3261e" : "#1f2328", format_number(result->ratio.median).text,
            result->reference_name);
    if (result->verdict) {
        fprintf(file, ", target %g %s", result->size.target, result->verdict);
    }
    fprintf(file, "</text>\n");
}

static void write_group(FILE *file, const bench_result *result, int x, int y) {
    write_title(file, result, x, y + 13);
    bar bars[LIBRARY_COUNT + 1];
    int count = list_bars(result, bars);
    double longest = 0;
    for (int i = 0; i < count; i++) {
        longest = bars[i].value > longest ? bars[i].value : longest;
    }
    for (int i = 0; i < count; i++) {
        int top = y + TITLE_HEIGHT + i * BAR_PITCH;
        double length = bars[i].value / longest * LONGEST_BAR;
        length = length < 1 ? 1 : length;
        fprintf(file, "<text x='%d' y='%d' fill='#59636e'>%s</text>", x, top + 9, bars[i].name);
        fprintf(file, "<rect x='%d' y='%d' width='%.1f' height='10' fill='%s'/>", x + NAME_WIDTH, top, length,
                bars[i].color);
        fprintf(file, "<text x='%.1f' y='%d'>%s</text>\n", x + NAME_WIDTH + length + 5, top + 9,
                format_amount(bars[i].value, result->workload->bytes).text);
    }
}

static void write_head(FILE *file, const bench_report *report, int height) {
    int width = 2 * MARGIN + 2 * COLUMN + GUTTER;
    fprintf(file,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='Helvetica, Arial, sans-serif' font-size='11' fill='#1f2328'>\n"
            "<title>varve benchmarks</title>\n<rect width='100%%' height='100%%' fill='#fff'/>\n",
            width, height, width, height);
    fprintf(
        file,
        "<text x='%d' y='36' font-size='18' font-weight='bold'>varve benchmarks: shorter is better</text>\n",
        MARGIN);
    fprintf(file,
            "<text x='%d' y='56' fill='#59636e'>Time or memory for the whole workload, median of %zu. "
            "Each group has its own scale. The floor is the same work on flat arrays.</text>\n",
            MARGIN, report->plan.repeats);
    fprintf(file, "<text x='%d' y='72' fill='#59636e'>", MARGIN);
    write_escaped(file, report->machine.processor);
    write_escaped(file, ", " BENCH_COMPILER);
    for (bench_library library = 0; library < LIBRARY_FLOOR; library++) {
        const char *version = library_version(library);
        fprintf(file, ", %s %s", library_name(library), version ? version : "not measured");
    }
    fprintf(file, "</text>\n");
}

static void write_chart(FILE *file, const bench_report *report) {
    int total = 0;
    for (size_t i = 0; i < report->count; i++) {
        total += group_height(&report->results[i]);
    }
    size_t split = 0;
    int left = 0;
    for (; 2 * left < total; split++) {
        left += group_height(&report->results[split]);
    }
    write_head(file, report, HEAD + left + GROUP_GAP);
    int y = HEAD;
    for (size_t i = 0; i < report->count; i++) {
        y = i == split ? HEAD : y;
        write_group(file, &report->results[i], i < split ? MARGIN : MARGIN + COLUMN + GUTTER, y);
        y += group_height(&report->results[i]);
    }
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
