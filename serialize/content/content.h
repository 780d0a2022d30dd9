/* Content, and how a reader builds it.
 *
 * Finished content is canonical, so equal content is written as equal bytes: types, columns, resources and
 * dropped names are in the order of their names, blocks in the order of their columns' names, every type has
 * a value somewhere, and without handles a block's rows are in the order of their numbers.
 *
 * A sparse type's values are in a list, and in no block, so a block is still one table. A switch is not a
 * type here, but a list of the entities in which its component is off. Lists are in the order of their types'
 * names, are never empty, and have ascending numbers.
 *
 * A type is a varve_type whose fields lie in order with no padding, so places walk its values. Text is
 * padded with zeros, and an empty string or list is all zeros. Strings and lists borrow from the arena.
 *
 *     content = varve_content_create(transfer, file_size);
 *     varve_content_add_type ...   varve_content_set_entities ...   varve_content_add_block ...
 *     varve_content_finish, or after any failure varve_content_destroy
 *
 * Each step reports to the transfer, and first claims what it allocates from the file's allowance. */
#ifndef VARVE_SERIALIZE_CONTENT_CONTENT_H
#define VARVE_SERIALIZE_CONTENT_CONTENT_H

#include "serialize/content/conversion.h"
#include "storage/base/holds.h"

/* The lowest generation that dead slots in one page of the entity index may issue. 2^32 means that they issue
 * none. */
typedef struct varve_floor {
    uint32_t page;
    uint64_t generation;
} varve_floor;

/* Begins a name in `dropped` if the component was saved, but not its undeclared members. */
#define VARVE_MEMBERS_PREFIX "varve.MembersOf:"

/* The flags that content keeps for a type, and those of them that version 1 of the formats cannot hold. */
enum {
    VARVE_VERSION_2_FLAGS = VARVE_SPARSE | VARVE_TOGGLE,
    VARVE_SAVED_FLAGS = VARVE_UNHASHED | VARVE_VERSION_2_FLAGS
};

typedef struct varve_content_row {
    uint32_t block;
    uint32_t row;
} varve_content_row;

typedef struct varve_span {
    const char *data;
    size_t size;
} varve_span;

struct varve_content {
    varve_content_view view; /* its arrays are valid once the content is finished */

    /* The id allocator's state, sorted by page and by slot. Each of `next_handles` is the handle that a dead
     * slot issues next, if its generation is above the floor. Generation 0 means that the slot is retired. */
    VARVE_VECTOR(varve_floor) floors;
    VARVE_VECTOR(varve_entity) next_handles;

    VARVE_VECTOR(const varve_component_desc *) types;
    VARVE_VECTOR(varve_content_block) blocks;
    VARVE_VECTOR(varve_content_list) sparse;
    VARVE_VECTOR(varve_content_list) off;
    VARVE_VECTOR(varve_content_column) resources;
    VARVE_VECTOR(const char *) dropped;
    VARVE_VECTOR(varve_entity) handles;
    VARVE_VECTOR(varve_omission) omissions; /* sorted; only JSON has them */
    size_t order_ties;                      /* see VARVE_NOTE_ORDER_TIED */
    varve_content_row *entity_rows;         /* by number; NULL in content that no user sees */

    /* Lets a save write values straight from the world's chunks. If a column's `values` points to this
     * vector, the column's bytes are the next spans in it. Empty except during such a save. */
    VARVE_VECTOR(varve_span) lent;

    varve_memory memory;
    varve_arena arena;
    varve_transfer *transfer; /* until it is finished */
    varve_allowance allowance;
    varve_holds holds;
};

/* Drops a call's reference, and frees the content if it was destroyed meanwhile. */
static inline void varve_content_let_go(const varve_content *content) {
    varve_content_destroy((varve_content *)content);
}

/* The record behind one of a content's descs. Its `id` is its index in the finished content's types. */
static inline const varve_type *varve_content_type(const varve_component_desc *desc) {
    return (const varve_type *)(const void *)desc;
}

static inline char *varve_column_value(const varve_content_column *column, size_t row) {
    return (char *)column->values + row * column->type->size;
}

/* Canonical order, for qsort, among types that are in order. */
int varve_compare_columns(const void *left, const void *right);
int varve_compare_blocks(const void *left, const void *right);

/* Visits the columns of the blocks, then those of the sparse lists, then the resources. */
typedef void varve_column_visitor(const varve_content_column *column, size_t count, void *user);
void varve_content_each_column(const varve_content *content, varve_column_visitor *visit, void *user);

/* The lowest version of either format that can hold the content. */
uint32_t varve_content_version(const varve_content *content);

/* The highest slot in `handles` and `next_handles`. The content has handles. */
uint32_t varve_content_highest_slot(const varve_content *content);

/* Begins a call on finished content, with its allocator. VARVE_ERR_ARGUMENT if it is NULL. */
varve_status varve_content_begin_transfer(const varve_content *content, varve_transfer *transfer,
                                          varve_limits limits, varve_progress progress);

/* VARVE_ERR_LIMIT if finished content is past max_entities or max_depth. */
varve_status varve_content_check_limits(const varve_content *content, const varve_limits *limits,
                                        varve_host *host);

/* ---- Building ---- */

/* Why the last step failed. */
static inline varve_status varve_content_status(const varve_content *content) {
    return content->memory.host->error.status;
}

static inline varve_workspace varve_content_workspace(varve_content *content) {
    return (varve_workspace){&content->memory, &content->arena, &content->allowance};
}

/* NULL after reporting. `file_size` is as for varve_allowance_for. */
varve_content *varve_content_create(varve_transfer *transfer, uint64_t file_size);

/* Uninitialised memory that lasts as long as the content, for strings and list items. NULL after reporting.
 */
void *varve_content_take(varve_content *content, size_t count, size_t size);

/* A copy of these characters with a NUL after them, or NULL as above. */
char *varve_content_take_text(varve_content *content, const char *text, size_t length);

/* Adds a type with the desc's name, version, VARVE_SAVED_FLAGS and fields, and lays it out. The desc may be
 * a world's. Offsets are ignored, as are all sizes but those of text and enums. With no fields it is a tag.
 * Fields that break a rule are VARVE_ERR_FORMAT. */
varve_status varve_content_add_type(varve_content *content, const varve_component_desc *desc,
                                    const varve_component_desc **added);

/* Gives one of a level's types an `initial`: the value that the fields which it leaves out were taken from.
 * It is zeros, for the caller to fill in. */
static inline void *varve_content_open_initial(const varve_component_desc *desc) {
    varve_type *type = (varve_type *)varve_content_type(desc);
    type->desc.initial = type->initial;
    return memset(type->initial, 0, desc->size);
}

varve_status varve_content_add_dropped(varve_content *content, const char *name);

/* Sets the number of entities. Call it once, before any reference is stored. If `parents` is not NULL it gets
 * an array of -1, and if `handles` is not NULL it gets an uninitialised array. The caller fills in both, and
 * must finish with `handles` before varve_content_refer_to_stale moves that array. */
varve_status varve_content_set_entities(varve_content *content, size_t count, int32_t **parents,
                                        varve_entity **handles);

/* Stores a dead entity's handle, and sets *reference to what an entity field should hold for it. The content
 * must have handles. */
varve_status varve_content_refer_to_stale(varve_content *content, varve_entity handle,
                                          varve_entity *reference);

/* Adds an archetype's block, which has at least one row. The caller sets each column's type. A column with no
 * values is given zeroed ones. The caller then fills in those values and *entities. Rows are in the order of
 * their entity numbers, unless the content has handles. */
varve_status varve_content_add_block(varve_content *content, varve_content_column *columns,
                                     size_t column_count, size_t count, uint32_t **entities);

/* Adds the values of a sparse type, which has at least one. A column with no values is given zeroed ones. The
 * caller then fills in those values and *entities. */
varve_status varve_content_add_sparse(varve_content *content, varve_content_column *column, size_t count,
                                      uint32_t **entities);

/* Adds the entities in which a type is off, which are at least one. The caller then fills in *entities. */
varve_status varve_content_add_off(varve_content *content, const varve_component_desc *type, size_t count,
                                   uint32_t **entities);

/* Adds a resource. If it has no value it is given a zeroed one, for the caller to fill in. */
varve_status varve_content_add_resource(varve_content *content, varve_content_column *resource);

/* Where validation found a fault, for a reader to say where that is in its file. */
typedef struct varve_content_fault {
    enum varve_content_part {
        VARVE_PART_NONE,
        VARVE_PART_DROPPED,
        VARVE_PART_TYPE,
        VARVE_PART_PARENT, /* these three are by entity number */
        VARVE_PART_HANDLE,
        VARVE_PART_ENTITY, /* its values, or its being in no block */
        VARVE_PART_FLOOR,
        VARVE_PART_NEXT_HANDLE,
        VARVE_PART_BLOCK,
        VARVE_PART_RESOURCE,
        VARVE_PART_SPARSE_LIST,
        VARVE_PART_OFF_LIST,
        VARVE_PART_COUNT
    } part;
    size_t index;
} varve_content_fault;

/* Puts what was added in canonical order, validates it and seals it. `fault` may be NULL. */
varve_status varve_content_finish(varve_content *content, varve_content_fault *fault);

/* The steps of varve_content_finish, for callers that need only some. Sealing detaches the content from its
 * transfer. With `for_users` it first builds `entity_rows`. */
varve_status varve_content_order(varve_content *content);
varve_status varve_content_check(const varve_content *content, varve_memory *memory,
                                 varve_content_fault *fault);
varve_status varve_content_seal(varve_content *content, bool for_users);

/* Points the view at the lists as they are now. */
void varve_content_publish(varve_content *content);

#endif
