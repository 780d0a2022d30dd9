/* Fields: reflection data for a component's struct. Files, diffs, inspectors and the remapping of entity
 * references need them. */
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
    VARVE_STRING, /**< a varve_string, or the program's own string with a varve_string_adapter */
    VARVE_LIST,   /**< a varve_list, or the program's own list with a varve_list_adapter */
    VARVE_STRUCT, /**< a nested struct */
} varve_kind;

/** A string of any length. With capacity 0 it borrows its text, so `{.text = "literal"}` makes one. NULL text
 * is the empty string. A world copies each string that it is given, and frees the copy with the component. */
typedef struct varve_string {
    const char *text;
    size_t capacity; /**< the library's; leave it 0 */
} varve_string;

/** A dynamic array. With capacity 0 it borrows its items, so `{.items = array, .count = count}` makes one. A
 * world copies each list that it is given, and frees the copy with the component. */
typedef struct varve_list {
    void *items;
    size_t count;
    size_t capacity; /**< the library's; leave it 0 */
} varve_list;

/** Lets the library read and write a string type of the program's own, such as std::string. The component's
 * hooks copy and destroy it. The functions may run on any thread, and must not call the library. */
typedef struct varve_string_adapter {
    /** Returns the characters, which need not end in a NUL, and sets `*length`. NULL is fine for none. */
    const char *(*get)(const void *string, size_t *length, void *user);
    /** Replaces the characters. `text` may lie in the string. Returns false if there is no memory. */
    bool (*set)(void *string, const char *text, size_t length, void *user);
    void *user;
} varve_string_adapter;

/** Lets the library read and write a list type of the program's own whose items are contiguous, such as
 * std::vector, or std::optional as a list of at most one. The component's hooks copy and destroy it. The
 * functions may run on any thread, and must not call the library. */
typedef struct varve_list_adapter {
    /** Returns the first item, and sets `*count`. NULL is fine for none. */
    void *(*items)(const void *list, size_t *count, void *user);
    /** Adds `count` default items at the end. Returns false, having added none, if there is no memory. */
    bool (*grow)(void *list, size_t count, void *user);
    /** Destroys `count` items from `index` on, and closes the gap. */
    void (*erase)(void *list, size_t index, size_t count, void *user);
    size_t max_count; /**< the most items that it can hold; 0 is no limit */
    void *user;
} varve_list_adapter;

typedef struct varve_enumerator {
    const char *name;
    int64_t value;
} varve_enumerator;

/** What happens to a reference when its target is destroyed. See reference.h. */
typedef enum varve_cleanup {
    VARVE_CLEANUP_NONE = 0, /**< the handle goes stale */
    VARVE_CLEANUP_NULL,     /**< the field becomes 0; in a list, the item goes */
    VARVE_CLEANUP_REMOVE,   /**< the holder loses the component */
    VARVE_CLEANUP_DESTROY,  /**< the holder is destroyed */
} varve_cleanup;

/** Marks a field as a reference: VARVE_REFERENCE stores this function in the field's `reference`, so that
 * only a program with references links their code. A binding that fills in a varve_field stores it too.
 * There is no need to call it. */
VARVE_API const struct varve_detail_references *varve_reference_code(void);

/** Describes one member of a struct. VARVE_FIELD and the macros beside it fill this in. */
typedef struct varve_field {
    const char *name;
    varve_kind kind;
    size_t offset;
    size_t size;     /**< in bytes, of the whole member: it must fit `count` values of `kind` exactly */
    size_t count;    /**< the length of a fixed array; 0 means 1 */
    const char *was; /**< the field's former name, for loading older files */

    varve_kind item_kind;             /**< of a list's items: any kind but VARVE_LIST */
    size_t item_size;                 /**< of a list's items */
    const struct varve_field *fields; /**< of a struct, or of a list's structs */
    size_t field_count;
    const varve_enumerator *enumerators; /**< of an enum, or of a list's enums */
    size_t enumerator_count;

    /** varve_reference_code for a reference: an entity, or an array or list of them, that is indexed */
    const struct varve_detail_references *(*reference)(void);
    varve_cleanup cleanup; /**< of a reference */

    const varve_string_adapter *string_adapter; /**< of a VARVE_STRING, or of a list's strings; or NULL */
    const varve_list_adapter *list_adapter;     /**< of a VARVE_LIST; or NULL */

    bool unsaved;   /**< files leave it out, and a load gives it its initial value */
    bool bit_flags; /**< of an enum: its enumerators are bits that combine, as in `Fire|Ice` */

    /* For inspectors. The library keeps these, and does not act on them. */
    double min;              /**< the range of a number; none if `min` and `max` are both 0 */
    double max;              /**< either end may be infinite */
    const char *unit;        /**< such as "m/s"; or NULL */
    const char *description; /**< for a tooltip; or NULL */
} varve_field;

#define VARVE_MAX_FIELD_DEPTH 16 /**< a component's own fields are at depth 1 */
#define VARVE_MAX_FIELDS 65536   /**< fields plus enumerators in one component, nested ones included */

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
/* The last members of a field. */
#define VARVE_DETAIL_NO_OPTIONS \
    VARVE_DETAIL_NULL, VARVE_DETAIL_NULL, false, false, 0, 0, VARVE_DETAIL_NULL, VARVE_DETAIL_NULL
#define VARVE_DETAIL_REFERENCE(cleanup) varve_reference_code, cleanup, VARVE_DETAIL_NO_OPTIONS
#define VARVE_DETAIL_PLAIN VARVE_DETAIL_NULL, VARVE_CLEANUP_NONE, VARVE_DETAIL_NO_OPTIONS

/** Describes a member that is one number, entity, varve_string or char array. */
#define VARVE_FIELD(type, member, field_kind)                         \
    {VARVE_DETAIL_MEMBER(type, member, field_kind), VARVE_DETAIL_ONE, \
     VARVE_DETAIL_NO_ITEMS, VARVE_DETAIL_NONE, VARVE_DETAIL_NONE, VARVE_DETAIL_PLAIN}
/** Describes a fixed array of numbers, entities, strings or char arrays. */
#define VARVE_ARRAY(type, member, field_kind)                                        \
    {VARVE_DETAIL_MEMBER(type, member, field_kind), VARVE_DETAIL_MANY(type, member), \
     VARVE_DETAIL_NO_ITEMS, VARVE_DETAIL_NONE, VARVE_DETAIL_NONE, VARVE_DETAIL_PLAIN}
/** Describes an enum member, given an array of varve_enumerator. */
#define VARVE_ENUM_FIELD(type, member, enumerators)                   \
    {VARVE_DETAIL_MEMBER(type, member, VARVE_ENUM), VARVE_DETAIL_ONE, \
     VARVE_DETAIL_NO_ITEMS, VARVE_DETAIL_NONE, VARVE_DETAIL_ALL(enumerators), VARVE_DETAIL_PLAIN}
/** Describes a nested struct, given an array of its fields. */
#define VARVE_STRUCT_FIELD(type, member, fields)                        \
    {VARVE_DETAIL_MEMBER(type, member, VARVE_STRUCT), VARVE_DETAIL_ONE, \
     VARVE_DETAIL_NO_ITEMS, VARVE_DETAIL_ALL(fields), VARVE_DETAIL_NONE, VARVE_DETAIL_PLAIN}
/** Describes a fixed array of structs, given an array of their fields. */
#define VARVE_STRUCT_ARRAY(type, member, fields)                                       \
    {VARVE_DETAIL_MEMBER(type, member, VARVE_STRUCT), VARVE_DETAIL_MANY(type, member), \
     VARVE_DETAIL_NO_ITEMS, VARVE_DETAIL_ALL(fields), VARVE_DETAIL_NONE, VARVE_DETAIL_PLAIN}
/** Describes a varve_list of numbers, entities, strings or char arrays. */
#define VARVE_LIST_FIELD(type, member, item_type, item_kind)          \
    {VARVE_DETAIL_MEMBER(type, member, VARVE_LIST), VARVE_DETAIL_ONE, \
     item_kind, sizeof(item_type), VARVE_DETAIL_NONE, VARVE_DETAIL_NONE, VARVE_DETAIL_PLAIN}
/** Describes a varve_list of structs, given an array of their fields. */
#define VARVE_STRUCT_LIST(type, member, item_type, fields)            \
    {VARVE_DETAIL_MEMBER(type, member, VARVE_LIST), VARVE_DETAIL_ONE, \
     VARVE_STRUCT, sizeof(item_type), VARVE_DETAIL_ALL(fields), VARVE_DETAIL_NONE, VARVE_DETAIL_PLAIN}
/** Describes a varve_entity member that is a reference, given its varve_cleanup. */
#define VARVE_REFERENCE(type, member, cleanup)                          \
    {VARVE_DETAIL_MEMBER(type, member, VARVE_ENTITY), VARVE_DETAIL_ONE, \
     VARVE_DETAIL_NO_ITEMS, VARVE_DETAIL_NONE, VARVE_DETAIL_NONE, VARVE_DETAIL_REFERENCE(cleanup)}
/** Describes a fixed array of references, given their varve_cleanup. */
#define VARVE_REFERENCE_ARRAY(type, member, cleanup)                                   \
    {VARVE_DETAIL_MEMBER(type, member, VARVE_ENTITY), VARVE_DETAIL_MANY(type, member), \
     VARVE_DETAIL_NO_ITEMS, VARVE_DETAIL_NONE, VARVE_DETAIL_NONE, VARVE_DETAIL_REFERENCE(cleanup)}
/** Describes a varve_list of references, given their varve_cleanup. */
#define VARVE_REFERENCE_LIST(type, member, cleanup)                   \
    {VARVE_DETAIL_MEMBER(type, member, VARVE_LIST), VARVE_DETAIL_ONE, \
     VARVE_ENTITY, sizeof(varve_entity), VARVE_DETAIL_NONE, VARVE_DETAIL_NONE, VARVE_DETAIL_REFERENCE(cleanup)}
/** In C, describes a member and sets further members of its varve_field by name:
 * `VARVE_FIELD_WITH(Car, speed, VARVE_F32, .max = 60, .unit = "m/s")`. */
#define VARVE_FIELD_WITH(type, member, field_kind, ...)                     \
    {.name = #member, .kind = (field_kind), .offset = offsetof(type, member), \
     .size = sizeof VARVE_DETAIL_PART(type, member), __VA_ARGS__}
/* clang-format on */

VARVE_END_DECLARATIONS

#endif
