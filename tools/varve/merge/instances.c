#include "tools/varve/merge/instances.h"

#include <string.h>

#define SWITCH_PREFIX "varve.Off."

/* ---- Lines as parsed ---- */

static const node *member_in(const entity *each, side which, const char *key) {
    return is_in(each, which) && each->id ? node_member(each->in[which].source, key) : &absent_node;
}

static const node *link_in(const entity *each, side which, const char *name) {
    return node_member(member_in(each, which, INSTANCE_COMPONENT), name);
}

static bool is_part(const entity *each, side which) {
    return link_in(each, which, "part")->kind != NODE_ABSENT;
}

bool is_stub(const entity *each, side which) {
    return member_in(each, which, STUB_COMPONENT)->kind != NODE_ABSENT;
}

bool is_instance(const entity *each, side which) {
    return member_in(each, which, INSTANCE_COMPONENT)->kind != NODE_ABSENT;
}

bool has_overrides_only(const entity *each) {
    return is_instance(each, BASE) || is_part(each, OURS) || is_part(each, THEIRS);
}

/* ---- Parts ---- */

static entity *root_of(const entity *part, side which) {
    entity *root = part->in[which].parent;
    while (is_part(root, which)) {
        root = root->in[which].parent;
    }
    return root;
}

bool is_removed_part(const entity *each, side which) {
    const side other = other_side(which);
    const entity *root = is_part(each, other) && !is_in(each, which) ? root_of(each, other) : NULL;
    if (!root || !is_in(root, which)) {
        return false;
    }
    for (const entity *part = each; part != root; part = part->in[other].parent) {
        if (node_lists(link_in(root, which, "removed"), link_in(part, other, "part"))) {
            return true;
        }
    }
    return !node_equal(link_in(root, which, "prefab"), link_in(root, other, "prefab"));
}

/* Only the prefab knows where a part that has been moved belongs. */
bool is_untouched_part(const entity *each, side which) {
    const side other = other_side(which);
    return !is_in(each, which) && is_part(each, other) &&
           link_in(each, other, "moved")->kind == NODE_ABSENT && is_instance(root_of(each, other), which) &&
           !is_removed_part(each, which);
}

node untouched_line(merger *m, const entity *each, side which) {
    static const char *const kept[] = {"prefab", "part", "of", "reference"};
    const node line = node_make(&m->memory, NODE_OBJECT, 1);
    *line.parts = node_make(&m->memory, NODE_OBJECT, sizeof kept / sizeof *kept);
    line.parts->key = INSTANCE_COMPONENT;
    for (size_t i = 0; i < line.parts->count; i++) {
        line.parts->parts[i] = *link_in(each, other_side(which), kept[i]);
    }
    return line;
}

/* ---- Lines as translated or merged ---- */

static node *link_field(const record *content, const char *name) {
    const member *link = find_member(content, INSTANCE_COMPONENT);
    for (size_t i = 0; link && i < link->value.count; i++) {
        if (strcmp(link->value.parts[i].key, name) == 0) {
            return &link->value.parts[i];
        }
    }
    return NULL;
}

static void unlist(merger *m, node *set, const node *item) {
    node *kept = pool_take(&m->memory, set->count, sizeof *kept);
    size_t count = 0;
    for (size_t i = 0; i < set->count; i++) {
        kept[count] = set->parts[i];
        count += !node_equal(&set->parts[i], item);
    }
    set->parts = kept;
    set->count = count;
    set->is_initial = count == 0;
}

bool overrides_order(const record *content) {
    const node *flag = link_field(content, "ordered");
    return flag && flag->word && strcmp(flag->word, "true") == 0;
}

static bool have_one_link(const entity *each, side left, side right) {
    return is_stub(each, left) == is_stub(each, right) &&
           is_instance(each, left) == is_instance(each, right) &&
           node_equal(link_in(each, left, "prefab"), link_in(each, right, "prefab")) &&
           node_equal(link_in(each, left, "part"), link_in(each, right, "part"));
}

bool check_link(merger *m, const entity *each) {
    const side first = is_in(each, BASE) ? BASE : is_in(each, OURS) ? OURS : THEIRS;
    for (side which = OURS; which <= THEIRS; which++) {
        if (is_in(each, which) && !have_one_link(each, first, which)) {
            const bool is_about_stub = is_stub(each, first) != is_stub(each, which);
            focus(m, each, NULL);
            conflict(m, "link", "changed in %s, but %s %s", side_name(other_side(which)), side_name(which),
                     is_about_stub ? "has moved it to or from another file"
                                   : "has changed its link to a prefab");
            return false;
        }
    }
    return true;
}

/* Whether an entity is the root of an instance whose link only the loser has changed. */
static bool is_relinked_by_loser(const merger *m, const entity *each) {
    const side loser = other_side(m->winner);
    return is_instance(each, BASE) && !is_part(each, BASE) && is_in(each, m->winner) && is_in(each, loser) &&
           have_one_link(each, BASE, m->winner) && !have_one_link(each, BASE, loser);
}

/* Whether the winner has changed a line, other than by dropping it as the loser has. */
static bool is_changed_by_winner(const merger *m, const entity *each) {
    return is_in(each, m->winner)
               ? !is_in(each, BASE) || !records_equal(&each->in[BASE].content, &each->in[m->winner].content)
               : is_in(each, other_side(m->winner));
}

static void take_from_winner(const merger *m, entity *part) {
    part->is_alive = true;
    part->parent = part->in[m->winner].parent;
    part->content = part->in[m->winner].content;
}

/* The loser may have moved a part out of its instance, with those above it, and so made them plain. */
static void take_back(merger *m, entity *part) {
    const side loser = other_side(m->winner);
    for (; is_part(part, m->winner) && is_in(part, loser) && !is_part(part, loser); part = part->parent) {
        node *removed = link_field(&root_of(part, m->winner)->content, "removed");
        if (removed) {
            unlist(m, removed, link_in(part, m->winner, "part"));
        }
        take_from_winner(m, part);
        part->mark = true;
    }
}

/* A mark is on each root and part whose link the result keeps, and then on the loser's lines under those. */
void keep_links(merger *m) {
    const side winner = m->winner, loser = other_side(winner);
    for (entity *each = m->entities; each <= m->top; each++) {
        each->mark = false;
    }
    for (entity *each = m->entities; each < m->top; each++) {
        const side which = is_in(each, winner) ? winner : BASE;
        entity *root = is_part(each, which) ? root_of(each, which) : each;
        root->mark |= is_relinked_by_loser(m, root) && is_changed_by_winner(m, each);
    }
    for (entity *each = m->entities; each < m->top; each++) {
        if (each->mark) {
            each->content = each->in[winner].content;
        } else if (is_part(each, winner) && root_of(each, winner)->mark) {
            take_from_winner(m, each);
        } else if (is_changed_by_winner(m, each)) {
            take_back(m, each);
        }
    }
    const version *lost = &m->versions[loser];
    for (uint32_t i = 0; i < lost->file.top; i++) {
        entity *each = lost->entities[lost->file.order[i]];
        const entity *parent = each->in[loser].parent;
        if (parent->mark && (!is_in(each, winner) || is_part(each, winner))) {
            each->mark = true;
            each->is_alive = false;
            if (is_in(each, winner)) {
                take_from_winner(m, each);
            }
        }
    }
}

/* An item of a link's `without`. */
static node without_item(merger *m, const char *prefix, const char *name) {
    text quoted = {0};
    text_print(&quoted, "\"%s%s\"", prefix, name);
    return (node){.kind = NODE_LEAF, .word = pool_keep(&m->memory, &quoted)};
}

static bool is_without(const entity *each, side which, const node *item) {
    return node_lists(link_in(each, which, "without"), item);
}

static const member *find_component(const record *content, const char *name) {
    for (const member *own = content->members; own < content->members + content->count; own++) {
        if (own->type && strcmp(own->type->name, name) == 0) {
            return own;
        }
    }
    return NULL;
}

/* Undoes the loser's removal of a component that the winner has switched on. `own` may be NULL. */
static void keep_switched_on(merger *m, entity *each, node *without, const char *name, const member *own) {
    const node component = without_item(m, "", name);
    const node switch_on = node_make(&m->memory, NODE_SET, 1);
    *switch_on.parts = without_item(m, SWITCH_PREFIX, name);
    unlist(m, without, &component);
    *without = merge_value(m, &(node){.kind = NODE_SET}, without, &switch_on); /* their union */
    if (own && !find_member(&each->content, own->key)) {
        member *members = pool_take(&m->memory, each->content.count + 1, sizeof *members);
        memcpy(members, each->content.members, each->content.count * sizeof *members);
        members[each->content.count] = *own;
        each->content = (record){members, each->content.count + 1};
    }
}

/* To switch on what its prefab has off, an instance lists the switch in `without`. So that override is in no
 * member, and the other side may have removed the component. */
static void reconcile_switch(merger *m, entity *each, node *without, side keeper, const char *name) {
    const side remover = other_side(keeper);
    const node component = without_item(m, "", name), switch_on = without_item(m, SWITCH_PREFIX, name);
    if (!is_without(each, remover, &component) || is_without(each, keeper, &component) ||
        is_without(each, BASE, &component) || find_component(&each->in[remover].content, name)) {
        return;
    }
    const member *own = find_component(&each->in[keeper].content, name);
    const member *base = find_component(&each->in[BASE].content, name);
    const bool has_new_value = own && !(base && node_equal(&own->value, &base->value));
    if (!has_new_value && is_without(each, BASE, &switch_on)) {
        return;
    }
    if (!has_new_value) { /* that is a conflict of its own */
        focus(m, each, name);
        conflict(m, "removed", "switched on in %s, but removed in %s", side_name(keeper), side_name(remover));
    }
    if (m->winner == keeper) {
        keep_switched_on(m, each, without, name, own);
    } else {
        unlist(m, without, &switch_on);
    }
}

static void reconcile_switches(merger *m, entity *each, node *without) {
    const size_t length = strlen(SWITCH_PREFIX);
    for (side which = OURS; which <= THEIRS; which++) {
        const node *listed = link_in(each, which, "without");
        for (size_t i = 0; i < listed->count; i++) {
            const node *item = &listed->parts[i];
            const char *name = item->word && *item->word == '"' ? node_unquote(&m->memory, item) : "";
            if (strncmp(name, SWITCH_PREFIX, length) == 0) {
                reconcile_switch(m, each, without, which, name + length);
            }
        }
    }
}

/* One side may override a component that the other has taken off the instance. */
static void reconcile_components(merger *m, entity *each, node *without) {
    record kept = {pool_take(&m->memory, each->content.count, sizeof(member)), 0};
    for (size_t i = 0; i < each->content.count; i++) {
        const member *own = &each->content.members[i];
        const node name = without_item(m, "", own->type ? own->type->name : NAME_COMPONENT);
        const side remover = is_without(each, OURS, &name) ? OURS : THEIRS;
        const bool clashes = node_lists(without, &name) && !find_member(&each->in[remover].content, own->key);
        if (clashes && !find_member(&each->in[BASE].content, own->key)) {
            focus(m, each, own->type ? own->type->name : own->key);
            conflict(m, "removed", "overridden in %s, but removed in %s", side_name(other_side(remover)),
                     side_name(remover));
        }
        if (clashes && m->winner != remover) {
            unlist(m, without, &name);
        }
        kept.members[kept.count] = *own;
        kept.count += !clashes || m->winner != remover;
    }
    each->content = kept;
}

static bool is_reordered(const merger *m, const entity *each, side which) {
    const size_t count = child_count(m, each, which);
    bool differs = count != child_count(m, each, BASE);
    for (size_t i = 0; !differs && i < count; i++) {
        differs = child_at(m, each, which, i) != child_at(m, each, BASE, i);
    }
    return differs;
}

/* One side may reorder the children, while the other goes back to the prefab's order. */
static void reconcile_order(merger *m, entity *each) {
    const side which = overrides_order(&each->in[OURS].content) ? OURS : THEIRS;
    node *flag = link_field(&each->content, "ordered");
    if (!flag || overrides_order(&each->content) || !overrides_order(&each->in[BASE].content) ||
        !overrides_order(&each->in[which].content) || !is_reordered(m, each, which)) {
        return;
    }
    focus(m, each, NULL);
    conflict(m, "order", "its children are reordered in %s, but back in the prefab's order in %s",
             side_name(which), side_name(other_side(which)));
    if (m->winner == which) {
        *flag = *link_field(&each->in[which].content, "ordered");
    }
}

void reconcile_overrides(merger *m, entity *each) {
    node *without = link_field(&each->content, "without");
    if (without && without->count > 0) {
        reconcile_components(m, each, without);
        reconcile_switches(m, each, without);
    }
    reconcile_order(m, each);
}

void keep_part(merger *m, const entity *each) {
    const side loser = other_side(m->winner);
    node *removed =
        is_removed_part(each, loser) ? link_field(&root_of(each, m->winner)->content, "removed") : NULL;
    if (removed) {
        unlist(m, removed, link_in(each, m->winner, "part"));
    }
}
