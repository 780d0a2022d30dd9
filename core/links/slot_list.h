/* A slot list: slots in rising order, which may repeat. Two fit in the list itself, and more lie in an array.
 * Past a few hundred it becomes a list of such lists, its runs, so that no change moves many slots. */
#ifndef VARVE_CORE_LINKS_SLOT_LIST_H
#define VARVE_CORE_LINKS_SLOT_LIST_H

#include "storage/base/heap.h"

/* Where an index keeps its many small arrays. The heap keeps its slabs, so a steady game allocates nothing.
 */
typedef struct varve_index_memory {
    varve_memory *source;
    varve_heap *heap;
} varve_index_memory;

/* Uninitialised bytes, or NULL after reporting. */
void *varve_index_memory_take(varve_index_memory memory, size_t size);
void varve_index_memory_give(varve_index_memory memory, void *block);

/* Zero is an empty list, and an empty list holds no memory. */
typedef struct varve_slot_list {
    uint32_t count;         /* of slots, or of runs */
    unsigned capacity : 31; /* of the same; 0 while they are in `few` */
    unsigned has_runs : 1;
    union {
        uint32_t few[2];
        uint32_t *slots;
        struct varve_slot_list *runs; /* none is empty, or has runs of its own */
    };
} varve_slot_list;

/* Adjacent slots of a list. They last until it changes. */
typedef struct varve_slot_span {
    const uint32_t *next;
    const uint32_t *end;
} varve_slot_span;

void varve_slot_list_discard(varve_index_memory memory, varve_slot_list *list);

/* False after reporting, with the same slots in the list. */
bool varve_slot_list_insert(varve_index_memory memory, varve_slot_list *list, uint32_t slot);

/* Removes a slot that is there, once. */
void varve_slot_list_remove(varve_index_memory memory, varve_slot_list *list, uint32_t slot);

/* The slots above `after`, as far as they are adjacent. It is empty if there is none. */
varve_slot_span varve_slot_list_after(const varve_slot_list *list, uint32_t after);

/* How many slots it has, or SIZE_MAX if it is corrupt. */
size_t varve_slot_list_check(const varve_slot_list *list);

#endif
