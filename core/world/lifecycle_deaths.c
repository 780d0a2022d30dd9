/* Entities that die together: a subtree, a selection or whole tables. lifecycle.c has the steps for each. */
#include "core/world/lifecycle.h"
#include "storage/rows.h"

/* ---- Collecting ---- */

static bool append(varve_world *world, varve_deaths *deaths, varve_entity entity) {
    if (!VARVE_ARENA_RESERVE_ONE(&world->storage.memory, &world->scratch, &deaths->entities)) {
        return false;
    }
    if (deaths->is_listed) {
        deaths->is_listed[varve_slot(entity) / 64] |= (uint64_t)1 << varve_slot(entity) % 64;
    }
    deaths->entities.items[deaths->entities.count++] = entity;
    return varve_removals_expect_death(world, entity);
}

/* Lists a subtree, children first, stepping over the parts of it that are listed already. */
static bool append_subtree(varve_world *world, varve_deaths *deaths, uint32_t root) {
    const varve_index *index = &world->storage.index;
    bool descending = true;
    for (uint32_t slot = root;;) {
        const varve_links *links = varve_links_of(index, slot);
        if (!deaths->is_listed || !(deaths->is_listed[slot / 64] >> slot % 64 & 1)) {
            if (descending && links->first_child) {
                slot = links->first_child;
                continue;
            }
            if (!append(world, deaths, varve_handle_at(index, slot))) {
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

bool varve_deaths_add_subtree(varve_world *world, varve_deaths *deaths, varve_entity root) {
    assert(deaths->is_listed && varve_is_alive(world, root));
    return append_subtree(world, deaths, varve_slot(root));
}

/* Ends a collection, which has succeeded so far if `listed`. */
static varve_status cascade(varve_world *world, varve_deaths *deaths, bool listed) {
    const varve_reference_hooks *hooks = deaths->everything ? NULL : varve_reference_hooks_of(world);
    if (!listed) {
        return VARVE_ERR_MEMORY;
    }
    return hooks ? hooks->collect(world, deaths) : VARVE_OK;
}

/* Prepares to list `count` subtrees, which may lie inside one another. */
static bool open_list(varve_world *world, varve_deaths *deaths, size_t count) {
    assert(deaths->entities.count == 0);
    const size_t words = (size_t)world->storage.head.page_count * (VARVE_PAGE_SLOTS / 64);
    if (!(deaths->is_listed = varve_world_scratch(world, words, sizeof *deaths->is_listed)) ||
        !(deaths->entities.items = varve_world_scratch(world, count, sizeof *deaths->entities.items))) {
        return false;
    }
    deaths->entities.capacity = count;
    memset(deaths->is_listed, 0, words * sizeof *deaths->is_listed);
    return true;
}

static bool append_subtrees(varve_world *world, varve_deaths *deaths, const varve_entity *roots,
                            size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!append_subtree(world, deaths, varve_slot(roots[i]))) {
            return false;
        }
    }
    return true;
}

static bool append_selected(varve_world *world, varve_deaths *deaths, const varve_selection *selection,
                            const varve_table *table) {
    for (uint32_t ordinal = 0; ordinal < varve_table_filled_chunks(table); ordinal++) {
        const varve_entity *entities = varve_table_entities(table, ordinal);
        const uint32_t count = varve_table_chunk_rows(table, ordinal);
        for (uint32_t first = 0, end = count;
             first < count && varve_selection_narrow(selection, table, ordinal, &first, &end);
             first = end, end = count) {
            if (!append_subtrees(world, deaths, entities + first, end - first)) {
                return false;
            }
        }
    }
    return true;
}

/* Whether any death in a table has a consequence that depends on its slot. */
static bool rows_have_extras(varve_world *world, const varve_deaths *deaths, const varve_table *table) {
    const varve_storage *storage = &world->storage;
    const bool may_have = varve_links_may_exist(&storage->index) || varve_sparse_values_may_exist(storage);
    for (uint32_t ordinal = 0; ordinal < varve_table_filled_chunks(table); ordinal++) {
        const varve_entity *entities = varve_table_entities(table, ordinal);
        const uint32_t count = varve_table_chunk_rows(table, ordinal);
        for (uint32_t row = 0; may_have && row < count; row++) {
            if (varve_slot_has_extras(storage, varve_slot(entities[row]))) {
                return true;
            }
        }
        if (!deaths->everything && varve_deaths_may_clean_up(world, entities, count)) {
            return true;
        }
    }
    return false;
}

/* Whether any death in the tables that die whole has a consequence outside its row. */
static bool needs_list(varve_world *world, const varve_deaths *deaths) {
    if (deaths->everything && !varve_world_is_watched(world)) {
        return false; /* all links and sparse sets are cleared at once */
    }
    for (size_t i = 0; i < deaths->table_count; i++) {
        if (varve_death_is_watched(world, deaths->tables[i]) ||
            rows_have_extras(world, deaths, deaths->tables[i])) {
            return true;
        }
    }
    return false;
}

varve_status varve_deaths_collect_exactly(varve_world *world, varve_deaths *deaths, varve_entity entity) {
    assert(varve_is_alive(world, entity));
    return append(world, deaths, entity) ? VARVE_OK : VARVE_ERR_MEMORY;
}

varve_status varve_deaths_collect_subtree(varve_world *world, varve_deaths *deaths, varve_entity root) {
    assert(varve_is_alive(world, root) && deaths->entities.count == 0);
    return cascade(world, deaths, append_subtree(world, deaths, varve_slot(root)));
}

varve_status varve_deaths_collect_selection(varve_world *world, varve_deaths *deaths,
                                            varve_selection selection) {
    assert(!deaths->tables && (!deaths->everything || selection.tables == &world->storage.tables));
    if (!(deaths->tables = varve_world_scratch(world, selection.tables->count, sizeof *deaths->tables))) {
        return VARVE_ERR_MEMORY;
    }
    varve_table *const *tables = varve_table_list_read(selection.tables);
    size_t total = 0;
    bool takes_part = false; /* of some table, whose selected rows then have to die one by one */
    for (size_t i = 0; i < selection.tables->count; i++) {
        const uint32_t count = varve_selection_count_in(&selection, tables[i]);
        total += count;
        if (count > 0 && count == tables[i]->rows.count) {
            deaths->tables[deaths->table_count++] = tables[i];
        } else if (count > 0) {
            takes_part = true;
        }
    }
    if (!takes_part && !needs_list(world, deaths)) {
        return VARVE_OK;
    }
    bool listed = open_list(world, deaths, total);
    for (size_t i = 0; listed && i < selection.tables->count; i++) {
        listed = append_selected(world, deaths, &selection, tables[i]);
    }
    return cascade(world, deaths, listed);
}

varve_status varve_deaths_collect_holders(varve_world *world, varve_deaths *deaths,
                                          varve_component component) {
    const varve_storage *storage = &world->storage;
    assert(varve_type_of(storage, component));
    const varve_sparse_set *sparse = varve_sparse_set_of(storage, component);
    if (!sparse) {
        return varve_deaths_collect_selection(
            world, deaths, varve_select_tables(&storage->registry.items[component.id].tables));
    }
    bool listed = open_list(world, deaths, varve_storage_count(storage, component));
    if (!varve_type_is_local(sparse->type)) {
        for (uint32_t slot = 0; listed && (slot = varve_sparse_next_slot(sparse, slot));) {
            listed = append_subtree(world, deaths, slot);
        }
        return cascade(world, deaths, listed);
    }
    for (size_t i = 0; listed && i < varve_sparse_set_slice_count(sparse); i++) {
        const varve_slice slice = varve_sparse_set_slice(sparse, i);
        listed = append_subtrees(world, deaths, slice.entities, slice.count);
    }
    return cascade(world, deaths, listed);
}

/* ---- Announcing and releasing ---- */

void varve_deaths_announce(varve_world *world, const varve_deaths *deaths) {
    for (unsigned round = 0; world->scene_hooks && round < VARVE_DEATH_ROUNDS; round++) {
        for (size_t i = 0; i < deaths->entities.count; i++) {
            world->scene_hooks->dying(world, deaths->entities.items[i], round);
        }
    }
    for (size_t i = 0; i < deaths->entities.count; i++) {
        varve_death_announce(world, deaths->entities.items[i]);
    }
    /* Observers hear of this too and may read the dying, so it comes before a caller takes `spared`. */
    if (deaths->cleanup) {
        varve_reference_hooks_of(world)->commit(world, deaths);
    }
}

static void mark_tables(const varve_deaths *deaths, bool doomed) {
    for (size_t i = 0; i < deaths->table_count; i++) {
        deaths->tables[i]->doomed = doomed;
    }
}

/* All values go before any row, so that a destroy hook which looks at these tables finds them whole. */
static void release_tables(varve_storage *storage, const varve_deaths *deaths) {
    for (size_t i = 0; i < deaths->table_count; i++) {
        varve_table_destroy_values(storage, deaths->tables[i], deaths->spared);
    }
    for (size_t i = 0; i < deaths->table_count; i++) {
        if (!deaths->everything) {
            varve_table_free_slots(storage, deaths->tables[i]);
        }
        if (deaths->keeps_chunks) {
            varve_table_stamp_removed(storage, deaths->tables[i]);
            varve_table_rewind(storage, deaths->tables[i]);
        } else {
            varve_table_empty(storage, deaths->tables[i]);
        }
    }
}

void varve_deaths_release(varve_world *world, const varve_deaths *deaths) {
    varve_storage *storage = &world->storage;
    if (deaths->everything) {
        for (size_t i = 0; i < deaths->entities.count; i++) {
            varve_removals_record_death(world, deaths->entities.items[i]);
        }
        varve_storage_clear_sparse(storage);
        release_tables(storage, deaths);
        varve_index_clear(&storage->index);
        return;
    }
    mark_tables(deaths, true);
    for (size_t i = 0; i < deaths->entities.count; i++) {
        varve_death_release(world, deaths->entities.items[i], deaths->spared);
    }
    mark_tables(deaths, false);
    release_tables(storage, deaths);
}

varve_status varve_subtree_destroy_as_list(varve_world *world, varve_entity root) {
    varve_deaths deaths = {0};
    const varve_status status = varve_deaths_collect_subtree(world, &deaths, root);
    if (status == VARVE_OK) {
        varve_deaths_announce(world, &deaths);
        varve_deaths_release(world, &deaths);
    }
    return status;
}

varve_status varve_subtree_destroy(varve_world *world, varve_entity root) {
    assert(varve_is_alive(world, root));
    const varve_index *index = &world->storage.index;
    const uint32_t top = varve_slot(root);
    for (uint32_t slot = world->storage.references ? top : 0; slot;
         slot = varve_next_below(index, top, slot)) {
        if (varve_deaths_may_clean_up(world, &(varve_entity){varve_handle_at(index, slot)}, 1)) {
            return varve_subtree_destroy_as_list(world, root);
        }
    }
    for (uint32_t slot = varve_removals_have_readers(&world->removals) ? top : 0; slot;
         slot = varve_next_below(index, top, slot)) {
        if (!varve_removals_expect_death(world, varve_handle_at(index, slot))) {
            return VARVE_ERR_MEMORY;
        }
    }
    if (world->scene_hooks) {
        world->scene_hooks->subtree_dying(world, root);
    }
    for (uint32_t slot = varve_first_leaf(index, top); slot;) {
        const varve_entity entity = varve_handle_at(index, slot);
        slot = varve_next_leaf_first(index, top, slot);
        if (world->observers.list.count > 0) {
            varve_death_announce(world, entity);
        }
        varve_death_release(world, entity, 0);
    }
    return VARVE_OK;
}
