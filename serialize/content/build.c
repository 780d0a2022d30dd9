/* Adding to content. Nothing here looks at order or at other parts: validate.c does, at the end. */
#include "serialize/content/content.h"

#include "serialize/content/unknown.h"
#include "storage/base/prefix.h"
#include "storage/types/shape_check.h"

#include <assert.h>

static varve_status claim(varve_content *content, uint64_t count, uint64_t size, const char *purpose) {
    return varve_allowance_claim(&content->allowance, content->memory.host, count, size, purpose);
}

void *varve_content_take(varve_content *content, size_t count, size_t size) {
    const varve_workspace space = varve_content_workspace(content);
    return varve_workspace_take(&space, count, size, size == 1 ? 1 : sizeof(uint64_t));
}

char *varve_content_take_text(varve_content *content, const char *text, size_t length) {
    char *copy = varve_content_take(content, length + 1, 1);
    if (copy) {
        memcpy(copy, text, length);
        copy[length] = 0;
    }
    return copy;
}

/* ---- Types ---- */

static varve_status check_name(varve_content *content, const char *name) {
    if (!name || !*name) {
        return VARVE_FAIL(content->memory.host, VARVE_ERR_FORMAT, "a component has no name");
    }
    if (strlen(varve_true_name(name)) > VARVE_MAX_SAVED_NAME || strlen(name) >= VARVE_STAND_IN_NAME_SIZE) {
        return VARVE_FAIL(content->memory.host, VARVE_ERR_LIMIT,
                          "the name of component '%.40s...' is past the limit of %u bytes", name,
                          VARVE_MAX_SAVED_NAME);
    }
    return VARVE_OK;
}

typedef struct layout {
    varve_workspace space;
    const char *name;
    const varve_limits *limits;
} layout;

/* Copies the fields that are saved, giving them offsets and sizes with no padding. Whatever else is wrong
 * with them is left for varve_type_create to find. */
static varve_status lay_out(const layout *type, const varve_field **fields, size_t *count, uint32_t depth,
                            size_t *size) {
    varve_host *host = type->space.memory->host;
    if (varve_check_depth(type->limits, host, type->name, depth) != VARVE_OK) {
        return VARVE_ERR_LIMIT;
    }
    varve_field *copies = varve_workspace_take(&type->space, *count, sizeof *copies, VARVE_PLAIN_ALIGN);
    if (!copies) {
        return varve_workspace_status(&type->space);
    }
    *size = 0;
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        if (!varve_field_is_saved(&(*fields)[i])) {
            continue;
        }
        varve_field *field = memcpy(&copies[kept++], &(*fields)[i], sizeof *field);
        field->count = VARVE_MAX(field->count, 1);
        const varve_kind kind = varve_field_content(field);
        size_t element = varve_kind_size(kind);
        if (kind == VARVE_TEXT || kind == VARVE_ENUM) {
            element = field->kind == VARVE_LIST ? field->item_size : field->size / field->count;
        } else if (kind == VARVE_STRUCT && field->field_count > 0) {
            const varve_status status =
                lay_out(type, &field->fields, &field->field_count, depth + 1, &element);
            if (status != VARVE_OK) {
                return status;
            }
        }
        if (field->kind == VARVE_LIST) {
            field->item_size = element;
            element = sizeof(varve_list);
        }
        if (element > (VARVE_MAX_COMPONENT_SIZE - *size) / field->count) {
            return VARVE_FAIL(host, VARVE_ERR_LIMIT, "component '%s' is past the limit of %u bytes",
                              type->name, VARVE_MAX_COMPONENT_SIZE);
        }
        /* Only the layout is saved, and what JSON needs to spell bit flags. */
        *field = (varve_field){.name = field->name,
                               .kind = field->kind,
                               .count = field->count,
                               .item_kind = field->item_kind,
                               .item_size = field->item_size,
                               .fields = field->fields,
                               .field_count = field->field_count,
                               .enumerators = field->enumerators,
                               .enumerator_count = field->enumerator_count,
                               .bit_flags = field->bit_flags};
        field->offset = *size;
        field->size = element * field->count;
        *size += field->size;
    }
    *fields = copies;
    *count = kept;
    return VARVE_OK;
}

static varve_status create_type(varve_content *content, varve_component_desc *desc, varve_arena *scratch,
                                varve_type **type) {
    const layout plan = {
        {&content->memory, scratch, &content->allowance}, desc->name, &content->transfer->limits};
    varve_status status =
        desc->field_count > 0 ? lay_out(&plan, &desc->fields, &desc->field_count, 1, &desc->size) : VARVE_OK;
    if (status != VARVE_OK ||
        (status = claim(content, 1, sizeof **type + desc->size, "a component type")) != VARVE_OK) {
        return status;
    }
    status = varve_type_create(&content->memory, desc, (uint32_t)content->types.count, type);
    if (status == VARVE_ERR_ARGUMENT) {
        static const char verb[] = "cannot register ";
        const char *cause = content->memory.host->error.message;
        return VARVE_FAIL(content->memory.host, VARVE_ERR_FORMAT, "%s",
                          varve_has_prefix(cause, verb) ? cause + sizeof verb - 1 : cause);
    }
    return status;
}

varve_status varve_content_add_type(varve_content *content, const varve_component_desc *desc,
                                    const varve_component_desc **added) {
    varve_status status = check_name(content, desc->name);
    if (status != VARVE_OK) {
        return status;
    }
    if ((desc->flags & VARVE_SPARSE) && varve_has_prefix(desc->name, VARVE_SWITCH_PREFIX)) {
        return VARVE_FAIL(
            content->memory.host, VARVE_ERR_FORMAT,
            "'%.60s' is a switch, which a file does not hold as a component: list '%.60s' as off", desc->name,
            desc->name + sizeof VARVE_SWITCH_PREFIX - 1);
    }
    if (!VARVE_RESERVE(&content->memory, &content->types, content->types.count + 1, "content")) {
        return VARVE_ERR_MEMORY;
    }
    varve_component_desc portable = {.name = desc->name,
                                     .flags = desc->flags & VARVE_SAVED_FLAGS,
                                     .fields = desc->fields,
                                     .field_count = desc->field_count,
                                     .version = desc->version};
    varve_arena scratch = {0};
    varve_type *type;
    status = create_type(content, &portable, &scratch, &type);
    varve_arena_discard(&content->memory, &scratch);
    if (status == VARVE_OK) {
        *added = &type->desc;
        VARVE_APPEND(&content->types, *added);
    }
    return status;
}

varve_status varve_content_add_dropped(varve_content *content, const char *name) {
    const varve_status status = check_name(content, name);
    if (status != VARVE_OK) {
        return status;
    }
    const char *copy = varve_content_take_text(content, name, strlen(name));
    if (!copy || !VARVE_RESERVE(&content->memory, &content->dropped, content->dropped.count + 1, "content")) {
        return varve_content_status(content);
    }
    VARVE_APPEND(&content->dropped, copy);
    return VARVE_OK;
}

/* ---- Entities ---- */

varve_status varve_content_set_entities(varve_content *content, size_t count, int32_t **parents,
                                        varve_entity **handles) {
    assert(content->transfer && content->view.entity_count == 0 && content->handles.count == 0);
    varve_status status = varve_check_entity_count(&content->transfer->limits, content->memory.host, count);
    if (status != VARVE_OK ||
        (status = claim(content, count, sizeof(varve_entity), "entities")) != VARVE_OK) {
        return status;
    }
    content->view.entity_count = count;
    if (parents) {
        if (!(*parents = varve_content_take(content, count, sizeof **parents))) {
            return varve_content_status(content);
        }
        content->view.parents = memset(*parents, 0xff, count * sizeof **parents);
    }
    if (handles) {
        if (!VARVE_RESERVE(&content->memory, &content->handles, VARVE_MAX(count, 1), "content")) {
            return VARVE_ERR_MEMORY;
        }
        content->view.has_handles = true;
        content->handles.count = count;
        *handles = content->handles.items;
    }
    return VARVE_OK;
}

varve_status varve_content_refer_to_stale(varve_content *content, varve_entity handle,
                                          varve_entity *reference) {
    if (!content->view.has_handles) {
        return VARVE_FAIL(content->memory.host, VARVE_ERR_FORMAT,
                          "content without handles cannot refer to a stale one");
    }
    if (!VARVE_PUSH(&content->memory, &content->handles, "content", handle)) {
        return VARVE_ERR_MEMORY;
    }
    *reference = content->handles.count;
    return VARVE_OK;
}

/* ---- Values ---- */

static bool give_values(varve_content *content, varve_content_column *column, size_t count) {
    void *values = column->values ? NULL : varve_content_take(content, count, column->type->size);
    if (values) {
        column->values = memset(values, 0, count * column->type->size);
    }
    return column->values;
}

varve_status varve_content_add_block(varve_content *content, varve_content_column *columns,
                                     size_t column_count, size_t count, uint32_t **entities) {
    /* A tag takes no memory, but whatever uses the content visits it once for each entity. */
    const varve_status status = claim(content, count, column_count, "the components of entities");
    if (status != VARVE_OK) {
        return status;
    }
    varve_content_column *copies = varve_content_take(content, column_count, sizeof *copies);
    bool ok = copies && (*entities = varve_content_take(content, count, sizeof **entities)) &&
              VARVE_RESERVE(&content->memory, &content->blocks, content->blocks.count + 1, "content");
    for (size_t i = 0; ok && i < column_count; i++) {
        ok = give_values(content, &columns[i], count);
        copies[i] = columns[i];
    }
    if (!ok) {
        return varve_content_status(content);
    }
    VARVE_APPEND(&content->blocks, (varve_content_block){count, *entities, column_count, copies});
    return VARVE_OK;
}

varve_status varve_content_add_sparse(varve_content *content, varve_content_column *column, size_t count,
                                      uint32_t **entities) {
    if (!give_values(content, column, count) ||
        !(*entities = varve_content_take(content, count, sizeof **entities)) ||
        !VARVE_RESERVE(&content->memory, &content->sparse, content->sparse.count + 1, "content")) {
        return varve_content_status(content);
    }
    VARVE_APPEND(&content->sparse, (varve_content_list){count, *entities, *column});
    return VARVE_OK;
}

varve_status varve_content_add_off(varve_content *content, const varve_component_desc *type, size_t count,
                                   uint32_t **entities) {
    if (!(*entities = varve_content_take(content, count, sizeof **entities)) ||
        !VARVE_RESERVE(&content->memory, &content->off, content->off.count + 1, "content")) {
        return varve_content_status(content);
    }
    VARVE_APPEND(&content->off, (varve_content_list){count, *entities, {type, NULL}});
    return VARVE_OK;
}

varve_status varve_content_add_resource(varve_content *content, varve_content_column *resource) {
    if (!give_values(content, resource, 1) ||
        !VARVE_RESERVE(&content->memory, &content->resources, content->resources.count + 1, "content")) {
        return varve_content_status(content);
    }
    VARVE_APPEND(&content->resources, *resource);
    return VARVE_OK;
}
