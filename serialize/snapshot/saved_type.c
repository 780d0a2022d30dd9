/* Saved types: the nodes under which a snapshot keeps one type's boxes, or its sparse words. */
#include "serialize/snapshot/box.h"

typedef struct search {
    const char *name;
    const varve_node *found;
} search;

static bool skip_other_type(uint64_t id, const varve_node *saved, const varve_node *none, void *user) {
    search *wanted = user;
    (void)id, (void)none;
    wanted->found = strcmp(varve_saved_type(saved)->desc.name, wanted->name) == 0 ? saved : NULL;
    return !wanted->found;
}

const varve_node *varve_saved_type_named(const varve_node *types, const char *name) {
    search wanted = {.name = name};
    varve_trees_compare(types, NULL, skip_other_type, &wanted);
    return wanted.found;
}

/* The fresh node of a type, or NULL after reporting. */
static varve_node *open_type(varve_store *store, varve_node **types, const varve_type *type) {
    varve_node *old = varve_tree_get(*types, type->id);
    const bool is_same = old && varve_saved_type(old) == type;
    if (is_same && varve_node_is_fresh(old)) {
        return old;
    }
    varve_node *saved = varve_node_create(store, 1, sizeof type);
    if (!saved) {
        return NULL;
    }
    saved->kind = VARVE_NODE_TYPE;
    memcpy(varve_node_data(saved), &type, sizeof type);
    varve_saved_type(saved)->references++;
    if (is_same) {
        varve_children(saved)[0] = varve_children(old)[0];
    }
    return varve_tree_set(store, types, type->id, saved) ? saved : NULL;
}

bool varve_saved_type_put(varve_store *store, varve_node **types, const varve_type *type, uint32_t key,
                          varve_node *leaf) {
    varve_node *saved = open_type(store, types, type);
    if (!saved) {
        varve_node_discard(store, leaf);
        return false;
    }
    return varve_tree_set(store, varve_children(saved), key, leaf) &&
           (varve_saved_boxes(saved) || varve_tree_set(store, types, type->id, NULL));
}
