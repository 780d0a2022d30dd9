#include "input.h"

enum {
    FAST_FRAMES = 10,
    TIMELINE_SLACK = 8 /* a press this near to it counts */
};

static void press_key(App *app, const SDL_KeyboardEvent *key) {
    Player *player = &app->player;
    const int stride = key->keysym.mod & KMOD_SHIFT ? FAST_FRAMES : 1;
    switch (key->keysym.sym) {
    case SDLK_SPACE:
        if (!key->repeat) {
            (player_state(player).mode == VARVE_PLAYING ? player_pause : player_play)(player);
        }
        break;
    case SDLK_s:
        player_stop(player);
        break;
    case SDLK_LEFT:
        player_skip(player, -stride);
        break;
    case SDLK_RIGHT:
        player_skip(player, stride);
        break;
    case SDLK_HOME:
        player_seek(player, 0);
        break;
    case SDLK_END:
        player_seek(player, INT64_MAX);
        break;
    case SDLK_q:
    case SDLK_ESCAPE:
        app->is_quitting = true;
        break;
    default:
        break;
    }
}

static void scrub(App *app, int x) {
    player_seek(&app->player, timeline_frame(player_state(&app->player), x));
}

static void press_button(App *app, int x, int y, bool is_left) {
    static void (*const actions[])(Player *) = {
        [BUTTON_PLAY] = player_play, [BUTTON_PAUSE] = player_pause, [BUTTON_STOP] = player_stop};
    const Box timeline = {TIMELINE_BOX.x - TIMELINE_SLACK, TIMELINE_BOX.y - TIMELINE_SLACK,
                          TIMELINE_BOX.width + 2 * TIMELINE_SLACK, TIMELINE_BOX.height + 2 * TIMELINE_SLACK};
    if (box_has(LAKE_BOX, x, y)) {
        player_stir(&app->player, (Position){(float)x, (float)y}, is_left ? 1.0f : -1.0f);
    } else if (is_left && box_has(timeline, x, y)) {
        app->is_scrubbing = true;
        scrub(app, x);
    }
    for (Button button = BUTTON_PLAY; is_left && button <= BUTTON_STOP; button++) {
        if (box_has(BUTTON_BOX(button), x, y)) {
            actions[button](&app->player);
        }
    }
}

void input_handle(App *app, const SDL_Event *event) {
    switch (event->type) {
    case SDL_KEYDOWN:
        press_key(app, &event->key);
        break;
    case SDL_MOUSEBUTTONDOWN:
        press_button(app, event->button.x, event->button.y, event->button.button == SDL_BUTTON_LEFT);
        break;
    case SDL_MOUSEMOTION:
        /* The release may have been outside the window. */
        app->is_scrubbing = app->is_scrubbing && event->motion.state & SDL_BUTTON_LMASK;
        if (app->is_scrubbing) {
            scrub(app, event->motion.x);
        }
        break;
    case SDL_MOUSEBUTTONUP:
        app->is_scrubbing = app->is_scrubbing && event->button.button != SDL_BUTTON_LEFT;
        break;
    case SDL_MOUSEWHEEL:
        if (event->wheel.y != 0) {
            player_skip(&app->player, event->wheel.y * FAST_FRAMES);
        }
        break;
    case SDL_QUIT:
        app->is_quitting = true;
        break;
    default:
        break;
    }
}
