/* Fields that a value leaves out have the program's initial value. Where the reader knows it, it fills that
 * in. Otherwise it leaves the matter to whichever program loads the content: see omission.h. */
#include "serialize/content/unknown.h"
#include "serialize/json/reader.h"

#include <stdlib.h>

/* ---- Initial values ---- */

/* What is made here may be borrowed by values, so it goes in the content's arena. */
static varve_workspace lasting_workspace(varve_json_reader *reader) {
    return (varve_workspace){&reader->content->memory, &reader->content->arena, &reader->document.allowance};
}

/* Sets `lacks_initial` if the program's initial value does not come back from the file's layout: a field may
 * have been renamed since, or its initial value may not fit its old kind. */
static bool compare_initial(const varve_workspace *space, varve_json_type *type, const varve_type *known,
                            char *expected, char *loaded) {
    const varve_workspace unclaimed = {space->memory, space->arena, &(varve_allowance){.left = UINT64_MAX}};
    if (varve_convert_initial(&unclaimed, known, expected, known) != VARVE_OK ||
        varve_convert_initial(&unclaimed, known, loaded, known) != VARVE_OK) {
        return false;
    }
    const varve_plan_desc plan = {.to = known, .from = varve_content_type(type->desc), .borrows = true};
    varve_conversion conversion;
    varve_error misfit;
    if (varve_conversion_plan(&conversion, space, &plan) != VARVE_OK ||
        varve_convert(&conversion, space, loaded, type->initial, &misfit) != VARVE_OK) {
        return false;
    }
    type->lacks_initial = misfit.status != VARVE_OK || !varve_shape_equal(&known->shape, loaded, expected);
    return true;
}

/* Calls compare_initial with two values to convert to. */
static bool check_initial(varve_json_reader *reader, varve_json_type *type, const varve_type *known) {
    varve_memory *memory = &reader->document.transfer->memory;
    const varve_workspace space = {memory, &reader->document.arena, &reader->document.allowance};
    const size_t size = known->desc.size, constructed = varve_converts_in_place(known) ? 2 : 0;
    char *values = varve_workspace_take_values(&space, 2, size, 0, known->desc.align);
    if (!values ||
        varve_type_construct(memory->host, known, memset(values, 0, 2 * size), constructed) != VARVE_OK) {
        return false;
    }
    const bool ok = compare_initial(&space, type, known, values, values + size);
    varve_type_destroy(memory->host, known, values, constructed);
    return ok;
}

/* A level records the initial value that it was saved with. That serves unless the program has one for the
 * same version. Omissions are still noted for a later load, but not for a stand-in, which takes the record
 * too. */
static bool takes_recorded_initial(const varve_json_reader *reader, varve_json_type *type,
                                   const varve_component_desc *known) {
    if (!type->desc->initial ||
        (known && known->version == type->desc->version && !varve_content_type(known)->is_from_file)) {
        return false;
    }
    type->initial = type->desc->initial;
    type->lacks_initial = known || !reader->is_loading;
    return true;
}

bool varve_json_prepare_initial(varve_json_reader *reader, varve_json_type *type,
                                const varve_component_desc *known) {
    if (takes_recorded_initial(reader, type, known)) {
        return true;
    }
    void *initial = varve_json_take(&reader->document, 1, type->desc->size);
    type->initial = initial;
    type->is_unknown = type->lacks_initial = !known;
    if (!initial || !known) {
        return initial != NULL;
    }
    const varve_workspace space = lasting_workspace(reader);
    if (varve_convert_initial(&space, varve_content_type(type->desc), initial, varve_content_type(known)) !=
        VARVE_OK) {
        return false;
    }
    if (type->description.node && known->initial && known->field_count > 0 &&
        !check_initial(reader, type, varve_content_type(known))) {
        return false;
    }
    if (type->lacks_initial && type->desc->initial) {
        type->initial = type->desc->initial;
    } else if (reader->is_level && !type->lacks_initial && type->desc->size > 0 &&
               !varve_content_type(known)->is_from_file) {
        memcpy(varve_content_open_initial(type->desc), initial, type->desc->size);
    }
    return true;
}

/* ---- Omissions ---- */

/* Adds an omission for each run of fields that an object lacks. `at` has the object's offset in the value. */
static bool note_missing(varve_json_reader *reader, varve_json_value object, const varve_field *parent,
                         varve_omission at) {
    varve_content *content = reader->content;
    if (!varve_json_claim(&reader->document, 1, parent->field_count + (object.node->count + 1) * sizeof at,
                          "omitted fields") ||
        !VARVE_RESERVE(&reader->document.transfer->memory, &reader->given, parent->field_count, "fields") ||
        !VARVE_RESERVE(&content->memory, &content->omissions,
                       content->omissions.count + object.node->count + 1, "content")) {
        return false;
    }
    bool *given = memset(reader->given.items, 0, parent->field_count * sizeof *given);
    VARVE_JSON_EACH(member, object) {
        given[(const varve_field *)member.node->memo - parent->fields] = true;
    }
    for (size_t i = 0; i < parent->field_count; i++) {
        if (given[i]) {
            continue;
        }
        if (i == 0 || given[i - 1]) {
            VARVE_APPEND(
                &content->omissions,
                (varve_omission){at.type, at.owner, at.offset + (uint32_t)parent->fields[i].offset, 0});
        }
        content->omissions.items[content->omissions.count - 1].size += (uint32_t)parent->fields[i].size;
    }
    return true;
}

static bool note_in_struct(varve_json_reader *reader, varve_json_value object, const varve_field *parent,
                           varve_omission at);

static bool note_in_field(varve_json_reader *reader, varve_json_value member, const varve_field *field,
                          varve_omission at) {
    at.offset += (uint32_t)field->offset;
    if (field->kind != VARVE_STRUCT || field->count == 1) {
        return field->kind != VARVE_STRUCT || note_in_struct(reader, member, field, at);
    }
    if (varve_json_lead(member) != '[' || member.node->count != field->count) {
        return true;
    }
    VARVE_JSON_EACH(element, member) {
        if (!note_in_struct(reader, element, field, at)) {
            return false;
        }
        at.offset += (uint32_t)(field->size / field->count);
    }
    return true;
}

/* A value of the wrong form is passed over, for the reading of it to refuse. */
static bool note_in_struct(varve_json_reader *reader, varve_json_value object, const varve_field *parent,
                           varve_omission at) {
    if (varve_json_lead(object) == '[' && varve_json_wraps_array(parent)) {
        return note_in_field(reader, object, parent->fields, at);
    }
    if (varve_json_lead(object) != '{' && (varve_json_lead(object) != '[' || parent->field_count == 0)) {
        return true;
    }
    if (!varve_json_find_fields(&reader->document, object, parent) ||
        (object.node->count < parent->field_count && !note_missing(reader, object, parent, at))) {
        return false;
    }
    VARVE_JSON_EACH(member, object) {
        if (!note_in_field(reader, member, member.node->memo, at)) {
            return false;
        }
    }
    return true;
}

bool varve_json_note_omissions(varve_json_reader *reader, varve_json_value value, const varve_json_type *type,
                               uint32_t owner) {
    return note_in_struct(reader, value, &varve_content_type(type->desc)->shape.whole,
                          (varve_omission){.type = type->desc, .owner = owner});
}

/* ---- Narrowed types ---- */

typedef enum narrowing {
    NARROWED,
    UNEVEN, /* part of an array is omitted, which no type can say */
    FAILED
} narrowing;

/* Replaces a struct's fields with those that are not omitted. `data` is the struct's place in the value. */
static narrowing narrow_fields(varve_json_document *document, const varve_omitted *omitted, const char *data,
                               varve_field *parent) {
    varve_field *kept = varve_json_take(document, parent->field_count, sizeof *kept);
    if (!kept) {
        return FAILED;
    }
    size_t count = 0;
    for (size_t i = 0; i < parent->field_count; i++) {
        varve_field field = parent->fields[i];
        if (varve_omitted_covers(omitted, data + field.offset, field.size)) {
            continue;
        }
        if (varve_omitted_touches(omitted, data + field.offset, field.size)) {
            const narrowing result =
                field.count > 1 ? UNEVEN : narrow_fields(document, omitted, data + field.offset, &field);
            if (result != NARROWED) {
                return result;
            }
        }
        kept[count] = field;
        count += field.kind != VARVE_STRUCT || field.field_count > 0;
    }
    parent->fields = kept;
    parent->field_count = count;
    return NARROWED;
}

/* It has a stand-in's name, which is how one file holds several layouts of a component. */
static const varve_json_type *add_narrowed(varve_json_reader *reader, varve_json_value value,
                                           const varve_json_type *whole, const varve_field *narrowed) {
    varve_component_desc desc = *whole->desc;
    char name[VARVE_STAND_IN_NAME_SIZE];
    desc.fields = narrowed->fields;
    desc.field_count = narrowed->field_count;
    varve_stand_in_name(&desc, name);
    desc.name = name;
    const varve_component_desc *key[] = {whole->desc, varve_json_make_type(reader, value, &desc)};
    varve_json_type *type =
        key[1] ? varve_json_intern(&reader->document, &reader->narrowed, key, sizeof key, sizeof *type)
               : NULL;
    if (!type || type->desc) {
        return type;
    }
    type->desc = key[1];
    type->whole = whole;
    type->whole_value = varve_json_take(&reader->document, 1, whole->desc->size);
    const varve_workspace space = lasting_workspace(reader);
    const varve_plan_desc plan = {
        .to = varve_content_type(type->desc), .from = varve_content_type(whole->desc), .borrows = true};
    return type->whole_value && varve_conversion_plan(&type->narrowing, &space, &plan) == VARVE_OK ? type
                                                                                                   : NULL;
}

const varve_json_type *varve_json_narrow_type(varve_json_reader *reader, varve_json_value value,
                                              const varve_json_type *type) {
    if (!reader->is_loading || !type->is_unknown) {
        return type;
    }
    /* The content's list serves as scratch. */
    varve_content *content = reader->content;
    const size_t first = content->omissions.count;
    if (!varve_json_note_omissions(reader, value, type, 0)) {
        return NULL;
    }
    const size_t count = content->omissions.count - first;
    if (count == 0) {
        return type;
    }
    qsort(content->omissions.items + first, count, sizeof(varve_omission), varve_compare_omissions);
    const varve_omitted omitted = {type->initial, content->omissions.items + first, count};
    varve_field narrowed = varve_content_type(type->desc)->shape.whole;
    const narrowing result = narrow_fields(&reader->document, &omitted, omitted.value, &narrowed);
    content->omissions.count = first;
    return result == NARROWED ? add_narrowed(reader, value, type, &narrowed) : result == UNEVEN ? type : NULL;
}
