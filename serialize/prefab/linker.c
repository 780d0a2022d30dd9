/* Opening a linker, and finding the parts of instances. */
#include "serialize/prefab/linker.h"

#include "core/world/id_types.h"
#include "storage/base/hash.h"

#include <stdio.h>

bool varve_linker_peek(varve_linker *linker, const varve_world *world) {
    if (!varve_instance_hooks_of(world)) {
        return false;
    }
    const varve_storage *storage = &world->storage;
    *linker = (varve_linker){.world = (varve_world *)world,
                             .id = varve_storage_lookup(storage, VARVE_ID_NAME),
                             .prefab_root = varve_storage_lookup(storage, VARVE_PREFAB_ROOT_NAME)};
    varve_draft_open(&linker->draft, linker->world);
    bool is_complete = linker->id && linker->prefab_root;
    for (size_t i = 0; i < VARVE_PREFAB_TYPE_COUNT; i++) {
        is_complete &= (linker->types[i] = varve_storage_lookup(storage, varve_prefab_types[i].name)) != NULL;
    }
    return is_complete;
}

varve_status varve_linker_open(varve_linker *linker, varve_world *world, const char *action) {
    if (varve_linker_peek(linker, world)) {
        return VARVE_OK;
    }
    return VARVE_FAIL(world ? varve_world_host(world) : NULL, VARVE_ERR_ARGUMENT,
                      "cannot %s: call varve_prefabs_open first", action);
}

varve_status varve_linker_begin(varve_linker *linker, varve_world *world, const char *action) {
    const varve_status status = varve_world_begin_advising(world, action, NULL);
    return status == VARVE_OK ? varve_linker_open(linker, world, action) : status;
}

varve_status varve_linker_end(varve_linker *linker) {
    return varve_world_end(linker->world, varve_draft_commit(&linker->draft));
}

bool varve_linker_check(varve_linker *linker, varve_status status) {
    if (varve_linker_ok(linker)) {
        linker->draft.status = status;
    }
    return varve_linker_ok(linker);
}

bool varve_linker_check_prefab(varve_linker *linker, varve_entity prefab) {
    if (varve_linker_check(linker, varve_world_check_entity(linker->world, prefab)) &&
        !varve_has(linker->world, prefab, VARVE_PREFAB)) {
        VARVE_DRAFT_FAIL(&linker->draft, VARVE_ERR_ARGUMENT,
                         VARVE_ENTITY_FORMAT " is not a prefab: make it one with varve_set_prefab_root",
                         VARVE_ENTITY_PARTS(prefab));
    }
    return varve_linker_ok(linker);
}

varve_entity_list varve_linker_holders(varve_linker *linker, varve_prefab_type type) {
    const varve_storage *storage = &linker->world->storage;
    const varve_sparse_set *set = varve_sparse_set_of(storage, (varve_component){linker->types[type]->id});
    varve_entity_list holders = {0};
    for (uint32_t slot = 0; (slot = varve_sparse_next_slot(set, slot));) {
        VARVE_DRAFT_PUSH(&linker->draft, &holders, varve_handle_at(&storage->index, slot));
    }
    return holders;
}

const char *varve_linker_place(const varve_linker *linker, varve_entity entity, varve_place_name text) {
    const varve_string *file = NULL;
    for (varve_entity above = entity; above && !file; above = varve_draft_parent(&linker->draft, above)) {
        file = varve_linker_own(linker, above, VARVE_PREFAB_NAME_TYPE);
    }
    const varve_id *key = varve_linker_own(linker, entity, VARVE_KEY_TYPE);
    const varve_id id = key ? *key : varve_id_of(linker->world, entity);
    const char *name = varve_name(linker->world, entity);
    char label[sizeof "entity 4294967295v4294967295"];
    if (id) {
        snprintf(label, sizeof label, "id %016" PRIx64, id);
    } else {
        snprintf(label, sizeof label, VARVE_ENTITY_FORMAT, VARVE_ENTITY_PARTS(entity));
    }
    snprintf(text, sizeof(varve_place_name), "%s%s%.24s%s%s%.36s%s", label, name ? " (\"" : "",
             name ? name : "", name ? "\")" : "", file ? " in prefab '" : "",
             file ? varve_text_of(*file) : "", file ? "'" : "");
    return text;
}

/* ---- Parts ---- */

typedef struct source_record {
    varve_entity_list parts; /* each must be checked */
    bool has_referrers;      /* the world's, beside those that the draft has linked */
} source_record;

const varve_part *varve_part_of(const varve_linker *linker, varve_entity entity) {
    const varve_part *part = varve_linker_own(linker, entity, VARVE_LINK_TYPE);
    const varve_part *top = part ? varve_linker_own(linker, part->root, VARVE_LINK_TYPE) : NULL;
    return top && top->root == part->root && varve_draft_is_alive(&linker->draft, top->source) &&
                   varve_draft_contains(&linker->draft, part->root, entity)
               ? part
               : NULL;
}

bool varve_prefab_has_source(const varve_linker *linker, const varve_part *part) {
    return varve_draft_is_alive(&linker->draft, part->source) &&
           varve_draft_contains(&linker->draft, varve_prefab_of_root(linker, part->root), part->source);
}

static void file_counterpart(varve_linker *linker, varve_entity entity) {
    const varve_part *part = varve_linker_own(linker, entity, VARVE_LINK_TYPE);
    varve_entity *filed = part
                              ? varve_draft_remember(&linker->draft, &linker->counterparts,
                                                     varve_hash_pair(part->root, part->source), sizeof *filed)
                              : NULL;
    if (filed) {
        *filed = entity;
    }
}

static source_record *record_of(varve_linker *linker, varve_entity source) {
    source_record *record = varve_draft_recall(&linker->sources, source);
    return record ? record : varve_draft_remember(&linker->draft, &linker->sources, source, sizeof *record);
}

static const source_record *look_up_source(varve_linker *linker, varve_entity source) {
    source_record *record = record_of(linker, source);
    if (!record || record->has_referrers) {
        return record;
    }
    const varve_component links = {linker->types[VARVE_LINK_TYPE]->id};
    varve_entity_list *parts = &record->parts;
    const size_t count = varve_referrers(linker->world, source, links, NULL, 0), first = parts->count;
    if (count > 0 && VARVE_RESERVE(&linker->draft.memory, parts, first + count, "parts")) {
        parts->count += varve_referrers(linker->world, source, links, parts->items + first, count);
    }
    for (size_t i = first; i < parts->count; i++) {
        file_counterpart(linker, parts->items[i]);
    }
    record->has_referrers = true;
    return record;
}

static void index_instance(varve_linker *linker, varve_entity root) {
    if (!varve_draft_remember(&linker->draft, &linker->indexed_roots, root, 1)) {
        return;
    }
    for (varve_entity each = root; each; each = varve_draft_next_below(&linker->draft, root, each)) {
        file_counterpart(linker, each);
    }
}

varve_entity varve_counterpart(varve_linker *linker, varve_entity root, varve_entity source) {
    if (!source) {
        return 0;
    }
    if (!varve_draft_recall(&linker->indexed_roots, root)) {
        if (linker->visits_many) {
            look_up_source(linker, source);
        } else {
            index_instance(linker, root);
        }
    }
    /* Only a diff or a direct write can give one source two parts. */
    varve_entity lowest = 0;
    size_t probe = 0;
    for (const varve_entity *filed;
         (filed = varve_map_next(&linker->counterparts, varve_hash_pair(root, source), &probe));) {
        const varve_part *part = varve_part_of(linker, *filed);
        if (part && part->root == root && part->source == source &&
            (!lowest || varve_slot(*filed) < varve_slot(lowest))) {
            lowest = *filed;
        }
    }
    return lowest;
}

varve_entity varve_source_in_prefab(varve_linker *linker, varve_entity root, varve_entity entity) {
    const varve_part *part = varve_linker_own(linker, entity, VARVE_LINK_TYPE);
    return part && part->root == root && varve_counterpart(linker, root, part->source) == entity &&
                   varve_prefab_has_source(linker, part)
               ? part->source
               : 0;
}

varve_part_list varve_parts_for(varve_linker *linker, varve_entity prefab, varve_entity source) {
    const source_record *record = look_up_source(linker, source);
    varve_part_list found = {0};
    for (size_t i = 0; record && i < record->parts.count; i++) {
        const varve_entity entity = record->parts.items[i];
        const varve_part *part = varve_part_of(linker, entity);
        if (part && varve_prefab_of_root(linker, part->root) == prefab &&
            varve_counterpart(linker, part->root, source) == entity) {
            VARVE_DRAFT_PUSH(&linker->draft, &found, (varve_found_part){entity, part->root});
        }
    }
    return found;
}

void varve_linker_link(varve_linker *linker, varve_entity entity, varve_entity root, varve_entity source) {
    const varve_part *had = varve_linker_own(linker, entity, VARVE_LINK_TYPE);
    const bool is_listed = had && had->source == source;
    if (is_listed && had->root == root) {
        return;
    }
    source_record *record = record_of(linker, source);
    if (record && varve_draft_put(&linker->draft, entity, linker->types[VARVE_LINK_TYPE],
                                  &(varve_part){source, root})) {
        file_counterpart(linker, entity);
        if (!is_listed) {
            VARVE_DRAFT_PUSH(&linker->draft, &record->parts, entity);
        }
    }
}

void varve_linker_unlink(varve_linker *linker, varve_entity entity) {
    varve_draft_remove(&linker->draft, entity, linker->types[VARVE_LINK_TYPE]);
    varve_draft_remove(&linker->draft, entity, linker->types[VARVE_PINS_TYPE]);
}

varve_entity varve_linker_create(varve_linker *linker, varve_entity parent) {
    const varve_type *tag = varve_type_of(&linker->world->storage, VARVE_PREFAB);
    const varve_entity made = varve_draft_create(&linker->draft, parent);
    if (made && varve_shared_value(linker, parent, tag)) {
        varve_draft_put(&linker->draft, made, tag, NULL);
    }
    return made;
}
