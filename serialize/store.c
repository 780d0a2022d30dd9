#include "serialize/store.h"

#include <string.h>

static const char purpose[] = "a snapshot";

/* Lies just before what is handed out. */
typedef struct header {
    uint64_t bytes;
    uint32_t offset; /* from the start of the block */
    uint32_t is_classed;
} header;

/* ---- Size classes: four to each doubling, from 64 bytes ---- */

static size_t class_bytes(uint32_t index) {
    return (size_t)(4 + index % 4) << (index / 4 + 4);
}

static uint32_t class_of(size_t bytes) {
    if (bytes <= 64) {
        return 0;
    }
    const uint32_t magnitude = varve_highest_bit(bytes - 1);
    return (magnitude - 6) * 4 + (uint32_t)((bytes - 1) >> (magnitude - 2)) % 4 + 1;
}

static void push_spare(varve_size_class *size_class, char *block, size_t bytes) {
    memcpy(block, &size_class->spare, sizeof size_class->spare);
    VARVE_POISON(block + sizeof size_class->spare, bytes - sizeof size_class->spare);
    size_class->spare = block;
}

static char *pop_spare(varve_size_class *size_class, size_t bytes) {
    char *block = size_class->spare;
    memcpy(&size_class->spare, block, sizeof size_class->spare);
    VARVE_UNPOISON(block, bytes);
    return block;
}

static char *take_classed(varve_store *store, size_t *bytes) {
    const uint32_t index = class_of(*bytes);
    for (uint32_t larger = index; larger <= index + 4 && larger < VARVE_SIZE_CLASSES; larger++) {
        if (store->classes[larger].spare) {
            return pop_spare(&store->classes[larger], *bytes = class_bytes(larger));
        }
    }
    varve_size_class *size_class = &store->classes[index];
    *bytes = class_bytes(index);
    for (size_t more = 2 + size_class->count / 2; more > 0; more--) {
        char *block = varve_allocate_aligned(&store->memory, *bytes, VARVE_PLAIN_ALIGN, purpose);
        if (!block) {
            return NULL;
        }
        push_spare(size_class, block, *bytes);
        size_class->count++;
    }
    return pop_spare(size_class, *bytes);
}

static void release_spares(varve_store *store) {
    for (uint32_t index = 0; store->classes && index < VARVE_SIZE_CLASSES; index++) {
        for (varve_size_class *size_class = &store->classes[index]; size_class->spare;
             size_class->count -= size_class->count > 0) {
            varve_release_aligned(&store->memory, pop_spare(size_class, class_bytes(index)),
                                  class_bytes(index), VARVE_PLAIN_ALIGN);
        }
    }
}

/* ---- Allocation ---- */

void *varve_store_allocate(varve_store *store, size_t size, size_t align) {
    /* An unusual alignment is met inside the block, so that any block of a class can serve. */
    size_t bytes = VARVE_MAX(align, sizeof(header)) + size;
    char *block = store->classes ? take_classed(store, &bytes)
                                 : varve_allocate_aligned(&store->memory, bytes, VARVE_PLAIN_ALIGN, purpose);
    if (!block) {
        return NULL;
    }
    const size_t offset = sizeof(header) + ((size_t)(0 - (uintptr_t)(block + sizeof(header))) & (align - 1));
    ((header *)(void *)(block + offset))[-1] = (header){bytes, (uint32_t)offset, store->classes != NULL};
    store->used_bytes += bytes;
    return block + offset;
}

void varve_store_release(varve_store *store, void *memory) {
    if (!memory) {
        return;
    }
    const header old = ((const header *)memory)[-1];
    char *block = (char *)memory - old.offset;
    const size_t bytes = (size_t)old.bytes;
    store->used_bytes -= bytes;
    if (old.is_classed && store->classes) {
        push_spare(&store->classes[class_of(bytes)], block, bytes);
    } else {
        varve_release_aligned(&store->memory, block, bytes, VARVE_PLAIN_ALIGN);
    }
}

bool varve_store_begin_keeping(varve_store *store) {
    if (!store->classes && !(store->classes = varve_allocate(&store->memory, VARVE_SIZE_CLASSES,
                                                             sizeof *store->classes, purpose))) {
        return false;
    }
    store->keepers++;
    return true;
}

void varve_store_end_keeping(varve_store *store) {
    if (--store->keepers == 0) {
        release_spares(store);
        varve_release(&store->memory, store->classes, VARVE_SIZE_CLASSES, sizeof *store->classes);
        store->classes = NULL;
        varve_store_collect(store);
    }
}

void varve_store_release_type(varve_store *store, varve_type *type) {
    varve_type_release(store->world ? &store->world->storage.memory : &store->memory, type);
}

/* ---- Its life ---- */

void varve_store_collect(varve_store *store) {
    if (store->snapshot_count > 0 || store->keepers > 0) {
        return;
    }
    if (store->world) {
        varve_world_remove_attachment(store->world, &store->attachment);
    }
    varve_release(&store->memory, store, 1, sizeof *store);
}

static void detach(varve_attachment *attachment, varve_world *world) {
    varve_store *store = (varve_store *)attachment;
    (void)world;
    store->world = NULL;
    store->memory.host = NULL;
    store->base = NULL;
}

static void compact(varve_attachment *attachment, varve_world *world) {
    (void)world;
    release_spares((varve_store *)attachment);
}

static const varve_attachment_kind kind = {detach, compact};

varve_store *varve_store_of(const varve_world *world) {
    return (varve_store *)varve_world_attachment(world, &kind);
}

varve_store *varve_store_open(varve_world *world) {
    varve_store *store = varve_store_of(world);
    varve_memory memory = {.allocator = world->storage.memory.allocator, .host = varve_world_host(world)};
    if (!store && (store = varve_allocate(&memory, 1, sizeof *store, purpose))) {
        store->world = world;
        store->memory = memory;
        store->used_bytes = memory.bytes;
        varve_world_attach(world, &store->attachment, &kind);
    }
    return store;
}
