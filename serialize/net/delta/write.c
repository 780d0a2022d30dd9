/* The call that writes a delta, and the list of types that its sections share. */
#include "serialize/net/delta/writer.h"
#include "serialize/snapshot/checksum.h"

#include "serialize/binary/format.h"
#include "serialize/net/types.h"

const varve_message_kind varve_delta_kind = {"a delta", "\x89VDL", VARVE_DELTA_VERSION,
                                             VARVE_DELTA_HEAD_SIZE};

/* ---- Types ---- */

size_t varve_delta_name_type(varve_delta_writer *work, const varve_type *type) {
    const size_t known = work->type_places.count;
    const size_t place = type->id < known ? work->type_places.items[type->id] : SIZE_MAX;
    if (place < work->types.count && work->types.items[place] == type) {
        return place;
    }
    const size_t id_count = VARVE_MAX(known, (size_t)type->id + 64);
    if (!varve_delta_check_memory(
            work,
            VARVE_RESERVE(work->memory, &work->types, VARVE_MAX(work->types.count + 1, 64), "a delta") &&
                VARVE_RESERVE(work->memory, &work->type_places, id_count, "a delta"))) {
        return 0;
    }
    memset(work->type_places.items + known, 0, (id_count - known) * sizeof(uint32_t));
    work->type_places.count = id_count;
    work->type_places.items[type->id] = (uint32_t)work->types.count;
    VARVE_APPEND(&work->types, type);
    return work->types.count - 1;
}

bool varve_delta_match_types(varve_delta_writer *work, const varve_type *before, const varve_type *after) {
    if (work->status == VARVE_OK && before != after &&
        varve_type_fingerprint(before) != varve_type_fingerprint(after)) {
        work->status = VARVE_FAIL(
            work->memory->host, VARVE_ERR_MISMATCH,
            "component '%s' has other fields, flags or another version in each snapshot", after->desc.name);
    }
    return work->status == VARVE_OK;
}

typedef struct type_walk {
    varve_delta_writer *work;
    varve_part_id part;
    varve_saved_type_visitor *visit;
} type_walk;

static const char *name_of(const varve_node *saved) {
    return varve_saved_type(saved)->desc.name;
}

/* One id may be two types, if the snapshots are of different worlds. */
static bool visit_id(uint64_t id, const varve_node *before, const varve_node *after, void *user) {
    const type_walk *walk = user;
    varve_delta_writer *work = walk->work;
    const bool is_one_type = before && after && strcmp(name_of(before), name_of(after)) == 0;
    (void)id;
    if (before && !is_one_type &&
        !varve_saved_type_named(varve_snapshot_tree(work->after.saved, walk->part), name_of(before))) {
        walk->visit(work, before, NULL);
    }
    if (after && !is_one_type) {
        before = varve_saved_type_named(varve_snapshot_tree(work->before.saved, walk->part), name_of(after));
    }
    if (after &&
        (!before || varve_delta_match_types(work, varve_saved_type(before), varve_saved_type(after)))) {
        walk->visit(work, before, after);
    }
    return varve_delta_is_good(work);
}

void varve_delta_each_saved_type(varve_delta_writer *work, varve_part_id part,
                                 varve_saved_type_visitor *visit) {
    varve_trees_compare(varve_snapshot_tree(work->before.saved, part),
                        varve_snapshot_tree(work->after.saved, part), visit_id,
                        &(type_walk){work, part, visit});
    varve_put_number(&work->out, 0);
}

void varve_delta_put_entry(varve_delta_writer *work, varve_delta_entries *entries, uint32_t slot,
                           varve_delta_action action) {
    if (entries->next_slot == 0) {
        varve_put_number(&work->out, (uint64_t)varve_delta_name_type(work, entries->type) + 1);
    }
    varve_put_number(&work->out, (slot - entries->next_slot) << 2 | (uint64_t)action);
    entries->next_slot = (uint64_t)slot + 1;
}

void varve_delta_end_entries(varve_delta_writer *work, const varve_delta_entries *entries) {
    if (entries->next_slot > 0) {
        varve_put_number(&work->out, 0);
    }
}

/* ---- The call ---- */

/* The types are known only once the sections have been written, and go in front of them. */
static void put_body(varve_delta_writer *work, bool describes, varve_wire_writer *body) {
    const varve_scene_mark scene = work->after.saved->scene;
    varve_put_number(body, (describes ? VARVE_DELTA_DESCRIBES_TYPES : 0U) |
                               (scene.version ? VARVE_DELTA_HAS_SCENE : 0U));
    varve_put_number(body, work->types.count);
    for (size_t i = 0; i < work->types.count; i++) {
        varve_put_type(body, work->types.items[i], describes);
    }
    if (scene.version) {
        varve_put_number(body, scene.root);
        varve_put_hash(body, scene.signature);
    }
    varve_put_bytes(body, work->out.items, work->out.count);
}

static void write_sections(varve_delta_writer *work) {
    static void (*const sections[])(varve_delta_writer *) = {
        varve_delta_write_index, varve_delta_write_tables, varve_delta_write_sparse, varve_delta_write_boxes};
    work->forecasts =
        varve_arena_take(work->memory, &work->arena, sizeof *work->forecasts + (size_t)2 * VARVE_VALUE_PAGE,
                         VARVE_PLAIN_ALIGN, "a delta");
    if (varve_delta_check_memory(work, work->forecasts != NULL)) {
        memset(work->forecasts, 0, sizeof *work->forecasts);
        work->flats = (uint8_t *)(work->forecasts + 1);
    }
    for (size_t i = 0; i < sizeof sections / sizeof *sections && varve_delta_is_good(work); i++) {
        sections[i](work);
    }
}

/* Later snapshots of its world then come with their checksums, which costs a take only what changed. */
static bool store_checksum(const varve_snapshot *snapshot, uint8_t *to) {
    const uint64_t checksum = varve_snapshot_checksum(snapshot, 0);
    if (snapshot) {
        static const varve_take_hook hash_world = varve_checksum_as_saved;
        varve_atomic_store_pointer(&snapshot->store->after_take, (void *)&hash_world);
    }
    varve_store_little(to, checksum, sizeof checksum);
    return checksum != 0 || !snapshot;
}

static varve_status write_delta(varve_transfer *transfer, const varve_codec *codec, varve_delta_writer *work,
                                const varve_delta_desc *desc, varve_bytes *bytes) {
    uint8_t head[VARVE_DELTA_HEAD_SIZE];
    if (!store_checksum(work->before.saved, head) || !store_checksum(work->after.saved, head + 8)) {
        return VARVE_FAIL(&transfer->host, VARVE_ERR_MEMORY, "out of memory for a snapshot's checksum");
    }
    write_sections(work);
    if (!varve_delta_is_good(work)) {
        return work->status != VARVE_OK ? work->status : VARVE_ERR_MEMORY;
    }
    work->aside.count = 0;
    put_body(work, desc->describe_types, &work->aside);
    varve_wire_discard(&work->out);
    return varve_envelope_seal(transfer, codec, &varve_delta_kind, head, &work->aside, desc->compression,
                               bytes);
}

varve_status varve_detail_delta_write(const varve_codec *codec, const varve_snapshot *before,
                                      const varve_snapshot *after, varve_bytes *bytes,
                                      const varve_delta_desc *desc, varve_error *error) {
    static const varve_delta_desc defaults;
    desc = desc ? desc : &defaults;
    varve_transfer transfer;
    varve_transfer_begin(&transfer, NULL, (varve_limits){0}, (varve_progress){0});
    varve_status status = varve_transfer_use_allocator(&transfer, desc->allocator);
    if (!after || !bytes) {
        status = VARVE_FAIL(&transfer.host, VARVE_ERR_ARGUMENT, "`%s` is NULL", after ? "bytes" : "after");
    } else if (desc->compression > VARVE_MAX_COMPRESSION) {
        status =
            VARVE_FAIL(&transfer.host, VARVE_ERR_ARGUMENT, "the compression is %d, and may be at most %d",
                       desc->compression, VARVE_MAX_COMPRESSION);
    } else if (status == VARVE_OK) {
        varve_memory *memory = &transfer.memory;
        varve_delta_writer work = {.before.saved = before,
                                   .after.saved = after,
                                   .memory = memory,
                                   .out.memory = memory,
                                   .aside.memory = memory};
        status = write_delta(&transfer, codec, &work, desc, bytes);
        varve_wire_discard(&work.out);
        varve_wire_discard(&work.aside);
        VARVE_DISCARD(memory, &work.types);
        VARVE_DISCARD(memory, &work.type_places);
        varve_arena_discard(memory, &work.arena);
    }
    return varve_transfer_end(&transfer, status, "write a delta", NULL, error);
}
