#include "core/links/lowest_slots.h"

#include "storage/base/platform.h"

static void sift_down(varve_entity *heap, size_t count, size_t at) {
    const varve_entity entity = heap[at];
    for (size_t child; (child = at * 2 + 1) < count; at = child) {
        child += child + 1 < count && varve_slot(heap[child + 1]) > varve_slot(heap[child]);
        if (varve_slot(heap[child]) < varve_slot(entity)) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = entity;
}

void varve_lowest_slots_offer(varve_lowest_slots *kept, varve_entity entity) {
    varve_entity *items = kept->items;
    const size_t count = VARVE_MIN(kept->count, kept->capacity);
    kept->count++;
    if (!kept->is_heap && count > 0 && varve_slot(entity) < varve_slot(items[count - 1])) {
        kept->is_heap = true;
        for (size_t at = count / 2; at > 0; at--) {
            sift_down(items, count, at - 1);
        }
    }
    if (count < kept->capacity) {
        size_t at = count;
        for (; kept->is_heap && at > 0 && varve_slot(items[(at - 1) / 2]) < varve_slot(entity);
             at = (at - 1) / 2) {
            items[at] = items[(at - 1) / 2];
        }
        items[at] = entity;
    } else if (kept->is_heap && varve_slot(entity) < varve_slot(items[0])) {
        items[0] = entity;
        sift_down(items, count, 0);
    }
}

size_t varve_lowest_slots_finish(const varve_lowest_slots *kept) {
    for (size_t left = kept->is_heap ? VARVE_MIN(kept->count, kept->capacity) : 0; left > 1; left--) {
        const varve_entity highest = kept->items[0];
        kept->items[0] = kept->items[left - 1];
        kept->items[left - 1] = highest;
        sift_down(kept->items, left - 1, 0);
    }
    return kept->count;
}
