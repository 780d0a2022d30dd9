/* The public calls that disable a subtree or make it a prefab, by inheritance or entity by entity. */
#include "core/links/tagging.h"

static varve_status carry_out(varve_tagging *plan) {
    const varve_status status = varve_tagging_reserve(plan);
    if (status == VARVE_OK) {
        varve_tagging_begin(plan);
        varve_tagging_finish(plan);
    }
    return status;
}

/* ---- Giving each entity the tag ---- */

/* One that is covered keeps the tag, and only notes whether it is to stay afterwards. */
static varve_status give(varve_world *world, const varve_inherited_tag *kind, varve_component tag,
                         bool present, varve_table **table) {
    if (!kind || !varve_table_has(*table, kind->marker.id)) {
        return varve_table_with_tag(world, table, tag, present);
    }
    const varve_status status = varve_table_with_tag(world, table, kind->kept, present);
    return status == VARVE_OK && present ? varve_table_with_tag(world, table, tag, true) : status;
}

static varve_status tag_subtree(varve_world *world, varve_entity root, varve_component tag, bool present) {
    const varve_index *index = &world->storage.index;
    varve_tagging plan;
    varve_status status = varve_world_check_entity(world, root);
    if (status != VARVE_OK || (status = varve_tagging_open(&plan, world)) != VARVE_OK) {
        return status;
    }
    const varve_inherited_tag *kind = varve_inheritance_find(&plan.rules, tag);
    for (uint32_t slot = varve_slot(root); slot; slot = varve_next_below(index, varve_slot(root), slot)) {
        const varve_entity entity = varve_handle_at(index, slot);
        varve_table *table = varve_entity_table(world, entity);
        if ((status = give(world, kind, tag, present, &table)) != VARVE_OK ||
            (status = varve_tagging_list(&plan, entity, table)) != VARVE_OK) {
            return status;
        }
    }
    return carry_out(&plan);
}

varve_status varve_set_prefab(varve_world *world, varve_entity root, bool is_prefab) {
    const varve_status status = varve_world_begin(world, "make or unmake a prefab");
    return status == VARVE_OK ? varve_world_end(world, tag_subtree(world, root, VARVE_PREFAB, is_prefab))
                              : status;
}

varve_status varve_set_enabled(varve_world *world, varve_entity root, bool is_enabled) {
    const varve_status status = varve_world_begin(world, "enable or disable an entity");
    return status == VARVE_OK ? varve_world_end(world, tag_subtree(world, root, VARVE_DISABLED, !is_enabled))
                              : status;
}

/* ---- One entity's setting, which the rest inherit ---- */

static const char *source_name(varve_component tag) {
    return varve_inherited_names[tag.id - 1][0];
}

static varve_status set_source(varve_world *world, varve_entity entity, varve_component tag, bool present) {
    const bool is_new = !varve_lookup(world, varve_inherited_names[tag.id - 1][1]).id;
    if (is_new && !present && !varve_lookup(world, source_name(tag)).id) {
        return VARVE_OK;
    }
    if (is_new && !varve_inherited_types_register(world, source_name(tag))) {
        return varve_last_error(world)->status;
    }
    varve_tagging plan;
    varve_status status = varve_tagging_open(&plan, world);
    if (status != VARVE_OK) {
        return status;
    }
    varve_table *table = varve_entity_table(world, entity);
    status = varve_table_with_tag(world, &table, varve_inheritance_find(&plan.rules, tag)->source, present);
    if (status != VARVE_OK ||
        (status = varve_tagging_inherit(&plan, entity, varve_parent(world, entity), table)) != VARVE_OK) {
        return status;
    }
    return carry_out(&plan);
}

static varve_status change_setting(varve_world *world, varve_entity entity, varve_component tag, bool present,
                                   const char *action) {
    varve_status status = varve_world_begin(world, action);
    if (status != VARVE_OK || (status = varve_world_check_entity(world, entity)) != VARVE_OK) {
        return status;
    }
    const uint32_t first_new_id = (uint32_t)world->storage.registry.count;
    if ((status = set_source(world, entity, tag, present)) != VARVE_OK) {
        varve_world_forget_types(world, first_new_id);
    }
    return varve_world_end(world, status);
}

varve_status varve_set_active(varve_world *world, varve_entity entity, bool is_active) {
    return change_setting(world, entity, VARVE_DISABLED, !is_active, "make an entity active or inactive");
}

varve_status varve_set_prefab_root(varve_world *world, varve_entity entity, bool is_root) {
    return change_setting(world, entity, VARVE_PREFAB, is_root, "make or unmake a prefab");
}

bool varve_is_active_self(const varve_world *world, varve_entity entity) {
    return varve_is_alive(world, entity) &&
           !varve_has(world, entity, varve_lookup(world, source_name(VARVE_DISABLED)));
}

bool varve_is_prefab_root(const varve_world *world, varve_entity entity) {
    return varve_has(world, entity, varve_lookup(world, source_name(VARVE_PREFAB)));
}
