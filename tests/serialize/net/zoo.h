/* A seeded game with every kind of state that a snapshot holds. It needs only the C library, so that the
 * plain tests and the fuzzers can use it too, and it plays the same on every platform. A call that fails
 * aborts. */
#ifndef VARVE_TESTS_ZOO_H
#define VARVE_TESTS_ZOO_H

#include <varve/varve.h>

typedef struct Spot {
    float x, y;
} Spot;

/** Has padding, a bool and fixed text. */
typedef struct Badge {
    bool is_shown;
    uint64_t number;
    char code[7];
    varve_entity mate;
} Badge;

typedef struct Perch {
    uint8_t height;
    uint32_t owner;
    varve_string label;
} Perch;

typedef struct Diet {
    uint16_t meals;
    varve_string note;
    varve_list bites;   /**< of uint32_t; some are longer than a page */
    varve_list perches; /**< of Perch */
} Diet;

typedef struct Cell {
    uint8_t kind;
    uint16_t height;
} Cell;

/** Larger than a page, with padding, a list, and text that lies across the end of its first page. */
typedef struct Paddock {
    Cell cells[2046];
    char sign[20];
    varve_list gates; /**< of uint32_t */
    uint8_t grass[9000];
} Paddock;

/** Keeps its string and its list in its own way, behind hooks and adapters. */
typedef struct own_array {
    char *bytes;
    size_t count;
} own_array;

typedef struct Diary {
    own_array title;
    int32_t day;
    own_array entries; /**< of uint32_t */
} Diary;

typedef enum zoo_type {
    ZOO_SPOT,
    ZOO_BADGE,
    ZOO_RAW,   /**< three bytes with no fields */
    ZOO_NOISE, /**< a uint32_t that is VARVE_UNHASHED */
    ZOO_TAME,  /**< a tag */
    ZOO_DIET,
    ZOO_DIARY,
    ZOO_SPEED, /**< a Spot that is VARVE_TOGGLE */
    ZOO_FEVER, /**< a sparse Badge that is VARVE_TOGGLE */
    ZOO_SEEN,  /**< a sparse tag */
    ZOO_SNACK, /**< a sparse Diet */
    ZOO_PADDOCK,
    ZOO_TYPES
} zoo_type;

typedef struct zoo {
    varve_world *world;
    varve_component types[ZOO_TYPES];
    uint64_t random;
} zoo;

/** Makes a world, and registers the types from `first` on and then those before it. The desc may be NULL. */
void zoo_open(zoo *z, const varve_world_desc *desc, size_t first);

void zoo_spawn(zoo *z, size_t count);

/** Fills a new world with the one small state that the samples and the fuzzers start from. */
void zoo_begin(zoo *z);

/** Makes that many changes of every kind. They follow from the world and `random` alone. */
void zoo_play(zoo *z, size_t steps);

#endif
