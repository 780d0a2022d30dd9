/* Puts each version's values in the result's types, so that all three have one shape.
 *
 * Only the game can migrate. A field that it would have to rename or convert is unknown in the base, and on a
 * side it counts as unchanged. That loses nothing unless the side did change it, which is a conflict. */
#include "tools/varve/merge/instances.h"

#include <string.h>

typedef struct translation {
    pool *memory;
    bool is_base;
    bool is_outdated; /* the type's version has changed, so no field carries over */
    bool has_sets;    /* in place of lists */
} translation;

/* All that is known of one value. Any of them may be absent. */
typedef struct sources {
    const node *given;   /* as parsed */
    const node *initial; /* of the result's type, as parsed */
    const node *base;    /* translated */
} sources;

/* ---- Values ---- */

static node carry_field(const translation *how, const field *from, const field *to, sources in);

/* Whether a field that is new in this struct may be an old one in another form. */
static bool loses_fields(const translation *how, const field *from, const field *to) {
    return how->is_outdated || !all_fields_fit(from, to);
}

static node carry_struct(const translation *how, const field *from, const field *to, sources in) {
    const node result = node_make(how->memory, NODE_STRUCT, to->field_count);
    for (size_t i = 0; i < to->field_count; i++) {
        const field *new = &to->fields[i], *old = from == to ? new : find_field(from, new->name);
        const sources part = {node_member(in.given, new->name), node_member(in.initial, new->name),
                              in.base->kind == NODE_UNKNOWN ? in.base : node_part(in.base, i)};
        if (old && !how->is_outdated && field_fits(old, new)) {
            result.parts[i] = carry_field(how, old, new, part);
        } else if (in.base->kind != NODE_ABSENT) {
            result.parts[i] = *part.base;
        } else if (how->is_base && loses_fields(how, from, to)) {
            result.parts[i] = unknown_node;
        } else {
            const translation plain = {.memory = how->memory, .has_sets = how->has_sets};
            result.parts[i] =
                carry_field(&plain, new, new, (sources){&absent_node, part.initial, &absent_node});
        }
        result.parts[i].key = new->name;
    }
    return result;
}

static node carry_item(const translation *how, const field *from, const field *to, sources in) {
    if (to->is_struct) {
        return carry_struct(how, from, to, in);
    }
    const bool is_reference = to->is_reference && *in.given->word == '"';
    return (node){.kind = is_reference ? NODE_REFERENCE : NODE_LEAF, .word = in.given->word};
}

static node carry_field(const translation *how, const field *from, const field *to, sources in) {
    const bool is_sequence = to->is_list || to->is_array,
               is_set = to->is_list && !to->is_struct && how->has_sets;
    if (in.given->kind == NODE_ABSENT && (is_sequence || !to->is_struct)) {
        node result = in.initial->kind != NODE_ABSENT
                          ? carry_field(how, to, to, (sources){in.initial, &absent_node, &absent_node})
                          : (node){.kind = is_set ? NODE_SET : NODE_ABSENT};
        result.is_initial = true;
        return result;
    }
    if (!is_sequence) {
        return carry_item(how, from, to, in);
    }
    const node result = node_make(how->memory,
                                  is_set        ? NODE_SET
                                  : to->is_list ? NODE_LIST
                                                : NODE_FIXED_ARRAY,
                                  in.given->count);
    for (size_t i = 0; i < result.count; i++) {
        const node *initial = to->is_list ? &absent_node : node_part(in.initial, i);
        result.parts[i] = carry_item(how, from, to, (sources){&in.given->parts[i], initial, &absent_node});
    }
    return result;
}

/* Whether a side has changed a field that does not carry over. It leaves `place` at the first. */
static bool loses_edit(merger *m, const field *from, const field *to, const node *given, const node *base) {
    for (size_t i = 0; i < from->field_count; i++) {
        const field *old = &from->fields[i], *new = find_field(to, old->name);
        const node *own = node_member(given, old->name), *before = node_member(base, old->name);
        const size_t length = m->place.length;
        text_print(&m->place, ".%s", old->name);
        if (!new || !field_fits(old, new)
                ? !node_equal(own, before)
                : !old->is_list && !old->is_array && loses_edit(m, old, new, own, before)) {
            return true;
        }
        m->place.length = length;
    }
    return false;
}

/* ---- Members ---- */

/* A key is the type's name, perhaps after "$" and perhaps before "@" and a version. */
static type *type_of_key(const merger *m, const char *key, bool is_resource) {
    if (!is_resource && strcmp(key, "name") == 0) {
        return NULL;
    }
    const char *name = key + (!is_resource && *key == '$'), *at = strrchr(name, '@');
    return find_type(m, name, at ? (size_t)(at - name) : strlen(name));
}

static const char *key_in_result(merger *m, const char *key, const type *known, side which) {
    if (is_current(known, which)) {
        return key;
    }
    const char *at = strrchr(key, '@'),
               *number = node_member(known->in[known->owner].description, "version")->word;
    text result = {0};
    text_add_bytes(&result, key, at ? (size_t)(at - key) : strlen(key));
    if (number || strchr(known->name, '@')) {
        text_print(&result, "@%s", number ? number : "0");
    }
    return pool_keep(&m->memory, &result);
}

static bool is_off(const merger *m, const entity *each, side which, const type *known) {
    const node *names =
        each != m->top && is_in(each, which) ? node_member(each->in[which].source, "off") : &absent_node;
    for (size_t i = 0; i < names->count; i++) {
        if (find_type(m, names->parts[i].word + 1, strlen(names->parts[i].word) - 2) == known) {
            return true;
        }
    }
    return false;
}

static bool is_toggle(const type *known) {
    return node_member(known->in[known->owner].description, "toggle")->kind != NODE_ABSENT;
}

static void check_edits(merger *m, const entity *each, side which, const node *given, type *known) {
    const node *before = is_in(each, BASE) ? node_member(each->in[BASE].source, given->key) : &absent_node;
    focus(m, each, known->name);
    if ((!is_toggle(known) && is_off(m, each, which, known) && !is_off(m, each, BASE, known)) ||
        (is_current(known, which) ? loses_edit(m, &known->in[which], &known->in[known->owner], given, before)
                                  : !node_equal(given, before))) {
        conflict(m, "type",
                 "set in %s, but %s has changed the type; save %s with the same build, and merge again",
                 side_name(which), side_name(known->owner), side_name(which));
        known->is_contested = true;
    }
}

static member translate_member(merger *m, const entity *each, side which, const node *given) {
    type *known = type_of_key(m, given->key, each == m->top);
    if (!known) {
        return (member){.key = given->key, .value = *given};
    }
    const field *to = &known->in[known->owner], *from = &known->in[which];
    if (from != to && which != BASE) {
        check_edits(m, each, which, given, known);
    }
    const char *key = key_in_result(m, given->key, known, which);
    const member *base = which == BASE ? NULL : find_member(&each->in[BASE].content, key);
    const bool is_link = strcmp(key, INSTANCE_COMPONENT) == 0;
    const bool is_override = !is_link && is_instance(each, which);
    const translation how = {&m->memory, which == BASE, !is_current(known, which), is_link};
    const sources in = {given, is_override ? &absent_node : &known->initial[known->owner],
                        base ? &base->value : &absent_node};
    return (member){key, known, carry_struct(&how, from, to, in),
                    is_toggle(known) && is_off(m, each, which, known)};
}

static bool is_structure(const char *key) {
    return !strcmp(key, "id") || !strcmp(key, "parent") || !strcmp(key, "after") || !strcmp(key, "last") ||
           !strcmp(key, "off");
}

void translate_entity(merger *m, entity *each) {
    for (side which = BASE; which < SIDE_COUNT; which++) {
        const bool is_untouched = which != BASE && is_untouched_part(each, which);
        const node implied = is_untouched ? untouched_line(m, each, which) : absent_node;
        const node *source = is_in(each, which) ? each->in[which].source : &implied;
        record content = {pool_take(&m->memory, source->count, sizeof(member)), 0};
        for (size_t i = 0; i < source->count; i++) {
            if (each == m->top || !is_structure(source->parts[i].key)) {
                content.members[content.count++] = translate_member(m, each, which, &source->parts[i]);
            }
        }
        each->in[which].content = content;
    }
}
