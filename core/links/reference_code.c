/* The one symbol by which a program's fields bring in the code for references. */
#include "core/world/reference_hooks.h"

const varve_detail_references *varve_reference_code(void) {
    static const varve_reference_hooks hooks = {.head = {varve_reference_code}};
    return &hooks.head;
}
