#include "storage/types/compare.h"

#include "storage/types/shape_check.h"

/* Whether a struct's fields, which cannot overlap, leave none of its bytes out. */
static bool is_covered(const varve_field *parent, size_t size) {
    size_t declared = 0;
    for (size_t i = 0; i < parent->field_count; i++) {
        const varve_field *field = &parent->fields[i];
        const size_t element = field->kind == VARVE_LIST ? field->item_size : field->size / field->count;
        if (varve_field_content(field) == VARVE_STRUCT && !is_covered(field, element)) {
            return false;
        }
        declared += field->size;
    }
    return declared == size;
}

bool varve_type_is_comparable(const varve_type *type) {
    return !varve_type_has_hooks(type) || type->desc.equal || is_covered(&type->shape.whole, type->desc.size);
}

bool varve_type_equal(const varve_type *type, const void *value, const void *other) {
    return varve_shape_equal(&type->shape, value, other) &&
           (!type->desc.equal || type->desc.equal(value, other, type->desc.user));
}
