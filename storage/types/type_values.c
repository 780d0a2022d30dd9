/* Constructing, moving, copying and destroying a type's values, by its hooks or else by its shape. */
#include "storage/types/type.h"

#include <string.h>

varve_status varve_type_construct(varve_host *host, const varve_type *type, void *to, size_t count) {
    const varve_component_desc *desc = &type->desc;
    if (count > 0 && desc->construct) {
        varve_host_enter_value_hook(host);
        const bool made = desc->construct(to, count, desc->user);
        varve_host_leave_value_hook(host);
        return made ? VARVE_OK
                    : VARVE_FAIL(host, VARVE_ERR_MEMORY, "the construct hook of component '%s' failed",
                                 desc->name);
    }
    if (count > 0 && desc->relocate && !desc->initial) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "component '%s' has no default value", desc->name);
    }
    for (size_t i = 0; i < count; i++) {
        if (!varve_type_copy(host, type, (char *)to + i * desc->size, type->initial, 1)) {
            varve_type_destroy(host, type, to, i);
            return VARVE_ERR_MEMORY;
        }
    }
    return VARVE_OK;
}

void varve_type_relocate(const varve_type *type, void *to, const void *from, size_t count) {
    if (!type->desc.relocate) {
        /* Not memcpy, which -Os makes a string instruction that is slow to start. */
        memmove(to, from, count * type->desc.size);
    } else if (count > 0) {
        type->desc.relocate(to, (void *)from, count, type->desc.user);
    }
}

bool varve_type_copy(varve_host *host, const varve_type *type, void *to, const void *from, size_t count) {
    if (count == 0) {
        return true;
    }
    if (type->shape.owns) {
        if (varve_shape_copy(&type->shape, &type->allocator, to, from, count)) {
            return true;
        }
        varve_report(host, VARVE_ERR_MEMORY,
                     "out of memory: could not copy the strings and lists of component '%s'",
                     type->desc.name);
        return false;
    }
    if (!type->desc.copy) {
        varve_type_relocate(type, to, from, count);
        return true;
    }
    varve_host_enter_value_hook(host);
    const bool copied = type->desc.copy(to, from, count, type->desc.user);
    varve_host_leave_value_hook(host);
    if (!copied) {
        varve_report(host, VARVE_ERR_MEMORY, "the copy hook of component '%s' failed", type->desc.name);
    }
    return copied;
}

void varve_type_destroy(varve_host *host, const varve_type *type, void *values, size_t count) {
    if (type->shape.owns) {
        varve_shape_destroy(&type->shape, &type->allocator, values, count);
    } else if (type->desc.destroy && count > 0) {
        varve_host_enter_value_hook(host);
        type->desc.destroy(values, count, type->desc.user);
        varve_host_leave_value_hook(host);
    }
}
