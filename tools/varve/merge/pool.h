/* Memory that is released all at once. Running out ends the program. */
#ifndef VARVE_COMMAND_MERGE_POOL_H
#define VARVE_COMMAND_MERGE_POOL_H

#include "tools/varve/text.h"

/* Start with all zeros. */
typedef struct pool {
    struct pool_block *newest;
    size_t used, size; /* of the newest block, in units */
} pool;

/* Zeroed, and never NULL. */
void *pool_take(pool *memory, size_t count, size_t size);

/* A copy that ends in a NUL. */
char *pool_copy(pool *memory, const char *letters, size_t length);

/* Releases the text, and returns a copy that ends in a NUL. */
char *pool_keep(pool *memory, text *letters);

void pool_release(pool *memory);

#endif
