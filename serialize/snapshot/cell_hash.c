#include "serialize/snapshot/cell_hash.h"

#include "serialize/snapshot/digest.h"

VARVE_ALWAYS_INLINE uint64_t sum_each(varve_cell_key key, const char *bytes, size_t size, size_t count) {
    uint64_t sum = 0;
    for (const char *end = bytes + count * size; bytes < end; bytes += size, key = varve_row_key(key, 1)) {
        sum += varve_cell_hash(key, bytes, size);
    }
    return sum;
}

/* Each copy of the loop knows which way varve_cell_hash goes. */
static uint64_t sum_encodings(varve_cell_key key, const char *bytes, size_t size, size_t count) {
    if (size - 8 <= 8) {
        return sum_each(key, bytes, size, count);
    }
    return size == 4 ? sum_each(key, bytes, 4, count) : sum_each(key, bytes, size, count);
}

typedef struct encoded_cells {
    varve_cell_key key; /* of the next */
    size_t size;
    uint64_t sum;
} encoded_cells;

static void add_encodings(const void *bytes, size_t size, void *user) {
    encoded_cells *cells = user;
    assert(size % cells->size == 0);
    cells->sum += sum_encodings(cells->key, bytes, cells->size, size / cells->size);
    cells->key = varve_row_key(cells->key, size / cells->size);
}

uint64_t varve_sum_cells(const varve_type *type, uint32_t row, const char *values, uint32_t count) {
    encoded_cells cells = {varve_row_key(varve_column_key(type), row),
                           type ? type->shape.encoded_size : sizeof(varve_entity), 0};
    if (varve_cell_is_digested(type)) {
        for (uint32_t i = 0; i < count; i++, values += type->desc.size) {
            cells.sum += varve_digested_cell_hash(type, row + i,
                                                  varve_value_digest(type, values, NULL, VARVE_WHOLE_VALUE));
        }
        return cells.sum;
    }
    if (!type || type->shape.is_packed) {
        return sum_encodings(cells.key, values, cells.size, count);
    }
    /* So few fit the encoder's buffer, which then splits no value. */
    for (uint32_t done = 0, batch = VARVE_VALUE_PAGE / VARVE_LONGEST_CELL; done < count; done += batch) {
        varve_shape_encode(&type->shape, values + done * type->desc.size, VARVE_MIN(count - done, batch),
                           add_encodings, &cells);
    }
    return cells.sum;
}
