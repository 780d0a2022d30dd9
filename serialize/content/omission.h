/* Fields that hand-written JSON left out, and whose initial values the reader did not know. They read as
 * zeros, but are not: a load leaves the program's initial value in them, JSON leaves them out again, and
 * whatever can do neither refuses. The items of a list have no omissions, since they always start as zeros.
 */
#ifndef VARVE_SERIALIZE_CONTENT_OMISSION_H
#define VARVE_SERIALIZE_CONTENT_OMISSION_H

#include "storage/base/memory.h"

#include <varve/content.h>

#define VARVE_OWNER_RESOURCE UINT32_MAX

/* Adjacent fields of one struct in one value, as a range of the value's bytes. */
typedef struct varve_omission {
    const varve_component_desc *type;
    uint32_t owner; /* an entity's number, or VARVE_OWNER_RESOURCE */
    uint32_t offset;
    uint32_t size;
} varve_omission;

/* By owner, type and offset, for qsort. */
int varve_compare_omissions(const void *left, const void *right);

/* The omissions of one value, by offset. */
typedef struct varve_omitted {
    const char *value;
    const varve_omission *items;
    size_t count;
} varve_omitted;

/* Finds those of a value in finished content. */
varve_omitted varve_omitted_in(const varve_content *content, const varve_component_desc *type, uint32_t owner,
                               const void *value);

/* Whether any of these bytes are omitted, and whether one omission has them all. They need not lie in the
 * value. */
bool varve_omitted_touches(const varve_omitted *omitted, const void *data, size_t size);
bool varve_omitted_covers(const varve_omitted *omitted, const void *data, size_t size);

/* A memcpy that skips what is omitted from the source. */
void varve_omitted_copy(const varve_omitted *omitted, void *to, const void *from, size_t size);

/* For a caller that would turn the omitted fields into zeros: VARVE_ERR_MISSING, naming the first. An entity
 * field passes, since its initial value is always null. */
varve_status varve_omitted_refuse(const varve_omitted *omitted, varve_host *host);

/* varve_omitted_refuse for every value in the content. */
varve_status varve_content_refuse_omissions(const varve_content *content, varve_host *host);

#endif
