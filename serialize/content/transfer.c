#include "serialize/content/transfer.h"

#include "core/world/world.h"
#include "storage/base/utf8.h"

#include <assert.h>

enum {
    SHOWN_PATH = 72 /* so that the cause still fits the message */
};

void varve_transfer_begin(varve_transfer *transfer, varve_world *world, varve_limits limits,
                          varve_progress progress) {
    limits.max_bytes = limits.max_bytes ? limits.max_bytes : VARVE_DEFAULT_MAX_BYTES;
    limits.max_entities =
        limits.max_entities ? VARVE_MIN(limits.max_entities, VARVE_MAX_SLOT) : VARVE_MAX_SLOT;
    limits.max_depth =
        limits.max_depth ? VARVE_MIN(limits.max_depth, VARVE_MAX_FIELD_DEPTH) : VARVE_MAX_FIELD_DEPTH;
    limits.max_expansion = limits.max_expansion ? limits.max_expansion : VARVE_DEFAULT_MAX_EXPANSION;
    *transfer = (varve_transfer){.limits = limits, .progress = progress, .world = world};
    transfer->memory.allocator = world ? world->storage.memory.allocator : varve_default_allocator();
    transfer->memory.host = &transfer->host;
}

varve_status varve_transfer_use_allocator(varve_transfer *transfer, varve_allocator allocator) {
    if (!allocator.allocate != !allocator.release) {
        return VARVE_FAIL(&transfer->host, VARVE_ERR_ARGUMENT,
                          "an allocator needs both allocate and release");
    }
    if (allocator.allocate) {
        transfer->memory.allocator = allocator;
    }
    return VARVE_OK;
}

varve_status varve_transfer_end(varve_transfer *transfer, varve_status status, const char *verb,
                                const char *path, varve_error *error) {
    if (status == VARVE_OK) {
        return status;
    }
    varve_host *host = transfer->world ? varve_world_host(transfer->world) : &transfer->host;
    const char *cause = transfer->host.error.message;
    if (path) {
        const size_t length = strlen(path);
        const char *tail = path + (length > SHOWN_PATH ? length - SHOWN_PATH : 0);
        while (varve_utf8_is_continuation(*tail)) {
            tail++; /* not through the middle of a UTF-8 character */
        }
        varve_report(host, status, "cannot %s '%s%s': %s", verb, tail == path ? "" : "...", tail, cause);
    } else {
        varve_report(host, status, "cannot %s: %s", verb, cause);
    }
    if (error) {
        *error = host->error;
    }
    return status;
}

void varve_transfer_progress(const varve_transfer *transfer, const char *stage, uint64_t done,
                             uint64_t total) {
    if (transfer->progress.callback) {
        varve_host *host = transfer->world ? varve_world_host(transfer->world) : NULL;
        varve_host_enter(host);
        transfer->progress.callback(stage, done, total, transfer->progress.user);
        varve_host_leave(host);
    }
}

varve_status varve_transfer_check_size(varve_transfer *transfer, uint64_t size) {
    const uint64_t limit = VARVE_MIN(transfer->limits.max_bytes, SIZE_MAX / 2);
    if (size > limit) {
        return VARVE_FAIL(&transfer->host, VARVE_ERR_LIMIT,
                          "a file of %" PRIu64 " bytes is past the limit (max_bytes) of %" PRIu64, size,
                          limit);
    }
    return VARVE_OK;
}

varve_status varve_check_entity_count(const varve_limits *limits, varve_host *host, size_t count) {
    assert(limits->max_entities > 0);
    if (count > limits->max_entities) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "%zu entities are past the limit (max_entities) of %" PRIu32,
                          count, limits->max_entities);
    }
    return VARVE_OK;
}

varve_status varve_check_depth(const varve_limits *limits, varve_host *host, const char *name,
                               uint32_t depth) {
    assert(limits->max_depth > 0);
    if (depth > limits->max_depth) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT,
                          "the fields of component '%s' nest past the limit (max_depth) of %" PRIu32, name,
                          limits->max_depth);
    }
    return VARVE_OK;
}

varve_allowance varve_allowance_for(const varve_limits *limits, uint64_t file_size) {
    assert(file_size == 0 || limits->max_expansion > 0);
    const bool is_bounded = file_size > 0 && file_size < UINT64_MAX / 2 / limits->max_expansion;
    return (varve_allowance){is_bounded ? VARVE_FREE_EXPANSION + file_size * limits->max_expansion
                                        : UINT64_MAX,
                             file_size, limits->max_expansion};
}

varve_status varve_allowance_claim(varve_allowance *allowance, varve_host *host, uint64_t count,
                                   uint64_t size, const char *purpose) {
    const bool overflows = (count | size) >> 32 && size > 0 && count > UINT64_MAX / size;
    if (overflows || count * size > allowance->left) {
        return VARVE_FAIL(
            host, VARVE_ERR_LIMIT,
            "a file of %" PRIu64 " bytes claims too much for %s: the limit (max_expansion) is %" PRIu32
            " times its size, plus %u MiB",
            allowance->file_size, purpose, allowance->max_expansion, VARVE_FREE_EXPANSION >> 20);
    }
    allowance->left -= count * size;
    return VARVE_OK;
}
