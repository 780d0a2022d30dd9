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

/* The value at a location, or NULL if `shortcut` does not lead there. */
static inline const void *varve_detail_read_shortcut(const varve_shortcut *shortcut, uint32_t location,
                                                     uint32_t id) {
    const size_t number = (size_t)location >> VARVE_ROW_BITS;
    return VARVE_LIKELY(shortcut->id == id && shortcut->values[number])
               ? shortcut->values[number] + (size_t)(location % VARVE_CHUNK_ROWS) * shortcut->size
               : NULL;
}

static inline const void *varve_detail_read_chunk(const varve_world_head *head, uint32_t location,
                                                  uint32_t id) {
    const varve_chunk *chunk = &head->chunks[location >> VARVE_ROW_BITS];
    const varve_column_layout *column = varve_detail_column(chunk, id);
    return column->id != 0 ? varve_detail_cell(chunk, column, location % VARVE_CHUNK_ROWS) : NULL;
}

/* The value at a location, or NULL if its table has no such column. */
static inline const void *varve_detail_read_at(const varve_world_head *head, uint32_t location,
                                               varve_component component) {
    const uint32_t id = varve_detail_key(component);
    const void *value = varve_detail_read_shortcut(&head->shortcuts[id % VARVE_SHORTCUT_COUNT], location, id);
    return VARVE_LIKELY(value) ? value : varve_detail_read_chunk(head, location, id);
}

/* Where a shortcut leads for a write at this location, or NULL. */
static inline const varve_column_place *varve_detail_place(const varve_world_head *head, uint32_t location,
                                                           uint32_t id) {
    const varve_shortcut *shortcut = &head->shortcuts[id % VARVE_SHORTCUT_COUNT];
    const uint32_t number = location >> VARVE_ROW_BITS;
    return VARVE_LIKELY(shortcut->id == id && shortcut->places[number].stamp) ? &shortcut->places[number]
                                                                              : NULL;
}

/* Marks the value at a location as changed, and returns it. */
static inline void *varve_detail_write_place(varve_world_head *head, const varve_column_place *place,
                                             uint32_t location, uint32_t id) {
    const varve_tick now = head->tick;
    const size_t row = location % VARVE_CHUNK_ROWS;
    varve_stamp *stamp = place->stamp;
    if (VARVE_UNLIKELY(stamp->written != now)) {
        varve_detail_stamp(head, &head->chunks[location >> VARVE_ROW_BITS], stamp, id);
    }
    char *values = place->values;
    char *value = values + row * head->shortcuts[id % VARVE_SHORTCUT_COUNT].size;
    const uint64_t page = (uint64_t)1 << (row >> place->page_shift);
    if (place->ticks) {
        varve_tick *first_band = (varve_tick *)(void *)(values - place->band_distance);
        varve_tick *band = first_band - (place->band_row + row) / VARVE_BAND_ROWS;
        varve_detail_set_written(place->ticks - row, now);
        varve_detail_store(band, now);
    }
    varve_detail_mark(&stamp->dirty, page);
    return value;
}

static inline void *varve_detail_write_chunk(varve_world_head *head, uint32_t location, uint32_t id,
                                             bool lends) {
    const varve_chunk *chunk = &head->chunks[location >> VARVE_ROW_BITS];
    const varve_column_layout *column = varve_detail_column(chunk, id);
    return column->id != 0 ? varve_detail_write_cell(head, chunk, column, location % VARVE_CHUNK_ROWS, lends)
                           : NULL;
}

/* The value at a location, marked as changed, or NULL if its table has no such column. */
static inline void *varve_detail_write_at(varve_world_head *head, uint32_t location,
                                          varve_component component, bool lends) {
    const uint32_t id = varve_detail_key(component);
    const varve_column_place *place = varve_detail_place(head, location, id);
    return VARVE_LIKELY(place) ? varve_detail_write_place(head, place, location, id)
                               : varve_detail_write_chunk(head, location, id, lends);
}

/* All that the usual case needs is read before any branch, so that a loop can keep it in registers. For that
 * a NULL world reads as one that has no entity. */
static inline const void *varve_detail_get(const varve_world *world, varve_entity entity,
                                           varve_component component) {
    static varve_world_head empty; /* never written */
    const varve_world_head *head = world ? (const varve_world_head *)world : &empty;
    const uint32_t id = varve_detail_key(component);
    const varve_shortcut shortcut = head->shortcuts[id % VARVE_SHORTCUT_COUNT];
    const uint32_t location = varve_detail_locate(head, entity);
    const void *value = varve_detail_read_shortcut(&shortcut, location, id);
    if (VARVE_LIKELY(value) || !world) {
        return value;
    }
    value = varve_detail_read_chunk(head, location, id);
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
    const uint32_t id = varve_detail_key(component);
    const uint32_t location = varve_detail_locate(head, entity);
    const varve_column_place *place = varve_detail_place(head, location, id);
    if (VARVE_LIKELY(place)) {
        return varve_detail_write_place(head, place, location, id);
    }
    void *value = varve_detail_write_chunk(head, location, id, true);
    return VARVE_LIKELY(value) ? value : varve_detail_get_mut_elsewhere(world, entity, component);
}

VARVE_END_DECLARATIONS

#endif
