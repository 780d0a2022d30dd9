/* The terms that can outgrow a file are exact: values, components per entity, lists and index pages. The rest
 * is bookkeeping, which is rounded up here, and is far less than its own bytes in the file allow. */
#include "serialize/content/expansion.h"

#include "serialize/content/library_types.h"
#include "serialize/content/slots.h"

enum {
    ENTITY_COST = 36, /* its number, parent, handle and row, and JSON's record of it */
    NAME_COST = 2,    /* per byte: a reader copies a name twice */
    TYPE_COST = 1024,
    EMPTY_SPARSE_PAGE_COST = 32, /* a pointer, and the dirty bits of its words */
    FIELDS_COST = 8 /* per byte of a type's fields: their copies, and the plans to convert them */
};

uint64_t varve_list_walk_cost(const varve_field *list) {
    uint64_t cost = 4;
    for (size_t i = 0; i < list->field_count; i++) {
        cost += varve_list_walk_cost(&list->fields[i]);
    }
    return cost;
}

uint64_t varve_sparse_set_cost(size_t count, uint32_t page_count, bool is_switch) {
    const uint64_t page = sizeof(varve_sparse_page) + (is_switch ? 0 : VARVE_PAGE_SLOTS * sizeof(uint32_t));
    const uint64_t entry = is_switch ? 0 : sizeof(varve_entity) + sizeof(varve_row_ticks);
    return count * entry + VARVE_MIN(count, page_count) * page +
           (uint64_t)page_count * EMPTY_SPARSE_PAGE_COST;
}

uint32_t varve_content_page_count(const varve_content *content, bool keeps_handles) {
    const size_t highest = keeps_handles ? varve_content_highest_slot(content) : content->view.entity_count;
    return (uint32_t)(highest >> VARVE_PAGE_SLOT_BITS) + 1;
}

typedef struct tally {
    uint64_t values;     /* their bytes, without strings and lists */
    uint64_t components; /* a step for each component of each entity */
    uint64_t tags;       /* those of them that have no bytes */
    uint64_t tables;
    uint64_t types;
    uint64_t sets;
} tally;

static void count_column(const varve_content_column *column, size_t count, void *user) {
    tally *sum = user;
    sum->values += (uint64_t)count * column->type->size;
    sum->components += count;
    sum->tags += column->type->size == 0 ? count : 0;
}

static uint64_t count_sets(const varve_content *content) {
    const varve_content_view *view = &content->view;
    if (view->sparse_count + view->off_count == 0) {
        return 0;
    }
    const uint32_t page_count = varve_content_page_count(content, view->has_handles);
    uint64_t cost = 0;
    for (size_t i = 0; i < view->sparse_count; i++) {
        cost += varve_sparse_set_cost(view->sparse[i].count, page_count, false);
    }
    for (size_t i = 0; i < view->off_count; i++) {
        cost += varve_sparse_set_cost(view->off[i].count, page_count, true);
    }
    return cost;
}

static tally count_content(const varve_content *content) {
    const varve_content_view *view = &content->view;
    tally sum = {.tables = varve_table_cost(view->resource_count), .sets = count_sets(content)};
    varve_content_each_column(content, count_column, &sum);
    for (size_t i = 0; i < view->block_count; i++) {
        sum.tables += varve_table_cost(view->blocks[i].column_count);
    }
    for (size_t i = 0; i < view->type_count; i++) {
        const varve_type *type = varve_content_type(view->types[i]);
        const varve_field *events = varve_queued_field(type);
        sum.types += TYPE_COST + NAME_COST * (uint64_t)strlen(type->desc.name) +
                     FIELDS_COST * (uint64_t)type->shape.copy_bytes + type->desc.size +
                     (events ? events->item_size : 0);
    }
    for (size_t i = 0; i < view->dropped_count; i++) {
        sum.types += NAME_COST * (strlen(view->dropped[i]) + 1);
    }
    return sum;
}

varve_status varve_expansion_check(const varve_content *content, varve_transfer *transfer, uint64_t file_size,
                                   uint64_t owned) {
    assert(file_size > 0);
    const uint64_t entity_count = content->view.entity_count;
    const tally sum = count_content(content);
    uint64_t slots;
    if (!varve_slots_cost(content, &transfer->memory, &slots)) {
        return VARVE_ERR_MEMORY;
    }
    /* Converting values never claims more than reading them did. */
    const uint64_t reading = sum.types + entity_count * ENTITY_COST + sum.components + owned;
    const uint64_t loading = slots + entity_count * VARVE_ROW_COST + sum.tags + sum.sets;
    const uint64_t cost = sum.tables + sum.values + VARVE_MAX(reading, loading);
    if (cost <= varve_allowance_for(&transfer->limits, file_size).left) {
        return VARVE_OK;
    }
    const uint64_t values = sum.values + owned;
    const char *cause = sum.sets > VARVE_MAX(slots, VARVE_MAX(values, sum.tags))
                            ? "its sparse components are thinly scattered"
                        : slots > VARVE_MAX(values, sum.tags) ? "its handles are thinly scattered"
                        : sum.tags > values                   ? "its entities have very many tags"
                                                              : "its values are far larger in memory";
    return VARVE_FAIL(&transfer->host, VARVE_ERR_LIMIT,
                      "the file would not load under the limit (max_expansion) of %" PRIu32
                      ": %s; save and load it with a limit of %" PRIu64,
                      transfer->limits.max_expansion, cause,
                      (cost - VARVE_FREE_EXPANSION + file_size - 1) / file_size);
}
