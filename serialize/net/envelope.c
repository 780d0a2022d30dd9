#include "serialize/net/envelope.h"

#include "serialize/binary/format.h"
#include "serialize/content/disk.h"
#include "storage/base/hash.h"

enum {
    SIGNATURE_SIZE = 4,
    VERSION_AT = 4,
    PACKING_AT = 5,
    HEAD_AT = 6,
    HASH_SIZE = 8,
    LEAST_COMPRESSED = 64 /* zstd gains nothing on less */
};

varve_status varve_envelope_seal(varve_transfer *transfer, const varve_codec *codec,
                                 const varve_message_kind *kind, const void *head,
                                 const varve_wire_writer *body, int level, varve_bytes *bytes) {
    if (body->has_failed) {
        return VARVE_ERR_MEMORY;
    }
    /* Compressed aside, so that `bytes` grows only to what it needs. */
    uint8_t *packed = NULL;
    size_t size = 0;
    if (level >= 0 && body->count >= LEAST_COMPRESSED) {
        if (!(packed =
                  varve_allocate_aligned(&transfer->memory, body->count, VARVE_PLAIN_ALIGN, "a message"))) {
            return VARVE_ERR_MEMORY;
        }
        size = codec->compress(packed, body->count - 1, body->items, body->count, level ? level : 1);
    }
    const bool is_compressed = size > 0;
    size = is_compressed ? size : body->count;
    const varve_status status =
        varve_bytes_reserve(transfer, bytes, (size_t)VARVE_ENVELOPE_LIMIT + kind->head_size + size);
    if (status == VARVE_OK) {
        uint8_t *start = memcpy(bytes->data, kind->signature, SIGNATURE_SIZE);
        start[VERSION_AT] = kind->version;
        start[PACKING_AT] = is_compressed;
        if (head) {
            memcpy(start + HEAD_AT, head, kind->head_size);
        }
        uint8_t *at = varve_store_number(start + HEAD_AT + kind->head_size, body->count);
        if (size > 0) {
            memcpy(at, is_compressed ? packed : body->items, size);
        }
        const size_t hashed = (size_t)(at - start) + size;
        varve_store_little(start + hashed, varve_hash(start, hashed), HASH_SIZE);
        bytes->size = hashed + HASH_SIZE;
    }
    varve_release_aligned(&transfer->memory, packed, body->count, VARVE_PLAIN_ALIGN);
    return status;
}

varve_status varve_envelope_open(varve_host *host, const varve_message_kind *kind, const void *data,
                                 size_t size, varve_envelope *envelope) {
    const uint8_t *bytes = data;
    const size_t size_at = (size_t)HEAD_AT + kind->head_size;
    if (!data && size > 0) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "`data` is NULL");
    }
    if (size > 0 && memcmp(bytes, kind->signature, VARVE_MIN(size, SIGNATURE_SIZE)) != 0) {
        return VARVE_FAIL(host, VARVE_ERR_FORMAT, "it is not %s: the signature differs", kind->name);
    }
    if (size <= size_at + HASH_SIZE) {
        return VARVE_FAIL(host, VARVE_ERR_FORMAT, "it is cut short, at %zu bytes", size);
    }
    const size_t hashed = size - HASH_SIZE;
    if (varve_hash(bytes, hashed) != varve_load_little(bytes + hashed, HASH_SIZE)) {
        return VARVE_FAIL(host, VARVE_ERR_FORMAT,
                          "it is damaged or cut short: its %zu bytes do not match their hash", size);
    }
    if (bytes[VERSION_AT] > kind->version) {
        return VARVE_FAIL(host, VARVE_ERR_FORMAT,
                          "it is of a newer format: version %d, and this program reads up to %d",
                          bytes[VERSION_AT], kind->version);
    }
    varve_wire_reader rest = {.start = bytes,
                              .at = bytes + size_at,
                              .end = bytes + hashed,
                              .memory = &(varve_memory){.host = NULL}};
    const uint64_t body_size = varve_get_number(&rest);
    *envelope = (varve_envelope){bytes + HEAD_AT, rest.at,           varve_wire_left(&rest),
                                 body_size,       bytes[VERSION_AT], bytes[PACKING_AT] == 1};
    if (envelope->version == 0 || bytes[PACKING_AT] > 1 || !varve_wire_is_good(&rest) ||
        (!envelope->is_compressed && body_size != envelope->packed_size)) {
        return VARVE_FAIL(host, VARVE_ERR_FORMAT, "it is malformed: its version, packing or size is wrong");
    }
    return VARVE_OK;
}

bool varve_envelope_unpack(const varve_envelope *envelope, const varve_codec *codec, varve_wire_reader *in) {
    const uint8_t *body = envelope->packed;
    if (!varve_wire_claim(in, envelope->body_size, 1, "its body")) {
        return false;
    }
    const size_t size = (size_t)VARVE_MIN(envelope->body_size, SIZE_MAX / 2);
    if (envelope->is_compressed) {
        uint8_t *plain = varve_wire_scratch(in, size, 1, 1);
        if (!plain) {
            return false;
        }
        const varve_status status = codec->decompress(plain, size, envelope->packed, envelope->packed_size);
        if (status != VARVE_OK) {
            return varve_wire_accept(
                in, VARVE_FAIL(in->memory->host, status, "%s",
                               status == VARVE_ERR_MEMORY
                                   ? "out of memory: zstd could not unpack it"
                                   : "it is malformed: its body does not unpack to the size that it states"));
        }
        body = plain;
    }
    in->start = in->at = body;
    in->end = body + size;
    return true;
}
