/* Type records: checking a desc, making and releasing its record, and comparing two. */
#include "storage/types/type.h"

#include "storage/base/hash.h"

#include <assert.h>
#include <string.h>

enum {
    TYPE_FLAGS = VARVE_TRACK_ROWS | VARVE_UNSAVED | VARVE_UNHASHED | VARVE_LOCAL | VARVE_SPARSE | VARVE_TOGGLE
};

static varve_status check_desc(varve_host *host, const varve_component_desc *desc) {
    if (!desc || !desc->name || !desc->name[0]) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "a component type needs a name");
    }
    const char *name = desc->name;
    if (desc->flags & ~(uint32_t)TYPE_FLAGS) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "flags 0x%" PRIx32 " are not for a component type, in '%s'",
                          desc->flags & ~(uint32_t)TYPE_FLAGS, name);
    }
    if ((desc->flags & VARVE_LOCAL) && (desc->flags & VARVE_TRACK_ROWS)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "a local component has no rows to track, in '%s'", name);
    }
    if ((desc->flags & VARVE_LOCAL) && (desc->flags & VARVE_TOGGLE)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "VARVE_LOCAL contradicts VARVE_TOGGLE, whose switch is simulation state, in '%s'",
                          name);
    }
    if (desc->size > VARVE_MAX_COMPONENT_SIZE) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "size %zu is past the limit of %u bytes, in component '%s'",
                          desc->size, VARVE_MAX_COMPONENT_SIZE, name);
    }
    if (desc->align & (desc->align - 1)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "alignment %zu is not a power of two, in component '%s'",
                          desc->align, name);
    }
    if (desc->align > VARVE_MAX_ALIGN) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "alignment %zu is past the limit of %u, in component '%s'",
                          desc->align, VARVE_MAX_ALIGN, name);
    }
    if (desc->align && desc->size % desc->align != 0) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "size %zu is not a multiple of alignment %zu, in component '%s'", desc->size,
                          desc->align, name);
    }
    if (desc->size == 0 && (desc->copy || desc->destroy)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "size 0 makes a tag, which can have no hooks, in '%s'",
                          name);
    }
    return VARVE_OK;
}

/* What is wrong with a type's set of hooks, or NULL. */
static const char *find_hook_fault(const varve_component_desc *desc, const varve_shape *shape) {
    if (!desc->destroy && (desc->construct || desc->relocate || desc->equal || shape->is_adapted)) {
        return "a destroy hook";
    }
    const bool lacks_default = !desc->construct && !(desc->initial && desc->copy);
    if (lacks_default && (shape->is_adapted || (desc->relocate && desc->initial))) {
        return "a construct hook, or an initial value and a copy hook";
    }
    return NULL;
}

static varve_status check_hooks(varve_host *host, const varve_component_desc *desc,
                                const varve_shape *shape) {
    if (shape->owns && (desc->copy || desc->destroy)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "the library copies and destroys string and list fields, so '%s' can have no hooks",
                          desc->name);
    }
    const char *lack = find_hook_fault(desc, shape);
    return lack ? VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "with its adapters and other hooks, '%s' needs %s",
                             desc->name, lack)
                : VARVE_OK;
}

bool varve_desc_is_switch(const varve_component_desc *desc) {
    return desc->size == 0 && desc->flags & VARVE_SPARSE &&
           strncmp(desc->name, VARVE_SWITCH_PREFIX, sizeof VARVE_SWITCH_PREFIX - 1) == 0;
}

static size_t choose_align(const varve_component_desc *desc) {
    if (desc->size == 0) {
        return 1;
    }
    return desc->align ? desc->align : (size_t)1 << varve_lowest_bit(desc->size | 16);
}

/* A record, its initial value and the names in its desc are one block, in that order. */
static size_t initial_offset(size_t align) {
    return varve_align_up(sizeof(varve_type), align);
}

static size_t name_size(const char *name) {
    return name ? strlen(name) + 1 : 0;
}

static size_t block_size(const varve_component_desc *desc, size_t align, bool has_initial) {
    return initial_offset(align) + (has_initial ? desc->size : 0) + name_size(desc->name) +
           name_size(desc->was) + name_size(desc->base);
}

static const char *keep_name(char **next, const char *name) {
    const char *kept = name ? memcpy(*next, name, name_size(name)) : NULL;
    *next += name_size(name);
    return kept;
}

static void release_block(varve_memory *memory, varve_type *type) {
    const size_t align = type->desc.align;
    if (type->event) {
        varve_type_release(memory, type->event);
    }
    varve_shape_release(memory, &type->shape);
    varve_release_aligned(memory, type, block_size(&type->desc, align, type->initial != NULL),
                          VARVE_MAX(align, VARVE_PLAIN_ALIGN));
}

/* Only files and copies read a constructed initial value, so a type that has no use for one is spared it. */
static bool make_initial(varve_host *host, varve_type *type, const void *given) {
    const varve_component_desc *desc = &type->desc;
    memset(type->initial, 0, desc->size);
    if (desc->construct ? !desc->copy && desc->field_count == 0 : !given) {
        return true;
    }
    if (desc->construct ? varve_type_construct(host, type, type->initial, 1) != VARVE_OK
                        : !varve_type_copy(host, type, type->initial, given, 1)) {
        return false;
    }
    type->desc.initial = type->initial;
    return true;
}

/* See `event` in varve_type. False after reporting. */
static bool copy_event_type(varve_memory *memory, varve_type *type) {
    if (!type->shape.is_adapted || !type->desc.fields[0].list_adapter || !type->desc.user ||
        strncmp(type->desc.name, VARVE_QUEUE_PREFIX, sizeof VARVE_QUEUE_PREFIX - 1) != 0) {
        return true;
    }
    const varve_type *original = type->desc.user;
    varve_component_desc desc = varve_type_describe_values(original);
    desc.initial = original->desc.initial;
    if (varve_type_create(memory, &desc, 0, &type->event) != VARVE_OK) {
        return false;
    }
    type->desc.user = type->event;
    for (size_t i = 0; i < type->desc.field_count && type->desc.fields[i].list_adapter; i++) {
        ((varve_list_adapter *)type->desc.fields[i].list_adapter)->user = type->event;
    }
    return true;
}

static varve_status create(varve_memory *memory, const varve_component_desc *desc, uint32_t id,
                           bool has_initial, varve_type **created) {
    varve_shape shape;
    varve_status status = check_desc(memory->host, desc);
    if (status != VARVE_OK || (status = varve_shape_create(memory, desc, &shape)) != VARVE_OK) {
        return status;
    }
    if ((status = check_hooks(memory->host, desc, &shape)) != VARVE_OK) {
        varve_shape_release(memory, &shape);
        return status;
    }
    const size_t align = choose_align(desc);
    varve_type *type = varve_allocate_aligned(memory, block_size(desc, align, has_initial),
                                              VARVE_MAX(align, VARVE_PLAIN_ALIGN), "a component type");
    if (!type) {
        varve_shape_release(memory, &shape);
        return VARVE_ERR_MEMORY;
    }
    char *initial = (char *)type + initial_offset(align);
    *type = (varve_type){.desc = *desc,
                         .shape = shape,
                         .allocator = memory->allocator,
                         .name_hash = varve_hash(desc->name, strlen(desc->name)),
                         .references = 1,
                         .id = id,
                         .owns = shape.owns || desc->copy || desc->destroy};
    if (shape.references && !(desc->flags & VARVE_LOCAL)) {
        type->desc.flags |= VARVE_TRACK_ROWS; /* so that an index reads only the values that were written */
    }
    type->is_switch = varve_desc_is_switch(desc);
    type->is_boxed = type->owns || desc->size > VARVE_VALUE_PAGE;
    char *names = initial + (has_initial ? desc->size : 0);
    type->desc.name = keep_name(&names, desc->name);
    type->desc.was = keep_name(&names, desc->was);
    type->desc.base = keep_name(&names, desc->base);
    type->desc.align = align;
    type->desc.fields = shape.fields;
    type->desc.field_count = shape.field_count;
    type->desc.initial = NULL;
    type->initial = has_initial ? initial : NULL;
    if (!copy_event_type(memory, type) || (has_initial && !make_initial(memory->host, type, desc->initial))) {
        release_block(memory, type);
        return VARVE_ERR_MEMORY;
    }
    *created = type;
    return VARVE_OK;
}

varve_status varve_type_create(varve_memory *memory, const varve_component_desc *desc, uint32_t id,
                               varve_type **created) {
    return create(memory, desc, id, true, created);
}

varve_status varve_type_create_like(varve_memory *memory, const varve_type *original, uint32_t id,
                                    varve_type **created) {
    varve_component_desc desc = varve_type_describe_values(original);
    desc.initial = original->shape.is_adapted ? original->initial : NULL; /* checked for, and not read */
    return create(memory, &desc, id, false, created);
}

static bool has_code(const varve_type *type) {
    return varve_type_has_hooks(type) || type->desc.migrate;
}

bool varve_type_open_lease(varve_host *host, varve_type *type, varve_lease *lender) {
    if (!has_code(type)) {
        return true;
    }
    varve_memory uncounted = {.allocator = type->allocator, .host = host};
    if (!(type->lease = varve_allocate(&uncounted, 1, sizeof *type->lease, "a component type"))) {
        return false;
    }
    type->lease->allocator = type->allocator;
    if ((type->lease->lender = lender)) {
        varve_hold(&lender->holds);
    }
    return true;
}

void varve_type_share_lease(varve_type *copy, const varve_type *original) {
    if (has_code(copy) && (copy->lease = original->lease)) {
        varve_hold(&copy->lease->holds);
    }
}

static void leave_lease(varve_type *type) {
    for (varve_lease *lease = type->lease; lease && varve_let_go(&lease->holds);) {
        varve_lease *lender = lease->lender;
        varve_release(&(varve_memory){.allocator = lease->allocator}, lease, 1, sizeof *lease);
        lease = lender;
    }
    type->lease = NULL;
}

void varve_type_retire(varve_type *type) {
    if (!varve_type_has_hooks(type)) {
        type->desc.migrate = NULL;
        type->desc.user = NULL;
        leave_lease(type);
    }
}

void varve_type_release(varve_memory *memory, varve_type *type) {
    assert(type->references > 0);
    if (--type->references > 0) {
        return;
    }
    if (type->desc.initial && (type->desc.construct || !varve_type_is_move_only(type))) {
        varve_type_destroy(memory->host, type, type->initial, 1);
    }
    leave_lease(type);
    release_block(memory, type);
}

varve_component_desc varve_type_describe_values(const varve_type *type) {
    const varve_component_desc *desc = &type->desc;
    return (varve_component_desc){.name = desc->name,
                                  .size = desc->size,
                                  .align = desc->align,
                                  .flags = desc->flags,
                                  .fields = desc->fields,
                                  .field_count = desc->field_count,
                                  .copy = desc->copy,
                                  .destroy = desc->destroy,
                                  .user = varve_type_has_hooks(type) ? desc->user : NULL,
                                  .was = desc->was,
                                  .version = desc->version,
                                  .base = desc->base,
                                  .construct = desc->construct,
                                  .relocate = desc->relocate,
                                  .equal = desc->equal,
                                  .partly_declared = desc->partly_declared};
}

varve_status varve_type_match(varve_host *host, const varve_type *here, const varve_type *other,
                              uint32_t flags) {
    const varve_component_desc *a = &here->desc;
    const varve_component_desc *b = &other->desc;
    if (a->size != b->size || a->align != b->align) {
        return VARVE_FAIL(host, VARVE_ERR_MISMATCH,
                          "component '%s' is registered with size %zu and alignment %zu, not %zu and %zu",
                          a->name, a->size, a->align, b->size, b->align);
    }
    const char *field = varve_shape_difference(&here->shape, &other->shape);
    if (field) {
        return VARVE_FAIL(host, VARVE_ERR_MISMATCH,
                          "component '%s' is registered with another layout: field '%s' differs", a->name,
                          field);
    }
    if (!a->copy != !b->copy || !a->destroy != !b->destroy || !a->relocate != !b->relocate) {
        return VARVE_FAIL(host, VARVE_ERR_MISMATCH, "component '%s' is registered with another set of hooks",
                          a->name);
    }
    if (a->base && b->base ? strcmp(a->base, b->base) != 0 : a->base != b->base) {
        return VARVE_FAIL(host, VARVE_ERR_MISMATCH, "component '%s' is registered with base '%s', not '%s'",
                          a->name, a->base ? a->base : "(none)", b->base ? b->base : "(none)");
    }
    if (a->version != b->version) {
        return VARVE_FAIL(host, VARVE_ERR_MISMATCH,
                          "component '%s' is registered with version %" PRIu32 ", not %" PRIu32, a->name,
                          a->version, b->version);
    }
    if ((a->flags ^ b->flags) & flags) {
        return VARVE_FAIL(host, VARVE_ERR_MISMATCH,
                          "component '%s' is registered with flags 0x%" PRIx32 ", not 0x%" PRIx32, a->name,
                          a->flags, b->flags);
    }
    return VARVE_OK;
}

varve_status varve_type_match_again(varve_host *host, const varve_type *known, const varve_type *again) {
    const varve_status status = varve_type_match(host, known, again, UINT32_MAX);
    const char *field =
        status == VARVE_OK ? varve_shape_policy_difference(&known->shape, &again->shape) : NULL;
    return field ? VARVE_FAIL(host, VARVE_ERR_MISMATCH,
                              "component '%s' is registered with another policy for field '%s'",
                              known->desc.name, field)
                 : status;
}
