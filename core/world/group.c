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
        varve_group_held(varve_entity_table(world, entity), varve_type_of(&world->storage, base));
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
