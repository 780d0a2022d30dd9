/* varve schema: a JSON Schema (draft 7, which editors know best) for files that have these types. It allows
 * what the reader does, but for odd spellings of numbers. Each struct is a definition, since a value may give
 * its fields by name or in order, and writing both out would double the text at each depth. */
#include "tools/varve/console.h"
#include "tools/varve/document.h"
#include "tools/varve/system.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DEFINITION(name) "{\"$ref\": \"#/definitions/" name "\"}"
#define WHOLE_NUMBER "[-+]?(0|[1-9][0-9]*|0[xX][0-9a-fA-F]+)"

/* A key of the reader's own, or a component that it knows without a description. */
typedef struct built_in {
    const char *key, *schema;
} built_in;

static const built_in entity_keys[] = {
    {"id", "{\"description\": \"What parents and entity fields call this entity.\", \"type\": [\"string\", "
           "\"integer\"]}"},
    {"parent", DEFINITION("a-reference")},
    {"after", DEFINITION("a-reference")},
    {"last", "{\"type\": \"boolean\"}"},
    {"row", "{\"type\": \"integer\", \"minimum\": 0}"},
    {"name", "{\"type\": \"string\"}"},
    {"children", "{\"type\": \"array\", \"items\": " DEFINITION("an-entity") "}"},
    {"off", "{\"description\": \"The components that are switched off.\", \"type\": \"array\", \"items\": "
            "{\"type\": \"string\"}}"},
};

static const char *const built_in_tags[] = {"varve.Disabled", "varve.Inactive", "varve.Prefab",
                                            "varve.PrefabRoot"};

static const char fixed_definitions[] =
    "    \"a-reference\": {\"description\": \"An entity's id, name or path.\", \"type\": [\"string\", "
    "\"integer\", \"null\"]},\n"
    "    \"a-tag\": {\"anyOf\": [{\"const\": true}, {\"type\": \"object\", \"maxProperties\": 0}]},\n"
    "    \"a-bool\": {\"anyOf\": [{\"type\": \"boolean\"}, {\"enum\": [0, 1]}]},\n"
    "    \"a-float\": {\"type\": [\"number\", \"string\"], \"pattern\": "
    "\"^[-+]?(((0|[1-9][0-9]*)([.][0-9]*)?|[.][0-9]+)([eE][-+]?[0-9]+)?|inf|Infinity|NaN|nan([(].*[)])?)$\"}";

/* ---- Values ---- */

static void add_integer(text *out, bool is_signed, size_t size) {
    const uint64_t most = UINT64_MAX >> (64 - 8 * size + is_signed);
    text_print(out,
               "{\"type\": [\"integer\", \"string\"], \"minimum\": %s%" PRIu64 ", \"maximum\": %" PRIu64
               ", \"pattern\": \"^" WHOLE_NUMBER "$\"}",
               is_signed ? "-" : "", is_signed ? most + 1 : 0, most);
}

/* Matches names with bars between them. */
static void add_flags_pattern(text *out, const varve_field *field) {
    text pattern = {0};
    text_add(&pattern, "^( *(");
    for (size_t i = 0; i < field->enumerator_count; i++) {
        for (const char *letter = field->enumerators[i].name; *letter; letter++) {
            text_add(&pattern, strchr("^$\\.*+?()[]{}|", *letter) ? "\\" : "");
            text_add_bytes(&pattern, letter, 1);
        }
        text_add(&pattern, "|");
    }
    text_add(&pattern, WHOLE_NUMBER ") *([|]|$))+$");
    text_json_bytes(out, pattern.letters, pattern.length);
    text_release(&pattern);
}

static void add_enum(text *out, const varve_field *field) {
    text_add(out, "{\"anyOf\": [{\"enum\": [");
    for (size_t i = 0; i < field->enumerator_count; i++) {
        text_add(out, i ? ", " : "");
        text_json(out, field->enumerators[i].name);
    }
    text_add(out, "]}, {\"type\": [\"integer\", \"string\"], \"pattern\": ");
    add_flags_pattern(out, field);
    text_add(out, "}]}");
}

static varve_kind element_kind(const varve_field *field) {
    return field->kind == VARVE_LIST ? field->item_kind : field->kind;
}

/* A field is defined as its struct's name, a dash and its index. */
static void add_element(text *out, const varve_field *field, const char *parent, size_t index) {
    const varve_kind kind = element_kind(field);
    const size_t size = field->kind == VARVE_LIST ? field->item_size : field->size / field->count;
    if (kind >= VARVE_I8 && kind <= VARVE_U64) {
        add_integer(out, kind <= VARVE_I64, size);
    } else if (kind == VARVE_ENUM) {
        add_enum(out, field);
    } else if (kind == VARVE_TEXT) {
        text_print(out, "{\"type\": \"string\", \"maxLength\": %zu}", size);
    } else if (kind == VARVE_STRUCT) {
        text_print(out, DEFINITION("%s-%zu"), parent, index);
    } else {
        text_add(out, kind == VARVE_BOOL     ? DEFINITION("a-bool")
                      : kind == VARVE_ENTITY ? DEFINITION("a-reference")
                      : kind == VARVE_STRING ? "{\"type\": \"string\"}"
                                             : DEFINITION("a-float"));
    }
}

/* The members of the schema of an array or a list, but for its type. */
static void add_items(text *out, const varve_field *field, const char *parent, size_t index) {
    if (field->count > 1) {
        text_print(out, "\"minItems\": %zu, \"maxItems\": %zu, ", field->count, field->count);
    }
    const bool has_lists = field->count > 1 && field->kind == VARVE_LIST;
    text_add(out, has_lists ? "\"items\": {\"type\": \"array\", \"items\": " : "\"items\": ");
    add_element(out, field, parent, index);
    text_add(out, has_lists ? "}" : "");
}

static bool is_sequence(const varve_field *field) {
    return field->count > 1 || field->kind == VARVE_LIST;
}

static void add_field(text *out, const varve_field *field, const char *parent, size_t index) {
    if (!is_sequence(field)) {
        add_element(out, field, parent, index);
        return;
    }
    text_add(out, "{\"type\": \"array\", ");
    add_items(out, field, parent, index);
    text_add(out, "}");
}

/* `name` has room for a dash and an index at each depth. */
static void define_struct(text *out, char *name, const varve_field *fields, size_t count) {
    text_print(out, ",\n    \"%s\": {\n      \"type\": [\"object\", \"array\"],\n      \"properties\": {",
               name);
    for (size_t i = 0; i < count; i++) {
        text_add(out, i ? ",\n        " : "\n        ");
        text_json(out, fields[i].name);
        text_add(out, ": ");
        add_field(out, &fields[i], name, i);
    }
    text_add(out, "\n      },\n      \"additionalProperties\": false,\n      ");
    if (count == 1 && is_sequence(fields)) {
        add_items(out, fields, name, 0);
    } else {
        text_print(out, "\"minItems\": %zu, \"maxItems\": %zu, \"items\": [", count, count);
        for (size_t i = 0; i < count; i++) {
            text_add(out, i ? ", " : "");
            add_field(out, &fields[i], name, i);
        }
        text_add(out, "]");
    }
    text_add(out, "\n    }");
    const size_t length = strlen(name);
    for (size_t i = 0; i < count; i++) {
        if (element_kind(&fields[i]) == VARVE_STRUCT) {
            snprintf(name + length, sizeof "-65536", "-%u", (unsigned)(uint16_t)i);
            define_struct(out, name, fields[i].fields, fields[i].field_count);
        }
    }
    name[length] = 0;
}

/* ---- Components ---- */

typedef struct type_list {
    const varve_component_desc **items; /* by name, each once */
    size_t count;
    bool has_other; /* than levels, among the files */
} type_list;

enum {
    NAME_SIZE = VARVE_MAX_SAVED_NAME + VARVE_MAX_FIELD_DEPTH * sizeof "-65536"
};

/* A type is defined under its own name if a URI can hold that as it is. */
static char *definition_name(const type_list *types, size_t index, char name[NAME_SIZE]) {
    const char *own = types->items[index]->name, *end = own;
    while (isalnum((unsigned char)*end) || *end == '_' || *end == '.') {
        end++;
    }
    if (*end) {
        snprintf(name, NAME_SIZE, "a-type-%zu-", index);
    } else {
        snprintf(name, NAME_SIZE, "%s", own);
    }
    return name;
}

static bool is_entity_key(const char *name) {
    for (size_t i = 0; i < sizeof entity_keys / sizeof *entity_keys; i++) {
        if (strcmp(name, entity_keys[i].key) == 0) {
            return true;
        }
    }
    return false;
}

static void add_member(text *out, const type_list *types, size_t index, bool is_escaped, bool has_version) {
    const varve_component_desc *type = types->items[index];
    char name[NAME_SIZE];
    text key = {0};
    text_print(&key, "%s%s", is_escaped ? "$" : "", type->name);
    if (has_version) {
        text_print(&key, "@%" PRIu32, type->version);
    }
    text_add(out, out->letters[out->length - 1] == '{' ? "\n        " : ",\n        ");
    text_json_bytes(out, key.letters, key.length);
    text_print(out, ": " DEFINITION("%s"), type->field_count ? definition_name(types, index, name) : "a-tag");
    text_release(&key);
}

static void add_members(text *out, const type_list *types, bool is_entity) {
    for (size_t i = 0; i < types->count; i++) {
        const varve_component_desc *type = types->items[i];
        const bool is_escaped = is_entity && (*type->name == '$' || is_entity_key(type->name));
        const bool has_version = type->version > 0 || strchr(type->name, '@');
        if (has_version) {
            add_member(out, types, i, is_escaped, true);
        }
        if (types->has_other || (!has_version && strcmp(type->name, ID_COMPONENT) != 0)) {
            add_member(out, types, i, is_escaped, false);
        }
    }
}

static bool has_type(const type_list *types, const char *name) {
    for (size_t i = 0; i < types->count; i++) {
        if (strcmp(types->items[i]->name, name) == 0) {
            return true;
        }
    }
    return false;
}

static void define_entity(text *out, const type_list *types) {
    text_add(out, ",\n    \"an-entity\": {\n      \"type\": \"object\",\n      \"properties\": {");
    for (size_t i = 0; i < sizeof entity_keys / sizeof *entity_keys; i++) {
        text_print(out, "%s\n        \"%s\": %s", i ? "," : "", entity_keys[i].key, entity_keys[i].schema);
    }
    add_members(out, types, true);
    for (size_t i = 0; i < sizeof built_in_tags / sizeof *built_in_tags; i++) {
        if (!has_type(types, built_in_tags[i])) {
            text_print(out, ",\n        \"%s\": " DEFINITION("a-tag"), built_in_tags[i]);
        }
    }
    text_add(out, "\n      },\n      \"additionalProperties\": false\n    }");
}

static void add_schema(text *out, const type_list *types) {
    text_add(out,
             "{\n"
             "  \"$schema\": \"http://json-schema.org/draft-07/schema#\",\n"
             "  \"title\": \"A varve file\",\n"
             "  \"type\": \"object\",\n"
             "  \"required\": [\"varve\"],\n"
             "  \"additionalProperties\": false,\n"
             "  \"properties\": {\n"
             "    \"$schema\": {\"type\": \"string\"},\n"
             "    \"varve\": {\"description\": \"The format's version.\", \"enum\": [1, 2]},\n"
             "    \"level\": {\"description\": \"Ids are persistent.\", \"type\": \"boolean\"},\n"
             "    \"dropped\": {\"type\": \"array\", \"items\": {\"type\": \"string\"}},\n"
             "    \"types\": {\"type\": \"object\"},\n"
             "    \"handles\": {\"type\": \"object\"},\n"
             "    \"entities\": {\"type\": \"array\", \"items\": " DEFINITION(
                 "an-entity") "},\n"
                              "    \"resources\": {\n      \"type\": \"object\",\n      \"properties\": {");
    add_members(out, types, false);
    text_print(out,
               "\n      },\n      \"additionalProperties\": false\n    }\n  },\n  \"definitions\": {\n%s",
               fixed_definitions);
    define_entity(out, types);
    for (size_t i = 0; i < types->count; i++) {
        char name[NAME_SIZE];
        if (types->items[i]->field_count > 0) {
            define_struct(out, definition_name(types, i, name), types->items[i]->fields,
                          types->items[i]->field_count);
        }
    }
    text_add(out, "\n  }\n}\n");
}

/* ---- The command ---- */

/* Of two types with one name, the later version comes first. */
static int by_name(const void *left, const void *right) {
    const varve_component_desc *a = *(const varve_component_desc *const *)left,
                               *b = *(const varve_component_desc *const *)right;
    const int order = strcmp(a->name, b->name);
    return order != 0                 ? order
           : a->version != b->version ? (a->version < b->version) - (a->version > b->version)
                                      : (a->field_count < b->field_count) - (a->field_count > b->field_count);
}

static type_list list_types(const document *files, size_t file_count) {
    size_t total = 0;
    for (size_t i = 0; i < file_count; i++) {
        total += files[i].view->type_count;
    }
    type_list types = {.items = allocate(total + 1, sizeof *types.items)};
    total = 0;
    for (size_t i = 0; i < file_count; i++) {
        types.has_other |= !files[i].view->is_level;
        for (size_t k = 0; k < files[i].view->type_count; k++) {
            types.items[total++] = files[i].view->types[k];
        }
    }
    qsort(types.items, total, sizeof *types.items, by_name);
    for (size_t i = 0; i < total; i++) {
        if (i == 0 || strcmp(types.items[i]->name, types.items[i - 1]->name) != 0) {
            types.items[types.count++] = types.items[i];
        }
    }
    return types;
}

int run_schema(const options *given) {
    document *files = allocate(given->operands.count, sizeof *files);
    size_t count = 0;
    int status = EXIT_YES;
    for (; status == EXIT_YES && count < given->operands.count; count++) {
        if (!document_read(&files[count], given->operands.words[count], given)) {
            status = document_complain(&files[count]);
        } else if (given->output && is_same_file(given->operands.words[count], given->output)) {
            status = complain("the schema would overwrite '%s'", given->output);
        }
    }
    if (status == EXIT_YES) {
        type_list types = list_types(files, count);
        text out = {0};
        add_schema(&out, &types);
        status = console_deliver(&out, given->output ? given->output : "-");
        text_release(&out);
        free(types.items);
    }
    while (count > 0) {
        document_close(&files[--count]);
    }
    free(files);
    return status;
}
