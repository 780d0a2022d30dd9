/* The scene before play: a word in grains, threads of them around it, and some years of silt. */
#include "font.h"
#include "lake.h"

#include <math.h>

enum {
    WORD_SCALE = 26,
    THREAD_COUNT = 23
};

static const char word[] = "varve";

static Position place_in_word(uint64_t seed) {
    const int width = font_width(word);
    for (;; seed += 2) {
        const float x = noise(seed) * (float)width, y = noise(seed + 1) * FONT_HEIGHT;
        if (font_has_ink(word, (int)x, (int)y)) {
            return (Position){LAKE_WIDTH / 2.0f + (x - (float)width / 2) * WORD_SCALE, 100 + y * WORD_SCALE};
        }
    }
}

static Position place_in_thread(uint64_t seed) {
    const float x = noise(seed) * LAKE_WIDTH, thread = floorf(noise(seed + 1) * THREAD_COUNT);
    const float ripple = 9 * sinf(x * 2 * TAU / LAKE_WIDTH + thread * 0.45f) + 2 * noise(seed + 2);
    return (Position){x, (thread + 0.5f) * WATER_DEPTH / THREAD_COUNT + ripple};
}

static varve_entity add_folder(varve_world *world, varve_entity root, const char *name) {
    const varve_entity folder = varve_create(world);
    varve_set_name(world, folder, name);
    varve_set_parent(world, folder, root);
    return folder;
}

void lake_fill(Lake *lake) {
    varve_world *world = lake->world;
    const varve_entity root = add_folder(world, 0, "lake"), water = add_folder(world, root, "water");
    lake->sediment = add_folder(world, root, "sediment");
    varve_scene_set_root(world, root);
    varve_resource_set(world, lake->currents, NULL);
    varve_resource_set(world, lake->bed, NULL);

    for (uint64_t i = 0; i < GRAIN_COUNT; i++) {
        const uint64_t seed = i << 16;
        const Position place = i % 5 < 2 ? place_in_word(seed + 1) : place_in_thread(seed + 1);
        const Grain grain = {42 + 2 * noise(seed), (uint32_t)place.x * STREAM_COUNT / LAKE_WIDTH};
        const varve_value values[] = {{lake->position, &place}, {lake->grain, &grain}};
        varve_set_parent(world, varve_spawn(world, values, 2), water);
    }
    for (uint64_t i = 0; i < SILT_COUNT; i++) {
        const float even = noise(i) * LAKE_WIDTH, heaped = even + 45 * sinf(even * 3 * TAU / LAKE_WIDTH);
        const Silt silt = bed_lay(VARVE_RESOURCE_MUT_AS(Bed, world, lake->bed), heaped);
        varve_set_parent(world, varve_spawn(world, &(varve_value){lake->silt, &silt}, 1), lake->sediment);
    }
}
