/* Running a conversion. An array, a list and a single value are all sequences, so any can become another. */
#include "serialize/content/conversion.h"

#include "storage/rows.h"
#include "storage/types/owned.h"
#include "storage/types/scalar.h"
#include "storage/types/shape_check.h"
#include "storage/types/trail.h"

#include <assert.h>

typedef struct converter {
    const varve_workspace *space;
    const varve_omitted *omitted; /* NULL if nothing is */
    varve_error *misfit;
    bool has_failed;
} converter;

static void record_misfit(const converter *run, const varve_trail *trail, const varve_error *cause) {
    char path[VARVE_TRAIL_TEXT_SIZE];
    if (run->misfit->status == VARVE_OK) {
        varve_trail_format(trail, path, sizeof path);
        varve_explain(run->misfit, cause->status, "%s: %s", path, cause->message);
    }
}

static void *take(converter *run, size_t count, size_t size, size_t declared, size_t align) {
    void *block =
        run->has_failed ? NULL : varve_workspace_take_values(run->space, count, size, declared, align);
    run->has_failed = !block;
    return block;
}

/* Claims what an adapter is about to allocate. */
static bool claim(converter *run, size_t count, size_t size) {
    run->has_failed =
        run->has_failed || varve_allowance_claim(run->space->allowance, run->space->memory->host, count, size,
                                                 "values") != VARVE_OK;
    return !run->has_failed;
}

static void report_no_memory(converter *run, const varve_place *place) {
    varve_report(run->space->memory->host, VARVE_ERR_MEMORY, "out of memory: could not fill field '%s'",
                 place->field->name);
    run->has_failed = true;
}

static varve_entity to_null(varve_entity entity, void *user) {
    (void)entity, (void)user;
    return 0;
}

void varve_place_null_references(const varve_place *place) {
    if (place->kind == VARVE_ENTITY) {
        varve_place_store_bits(place, 0);
    } else if (place->kind == VARVE_STRUCT) {
        const varve_shape shape = varve_place_shape(place);
        varve_shape_remap(&shape, place->data, 1, to_null, NULL);
    }
}

/* ---- Leaves ---- */

/* Moves each flag that is set to where its name is now. */
static bool convert_bit_flags(const varve_match *match, const varve_place *to, const varve_place *from,
                              varve_error *cause) {
    const uint64_t bits = varve_place_bits(from);
    uint64_t left = bits, gone = 0, converted = 0;
    for (const varve_enum_pair *pair = match->pairs; pair < match->pairs + match->pair_count; pair++) {
        if (pair->from == 0 || (bits & pair->from) != pair->from) {
            continue;
        }
        if (pair->is_gone) {
            gone |= pair->from;
        } else {
            converted |= pair->to;
            left &= ~pair->from;
        }
    }
    if (left && ((left & gone) || !match->keeps_numbers || left > varve_low_bits((uint32_t)to->size * 8))) {
        return VARVE_BECAUSE(cause, VARVE_ERR_LIMIT, "its bits 0x%" PRIx64 " are no longer among its flags",
                             left);
    }
    varve_place_store_bits(to, converted | left);
    return true;
}

static bool convert_enum(const varve_match *match, const varve_place *to, const varve_place *from,
                         varve_error *cause) {
    const uint64_t bits = varve_place_bits(from);
    size_t low = 0;
    for (size_t high = match->pair_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (match->pairs[middle].from < bits) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const varve_enum_pair *pair =
        low < match->pair_count && match->pairs[low].from == bits ? &match->pairs[low] : NULL;
    if (pair && !pair->is_gone) {
        varve_place_store_bits(to, pair->to);
        return true;
    }
    if (match->to->bit_flags) {
        return convert_bit_flags(match, to, from, cause);
    }
    if (!pair && match->keeps_numbers) {
        return varve_scalar_convert(to, from, cause);
    }
    char text[VARVE_SCALAR_TEXT_SIZE];
    return VARVE_BECAUSE(cause, VARVE_ERR_LIMIT, "%s %s", varve_scalar_format(from, text),
                         pair ? "is no longer one of its enumerators"
                              : "has no name, and the enumerators have moved");
}

static bool convert_text(converter *run, const varve_place *to, const varve_place *from, varve_error *cause) {
    size_t length;
    const char *text = varve_place_text(from, &length);
    const varve_string_adapter *adapter = to->field->string_adapter;
    if (adapter) {
        if (claim(run, length, 1) && !adapter->set(to->data, text, length, adapter->user)) {
            report_no_memory(run, to);
        }
        return true;
    }
    if (from->field->string_adapter && memchr(text, 0, length)) {
        return VARVE_BECAUSE(cause, VARVE_ERR_LIMIT, "the string has a NUL in it");
    }
    if (to->kind == VARVE_STRING) {
        char *copy = length > 0 ? take(run, length + 1, 1, 1, 1) : NULL;
        if (copy) {
            memcpy(copy, text, length);
            copy[length] = 0;
        }
        memcpy(to->data, &(varve_string){copy, 0}, sizeof(varve_string));
        return true;
    }
    /* Text may fill its array, with no NUL, only if the old array had the same size: the program may rely on
     * a NUL. */
    if (length >= to->size && !(from->kind == VARVE_TEXT && from->size == to->size)) {
        return VARVE_BECAUSE(cause, VARVE_ERR_LIMIT, "%zu characters and a NUL do not fit in %zu bytes",
                             length, to->size);
    }
    memcpy(to->data, text, length);
    memset(to->data + length, 0, to->size - length);
    return true;
}

/* ---- Structs and sequences ---- */

static void convert_sequence(converter *run, const varve_match *match, const varve_place *to,
                             const varve_place *from, const varve_trail *trail);

static varve_place member_place(const varve_field *field, const char *value) {
    return (varve_place){field, (char *)value + field->offset, field->size / field->count, field->count,
                         field->kind};
}

static inline void copy_given(const converter *run, void *to, const void *from, size_t size) {
    if (VARVE_UNLIKELY(run->omitted)) {
        varve_omitted_copy(run->omitted, to, from, size);
    } else {
        varve_copy_value(to, from, size);
    }
}

static void convert_struct(converter *run, const varve_match *match, char *to, const char *from,
                           const varve_trail *above) {
    for (const varve_match *part = match->parts; part < match->parts + match->part_count; part++) {
        if (part->copied) {
            copy_given(run, to + part->to->offset, from + part->from->offset, part->copied);
            continue;
        }
        if (run->omitted && varve_omitted_covers(run->omitted, from + part->from->offset, part->from->size)) {
            continue;
        }
        const varve_trail trail = {above, part->to->name, 0};
        const varve_place target = member_place(part->to, to), source = member_place(part->from, from);
        if (part->is_mismatched) {
            varve_error cause;
            varve_explain(&cause, VARVE_ERR_MISMATCH, "a %s%s cannot become a %s%s",
                          part->from->kind == VARVE_LIST ? "list of " : "",
                          varve_kind_name(varve_field_content(part->from)),
                          part->to->kind == VARVE_LIST ? "list of " : "",
                          varve_kind_name(varve_field_content(part->to)));
            record_misfit(run, &trail, &cause);
        } else {
            convert_sequence(run, part, &target, &source, &trail);
        }
    }
}

static void convert_element(converter *run, const varve_match *match, const varve_place *to,
                            const varve_place *from, const varve_trail *trail) {
    varve_error cause;
    if (to->kind == VARVE_LIST) {
        convert_sequence(run, match, to, from, trail);
    } else if (to->kind == VARVE_STRUCT) {
        convert_struct(run, match, to->data, from->data, trail);
    } else if (!(match->pairs                     ? convert_enum(match, to, from, &cause)
                 : varve_kind_is_scalar(to->kind) ? varve_scalar_convert(to, from, &cause)
                                                  : convert_text(run, to, from, &cause))) {
        record_misfit(run, trail, &cause);
    }
}

static bool is_sequence(const varve_place *place) {
    return varve_place_is_array(place) || varve_place_is_list(place);
}

static size_t length_of(const varve_place *place) {
    return is_sequence(place) ? varve_place_part_count(place) : 1;
}

static varve_place element_of(const varve_place *place, size_t index) {
    return is_sequence(place) ? varve_place_part(place, index) : *place;
}

static void make_adapted_items(converter *run, const varve_place *list, size_t count, size_t declared) {
    varve_place_splice(list, NULL, 0, varve_place_part_count(list), NULL, 0);
    if (claim(run, count, declared) && !varve_place_splice(list, NULL, 0, 0, NULL, count)) {
        report_no_memory(run, list);
    }
    const bool has_entities = varve_field_kinds(list->field) & VARVE_KIND_BIT(VARVE_ENTITY);
    for (size_t i = 0; has_entities && !run->has_failed && i < count; i++) {
        const varve_place item = varve_place_part(list, i);
        varve_place_null_references(&item);
    }
}

/* Gives a list this many items, which are zeroed unless its adapter makes them. */
static void make_items(converter *run, const varve_place *list, size_t count) {
    const size_t size = list->field->item_size;
    const size_t align = VARVE_MIN(size & (~size + 1), VARVE_MAX_ALIGN);
    const size_t declared = varve_declared_size(list->field->fields, list->field->field_count, size);
    if (list->field->list_adapter) {
        make_adapted_items(run, list, count, declared);
        return;
    }
    void *items = count > 0 ? take(run, count, size, declared, align) : NULL;
    const varve_list made = {items ? memset(items, 0, count * size) : NULL, items ? count : 0, 0};
    memcpy(list->data, &made, sizeof made);
}

static void convert_sequence(converter *run, const varve_match *match, const varve_place *to,
                             const varve_place *from, const varve_trail *trail) {
    const size_t given = length_of(from);
    if (varve_place_is_list(to) && given > varve_list_limit(to->field)) {
        varve_error cause;
        varve_explain(&cause, VARVE_ERR_LIMIT, "%zu items do not fit in a list of at most %zu", given,
                      varve_list_limit(to->field));
        record_misfit(run, trail, &cause);
        return;
    }
    if (varve_place_is_list(to)) {
        make_items(run, to, given);
    }
    const size_t count = VARVE_MIN(given, length_of(to));
    if (count < given && !run->has_failed) {
        const varve_place cut = element_of(from, count);
        if (!varve_is_all_zero(cut.data, (given - count) * cut.size)) {
            varve_error cause;
            varve_explain(&cause, VARVE_ERR_LIMIT,
                          "%zu elements do not fit in %zu, and the rest are not all zeros", given, count);
            record_misfit(run, trail, &cause);
            return;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const varve_place target = element_of(to, i), source = element_of(from, i);
        if (match->elements_agree && target.kind != VARVE_LIST) {
            copy_given(run, target.data, source.data, count * target.size);
            return;
        }
        const varve_trail step = {trail, NULL, i};
        convert_element(run, match, &target, &source, is_sequence(to) ? &step : trail);
    }
}

varve_status varve_convert_given(const varve_conversion *conversion, const varve_workspace *space, void *to,
                                 const varve_omitted *from, varve_error *misfit) {
    converter run = {space, from->count > 0 ? from : NULL, misfit, false};
    misfit->status = VARVE_OK;
    convert_struct(&run, &conversion->whole, to, from->value, NULL);
    return run.has_failed ? varve_workspace_status(space) : VARVE_OK;
}

varve_status varve_convert(const varve_conversion *conversion, const varve_workspace *space, void *to,
                           const void *from, varve_error *misfit) {
    return varve_convert_given(conversion, space, to, &(varve_omitted){.value = from}, misfit);
}

varve_status varve_convert_initial(const varve_workspace *space, const varve_type *type, void *value,
                                   const varve_type *from) {
    assert(from->initial);
    varve_conversion conversion;
    varve_error misfit;
    varve_status status =
        varve_conversion_plan(&conversion, space, &(varve_plan_desc){.to = type, .from = from});
    if (status != VARVE_OK ||
        (status = varve_convert(&conversion, space, value, from->initial, &misfit)) != VARVE_OK) {
        return status;
    }
    varve_shape_remap(&type->shape, value, 1, to_null, NULL);
    return VARVE_OK;
}
