/* The revision of a file that is no level. It need not be checked: being one line that every edit changes, it
 * makes git stop at a conflict where it would otherwise mix two files whose entities it cannot tell apart. */
#include "serialize/json/writer.h"
#include "storage/base/hash.h"

/* Bytes go through a buffer, so the hash does not depend on how they are cut into pieces. */
typedef struct digest {
    uint64_t hash;
    size_t used;
    char piece[1024];
} digest;

static uint64_t hash_of(const digest *sum) {
    return varve_hash_pair(sum->hash, varve_hash(sum->piece, sum->used));
}

static void add_bytes(const void *bytes, size_t size, void *user) {
    digest *sum = user;
    for (size_t done = 0, step; done < size; done += step) {
        step = VARVE_MIN(size - done, sizeof sum->piece - sum->used);
        memcpy(sum->piece + sum->used, (const char *)bytes + done, step);
        if ((sum->used += step) == sizeof sum->piece) {
            sum->hash = hash_of(sum);
            sum->used = 0;
        }
    }
}

static void add_numbers(digest *sum, const void *numbers, size_t count, varve_kind kind) {
    static const varve_field nameless = {0};
    const size_t size = kind == VARVE_U32 ? sizeof(uint32_t) : sizeof(uint64_t);
    if (numbers && count > 0) {
        varve_places_encode(&(varve_place){&nameless, (char *)numbers, size, 1, kind}, count, add_bytes, sum);
    }
}

static void add_number(digest *sum, uint64_t number) {
    add_numbers(sum, &number, 1, VARVE_U64);
}

static void add_column(const varve_content_column *column, size_t count, void *sum) {
    const varve_type *type = varve_content_type(column->type);
    add_number(sum, type->name_hash + type->desc.version + count);
    if (type->desc.size > 0) {
        varve_shape_encode(&type->shape, column->values, count, add_bytes, sum);
    }
}

static void add_lists(digest *sum, const varve_content_list *lists, size_t count) {
    for (const varve_content_list *list = lists; count > 0; list++, count--) {
        add_number(sum, varve_content_type(list->column.type)->name_hash);
        add_numbers(sum, list->entities, list->count, VARVE_U32);
    }
}

static uint64_t signature_of(const varve_content_block *block) {
    uint64_t signature = 0;
    for (size_t i = 0; i < block->column_count; i++) {
        signature += varve_content_type(block->columns[i].type)->name_hash;
    }
    return signature;
}

uint32_t varve_json_revision_of(const varve_content *content) {
    const varve_content_view *view = &content->view;
    digest sum = {0};
    varve_content_each_column(content, add_column, &sum);
    for (size_t i = 0; i < view->block_count; i++) {
        add_number(&sum, signature_of(&view->blocks[i]));
        add_numbers(&sum, view->blocks[i].entities, view->blocks[i].count, VARVE_U32);
    }
    add_lists(&sum, view->sparse, view->sparse_count);
    add_lists(&sum, view->off, view->off_count);
    add_numbers(&sum, view->parents, view->entity_count, VARVE_U32);
    add_numbers(&sum, content->handles.items, content->handles.count, VARVE_U64);
    add_numbers(&sum, content->next_handles.items, content->next_handles.count, VARVE_U64);
    for (size_t i = 0; i < content->floors.count; i++) {
        add_number(&sum, content->floors.items[i].generation << 20 ^ content->floors.items[i].page);
    }
    return varve_json_revision_from(hash_of(&sum));
}
