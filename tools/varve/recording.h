/* Recordings, for the subcommands. An operand of the form PATH@FRAME stands for a save of that frame, where
 * FRAME is a number, "first" or "last". In a build without varve::net, each of these fails and says so. */
#ifndef VARVE_COMMAND_RECORDING_H
#define VARVE_COMMAND_RECORDING_H

#include "tools/varve/document.h"

#include <varve/history.h>
#include <varve/recording.h>

/* An open recording, and a world of its own types to seek in. */
typedef struct replay {
    char *path;
    varve_recording *recording;
    varve_recording_info info;
    size_t chosen; /* the index of the frame that the operand names, or else of the last */
    varve_world *world;
    varve_error error; /* why the last call failed */
} replay;

/* Whether an operand has the form PATH@FRAME, and is not itself the name of a file. */
bool names_a_frame(const char *operand);

/* Close the replay whether or not this succeeds. It remarks on a file that has no proper end. */
bool replay_open(replay *run, const char *operand, const options *given);
void replay_close(replay *run);

/* Complains of `error`, and returns EXIT_TROUBLE. */
int replay_complain(const replay *run);

/* Takes the world to the frame at an index. It is a new world if a type has changed on the way. */
bool replay_seek(replay *run, size_t index);

/* Whether two releases, each a VARVE_VERSION, compute the same checksums. */
static inline bool share_checksums(uint32_t release, uint32_t other) {
    return release / 100 == other / 100;
}

/* The chosen frame as a binary file with handles. */
bool replay_save(replay *run, text *bytes, const options *given);

/* Reads every frame and every input. A file with no proper end fails. */
bool replay_check(replay *run);

/* Goes to the chosen frame, and returns a history of as many frames up to it as are quick to load; or NULL.
 */
varve_history *replay_history(replay *run);

/* varve info, for a recording. Returns the exit status. */
int describe_recording(const options *given);

#endif
