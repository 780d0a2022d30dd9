/* The command line: which subcommand to run, on what, and how. */
#ifndef VARVE_COMMAND_OPTIONS_H
#define VARVE_COMMAND_OPTIONS_H

#include <varve/content.h>

/* These point into argv. */
typedef struct word_list {
    const char **words;
    size_t count;
} word_list;

typedef struct options {
    int (*run)(const struct options *options); /* NULL after --help, --version or a mistake */
    word_list operands, without;
    const char *output, *to, *match, *label;
    bool json, quiet, count, all, present, components, ours, theirs;
    uint64_t limit; /* 0 if it was not given, as are those below */
    uint64_t max_bytes, max_entities, max_depth, max_expansion;
    uint64_t port, timeout;
} options;

/* Answers --help and --version itself. Returns EXIT_YES, or EXIT_TROUBLE after complaining. */
int options_parse(options *parsed, int count, char **arguments);
void options_release(options *parsed);

varve_limits options_limits(const options *parsed);

/* The subcommands. Each returns the exit status. */
int run_info(const options *given);
int run_validate(const options *given);
int run_convert(const options *given);
int run_query(const options *given);
int run_diff(const options *given);
int run_merge(const options *given);
int run_checksum(const options *given);
int run_view(const options *given);
int run_schema(const options *given);
int run_inspect(const options *given);
int run_extract(const options *given);
int run_desync(const options *given);

#endif
