/* Two branches of the world, merged by `varve merge` and loaded by id.
 *
 * Each side edits types of its own, on any entities. Some other types are in dispute: on one entity, the
 * sides edit such a type in ways that contradict each other. The command must report just those conflicts,
 * and resolve them for the side that it is told to. So the reference needs no merge of its own: it takes each
 * type from one side. */
#define _XOPEN_SOURCE 700

#include "tests/model/linkage.h"
#include "tests/model/operations.h"
#include "tests/model/operations/editor.h"

#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum {
    BASE,
    OURS,
    THEIRS,
    SIDE_COUNT
};

typedef struct dispute {
    varve_entity entity;
    edit_kind kinds[SIDE_COUNT];
    uint64_t numbers[SIDE_COUNT];
} dispute;

typedef struct branches {
    archive sides[SIDE_COUNT];
    size_t winner;
    type_set disputed;
    dispute disputes[TYPE_COUNT];
} branches;

/* ---- Disputes ---- */

/* Chooses two new numbers, or returns false. Values merge by field, so the winner changes all three bytes of
 * its number and with them every field: otherwise the result would be a mixture, which reads as torn. */
static bool choose_numbers(model *m, const record *target, model_type type, uint64_t *winning,
                           uint64_t *losing) {
    const reference *state = &m->focus->reference;
    const uint64_t old = target->types & ONLY(type) ? target->cells[type].number : choose_number(m, type);
    if (type != NAME && type != LINK) {
        *winning = old ^ (choose_below(m, NUMBER_LIMIT) | 0x010101);
        *losing = value_successor(type, old, choose_below(m, NUMBER_LIMIT) | 1);
        return !(ONLY(type) & TAG_TYPES);
    }
    *winning = choose_number(m, type);
    *losing = choose_number(m, type);
    /* There are few of these, so in a part one might be its source's, which is no override. */
    if (target->link.root && linkage_own_values(state, target) & ONLY(type)) {
        return false;
    }
    return *winning != *losing && *winning != old && *losing != old &&
           (type == NAME || (reference_find(state, *winning) && reference_find(state, *losing)));
}

/* Returns false if the entity gives no cause for one. */
static bool plan_dispute(model *m, branches *job, const record *target, model_type type) {
    const size_t winner = job->winner, loser = OURS + THEIRS - winner;
    dispute *plan = &job->disputes[type];
    *plan = (dispute){.entity = target->entity};
    const bool can_set = choose_numbers(m, target, type, &plan->numbers[winner], &plan->numbers[loser]);
    if (!(target->types & ONLY(type)) || (can_set && choose_one_in(m, 2))) {
        /* A part that sets what it has removed may only be taking that back. */
        return can_set && !(target->link.root &&
                            ~target->types & linkage_overrides(&m->focus->reference, target) & ONLY(type));
    }
    /* A removal or a toggle in a prefab also rewrites its instances' overrides, so the loser makes neither.
     */
    const bool is_in_prefab = target->link.was.prefab;
    const size_t remover = is_in_prefab || choose_one_in(m, 2) ? winner : loser;
    /* A part that toggles back to its source's state only drops an override. */
    const record *source = reference_find(&m->focus->reference, target->link.source);
    const type_set overridden = source ? source->off ^ target->off : 0;
    const bool can_toggle = !is_in_prefab && m->toggled & ~overridden & ONLY(type);
    const bool toggles = can_toggle && (!can_set || choose_one_in(m, 2));
    plan->kinds[remover] = REMOVES;
    plan->kinds[OURS + THEIRS - remover] = toggles ? TOGGLES : SETS;
    return toggles || can_set;
}

static void plan_disputes(model *m, branches *job, type_set types) {
    for (uint32_t left = choose_below(m, 8); left > 0 && types; left--) {
        const record *target = choose_edit_target(m);
        if (!target) {
            continue;
        }
        const type_set held = target->types & types;
        const model_type type = choose_type(m, held && !choose_one_in(m, 3) ? held : types);
        if (plan_dispute(m, job, target, type)) {
            job->disputed |= ONLY(type);
            types &= ~ONLY(type);
        }
    }
}

/* Makes one side's edits, and saves it. */
static void branch(model *m, branches *job, size_t side, type_set own_types) {
    const reference *state = &m->focus->reference;
    FOR_TYPES(type, job->disputed) {
        const dispute *plan = &job->disputes[type];
        record *target = reference_find(state, plan->entity);
        edit_value(m, target, plan->kinds[side], (offer){type, plan->numbers[side], false});
        cross_record(m, BY_CONFLICT, state, target, ONLY(type));
    }
    if (own_types) {
        edit_values(m, own_types);
    }
    archive_save(m, &job->sides[side], true, true);
}

static varve_id disputed_id(const branches *job, model_type type) {
    return job->sides[BASE].ids[varve_slot(job->disputes[type].entity)];
}

/* Each line of conflict names an id and a type, as in "conflict: door (1c9e04d7b3a85f20)  Note.text: ...". */
static void check_conflicts(const model *m, const branches *job, char *complaints) {
    const replica *direct = &m->focus->replicas[DIRECT];
    type_set reported = 0;
    for (const char *line = strtok(complaints, "\n"); line; line = strtok(NULL, "\n")) {
        type_set named = 0;
        FOR_TYPES(type, job->disputed) {
            char place[64];
            snprintf(place, sizeof place, "(%016" PRIx64 ")  %s", disputed_id(job, type),
                     type == NAME ? "name" : varve_describe(direct->world, direct->ids[type])->name);
            named |= strstr(line, place) ? ONLY(type) : 0;
        }
        if (!named && !strstr(line, ", resolved for ")) {
            FAIL("nothing is in dispute here: %s", line);
        }
        reported |= named;
    }
    FOR_TYPES(type, job->disputed & ~reported) {
        FAIL("the merge reports no conflict over %s in %016" PRIx64, type_name(type), disputed_id(job, type));
    }
}

/* ---- The command ---- */

const char *merge_command(void) {
#ifdef VARVE_TEST_COMMAND
    return VARVE_TEST_COMMAND;
#else
    return getenv("VARVE_TEST_COMMAND");
#endif
}

static void write_file(char *path_template, const varve_bytes *bytes) {
    FILE *file = fdopen(mkstemp(path_template), "wb");
    CHECK(file != NULL);
    CHECK(fwrite(bytes->data, 1, bytes->size, file) == bytes->size && fclose(file) == 0);
}

/* Closes the file, and returns its text for the caller to free. */
static char *take_text(FILE *file) {
    CHECK(fseek(file, 0, SEEK_END) == 0);
    const size_t size = (size_t)ftell(file);
    char *text = calloc(size + 1, 1);
    CHECK(text && fseek(file, 0, SEEK_SET) == 0 && fread(text, 1, size, file) == size && fclose(file) == 0);
    return text;
}

/* Returns the command's output, and gives what it printed as errors. The caller frees both. */
static char *run(char *const *arguments, char **complaints) {
    FILE *output = tmpfile(), *errors = tmpfile();
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    int status = -1;
    CHECK(output && errors && posix_spawn_file_actions_init(&actions) == 0);
    CHECK(posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO) == 0);
    CHECK(posix_spawn_file_actions_adddup2(&actions, fileno(errors), STDERR_FILENO) == 0);
    CHECK(posix_spawn(&child, arguments[0], &actions, NULL, arguments, environ) == 0);
    CHECK(waitpid(child, &status, 0) == child);
    posix_spawn_file_actions_destroy(&actions);
    *complaints = take_text(errors);
    if (status != 0) {
        FAIL("the merge of %s, %s and %s fails: %s", arguments[2], arguments[3], arguments[4], *complaints);
    }
    return take_text(output);
}

/* Returns the merged level, for the caller to free. The files stay if the test fails. */
static char *merge_files(const model *m, const branches *job) {
    char paths[SIDE_COUNT][32];
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        snprintf(paths[side], sizeof paths[side], "/tmp/varve-level-XXXXXX");
        write_file(paths[side], &job->sides[side].bytes);
    }
    const char *option = !job->disputed ? NULL : job->winner == OURS ? "--ours" : "--theirs";
    const char *const arguments[] = {
        merge_command(), "merge", paths[BASE], paths[OURS], paths[THEIRS], "-o", "-", option, NULL};
    char *complaints = NULL, *text = run((char *const *)arguments, &complaints);
    check_conflicts(m, job, complaints);
    free(complaints);
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        CHECK(remove(paths[side]) == 0);
    }
    return text;
}

/* ---- The operation ---- */

static void take_types(reference *merged, const reference *side, type_set types) {
    FOR_RECORDS(each, side) {
        record *own = reference_find(merged, each->entity);
        own->types = (own->types & ~types) | (each->types & types);
        own->off = (own->off & ~types) | (each->off & types);
        own->link.pinned = (own->link.pinned & ~types) | (each->link.pinned & types);
        baseline *was = &own->link.was;
        was->types = (was->types & ~types) | (each->link.was.types & types);
        was->off = (was->off & ~types) | (each->link.was.off & types);
        FOR_TYPES(type, types) {
            own->cells[type] = each->cells[type];
            was->numbers[type] = each->link.was.numbers[type];
        }
    }
}

static void merge_two_branches(model *m) {
    if (!merge_command()) {
        return;
    }
    const type_set editable = m->types & ~ONLY(PREFAB);
    branches job = {.winner = choose_one_in(m, 2) ? OURS : THEIRS};
    archive_save(m, &job.sides[BASE], true, true);
    plan_disputes(m, &job, editable & SIMULATED_TYPES);
    const type_set ours = editable & ~job.disputed & choose_below(m, ALL_TYPES);
    branch(m, &job, OURS, ours);
    archive_reload(m, &job.sides[BASE], BY_LEVEL_RELOAD);
    branch(m, &job, THEIRS, editable & ~job.disputed & ~ours);

    archive merged = job.sides[THEIRS];
    merged.bytes.data = merge_files(m, &job);
    merged.bytes.size = strlen(merged.bytes.data);
    take_types(&merged.reference, &job.sides[OURS].reference, ours | (job.winner == OURS ? job.disputed : 0));
    archive_reload(m, &merged, BY_MERGE);
    free(merged.bytes.data);
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        archive_discard(&job.sides[side]);
    }
}

const operation merge_operations[] = {OPERATION(merge_two_branches, 12, STAPLE), {0}};
