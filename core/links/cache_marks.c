#include "core/links/cache_marks.h"

static void detach(varve_attachment *attachment, varve_world *world) {
    varve_release(&world->storage.memory, attachment, 1, sizeof(varve_cache_marks));
}

static const varve_attachment_kind marks_kind = {.detach = detach, .outlasts_values = true};

const varve_cache_marks *varve_cache_marks_open(varve_world *world) {
    return varve_world_ensure_attachment(world, &marks_kind, sizeof(varve_cache_marks),
                                         "an index or an order");
}

void varve_cache_marks_note(varve_world *world) {
    varve_cache_marks *marks = (varve_cache_marks *)varve_world_attachment(world, &marks_kind);
    if (marks) {
        marks->closed = varve_closed_tick(marks, world);
        marks->structure = world->storage.head.structure;
        marks->next = world->storage.head.tick + 1;
    }
}
