/* The header and the hashes. The header has a hash of its own, so that a flipped bit in the signature, the
 * version or the length does not pass for a foreign, a newer or a truncated file. */
#include "serialize/binary/format.h"

#include "serialize/content/foreign.h"
#include "storage/base/hash.h"

static const uint8_t signature[VARVE_SIGNATURE_SIZE] = {0x89, 'V', 'A', 'R', 'V', 'E', '\r', '\n'};

#define REFUSE(transfer, ...) VARVE_FAIL(&(transfer)->host, VARVE_ERR_FORMAT, __VA_ARGS__)

bool varve_has_file_signature(const void *data, size_t size) {
    return data && size >= sizeof signature && memcmp(data, signature, sizeof signature) == 0;
}

void varve_write_header(uint8_t header[VARVE_HEADER_SIZE], uint32_t version, uint64_t body_size) {
    memcpy(header, signature, sizeof signature);
    varve_store_little(header + VARVE_HEADER_VERSION_AT, version, 4);
    varve_store_little(header + VARVE_HEADER_RESERVED_AT, 0, 4);
    varve_store_little(header + VARVE_HEADER_BODY_SIZE_AT, body_size, 8);
    varve_store_little(header + VARVE_HEADER_HASH_AT, varve_hash(header, VARVE_HEADER_HASH_AT), 8);
}

/* Hashes the header as if its signature were right. */
static bool header_hash_matches(const uint8_t *file) {
    uint8_t header[VARVE_HEADER_HASH_AT];
    memcpy(header, file, sizeof header);
    memcpy(header, signature, sizeof signature);
    return varve_hash(header, sizeof header) == varve_load_little(file + VARVE_HEADER_HASH_AT, 8);
}

static varve_status refuse_signature(varve_transfer *transfer, const uint8_t *file, size_t size, size_t at) {
    if (size >= VARVE_HEADER_SIZE && header_hash_matches(file)) {
        return REFUSE(transfer, "the file is damaged at byte %zu, in its signature", at);
    }
    char buffer[VARVE_FOREIGN_TEXT_SIZE];
    const char *meaning = at == 0 ? varve_describe_foreign(file, size, buffer) : NULL;
    if (meaning) {
        return REFUSE(transfer, "it is not a varve file: %s", meaning);
    }
    return REFUSE(transfer, "it is not a varve file: the signature differs at byte %zu%s", at,
                  at >= 6 ? " (were its line endings converted?)" : "");
}

varve_status varve_check_header(varve_transfer *transfer, const void *data, size_t size) {
    const uint8_t *file = data;
    for (size_t at = 0; at < size && at < sizeof signature; at++) {
        if (file[at] != signature[at]) {
            return refuse_signature(transfer, file, size, at);
        }
    }
    if (size < VARVE_HEADER_SIZE) {
        return REFUSE(transfer, "the file is truncated at byte %zu%s", size,
                      size > 0 ? ", inside its header" : ": it is empty");
    }
    if (!header_hash_matches(file)) {
        return REFUSE(transfer,
                      "the file is damaged: its header, from byte 0 to %d, does not match its checksum",
                      VARVE_HEADER_SIZE - 1);
    }
    const uint64_t version = varve_load_little(file + VARVE_HEADER_VERSION_AT, 4);
    if (version > VARVE_NEWEST_FORMAT_VERSION) {
        return REFUSE(transfer,
                      "the file is of a newer format: byte %d says version %" PRIu64
                      ", and this program reads up to %u",
                      VARVE_HEADER_VERSION_AT, version, VARVE_NEWEST_FORMAT_VERSION);
    }
    if (version == 0 || varve_load_little(file + VARVE_HEADER_RESERVED_AT, 4) != 0) {
        return REFUSE(transfer, "the file is malformed at byte %d: %s",
                      version == 0 ? VARVE_HEADER_VERSION_AT : VARVE_HEADER_RESERVED_AT,
                      version == 0 ? "there is no format 0" : "the reserved bytes are not zeros");
    }
    return VARVE_OK;
}

static varve_status check_length(varve_transfer *transfer, size_t size, uint64_t body_size) {
    const uint64_t whole = body_size < UINT64_MAX / 2 ? varve_file_size(body_size) : UINT64_MAX;
    if (size < whole) {
        return REFUSE(transfer, "the file is truncated at byte %zu of %" PRIu64, size, whole);
    }
    if (size > whole) {
        return REFUSE(transfer, "the file should end at byte %" PRIu64 ", but has %" PRIu64 " more", whole,
                      size - whole);
    }
    return varve_transfer_check_size(transfer, size);
}

varve_status varve_check_envelope(varve_transfer *transfer, const uint8_t *file, size_t size,
                                  uint32_t *version, size_t *body_size) {
    varve_status status = varve_check_header(transfer, file, size);
    const uint64_t claimed = status == VARVE_OK ? varve_load_little(file + VARVE_HEADER_BODY_SIZE_AT, 8) : 0;
    if (status != VARVE_OK || (status = check_length(transfer, size, claimed)) != VARVE_OK) {
        return status;
    }
    *version = (uint32_t)varve_load_little(file + VARVE_HEADER_VERSION_AT, 4);
    *body_size = (size_t)claimed;
    const size_t end = VARVE_HEADER_SIZE + *body_size;
    for (size_t piece = 0, at = VARVE_HEADER_SIZE; at < end; piece++) {
        const size_t length = VARVE_MIN(end - at, VARVE_PIECE_SIZE), hash_at = end + piece * sizeof(uint64_t);
        if (varve_hash(file + at, length) != varve_load_little(file + hash_at, 8)) {
            return REFUSE(transfer,
                          "the file is damaged: bytes %zu to %zu do not match their checksum at byte %zu", at,
                          at + length - 1, hash_at);
        }
        at += length;
        if (at == end || (piece + 1) % VARVE_PIECES_PER_PROGRESS == 0) {
            varve_transfer_progress(transfer, "checking", at, end);
        }
    }
    return VARVE_OK;
}
