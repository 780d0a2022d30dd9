/* The checksum's cache of values that have long arrays: a hash for each page. It is kept by type and slot, so
 * it stays good when a row moves. Without the memory for an entry, a value is hashed whole. */
#include "serialize/snapshot/checksum.h"

typedef struct entry {
    varve_component component;
    varve_entity entity;
    varve_tick tick; /* it has every write up to here */
    uint64_t digest;
    size_t word_count;
    uint64_t words[];
} entry;

typedef struct cache {
    varve_attachment attachment;
    varve_map entries;
    size_t swept_count; /* of entries, after those of values that had gone were last removed */
} cache;

static uint64_t key_of(uint32_t id, varve_entity entity) {
    return varve_handle(varve_slot(entity), id);
}

static void remove_entry(varve_world *world, cache *values, entry *old) {
    varve_map_remove(&values->entries, key_of(old->component.id, old->entity), old);
    varve_release(&world->storage.memory, old, 1, sizeof *old + old->word_count * sizeof *old->words);
}

static void sweep(varve_world *world, cache *values, bool removes_all) {
    size_t cursor = 0;
    for (const varve_map_entry *pair;
         (pair = varve_hash_table_seek(&values->entries, sizeof *pair, &cursor));) {
        entry *old = pair->value;
        if (removes_all || !(old->entity ? varve_has(world, old->entity, old->component)
                                         : varve_resource(world, old->component) != NULL)) {
            remove_entry(world, values, old);
        } else {
            varve_hash_table_step(&values->entries, &cursor);
        }
    }
    values->swept_count = values->entries.count;
}

static void remove_all(varve_world *world, cache *values) {
    while (values && values->entries.count > 0) {
        sweep(world, values, true);
    }
}

static void detach(varve_attachment *attachment, varve_world *world) {
    cache *values = (cache *)attachment;
    remove_all(world, values);
    varve_map_discard(&world->storage.memory, &values->entries);
    varve_release(&world->storage.memory, values, 1, sizeof *values);
}

static void compact(varve_attachment *attachment, varve_world *world) {
    sweep(world, (cache *)attachment, false);
    if (((cache *)attachment)->entries.count == 0) {
        varve_world_remove_attachment(world, attachment);
        detach(attachment, world);
    }
}

/* A reload may leave a type out of checksums for a time, and its entries would miss the writes in between. */
static void before_retype(varve_attachment *attachment, varve_world *world) {
    remove_all(world, (cache *)attachment);
}

static const varve_attachment_kind kind = {
    .detach = detach, .compact = compact, .before_retype = before_retype};

void varve_forget_value_hashes(varve_world *world) {
    remove_all(world, (cache *)varve_world_attachment(world, &kind));
}

bool varve_has_value_hashes(const varve_world *world) {
    return varve_world_attachment(world, &kind) != NULL;
}

/* NULL, with nothing reported, if there is no memory. */
static entry *add_entry(varve_world *world, cache *values, uint32_t id, varve_entity entity,
                        size_t word_count) {
    if (values && values->entries.count > 2 * values->swept_count + 16) {
        sweep(world, values, false);
    }
    varve_memory quiet = varve_memory_quiet(&world->storage.memory);
    if (!values && (values = varve_allocate(&quiet, 1, sizeof *values, "a checksum"))) {
        varve_world_attach(world, &values->attachment, &kind);
    }
    entry *added =
        values && varve_map_reserve(&quiet, &values->entries, 1, "a checksum")
            ? varve_allocate(&quiet, 1, sizeof *added + word_count * sizeof *added->words, "a checksum")
            : NULL;
    world->storage.memory.bytes = quiet.bytes;
    if (added) {
        *added = (entry){.component = {id}, .entity = entity, .word_count = word_count};
        varve_map_insert(&values->entries, key_of(id, entity), added);
    }
    return added;
}

uint64_t varve_cached_value_digest(varve_world *world, const varve_type *type, varve_entity entity,
                                   const char *value, varve_tick tick, varve_ranges written) {
    uint64_t digest;
    if (varve_short_value_digest(type, value, &digest)) {
        return digest;
    }
    const size_t word_count = varve_value_cache_words(type, value);
    if (word_count == 0) {
        return varve_value_digest(type, value, NULL, VARVE_WHOLE_VALUE);
    }
    cache *values = (cache *)varve_world_attachment(world, &kind);
    entry *known = values ? varve_map_next(&values->entries, key_of(type->id, entity), &(size_t){0}) : NULL;
    if (known && (known->entity != entity || known->word_count != word_count)) {
        remove_entry(world, values, known);
        known = NULL;
    }
    if (!known) {
        written = VARVE_WHOLE_VALUE;
        if (!(known = add_entry(world, values, type->id, entity, word_count))) {
            return varve_value_digest(type, value, NULL, written);
        }
    }
    if (known->tick < tick) {
        known->digest = varve_value_digest(type, value, known->words, written);
        known->tick = tick;
    }
    return known->digest;
}
