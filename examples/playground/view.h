/* The three parts of the picture. They only read the world. */
#ifndef PLAYGROUND_VIEW_H
#define PLAYGROUND_VIEW_H

#include "canvas.h"
#include "player.h"

enum {
    PANEL = 0x10151d,
    WELL = 0x080b10,
    RAISED = 0x242e3c,
    FAINT = 0x8494a8,
    BRIGHT = 0xe8eef5,
    TEAL = 0x4fd6c4,
    AMBER = 0xffbb55,
    SLATE = 0x6f8fd8,
    RED = 0xff5c5c,
    WINTER_SILT = 0x1c2128,
    SUMMER_SILT = 0xa8a294,
};

typedef enum Button {
    BUTTON_PLAY,
    BUTTON_PAUSE,
    BUTTON_STOP
} Button;

#define LAKE_BOX ((Box){0, 0, LAKE_WIDTH, LAKE_HEIGHT})
#define BUTTON_BOX(button) ((Box){16 + 56 * (int)(button), LAKE_HEIGHT + 28, 48, 48})
#define TIMELINE_BOX ((Box){192, LAKE_HEIGHT + 36, LAKE_WIDTH - 208, 40})

void view_lake(Canvas *canvas, const Lake *lake);
void view_costs(Canvas *canvas, const Player *player);
void view_controls(Canvas *canvas, const Player *player);

/* Between the canvas and the timeline. An x may lie beyond the recorded frames. */
int64_t timeline_frame(varve_play_state state, int x);
int timeline_x(varve_play_state state, uint64_t frame);

#endif
