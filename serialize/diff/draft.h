/* A draft: changes to many entities that are worked out aside, and then made all or nothing, as the entries
 * of a diff are. Reading through a draft shows the world as it would be, so one change can build on another.
 *
 * The first failure is reported and kept in `status`. After it the calls here change nothing, and return 0 or
 * NULL where they would have made something, so a caller need only avoid those. A draft allocates nothing
 * until it is changed, must not move, and is good only while its world stays as it is. */
#ifndef VARVE_SERIALIZE_DIFF_DRAFT_H
#define VARVE_SERIALIZE_DIFF_DRAFT_H

#include "core/world/world.h"

typedef VARVE_VECTOR(varve_entity) varve_entity_list;
typedef VARVE_VECTOR(const varve_type *) varve_type_list;

typedef struct varve_draft_value {
    struct varve_draft_value *next; /* by name */
    const varve_type *type;
    void *value; /* owned by the draft; NULL if the component is removed */
} varve_draft_value;

/* An entity that the draft has touched. */
typedef struct varve_draft_entity {
    varve_entity entity;
    varve_entity parent, first_child, last_child, next, previous;
    varve_draft_value *values;
    bool is_new, is_moved, is_dead, is_unannounced;
} varve_draft_entity;

typedef struct varve_draft {
    varve_world *world;
    varve_status status;
    varve_memory memory; /* for the caller's maps and vectors too, which then need no freeing */
    varve_arena arena;
    varve_map touched; /* by entity */
    VARVE_VECTOR(varve_draft_entity *) entities;
    varve_entity_list doomed; /* the roots of the subtrees to destroy */
    uint32_t last_slot;       /* of a new entity */
    bool has_unannounced;
    varve_draft_entity resources; /* only its values count */
    /* May be NULL. The commit calls it once nothing can fail, before any observer. */
    void (*on_reserved)(struct varve_draft *draft);
} varve_draft;

void varve_draft_open(varve_draft *draft, varve_world *world);

/* Drops what was not committed. Returns the status. */
varve_status varve_draft_close(varve_draft *draft);

/* Makes the changes, inside a structural call, and then closes the draft. Subtrees are destroyed last, with
 * the clean-up of their references, so a failure there is VARVE_ERR_PARTIAL. */
varve_status varve_draft_commit(varve_draft *draft);

static inline bool varve_draft_ok(const varve_draft *draft) {
    return draft->status == VARVE_OK;
}

#define VARVE_DRAFT_FAIL(draft, failure, ...)                                                   \
    ((draft)->status = varve_draft_ok(draft)                                                    \
                           ? VARVE_FAIL(varve_world_host((draft)->world), failure, __VA_ARGS__) \
                           : (draft)->status)

/* Zeroed items that last as long as the draft, or NULL. */
static inline void *varve_draft_take(varve_draft *draft, size_t count, size_t size) {
    return varve_allocate(&draft->memory, count, size, "a draft");
}

/* A copy that lasts as long as the draft, or "". */
const char *varve_draft_copy_text(varve_draft *draft, const char *text);

/* Appends to a vector that lies in the draft's memory, unless there is none. */
#define VARVE_DRAFT_PUSH(draft, vector, ...) \
    ((void)VARVE_PUSH(&(draft)->memory, vector, "a draft", __VA_ARGS__))

/* The value under a key that is no hash, or one that is trusted; or NULL. */
static inline void *varve_draft_recall(const varve_map *map, uint64_t key) {
    return varve_map_next(map, key, &(size_t){0});
}

/* Adds a zeroed value of this size to a map that lies in the draft's memory. */
void *varve_draft_remember(varve_draft *draft, varve_map *map, uint64_t key, size_t size);

/* ---- Reading. Any handle is fine. ---- */

bool varve_draft_is_alive(const varve_draft *draft, varve_entity entity);
varve_entity varve_draft_parent(const varve_draft *draft, varve_entity entity);
varve_entity varve_draft_first_child(const varve_draft *draft, varve_entity entity);
varve_entity varve_draft_next_sibling(const varve_draft *draft, varve_entity entity);
varve_entity varve_draft_previous_sibling(const varve_draft *draft, varve_entity entity);

/* The entity after this one in root's subtree, parents first, or 0. The second skips what is under it. */
varve_entity varve_draft_next_below(const varve_draft *draft, varve_entity root, varve_entity entity);
varve_entity varve_draft_next_beside(const varve_draft *draft, varve_entity root, varve_entity entity);

/* Whether the entity is `root`, or lies under it. */
bool varve_draft_contains(const varve_draft *draft, varve_entity root, varve_entity entity);

/* The value, or NULL. The type may be a switch, or NULL. It lasts until that value is put or removed. */
const void *varve_draft_get(const varve_draft *draft, varve_entity entity, const varve_type *type);

/* Fills a list with the entity's types by name, switches included. */
void varve_draft_list_types(varve_draft *draft, varve_entity entity, varve_type_list *list);

/* ---- Changing. Entities are alive. ---- */

/* Makes the last child of `parent`, or a root. It has the handle that varve_create would give. */
varve_entity varve_draft_create(varve_draft *draft, varve_entity parent);

/* Puts an entity under a parent that does not lie under it: before the child `before`, or last. */
void varve_draft_move(varve_draft *draft, varve_entity entity, varve_entity parent, varve_entity before);

void varve_draft_destroy(varve_draft *draft, varve_entity root);

/* Keeps all that happens in a subtree from observers, for a caller who announces it whole afterwards. */
void varve_draft_silence(varve_draft *draft, varve_entity root);

/* Adds or replaces a value with a copy of this one, and returns the copy. A tag's may be NULL. */
void *varve_draft_put(varve_draft *draft, varve_entity entity, const varve_type *type, const void *value);

/* Returns a value that the entity has, for writing. */
void *varve_draft_write(varve_draft *draft, varve_entity entity, const varve_type *type);

/* Removes a component and its switch, if the entity has them. */
void varve_draft_remove(varve_draft *draft, varve_entity entity, const varve_type *type);

/* Sets a resource to a copy of this value, and returns the copy. With NULL it removes the resource. */
void *varve_draft_put_resource(varve_draft *draft, const varve_type *type, const void *value);

/* What an entity has in the world itself, or NULL. */
static inline const void *varve_present_value(const varve_world *world, varve_entity entity,
                                              const varve_type *type) {
    const varve_sparse_set *sparse = varve_sparse_set_of(&world->storage, (varve_component){type->id});
    if (!sparse) {
        return varve_get(world, entity, (varve_component){type->id});
    }
    return varve_is_alive(world, entity) ? varve_sparse_set_find(sparse, entity) : NULL;
}

#endif
