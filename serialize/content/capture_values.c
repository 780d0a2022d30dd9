/* Captures values, and what holds them outside the tables: resources, and sparse sets, which become lists. */
#include "serialize/content/capturer.h"

typedef struct reference_mapper {
    varve_capturer *work;
    varve_catalogue_entry *entry;
    varve_status status;
} reference_mapper;

/* A stale handle counts in the checksum, so a whole world with handles keeps those too. */
static varve_entity to_reference(varve_entity entity, void *user) {
    reference_mapper *from = user;
    varve_capturer *work = from->work;
    varve_entity reference = 0;
    if (varve_source_is_alive(&work->source, entity)) {
        reference = varve_numbering_reference(&work->numbering, varve_slot(entity));
    } else if (varve_capture_has_handles(work) && varve_capture_is_whole(work) && from->status == VARVE_OK) {
        from->status = varve_content_refer_to_stale(work->content, entity, &reference);
    }
    from->entry->nulled_count += reference == 0;
    return reference;
}

static void normalise_bools(const varve_place *first, size_t count, size_t stride, void *user) {
    (void)user;
    for (size_t i = 0; i < count; i++) {
        first->data[i * stride] = first->data[i * stride] != 0;
    }
}

bool varve_capture_convert_values(varve_capturer *work, const varve_catalogue_entry *entry, char *to,
                                  const char *from, size_t count) {
    const size_t size = entry->saved->size;
    if (varve_conversion_is_copy(&entry->conversion)) {
        memcpy(to, from, count * size);
        return true;
    }
    const varve_workspace space = varve_content_workspace(work->content);
    for (size_t i = 0; i < count; i++) {
        varve_error misfit;
        if (varve_convert(&entry->conversion, &space, to + i * size, from + i * entry->type->desc.size,
                          &misfit) != VARVE_OK) {
            return false;
        }
        if (misfit.status != VARVE_OK) { /* only a string with an adapter can hold what a file cannot */
            varve_report(space.memory->host, misfit.status, "cannot save component '%s': %s", entry->name,
                         misfit.message);
            return false;
        }
    }
    return true;
}

bool varve_capture_finish_values(varve_capturer *work, varve_catalogue_entry *entry, char *values,
                                 size_t count) {
    const varve_shape *shape = &varve_content_type(entry->saved)->shape;
    reference_mapper from = {work, entry, VARVE_OK};
    varve_shape_visit(shape, values, count, VARVE_KIND_BIT(VARVE_BOOL), normalise_bools, NULL);
    varve_shape_remap(shape, values, count, to_reference, &from);
    return from.status == VARVE_OK;
}

bool varve_capture_report_no_memory(const varve_capturer *work, const varve_catalogue_entry *entry) {
    varve_report(work->content->memory.host, VARVE_ERR_MEMORY,
                 "out of memory: could not read a value of '%s'", entry->type->desc.name);
    return false;
}

/* ---- Resources ---- */

static bool fill_resource(varve_capturer *work, const varve_view_box *from) {
    varve_catalogue_entry *entry = varve_catalogue_find(&work->catalogue, from->type);
    if (!entry->saved) {
        return true;
    }
    const char *value = varve_view_box_value(from);
    if (!value) {
        return varve_capture_report_no_memory(work, entry);
    }
    varve_content_column resource = {entry->saved, NULL};
    if (varve_content_add_resource(work->content, &resource) != VARVE_OK) {
        return false;
    }
    char *saved = varve_column_value(&resource, 0);
    return (entry->saved->size == 0 || varve_capture_convert_values(work, entry, saved, value, 1)) &&
           varve_capture_finish_values(work, entry, saved, 1);
}

bool varve_capture_fill_resources(varve_capturer *work) {
    const uint32_t count = varve_capture_is_whole(work) ? work->source.resource_count : 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!fill_resource(work, &work->source.resources[i])) {
            return false;
        }
    }
    return true;
}

/* ---- Sparse sets to lists ---- */

bool varve_capture_count_sparse_values(varve_capturer *work) {
    const varve_view_sets *sets = &work->source.sets;
    if (!(work->holders = varve_capture_take(work, sets->count, sizeof *work->holders))) {
        return false;
    }
    for (size_t i = 0; i < sets->count; i++) {
        const varve_type *type = sets->items[i].type;
        varve_holders *holders = &work->holders[i];
        if (!varve_numbering_list_holders(&work->numbering, &sets->items[i], &work->catalogue.space,
                                          holders) ||
            (holders->count > 0 && !type->is_switch &&
             !varve_catalogue_count(&work->catalogue, type, holders->count))) {
            return false;
        }
    }
    return true;
}

static void write_holders(uint32_t *numbers, const varve_holders *holders) {
    for (size_t i = 0; i < holders->count; i++) {
        numbers[i] = holders->items[i].number;
    }
}

static bool fill_sparse(varve_capturer *work, const varve_view_set *set, const varve_holders *holders) {
    varve_catalogue_entry *entry = varve_catalogue_find(&work->catalogue, set->type);
    varve_content_column column = {entry->saved, NULL};
    uint32_t *numbers;
    if (!entry->saved) {
        return true;
    }
    if (varve_content_add_sparse(work->content, &column, holders->count, &numbers) != VARVE_OK) {
        return false;
    }
    write_holders(numbers, holders);
    for (size_t i = 0; entry->saved->size > 0 && i < holders->count; i++) {
        const char *value = varve_view_sparse_value(set, varve_view_holder(set, holders->items[i].slot));
        if (!(value ? varve_capture_convert_values(work, entry, varve_column_value(&column, i), value, 1)
                    : varve_capture_report_no_memory(work, entry))) {
            return false;
        }
    }
    return varve_capture_finish_values(work, entry, varve_column_value(&column, 0), holders->count);
}

/* A switch is left out along with its component. */
static bool fill_off(varve_capturer *work, const varve_type *switch_type, const varve_holders *holders) {
    const varve_catalogue_entry *entry =
        varve_catalogue_named(&work->catalogue, switch_type->desc.name + sizeof VARVE_SWITCH_PREFIX - 1);
    uint32_t *numbers;
    if (!entry || !entry->saved) {
        return true;
    }
    if (varve_content_add_off(work->content, entry->saved, holders->count, &numbers) != VARVE_OK) {
        return false;
    }
    write_holders(numbers, holders);
    return true;
}

bool varve_capture_fill_lists(varve_capturer *work) {
    for (size_t i = 0; i < work->source.sets.count; i++) {
        const varve_view_set *set = &work->source.sets.items[i];
        const varve_holders *holders = &work->holders[i];
        if (holders->count > 0 &&
            !(set->type->is_switch ? fill_off(work, set->type, holders) : fill_sparse(work, set, holders))) {
            return false;
        }
    }
    return true;
}
