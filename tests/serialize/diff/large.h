/* Large values for the tests of diffs: a type of each shape that is saved in pages. */
#ifndef VARVE_TESTS_SERIALIZE_DIFF_LARGE_H
#define VARVE_TESTS_SERIALIZE_DIFF_LARGE_H

#include "tests/serialize/diff/expect.h"

enum {
    CELLS = 2200,
    NOTE_BYTES = 9000,
    SIGNS = 3,
    BLOB_BYTES = 20000
};

/** It has padding, and its size does not divide a page's, so some cells lie in two pages. */
typedef struct Cell {
    int32_t height;
    uint8_t kind;
    uint16_t flags[2];
} Cell;

/** Large itself. Its fields are declared in another order than they lie in. */
typedef struct Land {
    uint8_t level;
    varve_string motto;
    Cell cells[CELLS];
    char notes[NOTE_BYTES];
    Item signs[SIGNS];
    varve_list heights; /**< of uint16_t */
    varve_list items;   /**< of Item */
} Land;

/** Small, but its list may be long. */
typedef struct Route {
    int32_t id;
    varve_list heights; /**< of uint16_t */
} Route;

/** It declares no fields. */
typedef struct Blob {
    uint8_t bytes[BLOB_BYTES];
} Blob;

varve_component register_land(varve_world *world);
varve_component register_route(varve_world *world);
varve_component register_blob(varve_world *world);

/** A Land with a long string and long lists, all borrowed. It lasts as long as the program. */
const Land *sample_land(void);

#endif
