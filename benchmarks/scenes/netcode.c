/* Plays, rolls back and replays a game, with the trial's clock around the part that a workload measures. */
#include "benchmarks/scenes/netcode.h"

enum {
    ROUND_FRAMES = 8,
    WARM_ROUNDS = 9,
    BATCH_ROUNDS = 4, /* timed together, so that costs which come every few dozen frames count */
    MEMORY_FRAMES = 60
};

typedef struct session {
    bench_trial *trial;
    const netcode_game *game;
    uint64_t frame;                    /* the newest */
    uint64_t checksums[MEMORY_FRAMES]; /* of the latest frames, by frame number */
} session;

static uint64_t *checksum_of(session *run, uint64_t frame) {
    return &run->checksums[frame % MEMORY_FRAMES];
}

static session open_session(bench_trial *trial, const netcode_game *game, size_t ring_frames) {
    game->open_ring(game->state, ring_frames);
    game->record(game->state, 0);
    return (session){.trial = trial, .game = game, .checksums = {game->checksum(game->state)}};
}

/* Simulates the frame after this one, records it and returns its checksum. */
static uint64_t advance_from(const session *run, uint64_t frame, bool timed) {
    const netcode_game *game = run->game;
    if (!run->trial->workload->idle) {
        game->simulate(game->state, frame);
    }
    if (timed) {
        trial_start(run->trial);
    }
    game->record(game->state, frame + 1);
    const uint64_t checksum = game->checksum(game->state);
    if (timed) {
        trial_stop(run->trial);
    }
    return checksum;
}

static void play(session *run, bool timed) {
    const uint64_t checksum = advance_from(run, run->frame, timed);
    const bool unchanged = checksum == *checksum_of(run, run->frame);
    trial_check(run->trial, unchanged == run->trial->workload->idle,
                unchanged ? "a frame left the checksum as it was" : "an idle frame changed the checksum");
    *checksum_of(run, ++run->frame) = checksum;
}

static void roll_back(session *run, uint64_t frames, bool timed) {
    if (timed) {
        trial_start(run->trial);
    }
    run->game->restore(run->game->state, run->frame - frames);
    if (timed) {
        trial_stop(run->trial);
    }
    for (uint64_t frame = run->frame - frames; frame < run->frame; frame++) {
        trial_check(run->trial, advance_from(run, frame, timed) == *checksum_of(run, frame + 1),
                    "a replayed frame has another checksum");
    }
}

void netcode_measure_record(bench_trial *trial, const netcode_game *game) {
    session run = open_session(trial, game, ROUND_FRAMES + 1);
    while (trial_next_in_batch(trial, WARM_ROUNDS * ROUND_FRAMES, BATCH_ROUNDS * ROUND_FRAMES)) {
        play(&run, true);
        if (run.frame % ROUND_FRAMES == 0) {
            roll_back(&run, ROUND_FRAMES, false);
        }
    }
}

void netcode_measure_rollback(bench_trial *trial, const netcode_game *game) {
    session run = open_session(trial, game, ROUND_FRAMES + 1);
    while (trial_next_in_batch(trial, WARM_ROUNDS, BATCH_ROUNDS)) {
        for (size_t i = 0; i < ROUND_FRAMES; i++) {
            play(&run, false);
        }
        roll_back(&run, ROUND_FRAMES, true);
    }
}

void netcode_measure_memory(bench_trial *trial, const netcode_game *game) {
    /* What a first checksum caches belongs to the game, not to the ring. */
    game->checksum(game->state);
    trial_start(trial);
    session run = open_session(trial, game, MEMORY_FRAMES);
    while (run.frame < 3 * (uint64_t)MEMORY_FRAMES) {
        play(&run, false);
    }
    trial_stop(trial);
    roll_back(&run, MEMORY_FRAMES - 1, false);
}
