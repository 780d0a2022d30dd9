/* Fields are checked one struct at a time, depth first. Duplicates and overlaps are found by sorting, and
 * the totals are bounded as they grow, so no description can make the check slow. */
#include "storage/types/shape_check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size; /* 0 where the field chooses */
} kinds[] = {
    [VARVE_BOOL] = {"VARVE_BOOL", 1},
    [VARVE_I8] = {"VARVE_I8", 1},
    [VARVE_I16] = {"VARVE_I16", 2},
    [VARVE_I32] = {"VARVE_I32", 4},
    [VARVE_I64] = {"VARVE_I64", 8},
    [VARVE_U8] = {"VARVE_U8", 1},
    [VARVE_U16] = {"VARVE_U16", 2},
    [VARVE_U32] = {"VARVE_U32", 4},
    [VARVE_U64] = {"VARVE_U64", 8},
    [VARVE_F32] = {"VARVE_F32", 4},
    [VARVE_F64] = {"VARVE_F64", 8},
    [VARVE_ENTITY] = {"VARVE_ENTITY", 8},
    [VARVE_ENUM] = {"VARVE_ENUM", 0},
    [VARVE_TEXT] = {"VARVE_TEXT", 0},
    [VARVE_STRING] = {"VARVE_STRING", sizeof(varve_string)},
    [VARVE_LIST] = {"VARVE_LIST", sizeof(varve_list)},
    [VARVE_STRUCT] = {"VARVE_STRUCT", 0},
};

static bool is_kind(varve_kind kind) {
    return kind >= VARVE_BOOL && kind <= VARVE_STRUCT;
}

const char *varve_kind_name(varve_kind kind) {
    return kinds[kind].name;
}

size_t varve_kind_size(varve_kind kind) {
    return is_kind(kind) ? kinds[kind].size : 0;
}

bool varve_enum_is_signed(const varve_field *field) {
    for (size_t i = 0; i < field->enumerator_count; i++) {
        if (field->enumerators[i].value < 0) {
            return true;
        }
    }
    return false;
}

typedef struct checker {
    varve_memory *memory;
    varve_shape_totals totals;
    const char *path[1 + VARVE_MAX_FIELD_DEPTH]; /* the component's name, then those of the fields entered */
    size_t depth;
} checker;

/* Reports "Component.field.field: problem". */
static VARVE_PRINTF(3) void report(const checker *check, varve_status status, const char *format, ...) {
    char path[96];
    size_t length = 0;
    for (size_t i = 0; i <= check->depth && length < sizeof path; i++) {
        length += (size_t)snprintf(path + length, sizeof path - length, i ? ".%s" : "%s", check->path[i]);
    }
    char problem[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    varve_report(check->memory->host, status, "cannot register %s%s: %s", path,
                 length < sizeof path ? "" : "...", problem);
}

#define REFUSE(check, ...) (report(check, VARVE_ERR_ARGUMENT, __VA_ARGS__), VARVE_ERR_ARGUMENT)
#define EXCEED(check, ...) (report(check, VARVE_ERR_LIMIT, __VA_ARGS__), VARVE_ERR_LIMIT)

static varve_status check_room(const checker *check, size_t more) {
    if (more > VARVE_MAX_FIELDS - check->totals.fields - check->totals.enumerators) {
        return EXCEED(check, "a component has at most %d fields and enumerators", VARVE_MAX_FIELDS);
    }
    return VARVE_OK;
}

/* ---- Names ---- */

static bool is_path_separator(char letter) {
    return letter == '.' || letter == '[';
}

/* A name may have dots and brackets inside it, as VARVE_FIELD(Body, centre.x, VARVE_F32) gives. */
static varve_status check_name(checker *check, const char *name, const char *what, size_t index) {
    if (!name || !*name) {
        return REFUSE(check, "%s %zu has no name", what, index);
    }
    const char *end = name;
    while ((unsigned char)*end >= ' ' && *end != 0x7f) {
        end++;
    }
    if (*end) {
        return REFUSE(check, "the name of %s %zu has a control character in it", what, index);
    }
    if (is_path_separator(*name) || is_path_separator(end[-1]) || *name == ' ' || end[-1] == ' ') {
        return REFUSE(check, "%s \"%s\" begins or ends with a space, a dot or a [, so no path can name it",
                      what, name);
    }
    check->totals.name_bytes += (size_t)(end - name) + 1;
    return VARVE_OK;
}

typedef struct sorted_entry {
    const char *name;
    size_t offset;
    size_t size;
} sorted_entry;

/* Separators come before all other letters, which puts "a.b" straight after "a". */
static int letter_rank(char letter) {
    return letter == '.' ? 1 : letter == '[' ? 2 : (unsigned char)letter;
}

static size_t common_length(const char *name, const char *other) {
    size_t length = 0;
    while (name[length] && name[length] == other[length]) {
        length++;
    }
    return length;
}

static int by_name(const void *left, const void *right) {
    const sorted_entry *a = left, *b = right;
    const size_t common = common_length(a->name, b->name);
    return letter_rank(a->name[common]) - letter_rank(b->name[common]);
}

static int by_offset(const void *left, const void *right) {
    const sorted_entry *a = left, *b = right;
    return a->offset == b->offset ? by_name(a, b) : a->offset < b->offset ? -1 : 1;
}

static varve_status check_entries(const checker *check, sorted_entry *entries, size_t count,
                                  bool are_fields) {
    qsort(entries, count, sizeof *entries, by_name);
    for (size_t i = 1; i < count; i++) {
        const char *first = entries[i - 1].name, *second = entries[i].name;
        const size_t common = common_length(first, second);
        if (!second[common]) {
            return REFUSE(check, "two %s are named \"%s\"", are_fields ? "fields" : "enumerators", first);
        }
        if (are_fields && !first[common] && is_path_separator(second[common])) {
            return REFUSE(check, "a path cannot tell field \"%s\" from a part of field \"%s\"", second,
                          first);
        }
    }
    if (!are_fields) {
        return VARVE_OK;
    }
    qsort(entries, count, sizeof *entries, by_offset);
    for (size_t i = 1; i < count; i++) {
        if (entries[i].offset < entries[i - 1].offset + entries[i - 1].size) {
            return REFUSE(check, "fields \"%s\" and \"%s\" overlap at byte %zu", entries[i - 1].name,
                          entries[i].name, entries[i].offset);
        }
    }
    return VARVE_OK;
}

/* Checks either fields or enumerators against each other. */
static varve_status check_distinct(const checker *check, const varve_field *fields,
                                   const varve_enumerator *enumerators, size_t count) {
    sorted_entry few[32];
    const bool is_few = count <= VARVE_DETAIL_LENGTH(few);
    sorted_entry *entries = is_few ? few : varve_allocate(check->memory, count, sizeof *entries, "fields");
    if (!entries) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        entries[i] = fields ? (sorted_entry){fields[i].name, fields[i].offset, fields[i].size}
                            : (sorted_entry){enumerators[i].name, 0, 0};
    }
    const varve_status status = check_entries(check, entries, count, fields != NULL);
    if (!is_few) {
        varve_release(check->memory, entries, count, sizeof *entries);
    }
    return status;
}

/* ---- Types ---- */

static varve_status check_enum(checker *check, const varve_field *field, size_t size) {
    if (size != 1 && size != 2 && size != 4 && size != 8) {
        return REFUSE(check, "an enum has 1, 2, 4 or 8 bytes, not %zu", size);
    }
    if (!field->enumerators || field->enumerator_count == 0) {
        return REFUSE(check, "an enum needs enumerators; declare it with VARVE_ENUM_FIELD");
    }
    varve_status status = check_room(check, field->enumerator_count);
    if (status != VARVE_OK) {
        return status;
    }
    check->totals.enumerators += field->enumerator_count;

    const bool is_signed = varve_enum_is_signed(field);
    const uint64_t highest = varve_low_bits((uint32_t)size * 8 - is_signed);
    for (size_t i = 0; i < field->enumerator_count; i++) {
        const varve_enumerator *named = &field->enumerators[i];
        status = check_name(check, named->name, "enumerator", i);
        if (status != VARVE_OK) {
            return status;
        }
        if (strchr("+-0123456789", *named->name)) {
            return REFUSE(check, "enumerator \"%s\" begins as a number does", named->name);
        }
        if ((uint64_t)(named->value < 0 ? ~named->value : named->value) > highest) {
            return REFUSE(check, "enumerator \"%s\" is %" PRId64 ", which does not fit %zu %s bits",
                          named->name, named->value, size * 8, is_signed ? "signed" : "unsigned");
        }
    }
    return check_distinct(check, NULL, field->enumerators, field->enumerator_count);
}

static varve_status check_struct(checker *check, const varve_field *fields, size_t count, size_t size);

/* One element of a field, or one item of a list. */
static varve_status check_element(checker *check, const varve_field *field, varve_kind kind, size_t size) {
    const bool is_adapted =
        kind == VARVE_STRING ? field->string_adapter != NULL : kind == VARVE_LIST && field->list_adapter;
    if (kinds[kind].size && kinds[kind].size != size && !is_adapted) {
        return REFUSE(check, "a %s has %zu bytes, but %s has %zu%s", kinds[kind].name, kinds[kind].size,
                      kind != field->kind ? "an item"
                      : field->count > 1  ? "an element"
                                          : "this field",
                      size,
                      kind == field->kind && field->count <= 1 && size % kinds[kind].size == 0
                          ? "; is it a VARVE_ARRAY, or another kind?"
                          : "");
    }
    switch (kind) {
    case VARVE_ENUM:
        return check_enum(check, field, size);
    case VARVE_TEXT:
        if (size == 1 && field->count > 1) {
            return REFUSE(check, "a char array is one piece of text; declare it with VARVE_FIELD");
        }
        return VARVE_OK;
    case VARVE_STRUCT:
        if (field->field_count == 0) {
            return REFUSE(check,
                          "a struct needs fields; declare it with VARVE_STRUCT_FIELD or VARVE_STRUCT_LIST");
        }
        return check_struct(check, field->fields, field->field_count, size);
    case VARVE_LIST:
        if (!is_kind(field->item_kind)) {
            return REFUSE(check, "%d is no kind of item; declare a list with VARVE_LIST_FIELD",
                          (int)field->item_kind);
        }
        if (field->item_kind == VARVE_LIST) {
            return REFUSE(check, "a list's items cannot be lists; wrap each in a struct");
        }
        if (field->item_size == 0) {
            return REFUSE(check, "the list's item_size is 0");
        }
        if (field->item_size > VARVE_MAX_COMPONENT_SIZE) {
            return EXCEED(check, "a list's items have at most %u bytes, not %zu", VARVE_MAX_COMPONENT_SIZE,
                          field->item_size);
        }
        return check_element(check, field, field->item_kind, field->item_size);
    default:
        return VARVE_OK;
    }
}

static varve_status check_reference(const checker *check, const varve_field *field) {
    if ((unsigned)field->cleanup > VARVE_CLEANUP_DESTROY) {
        return REFUSE(check, "%d is no varve_cleanup", (int)field->cleanup);
    }
    if ((field->reference || field->cleanup) && varve_field_content(field) != VARVE_ENTITY) {
        return REFUSE(check, "only a field of entities can be a reference or have a clean-up policy");
    }
    if (field->cleanup && !field->reference) {
        return REFUSE(check, "it has a clean-up policy, so it must be a reference: use VARVE_REFERENCE");
    }
    return VARVE_OK;
}

static size_t text_size(const char *text) {
    return text ? strlen(text) + 1 : 0;
}

/* Adapters, and what is there for inspectors. */
static varve_status check_options(checker *check, const varve_field *field) {
    const varve_string_adapter *string = field->string_adapter;
    const varve_list_adapter *list = field->list_adapter;
    const varve_kind content = varve_field_content(field);
    if ((string && !(content == VARVE_STRING && string->get && string->set)) ||
        (list && !(field->kind == VARVE_LIST && list->items && list->grow && list->erase))) {
        return REFUSE(check, "its adapter lacks a function, or is for another kind");
    }
    if (field->bit_flags && content != VARVE_ENUM) {
        return REFUSE(check, "only an enum can be bit flags");
    }
    if (!(field->min <= field->max)) {
        return REFUSE(check, "its min is not at most its max");
    }
    check->totals.adapter_bytes += (string ? sizeof *string : 0) + (list ? sizeof *list : 0);
    check->totals.name_bytes +=
        text_size(field->was) + text_size(field->unit) + text_size(field->description);
    return VARVE_OK;
}

static varve_status check_field(checker *check, const varve_field *field, size_t room) {
    if (!is_kind(field->kind)) {
        return REFUSE(check, "%d is no varve_kind", (int)field->kind);
    }
    if (field->size == 0) {
        return REFUSE(check, "its size is 0");
    }
    if (field->size > room || field->offset > room - field->size) {
        return REFUSE(check, "its %zu bytes at offset %zu lie outside the struct's %zu", field->size,
                      field->offset, room);
    }
    const size_t count = VARVE_MAX(field->count, 1);
    if (field->size % count != 0) {
        return REFUSE(check, "its %zu bytes are not %zu values of %s", field->size, count,
                      kinds[field->kind].name);
    }
    if (check_reference(check, field) != VARVE_OK || check_options(check, field) != VARVE_OK) {
        return VARVE_ERR_ARGUMENT;
    }
    return check_element(check, field, field->kind, field->size / count);
}

static varve_status check_struct(checker *check, const varve_field *fields, size_t count, size_t size) {
    if (!fields) {
        return REFUSE(check, "field_count is %zu, but fields is NULL", count);
    }
    if (check->depth == VARVE_MAX_FIELD_DEPTH) {
        return EXCEED(check, "fields nest at most %d deep, so a struct cannot contain itself",
                      VARVE_MAX_FIELD_DEPTH);
    }
    varve_status status = check_room(check, count);
    check->totals.fields += count;
    for (size_t i = 0; i < count && status == VARVE_OK; i++) {
        status = check_name(check, fields[i].name, "field", i);
        if (status == VARVE_OK) {
            check->path[++check->depth] = fields[i].name;
            status = check_field(check, &fields[i], size);
            check->depth--;
        }
    }
    return status == VARVE_OK ? check_distinct(check, fields, NULL, count) : status;
}

varve_status varve_shape_check(varve_memory *memory, const varve_component_desc *desc,
                               varve_shape_totals *totals) {
    checker check = {.memory = memory, .path = {desc->name ? desc->name : "a component"}};
    const varve_status status =
        desc->field_count ? check_struct(&check, desc->fields, desc->field_count, desc->size) : VARVE_OK;
    *totals = check.totals;
    return status;
}
