/* The persistent ids in content, which are the values of its sparse type VARVE_ID_NAME. */
#ifndef VARVE_SERIALIZE_CONTENT_IDS_H
#define VARVE_SERIALIZE_CONTENT_IDS_H

#include "serialize/content/content.h"

#include <varve/id.h>

/* The list of ids, or NULL. The content is in order. In a level, an entity's place in it is its number. */
const varve_content_list *varve_content_ids(const varve_content *content);

static inline varve_id varve_listed_id(const varve_content_list *ids, size_t place) {
    varve_id id;
    memcpy(&id, varve_column_value(&ids->column, place), sizeof id);
    return id;
}

typedef struct varve_numbered_id {
    varve_id id;
    uint32_t number;
} varve_numbered_id;

/* Orders those by id, for qsort. */
int varve_compare_numbered_ids(const void *left, const void *right);

/* The list's entries by ascending id, in the workspace. `ids` may be NULL. NULL after reporting. */
varve_numbered_id *varve_sort_ids(const varve_content_list *ids, const varve_workspace *space);

/* Notes that this many entities got new ids, unless it is 0; false after reporting. */
bool varve_note_renewed_ids(varve_notes *notes, size_t count);

/* A local tag in a loader's staging world: an entity that is away may be loaded with this one's id. */
#define VARVE_SHARES_ID_NAME "varve.SharesId"

/* The entities of a load whose ids the world has already. Zero is none. */
typedef struct varve_id_clashes {
    varve_entity *entities; /* their numbers, until the load puts their handles there; in scratch memory */
    size_t count;
} varve_id_clashes;

/* Lists them, and notes how many there are; false after reporting. */
bool varve_id_clashes_find(varve_id_clashes *clashes, varve_world *world, const varve_content *content,
                           varve_notes *notes);

#endif
