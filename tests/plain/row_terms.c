/* Systems and parallel loops over sparse, toggled and inherited terms, always to the same checksums. It races
 * under ThreadSanitizer. */
#include <varve/varve.h>

#include <assert.h>
#include <stdio.h>

enum {
    ACTORS = 3000,
    FRAMES = 12
};

/* Each value is a uint32_t, but Awake is a tag. */
typedef struct game {
    varve_world *world;
    varve_component heat, fire, shield, light, awake;
    varve_entity shuffled[ACTORS];
} game;

static uint32_t mix(uint32_t state, uint32_t more) {
    state = (state ^ more ^ state >> 15) * 0x9e3779b1U + 1;
    return state ^ state >> 13;
}

/* Mixes term 1, where it has a value, into term 0. */
static void stir(varve_iter *it) {
    uint32_t *values = varve_write(it, 0);
    const uint32_t *others = varve_read(it, 1);
    for (size_t i = 0; i < it->count; i++) {
        values[i] = mix(values[i], others ? others[i] : 7);
    }
}

static varve_verdict stir_each(varve_context *context, varve_iter *it) {
    (void)context;
    stir(it);
    return VARVE_CONTINUE;
}

static varve_verdict stir_in_batches(varve_context *context) {
    varve_batch batch;
    for (varve_iter it = varve_query_iter(context->query); varve_next_batch(&it, &batch);) {
        void *values[VARVE_MAX_BATCH];
        const bool found = varve_batch_write(&batch, 0, sizeof(uint32_t), values);
        assert(found);
        for (size_t i = 0; i < batch.count; i++) {
            *(uint32_t *)values[i] = mix(*(uint32_t *)values[i], 3);
        }
    }
    return VARVE_CONTINUE;
}

/* The handles of what it spawns show the order in which commands were applied. */
static varve_verdict burn(varve_context *context, varve_iter *it) {
    const game *g = context->user;
    stir(it);
    uint32_t *fire = varve_write_row(it, 1, 0);
    if (++*fire % 8 == 0) {
        varve_defer_remove(context->commands, it->entities[0], g->fire);
        varve_defer_spawn(context->commands, (varve_value[]){{g->heat, fire}, {g->fire, fire}}, 2);
    }
    return VARVE_CONTINUE;
}

static void flip_by_heat(const game *g, const varve_iter *it, varve_component component) {
    const uint32_t *heat = varve_read(it, 1);
    for (size_t i = 0; i < it->count; i++) {
        varve_toggle(g->world, it->entities[i], component, heat[i] % 3 != 0);
    }
}

static varve_verdict flip_shields(varve_context *context, varve_iter *it) {
    const game *g = context->user;
    flip_by_heat(g, it, g->shield);
    return VARVE_CONTINUE;
}

static void flip_awake(varve_iter *it, varve_commands *commands, uint32_t worker, void *user) {
    (void)commands, (void)worker;
    const game *g = user;
    flip_by_heat(g, it, g->awake);
    const bool found = varve_write(it, 1) != NULL;
    assert(found);
}

static varve_component add_type(varve_world *world, const char *name, size_t size, uint32_t flags) {
    return varve_register(world, &(varve_component_desc){.name = name, .size = size, .flags = flags});
}

static void populate(game *g) {
    g->heat = add_type(g->world, "Heat", sizeof(uint32_t), 0);
    g->fire = add_type(g->world, "Fire", sizeof(uint32_t), VARVE_SPARSE);
    g->shield = add_type(g->world, "Shield", sizeof(uint32_t), VARVE_TOGGLE);
    g->light = add_type(g->world, "Light", sizeof(uint32_t), VARVE_TRACK_ROWS);
    g->awake = add_type(g->world, "Awake", 0, VARVE_TOGGLE);
    for (uint32_t i = 0; i < ACTORS; i++) {
        const varve_value values[] = {{g->heat, &i}, {g->awake, NULL}, {g->light, &i}, {g->shield, &i}};
        const varve_entity entity = varve_spawn(g->world, values, 2 + mix(i, 1) % 3);
        if (mix(i, 2) % 4 == 0) {
            varve_add(g->world, entity, g->fire, &i);
        }
        if (i > 0) {
            varve_set_parent(g->world, entity, g->shuffled[mix(i, 3) % i]);
        }
        const uint32_t place = mix(i, 4) % (i + 1);
        g->shuffled[i] = g->shuffled[place];
        g->shuffled[place] = entity;
    }
}

/* Each pair of neighbours would race, or depend on the order of threads, if it ran side by side. */
static void add_systems(game *g) {
    const varve_system_desc systems[] = {
        {.name = "burn", .query.terms = {{g->heat, VARVE_WRITE}, {g->fire, VARVE_WRITE}}, .each = burn},
        {.name = "cool",
         .query.terms = {{g->heat, VARVE_WRITE}, {g->fire, VARVE_WITHOUT}},
         .each = stir_each},
        {.name = "flip",
         .query.terms = {{g->shield, VARVE_WRITE | VARVE_INCLUDE_OFF}, {g->heat, VARVE_READ}},
         .each = flip_shields},
        {.name = "exposed",
         .query.terms = {{g->light, VARVE_WRITE}, {g->shield, VARVE_WITHOUT}},
         .run = stir_in_batches},
        {.name = "shielded",
         .query.terms = {{g->light, VARVE_WRITE}, {g->shield, VARVE_READ}},
         .each = stir_each},
        {.name = "dark",
         .query.terms = {{g->heat, VARVE_WRITE}, {g->light, VARVE_FROM_ANCESTOR}, {g->light, VARVE_WITHOUT}},
         .each = stir_each},
        {.name = "awake",
         .query.terms = {{g->fire, VARVE_WRITE}, {g->awake, VARVE_READ}},
         .run = stir_in_batches},
    };
    for (size_t i = 0; i < sizeof systems / sizeof systems[0]; i++) {
        varve_system_desc desc = systems[i];
        desc.user = g;
        varve_system_add(g->world, &desc);
    }
}

static uint64_t play(size_t chunk_size, uint32_t threads) {
    static game g;
    g.world = varve_world_create(&(varve_world_desc){.chunk_size = chunk_size});
    varve_thread_pool *pool = varve_thread_pool_create(&(varve_thread_pool_desc){.threads = threads});
    const varve_jobs jobs = varve_thread_pool_jobs(pool);
    varve_schedule_configure(g.world, &(varve_schedule_desc){.jobs = jobs});
    populate(&g);
    add_systems(&g);
    const varve_query *sleepers = varve_query_get(
        g.world,
        &(varve_query_desc){.terms = {{g.awake, VARVE_WRITE | VARVE_INCLUDE_OFF}, {g.heat, VARVE_WRITE}}});
    uint64_t result = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        varve_step(g.world, 0.25);
        varve_each_parallel(varve_query_among(sleepers, g.shuffled, ACTORS), &jobs, flip_awake, &g);
        result = result * 31 + varve_checksum(g.world, 0);
        varve_snapshot_destroy(varve_snapshot_take(g.world, VARVE_SNAPSHOT_VERIFY));
    }
    const varve_query *awake =
        varve_query_get(g.world, &(varve_query_desc){.terms = {{g.awake, VARVE_READ}}});
    assert(varve_query_count(awake) > ACTORS / 2 && varve_query_count(awake) < ACTORS);
    assert(varve_last_error(g.world)->status == VARVE_OK && varve_world_validate(g.world) == VARVE_OK);
    varve_world_destroy(g.world);
    varve_thread_pool_destroy(pool);
    return result;
}

int main(void) {
    const uint64_t expected = play(0, 1);
    for (uint32_t threads = 1; threads <= 4; threads *= 2) {
        const uint64_t small = play(2048, threads), large = play(0, threads);
        assert(small == expected && large == expected);
    }
    printf("every schedule gave %016llx\n", (unsigned long long)expected);
    return 0;
}
