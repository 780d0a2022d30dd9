/* Getting the values of a list of handles. */
#include "core/world/world.h"

/* How many handles ahead the records are asked for. The values are asked for as they are found, and arrive
 * while later ones are looked up. */
enum {
    LOOKAHEAD = 16
};

VARVE_ALWAYS_INLINE uint32_t locate_in_list(const varve_world_head *head, const varve_entity *entities,
                                            size_t at, size_t count) {
    if (at + LOOKAHEAD < count) {
        const uint32_t slot = (uint32_t)entities[at + LOOKAHEAD];
        if (VARVE_LIKELY(slot >> VARVE_PAGE_SLOT_BITS < head->page_count)) {
            varve_prefetch(varve_index_record(head, slot));
        }
    }
    return varve_detail_locate(head, entities[at]);
}

size_t varve_get_many(const varve_world *world, const varve_entity *entities, size_t count,
                      varve_component component, const void **out) {
    if (!world || !entities || !out) {
        return 0;
    }
    VARVE_AUDIT(&world->storage.head, NULL, component.id, false);
    const varve_world_head *head = &world->storage.head;
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        const void *value = varve_detail_read_at(head, locate_in_list(head, entities, i, count), component);
        value = VARVE_LIKELY(value) ? value : varve_detail_get_sparse(world, entities[i], component);
        varve_prefetch(value);
        out[i] = value;
        found += value != NULL;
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
        void *value = varve_detail_write_at(head, locate_in_list(head, entities, i, count), component, true);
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
