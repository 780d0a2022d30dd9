/* Merges what an entity has: its name, its components and their switches. Resources go the same way. */
#include "tools/varve/merge/instances.h"

#include <string.h>

member *find_member(const record *content, const char *key) {
    for (size_t i = 0; i < content->count; i++) {
        if (strcmp(content->members[i].key, key) == 0) {
            return &content->members[i];
        }
    }
    return NULL;
}

static bool members_equal(const member *left, const member *right) {
    return right && left->is_off == right->is_off && node_equal(&left->value, &right->value);
}

bool records_equal(const record *left, const record *right) {
    for (size_t i = 0; i < left->count; i++) {
        if (!members_equal(&left->members[i], find_member(right, left->members[i].key))) {
            return false;
        }
    }
    return left->count == right->count;
}

/* Where both sides have added a component, a field that one leaves at its initial value is as much a choice
 * as any other. An instance differs, since a field that it leaves out is not overridden. */
static member merge_member(merger *m, const entity *each, const member *ours, const member *theirs) {
    const member *base = find_member(&each->in[BASE].content, ours->key);
    const bool only_overrides = has_overrides_only(each);
    const node *before = base ? &base->value : only_overrides ? &absent_node : &unknown_node;
    member result = {ours->key, ours->type, merge_value(m, before, &ours->value, &theirs->value),
                     ours->is_off};
    if (ours->is_off != theirs->is_off && (base || only_overrides)) {
        result.is_off = !base || !base->is_off;
    } else if (ours->is_off != theirs->is_off) {
        conflict(m, "changed", "added on both sides, but switched off only in %s",
                 side_name(ours->is_off ? OURS : THEIRS));
        result.is_off = (m->winner == OURS ? ours : theirs)->is_off;
    }
    return result;
}

/* Whether the result has a member that only this side has. */
static bool keeps_member(merger *m, const entity *each, side which, const member *own) {
    const member *base = find_member(&each->in[BASE].content, own->key);
    if (base && !members_equal(own, base)) {
        conflict(m, "removed", "changed in %s, but removed in %s", side_name(which),
                 side_name(other_side(which)));
        return m->winner == which;
    }
    if (each != m->top && !is_in(each, BASE) && !has_overrides_only(each)) {
        conflict(m, "removed", "both sides add the entity, but only %s with this", side_name(which));
        return m->winner == which;
    }
    return !base;
}

static record merge_members(merger *m, const entity *each) {
    const record *ours = &each->in[OURS].content, *theirs = &each->in[THEIRS].content;
    record result = {pool_take(&m->memory, ours->count + theirs->count, sizeof(member)), 0};
    for (side which = OURS; which <= THEIRS; which++) {
        const record *content = &each->in[which].content;
        for (const member *own = content->members; own < content->members + content->count; own++) {
            const member *other = find_member(&each->in[other_side(which)].content, own->key);
            focus(m, each, own->type ? own->type->name : own->key);
            if (other && which == OURS) {
                result.members[result.count++] = merge_member(m, each, own, other);
            } else if (!other && keeps_member(m, each, which, own)) {
                result.members[result.count++] = *own;
            }
        }
    }
    return result;
}

void merge_record(merger *m, entity *each) {
    const record *base = is_in(each, BASE) ? &each->in[BASE].content : NULL;
    const record *ours = &each->in[OURS].content, *theirs = &each->in[THEIRS].content;
    if (records_equal(ours, theirs) || (base && records_equal(base, theirs))) {
        each->content = *ours;
    } else if (base && records_equal(base, ours)) {
        each->content = *theirs;
    } else if (!check_link(m, each)) {
        each->content = each->in[m->winner].content;
    } else {
        each->content = merge_members(m, each);
    }
    reconcile_overrides(m, each);
}
