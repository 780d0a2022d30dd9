/* Makes shapes. One allocation holds the fields, then the enumerators, the adapters and the names. In
 * the copy, the members that a field's kind does not use are zero, so later code can read them without
 * checking the kind. */
#include "storage/types/shape.h"

#include "storage/types/shape_check.h"

#include <assert.h>

/* Where to write the next of each. */
typedef struct copier {
    varve_enumerator *enumerators;
    varve_field *fields;
    char *adapters;
    char *names;
} copier;

static const char *copy_name(copier *next, const char *name) {
    if (!name) {
        return NULL;
    }
    const size_t size = strlen(name) + 1;
    next->names += size;
    return memcpy(next->names - size, name, size);
}

static const void *copy_adapter(copier *next, const void *adapter, size_t size) {
    if (!adapter) {
        return NULL;
    }
    next->adapters += size;
    return memcpy(next->adapters - size, adapter, size);
}

static const varve_enumerator *copy_enumerators(copier *next, const varve_enumerator *from, size_t count) {
    varve_enumerator *copies = next->enumerators;
    next->enumerators += count;
    for (size_t i = 0; i < count; i++) {
        copies[i] = (varve_enumerator){copy_name(next, from[i].name), from[i].value};
    }
    return copies;
}

static const varve_field *copy_fields(copier *next, const varve_field *fields, size_t count) {
    varve_field *copies = next->fields;
    next->fields += count;
    for (size_t i = 0; i < count; i++) {
        const varve_field *from = &fields[i];
        varve_field *to = &copies[i];
        *to = (varve_field){.kind = from->kind,
                            .offset = from->offset,
                            .size = from->size,
                            .count = VARVE_MAX(from->count, 1),
                            .reference = from->reference ? from->reference()->self : NULL,
                            .cleanup = from->cleanup,
                            .unsaved = from->unsaved,
                            .bit_flags = from->bit_flags,
                            .min = from->min,
                            .max = from->max};
        to->name = copy_name(next, from->name);
        to->was = copy_name(next, from->was);
        to->unit = copy_name(next, from->unit);
        to->description = copy_name(next, from->description);
        to->string_adapter = copy_adapter(next, from->string_adapter, sizeof *from->string_adapter);
        to->list_adapter = copy_adapter(next, from->list_adapter, sizeof *from->list_adapter);
        if (from->kind == VARVE_LIST) {
            to->item_kind = from->item_kind;
            to->item_size = from->item_size;
        }
        if (varve_field_content(from) == VARVE_STRUCT) {
            to->fields = copy_fields(next, from->fields, from->field_count);
            to->field_count = from->field_count;
        } else if (varve_field_content(from) == VARVE_ENUM) {
            to->enumerators = copy_enumerators(next, from->enumerators, from->enumerator_count);
            to->enumerator_count = from->enumerator_count;
        }
    }
    return copies;
}

/* How many of a field's bytes are scalars. Clears *in_order if one is not where the encoding has it. */
static size_t scalar_bytes(const varve_field *field, bool *in_order) {
    if (field->kind != VARVE_STRUCT) {
        return field->size;
    }
    size_t bytes = 0;
    for (size_t i = 0; i < field->field_count; i++) {
        *in_order &= field->fields[i].offset == bytes;
        bytes += scalar_bytes(&field->fields[i], in_order);
    }
    return bytes * field->count;
}

/* Notes a field's references, and whose its strings and lists are. */
static void note_field(varve_shape *shape, const varve_field *field) {
    shape->is_adapted |= field->string_adapter || field->list_adapter;
    shape->owns |= (varve_field_content(field) == VARVE_STRING && !field->string_adapter) ||
                   (field->kind == VARVE_LIST && !field->list_adapter);
    if (field->reference) {
        shape->references = field->reference();
        shape->policies |= VARVE_POLICY_BIT(field->cleanup);
    }
    for (size_t i = 0; i < field->field_count; i++) {
        note_field(shape, &field->fields[i]);
    }
}

/* Fills in all that follows from the fields of `whole`. */
static void describe(varve_shape *shape) {
    shape->fields = shape->whole.fields;
    shape->field_count = shape->whole.field_count;
    const uint32_t kinds = shape->kinds = varve_field_kinds(&shape->whole);
    shape->has_entities = kinds & VARVE_KIND_BIT(VARVE_ENTITY);
    bool in_order = varve_is_little_endian();
    shape->encoded_limit = kinds & VARVE_OWNING_KINDS ? SIZE_MAX : scalar_bytes(&shape->whole, &in_order);
    shape->encoded_size = kinds & VARVE_KIND_BIT(VARVE_TEXT) ? SIZE_MAX : shape->encoded_limit;
    shape->is_packed = in_order && shape->encoded_size == shape->size;
}

varve_shape varve_place_shape(const varve_place *place) {
    assert(place->kind == VARVE_STRUCT);
    varve_shape shape = {.size = place->size,
                         .whole = {.kind = VARVE_STRUCT,
                                   .size = place->size,
                                   .count = 1,
                                   .fields = place->field->fields,
                                   .field_count = place->field->field_count}};
    describe(&shape);
    return shape;
}

size_t varve_place_encoded_limit(const varve_place *place) {
    if (VARVE_KIND_BIT(place->kind) & VARVE_OWNING_KINDS) {
        return SIZE_MAX;
    }
    const size_t each = place->kind == VARVE_STRUCT ? varve_place_shape(place).encoded_limit : place->size;
    return each == SIZE_MAX ? each : each * place->count;
}

static size_t count_owners(const varve_field *field) {
    size_t count = (VARVE_KIND_BIT(field->kind) & VARVE_OWNING_KINDS) != 0;
    for (size_t i = 0; field->kind == VARVE_STRUCT && i < field->field_count; i++) {
        count += count_owners(&field->fields[i]);
    }
    return count * field->count;
}

varve_status varve_shape_create(varve_memory *memory, const varve_component_desc *desc, varve_shape *shape) {
    *shape =
        (varve_shape){.size = desc->size, .whole = {.kind = VARVE_STRUCT, .size = desc->size, .count = 1}};
    if (desc->field_count == 0) {
        shape->is_packed = !desc->copy && !desc->destroy;
        shape->encoded_limit = shape->encoded_size = shape->is_packed ? desc->size : 0;
        return VARVE_OK;
    }
    varve_shape_totals totals;
    const varve_status status = varve_shape_check(memory, desc, &totals);
    if (status != VARVE_OK) {
        return status;
    }
    const size_t field_bytes = varve_align_up(totals.fields * sizeof(varve_field), VARVE_PLAIN_ALIGN);
    const size_t adapter_offset = field_bytes + totals.enumerators * sizeof(varve_enumerator);
    const size_t name_offset = adapter_offset + totals.adapter_bytes;
    void *block = varve_allocate(memory, name_offset + totals.name_bytes, 1, "a component's fields");
    if (!block) {
        return VARVE_ERR_MEMORY;
    }
    copier next = {(void *)((char *)block + field_bytes), block, (char *)block + adapter_offset,
                   (char *)block + name_offset};
    shape->copy_bytes = name_offset + totals.name_bytes;
    shape->whole.fields = copy_fields(&next, desc->fields, desc->field_count);
    assert(next.names <= (char *)block + shape->copy_bytes);
    shape->whole.field_count = desc->field_count;
    describe(shape);
    note_field(shape, &shape->whole);
    shape->owner_count = shape->owns ? count_owners(&shape->whole) : 0;
    return VARVE_OK;
}

void varve_shape_release(varve_memory *memory, varve_shape *shape) {
    varve_release(memory, (void *)shape->fields, shape->copy_bytes, 1);
    *shape = (varve_shape){0};
}

static bool same_but_for_fields(const varve_field *a, const varve_field *b) {
    bool same = strcmp(a->name, b->name) == 0 && a->kind == b->kind && a->offset == b->offset &&
                a->size == b->size && a->count == b->count && a->item_kind == b->item_kind &&
                a->item_size == b->item_size && a->enumerator_count == b->enumerator_count &&
                !a->string_adapter == !b->string_adapter && !a->list_adapter == !b->list_adapter;
    for (size_t i = 0; same && i < a->enumerator_count; i++) {
        same = a->enumerators[i].value == b->enumerators[i].value &&
               strcmp(a->enumerators[i].name, b->enumerators[i].name) == 0;
    }
    return same;
}

static const char *struct_difference(const varve_field *a, const varve_field *b) {
    const size_t common = VARVE_MIN(a->field_count, b->field_count);
    for (size_t i = 0; i < common; i++) {
        const char *name = same_but_for_fields(&a->fields[i], &b->fields[i])
                               ? struct_difference(&a->fields[i], &b->fields[i])
                               : a->fields[i].name;
        if (name) {
            return name;
        }
    }
    const varve_field *longer = a->field_count > common ? a : b;
    return longer->field_count > common ? longer->fields[common].name : NULL;
}

const char *varve_shape_difference(const varve_shape *shape, const varve_shape *other) {
    return struct_difference(&shape->whole, &other->whole);
}

static const char *policy_difference(const varve_field *a, const varve_field *b) {
    assert(a->field_count == b->field_count);
    if (a->reference != b->reference || a->cleanup != b->cleanup || a->unsaved != b->unsaved ||
        a->bit_flags != b->bit_flags) {
        return a->name;
    }
    const char *name = NULL;
    for (size_t i = 0; !name && i < a->field_count; i++) {
        name = policy_difference(&a->fields[i], &b->fields[i]);
    }
    return name;
}

const char *varve_shape_policy_difference(const varve_shape *shape, const varve_shape *other) {
    return policy_difference(&shape->whole, &other->whole);
}
