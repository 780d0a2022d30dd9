/* Writing a delta: a walk over what two snapshots do not share, which compares what it finds there. It reads
 * only what is immutable, so it may run on any thread. */
#ifndef VARVE_SERIALIZE_NET_DELTA_WRITER_H
#define VARVE_SERIALIZE_NET_DELTA_WRITER_H

#include "serialize/net/delta/format.h"
#include "serialize/snapshot/view.h"

typedef struct varve_delta_writer {
    varve_view before; /* zero for a delta that applies to any world */
    varve_view after;
    varve_memory *memory;
    varve_arena arena;
    varve_status status;
    varve_wire_writer out;   /* the sections that follow the types */
    varve_wire_writer aside; /* the edits of the table at hand, which come after its arrivals */

    VARVE_VECTOR(const varve_type *) types; /* those that are named, in order */
    VARVE_VECTOR(uint32_t) type_places;     /* by id: where in `types` to look first */
    uint8_t *flats;                         /* room for the flat encodings of two plain values */
    varve_forecasts *forecasts;
} varve_delta_writer;

static inline bool varve_delta_is_good(const varve_delta_writer *work) {
    return work->status == VARVE_OK && !work->out.has_failed && !work->aside.has_failed;
}

/* Records that memory ran out, unless `has_memory`. Returns that. */
static inline bool varve_delta_check_memory(varve_delta_writer *work, bool has_memory) {
    work->status = has_memory ? work->status : VARVE_ERR_MEMORY;
    return has_memory;
}

/* Lists a type, so that the reader checks its layout, and returns its place in the list. */
size_t varve_delta_name_type(varve_delta_writer *work, const varve_type *type);

/* For one name's types in the two snapshots: fails with VARVE_ERR_MISMATCH unless their encodings agree. */
bool varve_delta_match_types(varve_delta_writer *work, const varve_type *before, const varve_type *after);

/* Calls back with the two saved types of each name that a part's trees do not share. Either may be NULL. */
typedef void varve_saved_type_visitor(varve_delta_writer *work, const varve_node *before,
                                      const varve_node *after);
void varve_delta_each_saved_type(varve_delta_writer *work, varve_part_id part,
                                 varve_saved_type_visitor *visit);

/* The entries of one type in the sparse sets or the boxes, by ascending slot. Start it with the type alone.
 */
typedef struct varve_delta_entries {
    const varve_type *type;
    uint64_t next_slot; /* 0 until there is an entry */
} varve_delta_entries;

void varve_delta_put_entry(varve_delta_writer *work, varve_delta_entries *entries, uint32_t slot,
                           varve_delta_action action);
void varve_delta_end_entries(varve_delta_writer *work, const varve_delta_entries *entries);

/* ---- write_plain.c: values that are not boxed ---- */

/* One name's types in the two snapshots, which match. */
typedef struct varve_type_pair {
    const varve_type *before;
    const varve_type *after;
} varve_type_pair;

void varve_delta_put_flat(varve_delta_writer *work, const varve_type *type, const char *value);

/* How many of `count` values, from the first on, are the same on both sides; or with `differ`, are not. */
uint32_t varve_delta_measure_run(varve_delta_writer *work, varve_type_pair types, const char *before,
                                 const char *after, uint32_t count, bool differ);

void varve_delta_put_differences(varve_delta_writer *work, varve_wire_writer *out, varve_type_pair types,
                                 const char *before, const char *after, uint32_t count);

/* ---- The sections ---- */

void varve_delta_write_index(varve_delta_writer *work);
void varve_delta_write_tables(varve_delta_writer *work);
void varve_delta_write_sparse(varve_delta_writer *work);
void varve_delta_write_boxes(varve_delta_writer *work);

/* A box's whole value, in the canonical encoding. */
void varve_delta_put_box(varve_delta_writer *work, const varve_node *box);

#endif
