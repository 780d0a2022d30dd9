#include "serialize/net/replication/mentions.h"

#include "serialize/net/replication/format.h"

static size_t bytes_of(size_t count) {
    return count < SIZE_MAX / 2 / sizeof(varve_mention)
               ? sizeof(varve_mentions) + count * sizeof(varve_mention)
               : SIZE_MAX / 2;
}

varve_mentions *varve_mentions_create(varve_memory *memory, size_t count) {
    varve_mentions *mentions = varve_allocate(memory, 1, bytes_of(count), VARVE_REPLICATION_PURPOSE);
    if (mentions) {
        mentions->count = count;
    }
    return mentions;
}

void varve_mentions_release(varve_memory *memory, varve_mentions *mentions) {
    if (mentions) {
        varve_release(memory, mentions, 1, bytes_of(mentions->count));
    }
}

bool varve_mention_index_reserve(varve_memory *memory, varve_mention_index *index, size_t more) {
    return varve_map_reserve(memory, &index->firsts, more, VARVE_REPLICATION_PURPOSE);
}

static uint64_t key_of(const varve_mention_index *index, varve_entity target) {
    return varve_hash_pair(index->seed, target);
}

varve_mention *varve_first_mention(const varve_mention_index *index, varve_entity target) {
    if (index->firsts.count == 0) {
        return NULL;
    }
    const uint64_t key = key_of(index, target);
    size_t probe = 0;
    varve_mention *first;
    do {
        first = varve_map_next(&index->firsts, key, &probe);
    } while (first && first->target != target);
    return first;
}

void varve_mention_index_add(varve_mention_index *index, varve_mentions *mentions) {
    for (size_t i = 0; mentions && i < mentions->count; i++) {
        varve_mention *mention = &mentions->items[i], *first = varve_first_mention(index, mention->target);
        mention->previous = first;
        mention->next = first ? first->next : NULL;
        if (mention->next) {
            mention->next->previous = mention;
        }
        if (first) {
            first->next = mention;
        } else {
            varve_map_insert(&index->firsts, key_of(index, mention->target), mention);
        }
    }
}

void varve_mention_index_remove(varve_mention_index *index, const varve_mentions *mentions) {
    for (size_t i = 0; mentions && i < mentions->count; i++) {
        const varve_mention *mention = &mentions->items[i];
        if (mention->next) {
            mention->next->previous = mention->previous;
        }
        if (mention->previous) {
            mention->previous->next = mention->next;
            continue;
        }
        const uint64_t key = key_of(index, mention->target);
        varve_map_remove(&index->firsts, key, mention);
        if (mention->next) {
            varve_map_insert(&index->firsts, key, mention->next);
        }
    }
}
