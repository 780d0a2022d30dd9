/* A proportional pixel font: small letters, digits and the few signs that the playground needs. */
#ifndef PLAYGROUND_FONT_H
#define PLAYGROUND_FONT_H

#include <stdbool.h>

enum {
    FONT_HEIGHT = 9 /* of which two rows hang below the line */
};

typedef struct Glyph {
    const char *const *rows; /* a '#' is ink */
    int start, width;
} Glyph;

/* A character that the font lacks is a question mark. */
Glyph font_glyph(char character);

/* These two leave one pixel between glyphs. */
int font_width(const char *text);
bool font_has_ink(const char *text, int x, int y);

#endif
