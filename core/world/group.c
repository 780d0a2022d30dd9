#include "core/world/group.h"

/* ---- The trees ---- */

/* The deepest type that both are or lie under, or NULL. */
static const varve_type *shared_base(const varve_type *a, const varve_type *b) {
    while (a && b && a != b) {
        if (a->depth > b->depth) {
            a = a->base;
        } else {
            b = b->base;
        }
    }
    return a == b ? a : NULL;
}

bool varve_group_excludes(const varve_type *a, const varve_type *b) {
    const varve_type *shared = shared_base(a, b);
    return shared && shared != a && shared != b;
}

/* The first of a table's types that names this base, or NULL. */
static const varve_type *member_in(const varve_table *table, const varve_type *base) {
    for (uint32_t i = 1; base->is_base && i < table->column_count; i++) {
        if (table->types[i]->base == base) {
            return table->types[i];
        }
    }
    return NULL;
}

const varve_type *varve_group_held(const varve_table *table, const varve_type *type) {
    while (type && !varve_table_has(table, type->id)) {
        type = type->base;
    }
    for (const varve_type *member; type && (member = member_in(table, type));) {
        type = member;
    }
    return type;
}

varve_component varve_member_of(const varve_world *world, varve_entity entity, varve_component base) {
    if (!varve_has(world, entity, base)) {
        return (varve_component){0};
    }
    const varve_type *held =
        varve_group_held(varve_table_at(&world->storage, varve_world_locate(world, entity)),
                         varve_type_of(&world->storage, base));
    return held ? (varve_component){held->id} : base; /* a local one is in no table */
}

varve_component varve_base_of(const varve_world *world, varve_component component) {
    const varve_type *type = world ? varve_type_of(&world->storage, component) : NULL;
    return (varve_component){type && type->base ? type->base->id : 0};
}

bool varve_is_a(const varve_world *world, varve_component component, varve_component base) {
    const varve_type *wanted = world ? varve_type_of(&world->storage, base) : NULL;
    return wanted && shared_base(varve_type_of(&world->storage, component), wanted) == wanted;
}

/* ---- The rule ---- */

varve_status varve_group_report_rivals(varve_host *host, const varve_type *a, const varve_type *b) {
    const varve_type *group = shared_base(a, b);
    return VARVE_FAIL(host, VARVE_ERR_EXISTS,
                      "an entity cannot have both '%s' and '%s': it holds one member of group '%s' at most",
                      a->desc.name, b->desc.name, group ? group->desc.name : "");
}

varve_status varve_group_check_table(varve_host *host, const varve_table *table) {
    for (uint32_t i = 1; i < table->column_count; i++) {
        const varve_type *type = table->types[i];
        if (!type->base) {
            continue;
        }
        const varve_type *first = member_in(table, type->base);
        if (first && first != type) {
            return varve_group_report_rivals(host, first, type);
        }
        if (!varve_table_has(table, type->base->id)) {
            return VARVE_FAIL(host, VARVE_ERR_MISMATCH, "an entity cannot have '%s' without its base '%s'",
                              type->desc.name, type->base->desc.name);
        }
    }
    return VARVE_OK;
}

varve_status varve_group_validate(varve_world *world) {
    varve_host *host = varve_world_host(world);
    for (size_t i = 0; i < world->storage.tables.count; i++) {
        if (varve_group_check_table(host, world->storage.tables.items[i]) != VARVE_OK) {
            const varve_error cause = host->error;
            return VARVE_FAIL(host, VARVE_ERR_MISMATCH, "a table is corrupt: %s", cause.message);
        }
    }
    return VARVE_OK;
}

/* ---- What comes and goes with a member ---- */

varve_column *varve_columns_of(varve_world *world, const varve_value *values, size_t count) {
    varve_column *columns = varve_world_scratch(world, count, sizeof *columns);
    for (size_t i = 0; columns && i < count; i++) {
        columns[i] = (varve_column){values[i].component, values[i].data, 0};
    }
    return columns;
}

/* Marks as visited all that the change sets, and their bases. */
static varve_status add_bases(varve_world *world, const varve_table *from, varve_change *change) {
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

/* Lists what the row has of the removals, and with each the rest of its path, but for what was visited. */
static varve_status remove_paths(varve_world *world, const varve_table *from, varve_change *change) {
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

/* Visits what a change names, and says whether any of it is in a group. */
static bool visit_named(varve_storage *storage, const varve_change *change) {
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

varve_status varve_change_plan(varve_world *world, const varve_table *from, varve_change *change,
                               varve_table **to) {
    varve_storage *storage = &world->storage;
    if (visit_named(storage, change)) {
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
