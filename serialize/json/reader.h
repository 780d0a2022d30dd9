/* State shared by the files of the JSON reader. Content needs its counts first, and a file may refer to an
 * entity before defining it. So entities are collected by archetype, and added to the content at the end.
 * Until then an entity field holds the index of a label, plus 1.
 *
 * A function that returns false or NULL has reported why to the transfer. */
#ifndef VARVE_SERIALIZE_JSON_READER_H
#define VARVE_SERIALIZE_JSON_READER_H

#include "serialize/content/content.h"
#include "serialize/json/json_error.h"

/* The refusal of a key that version 1 lacks. */
#define VARVE_JSON_NEEDS_VERSION_2 "\"%s\" is new in version 2 of the format, so the file needs \"varve\": 2"

typedef struct varve_json_type {
    varve_json_entry name;
    varve_json_value description;     /* in "types"; absent if the type is the program's */
    const varve_component_desc *desc; /* the content's, from its first use on */
    const void *initial;
    const varve_component_desc *successor; /* the program's type that once had this name, or NULL */
    bool is_unknown;                       /* to the program */
    bool lacks_initial;                    /* loading `initial` may not give the program's initial value */

    /* Of a narrowed type, which has only the fields that some value gave: how to read that value. */
    const struct varve_json_type *whole;
    void *whole_value;
    varve_conversion narrowing;
} varve_json_type;

/* A narrowed type goes by the name of its whole. */
static inline const char *varve_json_name_in_file(const varve_json_type *type) {
    return (type->whole ? type->whole : type)->name.key;
}

/* An "id", or a name or path that stands for one. */
typedef struct varve_json_label {
    varve_json_entry entry; /* its text, or in a level the varve_id that the text stands for */
    const char *text;
    varve_entity mention;   /* its index plus 1 */
    varve_entity reference; /* what content stores for it; 0 while nothing has this id */
    const char *position;   /* where a parent or a field first refers to it, or NULL */
    struct varve_json_element *element, *children; /* for read_level.c */
} varve_json_label;

typedef struct varve_json_entity {
    const char *position;
    const char *name; /* or NULL */
    varve_entity handle;
    const varve_json_label *parent;
    int32_t nested_in; /* the number of the entity whose "children" it is among, or -1 */
} varve_json_entity;

typedef struct varve_json_archetype varve_json_archetype;

/* What is collected for one type beside the archetypes, by ascending entity number. */
typedef struct varve_json_lists {
    VARVE_VECTOR(uint32_t) holders; /* of a sparse type */
    VARVE_VECTOR(char) values;      /* theirs */
    VARVE_VECTOR(uint32_t) off;
} varve_json_lists;

typedef struct varve_json_reader {
    varve_json_document document;
    varve_content *content;
    const varve_world *program; /* for its types */
    bool is_without_program;    /* that world has only the built-in types */
    bool is_loading;            /* into the program, so no user sees the content */
    bool has_former_names;      /* in `types` */
    bool has_handles;
    bool is_level;
    uint32_t version;
    const varve_component_desc *id_type; /* of a level, from its first id on */
    size_t id_count;

    varve_json_value descriptions;
    varve_map types, narrowed, enums, labels, archetypes;
    VARVE_VECTOR(bool) given;         /* scratch: by field, whether an object has it */
    VARVE_VECTOR(varve_string) paths; /* scratch: the fields that a stub gives */
    VARVE_VECTOR(varve_json_label *) label_list;
    VARVE_VECTOR(varve_json_archetype *) archetype_list;
    VARVE_VECTOR(varve_json_entity) entities;
    VARVE_VECTOR(varve_json_lists) lists; /* by a type's index in the content; it may be shorter */
} varve_json_reader;

/* ---- read_types.c ---- */

/* Takes note of "types". A description is read when its type is first used. */
bool varve_json_read_types(varve_json_reader *reader, varve_json_value descriptions);

/* The type of this name, which `member` uses, ready for values. */
const varve_json_type *varve_json_use_type(varve_json_reader *reader, varve_json_value member,
                                           const char *name);

/* The content's type for a desc that the reader made, which is added unless the file describes that name. */
const varve_component_desc *varve_json_make_type(varve_json_reader *reader, varve_json_value member,
                                                 const varve_component_desc *desc);

/* ---- read_omissions.c ---- */

/* Fills in a type's `initial` and `lacks_initial`. `known` is the program's type, or NULL. */
bool varve_json_prepare_initial(varve_json_reader *reader, varve_json_type *type,
                                const varve_component_desc *known);

/* Adds the fields that a value leaves out to the content's omissions. */
bool varve_json_note_omissions(varve_json_reader *reader, varve_json_value value, const varve_json_type *type,
                               uint32_t owner);

/* The type in which to store values that have this one's keys. That is `type`, unless a load is to keep it as
 * unknown: a stand-in cannot remember omissions, so it gets a type that lacks those fields. */
const varve_json_type *varve_json_narrow_type(varve_json_reader *reader, varve_json_value value,
                                              const varve_json_type *type);

/* ---- read_values.c ---- */

/* Sets the `memo` of each member of an object to its field in `parent`. It does the same for the elements of
 * an array that gives those fields in order. */
bool varve_json_find_fields(varve_json_document *document, varve_json_value object,
                            const varve_field *parent);

/* Whether an array that stands for this struct is the value of its only field, and not a list of its fields.
 */
static inline bool varve_json_wraps_array(const varve_field *parent) {
    return parent->field_count == 1 && (parent->fields->count > 1 || parent->fields->kind == VARVE_LIST);
}

/* Fills in a value of the type from an object, or with `is_name`, from the string that stands for one.
 * `owner` is as in varve_omission. */
bool varve_json_read_component(varve_json_reader *reader, varve_json_value value, const varve_json_type *type,
                               bool is_name, uint32_t owner, void *out);

/* One VARVE_BOOL, VARVE_U32, VARVE_I64 or VARVE_U64 of the format's own. An absent value leaves it alone. */
bool varve_json_read_number(varve_json_reader *reader, varve_json_value value, varve_kind kind, void *out);

/* A string, in a copy that lasts as long as the document. */
const char *varve_json_read_word(varve_json_reader *reader, varve_json_value value);

/* Such as "42v3". */
bool varve_json_read_handle(varve_json_reader *reader, varve_json_value value, varve_entity *handle);

/* The label that a string or a whole number spells. */
varve_json_label *varve_json_read_label(varve_json_reader *reader, varve_json_value value);

/* varve_json_read_label for a parent or a field, which need an entity to go with it. */
const varve_json_label *varve_json_read_mention(varve_json_reader *reader, varve_json_value value);

/* ---- read_names.c ---- */

/* Gives each label that is mentioned, and has no entity yet, the one with that name or path. */
bool varve_json_resolve_names(varve_json_reader *reader);

/* ---- read_level.c ---- */

/* The elements of a level's "entities", in the order in which to number them. */
const varve_json_value *varve_json_order_level(varve_json_reader *reader, varve_json_value entities);

/* Gives an entity the persistent id that its "id" stands for. */
bool varve_json_add_persistent_id(varve_json_reader *reader, varve_json_value id,
                                  const varve_json_label *label, uint32_t number);

/* varve_json_use_type for a level's key, which ends in the type's version unless that is 0. */
const varve_json_type *varve_json_use_versioned_type(varve_json_reader *reader, varve_json_value member,
                                                     const char *key);

/* The type in which to store a member's value. `key` has no VARVE_JSON_ESCAPE. */
static inline const varve_json_type *varve_json_type_of_member(varve_json_reader *reader,
                                                               varve_json_value member, const char *key) {
    const varve_json_type *type = reader->is_level ? varve_json_use_versioned_type(reader, member, key)
                                                   : varve_json_use_type(reader, member, key);
    return type ? varve_json_narrow_type(reader, member, type) : NULL;
}

/* ---- read_lists.c ---- */

/* Adds an entity to a sparse type's holders. Returns the place for its value, which lasts until the next
 * call.
 */
void *varve_json_add_holder(varve_json_reader *reader, const varve_component_desc *type, uint32_t number);

/* Records that an entity's component is off. `element` is the name in its "off". */
bool varve_json_switch_off(varve_json_reader *reader, varve_json_value element, const varve_json_type *type,
                           uint32_t number);

/* Gives content the lists, once it has the entities. */
bool varve_json_add_lists(varve_json_reader *reader);

void varve_json_discard_lists(varve_json_reader *reader);

/* ---- read_instances.c ---- */

/* Notes the fields that a value gives, once it has been read. */
bool varve_json_note_given(varve_json_reader *reader, varve_json_value value, const varve_json_type *type);

/* Moves those notes to the stub that was read last. */
bool varve_json_store_given(varve_json_reader *reader, const varve_component_desc *stub_type);

/* ---- read_entities.c ---- */

bool varve_json_read_entities(varve_json_reader *reader, varve_json_value entities);

/* Gives content the entities, their parents, the handles listed as `dead`, and the blocks. */
bool varve_json_add_entities(varve_json_reader *reader, varve_json_value dead);

/* Turns the labels in values into references, after the hand-over. */
void varve_json_resolve(varve_json_reader *reader, const varve_content_column *column, size_t count);

void varve_json_discard_entities(varve_json_reader *reader);

#endif
