/* Runs a game with an inspector, and prints the address to open. All that the inspector needs is in main.
 *
 *     inspector [--read-only] [--fish COUNT] [--seconds SECONDS]
 */
#ifdef _WIN32
#include <windows.h>
#else
#define _POSIX_C_SOURCE 200809L
#include <time.h>
#endif

#include "harbour.h"

#include <varve/inspector.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FRAMES_PER_SECOND = 60
};

typedef struct Options {
    bool is_read_only;
    unsigned long fish, seconds;
} Options;

static bool read_options(char **words, Options *options) {
    for (; *words; words++) {
        unsigned long *number = strcmp(*words, "--fish") == 0      ? &options->fish
                                : strcmp(*words, "--seconds") == 0 ? &options->seconds
                                                                   : NULL;
        char *end = NULL;
        if (number && words[1]) {
            *number = strtoul(*++words, &end, 10);
        }
        if (strcmp(*words, "--read-only") == 0 && !number) {
            options->is_read_only = true;
        } else if (!end || *end) {
            fputs("usage: inspector [--read-only] [--fish COUNT] [--seconds SECONDS]\n", stderr);
            return false;
        }
    }
    return true;
}

static void wait_for_next_frame(void) {
#ifdef _WIN32
    Sleep(1000 / FRAMES_PER_SECOND);
#else
    nanosleep(&(struct timespec){.tv_nsec = 1000000000 / FRAMES_PER_SECOND}, NULL);
#endif
}

int main(int argc, char **argv) {
    Options options = {.seconds = 600};
    if (!read_options(argv + (argc > 0), &options)) {
        return EXIT_FAILURE;
    }
    Harbour harbour;
    harbour_create(&harbour, options.fish);
    varve_world *world = harbour.world;
    varve_history *history = varve_history_create(world, &(varve_history_desc){.max_frames = 3600});

    varve_inspector *inspector = varve_inspector_create(
        world, &(varve_inspector_desc){
                   .title = "Harbour", .allow_edits = !options.is_read_only, .history = history});
    printf("For %lu s, the game is at %s\n", options.seconds, varve_inspector_url(inspector));
    fflush(stdout);

    for (unsigned long turn = 0; turn / FRAMES_PER_SECOND < options.seconds; turn++) {
        if (varve_inspector_poll(inspector)) { /* false while the page has paused the game */
            varve_step(world, 1.0 / FRAMES_PER_SECOND);
            varve_history_record(history, varve_schedule_clock(world).frame);
        }
        wait_for_next_frame();
    }

    varve_inspector_destroy(inspector);
    varve_history_destroy(history);
    varve_world_destroy(world);
    return EXIT_SUCCESS;
}
