#include "core/frame/scratch.h"

static const char purpose[] = "scratch memory";

void varve_scratch_init(varve_scratch *scratch, varve_world *world) {
    *scratch = (varve_scratch){
        .world = world,
        .memory = {.allocator = world->storage.memory.allocator, .host = varve_world_host(world)}};
}

void varve_scratch_discard(varve_scratch *scratch) {
    varve_arena_discard(&scratch->memory, &scratch->arena);
    scratch->reserved = 0;
}

void varve_scratch_reclaim(varve_scratch *scratch, size_t bytes) {
    if (bytes > scratch->reserved) {
        /* Report no failure here: a later allocation tries again, and reports its own. */
        varve_scratch_discard(scratch);
        scratch->memory.host = NULL;
        bytes += bytes / 2;
        scratch->reserved =
            varve_arena_advance(&scratch->memory, &scratch->arena, bytes, purpose) ? bytes : 0;
        scratch->memory.host = varve_world_host(scratch->world);
    }
    varve_arena_reset(&scratch->arena);
    scratch->taken = 0;
}

static void detach(varve_attachment *attachment, varve_world *world) {
    varve_scratch_discard((varve_scratch *)(void *)attachment);
    varve_release(&world->storage.memory, attachment, 1, sizeof(varve_scratch));
}

static void compact(varve_attachment *attachment, varve_world *world) {
    (void)world;
    varve_scratch *scratch = (varve_scratch *)(void *)attachment;
    if (scratch->taken == 0) {
        varve_scratch_discard(scratch);
    }
}

static const varve_attachment_kind scratch_kind = {.detach = detach, .compact = compact};

varve_scratch *varve_scratch_create(varve_world *world) {
    varve_scratch *scratch = varve_world_begin(world, "make a scratch arena") == VARVE_OK
                                 ? varve_allocate(&world->storage.memory, 1, sizeof *scratch, purpose)
                                 : NULL;
    if (scratch) {
        varve_scratch_init(scratch, world);
        varve_world_attach(world, &scratch->attachment, &scratch_kind);
    }
    return scratch;
}

static varve_status check_own(const varve_scratch *scratch, const char *action) {
    if (scratch && !scratch->attachment.kind) {
        return VARVE_FAIL(scratch->memory.host, VARVE_ERR_ARGUMENT,
                          "cannot %s a context's scratch memory, which belongs to the schedule", action);
    }
    return scratch ? VARVE_OK : VARVE_ERR_ARGUMENT;
}

void varve_scratch_destroy(varve_scratch *scratch) {
    if (check_own(scratch, "destroy") == VARVE_OK &&
        varve_world_begin(scratch->world, "destroy a scratch arena") == VARVE_OK) {
        varve_world_remove_attachment(scratch->world, &scratch->attachment);
        detach(&scratch->attachment, scratch->world);
    }
}

varve_status varve_scratch_reset(varve_scratch *scratch) {
    const varve_status status = check_own(scratch, "reset");
    if (status == VARVE_OK) {
        varve_scratch_reclaim(scratch, scratch->peak);
    }
    return status;
}

void *varve_scratch_take(varve_scratch *scratch, size_t count, size_t size, size_t align) {
    if (!scratch) {
        return NULL;
    }
    align = align ? align : VARVE_PLAIN_ALIGN;
    if (align > VARVE_MAX_ALIGN || (align & (align - 1))) {
        varve_report(scratch->memory.host, VARVE_ERR_ARGUMENT,
                     "scratch memory cannot be aligned to %zu: give a power of two up to %u", align,
                     VARVE_MAX_ALIGN);
        return NULL;
    }
    if (size > 0 && count > SIZE_MAX / 4 / size) {
        varve_report(scratch->memory.host, VARVE_ERR_LIMIT,
                     "%zu items of %zu bytes are more scratch memory than there can be", count, size);
        return NULL;
    }
    void *block = varve_arena_take(&scratch->memory, &scratch->arena, count * size, align, purpose);
    if (block) {
        scratch->taken += count * size + align;
        scratch->peak = VARVE_MAX(scratch->peak, scratch->taken);
    }
    return block;
}

size_t varve_scratch_peak(const varve_scratch *scratch) {
    return scratch ? scratch->peak : 0;
}
