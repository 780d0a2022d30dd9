/* Joins the entities of the three versions by id. */
#include "tools/varve/merge/merger.h"

#include <assert.h>
#include <stdlib.h>

static uint64_t id_in(const node *leaf) {
    return strtoull(leaf->word + 1, NULL, 16);
}

static int by_id(const void *id, const void *element) {
    const uint64_t left = *(const uint64_t *)id, right = ((const entity *)element)->id;
    return (left > right) - (left < right);
}

static entity *find_entity(const merger *m, uint64_t id) {
    entity *found = bsearch(&id, m->entities, m->entity_count, sizeof *m->entities, by_id);
    assert(found); /* the library refuses a file that names an id which it lacks */
    return found;
}

entity *referenced_entity(const merger *m, const node *reference) {
    return find_entity(m, id_in(reference));
}

/* Each file has its entities by id. With no `entities` it only counts. */
static size_t join(const version *versions, entity *entities) {
    size_t next[SIDE_COUNT] = {0};
    for (size_t count = 0;; count++) {
        const node *heads[SIDE_COUNT];
        uint64_t ids[SIDE_COUNT], least = 0;
        for (side which = BASE; which < SIDE_COUNT; which++) {
            heads[which] = node_part(node_member(&versions[which].root, "entities"), next[which]);
            ids[which] = heads[which]->kind == NODE_ABSENT ? 0 : id_in(node_member(heads[which], "id"));
            least = ids[which] && (!least || ids[which] < least) ? ids[which] : least;
        }
        if (least == 0) {
            return count;
        }
        for (side which = BASE; which < SIDE_COUNT; which++) {
            next[which] += ids[which] == least;
            if (entities && ids[which] == least) {
                entities[count].id = least;
                entities[count].in[which].source = heads[which];
            }
        }
    }
}

static void link_version(merger *m, side which) {
    version *each = &m->versions[which];
    const uint32_t top = each->file.top;
    each->entities = pool_take(&m->memory, (size_t)top + 1, sizeof *each->entities);
    each->entities[top] = m->top;
    m->top->in[which] = (entity_version){.source = node_member(&each->root, "resources"), .number = top};
    for (uint32_t number = 0; number < top; number++) {
        each->entities[number] = find_entity(m, document_persistent_id(&each->file, number));
    }
    for (uint32_t number = 0; number < top; number++) {
        entity_version *own = &each->entities[number]->in[which];
        own->number = number;
        own->parent = each->entities[document_parent(&each->file, number)];
    }
}

void index_versions(merger *m, const char *const json[SIDE_COUNT]) {
    for (side which = BASE; which < SIDE_COUNT; which++) {
        m->versions[which].root = json[which] ? node_parse(&m->memory, json[which]) : absent_node;
    }
    m->entity_count = join(m->versions, NULL);
    m->entities = pool_take(&m->memory, m->entity_count + 1, sizeof *m->entities);
    m->top = &m->entities[join(m->versions, m->entities)];
    for (side which = BASE; which < SIDE_COUNT; which++) {
        link_version(m, which);
    }
    index_types(m);
}

size_t child_count(const merger *m, const entity *parent, side which) {
    const document *file = &m->versions[which].file;
    return file->view && is_in(parent, which) ? file->child_count[parent->in[which].number] : 0;
}

entity *child_at(const merger *m, const entity *parent, side which, size_t index) {
    const version *own = &m->versions[which];
    return own->entities[own->file.order[own->file.first_child[parent->in[which].number] + index]];
}
