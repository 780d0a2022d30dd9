/* The demo's command line. */
#ifndef VARVE_DEMO_OPTIONS_H
#define VARVE_DEMO_OPTIONS_H

#include <stddef.h>

typedef struct demo_options {
    size_t entities;
    size_t frames;
    size_t threads;
} demo_options;

/* Ends the process after --help (with 0) or a bad argument (with 2). */
demo_options demo_options_parse(int argc, char **argv);

#endif
