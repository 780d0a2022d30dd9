/* The scene of `sorted`: sprites at random depths. Each pass gives a hundredth of them a new depth, and then
 * draws all of them from back to front. Both are timed. */
#ifndef VARVE_BENCHMARKS_SPRITES_H
#define VARVE_BENCHMARKS_SPRITES_H

#include "benchmarks/harness/trial.h"

enum {
    SPRITE_DEPTH_BITS = 24
};

typedef struct Sprite {
    uint32_t depth;
    uint32_t number;
    float x, y;
} Sprite;

/* What a pass has drawn. It starts as zeros. */
typedef struct sprite_canvas {
    uint32_t depth; /* of the last sprite */
    uint32_t faults;
    uint64_t numbers; /* their sum */
} sprite_canvas;

static inline uint32_t sprite_random(uint32_t pass, size_t index) {
    const uint64_t mixed = ((uint64_t)pass << 32 | index) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)((mixed ^ mixed >> 29) * UINT64_C(0xd6e8feb86659fd93) >> 32);
}

static inline uint32_t sprite_depth(uint32_t pass, size_t index) {
    return sprite_random(pass, index) >> (32 - SPRITE_DEPTH_BITS);
}

static inline Sprite sprite_at(size_t index) {
    Sprite sprite = {sprite_depth(0, index), (uint32_t)index, 0, 0};
    return sprite;
}

static inline size_t sprite_change_count(const bench_trial *trial) {
    return trial->entities / 100;
}

/* The sprite that one of this pass's changes moves. */
static inline size_t sprite_changed(const bench_trial *trial, size_t change) {
    return sprite_random(~trial->pass, change) % trial->entities;
}

static inline void sprite_draw(sprite_canvas *canvas, const Sprite *sprite) {
    canvas->faults += sprite->depth < canvas->depth;
    canvas->depth = sprite->depth;
    canvas->numbers += sprite->number;
}

static inline void sprite_check(const bench_trial *trial, sprite_canvas canvas) {
    const uint64_t count = trial->entities;
    trial_check(trial, canvas.faults == 0 && canvas.numbers == count * (count - 1) / 2,
                "the sprites were not drawn once each, by depth");
}

#endif
