/* What one player sees. None of it may roll back, or reach a checksum.
 *
 * State about a game entity is a local component of that entity. Whole entities, here sparks, live in a
 * second world: in the game's they would take slots, and so change the handles that it issues. */
#ifndef ROLLBACK_VIEW_H
#define ROLLBACK_VIEW_H

#include "game.h"

typedef struct View {
    const Game *game;
    varve_world *effects;
    varve_commands *commands;
    varve_component sprite, spark;
    uint32_t rocks_shown; /* as shot */
    uint32_t sparks_made;
    uint32_t oldest_sprite; /* in drawn frames */
} View;

View view_open(const Game *game);

/* Once for each frame on screen, however many were simulated for it. `confirmed` is the latest frame that
 * cannot change any more. */
void view_draw(View *view, const varve_snapshot *confirmed);

void view_close(const View *view);

#endif
