/* What one player sees and hears: local systems, so none of it rolls back or reaches a checksum.
 *
 * State about a game entity is a local component of that entity. Whole entities, here sparks, live in a
 * second world: in the game's they would take slots, and so change the handles that it issues. */
#ifndef ROLLBACK_VIEW_H
#define ROLLBACK_VIEW_H

#include "game.h"

typedef struct View {
    const Game *game;
    const varve_snapshot *previous;
    varve_world *effects;
    varve_component sprite, spark;
    uint32_t blasts_played, blasts_cut;
    uint32_t oldest_sprite; /* in drawn frames */
} View;

/* The systems point to the view, so it must not move. */
void view_open(View *view, const Game *game);

/* Once for each frame on screen, however many were simulated for it. It draws the game on its way from
 * `previous`, the frame before the present one, which may be NULL. */
void view_draw(View *view, const varve_snapshot *previous, double seconds);

void view_close(const View *view);

#endif
