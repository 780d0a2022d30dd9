/* The window's pixels, and the few things that are drawn on them. */
#ifndef PLAYGROUND_CANVAS_H
#define PLAYGROUND_CANVAS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    CANVAS_WIDTH = 1280,
    CANVAS_HEIGHT = 720
};

typedef uint32_t Colour; /* 0xRRGGBB */

typedef struct Canvas {
    Colour pixels[CANVAS_HEIGHT][CANVAS_WIDTH];
} Canvas;

typedef struct Box {
    int x, y, width, height;
} Box;

static inline bool box_has(Box box, int x, int y) {
    return x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
}

/* `part` is from 0 to 1. */
Colour colour_between(Colour from, Colour to, float part);

/* What lies outside the canvas is cut off. */
void canvas_fill(Canvas *canvas, Box box, Colour colour);

int canvas_text_width(const char *text);

/* Returns the x at which it ends. */
int canvas_text(Canvas *canvas, int x, int y, Colour colour, const char *text);

#endif
