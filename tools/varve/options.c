/* Two tables, of subcommands and of options, drive both parsing and help. Options may stand anywhere before
 * "--", as --name VALUE or --name=VALUE. */
#include "tools/varve/options.h"

#include "tools/varve/console.h"

#include <varve/json.h>

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct subcommand {
    const char *name, *operands;
    size_t least, most;
    int (*run)(const options *given);
    const char *summary, *details;
} subcommand;

static const subcommand subcommands[] = {
    {"info", "FILE", 1, 1, run_info, "list a file's components, archetypes and resources",
     "For a recording, it counts the frames and says whether the file is complete.\n\n"
     "Example: varve info save.varve"},
    {"validate", "FILE...", 1, SIZE_MAX, run_validate, "check that files are whole and would load",
     "Exits with 0 if all are valid, 1 if one is not, and 2 if one cannot be read.\n\n"
     "Example: varve validate levels/*.json"},
    {"convert", "FILE OUTPUT", 2, 2, run_convert, "turn binary into JSON or back, without loss",
     "OUTPUT's format comes from --to, or else from its extension, .json or .varve, or\n"
     "else is the one that FILE does not have. OUTPUT is replaced atomically; - is\n"
     "standard output.\n\n"
     "Example: varve convert save.varve save.json"},
    {"query", "FILE [TERMS...]", 1, SIZE_MAX, run_query, "list the entities that match a query",
     "Give components' names, or a query such as 'Position, !Frozen, ?Mass'.\n"
     "With neither, every entity is listed with all its values. Prefabs and\n"
     "disabled entities count too. Exits with 0 if any entity matches, and 1 if none does.\n\n"
     "Example: varve query save.varve Position Health --without Enemy"},
    {"diff", "BEFORE AFTER", 2, 2, run_diff, "show what differs between two files, field by field",
     "Entities are matched by handle if both files store handles, by id if both are\n"
     "levels, and otherwise by path. RECORDING@FRAME is one frame of a recording.\n"
     "Exits with 0 if the files hold the same, 1 if they differ, and 2 on trouble.\n\n"
     "Example: varve diff yesterday.varve level.json"},
    {"merge", "BASE OURS THEIRS -o OUTPUT", 3, 3, run_merge,
     "merge two edits of a level, by entity and field",
     "BASE is the level that both started from, and may be empty. OUTPUT may be OURS.\n"
     "Each conflict is named, and gets markers in OUTPUT unless one side is to win it.\n"
     "Exits with 0 if no conflict is left, 1 if one is, and 2 on trouble. For git:\n\n"
     "    git config merge.varve.driver 'varve merge %O %A %B -o %A --label %P'\n"
     "    git config merge.varve.recursive binary\n"
     "    echo 'levels/*.json merge=varve' >> .gitattributes\n\n"
     "Example: varve merge base.json ours.json theirs.json -o level.json"},
    {"checksum", "FILE...", 1, SIZE_MAX, run_checksum, "print the checksum of the world that a file holds",
     "For a complete save with handles, this is the game's own varve_checksum.\n\n"
     "Example: varve checksum --components host.varve guest.varve"},
    {"view", "FILE [AFTER] -o PAGE", 1, 2, run_view, "write a page to explore a file, or to compare two",
     "The page is one HTML file that needs no network.\n\n"
     "Example: varve view before.varve after.varve -o changes.html"},
    {"schema", "FILE...", 1, SIZE_MAX, run_schema, "write a JSON Schema of the files' types, for editors",
     "Give a file \"$schema\": \"level.schema.json\", and an editor completes and checks\n"
     "its components and fields.\n\n"
     "Example: varve schema levels/*.json -o level.schema.json"},
    {"inspect", "FILE", 1, 1, run_inspect, "serve a page to explore a file of any size",
     "It prints the page's address, which works only on this machine, and serves until\n"
     "it is interrupted. A recording's last 3,600 frames make the page's timeline, or\n"
     "with RECORDING@FRAME, those up to that frame.\n\n"
     "Example: varve inspect save.varve"},
    {"extract", "RECORDING FRAME OUTPUT", 3, 3, run_extract, "save one frame of a recording as a file",
     "FRAME is a number, first or last. OUTPUT is as for convert, and stores handles.\n\n"
     "Example: varve extract crash.vrec last crash.varve"},
    {"desync", "RECORDING RECORDING", 2, 2, run_desync, "find where two recordings part",
     "It names the first frame, entity and field that differ, and the first input that\n"
     "does. Frames are matched by number, and those that only one has are passed over.\n"
     "Exits with 0 if the two agree, 1 if they part, and 2 on trouble.\n\n"
     "Example: varve desync host.vrec guest.vrec"},
};

typedef enum option_kind {
    SWITCH,
    NUMBER,
    WORD,
    CHOICE, /* one of the words between the bars of `value` */
    WORDS
} option_kind;

typedef struct option {
    const char *name, *letter, *value;
    const char *subcommand; /* NULL for all */
    option_kind kind;
    size_t offset;
    uint64_t most;
    const char *meaning;
} option;

#define AT(member) offsetof(options, member)

static const option known[] = {
    {"--to", NULL, "json|binary", "convert", CHOICE, AT(to), 0, "the format to write"},
    {"--to", NULL, "json|binary", "extract", CHOICE, AT(to), 0, "the format to write"},
    {"--without", NULL, "COMPONENT", "query", WORDS, AT(without), 0, "leave out entities that have this"},
    {"--all", NULL, "", "query", SWITCH, AT(all), 0, "show every component of the entities that match"},
    {"--count", NULL, "", "query", SWITCH, AT(count), 0, "print only how many match"},
    {"--limit", NULL, "N", "query", NUMBER, AT(limit), UINT32_MAX, "list at most N entities"},
    {"--match", NULL, "handle|path", "diff", CHOICE, AT(match), 0, "how to pair the files' entities"},
    {"--limit", NULL, "N", "diff", NUMBER, AT(limit), UINT32_MAX, "list at most N differences"},
    {"--output", "-o", "OUTPUT", "merge", WORD, AT(output), 0, "the level to write; - is standard output"},
    {"--ours", NULL, "", "merge", SWITCH, AT(ours), 0, "resolve every conflict for OURS"},
    {"--theirs", NULL, "", "merge", SWITCH, AT(theirs), 0, "resolve every conflict for THEIRS"},
    {"--label", NULL, "NAME", "merge", WORD, AT(label), 0, "what messages call the level"},
    {"--components", NULL, "", "checksum", SWITCH, AT(components), 0, "add each component's own checksum"},
    {"--present", NULL, "", "checksum", SWITCH, AT(present), 0, "leave out the id allocator's state"},
    {"--output", "-o", "PAGE", "view", WORD, AT(output), 0, "the page to write; - is standard output"},
    {"--match", NULL, "handle|path", "view", CHOICE, AT(match), 0, "how to pair the files' entities"},
    {"--limit", NULL, "N", "view", NUMBER, AT(limit), 500000, "entities and differences to hold (100000)"},
    {"--output", "-o", "FILE", "schema", WORD, AT(output), 0,
     "where to write it; the default is standard output"},
    {"--port", NULL, "N", "inspect", NUMBER, AT(port), UINT16_MAX, "the port to serve on (any that is free)"},
    {"--timeout", NULL, "SECONDS", "inspect", NUMBER, AT(timeout), UINT32_MAX,
     "stop serving after this long"},
    {"--json", NULL, "", NULL, SWITCH, AT(json), 0, "print the result as JSON"},
    {"--quiet", "-q", "", NULL, SWITCH, AT(quiet), 0, "show no progress and no remarks"},
    {"--max-bytes", NULL, "N", NULL, NUMBER, AT(max_bytes), INT64_MAX,
     "refuse a larger file (4G; K, M or G)"},
    {"--max-entities", NULL, "N", NULL, NUMBER, AT(max_entities), VARVE_MAX_SLOT, "refuse more entities"},
    {"--max-depth", NULL, "N", NULL, NUMBER, AT(max_depth), VARVE_MAX_FIELD_DEPTH,
     "refuse fields that nest deeper (16)"},
    {"--max-expansion", NULL, "N", NULL, NUMBER, AT(max_expansion), UINT32_MAX,
     "bytes of memory that a file's byte may claim (256)"},
};

#define END_OF(array) ((array) + sizeof(array) / sizeof((array)[0]))

static bool applies(const option *which, const subcommand *command) {
    return !which->subcommand || (command && strcmp(which->subcommand, command->name) == 0);
}

static void print_help(const subcommand *command) {
    text out = {0};
    if (command) {
        text_print(&out, "usage: varve %s [options] %s\n\n%c%s.\n", command->name, command->operands,
                   command->summary[0] - 'a' + 'A', command->summary + 1);
    } else {
        text_add(&out, "usage: varve COMMAND [options] FILE...\n\n"
                       "Looks into saved worlds, binary or JSON, without the game.\n\nCommands:\n");
        for (const subcommand *each = subcommands; each < END_OF(subcommands); each++) {
            text_print(&out, "  %-9s %s\n", each->name, each->summary);
        }
    }
    text_add(&out, "\nOptions:\n");
    for (const option *which = known; which < END_OF(known); which++) {
        if (applies(which, command)) {
            char usage[40];
            snprintf(usage, sizeof usage, "%s%s%s %s", which->letter ? which->letter : "",
                     which->letter ? ", " : "", which->name, which->value);
            text_print(&out, "  %-21s %s\n", usage, which->meaning);
        }
    }
    text_print(&out, "  %-21s show this text\n  %-21s show the version\n\n%s\n", "-h, --help", "--version",
               command ? command->details
                       : "A FILE of - is standard input, and RECORDING@FRAME is one frame of a recording.\n"
                         "\"varve COMMAND --help\" tells more.\n"
                         "Exit status: 0 for success, 1 for different, invalid, no match or a conflict,\n2 "
                         "for trouble.");
    console_write(&out);
    text_release(&out);
}

static void print_version(bool json) {
    text out = {0};
    text_print(&out,
               json ? "{\"version\": \"%s\", \"binary_format\": %u, \"json_format\": %u}\n"
                    : "varve %s (binary format %u, JSON format %u)\n",
               VARVE_COMMAND_VERSION, VARVE_NEWEST_FORMAT_VERSION, VARVE_NEWEST_JSON_VERSION);
    console_write(&out);
    text_release(&out);
}

static bool parse_number(const option *which, const char *word, uint64_t *number) {
    static const char units[] = "KMG";
    char *end;
    errno = 0;
    *number = strtoull(word, &end, 10);
    const char *unit = which->offset == AT(max_bytes) && *end ? strchr(units, *end) : NULL;
    const int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    if (*word < '0' || *word > '9' || errno || end[unit != NULL] || !*number ||
        *number > which->most >> shift) {
        return false;
    }
    *number <<= shift;
    return true;
}

static bool is_choice(const char *choices, const char *word) {
    const size_t first = strcspn(choices, "|");
    return (strlen(word) == first && strncmp(choices, word, first) == 0) ||
           (choices[first] && is_choice(choices + first + 1, word));
}

static int store(options *parsed, const option *which, const char *value) {
    void *member = (char *)parsed + which->offset;
    if (which->kind == SWITCH) {
        *(bool *)member = true;
        return value ? complain("%s takes no value", which->name) : EXIT_YES;
    }
    if (!value) {
        return complain("%s needs a value: %s %s", which->name, which->name, which->value);
    }
    if (which->kind == NUMBER) {
        return parse_number(which, value, member)
                   ? EXIT_YES
                   : complain("%s takes a whole number from 1 to %" PRIu64 ", not '%s'", which->name,
                              which->most, value);
    }
    if (which->kind == WORDS) {
        word_list *list = member;
        list->words[list->count++] = value;
        return EXIT_YES;
    }
    *(const char **)member = value;
    return which->kind == WORD || is_choice(which->value, value)
               ? EXIT_YES
               : complain("%s takes %s, not '%s'", which->name, which->value, value);
}

/* Takes the option at *next, and its value. Like argv, the words end in NULL. */
static int parse_option(options *parsed, const subcommand *command, char ***next) {
    const char *word = *(*next)++;
    const size_t length = strcspn(word, "=");
    for (const option *which = known; which < END_OF(known); which++) {
        const bool named = strlen(which->name) == length && strncmp(which->name, word, length) == 0;
        if (applies(which, command) && (named || (which->letter && strcmp(which->letter, word) == 0))) {
            const char *value = word[length] ? word + length + 1 : NULL;
            return store(parsed, which, !value && which->kind != SWITCH && **next ? *(*next)++ : value);
        }
    }
    return complain("there is no option '%s'; \"varve %s%s--help\" lists them", word,
                    command ? command->name : "", command ? " " : "");
}

static const subcommand *find_subcommand(const char *name) {
    for (const subcommand *each = subcommands; each < END_OF(subcommands); each++) {
        if (strcmp(each->name, name) == 0) {
            return each;
        }
    }
    complain("there is no command '%s'; \"varve --help\" lists them", name);
    return NULL;
}

int options_parse(options *parsed, int count, char **arguments) {
    *parsed = (options){.operands.words = allocate((size_t)count, sizeof(char *)),
                        .without.words = allocate((size_t)count, sizeof(char *))};
    const subcommand *command = NULL;
    bool help = false, version = false, options_ended = false;
    for (char **next = arguments + (count > 0); *next;) {
        const char *word = *next;
        const bool is_option = !options_ended && word[0] == '-' && word[1];
        if (is_option ? !strcmp(word, "--help") || !strcmp(word, "-h") : !command && !strcmp(word, "help")) {
            help = true;
        } else if (is_option && strcmp(word, "--version") == 0) {
            version = true;
        } else if (is_option && strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (is_option) {
            if (parse_option(parsed, command, &next) != EXIT_YES) {
                return EXIT_TROUBLE;
            }
            continue;
        } else if (command) {
            parsed->operands.words[parsed->operands.count++] = word;
        } else {
            command = find_subcommand(word);
            if (!command) {
                return EXIT_TROUBLE;
            }
        }
        next++;
    }

    if (help) {
        print_help(command);
    } else if (version) {
        print_version(parsed->json);
    } else if (!command) {
        return complain("name a command; \"varve --help\" lists them");
    } else if (parsed->operands.count < command->least || parsed->operands.count > command->most) {
        return complain("too %s arguments; usage: varve %s [options] %s",
                        parsed->operands.count < command->least ? "few" : "many", command->name,
                        command->operands);
    } else {
        parsed->run = command->run;
    }
    return EXIT_YES;
}

void options_release(options *parsed) {
    free(parsed->operands.words);
    free(parsed->without.words);
}

varve_limits options_limits(const options *parsed) {
    return (varve_limits){.max_bytes = parsed->max_bytes ? parsed->max_bytes : VARVE_DEFAULT_MAX_BYTES,
                          .max_entities = (uint32_t)parsed->max_entities,
                          .max_depth = (uint32_t)parsed->max_depth,
                          .max_expansion = (uint32_t)parsed->max_expansion};
}
