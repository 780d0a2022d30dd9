/* Replacing one build's items in a list by the next build's: see VARVE_HAND_OVER. */
#include "core/world/setup.h"

#include <string.h>

static void exchange_items(char *one, char *other, size_t size) {
    for (size_t byte = 0; byte < size; byte++) {
        VARVE_EXCHANGE(char, one[byte], other[byte]);
    }
}

static void reverse(char *list, size_t size, size_t first, size_t end) {
    for (; first + 1 < end; first++, end--) {
        exchange_items(list + first * size, list + (end - 1) * size, size);
    }
}

/* The first item from `at` on that is of this build, or else `count`. */
static size_t find_build(const char *list, size_t count, size_t size, uint32_t (*build_of)(const void *item),
                         uint32_t build, size_t at) {
    while (at < count && build_of(list + at * size) != build) {
        at++;
    }
    return at;
}

size_t varve_hand_over(void *items, size_t count, size_t size, uint32_t (*build_of)(const void *item),
                       varve_build_pair builds) {
    char *list = items;
    const size_t first_arriving = find_build(list, count, size, build_of, builds.arriving, 0);
    size_t next = first_arriving, place = SIZE_MAX; /* the next item to arrive, and where it goes */
    for (size_t i = 0;
         (i = find_build(list, first_arriving, size, build_of, builds.leaving, i)) < first_arriving;) {
        if (next < count) {
            exchange_items(list + i * size, list + next * size, size);
            next = find_build(list, count, size, build_of, builds.arriving, next);
        }
        place = ++i;
    }
    /* Each run of extra items is rotated forward. */
    while (place != SIZE_MAX && next < count) {
        size_t end = next;
        while (end < count && build_of(list + end * size) == builds.arriving) {
            end++;
        }
        reverse(list, size, place, next);
        reverse(list, size, next, end);
        reverse(list, size, place, end);
        place += end - next;
        next = find_build(list, count, size, build_of, builds.arriving, end);
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (build_of(list + i * size) != builds.leaving) {
            memmove(list + kept++ * size, list + i * size, size);
        }
    }
    return kept;
}
