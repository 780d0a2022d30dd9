#include "core/links/sorted_list.h"

#include "core/links/written_values.h"
#include "storage/links.h"

enum {
    LEAST_FOR_RADIX = 64
};

static const char purpose[] = "an order";

void varve_sorted_list_discard(varve_memory *memory, varve_sorted_list *list) {
    VARVE_DISCARD(memory, &list->entities);
    VARVE_DISCARD(memory, &list->ranks);
    VARVE_DISCARD(memory, &list->batch);
}

bool varve_sorted_list_reserve(varve_memory *memory, varve_sorted_list *list, size_t batch, size_t total) {
    /* The entities come last: a loop may be reading them, and a failure must leave them where they are. */
    return VARVE_RESERVE(memory, &list->batch, batch * 2, purpose) &&
           VARVE_RESERVE(memory, &list->ranks, total, purpose) &&
           VARVE_RESERVE(memory, &list->entities, total, purpose);
}

void varve_sorted_list_retain(varve_sorted_list *list, const uint64_t *slots) {
    varve_entity *entities = list->entities.items;
    uint64_t *ranks = list->ranks.items;
    size_t kept = 0;
    for (size_t i = 0, count = list->entities.count; i < count; i++) {
        const varve_entity entity = entities[i];
        entities[kept] = entity;
        ranks[kept] = ranks[i];
        kept += (size_t)(slots[(uint32_t)entity / 64] >> entity % 64 & 1);
    }
    list->entities.count = list->ranks.count = kept;
}

void varve_sorted_list_renew_handles(varve_sorted_list *list, const varve_index *index) {
    for (size_t i = 0; i < list->entities.count; i++) {
        list->entities.items[i] = varve_handle_at(index, (uint32_t)list->entities.items[i]);
    }
}

/* ---- Searching ---- */

/* What to search for. Slot 0 comes before all the entries that tie with it, and UINT32_MAX after them. */
typedef struct probe {
    uint64_t rank;
    const void *value; /* NULL for a number */
    uint32_t slot;
} probe;

static const void *value_of(const varve_sort_key *key, varve_entity entity) {
    return varve_value_in_slot(key->storage, key->component, (uint32_t)entity);
}

static probe probe_of(const varve_sort_key *key, varve_ranked_entity entry) {
    return (probe){entry.rank, varve_sort_key_is_number(key) ? NULL : value_of(key, entry.entity),
                   (uint32_t)entry.entity};
}

static inline bool comes_before(const varve_sort_key *key, uint64_t rank, varve_entity entity,
                                const probe *wanted) {
    if (rank != wanted->rank) {
        return rank < wanted->rank;
    }
    const int order = wanted->value ? varve_sort_key_compare(key, value_of(key, entity), wanted->value) : 0;
    return order != 0 ? order < 0 : (uint32_t)entity <= wanted->slot;
}

/* The first place in [first, end) whose entry does not come before the probe, or `end`. */
static size_t search(const varve_sorted_list *list, const varve_sort_key *key, const probe *wanted,
                     size_t first, size_t end) {
    while (first < end) {
        const size_t middle = first + (end - first) / 2;
        if (comes_before(key, list->ranks.items[middle], list->entities.items[middle], wanted)) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return first;
}

static probe probe_for(const varve_sort_key *key, const void *value, uint32_t slot) {
    return (probe){varve_sort_key_rank(key, value), varve_sort_key_is_number(key) ? NULL : value, slot};
}

size_t varve_sorted_list_start_of(const varve_sorted_list *list, const varve_sort_key *key, const void *value,
                                  size_t first) {
    const probe wanted = probe_for(key, value, 0);
    return search(list, key, &wanted, first, list->entities.count);
}

/* It gallops, so that listing many small buckets takes a step or two for each. */
size_t varve_sorted_list_end_of(const varve_sorted_list *list, const varve_sort_key *key, const void *value,
                                size_t first) {
    const probe wanted = probe_for(key, value, UINT32_MAX);
    const size_t count = list->entities.count;
    size_t end = first;
    for (size_t stride = 1;
         end < count && comes_before(key, list->ranks.items[end], list->entities.items[end], &wanted);
         stride *= 2) {
        first = end + 1;
        end += stride;
    }
    return search(list, key, &wanted, first, VARVE_MIN(end, count));
}

/* ---- Sorting the batch. Both sorts are stable, and return whichever of their arrays has the result. ---- */

static varve_ranked_entity *radix_sort(varve_ranked_entity *from, varve_ranked_entity *to, size_t count) {
    uint64_t varying = 0;
    for (size_t i = 1; i < count; i++) {
        varying |= from[i].rank ^ from[0].rank;
    }
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if ((uint8_t)(varying >> shift) == 0) {
            continue;
        }
        uint32_t places[256] = {0};
        for (size_t i = 0; i < count; i++) {
            places[(uint8_t)(from[i].rank >> shift)]++;
        }
        for (uint32_t digit = 0, total = 0; digit < 256; digit++) {
            total += places[digit];
            places[digit] = total - places[digit];
        }
        for (size_t i = 0; i < count; i++) {
            to[places[(uint8_t)(from[i].rank >> shift)]++] = from[i];
        }
        VARVE_EXCHANGE(varve_ranked_entity *, from, to);
    }
    return from;
}

/* Merges [0, middle) and [middle, count). */
static void merge_halves(const varve_sort_key *key, const varve_ranked_entity *from, varve_ranked_entity *to,
                         size_t middle, size_t count) {
    size_t left = 0;
    for (size_t right = middle; right < count; right++) {
        const probe next = probe_of(key, from[right]);
        while (left < middle && comes_before(key, from[left].rank, from[left].entity, &next)) {
            *to++ = from[left++];
        }
        *to++ = from[right];
    }
    memcpy(to, from + left, (middle - left) * sizeof *to);
}

static varve_ranked_entity *merge_sort(const varve_sort_key *key, varve_ranked_entity *from,
                                       varve_ranked_entity *to, size_t count) {
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t first = 0; first < count; first += width * 2) {
            const size_t left = count - first;
            merge_halves(key, from + first, to + first, VARVE_MIN(width, left), VARVE_MIN(width * 2, left));
        }
        VARVE_EXCHANGE(varve_ranked_entity *, from, to);
    }
    return from;
}

void varve_sorted_list_merge(varve_sorted_list *list, const varve_sort_key *key) {
    const size_t count = list->batch.count, total = list->entities.count + count;
    if (count == 0) {
        return;
    }
    assert(count * 2 <= list->batch.capacity && total <= list->entities.capacity);
    varve_ranked_entity *batch = list->batch.items;
    batch = varve_sort_key_is_number(key) && count >= LEAST_FOR_RADIX
                ? radix_sort(batch, batch + count, count)
                : merge_sort(key, batch, batch + count, count);

    /* From the back, so that each old entry moves once. */
    varve_entity *entities = list->entities.items;
    uint64_t *ranks = list->ranks.items;
    for (size_t left = count, end = list->entities.count; left > 0; left--) {
        const probe next = probe_of(key, batch[left - 1]);
        const size_t place = search(list, key, &next, 0, end);
        if (place < end) {
            memmove(entities + place + left, entities + place, (end - place) * sizeof *entities);
            memmove(ranks + place + left, ranks + place, (end - place) * sizeof *ranks);
        }
        entities[place + left - 1] = batch[left - 1].entity;
        ranks[place + left - 1] = next.rank;
        end = place;
    }
    list->entities.count = list->ranks.count = total;
    list->batch.count = 0;
}
