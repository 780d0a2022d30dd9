#include "serialize/inspector/outline.h"

#include "serialize/json/vocabulary.h"
#include "storage/types/notation.h"
#include "storage/types/scalar.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    PAGE = 20,         /* items */
    MOST_NODES = 1000, /* of one component, after which lists show no more items */
    MOST_CHOICES = 256,
    SHOWN_BYTES = 64 /* of a value that has no fields */
};

typedef struct outline {
    varve_reply *reply;
    const varve_browser *browser;
    size_t node_count;
} outline;

void varve_outline_identity(varve_reply *reply, const varve_browser *browser, varve_entity entity) {
    varve_reply_entity(reply, "id", entity);
    varve_reply_text(reply, "name", varve_browse_name(browser, entity));
}

static const char *kind_name(const varve_place *place) {
    return varve_place_is_array(place) ? "array" : varve_json_kinds[place->kind];
}

static void write_hints(varve_reply *reply, const varve_field *field) {
    if (field->min != 0 || field->max != 0) {
        varve_reply_number(reply, "min", field->min);
        varve_reply_number(reply, "max", field->max);
    }
    if (field->unit) {
        varve_reply_text(reply, "unit", field->unit);
    }
}

static void write_choices(varve_reply *reply, const varve_place *place) {
    const varve_field *field = place->field;
    const uint64_t bits = varve_place_bits(place), mask = UINT64_MAX >> (64 - 8 * place->size);
    if (field->enumerator_count > MOST_CHOICES) {
        return;
    }
    varve_reply_flag(reply, "bit_flags", field->bit_flags);
    varve_reply_open(reply, "choices", '[');
    for (size_t i = 0; i < field->enumerator_count; i++) {
        const uint64_t value = (uint64_t)field->enumerators[i].value & mask;
        char digits[24];
        snprintf(digits, sizeof digits, "%" PRIu64, value);
        varve_reply_open(reply, NULL, '{');
        varve_reply_text(reply, "name", field->enumerators[i].name);
        varve_reply_text(reply, "bits", digits);
        varve_reply_close(reply, '}');
    }
    varve_reply_close(reply, ']');
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, bits);
    varve_reply_text(reply, "bits", digits);
}

static void write_leaf(const outline *work, const varve_place *place) {
    varve_reply *reply = work->reply;
    if (!varve_kind_is_scalar(place->kind)) {
        size_t length;
        const char *letters = varve_place_text(place, &length);
        varve_reply_bytes(reply, "text", letters, length);
        varve_reply_flag(reply, "cut", length > VARVE_LONGEST_TEXT);
        return;
    }
    char buffer[VARVE_LONGEST_TEXT];
    varve_text text = {buffer, sizeof buffer, 0};
    varve_place_format(place, &text);
    varve_text_finish(&text);
    varve_reply_text(reply, "text", buffer);
    if (place->kind == VARVE_ENUM) {
        write_choices(reply, place);
    } else if (place->kind != VARVE_ENTITY) {
        write_hints(reply, place->field);
    } else if (varve_place_bits(place) != 0) {
        const varve_holder target = varve_browse_entity(work->browser, varve_place_bits(place));
        varve_reply_open(reply, "target", '{');
        varve_outline_identity(reply, work->browser, target.entity);
        varve_reply_flag(reply, "dead", !varve_holder_is_alive(&target));
        varve_reply_close(reply, '}');
    }
}

/* Below, `focus` is what is left of the chosen field's path, or "" off the way to it. */
static void write_node(outline *work, const varve_place *place, const char *focus);

static void write_members(outline *work, const varve_place *place, const char *focus) {
    focus += *focus == '.';
    const size_t length = strcspn(focus, ".[");
    varve_reply_open(work->reply, "parts", '[');
    for (size_t i = 0; i < place->field->field_count; i++) {
        const varve_place member = varve_place_part(place, i);
        const char *name = member.field->name;
        varve_reply_open(work->reply, NULL, '{');
        varve_reply_text(work->reply, "name", name);
        if (member.field->description) {
            varve_reply_text(work->reply, "description", member.field->description);
        }
        write_node(work, &member, strncmp(name, focus, length) == 0 && !name[length] ? focus + length : "");
        varve_reply_close(work->reply, '}');
    }
    varve_reply_close(work->reply, ']');
}

static void write_items(outline *work, const varve_place *place, const char *focus) {
    const size_t count = varve_place_part_count(place);
    char *rest = NULL;
    const uint64_t asked = *focus == '[' ? strtoull(focus + 1, &rest, 10) : 0;
    const size_t chosen = count > 0 ? (size_t)VARVE_MIN(asked, count - 1) : 0, first = chosen - chosen % PAGE;
    varve_reply_count(work->reply, "count", count);
    varve_reply_count(work->reply, "first", first);
    varve_reply_open(work->reply, "parts", '[');
    for (size_t i = first; i < count && i < first + PAGE && (work->node_count < MOST_NODES || i == first);
         i++) {
        const varve_place item = varve_place_part(place, i);
        varve_reply_open(work->reply, NULL, '{');
        write_node(work, &item, rest && *rest == ']' && i == chosen ? rest + 1 : "");
        varve_reply_close(work->reply, '}');
    }
    varve_reply_close(work->reply, ']');
}

static void write_node(outline *work, const varve_place *place, const char *focus) {
    work->node_count++;
    varve_reply_text(work->reply, "kind", kind_name(place));
    if (varve_place_is_leaf(place)) {
        write_leaf(work, place);
    } else if (varve_place_is_struct(place)) {
        write_members(work, place, focus);
    } else {
        write_items(work, place, focus);
    }
}

/* The bytes of a type with hooks are mostly addresses, which say nothing. */
static void write_bytes(varve_reply *reply, const varve_type *type, const varve_place *value) {
    char digits[3 * SHOWN_BYTES + 1];
    varve_text text = {digits, sizeof digits, 0};
    const size_t count = varve_type_has_hooks(type) ? 0 : VARVE_MIN(value->size, (size_t)SHOWN_BYTES);
    for (size_t i = 0; i < count; i++) {
        varve_text_print(&text, "%s%02x", i > 0 ? " " : "", (uint8_t)value->data[i]);
    }
    varve_reply_text(reply, "kind", "bytes");
    varve_reply_count(reply, "count", value->size);
    varve_reply_bytes(reply, "text", digits, text.length);
    varve_reply_flag(reply, "cut", count < value->size);
}

void varve_outline_component(varve_exchange *exchange, const varve_type *type, const varve_place *value,
                             bool is_off) {
    varve_reply *reply = exchange->reply;
    const bool is_chosen = strcmp(type->desc.name, varve_parameter(exchange, "component")) == 0;
    varve_reply_open(reply, NULL, '{');
    varve_reply_text(reply, "name", type->desc.name);
    varve_reply_flag(reply, "toggle", type->desc.flags & VARVE_TOGGLE);
    varve_reply_flag(reply, "off", is_off);
    varve_reply_flag(reply, "local", varve_type_is_local(type));
    if (type->shape.field_count == 0 && value->size > 0) {
        write_bytes(reply, type, value);
    } else {
        write_node(&(outline){reply, &exchange->browser, 0}, value,
                   is_chosen ? varve_parameter(exchange, "field") : "");
    }
    varve_reply_close(reply, '}');
}
