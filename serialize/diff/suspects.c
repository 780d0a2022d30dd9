#include "serialize/diff/suspects.h"

#include "serialize/diff/diff.h"

void varve_suspects_init(varve_suspects *suspects, varve_memory *memory, varve_arena *arena,
                         uint32_t page_count) {
    *suspects = (varve_suspects){.memory = memory, .arena = arena, .shift = VARVE_SLOT_GROUP_BITS};
    while ((uint64_t)page_count * VARVE_PAGE_SLOTS > (uint64_t)VARVE_SLOT_GROUP_SIZE << suspects->shift) {
        suspects->shift += VARVE_SLOT_GROUP_BITS;
    }
}

/* ---- Adding ---- */

static void *take(const varve_suspects *suspects, size_t size) {
    return varve_arena_take(suspects->memory, suspects->arena, size, _Alignof(varve_finding),
                            VARVE_DIFF_PURPOSE);
}

/* An empty group or branch, or NULL after reporting. */
static void *create_node(const varve_suspects *suspects, bool is_group) {
    void *node = take(suspects, is_group ? sizeof(varve_suspect_group) : sizeof(varve_suspect_branch));
    const size_t zeroed = is_group ? offsetof(varve_suspect_group, findings) : sizeof(uint64_t);
    return node ? memset(node, 0, zeroed) : NULL;
}

static varve_suspect_group *find_or_create_group(varve_suspects *suspects, uint32_t slot) {
    void *node = &suspects->root;
    assert(slot >> suspects->shift < VARVE_SLOT_GROUP_SIZE);
    for (uint32_t shift = suspects->shift; shift > 0; shift -= VARVE_SLOT_GROUP_BITS) {
        varve_suspect_branch *branch = node;
        const uint32_t child = (slot >> shift) % VARVE_SLOT_GROUP_SIZE;
        if (!(branch->used >> child & 1) &&
            !(branch->children[child] = create_node(suspects, shift == VARVE_SLOT_GROUP_BITS))) {
            return NULL;
        }
        branch->used |= (uint64_t)1 << child;
        node = branch->children[child];
    }
    suspects->last_number = slot >> VARVE_SLOT_GROUP_BITS;
    return suspects->last = node;
}

/* NULL after reporting. */
static inline varve_suspect_group *open_group(varve_suspects *suspects, uint32_t slot) {
    assert(slot != 0);
    return suspects->last && suspects->last_number == slot >> VARVE_SLOT_GROUP_BITS
               ? suspects->last
               : find_or_create_group(suspects, slot);
}

static void add_parts(varve_suspects *suspects, varve_suspect_group *group, uint32_t slot, uint32_t parts) {
    group->used |= (uint64_t)1 << slot % VARVE_SLOT_GROUP_SIZE;
    group->parts[slot % VARVE_SLOT_GROUP_SIZE] |= (uint8_t)parts;
    suspects->all_parts |= parts;
}

bool varve_suspects_add(varve_suspects *suspects, uint32_t slot, uint32_t parts) {
    assert(parts != 0 && !(parts & VARVE_SUSPECT_VALUES));
    varve_suspect_group *group = open_group(suspects, slot);
    if (group) {
        add_parts(suspects, group, slot, parts);
    }
    return group != NULL;
}

/* Where in a list a type's finding belongs, or NULL if it is there. */
static varve_finding **find_place(varve_finding **link, const varve_type *type) {
    int order = 1;
    while (*link && (order = varve_diff_type_order((*link)->type, type)) < 0) {
        link = &(*link)->next;
    }
    return order == 0 ? NULL : link;
}

bool varve_suspects_add_finding(varve_suspects *suspects, const varve_finding *finding) {
    const uint32_t slot = varve_slot(finding->entity);
    varve_suspect_group *group = open_group(suspects, slot);
    if (!group || group->parts[slot % VARVE_SLOT_GROUP_SIZE] & VARVE_SUSPECT_ROW) {
        return group != NULL;
    }
    varve_finding **link = &group->findings[slot % VARVE_SLOT_GROUP_SIZE];
    if (!(group->parts[slot % VARVE_SLOT_GROUP_SIZE] & VARVE_SUSPECT_VALUES)) {
        *link = NULL;
    } else if (!finding->after && !(link = find_place(link, finding->type))) {
        return true;
    }
    varve_finding *copy = take(suspects, sizeof *copy);
    if (!copy) {
        return false;
    }
    *copy = (varve_finding){*link, finding->entity, finding->type, finding->before, finding->after};
    *link = copy;
    add_parts(suspects, group, slot, VARVE_SUSPECT_VALUES);
    return true;
}

/* ---- Walking ---- */

/* Finds the first group under a branch whose slots are `from` or later. The branch's own begin at `first`. */
static bool find_group(const varve_suspect_branch *branch, uint32_t shift, uint64_t first, uint64_t from,
                       varve_suspect_walk *walk) {
    const uint32_t skipped = from > first ? (uint32_t)((from - first) >> shift) : 0;
    for (uint64_t left = branch->used & ~varve_low_bits(skipped); left; left &= left - 1) {
        const uint32_t child = varve_lowest_bit(left);
        const uint64_t child_first = first + ((uint64_t)child << shift);
        if (shift == VARVE_SLOT_GROUP_BITS) {
            const varve_suspect_group *group = branch->children[child];
            *walk = (varve_suspect_walk){group, (uint32_t)child_first + varve_lowest_bit(group->used)};
            return true;
        }
        if (find_group(branch->children[child], shift - VARVE_SLOT_GROUP_BITS, child_first, from, walk)) {
            return true;
        }
    }
    return false;
}

bool varve_suspects_next_group(const varve_suspects *suspects, varve_suspect_walk *walk) {
    const uint64_t from = walk->group ? (uint64_t)(walk->slot | (VARVE_SLOT_GROUP_SIZE - 1)) + 1 : 0;
    return find_group(&suspects->root, suspects->shift, 0, from, walk);
}
