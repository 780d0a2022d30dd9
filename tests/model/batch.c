#include "tests/model/attempt.h"
#include "tests/model/compare.h"

void batch_note(model *m, varve_status direct_status) {
    batch *pending = &m->batch;
    CHECK(pending->count < MOST_COMMANDS);
    if (m->scenario.sweeps) {
        pending->before[pending->count] = reference_copy(&m->focus->reference);
        m->focus->replicas[TWIN].expected = &pending->before[0];
    }
    pending->skipped += direct_status != VARVE_OK;
    pending->count++;
}

void batch_note_creation(model *m, varve_entity entity, varve_entity placeholder) {
    CHECK(!varve_is_alive(m->focus->replicas[TWIN].world, placeholder));
    batch_note(m, entity ? VARVE_OK : VARVE_ERR_STALE);
    m->batch.entities[m->batch.count - 1] = entity;
    m->batch.placeholders[m->batch.count - 1] = placeholder;
}

varve_entity batch_handle(const model *m, varve_entity entity) {
    for (size_t i = 0; i < m->batch.count; i++) {
        if (entity && m->batch.entities[i] == entity) {
            return m->batch.placeholders[i];
        }
    }
    return entity;
}

/* Applies until the buffer is empty. Each stop must leave the world as it was before the next command. */
static void apply_to_the_end(const batch *pending, replica *twin) {
    size_t applied = 0;
    size_t skipped = 0;
    attempt call = attempt_begin(twin, CHECK_SITE("varve_commands_apply"));
    for (;;) {
        attempt_arm(&call);
        const varve_status status = varve_commands_apply(twin->commands);
        const bool struck = attempt_disarm(&call, status);
        const varve_commands_stats report = varve_commands_measure(twin->commands);
        applied += report.applied;
        skipped += report.skipped;
        CHECK_EQ(applied + skipped + report.pending, pending->count);
        if (!struck || status == VARVE_OK) {
            CHECK_OK(twin->world, status);
            break;
        }
        CHECK_EQ(status, VARVE_ERR_PARTIAL);
        CHECK(report.pending > 0);
        if (report.applied + report.skipped == 0) {
            attempt_advance(&call);
        } else {
            twin->expected = &pending->before[applied + skipped];
            compare_contents(twin);
            call = attempt_begin(twin, call.file, call.line, call.what);
        }
    }
    CHECK_EQ(skipped, pending->skipped);
    CHECK_EQ(applied, pending->count - pending->skipped);
}

void batch_apply(model *m) {
    batch *pending = &m->batch;
    replica *twin = &m->focus->replicas[TWIN];
    if (pending->count == 0) {
        return;
    }
    apply_to_the_end(pending, twin);
    twin->expected = &m->focus->reference;
    for (size_t i = 0; i < pending->count; i++) {
        CHECK_EQ(varve_commands_resolve(twin->commands, pending->placeholders[i]), pending->entities[i]);
        reference_free(&pending->before[i]);
    }
    *pending = (batch){0};
}
