/* The size checks behind the macros of typed.h. */
#include "core/world/world.h"

/* A mismatch is a bug in the program, so it is reported even through a const world. varve_report may be
 * called from many threads at once. */
static varve_host *host_of(const varve_storage *storage) {
    return (varve_host *)&storage->host;
}

bool varve_detail_check_size(const varve_world *world, varve_component component, size_t size,
                             const char *type) {
    const varve_type *actual = world ? varve_type_of(&world->storage, component) : NULL;
    if (!actual || actual->desc.size == size) {
        return true;
    }
    varve_report(host_of(&world->storage), VARVE_ERR_MISMATCH,
                 "component '%s' has %zu bytes, so it cannot be used as %s, which has %zu", actual->desc.name,
                 actual->desc.size, type, size);
    return false;
}

bool varve_detail_check_term_size(const varve_iter *it, size_t term, size_t size, const char *type) {
    const varve_query *query = (const varve_query *)(const void *)it->cursor.query;
    if (!query || it->cursor.chunk == 0 || term >= query->head.term_count) {
        return true;
    }
    const varve_storage *storage = varve_query_storage(query);
    const varve_type *actual = varve_type_of(storage, (varve_component){query->ids[term]});
    if (!actual || actual->desc.size == size) {
        return true;
    }
    varve_report(
        host_of(storage), VARVE_ERR_MISMATCH,
        "query term %zu is component '%s', which has %zu bytes, so it cannot be used as %s, which has %zu",
        term, actual->desc.name, actual->desc.size, type, size);
    return false;
}
