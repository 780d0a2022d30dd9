/* Paged values on many threads: reading a snapshot while its world runs on, and ranged writes from parallel
 * systems. It checks results everywhere, and races under ThreadSanitizer. */
#include <varve/varve.h>

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    THREADS = 4,
    ENTITIES = 6,
    CELLS = 10000, /* several pages */
    FRAMES = 12,
};

typedef struct Field {
    uint32_t cells[CELLS];
    varve_list trail; /* of CELLS uint32_t */
} Field;

typedef struct stage {
    varve_world *world;
    varve_component fields[THREADS]; /* each a Field, on every entity and as a resource */
    varve_entity entities[ENTITIES];
} stage;

static const char *const names[THREADS] = {"F0", "F1", "F2", "F3"};

static void require(const varve_world *world, varve_status status) {
    if (status != VARVE_OK) {
        fprintf(stderr, "%s: %s\n", varve_status_name(status), varve_last_error(world)->message);
    }
    assert(status == VARVE_OK);
}

/* Makes all four kinds of ranged write. Every fourth frame has more of them than can be logged. */
static varve_verdict write_ranges(varve_context *context) {
    varve_world *world = context->world;
    const varve_component id = *(const varve_component *)context->user;
    const Field *shared = varve_resource(world, id);
    for (size_t i = 0; i < (context->frame % 4 == 0 ? 300 : 2); i++) {
        const size_t cell = (context->frame * 2311 + i * 977 + id.id) % CELLS, size = sizeof(uint32_t);
        const varve_entity entity = varve_entity_at(world, 1 + i % ENTITIES);
        const Field *own = varve_get(world, entity, id);
        ++*(uint32_t *)varve_get_mut_range(world, entity, id, cell * size, size);
        ++*(uint32_t *)varve_list_mut_range(world, entity, id, &own->trail, cell, 1);
        ++*(uint32_t *)varve_resource_mut_range(world, id, cell * size, size);
        ++*(uint32_t *)varve_resource_list_mut_range(world, id, &shared->trail, cell, 1);
    }
    return VARVE_CONTINUE;
}

static void open_stage(stage *s, uint32_t threads) {
    static uint32_t zeros[CELLS];
    static const Field initial = {.trail = {zeros, CELLS, 0}};
    static const varve_field members[] = {VARVE_ARRAY(Field, cells, VARVE_U32),
                                          VARVE_LIST_FIELD(Field, trail, uint32_t, VARVE_U32)};
    varve_world *world = s->world = varve_world_create(&(varve_world_desc){.chunk_size = 1 << 19});
    varve_column columns[THREADS];
    require(world, varve_schedule_configure(world, &(varve_schedule_desc){.threads = threads}));
    for (size_t i = 0; i < THREADS; i++) {
        s->fields[i] = varve_register(
            world, &(varve_component_desc){
                       .name = names[i], .size = sizeof(Field), .fields = members, .field_count = 2});
        columns[i] = (varve_column){s->fields[i], &initial, 0};
        require(world, varve_resource_set(world, s->fields[i], &initial));
        require(world, varve_system_add(world, &(varve_system_desc){.name = names[i],
                                                                    .run = write_ranges,
                                                                    .user = &s->fields[i],
                                                                    .writes = {s->fields[i]}}));
    }
    require(world, varve_spawn_many(world, columns, THREADS, ENTITIES, s->entities));
}

/* ---- Parallel systems ---- */

static uint64_t play(uint32_t threads) {
    stage s;
    open_stage(&s, threads);
    varve_history *history = varve_history_create(s.world, &(varve_history_desc){.checksums = true});
    uint64_t trace = 0;
    for (uint64_t frame = 1; frame <= FRAMES; frame++) {
        require(s.world, varve_step(s.world, 1));
        require(s.world, varve_history_record(history, frame));
        require(s.world, varve_world_validate(s.world));
        trace = trace * 31 + varve_history_checksum(history, frame);
    }
    require(s.world, varve_step(s.world, 1));
    require(s.world, varve_history_restore(history, 2, 0));
    assert(varve_checksum(s.world, 0) == varve_history_checksum(history, 2));
    varve_history_destroy(history);
    varve_world_destroy(s.world);
    return trace;
}

/* ---- Readers ---- */

typedef struct reader {
    pthread_t handle;
    const varve_snapshot *snapshot;
    stage own; /* a world with the same handles, to iterate over */
    const Field *seen;
    uint64_t checksum;
} reader;

/* Each write goes to a cell and to the same item of the trail. */
static void check_field(const Field *field) {
    assert(field && field->trail.count == CELLS);
    for (size_t i = 0; i < CELLS; i++) {
        assert(field->cells[i] == ((const uint32_t *)field->trail.items)[i]);
    }
}

static void *read_snapshot(void *argument) {
    reader *self = argument;
    const varve_snapshot *snapshot = varve_snapshot_retain(self->snapshot);
    self->seen = varve_snapshot_resource(snapshot, names[0]);
    check_field(self->seen);
    const varve_query *query =
        varve_query_get(self->own.world, &(varve_query_desc){.terms = {{self->own.fields[1], VARVE_READ}}});
    for (varve_iter it = varve_query_iter(query); varve_next(&it);) {
        Field *buffer = malloc(it.count * sizeof *buffer);
        const Field *fields = varve_read_snapshot(&it, 0, snapshot, buffer, it.count * sizeof *buffer);
        for (size_t row = 0; row < it.count; row++) {
            assert(memcmp(&fields[row], varve_snapshot_get(snapshot, it.entities[row], names[1]),
                          sizeof *fields) == 0);
            check_field(&fields[row]);
        }
        free(buffer);
    }
    self->checksum = varve_snapshot_checksum(snapshot, 0);
    return NULL;
}

/* The snapshot is taken with no checksum, so the readers and the world race to give it one. */
static void read_while_the_world_runs(stage *s, reader *readers) {
    require(s->world, varve_step(s->world, 1));
    varve_snapshot *snapshot = varve_snapshot_take(s->world, 0);
    for (size_t i = 0; i < THREADS; i++) {
        readers[i].snapshot = snapshot;
        const int error = pthread_create(&readers[i].handle, NULL, read_snapshot, &readers[i]);
        assert(!error);
    }
    uint64_t checksum = 0;
    for (int round = 0; round < 4; round++) {
        require(s->world, varve_step(s->world, 1));
        require(s->world, varve_destroy(s->world, s->entities[round]));
        varve_snapshot *later = varve_snapshot_take(s->world, 0);
        require(s->world, varve_snapshot_restore(s->world, snapshot, 0));
        checksum = varve_checksum(s->world, 0);
        varve_snapshot_destroy(later);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(readers[i].handle, NULL);
        assert(readers[i].checksum == checksum && readers[i].seen == readers[0].seen);
        varve_snapshot_destroy(snapshot); /* for that reader */
    }
    varve_snapshot_destroy(snapshot);
}

int main(void) {
    const uint64_t alone = play(1);
    assert(play(2) == alone && play(THREADS) == alone);

    static stage s;
    static reader readers[THREADS];
    open_stage(&s, 1);
    for (size_t i = 0; i < THREADS; i++) {
        open_stage(&readers[i].own, 1);
    }
    for (int round = 0; round < 3; round++) {
        read_while_the_world_runs(&s, readers);
    }
    for (size_t i = 0; i < THREADS; i++) {
        varve_world_destroy(readers[i].own.world);
    }
    require(s.world, varve_world_validate(s.world));
    varve_world_destroy(s.world);
    return 0;
}
