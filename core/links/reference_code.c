/* The one symbol by which a program's fields bring in the code for references. */
#include "core/links/cleanup.h"
#include "core/links/reference_index.h"
#include "core/world/reference_hooks.h"

const varve_detail_references *varve_reference_code(void) {
    static const varve_reference_hooks hooks = {.head = {varve_reference_code},
                                                .may_clean_up = varve_cleanup_may_run,
                                                .collect = varve_cleanup_collect,
                                                .commit = varve_cleanup_commit,
                                                .before_parallel = varve_reference_indexes_open};
    return &hooks.head;
}
