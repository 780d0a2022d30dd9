/* Weighing what two snapshots do not share. A block only ever stands for one place, such as a column of a
 * chunk, so it is enough to compare the two place by place. */
#include "serialize/timeline/ring.h"

#include <string.h>

static size_t block_bytes(const varve_block *block) {
    return varve_store_bytes_of(block) + varve_store_bytes_of(block->values);
}

/* Goes back along both chains of patches until they meet. `chain_bytes` falls along each. */
static size_t chain_beyond(const varve_block *block, const varve_block *other) {
    size_t bytes = 0;
    while (block && block != other) {
        if (other && other->chain_bytes > block->chain_bytes) {
            other = other->previous;
        } else {
            bytes += block_bytes(block);
            block = block->previous;
        }
    }
    return bytes;
}

static size_t image_beyond(const varve_image *image, const varve_image *other) {
    if (image == other) {
        return 0;
    }
    size_t bytes = varve_store_bytes_of(image);
    for (uint32_t ordinal = 0; ordinal < image->chunk_count; ordinal++) {
        for (uint32_t column = 0; column < image->column_count; column++) {
            bytes += chain_beyond(varve_image_block(image, ordinal, column),
                                  varve_image_block(other, ordinal, column));
        }
    }
    return bytes;
}

/* A snapshot's image of the same table, or NULL. Images are in order of their hashes, so *next only moves on.
 */
static const varve_image *find_twin(const varve_snapshot *snapshot, const varve_image *image,
                                    uint32_t *next) {
    for (uint32_t i = *next;
         snapshot && i < snapshot->image_count && snapshot->images[i]->hash <= image->hash; i++) {
        const varve_image *twin = snapshot->images[i];
        if (twin->hash < image->hash) {
            *next = i + 1;
        } else if (twin == image ||
                   (twin->column_count == image->column_count &&
                    memcmp(twin->types, image->types, image->column_count * sizeof *image->types) == 0)) {
            return twin;
        }
    }
    return NULL;
}

size_t varve_snapshot_bytes_beyond(const varve_snapshot *snapshot, const varve_snapshot *other) {
    size_t bytes = varve_store_bytes_of(snapshot);
    for (uint32_t i = 0, next = 0; i < snapshot->image_count; i++) {
        bytes += image_beyond(snapshot->images[i], find_twin(other, snapshot->images[i], &next));
    }
    for (uint32_t number = 0; number < snapshot->page_count; number++) {
        const varve_saved_page *page = &snapshot->pages[number], *twin = varve_snapshot_page(other, number);
        bytes += chain_beyond(page->records, twin->records) + chain_beyond(page->links, twin->links);
    }
    for (uint32_t i = 0; i < snapshot->resource_count; i++) {
        const varve_saved_resource *resource = &snapshot->resources[i];
        bytes += chain_beyond(resource->block, varve_snapshot_resource_block(other, resource->type));
    }
    return bytes;
}
