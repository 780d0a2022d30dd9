#include "serialize/net/types.h"

#include "core/frame/events.h"
#include "serialize/binary/format.h"
#include "serialize/content/library_types.h"
#include "storage/base/hash.h"
#include "storage/base/prefix.h"
#include "storage/types/shape_check.h"

enum {
    IS_UNHASHED = 1,
    IS_SPARSE = 2,
    IS_BOXED = 4,
    FINGERPRINTED_FLAGS = IS_UNHASHED | IS_SPARSE | IS_BOXED,
    IS_TOGGLE = 8,
    IS_UNSAVED = 16,
    TYPE_FLAGS = 31,

    FIELD_IS_UNSAVED = 1,
    FIELD_IS_BIT_FLAGS = 2,
    FIELD_FLAGS = 3,

    FINGERPRINT_SIZE = 4,
    TYPE_COST = 16 << 10 /* claimed for each type that is added, so that they stay few */
};

static uint32_t flags_of(const varve_type *type) {
    const uint32_t flags = type->desc.flags;
    return (flags & VARVE_UNHASHED ? IS_UNHASHED : 0U) | (flags & VARVE_SPARSE ? IS_SPARSE : 0U) |
           (type->is_boxed ? IS_BOXED : 0U) | (flags & VARVE_TOGGLE ? IS_TOGGLE : 0U) |
           (flags & VARVE_UNSAVED ? IS_UNSAVED : 0U);
}

/* The bytes of a type that has no fields to describe them. */
static size_t raw_size(const varve_type *type) {
    return type->shape.field_count == 0 ? type->shape.encoded_size : 0;
}

static bool has_chosen_size(varve_kind kind) {
    return kind == VARVE_TEXT || kind == VARVE_ENUM;
}

/* The size of one text or enum in a field; 0 for other kinds. */
static size_t chosen_size(const varve_field *field) {
    if (!has_chosen_size(varve_field_content(field))) {
        return 0;
    }
    return field->kind == VARVE_LIST ? field->item_size : field->size / field->count;
}

/* ---- Fingerprints ---- */

uint64_t varve_hash_fields(uint64_t hash, const varve_field *fields, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const varve_field *field = &fields[i];
        hash = varve_hash_pair(hash, varve_hash(field->name, strlen(field->name)));
        hash = varve_hash_pair(hash, (uint64_t)field->count << 32 | (uint64_t)field->kind << 8 |
                                         (uint64_t)varve_field_content(field));
        hash = varve_hash_pair(hash, (uint64_t)field->field_count << 32 | chosen_size(field));
        hash = varve_hash_fields(hash, field->fields, field->field_count);
    }
    return hash;
}

uint32_t varve_type_fingerprint(const varve_type *type) {
    const uint64_t head = varve_hash_pair(
        (uint64_t)type->desc.version << 32 | (flags_of(type) & FINGERPRINTED_FLAGS), raw_size(type));
    return (uint32_t)varve_hash_fields(head, type->shape.fields, type->shape.field_count);
}

/* ---- Writing ---- */

static void put_fields(varve_wire_writer *out, const varve_field *fields, size_t count) {
    varve_put_number(out, count);
    for (size_t i = 0; i < count; i++) {
        const varve_field *field = &fields[i];
        const varve_kind content = varve_field_content(field);
        varve_put_text(out, field->name);
        varve_put_number(out, (field->unsaved ? FIELD_IS_UNSAVED : 0U) |
                                  (field->bit_flags ? FIELD_IS_BIT_FLAGS : 0U));
        varve_put_number(out, field->count);
        varve_put_number(out, (uint64_t)field->kind);
        if (field->kind == VARVE_LIST) {
            varve_put_number(out, (uint64_t)content);
        }
        if (has_chosen_size(content)) {
            varve_put_number(out, chosen_size(field));
        }
        if (content == VARVE_ENUM) {
            varve_put_number(out, field->enumerator_count);
        }
        for (size_t k = 0; content == VARVE_ENUM && k < field->enumerator_count; k++) {
            varve_put_text(out, field->enumerators[k].name);
            varve_put_signed(out, field->enumerators[k].value);
        }
        if (content == VARVE_STRUCT) {
            put_fields(out, field->fields, field->field_count);
        }
    }
}

void varve_put_type(varve_wire_writer *out, const varve_type *type, bool describes) {
    uint8_t fingerprint[FINGERPRINT_SIZE];
    varve_store_little(fingerprint, varve_type_fingerprint(type), sizeof fingerprint);
    varve_put_text(out, type->desc.name);
    varve_put_bytes(out, fingerprint, sizeof fingerprint);
    if (describes) {
        varve_put_number(out, type->desc.version);
        varve_put_number(out, flags_of(type));
        varve_put_number(out, raw_size(type));
        put_fields(out, type->shape.fields, type->shape.field_count);
    }
}

/* ---- Reading descriptions. Fields are laid out with no padding, and registering checks the rest. ---- */

static void get_enumerators(varve_wire_reader *in, varve_field *field) {
    const size_t count = varve_get_count(in, "the count of enumerators");
    varve_enumerator *enumerators =
        varve_wire_take(in, count, sizeof *enumerators, VARVE_PLAIN_ALIGN, "a component type");
    for (size_t i = 0; enumerators && i < count; i++) {
        enumerators[i].name = varve_get_text(in);
        enumerators[i].value = varve_get_signed(in);
    }
    field->enumerators = enumerators;
    field->enumerator_count = count;
}

static size_t get_fields(varve_wire_reader *in, uint32_t depth, varve_field *owner);

static void get_field(varve_wire_reader *in, uint32_t depth, size_t offset, varve_field *field) {
    *field = (varve_field){.name = varve_get_text(in), .offset = offset};
    const uint64_t flags = varve_get_at_most(in, FIELD_FLAGS, "a field's set of flags");
    field->unsaved = flags & FIELD_IS_UNSAVED;
    field->bit_flags = flags & FIELD_IS_BIT_FLAGS;
    field->count = (size_t)varve_get_at_most(in, VARVE_MAX_COMPONENT_SIZE, "a field's count");
    field->kind = (varve_kind)varve_get_at_most(in, VARVE_STRUCT, "a field's kind");
    if (field->kind == VARVE_LIST) {
        field->item_kind = (varve_kind)varve_get_at_most(in, VARVE_STRUCT, "an item's kind");
    }
    const varve_kind content = varve_field_content(field);
    size_t element = has_chosen_size(content)
                         ? (size_t)varve_get_at_most(in, VARVE_MAX_COMPONENT_SIZE, "a field's size")
                         : varve_kind_size(content);
    if (content == VARVE_ENUM) {
        get_enumerators(in, field);
    } else if (content == VARVE_STRUCT) {
        element = get_fields(in, depth + 1, field);
    }
    if (field->kind == VARVE_LIST) {
        field->item_size = element;
        element = sizeof(varve_list);
    }
    if (field->count == 0 || element > (VARVE_MAX_COMPONENT_SIZE - offset) / field->count) {
        varve_wire_refuse(in, "field '%.60s' has a count of 0, or is too large", field->name);
        return;
    }
    field->size = element * field->count;
}

/* Returns the size of a struct of them. */
static size_t get_fields(varve_wire_reader *in, uint32_t depth, varve_field *owner) {
    const size_t count = varve_get_count(in, "the count of fields");
    if (count > 0 && depth > VARVE_MAX_FIELD_DEPTH) {
        return varve_wire_refuse(in, "fields nest more than %d deep", VARVE_MAX_FIELD_DEPTH);
    }
    varve_field *fields =
        count ? varve_wire_take(in, count, sizeof *fields, VARVE_PLAIN_ALIGN, "a component type") : NULL;
    size_t size = 0;
    for (size_t i = 0; fields && i < count && varve_wire_is_good(in); i++) {
        get_field(in, depth, size, &fields[i]);
        size += fields[i].size;
    }
    owner->fields = fields;
    owner->field_count = count;
    return size;
}

static bool copy_plain(void *to, const void *from, size_t count, void *size) {
    memcpy(to, from, count * (size_t)(uintptr_t)size);
    return true;
}

static void destroy_plain(void *values, size_t count, void *size) {
    (void)values, (void)count, (void)size;
}

static void get_description(varve_wire_reader *in, varve_component_desc *desc) {
    desc->version = (uint32_t)varve_get_at_most(in, UINT32_MAX, "a type's version");
    const uint64_t flags = varve_get_at_most(in, TYPE_FLAGS, "a type's set of flags");
    const size_t raw = (size_t)varve_get_at_most(in, VARVE_MAX_COMPONENT_SIZE, "a type's size");
    varve_field whole = {.kind = VARVE_STRUCT};
    const size_t size = get_fields(in, 1, &whole);
    if (!varve_wire_is_good(in)) {
        return;
    }
    desc->flags = (flags & IS_UNHASHED ? VARVE_UNHASHED : 0U) | (flags & IS_SPARSE ? VARVE_SPARSE : 0U) |
                  (flags & IS_TOGGLE ? VARVE_TOGGLE : 0U) | (flags & IS_UNSAVED ? VARVE_UNSAVED : 0U);
    desc->fields = whole.fields;
    desc->field_count = whole.field_count;
    desc->size = whole.field_count > 0 ? size : raw;
    /* The checksum knows an event queue by its size. */
    if (whole.field_count > 0 && varve_has_prefix(desc->name, VARVE_QUEUE_PREFIX)) {
        desc->size = VARVE_MAX(desc->size, sizeof(varve_queue));
    }
    /* A type that its hooks or its padding made boxed must be so here too, to have the same encoding. */
    if ((flags & IS_BOXED) && desc->size <= VARVE_VALUE_PAGE &&
        !(varve_field_kinds(&whole) & VARVE_OWNING_KINDS)) {
        desc->size = VARVE_MAX(desc->size, 1);
        desc->copy = copy_plain;
        desc->destroy = destroy_plain;
        desc->user = (void *)(uintptr_t)desc->size;
    }
}

/* ---- Finding the world's types ---- */

typedef struct named_type {
    varve_component_desc desc; /* only its name, unless it is described */
    uint32_t fingerprint;
} named_type;

static void add_type(varve_wire_reader *in, varve_world *world, const varve_component_desc *desc) {
    varve_type *trial;
    if (!varve_wire_claim(in, 1, TYPE_COST + (uint64_t)desc->size, "a component type")) {
        return;
    }
    /* Tried aside first, so that a bad description is a fault of the message and not of the caller. */
    varve_host host = {.user = NULL};
    varve_memory memory = {.allocator = in->memory->allocator, .host = &host};
    const varve_status status = varve_type_create(&memory, desc, 0, &trial);
    if (status == VARVE_OK) {
        varve_type_release(&memory, trial);
        varve_wire_accept(in, varve_register(world, desc).id ? VARVE_OK : varve_last_error(world)->status);
    } else if (status == VARVE_ERR_ARGUMENT) {
        varve_wire_refuse(in, "%s", host.error.message);
    } else {
        varve_wire_accept(in, VARVE_FAIL(in->memory->host, status, "%s", host.error.message));
    }
}

static const varve_type *find_type(varve_wire_reader *in, const varve_world *world, const named_type *named) {
    const varve_type *type = varve_storage_lookup(&world->storage, named->desc.name);
    const char *problem = NULL;
    if (!type) {
        problem = "is not registered in this world";
    } else if (varve_type_is_local(type) || varve_type_is_move_only(type)) {
        problem = "is local or move-only in this world";
    } else if (varve_wire_claim(in, 1, type->shape.copy_bytes, "a component type") &&
               varve_type_fingerprint(type) != named->fingerprint) {
        problem = "has other fields, flags or another version in this world";
    }
    if (problem) {
        varve_wire_accept(in, VARVE_FAIL(in->memory->host, VARVE_ERR_MISMATCH,
                                         "it has component '%.100s', which %s", named->desc.name, problem));
    }
    return type;
}

const varve_type **varve_get_types(varve_wire_reader *in, varve_world *world, bool are_described, bool adds,
                                   size_t *count) {
    *count = varve_get_count(in, "the count of types");
    named_type *named = varve_wire_take(in, *count, sizeof *named, VARVE_PLAIN_ALIGN, "its types");
    const varve_type **types = varve_wire_take(in, *count, sizeof *types, VARVE_PLAIN_ALIGN, "its types");
    for (size_t i = 0; i < *count && varve_wire_is_good(in); i++) {
        varve_component_desc *desc = &named[i].desc;
        *desc = (varve_component_desc){.name = varve_get_text(in)};
        const uint8_t *fingerprint = varve_get_bytes(in, FINGERPRINT_SIZE);
        named[i].fingerprint = fingerprint ? (uint32_t)varve_load_little(fingerprint, FINGERPRINT_SIZE) : 0;
        if (are_described) {
            get_description(in, desc);
        }
        if (varve_wire_is_good(in) && !varve_lookup(world, desc->name).id &&
            varve_wire_accept(in, varve_register_library_type(world, desc->name)) && are_described && adds &&
            !varve_lookup(world, desc->name).id && !varve_desc_is_switch(desc)) {
            add_type(in, world, desc);
        }
    }
    /* Only now, since a switch comes with a type that may be listed after it. */
    for (size_t i = 0; i < *count && varve_wire_is_good(in); i++) {
        types[i] = find_type(in, world, &named[i]);
    }
    return varve_wire_is_good(in) ? types : NULL;
}
