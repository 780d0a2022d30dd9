/* An iterator over the referrers of a target. It keeps only the last slot, and asks the index anew at each
 * step, so the loop may write references and make other lookups. */
#include "core/links/referrers.h"
#include "query/iterator.h"

static bool step(varve_iter *it) {
    varve_cursor *cursor = &it->cursor;
    if (!varve_cursor_versions_hold(cursor)) {
        return varve_iter_invalidate(it);
    }
    const varve_selection selection = varve_select(varve_cursor_query(cursor));
    varve_world *world = (varve_world *)(void *)cursor->query->world;
    const varve_component component = {cursor->reference_id};
    varve_entity entity;
    while (varve_referrers_after(world, cursor->target, component, cursor->position, &entity, 1) > 0) {
        const uint32_t location = varve_world_locate(world, entity);
        uint32_t present = 0;
        cursor->position = varve_slot(entity);
        if (varve_query_matches_table(selection.query, varve_table_at(&world->storage, location)) &&
            (varve_selection_is_whole(&selection) ||
             varve_selection_has(&selection, cursor->position, &present))) {
            return varve_iter_stand_at(it, location, 1, present);
        }
    }
    return varve_iter_finish(it, VARVE_OK);
}

varve_iter varve_query_referrers(const varve_query *query, varve_entity target, varve_component component) {
    varve_iter it = varve_query_iter(query);
    if (!query) {
        return it;
    }
    const varve_status status =
        varve_check_lookup((varve_world *)(void *)query->head.world, component, NULL, 0);
    if (status != VARVE_OK) {
        varve_iter_finish(&it, status);
        return it;
    }
    it.cursor.step = step;
    it.cursor.target = target;
    it.cursor.reference_id = component.id;
    it.cursor.has_own_order = true;
    return it;
}
