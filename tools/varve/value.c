/* Recursion here follows a type's fields, whose depth the readers have bounded. */
#include "tools/varve/value.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_INEXACT_INTEGER ((uint64_t)1 << 53) /* for those who read JSON into doubles */

static varve_field as_struct(const varve_component_desc *type) {
    return (varve_field){
        .kind = VARVE_STRUCT, .size = type->size, .fields = type->fields, .field_count = type->field_count};
}

value value_of(const document *file, const varve_content_column *column, size_t row) {
    return (value){file, as_struct(column->type), column_value(column, row)};
}

bool value_is_struct(const value *whole) {
    return whole->field.kind == VARVE_STRUCT && whole->field.count <= 1;
}

bool value_is_sequence(const value *whole) {
    return whole->field.kind == VARVE_LIST || whole->field.count > 1;
}

static varve_list list_in(const value *whole) {
    varve_list list;
    memcpy(&list, whole->data, sizeof list);
    return list;
}

size_t value_part_count(const value *whole) {
    if (whole->field.count > 1) {
        return whole->field.count;
    }
    return whole->field.kind == VARVE_LIST ? list_in(whole).count
           : value_is_struct(whole)        ? whole->field.field_count
                                           : 0;
}

/* What each item of a sequence is. */
static varve_field item_of(varve_field field) {
    if (field.count > 1) {
        field.size /= field.count;
    } else {
        field.kind = field.item_kind;
        field.size = field.item_size;
    }
    field.count = 1;
    return field;
}

value value_part(const value *whole, size_t index) {
    if (value_is_struct(whole)) {
        const varve_field *member = &whole->field.fields[index];
        return (value){whole->file, *member, whole->data + member->offset};
    }
    const varve_field item = item_of(whole->field);
    const char *items = whole->field.count > 1 ? whole->data : list_in(whole).items;
    return (value){whole->file, item, items + index * item.size};
}

const char *value_bytes(const value *leaf, size_t *length) {
    if (leaf->field.kind == VARVE_STRING) {
        varve_string string;
        memcpy(&string, leaf->data, sizeof string);
        *length = string.text ? strlen(string.text) : 0;
        return string.text ? string.text : "";
    }
    const char *end = leaf->field.kind == VARVE_TEXT ? memchr(leaf->data, 0, leaf->field.size) : NULL;
    *length = end ? (size_t)(end - leaf->data) : leaf->field.size;
    return leaf->data;
}

static uint64_t bits_of(const value *leaf) {
    union {
        uint8_t one;
        uint16_t two;
        uint32_t four;
        uint64_t eight;
    } bits = {.eight = 0};
    const size_t size = leaf->field.size;
    memcpy(&bits, leaf->data, size);
    return size == 1 ? bits.one : size == 2 ? bits.two : size == 4 ? bits.four : bits.eight;
}

uint32_t value_entity(const value *leaf) {
    return (uint32_t)(bits_of(leaf) - 1);
}

static void add_integer(text *out, const value *leaf, bool is_signed, bool json) {
    const uint64_t bits = bits_of(leaf), sign = (uint64_t)1 << (leaf->field.size * 8 - 1);
    const bool negative = is_signed && (bits & sign);
    const uint64_t magnitude = negative ? sign - (bits ^ sign) : bits;
    const char *quote = json && magnitude >= FIRST_INEXACT_INTEGER ? "\"" : "";
    text_print(out, "%s%s%" PRIu64 "%s", quote, negative ? "-" : "", magnitude, quote);
}

static void add_enum(text *out, const value *leaf, bool json) {
    const uint64_t bits = bits_of(leaf), mask = UINT64_MAX >> (64 - leaf->field.size * 8);
    bool is_signed = false;
    for (size_t i = 0; i < leaf->field.enumerator_count; i++) {
        const varve_enumerator *each = &leaf->field.enumerators[i];
        if (((uint64_t)each->value & mask) == bits) {
            (json ? text_json : text_escape)(out, each->name);
            return;
        }
        is_signed |= each->value < 0;
    }
    add_integer(out, leaf, is_signed, json);
}

/* With as few digits as read back the same. The program never leaves the C locale. */
static void add_float(text *out, const value *leaf, bool json) {
    const bool is_single = leaf->field.kind == VARVE_F32;
    float single = 0;
    double number = 0;
    memcpy(is_single ? (void *)&single : (void *)&number, leaf->data, leaf->field.size);
    number = is_single ? single : number;
    if (!isfinite(number)) {
        const uint64_t bits = bits_of(leaf), usual_nan = (uint64_t)1 << (is_single ? 22 : 51);
        const uint64_t payload = bits & (usual_nan * 2 - 1);
        text_print(out, "%s%s%s", json ? "\"" : "", bits >> (leaf->field.size * 8 - 1) ? "-" : "",
                   payload ? "nan" : "inf");
        if (payload && payload != usual_nan) {
            text_print(out, "(0x%" PRIx64 ")", payload);
        }
        text_add(out, json ? "\"" : "");
        return;
    }
    char digits[40];
    for (int precision = is_single ? FLT_DIG : DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, number);
        if (is_single ? strtof(digits, NULL) == single : strtod(digits, NULL) == number) {
            break;
        }
    }
    if (!json && strstr(digits, "e+") && fabs(number) < 1e15) { /* people look for 1000000, not 1e+06 */
        snprintf(digits, sizeof digits, "%.0f", strtod(digits, NULL));
    }
    text_add(out, json && strcmp(digits, "-0") == 0 ? "-0.0" : digits);
}

static void add_entity(text *out, const value *leaf, bool json) {
    const uint32_t number = value_entity(leaf);
    if (number == NO_ENTITY) {
        text_add(out, "null");
    } else if (json) {
        document_add_json_id(out, leaf->file, number);
    } else if (number < leaf->file->top) {
        text_add(out, "@");
        document_add_path(out, leaf->file, number);
    } else {
        text_add(out, "@#");
        document_add_id(out, leaf->file, number);
        text_add(out, " (dead)");
    }
}

static void add_letters(text *out, const value *leaf, bool json, size_t stop) {
    size_t length;
    const char *letters = value_bytes(leaf, &length);
    if (json) {
        text_json_bytes(out, letters, length);
    } else {
        text_add(out, "\"");
        text_escape_bytes(out, letters, text_fitting(letters, length, stop), "\"\\");
        text_add(out, "\"");
    }
}

static void add_leaf(text *out, const value *leaf, bool json, size_t stop) {
    const varve_kind kind = leaf->field.kind;
    if (kind == VARVE_BOOL) {
        text_add(out, bits_of(leaf) ? "true" : "false");
    } else if (kind == VARVE_F32 || kind == VARVE_F64) {
        add_float(out, leaf, json);
    } else if (kind == VARVE_ENTITY) {
        add_entity(out, leaf, json);
    } else if (kind == VARVE_ENUM) {
        add_enum(out, leaf, json);
    } else if (kind == VARVE_TEXT || kind == VARVE_STRING) {
        add_letters(out, leaf, json, stop);
    } else {
        add_integer(out, leaf, kind <= VARVE_I64, json);
    }
}

static void add_value(text *out, const value *whole, bool json, size_t stop) {
    const bool is_struct = value_is_struct(whole);
    if (!is_struct && !value_is_sequence(whole)) {
        add_leaf(out, whole, json, stop);
        return;
    }
    text_add(out, is_struct ? "{" : "[");
    for (size_t i = 0, count = value_part_count(whole); i < count && out->length <= stop; i++) {
        const value part = value_part(whole, i);
        text_add(out, i ? ", " : "");
        if (is_struct) {
            (json ? text_json : text_escape)(out, part.field.name);
            text_add(out, ": ");
        }
        add_value(out, &part, json, stop);
    }
    text_add(out, is_struct ? "}" : "]");
}

void value_add_text(text *out, const value *whole, size_t stop) {
    add_value(out, whole, false, stop);
}

void value_add_json(text *out, const value *whole) {
    add_value(out, whole, true, SIZE_MAX);
}

uint64_t value_owned_bytes(const value *whole) {
    size_t length = 0;
    if (whole->field.kind == VARVE_STRING && !value_is_sequence(whole)) {
        value_bytes(whole, &length);
        return length;
    }
    const bool is_list = whole->field.kind == VARVE_LIST && whole->field.count <= 1;
    const size_t count = value_part_count(whole);
    uint64_t bytes = is_list ? (uint64_t)count * whole->field.item_size : 0;
    const bool may_own = (is_list ? whole->field.item_kind : whole->field.kind) >= VARVE_STRING;
    for (size_t i = 0; may_own && i < count; i++) {
        const value part = value_part(whole, i);
        bytes += value_owned_bytes(&part);
    }
    return bytes;
}

const char *kind_name(varve_kind kind) {
    static const char *const names[] = {"",       "bool", "i8",   "i16",    "i32",  "i64",
                                        "u8",     "u16",  "u32",  "u64",    "f32",  "f64",
                                        "entity", "enum", "text", "string", "list", "struct"};
    return names[kind];
}

static void add_field_type(text *out, varve_field field) {
    if (field.count > 1) {
        add_field_type(out, item_of(field));
        text_print(out, "[%zu]", field.count);
    } else if (field.kind == VARVE_LIST) {
        text_add(out, "list of ");
        add_field_type(out, item_of(field));
    } else if (field.kind == VARVE_STRUCT) {
        text_add(out, "{");
        for (size_t i = 0; i < field.field_count; i++) {
            text_add(out, i ? ", " : "");
            text_escape(out, field.fields[i].name);
            text_add(out, ": ");
            add_field_type(out, field.fields[i]);
        }
        text_add(out, "}");
    } else if (field.kind == VARVE_ENUM) {
        text_print(out, "enum%zu(", field.size * 8);
        for (size_t i = 0; i < field.enumerator_count; i++) {
            text_add(out, i ? ", " : "");
            text_escape(out, field.enumerators[i].name);
            if (field.enumerators[i].value != (int64_t)i) {
                text_print(out, " = %" PRId64, field.enumerators[i].value);
            }
        }
        text_add(out, ")");
    } else if (field.kind == VARVE_TEXT) {
        text_print(out, "text(%zu)", field.size);
    } else {
        text_add(out, kind_name(field.kind));
    }
}

void type_add_text(text *out, const varve_component_desc *type) {
    if (type->field_count > 0) {
        add_field_type(out, as_struct(type));
    } else {
        text_add(out, "tag");
    }
    if (type->version > 0) {
        text_print(out, ", version %" PRIu32, type->version);
    }
    if (type->base) {
        text_add(out, ", in the group of ");
        text_escape(out, type->base);
    }
    text_add(out, type->flags & VARVE_UNHASHED ? ", unhashed" : "");
    text_add(out, type->flags & VARVE_SPARSE ? ", sparse" : "");
    text_add(out, type->flags & VARVE_TOGGLE ? ", toggle" : "");
}
