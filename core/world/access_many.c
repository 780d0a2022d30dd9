/* Getting the values of a list of handles. */
#include "core/world/world.h"

/* How many handles ahead the records are asked for. The values are asked for as they are found, and arrive
 * while later ones are looked up. */
enum {
    LOOKAHEAD = 16,
    CACHED_ENTITIES = 1 << 15 /* in a smaller world, prefetching costs more than it saves */
};

VARVE_ALWAYS_INLINE void prefetch_record(const varve_world_head *head, const varve_entity *entities,
                                         size_t at, size_t count) {
    if (at < count) {
        const uint32_t slot = (uint32_t)entities[at];
        if (VARVE_LIKELY(slot >> VARVE_PAGE_SLOT_BITS < head->page_count)) {
            varve_prefetch(varve_index_record(head, slot));
        }
    }
}

/* Finds values through the shortcut alone, from `at` on, and returns the first that it cannot find. It makes
 * no call and reads copies, so all that it needs stays in registers. `prefetches` is a constant. */
VARVE_ALWAYS_INLINE size_t follow_shortcut(const varve_world_head *head, varve_shortcut shortcut,
                                           const varve_entity *entities, size_t at, size_t count,
                                           const void **out, bool prefetches) {
    varve_record *const *pages = head->records;
    const uint32_t page_count = head->page_count;
    for (; at < count; at++) {
        if (prefetches) {
            prefetch_record(head, entities, at + LOOKAHEAD, count);
        }
        const uint32_t location = varve_detail_locate_in(pages, page_count, entities[at]);
        const char *values = shortcut.values[location >> VARVE_ROW_BITS];
        if (VARVE_UNLIKELY(!values)) {
            break;
        }
        out[at] = values + (size_t)varve_row_at(location) * shortcut.size;
        if (prefetches) {
            varve_prefetch(out[at]);
        }
    }
    return at;
}

size_t varve_get_many(const varve_world *world, const varve_entity *entities, size_t count,
                      varve_component component, const void **out) {
    if (!world || !entities || !out) {
        return 0;
    }
    VARVE_AUDIT(&world->storage.head, NULL, component.id, false);
    const varve_world_head *head = &world->storage.head;
    const varve_shortcut *shortcut = &head->shortcuts[component.id % VARVE_SHORTCUT_COUNT];
    const bool has_shortcut = shortcut->id == varve_detail_key(component);
    const bool prefetches = world->storage.index.count > CACHED_ENTITIES;
    size_t found = count;
    for (size_t i = 0; i < count; i++) {
        if (has_shortcut) {
            i = prefetches ? follow_shortcut(head, *shortcut, entities, i, count, out, true)
                           : follow_shortcut(head, *shortcut, entities, i, count, out, false);
            if (i == count) {
                break;
            }
        }
        prefetch_record(head, entities, i + LOOKAHEAD, count);
        out[i] = varve_detail_get(world, entities[i], component);
        varve_prefetch(out[i]);
        found -= out[i] == NULL;
    }
    return found;
}

size_t varve_get_mut_many(varve_world *world, const varve_entity *entities, size_t count,
                          varve_component component, void **out) {
    if (!world || varve_check_list(varve_world_host(world), entities, count, "entities") != VARVE_OK ||
        varve_check_list(varve_world_host(world), out, count, "results") != VARVE_OK) {
        return 0;
    }
    varve_world_check_component(world, component); /* an unknown one is reported, and found nowhere */
    VARVE_AUDIT(&world->storage.head, NULL, component.id, true);
    varve_world_head *head = &world->storage.head;
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        prefetch_record(head, entities, i + LOOKAHEAD, count);
        void *value = varve_detail_write_at(head, varve_detail_locate(head, entities[i]), component, true);
        value = VARVE_LIKELY(value) || !varve_detail_get_sparse(world, entities[i], component)
                    ? value
                    : varve_detail_get_mut_elsewhere(world, entities[i], component);
        varve_prefetch(value);
        out[i] = value;
        found += value != NULL;
    }
    if (found > 0 && VARVE_UNLIKELY(varve_type_of(&world->storage, component)->shape.references)) {
        varve_dirty_lend_many(&world->storage, component.id, entities, count, false);
    }
    return found;
}
