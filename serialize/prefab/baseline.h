/* A baseline is a prefab as its instances last saw it. What differs from it in the prefab is an edit to pass
 * on, and what differs from it in an instance is an override. So neither needs a record of writes.
 *
 * It has a node for each entity, and for each leaf of each shared component a digest and the entities that it
 * held. Those are in entity fields, so loads and clones remap them. Two dead entities count as equal. A leaf
 * whose layout has changed since has another key, and is then neither edited nor overridden. */
#ifndef VARVE_SERIALIZE_PREFAB_BASELINE_H
#define VARVE_SERIALIZE_PREFAB_BASELINE_H

#include "serialize/prefab/linker.h"

typedef struct varve_baseline {
    varve_entity prefab;
    VARVE_VECTOR(varve_baseline_node) nodes;
    VARVE_VECTOR(varve_baseline_leaf) leaves;
    varve_entity_list targets;
    varve_map node_of; /* by entity */
} varve_baseline;

/* What the prefab has stored. NULL if that is nothing or is malformed, and after a failure. */
const varve_baseline *varve_baseline_of(varve_linker *linker, varve_entity prefab);

/* The prefab as it is now. NULL after a failure. */
const varve_baseline *varve_baseline_take(varve_linker *linker, varve_entity prefab);

void varve_baseline_store(varve_linker *linker, const varve_baseline *baseline);
bool varve_baselines_are_equal(const varve_baseline *baseline, const varve_baseline *other);

static inline const varve_baseline_node *varve_baseline_find(const varve_baseline *baseline,
                                                             varve_entity entity) {
    return varve_draft_recall(&baseline->node_of, entity);
}

/* A node's record of a leaf, or with a NULL leaf its first of the type; or NULL. */
const varve_baseline_leaf *varve_baseline_leaf_of(const varve_baseline *baseline,
                                                  const varve_baseline_node *node,
                                                  const varve_outline *outline, const varve_leaf *leaf);

/* Fills a list with the types that a node had, and that the entity lacks. */
void varve_baseline_list_lacking(varve_linker *linker, const varve_baseline *baseline,
                                 const varve_baseline_node *node, varve_entity entity, varve_type_list *list);

/* Whether a leaf has the value that was recorded. The value is in the instance with this root, or if that is
 * 0, in the prefab. */
bool varve_baseline_matches(varve_linker *linker, const varve_baseline *baseline,
                            const varve_baseline_leaf *record, varve_entity root, const varve_type *type,
                            const varve_leaf *leaf, const void *value);

/* The node of an entity's source, if the entity is a part of the instance with this root; otherwise NULL. */
const varve_baseline_node *varve_node_of_part(varve_linker *linker, const varve_baseline *baseline,
                                              varve_entity root, varve_entity entity);

/* Whether a part's children are first those that the prefab has there, in its order, and then any others. */
bool varve_is_in_order(varve_linker *linker, const varve_baseline *baseline, varve_entity root,
                       varve_entity entity);

/* Puts a part's children in that order, by the prefab as it is now. */
void varve_put_in_order(varve_linker *linker, varve_entity entity);

#endif
