/* The record of a component type. It is reference counted: the world that registered it holds one reference,
 * and so does each part of a snapshot that has its values and may outlive the world. Apart from that count
 * and its position in a group, it is immutable. A hot reload gives the type a new record. */
#ifndef VARVE_STORAGE_TYPES_TYPE_H
#define VARVE_STORAGE_TYPES_TYPE_H

#include "storage/base/holds.h"
#include "storage/types/shape.h"

/* A reference count on a module's code. It counts the type records that point to one type's callbacks,
 * wherever they were copied to: a diff, a `like` world or any other. Only a module's types have one. Any
 * thread may drop a reference. */
typedef struct varve_lease {
    varve_holds holds;          /* one for each record but the first, and for each lease that it lent to */
    struct varve_lease *lender; /* in a world that has the code from another; held */
    varve_allocator allocator;
} varve_lease;

/* A value or a list that is larger than this is saved and hashed in pages of this size. */
enum {
    VARVE_VALUE_PAGE = 8192
};

/* The name of a switch is this, and then the name of the type that it switches. */
#define VARVE_SWITCH_PREFIX "varve.Off."

/* The name of an event queue is this, and then the name of the event's type. */
#define VARVE_QUEUE_PREFIX "varve.Events."

typedef struct varve_type {
    varve_component_desc desc; /* its own copy, with align filled in */
    void *initial;             /* a value if desc.initial is set, and otherwise zeros */
    varve_shape shape;
    varve_allocator allocator; /* for its strings and lists */
    uint64_t name_hash;
    size_t references;
    uint32_t id; /* in the world that registered it */
    bool owns;   /* its values cannot be copied or dropped as plain bytes */
    /* Its values own something or are large, so a snapshot saves each on its own, and not with its row. */
    bool is_boxed;
    /* It is the switch of a VARVE_TOGGLE type: a sparse tag, which an entity has while that type is off. */
    bool is_switch;

    /* It was registered from JSON that leaves some of its fields out, so its zeros stand in for the game's
     * initial value, and must not be saved as if they were that. */
    bool lacks_initial;
    bool is_from_file; /* it was registered from content, so its zeros may not be the game's initial value */

    /* In an event queue that has hooks: the event's type, which is the `user` of the hooks and adapters. Each
     * record has a copy of its own, since it may outlive the one that it was made from. */
    struct varve_type *event;

    uint64_t module;    /* the hash of the name of the module that registered it, or 0 */
    varve_lease *lease; /* may be NULL */

    /* Its position in a group, valid only while it is registered. */
    const struct varve_type *base;
    uint32_t depth; /* how many bases it has */
    bool is_base;   /* some type has named it, now or earlier */
} varve_type;

/* The desc has a name. */
bool varve_desc_is_switch(const varve_component_desc *desc);

/* Checks a desc and makes a record with one reference. */
varve_status varve_type_create(varve_memory *memory, const varve_component_desc *desc, uint32_t id,
                               varve_type **created);
void varve_type_release(varve_memory *memory, varve_type *type);

/* Makes a record that can read, copy and destroy another's values. Its `initial` is NULL, so it is small
 * whatever their size. Any thread. */
varve_status varve_type_create_like(varve_memory *memory, const varve_type *original, uint32_t id,
                                    varve_type **created);

/* Gives a record that has code a lease; false after reporting. `lender` may be NULL. */
bool varve_type_open_lease(varve_host *host, varve_type *type, varve_lease *lender);

/* Makes a copy of a record, in the same world, share the original's lease. */
void varve_type_share_lease(varve_type *copy, const varve_type *original);

/* Called when a record leaves its registry. Snapshots may keep the record, so this drops the callbacks that
 * its values do not need. */
void varve_type_retire(varve_type *type);

static inline bool varve_type_has_hooks(const varve_type *type) {
    return type->desc.copy || type->desc.destroy;
}

/* Returns the part of the desc that is needed to read, copy and destroy values. Other threads must use this
 * and not copy the whole desc, since varve_type_retire may clear `migrate` and `user` meanwhile. */
varve_component_desc varve_type_describe_values(const varve_type *type);

static inline bool varve_type_is_move_only(const varve_type *type) {
    return type->desc.destroy && !type->desc.copy;
}

/* Whether its values are outside the simulation: no snapshot, checksum, diff or file covers them. */
static inline bool varve_type_is_local(const varve_type *type) {
    return type->desc.flags & VARVE_LOCAL;
}

/* Whether its values are stored in a sparse set beside the tables, and so have no column and no row. */
static inline bool varve_type_is_sparse(const varve_type *type) {
    return type->desc.flags & (VARVE_SPARSE | VARVE_LOCAL);
}

/* VARVE_ERR_MISMATCH, saying how, unless two types of one name agree in layout, base, version and `flags`. */
varve_status varve_type_match(varve_host *host, const varve_type *here, const varve_type *other,
                              uint32_t flags);

/* As varve_type_match, for a type that a program registers again. Its flags and its fields' policies count.
 */
varve_status varve_type_match_again(varve_host *host, const varve_type *known, const varve_type *again);

/* Makes default values in uninitialised memory. A failure is reported, and leaves nothing to destroy. */
varve_status varve_type_construct(varve_host *host, const varve_type *type, void *to, size_t count);

/* Moves values to uninitialised memory that does not overlap, and leaves their old memory so. */
void varve_type_relocate(const varve_type *type, void *to, const void *from, size_t count);

/* Copies values to uninitialised memory; false after reporting. A move-only type's are relocated. */
bool varve_type_copy(varve_host *host, const varve_type *type, void *to, const void *from, size_t count);
void varve_type_destroy(varve_host *host, const varve_type *type, void *values, size_t count);

#endif
