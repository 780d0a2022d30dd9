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

/* A new id would cut the references that an entity which is away stands for. False after reporting. */
static bool check_clash(varve_world *world, const varve_content *content, uint32_t number,
                        varve_entity holder) {
    if (!varve_has(world, holder, varve_lookup(world, VARVE_AWAY_NAME)) &&
        !varve_content_get(content, number, VARVE_AWAY_NAME).type) {
        return true;
    }
    varve_report(varve_world_host(world), VARVE_ERR_EXISTS,
                 "cannot load entity %" PRIu32 " as a new one: the world has its id, %016" PRIx64
                 ", and one of the two is away. Use varve_stream_load, which joins them.",
                 number, varve_id_of(world, holder));
    return false;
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
        const varve_entity holder = varve_find_id(world, varve_listed_id(ids, i));
        if (holder && !check_clash(world, content, ids->entities[i], holder)) {
            return false;
        }
        if (holder) {
            clashes->entities[clashes->count++] = ids->entities[i];
        }
    }
    return varve_note_renewed_ids(notes, clashes->count);
}
