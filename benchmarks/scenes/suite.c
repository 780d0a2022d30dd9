/* The tables of the suites' scenes, and the plain model that checks them. */
#include <stdio.h>
#include <string.h>

#include "benchmarks/scenes/suite_kernels.h"

#define BIT(member) ((suite_set)1 << (member))
#define RANGE(first, last) (BIT((last) + 1) - BIT(first))

char suite_screen[SUITE_SCREEN_HEIGHT][SUITE_SCREEN_WIDTH];

/* ---- Components ---- */

size_t suite_size(suite_part part) {
    static const size_t sizes[SUITE_SCALAR] = {
        [SUITE_PLACE] = sizeof(suite_pair),   [SUITE_SPEED] = sizeof(suite_pair),
        [SUITE_DATA] = sizeof(suite_data),    [SUITE_PLAYER] = sizeof(suite_player),
        [SUITE_LIFE] = sizeof(suite_life),    [SUITE_DAMAGE] = sizeof(suite_damage),
        [SUITE_SPRITE] = sizeof(char),        [SUITE_MATRIX] = sizeof(suite_matrix),
        [SUITE_POSITION] = 3 * sizeof(float), [SUITE_ROTATION] = 3 * sizeof(float),
        [SUITE_VELOCITY] = 3 * sizeof(float)};
    return part < SUITE_SCALAR ? sizes[part] : sizeof(float);
}

const char *suite_name(suite_part part) {
    static char name[16];
    snprintf(name, sizeof name, "Part%u", (unsigned)part);
    return name;
}

suite_value suite_first_value(suite_part part, size_t index) {
    const uint32_t seed = (uint32_t)index * 2654435761U;
    const int32_t random = (int32_t)(seed >> 16);
    const suite_dice dice = {{seed, 1, 2, 3}};
    switch (part) {
    case SUITE_PLACE:
        return (suite_value){.pair = suite_pair_of(index)};
    case SUITE_SPEED:
        return (suite_value){.pair = {1, 1}};
    case SUITE_DATA:
        return (suite_value){.data = {.dice = dice, .frames = 1, .seed = seed}};
    case SUITE_PLAYER:
        return (suite_value){.player = {dice, (random % 100 >= 3) + (random % 100 >= 30)}};
    case SUITE_LIFE:
        return (suite_value){.life = {.most = 4 + random % 9}};
    case SUITE_DAMAGE:
        return (suite_value){.damage = {3 + random / 9 % 7, 2 + random / 63 % 7}};
    case SUITE_SPRITE:
        return (suite_value){.floats = {0}};
    case SUITE_MATRIX:
        return (suite_value){
            .matrix = {{{1, 0, 0, 0}, {0, 0.6F, 0.8F, 0}, {0, -0.8F, 0.6F, 0}, {0, 0, 0, 1}}}};
    default:
        return (suite_value){.floats = {(float)(index % 64 + part), 1, 0}};
    }
}

void *suite_first_values(const bench_trial *trial, suite_part part) {
    const size_t size = suite_size(part);
    char *values = trial_array(trial, trial->entities, size);
    for (size_t i = 0; i < trial->entities; i++) {
        const suite_value value = suite_first_value(part, i);
        memcpy(values + i * size, &value, size);
    }
    return values;
}

/* ---- Systems ---- */

/* By the 2 x 2 determinants of the upper and of the lower two rows. */
static suite_matrix inverse_of(const suite_matrix *matrix) {
    const float(*m)[4] = matrix->cells;
    float minors[2][4][4];
    for (int half = 0; half < 2; half++) {
        for (int i = 0; i < 4; i++) {
            for (int j = 0; j < 4; j++) {
                minors[half][i][j] =
                    m[2 * half][i] * m[2 * half + 1][j] - m[2 * half][j] * m[2 * half + 1][i];
            }
        }
    }
    static const int others[4][3] = {{1, 2, 3}, {0, 2, 3}, {0, 1, 3}, {0, 1, 2}};
    suite_matrix inverse;
    float determinant = 0;
    for (int row = 0; row < 4; row++) {
        const float *partner = m[row ^ 1];
        for (int column = 0; column < 4; column++) {
            const int a = others[column][0], b = others[column][1], c = others[column][2];
            const int half = 1 - row / 2;
            const float minor = partner[a] * minors[half][b][c] - partner[b] * minors[half][a][c] +
                                partner[c] * minors[half][a][b];
            inverse.cells[column][row] = (row + column) % 2 ? -minor : minor;
        }
        determinant += m[0][row] * inverse.cells[row][0];
    }
    const float scale = 1 / determinant;
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < 4; j++) {
            inverse.cells[i][j] *= scale;
        }
    }
    return inverse;
}

static void invert(void *const *columns, size_t count) {
    suite_matrix *matrices = columns[0];
    Position *positions = columns[1];
    for (size_t i = 0; i < count; i++) {
        for (int round = 0; round < 100; round++) {
            matrices[i] = inverse_of(&matrices[i]);
        }
        const Position was = positions[i];
        float(*m)[4] = matrices[i].cells;
        positions[i] = (Position){m[0][0] * was.x + m[1][0] * was.y + m[2][0] * was.z,
                                  m[0][1] * was.x + m[1][1] * was.y + m[2][1] * was.z,
                                  m[0][2] * was.x + m[1][2] * was.y + m[2][2] * was.z};
    }
}

const suite_system suite_systems[SUITE_SYSTEMS] = {
    [SYSTEM_MOVE] = {"move", suite_move, 2, 1, {SUITE_PLACE, SUITE_SPEED}},
    [SYSTEM_COUNT_FRAMES] = {"count", suite_count_frames, 1, 1, {SUITE_DATA}},
    [SYSTEM_STEER] = {"steer", suite_steer, 3, 2, {SUITE_SPEED, SUITE_DATA, SUITE_PLACE}},
    [SYSTEM_REVIVE] = {"revive", suite_revive, 1, 1, {SUITE_LIFE}},
    [SYSTEM_HURT] = {"hurt", suite_hurt, 2, 1, {SUITE_LIFE, SUITE_DAMAGE}},
    [SYSTEM_DRESS] = {"dress", suite_dress, 3, 1, {SUITE_SPRITE, SUITE_PLAYER, SUITE_LIFE}},
    [SYSTEM_DRAW] = {"draw", suite_draw, 2, 0, {SUITE_PLACE, SUITE_SPRITE}},
    [SYSTEM_TRANSLATE] = {"translate", suite_translate, 2, 1, {SUITE_POSITION, SUITE_VELOCITY}},
    [SYSTEM_INCREMENT] = {"increment", suite_increment, 1, 1, {SUITE_SCALAR}},
    [SYSTEM_SWAP_AB] = {"ab", suite_swap, 2, 2, {SUITE_A, SUITE_B}},
    [SYSTEM_SWAP_CD] = {"cd", suite_swap, 2, 2, {SUITE_C, SUITE_D}},
    [SYSTEM_SWAP_CE] = {"ce", suite_swap, 2, 2, {SUITE_C, SUITE_E}},
    [SYSTEM_INVERT] = {"invert", invert, 2, 2, {SUITE_MATRIX, SUITE_POSITION}},
};

/* ---- Scenes ---- */

/* Each scene's parts and systems. */
static const suite_set scenes[][2] = {
    [SCENE_PAIRS] = {RANGE(SUITE_PLACE, SUITE_SPEED)},
    [SCENE_HALF_DATA] = {RANGE(SUITE_PLACE, SUITE_DATA)},
    [SCENE_TWO_SYSTEMS] = {RANGE(SUITE_PLACE, SUITE_SPRITE), RANGE(SYSTEM_MOVE, SYSTEM_COUNT_FRAMES)},
    [SCENE_SEVEN_SYSTEMS] = {RANGE(SUITE_PLACE, SUITE_SPRITE), RANGE(SYSTEM_MOVE, SYSTEM_DRAW)},
    [SCENE_BODIES] = {RANGE(SUITE_MATRIX, SUITE_VELOCITY), BIT(SYSTEM_TRANSLATE)},
    [SCENE_HEAVY] = {RANGE(SUITE_MATRIX, SUITE_VELOCITY), BIT(SYSTEM_INVERT)},
    [SCENE_FRAGMENTS] = {RANGE(SUITE_SCALAR, SUITE_PARTS - 1), BIT(SYSTEM_INCREMENT)},
    [SCENE_SWAPS] = {RANGE(SUITE_A, SUITE_E), RANGE(SYSTEM_SWAP_AB, SYSTEM_SWAP_CE)},
    [SCENE_SINGLES] = {RANGE(SUITE_A, SUITE_B)},
};

suite_set suite_parts(const bench_trial *trial) {
    return scenes[trial->workload->scene][0];
}

suite_set suite_systems_of(const bench_trial *trial) {
    return scenes[trial->workload->scene][1];
}

/* In a mixed scene, some of every tenth entity in the third quarter lack one of the first three parts. */
static suite_set lacking(const bench_trial *trial, size_t index) {
    if (!trial->workload->mixed || index * 4 / trial->entities != 2 || index % 10 != 0) {
        return 0;
    }
    return (index % 7 ? 0 : BIT(SUITE_PLACE)) | (index % 11 ? 0 : BIT(SUITE_SPEED)) |
           (index % 13 ? 0 : BIT(SUITE_DATA));
}

suite_set suite_parts_of(const bench_trial *trial, size_t index) {
    static const suite_set quarters[] = {0, BIT(SUITE_C), BIT(SUITE_C) | BIT(SUITE_D),
                                         BIT(SUITE_C) | BIT(SUITE_E)};
    switch (trial->workload->scene) {
    case SCENE_HALF_DATA:
        return suite_parts(trial) & ~(index % 2 ? BIT(SUITE_DATA) : 0);
    case SCENE_FRAGMENTS:
        return BIT(SUITE_SCALAR) | BIT(SUITE_A + index * 26 / trial->entities);
    case SCENE_SWAPS:
        return RANGE(SUITE_A, SUITE_B) | quarters[index * 4 / trial->entities];
    case SCENE_SINGLES:
        return BIT(SUITE_A);
    default:
        return suite_parts(trial) & ~lacking(trial, index);
    }
}

/* ---- Checks ---- */

/* It does not draw, so that the screen stays as the library left it. */
static void play_alone(suite_set systems, suite_set parts, suite_value *values) {
    for (suite_system_id id = 0; id < SUITE_SYSTEMS; id++) {
        const suite_system *system = &suite_systems[id];
        void *columns[SUITE_MOST_TERMS];
        bool matches = suite_has(systems, id) && id != SYSTEM_DRAW;
        for (size_t i = 0; matches && i < system->term_count; i++) {
            matches = suite_has(parts, system->terms[i]);
            columns[i] = &values[system->terms[i]];
        }
        if (matches) {
            system->kernel(columns, 1);
        }
    }
}

void suite_check(const bench_trial *trial, suite_reader *read, const void *world, uint32_t frames) {
    const suite_set systems = suite_systems_of(trial);
    /* A small world runs for very many frames, so fewer of its entities are followed through them. */
    const size_t samples = frames < 100 ? 1000 : 10 + 100000 / frames;
    for (size_t index = 0; index < trial->entities; index += trial->entities / samples | 1) {
        const suite_set parts = suite_parts_of(trial, index);
        suite_value values[SUITE_PARTS];
        for (suite_part part = 0; part < SUITE_PARTS; part++) {
            values[part] = suite_first_value(part, index);
        }
        for (uint32_t frame = 0; frame < frames; frame++) {
            play_alone(systems, parts, values);
        }
        for (suite_part part = 0; part < SUITE_PARTS; part++) {
            const void *found = suite_has(suite_parts(trial), part) ? read(world, index, part) : NULL;
            trial_check(trial, (found != NULL) == suite_has(parts, part),
                        "an entity has the wrong components");
            trial_check(trial, !found || memcmp(found, &values[part], suite_size(part)) == 0,
                        "a value differs from the plain model's");
        }
        const char *cell = suite_cell_at(&values[SUITE_PLACE].pair);
        trial_check(trial,
                    !suite_has(systems, SYSTEM_DRAW) || !suite_has(parts, SUITE_PLACE) || !cell || *cell,
                    "a sprite was not drawn");
    }
}

void suite_check_sum(const bench_trial *trial, int64_t sum) {
    const suite_value speed = suite_first_value(SUITE_SPEED, 0), data = suite_first_value(SUITE_DATA, 0);
    int64_t expected = 0;
    for (size_t i = 0; i < trial->entities; i++) {
        const suite_pair place = suite_pair_of(i);
        expected += suite_read(&place, trial->workload->lookups > 1 ? &speed.pair : NULL,
                               suite_has(suite_parts_of(trial, i), SUITE_DATA) ? &data.data : NULL);
    }
    trial_check(trial, sum == expected * trial->pass, "the values read are wrong");
}
