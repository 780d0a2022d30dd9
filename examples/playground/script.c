#include "script.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* ---- The user's hands. Each action takes one turn of the loop. ---- */

static void send(App *app, SDL_Event event) {
    SDL_PushEvent(&event);
    app_turn(app);
}

static void press_with(App *app, SDL_Keycode key, Uint16 modifiers) {
    send(app, (SDL_Event){.key = {.type = SDL_KEYDOWN, .keysym = {.sym = key, .mod = modifiers}}});
}

static void press(App *app, SDL_Keycode key) {
    press_with(app, key, KMOD_NONE);
}

static SDL_Event button_event(App *app, Uint32 type, Uint8 button, int x, int y) {
    return (SDL_Event){
        .button = {.type = type, .windowID = SDL_GetWindowID(app->window), .button = button, .x = x, .y = y}};
}

static void click(App *app, Uint8 button, int x, int y) {
    SDL_Event down = button_event(app, SDL_MOUSEBUTTONDOWN, button, x, y);
    SDL_PushEvent(&down);
    send(app, button_event(app, SDL_MOUSEBUTTONUP, button, x, y));
}

static void click_button(App *app, Button button) {
    click(app, SDL_BUTTON_LEFT, BUTTON_BOX(button).x + 5, BUTTON_BOX(button).y + 5);
}

static void click_frame(App *app, uint64_t frame) {
    click(app, SDL_BUTTON_LEFT, timeline_x(player_state(&app->player), frame), TIMELINE_BOX.y);
}

static void move_mouse(App *app, int x, Uint32 buttons) {
    send(app, (SDL_Event){.motion = {.type = SDL_MOUSEMOTION,
                                     .windowID = SDL_GetWindowID(app->window),
                                     .state = buttons,
                                     .x = x,
                                     .y = TIMELINE_BOX.y}});
}

static void wait_turns(App *app, int turns) {
    while (turns-- > 0) {
        app_turn(app);
    }
}

void script_pose(App *app) {
    press(app, SDLK_SPACE);
    wait_turns(app, 900);
    click(app, SDL_BUTTON_LEFT, 300, 250);
    wait_turns(app, 30);
    click(app, SDL_BUTTON_RIGHT, 690, 290);
    wait_turns(app, 260);
    click_frame(app, player_state(&app->player).newest - 110);
}

/* ---- The check ---- */

enum {
    FRAMES = 100
};

/* What is in the world, and what is seen of it. */
typedef struct Sight {
    uint64_t checksum, picture;
} Sight;

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static void expect(bool holds, const char *condition, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: the check failed: %s\n", __FILE__, line, condition);
        exit(EXIT_FAILURE);
    }
}

static Sight look(const App *app) {
    Sight sight = {varve_checksum(app->player.lake.world, VARVE_CHECKSUM_PRESENT), 0};
    for (int y = 0; y < LAKE_HEIGHT; y++) {
        for (int x = 0; x < LAKE_WIDTH; x++) {
            sight.picture = sight.picture * 1000003 + app->canvas.pixels[y][x];
        }
    }
    return sight;
}

static bool same(Sight a, Sight b) {
    return a.checksum == b.checksum && a.picture == b.picture;
}

static bool both_differ(Sight a, Sight b) {
    return a.checksum != b.checksum && a.picture != b.picture;
}

static bool is_at(const App *app, varve_play_mode mode, uint64_t frame) {
    return player_state(&app->player).mode == mode && player_state(&app->player).frame == frame;
}

static bool is_back_at(const App *app, const Sight *seen, uint64_t frame) {
    return is_at(app, VARVE_PAUSED, frame) && same(look(app), seen[frame]) && app->player.verdict == EXACT;
}

static void check_play(App *app, Sight edited, Sight *seen) {
    const Lake *lake = &app->player.lake;
    const varve_entity oldest_silt = varve_first_child(lake->world, lake->sediment);
    press(app, SDLK_SPACE);
    for (uint64_t frame = 1; frame <= FRAMES; frame++) {
        EXPECT(is_at(app, VARVE_PLAYING, frame));
        seen[frame] = look(app);
        EXPECT(both_differ(seen[frame], frame > 1 ? seen[frame - 1] : edited));
        if (frame == 10) {
            click(app, SDL_BUTTON_LEFT, 400, 200);
        } else if (frame < FRAMES) {
            app_turn(app);
        }
    }
    EXPECT(varve_count(lake->world, lake->grain) == 100000 && varve_count(lake->world, lake->eddy) == 1);
    EXPECT(!varve_is_alive(lake->world, oldest_silt));
    const Cost cost = player_cost(&app->player, 0);
    EXPECT(cost.step > 0 && cost.record > 0 && cost.draw > 0);
    EXPECT(varve_profile_get(lake->world, "drift", 0).seconds > 0);

    click_button(app, BUTTON_PAUSE);
    wait_turns(app, 2);
    EXPECT(is_at(app, VARVE_PAUSED, FRAMES) && same(look(app), seen[FRAMES]));
    printf("played %d frames, each with a new checksum and a new picture, and paused\n", FRAMES);
}

static void check_scrubbing(App *app, const Sight *seen) {
    const varve_play_state state = player_state(&app->player);
    send(app, button_event(app, SDL_MOUSEBUTTONDOWN, SDL_BUTTON_LEFT, timeline_x(state, 80), TIMELINE_BOX.y));
    EXPECT(is_back_at(app, seen, 80));
    for (uint64_t i = 0; i < FRAMES; i++) {
        const uint64_t frame = 1 + i * 37 % FRAMES; /* each once, to and fro */
        move_mouse(app, timeline_x(state, frame), SDL_BUTTON_LMASK);
        EXPECT(is_back_at(app, seen, frame));
    }
    move_mouse(app, CANVAS_WIDTH + 500, SDL_BUTTON_LMASK);
    EXPECT(is_back_at(app, seen, FRAMES));
    send(app, button_event(app, SDL_MOUSEBUTTONUP, SDL_BUTTON_LEFT, 0, 0));
    move_mouse(app, timeline_x(state, 5), 0);
    EXPECT(is_back_at(app, seen, FRAMES));

    press(app, SDLK_LEFT);
    EXPECT(is_back_at(app, seen, FRAMES - 1));
    press_with(app, SDLK_LEFT, KMOD_LSHIFT);
    EXPECT(is_back_at(app, seen, FRAMES - 11));
    send(app, (SDL_Event){.wheel = {.type = SDL_MOUSEWHEEL, .y = -2}});
    EXPECT(is_back_at(app, seen, FRAMES - 31));
    press(app, SDLK_HOME);
    press(app, SDLK_LEFT);
    press(app, SDLK_RIGHT);
    EXPECT(is_back_at(app, seen, 1));
    press(app, SDLK_END);
    EXPECT(is_back_at(app, seen, FRAMES));
    press(app, SDLK_RIGHT);
    EXPECT(is_at(app, VARVE_PAUSED, FRAMES + 1));
    puts("scrubbed to every frame, and each had its checksum and its picture back");
}

static void check_resuming(App *app, const Sight *seen) {
    click_frame(app, 40);
    click_button(app, BUTTON_PLAY);
    EXPECT(player_state(&app->player).newest == 41);
    for (uint64_t frame = 41; frame < 60; frame++) {
        EXPECT(is_at(app, VARVE_PLAYING, frame) && same(look(app), seen[frame]));
        app_turn(app);
    }
    click(app, SDL_BUTTON_RIGHT, 600, 300);
    EXPECT(is_at(app, VARVE_PLAYING, 61) && both_differ(look(app), seen[61]));
    click_frame(app, 60);
    EXPECT(is_back_at(app, seen, 60));
    puts("resumed from the past: the frames repeated until the lake was stirred");
}

static void check_memory(App *app) {
    varve_world *world = app->player.lake.world;
    press(app, SDLK_SPACE);
    wait_turns(app, 200);
    const size_t when_full = varve_world_measure(world).total_bytes;
    EXPECT(player_state(&app->player).oldest > 0);
    for (int turn = 0; turn < 400; turn++) {
        click(app, SDL_BUTTON_LEFT, turn * 97 % LAKE_WIDTH, turn * 61 % LAKE_HEIGHT);
        EXPECT(varve_history_measure(varve_play_history(world)).bytes <= CHECK_HISTORY_BYTES);
        EXPECT(varve_entity_count(world) <= 3 + GRAIN_COUNT + SILT_COUNT + MAX_EDDIES);
    }
    const size_t at_end = varve_world_measure(world).total_bytes;
    EXPECT(at_end < when_full + when_full / 10);
    press(app, SDLK_HOME);
    EXPECT(is_at(app, VARVE_PAUSED, player_state(&app->player).oldest) && app->player.verdict == EXACT);
    printf("the world held %zu MB with its history full, and %zu MB 400 frames later\n", when_full / 1000000,
           at_end / 1000000);
}

static void check_stopping(App *app, Sight edited) {
    click_button(app, BUTTON_STOP);
    EXPECT(is_at(app, VARVE_EDITING, 0) && same(look(app), edited) && app->player.verdict == EXACT);

    static const SDL_Keycode idle_keys[] = {SDLK_s, SDLK_LEFT, SDLK_RIGHT, SDLK_HOME, SDLK_END, SDLK_x};
    for (size_t i = 0; i < SDL_arraysize(idle_keys); i++) {
        press(app, idle_keys[i]);
    }
    click_button(app, BUTTON_PAUSE);
    click_frame(app, 3);
    EXPECT(is_at(app, VARVE_EDITING, 0) && same(look(app), edited));

    click(app, SDL_BUTTON_LEFT, 100, 100);
    const Sight stirred = look(app);
    EXPECT(both_differ(stirred, edited));
    press(app, SDLK_SPACE);
    wait_turns(app, 10);
    press(app, SDLK_s);
    EXPECT(is_at(app, VARVE_EDITING, 0) && same(look(app), stirred));
    printf("stopped, with the picture and the checksum %016" PRIx64 " from before play\n", edited.checksum);
}

void script_check(App *app) {
    Sight seen[FRAMES + 1] = {{0, 0}};
    app_turn(app);
    const Sight edited = look(app);
    check_play(app, edited, seen);
    check_scrubbing(app, seen);
    check_resuming(app, seen);
    check_memory(app);
    check_stopping(app, edited);
    EXPECT(!app->is_quitting);
    press(app, SDLK_q);
    EXPECT(app->is_quitting);
}
