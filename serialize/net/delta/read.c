/* The calls that read a delta, and the snapshot that a world keeps from one delta to the next. */
#include "serialize/binary/format.h"
#include "serialize/net/delta/reader.h"
#include "serialize/net/types.h"
#include "serialize/snapshot/restore.h"
#include "serialize/snapshot/sparse_part.h"
#include "storage/directory.h"

enum {
    DEFAULT_LIMIT = 128 << 20,
    DEFAULT_EXPANSION = 64,
    KEPT_SCRATCH = 16 << 20 /* more than this is freed after each call */
};

/* ---- What a world keeps ---- */

/* Without a snapshot alive, each delta would begin by copying the whole world. */
typedef struct receiver {
    varve_attachment attachment;
    varve_store *store; /* held */
    varve_snapshot *last;
    uint64_t last_after; /* the checksum that its delta stated */
    size_t users;        /* calls under way: one may set off a command that makes another */
    varve_memory memory;
    varve_arena arena;
} receiver;

static void forget(varve_attachment *attachment, varve_world *world) {
    receiver *kept = (receiver *)attachment;
    (void)world;
    varve_snapshot_destroy(kept->last);
    kept->last = NULL;
    varve_arena_discard(&kept->memory, &kept->arena);
}

static void detach(varve_attachment *attachment, varve_world *world) {
    receiver *kept = (receiver *)attachment;
    forget(attachment, world);
    kept->store->holders--;
    varve_store_collect(kept->store);
    varve_release(&world->storage.memory, kept, 1, sizeof *kept);
}

static const varve_attachment_kind kind = {.detach = detach, .compact = forget, .before_retype = forget};

/* NULL after reporting. */
static receiver *open_receiver(varve_world *world) {
    varve_store *store = varve_store_open(world);
    receiver *kept = store ? varve_world_ensure_attachment(world, &kind, sizeof *kept, "a delta") : NULL;
    if (kept && !kept->store) {
        kept->store = store;
        kept->memory.allocator = store->memory.allocator;
        store->holders++;
    } else if (store && !kept) {
        varve_store_collect(store);
    }
    return kept;
}

/* ---- The body ---- */

void varve_delta_read_entries(varve_delta_reader *work, varve_entry_reader reader) {
    varve_wire_reader *in = &work->in;
    bool *is_read = varve_wire_scratch(in, work->draft.world->storage.registry.count, sizeof *is_read, 1);
    if (!is_read) {
        return;
    }
    memset(is_read, 0, work->draft.world->storage.registry.count * sizeof *is_read);
    for (uint64_t place; (place = varve_get_at_most(in, work->type_count, "a type's place"));) {
        const varve_type *type = work->types[place - 1];
        if (is_read[type->id]) {
            varve_wire_refuse(in, "component '%.100s' comes twice", type->desc.name);
        }
        is_read[type->id] = true;
        for (uint64_t next = 0, entry; (entry = varve_get_number(in)); next++) {
            if ((next += entry >> 2) > VARVE_MAX_SLOT) {
                varve_wire_refuse(in, "a value lies past the last slot");
                return;
            }
            reader.read(reader.user, type, (uint32_t)next, (varve_delta_action)(entry & 3));
        }
        if (reader.end) {
            reader.end(reader.user);
        }
    }
}

/* The mark of another world's scene never has this one's version. */
static varve_scene_mark get_scene(varve_wire_reader *in) {
    const varve_entity root = varve_get_number(in);
    return (varve_scene_mark){root, varve_get_hash(in), UINT32_MAX};
}

typedef struct live_set {
    varve_storage *storage;
    varve_sparse_set *set;
} live_set;

static bool reserve_word(uint64_t number, const varve_node *word, const varve_node *old, void *user) {
    const live_set *set = user;
    (void)old;
    return !word ||
           varve_sparse_set_reserve_page(set->storage, set->set, (uint32_t)number / VARVE_SPARSE_PAGE_WORDS);
}

static bool reserve_set(uint64_t id, const varve_node *saved, const varve_node *old, void *user) {
    varve_storage *storage = user;
    live_set set = {.storage = storage, .set = saved ? varve_simulated_set(storage, (uint32_t)id) : NULL};
    return !saved ||
           varve_trees_compare(varve_saved_boxes(saved), varve_saved_boxes(old), reserve_word, &set);
}

/* A world's dirty tracking has room for all that its own snapshots have, since it once had that itself. */
static bool reserve_tracking(const varve_draft *draft) {
    varve_storage *storage = &draft->world->storage;
    const uint32_t page_count = storage->head.page_count;
    const bool reserved =
        varve_index_extend(&storage->contents, &storage->index, draft->snapshot->page_count) &&
        varve_directory_reserve(storage, draft->snapshot->chunk_limit) &&
        varve_dirty_set_reserve(&storage->memory, &storage->dirty.resources, storage->registry.count) &&
        varve_trees_compare(draft->snapshot->trees[VARVE_PART_SPARSE],
                            varve_snapshot_tree(draft->base, VARVE_PART_SPARSE), reserve_set, storage);
    if (reserved && storage->head.page_count > page_count) { /* so that no trim drops the new pages */
        varve_index_touch(&storage->index, &storage->index.pages[storage->head.page_count - 1]);
    }
    return reserved;
}

/* Returns the snapshot that the sections lead to, or NULL after a failure. */
static varve_snapshot *read_sections(varve_delta_reader *work, bool has_scene) {
    varve_wire_reader *in = &work->in;
    varve_snapshot *snapshot = work->draft.snapshot = varve_draft_begin(work->draft.store, work->draft.base);
    if (!varve_delta_accept(work, snapshot != NULL) || !snapshot) {
        return NULL;
    }
    snapshot->stats.entity_count = work->draft.base ? work->draft.base->stats.entity_count : 0;
    snapshot->tick = work->draft.base ? work->draft.base->tick : 0;
    snapshot->epoch = UINT64_MAX; /* the world does not descend from it */
    snapshot->scene = has_scene ? get_scene(in) : (varve_scene_mark){0};
    if ((work->forecasts =
             varve_wire_scratch(in, 1, sizeof *work->forecasts + VARVE_VALUE_PAGE, VARVE_PLAIN_ALIGN))) {
        memset(work->forecasts, 0, sizeof *work->forecasts);
        work->flat = (uint8_t *)(work->forecasts + 1);
    }
    varve_delta_read_index(work);
    varve_delta_read_tables(work);
    varve_delta_read_sparse(work);
    varve_delta_read_boxes(work);
    varve_stream_finish();
    if (!varve_wire_finish(in) || !varve_delta_accept(work, reserve_tracking(&work->draft))) {
        varve_node_discard(work->draft.store, &snapshot->node);
        return NULL;
    }
    varve_snapshot_enlist(snapshot);
    return snapshot;
}

/* The caller destroys the base that this takes. */
static varve_snapshot *read_body(varve_delta_reader *work, bool has_base, bool add_types) {
    varve_wire_reader *in = &work->in;
    varve_world *world = work->draft.world;
    const uint64_t flags = varve_get_at_most(in, VARVE_DELTA_FLAGS, "its set of flags");
    work->types =
        varve_get_types(in, world, flags & VARVE_DELTA_DESCRIBES_TYPES, add_types, &work->type_count);
    varve_snapshot *base = has_base && varve_wire_is_good(in) ? varve_snapshot_take(world, 0) : NULL;
    if (!varve_wire_is_good(in) || !varve_delta_accept(work, base || !has_base)) {
        return NULL;
    }
    work->draft.base = base;
    varve_store_enter(work->draft.store); /* copy hooks run */
    varve_snapshot *snapshot = read_sections(work, flags & VARVE_DELTA_HAS_SCENE);
    varve_store_leave(work->draft.store);
    return snapshot;
}

/* ---- The calls ---- */

static varve_status open_delta(varve_host *host, const void *data, size_t size, varve_envelope *envelope,
                               varve_delta_info *info) {
    const varve_status status = varve_envelope_open(host, &varve_delta_kind, data, size, envelope);
    if (status == VARVE_OK) {
        *info = (varve_delta_info){varve_load_little(envelope->head, 8),
                                   varve_load_little(envelope->head + 8, 8)};
    }
    return status;
}

varve_status varve_detail_delta_peek(const void *data, size_t size, varve_delta_info *info,
                                     varve_error *error) {
    varve_transfer transfer;
    varve_envelope envelope;
    varve_transfer_begin(&transfer, NULL, (varve_limits){0}, (varve_progress){0});
    return varve_transfer_end(&transfer,
                              info ? open_delta(&transfer.host, data, size, &envelope, info)
                                   : VARVE_FAIL(&transfer.host, VARVE_ERR_ARGUMENT, "`info` is NULL"),
                              "read a delta", NULL, error);
}

static varve_status check_base(varve_transfer *transfer, uint64_t wanted) {
    const uint64_t checksum = wanted ? varve_checksum(transfer->world, 0) : 0;
    if (checksum == wanted) {
        return VARVE_OK;
    }
    return checksum == 0 ? varve_last_error(transfer->world)->status
                         : VARVE_FAIL(&transfer->host, VARVE_ERR_MISMATCH,
                                      "it is for a world whose checksum is %016" PRIx64
                                      ", and this world's is %016" PRIx64,
                                      wanted, checksum);
}

/* The snapshot is not yet the receiver's, since an observer may set off a call that drops that one. */
static varve_status restore(varve_world *world, receiver *kept, varve_snapshot *snapshot, uint64_t after,
                            uint32_t flags) {
    const varve_status status = varve_snapshot_restore(world, snapshot, flags);
    snapshot->pending = NULL;
    if (varve_took_effect(status)) {
        VARVE_EXCHANGE(varve_snapshot *, kept->last, snapshot);
        kept->last_after = after;
    }
    varve_snapshot_destroy(snapshot);
    return status;
}

static uint64_t default_limit(const varve_world *world, const varve_envelope *envelope) {
    return DEFAULT_LIMIT + (uint64_t)DEFAULT_EXPANSION * envelope->packed_size +
           world->storage.contents.bytes;
}

/* A step in the world reports there, and the reader to the transfer. */
static varve_status apply(varve_transfer *transfer, const varve_codec *codec, const varve_envelope *envelope,
                          varve_delta_info info, const varve_delta_apply_desc *desc) {
    varve_world *world = transfer->world;
    const uint32_t first_new_id = (uint32_t)world->storage.registry.count;
    receiver *kept = open_receiver(world);
    if (!kept) {
        return VARVE_ERR_MEMORY;
    }
    const uint64_t limit = desc->max_bytes ? desc->max_bytes : default_limit(world, envelope);
    varve_delta_reader work = {.in = varve_wire_reader_of(&kept->memory, &kept->arena, limit),
                               .draft = {.world = world, .store = kept->store}};
    kept->users++;
    kept->memory.host = &transfer->host;
    varve_snapshot *snapshot = varve_envelope_unpack(envelope, codec, &work.in)
                                   ? read_body(&work, info.before != 0, desc->add_types)
                                   : NULL;
    kept->memory.host = NULL;
    varve_arena_reset(&kept->arena);
    if (!snapshot || kept->memory.bytes > KEPT_SCRATCH) {
        varve_arena_discard(&kept->memory, &kept->arena);
    }
    const varve_status status = snapshot ? restore(world, kept, snapshot, info.after, desc->flags)
                                         : varve_world_end(world, work.in.status);
    varve_snapshot_destroy((varve_snapshot *)work.draft.base);
    if (!varve_took_effect(status)) {
        varve_world_forget_types(world, first_new_id);
    }
    if (--kept->users == 0 && !kept->last) {
        varve_world_remove_attachment(world, &kept->attachment);
        detach(&kept->attachment, world);
    }
    return status;
}

static varve_status receive(const varve_codec *codec, varve_world *world, const void *data, size_t size,
                            const varve_delta_apply_desc *desc, bool checks_base) {
    varve_status status = varve_world_begin(world, "apply a delta");
    if (status != VARVE_OK || (status = varve_world_check_flags(world, desc->flags, VARVE_RESTORE_FLAGS,
                                                                "applying a delta")) != VARVE_OK) {
        return status;
    }
    if (!varve_is_little_endian()) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "deltas need a little-endian machine");
    }
    varve_transfer transfer;
    varve_envelope envelope;
    varve_delta_info info;
    varve_transfer_begin(&transfer, world, (varve_limits){0}, (varve_progress){0});
    if ((status = open_delta(&transfer.host, data, size, &envelope, &info)) == VARVE_OK &&
        (!checks_base || (status = check_base(&transfer, info.before)) == VARVE_OK)) {
        status = apply(&transfer, codec, &envelope, info, desc);
    }
    return transfer.host.error.status != VARVE_OK
               ? varve_transfer_end(&transfer, status, "apply a delta", NULL, NULL)
               : status;
}

varve_status varve_detail_delta_apply(const varve_codec *codec, varve_world *world, const void *data,
                                      size_t size, const varve_delta_apply_desc *desc) {
    static const varve_delta_apply_desc defaults;
    return receive(codec, world, data, size, desc ? desc : &defaults, true);
}

varve_status varve_delta_apply_next(const varve_codec *codec, varve_world *world, const void *data,
                                    size_t size, const varve_delta_apply_desc *desc) {
    return receive(codec, world, data, size, desc, false);
}

bool varve_delta_is_at(varve_world *world, uint64_t after) {
    /* If the world has not changed since the restore, this gives the snapshot its checksum too. */
    const uint64_t checksum = varve_checksum(world, 0);
    const receiver *kept = (const receiver *)varve_world_attachment(world, &kind);
    return checksum != 0 && (checksum == after || (kept && kept->last_after == after &&
                                                   checksum == varve_snapshot_checksum(kept->last, 0)));
}
