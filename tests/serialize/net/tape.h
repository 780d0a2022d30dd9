/* Recordings for the tests: files to write them to, and the zoo played into one. */
#ifndef VARVE_TESTS_NET_TAPE_H
#define VARVE_TESTS_NET_TAPE_H

#include "tests/serialize/net/peers.h"

enum {
    TAPE_MOST_FRAMES = 40
};

/** The zoo as a game that was recorded. It must not move while it is open. */
typedef struct tape {
    char path[64];
    zoo game;
    size_t count;
    varve_snapshot *states[TAPE_MOST_FRAMES]; /**< by index */
} tape;

/** The number of the frame at an index. They have gaps. */
uint64_t tape_number(size_t index);

/** Makes an empty file of a new name. */
void tape_make_file(char path[64]);

/** Returns a file's bytes, for free(). */
uint8_t *tape_read_file(const char *path, size_t *size);

/** Makes the file and the game, with no frames yet. */
void tape_open(tape *t);
void tape_close(tape *t);

/** Plays one more frame and adds it, with an input of as many bytes as its index. */
varve_status tape_add(tape *t, varve_recorder *recorder, varve_error *error);

/** Opens a tape and writes a whole recording of that many frames. */
void tape_record(tape *t, size_t count, const varve_recorder_desc *desc);

/** Seeks to the frame at an index, and checks its state and its input. */
void tape_check_frame(const tape *t, varve_recording *recording, varve_world *world, size_t index);

#endif
