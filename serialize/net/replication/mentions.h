/* An index from a handle to the replicated values that mention it, as a parent or in any entity field. Both
 * sides need it when an entity enters or leaves a view: the server to send those values again, and the client
 * to map them again. */
#ifndef VARVE_SERIALIZE_NET_REPLICATION_MENTIONS_H
#define VARVE_SERIALIZE_NET_REPLICATION_MENTIONS_H

#include "storage/base/hash.h"
#include "storage/base/map.h"

typedef struct varve_mention {
    varve_entity target;
    struct varve_mention *next, *previous; /* of the same target, while it is in an index */
    uint32_t holder;                       /* the owner's number for the entity that has the value */
    uint32_t offset;                       /* in the value's encoding; the client leaves it 0 */
} varve_mention;

/* Those of one value. NULL is none. */
typedef struct varve_mentions {
    size_t count;
    varve_mention items[];
} varve_mentions;

/* Zero is an empty index. */
typedef struct varve_mention_index {
    varve_map firsts; /* by target */
    uint64_t seed;    /* so that a stranger cannot choose handles that collide */
} varve_mention_index;

/* Zeroed mentions that are in no index, or NULL after reporting. */
varve_mentions *varve_mentions_create(varve_memory *memory, size_t count);
void varve_mentions_release(varve_memory *memory, varve_mentions *mentions);

bool varve_mention_index_reserve(varve_memory *memory, varve_mention_index *index, size_t more);
void varve_mention_index_add(varve_mention_index *index, varve_mentions *mentions);
void varve_mention_index_remove(varve_mention_index *index, const varve_mentions *mentions);

/* The first mention of a target, or NULL. */
varve_mention *varve_first_mention(const varve_mention_index *index, varve_entity target);

#endif
