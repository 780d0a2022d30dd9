/* The words of the format that the reader and the writer share. */
#ifndef VARVE_SERIALIZE_JSON_VOCABULARY_H
#define VARVE_SERIALIZE_JSON_VOCABULARY_H

#include <varve/component.h>

#include <string.h>

static const char *const varve_json_kinds[] = {
    [VARVE_BOOL] = "bool",     [VARVE_I8] = "i8",     [VARVE_I16] = "i16",       [VARVE_I32] = "i32",
    [VARVE_I64] = "i64",       [VARVE_U8] = "u8",     [VARVE_U16] = "u16",       [VARVE_U32] = "u32",
    [VARVE_U64] = "u64",       [VARVE_F32] = "f32",   [VARVE_F64] = "f64",       [VARVE_ENTITY] = "entity",
    [VARVE_ENUM] = "enum",     [VARVE_TEXT] = "text", [VARVE_STRING] = "string", [VARVE_LIST] = "list",
    [VARVE_STRUCT] = "struct",
};

/* An entity's own keys. Any other is a component's name, with VARVE_JSON_ESCAPE before one that is among
 * these or begins with that letter. */
typedef enum varve_json_key {
    VARVE_JSON_ID,
    VARVE_JSON_PARENT,
    VARVE_JSON_ROW,
    VARVE_JSON_NAME,
    VARVE_JSON_CHILDREN,
    VARVE_JSON_OFF, /* in version 1, this and those after it are components' names like any other */
    VARVE_JSON_AFTER,
    VARVE_JSON_LAST,
    VARVE_JSON_COMPONENT
} varve_json_key;

static const char *const varve_json_keys[] = {"id",       "parent", "row",   "name",
                                              "children", "off",    "after", "last"};

#define VARVE_JSON_ESCAPE "$"

static inline varve_json_key varve_json_key_of(const char *word, uint32_t version) {
    int key = 0;
    while (key < VARVE_JSON_COMPONENT &&
           (*word != *varve_json_keys[key] || strcmp(word, varve_json_keys[key]) != 0)) {
        key++;
    }
    return key >= VARVE_JSON_OFF && version < 2 ? VARVE_JSON_COMPONENT : (varve_json_key)key;
}

/* In a level, this and a type's version may end a component's key. */
#define VARVE_JSON_AT_VERSION "@"

/* The tag in "types" whose version is the file's revision. */
#define VARVE_JSON_REVISION "varve.Revision"

/* The prefix for a reference to a dead handle. Without it, a mistyped id would pass for one. */
#define VARVE_JSON_DEAD "dead "

/* "name" is short for the one string of this component. */
#define VARVE_JSON_NAME_TYPE "varve.Name"

static inline bool varve_json_is_name(const varve_component_desc *type) {
    return type->field_count == 1 && type->fields->kind == VARVE_STRING && type->fields->count == 1 &&
           strcmp(type->name, VARVE_JSON_NAME_TYPE) == 0;
}

/* JSON has no way to hold a byte that is not part of a character. This noncharacter, followed by two hex
 * digits, stands for one. */
#define VARVE_JSON_BYTE_MARK 0xfdd0u
#define VARVE_JSON_BYTE_MARK_UTF8 "\xef\xb7\x90"

#endif
