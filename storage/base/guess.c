#include "storage/base/guess.h"

#include "storage/base/platform.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_GUESS = 64
};

static bool same_but_for_case(char letter, char other) {
    return letter == other || ((letter ^ other) == 0x20 && (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

/* The edit distance, counting insertions, deletions, substitutions and transpositions. `name` has at most
 * LONGEST_GUESS characters. */
static size_t edit_distance(const char *name, size_t length, const char *other) {
    size_t rows[3][LONGEST_GUESS + 1] = {{0}}, done = 0;
    for (size_t i = 0; i <= length; i++) {
        rows[0][i] = i;
    }
    for (; other[done]; done++) {
        size_t *row = rows[(done + 1) % 3];
        const size_t *above = rows[done % 3], *two_above = rows[(done + 2) % 3];
        row[0] = done + 1;
        for (size_t i = 1; i <= length; i++) {
            const bool swapped =
                i > 1 && done && name[i - 1] == other[done - 1] && name[i - 2] == other[done];
            const size_t changed =
                swapped ? two_above[i - 2] + 1 : above[i - 1] + !same_but_for_case(name[i - 1], other[done]);
            row[i] = VARVE_MIN(changed, VARVE_MIN(above[i], row[i - 1]) + 1);
        }
    }
    return rows[done % 3][length];
}

varve_guess varve_guess_for(const char *wrong) {
    return (varve_guess){.wrong = wrong, .length = strlen(wrong)};
}

void varve_guess_consider(varve_guess *guess, const char *name) {
    if (guess->length > LONGEST_GUESS) {
        return;
    }
    /* "Disabled" is near "varve.Disabled". */
    const char *dot = strrchr(name, '.');
    const size_t whole = edit_distance(guess->wrong, guess->length, name);
    const size_t tail = dot ? edit_distance(guess->wrong, guess->length, dot + 1) : whole;
    const size_t distance = VARVE_MIN(whole, tail);
    if (distance <= VARVE_MIN(guess->length / 2, 3) && (!guess->best || distance < guess->distance)) {
        guess->best = name;
        guess->distance = distance;
    }
}

const char *varve_guess_hint(varve_guess *guess) {
    if (guess->best) {
        snprintf(guess->hint, sizeof guess->hint, "; did you mean \"%.40s\"?", guess->best);
    }
    return guess->hint;
}
