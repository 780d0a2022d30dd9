/* Capturing as one step of a save. */
#ifndef VARVE_SERIALIZE_CONTENT_CAPTURE_H
#define VARVE_SERIALIZE_CONTENT_CAPTURE_H

#include "serialize/content/numbering.h"

/* Writes content somewhere, reporting to the transfer. */
typedef varve_status varve_content_writer(const varve_content *content, varve_transfer *transfer, void *user);

typedef struct varve_save_target {
    const char *path; /* for messages; may be NULL */
    varve_content_writer *write;
    void *user;
    bool accepts_lent; /* the writer handles the content's `lent` spans, and needs no `entity_rows` */
} varve_save_target;

/* Implements a public save call: captures, writes, and only then fills in the report. */
varve_status varve_save_with(varve_world *world, const varve_save_desc *desc,
                             const varve_save_target *target);

typedef struct varve_outsiders {
    const varve_outsider *items; /* each has an id, and the world has the tag VARVE_AWAY_NAME */
    size_t count;
    size_t renewed_ids; /* for the report: by the caller, who has given the ids */
} varve_outsiders;

/* varve_content_capture of subtrees that have no entity which is away. References to the outsiders are kept,
 * and the content has each as an entity with only its id and that tag. */
varve_content *varve_capture_with_outsiders(varve_world *world, const varve_save_desc *desc,
                                            const varve_outsiders *outsiders);

#endif
