/* A linker is what one call knows about prefabs and their instances. It reads and changes the world through a
 * draft, which also keeps its first failure. Opening one allocates nothing, and nor does any function here
 * that takes a const linker.
 *
 * A varve.Part counts only while its entity lies under its root, and that root's source is alive. So an
 * entity that is moved out, or whose prefab is destroyed, is an ordinary one until that is undone. */
#ifndef VARVE_SERIALIZE_PREFAB_LINKER_H
#define VARVE_SERIALIZE_PREFAB_LINKER_H

#include "serialize/prefab/outline.h"
#include "serialize/prefab/types.h"

typedef struct varve_linker {
    varve_draft draft;
    varve_world *world;
    const varve_type *types[VARVE_PREFAB_TYPE_COUNT];
    const varve_type *id, *prefab_root;

    varve_map outlines;        /* by type */
    varve_map types_by_hash;   /* see outline.h */
    varve_map sources;         /* by entity: its parts in all instances */
    varve_map indexed_roots;   /* the instances whose parts are all in `counterparts` */
    varve_map counterparts;    /* by root and source; each must be checked */
    bool visits_many;          /* option: look parts up by their source, and not by walking an instance */
    varve_entity keeps_order;  /* option: the root of an instance that an update must not reorder */
    varve_map baselines;       /* see baseline.h */
    varve_map visits;          /* see update.h */
    uint32_t depth;            /* of the visits under way */
    varve_map names;           /* see keys.h */
    varve_entity_list targets; /* scratch, for digests */
} varve_linker;

/* False if the world is NULL, or is not open to linked prefabs. */
bool varve_linker_peek(varve_linker *linker, const varve_world *world);

/* Opens a linker, or reports that it cannot. `action` completes "cannot". */
varve_status varve_linker_open(varve_linker *linker, varve_world *world, const char *action);

/* Begins a structural call and opens a linker. If that succeeds, varve_linker_end commits and ends them. */
varve_status varve_linker_begin(varve_linker *linker, varve_world *world, const char *action);
varve_status varve_linker_end(varve_linker *linker);

static inline bool varve_linker_ok(const varve_linker *linker) {
    return varve_draft_ok(&linker->draft);
}

/* Keeps the status of a check that has reported for itself. Returns whether all is well. */
bool varve_linker_check(varve_linker *linker, varve_status status);

/* Refuses an entity that is dead, or lacks VARVE_PREFAB. Returns whether all is well. */
bool varve_linker_check_prefab(varve_linker *linker, varve_entity prefab);

static inline const void *varve_linker_own(const varve_linker *linker, varve_entity entity,
                                           varve_prefab_type type) {
    return varve_draft_get(&linker->draft, entity, linker->types[type]);
}

/* The entities that have one of those types in the world itself, by slot. */
varve_entity_list varve_linker_holders(varve_linker *linker, varve_prefab_type type);

/* Writes how a message names an entity, so that it can be found in a level or in an editor. */
typedef char varve_place_name[112];
const char *varve_linker_place(const varve_linker *linker, varve_entity entity, varve_place_name text);

/* ---- Parts ---- */

/* The entity's link, if it counts. */
const varve_part *varve_part_of(const varve_linker *linker, varve_entity entity);

/* The prefab of the instance with this root. */
static inline varve_entity varve_prefab_of_root(const varve_linker *linker, varve_entity root) {
    const varve_part *part = varve_linker_own(linker, root, VARVE_LINK_TYPE);
    return part ? part->source : 0;
}

/* Whether a part's source lies in the prefab of the part's instance, as that is now. */
bool varve_prefab_has_source(const varve_linker *linker, const varve_part *part);

/* An instance's part for a source, which may be dead; or 0. */
varve_entity varve_counterpart(varve_linker *linker, varve_entity root, varve_entity source);

/* The entity of the prefab for which this one is the instance's part, or 0. A part that was moved out and
 * back may have none: its source has left the prefab, or has been given another part. */
varve_entity varve_source_in_prefab(varve_linker *linker, varve_entity root, varve_entity entity);

typedef struct varve_found_part {
    varve_entity entity, root;
} varve_found_part;

typedef VARVE_VECTOR(varve_found_part) varve_part_list;

/* The parts for one source in all instances of a prefab. It takes time linear in their number. */
varve_part_list varve_parts_for(varve_linker *linker, varve_entity prefab, varve_entity source);

void varve_linker_link(varve_linker *linker, varve_entity entity, varve_entity root, varve_entity source);

/* Takes away an entity's link and pins. */
void varve_linker_unlink(varve_linker *linker, varve_entity entity);

/* Makes a last child, or a root. It is given VARVE_PREFAB if its parent was. */
varve_entity varve_linker_create(varve_linker *linker, varve_entity parent);

/* ---- Components that a prefab shares with its instances ---- */

/* An outline with no leaves after a failure. */
const varve_outline *varve_outline_of(varve_linker *linker, const varve_type *type);

/* Whether instances get this type from their prefab, in their root or in another part. */
bool varve_is_shared(const varve_linker *linker, const varve_type *type, bool is_root);

/* The type in which an entity has a shared one as its own. That is the type itself, except for VARVE_DISABLED
 * in an entity that also inherits it. */
const varve_type *varve_own_type(const varve_linker *linker, varve_entity entity, const varve_type *type);

static inline const void *varve_shared_value(const varve_linker *linker, varve_entity entity,
                                             const varve_type *type) {
    return varve_draft_get(&linker->draft, entity, varve_own_type(linker, entity, type));
}

static inline void varve_remove_shared(varve_linker *linker, varve_entity entity, const varve_type *type) {
    varve_draft_remove(&linker->draft, entity, varve_own_type(linker, entity, type));
}

/* Fills a list with an entity's shared types: bases before their members, and switches last. */
void varve_list_shared(varve_linker *linker, varve_entity entity, bool is_root, varve_type_list *list);

/* Where a type comes in that order. */
static inline int64_t varve_rank_of(const varve_type *type) {
    return type->is_switch ? INT32_MAX : (int64_t)type->depth + 1;
}

/* Whether an entity could gain or lose a type, and keep the rules of groups and switches. */
bool varve_can_gain(varve_linker *linker, varve_entity entity, const varve_type *type);
bool varve_can_lose(varve_linker *linker, varve_entity entity, const varve_type *type);

/* How entity fields change on the way between a prefab and one instance. */
typedef struct varve_crossing {
    varve_linker *linker;
    varve_entity root;
    const struct varve_baseline
        *baseline; /* the prefab's, on the way to the instance; NULL on the way back */
} varve_crossing;

varve_entity varve_cross(varve_entity target, void *crossing);

/* Gives `to` what `from` has: a component, one leaf of a component that both have, or all that is shared. */
void varve_copy_component(varve_crossing *crossing, varve_entity to, varve_entity from,
                          const varve_type *type);
void varve_copy_leaf(varve_crossing *crossing, varve_entity to, varve_entity from, const varve_type *type,
                     const varve_leaf *leaf);
void varve_copy_shared(varve_crossing *crossing, varve_entity to, varve_entity from,
                       const varve_type_list *types);

/* ---- Pins ---- */

/* Sets *count. */
const varve_pin *varve_pins_of(const varve_linker *linker, varve_entity entity, size_t *count);
bool varve_is_pinned(const varve_linker *linker, varve_entity entity, const char *path);

/* `orphan_value` is NULL for a plain pin. */
void varve_pin_path(varve_linker *linker, varve_entity entity, const char *path, const char *orphan_value);

/* Pins a leaf, unless no file could hold that. */
void varve_pin_leaf(varve_linker *linker, varve_entity entity, const varve_type *type,
                    const varve_leaf *leaf);

/* Takes away the pins at and within a path. */
void varve_unpin(varve_linker *linker, varve_entity entity, const char *path);

#endif
