/* State shared by the files of `varve merge`.
 *
 * The library reads each version and writes it again, and the merge works on trees of that text. The result
 * goes through the library too. So any spelling merges, the bytes are those of a save, and a key that the
 * format gains is merged as a whole without code here.
 *
 * A merge always has a winner, who gets each conflict, and always gives a valid level. The winner is asked
 * only after a conflict, so a clean merge is the same for both. */
#ifndef VARVE_COMMAND_MERGE_MERGER_H
#define VARVE_COMMAND_MERGE_MERGER_H

#include "tools/varve/document.h"
#include "tools/varve/merge/node.h"

typedef enum side {
    BASE,
    OURS,
    THEIRS,
    SIDE_COUNT
} side;

static inline side other_side(side which) {
    return which == OURS ? THEIRS : OURS;
}

static inline const char *side_name(side which) {
    return which == BASE ? "base" : which == OURS ? "ours" : "theirs";
}

/* One of the three files. An empty base is all zeros. */
typedef struct version {
    document file;
    node root;
    struct entity **entities; /* by number, with the top last */
} version;

/* ---- Types ---- */

/* A field, or a whole type as a struct. */
typedef struct field {
    const char *name;
    const node *description; /* NULL for a type that the version lacks */
    bool is_list, is_array;
    bool is_struct, is_reference; /* of it, or of its items */
    size_t field_count;
    struct field *fields;
} field;

typedef struct type {
    const char *name;
    field in[SIDE_COUNT];
    node initial[SIDE_COUNT]; /* absent if the version does not record it */
    side owner;               /* whose description the result has */
    bool is_contested;        /* the winner is to be the owner */
} type;

/* ---- Entities ---- */

/* A component, a resource, or an entity's key such as "name". */
typedef struct member {
    const char *key; /* in the result */
    type *type;      /* NULL unless it is a component or a resource */
    node value;
    bool is_off;
} member;

typedef struct record {
    member *members;
    size_t count;
} record;

typedef struct entity_version {
    const node *source; /* NULL if the version lacks the entity */
    uint32_t number;    /* which gives the order of siblings */
    struct entity *parent;
    record content; /* in the result's types */
} entity_version;

typedef struct entity {
    uint64_t id; /* 0 for the top */
    entity_version in[SIDE_COUNT];

    /* In the result. */
    bool is_alive;
    bool is_restored; /* the loser deleted it */
    struct entity *parent, *previous;
    record content;

    size_t mark; /* scratch */
} entity;

typedef struct merger {
    pool memory;
    version versions[SIDE_COUNT];
    type *types; /* by name */
    size_t type_count;
    entity *entities; /* of all versions, by id */
    size_t entity_count;
    entity *top; /* follows those. It is the parent of the roots, and its content is the resources. */

    side winner;
    const entity *subject; /* what is being merged; NULL for the file itself */
    text place;            /* where in it, as in "Bag.items[2].count" */

    bool reports_json;
    bool is_silent; /* conflicts have been reported, and the merge is being run again */
    size_t conflict_count;
    text conflicts;
} merger;

static inline bool is_in(const entity *each, side which) {
    return each->in[which].source != NULL;
}

/* ---- versions.c ---- */

/* Parses the JSON that the library wrote for each version, which is NULL for an empty base. */
void index_versions(merger *m, const char *const json[SIDE_COUNT]);

entity *referenced_entity(const merger *m, const node *reference);

size_t child_count(const merger *m, const entity *parent, side which);
entity *child_at(const merger *m, const entity *parent, side which, size_t index);

/* ---- types.c ---- */

void index_types(merger *m);

/* NULL if there is none. The name has `length` bytes. */
type *find_type(const merger *m, const char *name, size_t length);
const field *find_field(const field *parent, const char *name);

/* Whether a value of one field is a value of the other as it stands. Two plain structs always are, since each
 * of their fields is judged by itself. */
bool field_fits(const field *from, const field *to);

/* Whether each field of one struct is in the other and fits, at any depth. */
bool all_fields_fit(const field *from, const field *to);

/* Whether the version's type has the same version number as the result's. */
bool is_current(const type *which, side in);

/* Sets each type's owner. */
void choose_types(merger *m);

/* ---- translate.c ---- */

/* Sets the content of each of the entity's versions. An edit that has no place in the result's type is a
 * conflict, and contests the type. */
void translate_entity(merger *m, entity *each);

/* ---- values.c ---- */

/* The result has the key of `ours`. */
node merge_value(merger *m, const node *base, const node *ours, const node *theirs);

/* ---- records.c ---- */

/* NULL if there is none. */
member *find_member(const record *content, const char *key);
bool records_equal(const record *left, const record *right);

/* Sets the content of an entity that both sides have, if only as an untouched part. */
void merge_record(merger *m, entity *each);

/* ---- links.c ---- */

/* Sets which entities are alive, and their parents and content, so that nothing dangles or is its own
 * ancestor. */
void merge_entities(merger *m);

/* ---- references.c ---- */

/* Visits each reference, with `subject` and `place` set. */
typedef void reference_visitor(merger *m, entity *target, void *user);
void visit_references(merger *m, const entity *holder, reference_visitor *visit, void *user);

/* Takes out references to the dead, and puts back those that the loser cut by deleting a restored entity. */
void mend_references(merger *m, entity *holder);

/* ---- order.c ---- */

/* Sets the previous sibling of each child. */
void order_children(merger *m, entity *parent);

/* ---- conflicts.c ---- */

/* Reports a conflict at `subject` and `place`. All that it prints must be escaped already. */
PRINTF_LIKE(3) void conflict(merger *m, const char *kind, const char *format, ...);

/* Sets `subject` and `place`. `key` may be NULL. */
void focus(merger *m, const entity *subject, const char *key);

/* Adds a part of a value to `place`. Returns the length to go back to. */
size_t focus_part(merger *m, const node *whole, size_t index);

/* For messages. */
const char *spell_entity(merger *m, const entity *each);
const char *spell_value(merger *m, const node *shown);

/* ---- result.c ---- */

/* Merges, and adds the result's JSON to `out`. Only the first call reports conflicts. */
void merge_for(merger *m, side winner, text *out);

#endif
