#include "serialize/snapshot/restore.h"

#include "serialize/timeline/play_restore.h"
#include "storage/rows.h"

bool varve_restore_next_run(varve_restore_runs *runs) {
    const varve_table *table = runs->table;
    for (;;) {
        const uint32_t ordinal = runs->next_ordinal - 1;
        if (runs->pages &&
            varve_take_page_run(&runs->pages, table->page_shift,
                                varve_rows_in_chunk(runs->count, table->full_capacity, ordinal), &runs->first,
                                &runs->end)) {
            runs->first += ordinal * table->full_capacity;
            runs->end += ordinal * table->full_capacity;
            return true;
        }
        if (varve_rows_in_chunk(runs->count, table->full_capacity, runs->next_ordinal) == 0) {
            return false;
        }
        runs->pages = varve_restore_pages(runs->restore, table, runs->next_ordinal++, runs->column);
    }
}

/* ---- Matching types ---- */

/* The world's type for a saved one, which has been checked. */
static varve_type *type_here(const varve_restore *restore, const varve_type *saved) {
    varve_type *type = varve_type_of(&restore->world->storage, (varve_component){saved->id});
    return type == saved ? type : varve_storage_lookup(&restore->world->storage, saved->desc.name);
}

static varve_status check_type(varve_restore *restore, const varve_type *saved) {
    const varve_type *type = type_here(restore, saved);
    if (type == saved) {
        return VARVE_OK;
    }
    restore->is_foreign = true;
    if (!type) {
        return VARVE_FAIL(varve_world_host(restore->world), VARVE_ERR_MISMATCH,
                          "the snapshot has component '%s', which is not registered in this world",
                          saved->desc.name);
    }
    return varve_type_match(varve_world_host(restore->world), type, saved, VARVE_LOCAL);
}

static varve_status check_snapshot(varve_restore *restore) {
    const varve_snapshot *snapshot = restore->snapshot;
    const uint32_t max_slot = restore->world->storage.index.max_slot;
    varve_status status = VARVE_OK;
    for (uint32_t i = 0; i < snapshot->image_count; i++) {
        for (uint32_t column = 1; status == VARVE_OK && column < snapshot->images[i]->column_count;
             column++) {
            status = check_type(restore, snapshot->images[i]->types[column]);
        }
    }
    for (uint32_t i = 0; status == VARVE_OK && i < snapshot->resource_count; i++) {
        status = check_type(restore, snapshot->resources[i].type);
    }
    if (status == VARVE_OK && restore->is_foreign && varve_snapshot_next_entity(snapshot, max_slot)) {
        return VARVE_FAIL(varve_world_host(restore->world), VARVE_ERR_LIMIT,
                          "the snapshot has an entity past this world's slot limit (max_slot) of %" PRIu32,
                          max_slot);
    }
    return status;
}

/* ---- Planning ---- */

static varve_status find_table(const varve_restore *restore, const varve_image *image, varve_table **table) {
    if ((*table = varve_image_table(image, &restore->world->storage))) {
        return VARVE_OK;
    }
    varve_component *components =
        varve_world_scratch(restore->world, image->column_count, sizeof *components);
    for (uint32_t column = 1; components && column < image->column_count; column++) {
        components[column - 1].id = type_here(restore, image->types[column])->id;
    }
    return components ? varve_world_table(restore->world, components, image->column_count - 1, table)
                      : VARVE_ERR_MEMORY;
}

/* A job for each image, and for each other table that has rows. */
static varve_status plan_tables(varve_restore *restore) {
    varve_storage *storage = &restore->world->storage;
    const varve_snapshot *snapshot = restore->snapshot;
    if (!(restore->jobs = varve_world_scratch(restore->world, snapshot->image_count + storage->tables.count,
                                              sizeof *restore->jobs))) {
        return VARVE_ERR_MEMORY;
    }
    varve_storage_forget_sightings(storage);
    for (uint32_t i = 0; i < snapshot->image_count; i++) {
        const varve_image *image = snapshot->images[i];
        varve_table *table;
        varve_status status = find_table(restore, image, &table);
        if (status != VARVE_OK ||
            (image->count > table->rows.count &&
             (status = varve_table_reserve(storage, table, image->count - table->rows.count)) != VARVE_OK)) {
            return status;
        }
        table->seen = storage->sighting;
        restore->jobs[restore->job_count++] = (varve_restore_job){table, image, image->count};
    }
    varve_table *const *tables = varve_table_list_read(&storage->tables);
    for (size_t i = 0; i < storage->tables.count; i++) {
        if (tables[i]->seen != storage->sighting && tables[i]->rows.count > 0) {
            restore->jobs[restore->job_count++] = (varve_restore_job){tables[i], NULL, 0};
        }
    }
    return VARVE_OK;
}

static bool reserve_index(const varve_restore *restore) {
    varve_storage *storage = &restore->world->storage;
    const varve_snapshot *snapshot = restore->snapshot;
    bool reserved = varve_index_extend(&storage->contents, &storage->index, snapshot->page_count) &&
                    (restore->is_foreign || varve_directory_reserve(storage, snapshot->chunk_count));
    for (uint32_t number = 0; reserved && number < snapshot->page_count; number++) {
        const varve_saved_page *saved = &snapshot->pages[number];
        reserved = (!saved->records || storage->index.pages[number].taken ||
                    varve_index_open_records(&storage->contents, &storage->index, number)) &&
                   (!saved->links || varve_index_open_links(&storage->contents, &storage->index, number));
    }
    return reserved;
}

static bool plan_resources(varve_restore *restore) {
    varve_world *world = restore->world;
    const varve_snapshot *snapshot = restore->snapshot;
    if (!(restore->resources = varve_world_scratch(world, snapshot->resource_count + world->resources.count,
                                                   sizeof *restore->resources))) {
        return false;
    }
    varve_storage_forget_sightings(&world->storage);
    for (uint32_t i = 0; i < snapshot->resource_count; i++) {
        varve_restore_resource resource = {type_here(restore, snapshot->resources[i].type),
                                           snapshot->resources[i].block, NULL};
        const uint32_t id = resource.type->id;
        varve_storage_first_sight(&world->storage, id);
        if (!varve_resource(world, (varve_component){id}) &&
            !(resource.block = varve_resource_allocate(world, resource.type))) {
            return false;
        }
        if (resource.block || restore->is_foreign || world->resources.items[id].dirt.unsaved) {
            restore->resources[restore->resource_count++] = resource;
        }
    }
    for (uint32_t id = 0; id < world->resources.count; id++) {
        const varve_type *type = world->storage.registry.items[id].type;
        if (world->resources.items[id].value && !varve_type_is_local(type) &&
            !varve_storage_was_seen(&world->storage, id)) {
            restore->resources[restore->resource_count++] = (varve_restore_resource){.type = type};
        }
    }
    return true;
}

static void drop_values(varve_restore *restore) {
    varve_restore_drop_copies(restore);
    for (; restore->resource_count > 0; restore->resource_count--) {
        const varve_restore_resource *resource = &restore->resources[restore->resource_count - 1];
        varve_resource_release(restore->world, resource->type, resource->block);
    }
}

static bool plan_values(varve_restore *restore) {
    if (plan_resources(restore) && varve_restore_copy_owned(restore)) {
        return true;
    }
    drop_values(restore);
    return false;
}

/* Plans again, so as to revert what observers wrote. A failure keeps the first plan. */
static bool replan_values(varve_restore *restore) {
    varve_restore first = *restore;
    restore->copies = NULL;
    restore->resource_count = 0;
    if (!plan_values(restore)) {
        *restore = first;
        return false;
    }
    drop_values(&first);
    return true;
}

/* ---- The call ---- */

static varve_status restore_world(varve_restore *restore, varve_store *store, uint32_t flags) {
    varve_status status = check_snapshot(restore);
    if (status != VARVE_OK || (status = plan_tables(restore)) != VARVE_OK) {
        return status;
    }
    if (!reserve_index(restore)) {
        return VARVE_ERR_MEMORY;
    }
    if (store) {
        varve_store_rebase(store, restore->is_foreign ? NULL : (varve_snapshot *)restore->snapshot);
    }
    if (!varve_restore_find_effects(restore) || !plan_values(restore)) {
        return VARVE_ERR_MEMORY;
    }
    if (restore->notifies && restore->departures && !varve_restore_watch_masks(restore)) {
        drop_values(restore);
        return VARVE_ERR_MEMORY;
    }
    /* Once observers have heard that something goes, it must. */
    varve_restore_announce(restore, restore->departures);
    if (varve_restore_find_late_writes(restore) && !replan_values(restore)) {
        status = VARVE_FAIL(varve_world_host(restore->world), VARVE_ERR_PARTIAL,
                            "the world is restored, but for what observers wrote meanwhile: %s",
                            varve_last_error(restore->world)->message);
        varve_restore_commit_around_late_writes(restore);
    } else {
        varve_restore_commit(restore);
    }
    if (flags & VARVE_RESTORE_RETIRE) {
        varve_index_retire_issued(&restore->world->storage.index);
    }
    if (restore->world->follower) {
        restore->world->follower->restored(restore->world);
    }
    varve_restore_announce(restore, restore->arrivals);
    return status;
}

varve_status varve_snapshot_restore(varve_world *world, const varve_snapshot *snapshot, uint32_t flags) {
    varve_status status = varve_world_begin(world, "restore a snapshot");
    if (status != VARVE_OK ||
        (status = varve_world_check_flags(world, flags, VARVE_RESTORE_RETIRE | VARVE_RESTORE_NOTIFY,
                                          "restoring a snapshot")) != VARVE_OK) {
        return status;
    }
    if (!snapshot) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "the snapshot to restore is NULL");
    }
    if ((flags & VARVE_RESTORE_NOTIFY) && world->follower && !world->follower->is_held) {
        varve_hold(&snapshot->holds);
        status = varve_restore_with_hooks(world, snapshot, flags);
        varve_let_go(&snapshot->holds);
        return status;
    }
    varve_store *store = varve_store_of(world);
    varve_restore restore = {.world = world,
                             .snapshot = snapshot,
                             .is_foreign = snapshot->store != store,
                             .streams = snapshot->stats.data_bytes >= VARVE_STREAMING_BYTES,
                             .notifies = (flags & VARVE_RESTORE_NOTIFY) && world->observers.list.count > 0};
    if (store) {
        store->is_in_use = true;
    }
    varve_hold(&snapshot->holds);
    status = restore_world(&restore, store, flags);
    varve_let_go(&snapshot->holds);
    if (store) {
        store->is_in_use = false;
    }
    return varve_world_end(world, status);
}
