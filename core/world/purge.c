#include "core/world/purge.h"

#include "storage/rows.h"

/* ---- One entity ---- */

void varve_purge_sparse(varve_storage *storage, varve_entity entity, uint32_t spared) {
    for (size_t i = 0; i < storage->sparse_sets.count; i++) {
        varve_sparse_set *sparse = storage->sparse_sets.items[i];
        void *value = varve_sparse_set_find(sparse, entity);
        if (value) {
            varve_type_destroy(&storage->host, sparse->type, value, sparse->type->id != spared);
            varve_sparse_set_remove(storage, sparse, entity);
        }
    }
}

static void unlink_from_parent(varve_world *world, uint32_t slot) {
    if (varve_parent_slot(&world->storage.index, slot)) {
        varve_links_detach(&world->storage.index, slot);
        varve_world_relinked(world, slot);
    }
}

static void destroy_row(varve_storage *storage, varve_entity entity) {
    const uint32_t location = varve_detail_locate(&storage->head, entity);
    const varve_chunk *chunk = varve_chunk_at(storage, location);
    const varve_table *table = varve_table_of(chunk);
    for (uint32_t i = 1; table->owns && i < table->column_count; i++) {
        varve_type_destroy(&storage->host, table->types[i],
                           varve_detail_cell(chunk, &table->columns[i], varve_row_at(location)), 1);
    }
    varve_row_kill(storage, entity, location);
}

static varve_status destroy_subtree(varve_world *world, varve_entity entity) {
    const varve_index *index = &world->storage.index;
    const uint32_t root = varve_slot(entity);
    for (uint32_t slot = world->removals.list.count ? root : 0; slot;
         slot = varve_next_below(index, root, slot)) {
        if (!varve_removals_expect_death(world, varve_handle_at(index, slot))) {
            return VARVE_ERR_MEMORY;
        }
    }
    if (world->scene_hooks) {
        world->scene_hooks->subtree_dying(world, entity);
    }
    for (uint32_t slot = varve_first_leaf(index, root); slot;) {
        const varve_entity dying = varve_handle_at(index, slot);
        const uint32_t parent = varve_links_of(index, slot)->parent;
        varve_notify_death(world, dying);
        varve_removals_record_death(world, dying);
        unlink_from_parent(world, slot);
        varve_purge_sparse(&world->storage, dying, 0);
        destroy_row(&world->storage, dying);
        slot = slot == root ? 0 : varve_first_leaf(index, parent);
    }
    return VARVE_OK;
}

static VARVE_NEVER_INLINE varve_status destroy_general(varve_world *world, varve_entity entity) {
    varve_status status = varve_world_begin(world, "destroy an entity");
    if (status != VARVE_OK || (status = varve_world_check_entity(world, entity)) != VARVE_OK) {
        return status;
    }
    return varve_world_end(world, destroy_subtree(world, entity));
}

varve_status varve_destroy(varve_world *world, varve_entity entity) {
    if (VARVE_UNLIKELY(!world || varve_host_is_busy(varve_world_host(world)) ||
                       varve_world_is_watched(world) || world->storage.head.sparse_type_count)) {
        return destroy_general(world, entity);
    }
    varve_storage *storage = &world->storage;
    const uint32_t location = varve_world_locate(world, entity);
    if (VARVE_UNLIKELY(!varve_is_live(location) || varve_table_at(storage, location)->owns ||
                       varve_is_linked(&storage->index, varve_slot(entity)))) {
        return destroy_general(world, entity);
    }
    varve_row_kill(storage, entity, location);
    return VARVE_OK;
}

/* ---- Whole tables ---- */

static bool needs_list(const varve_world *world, const varve_purge *purge) {
    const varve_storage *storage = &world->storage;
    return varve_world_is_watched(world) ||
           (!purge->everything &&
            (storage->sparse_sets.count > 0 || storage->index.link_pool.block_count > 0));
}

typedef struct lister {
    varve_world *world;
    varve_purge *purge;
    size_t capacity;
    uint64_t *listed; /* a bit per slot */
} lister;

static bool is_listed(const lister *list, uint32_t slot) {
    return list->listed[slot / 64] >> slot % 64 & 1;
}

static bool append(lister *list, uint32_t slot) {
    varve_purge *purge = list->purge;
    if (purge->listed_count == list->capacity) {
        varve_entity *longer = varve_world_scratch(list->world, list->capacity *= 2, sizeof *longer);
        if (!longer) {
            return false;
        }
        purge->listed = memcpy(longer, purge->listed, purge->listed_count * sizeof *longer);
    }
    const varve_entity entity = varve_handle_at(&list->world->storage.index, slot);
    list->listed[slot / 64] |= (uint64_t)1 << slot % 64;
    purge->listed[purge->listed_count++] = entity;
    return varve_removals_expect_death(list->world, entity);
}

/* Lists a subtree, children first, stepping over the parts of it that are listed already. */
static bool list_subtree(lister *list, uint32_t root) {
    const varve_index *index = &list->world->storage.index;
    bool descending = true;
    for (uint32_t slot = root;;) {
        const varve_links *links = varve_links_of(index, slot);
        if (!is_listed(list, slot)) {
            if (descending && links->first_child) {
                slot = links->first_child;
                continue;
            }
            if (!append(list, slot)) {
                return false;
            }
        }
        if (slot == root) {
            return true;
        }
        descending = links->next != 0;
        slot = descending ? links->next : links->parent;
    }
}

static bool list_entities(varve_world *world, varve_purge *purge) {
    const size_t words = (size_t)world->storage.head.page_count * (VARVE_PAGE_SLOTS / 64);
    lister list = {world, purge, purge->sparse ? purge->sparse->count : 0,
                   varve_world_scratch(world, words, sizeof(uint64_t))};
    for (size_t i = 0; i < purge->table_count; i++) {
        list.capacity += purge->tables[i]->rows.count;
    }
    bool listed =
        list.listed && (purge->listed = varve_world_scratch(world, list.capacity, sizeof *purge->listed));
    if (listed) {
        memset(list.listed, 0, words * sizeof *list.listed);
    }
    for (size_t i = 0; i < purge->table_count; i++) {
        for (uint32_t row = 0; listed && row < purge->tables[i]->rows.count; row++) {
            listed = list_subtree(&list, varve_slot(varve_table_entity(purge->tables[i], row)));
        }
    }
    for (size_t i = 0; listed && purge->sparse && i < purge->sparse->count; i++) {
        listed = list_subtree(&list, varve_slot(*varve_sparse_set_entity(purge->sparse, i)));
    }
    return listed;
}

varve_status varve_purge_prepare(varve_world *world, varve_purge *purge, const varve_table_list *tables) {
    purge->tables = varve_world_filled_tables(world, tables, &purge->table_count);
    return purge->tables && (!needs_list(world, purge) || list_entities(world, purge)) ? VARVE_OK
                                                                                       : VARVE_ERR_MEMORY;
}

bool varve_purge_prepare_subtree(varve_world *world, varve_purge *purge, varve_entity entity) {
    const varve_index *index = &world->storage.index;
    const uint32_t root = varve_slot(entity), first = varve_first_leaf(index, root);
    size_t count = 0;
    for (uint32_t slot = first; slot; slot = varve_next_leaf_first(index, root, slot)) {
        count++;
    }
    bool reserved = (purge->listed = varve_world_scratch(world, count, sizeof *purge->listed));
    for (uint32_t slot = first; reserved && slot; slot = varve_next_leaf_first(index, root, slot)) {
        purge->listed[purge->listed_count++] = varve_handle_at(index, slot);
        reserved = varve_removals_expect_death(world, varve_handle_at(index, slot));
    }
    return reserved;
}

void varve_purge_announce(varve_world *world, const varve_purge *purge) {
    for (unsigned round = 0; world->scene_hooks && round < VARVE_DEATH_ROUNDS; round++) {
        for (size_t i = 0; i < purge->listed_count; i++) {
            world->scene_hooks->dying(world, purge->listed[i], round);
        }
    }
    for (size_t i = 0; i < purge->listed_count; i++) {
        varve_notify_death(world, purge->listed[i]);
    }
}

static void mark_tables(const varve_purge *purge, bool doomed) {
    for (size_t i = 0; i < purge->table_count; i++) {
        purge->tables[i]->doomed = doomed;
    }
}

void varve_purge_commit(varve_world *world, const varve_purge *purge) {
    varve_storage *storage = &world->storage;
    mark_tables(purge, true);
    for (size_t i = 0; i < purge->listed_count; i++) {
        const varve_entity entity = purge->listed[i];
        varve_removals_record_death(world, entity);
        if (!purge->everything) {
            unlink_from_parent(world, varve_slot(entity));
            varve_purge_sparse(storage, entity, purge->spared);
            if (!varve_table_at(storage, varve_world_locate(world, entity))->doomed) {
                destroy_row(storage, entity);
            }
        }
    }
    mark_tables(purge, false);

    for (size_t i = 0; purge->everything && i < storage->sparse_sets.count; i++) {
        varve_sparse_set_clear(storage, storage->sparse_sets.items[i]);
    }
    for (size_t i = 0; i < purge->table_count; i++) {
        varve_table_destroy_values(storage, purge->tables[i], purge->spared);
    }
    for (size_t i = 0; i < purge->table_count; i++) {
        if (!purge->everything) {
            varve_table_free_slots(storage, purge->tables[i]);
        }
        if (purge->keeps_chunks) {
            varve_table_stamp_removed(storage, purge->tables[i]);
            varve_table_rewind(storage, purge->tables[i]);
        } else {
            varve_table_empty(storage, purge->tables[i]);
        }
    }
    if (purge->everything) {
        varve_index_clear(&storage->index);
    }
}
