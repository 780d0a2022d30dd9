/* Applying a delta. The reader builds the snapshot that the delta leads to, on top of one of the world as it
 * is, and checks all that a world relies on. Only then is that snapshot restored. So bad bytes change
 * nothing, and observers, scenes, local components and external state see an ordinary restore.
 *
 * The world is the same as the base, so old state is read from the world, where it is in one piece. A page of
 * the index or a chunk that changes is copied, edited, and saved as a layer. */
#ifndef VARVE_SERIALIZE_NET_DELTA_READER_H
#define VARVE_SERIALIZE_NET_DELTA_READER_H

#include "serialize/net/delta/format.h"
#include "serialize/snapshot/part.h"

typedef VARVE_VECTOR(uint32_t) varve_slot_vector;

/* A sparse value that is to be checked once all is read. Without a type, it stands for all that the slot had.
 */
typedef struct varve_sparse_suspect {
    const varve_type *type;
    uint32_t slot;
} varve_sparse_suspect;

typedef struct varve_delta_reader {
    varve_wire_reader in;
    varve_draft draft; /* its base is NULL for a delta that applies to any world */
    const varve_type **types;
    size_t type_count;
    uint8_t *flat; /* room for the flat encoding of a plain value */
    varve_forecasts *forecasts;

    struct varve_page_edit **pages; /* by number; NULL for one that is as in the base */
    size_t page_count;
    varve_slot_vector relinked; /* slots whose links or life have changed */
    /* Each entity that is born must get a row. Each that dies or gets a row must lose its old one, and no
     * other may. */
    size_t unplaced_count;
    size_t leaving_count;
    varve_slot_vector evicted; /* the slots of those that have lost their rows */
    VARVE_VECTOR(varve_sparse_suspect) suspects;
} varve_delta_reader;

/* Makes room for one more item in one of the reader's vectors. Returns whether the reader is good. */
#define VARVE_DELTA_RESERVE_ONE(work, vector)                                                      \
    varve_wire_accept(&(work)->in,                                                                 \
                      varve_wire_is_good(&(work)->in) &&                                           \
                              VARVE_ARENA_RESERVE_ONE((work)->in.memory, (work)->in.arena, vector) \
                          ? VARVE_OK                                                               \
                          : VARVE_ERR_MEMORY)

/* For a step in the world or the draft that has reported its failure. Returns whether the reader is good. */
static inline bool varve_delta_accept(varve_delta_reader *work, bool succeeded) {
    return varve_wire_accept(&work->in, succeeded ? VARVE_OK : varve_last_error(work->draft.world)->status);
}

/* A slot's record in the base. Any slot. */
static inline varve_record varve_old_record(const varve_delta_reader *work, uint32_t slot) {
    const varve_world_head *head = &work->draft.world->storage.head;
    return work->draft.base && slot >> VARVE_PAGE_SLOT_BITS < head->page_count
               ? *varve_index_record(head, slot)
               : (varve_record){0, VARVE_FREE};
}

/* ---- read_index.c ---- */

/* A slot's record as the delta has it so far. Any slot. */
varve_record varve_new_record(const varve_delta_reader *work, uint32_t slot);

/* The entity in a slot, or 0. Any slot. */
static inline varve_entity varve_new_entity(const varve_delta_reader *work, uint32_t slot) {
    const varve_record record = varve_new_record(work, slot);
    return varve_is_live(record.location) ? varve_handle(slot, record.generation) : 0;
}

/* Reads the floors, slots and links. */
void varve_delta_read_index(varve_delta_reader *work);

/* Gives a slot's entity a row, once, and returns the entity, or 0 after a failure. *origin is its location in
 * the base, or 0 if it is new. */
varve_entity varve_delta_place(varve_delta_reader *work, uint64_t slot, uint32_t location, uint32_t *origin);

/* Once the tables are read: checks that each entity has one row, and saves the index in the draft. */
void varve_delta_finish_index(varve_delta_reader *work);

/* A slot's links in the base, and as the delta has them. Any slot. */
varve_links varve_old_links(const varve_delta_reader *work, uint32_t slot);
varve_links varve_new_links(const varve_delta_reader *work, uint32_t slot);

/* ---- check_links.c ---- */

/* Refuses links that are not ordered trees of live entities. It looks only around those that changed. */
void varve_delta_check_links(varve_delta_reader *work);

/* ---- read_plain.c: values that are not boxed ---- */

void varve_delta_get_flat(varve_delta_reader *work, const varve_type *type, char *value);
void varve_delta_get_differences(varve_delta_reader *work, const varve_type *type, char *values,
                                 size_t count);

/* ---- The other sections ---- */

void varve_delta_read_tables(varve_delta_reader *work);
void varve_delta_read_sparse(varve_delta_reader *work);
void varve_delta_read_boxes(varve_delta_reader *work);

/* Whether the entity in a slot has a component in the draft, whose tables and sparse sets are read. */
bool varve_draft_has(const varve_delta_reader *work, uint32_t slot, const varve_type *type);

/* Reads a whole value, for an entity or with 0 a resource, into a new box in the draft. */
void varve_delta_get_box(varve_delta_reader *work, const varve_type *type, varve_entity entity);

/* Tells the restore that a boxed value of the world's differs in these ranges, or is not to stay. */
void varve_delta_add_pending(varve_delta_reader *work, const varve_type *type, uint32_t slot,
                             varve_ranges differs);

/* Calls back for each entry of the sparse sets or the boxes, and with `end`, which may be NULL, after each
 * type. A type comes once, and its slots ascend. */
typedef struct varve_entry_reader {
    void (*read)(void *user, const varve_type *type, uint32_t slot, varve_delta_action action);
    void (*end)(void *user);
    void *user;
} varve_entry_reader;

void varve_delta_read_entries(varve_delta_reader *work, varve_entry_reader reader);

#endif
