/* What the headers allow many threads to do at once. It checks results everywhere, and races under
 * ThreadSanitizer. */
#include <varve/varve.h>

#include <assert.h>
#include <pthread.h>
#include <stdio.h>

enum {
    THREADS = 4,
    ROUNDS = 6,
    BATCH = 500, /* entities that each round adds, in a new table */
};

typedef struct stage {
    varve_world *world;
    varve_component numbers[THREADS]; /* each an int32_t; the odd ones are tracked by row */
    varve_query *everything;          /* writes all the numbers */
    varve_commands *commands[THREADS];
    varve_removals *readers[THREADS];
    varve_snapshot *snapshot;
    varve_tick mark;
    size_t count;
    varve_entity entities[ROUNDS * BATCH];
} stage;

typedef void job(stage *s, size_t thread);

typedef struct worker {
    pthread_t handle;
    job *work;
    stage *stage;
    size_t thread;
} worker;

static void *start(void *argument) {
    const worker *self = argument;
    self->work(self->stage, self->thread);
    return NULL;
}

static void run_on_all_threads(job *work, stage *s) {
    worker workers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = (worker){.work = work, .stage = s, .thread = i};
        const int error = pthread_create(&workers[i].handle, NULL, start, &workers[i]);
        assert(!error);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(workers[i].handle, NULL);
    }
}

static void require(const stage *s, varve_status status) {
    if (status != VARVE_OK) {
        fprintf(stderr, "%s: %s\n", varve_status_name(status), varve_last_error(s->world)->message);
    }
    assert(status == VARVE_OK);
}

static size_t rows_of(varve_iter it) {
    size_t rows = 0;
    while (varve_next(&it)) {
        rows += it.count;
    }
    assert(it.status == VARVE_OK);
    return rows;
}

static void add_a_table(stage *s, int round) {
    const char name[] = {'T', (char)('0' + round), 0};
    varve_column columns[THREADS + 1] = {
        {varve_register(s->world, &(varve_component_desc){.name = name}), NULL, 0}};
    for (size_t i = 0; i < THREADS; i++) {
        columns[i + 1] = (varve_column){s->numbers[i], NULL, 0};
    }
    require(s, varve_spawn_many(s->world, columns, THREADS + 1, BATCH, s->entities + s->count));
    for (size_t i = 1; i < BATCH; i++) {
        require(s, varve_set_parent(s->world, s->entities[s->count + i], s->entities[s->count]));
    }
    s->count += BATCH;
}

/* The first use of the query since its world gained a table. */
static void read_everything(stage *s, size_t thread) {
    assert(rows_of(varve_query_iter(s->everything)) == s->count);
    assert(varve_query_count(s->everything) == s->count);
    assert(rows_of(varve_query_since(s->everything, s->mark)) == BATCH);
    assert(varve_slices(s->world, s->numbers[thread], NULL, 0) > 0);
    size_t walked = 0;
    for (varve_walk walk = varve_walk_from(s->world, 0); varve_walk_next(&walk); walked++) {
        const void *value = varve_get(s->world, walk.entity, s->numbers[thread]);
        assert(varve_owner_of(s->world, value) == walk.entity);
        assert(varve_query_matches(s->everything, walk.entity));
    }
    assert(walked == s->count);
}

/* Adds 3 to every number, and 1 to every resource. */
static void write_own_component(stage *s, size_t thread) {
    for (varve_iter it = varve_query_iter(s->everything); varve_next(&it);) {
        int32_t *numbers = varve_write(&it, thread);
        for (size_t i = 0; i < it.count; i++) {
            numbers[i]++;
            ++*(int32_t *)varve_write_row(&it, thread, i);
            ++*(int32_t *)varve_get_mut(s->world, it.entities[i], s->numbers[thread]);
        }
    }
    ++*(int32_t *)varve_resource_mut(s->world, s->numbers[thread]);
}

/* Adds 2 to every number. */
static void write_own_chunks(stage *s, size_t thread) {
    size_t run = 0;
    for (varve_iter it = varve_query_iter(s->everything); varve_next(&it); run++) {
        for (size_t term = 0; run % THREADS == thread && term < THREADS; term++) {
            int32_t *numbers = varve_write(&it, term);
            for (size_t i = 0; i < it.count; i++) {
                numbers[i]++;
                ++*(int32_t *)varve_write_row(&it, term, i);
            }
        }
    }
}

static void check_numbers(const stage *s, int32_t rounds) {
    for (size_t n = 0; n < THREADS; n++) {
        assert(*(const int32_t *)varve_resource(s->world, s->numbers[n]) == rounds);
        for (size_t i = 0; i < s->count; i++) {
            const int32_t *number = varve_get(s->world, s->entities[i], s->numbers[n]);
            assert(*number == 5 * (rounds - (int32_t)(i / BATCH)));
        }
    }
}

typedef struct Label {
    varve_string text;
    varve_entity about;
} Label;

/* Labels every entity, through values that the library must allocate for, and is refused once. */
static void record_commands(stage *s, size_t thread) {
    varve_commands *commands = s->commands[thread];
    const varve_component label = varve_lookup(s->world, "Label");
    for (size_t i = thread; i < s->count; i += THREADS) {
        const Label value = {{"made on a worker", 0}, s->entities[i]};
        const varve_entity made = varve_defer_spawn(commands, &(varve_value){label, &value}, 1);
        require(s, varve_defer_set_parent(commands, made, s->entities[i]));
    }
    const varve_status refusal = varve_defer_remove(commands, s->entities[0], (varve_component){777});
    assert(refusal == VARVE_ERR_ARGUMENT && varve_commands_error(commands)->status == refusal);
}

static void read_removals(stage *s, size_t thread) {
    size_t count = 0;
    while (varve_removals_next(s->readers[thread])) {
        count++;
    }
    assert(count == s->count);
}

/* Thread 0 has the world, and makes and ends snapshots that share pages with the one that the others read. */
static void read_snapshot_while_its_world_runs(stage *s, size_t thread) {
    for (size_t frame = 0; frame < 20; frame++) {
        if (thread == 0) {
            write_own_component(s, frame % THREADS);
            varve_snapshot *later = varve_snapshot_take(s->world, 0);
            require(s, varve_destroy(s->world, s->entities[frame]));
            require(s, varve_world_compact(s->world));
            require(s, varve_snapshot_restore(s->world, frame % 2 ? later : s->snapshot, 0));
            varve_snapshot_destroy(later);
            continue;
        }
        assert(varve_snapshot_measure(s->snapshot).entity_count == 2 * s->count);
        assert(*(const int32_t *)varve_snapshot_resource(s->snapshot, "N0") == ROUNDS);
        for (size_t i = 0; i < s->count; i++) {
            const int32_t *number = varve_snapshot_get(s->snapshot, s->entities[i], "N1");
            assert(*number == 5 * (ROUNDS - (int32_t)(i / BATCH)));
            assert(varve_snapshot_parent(s->snapshot, s->entities[i]) ==
                   (i % BATCH ? s->entities[i - i % BATCH] : 0));
        }
    }
}

/* Worlds made like one world, and filled from one snapshot, are each their own thread's. */
static void run_a_world_of_its_own(stage *s, size_t thread) {
    varve_world *world =
        varve_world_create(&(varve_world_desc){.like = s->world, .chunk_size = 1024 << thread});
    const varve_status restored = varve_snapshot_restore(world, s->snapshot, 0);
    varve_snapshot_destroy(varve_snapshot_take(world, 0));
    const varve_status valid = varve_world_validate(world);
    assert(restored == VARVE_OK && valid == VARVE_OK && varve_entity_count(world) == 2 * s->count);
    varve_world_destroy(world);
}

int main(void) {
    static stage s;
    s.world = varve_world_create(&(varve_world_desc){.chunk_size = 4096});
    varve_query_desc terms = {0};
    for (size_t i = 0; i < THREADS; i++) {
        const char name[] = {'N', (char)('0' + i), 0};
        s.numbers[i] = varve_register(
            s.world, &(varve_component_desc){.name = name, .size = 4, .flags = i % 2 ? VARVE_TRACK_ROWS : 0});
        terms.terms[i] = (varve_term){s.numbers[i], VARVE_WRITE | VARVE_CHANGED};
        s.commands[i] = varve_commands_create(s.world);
        require(&s, varve_resource_set(s.world, s.numbers[i], NULL));
    }
    s.everything = varve_query_get(s.world, &terms);

    for (int round = 0; round < ROUNDS; round++) {
        s.mark = varve_mark(s.world);
        add_a_table(&s, round);
        run_on_all_threads(read_everything, &s);
        job *const writers[] = {write_own_component, write_own_chunks};
        for (size_t i = 0; i < 2; i++) {
            s.mark = varve_mark(s.world);
            run_on_all_threads(writers[i], &s);
            assert(rows_of(varve_query_since(s.everything, s.mark)) == s.count);
        }
        check_numbers(&s, round + 1);
    }

    const varve_component label = VARVE_COMPONENT(s.world, Label, VARVE_FIELD(Label, text, VARVE_STRING),
                                                  VARVE_FIELD(Label, about, VARVE_ENTITY));
    run_on_all_threads(record_commands, &s);
    for (size_t i = 0; i < THREADS; i++) {
        require(&s, varve_commands_apply(s.commands[i]));
    }
    assert(varve_count(s.world, label) == s.count);

    s.snapshot = varve_snapshot_take(s.world, 0);
    run_on_all_threads(read_snapshot_while_its_world_runs, &s);
    run_on_all_threads(run_a_world_of_its_own, &s);
    varve_snapshot_destroy(s.snapshot);

    for (size_t i = 0; i < THREADS; i++) {
        s.readers[i] = varve_removals_create(s.world, label);
    }
    require(&s, varve_world_clear(s.world));
    run_on_all_threads(read_removals, &s);
    require(&s, varve_world_validate(s.world));
    varve_world_destroy(s.world);
    return 0;
}
