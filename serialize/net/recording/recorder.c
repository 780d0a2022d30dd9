/* A recorder is a ring of frames between the game's thread and one that writes them.
 *
 *     released <= written <= added
 *
 * The game's thread fills a slot and raises `added`. The other writes it and raises `written`. Only the
 * game's thread may destroy a snapshot, so it comes back for the written ones, all but the newest: that is
 * the base of the next delta. */
#include "core/frame/thread.h"
#include "serialize/content/disk.h"
#include "serialize/net/recording/writer.h"
#include "serialize/snapshot/snapshot.h"

enum {
    DEFAULT_PENDING = 32,
    MOST_PENDING = 1 << 16
};

typedef struct pending_frame {
    uint64_t number;
    varve_snapshot *snapshot;
    varve_bytes input; /* its memory stays with the slot */
} pending_frame;

struct varve_recorder {
    varve_thread thread; /* first, so that the thread finds its recorder */
    bool has_thread;
    varve_memory memory;

    /* The lock guards these. The game's thread alone writes `added`, and so may read it at any time. */
    varve_lock lock;
    varve_signal changed;
    uint64_t added;
    uint64_t written;
    bool is_closing;
    varve_error failure; /* the first; frames after it count as written, and are not */

    /* The game's thread alone uses these. */
    uint64_t released;
    uint64_t last_number;
    bool is_asking; /* the game's varve_input_callback is running */

    varve_recording_writer writer; /* the other thread's while written < added */
    size_t capacity;
    pending_frame frames[];
};

static pending_frame *slot_of(varve_recorder *recorder, uint64_t count) {
    return &recorder->frames[count % recorder->capacity];
}

static size_t size_with(size_t capacity) {
    return sizeof(varve_recorder) + capacity * sizeof(pending_frame);
}

/* ---- The thread ---- */

/* The caller has the lock, which this lets go of while it works. */
static void write_next(varve_recorder *recorder) {
    const pending_frame *frame = slot_of(recorder, recorder->written);
    if (recorder->failure.status == VARVE_OK) {
        varve_lock_release(&recorder->lock);
        const varve_status status =
            varve_recording_writer_add(&recorder->writer, frame->number, frame->snapshot, &frame->input);
        varve_lock_acquire(&recorder->lock);
        if (status != VARVE_OK) {
            varve_host host = {.user = NULL};
            varve_report(&host, status, "frame %" PRIu64 " was not written: %s", frame->number,
                         recorder->writer.transfer.host.error.message);
            recorder->failure = host.error;
        }
    }
    recorder->written++;
    varve_signal_all(&recorder->changed);
}

static void run(varve_thread *thread) {
    varve_recorder *recorder = (varve_recorder *)thread;
    varve_lock_acquire(&recorder->lock);
    while (recorder->written < recorder->added || !recorder->is_closing) {
        if (recorder->written < recorder->added) {
            write_next(recorder);
        } else {
            varve_signal_wait(&recorder->changed, &recorder->lock);
        }
    }
    varve_lock_release(&recorder->lock);
}

/* ---- The game's side ---- */

static void release_below(varve_recorder *recorder, uint64_t end) {
    while (recorder->released < end) {
        varve_snapshot_destroy(slot_of(recorder, recorder->released++)->snapshot);
    }
}

/* Waits until at most `pending` frames are left to write, and releases those that are done with. Reports the
 * writer's failure, if it has had one. */
static varve_status catch_up(varve_recorder *recorder, varve_host *host, size_t pending) {
    varve_lock_acquire(&recorder->lock);
    while (recorder->added - recorder->written > pending) {
        varve_signal_wait(&recorder->changed, &recorder->lock);
    }
    const uint64_t written = recorder->written;
    const varve_status status = recorder->failure.status;
    if (status != VARVE_OK) {
        host->error = recorder->failure;
    }
    varve_lock_release(&recorder->lock);
    release_below(recorder, written > 0 ? written - 1 : 0);
    return status;
}

static varve_status check_desc(varve_transfer *transfer, const varve_recorder_desc *desc) {
    const struct {
        const char *name;
        int64_t value, most;
    } members[] = {{"keyframe_interval", desc->keyframe_interval, VARVE_MAX_KEYFRAME_INTERVAL},
                   {"compression", desc->compression, VARVE_MAX_COMPRESSION},
                   {"max_pending", desc->max_pending, MOST_PENDING}};
    for (size_t i = 0; i < sizeof members / sizeof *members; i++) {
        if (members[i].value > members[i].most) {
            return VARVE_FAIL(&transfer->host, VARVE_ERR_ARGUMENT,
                              "`%s` is %" PRId64 ", and may be at most %" PRId64, members[i].name,
                              members[i].value, members[i].most);
        }
    }
    return VARVE_OK;
}

/* NULL after reporting. */
static varve_recorder *make(varve_transfer *transfer, size_t capacity) {
    varve_recorder *recorder = varve_allocate(&transfer->memory, 1, size_with(capacity), "a recorder");
    if (!recorder) {
        return NULL;
    }
    if (varve_lock_init(&recorder->lock)) {
        if (varve_signal_init(&recorder->changed)) {
            recorder->memory = varve_memory_quiet(&transfer->memory);
            recorder->capacity = capacity;
            recorder->thread.run = run;
            return recorder;
        }
        varve_lock_discard(&recorder->lock);
    }
    varve_release(&transfer->memory, recorder, 1, size_with(capacity));
    varve_report(&transfer->host, VARVE_ERR_MEMORY, "out of memory for a recorder's lock");
    return NULL;
}

/* Closes the writer and frees the recorder, whose thread has ended. Returns the first failure. */
static varve_status destroy(varve_recorder *recorder, varve_host *host, varve_status status) {
    status = varve_recording_writer_close(&recorder->writer, status);
    if (status != VARVE_OK && host->error.status == VARVE_OK) {
        host->error = recorder->writer.transfer.host.error;
    }
    release_below(recorder, recorder->added);
    for (size_t i = 0; i < recorder->capacity; i++) {
        varve_bytes_release(&recorder->frames[i].input);
    }
    varve_signal_discard(&recorder->changed);
    varve_lock_discard(&recorder->lock);
    varve_memory memory = recorder->memory;
    varve_release(&memory, recorder, 1, size_with(recorder->capacity));
    return status;
}

varve_recorder *varve_detail_recorder_create(const varve_codec *codec, const char *path,
                                             const varve_recorder_desc *desc, varve_error *error) {
    static const varve_recorder_desc defaults;
    desc = desc ? desc : &defaults;
    varve_transfer transfer;
    varve_recorder *recorder = NULL;
    if (varve_recording_begin_call(&transfer, desc->allocator) == VARVE_OK &&
        varve_disk_check_path(&transfer, path) == VARVE_OK && check_desc(&transfer, desc) == VARVE_OK &&
        (recorder = make(&transfer, (size_t)(desc->max_pending ? desc->max_pending : DEFAULT_PENDING) + 1))) {
        const varve_status status = varve_recording_writer_open(&recorder->writer, codec, path, desc);
        if (status == VARVE_OK) {
            recorder->has_thread = !desc->synchronous && varve_thread_start(&recorder->thread);
            return recorder;
        }
        destroy(recorder, &transfer.host, status);
    }
    varve_transfer_end(&transfer, transfer.host.error.status, "record to", path, error);
    return NULL;
}

/* Each call may destroy snapshots, so it is refused where that would be. */
static varve_status begin(varve_transfer *transfer, varve_recorder *recorder) {
    varve_recording_begin_call(transfer, recorder ? recorder->memory.allocator : varve_default_allocator());
    if (!recorder) {
        return VARVE_FAIL(&transfer->host, VARVE_ERR_ARGUMENT, "`recorder` is NULL");
    }
    if (recorder->is_asking) {
        return VARVE_FAIL(&transfer->host, VARVE_ERR_BUSY,
                          "the call comes from the recorder's own input source");
    }
    for (uint64_t count = recorder->released; count < recorder->added; count++) {
        const varve_store *store = slot_of(recorder, count)->snapshot->store;
        if (varve_is_busy(&store->busy)) {
            return VARVE_FAIL(
                &transfer->host, VARVE_ERR_BUSY,
                "its snapshots cannot be destroyed from inside a call that takes, restores or destroys one");
        }
    }
    return VARVE_OK;
}

static bool is_later(const varve_recorder *recorder, uint64_t number) {
    return recorder->added == 0 || number > recorder->last_number;
}

static varve_status check_frame(const varve_recorder *recorder, varve_host *host, uint64_t number,
                                const varve_snapshot *snapshot, const void *input, size_t input_size) {
    if (!snapshot || (!input && input_size > 0)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "`%s` is NULL", snapshot ? "input" : "snapshot");
    }
    if (input_size > VARVE_MAX_RECORDED_INPUT) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "the input has %zu bytes, and may have at most %u",
                          input_size, VARVE_MAX_RECORDED_INPUT);
    }
    if (!is_later(recorder, number)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "frame %" PRIu64 " does not come after frame %" PRIu64
                          ": with rollback, add a frame once it is confirmed",
                          number, recorder->last_number);
    }
    return VARVE_OK;
}

static varve_status add(varve_recorder *recorder, varve_transfer *transfer, uint64_t number,
                        const varve_snapshot *snapshot, const void *input, size_t input_size) {
    /* One slot holds the base, and this frame needs another. */
    pending_frame *frame = slot_of(recorder, recorder->added);
    varve_status status = check_frame(recorder, &transfer->host, number, snapshot, input, input_size);
    if (status != VARVE_OK ||
        (status = catch_up(recorder, &transfer->host, recorder->capacity - 2)) != VARVE_OK ||
        (status = varve_bytes_reserve(transfer, &frame->input, input_size)) != VARVE_OK) {
        return status;
    }
    assert(recorder->added - recorder->released < recorder->capacity);
    if (input_size > 0) {
        memcpy(frame->input.data, input, input_size);
    }
    frame->input.size = input_size;
    frame->number = recorder->last_number = number;
    frame->snapshot = varve_snapshot_retain(snapshot);

    varve_lock_acquire(&recorder->lock);
    recorder->added++;
    if (!recorder->has_thread) {
        write_next(recorder);
    }
    varve_signal_all(&recorder->changed);
    varve_lock_release(&recorder->lock);
    return recorder->has_thread ? VARVE_OK : catch_up(recorder, &transfer->host, 0);
}

varve_status varve_detail_recorder_add(varve_recorder *recorder, uint64_t frame,
                                       const varve_snapshot *snapshot, const void *input, size_t input_size,
                                       varve_error *error) {
    varve_transfer transfer;
    varve_status status = begin(&transfer, recorder);
    if (status == VARVE_OK) {
        status = add(recorder, &transfer, frame, snapshot, input, input_size);
    }
    return varve_transfer_end(&transfer, status, "record a frame", NULL, error);
}

/* The source may change or destroy the history, so its frames are retained first. */
static varve_status add_history(varve_recorder *recorder, varve_transfer *transfer,
                                const varve_history *history, varve_input_callback *input, void *user) {
    const size_t count = varve_history_frames(history, NULL, 0);
    const size_t frame_size = sizeof(uint64_t) + sizeof(varve_snapshot *);
    uint64_t *numbers = varve_allocate(&transfer->memory, count, frame_size, "a history's frames");
    if (!numbers) {
        return VARVE_ERR_MEMORY;
    }
    varve_snapshot **snapshots = (void *)(numbers + count);
    varve_history_frames(history, numbers, count);
    for (size_t i = 0; i < count; i++) {
        snapshots[i] = varve_snapshot_retain(varve_history_snapshot(history, numbers[i]));
    }
    varve_status status = VARVE_OK;
    for (size_t i = 0; i < count; i++) {
        if (status == VARVE_OK && is_later(recorder, numbers[i])) {
            size_t size = 0;
            recorder->is_asking = true;
            const void *bytes = input ? input(numbers[i], &size, user) : NULL;
            recorder->is_asking = false;
            status = add(recorder, transfer, numbers[i], snapshots[i], bytes, size);
        }
        varve_snapshot_destroy(snapshots[i]);
    }
    varve_release(&transfer->memory, numbers, count, frame_size);
    return status;
}

varve_status varve_detail_recorder_add_history(varve_recorder *recorder, const varve_history *history,
                                               varve_input_callback *input, void *user, varve_error *error) {
    varve_transfer transfer;
    varve_status status = begin(&transfer, recorder);
    if (status == VARVE_OK) {
        status = history ? add_history(recorder, &transfer, history, input, user)
                         : VARVE_FAIL(&transfer.host, VARVE_ERR_ARGUMENT, "`history` is NULL");
    }
    return varve_transfer_end(&transfer, status, "record a history", NULL, error);
}

varve_status varve_detail_recorder_flush(varve_recorder *recorder, varve_error *error) {
    varve_transfer transfer;
    varve_status status = begin(&transfer, recorder);
    if (status == VARVE_OK && (status = catch_up(recorder, &transfer.host, 0)) == VARVE_OK &&
        (status = varve_recording_writer_flush(&recorder->writer)) != VARVE_OK) {
        varve_lock_acquire(&recorder->lock);
        transfer.host.error = recorder->failure = recorder->writer.transfer.host.error;
        varve_lock_release(&recorder->lock);
    }
    return varve_transfer_end(&transfer, status, "flush a recording", NULL, error);
}

varve_status varve_detail_recorder_finish(varve_recorder *recorder, varve_error *error) {
    varve_transfer transfer;
    if (!recorder) {
        return VARVE_OK;
    }
    if (begin(&transfer, recorder) != VARVE_OK) {
        return varve_transfer_end(&transfer, VARVE_ERR_BUSY, "finish a recording", NULL, error);
    }
    if (recorder->has_thread) {
        varve_lock_acquire(&recorder->lock);
        recorder->is_closing = true;
        varve_signal_all(&recorder->changed);
        varve_lock_release(&recorder->lock);
        varve_thread_join(&recorder->thread);
    }
    const varve_status status = destroy(recorder, &transfer.host, catch_up(recorder, &transfer.host, 0));
    return varve_transfer_end(&transfer, status, "finish a recording", NULL, error);
}
