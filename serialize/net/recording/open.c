/* Opening a recording, and reading its frames' bytes. */
#include "serialize/binary/format.h"
#include "serialize/content/disk.h"
#include "serialize/net/delta/format.h"
#include "serialize/net/recording/reader.h"
#include "storage/base/filesystem.h"
#include "storage/base/hash.h"

enum {
    DEFAULT_LIMIT = 128 << 20,
    DEFAULT_EXPANSION = 64
};

/* ---- Bytes ---- */

/* The range lies within the size that the file had when it was opened. */
static varve_status read_at(const varve_recording *recording, varve_transfer *transfer, uint64_t offset,
                            void *to, size_t size) {
    assert(offset + size <= recording->size);
    if (recording->is_closed) {
        return VARVE_FAIL(&transfer->host, VARVE_ERR_ARGUMENT, "a callback has closed the recording");
    }
    if (recording->descriptor < 0) {
        if (size > 0) {
            memcpy(to, recording->data + (size_t)offset, size);
        }
        return VARVE_OK;
    }
    if (!varve_filesystem_seek(recording->descriptor, offset)) {
        return varve_disk_fail(transfer, "seeking in it failed");
    }
    for (size_t done = 0; done < size;) {
        const ptrdiff_t step = varve_filesystem_read(recording->descriptor, (char *)to + done,
                                                     VARVE_MIN(size - done, VARVE_FILE_STEP));
        if (step <= 0) {
            return step < 0
                       ? varve_disk_fail(transfer, "reading it failed")
                       : VARVE_FAIL(&transfer->host, VARVE_ERR_IO, "the file has shrunk since it was opened");
        }
        done += (size_t)step;
    }
    return VARVE_OK;
}

static varve_status fill_buffer(varve_recording *recording, varve_transfer *transfer, uint64_t offset,
                                uint32_t size) {
    if (size > recording->max_bytes) {
        return VARVE_FAIL(&transfer->host, VARVE_ERR_LIMIT,
                          "%" PRIu32 " bytes of a frame are past the limit (max_bytes) of %" PRIu64, size,
                          recording->max_bytes);
    }
    recording->buffer.size = 0;
    const varve_status status = varve_bytes_reserve(transfer, &recording->buffer, VARVE_MAX(size, 1));
    if (status != VARVE_OK) {
        return status;
    }
    recording->buffer.size = size;
    return read_at(recording, transfer, offset, recording->buffer.data, size);
}

varve_status varve_recording_fail_at(const varve_recording *recording, varve_host *host, size_t index,
                                     varve_status status, varve_error cause) {
    return VARVE_FAIL(host, status, "frame %" PRIu64 ": %s", recording->frames.items[index].head.number,
                      cause.message);
}

varve_status varve_recording_read_delta(varve_recording *recording, varve_transfer *transfer, size_t index,
                                        varve_envelope *envelope) {
    const varve_listed_frame *frame = &recording->frames.items[index];
    varve_host *host = &transfer->host;
    varve_status status =
        fill_buffer(recording, transfer, frame->offset + frame->head.input_size, frame->head.delta_size);
    if (status != VARVE_OK || (status = varve_envelope_open(host, &varve_delta_kind, recording->buffer.data,
                                                            recording->buffer.size, envelope)) != VARVE_OK) {
        return varve_recording_fail_at(recording, host, index, status, host->error);
    }
    const uint64_t before = frame->head.kind == VARVE_FRAME_KEY ? 0 : frame[-1].head.checksum;
    if (varve_load_little(envelope->head, 8) != before ||
        varve_load_little(envelope->head + 8, 8) != frame->head.checksum) {
        return VARVE_FAIL(host, VARVE_ERR_FORMAT, "frame %" PRIu64 ": its delta is for other frames",
                          frame->head.number);
    }
    return VARVE_OK;
}

/* Reads a frame's input into `buffer`, and checks it. */
static varve_status read_input(varve_recording *recording, varve_transfer *transfer, size_t index) {
    const varve_listed_frame *frame = &recording->frames.items[index];
    const varve_status status = fill_buffer(recording, transfer, frame->offset, frame->head.input_size);
    if (status == VARVE_OK &&
        varve_hash(recording->buffer.data, recording->buffer.size) != frame->head.input_hash) {
        return VARVE_FAIL(&transfer->host, VARVE_ERR_FORMAT, "frame %" PRIu64 ": its input is damaged",
                          frame->head.number);
    }
    return status;
}

/* ---- Listing the frames ---- */

/* What no recorder writes, in a head whose hash is sound; or NULL. `run_length` counts the frames from the
 * last keyframe on. */
static const char *find_fault(const varve_recording *recording, const varve_frame_head *head,
                              size_t run_length) {
    const size_t count = recording->frames.count;
    if (head->kind > VARVE_FRAME_KEY) {
        return "is of no known kind";
    }
    if (head->checksum == 0 || head->input_size > VARVE_MAX_RECORDED_INPUT || head->delta_size > INT32_MAX) {
        return "has no checksum, or is too large";
    }
    if (count > 0 && head->number <= recording->frames.items[count - 1].head.number) {
        return "has a number that does not rise";
    }
    if (head->kind == VARVE_FRAME_DELTA && (count == 0 || run_length >= VARVE_MAX_KEYFRAME_INTERVAL)) {
        return "should be a keyframe";
    }
    return NULL;
}

static varve_status end_early(varve_recording *recording, const char *how, uint64_t offset) {
    varve_report(&recording->problem, VARVE_ERR_FORMAT, "it is %s at byte %" PRIu64 " of %" PRIu64, how,
                 offset, recording->size);
    return VARVE_OK;
}

/* Stops, with no failure, at the first head that is damaged or whose frame is not all there. */
static varve_status list_frames(varve_recording *recording, varve_transfer *transfer) {
    size_t run_length = 0;
    for (uint64_t offset = VARVE_RECORDING_START_SIZE;;) {
        uint8_t bytes[VARVE_FRAME_HEAD_SIZE];
        varve_listed_frame frame = {.offset = offset + sizeof bytes};
        if (frame.offset > recording->size) {
            return end_early(recording, "unfinished or cut short", offset);
        }
        const varve_status status = read_at(recording, transfer, offset, bytes, sizeof bytes);
        if (status != VARVE_OK) {
            return status;
        }
        if (!varve_frame_head_load(bytes, &frame.head)) {
            return end_early(recording, "damaged", offset);
        }
        if (frame.head.kind == VARVE_FRAME_END) {
            return frame.offset == recording->size
                       ? VARVE_OK
                       : end_early(recording, "followed by other bytes", frame.offset);
        }
        const char *fault = find_fault(recording, &frame.head, run_length);
        if (fault) {
            return VARVE_FAIL(&transfer->host, VARVE_ERR_FORMAT,
                              "it is malformed: the frame at byte %" PRIu64 " %s", offset, fault);
        }
        const uint64_t end = frame.offset + frame.head.input_size + frame.head.delta_size;
        if (end > recording->size) {
            return end_early(recording, "unfinished or cut short", offset);
        }
        if (!VARVE_RESERVE(&recording->memory, &recording->frames, recording->frames.count + 1,
                           "a recording's frames")) {
            return VARVE_ERR_MEMORY;
        }
        VARVE_APPEND(&recording->frames, frame);
        run_length = frame.head.kind == VARVE_FRAME_KEY ? 1 : run_length + 1;
        offset = end;
    }
}

/* After a power cut, a file may have its length and its last heads, but not the bytes that they announce. */
static varve_status drop_torn_frames(varve_recording *recording, varve_transfer *transfer) {
    for (; recording->frames.count > 0; recording->frames.count--) {
        const size_t last = recording->frames.count - 1;
        varve_status status = read_input(recording, transfer, last);
        if (status == VARVE_OK) {
            status = varve_recording_read_delta(recording, transfer, last, &(varve_envelope){.head = NULL});
        }
        if (status != VARVE_ERR_FORMAT) {
            return status;
        }
        end_early(recording, "damaged", recording->frames.items[last].offset - VARVE_FRAME_HEAD_SIZE);
    }
    return VARVE_OK;
}

/* Anything but an ordinary file seems to be empty. */
static varve_status check_is_ordinary(const varve_recording *recording, varve_transfer *transfer) {
    const ptrdiff_t count = recording->descriptor >= 0 && recording->size == 0
                                ? varve_filesystem_read(recording->descriptor, &(char){0}, 1)
                                : 0;
    if (count < 0) {
        return varve_disk_fail(transfer, "reading it failed");
    }
    return count == 0 ? VARVE_OK : VARVE_FAIL(&transfer->host, VARVE_ERR_IO, "it is not an ordinary file");
}

static varve_status read_file(varve_recording *recording, varve_transfer *transfer) {
    uint8_t start[VARVE_RECORDING_START_SIZE];
    const size_t size = (size_t)VARVE_MIN(recording->size, sizeof start);
    varve_envelope envelope;
    varve_status status = check_is_ordinary(recording, transfer);
    if (status != VARVE_OK || (status = read_at(recording, transfer, 0, start, size)) != VARVE_OK ||
        (status = varve_envelope_open(&transfer->host, &varve_recording_kind, start, size, &envelope)) !=
            VARVE_OK ||
        (status = list_frames(recording, transfer)) != VARVE_OK) {
        return status;
    }
    recording->version = envelope.version;
    recording->release = (uint32_t)varve_load_little(envelope.head, VARVE_RELEASE_SIZE);
    if (recording->problem.error.status != VARVE_OK) {
        status = drop_torn_frames(recording, transfer);
    }
    for (size_t i = 0; i < recording->frames.count; i++) {
        recording->keyframe_count += recording->frames.items[i].head.kind == VARVE_FRAME_KEY;
    }
    return status;
}

/* ---- The calls ---- */

/* Takes over the descriptor of `source`, which says where the bytes are. NULL after reporting. */
static varve_recording *open_source(varve_transfer *transfer, const varve_recording *source,
                                    const varve_recording_desc *desc) {
    varve_recording *recording = varve_allocate(&transfer->memory, 1, sizeof *recording, "a recording");
    if (!recording) {
        if (source->descriptor >= 0) {
            varve_filesystem_close(source->descriptor);
        }
        return NULL;
    }
    *recording = *source;
    recording->memory = transfer->memory;
    recording->add_types = desc->add_types;
    recording->max_bytes =
        desc->max_bytes ? desc->max_bytes : DEFAULT_LIMIT + DEFAULT_EXPANSION * recording->size;
    const varve_status status = read_file(recording, transfer);
    recording->memory.host = NULL;
    if (status != VARVE_OK) {
        varve_detail_recording_close(recording);
        return NULL;
    }
    return recording;
}

static const varve_recording_desc defaults = {.max_bytes = 0};

varve_recording *varve_detail_recording_open(const char *path, const varve_recording_desc *desc,
                                             varve_error *error) {
    desc = desc ? desc : &defaults;
    varve_transfer transfer;
    varve_recording *recording = NULL;
    if (varve_recording_begin_call(&transfer, desc->allocator) == VARVE_OK &&
        varve_disk_check_path(&transfer, path) == VARVE_OK) {
        varve_recording source = {.descriptor = varve_filesystem_open(path)};
        if (source.descriptor < 0) {
            varve_disk_fail(&transfer, "opening it failed");
        } else {
            source.size = varve_filesystem_size(source.descriptor);
            recording = open_source(&transfer, &source, desc);
        }
    }
    varve_transfer_end(&transfer, recording ? VARVE_OK : transfer.host.error.status, "open the recording",
                       path, error);
    return recording;
}

varve_recording *varve_detail_recording_open_memory(const void *data, size_t size,
                                                    const varve_recording_desc *desc, varve_error *error) {
    desc = desc ? desc : &defaults;
    varve_transfer transfer;
    varve_recording *recording = NULL;
    const varve_status status = varve_recording_begin_call(&transfer, desc->allocator);
    if (!data && size > 0) {
        varve_report(&transfer.host, VARVE_ERR_ARGUMENT, "`data` is NULL");
    } else if (status == VARVE_OK) {
        recording =
            open_source(&transfer, &(varve_recording){.descriptor = -1, .data = data, .size = size}, desc);
    }
    varve_transfer_end(&transfer, recording ? VARVE_OK : transfer.host.error.status, "open a recording", NULL,
                       error);
    return recording;
}

void varve_recording_let_go(varve_recording *recording) {
    if (!varve_let_go(&recording->seeks)) {
        return;
    }
    varve_world_destroy(recording->decoder);
    varve_bytes_release(&recording->buffer);
    varve_memory memory = recording->memory;
    VARVE_DISCARD(&memory, &recording->frames);
    varve_release(&memory, recording, 1, sizeof *recording);
}

void varve_detail_recording_close(varve_recording *recording) {
    if (!recording) {
        return;
    }
    if (recording->descriptor >= 0) {
        varve_filesystem_close(recording->descriptor);
    }
    recording->is_closed = true;
    varve_recording_let_go(recording);
}

varve_recording_info varve_detail_recording_inspect(const varve_recording *recording) {
    if (!recording) {
        return (varve_recording_info){0};
    }
    const varve_error *problem = &recording->problem.error;
    return (varve_recording_info){.version = recording->version,
                                  .release = recording->release,
                                  .size = recording->size,
                                  .frame_count = recording->frames.count,
                                  .keyframe_count = recording->keyframe_count,
                                  .problem = problem->status != VARVE_OK ? problem->message : NULL};
}

varve_recorded_frame varve_detail_recording_frame_at(const varve_recording *recording, size_t index) {
    if (!recording || index >= recording->frames.count) {
        return (varve_recorded_frame){0};
    }
    const varve_frame_head *head = &recording->frames.items[index].head;
    return (varve_recorded_frame){.number = head->number,
                                  .checksum = head->checksum,
                                  .state_size = head->delta_size,
                                  .input_size = head->input_size,
                                  .is_keyframe = head->kind == VARVE_FRAME_KEY};
}

varve_status varve_recording_find(const varve_recording *recording, varve_host *host, uint64_t number,
                                  size_t *index) {
    const varve_listed_frame *frames = recording->frames.items;
    const size_t count = recording->frames.count;
    if (count == 0) {
        return VARVE_FAIL(host, VARVE_ERR_MISSING, "frame %" PRIu64 " is not in it: it has no frames",
                          number);
    }
    size_t low = 0;
    for (size_t high = count - 1; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (frames[middle].head.number < number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    *index = low;
    if (frames[low].head.number != number) {
        const bool was_skipped = low > 0 && frames[low].head.number > number;
        return VARVE_FAIL(host, VARVE_ERR_MISSING,
                          "frame %" PRIu64 " %s: it holds frames %" PRIu64 " to %" PRIu64, number,
                          was_skipped ? "was skipped" : "is not in it", frames[0].head.number,
                          frames[count - 1].head.number);
    }
    return VARVE_OK;
}

varve_status varve_detail_recording_input(varve_recording *recording, uint64_t frame, varve_bytes *bytes,
                                          varve_error *error) {
    varve_transfer transfer;
    size_t index = 0;
    varve_status status = varve_recording_begin_call(&transfer, recording ? recording->memory.allocator
                                                                          : varve_default_allocator());
    if (!recording || !bytes) {
        status =
            VARVE_FAIL(&transfer.host, VARVE_ERR_ARGUMENT, "`%s` is NULL", recording ? "bytes" : "recording");
    } else if (status == VARVE_OK &&
               (status = varve_recording_find(recording, &transfer.host, frame, &index)) == VARVE_OK &&
               (status = read_input(recording, &transfer, index)) == VARVE_OK &&
               (status = varve_bytes_reserve(&transfer, bytes, recording->buffer.size)) == VARVE_OK) {
        bytes->size = recording->buffer.size;
        if (bytes->size > 0) {
            memcpy(bytes->data, recording->buffer.data, bytes->size);
        }
    }
    return varve_transfer_end(&transfer, status, "read a recording's input", NULL, error);
}
