#include "core/links/inheritance.h"

/* ---- The tags in use ---- */

static bool is_plain_tag(const varve_type *type) {
    return type && type->desc.size == 0 && type->desc.flags == 0 && !type->base;
}

static varve_status open_kind(varve_inheritance *rules, uint32_t kind) {
    const varve_storage *storage = &rules->world->storage;
    varve_component roles[VARVE_INHERITED_ROLES];
    for (size_t role = 0; role < VARVE_INHERITED_ROLES; role++) {
        const char *name = varve_inherited_names[kind][role];
        const varve_type *type = varve_storage_lookup(storage, name);
        if (!is_plain_tag(type)) {
            /* That refuses another type of the same name. */
            if (!varve_inherited_types_register(rules->world, name)) {
                return varve_last_error(rules->world)->status;
            }
            type = varve_storage_lookup(storage, name);
        }
        roles[role].id = type->id;
    }
    rules->tags[rules->count++] =
        (varve_inherited_tag){.tag = {kind + 1}, .source = roles[0], .marker = roles[1], .kept = roles[2]};
    return VARVE_OK;
}

varve_status varve_inheritance_open(varve_inheritance *rules, varve_world *world) {
    *rules = (varve_inheritance){.world = world};
    for (uint32_t kind = 0; world->storage.has_inherited_tags && kind < VARVE_INHERITED_KINDS; kind++) {
        const varve_status status = varve_storage_lookup(&world->storage, varve_inherited_names[kind][1])
                                        ? open_kind(rules, kind)
                                        : VARVE_OK;
        if (status != VARVE_OK) {
            return status;
        }
    }
    return VARVE_OK;
}

const varve_inherited_tag *varve_inheritance_find(const varve_inheritance *rules, varve_component tag) {
    for (size_t i = 0; i < rules->count; i++) {
        if (rules->tags[i].tag.id == tag.id) {
            return &rules->tags[i];
        }
    }
    return NULL;
}

/* ---- A walk ---- */

varve_status varve_table_with_tag(varve_world *world, varve_table **table, varve_component tag,
                                  bool present) {
    return varve_table_has(*table, tag.id) == present ? VARVE_OK
                                                      : varve_world_neighbour(world, *table, tag, table);
}

void varve_inheritance_begin(varve_inheritance *rules, uint32_t root, varve_entity parent) {
    rules->root = root;
    for (size_t i = 0; i < rules->count; i++) {
        rules->tags[i].covers = varve_has(rules->world, parent, rules->tags[i].marker);
        rules->tags[i].until = 0;
    }
}

static varve_status change_cover(varve_world *world, const varve_inherited_tag *kind, varve_table **table) {
    const bool is_given = varve_table_has(*table, kind->covers ? kind->tag.id : kind->kept.id);
    const varve_status status =
        varve_table_with_tag(world, table, is_given ? kind->kept : kind->tag, kind->covers);
    return status == VARVE_OK ? varve_table_with_tag(world, table, kind->marker, kind->covers) : status;
}

varve_status varve_inheritance_step(varve_inheritance *rules, uint32_t slot, varve_table **table) {
    for (varve_inherited_tag *kind = rules->tags; kind < rules->tags + rules->count; kind++) {
        kind->covers &= slot != kind->until;
        if (!kind->covers && varve_table_has(*table, kind->source.id)) {
            kind->covers = true;
            kind->until = varve_next_beside(&rules->world->storage.index, rules->root, slot);
        }
        if (kind->covers == varve_table_has(*table, kind->marker.id) ||
            (kind->covers ? rules->skips_gains : rules->skips_losses)) {
            continue;
        }
        const varve_status status = change_cover(rules->world, kind, table);
        if (status != VARVE_OK) {
            return status;
        }
    }
    return VARVE_OK;
}

/* ---- A new child ---- */

static bool names(const varve_value *values, size_t count, varve_component component) {
    for (size_t i = 0; i < count; i++) {
        if (values[i].component.id == component.id) {
            return true;
        }
    }
    return false;
}

varve_status varve_inheritance_extend(varve_world *world, varve_entity parent, const varve_value **values,
                                      size_t *count) {
    varve_inheritance rules;
    const varve_status status = varve_inheritance_open(&rules, world);
    if (status != VARVE_OK || rules.count == 0) {
        return status;
    }
    varve_value *all = varve_world_scratch(world, *count + 2 * rules.count, sizeof *all);
    if (!all) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < *count; i++) {
        all[i] = (*values)[i];
    }
    for (const varve_inherited_tag *kind = rules.tags; kind < rules.tags + rules.count; kind++) {
        if (!varve_has(world, parent, kind->marker) && !names(all, *count, kind->source)) {
            continue;
        }
        const varve_component gains[] = {kind->marker,
                                         names(all, *count, kind->tag) ? kind->kept : kind->tag};
        const bool is_covered = names(all, *count, kind->marker);
        for (size_t i = 0; !is_covered && i < VARVE_DETAIL_LENGTH(gains); i++) {
            if (!names(all, *count, gains[i])) {
                all[(*count)++] = (varve_value){gains[i], NULL};
            }
        }
    }
    *values = all;
    return VARVE_OK;
}
