/* The model's tests. seeds.h says how to run more seeds, or one alone. */
#include "tests/model/model.h"
#include "tests/model/operations/editor.h"
#include "tests/model/seeds.h"

#include <criterion/criterion.h>

/* Seeds take the chunk sizes in turn, the twin's always being another. Returns the failures caused. */
static size_t run_seeds(scenario plan, const size_t *sizes, size_t size_count, uint64_t usual_seeds) {
    const seed_range seeds = seeds_to_run(usual_seeds);
    size_t failures = 0;
    plan.traces = seeds.traces;
    for (uint64_t seed = seeds.first; seed - seeds.first < seeds.count; seed++) {
        plan.chunk_sizes[DIRECT] = sizes[seed % size_count];
        plan.chunk_sizes[TWIN] = sizes[(seed + 1 + seed / size_count % (size_count - 1)) % size_count];
        failures += model_run(&plan, seed);
    }
    return failures;
}

static const size_t tiny_chunks[] = {VARVE_MIN_CHUNK_SIZE, 256, 700, 1024, 4096};
static const size_t large_chunks[] = {16384, VARVE_DEFAULT_CHUNK_SIZE};

Test(model, small_worlds_in_tiny_chunks_follow_the_reference) {
    run_seeds((scenario){.population = 60, .reach = 100, .steps = 300}, tiny_chunks, LENGTH(tiny_chunks), 10);
}

Test(model, worlds_with_scattered_slots_follow_the_reference) {
    run_seeds((scenario){.population = 40, .reach = 9000, .steps = 150}, tiny_chunks, LENGTH(tiny_chunks), 3);
}

Test(model, middling_worlds_follow_the_reference) {
    static const size_t sizes[] = {1024, 8192, VARVE_DEFAULT_CHUNK_SIZE};
    run_seeds((scenario){.population = 500, .reach = 600, .steps = 200}, sizes, LENGTH(sizes), 2);
}

static const size_t crowded_chunks[] = {700, 4096, VARVE_DEFAULT_CHUNK_SIZE};

Test(model, worlds_with_shortcuts_follow_the_reference) {
    const scenario plan = {.founders = 400, .population = 1200, .reach = 1300, .steps = 100, .crowds = true};
    run_seeds(plan, crowded_chunks, LENGTH(crowded_chunks), 3);
}

Test(model, a_failure_changes_nothing_where_there_are_shortcuts) {
    const scenario plan = {
        .founders = 260, .population = 600, .reach = 700, .steps = 20, .crowds = true, .sweeps = true};
    CHECK_LE(100, run_seeds(plan, crowded_chunks + 1, LENGTH(crowded_chunks) - 1, 2));
}

Test(model, tables_in_stripes_follow_the_reference_through_failures) {
    static const size_t sizes[] = {384, 512, 700};
    scenario plan = {.founders = 400, .population = 1200, .reach = 1300, .steps = 100, .crowds = true};
    run_seeds(plan, sizes, LENGTH(sizes), 3);
    plan.steps = 10;
    plan.sweeps = true;
    CHECK_LE(20, run_seeds(plan, sizes, LENGTH(sizes), 1));
}

Test(model, worlds_of_several_index_pages_follow_the_reference) {
    const scenario plan = {.founders = 4200, .population = 6000, .reach = 9000, .steps = 20};
    run_seeds(plan, large_chunks, LENGTH(large_chunks), 2);
}

Test(model, a_failed_allocation_or_copy_changes_nothing) {
    const scenario plan = {.population = 16, .reach = 40, .steps = 150, .sweeps = true};
    CHECK_LE(100, run_seeds(plan, tiny_chunks, LENGTH(tiny_chunks), 4));
}

Test(model, a_failure_changes_nothing_where_chunks_and_the_index_grow) {
    const scenario plan = {.population = 100, .reach = 5000, .steps = 60, .sweeps = true};
    CHECK_LE(100, run_seeds(plan, large_chunks, LENGTH(large_chunks), 2));
}

Test(model, each_kind_of_component_goes_through_each_call_of_an_editor) {
    crossings table = {0};
    const scenario plan = {
        .founders = 6, .population = 20, .reach = 50, .steps = 200, .is_editor = true, .crossings = &table};
    run_seeds(plan, tiny_chunks, LENGTH(tiny_chunks), 9);
    if (!seeds_to_run(0).traces) {
        crossings_require(&table, merge_command() ? 0 : 1U << BY_MERGE | 1U << BY_CONFLICT);
    }
}

Test(model, a_failure_changes_nothing_in_an_editor) {
    const scenario plan = {
        .founders = 4, .population = 6, .reach = 20, .steps = 60, .is_editor = true, .sweeps = true};
    CHECK_LE(100, run_seeds(plan, tiny_chunks, LENGTH(tiny_chunks), 2));
}
