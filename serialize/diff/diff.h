/* A diff, and the comparison that makes one.
 *
 * search.c goes through what the two sides do not share, and records the slots and values that may differ:
 * the "suspects". order.c finds the siblings that moved. entries.c then visits the suspects in slot order, so
 * entries come out sorted whatever the tables and chunks were. change.h compares the two values of one
 * component.
 *
 * A diff copies the types and values that it lists. It takes no reference to the originals, since their
 * counts are not atomic and another thread may be changing them. */
#ifndef VARVE_SERIALIZE_DIFF_DIFF_H
#define VARVE_SERIALIZE_DIFF_DIFF_H

#include "serialize/diff/filter.h"
#include "serialize/diff/suspects.h"
#include "serialize/snapshot/view.h"

#include <assert.h>

#define VARVE_DIFF_PURPOSE "a diff"

enum {
    VARVE_DIFF_BATCH = 16, /* entries */
    VARVE_DIFF_RECENT_TYPES = 32
};

typedef struct varve_diff_owned {
    const varve_type *type;
    void *value;
} varve_diff_owned;

/* An entry, with what only the library reads. */
typedef struct varve_diff_record {
    varve_diff_entry entry;
    const varve_field *field; /* in a changed entry, the field's description in the diff's own type */
} varve_diff_record;

struct varve_diff {
    varve_memory memory; /* has a host only while the diff is made */
    size_t count;
    VARVE_VECTOR(varve_diff_record *) batches; /* of entries, so that a growing diff copies none */
    VARVE_VECTOR(varve_type *) types;          /* each type's id is its index here */
    VARVE_VECTOR(varve_diff_owned) owned;      /* the values that need destroying */
    varve_arena values; /* also holds batches, names and paths; a path has a dot just before it */
    varve_holds holds;
};

static inline varve_diff_entry *varve_diff_entry_at(const varve_diff *diff, size_t index) {
    assert(index < diff->count);
    return &diff->batches.items[index / VARVE_DIFF_BATCH][index % VARVE_DIFF_BATCH].entry;
}

/* Writes an entry's line as varve_diff_format_entry does. NULL has an empty line. */
size_t varve_diff_format_line(const varve_diff_entry *entry, char *buffer, size_t capacity);

/* Drops a call's reference, and frees the diff if it was destroyed meanwhile. */
static inline void varve_diff_let_go(const varve_diff *diff) {
    varve_diff_destroy((varve_diff *)diff);
}

static inline const varve_type *varve_diff_type(const varve_diff_entry *entry) {
    return (const varve_type *)(const void *)entry->component;
}

/* The place of an entry's field in a value of its type. False if a list is too short to have it. */
bool varve_diff_find_field(const varve_diff_entry *entry, const void *value, varve_place *place);

/* The place of a changed entry's field on one side. Its type has fields. */
static inline varve_place varve_diff_field_place(const varve_diff_entry *entry,
                                                 const varve_diff_state *side) {
    assert(entry->kind == VARVE_DIFF_CHANGED);
    return (varve_place){((const varve_diff_record *)entry)->field, (char *)side->field, entry->field_size, 1,
                         entry->field_kind};
}

/* Cuts *size down to the bytes from the first that differs to the last, and returns where the first is. Some
 * byte must differ. */
size_t varve_diff_trim_equal_bytes(const char *before, const char *after, size_t *size);

/* By name, with NULL last. */
static inline int varve_diff_type_order(const varve_type *type, const varve_type *other) {
    if (!type || !other) {
        return type ? -1 : 1;
    }
    return type == other ? 0 : strcmp(type->desc.name, other->desc.name);
}

static inline bool varve_diff_compares(const varve_type *type) {
    return type->desc.size > 0 && !(type->desc.flags & VARVE_UNHASHED);
}

/* The functions below return false or NULL after reporting a failure. */

/* Makes a diff. With no allocator, it uses the world's if a side is a world, and otherwise that of `after`.
 */
varve_diff *varve_diff_views(varve_view before, varve_view after, const varve_diff_desc *desc,
                             const varve_allocator *allocator, varve_host *host);

typedef struct varve_kept_type {
    const varve_type *type;
    const char **paths; /* to each of its own fields, or NULL until an entry needs it */
} varve_kept_type;

typedef struct varve_recent_type {
    const varve_type *type;
    const varve_kept_type *kept;
} varve_recent_type;

/* The two sides' sparse sets of one name. One of them may be zero. */
typedef struct varve_set_pair {
    const varve_type *type; /* of either */
    varve_view_set before;
    varve_view_set after;
} varve_set_pair;

typedef struct varve_comparison {
    varve_diff *diff;
    varve_view before;
    varve_view after;
    varve_diff_filter filter;
    bool keeps_fields_only; /* varve_diff_desc.fields_only */
    bool has_names;         /* false if no entity on either side has one */
    varve_arena scratch;
    varve_map types;                            /* those met so far, by name hash */
    varve_suspects suspects;                    /* all that may have an entry */
    VARVE_VECTOR(const varve_type *) resources; /* that may differ; a name may come more than once */
    varve_set_pair *sets; /* those that pass the filter, by name, once they are needed */
    size_t set_count;
    varve_ranges ranges;                               /* the world's ranged writes, once they are needed */
    varve_recent_type recent[VARVE_DIFF_RECENT_TYPES]; /* a cache of kept types, by id */
} varve_comparison;

/* After it succeeds, call varve_comparison_end, which returns the diff or with `keep` false destroys it. */
bool varve_comparison_begin(varve_comparison *compare, varve_view before, varve_view after,
                            varve_allocator allocator, varve_host *host);
varve_diff *varve_comparison_end(varve_comparison *compare, bool keep);

static inline void *varve_comparison_scratch(varve_comparison *compare, size_t count, size_t size) {
    return varve_arena_array(&compare->diff->memory, &compare->scratch, count, size, VARVE_PLAIN_ALIGN,
                             VARVE_DIFF_PURPOSE);
}

/* Whether to compare a type's values where both sides have one. */
static inline bool varve_comparison_reads(const varve_comparison *compare, const varve_type *type) {
    return varve_diff_compares(type) && varve_diff_filter_passes(&compare->filter, type);
}

/* Records a type, and refuses it if it differs from an earlier type of the same name. */
bool varve_comparison_meet(varve_comparison *compare, const varve_type *type);

/* varve_comparison_keep_type, for a type that is not in the cache. */
const varve_kept_type *varve_comparison_find_kept_type(varve_comparison *compare, const varve_type *type);

/* The diff's own copy of a type. It has no initial value. */
static inline const varve_kept_type *varve_comparison_keep_type(varve_comparison *compare,
                                                                const varve_type *type) {
    const varve_recent_type *recent = &compare->recent[type->id % VARVE_DIFF_RECENT_TYPES];
    return recent->type == type ? recent->kept : varve_comparison_find_kept_type(compare, type);
}

/* Makes room for the next entries, which are zero. */
bool varve_comparison_add_batch(varve_comparison *compare);

/* A new last entry, whose other members are zero. */
static inline varve_diff_entry *varve_comparison_append(varve_comparison *compare, varve_diff_kind kind,
                                                        varve_entity entity) {
    varve_diff *diff = compare->diff;
    if (diff->count % VARVE_DIFF_BATCH == 0 && !varve_comparison_add_batch(compare)) {
        return NULL;
    }
    varve_diff_entry *entry = varve_diff_entry_at(diff, diff->count++);
    entry->kind = kind;
    entry->entity = entity;
    return entry;
}

/* Lists how the values of a component that is not boxed differ. A value is NULL on a side that lacks it. */
bool varve_diff_list_value(varve_comparison *compare, varve_entity entity, const varve_type *type,
                           const char *before, const char *after);

/* Lists how two values differ, which are each in one piece and of a type that is compared. */
bool varve_diff_list_change(varve_comparison *compare, varve_entity entity, const varve_type *type,
                            const char *before, const char *after);

/* Lists how a boxed component differs, or with no entity a resource. Either side or both may lack it. */
bool varve_diff_list_boxes(varve_comparison *compare, varve_entity entity, const varve_view_box *before,
                           const varve_view_box *after);

/* Lists how an entity's value in a pair of sparse sets differs. Either side or both may lack it. */
bool varve_diff_list_sparse(varve_comparison *compare, const varve_set_pair *pair, varve_entity entity);

/* The pair of sparse sets with this type's name, or NULL. It cannot fail, and nor can the next. */
const varve_set_pair *varve_diff_find_sets(const varve_comparison *compare, const varve_type *type);

/* Whether an entity has, on either side, a sparse component that passes the filter. */
bool varve_diff_sets_hold(const varve_comparison *compare, varve_entity entity);

/* The first does nothing if the sets have been paired. The second comes after the search of the tables. */
bool varve_diff_pair_sets(varve_comparison *compare);
bool varve_diff_search_sets(varve_comparison *compare);

bool varve_diff_search(varve_comparison *compare);
bool varve_diff_order(varve_comparison *compare);
bool varve_diff_list_entities(varve_comparison *compare);
bool varve_diff_list_resources(varve_comparison *compare);
bool varve_diff_list_future(varve_comparison *compare);

#endif
