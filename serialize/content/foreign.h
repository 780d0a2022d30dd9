/* Says what a file is when it is not what a reader expected. This only words a refusal: nothing is loaded
 * on a guess. */
#ifndef VARVE_SERIALIZE_CONTENT_FOREIGN_H
#define VARVE_SERIALIZE_CONTENT_FOREIGN_H

#include <stddef.h>

enum {
    VARVE_FOREIGN_TEXT_SIZE = 128
};

/* Returns a printable clause such as "it is compressed with gzip; unpack it first", judged by the file's
 * first 4,096 bytes. It is in `buffer` or in static storage. NULL if the file is nothing familiar. */
const char *varve_describe_foreign(const void *data, size_t size, char buffer[VARVE_FOREIGN_TEXT_SIZE]);

#endif
