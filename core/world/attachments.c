/* State that higher layers keep with a world. See varve_attachment. */
#include "core/world/world.h"

void varve_world_attach(varve_world *world, varve_attachment *attachment, const varve_attachment_kind *kind) {
    assert(kind->detach);
    *attachment = (varve_attachment){kind, world->attachments};
    world->attachments = attachment;
}

void varve_world_remove_attachment(varve_world *world, const varve_attachment *attachment) {
    varve_attachment **link = &world->attachments;
    while (*link != attachment) {
        assert(*link);
        link = &(*link)->next;
    }
    *link = attachment->next;
}

varve_attachment *varve_world_attachment(const varve_world *world, const varve_attachment_kind *kind) {
    varve_attachment *attachment = world->attachments;
    while (attachment && attachment->kind != kind) {
        attachment = attachment->next;
    }
    return attachment;
}

void *varve_world_ensure_attachment(varve_world *world, const varve_attachment_kind *kind, size_t size,
                                    const char *purpose) {
    assert(size >= sizeof(varve_attachment));
    varve_attachment *attachment = varve_world_attachment(world, kind);
    if (!attachment && (attachment = varve_allocate(&world->storage.memory, 1, size, purpose))) {
        varve_world_attach(world, attachment, kind);
    }
    return attachment;
}
