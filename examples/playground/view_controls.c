/* The buttons, the timeline and the list of keys. */
#include "view.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LEAST_SPAN = 4 * FRAMES_PER_SECOND,
    ICON = 20
};

static double pixels_per_frame(varve_play_state state) {
    return (TIMELINE_BOX.width - 1) / fmax((double)(state.newest - state.oldest), LEAST_SPAN);
}

int64_t timeline_frame(varve_play_state state, int x) {
    return (int64_t)state.oldest + llround((x - TIMELINE_BOX.x) / pixels_per_frame(state));
}

int timeline_x(varve_play_state state, uint64_t frame) {
    return TIMELINE_BOX.x + (int)lround((double)(frame - state.oldest) * pixels_per_frame(state));
}

static void draw_button(Canvas *canvas, Button button, bool is_lit) {
    const Box box = BUTTON_BOX(button);
    const Colour ground = is_lit ? TEAL : RAISED, ink = is_lit ? WELL : BRIGHT;
    const int x = box.x + (box.width - ICON) / 2, y = box.y + (box.height - ICON) / 2;
    canvas_fill(canvas, box, ground);
    if (button == BUTTON_PLAY) {
        for (int row = 0; row < ICON; row++) {
            canvas_fill(canvas, (Box){x + 2, y + row, ICON - abs(2 * row + 1 - ICON), 1}, ink);
        }
    } else {
        canvas_fill(canvas, (Box){x, y, ICON, ICON}, ink);
    }
    if (button == BUTTON_PAUSE) {
        canvas_fill(canvas, (Box){x + ICON / 2 - 3, y, 6, ICON}, ground);
    }
}

/* Each frame has the colour of its season, which is read from its snapshot without restoring it. */
static void draw_timeline(Canvas *canvas, const Player *player, varve_play_state state) {
    const Box box = TIMELINE_BOX;
    const varve_history *history = varve_play_history(player->lake.world);
    canvas_fill(canvas, box, WELL);
    if (!history) {
        canvas_text(canvas, box.x, box.y - 26, FAINT, "stopped. eddies that you add now outlast play");
        return;
    }
    for (int x = box.x; x <= timeline_x(state, state.newest); x++) {
        const uint64_t frame = (uint64_t)timeline_frame(state, x);
        const Bed *bed = varve_snapshot_resource(varve_history_snapshot(history, frame), "Bed");
        const Colour colour = colour_between(WINTER_SILT, SUMMER_SILT, bed_season(bed));
        canvas_fill(canvas, (Box){x, box.y, 1, box.height},
                    frame > state.frame ? colour_between(colour, WELL, 0.6f) : colour);
        if (frame % FRAMES_PER_SECOND == 0 && x == timeline_x(state, frame)) {
            canvas_fill(canvas, (Box){x, box.y + box.height - 10, 1, 10}, WELL);
        }
    }
    canvas_fill(canvas, (Box){timeline_x(state, state.frame) - 2, box.y - 4, 4, box.height + 8}, TEAL);

    char text[80];
    snprintf(text, sizeof text, "%s frame %" PRIu64, state.mode == VARVE_PLAYING ? "playing" : "paused at",
             state.frame);
    canvas_text(canvas, box.x, box.y - 26, BRIGHT, text);
    snprintf(text, sizeof text, "drag through %" PRIu64 " to %" PRIu64, state.oldest, state.newest);
    canvas_text(canvas, box.x + box.width - canvas_text_width(text), box.y - 26, FAINT, text);
}

static void draw_keys(Canvas *canvas) {
    static const char *const keys[][2] = {
        {"space", "play, pause"}, {"s", "stop"},     {"< >", "step"}, {"shift", "faster"},
        {"home, end", "jump"},    {"click", "stir"}, {"q", "quit"}};
    int x = BUTTON_BOX(BUTTON_PLAY).x;
    for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++) {
        x = canvas_text(canvas, x, CANVAS_HEIGHT - 30, BRIGHT, keys[i][0]) + 8;
        x = canvas_text(canvas, x, CANVAS_HEIGHT - 30, FAINT, keys[i][1]) + 24;
    }
}

void view_controls(Canvas *canvas, const Player *player) {
    const varve_play_state state = player_state(player);
    canvas_fill(canvas, (Box){0, LAKE_HEIGHT, LAKE_WIDTH, CANVAS_HEIGHT - LAKE_HEIGHT}, PANEL);
    draw_button(canvas, BUTTON_PLAY, state.mode == VARVE_PLAYING);
    draw_button(canvas, BUTTON_PAUSE, state.mode == VARVE_PAUSED);
    draw_button(canvas, BUTTON_STOP, state.mode == VARVE_EDITING);
    draw_timeline(canvas, player, state);
    draw_keys(canvas);
}
