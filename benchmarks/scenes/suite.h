/* The scenes of two suites that the community knows: abeimler/ecs_benchmark (ecs-*) and
 * rust-gamedev/ecs_bench_suite (rust-*). They follow those suites in the sizes of the components, in who has
 * which, and in the work of each system. The values are our own, and are chosen so that they can be checked.
 *
 * Components and systems are rows of tables, so an adapter has one function for all scenes. */
#ifndef VARVE_BENCHMARKS_SUITE_H
#define VARVE_BENCHMARKS_SUITE_H

#include "benchmarks/scenes/movers.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Components ---- */

typedef enum suite_part {
    /* ecs_benchmark */
    SUITE_PLACE,
    SUITE_SPEED,
    SUITE_DATA,
    SUITE_PLAYER,
    SUITE_LIFE,
    SUITE_DAMAGE,
    SUITE_SPRITE,
    /* ecs_bench_suite. From here on, all consist of floats. */
    SUITE_MATRIX,
    SUITE_POSITION,
    SUITE_ROTATION,
    SUITE_VELOCITY,
    SUITE_SCALAR,
    SUITE_A,
    SUITE_B,
    SUITE_C,
    SUITE_D,
    SUITE_E,
    SUITE_PARTS = SUITE_A + 26
} suite_part;

typedef struct suite_pair {
    float x, y;
} suite_pair;

typedef struct suite_dice {
    uint32_t state[4];
} suite_dice;

typedef struct suite_data {
    double seconds;
    suite_dice dice;
    int32_t frames, is_odd;
    uint32_t seed, roll;
} suite_data;

typedef struct suite_player {
    suite_dice dice;
    int32_t side; /* 0 to 2 */
} suite_player;

enum {
    SUITE_SPAWNING,
    SUITE_ALIVE,
    SUITE_DEAD
};

typedef struct suite_life {
    int32_t points, most, state;
} suite_life;

typedef struct suite_damage {
    int32_t attack, defence;
} suite_damage;

typedef struct suite_matrix {
    float cells[4][4];
} suite_matrix;

/* Room for a value of any part. */
typedef union suite_value {
    suite_pair pair;
    suite_data data;
    suite_player player;
    suite_life life;
    suite_damage damage;
    suite_matrix matrix;
    float floats[16];
} suite_value;

size_t suite_size(suite_part part);
/* Valid until the next call. */
const char *suite_name(suite_part part);
suite_value suite_first_value(suite_part part, size_t index);
/* Every entity's first value, as an array. */
void *suite_first_values(const bench_trial *trial, suite_part part);

/* ---- Scenes ---- */

typedef uint64_t suite_set; /* a bit for each part, or for each system */

static inline bool suite_has(suite_set set, unsigned member) {
    return set >> member & 1;
}

/* The parts that an entity of the trial's scene starts with. */
suite_set suite_parts_of(const bench_trial *trial, size_t index);
/* The parts that the scene has any use for. */
suite_set suite_parts(const bench_trial *trial);
suite_set suite_systems_of(const bench_trial *trial);

/* Finds a value in a library's world, or returns NULL. */
typedef const void *suite_reader(const void *world, size_t index, suite_part part);
/* Up to a thousand entities from all over the world are as a plain model is after so many frames. */
void suite_check(const bench_trial *trial, suite_reader *read, const void *world, uint32_t frames);
/* The sum is of what suite_read gave for every entity, in every pass. */
void suite_check_sum(const bench_trial *trial, int64_t sum);

/* What the workloads that look values up do with them. The last two may be NULL. */
static inline int64_t suite_read(const suite_pair *place, const suite_pair *speed, const suite_data *data) {
    return (int64_t)place->x + (speed ? (int64_t)speed->x : 0) + (data ? data->frames : 0);
}

static inline suite_pair suite_pair_of(size_t index) {
    suite_pair pair = {(float)(int)(index % 421) - 100, (float)(int)(index % 337) - 100};
    return pair;
}

/* ---- Systems ---- */

enum {
    SUITE_MOST_TERMS = 3,
    SUITE_SCREEN_WIDTH = 320,
    SUITE_SCREEN_HEIGHT = 240
};

typedef enum suite_system_id {
    SYSTEM_MOVE,
    SYSTEM_COUNT_FRAMES,
    SYSTEM_STEER,
    SYSTEM_REVIVE,
    SYSTEM_HURT,
    SYSTEM_DRESS,
    SYSTEM_DRAW,
    SYSTEM_TRANSLATE,
    SYSTEM_INCREMENT,
    SYSTEM_SWAP_AB,
    SYSTEM_SWAP_CD,
    SYSTEM_SWAP_CE,
    SYSTEM_INVERT,
    SUITE_SYSTEMS
} suite_system_id;

/* Gets an array for each of its system's terms. */
typedef void suite_kernel(void *const *columns, size_t count);

typedef struct suite_system {
    const char *name;
    suite_kernel *kernel;
    size_t term_count, write_count; /* it writes the first terms, and reads the others */
    suite_part terms[SUITE_MOST_TERMS];
} suite_system;

extern const suite_system suite_systems[SUITE_SYSTEMS];
extern char suite_screen[SUITE_SCREEN_HEIGHT][SUITE_SCREEN_WIDTH];

#ifdef __cplusplus
}
#endif

#endif
