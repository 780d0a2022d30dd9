/* Reads values into places. The walk follows the type, and every member of an object must match a field. */
#include "core/links/persistent_id.h"
#include "serialize/json/number.h"
#include "serialize/json/reader.h"
#include "storage/types/shape_check.h"

#include <stdlib.h>

static bool is_container(varve_json_value value) {
    return varve_json_lead(value) == '{' || varve_json_lead(value) == '[';
}

/* ---- Leaves ---- */

/* Text such as "008000" is more likely a colour or a code than eight thousand. */
static bool check_zeros(varve_json_document *document, varve_json_value value, const char *letters,
                        size_t length) {
    const size_t first = length > 0 && (*letters == '-' || *letters == '+');
    if (varve_json_lead(value) != '"' || length < first + 2 || letters[first] != '0' ||
        letters[first + 1] < '0' || letters[first + 1] > '9') {
        return true;
    }
    return VARVE_JSON_REFUSE(
        document, value,
        "\"%.*s\" begins with a zero, so it may not be decimal; write it without the zeros, or "
        "with 0x in front for hex",
        (int)VARVE_MIN(length, 40), letters);
}

static bool read_scalar(varve_json_document *document, varve_json_value value, const varve_place *place) {
    if (is_container(value) || varve_json_is_word(value, "null")) {
        return varve_json_mismatch(document, value,
                                   place->kind == VARVE_BOOL     ? "true or false"
                                   : place->kind == VARVE_ENUM   ? "the name of an enumerator"
                                   : place->kind == VARVE_ENTITY ? "a handle"
                                                                 : "a number");
    }
    size_t length;
    const char *letters = varve_json_letters(document, value, &length);
    varve_error cause;
    return letters && check_zeros(document, value, letters, length) &&
           (varve_json_parse_scalar(place, letters, length, &cause) ||
            VARVE_JSON_FAIL(document, value, cause.status, "%s", cause.message));
}

bool varve_json_read_number(varve_json_reader *reader, varve_json_value value, varve_kind kind, void *out) {
    static const varve_field nameless = {0};
    const size_t size = kind == VARVE_BOOL ? 1 : kind == VARVE_U32 ? 4 : 8;
    return !value.node ||
           read_scalar(&reader->document, value, &(varve_place){&nameless, out, size, 1, kind});
}

static const char *read_string(varve_json_document *document, varve_json_value value, size_t *length) {
    if (varve_json_lead(value) != '"') {
        varve_json_mismatch(document, value, "text between double quotes");
        return NULL;
    }
    return varve_json_letters(document, value, length);
}

const char *varve_json_read_word(varve_json_reader *reader, varve_json_value value) {
    size_t length;
    const char *letters = read_string(&reader->document, value, &length);
    char *copy = letters ? varve_json_take(&reader->document, length + 1, 1) : NULL;
    return copy ? memcpy(copy, letters, length) : NULL;
}

static bool read_text(varve_json_reader *reader, varve_json_value value, const varve_place *place) {
    size_t length;
    const char *letters = read_string(&reader->document, value, &length);
    if (!letters) {
        return false;
    }
    if (place->kind == VARVE_STRING) {
        const varve_string string = {
            length ? varve_content_take_text(reader->content, letters, length) : NULL, 0};
        memcpy(place->data, &string, sizeof string);
        return string.text || length == 0;
    }
    if (length > place->size) {
        return VARVE_JSON_FAIL(&reader->document, value, VARVE_ERR_LIMIT,
                               "the field has room for %zu bytes of text, not %zu", place->size, length);
    }
    memcpy(place->data, letters, length);
    memset(place->data + length, 0, place->size - length);
    return true;
}

/* ---- Enums ---- */

/* An enum may have thousands of names, so they are sorted once and then searched. */
typedef struct enum_index {
    varve_json_entry field; /* its address */
    varve_enumerator *by_name;
    varve_kind number_kind; /* the integer that holds the same numbers */
} enum_index;

static int compare_enumerators(const void *left, const void *right) {
    return strcmp(((const varve_enumerator *)left)->name, ((const varve_enumerator *)right)->name);
}

static int compare_text_with_enumerator(const void *text, const void *enumerator) {
    const varve_span *span = text;
    const char *name = ((const varve_enumerator *)enumerator)->name;
    const int order = strncmp(span->data, name, span->size);
    return order != 0 ? order : -(name[span->size] != 0);
}

static const enum_index *index_enum(varve_json_reader *reader, const varve_place *place) {
    const varve_field *field = place->field;
    enum_index *index =
        varve_json_intern(&reader->document, &reader->enums, &field, sizeof field, sizeof *index);
    if (!index || index->by_name) {
        return index;
    }
    if (!(index->by_name =
              varve_json_take(&reader->document, field->enumerator_count, sizeof *index->by_name))) {
        return NULL;
    }
    memcpy(index->by_name, field->enumerators, field->enumerator_count * sizeof *index->by_name);
    qsort(index->by_name, field->enumerator_count, sizeof *index->by_name, compare_enumerators);
    index->number_kind =
        (varve_kind)((varve_enum_is_signed(field) ? VARVE_I8 : VARVE_U8) + varve_lowest_bit(place->size));
    return index;
}

static const varve_enumerator *find_enumerator(const enum_index *index, const varve_field *field,
                                               varve_span name) {
    return bsearch(&name, index->by_name, field->enumerator_count, sizeof *index->by_name,
                   compare_text_with_enumerator);
}

static varve_span trimmed(const char *first, const char *end) {
    while (first < end && *first == ' ') {
        first++;
    }
    while (first < end && end[-1] == ' ') {
        end--;
    }
    return (varve_span){first, (size_t)(end - first)};
}

/* Such as "Ground|Air". An enum that is not declared as bit flags may join only names that are one bit each.
 */
static bool read_flags(varve_json_document *document, varve_json_value value, const varve_place *place,
                       const enum_index *index, varve_span text) {
    uint64_t bits = 0;
    for (const char *next = text.data, *end = text.data + text.size, *bar = NULL; bar != end;
         next = bar + (bar != end)) {
        bar = memchr(next, '|', (size_t)(end - next));
        bar = bar ? bar : end;
        const varve_span name = trimmed(next, bar);
        const varve_enumerator *flag = find_enumerator(index, place->field, name);
        varve_error cause;
        if (flag) {
            varve_place_store_bits(place, (uint64_t)flag->value);
        } else if (!check_zeros(document, value, name.data, name.size)) {
            return false;
        } else if (!varve_scalar_parse(place, name.data, name.size, &cause)) {
            return VARVE_JSON_FAIL(document, value, cause.status, "%s", cause.message);
        }
        if (!place->field->bit_flags && varve_count_bits(varve_place_bits(place)) != 1) {
            return VARVE_JSON_REFUSE(document, value, "%.*s is not one bit, so | cannot join it to others",
                                     (int)VARVE_MIN(name.size, 40), name.data);
        }
        bits |= varve_place_bits(place);
    }
    varve_place_store_bits(place, bits);
    return true;
}

static bool read_enum(varve_json_reader *reader, varve_json_value value, const varve_place *place) {
    varve_json_document *document = &reader->document;
    if (is_container(value)) {
        return read_scalar(document, value, place);
    }
    varve_span text;
    const enum_index *index = index_enum(reader, place);
    if (!index || !(text.data = varve_json_letters(document, value, &text.size))) {
        return false;
    }
    const varve_enumerator *named =
        varve_json_is_word(value, "null") ? NULL : find_enumerator(index, place->field, text);
    if (named) {
        varve_place_store_bits(place, (uint64_t)named->value);
        return true;
    }
    if (memchr(text.data, '|', text.size)) {
        return read_flags(document, value, place, index, text);
    }
    const varve_place number = {place->field, place->data, place->size, 1, index->number_kind};
    varve_error cause;
    /* The general way is slow, but words the refusal. */
    return check_zeros(document, value, text.data, text.size) &&
           (varve_scalar_parse(&number, text.data, text.size, &cause) || read_scalar(document, value, place));
}

/* ---- Ids ---- */

bool varve_json_read_handle(varve_json_reader *reader, varve_json_value value, varve_entity *handle) {
    size_t length = 0;
    const char *letters = is_container(value) ? "" : varve_json_letters(&reader->document, value, &length);
    return letters && (varve_json_parse_handle(letters, length, handle) ||
                       varve_json_mismatch(&reader->document, value,
                                           "a handle such as \"42v0\", since the file has \"handles\""));
}

static varve_json_label *intern_label(varve_json_reader *reader, const char *text, size_t length) {
    varve_json_document *document = &reader->document;
    const varve_id id = reader->is_level ? varve_id_parse(text, length) : 0;
    varve_json_label *label =
        reader->is_level ? varve_json_intern(document, &reader->labels, &id, sizeof id, sizeof *label)
                         : varve_json_intern(document, &reader->labels, text, length, sizeof *label);
    if (!label || label->mention) {
        return label;
    }
    char *copy = reader->is_level ? varve_json_take(document, length + 1, 1) : NULL;
    if ((reader->is_level && !copy) || !VARVE_RESERVE(&document->transfer->memory, &reader->label_list,
                                                      reader->label_list.count + 1, "ids")) {
        return NULL;
    }
    VARVE_APPEND(&reader->label_list, label);
    label->mention = reader->label_list.count;
    label->text = copy ? memcpy(copy, text, length) : label->entry.key;
    return label;
}

varve_json_label *varve_json_read_label(varve_json_reader *reader, varve_json_value value) {
    varve_json_document *document = &reader->document;
    size_t length = 0;
    const char *letters = is_container(value) ? "" : varve_json_letters(document, value, &length);
    char digits[VARVE_SCALAR_TEXT_SIZE];
    if (letters && varve_json_lead(value) != '"') { /* 7, 7.0 and "7" are one id */
        int64_t number;
        const varve_place place = {NULL, (char *)&number, sizeof number, 1, VARVE_I64};
        if (!varve_scalar_parse(&place, letters, length, &(varve_error){0})) {
            varve_json_mismatch(document, value,
                                "an id, which is a whole number or text between double quotes");
            return NULL;
        }
        length = varve_json_format_scalar(&place, digits);
        letters = digits + (*digits == '"');
        length -= *digits == '"' ? 2 : 0;
    }
    return letters ? intern_label(reader, letters, length) : NULL;
}

const varve_json_label *varve_json_read_mention(varve_json_reader *reader, varve_json_value value) {
    varve_json_label *label = varve_json_read_label(reader, value);
    if (label && !label->position) {
        label->position = value.token->text;
    }
    return label;
}

static bool read_reference(varve_json_reader *reader, varve_json_value value, const varve_place *place) {
    const bool is_null = varve_json_is_word(value, "null");
    const varve_json_label *label = is_null ? NULL : varve_json_read_mention(reader, value);
    varve_place_store_bits(place, label ? label->mention : 0);
    return is_null || label;
}

/* ---- Structs, arrays and lists ---- */

static bool read_place(varve_json_reader *reader, varve_json_value value, const varve_place *place);

/* Matches a member with its field, once for all the entities that share its tree. The search starts at the
 * field after the last, which is the right one in a file that varve wrote. */
static bool find_field(varve_json_document *document, varve_json_value member, const varve_field *parent,
                       size_t start) {
    const char *key = member.node->key;
    for (size_t steps = 0; steps < parent->field_count; steps++) {
        const varve_field *field = &parent->fields[(start + steps) % parent->field_count];
        if (strcmp(field->name, key) == 0) {
            member.node->memo = (void *)field;
            return varve_json_claim(document, steps, 1 + strlen(key) / 32, "finding fields");
        }
    }
    varve_guess guess = varve_guess_field(parent, key, strlen(key));
    return varve_json_refuse_name(document, member, "field", &guess, "");
}

static bool match_in_order(varve_json_document *document, varve_json_value array, const varve_field *parent) {
    if (array.node->count != parent->field_count) {
        return VARVE_JSON_REFUSE(document, array,
                                 "an array gives every field in order, and there are %zu, not %zu",
                                 parent->field_count, array.node->count);
    }
    const varve_field *field = parent->fields;
    VARVE_JSON_EACH(element, array) {
        element.node->memo = (void *)field++;
    }
    return true;
}

bool varve_json_find_fields(varve_json_document *document, varve_json_value object,
                            const varve_field *parent) {
    if (varve_json_lead(object) == '[') {
        return match_in_order(document, object, parent);
    }
    size_t next = 0;
    VARVE_JSON_EACH(member, object) {
        if (!member.node->memo && !find_field(document, member, parent, next)) {
            return false;
        }
        next = (size_t)((const varve_field *)member.node->memo - parent->fields) + 1;
    }
    return true;
}

static bool read_struct(varve_json_reader *reader, varve_json_value object, const varve_place *place) {
    const bool is_array = varve_json_lead(object) == '[' && place->field->field_count > 0;
    if (is_array && varve_json_wraps_array(place->field)) {
        const varve_place only = varve_place_part(place, 0);
        return read_place(reader, object, &only);
    }
    if (is_array ? !varve_json_find_fields(&reader->document, object, place->field)
                 : !varve_json_expect(&reader->document, object, '{')) {
        return false;
    }
    VARVE_JSON_EACH(member, object) {
        if (!member.node->memo && !varve_json_find_fields(&reader->document, object, place->field)) {
            return false;
        }
        const varve_place part =
            varve_place_part(place, (size_t)((const varve_field *)member.node->memo - place->field->fields));
        if (!read_place(reader, member, &part)) {
            return false;
        }
    }
    return true;
}

/* Gives a list this many zeroed items. */
static bool make_list(varve_json_reader *reader, const varve_place *place, size_t count) {
    const size_t size = place->field->item_size;
    const varve_list list = {count ? varve_content_take(reader->content, count, size) : NULL, count, 0};
    if (list.items) {
        memset(list.items, 0, count * size);
    }
    memcpy(place->data, &list, sizeof list);
    return list.items || count == 0;
}

static bool read_elements(varve_json_reader *reader, varve_json_value array, const varve_place *place) {
    if (varve_place_is_list(place) && !make_list(reader, place, array.node->count)) {
        return false;
    }
    if (varve_place_part_count(place) != array.node->count) {
        return VARVE_JSON_REFUSE(&reader->document, array, "the field has %zu elements, not %zu",
                                 place->count, array.node->count);
    }
    size_t index = 0;
    VARVE_JSON_EACH(element, array) {
        const varve_place part = varve_place_part(place, index++);
        if (!read_place(reader, element, &part)) {
            return false;
        }
    }
    return true;
}

static bool read_place(varve_json_reader *reader, varve_json_value value, const varve_place *place) {
    varve_json_document *document = &reader->document;
    if (varve_place_is_struct(place)) {
        return read_struct(reader, value, place);
    }
    if (!varve_place_is_leaf(place)) {
        return varve_json_expect(document, value, '[') && read_elements(reader, value, place);
    }
    return place->kind == VARVE_ENTITY         ? read_reference(reader, value, place)
           : place->kind == VARVE_ENUM         ? read_enum(reader, value, place)
           : varve_kind_is_scalar(place->kind) ? read_scalar(document, value, place)
                                               : read_text(reader, value, place);
}

static bool read_whole(varve_json_reader *reader, varve_json_value value, const varve_json_type *type,
                       bool is_name, void *out) {
    memcpy(out, type->initial, type->desc->size);
    const varve_place whole = varve_shape_place(&varve_content_type(type->desc)->shape, out, 0);
    const varve_place place = is_name ? varve_place_part(&whole, 0) : whole;
    return (type->desc->size == 0 && varve_json_is_word(value, "true")) || read_place(reader, value, &place);
}

bool varve_json_read_component(varve_json_reader *reader, varve_json_value value, const varve_json_type *type,
                               bool is_name, uint32_t owner, void *out) {
    if (!type->whole) {
        return read_whole(reader, value, type, is_name, out) &&
               (!type->lacks_initial || varve_json_note_omissions(reader, value, type, owner));
    }
    const varve_workspace space = varve_content_workspace(reader->content);
    varve_error misfit;
    return varve_json_claim(&reader->document, 1, type->whole->desc->size, "omitted fields") &&
           read_whole(reader, value, type->whole, is_name, type->whole_value) &&
           varve_convert(&type->narrowing, &space, memset(out, 0, type->desc->size), type->whole_value,
                         &misfit) == VARVE_OK &&
           (misfit.status == VARVE_OK || VARVE_JSON_REFUSE(&reader->document, value, "%s", misfit.message));
}
