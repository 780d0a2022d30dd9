#include "serialize/content/unknown.h"

#include "storage/base/hash.h"
#include "storage/types/shape_check.h"

#include <stdio.h>

#define STAND_IN "varve.Unknown:"

static bool has_prefix(const char *name) {
    const size_t digits = VARVE_STAND_IN_PREFIX - sizeof STAND_IN;
    return strncmp(name, STAND_IN, sizeof STAND_IN - 1) == 0 &&
           strspn(name + sizeof STAND_IN - 1, "0123456789abcdef") == digits &&
           name[VARVE_STAND_IN_PREFIX - 1] == ':' && name[VARVE_STAND_IN_PREFIX] != 0;
}

const char *varve_true_name(const char *name) {
    while (has_prefix(name)) {
        name += VARVE_STAND_IN_PREFIX;
    }
    return name;
}

static uint64_t absorb_name(uint64_t hash, const char *name) {
    return varve_hash_pair(hash, varve_hash(name, strlen(name)));
}

/* Leaves out the sizes that depend on the width of a pointer. */
static uint64_t absorb_fields(uint64_t hash, const varve_field *fields, size_t count) {
    hash = varve_hash_pair(hash, count);
    for (size_t i = 0; i < count; i++) {
        const varve_field *field = &fields[i];
        const varve_kind kind = varve_field_content(field);
        hash = varve_hash_pair(absorb_name(hash, field->name),
                               (uint64_t)field->count << 16 | (uint64_t)field->kind << 8 | (uint64_t)kind);
        if (kind == VARVE_TEXT || kind == VARVE_ENUM) {
            hash = varve_hash_pair(hash, field->kind == VARVE_LIST ? field->item_size : field->size);
        }
        for (size_t n = 0; n < field->enumerator_count; n++) {
            hash = varve_hash_pair(absorb_name(hash, field->enumerators[n].name),
                                   (uint64_t)field->enumerators[n].value);
        }
        hash = absorb_fields(hash, field->fields, field->field_count);
    }
    return hash;
}

uint64_t varve_layout_hash(uint64_t seed, const varve_component_desc *desc) {
    return absorb_fields(seed, desc->fields, desc->field_count);
}

void varve_stand_in_name(const varve_component_desc *desc, char name[VARVE_STAND_IN_NAME_SIZE]) {
    const uint64_t flags = (desc->flags & VARVE_UNHASHED ? 1U : 0U) | (desc->flags & VARVE_SPARSE ? 2U : 0U) |
                           (desc->flags & VARVE_TOGGLE ? 4U : 0U);
    const uint64_t seed = varve_hash_pair(desc->version, flags);
    snprintf(name, VARVE_STAND_IN_NAME_SIZE, STAND_IN "%016" PRIx64 ":%s", varve_layout_hash(seed, desc),
             varve_true_name(desc->name));
}
