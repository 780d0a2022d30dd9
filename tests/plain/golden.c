/* The same numbers on every platform: a seeded game must end in one checksum and save the same bytes, and the
 * sample file must load as the world that it was saved from. */
#include "tests/serialize/content/village.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define GAME_CHECKSUM UINT64_C(0x5deedbb21f89b5a3)
#define GAME_FILE_HASH UINT64_C(0xeeea1eea3cc2f872)
#define WIDE_CHECKSUM UINT64_C(0x4523799b9603e379)
#define SAMPLE_CHECKSUM UINT64_C(0x1498be020a35a459)

enum {
    WALKERS = 3000,
    FRAMES = 120,
    REWOUND_FRAMES = 8
};

typedef struct Stride {
    float x, y;
    uint32_t dice;
} Stride;

typedef struct game {
    varve_world *world;
    village village;
    varve_component stride;
} game;

static const varve_save_desc with_handles = {.flags = VARVE_SAVE_HANDLES};

static uint32_t roll(uint32_t *dice, uint32_t sides) {
    *dice = *dice * 1664525U + 1013904223U;
    return (*dice >> 8) % sides;
}

/* A product and a sum, which a fused multiply-add would round differently. */
static varve_verdict walk(varve_context *context, varve_iter *it) {
    Place *places = varve_write(it, 0);
    const Stride *strides = varve_read(it, 1);
    for (size_t i = 0; i < it->count; i++) {
        places[i].x += strides[i].x * context->delta;
        places[i].y += strides[i].y * context->delta;
    }
    return VARVE_CONTINUE;
}

static varve_verdict live(varve_context *context, varve_iter *it) {
    const game *g = context->user;
    varve_commands *commands = context->commands;
    Stride *strides = varve_write(it, 0);
    for (size_t i = 0; i < it->count; i++) {
        const varve_entity self = it->entities[i];
        switch (roll(&strides[i].dice, 400)) {
        case 0:
            varve_defer_destroy(commands, self);
            break;
        case 1: {
            const Stride stride = {strides[i].y, -strides[i].x, ~strides[i].dice};
            const varve_value values[] = {{g->village.place, NULL}, {g->stride, &stride}};
            varve_defer_set_parent(commands, varve_defer_spawn(commands, values, 2), self);
            break;
        }
        case 2:
            varve_defer_add(commands, self, g->village.asleep, NULL);
            break;
        case 3: {
            Item lantern = {{"lant\xc3\xa9rn", 0}, (uint8_t)strides[i].dice, self};
            varve_defer_set(commands, self, g->village.villager,
                            &(Villager){.title = "walker", .mood = MOOD_GLUM, .items = {&lantern, 1, 0}});
            break;
        }
        default:
            break;
        }
    }
    return VARVE_CONTINUE;
}

static void stop(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "%s: %s\n", varve_status_name(error->status), error->message);
    exit(EXIT_FAILURE);
}

static void open_game(game *g, size_t chunk_size) {
    g->world = varve_world_create(&(varve_world_desc){.chunk_size = chunk_size, .on_error = stop});
    village_register(g->world, &g->village);
    g->stride = VARVE_COMPONENT(g->world, Stride, VARVE_FIELD(Stride, x, VARVE_F32),
                                VARVE_FIELD(Stride, y, VARVE_F32), VARVE_FIELD(Stride, dice, VARVE_U32));
    const varve_query_desc awake = {.terms = {{g->village.place, VARVE_WRITE},
                                              {g->stride, VARVE_READ},
                                              {g->village.asleep, VARVE_WITHOUT}}};
    varve_system_add(g->world, &(varve_system_desc){.name = "walk", .query = awake, .each = walk});
    varve_system_add(g->world, &(varve_system_desc){.name = "live",
                                                    .query = {.terms = {{g->stride, VARVE_WRITE}}},
                                                    .each = live,
                                                    .user = g});
}

static void play(game *g) {
    village_build(g->world, &g->village);
    for (uint32_t i = 0, dice = 1; i < WALKERS; i++) {
        Stride stride = {.dice = i * 2654435761U};
        stride.x = (float)roll(&dice, 1000) / 7;
        stride.y = (float)roll(&dice, 1000) / -3;
        varve_spawn(g->world, (varve_value[]){{g->village.place, NULL}, {g->stride, &stride}}, 2);
    }
    varve_history *history = varve_history_create(g->world, &(varve_history_desc){.checksums = true});
    for (uint64_t frame = 1; frame <= FRAMES; frame++) {
        varve_step(g->world, 1.0 / 64 + 1.0 / 1024);
        varve_history_record(history, frame);
    }
    varve_history_restore(history, FRAMES - REWOUND_FRAMES, 0);
    for (uint64_t frame = FRAMES - REWOUND_FRAMES + 1; frame <= FRAMES; frame++) {
        varve_step(g->world, 1.0 / 64 + 1.0 / 1024);
        assert(varve_checksum(g->world, 0) == varve_history_checksum(history, frame));
    }
    varve_history_destroy(history);
}

/* FNV-1a, so that the library's own hash does not vouch for its files. */
static uint64_t hash_of_file(varve_world *world) {
    varve_bytes file = {0};
    varve_save_memory(world, &file, &with_handles);
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < file.size; i++) {
        hash = (hash ^ ((const unsigned char *)file.data)[i]) * UINT64_C(0x100000001b3);
    }
    varve_bytes_release(&file);
    return hash;
}

static uint64_t checksum_of_file(const char *path, bool has_systems) {
    game g = {0};
    if (has_systems) {
        open_game(&g, 0);
    } else {
        g.world = varve_world_create(&(varve_world_desc){.on_error = stop});
        village_register(g.world, &g.village);
    }
    varve_load_file(g.world, path, &(varve_load_desc){.flags = VARVE_LOAD_REPLACE});
    const uint64_t checksum = varve_checksum(g.world, 0);
    varve_world_destroy(g.world);
    return checksum;
}

/* A table of many components is hashed by the cell, with a product of 128 bits that not every compiler has.
 */
static uint64_t checksum_of_a_wide_table(void) {
    static const size_t sizes[] = {3, 4, 12, 24, 100};
    enum {
        COUNT = sizeof sizes / sizeof *sizes
    };
    varve_world *world = varve_world_create(&(varve_world_desc){.on_error = stop});
    unsigned char bytes[200];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (unsigned char)(i * 151);
    }
    varve_value values[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        const char name[] = {(char)('A' + i), 0};
        values[i].component =
            varve_register(world, &(varve_component_desc){.name = name, .size = sizes[i], .align = 1});
    }
    for (size_t row = 0; row < 100; row++) {
        for (size_t i = 0; i < COUNT; i++) {
            values[i].data = bytes + row;
        }
        varve_set_name(world, varve_spawn(world, values, COUNT), row % 2 ? "odd" : "even");
    }
    const uint64_t checksum = varve_checksum(world, 0);
    varve_world_destroy(world);
    return checksum;
}

static int mismatches(const char *what, uint64_t found, uint64_t golden) {
    printf("%-18s %016" PRIx64 "%s\n", what, found, found == golden ? "" : "  is not the golden value");
    return found != golden;
}

int main(void) {
    static const char saved[] = "golden.varve";
    int wrong = 0;
    for (size_t chunk_size = 512; chunk_size <= VARVE_DEFAULT_CHUNK_SIZE; chunk_size *= 128) {
        game g;
        open_game(&g, chunk_size);
        play(&g);
        varve_world_validate(g.world);
        wrong += mismatches("game", varve_checksum(g.world, 0), GAME_CHECKSUM);
        wrong += mismatches("its file's bytes", hash_of_file(g.world), GAME_FILE_HASH);
        varve_save_file(g.world, saved, &with_handles); /* the second time, over the first */
        wrong += mismatches("its file, loaded", checksum_of_file(saved, true), GAME_CHECKSUM);
        varve_world_destroy(g.world);
    }
    remove(saved);
    wrong += mismatches("a wide table", checksum_of_a_wide_table(), WIDE_CHECKSUM);
    const char *sample = VARVE_TEST_FOLDER "/serialize/binary/samples/version-1.varve";
    wrong += mismatches("the sample file", checksum_of_file(sample, false), SAMPLE_CHECKSUM);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
