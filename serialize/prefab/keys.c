#include "serialize/prefab/keys.h"

#include "storage/base/hash.h"

#include <stdio.h>

static uint64_t hash_text(const char *text) {
    return varve_hash(text, strlen(text));
}

/* ---- Prefabs ---- */

varve_entity varve_find_named_prefab(varve_linker *linker, const char *name) {
    if (linker->names.count == 0) {
        const varve_entity_list named = varve_linker_holders(linker, VARVE_PREFAB_NAME_TYPE);
        for (size_t i = 0; i < named.count; i++) {
            const uint64_t hash = hash_text(varve_prefab_name(linker->world, named.items[i]));
            varve_entity *filed =
                varve_draft_recall(&linker->names, hash)
                    ? NULL
                    : varve_draft_remember(&linker->draft, &linker->names, hash, sizeof *filed);
            if (filed) {
                *filed = named.items[i];
            }
        }
    }
    const varve_entity *found = varve_draft_recall(&linker->names, hash_text(name));
    return found && varve_draft_is_alive(&linker->draft, *found) ? *found : 0;
}

varve_entity varve_find_prefab(varve_linker *linker, const char *text) {
    const varve_entity named = varve_find_named_prefab(linker, text);
    const varve_entity found = named ? named : varve_find_id(linker->world, varve_id_from_text(text));
    return named || (varve_has(linker->world, found, VARVE_PREFAB) &&
                     varve_draft_is_alive(&linker->draft, found))
               ? found
               : 0;
}

varve_entity varve_named_prefab_around(const varve_linker *linker, varve_entity entity) {
    while (entity && !varve_linker_own(linker, entity, VARVE_PREFAB_NAME_TYPE)) {
        entity = varve_draft_parent(&linker->draft, entity);
    }
    return entity;
}

/* ---- Keys ---- */

static varve_id read_id(const varve_linker *linker, varve_entity entity, const varve_type *type) {
    const varve_id *id = varve_draft_get(&linker->draft, entity, type);
    return id ? *id : 0;
}

static varve_id combine(varve_id root, varve_id source) {
    return root && source ? varve_hash_pair(root, source) : 0;
}

/* The link of a part whose key and id are derived, or NULL. That leaves out a root, and a part that was away
 * while its prefab lost its source: a level has that one as an added child. */
static const varve_part *inner_part_of(const varve_linker *linker, varve_entity entity) {
    const varve_part *part = varve_part_of(linker, entity);
    return part && part->root != entity && varve_prefab_has_source(linker, part) ? part : NULL;
}

/* The depth ends a cycle of links, which an update would refuse. */
static varve_id key_of(const varve_linker *linker, varve_entity prefab, varve_entity entity, uint32_t depth) {
    const varve_part *part = inner_part_of(linker, entity);
    if (!part || depth > VARVE_MAX_PREFAB_DEPTH) {
        const varve_id key = read_id(linker, entity, linker->types[VARVE_KEY_TYPE]);
        return key ? key : read_id(linker, entity, linker->id);
    }
    const varve_id source = key_of(linker, varve_prefab_of_root(linker, part->root), part->source, depth + 1);
    /* A variant keeps its base's keys, so a level can change from one to the other. */
    return part->root == prefab ? source : combine(key_of(linker, prefab, part->root, depth + 1), source);
}

varve_id varve_key_of(const varve_linker *linker, varve_entity prefab, varve_entity entity) {
    return key_of(linker, prefab, entity, 0);
}

varve_id varve_derived_id(const varve_linker *linker, varve_entity entity) {
    const varve_part *part = inner_part_of(linker, entity);
    return part ? combine(read_id(linker, part->root, linker->id),
                          varve_key_of(linker, varve_prefab_of_root(linker, part->root), part->source))
                : 0;
}

void varve_give_derived_id(varve_linker *linker, varve_entity entity) {
    const varve_id id = read_id(linker, entity, linker->id) ? 0 : varve_derived_id(linker, entity);
    if (id && !varve_find_id(linker->world, id)) {
        varve_draft_put(&linker->draft, entity, linker->id, &id);
    }
}

static bool has_derived_key(const varve_linker *linker, varve_entity entity) {
    return inner_part_of(linker, entity) ||
           varve_stub_is_part(varve_linker_own(linker, entity, VARVE_STUB_TYPE));
}

void varve_make_keys_unique(varve_linker *linker, varve_entity prefab) {
    varve_draft *draft = &linker->draft;
    varve_map taken = {0};
    for (varve_entity each = prefab; each; each = varve_draft_next_below(draft, prefab, each)) {
        const varve_id key = has_derived_key(linker, each) ? varve_key_of(linker, prefab, each) : 0;
        if (key && !varve_draft_recall(&taken, key)) {
            varve_draft_remember(draft, &taken, key, 1);
        }
    }
    for (varve_entity each = prefab; each; each = varve_draft_next_below(draft, prefab, each)) {
        varve_id key = has_derived_key(linker, each) ? 0 : varve_key_of(linker, prefab, each);
        while (key && varve_draft_recall(&taken, key)) {
            key = varve_hash_pair(key, 1);
            varve_draft_put(draft, each, linker->types[VARVE_KEY_TYPE], &key);
        }
        if (key) {
            varve_draft_remember(draft, &taken, key, 1);
        }
    }
}

const char *varve_key_text(varve_linker *linker, varve_id key) {
    char text[sizeof "0123456789abcdef"];
    snprintf(text, sizeof text, "%016" PRIx64, key);
    return varve_draft_copy_text(&linker->draft, text);
}

/* ---- Naming ---- */

/* A hash of an entity's path in the prefab, in which siblings of one name are numbered. */
static varve_id hash_path(varve_linker *linker, varve_entity entity, varve_map *hashes, varve_map *counts) {
    const varve_id *above = varve_draft_recall(hashes, varve_draft_parent(&linker->draft, entity));
    const char *name = varve_name(linker->world, entity);
    const uint64_t path = varve_hash_pair(above ? *above : 0, hash_text(name ? name : ""));
    uint64_t *count = varve_draft_recall(counts, path);
    count = count ? count : varve_draft_remember(&linker->draft, counts, path, sizeof *count);
    return count ? varve_hash_pair(path, (*count)++) : 0;
}

void varve_name_prefab(varve_linker *linker, varve_entity prefab, const char *name) {
    varve_draft *draft = &linker->draft;
    varve_map hashes = {0}, counts = {0};
    varve_draft_put(draft, prefab, linker->types[VARVE_PREFAB_NAME_TYPE], &(varve_string){name, 0});
    for (varve_entity each = prefab; each; each = varve_draft_next_below(draft, prefab, each)) {
        varve_id *key = varve_draft_remember(draft, &hashes, each, sizeof *key);
        if (!key) {
            return;
        }
        *key =
            each == prefab ? varve_hash_pair(hash_text(name), 0) : hash_path(linker, each, &hashes, &counts);
        if (!has_derived_key(linker, each) && !varve_key_of(linker, prefab, each)) {
            varve_draft_put(draft, each,
                            varve_find_id(linker->world, *key) ? linker->types[VARVE_KEY_TYPE] : linker->id,
                            key);
        }
    }
}

varve_status varve_set_prefab_name(varve_world *world, varve_entity prefab, const char *name) {
    varve_linker linker;
    varve_status status = varve_linker_begin(&linker, world, "name a prefab");
    if (status != VARVE_OK || (status = varve_world_check_entity(world, prefab)) != VARVE_OK) {
        return status;
    }
    const varve_entity holder = name ? varve_find_named_prefab(&linker, name) : 0;
    if (!name || !*name) {
        varve_draft_remove(&linker.draft, prefab, linker.types[VARVE_PREFAB_NAME_TYPE]);
    } else if (holder && holder != prefab) {
        VARVE_DRAFT_FAIL(&linker.draft, VARVE_ERR_EXISTS,
                         "the prefab name '%s' is taken: " VARVE_ENTITY_FORMAT " has it", name,
                         VARVE_ENTITY_PARTS(holder));
    } else if (varve_linker_check_prefab(&linker, prefab)) {
        varve_name_prefab(&linker, prefab, name);
    }
    return varve_linker_end(&linker);
}

const char *varve_prefab_name(const varve_world *world, varve_entity prefab) {
    const varve_component type =
        varve_instance_hooks_of(world) ? varve_lookup(world, VARVE_PREFAB_NAME_NAME) : (varve_component){0};
    const varve_string *name = type.id ? varve_get(world, prefab, type) : NULL;
    return name ? varve_text_of(*name) : NULL;
}
