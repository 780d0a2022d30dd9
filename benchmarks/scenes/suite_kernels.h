/* The loops of the suites' systems. They are inline for EnTT, which calls them for single entities too. */
#ifndef VARVE_BENCHMARKS_SUITE_KERNELS_H
#define VARVE_BENCHMARKS_SUITE_KERNELS_H

#include "benchmarks/scenes/suite.h"

/* A xorshift generator over four words, which costs about what the suite's own does. */
static inline uint32_t suite_roll(suite_dice *dice) {
    uint32_t *state = dice->state;
    const uint32_t mixed = state[0] ^ state[0] << 11;
    state[0] = state[1];
    state[1] = state[2];
    state[2] = state[3];
    return state[3] ^= state[3] >> 19 ^ mixed ^ mixed >> 8;
}

static inline void suite_move(void *const *columns, size_t count) {
    suite_pair *__restrict places = (suite_pair *)columns[0];
    const suite_pair *__restrict speeds = (const suite_pair *)columns[1];
    for (size_t i = 0; i < count; i++) {
        places[i].x += speeds[i].x * TIME_STEP;
        places[i].y += speeds[i].y * TIME_STEP;
    }
}

static inline void suite_count_frames(void *const *columns, size_t count) {
    suite_data *data = (suite_data *)columns[0];
    for (size_t i = 0; i < count; i++) {
        data[i].frames = (data[i].frames + 1) % 1000000;
        data[i].seconds += TIME_STEP;
        data[i].is_odd ^= 1;
        data[i].roll = suite_roll(&data[i].dice);
    }
}

/* Every tenth frame, an entity takes a new course. */
static inline void suite_steer(void *const *columns, size_t count) {
    suite_pair *speeds = (suite_pair *)columns[0];
    suite_data *data = (suite_data *)columns[1];
    const suite_pair *places = (const suite_pair *)columns[2];
    for (size_t i = 0; i < count; i++) {
        if (data[i].frames % 10 == 0) {
            const float along = (float)(suite_roll(&data[i].dice) % 17) - 8;
            const float across = (float)(suite_roll(&data[i].dice) % 6);
            const bool is_right = places[i].x > places[i].y;
            speeds[i].x = is_right ? along : across;
            speeds[i].y = is_right ? across : along;
        }
    }
}

static inline void suite_revive(void *const *columns, size_t count) {
    suite_life *lives = (suite_life *)columns[0];
    for (size_t i = 0; i < count; i++) {
        if (lives[i].state == SUITE_DEAD) {
            lives[i].points = lives[i].most;
            lives[i].state = SUITE_SPAWNING;
        } else {
            lives[i].state = lives[i].points > 0 ? SUITE_ALIVE : SUITE_DEAD;
        }
    }
}

static inline void suite_hurt(void *const *columns, size_t count) {
    suite_life *__restrict lives = (suite_life *)columns[0];
    const suite_damage *__restrict damages = (const suite_damage *)columns[1];
    for (size_t i = 0; i < count; i++) {
        const int32_t harm = damages[i].attack - damages[i].defence;
        if (harm > 0) {
            lives[i].points = lives[i].points > harm ? lives[i].points - harm : 0;
        }
    }
}

static inline void suite_dress(void *const *columns, size_t count) {
    char *__restrict sprites = (char *)columns[0];
    const suite_player *players = (const suite_player *)columns[1];
    const suite_life *lives = (const suite_life *)columns[2];
    for (size_t i = 0; i < count; i++) {
        sprites[i] = lives[i].state == SUITE_ALIVE ? "nhm"[players[i].side] : "* +"[lives[i].state];
    }
}

/* NULL off the screen. */
static inline char *suite_cell_at(const suite_pair *place) {
    const int x = (int)place->x, y = (int)place->y;
    return x >= 0 && x < SUITE_SCREEN_WIDTH && y >= 0 && y < SUITE_SCREEN_HEIGHT ? &suite_screen[y][x] : NULL;
}

static inline void suite_draw(void *const *columns, size_t count) {
    const suite_pair *places = (const suite_pair *)columns[0];
    const char *sprites = (const char *)columns[1];
    for (size_t i = 0; i < count; i++) {
        char *cell = suite_cell_at(&places[i]);
        if (cell) {
            *cell = sprites[i];
        }
    }
}

static inline void suite_translate(void *const *columns, size_t count) {
    float *__restrict positions = (float *)columns[0];
    const float *__restrict velocities = (const float *)columns[1];
    for (size_t i = 0; i < 3 * count; i++) {
        positions[i] += velocities[i];
    }
}

/* The suite doubles the number, which soon gives infinity, whatever went wrong. */
static inline void suite_increment(void *const *columns, size_t count) {
    float *scalars = (float *)columns[0];
    for (size_t i = 0; i < count; i++) {
        scalars[i] += 1;
    }
}

static inline void suite_swap(void *const *columns, size_t count) {
    float *__restrict left = (float *)columns[0];
    float *__restrict right = (float *)columns[1];
    for (size_t i = 0; i < count; i++) {
        const float held = left[i];
        left[i] = right[i];
        right[i] = held;
    }
}

#endif
