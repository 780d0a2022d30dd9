/* A removal reader must give each loss in the journal once. After a restore or a swap it may give more. */
#include "tests/model/compare.h"

#include <inttypes.h>
#include <stdlib.h>

static void compare_reader(varve_removals *reader, const journal *log, const reading *owed) {
    varve_entity *unread = calloc(log->loss_count - owed->next_loss + 1, sizeof *unread);
    size_t first = 0;
    size_t end = 0;
    CHECK(unread != NULL);
    for (size_t i = owed->next_loss; i < log->loss_count; i++) {
        if (log->losses[i].type == owed->type) {
            unread[end++] = log->losses[i].entity;
        }
    }
    /* The order of the losses that one call causes is left open. */
    for (varve_entity entity; (entity = varve_removals_next(reader)) != 0;) {
        size_t at = first;
        while (at < end && unread[at] != entity) {
            at++;
        }
        if (at < end) {
            unread[at] = unread[first++];
        } else if (owed->blur_count == log->blur_count) {
            FAIL("the reader of %s gives %#" PRIx64 " too often", type_name(owed->type), entity);
        }
    }
    if (first < end) {
        FAIL("the reader of %s misses %#" PRIx64, type_name(owed->type), unread[first]);
    }
    free(unread);
}

void compare_removals(pair *both, size_t place) {
    const journal *log = &both->reference.journal;
    reading *owed = &both->readings[place];
    FOR_REPLICAS(r, both) {
        if (r->readers[place]) {
            compare_reader(r->readers[place], log, owed);
        }
    }
    *owed = (reading){owed->type, log->loss_count, log->blur_count};
}
