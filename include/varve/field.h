/* Fields: what a component's bytes mean. Files, diffs, inspectors and entity references need them. */
#ifndef VARVE_FIELD_H
#define VARVE_FIELD_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

typedef enum varve_kind {
    VARVE_BOOL = 1,
    VARVE_I8,
    VARVE_I16,
    VARVE_I32,
    VARVE_I64,
    VARVE_U8,
    VARVE_U16,
    VARVE_U32,
    VARVE_U64,
    VARVE_F32,
    VARVE_F64,
    VARVE_ENTITY,
    VARVE_ENUM,   /**< an integer of 1, 2, 4 or 8 bytes with named values; signed if any is negative */
    VARVE_TEXT,   /**< a char array, up to its first NUL or its end; the rest is padding */
    VARVE_STRING, /**< a varve_string */
    VARVE_LIST,   /**< a varve_list */
    VARVE_STRUCT, /**< a nested struct */
} varve_kind;

/** Text of any length. With capacity 0 it is borrowed, so `{.text = "literal"}` makes one; NULL is empty.
 * A world copies a string that it is given, and destroys its copy with the component. */
typedef struct varve_string {
    const char *text;
    size_t capacity; /**< the library's; leave it 0 */
} varve_string;

/** Any number of items, borrowed or owned as a string is: `{.items = array, .count = count}` makes one. */
typedef struct varve_list {
    void *items;
    size_t count;
    size_t capacity; /**< the library's; leave it 0 */
} varve_list;

typedef struct varve_enumerator {
    const char *name;
    int64_t value;
} varve_enumerator;

/** One member of a struct. The macros below fill it in. */
typedef struct varve_field {
    const char *name;
    varve_kind kind;
    size_t offset;
    size_t size;     /**< of the whole member; refused unless it is count values of the kind */
    size_t count;    /**< more than 1 for an array; 0 is 1 */
    const char *was; /**< its name in older files */

    varve_kind item_kind;             /**< of a list's items: any kind but VARVE_LIST */
    size_t item_size;                 /**< of a list's items */
    const struct varve_field *fields; /**< of a struct, or of a list's structs */
    size_t field_count;
    const varve_enumerator *enumerators; /**< of an enum, or of a list's enums */
    size_t enumerator_count;
} varve_field;

#define VARVE_MAX_FIELD_DEPTH 16 /**< a component's own fields are at depth 1 */
#define VARVE_MAX_FIELDS 65536   /**< and enumerators in one component, counted wherever they are nested */

/* clang-format off */
#define VARVE_DETAIL_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define VARVE_DETAIL_PART(type, member) (VARVE_DETAIL_CAST(type *, VARVE_DETAIL_NULL)->member)
#define VARVE_DETAIL_MEMBER(type, member, field_kind) \
    #member, field_kind, offsetof(type, member), sizeof VARVE_DETAIL_PART(type, member)
/* The rest of a field, two members each: count and was, the items, the fields or the enumerators. */
#define VARVE_DETAIL_ONE 1, VARVE_DETAIL_NULL
#define VARVE_DETAIL_MANY(type, member) VARVE_DETAIL_LENGTH(VARVE_DETAIL_PART(type, member)), VARVE_DETAIL_NULL
#define VARVE_DETAIL_NO_ITEMS VARVE_DETAIL_CAST(varve_kind, 0), 0
#define VARVE_DETAIL_ALL(array) array, VARVE_DETAIL_LENGTH(array)
#define VARVE_DETAIL_NONE VARVE_DETAIL_NULL, 0

/** A member that is one number, entity, string or piece of text. */
#define VARVE_FIELD(type, member, field_kind)                         \
    {VARVE_DETAIL_MEMBER(type, member, field_kind), VARVE_DETAIL_ONE, \
     VARVE_DETAIL_NO_ITEMS, VARVE_DETAIL_NONE, VARVE_DETAIL_NONE}
/** A member that is an array of those. */
#define VARVE_ARRAY(type, member, field_kind)                                        \
    {VARVE_DETAIL_MEMBER(type, member, field_kind), VARVE_DETAIL_MANY(type, member), \
     VARVE_DETAIL_NO_ITEMS, VARVE_DETAIL_NONE, VARVE_DETAIL_NONE}
/** A member that is an enum, given an array of varve_enumerator. */
#define VARVE_ENUM_FIELD(type, member, enumerators)                   \
    {VARVE_DETAIL_MEMBER(type, member, VARVE_ENUM), VARVE_DETAIL_ONE, \
     VARVE_DETAIL_NO_ITEMS, VARVE_DETAIL_NONE, VARVE_DETAIL_ALL(enumerators)}
/** A member that is a struct, given an array of its fields. */
#define VARVE_STRUCT_FIELD(type, member, fields)                        \
    {VARVE_DETAIL_MEMBER(type, member, VARVE_STRUCT), VARVE_DETAIL_ONE, \
     VARVE_DETAIL_NO_ITEMS, VARVE_DETAIL_ALL(fields), VARVE_DETAIL_NONE}
/** A member that is an array of structs. */
#define VARVE_STRUCT_ARRAY(type, member, fields)                                       \
    {VARVE_DETAIL_MEMBER(type, member, VARVE_STRUCT), VARVE_DETAIL_MANY(type, member), \
     VARVE_DETAIL_NO_ITEMS, VARVE_DETAIL_ALL(fields), VARVE_DETAIL_NONE}
/** A varve_list member whose items are numbers, entities, strings or pieces of text. */
#define VARVE_LIST_FIELD(type, member, item_type, item_kind)          \
    {VARVE_DETAIL_MEMBER(type, member, VARVE_LIST), VARVE_DETAIL_ONE, \
     item_kind, sizeof(item_type), VARVE_DETAIL_NONE, VARVE_DETAIL_NONE}
/** A varve_list member whose items are structs. */
#define VARVE_STRUCT_LIST(type, member, item_type, fields)            \
    {VARVE_DETAIL_MEMBER(type, member, VARVE_LIST), VARVE_DETAIL_ONE, \
     VARVE_STRUCT, sizeof(item_type), VARVE_DETAIL_ALL(fields), VARVE_DETAIL_NONE}
/* clang-format on */

VARVE_END_DECLARATIONS

#endif
