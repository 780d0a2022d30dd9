/* An observer that writes its notices down as text: "add 1 Health=5; destroy 1". The number is the slot, and
 * the value is given for a component that is one int32_t. */
#ifndef VARVE_TESTS_JOURNAL_H
#define VARVE_TESTS_JOURNAL_H

#include <varve/observer.h>

enum {
    ALL_EVENTS = VARVE_ON_ADD | VARVE_ON_SET | VARVE_ON_REMOVE | VARVE_ON_DESTROY
};

#define ANY_COMPONENT ((varve_component){0})

/** Starts as all zeros. */
typedef struct journal {
    size_t length;
    char text[1 << 15];
} journal;

/** The test fails on a notice whose entity or value cannot be read. */
varve_observer journal_observe(journal *notices, varve_world *world, uint32_t events,
                               varve_component component);

/** What was written since the last call. It lasts until the next notice. */
const char *journal_take(journal *notices);

#endif
