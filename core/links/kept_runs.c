#include "core/links/kept_runs.h"

#include "storage/chunks.h"

enum {
    PAIR_COUNT = 4
};

typedef struct run_cache {
    varve_attachment attachment;
    uint32_t oldest; /* the pair that the next new one replaces */
    varve_kept_runs pairs[PAIR_COUNT];
} run_cache;

static bool is_current(const varve_kept_runs *kept, const varve_world *world) {
    return kept->structure == world->storage.head.structure && kept->links_version == world->links_version;
}

/* ---- Memory ---- */

static void release_runs(varve_memory *memory, varve_kept_runs *kept) {
    varve_release(memory, kept->items, kept->capacity, sizeof *kept->items);
    kept->items = NULL;
    kept->capacity = 0;
}

/* Makes room for the runs that were counted, if there is memory. */
static void make_room(varve_world *world, varve_kept_runs *kept) {
    if (kept->count <= kept->capacity) {
        return;
    }
    varve_memory quiet = varve_memory_quiet(&world->storage.memory);
    release_runs(&quiet, kept);
    (void)VARVE_RESERVE(&quiet, kept, kept->count + kept->count / 8, "propagation");
    world->storage.memory.bytes = quiet.bytes;
}

static void detach(varve_attachment *attachment, varve_world *world) {
    run_cache *cache = (run_cache *)attachment;
    for (size_t i = 0; i < PAIR_COUNT; i++) {
        release_runs(&world->storage.memory, &cache->pairs[i]);
    }
    varve_release(&world->storage.memory, cache, 1, sizeof *cache);
}

static void compact(varve_attachment *attachment, varve_world *world) {
    varve_world_remove_attachment(world, attachment);
    detach(attachment, world);
}

static void before_parallel(varve_attachment *attachment, varve_world *world) {
    run_cache *cache = (run_cache *)attachment;
    for (size_t i = 0; i < PAIR_COUNT; i++) {
        if (cache->pairs[i].state == VARVE_KEPT_WANTED && is_current(&cache->pairs[i], world)) {
            make_room(world, &cache->pairs[i]);
        }
    }
}

/* ---- Validating ---- */

static const void *inherited_by(const varve_world *world, varve_entity entity, varve_component global) {
    const void *value = NULL;
    while (!value && (entity = varve_parent(world, entity))) {
        value = varve_get(world, entity, global);
    }
    return value;
}

static bool is_run_right(const varve_world *world, const varve_kept_runs *kept,
                         const varve_propagation *run) {
    const size_t local_size = varve_type_of(&world->storage, kept->local)->desc.size;
    const size_t global_size = varve_type_of(&world->storage, kept->global)->desc.size;
    for (size_t i = 0; i < run->count; i++) {
        const char *global = (const char *)run->globals + i * global_size;
        const varve_entity entity = varve_chunks_owner(&world->storage, global);
        if (varve_get(world, entity, kept->global) != global ||
            varve_get(world, entity, kept->local) != (const char *)run->locals + i * local_size ||
            inherited_by(world, entity, kept->global) != run->parent_global) {
            return false;
        }
    }
    return true;
}

static bool are_runs_right(const varve_world *world, const varve_kept_runs *kept) {
    const varve_table_list *list = &world->storage.registry.items[kept->global.id].tables;
    size_t rows = 0;
    for (size_t i = 0; i < list->count; i++) {
        rows += varve_table_has(list->items[i], kept->local.id) ? list->items[i]->rows.count : 0;
    }
    for (size_t i = 0; i < kept->count; i++) {
        if (!is_run_right(world, kept, &kept->items[i])) {
            return false;
        }
        rows -= kept->items[i].count;
    }
    return rows == 0;
}

static varve_status validate(const varve_attachment *attachment, varve_world *world) {
    const run_cache *cache = (const run_cache *)attachment;
    for (const varve_kept_runs *kept = cache->pairs; kept < cache->pairs + PAIR_COUNT; kept++) {
        if (kept->state == VARVE_KEPT_READY && is_current(kept, world) && !are_runs_right(world, kept)) {
            return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISMATCH,
                              "the runs kept for propagation are corrupt: they disagree with the hierarchy");
        }
    }
    return VARVE_OK;
}

/* ---- Recording ---- */

static const varve_attachment_kind cache_kind = {
    .detach = detach, .compact = compact, .validate = validate, .before_parallel = before_parallel};

static void attach_cache(varve_world *world) {
    if (varve_world_attachment(world, &cache_kind)) {
        return;
    }
    varve_memory quiet = varve_memory_quiet(&world->storage.memory);
    run_cache *cache = varve_allocate(&quiet, 1, sizeof *cache, "propagation");
    world->storage.memory.bytes = quiet.bytes;
    if (cache) {
        varve_world_attach(world, &cache->attachment, &cache_kind);
    }
}

/* Takes a pair up as the world is now. */
static void start_counting(varve_kept_runs *kept, const varve_world *world) {
    kept->structure = world->storage.head.structure;
    kept->links_version = world->links_version;
    kept->state = VARVE_KEPT_COUNTING;
    kept->count = 0;
}

static varve_kept_runs *find_pair(run_cache *cache, varve_component local, varve_component global) {
    for (varve_kept_runs *kept = cache->pairs; kept < cache->pairs + PAIR_COUNT; kept++) {
        if (kept->local.id == local.id && kept->global.id == global.id) {
            return kept;
        }
    }
    return NULL;
}

varve_kept_runs *varve_kept_runs_begin(varve_world *world, varve_component local, varve_component global) {
    const bool may_allocate = !varve_world_host(world)->parallel;
    if (may_allocate) {
        attach_cache(world);
    }
    run_cache *cache = (run_cache *)varve_world_attachment(world, &cache_kind);
    if (!cache) {
        world->attach_later = may_allocate ? NULL : attach_cache;
        return NULL;
    }
    varve_kept_runs *kept = find_pair(cache, local, global);
    if (!kept || !is_current(kept, world)) {
        kept = kept ? kept : &cache->pairs[cache->oldest++ % PAIR_COUNT];
        kept->local = local;
        kept->global = global;
        start_counting(kept, world);
    } else if (kept->state != VARVE_KEPT_READY) {
        if (may_allocate) {
            make_room(world, kept);
        }
        kept->state = kept->count <= kept->capacity ? VARVE_KEPT_RECORDING : VARVE_KEPT_WANTED;
        kept->count = 0;
    }
    return kept;
}

void varve_kept_runs_add(varve_kept_runs *kept, const varve_propagation *runs, size_t count) {
    if (kept->state == VARVE_KEPT_RECORDING && kept->count + count <= kept->capacity) {
        memcpy(kept->items + kept->count, runs, count * sizeof *runs);
    }
    kept->count += count;
}

void varve_kept_runs_end(varve_kept_runs *kept) {
    if (kept->state == VARVE_KEPT_RECORDING) {
        kept->state = kept->count <= kept->capacity ? VARVE_KEPT_READY : VARVE_KEPT_WANTED;
    }
}
