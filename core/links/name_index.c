/* A named entity has two keys: the hash of its name, and that mixed with its parent's slot. Hashes may
 * collide, so a lookup checks each entity that the index gives. */
#include "core/links/name_index.h"

#include "core/links/field_index.h"
#include "core/world/holders.h"
#include "storage/base/hash.h"

const char *varve_name(const varve_world *world, varve_entity entity) {
    const varve_string *name = varve_get(world, entity, VARVE_NAME);
    return name && name->text && *name->text ? name->text : NULL;
}

/* FNV-1a, which can take a name letter by letter as its escapes are read. */
static uint64_t hash_name(const char *name, size_t length, bool escaped) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < length; i++) {
        i += escaped && name[i] == '\\';
        hash = (hash ^ (unsigned char)name[i]) * 0x100000001b3U;
    }
    return hash;
}

static size_t keys_of(const void *value, uint32_t parent, uint64_t *keys, size_t capacity, void *user) {
    const char *name = ((const varve_string *)value)->text;
    (void)user;
    if (!name || !*name) {
        return 0;
    }
    if (capacity >= 2) {
        keys[0] = hash_name(name, strlen(name), false);
        keys[1] = varve_hash_pair(keys[0], parent);
    }
    return 2;
}

/* The arguments of varve_names_find. */
typedef struct lookup {
    const varve_entity *parent;
    const char *name;
    size_t length;
    bool escaped;
} lookup;

static bool matches(const varve_world *world, varve_entity entity, const lookup *wanted) {
    if (wanted->parent && varve_parent(world, entity) != *wanted->parent) {
        return false;
    }
    const char *actual = varve_name(world, entity);
    for (size_t i = 0; actual && i < wanted->length; i++) {
        i += wanted->escaped && wanted->name[i] == '\\';
        actual = *actual == wanted->name[i] ? actual + 1 : NULL;
    }
    return actual && !*actual;
}

static varve_entity search(const varve_world *world, const lookup *wanted) {
    varve_entity lowest = 0;
    for (varve_holders holders = varve_holders_of(world, VARVE_NAME); varve_holders_next(&holders);) {
        if ((!lowest || varve_slot(holders.entity) < varve_slot(lowest)) &&
            matches(world, holders.entity, wanted)) {
            lowest = holders.entity;
        }
    }
    return lowest;
}

varve_entity varve_names_find(varve_world *world, const varve_entity *parent, const char *name, size_t length,
                              bool escaped) {
    const lookup wanted = {parent, name, length, escaped};
    const varve_field_index_desc names = {.component = VARVE_NAME, .reads_parent = true, .keys_of = keys_of};
    varve_field_index *index = varve_field_index_get(world, &names);
    if (!index) {
        return search(world, &wanted);
    }
    const uint64_t hash = hash_name(name, length, escaped);
    const uint64_t key = parent ? varve_hash_pair(hash, varve_slot(*parent)) : hash;
    varve_entity entity = varve_field_index_next(world, index, key, 0);
    while (entity && !matches(world, entity, &wanted)) {
        entity = varve_field_index_next(world, index, key, entity);
    }
    return entity;
}
