/* Validates content, in time and memory linear in its size. Code that runs after this check can trust it. */
#include "serialize/content/content.h"

#include "serialize/content/lists.h"
#include "serialize/content/slot_map.h"
#include "storage/index.h"

#include <stdlib.h>

typedef struct validator {
    const varve_content *content;
    const varve_content_view *view;
    varve_memory *memory;
    varve_arena arena;
    varve_content_fault fault;
} validator;

#define REFUSE(check, fault_part, fault_index, ...)                   \
    ((check)->fault = (varve_content_fault){fault_part, fault_index}, \
     VARVE_FAIL((check)->memory->host, VARVE_ERR_FORMAT, __VA_ARGS__))

/* A zeroed byte for each of `count` things, or NULL after reporting. */
static uint8_t *take_marks(validator *check, size_t count) {
    uint8_t *marks = varve_arena_take(check->memory, &check->arena, count, 1, "validating content");
    return marks ? memset(marks, 0, count) : NULL;
}

static const char *misorder(int order) {
    return order == 0 ? "twice" : "out of order";
}

/* ---- Names ---- */

static void mark_type(const varve_content_column *column, size_t count, void *used) {
    (void)count;
    ((uint8_t *)used)[varve_content_type(column->type)->id] = 1;
}

static varve_status check_names(validator *check) {
    const varve_content_view *view = check->view;
    for (size_t i = 1; i < view->dropped_count; i++) {
        const int order = strcmp(view->dropped[i - 1], view->dropped[i]);
        if (order >= 0) {
            return REFUSE(check, VARVE_PART_DROPPED, i, "dropped component '%s' is named %s",
                          view->dropped[i], misorder(order));
        }
    }
    uint8_t *used = take_marks(check, view->type_count);
    if (!used) {
        return VARVE_ERR_MEMORY;
    }
    varve_content_each_column(check->content, mark_type, used);
    for (size_t i = 0; i < view->type_count; i++) {
        const char *name = view->types[i]->name;
        const int order = i > 0 ? strcmp(view->types[i - 1]->name, name) : -1;
        if (order >= 0) {
            return REFUSE(check, VARVE_PART_TYPE, i, "component '%s' is described %s", name, misorder(order));
        }
        if (!used[i]) {
            return REFUSE(check, VARVE_PART_TYPE, i, "component '%s' is described, but nothing has it", name);
        }
    }
    return VARVE_OK;
}

/* ---- Parents ---- */

static varve_status check_cycles(validator *check) {
    enum {
        ON_THE_WAY = 1,
        ROOTED
    };
    const int32_t *parents = check->view->parents;
    uint8_t *states = take_marks(check, check->view->entity_count);
    if (!states) {
        return VARVE_ERR_MEMORY;
    }
    for (int32_t first = 0; (size_t)first < check->view->entity_count; first++) {
        int32_t top = first;
        for (; top >= 0 && !states[top]; top = parents[top]) {
            states[top] = ON_THE_WAY;
        }
        if (top >= 0 && states[top] == ON_THE_WAY) {
            return REFUSE(check, VARVE_PART_PARENT, (size_t)top,
                          "entity %" PRId32 " is its own ancestor: its parents form a cycle", top);
        }
        for (int32_t at = first; at != top; at = parents[at]) {
            states[at] = ROOTED;
        }
    }
    return VARVE_OK;
}

static varve_status check_parents(validator *check) {
    const varve_content_view *view = check->view;
    bool parents_come_first = true;
    for (size_t i = 0; view->parents && i < view->entity_count; i++) {
        const int64_t parent = view->parents[i];
        if (parent < -1 || parent >= (int64_t)view->entity_count) {
            return REFUSE(check, VARVE_PART_PARENT, i,
                          "the parent of entity %zu is %" PRId64 ", but there are %zu entities", i, parent,
                          view->entity_count);
        }
        parents_come_first &= parent < (int64_t)i;
    }
    return parents_come_first ? VARVE_OK : check_cycles(check);
}

/* ---- Handles ---- */

static varve_status check_slot(validator *check, varve_slot_map *seen, varve_entity handle,
                               enum varve_content_part part, size_t index) {
    const uint32_t slot = (uint32_t)handle;
    if (slot == 0 || slot > VARVE_MAX_SLOT) {
        return REFUSE(check, part, index, "a handle has slot %" PRIu32 ", which no entity can have", slot);
    }
    uint8_t *bits = varve_slot_map_write(seen, slot);
    if (!bits) {
        return VARVE_ERR_MEMORY;
    }
    uint8_t *byte = &bits[slot % VARVE_PAGE_SLOTS / 8];
    if (*byte >> slot % 8 & 1) {
        return REFUSE(check, part, index, "two handles have slot %" PRIu32, slot);
    }
    *byte |= (uint8_t)(1U << slot % 8);
    return VARVE_OK;
}

static varve_status check_slots(validator *check) {
    const varve_content *content = check->content;
    const varve_entity *next = content->next_handles.items;
    varve_slot_map seen;
    const uint32_t highest = VARVE_MIN(varve_content_highest_slot(content), VARVE_MAX_SLOT);
    varve_status status =
        varve_slot_map_open(&seen, check->memory, &check->arena, (highest >> VARVE_PAGE_SLOT_BITS) + 1, 1)
            ? VARVE_OK
            : VARVE_ERR_MEMORY;
    for (size_t i = 0; status == VARVE_OK && i < check->view->entity_count; i++) {
        status = check_slot(check, &seen, check->view->handles[i], VARVE_PART_HANDLE, i);
    }
    for (size_t i = 0; status == VARVE_OK && i < content->next_handles.count; i++) {
        status = i > 0 && (uint32_t)next[i] < (uint32_t)next[i - 1]
                     ? REFUSE(check, VARVE_PART_NEXT_HANDLE, i,
                              "the handles to come are out of order at slot %" PRIu32, (uint32_t)next[i])
                     : check_slot(check, &seen, next[i], VARVE_PART_NEXT_HANDLE, i);
    }
    return status;
}

static varve_status check_handles(validator *check) {
    const varve_content *content = check->content;
    const varve_content_view *view = check->view;
    if (!view->has_handles) {
        return content->floors.count + content->next_handles.count == 0
                   ? VARVE_OK
                   : REFUSE(check, VARVE_PART_NONE, 0, "content without handles has handles to come");
    }
    for (size_t i = view->entity_count; i < view->entity_count + view->stale_count; i++) {
        if (view->handles[i] <= (i > view->entity_count ? view->handles[i - 1] : 0)) {
            return REFUSE(check, VARVE_PART_HANDLE, i, "a stale handle is null, repeated or out of order");
        }
    }
    for (size_t i = 0; i < content->floors.count; i++) {
        const varve_floor *floor = &content->floors.items[i];
        if (floor->page > VARVE_MAX_SLOT >> VARVE_PAGE_SLOT_BITS ||
            (i > 0 && floor->page <= floor[-1].page)) {
            return REFUSE(check, VARVE_PART_FLOOR, i,
                          "the floor of page %" PRIu32 " is out of order or past the last slot", floor->page);
        }
        if (floor->generation == 0 || floor->generation > VARVE_NO_GENERATION) {
            return REFUSE(check, VARVE_PART_FLOOR, i,
                          "the floor of page %" PRIu32 " is %" PRIu64 ", which is not from 1 to 2^32",
                          floor->page, floor->generation);
        }
    }
    return check_slots(check);
}

uint32_t varve_content_highest_slot(const varve_content *content) {
    uint32_t highest = 0;
    for (size_t i = 0; i < content->view.entity_count; i++) {
        highest = VARVE_MAX(highest, (uint32_t)content->view.handles[i]);
    }
    for (size_t i = 0; i < content->next_handles.count; i++) {
        highest = VARVE_MAX(highest, (uint32_t)content->next_handles.items[i]);
    }
    return highest;
}

/* ---- Values ---- */

typedef struct value_check {
    uint64_t highest_reference;
    const char *field; /* the first that is wrong */
    const char *problem;
} value_check;

static const char *leaf_problem(const varve_place *leaf, uint64_t highest_reference) {
    if (leaf->kind == VARVE_BOOL) {
        return (uint8_t)*leaf->data > 1 ? "is neither true nor false" : NULL;
    }
    if (leaf->kind == VARVE_ENTITY) {
        return varve_place_bits(leaf) > highest_reference ? "refers to an entity that is not there" : NULL;
    }
    size_t length;
    varve_place_text(leaf, &length);
    return length < leaf->size && !varve_is_all_zero(leaf->data + length, leaf->size - length)
               ? "has more than zeros after its text"
               : NULL;
}

static void check_leaves(const varve_place *first, size_t count, size_t stride, void *user) {
    value_check *values = user;
    varve_place leaf = *first;
    for (size_t i = 0; i < count && !values->problem; i++) {
        leaf.data = first->data + i * stride;
        values->problem = leaf_problem(&leaf, values->highest_reference);
        values->field = leaf.field->name;
    }
}

static value_check check_values(const validator *check, const varve_content_column *column, size_t first,
                                size_t count) {
    value_check values = {.highest_reference = check->view->entity_count + check->view->stale_count};
    varve_shape_visit(&varve_content_type(column->type)->shape, varve_column_value(column, first), count,
                      VARVE_KIND_BIT(VARVE_BOOL) | VARVE_KIND_BIT(VARVE_ENTITY) | VARVE_KIND_BIT(VARVE_TEXT),
                      check_leaves, &values);
    return values;
}

/* The column is checked in bulk, and row by row only to find the entity at fault. */
static varve_status check_entity_values(validator *check, const varve_content_column *column,
                                        const uint32_t *entities, size_t count) {
    if (!check_values(check, column, 0, count).problem) {
        return VARVE_OK;
    }
    for (size_t row = 0; row < count; row++) {
        const value_check values = check_values(check, column, row, 1);
        if (values.problem) {
            return REFUSE(check, VARVE_PART_ENTITY, entities[row],
                          "field '%s' of component '%s' of entity %" PRIu32 " %s", values.field,
                          column->type->name, entities[row], values.problem);
        }
    }
    return VARVE_OK;
}

/* ---- Blocks and resources ---- */

static varve_status check_rows(validator *check, size_t index, uint8_t *placed) {
    const varve_content_block block = check->view->blocks[index];
    const size_t entity_count = check->view->entity_count;
    bool ascends = true;
    for (size_t row = 0, previous = 0; row < block.count; row++) {
        const size_t number = block.entities[row];
        if (VARVE_UNLIKELY(number >= entity_count)) {
            return REFUSE(check, VARVE_PART_BLOCK, index,
                          "block %zu has entity %zu, but there are %zu entities", index, number,
                          entity_count);
        }
        if (VARVE_UNLIKELY(placed[number])) {
            return REFUSE(check, VARVE_PART_BLOCK, index, "entity %zu is in more than one row of the blocks",
                          number);
        }
        placed[number] = 1;
        ascends &= number >= previous;
        previous = number;
    }
    if (block.count == 0 || !(ascends || check->view->has_handles)) {
        return REFUSE(check, VARVE_PART_BLOCK, index, "block %zu %s", index,
                      block.count == 0 ? "has no rows"
                                       : "has rows out of order, though there are no handles");
    }
    return VARVE_OK;
}

static varve_status check_columns(validator *check, size_t index) {
    const varve_content_block *block = &check->view->blocks[index];
    for (size_t i = 0; i < block->column_count; i++) {
        const varve_content_column *column = &block->columns[i];
        const int order = i > 0 ? varve_compare_columns(column - 1, column) : -1;
        if (order >= 0) {
            return REFUSE(check, VARVE_PART_BLOCK, index, "block %zu has component '%s' %s", index,
                          column->type->name, misorder(order));
        }
        if (column->type->flags & VARVE_SPARSE) {
            return REFUSE(check, VARVE_PART_BLOCK, index, "block %zu has component '%s', which is sparse",
                          index, column->type->name);
        }
        const varve_status status = check_entity_values(check, column, block->entities, block->count);
        if (status != VARVE_OK) {
            return status;
        }
    }
    const int order = index > 0 ? varve_compare_blocks(block - 1, block) : -1;
    return order < 0 ? VARVE_OK
                     : REFUSE(check, VARVE_PART_BLOCK, index, "the archetype of block %zu comes %s", index,
                              misorder(order));
}

static varve_status check_blocks(validator *check) {
    const varve_content_view *view = check->view;
    uint8_t *placed = take_marks(check, view->entity_count);
    if (!placed) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < view->block_count; i++) {
        varve_status status = check_rows(check, i, placed);
        if (status != VARVE_OK || (status = check_columns(check, i)) != VARVE_OK) {
            return status;
        }
    }
    const uint8_t *missing = memchr(placed, 0, view->entity_count);
    if (missing) {
        const size_t number = (size_t)(missing - placed);
        return REFUSE(check, VARVE_PART_ENTITY, number, "entity %zu is in no block", number);
    }
    return VARVE_OK;
}

static varve_status check_resources(validator *check) {
    for (size_t i = 0; i < check->view->resource_count; i++) {
        const varve_content_column *resource = &check->view->resources[i];
        const int order = i > 0 ? varve_compare_columns(resource - 1, resource) : -1;
        if (order >= 0) {
            return REFUSE(check, VARVE_PART_RESOURCE, i, "resource '%s' comes %s", resource->type->name,
                          misorder(order));
        }
        const value_check values = check_values(check, resource, 0, 1);
        if (values.problem) {
            return REFUSE(check, VARVE_PART_RESOURCE, i, "field '%s' of resource '%s' %s", values.field,
                          resource->type->name, values.problem);
        }
    }
    return VARVE_OK;
}

/* ---- Sparse values and switches ---- */

/* What both kinds of list keep to. `part` says which this one is. */
static varve_status check_list(validator *check, enum varve_content_part part, size_t index) {
    const bool is_off = part == VARVE_PART_OFF_LIST;
    const varve_content_list *list = (is_off ? check->view->off : check->view->sparse) + index;
    const char *kind = is_off ? "off" : "sparse", *name = list->column.type->name;
    if (!(list->column.type->flags & (is_off ? VARVE_TOGGLE : VARVE_SPARSE))) {
        return REFUSE(check, part, index, "component '%s' has %s", name,
                      is_off ? "values that are off, but is not described as a toggle"
                             : "a sparse list, but is not described as sparse");
    }
    const int order = index > 0 ? varve_compare_lists(list - 1, list) : -1;
    if (order >= 0) {
        return REFUSE(check, part, index, "the %s list of '%s' comes %s", kind, name, misorder(order));
    }
    if (list->count == 0) {
        return REFUSE(check, part, index, "the %s list of '%s' is empty", kind, name);
    }
    for (size_t at = 0; at < list->count; at++) {
        const uint32_t number = list->entities[at];
        if (number >= check->view->entity_count) {
            return REFUSE(check, part, index,
                          "the %s list of '%s' has entity %" PRIu32 ", but there are %zu entities", kind,
                          name, number, check->view->entity_count);
        }
        if (at > 0 && number <= list->entities[at - 1]) {
            return REFUSE(check, part, index, "the %s list of '%s' has entity %" PRIu32 " %s", kind, name,
                          number, misorder(number != list->entities[at - 1]));
        }
    }
    return VARVE_OK;
}

static varve_status check_sparse(validator *check) {
    for (size_t i = 0; i < check->view->sparse_count; i++) {
        const varve_content_list *list = &check->view->sparse[i];
        varve_status status = check_list(check, VARVE_PART_SPARSE_LIST, i);
        if (status != VARVE_OK ||
            (status = check_entity_values(check, &list->column, list->entities, list->count)) != VARVE_OK) {
            return status;
        }
    }
    return VARVE_OK;
}

/* `block_of` has each entity's block, by number. */
static varve_status check_switched(validator *check, size_t index, const uint32_t *block_of) {
    const varve_content_view *view = check->view;
    const varve_content_list *off = &view->off[index];
    const varve_content_list *sparse =
        varve_list_named(view->sparse, view->sparse_count, off->column.type->name);
    for (size_t at = 0; at < off->count; at++) {
        const uint32_t number = off->entities[at];
        const varve_content_block *block = &view->blocks[block_of[number]];
        if (sparse ? varve_list_place(sparse, number) == SIZE_MAX
                   : !bsearch(&off->column, block->columns, block->column_count, sizeof *block->columns,
                              varve_compare_columns)) {
            return REFUSE(check, VARVE_PART_OFF_LIST, index,
                          "component '%s' is off in entity %" PRIu32 ", which does not have it",
                          off->column.type->name, number);
        }
    }
    return VARVE_OK;
}

static varve_status check_off(validator *check) {
    const varve_content_view *view = check->view;
    if (view->off_count == 0) {
        return VARVE_OK;
    }
    uint32_t *block_of = varve_arena_array(check->memory, &check->arena, view->entity_count, sizeof *block_of,
                                           sizeof *block_of, "validating content");
    if (!block_of) {
        return VARVE_ERR_MEMORY;
    }
    for (uint32_t i = 0; i < view->block_count; i++) {
        for (size_t row = 0; row < view->blocks[i].count; row++) {
            block_of[view->blocks[i].entities[row]] = i;
        }
    }
    for (size_t i = 0; i < view->off_count; i++) {
        varve_status status = check_list(check, VARVE_PART_OFF_LIST, i);
        if (status != VARVE_OK || (status = check_switched(check, i, block_of)) != VARVE_OK) {
            return status;
        }
    }
    return VARVE_OK;
}

varve_status varve_content_check(const varve_content *content, varve_memory *memory,
                                 varve_content_fault *fault) {
    static varve_status (*const steps[])(validator *) = {
        check_names, check_parents, check_handles, check_blocks, check_resources, check_sparse, check_off};
    validator check = {.content = content, .view = &content->view, .memory = memory};
    varve_status status = VARVE_OK;
    for (size_t i = 0; status == VARVE_OK && i < VARVE_DETAIL_LENGTH(steps); i++) {
        status = steps[i](&check);
        varve_arena_reset(&check.arena);
    }
    varve_arena_discard(memory, &check.arena);
    if (fault) {
        *fault = check.fault;
    }
    return status;
}

varve_status varve_content_validate(const varve_content *content, varve_error *error) {
    varve_transfer transfer;
    varve_status status =
        varve_content_begin_transfer(content, &transfer, (varve_limits){0}, (varve_progress){0});
    if (status == VARVE_OK) {
        status = varve_content_check(content, &transfer.memory, NULL);
    }
    return varve_transfer_end(&transfer, status, "accept content", NULL, error);
}
