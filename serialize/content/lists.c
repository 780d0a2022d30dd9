#include "serialize/content/lists.h"

#include <stdlib.h>

int varve_compare_lists(const void *left, const void *right) {
    return varve_compare_columns(&((const varve_content_list *)left)->column,
                                 &((const varve_content_list *)right)->column);
}

static int compare_name_with_list(const void *name, const void *list) {
    return strcmp(name, ((const varve_content_list *)list)->column.type->name);
}

const varve_content_list *varve_list_named(const varve_content_list *lists, size_t count, const char *name) {
    return count > 0 ? bsearch(name, lists, count, sizeof *lists, compare_name_with_list) : NULL;
}

size_t varve_list_place(const varve_content_list *list, size_t number) {
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (list->entities[middle] < number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < list->count && list->entities[low] == number ? low : SIZE_MAX;
}

bool varve_list_index_build(varve_list_index *index, const varve_workspace *space,
                            const varve_content_list *lists, size_t count, size_t entity_count) {
    *index = (varve_list_index){0};
    if (count == 0) {
        return true;
    }
    size_t *starts = varve_workspace_take_zeroed(space, entity_count + 1, sizeof *starts);
    if (!starts) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t at = 0; at < lists[i].count; at++) {
            starts[lists[i].entities[at]]++;
        }
    }
    /* Each start is first its entity's end, and moves down as the lists are entered from the last. */
    for (size_t number = 1; number <= entity_count; number++) {
        starts[number] += starts[number - 1];
    }
    uint32_t *members = varve_workspace_take(space, starts[entity_count], sizeof *members, VARVE_PLAIN_ALIGN);
    if (!members) {
        return false;
    }
    for (size_t i = count; i-- > 0;) {
        for (size_t at = 0; at < lists[i].count; at++) {
            members[--starts[lists[i].entities[at]]] = (uint32_t)i;
        }
    }
    *index = (varve_list_index){starts, members};
    return true;
}
