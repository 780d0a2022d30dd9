/* Matches the fields of two layouts. Names are sorted and then searched, since a file may have very many. */
#include "serialize/content/conversion.h"

#include "storage/types/shape_check.h"
#include "storage/types/trail.h"

#include <stdlib.h>

typedef struct planner {
    const varve_workspace *space;
    const varve_plan_desc *desc;
} planner;

static void *take(const planner *plan, size_t count, size_t size) {
    return varve_workspace_take(plan->space, count, size, VARVE_PLAIN_ALIGN);
}

static bool note(const planner *plan, varve_note_kind kind, const varve_trail *above, const char *name) {
    const varve_plan_desc *desc = plan->desc;
    char path[VARVE_TRAIL_TEXT_SIZE];
    varve_trail_format(&(varve_trail){above, name, 0}, path, sizeof path);
    return !desc->notes ||
           varve_notes_add(desc->notes, (varve_note){kind, desc->to->desc.name, path, desc->value_count});
}

static size_t element_size(const varve_field *field) {
    return field->kind == VARVE_LIST ? field->item_size : field->size / field->count;
}

bool varve_field_is_saved(const varve_field *field) {
    bool has_saved_part = field->field_count == 0 || varve_field_content(field) != VARVE_STRUCT;
    for (size_t i = 0; !has_saved_part && i < field->field_count; i++) {
        has_saved_part = varve_field_is_saved(&field->fields[i]);
    }
    return has_saved_part && !field->unsaved;
}

/* ---- Names ---- */

typedef struct named {
    const char *name;
    size_t index;
    bool is_matched;
    bool is_renamed;
} named;

static int by_name(const void *left, const void *right) {
    return strcmp(((const named *)left)->name, ((const named *)right)->name);
}

/* A field's own fields, or its enumerators. */
static named *sort_names(const planner *plan, const varve_field *field, size_t count) {
    named *names = take(plan, count, sizeof *names);
    for (size_t i = 0; names && i < count; i++) {
        names[i] =
            (named){.name = field->fields ? field->fields[i].name : field->enumerators[i].name, .index = i};
    }
    if (names) {
        qsort(names, count, sizeof *names, by_name);
    }
    return names;
}

static named *find_name(named *names, size_t count, const char *name) {
    return name ? bsearch(&(named){.name = name}, names, count, sizeof *names, by_name) : NULL;
}

/* ---- Enums ---- */

/* Of two names for one value, one that survives comes first, so it is the one that a search finds. */
static int by_old_bits(const void *left, const void *right) {
    const varve_enum_pair *a = left, *b = right;
    if (a->from != b->from) {
        return a->from < b->from ? -1 : 1;
    }
    return a->is_gone != b->is_gone ? a->is_gone - b->is_gone : (a->to > b->to) - (a->to < b->to);
}

static bool match_enums(const planner *plan, varve_match *match) {
    const varve_field *to = match->to, *from = match->from;
    named *names = sort_names(plan, to, to->enumerator_count);
    varve_enum_pair *pairs = names ? take(plan, from->enumerator_count, sizeof *pairs) : NULL;
    if (!pairs) {
        return false;
    }
    const uint64_t mask = varve_low_bits((uint32_t)element_size(from) * 8);
    bool any_gone = false;
    match->keeps_numbers = true;
    for (size_t i = 0; i < from->enumerator_count; i++) {
        const varve_enumerator *old = &from->enumerators[i];
        const named *found = find_name(names, to->enumerator_count, old->name);
        const int64_t value = found ? to->enumerators[found->index].value : old->value;
        pairs[i] = (varve_enum_pair){(uint64_t)old->value & mask, (uint64_t)value, !found};
        match->keeps_numbers &= value == old->value;
        any_gone |= !found;
    }
    qsort(pairs, from->enumerator_count, sizeof *pairs, by_old_bits);
    match->pairs = pairs;
    match->pair_count = from->enumerator_count;
    match->elements_agree = match->keeps_numbers && !any_gone && element_size(to) == element_size(from) &&
                            varve_enum_is_signed(to) == varve_enum_is_signed(from);
    return true;
}

/* ---- Fields ---- */

static bool is_textual(varve_kind kind) {
    return kind == VARVE_TEXT || kind == VARVE_STRING;
}

static bool is_array_of_lists(const varve_field *field) {
    return field->kind == VARVE_LIST && field->count > 1;
}

static bool can_become(const varve_field *to, const varve_field *from) {
    const varve_kind a = varve_field_content(to), b = varve_field_content(from);
    return is_array_of_lists(to) == is_array_of_lists(from) && is_textual(a) == is_textual(b) &&
           (a == VARVE_STRUCT) == (b == VARVE_STRUCT) && (a == VARVE_ENTITY) == (b == VARVE_ENTITY);
}

static bool match_structs(const planner *plan, varve_match *match, const varve_trail *trail);

static bool match_field(const planner *plan, varve_match *match, const varve_trail *above) {
    const varve_field *to = match->to, *from = match->from;
    const varve_kind kind = varve_field_content(to);
    const bool same_kind = kind == varve_field_content(from);
    const bool same_size = element_size(to) == element_size(from);
    /* A string's size says only whose it is. */
    bool is_changed = !same_kind || (!same_size && kind != VARVE_STRING);
    match->is_mismatched = !can_become(to, from);
    if (same_kind && kind == VARVE_STRUCT) {
        is_changed = false;
        if (!match_structs(plan, match, &(varve_trail){above, to->name, 0})) {
            return false;
        }
    } else if (same_kind && kind == VARVE_ENUM) {
        if (!match_enums(plan, match)) {
            return false;
        }
        is_changed = !match->elements_agree;
    } else {
        match->elements_agree =
            !is_changed &&
            (!is_textual(kind) || (plan->desc->borrows && !to->string_adapter && !from->string_adapter));
    }
    const bool same_form = to->count == from->count && (to->kind == VARVE_LIST) == (from->kind == VARVE_LIST);
    const bool may_share_list = plan->desc->borrows && !to->list_adapter && !from->list_adapter;
    if (same_form && match->elements_agree && (may_share_list || to->kind != VARVE_LIST)) {
        match->copied = to->size;
    }
    return (same_form && !is_changed) || note(plan, VARVE_NOTE_FIELD_CONVERTED, above, to->name);
}

/* Appends a part, or makes the copy before it longer. */
static void append_part(varve_match *parts, size_t *count, const varve_match *part) {
    varve_match *last = *count > 0 ? &parts[*count - 1] : NULL;
    if (last && last->copied && part->copied && last->to->offset + last->copied == part->to->offset &&
        last->from->offset + last->copied == part->from->offset) {
        last->copied += part->copied;
    } else {
        parts[(*count)++] = *part;
    }
}

/* A field is matched by its name, or failing that by its `was`. An old field that was renamed is not also
 * matched by a new field that reuses its old name. */
static bool match_structs(const planner *plan, varve_match *match, const varve_trail *trail) {
    const varve_field *to = match->to, *from = match->from;
    const size_t old_count = from->field_count;
    named *names = sort_names(plan, from, old_count);
    varve_match *parts = names ? take(plan, to->field_count, sizeof *parts) : NULL;
    bool ok = parts;
    for (size_t i = 0; ok && i < to->field_count; i++) {
        named *former = find_name(names, old_count, to->fields[i].was);
        if (former && !find_name(names, old_count, to->fields[i].name)) {
            former->is_renamed = true;
        }
    }
    for (size_t i = 0; ok && i < to->field_count; i++) {
        const varve_field *field = &to->fields[i];
        if (plan->desc->skips_unsaved && !varve_field_is_saved(field)) {
            continue;
        }
        named *found = find_name(names, old_count, field->name);
        if (!found || found->is_renamed) {
            found = find_name(names, old_count, field->was);
            ok = note(plan, found ? VARVE_NOTE_FIELD_RENAMED : VARVE_NOTE_FIELD_ADDED, trail, field->name);
        }
        if (ok && found) {
            varve_match part = {.to = field, .from = &from->fields[found->index]};
            found->is_matched = true;
            ok = match_field(plan, &part, trail);
            append_part(parts, &match->part_count, &part);
        }
    }
    for (size_t i = 0; ok && i < old_count; i++) {
        ok = names[i].is_matched || note(plan, VARVE_NOTE_FIELD_DROPPED, trail, names[i].name);
    }
    match->parts = parts;
    match->elements_agree = ok && element_size(to) == element_size(from) &&
                            element_size(to) == (match->part_count == 1 ? parts[0].copied : 0);
    return ok;
}

varve_status varve_conversion_plan(varve_conversion *conversion, const varve_workspace *space,
                                   const varve_plan_desc *desc) {
    *conversion = (varve_conversion){
        desc->to, desc->from, {.to = &desc->to->shape.whole, .from = &desc->from->shape.whole}};
    return match_structs(&(planner){space, desc}, &conversion->whole, NULL) ? VARVE_OK
                                                                            : varve_workspace_status(space);
}
