/* Writes a file in two passes over the body: one to measure it, since the header has its size, and one to
 * write it. Each piece is hashed as soon as it is full, while it is still in the cache. */
#include "serialize/binary/format.h"

#include "serialize/content/disk.h"
#include "serialize/content/expansion.h"
#include "storage/base/hash.h"
#include "storage/types/shape_check.h"

#include <assert.h>

enum {
    FILE_BUFFER_SIZE = VARVE_PIECES_PER_PROGRESS * VARVE_PIECE_SIZE
};

typedef struct writer {
    const varve_content *content;
    varve_transfer *transfer;
    varve_status status;
    const varve_span *next_lent;

    uint8_t *buffer; /* NULL while measuring */
    size_t used;
    uint64_t size; /* of the body so far */
    uint64_t body_size;
    uint64_t owned; /* what a reader claims for strings and lists; added up with `body_size` */
    uint8_t *hashes;
    varve_replacement *file; /* gets the buffer whenever it is full; NULL when writing to memory */
} writer;

/* ---- Bytes and numbers ---- */

static void end_piece(writer *out) {
    const uint64_t piece = (out->size - 1) / VARVE_PIECE_SIZE;
    const size_t length = (size_t)(out->size - piece * VARVE_PIECE_SIZE);
    varve_store_little(out->hashes + piece * sizeof(uint64_t),
                       varve_hash(out->buffer + out->used - length, length), 8);
    if (out->size < out->body_size && (piece + 1) % VARVE_PIECES_PER_PROGRESS != 0) {
        return;
    }
    if (out->file) {
        out->status = varve_replacement_write(out->file, out->buffer, out->used);
        out->used = 0;
    }
    varve_transfer_progress(out->transfer, "writing", out->size, out->body_size);
}

static void put(writer *out, const void *data, size_t size) {
    if (!out->buffer) {
        out->size += size;
        return;
    }
    assert(size <= out->body_size - out->size);
    for (const char *next = data; size > 0 && out->status == VARVE_OK;) {
        const size_t taken = VARVE_MIN(size, VARVE_PIECE_SIZE - (size_t)(out->size % VARVE_PIECE_SIZE));
        memcpy(out->buffer + out->used, next, taken);
        out->used += taken;
        out->size += taken;
        next += taken;
        size -= taken;
        if (out->size % VARVE_PIECE_SIZE == 0 || out->size == out->body_size) {
            end_piece(out);
        }
    }
}

static void put_number(writer *out, uint64_t value, size_t size) {
    uint8_t bytes[8];
    varve_store_little(bytes, value, size);
    put(out, bytes, size);
}

static void put_count(writer *out, size_t count) {
    if ((uint64_t)count > UINT32_MAX && out->status == VARVE_OK) {
        out->status = VARVE_FAIL(&out->transfer->host, VARVE_ERR_LIMIT,
                                 "a string or list of length %zu is past the format's limit of %" PRIu32,
                                 count, UINT32_MAX);
    }
    put_number(out, count, 4);
}

static void put_numbers(writer *out, const void *numbers, size_t count, size_t size) {
    if (varve_is_little_endian()) {
        put(out, numbers, count * size);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        put_number(out, varve_place_bits(&(varve_place){.data = (char *)numbers + i * size, .size = size}),
                   size);
    }
}

/* Returns its length. */
static size_t put_string(writer *out, const char *text) {
    const size_t length = text ? strlen(text) : 0;
    put_count(out, length);
    put(out, text, length);
    return length;
}

/* ---- Types ---- */

static void put_fields(writer *out, const varve_field *fields, size_t count) {
    put_count(out, count);
    for (size_t i = 0; i < count; i++) {
        const varve_field *field = &fields[i];
        const varve_kind kind = varve_field_content(field);
        put_string(out, field->name);
        put_count(out, field->count);
        put_number(out, (uint64_t)field->kind, 1);
        if (field->kind == VARVE_LIST) {
            put_number(out, (uint64_t)kind, 1);
        }
        if (kind == VARVE_TEXT || kind == VARVE_ENUM) {
            put_count(out, field->kind == VARVE_LIST ? field->item_size : field->size / field->count);
        }
        if (kind == VARVE_ENUM) {
            put_count(out, field->enumerator_count);
            for (size_t n = 0; n < field->enumerator_count; n++) {
                put_string(out, field->enumerators[n].name);
                put_number(out, (uint64_t)field->enumerators[n].value, 8);
            }
        } else if (kind == VARVE_STRUCT) {
            put_fields(out, field->fields, field->field_count);
        }
    }
}

static void put_type(writer *out, const varve_component_desc *type) {
    put_string(out, type->name);
    put_number(out, type->version, 4);
    put_number(out,
               (type->flags & VARVE_UNHASHED ? VARVE_TYPE_IS_UNHASHED : 0) |
                   (type->flags & VARVE_SPARSE ? VARVE_TYPE_IS_SPARSE : 0) |
                   (type->flags & VARVE_TOGGLE ? VARVE_TYPE_IS_TOGGLE : 0),
               4);
    put_fields(out, type->fields, type->field_count);
}

/* ---- Values ---- */

static void put_place(writer *out, const varve_place *place) {
    const size_t part_count = varve_place_part_count(place);
    if (varve_place_is_list(place)) {
        put_count(out, part_count);
        if (out->body_size == 0) {
            out->owned += (uint64_t)part_count * place->field->item_size + varve_list_walk_cost(place->field);
        }
    }
    if (varve_place_is_list(place) && varve_kind_is_scalar(place->field->item_kind)) {
        put_numbers(out, varve_place_list(place).items, part_count, place->field->item_size);
    } else if (varve_kind_is_scalar(place->kind)) {
        put_numbers(out, place->data, place->count, place->size);
    } else if (place->kind == VARVE_TEXT) {
        put(out, place->data, place->count * place->size);
    } else if (varve_place_is_leaf(place)) {
        const size_t length = put_string(out, varve_place_string(place).text);
        out->owned += length + (length > 0);
    } else {
        for (size_t i = 0; i < part_count; i++) {
            const varve_place part = varve_place_part(place, i);
            put_place(out, &part);
        }
    }
}

static void put_values(writer *out, const varve_content_column *column, size_t count) {
    const size_t size = count * column->type->size;
    if (column->values == &out->content->lent) {
        for (size_t done = 0; done < size; done += out->next_lent++->size) {
            put(out, out->next_lent->data, out->next_lent->size);
        }
    } else if (varve_is_stored_raw(column->type)) {
        put(out, column->values, size);
    } else {
        for (size_t row = 0; row < count; row++) {
            const varve_place value =
                varve_shape_place(&varve_content_type(column->type)->shape, column->values, row);
            put_place(out, &value);
        }
    }
}

static void put_column(writer *out, const varve_content_column *column, size_t rows) {
    writer measure = *out;
    measure.buffer = NULL;
    measure.size = 0;
    if (out->buffer) {
        put_values(&measure, column, rows);
    }
    put_number(out, varve_content_type(column->type)->id, 4);
    put_number(out, measure.size, 8);
    put_values(out, column, rows);
}

static void put_columns(writer *out, const varve_content_column *columns, size_t count, size_t rows) {
    put_count(out, count);
    for (size_t i = 0; i < count; i++) {
        put_column(out, &columns[i], rows);
    }
}

/* ---- The body ---- */

static void put_handles(writer *out) {
    const varve_content *content = out->content;
    put_count(out, content->view.stale_count);
    put_numbers(out, content->handles.items, content->handles.count, sizeof(varve_entity));
    put_count(out, content->floors.count);
    for (size_t i = 0; i < content->floors.count; i++) {
        put_number(out, content->floors.items[i].page, 4);
        put_number(out, content->floors.items[i].generation, 8);
    }
    put_count(out, content->next_handles.count);
    put_numbers(out, content->next_handles.items, content->next_handles.count, sizeof(varve_entity));
}

static void put_entities(writer *out, const uint32_t *numbers, size_t count) {
    put_count(out, count);
    put_numbers(out, numbers, count, sizeof *numbers);
}

static void put_lists(writer *out) {
    const varve_content_view *view = &out->content->view;
    put_count(out, view->sparse_count);
    for (size_t i = 0; i < view->sparse_count; i++) {
        put_entities(out, view->sparse[i].entities, view->sparse[i].count);
        put_column(out, &view->sparse[i].column, view->sparse[i].count);
    }
    put_count(out, view->off_count);
    for (size_t i = 0; i < view->off_count; i++) {
        put_entities(out, view->off[i].entities, view->off[i].count);
        put_number(out, varve_content_type(view->off[i].column.type)->id, 4);
    }
}

static void put_body(writer *out) {
    const varve_content_view *view = &out->content->view;
    out->next_lent = out->content->lent.items;
    out->size = 0;
    put_number(
        out,
        (view->parents ? VARVE_BODY_HAS_PARENTS : 0U) | (view->has_handles ? VARVE_BODY_HAS_HANDLES : 0U), 4);
    put_count(out, view->dropped_count);
    for (size_t i = 0; i < view->dropped_count; i++) {
        put_string(out, view->dropped[i]);
    }
    put_count(out, view->type_count);
    for (size_t i = 0; i < view->type_count; i++) {
        put_type(out, view->types[i]);
    }
    put_count(out, view->entity_count);
    if (view->parents) {
        put_numbers(out, view->parents, view->entity_count, sizeof *view->parents);
    }
    if (view->has_handles) {
        put_handles(out);
    }
    put_count(out, view->block_count);
    for (size_t i = 0; i < view->block_count; i++) {
        const varve_content_block *block = &view->blocks[i];
        put_entities(out, block->entities, block->count);
        put_columns(out, block->columns, block->column_count, block->count);
    }
    put_columns(out, view->resources, view->resource_count, 1);
    if (varve_content_version(out->content) >= 2) {
        put_lists(out);
    }
}

static varve_status measure_body(writer *out) {
    out->status = varve_content_refuse_omissions(out->content, &out->transfer->host);
    put_body(out);
    out->body_size = out->size;
    const uint64_t file_size = varve_file_size(out->body_size);
    const varve_status status =
        out->status == VARVE_OK ? varve_transfer_check_size(out->transfer, file_size) : out->status;
    return status == VARVE_OK ? varve_expansion_check(out->content, out->transfer, file_size, out->owned)
                              : status;
}

varve_status varve_binary_write_memory(const varve_content *content, varve_transfer *transfer, void *user) {
    varve_bytes *bytes = user;
    writer out = {.content = content, .transfer = transfer};
    varve_status status =
        bytes ? measure_body(&out) : VARVE_FAIL(&transfer->host, VARVE_ERR_ARGUMENT, "`bytes` is NULL");
    const size_t size = (size_t)varve_file_size(out.body_size);
    if (status != VARVE_OK || (status = varve_bytes_reserve(transfer, bytes, size)) != VARVE_OK) {
        return status;
    }
    varve_write_header(bytes->data, varve_content_version(content), out.body_size);
    out.buffer = (uint8_t *)bytes->data + VARVE_HEADER_SIZE;
    out.hashes = out.buffer + out.body_size;
    put_body(&out);
    assert(out.size == out.body_size);
    bytes->size = size;
    return VARVE_OK;
}

static varve_status write_file(writer *out, size_t hash_bytes) {
    uint8_t header[VARVE_HEADER_SIZE];
    varve_write_header(header, varve_content_version(out->content), out->body_size);
    out->status = varve_replacement_write(out->file, header, sizeof header);
    put_body(out);
    return out->status == VARVE_OK ? varve_replacement_write(out->file, out->hashes, hash_bytes)
                                   : out->status;
}

varve_status varve_binary_write_file(const varve_content *content, varve_transfer *transfer, void *path) {
    varve_replacement file;
    writer out = {.content = content, .transfer = transfer, .file = &file};
    varve_status status = measure_body(&out);
    if (status != VARVE_OK) {
        return status;
    }
    const size_t buffer_size = (size_t)VARVE_MIN(out.body_size, FILE_BUFFER_SIZE);
    const size_t hash_bytes = (size_t)varve_piece_count(out.body_size) * sizeof(uint64_t);
    if (!(out.buffer = varve_allocate(&transfer->memory, buffer_size + hash_bytes, 1, "writing a file"))) {
        return VARVE_ERR_MEMORY;
    }
    out.hashes = out.buffer + buffer_size;
    if ((status = varve_replacement_begin(&file, transfer, path)) == VARVE_OK) {
        status = varve_replacement_end(&file, write_file(&out, hash_bytes));
    }
    varve_release(&transfer->memory, out.buffer, buffer_size + hash_bytes, 1);
    return status;
}
