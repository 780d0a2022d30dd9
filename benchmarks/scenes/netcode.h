/* What rollback netcode does with a game, so that varve and the floor are timed and checked alike.
 *
 * A round plays eight frames, goes back to the frame before them, and plays them again. Every frame is
 * recorded and checksummed, and a replay must give the checksums of the first play. The simulation is never
 * timed, and timing starts only once the ring has filled and turned over. */
#ifndef VARVE_BENCHMARKS_NETCODE_H
#define VARVE_BENCHMARKS_NETCODE_H

#include "benchmarks/harness/trial.h"

/* A game, and a ring of its latest frames. */
typedef struct netcode_game {
    void *state;
    void (*open_ring)(void *state, size_t frames);
    /* Advances from this frame to the next. The result follows from the state and the number alone. */
    void (*simulate)(void *state, uint64_t frame);
    void (*record)(void *state, uint64_t frame);
    uint64_t (*checksum)(void *state);
    void (*restore)(void *state, uint64_t frame);
} netcode_game;

/* A pass is the record and the checksum of one frame that is played for the first time. */
void netcode_measure_record(bench_trial *trial, const netcode_game *game);
/* A pass is the restore of a round, and the records and checksums of its eight replayed frames. */
void netcode_measure_rollback(bench_trial *trial, const netcode_game *game);
/* Measures what a ring of 60 frames adds to the running game, after it has turned over twice. */
void netcode_measure_memory(bench_trial *trial, const netcode_game *game);

#endif
