/* The hashes of a tree's nodes. */
#include "serialize/net/desync/tree.h"

#include "serialize/net/types.h"
#include "serialize/snapshot/checksum.h"

#include <stdlib.h>

static const char purpose[] = "a search for a desync";

static bool add_entry(varve_hash_tree *tree, varve_hash_list *list, uint64_t key, uint64_t hash) {
    return VARVE_PUSH(tree->memory, list, purpose, (varve_hash_entry){key, hash});
}

static int compare_keys(const void *left, const void *right) {
    const varve_hash_entry *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static void sort(varve_hash_list *list) {
    if (list->count > 0) {
        qsort(list->items, list->count, sizeof *list->items, compare_keys);
    }
}

static uint64_t sum_of(const varve_hash_list *list) {
    uint64_t sum = 0;
    for (size_t i = 0; i < list->count; i++) {
        sum += varve_hash_pair(list->items[i].key, list->items[i].hash);
    }
    return sum;
}

/* ---- Values ---- */

bool varve_tree_has_value(const varve_hash_tree *tree, const varve_type *type, const char *value) {
    if (!value && type->desc.size > 0) {
        varve_report(tree->memory->host, VARVE_ERR_MEMORY, "out of memory for a value of component '%s'",
                     type->desc.name);
    }
    return value || type->desc.size == 0;
}

static uint64_t digest_of(const varve_type *type, const char *value) {
    return varve_is_hashed(type) ? varve_value_digest(type, value, NULL, VARVE_WHOLE_VALUE) : 0;
}

static uint64_t hash_value(uint32_t fingerprint, const varve_type *type, const char *value) {
    return varve_hash_pair(fingerprint, digest_of(type, value));
}

bool varve_tree_each_component(varve_hash_tree *tree, varve_entity entity, varve_component_visitor *visit,
                               void *user) {
    const varve_view_row at = varve_view_locate(&tree->view, entity);
    bool visited = true;
    for (uint32_t column = 1; visited && column < at.chunk.column_count; column++) {
        const varve_type *type = at.chunk.archetype->types[column];
        const char *value = type->desc.size > 0 ? varve_view_value(&at.chunk, column, at.row) : NULL;
        visited = varve_tree_has_value(tree, type, value) && visit(type, value, user);
    }
    for (size_t i = 0; visited && i < tree->sets.count; i++) {
        const varve_view_set *set = &tree->sets.items[i];
        if (varve_view_word(set, varve_slot(entity) / 64) >> varve_slot(entity) % 64 & 1) {
            const char *value = varve_view_sparse_value(set, entity);
            visited = varve_tree_has_value(tree, set->type, value) && visit(set->type, value, user);
        }
    }
    return visited;
}

/* ---- The areas ---- */

/* Adds one column to the hashes of a table's entities, which are in the order of its rows. */
static bool add_column(const varve_hash_tree *tree, const varve_view_table *table, uint32_t column,
                       varve_hash_entry *entities) {
    const varve_type *type = table->archetype->types[column];
    const uint32_t fingerprint = varve_type_fingerprint(type);
    for (uint32_t row = 0, count; row < table->count; row += count) {
        count = table->count - row;
        const char *values = varve_is_hashed(type) ? varve_view_table_span(table, column, row, &count) : NULL;
        if (varve_is_hashed(type) && !varve_tree_has_value(tree, type, values)) {
            return false;
        }
        for (size_t i = 0; i < count; i++) {
            entities[row + i].hash += varve_hash_pair(
                type->name_hash, hash_value(fingerprint, type, values ? values + i * type->desc.size : NULL));
        }
    }
    return true;
}

static varve_entity entity_in_row(const varve_view_table *table, uint32_t row) {
    return *(const varve_entity *)(const void *)varve_view_table_span(table, 0, row, &(uint32_t){1});
}

static bool add_table(varve_hash_tree *tree, const varve_view_table *table) {
    varve_hash_list *entities = &tree->areas[VARVE_AREA_ENTITIES];
    uint64_t order = 0;
    bool added = true;
    for (uint32_t row = 0; added && row < table->count; row++) {
        const varve_entity entity = entity_in_row(table, row);
        const uint32_t slot = varve_slot(entity);
        const varve_entity previous = varve_view_previous_sibling(&tree->view, slot);
        order += varve_hash_pair(row, entity);
        added =
            add_entry(tree, entities, slot, varve_hash_pair(entity, varve_view_parent(&tree->view, slot))) &&
            (!varve_view_links(&tree->view, slot).parent ||
             add_entry(tree, &tree->areas[VARVE_AREA_SIBLINGS], slot, previous));
    }
    for (uint32_t column = 1; added && column < table->archetype->layout.column_count; column++) {
        added = add_column(tree, table, column, entities->items + entities->count - table->count);
    }
    return added && add_entry(tree, &tree->areas[VARVE_AREA_TABLES], table->archetype->hash, order);
}

typedef struct set_walk {
    varve_hash_tree *tree;
    const varve_view_set *set;
    uint32_t fingerprint;
} set_walk;

/* The entities are sorted by now. */
static bool add_word(uint32_t number, void *user) {
    const set_walk *walk = user;
    const varve_type *type = walk->set->type;
    const varve_hash_list *entities = &walk->tree->areas[VARVE_AREA_ENTITIES];
    for (uint64_t left = varve_view_word(walk->set, number); left;) {
        const varve_hash_entry wanted = {.key = varve_take_slot(&left, number)};
        const char *value =
            varve_view_sparse_value(walk->set, varve_view_holder(walk->set, (uint32_t)wanted.key));
        varve_hash_entry *entity =
            bsearch(&wanted, entities->items, entities->count, sizeof wanted, compare_keys);
        if (!varve_tree_has_value(walk->tree, type, value)) {
            return false;
        }
        assert(entity);
        entity->hash += varve_hash_pair(type->name_hash, hash_value(walk->fingerprint, type, value));
    }
    return true;
}

static bool add_resource(varve_hash_tree *tree, const varve_view_box *resource) {
    const varve_type *type = resource->type;
    const char *value = varve_view_box_value(resource);
    if (!varve_tree_has_value(tree, type, value)) {
        return false;
    }
    /* What adds nothing to the checksum is no difference. */
    const uint64_t digest = digest_of(type, value);
    return varve_resource_hash(type, digest) == 0 ||
           add_entry(tree, &tree->areas[VARVE_AREA_RESOURCES], type->name_hash,
                     varve_hash_pair(varve_type_fingerprint(type), digest));
}

static bool add_free_slots(uint32_t page, void *user) {
    varve_hash_tree *tree = user;
    varve_hash_list *list = &tree->areas[VARVE_AREA_FREE_SLOTS];
    const uint64_t floor = varve_view_floor(&tree->view, page);
    bool added = floor == 0 || add_entry(tree, list, page, floor);
    for (uint32_t first = 0; added && first < VARVE_PAGE_SLOTS; first += VARVE_SLOT_GROUP_SIZE) {
        const uint32_t slot = page << VARVE_PAGE_SLOT_BITS | first;
        varve_record buffer[VARVE_SLOT_GROUP_SIZE];
        const varve_record *records = varve_view_record_group(&tree->view, slot, buffer);
        for (uint32_t i = 0; added && i < VARVE_SLOT_GROUP_SIZE; i++) {
            const uint64_t next = varve_next_generation(records[i], floor);
            added = varve_is_live(records[i].location) || next == floor ||
                    add_entry(tree, list, VARVE_KEY_FREE_SLOT + slot + i, next);
        }
    }
    return added;
}

static bool build(varve_hash_tree *tree) {
    const varve_view *view = &tree->view;
    tree->resource_count = varve_view_resources(view, NULL);
    bool built = varve_view_list_tables(view, tree->memory, &tree->arena, &tree->tables) &&
                 varve_view_list_sets(view, tree->memory, &tree->arena, &tree->sets) &&
                 (tree->resources = varve_arena_array(tree->memory, &tree->arena, tree->resource_count,
                                                      sizeof *tree->resources, VARVE_PLAIN_ALIGN, purpose)) &&
                 varve_views_each_unshared(view, &(varve_view){0}, VARVE_PART_INDEX, add_free_slots, tree);
    for (size_t i = 0; built && i < tree->tables.count; i++) {
        built = add_table(tree, &tree->tables.items[i]);
    }
    for (size_t i = 0, count = built ? varve_view_resources(view, tree->resources) : 0; built && i < count;
         i++) {
        built = add_resource(tree, &tree->resources[i]);
    }
    for (int area = 0; area < VARVE_TREE_AREAS; area++) {
        sort(&tree->areas[area]);
    }
    for (size_t i = 0; built && i < tree->sets.count; i++) {
        const varve_view_set *set = &tree->sets.items[i];
        built = varve_sets_each_unshared(set, &(varve_view_set){0}, add_word,
                                         &(set_walk){tree, set, varve_type_fingerprint(set->type)});
    }
    return built;
}

bool varve_tree_build(varve_hash_tree *tree) {
    if (!tree->is_built && !(tree->is_built = build(tree))) {
        varve_tree_discard(tree);
    }
    return tree->is_built;
}

void varve_tree_discard(varve_hash_tree *tree) {
    for (int area = 0; area < VARVE_TREE_AREAS; area++) {
        VARVE_DISCARD(tree->memory, &tree->areas[area]);
    }
    varve_release(tree->memory, tree->encoding.items, tree->encoding.capacity, 1);
    tree->encoding = (varve_wire_writer){0};
    varve_arena_discard(tree->memory, &tree->arena);
}

/* ---- Children ---- */

typedef struct listing {
    varve_hash_tree *tree;
    varve_hash_list *list;
} listing;

static bool list_component(const varve_type *type, const char *value, void *user) {
    const listing *into = user;
    return add_entry(into->tree, into->list, type->name_hash,
                     hash_value(varve_type_fingerprint(type), type, value));
}

/* Lists the parts of a place from `first` to `end`, `step` at a time, by the hashes of their encodings. */
static bool list_parts(const listing *into, const varve_place *place, size_t first, size_t end, size_t step) {
    varve_wire_writer *encoding = &into->tree->encoding;
    encoding->memory = into->tree->memory;
    end = VARVE_MIN(end, varve_place_part_count(place));
    bool listed = true;
    for (size_t i = first; listed && i < end; i += step) {
        varve_place part = varve_place_part(place, i);
        size_t count = VARVE_MIN(step, end - i);
        if (step > 1 && varve_kind_is_scalar(part.kind)) { /* as one array, which is quicker */
            part.count = count;
            count = 1;
        }
        encoding->count = 0;
        encoding->has_failed = false;
        varve_places_encode(&part, count, varve_wire_sink, encoding);
        listed = !encoding->has_failed &&
                 add_entry(into->tree, into->list, i / step, varve_hash(encoding->items, encoding->count));
    }
    return listed;
}

static bool list_children(listing *into, const varve_tree_node *node) {
    varve_hash_tree *tree = into->tree;
    const varve_entity entity = node->finding.entity;
    bool listed = true;
    switch (node->level) {
    case VARVE_AT_ROOT:
        for (uint32_t area = 0; listed && area < VARVE_TREE_AREAS; area++) {
            listed = add_entry(tree, into->list, area, sum_of(&tree->areas[area]));
        }
        return listed;
    case VARVE_AT_ENTITY:
        return add_entry(tree, into->list, VARVE_KEY_HANDLE, entity) &&
               add_entry(tree, into->list, VARVE_KEY_PARENT,
                         varve_view_parent(&tree->view, varve_slot(entity))) &&
               varve_tree_each_component(tree, entity, list_component, into);
    case VARVE_AT_TABLE:
        for (uint32_t row = 0; listed && row < node->table->count; row++) {
            listed = add_entry(tree, into->list, row, entity_in_row(node->table, row));
        }
        return listed;
    case VARVE_AT_VALUE:
        return add_entry(tree, into->list, VARVE_KEY_LAYOUT, varve_type_fingerprint(node->type)) &&
               add_entry(tree, into->list, VARVE_KEY_CONTENTS, digest_of(node->type, node->place.data));
    case VARVE_AT_PLACE:
        return list_parts(into, &node->place, 0, SIZE_MAX,
                          varve_place_is_struct(&node->place) ? 1 : VARVE_TREE_BLOCK);
    case VARVE_AT_BLOCK:
        return list_parts(into, &node->place, (size_t)node->number, (size_t)node->number + VARVE_TREE_BLOCK,
                          1);
    default:
        return true;
    }
}

bool varve_tree_children(varve_hash_tree *tree, const varve_tree_node *node, varve_hash_list *room,
                         const varve_hash_list **children) {
    room->count = 0;
    *children = node->level == VARVE_AT_AREA ? &tree->areas[node->number] : room;
    const bool listed = list_children(&(listing){tree, room}, node);
    if (node->level == VARVE_AT_ENTITY) {
        sort(room);
    }
    return listed;
}
