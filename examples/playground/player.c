#include "player.h"

#include <SDL.h>

double seconds_now(void) {
    return (double)SDL_GetPerformanceCounter() / (double)SDL_GetPerformanceFrequency();
}

void player_create(Player *player, size_t history_bytes) {
    *player = (Player){.history_bytes = history_bytes};
    lake_create(&player->lake);
    lake_fill(&player->lake);
    varve_profile_configure(player->lake.world, &(varve_profile_desc){.frames = COSTS_AVERAGED});
}

void player_destroy(Player *player) {
    varve_world_destroy(player->lake.world);
}

varve_play_state player_state(const Player *player) {
    return varve_play_inspect(player->lake.world);
}

/* ---- Forward ---- */

void player_play(Player *player) {
    varve_world *world = player->lake.world;
    if (player_state(player).mode == VARVE_EDITING) {
        player->edited_checksum = varve_checksum(world, VARVE_CHECKSUM_PRESENT);
        varve_play_start(
            world, &(varve_play_desc){.history = {.max_bytes = player->history_bytes, .checksums = true}});
    } else {
        varve_play_resume(world);
    }
}

void player_pause(Player *player) {
    if (player_state(player).mode == VARVE_PLAYING) {
        varve_play_pause(player->lake.world);
    }
}

static void run_frame(Player *player, varve_status (*run)(varve_world *world, double delta)) {
    const double start = seconds_now();
    run(player->lake.world, 1.0 / FRAMES_PER_SECOND);
    const double both = seconds_now() - start, record = player_state(player).record_seconds;
    const double draw = player_cost(player, 0).draw; /* until this one has been drawn */
    player->costs[player->frames_run++ % COSTS_KEPT] = (Cost){both - record, record, draw};
    player->verdict = UNCHECKED;
}

void player_advance(Player *player) {
    if (player_state(player).mode == VARVE_PLAYING) {
        run_frame(player, varve_play_advance);
    }
}

void player_stir(Player *player, Position centre, float spin) {
    lake_add_eddy(&player->lake, centre, spin);
    player->verdict = UNCHECKED;
}

/* ---- Back ---- */

void player_seek(Player *player, int64_t frame) {
    varve_world *world = player->lake.world;
    const varve_play_state state = player_state(player);
    if (state.mode == VARVE_EDITING) {
        return;
    }
    const uint64_t nearest = (uint64_t)SDL_min(SDL_max(frame, (int64_t)state.oldest), (int64_t)state.newest);
    const double start = seconds_now();
    varve_play_seek(world, nearest);
    player->seek_seconds = seconds_now() - start;
    const uint64_t recorded = varve_history_checksum(varve_play_history(world), nearest);
    player->verdict = varve_checksum(world, 0) == recorded ? EXACT : INEXACT;
}

void player_skip(Player *player, int frames) {
    const varve_play_state state = player_state(player);
    if (frames > 0 && state.mode != VARVE_EDITING && state.frame == state.newest) {
        run_frame(player, varve_play_step);
    } else {
        player_seek(player, (int64_t)state.frame + frames);
    }
}

void player_stop(Player *player) {
    varve_world *world = player->lake.world;
    if (player_state(player).mode == VARVE_EDITING) {
        return;
    }
    const double start = seconds_now();
    varve_play_stop(world);
    player->stop_seconds = seconds_now() - start;
    player->verdict =
        varve_checksum(world, VARVE_CHECKSUM_PRESENT) == player->edited_checksum ? EXACT : INEXACT;
}

/* ---- Costs ---- */

void player_note_draw(Player *player, double seconds) {
    if (player->frames_run > 0) {
        player->costs[(player->frames_run - 1) % COSTS_KEPT].draw = seconds;
    }
}

Cost player_cost(const Player *player, size_t frames_ago) {
    return frames_ago < player->frames_run && frames_ago < COSTS_KEPT
               ? player->costs[(player->frames_run - 1 - frames_ago) % COSTS_KEPT]
               : (Cost){0, 0, 0};
}
