/* What the keys and the mouse do. */
#ifndef PLAYGROUND_INPUT_H
#define PLAYGROUND_INPUT_H

#include "app.h"

void input_handle(App *app, const SDL_Event *event);

#endif
