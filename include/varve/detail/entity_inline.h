/* The inline functions of entity.h. */
#ifndef VARVE_DETAIL_ENTITY_INLINE_H
#define VARVE_DETAIL_ENTITY_INLINE_H

#include <varve/detail/layout.h>

VARVE_BEGIN_DECLARATIONS

/* The slow paths, for when the entity's table has no such column: sparse components, and errors. */
VARVE_API VARVE_PURE const void *varve_detail_get_sparse(const varve_world *world, varve_entity entity,
                                                         varve_component component);
VARVE_API void *varve_detail_get_mut_elsewhere(varve_world *world, varve_entity entity,
                                               varve_component component);

/* The id to look a component up by. It is never 0, which lets the compiler fold the test for an empty entry
 * into the first probe. */
static inline uint32_t varve_detail_key(varve_component component) {
    return component.id ? component.id : UINT32_MAX;
}

VARVE_INLINE uint32_t varve_slot(varve_entity entity) {
    return (uint32_t)entity;
}

VARVE_INLINE uint32_t varve_generation(varve_entity entity) {
    return (uint32_t)(entity >> 32);
}

VARVE_INLINE bool varve_is_alive(const varve_world *world, varve_entity entity) {
    return world && varve_detail_locate((const varve_world_head *)world, entity) >= VARVE_CHUNK_ROWS;
}

/* The value at a location, or NULL if its table has no such column. The shortcut is read before any test, so
 * that a loop can hoist it. */
static inline const void *varve_detail_read_at(const varve_world_head *head, uint32_t location,
                                               varve_component component) {
    const uint32_t id = varve_detail_key(component);
    const varve_shortcut *shortcut = &head->shortcuts[id % VARVE_SHORTCUT_COUNT];
    char *const *values = shortcut->values;
    const uint32_t holder = shortcut->id;
    const size_t size = shortcut->size;
    const uint32_t number = location >> VARVE_ROW_BITS;
    const uint32_t row = location % VARVE_CHUNK_ROWS;
    if (VARVE_LIKELY(holder == id && values[number])) {
        return values[number] + row * size;
    }
    const varve_column_layout *column = varve_detail_column(&head->chunks[number], id);
    return column->id != 0 ? varve_detail_cell(&head->chunks[number], column, row) : NULL;
}

/* The value at a location, marked as changed, or NULL if its table has no such column. */
static inline void *varve_detail_write_at(varve_world_head *head, uint32_t location,
                                          varve_component component, bool lends) {
    const uint32_t id = varve_detail_key(component);
    const uint32_t number = location >> VARVE_ROW_BITS;
    const uint32_t row = location % VARVE_CHUNK_ROWS;
    const varve_chunk *chunk = &head->chunks[number];
    const varve_shortcut *shortcut = &head->shortcuts[id % VARVE_SHORTCUT_COUNT];
    if (VARVE_LIKELY(shortcut->id == id && shortcut->marks[number].stamp)) {
        const varve_column_marks marks = shortcut->marks[number];
        char *values = shortcut->values[number];
        const size_t size = shortcut->size;
        char *value = values + row * size;
        if (marks.ticks) {
            const varve_tick now = head->tick;
            const uint32_t first = chunk->first_row;
            VARVE_DETAIL_PREFETCH(marks.ticks - row);
            VARVE_DETAIL_PREFETCH(value);
            varve_detail_set_written(marks.ticks - row, now);
            varve_detail_store(varve_detail_band_tick_at(values - first * size, first + row), now);
        }
        varve_detail_mark(&marks.stamp->dirty, (uint64_t)1 << (row >> chunk->page_shift));
        varve_detail_stamp(head, chunk, marks.stamp, id);
        return value;
    }
    const varve_column_layout *column = varve_detail_column(chunk, id);
    return column->id != 0 ? varve_detail_write_cell(head, chunk, column, row, lends) : NULL;
}

static inline const void *varve_detail_get(const varve_world *world, varve_entity entity,
                                           varve_component component) {
    const varve_world_head *head = (const varve_world_head *)world;
    if (VARVE_UNLIKELY(!head)) {
        return NULL;
    }
    const void *value = varve_detail_read_at(head, varve_detail_locate(head, entity), component);
    return VARVE_LIKELY(value) || !head->sparse_type_count
               ? value
               : varve_detail_get_sparse(world, entity, component);
}

VARVE_INLINE const void *varve_get(const varve_world *world, varve_entity entity, varve_component component) {
    const void *value = varve_detail_get(world, entity, component);
    if (value) {
        VARVE_AUDIT((const varve_world_head *)world, NULL, component.id, false);
    }
    return value;
}

VARVE_INLINE bool varve_has(const varve_world *world, varve_entity entity, varve_component component) {
    return varve_detail_get(world, entity, component) != NULL;
}

VARVE_INLINE void *varve_get_mut(varve_world *world, varve_entity entity, varve_component component) {
    varve_world_head *head = (varve_world_head *)world;
    if (VARVE_UNLIKELY(!head)) {
        return NULL;
    }
    VARVE_AUDIT(head, NULL, component.id, true);
    void *value = varve_detail_write_at(head, varve_detail_locate(head, entity), component, true);
    return VARVE_LIKELY(value) ? value : varve_detail_get_mut_elsewhere(world, entity, component);
}

VARVE_END_DECLARATIONS

#endif
