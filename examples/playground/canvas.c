#include "canvas.h"

#include "font.h"

enum {
    TEXT_SCALE = 2
};

Colour colour_between(Colour from, Colour to, float part) {
    const uint32_t weight = (uint32_t)(part * 256);
    Colour mixed = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        mixed |= ((from >> shift & 255) * (256 - weight) + (to >> shift & 255) * weight) / 256 << shift;
    }
    return mixed;
}

void canvas_fill(Canvas *canvas, Box box, Colour colour) {
    const int right = box.x + box.width < CANVAS_WIDTH ? box.x + box.width : CANVAS_WIDTH;
    for (int y = box.y > 0 ? box.y : 0; y < box.y + box.height && y < CANVAS_HEIGHT; y++) {
        for (int x = box.x > 0 ? box.x : 0; x < right; x++) {
            canvas->pixels[y][x] = colour;
        }
    }
}

int canvas_text_width(const char *text) {
    return font_width(text) * TEXT_SCALE;
}

int canvas_text(Canvas *canvas, int x, int y, Colour colour, const char *text) {
    for (; *text; text++) {
        const Glyph glyph = font_glyph(*text);
        for (int row = 0; row < FONT_HEIGHT; row++) {
            for (int column = 0; column < glyph.width; column++) {
                if (glyph.rows[row][glyph.start + column] == '#') {
                    canvas_fill(canvas,
                                (Box){x + column * TEXT_SCALE, y + row * TEXT_SCALE, TEXT_SCALE, TEXT_SCALE},
                                colour);
                }
            }
        }
        x += (glyph.width + 1) * TEXT_SCALE;
    }
    return x;
}
