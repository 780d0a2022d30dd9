/* One game, played on every kind of job system and chunk size, always to the same checksums. It races under
 * ThreadSanitizer. */
#include <varve/varve.h>

#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ACTORS = 500,
    FRAMES = 22,
    HOST_WORKERS = 3,
    MOST_ITEMS = 1024,
};

static uint64_t mix(uint64_t state, uint64_t more) {
    state = (state ^ more ^ state >> 31) * 0x9e3779b97f4a7c15U + 1;
    return state ^ state >> 29;
}

/* ---- An allocator that counts, on any thread ---- */

static atomic_size_t allocations, live_bytes;

/* Windows has no aligned_alloc. The block's true start is kept just before the aligned one. */
static void *allocate(size_t size, size_t align, void *user) {
    (void)user;
    allocations++;
    live_bytes += size;
    char *start = malloc(sizeof start + align + size);
    assert(start);
    char *memory = start + sizeof start;
    memory += (0 - (uintptr_t)memory) % align;
    memcpy(memory - sizeof start, &start, sizeof start);
    return memory;
}

static void release(void *memory, size_t size, size_t align, void *user) {
    (void)align, (void)user;
    live_bytes -= size;
    char *start;
    memcpy(&start, (char *)memory - sizeof start, sizeof start);
    free(start);
}

/* ---- A host's job system: new threads for each batch, which take its items in shuffled order ---- */

typedef struct batch {
    varve_job *job;
    void *data;
    uint32_t count;
    uint32_t items[MOST_ITEMS];
    atomic_uint next_worker;
} batch;

static void *take_items(void *argument) {
    batch *all = argument;
    const uint32_t worker = all->next_worker++;
    for (uint32_t at = worker; at < all->count; at += HOST_WORKERS) {
        all->job(all->data, all->items[at], worker);
    }
    return NULL;
}

static void run_shuffled(varve_job *job, void *data, uint32_t count, void *seed) {
    batch all = {.job = job, .data = data, .count = count};
    assert(count <= MOST_ITEMS);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t other = (*(uint64_t *)seed = mix(*(uint64_t *)seed, i)) % (i + 1);
        all.items[i] = all.items[other];
        all.items[other] = i;
    }
    pthread_t threads[HOST_WORKERS];
    for (int i = 0; i < HOST_WORKERS; i++) {
        const int failure = pthread_create(&threads[i], NULL, take_items, &all);
        assert(!failure);
    }
    for (int i = 0; i < HOST_WORKERS; i++) {
        pthread_join(threads[i], NULL);
    }
}

/* ---- The game: every order in it shows in the checksum ---- */

typedef struct Number {
    uint64_t value;
} Number;

typedef struct Birth {
    varve_entity child;
    uint64_t genes;
} Birth;

typedef struct game {
    varve_world *world;
    varve_component genes, mood, age, marked, history, census, birth, death;
} game;

static const uint64_t table[] = {2, 3, 5, 7, 11, 13, 17, 19};

static varve_verdict brood(varve_context *context, varve_iter *it) {
    Number *moods = varve_write(it, 0);
    const Number *genes = varve_read(it, 1);
    uint64_t *copies = varve_scratch_take(context->scratch, it->count, sizeof *copies, 0);
    const void *payload;
    varve_payloads_read(context->world, (varve_locator){0, 0, sizeof table}, &payload);
    for (size_t i = 0; i < it->count; i++) {
        copies[i] = genes[i].value + ((const uint64_t *)payload)[context->frame % 8];
    }
    for (size_t i = 0; i < it->count; i++) {
        moods[i].value = mix(moods[i].value, copies[i]);
    }
    varve_context_publish(context, "brooded", (int64_t)it->count);
    return VARVE_CONTINUE;
}

static varve_verdict grow_old(varve_context *context, varve_iter *it) {
    const game *g = context->user;
    Number *ages = varve_write(it, 0);
    const Number *genes = varve_read(it, 1);
    for (size_t i = 0; i < it->count; i++) {
        if (++ages[i].value % 10 == 0) {
            const Number child = {mix(genes[i].value, it->entities[i])};
            const varve_value values[] = {{g->genes, &child}, {g->mood, NULL}, {g->age, NULL}};
            varve_defer_destroy(context->commands, it->entities[i]);
            varve_context_send(context, g->birth,
                               &(Birth){varve_defer_spawn(context->commands, values, 3), child.value});
        }
    }
    return VARVE_CONTINUE;
}

static varve_verdict mark(varve_context *context, varve_iter *it) {
    const game *g = context->user;
    const Number *moods = varve_read(it, 0);
    for (size_t i = 0; i < it->count; i++) {
        if (moods[i].value % 16 == 0) {
            varve_defer_add(context->commands, it->entities[i], g->marked, NULL);
        }
    }
    return VARVE_CONTINUE;
}

static varve_verdict chronicle(varve_context *context) {
    const game *g = context->user;
    Number *history = varve_resource_mut(context->world, g->history);
    const varve_events births = varve_context_receive(context, g->birth),
                       deaths = varve_context_receive(context, g->death);
    for (size_t i = 0; i < births.count; i++) {
        const Birth *birth = (const Birth *)births.items + i;
        history->value = mix(mix(history->value, birth->child), birth->genes);
    }
    for (size_t i = 0; i < deaths.count; i++) {
        history->value = mix(history->value, ((const Number *)deaths.items)[i].value);
    }
    return VARVE_CONTINUE;
}

/* Too slow for its events, and done before the end. */
static varve_verdict take_census(varve_context *context) {
    const game *g = context->user;
    Number *census = varve_resource_mut(context->world, g->census);
    const varve_events births = varve_context_receive(context, g->birth);
    census->value = mix(mix(census->value, births.count), births.missed);
    return context->frame > FRAMES / 2 ? VARVE_DONE : VARVE_CONTINUE;
}

static void mourn(const varve_notice *notice, void *user) {
    const game *g = user;
    varve_events_send(notice->world, g->death, varve_get(notice->world, notice->entity, g->mood));
}

static void fail(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "%s\n", error->message);
    abort();
}

static varve_component number(varve_world *world, const char *name, uint32_t flags) {
    const varve_field field = VARVE_FIELD(Number, value, VARVE_U64);
    return varve_register(
        world, &(varve_component_desc){
                   .name = name, .size = sizeof(Number), .flags = flags, .fields = &field, .field_count = 1});
}

static void open_game(game *g, size_t chunk_size, varve_schedule_desc schedule, bool marking) {
    varve_world *world = g->world = varve_world_create(&(varve_world_desc){
        .allocator = {allocate, release, NULL}, .chunk_size = chunk_size, .on_error = fail});
    g->genes = number(world, "Genes", 0);
    g->mood = number(world, "Mood", VARVE_TRACK_ROWS);
    g->age = number(world, "Age", 0);
    g->history = number(world, "History", 0);
    g->census = number(world, "Census", 0);
    g->death = number(world, "Death", 0);
    g->marked = VARVE_TAG(world, Marked);
    g->birth = VARVE_COMPONENT(world, Birth, VARVE_FIELD(Birth, child, VARVE_ENTITY),
                               VARVE_FIELD(Birth, genes, VARVE_U64));
    varve_resource_set(world, g->history, NULL);
    varve_resource_set(world, g->census, NULL);
    varve_events_open(world, g->death);
    varve_observe(world, &(varve_observer_desc){.events = VARVE_ON_DESTROY, .callback = mourn, .user = g});
    varve_payloads_open_memory(world, &(varve_blob){table, sizeof table}, 1);
    for (uint64_t i = 0; i < ACTORS; i++) {
        varve_spawn(world,
                    (varve_value[]){{g->genes, &(Number){i}}, {g->mood, NULL}, {g->age, &(Number){i % 10}}},
                    3);
    }

    schedule.fixed_step = 0.01;
    varve_schedule_configure(world, &schedule);
    varve_system_desc systems[] = {
        {.name = "brood",
         .phase = VARVE_PHASE_PHYSICS,
         .query = {.terms = {{g->mood, VARVE_WRITE}, {g->genes, VARVE_READ}, {g->marked, VARVE_WITHOUT}}},
         .each = brood},
        {.name = "brood marked",
         .phase = VARVE_PHASE_PHYSICS,
         .query = {.terms = {{g->mood, VARVE_WRITE}, {g->age, VARVE_READ}, {g->marked, VARVE_READ}}},
         .each = brood},
        {.name = "grow old",
         .query = {.terms = {{g->age, VARVE_WRITE}, {g->genes, VARVE_READ}}},
         .sends = {g->birth},
         .each = grow_old},
        {.name = "chronicle", .writes = {g->history}, .receives = {g->birth, g->death}, .run = chronicle},
        {.name = "census",
         .interval = 0.07,
         .writes = {g->census},
         .receives = {g->birth},
         .run = take_census},
        {.name = "mark", .query = {.terms = {{g->mood, VARVE_READ}}}, .each = mark},
    };
    for (size_t i = 0; i < sizeof systems / sizeof systems[0] - !marking; i++) {
        systems[i].user = g;
        varve_system_add(world, &systems[i]);
    }
}

/* The sum of every frame's checksum. */
static uint64_t play(const game *g, int frames) {
    uint64_t sum = 0;
    for (int frame = 0; frame < frames; frame++) {
        varve_step(g->world, 0.015);
        assert(varve_profile_get(g->world, "brooded", 0).counter % ACTORS == 0);
        sum += varve_checksum(g->world, 0);
    }
    return sum;
}

/* Plays the game, and its second half again from a snapshot. */
static uint64_t play_twice(size_t chunk_size, varve_schedule_desc schedule) {
    game g;
    open_game(&g, chunk_size, schedule, true);
    const uint64_t first_half = play(&g, FRAMES / 2);
    varve_snapshot *halfway = varve_snapshot_take(g.world, VARVE_SNAPSHOT_VERIFY);
    assert(varve_events_read(g.world, g.birth, NULL).count > 0 && varve_count(g.world, g.marked) > 0);
    assert(varve_schedule_clock(g.world).fixed_lag > 0.001);
    const uint64_t second_half = play(&g, FRAMES / 2);
    assert(varve_system_is_done(g.world, "census"));

    varve_snapshot_restore(g.world, halfway, 0);
    assert(!varve_system_is_done(g.world, "census"));
    const uint64_t replayed = play(&g, FRAMES / 2);
    assert(replayed == second_half);
    varve_world_validate(g.world);
    varve_snapshot_destroy(halfway);
    varve_world_destroy(g.world);
    return first_half + second_half;
}

/* Without marks, each frame has as many of everything as the last. */
static void check_steady_state(varve_schedule_desc schedule) {
    game g;
    open_game(&g, 512, schedule, false);
    for (int frame = 0; frame < FRAMES; frame++) {
        varve_step(g.world, 0.015);
    }
    const size_t before = allocations;
    for (int frame = 0; frame < FRAMES; frame++) {
        varve_step(g.world, 0.015);
    }
    assert(allocations == before);
    varve_world_destroy(g.world);
}

/* ---- Systems that do not conflict are running at the same moment ---- */

static varve_verdict meet(varve_context *context) {
    atomic_int *arrived = context->user;
    for (++*arrived; *arrived < 2;) {
        sched_yield();
    }
    return VARVE_CONTINUE;
}

static void check_side_by_side(void) {
    atomic_int arrived = 0;
    varve_world *world = varve_world_create(&(varve_world_desc){.on_error = fail});
    varve_schedule_configure(world, &(varve_schedule_desc){.threads = 2});
    varve_system_add(world, &(varve_system_desc){.name = "one", .run = meet, .user = &arrived});
    varve_system_add(world, &(varve_system_desc){.name = "other", .run = meet, .user = &arrived});
    varve_step(world, 0);
    assert(arrived == 2);
    varve_world_destroy(world);
}

/* ---- An error on a worker reaches the caller, and it is the first in row order ---- */

static varve_verdict trespass(varve_context *context, varve_iter *it) {
    varve_payloads_read(context->world, (varve_locator){.blob = varve_slot(it->entities[0])},
                        &(const void *){NULL});
    return VARVE_CONTINUE;
}

static void check_errors(void) {
    varve_world *world = varve_world_create(&(varve_world_desc){.chunk_size = 256});
    varve_spawn_many(world, NULL, 0, ACTORS, NULL);
    varve_schedule_configure(world, &(varve_schedule_desc){.threads = 4});
    varve_system_add(world, &(varve_system_desc){.name = "trespass", .each = trespass});
    const varve_status status = varve_step(world, 0);
    assert(status == VARVE_ERR_PARTIAL);
    assert(strstr(varve_last_error(world)->message, "system 'trespass': there is no blob 1:"));
    varve_world_destroy(world);
}

/* ---- Two worlds share a pool, each from a thread of its own ---- */

typedef struct sharer {
    varve_jobs jobs;
    uint64_t result;
} sharer;

static void *play_shared(void *argument) {
    sharer *self = argument;
    self->result = play_twice(2048, (varve_schedule_desc){.jobs = self->jobs});
    return NULL;
}

static void check_shared_pool(uint64_t expected) {
    varve_thread_pool *pool = varve_thread_pool_create(
        &(varve_thread_pool_desc){.threads = 3, .allocator = {allocate, release, NULL}});
    sharer here = {varve_thread_pool_jobs(pool), 0}, there = here;
    pthread_t thread;
    const int failure = pthread_create(&thread, NULL, play_shared, &there);
    assert(!failure);
    play_shared(&here);
    pthread_join(thread, NULL);
    assert(here.result == expected && there.result == expected);
    varve_thread_pool_destroy(pool);
}

int main(void) {
    uint64_t seed = 1;
    const varve_schedule_desc schedules[] = {
        {.threads = 1}, {.threads = 2}, {.threads = 8}, {.jobs = {run_shuffled, HOST_WORKERS, &seed}}};
    const uint64_t expected = play_twice(0, schedules[0]);
    for (size_t i = 0; i < sizeof schedules / sizeof schedules[0]; i++) {
        const uint64_t tiny = play_twice(256, schedules[i]), small = play_twice(2048, schedules[i]);
        assert(tiny == expected && small == expected);
        check_steady_state(schedules[i]);
    }
    check_shared_pool(expected);
    check_side_by_side();
    check_errors();
    assert(live_bytes == 0);
    printf("every schedule gave %016llx\n", (unsigned long long)expected);
    return 0;
}
