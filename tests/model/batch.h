/* The commands that the twin in focus has recorded, for calls that the direct world has already had. */
#ifndef VARVE_TESTS_MODEL_BATCH_H
#define VARVE_TESTS_MODEL_BATCH_H

#include "tests/model/reference.h"

typedef struct model model;

enum {
    MOST_COMMANDS = 12
};

typedef struct batch {
    size_t count;
    size_t skipped;
    varve_entity entities[MOST_COMMANDS]; /**< that each command will make, or 0 */
    varve_entity placeholders[MOST_COMMANDS];
    reference before[MOST_COMMANDS]; /**< each command; only in a sweep, where an apply stops halfway */
} batch;

/** Notes the command just recorded, before the reference changes. It will be skipped unless the direct call
 * gave VARVE_OK. */
void batch_note(model *m, varve_status direct_status);

/** Notes a command that makes an entity. It will be skipped if the direct world made none, and `entity` is 0.
 */
void batch_note_creation(model *m, varve_entity entity, varve_entity placeholder);

/** What the twin's commands call an entity: its placeholder, if this batch makes it. */
varve_entity batch_handle(const model *m, varve_entity entity);

/** Applies the commands, if there are any. */
void batch_apply(model *m);

#endif
