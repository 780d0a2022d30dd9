#include "serialize/net/recording/writer.h"

#include "serialize/binary/format.h"
#include "serialize/content/disk.h"
#include "serialize/net/delta/format.h"
#include "storage/base/filesystem.h"
#include "storage/base/hash.h"

#include <varve/version.h>

#include <errno.h>

/* With no interval given, a seek unpacks at most about nine times the world. A small delta costs more to
 * apply than its size says, so their count is bounded too. */
enum {
    DELTAS_PER_KEYFRAME = 8,
    LEAST_DELTAS_SIZE = 64 << 10,
    LONGEST_DEFAULT_RUN = 300,
    FINGERPRINT_SIZE = 4
};

/* ---- The file ---- */

static varve_status append(varve_recording_writer *writer, const void *data, size_t size) {
    return varve_disk_write(writer->descriptor, data, size)
               ? VARVE_OK
               : varve_disk_fail(&writer->transfer, "writing it failed");
}

static varve_status append_head(varve_recording_writer *writer, const varve_frame_head *head) {
    uint8_t bytes[VARVE_FRAME_HEAD_SIZE];
    varve_frame_head_store(bytes, head);
    return append(writer, bytes, sizeof bytes);
}

/* A new file is opened again as an old one is, which locks it against a second recorder. */
static int open_empty(char *path, varve_file_kind kind) {
    if (kind == VARVE_FILE_ABSENT) {
        const int made = varve_filesystem_create(path, false);
        if (made < 0 || !varve_filesystem_close(made)) {
            return -1;
        }
        varve_filesystem_flush_name(path);
    }
    const int descriptor = varve_filesystem_open_to_write(path);
    if (descriptor >= 0 && varve_filesystem_size(descriptor) > 0 &&
        !varve_filesystem_truncate(descriptor, 0)) {
        const int cause = errno;
        varve_filesystem_close(descriptor);
        errno = cause;
        return -1;
    }
    return descriptor;
}

static varve_status open_file(varve_recording_writer *writer, const char *path) {
    varve_transfer *transfer = &writer->transfer;
    const size_t room = strlen(path) + VARVE_PATH_SIZE;
    char *resolved = varve_allocate(&transfer->memory, room, 1, "a path");
    if (!resolved) {
        return VARVE_ERR_MEMORY;
    }
    varve_file_kind kind;
    if (varve_filesystem_resolve(path, resolved, &kind)) {
        writer->descriptor = open_empty(resolved, kind);
    }
    const varve_status status =
        writer->descriptor < 0 ? varve_disk_fail(transfer, "opening it failed") : VARVE_OK;
    varve_release(&transfer->memory, resolved, room, 1);
    return status;
}

varve_status varve_recording_writer_open(varve_recording_writer *writer, const varve_codec *codec,
                                         const char *path, const varve_recorder_desc *desc) {
    *writer = (varve_recording_writer){.codec = codec, .desc = *desc, .descriptor = -1};
    varve_transfer *transfer = &writer->transfer;
    uint8_t release[VARVE_RELEASE_SIZE];
    varve_store_little(release, VARVE_VERSION, sizeof release);
    varve_status status = varve_recording_begin_call(transfer, desc->allocator);
    if (status != VARVE_OK ||
        (status = varve_envelope_seal(transfer, codec, &varve_recording_kind, release,
                                      &(varve_wire_writer){.count = 0}, -1, &writer->packed)) != VARVE_OK ||
        (status = open_file(writer, path)) != VARVE_OK) {
        return status;
    }
    assert(writer->packed.size == VARVE_RECORDING_START_SIZE);
    return append(writer, writer->packed.data, writer->packed.size);
}

varve_status varve_recording_writer_flush(varve_recording_writer *writer) {
    return varve_filesystem_flush(writer->descriptor)
               ? VARVE_OK
               : varve_disk_fail(&writer->transfer, "flushing it failed");
}

varve_status varve_recording_writer_close(varve_recording_writer *writer, varve_status status) {
    if (status == VARVE_OK &&
        (status = append_head(writer, &(varve_frame_head){.kind = VARVE_FRAME_END})) == VARVE_OK) {
        status = varve_recording_writer_flush(writer);
    }
    if (writer->descriptor >= 0 && !varve_filesystem_close(writer->descriptor) && status == VARVE_OK) {
        status = varve_disk_fail(&writer->transfer, "closing it failed");
    }
    VARVE_DISCARD(&writer->transfer.memory, &writer->described);
    varve_bytes_release(&writer->stored);
    varve_bytes_release(&writer->packed);
    return status;
}

/* ---- Encoding. A type is described by the first delta that names it after each keyframe. Which types a
 * delta names is known only once it is written, so such a delta is written twice. ---- */

/* Writes a delta into `stored`, uncompressed, and points the envelope at it. */
static varve_status write_delta(varve_recording_writer *writer, const varve_snapshot *before,
                                const varve_snapshot *after, bool describes, varve_envelope *envelope) {
    const varve_delta_desc desc = {
        .compression = -1, .describe_types = describes, .allocator = writer->desc.allocator};
    varve_host *host = &writer->transfer.host;
    const varve_status status =
        varve_detail_delta_write(writer->codec, before, after, &writer->stored, &desc, &host->error);
    return status != VARVE_OK ? status
                              : varve_envelope_open(host, &varve_delta_kind, writer->stored.data,
                                                    writer->stored.size, envelope);
}

/* Adds a type to `described`. VARVE_ERR_MISMATCH if that has it with another layout. */
static varve_status note_type(varve_recording_writer *writer, varve_described_type type) {
    for (size_t i = 0; i < writer->described.count; i++) {
        const varve_described_type *known = &writer->described.items[i];
        if (known->name_hash == type.name_hash) {
            return known->fingerprint == type.fingerprint
                       ? VARVE_OK
                       : VARVE_FAIL(&writer->transfer.host, VARVE_ERR_MISMATCH, "a type has two layouts");
        }
    }
    return VARVE_PUSH(&writer->transfer.memory, &writer->described, "a recording's types", type)
               ? VARVE_OK
               : VARVE_ERR_MEMORY;
}

/* Notes each type that an uncompressed delta with no descriptions names. */
static varve_status note_types(varve_recording_writer *writer, const varve_envelope *envelope) {
    varve_wire_reader in = {.start = envelope->packed,
                            .at = envelope->packed,
                            .end = envelope->packed + envelope->packed_size,
                            .memory = &writer->transfer.memory};
    varve_get_number(&in); /* its flags */
    for (size_t left = varve_get_count(&in, "the count of types"); left > 0; left--) {
        const size_t length = varve_get_count(&in, "the length of a name");
        const uint8_t *name = varve_get_bytes(&in, (uint64_t)length + FINGERPRINT_SIZE);
        if (name) {
            const uint32_t fingerprint = (uint32_t)varve_load_little(name + length, FINGERPRINT_SIZE);
            varve_wire_accept(
                &in, note_type(writer, (varve_described_type){varve_hash(name, length), fingerprint}));
        }
    }
    return in.status;
}

/* Leaves the finished delta in `packed`. `before` is NULL for a keyframe. */
static varve_status encode(varve_recording_writer *writer, const varve_snapshot *before,
                           const varve_snapshot *after) {
    if (!before) {
        writer->described.count = 0;
    }
    const size_t described_count = writer->described.count;
    varve_envelope envelope;
    varve_status status = write_delta(writer, before, after, false, &envelope);
    if (status != VARVE_OK || (status = note_types(writer, &envelope)) != VARVE_OK ||
        (writer->described.count > described_count &&
         (status = write_delta(writer, before, after, true, &envelope)) != VARVE_OK)) {
        return status;
    }
    writer->run_length = before ? writer->run_length + 1 : 1;
    writer->deltas_size = before ? writer->deltas_size + envelope.packed_size : 0;
    writer->keyframe_size = before ? writer->keyframe_size : envelope.packed_size;
    const varve_wire_writer body = {.items = (uint8_t *)envelope.packed, .count = envelope.packed_size};
    return varve_envelope_seal(&writer->transfer, writer->codec, &varve_delta_kind, envelope.head, &body,
                               writer->desc.compression, &writer->packed);
}

static bool is_keyframe_due(const varve_recording_writer *writer) {
    if (writer->desc.keyframe_interval > 0) {
        return writer->run_length >= writer->desc.keyframe_interval;
    }
    return writer->run_length >= LONGEST_DEFAULT_RUN ||
           writer->deltas_size >= VARVE_MAX(DELTAS_PER_KEYFRAME * writer->keyframe_size, LEAST_DELTAS_SIZE);
}

varve_status varve_recording_writer_add(varve_recording_writer *writer, uint64_t number,
                                        const varve_snapshot *snapshot, const varve_bytes *input) {
    bool is_keyframe = !writer->previous || is_keyframe_due(writer);
    varve_status status = encode(writer, is_keyframe ? NULL : writer->previous, snapshot);
    if (status == VARVE_ERR_MISMATCH && !is_keyframe) { /* a reload changed a type, and no delta spans that */
        is_keyframe = true;
        status = encode(writer, NULL, snapshot);
    }
    if (status != VARVE_OK) {
        return status;
    }
    const varve_bytes *delta = &writer->packed;
    if (delta->size > INT32_MAX) {
        return VARVE_FAIL(&writer->transfer.host, VARVE_ERR_LIMIT,
                          "it takes %zu bytes, and a frame must stay under 2 GiB", delta->size);
    }
    writer->previous = snapshot;
    const varve_frame_head head = {.kind = is_keyframe ? VARVE_FRAME_KEY : VARVE_FRAME_DELTA,
                                   .number = number,
                                   .checksum = varve_snapshot_checksum(snapshot, 0),
                                   .input_hash = varve_hash(input->size ? input->data : "", input->size),
                                   .input_size = (uint32_t)input->size,
                                   .delta_size = (uint32_t)delta->size};
    if ((status = append_head(writer, &head)) != VARVE_OK ||
        (status = append(writer, input->data, input->size)) != VARVE_OK) {
        return status;
    }
    return append(writer, delta->data, delta->size);
}
