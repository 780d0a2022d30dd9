/* The cause of a failure, left for a caller who knows where it happened to report. */
#ifndef VARVE_STORAGE_BASE_CAUSE_H
#define VARVE_STORAGE_BASE_CAUSE_H

#include "storage/base/platform.h"

#include <varve/error.h>

VARVE_PRINTF(3) void varve_explain(varve_error *cause, varve_status status, const char *format, ...);

/* Fills in `cause`, and evaluates to false. */
#define VARVE_BECAUSE(cause, ...) (varve_explain(cause, __VA_ARGS__), false)

#endif
