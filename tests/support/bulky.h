/* Component types whose values can span several of the pages in which snapshots and checksums work. */
#ifndef VARVE_TESTS_BULKY_H
#define VARVE_TESTS_BULKY_H

#include <varve/component.h>

enum {
    PAGE_BYTES = 8192, /**< a value, string or list over this size is paged */
};

/** Declares no fields. */
typedef struct Blob {
    uint8_t bytes[3 * PAGE_BYTES + 100];
} Blob;

/** Has padding, and a size that does not divide a page. */
typedef struct Tile {
    uint8_t kind;
    uint32_t owner;
    uint16_t height;
} Tile;

/** Registered with VARVE_TRACK_ROWS. */
typedef struct Grid {
    uint32_t number;
    Tile tiles[1300];
    uint16_t light[4500];
} Grid;

/** Large, but for the most part undeclared. */
typedef struct Hollow {
    uint32_t first;
    uint8_t undeclared[PAGE_BYTES];
    uint32_t last;
} Hollow;

/** Small in itself. Registered with VARVE_TRACK_ROWS. */
typedef struct Route {
    uint32_t number;
    varve_list steps; /**< of uint32_t */
    varve_list tiles; /**< of Tile */
    varve_string text;
} Route;

typedef struct Chapter {
    uint32_t number;
    varve_string title;
    varve_list marks; /**< of uint32_t */
} Chapter;

typedef struct Book {
    varve_list chapters; /**< of Chapter */
} Book;

/** Large, and owns memory too. Its title lies across the end of its first page. */
typedef struct Atlas {
    uint8_t before[PAGE_BYTES - sizeof(void *)];
    varve_string title;
    varve_list steps; /**< of uint32_t */
    uint32_t after[2500];
    varve_list names; /**< of varve_string */
} Atlas;

/** Each is named after its struct. */
extern const varve_component_desc blob_desc, grid_desc, hollow_desc, route_desc, book_desc, atlas_desc;

/** A hash of a value's declared fields, or of its bytes if it declares none. It is 0 only for NULL, and
 * shares no code with varve_checksum. */
uint64_t fingerprint(const varve_component_desc *desc, const void *value);

#endif
