/* A box is one saved value: a resource, or an entity's value of a type that owns something or is large.
 *
 * Boxes are found by type and slot, not by row, so a row that moves costs them nothing, and each goes as soon
 * as no snapshot has it.
 *
 *     tree by component id --> saved type --> tree by slot, 0 for the resource --> box --> arrays
 *
 * A box's children are an array for each string and list of the value, after one for the value's own bytes if
 * those are large. A type with hooks is copied by them, and has no arrays. Unless an array has several pages,
 * the box holds a value that is ready to read. A paged box is put together when someone asks for it. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_BOX_H
#define VARVE_SERIALIZE_SNAPSHOT_BOX_H

#include "serialize/snapshot/array.h"

/* The data of a box's node. The value follows, unless its own bytes are paged. */
typedef struct varve_box {
    const varve_type *type;
    varve_entity entity; /* 0 for a resource */
    void *assembled;     /* see assembled.h; any thread may set it */
    bool is_paged;
} varve_box;

static inline const varve_box *varve_box_of(const varve_node *box) {
    return varve_node_data(box);
}

/* A saved type holds a reference to its type. Its one child is the tree of its boxes, or of its words in the
 * sparse part. */
static inline varve_type *varve_saved_type(const varve_node *saved) {
    return *(varve_type **)varve_node_data(saved);
}

/* The saved type may be NULL. */
static inline const varve_node *varve_saved_boxes(const varve_node *saved) {
    return saved ? varve_children(saved)[0] : NULL;
}

/* In a tree of saved types, the one with this name, or NULL. */
const varve_node *varve_saved_type_named(const varve_node *types, const char *name);

/* As varve_tree_set, in the tree of one of these saved types. That is made if need be, in place of one for an
 * earlier record of the type, and goes with its last leaf. */
bool varve_saved_type_put(varve_store *store, varve_node **types, const varve_type *type, uint32_t key,
                          varve_node *leaf);

/* Asks for what a value owns, supposing that its first field is a string or a list. */
VARVE_ALWAYS_INLINE void varve_prefetch_owned(const varve_type *type, const char *value) {
    if (type->shape.owns && type->desc.size >= sizeof(void *)) {
        const void *owned;
        memcpy(&owned, value, sizeof owned);
        varve_prefetch(owned);
    }
}

/* ---- Saving ---- */

typedef struct varve_live_value {
    const varve_type *type;
    varve_entity entity;
    char *data;
    varve_ranges written; /* where it may differ from its box */
} varve_live_value;

/* A box for a value, which shares all that it can with `old`; that may be NULL. Returns `old` if nothing has
 * changed, and NULL after reporting. Adds how many of the value's own bytes it copied to *copied. */
varve_node *varve_box_save(varve_store *store, const varve_live_value *live, varve_node *old, size_t *copied);

/* Ends what a box holds besides its node and its children. */
void varve_box_empty(varve_store *store, varve_node *box);

/* ---- Reading ---- */

/* Puts a paged value together in a buffer of this size, which has the type's alignment. Short strings and
 * lists stay in the box. */
size_t varve_box_whole_size(const varve_node *box);
void varve_box_put_together(const varve_node *box, char *buffer);

/* The value's own bytes, if they are not paged. Its long strings and lists cannot be read through them. */
const char *varve_box_bytes(const varve_node *box);

/* Whether a live value of the box's type is byte for byte the saved one. Hooks are given the benefit of the
 * doubt in what they do not declare. */
bool varve_box_is_identical(const varve_node *box, const void *value);

/* ---- Its arrays ---- */

/* One array of a value, as a live value has it. */
typedef struct varve_box_part {
    uint32_t index;           /* among the box's children */
    const varve_place *owner; /* NULL for the value's own bytes */
    varve_items live;
    size_t list;          /* as in a varve_range */
    varve_ranges written; /* all of it, if the string or list itself was written */
} varve_box_part;

static inline bool varve_type_is_paged(const varve_type *type) {
    return type->desc.size > VARVE_VALUE_PAGE && !varve_type_has_hooks(type);
}

/* Stops and returns false once the callback does. */
typedef bool varve_box_part_visitor(const varve_box_part *part, void *user);
bool varve_value_each_part(const varve_live_value *live, varve_box_part_visitor *visit, void *user);

#endif
