/* The versions may come from different builds of the game. The result has one description of each type: the
 * one that changed, or if both did, the one that holds all of the other. */
#include "tools/varve/merge/merger.h"
#include "tools/varve/value.h"

#include <varve/json.h>

#include <stdlib.h>
#include <string.h>

/* ---- Reading descriptions ---- */

static bool says(const node *description, const char *key, const char *word) {
    const char *own = node_member(description, key)->word;
    return own && strcmp(own, word) == 0;
}

static field read_field(pool *memory, const node *description, const char *name) {
    const node *fields = node_member(description, "fields");
    const bool is_list = says(description, "kind", "\"list\"");
    const field read = {.name = name,
                        .description = description,
                        .is_list = is_list,
                        .is_array = node_member(description, "count")->kind != NODE_ABSENT,
                        .is_struct = fields->kind != NODE_ABSENT || !node_member(description, "kind")->word,
                        .is_reference = says(description, is_list ? "items" : "kind", "\"entity\""),
                        .field_count = fields->count,
                        .fields = pool_take(memory, fields->count, sizeof(field))};
    for (size_t i = 0; i < fields->count; i++) {
        const node *each = &fields->parts[i];
        read.fields[i] = read_field(memory, each, node_unquote(memory, node_member(each, "name")));
    }
    return read;
}

/* The merge compares words, and the command spells some values in another way than the library: 1e+06 for
 * 1000000. So the value goes through the library, as the one resource of a level. If that fails it keeps
 * its spelling, which can cost a needless conflict but no edit. */
static node read_initial(pool *memory, const document *file, const varve_component_desc *desc,
                         const node *fields) {
    if (!desc->initial || fields->kind == NODE_ABSENT) {
        return absent_node;
    }
    const value initial = value_of(file, &(varve_content_column){desc, desc->initial}, 0);
    text json = {0};
    text_add(&json, "{\"varve\": 2, \"level\": true, \"types\": {\"T\": {\"fields\": ");
    node_print(&json, fields);
    text_add(&json, "}}, \"resources\": {\"T\": ");
    value_add_json(&json, &initial);
    text_add(&json, "}}");

    varve_content *content = varve_json_read_memory(json.letters, json.length, NULL, NULL);
    varve_bytes bytes = {0};
    if (content && varve_json_write_memory(content, &bytes, NULL, NULL) == VARVE_OK) {
        json.length = 0;
        text_add_bytes(&json, bytes.data, bytes.size);
    }
    varve_bytes_release(&bytes);
    varve_content_destroy(content);
    const node level = node_parse(memory, pool_keep(memory, &json));
    return *node_member(node_member(&level, "resources"), "T");
}

/* Adds a type for each of the version's. The text has them in the content's order, but lacks the id's, and
 * may begin with the revision. So they are paired from the end. */
static void add_types(merger *m, side which) {
    const document *file = &m->versions[which].file;
    const node *descriptions = node_member(&m->versions[which].root, "types");
    size_t left = descriptions->count;
    for (size_t i = file->view ? file->view->type_count : 0; i-- > 0 && left > 0;) {
        if (strcmp(file->view->types[i]->name, ID_COMPONENT) != 0) {
            const node *description = &descriptions->parts[--left];
            type *added = &m->types[m->type_count++];
            added->name = description->key;
            added->owner = which;
            added->in[which] = read_field(&m->memory, description, description->key);
            added->initial[which] =
                read_initial(&m->memory, file, file->view->types[i], node_member(description, "fields"));
        }
    }
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const type *)left)->name, ((const type *)right)->name);
}

void index_types(merger *m) {
    size_t count = 0;
    for (side which = BASE; which < SIDE_COUNT; which++) {
        count += node_member(&m->versions[which].root, "types")->count;
    }
    m->types = pool_take(&m->memory, count, sizeof *m->types);
    for (side which = BASE; which < SIDE_COUNT; which++) {
        add_types(m, which);
    }
    qsort(m->types, m->type_count, sizeof *m->types, by_name);
    count = 0;
    for (size_t i = 0; i < m->type_count; i++) {
        const type each = m->types[i];
        if (count == 0 || by_name(&m->types[count - 1], &each) != 0) {
            m->types[count++] = each;
        }
        m->types[count - 1].in[each.owner] = each.in[each.owner];
        m->types[count - 1].initial[each.owner] = each.initial[each.owner];
    }
    m->type_count = count;
}

typedef struct type_name {
    const char *letters;
    size_t length;
} type_name;

static int by_type_name(const void *key, const void *element) {
    const type_name *name = key;
    const char *own = ((const type *)element)->name;
    const int order = strncmp(name->letters, own, name->length);
    return order != 0 ? order : -(own[name->length] != '\0');
}

type *find_type(const merger *m, const char *name, size_t length) {
    return bsearch(&(type_name){name, length}, m->types, m->type_count, sizeof *m->types, by_type_name);
}

const field *find_field(const field *parent, const char *name) {
    for (size_t i = 0; i < parent->field_count; i++) {
        if (strcmp(parent->fields[i].name, name) == 0) {
            return &parent->fields[i];
        }
    }
    return NULL;
}

/* ---- Comparing them ---- */

static bool agree_on(const field *left, const field *right, const char *key) {
    return node_equal(node_member(left->description, key), node_member(right->description, key));
}

static unsigned long size_of(const field *each) {
    const char *word = node_member(each->description, "size")->word;
    return word ? strtoul(word, NULL, 10) : 0;
}

static bool enumerators_fit(const field *from, const field *to) {
    const node *old = node_member(from->description, "enumerators");
    const node *new = node_member(to->description, "enumerators");
    for (size_t i = 0; i < old->count; i++) {
        size_t tried = 0;
        while (tried < new->count && !node_equal(&old->parts[i], &new->parts[(i + tried) % new->count])) {
            tried++;
        }
        if (tried == new->count) {
            return false;
        }
    }
    return true;
}

bool field_fits(const field *from, const field *to) {
    return from == to ||
           (agree_on(from, to, "kind") && agree_on(from, to, "count") && agree_on(from, to, "items") &&
            size_of(from) <= size_of(to) && enumerators_fit(from, to) &&
            (!(from->is_list || from->is_array) || all_fields_fit(from, to)));
}

bool all_fields_fit(const field *from, const field *to) {
    for (size_t i = 0; from != to && i < from->field_count; i++) {
        const field *old = &from->fields[i], *new = find_field(to, old->name);
        if (!new || !field_fits(old, new) || !all_fields_fit(old, new)) {
            return false;
        }
    }
    return true;
}

bool is_current(const type *which, side in) {
    return agree_on(&which->in[in], &which->in[which->owner], "version");
}

/* Whether `whole` has all that `part` has, and perhaps more fields. */
static bool includes_value(const node *whole, const node *part) {
    if (part->kind != NODE_OBJECT && part->kind != NODE_ARRAY) {
        return part->kind == NODE_ABSENT || node_equal(whole, part);
    }
    for (size_t i = 0; i < part->count; i++) {
        const node *each = &part->parts[i];
        if (!includes_value(each->key ? node_member(whole, each->key) : node_part(whole, i), each)) {
            return false;
        }
    }
    return part->kind == NODE_OBJECT || whole->count == part->count;
}

/* Whether one side's type is the other's with more fields or enumerators. */
static bool extends_other(const type *each, side which) {
    static const char *const keys[] = {"version", "unhashed", "sparse", "toggle"};
    const side other = other_side(which);
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        if (!agree_on(&each->in[which], &each->in[other], keys[i])) {
            return false;
        }
    }
    return all_fields_fit(&each->in[other], &each->in[which]) &&
           includes_value(&each->initial[which], &each->initial[other]);
}

/* ---- Choosing ---- */

static bool is_same(const type *each, side left, side right) {
    return each->in[left].description && each->in[right].description &&
           node_equal(each->in[left].description, each->in[right].description);
}

static side choose_owner(merger *m, const type *each) {
    const bool in_ours = each->in[OURS].description, in_theirs = each->in[THEIRS].description;
    if (!in_ours || !in_theirs) { /* a file describes only the types that it uses */
        return in_ours ? OURS : in_theirs ? THEIRS : BASE;
    }
    if (each->is_contested) {
        return m->winner;
    }
    if (is_same(each, OURS, THEIRS) || is_same(each, BASE, THEIRS)) {
        return OURS;
    }
    if (is_same(each, BASE, OURS) || extends_other(each, THEIRS)) {
        return THEIRS;
    }
    if (extends_other(each, OURS)) {
        return OURS;
    }
    focus(m, NULL, each->name);
    conflict(m, "type", "each side has changed the type in its own way");
    return m->winner;
}

void choose_types(merger *m) {
    for (size_t i = 0; i < m->type_count; i++) {
        m->types[i].owner = choose_owner(m, &m->types[i]);
    }
}
