/* Entities are numbered in the order of the text, or of read_level.c, and before the children nested in them.
 * An archetype gathers its entities as records: a header, then each component's value. Sparse components are
 * no part of an archetype, and go to read_lists.c. */
#include "core/world/inherited_types.h"
#include "serialize/json/instances.h"
#include "serialize/json/number.h"
#include "serialize/json/reader.h"
#include "serialize/json/vocabulary.h"

#include <assert.h>
#include <stdlib.h>

typedef struct header {
    uint64_t row; /* only its order counts, so entities can be added and removed by hand */
    uint64_t number;
} header;

struct varve_json_archetype {
    varve_json_entry key; /* its columns while they have no values, in the order of by_type */
    varve_content_column *columns;
    size_t column_count;
    size_t stride;
    VARVE_VECTOR(char) records;
    uint64_t next_row;
    bool is_shuffled;
};

/* The `memo` of a member that is a component. The `memo` of the entity itself is its archetype. */
typedef struct component {
    const varve_json_type *type;
    varve_json_node *member;
    size_t offset; /* in a record */
    bool is_name;
} component;

/* ---- Archetypes ---- */

static int by_type(const void *left, const void *right) {
    const uintptr_t a = (uintptr_t)((const component *)left)->type->desc;
    const uintptr_t b = (uintptr_t)((const component *)right)->type->desc;
    return (a > b) - (a < b);
}

static bool is_sparse(const component *each) {
    return each->type->desc->flags & VARVE_SPARSE;
}

static bool has_member(varve_json_value object, const char *key) {
    VARVE_JSON_EACH(member, object) {
        if (strcmp(member.node->key, key) == 0) {
            return true;
        }
    }
    return false;
}

/* From version 2 on, a prefab or disabled tag beside "children" is the setting that covers them. varve never
 * writes "children", so a save still loads as it was. */
static const char *covering_name(const varve_json_reader *reader, varve_json_value entity, const char *name) {
    for (uint32_t kind = 0; reader->version >= 2 && kind < VARVE_INHERITED_KINDS; kind++) {
        const char *setting = varve_inherited_names[kind][0];
        if (strcmp(name, varve_describe(reader->program, (varve_component){kind + 1})->name) == 0 &&
            has_member(entity, varve_json_keys[VARVE_JSON_CHILDREN]) && !has_member(entity, setting)) {
            return setting;
        }
    }
    return name;
}

/* Whether a member of version 1 is most likely the key of version 2, and no component. */
static bool is_newer_key(const varve_json_reader *reader, varve_json_value member) {
    return varve_json_lead(member) == '[' && strcmp(member.node->key, varve_json_keys[VARVE_JSON_OFF]) == 0 &&
           reader->version < 2;
}

static bool list_components(varve_json_reader *reader, varve_json_value entity, component *components,
                            size_t *count) {
    VARVE_JSON_EACH(member, entity) {
        const char *word = member.node->key;
        const varve_json_key key = varve_json_key_of(word, reader->version);
        if (is_newer_key(reader, member)) {
            return VARVE_JSON_REFUSE(&reader->document, member, VARVE_JSON_NEEDS_VERSION_2, word);
        }
        if ((key == VARVE_JSON_AFTER || key == VARVE_JSON_LAST) && !reader->is_level) {
            return VARVE_JSON_REFUSE(&reader->document, member,
                                     "\"%s\" is for a file that has \"level\": true", word);
        }
        const bool is_name = key == VARVE_JSON_NAME;
        if (key != VARVE_JSON_COMPONENT && !is_name) {
            continue;
        }
        const char *name = is_name ? VARVE_JSON_NAME_TYPE
                                   : covering_name(reader, entity, word + (*word == *VARVE_JSON_ESCAPE));
        const varve_json_type *type = varve_json_type_of_member(reader, member, name);
        if (!type) {
            return false;
        }
        if (is_name && !varve_json_is_name(type->desc)) {
            return VARVE_JSON_REFUSE(&reader->document, member,
                                     "\"types\" describes %s as other than one string", name);
        }
        components[(*count)++] = (component){type, member.node, 0, is_name};
    }
    qsort(components, *count, sizeof *components, by_type);
    return true;
}

static bool find_archetype(varve_json_reader *reader, varve_json_value entity) {
    varve_json_document *document = &reader->document;
    component *components = varve_json_take(document, entity.node->count, sizeof *components);
    varve_content_column *columns =
        components ? varve_json_take(document, entity.node->count, sizeof *columns) : NULL;
    size_t component_count = 0, count = 0, size = 0;
    if (!columns || !list_components(reader, entity, components, &component_count)) {
        return false;
    }
    for (size_t i = 0; i < component_count; i++) {
        const varve_component_desc *type = components[i].type->desc;
        if (i && type == components[i - 1].type->desc) {
            return VARVE_JSON_REFUSE(document, entity, "it has %.40s twice", type->name);
        }
        components[i].member->memo = &components[i];
        if (is_sparse(&components[i])) {
            continue;
        }
        columns[count++].type = type;
        components[i].offset = sizeof(header) + size;
        size += type->size;
        if (size > VARVE_MAX_ENTITY_SIZE) {
            return VARVE_JSON_FAIL(document, entity, VARVE_ERR_LIMIT, "an entity has at most %u bytes",
                                   VARVE_MAX_ENTITY_SIZE);
        }
    }
    varve_json_archetype *archetype =
        varve_json_intern(document, &reader->archetypes, columns, count * sizeof *columns, sizeof *archetype);
    if (archetype && !archetype->columns) {
        if (!VARVE_PUSH(&document->transfer->memory, &reader->archetype_list, "archetypes", archetype)) {
            return false;
        }
        archetype->columns = columns;
        archetype->column_count = count;
        archetype->stride = varve_align_up(sizeof(header) + size, sizeof(uint64_t));
    }
    entity.node->memo = archetype;
    return archetype != NULL;
}

/* ---- Entities ---- */

static bool give_id(varve_json_reader *reader, varve_json_value id, uint32_t number) {
    varve_json_label *label = varve_json_read_label(reader, id);
    if (!label) {
        return false;
    }
    if (label->reference) {
        return VARVE_JSON_REFUSE(
            &reader->document, id, "another entity has the id \"%.40s\" already, at line %zu%s", label->text,
            varve_json_line(&reader->document, reader->entities.items[label->reference - 1].position),
            reader->is_level ? "; remove the \"id\" of a copy, and it gets a new one" : "");
    }
    label->reference = (varve_entity)number + 1;
    return !reader->is_level || varve_json_add_persistent_id(reader, id, label, number);
}

/* Reads an entity's "id", "row" and "parent". */
static bool read_identity(varve_json_reader *reader, varve_json_value object, const varve_json_value *own,
                          varve_json_entity *entity, header *head) {
    const varve_json_value id = own[VARVE_JSON_ID], parent = own[VARVE_JSON_PARENT];
    if (reader->has_handles && !id.node) {
        return VARVE_JSON_REFUSE(&reader->document, object,
                                 "it needs an unused handle for its \"id\", since the file has \"handles\"");
    }
    if ((reader->has_handles && !varve_json_read_handle(reader, id, &entity->handle)) ||
        (id.node && !give_id(reader, id, (uint32_t)head->number)) ||
        !varve_json_read_number(reader, own[VARVE_JSON_ROW], VARVE_U64, &head->row)) {
        return false;
    }
    if (parent.node && entity->nested_in >= 0) {
        return VARVE_JSON_REFUSE(&reader->document, parent,
                                 "an entity among \"children\" has its parent already");
    }
    if (parent.node && !varve_json_is_word(parent, "null")) {
        entity->parent = varve_json_read_mention(reader, parent);
        return entity->parent != NULL;
    }
    return true;
}

static bool read_component(varve_json_reader *reader, varve_json_value member, uint32_t number, char *record,
                           varve_json_entity *entity) {
    const component *known = member.node->memo;
    void *value =
        is_sparse(known) ? varve_json_add_holder(reader, known->type->desc, number) : record + known->offset;
    if (!value || !varve_json_read_component(reader, member, known->type, known->is_name, number, value)) {
        return false;
    }
    if (varve_json_is_name(known->type->desc)) {
        memcpy(&entity->name, (char *)value + offsetof(varve_string, text), sizeof entity->name);
    }
    return true;
}

/* The type of an entity's component that has this name in the file, or NULL after reporting. */
static const varve_json_type *find_switched(varve_json_reader *reader, varve_json_value object,
                                            varve_json_value element) {
    varve_json_document *document = &reader->document;
    const char *name = varve_json_read_word(reader, element);
    if (!name ||
        !varve_json_claim(document, object.node->count, 1 + strlen(name) / 32, "finding components")) {
        return NULL;
    }
    varve_guess guess = varve_guess_for(name);
    for (int is_guessing = 0; is_guessing <= 1; is_guessing++) {
        VARVE_JSON_EACH(member, object) {
            const component *known = member.node->memo;
            const char *own = known ? varve_json_name_in_file(known->type) : NULL;
            if (own && is_guessing) {
                varve_guess_consider(&guess, own);
            } else if (own && strcmp(own, name) == 0) {
                return known->type;
            }
        }
    }
    varve_json_report(document, element, NULL, VARVE_ERR_FORMAT,
                      "the entity has no component \"%.40s\" to be off%s", name, varve_guess_hint(&guess));
    return NULL;
}

static bool read_off(varve_json_reader *reader, varve_json_value object, varve_json_value names,
                     uint32_t number) {
    if (!varve_json_expect(&reader->document, names, '[')) {
        return false;
    }
    VARVE_JSON_EACH(element, names) {
        const varve_json_type *type = find_switched(reader, object, element);
        if (!type || !varve_json_switch_off(reader, element, type, number)) {
            return false;
        }
    }
    return true;
}

/* If the entity is the stub of a linked instance, the fields that it has are those that it overrides. */
static bool list_overrides(varve_json_reader *reader, varve_json_value object) {
    const component *stub = NULL;
    VARVE_JSON_EACH(member, object) {
        const component *known = member.node->memo;
        if (known && varve_json_given_member(known->type->desc) && varve_json_lead(member) == '{' &&
            !has_member(member, VARVE_JSON_GIVEN_FIELDS)) {
            stub = known;
        }
    }
    if (!stub) {
        return true;
    }
    VARVE_JSON_EACH(member, object) {
        const component *known = member.node->memo;
        if (known && known != stub && !varve_json_note_given(reader, member, known->type)) {
            return false;
        }
    }
    return varve_json_store_given(reader, stub->type->desc);
}

/* Reads all but the children. It is out of line so that its frame is no part of the recursion. */
static VARVE_NEVER_INLINE bool read_own(varve_json_reader *reader, varve_json_value object, int32_t nested_in,
                                        varve_json_value *children) {
    varve_json_document *document = &reader->document;
    varve_transfer *transfer = document->transfer;
    if (!varve_json_expect(document, object, '{') ||
        (!object.node->memo && !find_archetype(reader, object))) {
        return false;
    }
    const size_t number = reader->entities.count;
    if (!varve_json_locate(document, object, NULL,
                           varve_check_entity_count(&transfer->limits, &transfer->host, number + 1))) {
        return false;
    }
    varve_json_archetype *archetype = object.node->memo;
    const size_t offset = archetype->records.count;
    /* The record stands for the content's row, until add_block makes that. */
    if (varve_allowance_claim(&reader->content->allowance, &transfer->host, 1, archetype->stride,
                              "entities") != VARVE_OK ||
        !VARVE_RESERVE(&transfer->memory, &archetype->records, offset + archetype->stride, "entities") ||
        !VARVE_RESERVE(&transfer->memory, &reader->entities, number + 1, "entities")) {
        return false;
    }
    char *record = archetype->records.items + offset;
    varve_json_entity entity = {.position = object.token->text, .nested_in = nested_in};
    varve_json_value own[VARVE_JSON_COMPONENT + 1] = {{0}};
    VARVE_JSON_EACH(member, object) {
        const component *known = member.node->memo;
        assert(!known || is_sparse(known) || known->offset + known->type->desc->size <= archetype->stride);
        if (!known) {
            own[varve_json_key_of(member.node->key, reader->version)] = member;
        } else if (!read_component(reader, member, (uint32_t)number, record, &entity)) {
            return false;
        }
    }
    header head = {archetype->next_row, number};
    if (!read_identity(reader, object, own, &entity, &head) || !list_overrides(reader, object) ||
        !read_off(reader, object, own[VARVE_JSON_OFF], (uint32_t)number) ||
        !varve_json_expect(document, own[VARVE_JSON_CHILDREN], '[')) {
        return false;
    }
    archetype->is_shuffled |= reader->has_handles && head.row != archetype->next_row;
    archetype->next_row = head.row + 1;
    memcpy(record, &head, sizeof head);
    archetype->records.count += archetype->stride;
    VARVE_APPEND(&reader->entities, entity);
    *children = own[VARVE_JSON_CHILDREN];
    return true;
}

static bool read_entity(varve_json_reader *reader, varve_json_value object, int32_t nested_in) {
    const int32_t number = (int32_t)reader->entities.count;
    varve_json_value children;
    if (!read_own(reader, object, nested_in, &children)) {
        return false;
    }
    VARVE_JSON_EACH(child, children) {
        if (!read_entity(reader, child, number)) {
            return false;
        }
    }
    return true;
}

bool varve_json_read_entities(varve_json_reader *reader, varve_json_value entities) {
    varve_json_document *document = &reader->document;
    if (!varve_json_expect(document, entities, '[')) {
        return false;
    }
    const varve_json_value *ordered = NULL;
    if (reader->is_level && entities.node && !(ordered = varve_json_order_level(reader, entities))) {
        return false;
    }
    const uint64_t total = (uint64_t)(document->end - document->text);
    uint64_t done = 0, reported = 0;
    VARVE_JSON_EACH(element, entities) {
        varve_json_value entity = ordered ? *ordered++ : element;
        if (done - reported >= 1U << 20) {
            varve_transfer_progress(document->transfer, "parsing", reported = done, total);
        }
        done += entity.token->length;
        if (!varve_json_open(document, &entity) || !read_entity(reader, entity, -1)) {
            return false;
        }
    }
    varve_transfer_progress(document->transfer, "parsing", total, total);
    return true;
}

/* ---- Adding the entities to the content ---- */

static bool add_dead(varve_json_reader *reader, varve_json_value dead) {
    if (!varve_json_expect(&reader->document, dead, '[')) {
        return false;
    }
    VARVE_JSON_EACH(element, dead) {
        varve_entity handle, reference;
        if (!varve_json_read_handle(reader, element, &handle) ||
            varve_content_refer_to_stale(reader->content, handle, &reference) != VARVE_OK) {
            return false;
        }
    }
    return true;
}

/* Resolves the labels that name dead handles. */
static bool refer_to_dead(varve_json_reader *reader) {
    const size_t prefix = strlen(VARVE_JSON_DEAD);
    for (size_t i = 0; reader->has_handles && i < reader->label_list.count; i++) {
        varve_json_label *label = reader->label_list.items[i];
        varve_entity handle;
        if (!label->reference && strncmp(label->text, VARVE_JSON_DEAD, prefix) == 0 &&
            varve_json_parse_handle(label->text + prefix, strlen(label->text + prefix), &handle) &&
            varve_content_refer_to_stale(reader->content, handle, &label->reference) != VARVE_OK) {
            return false;
        }
    }
    return true;
}

static bool fill_parents(varve_json_reader *reader, int32_t *parents) {
    for (size_t i = 0; i < reader->entities.count; i++) {
        const varve_json_entity *entity = &reader->entities.items[i];
        if (entity->parent && entity->parent->reference > reader->entities.count) {
            return VARVE_JSON_REFUSE_AT(&reader->document, entity->position, "the entity's parent is dead");
        }
        parents[i] = entity->parent ? (int32_t)(entity->parent->reference - 1) : entity->nested_in;
    }
    return true;
}

static varve_entity follow_label(varve_entity mention, void *user) {
    const varve_json_reader *reader = user;
    assert(mention > 0 && mention <= reader->label_list.count);
    return reader->label_list.items[mention - 1]->reference;
}

void varve_json_resolve(varve_json_reader *reader, const varve_content_column *column, size_t count) {
    varve_shape_remap(&varve_content_type(column->type)->shape, (void *)column->values, count, follow_label,
                      reader);
}

static int by_row(const void *left, const void *right) {
    const header *a = left, *b = right;
    return a->row != b->row ? (a->row > b->row) - (a->row < b->row)
                            : (a->number > b->number) - (a->number < b->number);
}

static bool add_block(varve_json_reader *reader, varve_json_archetype *archetype) {
    const size_t stride = archetype->stride, count = archetype->records.count / stride;
    const char *records = archetype->records.items;
    if (archetype->is_shuffled) {
        qsort(archetype->records.items, count, stride, by_row);
    }
    varve_allowance_refund(&reader->content->allowance, archetype->records.count);
    uint32_t *numbers;
    const varve_status status = varve_content_add_block(reader->content, archetype->columns,
                                                        archetype->column_count, count, &numbers);
    if (status != VARVE_OK) {
        return false;
    }
    for (size_t row = 0; row < count; row++) {
        numbers[row] = (uint32_t)((const header *)(const void *)(records + row * stride))->number;
    }
    for (size_t i = 0, offset = sizeof(header); i < archetype->column_count; i++) {
        const varve_content_column *column = &archetype->columns[i];
        const size_t size = column->type->size;
        for (size_t row = 0; size && row < count; row++) {
            memcpy(varve_column_value(column, row), records + row * stride + offset, size);
        }
        varve_json_resolve(reader, column, count);
        offset += size;
    }
    VARVE_DISCARD(&reader->document.transfer->memory, &archetype->records);
    return true;
}

bool varve_json_add_entities(varve_json_reader *reader, varve_json_value dead) {
    const size_t count = reader->entities.count;
    bool has_parents = false;
    for (size_t i = 0; i < count; i++) {
        has_parents |= reader->entities.items[i].parent || reader->entities.items[i].nested_in >= 0;
    }
    int32_t *parents = NULL;
    varve_entity *handles = NULL;
    if (varve_content_set_entities(reader->content, count, has_parents ? &parents : NULL,
                                   reader->has_handles ? &handles : NULL) != VARVE_OK) {
        return false;
    }
    for (size_t i = 0; handles && i < count; i++) {
        handles[i] = reader->entities.items[i].handle;
    }
    bool ok = add_dead(reader, dead) && refer_to_dead(reader) && varve_json_resolve_names(reader) &&
              (!parents || fill_parents(reader, parents));
    for (size_t i = 0; ok && i < reader->archetype_list.count; i++) {
        ok = add_block(reader, reader->archetype_list.items[i]);
    }
    return ok;
}

void varve_json_discard_entities(varve_json_reader *reader) {
    varve_memory *memory = &reader->document.transfer->memory;
    for (size_t i = 0; i < reader->archetype_list.count; i++) {
        VARVE_DISCARD(memory, &reader->archetype_list.items[i]->records);
    }
    VARVE_DISCARD(memory, &reader->archetype_list);
    VARVE_DISCARD(memory, &reader->entities);
    varve_map_discard(memory, &reader->archetypes);
}
