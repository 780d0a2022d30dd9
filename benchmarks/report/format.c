/* Numbers and names as text, for every report. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "benchmarks/report/report.h"

const char *display_name(const char *name) {
    return strcmp(name, "entt") == 0 ? "EnTT" : name;
}

bench_text format_number(double value) {
    int decimals = value > 0 && value < 100 ? 2 - (int)floor(log10(value)) : 0;
    bench_text number;
    snprintf(number.text, sizeof number.text, "%.*f", decimals, value);
    return number;
}

bench_text format_count(size_t count) {
    bench_text cell;
    if (count < 1000) {
        snprintf(cell.text, sizeof cell.text, "%zu", count);
    } else {
        snprintf(cell.text, sizeof cell.text, "%.24s,%03zu", format_count(count / 1000).text, count % 1000);
    }
    return cell;
}

bench_text format_amount(double value, bool bytes) {
    static const char *const units[2][4] = {{"ns", "us", "ms", "s"}, {"B", "KiB", "MiB", "GiB"}};
    double step = bytes ? 1024 : 1000;
    size_t unit = 0;
    for (; value >= step && unit < 3; unit++) {
        value /= step;
    }
    bench_text amount;
    snprintf(amount.text, sizeof amount.text, "%.32s %s", format_number(value).text, units[bytes][unit]);
    return amount;
}
