#include "tests/serialize/net/replication/likeness.h"

#include <stdio.h>
#include <string.h>

static varve_entity expected_handle(const likeness *pair, varve_entity entity) {
    return varve_viewer_can_see(pair->viewer, entity) ? varve_replica_entity(pair->replica, entity) : 0;
}

static const char *text_of(const varve_field *field, varve_kind kind, const char *at, size_t size,
                           size_t *length) {
    if (kind == VARVE_TEXT) {
        const char *end = memchr(at, 0, size);
        *length = end ? (size_t)(end - at) : size;
        return at;
    }
    const varve_string_adapter *adapter = field->string_adapter;
    const char *text = adapter ? adapter->get(at, length, adapter->user) : ((const varve_string *)at)->text;
    if (!adapter || !text) {
        *length = text ? strlen(text) : 0;
    }
    return text ? text : "";
}

static varve_list list_of(const varve_field *field, const char *at) {
    varve_list list = {0};
    if (!field->list_adapter) {
        return *(const varve_list *)at;
    }
    list.items = field->list_adapter->items(at, &list.count, field->list_adapter->user);
    return list;
}

static bool fields_agree(const likeness *pair, const varve_field *fields, size_t count, const char *ours,
                         const char *theirs);

static bool elements_agree(const likeness *pair, const varve_field *field, varve_kind kind, size_t size,
                           size_t count, const char *ours, const char *theirs) {
    if (kind <= VARVE_ENUM && kind != VARVE_ENTITY) {
        return count == 0 || memcmp(ours, theirs, count * size) == 0;
    }
    bool agree = true;
    for (size_t i = 0; agree && i < count; i++, ours += size, theirs += size) {
        if (kind == VARVE_ENTITY) {
            agree = expected_handle(pair, *(const varve_entity *)ours) == *(const varve_entity *)theirs;
        } else if (kind == VARVE_STRUCT) {
            agree = fields_agree(pair, field->fields, field->field_count, ours, theirs);
        } else if (kind == VARVE_LIST) {
            const varve_list a = list_of(field, ours), b = list_of(field, theirs);
            agree = a.count == b.count && elements_agree(pair, field, field->item_kind, field->item_size,
                                                         a.count, a.items, b.items);
        } else {
            size_t length, their_length;
            const char *a = text_of(field, kind, ours, size, &length);
            const char *b = text_of(field, kind, theirs, size, &their_length);
            agree = length == their_length && memcmp(a, b, length) == 0;
        }
    }
    return agree;
}

static bool fields_agree(const likeness *pair, const varve_field *fields, size_t count, const char *ours,
                         const char *theirs) {
    bool agree = true;
    for (const varve_field *field = fields; agree && field != fields + count; field++) {
        const size_t elements = field->count ? field->count : 1;
        agree = elements_agree(pair, field, field->kind, field->size / elements, elements,
                               ours + field->offset, theirs + field->offset);
    }
    return agree;
}

static const char *differ(likeness *pair, varve_entity entity, const char *what) {
    (void)snprintf(pair->difference, sizeof pair->difference, "entity %uv%u differs in %s",
                   (unsigned)varve_slot(entity), (unsigned)varve_generation(entity), what);
    return pair->difference;
}

/* With entity 0, the resources. */
static const char *check_values(likeness *pair, varve_entity entity, varve_entity copy) {
    for (size_t i = 0; i < pair->type_count; i++) {
        const varve_component type = pair->types[i].component;
        const varve_component_desc *desc = varve_describe(pair->server, type);
        const varve_component their_type = varve_lookup(pair->client, desc->name);
        if (pair->types[i].resource != !entity) {
            continue;
        }
        const char *ours =
            entity ? varve_get(pair->server, entity, type) : varve_resource(pair->server, type);
        const char *theirs =
            entity ? varve_get(pair->client, copy, their_type) : varve_resource(pair->client, their_type);
        bool agree = !ours == !theirs &&
                     varve_is_on(pair->server, entity, type) == varve_is_on(pair->client, copy, their_type);
        if (agree && ours && theirs) {
            agree = desc->field_count ? fields_agree(pair, desc->fields, desc->field_count, ours, theirs)
                                      : memcmp(ours, theirs, desc->size) == 0;
        }
        if (!agree) {
            return differ(pair, entity, desc->name);
        }
    }
    return NULL;
}

const char *likeness_check(likeness *pair) {
    const char *difference = check_values(pair, 0, 0);
    size_t seen = 0;
    for (varve_entity entity = 0; !difference && (entity = varve_next_entity(pair->server, entity));) {
        const varve_entity copy = varve_replica_entity(pair->replica, entity);
        if (varve_viewer_can_see(pair->viewer, entity) != (copy != 0)) {
            return differ(pair, entity, "whether the client has it");
        }
        if (copy &&
            varve_parent(pair->client, copy) != expected_handle(pair, varve_parent(pair->server, entity))) {
            return differ(pair, entity, "its parent");
        }
        seen += copy != 0;
        difference = copy ? check_values(pair, entity, copy) : NULL;
    }
    size_t held = 0;
    for (varve_entity entity = 0; (entity = varve_next_entity(pair->client, entity));) {
        held += varve_replica_origin(pair->replica, entity) != 0;
    }
    const bool counts_agree = held == seen && varve_replica_measure(pair->replica).entity_count == seen &&
                              varve_viewer_measure(pair->viewer).entity_count == seen;
    return difference || counts_agree ? difference : differ(pair, 0, "the count of entities");
}
