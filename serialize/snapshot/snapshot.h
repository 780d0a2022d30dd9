/* A snapshot: an image of each table, blocks for each page of the index and each resource, and a directory of
 * its own that leads from a saved record to its row. It needs nothing of its world to be read. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_SNAPSHOT_H
#define VARVE_SERIALIZE_SNAPSHOT_SNAPSHOT_H

#include "serialize/snapshot/image.h"
#include "storage/holds.h"

/* Rows past the end of either block, or of one that is NULL, are all zero. */
typedef struct varve_saved_page {
    varve_block *records;
    varve_block *links;
    uint64_t floor;
    uint64_t issued;
    uint64_t full;
} varve_saved_page;

#define VARVE_RECORD_PAGING ((varve_paging){NULL, sizeof(varve_record), VARVE_GROUP_SHIFT})
#define VARVE_LINK_PAGING ((varve_paging){NULL, sizeof(varve_links), VARVE_GROUP_SHIFT})

typedef struct varve_saved_resource {
    varve_type *type;
    varve_block *block;
} varve_saved_resource;

/* A row of an image, which is NULL for none. */
typedef struct varve_saved_row {
    const varve_image *image;
    uint32_t row;
} varve_saved_row;

struct varve_snapshot {
    varve_store *store;
    varve_snapshot *newer; /* in the store's list; only the world's thread uses these two */
    varve_snapshot *older;
    varve_snapshot_stats stats;
    varve_holds holds; /* by calls on any thread, during which it cannot be destroyed */

    uint32_t image_count;
    uint32_t page_count;
    uint32_t resource_count;
    uint32_t chunk_count;
    varve_image **images; /* in iteration order */
    varve_saved_page *pages;
    varve_saved_resource *resources; /* by id */
    varve_saved_row *chunks;         /* the first row of each chunk number in use */
};

/* Any page, slot or handle. */
const varve_saved_page *varve_snapshot_page(const varve_snapshot *snapshot, uint32_t page_number);
varve_record varve_snapshot_record(const varve_snapshot *snapshot, uint32_t slot);
varve_links varve_snapshot_links(const varve_snapshot *snapshot, uint32_t slot);
varve_entity varve_snapshot_entity_at(const varve_snapshot *snapshot, uint32_t slot);
varve_saved_row varve_snapshot_locate(const varve_snapshot *snapshot, varve_entity entity);

/* The saved resource of this very type record, or NULL. The snapshot may be NULL. */
varve_block *varve_snapshot_resource_block(const varve_snapshot *snapshot, const varve_type *type);

/* Makes a snapshot of the store's, or NULL, its base. The world's `unsaved` masks gain all that the old base
 * and the new do not share, and so still cover all in which the world differs from its base. */
void varve_store_rebase(varve_store *store, varve_snapshot *snapshot);

/* Frees a snapshot that is in no list, and may be half built. */
void varve_snapshot_release(varve_snapshot *snapshot);

/* Puts a snapshot at the front of the store's list, as its base. */
void varve_store_adopt_base(varve_store *store, varve_snapshot *snapshot);

#endif
