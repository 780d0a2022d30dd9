/* varve_world_validate finds damage to dirty tracking, to cached hashes and to the index. */
#include "core/world/world.h"
#include "tests/support/bulky.h"
#include "tests/support/sample.h"

enum {
    COUNT = 200
};

static varve_entity entities[COUNT];

/* The caller destroys the snapshot. */
static varve_snapshot *save_and_hash(fixture *f) {
    populate(f, COUNT, entities);
    CHECK_OK(f->world, varve_resource_set(f->world, f->velocity, NULL));
    CHECK(varve_checksum(f->world, 0) != 0);
    return varve_snapshot_take(f->world, 0);
}

/* The world is valid with the word as it is, and not with the wrong one. */
static void check_needs(varve_world *world, uint64_t *word, uint64_t wrong, const char *text) {
    const uint64_t right = *word;
    CHECK(right != wrong);
    CHECK_VALID(world);
    *word = wrong;
    CHECK_FAILS(world, varve_world_validate(world), VARVE_ERR_MISMATCH, text);
    *word = right;
}

static void check_needs_masks(varve_world *world, varve_dirty_masks *masks, const char *snapshot_text) {
    check_needs(world, &masks->snapshot, 0, snapshot_text);
    check_needs(world, &masks->checksum, 0, "checksum");
}

static uint32_t chunk_number(const varve_world *world, varve_entity entity) {
    return varve_world_locate(world, entity) >> VARVE_ROW_BITS;
}

static const varve_chunk *chunk_of(const varve_world *world, varve_entity entity) {
    return &world->storage.head.chunks[chunk_number(world, entity)];
}

WORLD_TEST(dirty, a_lost_bit_of_a_column_or_a_resource_is_found) {
    varve_snapshot *snapshot = save_and_hash(f);
    write_number(f->world, entities[3], f->health, -1);
    ((Velocity *)varve_resource_mut(f->world, f->velocity))->x = 5;
    const varve_chunk *chunk = chunk_of(f->world, entities[3]);
    check_needs_masks(f->world, &chunk->stamps[varve_detail_column(chunk, f->health.id)->index].dirty,
                      "Health");
    check_needs_masks(f->world, &f->world->resources.items[f->velocity.id].dirty, "Velocity");
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(dirty, a_lost_bit_of_a_moved_row_a_record_or_a_link_is_found) {
    spawn_numbered(f->world, f->score, COUNT, NULL);
    varve_snapshot *snapshot = save_and_hash(f);
    const varve_entity first = varve_entity_at(f->world, 1);
    const varve_chunk *chunk = chunk_of(f->world, first);
    CHECK_OK(f->world, varve_destroy(f->world, first));
    spawn_number(f->world, f->score, -1); /* so that the table is as long as it was */
    CHECK_OK(f->world, varve_destroy(f->world, entities[50]));
    CHECK_OK(f->world, varve_set_parent(f->world, entities[0], entities[1]));
    check_needs(f->world, &chunk->stamps[0].dirty.snapshot, 0, "not dirty");
    check_needs_masks(f->world, &f->world->storage.index.pages[0].records_dirty, "not dirty");
    check_needs_masks(f->world, &f->world->storage.index.pages[0].links_dirty, "not dirty");
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(dirty, a_chunk_that_is_missing_from_the_dirty_set_is_found) {
    varve_snapshot *snapshot = save_and_hash(f);
    write_number(f->world, entities[3], f->health, -1);
    varve_dirty_collect(&f->world->storage);
    varve_dirty_word *word = &f->world->storage.dirty.chunks.words[chunk_number(f->world, entities[3]) / 64];
    check_needs(f->world, &word->readers[VARVE_FOR_SNAPSHOT], 0, "VARVE_FOR_SNAPSHOT");
    check_needs(f->world, &word->readers[VARVE_FOR_CHECKSUM], 0, "VARVE_FOR_CHECKSUM");
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(dirty, a_lost_range_is_found) {
    const varve_component blob = varve_register(f->world, &blob_desc);
    CHECK_OK(f->world, varve_resource_set(f->world, blob, NULL));
    varve_snapshot *snapshot = save_and_hash(f);
    *(uint8_t *)varve_resource_mut_range(f->world, blob, PAGE_BYTES, 1) = 1;
    varve_range_log *logs[] = {&f->world->storage.dirty.snapshot_ranges,
                               &f->world->storage.dirty.checksum_ranges};
    for (size_t i = 0; i < LENGTH(logs); i++) {
        CHECK_EQ(varve_range_log_count(logs[i]), 1);
        varve_atomic_store(&logs[i]->count, 0);
        CHECK_FAILS(f->world, varve_world_validate(f->world), VARVE_ERR_MISMATCH, "not marked dirty");
        varve_atomic_store(&logs[i]->count, 1);
    }
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(dirty, a_wrong_cached_hash_is_found) {
    varve_snapshot *snapshot = save_and_hash(f);
    varve_storage *storage = &f->world->storage;
    varve_table_hashes *table = &varve_table_of(chunk_of(f->world, entities[3]))->hashes;
    uint64_t *hashes[] = {&storage->hashes.tables,
                          &storage->hashes.links,
                          &storage->hashes.future,
                          &storage->hashes.resources,
                          &table->total,
                          table->block,
                          &storage->index.pages[0].links_hash,
                          &storage->index.pages[0].future_hash,
                          &f->world->resources.items[f->velocity.id].hash};
    for (size_t i = 0; i < LENGTH(hashes); i++) {
        check_context("hash %zu", i);
        check_needs(f->world, hashes[i], *hashes[i] + 1, "the checksum's cache");
    }
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(dirty, a_wrong_index_record_is_found) {
    const varve_entity dead = varve_create_at(f->world, 2 * COUNT);
    CHECK_OK(f->world, varve_destroy(f->world, dead));
    varve_snapshot *snapshot = save_and_hash(f);
    varve_record *live = varve_index_record(&f->world->storage.head, varve_slot(entities[3]));
    live->location ^= 1;
    CHECK_FAILS(f->world, varve_world_validate(f->world), VARVE_ERR_MISMATCH, "corrupt");
    live->location ^= 1;

    /* Only the snapshot and the checksum know what a free slot should issue next. */
    varve_record *vacant = varve_index_record(&f->world->storage.head, varve_slot(dead));
    vacant->generation--;
    CHECK_FAILS(f->world, varve_world_validate(f->world), VARVE_ERR_MISMATCH,
                "differs from its last snapshot");
    vacant->generation++;
    varve_snapshot_destroy(snapshot);
    vacant->generation--;
    CHECK_FAILS(f->world, varve_world_validate(f->world), VARVE_ERR_MISMATCH, "the checksum's cache");
    vacant->generation++;
}
