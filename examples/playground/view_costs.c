/* The panel of costs, from the player's timings, the profile and the history. */
#include "view.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    LEFT = LAKE_WIDTH + 16,
    WIDTH = CANVAS_WIDTH - 16 - LEFT,
    LINE = 25,
    GAP = 16,
    GRAPH_HEIGHT = 72
};

typedef struct Pen {
    Canvas *canvas;
    int y;
} Pen;

/* The label of a heading has a colour, and so has its value. */
static void row(Pen *pen, Colour colour, const char *label, const char *format, ...) {
    char value[48];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    canvas_text(pen->canvas, LEFT, pen->y, colour, label);
    canvas_text(pen->canvas, LEFT + WIDTH - canvas_text_width(value), pen->y,
                colour == FAINT ? BRIGHT : colour, value);
    pen->y += LINE;
}

static void time_row(Pen *pen, Colour colour, const char *label, double seconds) {
    row(pen, colour, label, seconds > 0 ? "%.3f ms" : "-", seconds * 1e3);
}

static void count_row(Pen *pen, const char *label, size_t count) {
    if (count < 1000) {
        row(pen, FAINT, label, "%zu", count);
    } else {
        row(pen, FAINT, label, "%zu,%03zu", count / 1000, count % 1000);
    }
}

static double megabytes(size_t bytes) {
    return (double)bytes / 1e6;
}

static double frames_averaged(const Player *player) {
    return fmax(1, fmin((double)player->frames_run, COSTS_AVERAGED));
}

static Cost mean_cost(const Player *player) {
    const double count = frames_averaged(player);
    Cost mean = {0, 0, 0};
    for (size_t ago = 0; ago < COSTS_AVERAGED; ago++) {
        const Cost cost = player_cost(player, ago);
        mean = (Cost){mean.step + cost.step / count, mean.record + cost.record / count,
                      mean.draw + cost.draw / count};
    }
    return mean;
}

/* A stack for each frame. The mean reaches halfway up. */
static void draw_graph(Pen *pen, const Player *player, double mean) {
    const int bar = WIDTH / COSTS_KEPT;
    canvas_fill(pen->canvas, (Box){LEFT, pen->y, WIDTH, GRAPH_HEIGHT}, WELL);
    for (int ago = 0; mean > 0 && ago < COSTS_KEPT; ago++) {
        const Cost cost = player_cost(player, (size_t)ago);
        const double tops[] = {cost.record + cost.step + cost.draw, cost.record + cost.step, cost.record};
        const Colour colours[] = {SLATE, TEAL, AMBER};
        for (int i = 0; i < 3; i++) {
            const int height = (int)lround(fmin(tops[i] / (2 * mean), 1) * GRAPH_HEIGHT);
            canvas_fill(pen->canvas,
                        (Box){LEFT + WIDTH - (ago + 1) * bar, pen->y + GRAPH_HEIGHT - height, bar, height},
                        colours[i]);
        }
    }
    pen->y += GRAPH_HEIGHT + GAP;
}

static void draw_systems(Pen *pen, const Player *player) {
    const varve_world *world = player->lake.world;
    const varve_system_desc *system;
    for (size_t place = 0; (system = varve_system_at(world, place)); place++) {
        double seconds = 0;
        for (uint32_t ago = 0; ago < COSTS_AVERAGED; ago++) {
            seconds += varve_profile_get(world, system->name, ago).seconds;
        }
        time_row(pen, FAINT, system->name, seconds / frames_averaged(player));
    }
}

static void draw_history(Pen *pen, const Player *player) {
    const varve_history *history = varve_play_history(player->lake.world);
    const varve_history_stats kept = history ? varve_history_measure(history) : (varve_history_stats){0};
    const varve_snapshot_stats frame =
        history ? varve_snapshot_measure(varve_history_snapshot(history, player_state(player).frame))
                : (varve_snapshot_stats){0};
    row(pen, FAINT, "copied", history ? "%.2f MB" : "-", megabytes(frame.copied_bytes));
    row(pen, FAINT, "shared", history ? "%.2f MB" : "-", megabytes(frame.data_bytes - frame.copied_bytes));
    pen->y += GAP;
    row(pen, BRIGHT, "history", "%zu frames", kept.frame_count);
    row(pen, FAINT, "held", "%.0f of %.0f MB", megabytes(kept.bytes), megabytes(player->history_bytes));
    row(pen, FAINT, "as full copies", "%.0f MB", megabytes(frame.data_bytes) * (double)kept.frame_count);
    time_row(pen, FAINT, "last seek", player->seek_seconds);
    time_row(pen, FAINT, "last stop", player->stop_seconds);
}

void view_costs(Canvas *canvas, const Player *player) {
    const Lake *lake = &player->lake;
    const Cost mean = mean_cost(player);
    Pen pen = {canvas, 16};
    canvas_fill(canvas, (Box){LAKE_WIDTH, 0, CANVAS_WIDTH - LAKE_WIDTH, CANVAS_HEIGHT}, PANEL);

    count_row(&pen, "moving entities", varve_count(lake->world, lake->grain));
    count_row(&pen, "resting entities", varve_count(lake->world, lake->silt));
    pen.y += GAP;
    time_row(&pen, BRIGHT, "frame", mean.step + mean.record + mean.draw);
    draw_graph(&pen, player, mean.step + mean.record + mean.draw);
    time_row(&pen, SLATE, "drawing", mean.draw);
    pen.y += GAP;
    time_row(&pen, TEAL, "systems", mean.step);
    draw_systems(&pen, player);
    pen.y += GAP;
    time_row(&pen, AMBER, "snapshot, hash", mean.record);
    draw_history(&pen, player);
    pen.y += GAP;
    const uint32_t flags = player_state(player).mode == VARVE_EDITING ? VARVE_CHECKSUM_PRESENT : 0;
    row(&pen, FAINT, "hash", "%016" PRIx64, varve_checksum(lake->world, flags));
    if (player->verdict != UNCHECKED) {
        row(&pen, player->verdict == EXACT ? TEAL : RED, "restored",
            player->verdict == EXACT ? "exactly" : "wrongly");
    }
}
