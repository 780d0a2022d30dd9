/* varve_scale: how the cost of each operation grows with the world, and the slowest single calls, as tables
 * in Markdown. Exits 1 if a result is wrong, and 2 on bad usage. Times are never judged. */
#include "benchmarks/endurance/scale.h"
#include "benchmarks/report/report.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: varve_scale [options]\n"
    "Measures how cost grows with entities, archetypes and other counts, and the slowest single calls.\n\n"
    "  --filter TEXT  only rows whose full name, such as archetypes/save or counts/unobserve, has TEXT;\n"
    "                 rows under cases/, which other pages of the manual quote, need this or --quick\n"
    "  --quick        smaller worlds and one run, as a smoke test\n"
    "  --help         show this\n";

typedef struct axis {
    const char *name;
    size_t sizes[2], quick_sizes[2];
    unsigned tags;
} axis;

static const axis axes[] = {
    {"entities", {1000000, 10000000}, {20000, 200000}, 0},
    {"archetypes", {4096, 65536}, {256, 2048}, ARCHETYPE_TAGS},
};

enum {
    ENTITIES = 1 << 0,
    ARCHETYPES = 1 << 1,
    BOTH = ENTITIES | ARCHETYPES,
    AXIS_COUNT = sizeof axes / sizeof *axes,
    RUNS = 3
};

typedef struct operation {
    const char *name;
    const char *summary;
    bench_function *run;
    unsigned axes;
    size_t calls;  /* in a pass, or 0 is one */
    bool per_call; /* its work is the same in a world of any size */
    bench_change change;
    bool shuffled;
    bool sparse;
    bool bytes;   /* its figure is a size, and the same in every run */
    size_t count; /* N, for an operation on no axis */
} operation;

static const operation operations[] = {
    {"create", "spawn one by one", scale_create, .axes = BOTH},
    {"create-bulk", "spawn in one call", scale_create_bulk, .axes = ENTITIES},
    {"first-read", "begin each query for the first time", scale_first_read, .axes = ARCHETYPES},
    {"make-query", "make and destroy a query", scale_make_query, .axes = ARCHETYPES, .calls = FEW},
    {"iterate", "move every entity", scale_iterate, .axes = BOTH},
    {"iterate-growing", "the same, with a new table each frame", scale_iterate_growing, .axes = ARCHETYPES},
    {"step", "a frame of 16 systems, half local", scale_step, .axes = ARCHETYPES},
    {"get", "read by handle, in order", scale_get, .axes = ENTITIES},
    {"get-random", "read by handle, shuffled", scale_get, .axes = BOTH, .shuffled = true},
    {"add-remove", "add a component to all, then remove it", scale_add_remove, .axes = BOTH},
    {"sparse", "the same with a sparse one", scale_add_remove, .axes = ENTITIES, .sparse = true},
    {"destroy", "destroy one by one, in order", scale_destroy, .axes = BOTH},
    {"destroy-random", "the same, shuffled", scale_destroy, .axes = ENTITIES, .shuffled = true},
    {"link", "build a tree of four children a node", scale_link, .axes = ENTITIES},
    {"walk", "walk that tree", scale_walk, .axes = ENTITIES},
    {"destroy-tree", "destroy its root", scale_destroy_tree, .axes = ENTITIES},
    {"refer", "the same tree of references, and a lookup", scale_refer, .axes = ENTITIES},
    {"snapshot-full", "take one that shares nothing, destroy the last", scale_snapshot, .axes = BOTH,
     .change = CHANGE_UNSHARED},
    {"restore-column", "restore after a write to all", scale_restore, .axes = BOTH, .change = CHANGE_COLUMN},
    {"checksum-column", "checksum after a write to all", scale_checksum, .axes = BOTH,
     .change = CHANGE_COLUMN},
    {"diff-column", "diff after a write to all", scale_diff, .axes = BOTH, .change = CHANGE_COLUMN},
    {"save", "save to memory, with handles", scale_save, .axes = BOTH},
    {"load", "load that into the cleared world", scale_load, .axes = BOTH},
    {"unregister", "unregister a tag that half have", scale_unregister, .axes = ARCHETYPES},
    {"clear", "clear the world", scale_clear, .axes = BOTH},
    {"compact", "compact after half have died", scale_compact, .axes = BOTH},
    {"destroy-world", "destroy the world", scale_destroy_world, .axes = BOTH},

    {"find-query", "find a query in the cache", scale_find_query, .axes = ARCHETYPES, .calls = FEW,
     .per_call = true},
    {"snapshot-idle", "take one with nothing changed, destroy the last", scale_snapshot, .axes = BOTH,
     .per_call = true},
    {"snapshot-few", "the same after 100 writes", scale_snapshot, .axes = BOTH, .per_call = true,
     .change = CHANGE_SCATTER},
    {"restore-few", "restore after 100 writes", scale_restore, .axes = BOTH, .per_call = true,
     .change = CHANGE_SCATTER},
    {"checksum-few", "checksum after 100 writes", scale_checksum, .axes = BOTH, .per_call = true,
     .change = CHANGE_SCATTER},
    {"diff-few", "diff after 100 writes", scale_diff, .axes = BOTH, .per_call = true,
     .change = CHANGE_SCATTER},
    {"record-few", "add a frame to a recording after 100 writes", scale_record, .axes = BOTH,
     .per_call = true, .change = CHANGE_SCATTER},
    {"find-name", "the first lookup after restoring 100 names", scale_find_name, .axes = ENTITIES,
     .per_call = true},
    {"unregister-rare", "unregister a tag that one entity has", scale_unregister_rare, .axes = ARCHETYPES,
     .per_call = true},
    {"compact-few", "compact with one table to free", scale_compact_few, .axes = ARCHETYPES,
     .per_call = true},
};

/* Each is measured at its own N and at 10 N. */
static const operation counted[] = {
    {"rewind-behaviours", "rewind a frame, with N behaviour types", scale_rewind_behaviours, .count = 200},
    {"resize-stacks", "resize N stacks, each with a listener", scale_resize_stacks, .count = 2000},
    {"unobserve", "end N observers", scale_unobserve, .count = 2000},
    {"removal-readers", "make N removal readers, then a death for each, and end it", scale_removal_readers,
     .count = 1000},
    {"unregister-types", "unregister N types, each with a table", scale_unregister_types, .count = 1000},
    {"unregister-locals", "the same with local types", scale_unregister_locals, .count = 1000},
    {"queries", "make N queries and a table for each, then destroy them", scale_queries, .count = 1000},
    {"command-buffers", "make, apply and destroy N command buffers", scale_command_buffers, .count = 1000},
    {"add-systems", "add N systems, and the first step", scale_add_systems, .count = 200},
    {"add-chained", "the same, each after the one before", scale_add_chained, .count = 200},
    {"add-phases", "the same, each in a new phase", scale_add_phases, .count = 200},
    {"remove-systems", "remove N chained systems", scale_remove_systems, .count = 200},

    {"rewind-few", "rewind 10 writes and a death, with N entities in the scene", scale_rewind_few,
     .per_call = true, .count = 100000},
    {"stop-few", "stop play after the same, with 100 of them simulating", scale_stop_few, .per_call = true,
     .count = 100000},
    {"spawn-observed", "an observed spawn and death, beside N other observers", scale_spawn_observed,
     .calls = FEW, .per_call = true, .count = 2000},
};

/* Each is measured at one size. Other pages of the manual have these figures, so a whole run leaves them out.
 */
static const operation cases[] = {
    {"instances-create", "create N linked instances, one call each", scale_instantiate, .count = 10000},
    {"instances-idle", "update them with no edit", scale_update_idle, .count = 10000},
    {"instances-field", "the same after editing a field of the root", scale_update_field, .count = 10000},
    {"instances-child", "the same after adding a child", scale_update_child, .count = 10000},
    {"recording-deltas", "the deltas of a minute of `game` with N actors", scale_recording_deltas,
     .bytes = true, .count = 10000},
    {"recording-keyframes", "its keyframes", scale_recording_keyframes, .bytes = true, .count = 10000},
    {"recording-seek", "its longest seek", scale_recording_seek, .count = 10000},
};

static const axis no_axis = {.name = "counts"}, one_size = {.name = "cases"};

typedef struct session {
    const char *filter;
    bool quick;
    size_t rows;
    bool failed;
} session;

/* ---- Cells ---- */

/* Nanoseconds, to three digits. */
static bench_text format_figure(double time) {
    if (isnan(time)) {
        return (bench_text){"FAILED"};
    }
    const double unit = pow(10, floor(log10(fmax(time, 1000))) - 2);
    return time < 1000 ? format_number(time) : format_count((size_t)(round(time / unit) * unit));
}

/* ---- Tables ---- */

static bool is_chosen(const session *run, const axis *along, const char *name) {
    char full[64];
    snprintf(full, sizeof full, "%s/%s", along->name, name);
    return strstr(full, run->filter) != NULL;
}

static int compare_times(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* The median cost over the runs, or NAN. */
static double measure(session *run, const axis *along, const operation *row, size_t size) {
    const bench_workload workload = {.name = row->name,
                                     .tags = along->tags,
                                     .change = row->change,
                                     .has_map = along == &one_size,
                                     .shuffled = row->shuffled,
                                     .sparse_health = row->sparse};
    const bench_trial trial = {
        .workload = &workload, .library = "varve", .entities = size, .budget = run->quick ? 1e6 : 1e8};
    const size_t runs = run->quick || row->bytes ? 1 : RUNS;
    double times[RUNS];
    for (size_t i = 0; i < runs; i++) {
        if (!trial_run(trial, row->run, &times[i])) {
            run->failed = true;
            return NAN;
        }
    }
    qsort(times, runs, sizeof *times, compare_times);
    const bool is_whole = row->per_call || along == &one_size;
    return times[runs / 2] / (double)((row->calls ? row->calls : 1) * (is_whole ? 1 : size));
}

static void print_growth_head(const session *run, bool per_call) {
    printf("\n| Per %s | Work", per_call ? "call" : "entity");
    for (const axis *along = axes; along < axes + AXIS_COUNT; along++) {
        const size_t *sizes = run->quick ? along->quick_sizes : along->sizes;
        printf(" | %s %s | %s", format_count(sizes[0]).text, along->name, format_count(sizes[1]).text);
    }
    printf(" |\n|---|---|--:|--:|--:|--:|\n");
}

static bool runs_along(const session *run, const axis *along, const operation *row) {
    return row->axes >> (along - axes) & 1 && is_chosen(run, along, row->name);
}

static void print_growth(session *run, bool per_call) {
    const size_t rows_before = run->rows;
    for (const operation *row = operations; row < operations + sizeof operations / sizeof *row; row++) {
        if (row->per_call != per_call ||
            !(runs_along(run, &axes[0], row) || runs_along(run, &axes[1], row))) {
            continue;
        }
        if (run->rows++ == rows_before) {
            print_growth_head(run, per_call);
        }
        printf("| `%s` | %s", row->name, row->summary);
        for (const axis *along = axes; along < axes + AXIS_COUNT; along++) {
            for (size_t i = 0; i < 2; i++) {
                const size_t size = (run->quick ? along->quick_sizes : along->sizes)[i];
                printf(" | %s",
                       runs_along(run, along, row) ? format_figure(measure(run, along, row, size)).text : "");
            }
        }
        printf(" |\n");
    }
}

static void print_counted(session *run, bool per_call) {
    const size_t rows_before = run->rows;
    for (const operation *row = counted; row < counted + sizeof counted / sizeof *row; row++) {
        if (row->per_call != per_call || !is_chosen(run, &no_axis, row->name)) {
            continue;
        }
        if (run->rows++ == rows_before) {
            printf("\n| Per %s | Work | N | At N | At 10 N |\n|---|---|--:|--:|--:|\n",
                   per_call ? "call" : "item");
        }
        const size_t count = run->quick ? row->count / 10 : row->count;
        const double small = measure(run, &no_axis, row, count),
                     large = measure(run, &no_axis, row, 10 * count);
        printf("| `%s` | %s | %s | %s | %s |\n", row->name, row->summary, format_count(count).text,
               format_figure(small).text, format_figure(large).text);
    }
}

static void print_cases(session *run) {
    const size_t rows_before = run->rows;
    for (const operation *row = cases; row < cases + sizeof cases / sizeof *row; row++) {
        if (!(run->quick || *run->filter) || !is_chosen(run, &one_size, row->name)) {
            continue;
        }
        if (run->rows++ == rows_before) {
            printf("\n| In all | Work | N | At N |\n|---|---|--:|--:|\n");
        }
        const size_t count = run->quick ? row->count / 20 : row->count;
        printf("| `%s` | %s | %s | %s%s |\n", row->name, row->summary, format_count(count).text,
               format_figure(measure(run, &one_size, row, count)).text, row->bytes ? " bytes" : "");
    }
}

static void print_stalls(session *run, const axis *along) {
    static const char *const calls[] = {"create",     "add",           "add local", "add sparse",
                                        "name, find", "link, look up", "destroy"};
    if (!is_chosen(run, along, "stalls")) {
        return;
    }
    run->rows++;
    const bench_workload workload = {.name = "stalls", .tags = along->tags};
    const size_t size = (run->quick ? along->quick_sizes : along->sizes)[1];
    stall_figures figures[CALL_COUNT];
    if (!stalls_measure((bench_trial){.workload = &workload, .library = "varve", .entities = size},
                        run->quick ? 1 : RUNS, figures)) {
        run->failed = true;
        return;
    }
    printf("\n| One call, up to %s %s | Median | 99.9%% | Worst | At call | Worst in any run |\n"
           "|---|--:|--:|--:|--:|--:|\n",
           format_count(size).text, along->name);
    for (stall_call call = 0; call < CALL_COUNT; call++) {
        const stall_figures *of = &figures[call];
        printf("| %s | %s | %s | %s | %s | %s |\n", calls[call], format_figure(of->median).text,
               format_figure(of->rare).text, format_figure(of->worst).text,
               format_count(of->worst_index + 1).text, format_figure(of->worst_of_any_run).text);
    }
}

int main(int count, char **arguments) {
    session run = {.filter = ""};
    for (int i = 1; i < count; i++) {
        if (strcmp(arguments[i], "--quick") == 0) {
            run.quick = true;
        } else if (strcmp(arguments[i], "--filter") == 0 && i + 1 < count) {
            run.filter = arguments[++i];
        } else if (strcmp(arguments[i], "--help") == 0) {
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        } else {
            fprintf(stderr, "varve_scale: '%s' is no option, or lacks its value\n%s", arguments[i], usage);
            return 2;
        }
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    const bench_machine machine = machine_describe();
    printf("%s, %ld cores, %s, huge pages: %s. Times are in nanoseconds.\n", machine.processor, machine.cores,
           machine.system, machine.huge_pages);
    print_growth(&run, false);
    print_growth(&run, true);
    print_counted(&run, false);
    print_counted(&run, true);
    print_cases(&run);
    for (const axis *along = axes; along < axes + AXIS_COUNT; along++) {
        print_stalls(&run, along);
    }
    if (run.rows == 0) {
        fprintf(stderr, "varve_scale: no row's name contains '%s'\n", run.filter);
        return 2;
    }
    return run.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
