#include "serialize/content/ids.h"

#include "core/links/persistent_id.h"
#include "serialize/content/lists.h"

#include <stdlib.h>

const varve_content_list *varve_content_ids(const varve_content *content) {
    const varve_content_list *ids =
        varve_list_named(content->view.sparse, content->view.sparse_count, VARVE_ID_NAME);
    return ids && varve_type_is_id(varve_content_type(ids->column.type)) ? ids : NULL;
}

int varve_compare_numbered_ids(const void *left, const void *right) {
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
        qsort(sorted, count, sizeof *sorted, varve_compare_numbered_ids);
    }
    return sorted;
}

bool varve_note_renewed_ids(varve_notes *notes, size_t count) {
    return count == 0 ||
           varve_notes_add(notes, (varve_note){VARVE_NOTE_IDS_RENEWED, VARVE_ID_NAME, NULL, count});
}

/* A new id would cut the references that an entity which is away stands for. Reports, and returns false. */
static bool refuse_clash(varve_world *world, uint32_t number, varve_entity holder) {
    varve_report(varve_world_host(world), VARVE_ERR_EXISTS,
                 "cannot load entity %" PRIu32 " as a new one: the world has its id, %016" PRIx64
                 ", and one of the two is away. Use varve_stream_load, which joins them.",
                 number, varve_id_of(world, holder));
    return false;
}

/* The world's entity with which the id at this place in the list clashes, or 0. */
static varve_entity find_holder(varve_world *world, const varve_content_list *ids, size_t place) {
    const varve_entity holder = varve_find_id(world, varve_listed_id(ids, place));
    return holder && !varve_has(world, holder, varve_lookup(world, VARVE_SHARES_ID_NAME)) ? holder : 0;
}

static bool is_away_block(const varve_content_block *block) {
    for (size_t i = 0; i < block->column_count; i++) {
        if (strcmp(block->columns[i].type->name, VARVE_AWAY_NAME) == 0) {
            return true;
        }
    }
    return false;
}

/* It goes by block, since content that is read only to be loaded has no `entity_rows`. */
static bool check_away(varve_world *world, const varve_content_view *view, const varve_content_list *ids) {
    for (const varve_content_block *block = view->blocks; block < view->blocks + view->block_count; block++) {
        const size_t count = is_away_block(block) ? block->count : 0;
        for (size_t row = 0; row < count; row++) {
            const size_t place = varve_list_place(ids, block->entities[row]);
            const varve_entity holder = place != SIZE_MAX ? find_holder(world, ids, place) : 0;
            if (holder) {
                return refuse_clash(world, block->entities[row], holder);
            }
        }
    }
    return true;
}

bool varve_id_clashes_find(varve_id_clashes *clashes, varve_world *world, const varve_content *content,
                           varve_notes *notes) {
    const varve_content_list *ids = varve_content_ids(content);
    if (!ids || varve_count(world, varve_lookup(world, VARVE_ID_NAME)) == 0) {
        return true;
    }
    if (!check_away(world, &content->view, ids) ||
        !(clashes->entities = varve_world_scratch(world, ids->count, sizeof *clashes->entities))) {
        return false;
    }
    const varve_component away = varve_lookup(world, VARVE_AWAY_NAME);
    for (size_t i = 0; i < ids->count; i++) {
        const varve_entity holder = find_holder(world, ids, i);
        if (varve_has(world, holder, away)) {
            return refuse_clash(world, ids->entities[i], holder);
        }
        if (holder) {
            clashes->entities[clashes->count++] = ids->entities[i];
        }
    }
    return varve_note_renewed_ids(notes, clashes->count);
}
