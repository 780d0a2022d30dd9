/* Reading the description of a type. The rules for fields are left to the content that it is added to. */
#include "serialize/binary/decoder.h"

#include "storage/types/shape_check.h"

enum {
    LEAST_FIELD_SIZE = 9,
    LEAST_ENUMERATOR_SIZE = 12,
    LENGTH_SIZE = 4
};

#define MOST_SIZE ((uint64_t)1 << 32)

uint64_t varve_least_size(const varve_field *fields, size_t count) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const varve_field *field = &fields[i];
        uint64_t size = field->size;
        if (field->kind == VARVE_STRUCT) {
            size = varve_least_size(field->fields, field->field_count) * field->count;
        } else if (field->kind == VARVE_STRING || field->kind == VARVE_LIST) {
            size = (uint64_t)LENGTH_SIZE * field->count;
        }
        total = VARVE_MIN(total + size, MOST_SIZE);
    }
    return total;
}

static varve_kind read_kind(varve_decoder *in, bool may_be_list) {
    const uint64_t code = varve_decoder_number(in, 1);
    if (code < VARVE_BOOL || code > VARVE_STRUCT || (code == VARVE_LIST && !may_be_list)) {
        varve_decoder_refuse(in, "%" PRIu64 " is no kind of %s", code, may_be_list ? "field" : "item");
        return VARVE_BOOL;
    }
    return (varve_kind)code;
}

static void read_enumerators(varve_decoder *in, varve_field *field) {
    const size_t count = varve_decoder_count(in, LEAST_ENUMERATOR_SIZE, "enumerators");
    varve_enumerator *enumerators = varve_decoder_scratch(in, count, sizeof *enumerators);
    for (size_t i = 0; varve_decoder_is_good(in) && i < count; i++) {
        enumerators[i].name = varve_decoder_name(in);
        varve_decoder_numbers(in, &enumerators[i].value, 1, sizeof enumerators[i].value);
    }
    field->enumerators = enumerators;
    field->enumerator_count = count;
}

static void read_fields(varve_decoder *in, const char *type_name, uint32_t depth, varve_field *owner);

static void read_field(varve_decoder *in, const char *type_name, uint32_t depth, varve_field *field) {
    *field = (varve_field){.name = varve_decoder_name(in)};
    if ((field->count = (size_t)varve_decoder_number(in, 4)) == 0) {
        varve_decoder_refuse(in, "a field has a count of 0");
    }
    field->kind = read_kind(in, true);
    if (field->kind == VARVE_LIST) {
        field->item_kind = read_kind(in, false);
    }
    const varve_kind kind = varve_field_content(field);
    const uint64_t element =
        kind == VARVE_TEXT || kind == VARVE_ENUM ? varve_decoder_number(in, 4) : varve_kind_size(kind);
    const uint64_t size = element * (field->kind == VARVE_LIST ? 1 : field->count);
    if (size > VARVE_MAX_COMPONENT_SIZE) {
        varve_decoder_refuse(in, "a field has %" PRIu64 " bytes, and no component may have more than %u",
                             size, VARVE_MAX_COMPONENT_SIZE);
    }
    *(field->kind == VARVE_LIST ? &field->item_size : &field->size) = (size_t)size;
    if (kind == VARVE_ENUM) {
        read_enumerators(in, field);
    } else if (kind == VARVE_STRUCT) {
        read_fields(in, type_name, depth + 1, field);
    }
}

static void read_fields(varve_decoder *in, const char *type_name, uint32_t depth, varve_field *owner) {
    const size_t count = varve_decoder_count(in, LEAST_FIELD_SIZE, "fields");
    if (count == 0 ||
        !varve_decoder_accept(in, varve_check_depth(&in->content->transfer->limits, in->content->memory.host,
                                                    type_name, depth))) {
        return;
    }
    varve_field *fields = varve_decoder_scratch(in, count, sizeof *fields);
    for (size_t i = 0; varve_decoder_is_good(in) && i < count; i++) {
        read_field(in, type_name, depth, &fields[i]);
    }
    owner->fields = fields;
    owner->field_count = count;
}

void varve_read_type(varve_decoder *in, uint64_t *needed) {
    const size_t start = in->at;
    varve_component_desc desc = {.name = varve_decoder_name(in)};
    desc.version = (uint32_t)varve_decoder_number(in, 4);
    const uint64_t flags = varve_decoder_number(in, 4);
    const uint64_t known =
        VARVE_TYPE_IS_UNHASHED | (in->version >= 2 ? VARVE_TYPE_IS_SPARSE | VARVE_TYPE_IS_TOGGLE : 0);
    if (flags & ~known) {
        varve_decoder_refuse(in, "component '%s' has flags 0x%" PRIx64 ", which this format has not",
                             desc.name, flags);
    }
    varve_field whole = {0};
    read_fields(in, desc.name, 1, &whole);
    if (!varve_decoder_is_good(in)) {
        return;
    }
    desc.flags = (flags & VARVE_TYPE_IS_UNHASHED ? VARVE_UNHASHED : 0U) |
                 (flags & VARVE_TYPE_IS_SPARSE ? VARVE_SPARSE : 0U) |
                 (flags & VARVE_TYPE_IS_TOGGLE ? VARVE_TOGGLE : 0U);
    desc.fields = whole.fields;
    desc.field_count = whole.field_count;
    in->mark = start;
    /* Every type has a value somewhere, so the file must be at least as large as the type that it claims. */
    if ((*needed += varve_least_size(desc.fields, desc.field_count)) > in->end - in->at) {
        varve_decoder_refuse(in,
                             "there is no room for a value of component '%s' in the %zu bytes that are left",
                             desc.name, in->end - in->at);
        return;
    }
    const varve_component_desc *added;
    varve_decoder_accept(in, varve_content_add_type(in->content, &desc, &added));
    varve_arena_reset(&in->scratch);
}
