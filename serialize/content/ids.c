#include "serialize/content/ids.h"

#include "core/links/persistent_id.h"
#include "serialize/content/lists.h"

#include <stdlib.h>

const varve_content_list *varve_content_ids(const varve_content *content) {
    const varve_content_list *ids =
        varve_list_named(content->view.sparse, content->view.sparse_count, VARVE_ID_NAME);
    return ids && varve_type_is_id(varve_content_type(ids->column.type)) ? ids : NULL;
}

static int by_id(const void *left, const void *right) {
    const varve_id a = ((const varve_numbered_id *)left)->id, b = ((const varve_numbered_id *)right)->id;
    return (a > b) - (a < b);
}

varve_numbered_id *varve_sort_ids(const varve_content_list *ids, const varve_workspace *space) {
    const size_t count = ids ? ids->count : 0;
    varve_numbered_id *sorted = varve_workspace_take(space, count, sizeof *sorted, VARVE_PLAIN_ALIGN);
    if (sorted) {
        for (size_t i = 0; i < count; i++) {
            sorted[i] = (varve_numbered_id){varve_listed_id(ids, i), ids->entities[i]};
        }
        qsort(sorted, count, sizeof *sorted, by_id);
    }
    return sorted;
}

bool varve_note_renewed_ids(varve_notes *notes, size_t count) {
    return count == 0 ||
           varve_notes_add(notes, (varve_note){VARVE_NOTE_IDS_RENEWED, VARVE_ID_NAME, NULL, count});
}

bool varve_id_clashes_find(varve_id_clashes *clashes, varve_world *world, const varve_content *content,
                           varve_notes *notes) {
    const varve_content_list *ids = varve_content_ids(content);
    if (!ids || varve_count(world, varve_lookup(world, VARVE_ID_NAME)) == 0) {
        return true;
    }
    if (!(clashes->entities = varve_world_scratch(world, ids->count, sizeof *clashes->entities))) {
        return false;
    }
    for (size_t i = 0; i < ids->count; i++) {
        if (varve_find_id(world, varve_listed_id(ids, i))) {
            clashes->entities[clashes->count++] = ids->entities[i];
        }
    }
    return varve_note_renewed_ids(notes, clashes->count);
}
