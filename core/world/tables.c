#include "core/world/tables.h"

#include "core/world/group.h"
#include "core/world/inherited_types.h"
#include "storage/settings.h"

varve_status varve_world_table(varve_world *world, const varve_component *components, size_t count,
                               varve_table **table) {
    varve_storage *storage = &world->storage;
    for (size_t i = 0; i < count; i++) {
        assert(varve_type_of(storage, components[i]) && !varve_sparse_set_of(storage, components[i]));
    }
    if ((*table = varve_table_find(storage, components, count))) {
        return VARVE_OK;
    }
    varve_status status = varve_table_create(storage, components, count, table);
    if (status != VARVE_OK) {
        return status;
    }
    status = varve_group_check_table(&storage->host, *table);
    if (status != VARVE_OK || !varve_query_cache_admit(&world->queries, *table)) {
        varve_table_discard(storage, *table);
        return status != VARVE_OK ? status : VARVE_ERR_MEMORY;
    }
    varve_table_link(storage, *table);
    varve_reclaim_note_table(&world->reclaim, *table);
    return VARVE_OK;
}

varve_status varve_world_neighbour(varve_world *world, varve_table *table, varve_component component,
                                   varve_table **neighbour) {
    const bool adds = !varve_table_has(table, component.id);
    if ((*neighbour = varve_table_edge(&world->storage, table, component.id, adds))) {
        return VARVE_OK;
    }
    varve_component *components = varve_world_scratch(world, table->column_count, sizeof *components);
    if (!components) {
        return VARVE_ERR_MEMORY;
    }
    size_t count = 0;
    for (uint32_t i = 1; i < table->column_count; i++) {
        if (table->columns[i].id != component.id) {
            components[count++].id = table->columns[i].id;
        }
    }
    if (adds) {
        components[count++] = component;
    }
    return varve_world_table(world, components, count, neighbour);
}

void varve_world_free_doomed(varve_world *world) {
    varve_query_cache_sweep(&world->queries);
    varve_tables_sweep(&world->storage);
}

void varve_world_sweep_tables(varve_world *world) {
    varve_world_free_doomed(world);
    world->storage.head.structure++;
}

varve_table **varve_world_filled_tables(varve_world *world, const varve_table_list *list, size_t *count) {
    varve_table *const *tables = varve_table_list_read(list);
    varve_table **filled = varve_world_scratch(world, list->count, sizeof *filled);
    *count = 0;
    for (size_t i = 0; filled && i < list->count; i++) {
        if (tables[i]->rows.count > 0) {
            filled[(*count)++] = tables[i];
        }
    }
    return filled;
}

/* ---- Planning a change ---- */

varve_column *varve_columns_of(varve_world *world, const varve_value *values, size_t count) {
    varve_column *columns = varve_world_scratch(world, count, sizeof *columns);
    for (size_t i = 0; columns && i < count; i++) {
        columns[i] = (varve_column){values[i].component, values[i].data, 0};
    }
    return columns;
}

/* Adds to the change the bases that its members need and the row lacks. Leaves every component that is set,
 * and every base of one, in the visited set. */
static varve_status add_bases(varve_world *world, const varve_table *from, varve_row_change *change) {
    varve_storage *storage = &world->storage;
    size_t most = change->set_count, count = 0;
    for (size_t i = 0; i < change->set_count; i++) {
        varve_visited_insert(storage, change->set[i].component.id);
        most += varve_type_of(storage, change->set[i].component)->depth;
    }
    varve_column *set = varve_world_scratch(world, most, sizeof *set);
    if (!set) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < change->set_count; i++) {
        size_t first = count;
        set[count++] = change->set[i];
        for (const varve_type *base = varve_type_of(storage, change->set[i].component)->base;
             base && varve_visited_insert(storage, base->id); base = base->base) {
            if (!from || !varve_table_has(from, base->id)) {
                set[count++] = (varve_column){.component = {base->id}};
            }
        }
        for (size_t last = count - 1; first < last; first++, last--) {
            VARVE_EXCHANGE(varve_column, set[first], set[last]);
        }
    }
    change->set = set;
    change->set_count = count;
    return VARVE_OK;
}

/* Widens each removal to all that the row holds of its group, deepest member first. A base that is in the
 * visited set stays, since a member that is being set needs it. */
static varve_status remove_paths(varve_world *world, const varve_table *from, varve_row_change *change) {
    varve_storage *storage = &world->storage;
    for (size_t i = 0; i < change->remove_count; i++) {
        if (varve_visited_contains(storage, change->remove[i].id)) {
            return VARVE_FAIL(&storage->host, VARVE_ERR_ARGUMENT,
                              "cannot remove component '%s' while setting a member of its group",
                              varve_type_of(storage, change->remove[i])->desc.name);
        }
    }
    varve_component *remove =
        varve_world_scratch(world, change->remove_count + from->column_count, sizeof *remove);
    if (!remove) {
        return VARVE_ERR_MEMORY;
    }
    size_t count = 0;
    for (size_t i = 0; i < change->remove_count; i++) {
        const varve_type *type = varve_type_of(storage, change->remove[i]);
        if (varve_type_is_grouped(type)) {
            type = varve_table_has(from, type->id) ? varve_group_held(from, type) : NULL;
        }
        for (; type && varve_visited_insert(storage, type->id); type = type->base) {
            remove[count++].id = type->id;
        }
    }
    change->remove = remove;
    change->remove_count = count;
    return VARVE_OK;
}

/* Makes the visited set hold the components that a change names. Returns whether any is in a group. */
static bool visit_named(varve_storage *storage, const varve_row_change *change) {
    bool grouped = false;
    varve_visited_clear(storage);
    for (size_t i = 0; i < change->set_count + change->remove_count; i++) {
        const varve_component component =
            i < change->set_count ? change->set[i].component : change->remove[i - change->set_count];
        varve_visited_insert(storage, component.id);
        grouped |= varve_type_is_grouped(varve_type_of(storage, component));
    }
    return grouped;
}

/* Refuses to add or remove a setting, since the subtree would not follow. A new row may have one along with
 * its marker, as a copy of all of an entity's components does. The named components are in the visited set.
 */
static varve_status check_settings(varve_world *world, const varve_table *from,
                                   const varve_row_change *change) {
    const varve_storage *storage = &world->storage;
    for (uint32_t kind = 0; kind < VARVE_INHERITED_KINDS; kind++) {
        const varve_type *setting = varve_storage_lookup(storage, varve_inherited_names[kind][0]);
        const varve_type *marker = varve_storage_lookup(storage, varve_inherited_names[kind][1]);
        if (!setting || !marker || !varve_visited_contains(storage, setting->id)) {
            continue;
        }
        bool is_set = false;
        for (size_t i = 0; i < change->set_count; i++) {
            is_set |= change->set[i].component.id == setting->id;
        }
        if (from ? is_set != varve_table_has(from, setting->id)
                 : !varve_visited_contains(storage, marker->id)) {
            return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                              "'%s' is inherited by a subtree, so change it with varve_set_%s",
                              setting->desc.name, kind + 1 == VARVE_PREFAB.id ? "prefab_root" : "active");
        }
    }
    return VARVE_OK;
}

varve_status varve_row_change_plan(varve_world *world, const varve_table *from, varve_row_change *change,
                                   varve_table **to) {
    varve_storage *storage = &world->storage;
    const bool grouped = visit_named(storage, change);
    if (storage->has_inherited_tags && check_settings(world, from, change) != VARVE_OK) {
        return VARVE_ERR_ARGUMENT;
    }
    if (grouped) {
        varve_visited_clear(storage);
        varve_status status = add_bases(world, from, change);
        if (status != VARVE_OK || (from && (status = remove_paths(world, from, change)) != VARVE_OK)) {
            return status;
        }
        visit_named(storage, change);
    }
    const uint32_t column_count = from ? from->column_count : 0;
    varve_component *components =
        varve_world_scratch(world, column_count + change->set_count, sizeof *components);
    if (!components) {
        return VARVE_ERR_MEMORY;
    }
    size_t count = varve_list_unvisited(storage, from, components);
    for (size_t i = 0; i < change->set_count; i++) {
        if (!varve_sparse_set_of(storage, change->set[i].component)) {
            components[count++] = change->set[i].component;
        }
    }
    return varve_world_table(world, components, count, to);
}
