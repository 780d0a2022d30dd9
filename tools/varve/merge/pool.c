#include "tools/varve/merge/pool.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_UNITS = 8192
};

typedef struct pool_block {
    struct pool_block *older;
    uint64_t units[];
} pool_block;

void *pool_take(pool *memory, size_t count, size_t size) {
    /* A size that would overflow becomes one that no allocation can have. */
    const size_t bytes = count > SIZE_MAX / 2 / size ? SIZE_MAX / 2 : count * size;
    const size_t units = (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    if (!memory->newest || units > memory->size - memory->used) {
        const size_t room = units > BLOCK_UNITS ? units : BLOCK_UNITS;
        pool_block *block = allocate(1, sizeof *block + room * sizeof(uint64_t));
        block->older = memory->newest;
        *memory = (pool){block, 0, room};
    }
    memory->used += units;
    return memory->newest->units + memory->used - units;
}

char *pool_copy(pool *memory, const char *letters, size_t length) {
    char *copy = pool_take(memory, length + 1, 1);
    return length > 0 ? memcpy(copy, letters, length) : copy;
}

char *pool_keep(pool *memory, text *letters) {
    char *copy = pool_copy(memory, letters->letters, letters->length);
    text_release(letters);
    return copy;
}

void pool_release(pool *memory) {
    while (memory->newest) {
        pool_block *older = memory->newest->older;
        free(memory->newest);
        memory->newest = older;
    }
}
