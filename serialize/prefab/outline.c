#include "serialize/prefab/outline.h"

#include "serialize/content/unknown.h"
#include "storage/base/hash.h"
#include "storage/base/prefix.h"
#include "storage/types/assign.h"
#include "storage/types/owned.h"

#include <stdio.h>

static uint64_t hash_text(const char *text) {
    return varve_hash(text, strlen(text));
}

/* ---- Listing leaves ---- */

static uint64_t hash_layout(uint64_t hash, const varve_field *field) {
    hash = varve_hash_pair(hash + hash_text(field->name), (uint64_t)field->count << 16 |
                                                              (uint64_t)field->kind << 8 |
                                                              (uint64_t)field->item_kind);
    for (size_t i = 0; i < field->enumerator_count; i++) {
        hash = varve_hash_pair(hash + hash_text(field->enumerators[i].name),
                               (uint64_t)field->enumerators[i].value);
    }
    for (size_t i = 0; i < field->field_count; i++) {
        hash = hash_layout(hash, &field->fields[i]);
    }
    return hash;
}

static const char *extend_path(varve_draft *draft, const char *path, const char *name) {
    const size_t size = strlen(path) + strlen(name) + sizeof ".";
    char *longer = varve_draft_take(draft, size, 1);
    if (longer) {
        snprintf(longer, size, "%s.%s", path, name);
    }
    return longer ? longer : "";
}

static void list_leaves(varve_draft *draft, varve_outline *outline, const varve_field *parent,
                        const varve_leaf *outer) {
    for (const varve_field *field = parent->fields; field < parent->fields + parent->field_count; field++) {
        varve_leaf leaf = {.path = extend_path(draft, outer->path, field->name),
                           .field = field,
                           .offset = outer->offset + field->offset,
                           .is_saved = outer->is_saved && !field->unsaved};
        if (field->kind == VARVE_STRUCT && field->count == 1) {
            leaf.key = varve_hash_pair(outer->key, hash_text(field->name));
            list_leaves(draft, outline, field, &leaf);
        } else {
            leaf.key = hash_layout(outer->key, field);
            VARVE_DRAFT_PUSH(draft, &outline->leaves, leaf);
        }
    }
}

void varve_outline_build(varve_draft *draft, const varve_type *type, varve_outline *outline) {
    const char *name = varve_true_name(type->desc.name);
    const varve_leaf whole = {
        .path = name, .key = type->desc.version, .is_saved = !(type->desc.flags & VARVE_UNSAVED)};
    *outline =
        (varve_outline){type, name, hash_text(name), hash_text(type->desc.was ? type->desc.was : name), {0}};
    list_leaves(draft, outline, &type->shape.whole, &whole);
    if (outline->leaves.count == 0) {
        VARVE_DRAFT_PUSH(draft, &outline->leaves, whole);
    }
}

bool varve_type_has_hash(const varve_type *type, uint64_t hash) {
    return hash_text(varve_true_name(type->desc.name)) == hash ||
           (type->desc.was && hash_text(type->desc.was) == hash);
}

/* What follows a name at the start of a path, or NULL. */
static const char *after(const char *path, const char *name) {
    return name ? varve_after_steps(path, name) : NULL;
}

const char *varve_present_path(varve_draft *draft, const varve_type *type, const char *path) {
    const char *present = varve_true_name(type->desc.name);
    const char *rest = after(path, present) ? after(path, present) : after(path, type->desc.was);
    for (const varve_field *parent = &type->shape.whole; rest && *rest;) {
        const varve_field *found = NULL;
        const bool has_members = *rest == '.' && parent->kind == VARVE_STRUCT && parent->count <= 1;
        for (size_t i = 0; has_members && i < parent->field_count; i++) {
            const varve_field *field = &parent->fields[i];
            found = after(rest + 1, field->name) || (!found && after(rest + 1, field->was)) ? field : found;
        }
        if (!found) {
            return NULL;
        }
        rest = after(rest + 1, after(rest + 1, found->name) ? found->name : found->was);
        present = extend_path(draft, present, found->name);
        parent = found;
    }
    return rest ? present : NULL;
}

bool varve_path_is_within(const char *path, const char *outer) {
    return varve_after_steps(path, outer) != NULL;
}

/* ---- Values ---- */

static uint64_t digest_place(varve_draft *draft, const varve_place *place, varve_entity_list *targets) {
    if (!varve_place_is_leaf(place)) {
        const size_t count = varve_place_part_count(place);
        uint64_t hash = count;
        for (size_t i = 0; i < count; i++) {
            const varve_place part = varve_place_part(place, i);
            if (!varve_place_is_struct(place) || !part.field->unsaved) {
                hash = varve_hash_pair(hash, digest_place(draft, &part, targets));
            }
        }
        return hash;
    }
    if (!varve_kind_is_scalar(place->kind)) {
        size_t length;
        const char *text = varve_place_text(place, &length);
        return varve_hash(text, length);
    }
    const uint64_t bits = varve_place_bits(place);
    if (place->kind == VARVE_ENTITY) {
        VARVE_DRAFT_PUSH(draft, targets, bits);
        return 0;
    }
    return place->kind == VARVE_BOOL ? bits != 0 : bits;
}

uint64_t varve_leaf_digest(varve_draft *draft, const varve_type *type, const varve_leaf *leaf,
                           const void *value, varve_entity_list *targets) {
    targets->count = 0;
    if (!leaf->field) {
        return type->desc.size == 0 || varve_type_has_hooks(type) ? 0 : varve_hash(value, type->desc.size);
    }
    const varve_place place = varve_leaf_place(leaf, value);
    return digest_place(draft, &place, targets);
}

bool varve_leaf_assign(const varve_type *type, const varve_leaf *leaf, void *to, const void *from) {
    const varve_place place = varve_leaf_place(leaf, to), source = varve_leaf_place(leaf, from);
    if (type->shape.is_adapted) {
        return varve_place_assign(&place, &source);
    }
    varve_place_release(&place, &type->allocator);
    memcpy(place.data, source.data, leaf->field->size);
    return varve_place_own(&place, &type->allocator);
}

void varve_place_remap(const varve_place *place, varve_entity_map *map, void *user) {
    if (varve_place_is_leaf(place) && place->kind == VARVE_ENTITY && varve_place_bits(place)) {
        varve_place_store_bits(place, map(varve_place_bits(place), user));
    }
    for (size_t i = 0, count = varve_place_parts_with(place, VARVE_KIND_BIT(VARVE_ENTITY)); i < count; i++) {
        const varve_place part = varve_place_part(place, i);
        varve_place_remap(&part, map, user);
    }
}
