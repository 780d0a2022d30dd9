/* What varve_scale measures: operations along two axes, operations on many systems, types or observers, and
 * single calls while a world grows.
 *
 * Both axes use the scene of movers. Along the first, all are in one table. Along the second, each mover has
 * an archetype to itself, so a trial's `entities` counts both, and a thousand queries watch. */
#ifndef VARVE_BENCHMARKS_SCALE_H
#define VARVE_BENCHMARKS_SCALE_H

#include "benchmarks/adapters/varve_scene.h"

enum {
    ARCHETYPE_TAGS = 16,
    QUERY_COUNT = 1000,
    FEW = 100 /* the entities that a small change writes, and the calls in a pass of a slow operation */
};

typedef struct scale_scene {
    bench_scene movers;
    varve_component tags[ARCHETYPE_TAGS];
    varve_query *queries[QUERY_COUNT];
} scale_scene;

static inline bool has_archetypes(const bench_trial *trial) {
    return trial->workload->tags > 0;
}

/* ---- archetypes.c ---- */

/* The types and queries of the trial's axis, and no entities yet. */
scale_scene scale_open(bench_trial *trial);
/* Spawns the mover of this index. */
void scale_spawn(const bench_trial *trial, const scale_scene *scene, size_t index);
/* Both of the above. */
scale_scene scale_populate(bench_trial *trial);
/* The same, and every query has been read once, which sorts its tables. */
scale_scene scale_populate_and_read(bench_trial *trial);
/* The movers are whole and have taken so many steps, and the queries find the right ones. */
void scale_verify(const bench_trial *trial, const scale_scene *scene, uint32_t steps);

bench_function scale_first_read, scale_make_query, scale_find_query, scale_iterate_growing, scale_step,
    scale_unregister, scale_unregister_rare, scale_compact_few;

/* ---- operations.c ---- */

/* Registers a component that is one reference, and goes when its target does. */
varve_component scale_register_reference(varve_world *world);

bench_function scale_create, scale_create_bulk, scale_iterate, scale_get, scale_add_remove, scale_destroy,
    scale_link, scale_walk, scale_destroy_tree, scale_snapshot, scale_restore, scale_checksum, scale_diff,
    scale_find_name, scale_refer, scale_record, scale_save, scale_load, scale_clear, scale_compact,
    scale_destroy_world;

/* ---- counts.c ---- */

bench_function scale_rewind_behaviours, scale_rewind_few, scale_stop_few, scale_resize_stacks,
    scale_unobserve, scale_spawn_observed, scale_removal_readers, scale_unregister_types,
    scale_unregister_locals, scale_queries, scale_command_buffers, scale_add_systems, scale_add_chained,
    scale_add_phases, scale_remove_systems;

/* ---- cases.c ---- */

bench_function scale_instantiate, scale_update_idle, scale_update_field, scale_update_child,
    scale_recording_deltas, scale_recording_keyframes, scale_recording_seek;

/* ---- stalls.c ---- */

typedef enum stall_call {
    CALL_CREATE,
    CALL_ADD,
    CALL_ADD_LOCAL,
    CALL_ADD_SPARSE,
    CALL_NAME,
    CALL_REFER,
    CALL_DESTROY,
    CALL_COUNT
} stall_call;

/* In nanoseconds. All but the last are of each call's least time over the runs. */
typedef struct stall_figures {
    double median, rare, worst;
    size_t worst_index;
    double worst_of_any_run;
} stall_figures;

/* Grows the trial's world and empties it, in `runs` processes. False after saying why on stderr. */
bool stalls_measure(bench_trial trial, size_t runs, stall_figures figures[CALL_COUNT]);

#endif
