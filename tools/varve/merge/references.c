/* The references in merged values. */
#include "tools/varve/merge/merger.h"

static void visit_value(merger *m, const node *value, reference_visitor *visit, void *user) {
    if (value->kind == NODE_REFERENCE) {
        visit(m, referenced_entity(m, value), user);
    }
    for (size_t i = 0; i < value->count; i++) {
        if (node_contains(&value->parts[i], NODE_REFERENCE)) {
            const size_t length = focus_part(m, value, i);
            visit_value(m, &value->parts[i], visit, user);
            m->place.length = length;
        }
    }
}

void visit_references(merger *m, const entity *holder, reference_visitor *visit, void *user) {
    for (size_t i = 0; i < holder->content.count; i++) {
        const member *each = &holder->content.members[i];
        if (each->type) {
            focus(m, holder, each->type->name);
            visit_value(m, &each->value, visit, user);
        }
    }
}

/* ---- Mending. `wanted` is the winner's value in the same place, or absent. ---- */

static bool is_dead(const merger *m, const node *value) {
    return value->kind == NODE_REFERENCE && !referenced_entity(m, value)->is_alive;
}

static bool is_restored(const merger *m, const node *value) {
    return value->kind == NODE_REFERENCE && referenced_entity(m, value)->is_restored;
}

static void replace(node *value, const node *with) {
    const char *key = value->key;
    *value = *with;
    value->key = key;
}

/* Whether the value is `wanted` with references to restored entities made null, or taken out of a list. */
static bool is_cut(const merger *m, const node *value, const node *wanted) {
    if (is_restored(m, wanted) && (value->kind == NODE_LEAF || value->kind == NODE_ABSENT)) {
        return true;
    }
    if (value->kind != wanted->kind || wanted->count == 0) {
        return node_equal(value, wanted);
    }
    size_t matched = 0;
    for (size_t i = 0; i < wanted->count; i++) {
        if (matched < value->count && is_cut(m, &value->parts[matched], &wanted->parts[i])) {
            matched++;
        } else if (wanted->kind != NODE_LIST || !is_restored(m, &wanted->parts[i])) {
            return false;
        }
    }
    return matched == value->count;
}

static void mend_value(const merger *m, node *value, const node *wanted) {
    static const node null = {.kind = NODE_LEAF, .word = "null"};
    if (is_dead(m, value)) {
        const bool is_usable = wanted->kind == NODE_ABSENT ? value->key != NULL : !is_dead(m, wanted);
        replace(value, is_usable ? wanted : &null);
        return;
    }
    if (value->kind != NODE_STRUCT && !node_equal(value, wanted) && is_cut(m, value, wanted)) {
        replace(value, wanted);
        return;
    }
    const bool is_list = value->kind == NODE_LIST;
    size_t kept = 0;
    for (size_t i = 0; i < value->count; i++) {
        if (!is_list || !is_dead(m, &value->parts[i])) {
            value->parts[kept] = value->parts[i];
            mend_value(m, &value->parts[kept++], is_list ? &absent_node : node_part(wanted, i));
        }
    }
    value->count = kept;
}

void mend_references(merger *m, entity *holder) {
    for (size_t i = 0; i < holder->content.count; i++) {
        member *each = &holder->content.members[i];
        const member *wanted = find_member(&holder->in[m->winner].content, each->key);
        mend_value(m, &each->value, wanted ? &wanted->value : &absent_node);
    }
}
