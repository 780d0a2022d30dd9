/* varve's task for the schedule: seven systems that do much arithmetic on little memory.
 *
 * An entity has eight numbers. Each system stirs one of them with another, which an earlier system may have
 * written, so the seven fall into four waves. */
#include "benchmarks/adapters/varve_scene.h"

enum {
    SYSTEM_COUNT = 7,
    NUMBER_COUNT = SYSTEM_COUNT + 1,
    ROUNDS = 8,
    WARM_FRAMES = 1,
    TIMED_FRAMES = 4
};

static const char *const names[NUMBER_COUNT] = {"Seed", "A", "B", "C", "D", "E", "F", "G"};

/* System i writes number i + 1, and reads this one. */
static const size_t inputs[SYSTEM_COUNT] = {0, 0, 0, 1, 2, 4, 6};

static inline uint64_t stir(uint64_t number, uint64_t input) {
    for (int round = 0; round < ROUNDS; round++) {
        number = (number ^ number >> 29) * 0xbf58476d1ce4e5b9U + input;
    }
    return number;
}

static varve_verdict stir_run(varve_context *context, varve_iter *it) {
    (void)context;
    uint64_t *numbers = varve_write(it, 0);
    const uint64_t *input = varve_read(it, 1);
    for (size_t i = 0, count = it->count; i < count; i++) {
        numbers[i] = stir(numbers[i], input[i]);
    }
    return VARVE_CONTINUE;
}

static void check_entity(const bench_trial *trial, const varve_world *world,
                         const varve_component *components, varve_entity entity, uint64_t seed) {
    uint64_t numbers[NUMBER_COUNT] = {seed};
    for (uint32_t frame = 0; frame < WARM_FRAMES + TIMED_FRAMES; frame++) {
        for (size_t i = 0; i < SYSTEM_COUNT; i++) {
            numbers[i + 1] = stir(numbers[i + 1], numbers[inputs[i]]);
        }
    }
    for (size_t i = 0; i < NUMBER_COUNT; i++) {
        trial_check(trial, *(const uint64_t *)varve_get(world, entity, components[i]) == numbers[i],
                    "a number differs from the plain model's");
    }
}

void task_systems(bench_trial *trial) {
    varve_world *world = scene_world(trial, NULL);
    uint64_t seed;
    varve_component components[NUMBER_COUNT];
    varve_value values[NUMBER_COUNT];
    for (size_t i = 0; i < NUMBER_COUNT; i++) {
        components[i] = varve_register(world, &(varve_component_desc){.name = names[i], .size = sizeof seed});
        values[i] = (varve_value){components[i], i == 0 ? &seed : NULL};
    }
    varve_entity *entities = scene_handles(trial);
    for (size_t i = 0; i < trial->entities; i++) {
        seed = i + 1;
        entities[i] = varve_spawn(world, values, NUMBER_COUNT);
    }
    varve_schedule_configure(world, &(varve_schedule_desc){.threads = trial->workload->threads});
    for (size_t i = 0; i < SYSTEM_COUNT; i++) {
        varve_system_add(world, &(varve_system_desc){.name = names[i + 1],
                                                     .query.terms = {{components[i + 1], VARVE_WRITE},
                                                                     {components[inputs[i]], VARVE_READ}},
                                                     .each = stir_run});
    }
    while (trial_next_of(trial, WARM_FRAMES, TIMED_FRAMES)) {
        trial_start(trial);
        varve_step(world, TIME_STEP);
        trial_stop(trial);
    }
    for (size_t i = 0; i < trial->entities; i++) {
        check_entity(trial, world, components, entities[i], i + 1);
    }
}
