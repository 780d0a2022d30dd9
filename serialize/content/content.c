/* Creates, seals, inspects and destroys content. */
#include "serialize/content/content.h"

#include "core/links/instance_hooks.h"
#include "serialize/content/lists.h"
#include "storage/types/scalar.h"
#include "storage/types/shape_check.h"

#include <assert.h>
#include <stdlib.h>

varve_content *varve_content_create(varve_transfer *transfer, uint64_t file_size) {
    varve_memory memory = {.allocator = transfer->memory.allocator, .host = &transfer->host};
    varve_content *content = varve_allocate(&memory, 1, sizeof *content, "content");
    if (content) {
        content->memory = memory;
        content->transfer = transfer;
        content->allowance = varve_allowance_for(&transfer->limits, file_size);
    }
    return content;
}

void varve_content_destroy(varve_content *content) {
    if (!content || !varve_let_go(&content->holds)) {
        return;
    }
    varve_memory memory = {.allocator = content->memory.allocator};
    for (size_t i = 0; i < content->types.count; i++) {
        varve_type_release(&memory, (varve_type *)varve_content_type(content->types.items[i]));
    }
    VARVE_DISCARD(&memory, &content->floors);
    VARVE_DISCARD(&memory, &content->next_handles);
    VARVE_DISCARD(&memory, &content->types);
    VARVE_DISCARD(&memory, &content->blocks);
    VARVE_DISCARD(&memory, &content->sparse);
    VARVE_DISCARD(&memory, &content->off);
    VARVE_DISCARD(&memory, &content->resources);
    VARVE_DISCARD(&memory, &content->dropped);
    VARVE_DISCARD(&memory, &content->handles);
    VARVE_DISCARD(&memory, &content->omissions);
    VARVE_DISCARD(&memory, &content->lent);
    varve_arena_discard(&memory, &content->arena);
    varve_release(&memory, content, 1, sizeof *content);
}

void varve_content_publish(varve_content *content) {
    varve_content_view *view = &content->view;
    view->handles = content->handles.items;
    view->stale_count = view->has_handles ? content->handles.count - view->entity_count : 0;
    view->type_count = content->types.count;
    view->types = content->types.items;
    view->block_count = content->blocks.count;
    view->blocks = content->blocks.items;
    view->resource_count = content->resources.count;
    view->resources = content->resources.items;
    view->dropped_count = content->dropped.count;
    view->dropped = content->dropped.items;
    view->sparse_count = content->sparse.count;
    view->sparse = content->sparse.items;
    view->off_count = content->off.count;
    view->off = content->off.items;
}

uint32_t varve_content_version(const varve_content *content) {
    for (size_t i = 0; i < content->types.count; i++) {
        if (content->types.items[i]->flags & VARVE_VERSION_2_FLAGS) {
            return 2;
        }
    }
    return 1;
}

varve_status varve_content_seal(varve_content *content, bool for_users) {
    assert(content->transfer && (!for_users || content->lent.count == 0));
    /* A load looks up the values of linked instances by entity. */
    for (size_t i = 0; i < content->sparse.count; i++) {
        for_users |= strcmp(content->sparse.items[i].column.type->name, VARVE_STUB_NAME) == 0;
    }
    varve_content_publish(content);
    if (for_users && !(content->entity_rows = varve_content_take(content, content->view.entity_count,
                                                                 sizeof *content->entity_rows))) {
        return varve_content_status(content);
    }
    for (uint32_t index = 0; for_users && index < content->blocks.count; index++) {
        const varve_content_block *block = &content->blocks.items[index];
        for (uint32_t row = 0; row < block->count; row++) {
            assert(block->entities[row] < content->view.entity_count);
            content->entity_rows[block->entities[row]] = (varve_content_row){index, row};
        }
    }
    content->transfer = NULL;
    content->memory.host = NULL;
    return VARVE_OK;
}

varve_status varve_content_finish(varve_content *content, varve_content_fault *fault) {
    varve_status status = varve_content_order(content);
    if (status != VARVE_OK) {
        return status;
    }
    status = varve_content_check(content, &content->transfer->memory, fault);
    return status == VARVE_OK ? varve_content_seal(content, true) : status;
}

varve_status varve_content_begin_transfer(const varve_content *content, varve_transfer *transfer,
                                          varve_limits limits, varve_progress progress) {
    varve_transfer_begin(transfer, NULL, limits, progress);
    return content ? varve_transfer_use_allocator(transfer, content->memory.allocator)
                   : VARVE_FAIL(&transfer->host, VARVE_ERR_ARGUMENT, "the content is NULL");
}

static uint32_t depth_of(const varve_field *field) {
    uint32_t depth = 0;
    for (size_t i = 0; i < field->field_count; i++) {
        const uint32_t below = depth_of(&field->fields[i]) + 1;
        depth = VARVE_MAX(depth, below);
    }
    return depth;
}

varve_status varve_content_check_limits(const varve_content *content, const varve_limits *limits,
                                        varve_host *host) {
    varve_status status = varve_check_entity_count(limits, host, content->view.entity_count);
    for (size_t i = 0; status == VARVE_OK && i < content->types.count; i++) {
        const varve_type *type = varve_content_type(content->types.items[i]);
        status = varve_check_depth(limits, host, type->desc.name, depth_of(&type->shape.whole));
    }
    return status;
}

/* ---- Reading ---- */

const varve_content_view *varve_content_inspect(const varve_content *content) {
    static const varve_content_view nothing;
    return content ? &content->view : &nothing;
}

const varve_content_block *varve_content_locate(const varve_content *content, size_t number, size_t *row) {
    if (!content || number >= content->view.entity_count) {
        return NULL;
    }
    if (row) {
        *row = content->entity_rows[number].row;
    }
    return &content->blocks.items[content->entity_rows[number].block];
}

static int compare_name_with_column(const void *name, const void *column) {
    return strcmp(name, ((const varve_content_column *)column)->type->name);
}

varve_content_column varve_content_get(const varve_content *content, size_t number,
                                       const char *component_name) {
    size_t row;
    const varve_content_block *block = varve_content_locate(content, number, &row);
    if (!block || !component_name) {
        return (varve_content_column){0};
    }
    const varve_content_column *column = bsearch(component_name, block->columns, block->column_count,
                                                 sizeof *column, compare_name_with_column);
    const varve_content_list *list =
        column ? NULL : varve_list_named(content->sparse.items, content->sparse.count, component_name);
    if (list && (row = varve_list_place(list, number)) != SIZE_MAX) {
        column = &list->column;
    }
    return column ? (varve_content_column){column->type, varve_column_value(column, row)}
                  : (varve_content_column){0};
}

static bool read_text(const varve_place *from, varve_kind kind, void *out, size_t size) {
    size_t length;
    const char *text = varve_place_text(from, &length);
    if (kind == VARVE_TEXT && length < size) {
        memcpy(out, text, length);
        memset((char *)out + length, 0, size - length);
        return true;
    }
    if (kind == VARVE_STRING && from->kind == VARVE_STRING && size == sizeof(varve_string)) {
        memcpy(out, &(varve_string){text, 0}, size);
        return true;
    }
    return false;
}

bool varve_content_field(const varve_component_desc *type, const void *value, const char *path,
                         varve_kind kind, void *out, size_t size) {
    if (!type || !value || !path || !out) {
        return false;
    }
    const varve_field whole = {.kind = VARVE_STRUCT,
                               .size = type->size,
                               .count = 1,
                               .fields = type->fields,
                               .field_count = type->field_count};
    varve_place from = {&whole, (char *)value, type->size, 1, VARVE_STRUCT};
    char steps[sizeof(varve_error){0}.message];
    const size_t length = strlen(path);
    if (length + 2 > sizeof steps) {
        return false;
    }
    steps[0] = '.';
    memcpy(steps + 1, path, length + 1);

    varve_error cause;
    bool is_length = false;
    if (!varve_place_follow(&from, steps, &is_length, &cause)) {
        return false;
    }
    uint64_t count = is_length ? varve_place_part_count(&from) : 0;
    if (is_length) {
        from = (varve_place){&whole, (char *)&count, sizeof count, 1, VARVE_U64};
    }
    if (!varve_place_is_leaf(&from)) {
        return false;
    }
    if (!varve_kind_is_scalar(from.kind)) {
        return read_text(&from, kind, out, size);
    }
    return kind >= VARVE_BOOL && kind <= VARVE_ENTITY && size == varve_kind_size(kind) &&
           varve_scalar_convert(&(varve_place){&whole, out, size, 1, kind}, &from, &cause);
}
