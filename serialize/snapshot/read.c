/* Reading a snapshot. */
#include "serialize/snapshot/sparse_part.h"

/* ---- The index ---- */

const varve_saved_page *varve_saved_page_of(const varve_node *leaf) {
    static const varve_saved_page unused;
    return leaf ? (const varve_saved_page *)leaf : &unused;
}

const varve_saved_page *varve_snapshot_page(const varve_snapshot *snapshot, uint32_t page_number) {
    return varve_saved_page_of(varve_tree_get(varve_snapshot_tree(snapshot, VARVE_PART_INDEX), page_number));
}

typedef struct slot_array {
    char *slots;
    size_t size;
} slot_array;

static void copy_slots(uint32_t first, uint32_t end, const char *values, void *user) {
    const slot_array *to = user;
    memcpy(to->slots + first * to->size, values, (end - first) * to->size);
}

void varve_saved_slots_read(const varve_layer *layer, size_t size, uint64_t groups, void *slots) {
    varve_row_set saved;
    saved.limit = varve_layer_rows(layer);
    for (uint32_t group = 0; group < varve_row_set_words(&saved); group++) {
        saved.words[group] = groups >> group & 1 ? UINT64_MAX : 0;
    }
    if (layer) {
        varve_layer_read(layer, 0, &saved, copy_slots, &(slot_array){slots, size});
    }
    groups &= ~varve_pages_of(saved.limit, VARVE_SLOT_GROUP_BITS);
    for (uint32_t first, end;
         varve_take_page_run(&groups, VARVE_SLOT_GROUP_BITS, VARVE_PAGE_SLOTS, &first, &end);) {
        memset((char *)slots + first * size, 0, (end - first) * size);
    }
}

static const void *find_slot(const varve_layer *layer, uint32_t slot) {
    const uint32_t row = slot % VARVE_PAGE_SLOTS;
    return row < varve_layer_rows(layer) ? varve_layer_value(layer, 0, row) : NULL;
}

varve_record varve_snapshot_record(const varve_snapshot *snapshot, uint32_t slot) {
    const varve_record *record =
        find_slot(varve_snapshot_page(snapshot, slot >> VARVE_PAGE_SLOT_BITS)->records, slot);
    return record ? *record : (varve_record){0};
}

varve_links varve_snapshot_links(const varve_snapshot *snapshot, uint32_t slot) {
    const varve_links *links =
        find_slot(varve_snapshot_page(snapshot, slot >> VARVE_PAGE_SLOT_BITS)->links, slot);
    return links ? *links : (varve_links){0};
}

varve_entity varve_snapshot_entity_at(const varve_snapshot *snapshot, uint32_t slot) {
    const varve_record record = varve_snapshot_record(snapshot, slot);
    return varve_is_live(record.location) ? varve_handle(slot, record.generation) : 0;
}

uint32_t varve_snapshot_locate(const varve_snapshot *snapshot, varve_entity entity) {
    const varve_record record = varve_snapshot_record(snapshot, varve_slot(entity));
    return record.generation == varve_generation(entity) ? record.location : 0;
}

bool varve_snapshot_is_alive(const varve_snapshot *snapshot, varve_entity entity) {
    return varve_is_live(varve_snapshot_locate(snapshot, entity));
}

varve_entity varve_snapshot_next_entity(const varve_snapshot *snapshot, varve_entity previous) {
    for (uint64_t slot = (uint64_t)varve_slot(previous) + 1;
         snapshot && slot >> VARVE_PAGE_SLOT_BITS < snapshot->page_count; slot++) {
        const varve_record *record = find_slot(
            varve_snapshot_page(snapshot, (uint32_t)slot >> VARVE_PAGE_SLOT_BITS)->records, (uint32_t)slot);
        if (!record) {
            slot |= VARVE_PAGE_SLOTS - 1;
        } else if (varve_is_live(record->location)) {
            return varve_handle((uint32_t)slot, record->generation);
        }
    }
    return 0;
}

varve_entity varve_snapshot_parent(const varve_snapshot *snapshot, varve_entity entity) {
    if (!varve_snapshot_is_alive(snapshot, entity)) {
        return 0;
    }
    return varve_snapshot_entity_at(snapshot, varve_snapshot_links(snapshot, varve_slot(entity)).parent);
}

/* ---- Values ---- */

varve_node *varve_snapshot_box(const varve_snapshot *snapshot, const varve_type *type, uint32_t slot) {
    const varve_node *saved = varve_tree_get(varve_snapshot_tree(snapshot, VARVE_PART_BOXES), type->id);
    return saved && varve_saved_type(saved) == type ? varve_tree_get(varve_saved_boxes(saved), slot) : NULL;
}

const char *varve_snapshot_span(const varve_snapshot *snapshot, const varve_layer *layer, uint32_t column,
                                uint32_t row, uint32_t *count) {
    if (layer->layout->columns[column].size > 0) {
        return varve_layer_span(layer, column, row, count);
    }
    const varve_type *type = varve_layer_archetype(layer)->types[column];
    *count = VARVE_MIN(*count, type->is_boxed ? 1 : layer->row_count - row);
    return type->is_boxed
               ? varve_box_value(
                     snapshot, varve_snapshot_box(snapshot, type, varve_slot(varve_layer_entity(layer, row))))
               : (const char *)layer; /* a tag: any address will do */
}

const void *varve_snapshot_get(const varve_snapshot *snapshot, varve_entity entity,
                               const char *component_name) {
    const uint32_t location = varve_snapshot_locate(snapshot, entity);
    const varve_layer *layer = varve_snapshot_chunk(snapshot, location >> VARVE_ROW_BITS);
    const uint32_t column =
        layer && component_name ? varve_archetype_column(varve_layer_archetype(layer), component_name) : 0;
    if (column) {
        return varve_snapshot_span(snapshot, layer, column, varve_row_at(location), &(uint32_t){1});
    }
    return layer && component_name
               ? varve_saved_sparse_value(snapshot, varve_snapshot_sparse_named(snapshot, component_name),
                                          entity)
               : NULL;
}

const varve_node *varve_snapshot_saved_type(const varve_snapshot *snapshot, const char *name) {
    return varve_saved_type_named(varve_snapshot_tree(snapshot, VARVE_PART_BOXES), name);
}

const void *varve_snapshot_resource(const varve_snapshot *snapshot, const char *component_name) {
    const varve_node *box =
        component_name
            ? varve_tree_get(varve_saved_boxes(varve_snapshot_saved_type(snapshot, component_name)), 0)
            : NULL;
    return box ? varve_box_value(snapshot, box) : NULL;
}

static bool lacks_column(uint64_t number, const varve_node *layer, const varve_node *none, void *name) {
    (void)number, (void)none;
    return varve_archetype_column(varve_layer_archetype((const varve_layer *)layer), name) == 0;
}

bool varve_snapshot_mentions(const varve_snapshot *snapshot, const char *name) {
    return varve_snapshot_saved_type(snapshot, name) || varve_snapshot_sparse_named(snapshot, name) ||
           !varve_trees_compare(varve_snapshot_tree(snapshot, VARVE_PART_CHUNKS), NULL, lacks_column,
                                (void *)name);
}

varve_snapshot_stats varve_snapshot_measure(const varve_snapshot *snapshot) {
    return snapshot ? snapshot->stats : (varve_snapshot_stats){0};
}
