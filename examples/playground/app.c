#include "app.h"

#include "input.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* With no display to be had, SDL falls back on drivers that show nothing. */
static bool start_video(bool is_headless) {
    if (is_headless) {
        SDL_setenv("SDL_VIDEODRIVER", "dummy", 1);
    }
    SDL_SetMainReady();
    const char *driver = SDL_Init(SDL_INIT_VIDEO) == 0 ? SDL_GetCurrentVideoDriver() : NULL;
    if (driver && (is_headless || !strstr("dummy evdev offscreen", driver))) {
        return true;
    }
    fprintf(stderr, "playground: there is no display to open a window on (SDL %s %s).\n",
            driver ? "chose" : "says:", driver ? driver : SDL_GetError());
    fputs("Run it on a desktop. --check and --screenshot FILE.bmp need no display.\n", stderr);
    return false;
}

static bool open_window(App *app, bool is_headless) {
    SDL_SetHint(SDL_HINT_RENDER_SCALE_QUALITY, "linear");
    app->window = SDL_CreateWindow("varve playground", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                                   CANVAS_WIDTH, CANVAS_HEIGHT, SDL_WINDOW_RESIZABLE);
    app->renderer =
        app->window ? SDL_CreateRenderer(app->window, -1, is_headless ? 0 : SDL_RENDERER_PRESENTVSYNC) : NULL;
    app->texture = app->renderer ? SDL_CreateTexture(app->renderer, SDL_PIXELFORMAT_RGB888,
                                                     SDL_TEXTUREACCESS_STREAMING, CANVAS_WIDTH, CANVAS_HEIGHT)
                                 : NULL;
    /* From here on, SDL gives the mouse in the canvas's pixels at any size of window. */
    if (!app->texture || SDL_RenderSetLogicalSize(app->renderer, CANVAS_WIDTH, CANVAS_HEIGHT) != 0) {
        fprintf(stderr, "playground: cannot open a window: %s\n", SDL_GetError());
        return false;
    }
    return true;
}

App *app_create(bool is_headless, size_t history_bytes) {
    App *app = calloc(1, sizeof *app);
    if (!app) {
        fputs("playground: out of memory\n", stderr);
        return NULL;
    }
    if (!start_video(is_headless) || !open_window(app, is_headless)) {
        app_destroy(app);
        return NULL;
    }
    player_create(&app->player, history_bytes);
    return app;
}

#ifdef PLAYGROUND_INSPECTS

bool app_inspect(App *app) {
    app->inspector = varve_inspector_create(app->player.lake.world,
                                            &(varve_inspector_desc){.title = "Playground",
                                                                    .allow_edits = true,
                                                                    .step_delta = 1.0 / FRAMES_PER_SECOND});
    printf("Inspect it at %s\n", varve_inspector_url(app->inspector));
    fflush(stdout);
    return app->inspector != NULL;
}

#else

#define varve_inspector_poll(inspector) (void)(inspector)
#define varve_inspector_destroy(inspector) (void)(inspector)

bool app_inspect(App *app) {
    (void)app;
    fputs("playground: it was built without varve::inspector, which needs libmicrohttpd\n", stderr);
    return false;
}

#endif

void app_destroy(App *app) {
    varve_inspector_destroy(app->inspector);
    player_destroy(&app->player);
    if (app->renderer) {
        SDL_DestroyRenderer(app->renderer); /* and its texture */
    }
    SDL_Quit();
    free(app);
}

void app_turn(App *app) {
    for (SDL_Event event; SDL_PollEvent(&event);) {
        input_handle(app, &event);
    }
    varve_inspector_poll(app->inspector);
    player_advance(&app->player);

    const double start = seconds_now();
    view_lake(&app->canvas, &app->player.lake);
    view_costs(&app->canvas, &app->player);
    view_controls(&app->canvas, &app->player);
    if (player_state(&app->player).mode == VARVE_PLAYING) {
        player_note_draw(&app->player, seconds_now() - start);
    }

    SDL_UpdateTexture(app->texture, NULL, app->canvas.pixels, sizeof app->canvas.pixels[0]);
    SDL_RenderClear(app->renderer);
    SDL_RenderCopy(app->renderer, app->texture, NULL, NULL);
    SDL_RenderPresent(app->renderer);
}

/* A machine that cannot keep up plays in slow motion. */
void app_run(App *app, double seconds) {
    const double start = seconds_now();
    for (double due = start; !app->is_quitting && (seconds == 0 || due < start + seconds);) {
        app_turn(app);
        const double now = seconds_now();
        due = SDL_max(due + 1.0 / FRAMES_PER_SECOND, now);
        SDL_Delay((Uint32)((due - now) * 1e3));
    }
}

bool app_save_picture(App *app, const char *path) {
    SDL_Surface *surface =
        SDL_CreateRGBSurfaceWithFormatFrom(app->canvas.pixels, CANVAS_WIDTH, CANVAS_HEIGHT, 32,
                                           sizeof app->canvas.pixels[0], SDL_PIXELFORMAT_RGB888);
    const bool saved = surface && SDL_SaveBMP(surface, path) == 0;
    if (!saved) {
        fprintf(stderr, "playground: cannot write %s: %s\n", path, SDL_GetError());
    }
    SDL_FreeSurface(surface);
    return saved;
}
