/* A component with every kind of field, nested every way. */
#ifndef VARVE_TESTS_CHEST_H
#define VARVE_TESTS_CHEST_H

#include <varve/component.h>

typedef struct Item {
    varve_string name;
    int16_t weight;
    varve_entity maker;
    varve_list runes; /**< of varve_string */
} Item;

typedef struct Hinge {
    uint8_t side;
    float angle;
} Hinge;

enum {
    LID_BROKEN = -1,
    LID_SHUT,
    LID_OPEN
};

typedef struct Chest {
    bool locked;
    int8_t lid; /**< an enum: Broken, Shut or Open */
    char code[6];
    uint64_t gold;
    float size[2];
    double worth;
    Hinge hinges[2];
    varve_entity key;
    varve_string label;
    varve_list items;  /**< of Item */
    varve_list owners; /**< of varve_entity */
} Chest;

/** Named "game.Chest". */
varve_component_desc chest_desc(void);

/** Borrows everything from constants. Its entities are 1v1 (key), 2v1 (a maker), and 3v1 and null (owners).
 */
Chest chest_sample(void);

/** The sample in the notation of varve_field_format. */
extern const char chest_sample_text[];

#endif
