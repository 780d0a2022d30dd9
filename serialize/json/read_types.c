/* Reads types. A type that the file describes uses that description, so that it migrates as in a binary file.
 * Any other type is looked up in the program's world. Content checks that the fields are valid. */
#include "core/world/inherited_types.h"
#include "serialize/json/initial.h"
#include "serialize/json/reader.h"
#include "serialize/json/vocabulary.h"

static bool read_kind(varve_json_reader *reader, varve_json_value value, varve_kind *kind) {
    const char *word = varve_json_read_word(reader, value);
    if (!word) {
        return false;
    }
    for (int each = VARVE_BOOL; each <= VARVE_STRUCT; each++) {
        if (strcmp(word, varve_json_kinds[each]) == 0) {
            *kind = (varve_kind)each;
            return true;
        }
    }
    varve_guess guess = varve_guess_for(word);
    for (int each = VARVE_BOOL; each <= VARVE_STRUCT; each++) {
        varve_guess_consider(&guess, varve_json_kinds[each]);
    }
    return varve_json_refuse_name(&reader->document, value, "kind", &guess, "");
}

/* Zeroed room for what an array's elements will become. */
static void *take_for_each(varve_json_reader *reader, varve_json_value array, size_t size, size_t *count) {
    *count = array.node ? array.node->count : 0;
    return varve_json_expect(&reader->document, array, '[') ? varve_json_take(&reader->document, *count, size)
                                                            : NULL;
}

static bool read_enumerators(varve_json_reader *reader, varve_json_value array, varve_field *field) {
    static const char *const keys[] = {"name", "value"};
    varve_enumerator *next = take_for_each(reader, array, sizeof *next, &field->enumerator_count);
    if (!next) {
        return false;
    }
    field->enumerators = next;
    VARVE_JSON_EACH(element, array) {
        varve_json_value members[2];
        if (!varve_json_members(&reader->document, element, keys, 2, 2, members) ||
            !varve_json_read_number(reader, members[1], VARVE_I64, &next->value)) {
            return false;
        }
        next->name = varve_json_read_word(reader, members[0]);
        if (!next++->name) {
            return false;
        }
    }
    return true;
}

static bool read_fields(varve_json_reader *reader, varve_json_value array, const varve_field **fields,
                        size_t *count);

static bool read_field(varve_json_reader *reader, varve_json_value object, varve_field *field) {
    enum {
        NAME,
        KIND,
        COUNT,
        ITEMS,
        SIZE,
        ENUMERATORS,
        FIELDS,
        FLAGS,
        KEY_COUNT
    };
    static const char *const keys[] = {"name", "kind",        "count",  "items",
                                       "size", "enumerators", "fields", "flags"};
    varve_json_document *document = &reader->document;
    varve_json_value members[KEY_COUNT];
    uint32_t count = 1, size = 0;
    if (!varve_json_members(document, object, keys, KEY_COUNT, 2, members) ||
        !read_kind(reader, members[KIND], &field->kind) ||
        (members[ITEMS].node && !read_kind(reader, members[ITEMS], &field->item_kind)) ||
        !varve_json_read_number(reader, members[COUNT], VARVE_U32, &count) ||
        !varve_json_read_number(reader, members[FLAGS], VARVE_BOOL, &field->bit_flags) ||
        !varve_json_read_number(reader, members[SIZE], VARVE_U32, &size)) {
        return false;
    }
    const bool is_list = field->kind == VARVE_LIST;
    const varve_kind held = is_list ? field->item_kind : field->kind;
    const bool needs[KEY_COUNT] = {[ITEMS] = is_list,
                                   [SIZE] = held == VARVE_TEXT || held == VARVE_ENUM,
                                   [ENUMERATORS] = held == VARVE_ENUM,
                                   [FIELDS] = held == VARVE_STRUCT};
    for (int key = ITEMS; key <= FIELDS; key++) {
        if (needs[key] != (members[key].node != NULL)) {
            return VARVE_JSON_REFUSE(document, object, "a field of this kind %s \"%s\"",
                                     needs[key] ? "needs" : "has no", keys[key]);
        }
    }
    if (count == 0) {
        return VARVE_JSON_REFUSE(document, members[COUNT], "a count is at least 1");
    }
    if ((uint64_t)count * VARVE_MAX(size, 1) > VARVE_MAX_COMPONENT_SIZE) {
        return VARVE_JSON_FAIL(document, object, VARVE_ERR_LIMIT, "a field has at most %u bytes",
                               VARVE_MAX_COMPONENT_SIZE);
    }
    field->count = count;
    field->size = is_list ? 0 : (size_t)count * size;
    field->item_size = is_list ? size : 0;
    field->name = varve_json_read_word(reader, members[NAME]);
    return field->name && read_enumerators(reader, members[ENUMERATORS], field) &&
           read_fields(reader, members[FIELDS], &field->fields, &field->field_count);
}

static bool read_fields(varve_json_reader *reader, varve_json_value array, const varve_field **fields,
                        size_t *count) {
    varve_field *next = take_for_each(reader, array, sizeof *next, count);
    if (!next) {
        return false;
    }
    *fields = next;
    VARVE_JSON_EACH(element, array) {
        if (!read_field(reader, element, next++)) {
            return false;
        }
    }
    return true;
}

static bool add_type(varve_json_reader *reader, varve_json_value source, varve_json_type *type,
                     const varve_component_desc *desc) {
    return varve_json_locate(&reader->document, source, NULL,
                             varve_content_add_type(reader->content, desc, &type->desc));
}

static bool add_described(varve_json_reader *reader, varve_json_type *type) {
    enum {
        VERSION,
        UNHASHED,
        FIELDS,
        SPARSE,
        TOGGLE,
        INITIAL,
        KEY_COUNT
    };
    static const char *const keys[] = {"version", "unhashed", "fields", "sparse", "toggle", "initial"};
    varve_json_value members[KEY_COUNT];
    varve_component_desc desc = {.name = type->name.key};
    bool unhashed = false, sparse = false, toggle = false;
    if (!varve_json_members(&reader->document, type->description, keys, KEY_COUNT, 0, members) ||
        !varve_json_read_number(reader, members[VERSION], VARVE_U32, &desc.version) ||
        !varve_json_read_number(reader, members[UNHASHED], VARVE_BOOL, &unhashed) ||
        !varve_json_read_number(reader, members[SPARSE], VARVE_BOOL, &sparse) ||
        !varve_json_read_number(reader, members[TOGGLE], VARVE_BOOL, &toggle) ||
        !read_fields(reader, members[FIELDS], &desc.fields, &desc.field_count)) {
        return false;
    }
    for (int key = SPARSE; reader->version < 2 && key < KEY_COUNT; key++) {
        if (members[key].node) {
            return VARVE_JSON_REFUSE(&reader->document, members[key], VARVE_JSON_NEEDS_VERSION_2, keys[key]);
        }
    }
    desc.flags =
        (unhashed ? VARVE_UNHASHED : 0U) | (sparse ? VARVE_SPARSE : 0U) | (toggle ? VARVE_TOGGLE : 0U);
    return add_type(reader, type->description, type, &desc) &&
           (!members[INITIAL].node ||
            varve_json_read_initial(&reader->document, members[INITIAL], reader->content, type->desc));
}

static void refuse_unknown(varve_json_reader *reader, varve_json_value member, const char *name) {
    varve_guess guess = varve_guess_for(name);
    VARVE_JSON_EACH(description, reader->descriptions) {
        varve_guess_consider(&guess, description.node->key);
    }
    for (varve_component each = {0}; (each = varve_next_component(reader->program, each)).id;) {
        varve_guess_consider(&guess, varve_describe(reader->program, each)->name);
    }
    for (int key = 0; key < VARVE_JSON_COMPONENT; key++) {
        if (varve_json_key_of(varve_json_keys[key], reader->version) != VARVE_JSON_COMPONENT) {
            varve_guess_consider(&guess, varve_json_keys[key]);
        }
    }
    varve_json_refuse_name(&reader->document, member, "component", &guess,
                           reader->is_without_program
                               ? " in \"types\"; to describe it there, load and save the file in its game"
                               : " in this program or in \"types\"");
}

static bool add_from_program(varve_json_reader *reader, varve_json_value member, varve_json_type *type,
                             const varve_component_desc *known) {
    if (!known) {
        refuse_unknown(reader, member, type->name.key);
        return false;
    }
    if (known->size && known->field_count == 0) {
        return VARVE_JSON_FAIL(&reader->document, member, VARVE_ERR_MISMATCH,
                               "this program declares no fields for the component, so no file can hold it");
    }
    varve_component_desc desc = *known;
    desc.name = type->name.key; /* the load follows a former name, and reports that it did */
    return add_type(reader, member, type, &desc);
}

static varve_json_type *find_type(varve_json_reader *reader, const char *name) {
    return varve_json_intern(&reader->document, &reader->types, name, strlen(name), sizeof(varve_json_type));
}

/* Gives each name that one of the program's types once had its `successor`. Only the first call does work. */
static bool list_former_names(varve_json_reader *reader) {
    if (reader->has_former_names) {
        return true;
    }
    reader->has_former_names = true;
    for (varve_component each = {0}; (each = varve_next_component(reader->program, each)).id;) {
        const varve_component_desc *desc = varve_describe(reader->program, each);
        varve_json_type *type = desc->was ? find_type(reader, desc->was) : NULL;
        if (desc->was && !type) {
            return false;
        }
        if (type && !type->successor) {
            type->successor = desc;
        }
    }
    return true;
}

const varve_json_type *varve_json_use_type(varve_json_reader *reader, varve_json_value member,
                                           const char *name) {
    varve_json_type *type = find_type(reader, name);
    if (!type || type->desc) {
        return type;
    }
    const varve_component_desc *known = varve_describe(reader->program, varve_lookup(reader->program, name));
    if (!known && varve_inherited_tag_of(name).id) {
        return varve_json_make_type(reader, member, &(varve_component_desc){.name = type->name.key}) ? type
                                                                                                     : NULL;
    }
    if (!known && !list_former_names(reader)) {
        return NULL;
    }
    known = known ? known : type->successor;
    if (!(type->description.node ? add_described(reader, type)
                                 : add_from_program(reader, member, type, known))) {
        return NULL;
    }
    return varve_json_prepare_initial(reader, type, known) ? type : NULL;
}

const varve_component_desc *varve_json_make_type(varve_json_reader *reader, varve_json_value member,
                                                 const varve_component_desc *desc) {
    varve_json_type *type = find_type(reader, desc->name);
    if (!type || type->desc) {
        return type ? type->desc : NULL;
    }
    const bool ok =
        type->description.node ? add_described(reader, type) : add_type(reader, member, type, desc);
    return ok && varve_json_prepare_initial(reader, type, NULL) ? type->desc : NULL;
}

bool varve_json_read_types(varve_json_reader *reader, varve_json_value descriptions) {
    if (!varve_json_expect(&reader->document, descriptions, '{') ||
        !varve_json_check_syntax(&reader->document, descriptions)) {
        return false;
    }
    reader->descriptions = descriptions;
    VARVE_JSON_EACH(description, descriptions) {
        varve_json_type *type = find_type(reader, description.node->key);
        if (!type) {
            return false;
        }
        if (type->description.node) {
            return VARVE_JSON_REFUSE(&reader->document, description, "the type is described twice");
        }
        type->description = description;
    }
    return true;
}
