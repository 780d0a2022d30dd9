/* Every option is a whole number in a range, written as --name N or --name=N. */
#include "tools/demo/options.h"

#include <varve/jobs.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_USAGE = 2
};

typedef struct option {
    const char *name;
    const char *meaning;
    size_t offset; /* in demo_options */
    size_t least, most, usual;
} option;

static const option known[] = {
    {"--entities", "entities in the level", offsetof(demo_options, entities), 1, 100000000, 1000000},
    {"--frames", "frames to simulate", offsetof(demo_options, frames), 0, 1000000, 60},
    {"--threads", "threads to run the systems on", offsetof(demo_options, threads), 1, VARVE_MAX_WORKERS, 1},
};
enum {
    OPTION_COUNT = sizeof known / sizeof known[0]
};

static size_t *value_of(demo_options *options, const option *which) {
    return (size_t *)((char *)options + which->offset);
}

static void print_help(void) {
    puts("usage: varve_demo [options]\n\n"
         "Builds a game's level and plays it with rollback, printing the cost beside a flat copy's.\n"
         "Then it restores the level and verifies every value.\n");
    for (const option *which = known; which < known + OPTION_COUNT; which++) {
        printf("  %10s N  %s, %zu to %zu (default %zu)\n", which->name, which->meaning, which->least,
               which->most, which->usual);
    }
}

static const option *find_option(const char *argument) {
    size_t length = strcspn(argument, "=");
    for (const option *which = known; which < known + OPTION_COUNT; which++) {
        if (strlen(which->name) == length && strncmp(argument, which->name, length) == 0) {
            return which;
        }
    }
    fprintf(stderr, "varve_demo: there is no option \"%s\"; --help lists them\n", argument);
    exit(EXIT_USAGE);
}

static size_t parse_number(const option *which, const char *text) {
    char *end;
    unsigned long long number = strtoull(text, &end, 10); /* saturates, and would accept a sign */
    if (*text < '0' || *text > '9' || *end != '\0' || number < which->least || number > which->most) {
        fprintf(stderr, "varve_demo: %s takes a whole number from %zu to %zu, not \"%s\"\n", which->name,
                which->least, which->most, text);
        exit(EXIT_USAGE);
    }
    return (size_t)number;
}

demo_options demo_options_parse(int argc, char **argv) {
    demo_options options = {0};
    for (const option *which = known; which < known + OPTION_COUNT; which++) {
        *value_of(&options, which) = which->usual;
    }
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            print_help();
            exit(EXIT_SUCCESS);
        }
        const option *which = find_option(argv[i]);
        const char *equals = strchr(argv[i], '=');
        if (!equals && i + 1 == argc) {
            fprintf(stderr, "varve_demo: %s needs a number after it\n", which->name);
            exit(EXIT_USAGE);
        }
        *value_of(&options, which) = parse_number(which, equals ? equals + 1 : argv[++i]);
    }
    return options;
}
