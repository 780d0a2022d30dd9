/* Following a path of keys down a tree, and putting into words what it leads to. */
#include "serialize/net/desync/tree.h"

#include "serialize/net/types.h"
#include "serialize/snapshot/checksum.h"
#include "storage/types/notation.h"

/* Appends to one of a finding's texts. */
#define TEXT_OF(array) ((varve_text){(array), sizeof(array), strlen(array)})

static void append_name(varve_text text, const char *separator, const char *name) {
    varve_text_print(&text, "%s", text.length > 0 ? separator : "");
    varve_text_escape(&text, name, strlen(name));
    varve_text_finish(&text);
}

static void name_table(varve_tree_node *node, const varve_archetype *archetype) {
    for (uint32_t column = 1; column < archetype->layout.column_count; column++) {
        append_name(TEXT_OF(node->finding.table), ", ", archetype->types[column]->desc.name);
    }
}

static void say_handle(varve_tree_node *node, varve_entity entity) {
    varve_text text = TEXT_OF(node->finding.value);
    if (entity) {
        varve_text_print(&text, "%" PRIu32 "v%" PRIu32, VARVE_ENTITY_PARTS(entity));
    } else {
        varve_text_print(&text, "none");
    }
    varve_text_finish(&text);
}

/* ---- Steps. Each begins with the node as a leaf, which is what it stays if the key leads nowhere. ---- */

/* Returns the entity, or 0. */
static varve_entity enter_slot(const varve_hash_tree *tree, varve_tree_node *node, uint64_t slot) {
    node->finding.entity = slot <= UINT32_MAX ? varve_view_entity_at(&tree->view, (uint32_t)slot) : 0;
    if (node->finding.entity) {
        name_table(node, varve_view_locate(&tree->view, node->finding.entity).chunk.archetype);
    }
    return node->finding.entity;
}

static void enter_value(varve_tree_node *node, const varve_type *type, const char *value) {
    static const varve_field bytes = {.name = "", .kind = VARVE_U8, .size = 1, .count = 1};
    node->level = VARVE_AT_VALUE;
    node->type = type;
    node->place = type->shape.field_count > 0
                      ? (varve_place){&type->shape.whole, (char *)value, type->desc.size, 1, VARVE_STRUCT}
                      : (varve_place){&bytes, (char *)value, 1, type->desc.size, VARVE_U8};
    append_name(TEXT_OF(node->finding.component), "", type->desc.name);
}

static bool enter_resource(const varve_hash_tree *tree, varve_tree_node *node, uint64_t key) {
    const varve_hash_list *listed = &tree->areas[VARVE_AREA_RESOURCES];
    bool is_listed = false; /* an event queue that was never used is not */
    for (size_t i = 0; i < listed->count; i++) {
        is_listed |= listed->items[i].key == key;
    }
    for (size_t i = 0; is_listed && i < tree->resource_count; i++) {
        const varve_type *type = tree->resources[i].type;
        if (type->name_hash == key) {
            enter_value(node, type, varve_view_box_value(&tree->resources[i]));
            return varve_tree_has_value(tree, type, node->place.data);
        }
    }
    return true;
}

static void enter_table(const varve_hash_tree *tree, varve_tree_node *node, uint64_t key) {
    for (size_t i = 0; !node->table && i < tree->tables.count; i++) {
        if (tree->tables.items[i].archetype->hash == key) {
            node->level = VARVE_AT_TABLE;
            node->table = &tree->tables.items[i];
            name_table(node, node->table->archetype);
        }
    }
}

/* A floor is told of through the first slot of its page. */
static void enter_free_slot(const varve_hash_tree *tree, varve_tree_node *node, uint64_t key) {
    const uint32_t slot = key >= VARVE_KEY_FREE_SLOT ? (uint32_t)key : (uint32_t)key << VARVE_PAGE_SLOT_BITS;
    const uint64_t floor = varve_view_floor(&tree->view, slot >> VARVE_PAGE_SLOT_BITS);
    varve_text text = TEXT_OF(node->finding.value);
    if (key >= VARVE_KEY_FREE_SLOT) {
        varve_text_print(&text, "%" PRIu32 "v%" PRIu64, slot,
                         varve_next_generation(varve_view_record(&tree->view, slot), floor));
    } else {
        varve_text_print(&text, "generation %" PRIu64 " or later from slot %" PRIu32 " on", floor, slot);
    }
    varve_text_finish(&text);
}

static bool leave_area(const varve_hash_tree *tree, varve_tree_node *node, uint64_t key) {
    static const varve_desync_kind kinds[VARVE_TREE_AREAS] = {
        VARVE_DESYNC_ENTITY, VARVE_DESYNC_COMPONENT, VARVE_DESYNC_SIBLING_ORDER, VARVE_DESYNC_ROW_ORDER,
        VARVE_DESYNC_NEXT_HANDLE};
    const uint64_t area = node->number;
    node->kind = kinds[area];
    node->number = 0;
    if (area == VARVE_AREA_ENTITIES && enter_slot(tree, node, key)) {
        node->level = VARVE_AT_ENTITY;
    } else if (area == VARVE_AREA_SIBLINGS && enter_slot(tree, node, key)) {
        say_handle(node, varve_view_previous_sibling(&tree->view, (uint32_t)key));
    } else if (area == VARVE_AREA_TABLES) {
        enter_table(tree, node, key);
    } else if (area == VARVE_AREA_FREE_SLOTS) {
        enter_free_slot(tree, node, key);
    }
    return area != VARVE_AREA_RESOURCES || enter_resource(tree, node, key);
}

typedef struct component_search {
    varve_tree_node *node;
    uint64_t key;
} component_search;

static bool enter_if_named(const varve_type *type, const char *value, void *user) {
    const component_search *search = user;
    if (type->name_hash == search->key) {
        enter_value(search->node, type, value);
    }
    return true;
}

static bool leave_entity(varve_hash_tree *tree, varve_tree_node *node, uint64_t key) {
    const varve_entity entity = node->finding.entity;
    if (key > VARVE_KEY_PARENT) {
        node->kind = VARVE_DESYNC_COMPONENT;
        return varve_tree_each_component(tree, entity, enter_if_named, &(component_search){node, key});
    }
    node->kind = key == VARVE_KEY_PARENT ? VARVE_DESYNC_PARENT : VARVE_DESYNC_ENTITY;
    say_handle(node, key == VARVE_KEY_PARENT ? varve_view_parent(&tree->view, varve_slot(entity)) : entity);
    return true;
}

static void leave_table(varve_tree_node *node, uint64_t row) {
    node->number = row;
    if (row < node->table->count) {
        node->finding.entity = *(const varve_entity *)(const void *)varve_view_table_span(
            node->table, 0, (uint32_t)row, &(uint32_t){1});
        say_handle(node, node->finding.entity);
    }
}

static void enter_place(varve_tree_node *node, varve_place place) {
    node->place = place;
    node->level = varve_place_is_leaf(&place) ? VARVE_AT_LEAF : VARVE_AT_PLACE;
}

static void leave_value(varve_tree_node *node, uint64_t key, varve_place value) {
    node->kind = key == VARVE_KEY_LAYOUT ? VARVE_DESYNC_LAYOUT : VARVE_DESYNC_VALUE;
    if (key == VARVE_KEY_LAYOUT) {
        varve_text text = TEXT_OF(node->finding.value);
        varve_text_print(&text, "version %" PRIu32 " with fingerprint %08" PRIx32, node->type->desc.version,
                         varve_type_fingerprint(node->type));
        varve_text_finish(&text);
    } else if (key == VARVE_KEY_CONTENTS && varve_is_hashed(node->type)) {
        enter_place(node, value);
    }
}

static void enter_part(varve_tree_node *node, uint64_t index, varve_place whole) {
    varve_text field = TEXT_OF(node->finding.field);
    if (!varve_place_is_struct(&whole)) {
        varve_text_print(&field, "[%" PRIu64 "]", index);
        varve_text_finish(&field);
    }
    if (index < varve_place_part_count(&whole)) {
        enter_place(node, varve_place_part(&whole, (size_t)index));
        if (varve_place_is_struct(&whole)) {
            append_name(field, ".", node->place.field->name);
        }
    }
}

static bool descend(varve_hash_tree *tree, varve_tree_node *node, uint64_t key) {
    const varve_tree_level level = node->level;
    const varve_place place = node->place;
    node->level = VARVE_AT_LEAF;
    node->place.data = NULL;
    if (level == VARVE_AT_ROOT && key < VARVE_TREE_AREAS) {
        node->level = VARVE_AT_AREA;
        node->number = key;
    } else if (level == VARVE_AT_TABLE) {
        leave_table(node, key);
    } else if (level == VARVE_AT_VALUE) {
        leave_value(node, key, place);
    } else if (level == VARVE_AT_BLOCK || (level == VARVE_AT_PLACE && varve_place_is_struct(&place))) {
        enter_part(node, key, place);
    } else if (level == VARVE_AT_PLACE && key < SIZE_MAX / 2 / VARVE_TREE_BLOCK) {
        /* A block that this side lacks is empty, so that the search goes on to the first item. */
        node->level = VARVE_AT_BLOCK;
        node->number = key * VARVE_TREE_BLOCK;
        node->place = place;
    }
    return level == VARVE_AT_AREA ? leave_area(tree, node, key)
                                  : level != VARVE_AT_ENTITY || leave_entity(tree, node, key);
}

bool varve_tree_follow(varve_hash_tree *tree, const varve_tree_path *path, varve_tree_node *node) {
    *node = (varve_tree_node){.level = VARVE_AT_ROOT};
    bool followed = varve_tree_build(tree);
    for (size_t i = 0; followed && i < path->count; i++) {
        followed = descend(tree, node, path->keys[i]);
    }
    return followed;
}

void varve_tree_describe(varve_tree_node *node) {
    varve_text text = TEXT_OF(node->finding.value);
    if (node->level == VARVE_AT_ENTITY) {
        say_handle(node, node->finding.entity);
        return;
    }
    if (node->level == VARVE_AT_VALUE) {
        varve_text_print(&text, "present");
    } else if (node->place.data) {
        varve_place_format(&node->place, &text);
    } else if (text.length == 0) {
        varve_text_print(&text, "absent");
    }
    varve_text_finish(&text);
}
