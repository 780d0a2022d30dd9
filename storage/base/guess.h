/* Finds the name that a misspelt one was most likely meant to be, for "did you mean" in a message. */
#ifndef VARVE_STORAGE_BASE_GUESS_H
#define VARVE_STORAGE_BASE_GUESS_H

#include <stddef.h>

/* Start with `wrong` and `length`, and the rest zero. */
typedef struct varve_guess {
    const char *wrong; /* needs no NUL */
    size_t length;
    const char *best; /* NULL while no name is near */
    size_t distance;
    char hint[64];
} varve_guess;

/* A guess for a name that ends in a NUL. */
varve_guess varve_guess_for(const char *wrong);

/* Keeps the name if it is near, and nearer than those before it. Case does not count. */
void varve_guess_consider(varve_guess *guess, const char *name);

/* The end of a message: `; did you mean "name"?`, or nothing. It lies in the guess. */
const char *varve_guess_hint(varve_guess *guess);

#endif
