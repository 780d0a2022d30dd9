/* The playground: 100,000 grains swirl in a lake, and every frame is recorded to be scrubbed through.
 * lake.c has the systems, and player.c all that it takes to play, scrub and stop. */
#include "script.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_MEGABYTES = 400,
    LEAST_MEGABYTES = 16,
    MOST_MEGABYTES = 4000
};

typedef struct Options {
    size_t history_bytes;
    const char *screenshot;
    bool check;
    double headless_seconds; /* 0 for a window */
} Options;

static bool read_megabytes(const char *text, size_t *bytes) {
    char *end;
    const long megabytes = strtol(text, &end, 10);
    if (*end || megabytes < LEAST_MEGABYTES || megabytes > MOST_MEGABYTES) {
        fprintf(stderr, "playground: --history takes megabytes from %d to %d, not \"%s\"\n", LEAST_MEGABYTES,
                MOST_MEGABYTES, text);
        return false;
    }
    *bytes = (size_t)megabytes * 1000 * 1000;
    return true;
}

static bool read_options(int argc, char **argv, Options *options) {
    *options = (Options){.history_bytes = (size_t)DEFAULT_MEGABYTES * 1000 * 1000};
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--check") == 0 && argc == 2) {
            *options = (Options){.history_bytes = CHECK_HISTORY_BYTES, .check = true};
        } else if (strcmp(argv[i], "--screenshot") == 0 && i + 1 < argc) {
            options->screenshot = argv[++i];
        } else if (strcmp(argv[i], "--history") == 0 && i + 1 < argc) {
            if (!read_megabytes(argv[++i], &options->history_bytes)) {
                return false;
            }
        } else if (strcmp(argv[i], "--headless") == 0 && i + 1 < argc && strtod(argv[i + 1], NULL) > 0) {
            options->headless_seconds = strtod(argv[++i], NULL);
        } else {
            fputs("usage: playground [--history MEGABYTES] [--screenshot FILE.bmp | --headless SECONDS]\n"
                  "       playground --check\n",
                  stderr);
            return false;
        }
    }
    return true;
}

int main(int argc, char **argv) {
    Options options;
    if (!read_options(argc, argv, &options)) {
        return EXIT_FAILURE;
    }
    App *app = app_create(options.check || options.screenshot || options.headless_seconds > 0,
                          options.history_bytes);
    if (!app) {
        return EXIT_FAILURE;
    }
    bool succeeded = true;
    if (options.check) {
        script_check(app);
    } else if (options.screenshot) {
        script_pose(app);
        succeeded = app_save_picture(app, options.screenshot);
    } else {
        player_play(&app->player);
        app_inspect(app); /* it plays without, too */
        app_run(app, options.headless_seconds);
    }
    app_destroy(app);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
