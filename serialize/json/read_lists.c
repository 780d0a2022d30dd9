/* Collects the values of sparse types, and the entities in which a type is off. Entities are read in the
 * order of their numbers, so each list is in order as it grows. */
#include "serialize/json/reader.h"

static varve_json_lists *lists_of(varve_json_reader *reader, const varve_component_desc *type) {
    const uint32_t index = varve_content_type(type)->id;
    assert(reader->content->types.items[index] == type);
    if (!VARVE_RESERVE(&reader->document.transfer->memory, &reader->lists, (size_t)index + 1, "entities")) {
        return NULL;
    }
    while (reader->lists.count <= index) {
        VARVE_APPEND(&reader->lists, (varve_json_lists){0});
    }
    return &reader->lists.items[index];
}

void *varve_json_add_holder(varve_json_reader *reader, const varve_component_desc *type, uint32_t number) {
    varve_transfer *transfer = reader->document.transfer;
    varve_json_lists *lists = lists_of(reader, type);
    /* These values stand for the content's, until varve_json_add_lists makes those. A tag gets a byte, so
     * that its place is not NULL. */
    if (!lists ||
        varve_allowance_claim(&reader->content->allowance, &transfer->host, 1, type->size, "entities") !=
            VARVE_OK ||
        !VARVE_RESERVE(&transfer->memory, &lists->holders, lists->holders.count + 1, "entities") ||
        !VARVE_RESERVE(&transfer->memory, &lists->values, lists->values.count + VARVE_MAX(type->size, 1),
                       "entities")) {
        return NULL;
    }
    VARVE_APPEND(&lists->holders, number);
    lists->values.count += type->size;
    return lists->values.items + lists->values.count - type->size;
}

bool varve_json_switch_off(varve_json_reader *reader, varve_json_value element, const varve_json_type *type,
                           uint32_t number) {
    varve_json_document *document = &reader->document;
    const char *name = varve_json_name_in_file(type);
    if (!type->whole && !type->description.node) {
        /* The program's type may no longer be a toggle. The load then notes that, as for a described one. */
        ((varve_component_desc *)type->desc)->flags |= VARVE_TOGGLE;
    } else if (!(type->desc->flags & VARVE_TOGGLE)) {
        return VARVE_JSON_REFUSE(document, element,
                                 "%.40s cannot be off: \"types\" does not give it \"toggle\": true", name);
    }
    varve_json_lists *lists = lists_of(reader, type->desc);
    if (!lists ||
        !VARVE_RESERVE(&document->transfer->memory, &lists->off, lists->off.count + 1, "entities")) {
        return false;
    }
    if (lists->off.count > 0 && lists->off.items[lists->off.count - 1] == number) {
        return VARVE_JSON_REFUSE(document, element, "%.40s is listed twice", name);
    }
    VARVE_APPEND(&lists->off, number);
    return true;
}

static bool add_sparse(varve_json_reader *reader, const varve_component_desc *type, varve_json_lists *lists) {
    const size_t count = lists->holders.count;
    varve_content_column column = {type, NULL};
    uint32_t *numbers;
    varve_allowance_refund(&reader->content->allowance, lists->values.count);
    if (varve_content_add_sparse(reader->content, &column, count, &numbers) != VARVE_OK) {
        return false;
    }
    memcpy(numbers, lists->holders.items, count * sizeof *numbers);
    memcpy(varve_column_value(&column, 0), lists->values.items, lists->values.count);
    VARVE_DISCARD(&reader->document.transfer->memory, &lists->values);
    varve_json_resolve(reader, &column, count);
    return true;
}

static bool add_off(varve_json_reader *reader, const varve_component_desc *type,
                    const varve_json_lists *lists) {
    uint32_t *numbers;
    if (varve_content_add_off(reader->content, type, lists->off.count, &numbers) != VARVE_OK) {
        return false;
    }
    memcpy(numbers, lists->off.items, lists->off.count * sizeof *numbers);
    return true;
}

bool varve_json_add_lists(varve_json_reader *reader) {
    for (size_t i = 0; i < reader->lists.count; i++) {
        const varve_component_desc *type = reader->content->types.items[i];
        varve_json_lists *lists = &reader->lists.items[i];
        if ((lists->holders.count > 0 && !add_sparse(reader, type, lists)) ||
            (lists->off.count > 0 && !add_off(reader, type, lists))) {
            return false;
        }
    }
    return true;
}

void varve_json_discard_lists(varve_json_reader *reader) {
    varve_memory *memory = &reader->document.transfer->memory;
    for (size_t i = 0; i < reader->lists.count; i++) {
        VARVE_DISCARD(memory, &reader->lists.items[i].holders);
        VARVE_DISCARD(memory, &reader->lists.items[i].values);
        VARVE_DISCARD(memory, &reader->lists.items[i].off);
    }
    VARVE_DISCARD(memory, &reader->lists);
}
