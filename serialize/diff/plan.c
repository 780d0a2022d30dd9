/* Reading the chosen entries: whether each still applies, and the values that they give. */
#include "serialize/diff/plan.h"

#include "core/world/id_types.h"
#include "core/world/inherited_types.h"
#include "core/world/scratch_memory.h"
#include "storage/types/assign.h"
#include "storage/types/compare.h"
#include "storage/types/owned.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

void varve_plan_report(const varve_plan *plan, const varve_diff_entry *entry, varve_status status,
                       const char *format, ...) {
    char line[128], cause[128];
    const size_t length = varve_diff_format_line(entry, line, sizeof line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    varve_report(varve_world_host(plan->world), status, "cannot apply '%s%s': %s", line,
                 length < sizeof line ? "" : "...", cause);
}

static void drop_values(varve_world *world, const varve_plan_step *step) {
    for (size_t i = 0; i < step->value_count; i++) {
        if (step->values[i].staged) {
            varve_type_destroy(varve_world_host(world), step->values[i].type, step->values[i].staged, 1);
        }
    }
}

void varve_plan_drop(const varve_plan *plan) {
    for (size_t i = 0; i < plan->step_count; i++) {
        drop_values(plan->world, &plan->steps[i]);
    }
    drop_values(plan->world, &plan->resources);
}

/* ---- Components and resources ---- */

static varve_status find_type(varve_plan *plan, const varve_diff_entry *entry, const varve_type **type) {
    const varve_type *listed = varve_diff_type(entry);
    if ((*type = plan->types[listed->id])) {
        return VARVE_OK;
    }
    if (!varve_storage_lookup(&plan->world->storage, listed->desc.name) &&
        (!varve_inherited_types_register(plan->world, listed->desc.name) ||
         !varve_id_types_register(plan->world, listed->desc.name))) {
        return varve_last_error(plan->world)->status;
    }
    if (!(*type = varve_storage_lookup(&plan->world->storage, listed->desc.name))) {
        return VARVE_PLAN_REFUSE(plan, entry, VARVE_ERR_MISMATCH,
                                 "the component is not registered in this world");
    }
    plan->types[listed->id] = *type;
    return varve_type_match(varve_world_host(plan->world), *type, listed, VARVE_LOCAL);
}

/* Whether a value matches the entry's `before`. `place` is the entry's field in the value. */
static bool is_as_before(const varve_diff_entry *entry, const varve_place *place) {
    const varve_type *type = varve_diff_type(entry);
    if (entry->kind == VARVE_DIFF_REMOVED) {
        return varve_shape_equal(&type->shape, place->data, entry->before.value);
    }
    if (varve_type_has_hooks(type) && !entry->field[0]) {
        return varve_type_equal(type, place->data, entry->before.field);
    }
    if (type->shape.field_count == 0) {
        return memcmp(place->data + entry->byte_offset, entry->before.field, entry->field_size) == 0;
    }
    varve_place expected = *place;
    expected.data = (char *)entry->before.field;
    return varve_place_equal(place, &expected);
}

/* Whether the world has what the entry started from. */
static varve_status check_present(const varve_plan *plan, const varve_diff_entry *entry,
                                  const void *present) {
    if (entry->kind == VARVE_DIFF_ADDED) {
        return present ? VARVE_PLAN_REFUSE(plan, entry, VARVE_ERR_EXISTS, "it is there already") : VARVE_OK;
    }
    varve_place place;
    if (!present) {
        return VARVE_PLAN_REFUSE(plan, entry, VARVE_ERR_MISSING, "the %s is not there",
                                 entry->entity ? "component" : "resource");
    }
    if (!varve_diff_find_field(entry, present, &place)) {
        return VARVE_PLAN_REFUSE(plan, entry, VARVE_ERR_MISSING,
                                 "the list is now too short to have that item");
    }
    if (!plan->overwrites && varve_diff_compares(varve_diff_type(entry)) && !is_as_before(entry, &place)) {
        return VARVE_PLAN_REFUSE(plan, entry, VARVE_ERR_MISMATCH,
                                 "the value is no longer the one that it started from");
    }
    return VARVE_OK;
}

static varve_status stage(const varve_plan *plan, varve_plan_value *value, const void *from) {
    varve_world *world = plan->world;
    const varve_type *type = value->type;
    void *copy = varve_arena_take(&world->storage.memory, &world->scratch, type->desc.size, type->desc.align,
                                  "scratch memory");
    if (!copy || !varve_type_copy(varve_world_host(world), type, copy, from, 1)) {
        return VARVE_ERR_MEMORY;
    }
    value->staged = copy;
    return VARVE_OK;
}

/* False if there is no memory. */
static bool write_field(const varve_type *type, const varve_place *place, const varve_diff_entry *entry) {
    if (type->shape.is_adapted) {
        const varve_place after = varve_diff_field_place(entry, &entry->after);
        return varve_place_assign(place, &after);
    }
    varve_place_release(place, &type->allocator);
    memcpy(place->data + entry->byte_offset, entry->after.field, entry->field_size);
    return varve_place_own(place, &type->allocator);
}

static varve_status stage_field(const varve_plan *plan, const varve_diff_entry *entry,
                                varve_plan_value *value, const void *present) {
    if (!value->staged && stage(plan, value, present) != VARVE_OK) {
        return VARVE_ERR_MEMORY;
    }
    varve_place place;
    const bool is_found = varve_diff_find_field(entry, value->staged, &place);
    assert(is_found); /* check_present found it in the value that this is a copy of */
    (void)is_found;
    return write_field(value->type, &place, entry)
               ? VARVE_OK
               : VARVE_PLAN_REFUSE(plan, entry, VARVE_ERR_MEMORY, "out of memory for a copy of the field");
}

static varve_status read_value(varve_plan *plan, varve_plan_step *step, const varve_diff_entry *entry) {
    const varve_type *type;
    varve_status status = find_type(plan, entry, &type);
    if (status != VARVE_OK) {
        return status;
    }
    const varve_component component = {type->id};
    const void *present = entry->entity ? varve_get(plan->world, entry->entity, component)
                                        : varve_resource(plan->world, component);
    if ((status = check_present(plan, entry, present)) != VARVE_OK || step->death) {
        return status;
    }
    if (step->value_count == 0) {
        step->values = plan->next_value;
    }
    if (step->value_count == 0 || step->values[step->value_count - 1].type != type) {
        const uint32_t event = entry->kind == VARVE_DIFF_REMOVED ? VARVE_ON_REMOVE : VARVE_ON_SET;
        step->values[step->value_count++] =
            (varve_plan_value){entry, type, NULL, present ? event : VARVE_ON_ADD};
        plan->next_value++;
    }
    varve_plan_value *value = &step->values[step->value_count - 1];
    if (entry->kind == VARVE_DIFF_REMOVED) {
        return VARVE_OK;
    }
    if (varve_type_is_move_only(type)) {
        return VARVE_PLAN_REFUSE(plan, entry, VARVE_ERR_ARGUMENT, "it has a destroy hook and no copy hook");
    }
    if (entry->kind == VARVE_DIFF_ADDED) {
        return stage(plan, value, entry->after.value);
    }
    const bool is_whole = !entry->field[0] && entry->field_size == type->desc.size;
    return is_whole ? stage(plan, value, entry->after.field) : stage_field(plan, entry, value, present);
}

/* ---- Entities ---- */

static varve_status read_birth(const varve_plan *plan, varve_plan_step *step, const varve_diff_entry *entry) {
    const uint32_t slot = varve_slot(entry->entity), max_slot = plan->world->storage.index.max_slot;
    const varve_entity occupant = varve_entity_at(plan->world, slot);
    if (slot > max_slot) {
        return VARVE_PLAN_REFUSE(plan, entry, VARVE_ERR_LIMIT,
                                 "its slot is past the limit (max_slot) of %" PRIu32, max_slot);
    }
    if (occupant && !(step > plan->steps && step[-1].entity == occupant && step[-1].death)) {
        return VARVE_PLAN_REFUSE(plan, entry, VARVE_ERR_EXISTS,
                                 "its slot is taken: " VARVE_ENTITY_FORMAT " is alive",
                                 VARVE_ENTITY_PARTS(occupant));
    }
    step->is_birth = true;
    return VARVE_OK;
}

static varve_status read_entry(varve_plan *plan, const varve_diff_entry *entry) {
    if (entry->kind == VARVE_DIFF_ROW_ORDER || entry->kind == VARVE_DIFF_FUTURE) {
        return VARVE_OK;
    }
    if (!entry->entity) {
        return read_value(plan, &plan->resources, entry);
    }
    if (plan->step_count == 0 || plan->steps[plan->step_count - 1].entity != entry->entity) {
        plan->steps[plan->step_count++] = (varve_plan_step){.entity = entry->entity};
    }
    varve_plan_step *step = &plan->steps[plan->step_count - 1];
    if (entry->kind == VARVE_DIFF_CREATED) {
        return read_birth(plan, step, entry);
    }
    if (!step->is_birth && !varve_is_alive(plan->world, entry->entity)) {
        return VARVE_PLAN_REFUSE(plan, entry, VARVE_ERR_STALE, VARVE_ENTITY_FORMAT " is not alive",
                                 VARVE_ENTITY_PARTS(entry->entity));
    }
    if (entry->component) {
        return read_value(plan, step, entry);
    }
    if (entry->kind == VARVE_DIFF_DESTROYED) {
        step->death = entry;
        return VARVE_OK;
    }
    step->move = entry;
    if (!plan->overwrites && varve_parent(plan->world, entry->entity) != entry->before.parent) {
        return VARVE_PLAN_REFUSE(plan, entry, VARVE_ERR_MISMATCH,
                                 "the parent is no longer the one that it started from");
    }
    return VARVE_OK;
}

varve_status varve_plan_read(varve_plan *plan, const size_t *indices, size_t count) {
    const varve_diff *diff = plan->diff;
    if (!(plan->types = varve_world_scratch_zeroed(plan->world, diff->types.count, sizeof *plan->types)) ||
        !(plan->steps = varve_world_scratch(plan->world, count, sizeof *plan->steps)) ||
        !(plan->next_value = varve_world_scratch(plan->world, count, sizeof *plan->next_value))) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        assert(!indices || i == 0 || indices[i - 1] < indices[i]);
        const varve_status status = read_entry(plan, varve_diff_entry_at(diff, indices ? indices[i] : i));
        if (status != VARVE_OK) {
            return status;
        }
    }
    return VARVE_OK;
}
