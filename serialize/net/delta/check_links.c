/* Checking the hierarchy that a delta leads to. The base's is sound, so a fault must show next to a link that
 * changed, or be a cycle through one. */
#include "serialize/net/delta/reader.h"

/* What the walks have found out about a slot. */
typedef enum link_mark {
    REACHES_ROOT,
    REACHES_LAST_SIBLING,
    LINK_MARKS
} link_mark;

typedef struct link_check {
    varve_delta_reader *work;
    uint64_t **marks; /* for each page, NULL or a bitmap for each link_mark */
} link_check;

enum {
    MARK_WORDS = LINK_MARKS * VARVE_PAGE_SLOT_GROUPS
};

/* Whether a slot agrees with the slots that it links to. */
static bool is_sound(const varve_delta_reader *work, uint32_t slot) {
    const varve_links links = varve_new_links(work, slot);
    if (!varve_new_entity(work, slot)) {
        return !(links.parent | links.first_child | links.next | links.previous);
    }
    if (links.first_child && varve_new_links(work, links.first_child).parent != slot) {
        return false;
    }
    if (!links.parent) {
        return !(links.next | links.previous);
    }
    const uint32_t first = varve_new_links(work, links.parent).first_child;
    const varve_links previous = varve_new_links(work, links.previous);
    const varve_links next = varve_new_links(work, links.next ? links.next : first);
    return first && links.next != first && previous.parent == links.parent && next.parent == links.parent &&
           previous.next == (slot == first ? 0 : slot) && next.previous == slot;
}

static bool is_sound_around(const varve_delta_reader *work, varve_links links) {
    return is_sound(work, links.parent) && is_sound(work, links.first_child) && is_sound(work, links.next) &&
           is_sound(work, links.previous);
}

/* The slot is alive. NULL after a failure. */
static uint64_t *mark_word(const link_check *check, link_mark mark, uint32_t slot) {
    uint64_t **page = &check->marks[slot >> VARVE_PAGE_SLOT_BITS];
    if (!*page && (*page = varve_wire_scratch(&check->work->in, MARK_WORDS, sizeof **page, sizeof **page))) {
        memset(*page, 0, MARK_WORDS * sizeof **page);
    }
    return *page ? *page + (size_t)mark * VARVE_PAGE_SLOT_GROUPS + varve_slot_group_of(slot) : NULL;
}

static uint32_t step_from(const link_check *check, link_mark mark, uint32_t slot) {
    const varve_links links = varve_new_links(check->work, slot);
    return mark == REACHES_ROOT ? links.parent : links.next;
}

/* Follows parents or next siblings to the end, or to a slot that an earlier walk has marked. A walk that
 * meets a mark of its own has gone round. */
static bool comes_to_an_end(const link_check *check, link_mark mark, uint32_t start) {
    uint32_t stop = start;
    size_t length = 0;
    for (; stop; stop = step_from(check, mark, stop), length++) {
        uint64_t *word = mark_word(check, mark, stop);
        if (!word || *word >> stop % 64 & 1) {
            break;
        }
        *word |= (uint64_t)1 << stop % 64;
    }
    for (uint32_t slot = start; stop && length > 0; slot = step_from(check, mark, slot), length--) {
        if (slot == stop) {
            return false;
        }
    }
    return true;
}

static bool refuse_links(varve_delta_reader *work, uint32_t slot, const char *fault) {
    return varve_wire_refuse(&work->in, "the hierarchy %s at slot %" PRIu32, fault, slot);
}

void varve_delta_check_links(varve_delta_reader *work) {
    for (size_t i = 0; i < work->relinked.count && varve_wire_is_good(&work->in); i++) {
        const uint32_t slot = work->relinked.items[i];
        const varve_links old = varve_old_links(work, slot);
        /* A last child relies on its parent's first child, and is no neighbour of the parent's. */
        const uint32_t old_last = varve_old_links(work, old.first_child).previous;
        const uint32_t old_first = old.next ? 0 : varve_old_links(work, old.parent).first_child;
        if (!is_sound(work, slot) || !is_sound_around(work, old) ||
            !is_sound_around(work, varve_new_links(work, slot)) || !is_sound(work, old_last) ||
            !is_sound(work, old_first)) {
            refuse_links(work, slot, "has links that disagree");
        }
    }
    if (work->relinked.count == 0) {
        return;
    }
    const link_check check = {
        work, varve_wire_scratch(&work->in, work->page_count, sizeof(uint64_t *), VARVE_PLAIN_ALIGN)};
    for (size_t i = 0; check.marks && i < work->page_count; i++) {
        check.marks[i] = NULL;
    }
    for (size_t i = 0; check.marks && i < work->relinked.count && varve_wire_is_good(&work->in); i++) {
        const uint32_t slot = work->relinked.items[i];
        if (!comes_to_an_end(&check, REACHES_ROOT, slot) ||
            !comes_to_an_end(&check, REACHES_LAST_SIBLING, slot)) {
            refuse_links(work, slot, "has a cycle");
        }
    }
}
