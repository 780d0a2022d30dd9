/* The marks that indexes and orders take to catch up, told apart from the program's own.
 *
 * A pointer for writing is stamped when it is handed out, and is good until the next mark. But a program does
 * not see the mark inside a lookup, and a loop may well go on writing its run after one. So a finder or an
 * order looks once more at what it has read, when a mark of the program's or a structural change has ended
 * those pointers. */
#ifndef VARVE_CORE_LINKS_CACHE_MARKS_H
#define VARVE_CORE_LINKS_CACHE_MARKS_H

#include "core/world/world.h"

typedef struct varve_cache_marks {
    varve_attachment attachment;
    varve_tick next;    /* the world's tick just after the last mark of a cache */
    varve_tick closed;  /* as of then */
    uint64_t structure; /* the world's, as of then */
} varve_cache_marks;

/* The world's, which lasts as long as it does. NULL after reporting. */
const varve_cache_marks *varve_cache_marks_open(varve_world *world);

/* Call this just before a cache moves the tick on. */
void varve_cache_marks_note(varve_world *world);

/* The last tick whose pointers have ended. Nothing more is written under a stamp up to that. */
static inline varve_tick varve_closed_tick(const varve_cache_marks *marks, const varve_world *world) {
    const varve_world_head *head = &world->storage.head;
    return head->tick == marks->next && head->structure == marks->structure ? marks->closed : head->tick - 1;
}

#endif
