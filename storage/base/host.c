#include "storage/base/host.h"

#include "storage/base/utf8.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void varve_report(varve_host *host, varve_status status, const char *format, ...) {
    if (!host || (host->parallel ? !host->divert : varve_atomic_exchange(&host->reporting, 1) != 0)) {
        return;
    }
    /* Formatted into a copy, since the arguments may quote the previous message. */
    varve_error error = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof error.message) {
        const size_t end = varve_utf8_character_start(error.message, sizeof error.message - sizeof "...");
        memcpy(error.message + end, "...", sizeof "...");
    }
    if (host->parallel) {
        host->divert(host, &error);
        return;
    }
    host->error = error;

    if (host->on_error) {
        varve_host_enter(host);
        host->on_error(&host->error, host->user);
        varve_host_leave(host);
    }
    varve_atomic_store(&host->reporting, 0);
}

const char *varve_status_name(varve_status status) {
    static const char *const names[] = {
        [VARVE_OK] = "VARVE_OK",
        [VARVE_ERR_ARGUMENT] = "VARVE_ERR_ARGUMENT",
        [VARVE_ERR_MEMORY] = "VARVE_ERR_MEMORY",
        [VARVE_ERR_LIMIT] = "VARVE_ERR_LIMIT",
        [VARVE_ERR_STALE] = "VARVE_ERR_STALE",
        [VARVE_ERR_EXISTS] = "VARVE_ERR_EXISTS",
        [VARVE_ERR_MISSING] = "VARVE_ERR_MISSING",
        [VARVE_ERR_CYCLE] = "VARVE_ERR_CYCLE",
        [VARVE_ERR_BUSY] = "VARVE_ERR_BUSY",
        [VARVE_ERR_INVALIDATED] = "VARVE_ERR_INVALIDATED",
        [VARVE_ERR_MISMATCH] = "VARVE_ERR_MISMATCH",
        [VARVE_ERR_PARTIAL] = "VARVE_ERR_PARTIAL",
        [VARVE_ERR_IO] = "VARVE_ERR_IO",
        [VARVE_ERR_FORMAT] = "VARVE_ERR_FORMAT",
    };
    return (size_t)status < sizeof names / sizeof names[0] ? names[status] : "unknown status";
}
