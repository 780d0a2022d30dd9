/* Marking a part of a value as written. Change ticks move as for any write. Snapshots and checksums get the
 * range from a log, in place of the mask bit that would have them read the whole value. */
#include "core/world/world.h"

/* Rounding makes nearby writes log the same range, which readers then drop. A value's own bytes are left
 * exact if it owns anything, since a range that reaches a list's header has the whole list read. */
static varve_range round_out(const varve_type *type, varve_range range) {
    if (range.list > 0 || !type->owns) {
        const size_t end = varve_align_up(range.offset + range.size, VARVE_RANGE_GRAIN);
        range.offset -= range.offset % VARVE_RANGE_GRAIN;
        range.size = end - range.offset;
    }
    return range;
}

void varve_world_write_range(varve_world *world, const varve_type *type, varve_entity entity,
                             varve_range range) {
    range.id = type->id;
    range.slot = varve_slot(entity);
    VARVE_AUDIT(&world->storage.head, NULL, type->id, true);
    if (!type->is_boxed || varve_type_has_hooks(type) || varve_type_is_local(type)) {
        const varve_component component = {type->id};
        (void)(entity ? varve_get_mut(world, entity, component) : varve_resource_mut(world, component));
        return;
    }
    if (entity && type->shape.references) {
        varve_dirty_lend(&world->storage, entity, type->id, 1);
    }
    if (entity && varve_type_is_sparse(type)) {
        varve_dirty_write_sparse_range(&world->storage, round_out(type, range));
    } else if (entity) {
        varve_dirty_write_row_range(&world->storage, varve_world_locate(world, entity),
                                    round_out(type, range));
    } else {
        varve_dirty_write_resource_range(&world->storage.dirty, &varve_resource_stamp(world, type->id)->dirty,
                                         round_out(type, range));
    }
}
