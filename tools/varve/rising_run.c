#include "tools/varve/rising_run.h"

#include "tools/varve/text.h"

#include <stdint.h>
#include <stdlib.h>

bool *find_rising_run(const size_t *numbers, size_t count) {
    size_t *ends = allocate(count, sizeof *ends); /* for each length, the index of the least last number */
    size_t *previous = allocate(count, sizeof *previous);
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        size_t low = 0;
        for (size_t high = longest; low < high;) {
            const size_t middle = low + (high - low) / 2;
            if (numbers[ends[middle]] < numbers[i]) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        previous[i] = low > 0 ? ends[low - 1] : SIZE_MAX;
        ends[low] = i;
        longest += low == longest;
    }
    bool *is_in_run = allocate(count, sizeof *is_in_run);
    for (size_t i = longest > 0 ? ends[longest - 1] : SIZE_MAX; i != SIZE_MAX; i = previous[i]) {
        is_in_run[i] = true;
    }
    free(ends);
    free(previous);
    return is_in_run;
}
