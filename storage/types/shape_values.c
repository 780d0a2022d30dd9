/* Reading values by their shape: entity references, and the equality that agrees with the encoding. */
#include "storage/types/scalar_bytes.h"
#include "storage/types/shape.h"

#include <assert.h>

/* ---- Leaves of some kinds, and entity references ---- */

typedef struct visitor {
    uint32_t kinds;
    varve_leaf_visitor *visit;
    void *user;
} visitor;

/* Visits `count` places like `first`, each `stride` bytes after the last. */
static void visit_places(const visitor *walk, const varve_place *first, size_t count, size_t stride) {
    if (varve_place_is_leaf(first)) {
        if (walk->kinds & VARVE_KIND_BIT(first->kind)) {
            walk->visit(first, count, stride, walk->user);
        }
    } else if (!varve_place_is_list(first)) {
        for (size_t i = 0, parts = varve_place_parts_with(first, walk->kinds); i < parts; i++) {
            const varve_place part = varve_place_part(first, i);
            visit_places(walk, &part, count, stride);
        }
    } else if (varve_field_kinds(first->field) & walk->kinds) {
        for (size_t i = 0; i < count; i++) {
            const varve_list list =
                varve_place_list(&(varve_place){.field = first->field, .data = first->data + i * stride});
            if (list.count > 0) {
                const varve_place item = varve_item_place(first->field, list.items, 0);
                visit_places(walk, &item, list.count, item.size);
            }
        }
    }
}

void varve_shape_visit(const varve_shape *shape, const void *values, size_t count, uint32_t kinds,
                       varve_leaf_visitor *visit, void *user) {
    /* A batch at a time, so that a value is still in the cache for its next field. */
    const size_t batch = shape->size > 0 ? 16384 / shape->size + 1 : count;
    for (size_t done = 0; (shape->kinds & kinds) && done < count; done += batch) {
        const varve_place first = varve_shape_place(shape, values, done);
        visit_places(&(visitor){kinds, visit, user}, &first, VARVE_MIN(batch, count - done), shape->size);
    }
}

typedef struct remapper {
    varve_entity_map *map;
    void *user;
} remapper;

static void remap(const varve_place *first, size_t count, size_t stride, void *user) {
    const remapper *through = user;
    for (size_t i = 0; i < count; i++) {
        varve_entity entity;
        memcpy(&entity, first->data + i * stride, sizeof entity);
        const varve_entity mapped = entity ? through->map(entity, through->user) : 0;
        if (mapped != entity) {
            memcpy(first->data + i * stride, &mapped, sizeof mapped);
        }
    }
}

void varve_shape_remap(const varve_shape *shape, void *values, size_t count, varve_entity_map *map,
                       void *user) {
    varve_shape_visit(shape, values, count, VARVE_KIND_BIT(VARVE_ENTITY), remap, &(remapper){map, user});
}

/* ---- Equality ---- */

/* The bytes that stand for a place, unless it must be compared part by part. */
static bool compared_bytes(const varve_place *place, const char **bytes, size_t *size) {
    if (varve_place_is_leaf(place) && !varve_kind_is_scalar(place->kind)) {
        *bytes = varve_place_text(place, size);
        return true;
    }
    return varve_scalar_bytes(place, bytes, size);
}

bool varve_place_equal(const varve_place *place, const varve_place *other) {
    assert(place->kind == other->kind && place->count == other->count);
    const char *bytes, *other_bytes;
    size_t size, other_size;
    if (compared_bytes(place, &bytes, &size) && compared_bytes(other, &other_bytes, &other_size)) {
        return size == other_size && memcmp(bytes, other_bytes, size) == 0;
    }
    const size_t count = varve_place_part_count(place);
    bool equal = count == varve_place_part_count(other);
    for (size_t i = 0; equal && i < count; i++) {
        const varve_place part = varve_place_part(place, i), other_part = varve_place_part(other, i);
        equal = varve_place_equal(&part, &other_part);
    }
    return equal;
}

bool varve_shape_equal(const varve_shape *shape, const void *value, const void *other) {
    if (shape->is_packed) {
        return shape->size == 0 || memcmp(value, other, shape->size) == 0;
    }
    const varve_place place = varve_shape_place(shape, value, 0);
    const varve_place other_place = varve_shape_place(shape, other, 0);
    return varve_place_equal(&place, &other_place);
}
