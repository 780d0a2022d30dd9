#include "tests/support/engine.h"

#include "tests/support/check.h"

#include <string.h>

/* In two parts, and with no look at the statuses, as a careless program would. */
static varve_status save(varve_external_writer *writer, void *user) {
    engine *physics = user;
    const size_t half = physics->size / 2;
    physics->saves++;
    varve_external_write(writer, physics->bytes, half);
    if (physics->save_status == VARVE_OK) {
        varve_external_write(writer, physics->bytes + half, physics->size - half);
    }
    return physics->save_status;
}

static varve_status restore(const void *data, size_t size, void *user) {
    engine *physics = user;
    CHECK(data != NULL && size <= sizeof physics->bytes);
    physics->restores++;
    if (physics->restore_status == VARVE_OK) {
        memcpy(physics->bytes, data, physics->size = size);
        physics->changes++;
    }
    return physics->restore_status;
}

varve_external_desc engine_desc(engine *physics) {
    return (varve_external_desc){.name = "Physics", .save = save, .restore = restore, .user = physics};
}

uint64_t engine_change_count(void *physics) {
    return ((const engine *)physics)->changes;
}

void engine_fill(engine *physics, size_t size, unsigned char value) {
    memset(physics->bytes, value, physics->size = size);
    physics->changes++;
}

bool engine_is(const engine *physics, size_t size, unsigned char value) {
    size_t same = 0;
    while (same < physics->size && physics->bytes[same] == value) {
        same++;
    }
    return physics->size == size && same == size;
}
