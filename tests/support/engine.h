/* A stand-in for a physics engine: bytes that live outside the world, with callbacks that count their calls
 * and fail on request. */
#ifndef VARVE_TESTS_ENGINE_H
#define VARVE_TESTS_ENGINE_H

#include <varve/external.h>

enum {
    ENGINE_CAPACITY = 1 << 18
};

/** Starts as all zeros, which is its initial state. */
typedef struct engine {
    size_t size;
    uint64_t changes;
    size_t saves, restores;
    varve_status save_status, restore_status; /**< what the callbacks return */
    unsigned char bytes[ENGINE_CAPACITY];
} engine;

/** Named "Physics", with no `change_count`. */
varve_external_desc engine_desc(engine *physics);
uint64_t engine_change_count(void *physics);

/** Makes its state this many bytes, all of one value. */
void engine_fill(engine *physics, size_t size, unsigned char value);
bool engine_is(const engine *physics, size_t size, unsigned char value);

#endif
