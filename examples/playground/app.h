/* The window, and one turn of its loop: events, a frame of play, a picture. */
#ifndef PLAYGROUND_APP_H
#define PLAYGROUND_APP_H

#include "view.h"

#include <SDL.h>

typedef struct App {
    Player player;
    Canvas canvas;
    SDL_Window *window;
    SDL_Renderer *renderer;
    SDL_Texture *texture;
    bool is_scrubbing, is_quitting;
} App;

/* It starts stopped. NULL after saying why. */
App *app_create(bool is_headless, size_t history_bytes);
void app_destroy(App *app);

void app_turn(App *app);

/* Turns at the rate of the simulation until the user quits. */
void app_run(App *app);

/* Writes the latest picture as a BMP file. False after saying why. */
bool app_save_picture(App *app, const char *path);

#endif
