/* Reads a file's body into content. The reader checks only lengths. Consistency between the lists is left to
 * content validation, and the reader remembers each item's position so that it can say where a fault is. */
#include "serialize/binary/decoder.h"

#include <assert.h>

enum {
    LEAST_NAME_SIZE = 5,
    LEAST_TYPE_SIZE = 17,
    LEAST_BLOCK_SIZE = 12,
    LEAST_COLUMN_SIZE = 12,
    LEAST_SPARSE_SIZE = 16,
    LEAST_OFF_SIZE = 8,
    FLOOR_SIZE = 12,
    PROGRESS_STEP = VARVE_PIECES_PER_PROGRESS * VARVE_PIECE_SIZE
};

/* The file positions of one list's items: evenly spaced, or given by `offsets`. */
typedef struct positions {
    size_t first;
    size_t stride;
    size_t *offsets;
} positions;

typedef struct reader {
    varve_decoder in;
    varve_content *content;
    bool borrows;
    varve_arena arena;
    positions parts[VARVE_PART_COUNT];
    size_t entity_count_at;
} reader;

static bool is_good(const reader *read) {
    return varve_decoder_is_good(&read->in);
}

/* Reads the count of a list whose items differ in size. */
static size_t begin_list(reader *read, enum varve_content_part part, size_t least_size, const char *things) {
    const size_t count = varve_decoder_count(&read->in, least_size, things);
    if (is_good(read)) {
        read->parts[part].offsets = varve_decoder_accept_block(
            &read->in, varve_arena_array(&read->content->memory, &read->arena, count, sizeof(size_t),
                                         sizeof(size_t), "reading a file"));
    }
    return count;
}

/* Returns whether to read the item at this index of such a list, and if so records its position. */
static bool begin_item(reader *read, enum varve_content_part part, size_t index, size_t count) {
    if (!is_good(read) || index == count) {
        return false;
    }
    assert(index < count && read->parts[part].offsets);
    read->parts[part].offsets[index] = read->in.at;
    varve_arena_reset(&read->in.scratch);
    return true;
}

static void read_number_array(reader *read, enum varve_content_part part, void *numbers, size_t count,
                              size_t size) {
    read->parts[part] = (positions){read->in.at, size, NULL};
    varve_decoder_numbers(&read->in, numbers, count, size);
}

#define RESERVE(read, vector, total)                                                                     \
    (is_good(read) &&                                                                                    \
     varve_decoder_accept(&(read)->in, VARVE_RESERVE(&(read)->content->memory, vector, total, "content") \
                                           ? VARVE_OK                                                    \
                                           : VARVE_ERR_MEMORY))

/* ---- The lists, in the file's order ---- */

static void read_names(reader *read) {
    varve_decoder *in = &read->in;
    size_t count = begin_list(read, VARVE_PART_DROPPED, LEAST_NAME_SIZE, "dropped components");
    for (size_t i = 0; begin_item(read, VARVE_PART_DROPPED, i, count); i++) {
        const char *name = varve_decoder_name(in);
        varve_decoder_accept(in, is_good(read) ? varve_content_add_dropped(read->content, name) : VARVE_OK);
    }
    uint64_t needed = 0;
    count = begin_list(read, VARVE_PART_TYPE, LEAST_TYPE_SIZE, "types");
    for (size_t i = 0; begin_item(read, VARVE_PART_TYPE, i, count); i++) {
        varve_read_type(in, &needed);
    }
}

static void read_handles(reader *read) {
    varve_decoder *in = &read->in;
    varve_content *content = read->content;
    size_t count =
        content->view.entity_count + varve_decoder_count(in, sizeof(varve_entity), "stale handles");
    if (RESERVE(read, &content->handles, count)) {
        read_number_array(read, VARVE_PART_HANDLE, content->handles.items, content->handles.count = count,
                          sizeof(varve_entity));
    }
    count = varve_decoder_count(in, FLOOR_SIZE, "floors");
    read->parts[VARVE_PART_FLOOR] = (positions){in->at, FLOOR_SIZE, NULL};
    while (content->floors.count < count && RESERVE(read, &content->floors, count)) {
        varve_floor *floor = &content->floors.items[content->floors.count++];
        floor->page = (uint32_t)varve_decoder_number(in, 4);
        floor->generation = varve_decoder_number(in, 8);
    }
    count = varve_decoder_count(in, sizeof(varve_entity), "handles to come");
    if (RESERVE(read, &content->next_handles, count)) {
        read_number_array(read, VARVE_PART_NEXT_HANDLE, content->next_handles.items,
                          content->next_handles.count = count, sizeof(varve_entity));
    }
}

static void read_entities(reader *read, bool has_parents, bool has_handles) {
    varve_decoder *in = &read->in;
    int32_t *parents = NULL;
    varve_entity *handles = NULL;
    read->entity_count_at = in->at;
    const size_t count =
        varve_decoder_count(in, 4U + (has_parents ? 4U : 0U) + (has_handles ? 8U : 0U), "entities");
    if (!is_good(read) || !varve_decoder_accept(in, varve_content_set_entities(
                                                        read->content, count, has_parents ? &parents : NULL,
                                                        has_handles ? &handles : NULL))) {
        return;
    }
    if (has_parents) {
        read_number_array(read, VARVE_PART_PARENT, parents, count, sizeof *parents);
    }
    if (has_handles) {
        read_handles(read);
    }
}

/* Steps over a list of entity numbers and returns its count. `numbers` is left at the first, to read them
 * once there is a place for them. */
static size_t skip_numbers(varve_decoder *in, const char *things, varve_decoder *numbers) {
    const size_t count = varve_decoder_count(in, sizeof(uint32_t), things);
    *numbers = *in;
    varve_decoder_bytes(in, count * sizeof(uint32_t));
    return count;
}

static void read_block(reader *read) {
    varve_decoder *in = &read->in;
    const size_t start = in->at;
    varve_decoder numbers;
    const size_t rows = skip_numbers(in, "rows", &numbers);
    if (rows == 0) {
        varve_decoder_refuse(in, "a block has no rows");
    }
    const size_t count = varve_decoder_count(in, LEAST_COLUMN_SIZE, "columns");
    if (count > VARVE_MAX_COMPONENTS_PER_ENTITY) {
        varve_decoder_refuse(in, "a block has %zu columns, and no entity may have more than %u", count,
                             VARVE_MAX_COMPONENTS_PER_ENTITY);
    }
    varve_content_column *columns = varve_decoder_scratch(in, count, sizeof *columns);
    for (size_t i = 0; is_good(read) && i < count; i++) {
        columns[i] = varve_read_column(in, rows, read->borrows);
    }
    uint32_t *entities;
    in->mark = start;
    if (is_good(read) &&
        varve_decoder_accept(in, varve_content_add_block(read->content, columns, count, rows, &entities))) {
        varve_decoder_numbers(&numbers, entities, rows, sizeof *entities);
    }
}

static void read_values(reader *read) {
    varve_decoder *in = &read->in;
    size_t count = begin_list(read, VARVE_PART_BLOCK, LEAST_BLOCK_SIZE, "blocks");
    for (size_t i = 0; begin_item(read, VARVE_PART_BLOCK, i, count); i++) {
        const size_t before = in->at;
        read_block(read);
        if (in->at / PROGRESS_STEP > before / PROGRESS_STEP) {
            varve_transfer_progress(read->content->transfer, "decoding", in->at, in->end);
        }
    }
    count = begin_list(read, VARVE_PART_RESOURCE, LEAST_COLUMN_SIZE, "resources");
    for (size_t i = 0; begin_item(read, VARVE_PART_RESOURCE, i, count); i++) {
        varve_content_column resource = varve_read_column(in, 1, read->borrows);
        varve_decoder_accept(in,
                             is_good(read) ? varve_content_add_resource(read->content, &resource) : VARVE_OK);
    }
}

static void read_list(reader *read, enum varve_content_part part) {
    varve_decoder *in = &read->in;
    const size_t start = in->at;
    varve_decoder numbers;
    const size_t count = skip_numbers(in, "entities", &numbers);
    varve_content_column column =
        part == VARVE_PART_SPARSE_LIST
            ? varve_read_column(in, count, read->borrows)
            : (varve_content_column){varve_read_type_index(in, "an off list"), NULL};
    if (!is_good(read)) {
        return;
    }
    uint32_t *entities;
    in->mark = start;
    if (varve_decoder_accept(in, part == VARVE_PART_SPARSE_LIST
                                     ? varve_content_add_sparse(read->content, &column, count, &entities)
                                     : varve_content_add_off(read->content, column.type, count, &entities))) {
        varve_decoder_numbers(&numbers, entities, count, sizeof *entities);
    }
}

static void read_lists(reader *read) {
    size_t count = begin_list(read, VARVE_PART_SPARSE_LIST, LEAST_SPARSE_SIZE, "sparse lists");
    for (size_t i = 0; begin_item(read, VARVE_PART_SPARSE_LIST, i, count); i++) {
        read_list(read, VARVE_PART_SPARSE_LIST);
    }
    count = begin_list(read, VARVE_PART_OFF_LIST, LEAST_OFF_SIZE, "off lists");
    for (size_t i = 0; begin_item(read, VARVE_PART_OFF_LIST, i, count); i++) {
        read_list(read, VARVE_PART_OFF_LIST);
    }
}

static void read_body(reader *read) {
    varve_decoder *in = &read->in;
    const uint64_t flags = varve_decoder_number(in, 4);
    if (flags & ~(uint64_t)(VARVE_BODY_HAS_PARENTS | VARVE_BODY_HAS_HANDLES)) {
        varve_decoder_refuse(in, "the body has flags 0x%" PRIx64 ", which this format has not", flags);
    }
    read_names(read);
    /* Otherwise equal content could have two encodings. */
    if (is_good(read) && in->version > varve_content_version(read->content)) {
        in->mark = VARVE_HEADER_VERSION_AT;
        varve_decoder_refuse(in, "it says version %" PRIu32 ", but has no sparse or toggled component",
                             in->version);
    }
    read_entities(read, flags & VARVE_BODY_HAS_PARENTS, flags & VARVE_BODY_HAS_HANDLES);
    read_values(read);
    if (in->version >= 2) {
        read_lists(read);
    }
    if (in->at < in->end) {
        in->mark = in->at;
        varve_decoder_refuse(in, "the body goes on for %zu bytes after its last %s", in->end - in->at,
                             in->version >= 2 ? "list" : "resource");
    }
}

/* ---- Validating ---- */

/* The file position of the entity's number in its block, or of the entity count if it is in no block. */
static size_t position_of_entity(const reader *read, size_t number) {
    for (size_t i = 0; i < read->content->blocks.count; i++) {
        const varve_content_block *block = &read->content->blocks.items[i];
        for (size_t row = 0; row < block->count; row++) {
            if (block->entities[row] == number) {
                return read->parts[VARVE_PART_BLOCK].offsets[i] + (row + 1) * sizeof(uint32_t);
            }
        }
    }
    return read->entity_count_at;
}

static void validate(reader *read) {
    varve_content *content = read->content;
    varve_content_fault fault;
    varve_content_publish(content);
    const varve_status status = varve_content_check(content, &content->transfer->memory, &fault);
    const positions *list = &read->parts[fault.part];
    read->in.mark = fault.part == VARVE_PART_NONE     ? read->in.end
                    : fault.part == VARVE_PART_ENTITY ? position_of_entity(read, fault.index)
                    : list->offsets                   ? list->offsets[fault.index]
                                                      : list->first + fault.index * list->stride;
    varve_decoder_accept(&read->in, status);
}

varve_status varve_binary_read(varve_transfer *transfer, const void *file, size_t size, bool borrows,
                               varve_content **content) {
    uint32_t version;
    size_t body_size;
    varve_status status = file || size == 0
                              ? varve_check_envelope(transfer, file, size, &version, &body_size)
                              : VARVE_FAIL(&transfer->host, VARVE_ERR_ARGUMENT, "`data` is NULL");
    if (status != VARVE_OK || !(*content = varve_content_create(transfer, size))) {
        return status != VARVE_OK ? status : VARVE_ERR_MEMORY;
    }
    reader read = {.in = {.file = file,
                          .at = VARVE_HEADER_SIZE,
                          .end = VARVE_HEADER_SIZE + body_size,
                          .version = version,
                          .content = *content},
                   .content = *content,
                   .borrows = borrows};
    read_body(&read);
    if (is_good(&read)) {
        varve_transfer_progress(transfer, "decoding", read.in.end, read.in.end);
        validate(&read);
    }
    varve_arena_discard(&read.content->memory, &read.in.scratch);
    varve_arena_discard(&read.content->memory, &read.arena);
    if ((status = is_good(&read) ? varve_content_seal(*content, !borrows) : read.in.status) != VARVE_OK) {
        varve_content_destroy(*content);
        *content = NULL;
    }
    return status;
}
