/* varve_soak: a long game with everything that holds memory in use, and the resident set watched.
 * Exits 1 if a result is wrong, memory grows or too little comes back, and 2 on bad usage. */
#include "benchmarks/endurance/colony.h"

#include <varve/net.h>

#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char usage[] =
    "Usage: varve_soak [--frames N]\n"
    "Plays N frames (a million) of churn, snapshots, rollbacks, recordings, saves and loads, and checks\n"
    "that resident memory stays flat and that clear and compact give it back.\n";

enum {
    ENTITIES = 250000,
    LEAST_FRAMES = 10000,
    SAMPLES = 10,
    WARM_SAMPLES = 3,
    HISTORY_FRAMES = 16,
    ROLLBACK_PERIOD = 50,
    ROLLBACK_DEPTH = 8,
    KEEPSAKE_PERIOD = 125, /* between snapshots that are kept outside the history, and end out of order */
    KEEPSAKES = 4,
    FILE_PERIOD = 1000,
    RECORDING_FRAMES = 1000 /* in each recording, which the next one overwrites */
};

static const double frame_seconds = 1.0 / 60, most_growth = 0.05, least_returned = 0.95;

typedef struct soak {
    colony game;
    varve_history *history;
    varve_snapshot *keepsakes[KEEPSAKES];
    varve_bytes file;
    varve_recorder *recorder;
    uint64_t rollbacks, loads;
} soak;

static char recording_path[] = "/tmp/varve-soak-XXXXXX";

static void require(bool holds, const char *otherwise) {
    if (!holds) {
        fprintf(stderr, "varve_soak: %s\n", otherwise);
        exit(EXIT_FAILURE);
    }
}

static void stop(const varve_error *error, void *user) {
    (void)user;
    require(false, error->message);
}

/* Anonymous pages only: code that is paged in is no memory of the world's. */
static double resident_mebibytes(void) {
    FILE *status = fopen("/proc/self/smaps_rollup", "r");
    require(status, "cannot open /proc/self/smaps_rollup");
    char line[256];
    double kibibytes = 0;
    while (fgets(line, sizeof line, status)) {
        kibibytes = strncmp(line, "Anonymous:", 10) == 0 ? strtod(line + 10, NULL) : kibibytes;
    }
    fclose(status);
    require(kibibytes > 0, "/proc/self/smaps_rollup has no count of anonymous pages");
    return kibibytes / 1024;
}

static void play(soak *run, uint64_t frame) {
    varve_step_simulation(run->game.world, frame_seconds);
    varve_history_record(run->history, frame);
}

static void roll_back(soak *run, uint64_t frame) {
    const uint64_t checksum = varve_history_checksum(run->history, frame);
    varve_history_restore(run->history, frame - ROLLBACK_DEPTH, 0);
    for (uint64_t again = frame - ROLLBACK_DEPTH + 1; again <= frame; again++) {
        play(run, again);
    }
    require(varve_checksum(run->game.world, 0) == checksum, "a replay after a rollback went another way");
    run->rollbacks++;
}

static void replace_a_keepsake(soak *run, uint64_t frame) {
    varve_snapshot **keepsake = &run->keepsakes[(frame / KEEPSAKE_PERIOD * 2654435761U >> 16) % KEEPSAKES];
    if (*keepsake) {
        varve_diff_destroy(varve_diff_to_world(*keepsake, run->game.world, 0));
        varve_snapshot_destroy(*keepsake);
    }
    *keepsake = varve_snapshot_take(run->game.world, 0);
}

static void save_and_load(soak *run) {
    varve_world *world = run->game.world;
    const uint64_t checksum = varve_checksum(world, 0);
    varve_save_memory(world, &run->file, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES});
    varve_load_memory(world, run->file.data, run->file.size, &(varve_load_desc){.flags = VARVE_LOAD_REPLACE});
    require(varve_checksum(world, 0) == checksum, "the world that was loaded is not the one that was saved");
    run->loads++;
}

static void remove_recording(void) {
    unlink(recording_path);
}

/* Ends the recording, and looks at its last frame in a world of its own, as a replay viewer would. What a
 * seek needs for a moment varies, and the game's history would keep room for the most that any has needed. */
static void finish_recording(soak *run, uint64_t frame) {
    varve_error error;
    require(varve_recorder_finish(run->recorder, &error) == VARVE_OK, error.message);
    run->recorder = NULL;
    varve_recording *recording = varve_recording_open(recording_path, NULL, &error);
    require(recording, error.message);
    varve_world *viewer = varve_world_create(&(varve_world_desc){.like = run->game.world, .on_error = stop});
    varve_recording_seek(viewer, recording, frame, 0);
    varve_recording_close(recording);
    require(varve_checksum(viewer, 0) == varve_history_checksum(run->history, frame),
            "the recording ends in another state");
    varve_world_destroy(viewer);
}

/* On this thread, or the snapshots that wait for the recorder's own would blur the measure of memory. */
static void record(soak *run, uint64_t frame) {
    varve_error error;
    if (!run->recorder) {
        run->recorder = varve_recorder_create(
            recording_path,
            &(varve_recorder_desc){.synchronous = true, .keyframe_interval = RECORDING_FRAMES * 9 / 10},
            &error);
        require(run->recorder, error.message);
    }
    const varve_snapshot *snapshot = varve_history_snapshot(run->history, frame);
    require(varve_recorder_add(run->recorder, frame, snapshot, NULL, 0, &error) == VARVE_OK, error.message);
    if (frame % RECORDING_FRAMES == RECORDING_FRAMES / 4) {
        finish_recording(run, frame);
    }
}

static void advance(soak *run, uint64_t frame) {
    play(run, frame);
    varve_step_local(run->game.world, frame_seconds);
    record(run, frame);
    if (frame % ROLLBACK_PERIOD == 0) {
        roll_back(run, frame);
    }
    if (frame % KEEPSAKE_PERIOD == 0) {
        replace_a_keepsake(run, frame);
    }
    if (frame % FILE_PERIOD == FILE_PERIOD / 2) {
        save_and_load(run);
    }
}

static void let_go(soak *run) {
    varve_recorder_finish(run->recorder, NULL);
    varve_history_destroy(run->history);
    for (size_t i = 0; i < KEEPSAKES; i++) {
        varve_snapshot_destroy(run->keepsakes[i]);
    }
    varve_bytes_release(&run->file);
    varve_world_clear(run->game.world);
    varve_world_compact(run->game.world);
}

/* Saves, loads and seeks free large blocks, of which glibc keeps an amount that swings by a tenth of the
 * whole. That would hide a leak, or feign one. */
static void release_free_pages(void) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

/* The samples show the run's progress, so they go to stderr. */
static double print_sample(const soak *run, const char *when, double baseline) {
    const double resident = resident_mebibytes() - baseline;
    fprintf(stderr, "%-22s %8.2f %8.2f\n", when, resident,
            (double)varve_world_measure(run->game.world).total_bytes / (1 << 20));
    return resident;
}

static void run_soak(uint64_t frames) {
    fprintf(stderr, "Frame, and MiB that are resident and that the world counts\n");
    const double baseline = resident_mebibytes();
    const time_t began = time(NULL);
    soak run = {0};
    colony_open(&run.game, varve_world_create(&(varve_world_desc){.on_error = stop}), ENTITIES);
    colony_populate(&run.game);
    run.history = varve_history_create(
        run.game.world, &(varve_history_desc){.max_frames = HISTORY_FRAMES, .checksums = true});
    double warm = 0, most = 0, last = 0, most_untrimmed = 0;
    for (uint64_t frame = 0, sample = 1; sample <= SAMPLES; sample++) {
        while (frame < frames * sample / SAMPLES) {
            advance(&run, ++frame);
        }
        char when[24];
        snprintf(when, sizeof when, "%" PRIu64, frame);
        const double untrimmed = resident_mebibytes() - baseline;
        most_untrimmed = untrimmed > most_untrimmed ? untrimmed : most_untrimmed;
        release_free_pages();
        last = print_sample(&run, when, baseline);
        most = last > most ? last : most;
        warm = sample <= WARM_SAMPLES ? most : warm;
    }
    varve_world_validate(run.game.world);
    require(varve_entity_count(run.game.world) == ENTITIES, "the colony has changed its size");
    require(run.game.deaths_heard > frames, "the observer missed deaths");
    require(run.game.news_shown > frames, "the local system missed news");
    let_go(&run);
    const double returned = 1 - print_sample(&run, "cleared and compacted", baseline) / last;
    printf("%" PRIu64 " frames, %" PRIu64 " rollbacks and %" PRIu64 " saves and loads took %.0f s.\n"
           "Once warm, resident memory was %.1f MiB. It grew by %.1f%%, and %.1f%% of it came back.\n"
           "With the free pages that the C library kept, it was at most %.1f MiB.\n",
           frames, run.rollbacks, run.loads, difftime(time(NULL), began), warm, (most / warm - 1) * 100,
           returned * 100, most_untrimmed);
    require(most <= warm * (1 + most_growth), "resident memory grew by more than 5%");
    require(returned >= least_returned, "less than 95% of resident memory came back");
    varve_world_destroy(run.game.world);
}

int main(int count, char **arguments) {
    if (count == 2 && strcmp(arguments[1], "--help") == 0) {
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    long long frames = 1000000;
    char *end = NULL;
    if (count == 3 && strcmp(arguments[1], "--frames") == 0) {
        frames = strtoll(arguments[2], &end, 10);
    }
    if (count > 1 && (!end || *end || frames < LEAST_FRAMES || frames > UINT32_MAX)) {
        fprintf(stderr, "varve_soak: the only option is --frames, with a number from %d to %" PRIu32 "\n%s",
                LEAST_FRAMES, UINT32_MAX, usage);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    require(close(mkstemp(recording_path)) == 0, "cannot make a file in /tmp");
    atexit(remove_recording);
    run_soak((uint64_t)frames);
    return EXIT_SUCCESS;
}
