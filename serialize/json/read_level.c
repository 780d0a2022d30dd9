/* The order of a level's entities. The text has them by id, and content needs siblings in their own order. So
 * a first pass reads only "id", "parent" and "after", and lists the elements of "entities" depth first.
 *
 * An element hangs from the sibling that it is "after", or else from its parent. Two may hang from one place,
 * as when two branches each add a last child. */
#include "core/world/id_types.h"
#include "serialize/json/reader.h"
#include "serialize/json/vocabulary.h"
#include "storage/types/scalar.h"

#include <varve/id.h>

typedef struct varve_json_element {
    varve_json_value value;
    varve_json_label *id, *parent;
    const varve_json_label *after;
    bool is_first; /* it has "after": null */
    bool is_listed;
    struct varve_json_element *followers; /* those that are "after" it */
    struct varve_json_element *next;      /* that hangs from the same place */
} element;

typedef struct ordering {
    element *elements;
    size_t count;
    element *roots;
    element **stack;
    varve_json_value *listed;
    size_t listed_count;
    size_t ties;
} ordering;

static bool read_links(varve_json_reader *reader, element *each) {
    varve_json_value object = each->value;
    if (!varve_json_open(&reader->document, &object)) {
        return false;
    }
    VARVE_JSON_EACH(member, object) {
        const varve_json_key key = varve_json_key_of(member.node->key, reader->version);
        /* "last" is there for git, and says nothing that "after" does not. */
        if (key == VARVE_JSON_LAST && !varve_json_read_number(reader, member, VARVE_BOOL, &(bool){0})) {
            return false;
        }
        if (key != VARVE_JSON_ID && key != VARVE_JSON_PARENT && key != VARVE_JSON_AFTER) {
            continue;
        }
        const bool is_null = varve_json_is_word(member, "null");
        varve_json_label *label = is_null ? NULL : varve_json_read_label(reader, member);
        if (!is_null && !label) {
            return false;
        }
        if (key == VARVE_JSON_AFTER) {
            each->after = label;
            each->is_first = is_null;
        } else {
            *(key == VARVE_JSON_ID ? &each->id : &each->parent) = label;
        }
    }
    if (each->id && !each->id->element) {
        each->id->element = each;
    }
    return true;
}

/* Goes backwards, so that each list is in the order of the text. */
static void hang(ordering *work, bool are_first) {
    for (size_t i = work->count; i-- > 0;) {
        element *each = &work->elements[i], *sibling = each->after ? each->after->element : NULL;
        element **list = sibling && sibling->parent == each->parent ? &sibling->followers
                         : each->parent                             ? &each->parent->children
                                                                    : &work->roots;
        if (each->is_first == are_first) {
            work->ties += *list && sibling && list == &sibling->followers;
            each->next = *list;
            *list = each;
        }
    }
}

/* Lists all that hangs from a place, and empties it. So an element is listed once, even in a cycle. */
static void list_from(ordering *work, element **place) {
    size_t depth = 0;
    for (element *each = *place; each || depth > 0;) {
        *place = NULL;
        each = each ? each : work->stack[--depth];
        each->is_listed = true;
        work->listed[work->listed_count++] = each->value;
        if (each->next) {
            work->stack[depth++] = each->next;
        }
        if (each->followers) {
            work->stack[depth++] = each->followers;
        }
        place = each->id ? &each->id->children : place;
        each = *place;
    }
}

const varve_json_value *varve_json_order_level(varve_json_reader *reader, varve_json_value entities) {
    varve_json_document *document = &reader->document;
    const size_t count = entities.node->count;
    ordering work = {0};
    if (!(work.elements = varve_json_take(document, count, sizeof *work.elements)) ||
        !(work.stack = varve_json_take(document, count, sizeof *work.stack)) ||
        !(work.listed = varve_json_take(document, count, sizeof *work.listed))) {
        return NULL;
    }
    VARVE_JSON_EACH(value, entities) {
        work.elements[work.count].value = value;
        if (!read_links(reader, &work.elements[work.count++])) {
            return NULL;
        }
    }
    hang(&work, false);
    hang(&work, true);
    reader->content->order_ties = work.ties;
    list_from(&work, &work.roots);
    /* A parent that was not reached is nested, is given by its name, or will be refused. */
    for (size_t i = 0; i < count; i++) {
        if (work.elements[i].parent) {
            list_from(&work, &work.elements[i].parent->children);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!work.elements[i].is_listed) {
            varve_json_report(document, work.elements[i].value, NULL, VARVE_ERR_FORMAT,
                              "following \"after\" from here leads round in a circle; remove one of them");
            return NULL;
        }
    }
    return work.listed;
}

bool varve_json_add_persistent_id(varve_json_reader *reader, varve_json_value id,
                                  const varve_json_label *label, uint32_t number) {
    static const varve_id none = 0;
    if (memcmp(label->entry.key, &none, sizeof none) == 0) {
        return VARVE_JSON_REFUSE(&reader->document, id, "an id may not be empty, or all zeros");
    }
    if (!reader->id_type) {
        const varve_component_desc desc = varve_id_type_desc(VARVE_ID_NAME);
        if (!(reader->id_type = varve_json_make_type(reader, id, &desc))) {
            return false;
        }
        if (!varve_type_is_id(varve_content_type(reader->id_type))) {
            return VARVE_JSON_REFUSE(&reader->document, id, "\"types\" describes %s as other than an id",
                                     VARVE_ID_NAME);
        }
    }
    void *value = varve_json_add_holder(reader, reader->id_type, number);
    reader->id_count++;
    return value && memcpy(value, label->entry.key, sizeof(varve_id));
}

const varve_json_type *varve_json_use_versioned_type(varve_json_reader *reader, varve_json_value member,
                                                     const char *key) {
    varve_json_document *document = &reader->document;
    const char *at = strrchr(key, *VARVE_JSON_AT_VERSION), *name = key;
    uint32_t version = 0;
    if (at && varve_scalar_parse(&(varve_place){NULL, (char *)&version, sizeof version, 1, VARVE_U32}, at + 1,
                                 strlen(at + 1), &(varve_error){0})) {
        char *copy = varve_json_take(document, (size_t)(at - key) + 1, 1);
        if (!copy) {
            return NULL;
        }
        name = memcpy(copy, key, (size_t)(at - key));
    }
    if (strcmp(name, VARVE_ID_NAME) == 0) {
        varve_json_report(document, member, NULL, VARVE_ERR_FORMAT,
                          "in a level, an entity's id goes in \"id\"");
        return NULL;
    }
    const varve_json_type *type = varve_json_use_type(reader, member, name);
    if (type && type->desc->version != version) {
        varve_json_report(document, member, NULL, VARVE_ERR_FORMAT,
                          "the value is of version %" PRIu32 ", but its type is of version %" PRIu32
                          "; if it is right for that version, write \"%.40s" VARVE_JSON_AT_VERSION "%" PRIu32
                          "\"",
                          version, type->desc->version, name, type->desc->version);
        return NULL;
    }
    return type;
}
