/* Draws the lake from queries, and not in a system, since it must be drawn while no frame runs. */
#include "view.h"

#include <math.h>

static const Colour stream_colours[STREAM_COUNT] = {0x1c4898, 0x146c98, 0x148c88, 0x288c54,
                                                    0x708c28, 0x987c1c, 0x98581c, 0x983828,
                                                    0x982858, 0x7c2c88, 0x543498, 0x343c98};

/* Adds light to a pixel. The low bit of each channel makes way for the carry of the one below. */
static void brighten(Colour *pixel, Colour light) {
    const uint32_t sum = (*pixel & 0xfefefe) + (light & 0xfefefe), carries = sum & 0x1010100;
    *pixel = (sum | (carries - (carries >> 8))) & 0xffffff;
}

static void draw_water(Canvas *canvas) {
    for (int y = 0; y < LAKE_HEIGHT; y++) {
        canvas_fill(canvas, (Box){0, y, LAKE_WIDTH, 1},
                    colour_between(0x081624, 0x03060c, (float)y / LAKE_HEIGHT));
    }
}

static void draw_grains(Canvas *canvas, const Lake *lake) {
    const varve_query *query = varve_query_get(
        lake->world, &(varve_query_desc){.terms = {{lake->position, VARVE_READ}, {lake->grain, VARVE_READ}}});
    for (varve_iter it = varve_query_iter(query); varve_next(&it);) {
        const Position *positions = VARVE_READ_AS(Position, &it, 0);
        const Grain *grains = VARVE_READ_AS(Grain, &it, 1);
        for (size_t i = 0; i < it.count; i++) {
            const int x = (int)positions[i].x, y = (int)positions[i].y;
            if (box_has(LAKE_BOX, x, y)) {
                brighten(&canvas->pixels[y][x], stream_colours[grains[i].stream % STREAM_COUNT]);
            }
        }
    }
}

/* The bed sinks as fast as it grows. */
static void draw_silt(Canvas *canvas, const Lake *lake) {
    const Bed *bed = VARVE_RESOURCE_AS(Bed, lake->world, lake->bed);
    const uint32_t mean_level = (uint32_t)(bed->laid / LAKE_WIDTH);
    Colour colours[256];
    for (int i = 0; i < 256; i++) {
        colours[i] = colour_between(WINTER_SILT, SUMMER_SILT, (float)(i & ~15) / 255);
    }
    const varve_query *query =
        varve_query_get(lake->world, &(varve_query_desc){.terms = {{lake->silt, VARVE_READ}}});
    for (varve_iter it = varve_query_iter(query); varve_next(&it);) {
        const Silt *silt = VARVE_READ_AS(Silt, &it, 0);
        for (size_t i = 0; i < it.count; i++) {
            const uint32_t y = LAKE_HEIGHT - BED_DEPTH + mean_level - silt[i].level;
            if (y < LAKE_HEIGHT && silt[i].column < LAKE_WIDTH) { /* the inspector can write anything */
                canvas->pixels[y][silt[i].column] = colours[silt[i].paleness % 256];
            }
        }
    }
}

static void draw_eddy(Canvas *canvas, const Eddy *eddy) {
    const Colour light = colour_between(BRIGHT, 0, eddy->age / EDDY_SECONDS);
    for (int dot = 0; dot < 240; dot++) { /* a spiral */
        const float out = (float)dot / 240, angle = eddy->spin * (eddy->age * 4 - out * 2.5f * TAU);
        const int x = (int)(eddy->centre.x + 16 * out * cosf(angle));
        const int y = (int)(eddy->centre.y + 16 * out * sinf(angle));
        if (box_has(LAKE_BOX, x, y)) {
            brighten(&canvas->pixels[y][x], light);
        }
    }
}

void view_lake(Canvas *canvas, const Lake *lake) {
    draw_water(canvas);
    draw_grains(canvas, lake);
    draw_silt(canvas, lake);
    const varve_query *query =
        varve_query_get(lake->world, &(varve_query_desc){.terms = {{lake->eddy, VARVE_READ}}});
    for (varve_iter it = varve_query_iter(query); varve_next(&it);) {
        const Eddy *eddies = VARVE_READ_AS(Eddy, &it, 0);
        for (size_t i = 0; i < it.count; i++) {
            draw_eddy(canvas, &eddies[i]);
        }
    }
}
