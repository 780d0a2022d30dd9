/* A small world with every kind of field, a hierarchy, resources, references both live and stale, and slots
 * that have been used before. The sample files were saved from it, so what it holds must never change. */
#ifndef VARVE_TESTS_SERIALIZE_CONTENT_VILLAGE_H
#define VARVE_TESTS_SERIALIZE_CONTENT_VILLAGE_H

#include <varve/varve.h>

typedef struct Place {
    float x, y;
} Place;

typedef struct Numbers {
    bool flag;
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32[2];
    double f64;
} Numbers;

typedef struct Item {
    varve_string label;
    uint8_t count;
    varve_entity maker;
} Item;

typedef struct Villager {
    char title[8];
    int16_t mood;
    varve_entity friend_of;
    Place route[2];
    varve_list items;  /**< of Item */
    varve_list scores; /**< of int32_t */
} Villager;

typedef struct Weather {
    double wind;
    varve_entity watcher;
} Weather;

enum {
    MOOD_GLUM = -1,
    MOOD_CALM = 0,
    MOOD_MERRY = 5
};

typedef struct village {
    varve_component place, numbers, villager, weather, sparkle; /**< Sparkle is a Place, and unhashed */
    varve_component asleep;                                     /**< a tag */
    varve_entity square, smith, baker, well, stray, gone;
} village;

/** False if the world refused something. */
bool village_register(varve_world *world, village *v);
bool village_build(varve_world *world, village *v);

#endif
