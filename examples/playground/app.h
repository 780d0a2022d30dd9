/* The window, and one turn of its loop: events, a frame of play, a picture. */
#ifndef PLAYGROUND_APP_H
#define PLAYGROUND_APP_H

#include "view.h"

#include <varve/inspector.h>

#include <SDL.h>

typedef struct App {
    Player player;
    Canvas canvas;
    SDL_Window *window;
    SDL_Renderer *renderer;
    SDL_Texture *texture;
    varve_inspector *inspector; /* may be NULL */
    bool is_scrubbing, is_quitting;
} App;

/* It starts stopped. NULL after saying why. */
App *app_create(bool is_headless, size_t history_bytes);
void app_destroy(App *app);

/* Starts the inspector, and prints its address. False after saying why not. */
bool app_inspect(App *app);

void app_turn(App *app);

/* Turns at the rate of the simulation until the user quits, or for so many seconds if that is not 0. */
void app_run(App *app, double seconds);

/* Writes the latest picture as a BMP file. False after saying why. */
bool app_save_picture(App *app, const char *path);

#endif
