/* varve merge: reads the three files, and writes the result and the conflicts. All is read before anything is
 * written, so the output may be one of the inputs, as it is for git. */
#include "tools/varve/console.h"
#include "tools/varve/convert.h"
#include "tools/varve/merge/markers.h"
#include "tools/varve/merge/merger.h"
#include "tools/varve/system.h"

#include <varve/json.h>

#include <string.h>

typedef struct job {
    const options *given;
    merger m;
    const char *json[SIDE_COUNT]; /* as the library writes each version; NULL for an empty base */
} job;

/* ---- Files ---- */

/* NULL after complaining. */
static const char *json_of(job *work, const varve_content *content) {
    varve_bytes bytes = {0};
    varve_error error;
    if (varve_json_write_memory(content, &bytes, &(varve_write_desc){.limits = options_limits(work->given)},
                                &error)) {
        complain("%s", error.message);
        return NULL;
    }
    const char *json = pool_copy(&work->m.memory, bytes.data, bytes.size);
    varve_bytes_release(&bytes);
    return json;
}

/* git's temporary files have names that tell nothing, so a message also says which side it is about. */
static const char *name_version(job *work, side which) {
    text name = {0};
    text_print(&name, "%s (%s)", work->given->label ? work->given->label : work->m.versions[which].file.path,
               side_name(which));
    return pool_keep(&work->m.memory, &name);
}

static bool read_version(job *work, side which) {
    document *file = &work->m.versions[which].file;
    const bool is_read = document_read(file, work->given->operands.words[which], work->given);
    file->path = name_version(work, which);
    if (!is_read && (which != BASE || !file->is_empty)) {
        document_complain(file);
        return false;
    }
    if (!is_read) {
        return true;
    }
    document_index(file);
    work->json[which] = json_of(work, file->content);
    return work->json[which] != NULL;
}

/* The merged level, for the caller to destroy, or NULL after complaining. */
static varve_content *resolve(job *work, side winner) {
    text json = {0};
    varve_error error;
    merge_for(&work->m, winner, &json);
    const varve_json_read_desc desc = {.limits = options_limits(work->given)};
    varve_content *content = varve_json_read_memory(json.letters, json.length, &desc, &error);
    text_release(&json);
    if (!content) {
        complain("the merged level is not valid, and nothing was written: %s", error.message);
    }
    return content;
}

/* ---- The three outcomes. Each returns the exit status. ---- */

static int write_with_markers(job *work, const varve_content *ours) {
    varve_content *theirs = resolve(work, THEIRS);
    const char *one = theirs ? json_of(work, ours) : NULL, *other = one ? json_of(work, theirs) : NULL;
    varve_content_destroy(theirs);
    if (!other) {
        return EXIT_TROUBLE;
    }
    text out = {0};
    add_with_markers(&out, one, other);
    const char *path = work->given->output;
    bool is_input = false;
    for (side which = BASE; which < SIDE_COUNT; which++) {
        is_input |= strcmp(path, "-") != 0 && is_same_file(work->given->operands.words[which], path);
    }
    const int status = is_input ? console_replace(&out, path) : console_deliver(&out, path);
    text_release(&out);
    return status == EXIT_YES ? EXIT_NO : status;
}

static int merge_levels(job *work) {
    const options *given = work->given;
    index_versions(&work->m, work->json);
    varve_content *content = resolve(work, given->theirs ? THEIRS : OURS);
    if (!content) {
        return EXIT_TROUBLE;
    }
    const int status = work->m.conflict_count == 0 || given->ours || given->theirs
                           ? convert_content(content, true, given->output, given)
                           : write_with_markers(work, content);
    varve_content_destroy(content);
    return status;
}

static bool is_same(const job *work, side left, side right) {
    return work->json[left] && strcmp(work->json[left], work->json[right]) == 0;
}

/* Without ids nothing says which entity is which, so only a side that is unchanged can be merged. */
static int merge_without_ids(const job *work, const document *culprit) {
    if (!is_same(work, OURS, THEIRS) && !is_same(work, BASE, OURS) && !is_same(work, BASE, THEIRS)) {
        return complain("%s: both sides have changed, and it is not a level in which every entity has a "
                        "persistent id; have the game save it with VARVE_SAVE_LEVEL before you branch",
                        culprit->path);
    }
    const document *file = &work->m.versions[is_same(work, BASE, OURS) ? THEIRS : OURS].file;
    return convert_content(file->content, file->is_json, work->given->output, work->given);
}

/* ---- The command ---- */

static void report(const job *work) {
    const options *given = work->given;
    const merger *m = &work->m;
    const char *winner = given->ours ? "ours" : given->theirs ? "theirs" : NULL;
    text out = {0};
    if (given->json) {
        text_add(&out, "{\"output\": ");
        text_json(&out, given->output);
        text_add(&out, ", \"resolved_for\": ");
        text_json(&out, winner);
        text_print(&out, ", \"count\": %zu, \"conflicts\": [", m->conflict_count);
        text_add_bytes(&out, m->conflicts.letters, m->conflicts.length);
        text_add(&out, "\n]}\n");
        console_write(&out);
    } else if (m->conflict_count > 0 && !(winner && given->quiet)) {
        const char *output = strcmp(given->output, "-") == 0 ? "standard output" : given->output;
        const char *name = given->label ? given->label : output;
        progress_clear();
        fwrite(m->conflicts.letters, 1, m->conflicts.length, stderr);
        text_count(&out, m->conflict_count, "conflict", "conflicts");
        remark("%s: %.*s%s%s", name, (int)out.length, out.letters,
               winner ? ", resolved for "
                      : "; keep one side of each marker, or merge with --ours or --theirs",
               winner ? winner : "");
    }
    text_release(&out);
}

static int merge_files(job *work) {
    const document *without_ids = NULL;
    for (side which = BASE; which < SIDE_COUNT; which++) {
        if (!read_version(work, which)) {
            return EXIT_TROUBLE;
        }
        const document *file = &work->m.versions[which].file;
        without_ids = file->view && !file->view->is_level ? file : without_ids;
    }
    const int status = without_ids ? merge_without_ids(work, without_ids) : merge_levels(work);
    if (status != EXIT_TROUBLE) {
        report(work);
    }
    return status;
}

int run_merge(const options *given) {
    if (!given->output) {
        return complain("name the file to write: -o OUTPUT, or -o - for standard output");
    }
    if (given->ours && given->theirs) {
        return complain("give only one of --ours and --theirs");
    }
    if (given->json && strcmp(given->output, "-") == 0) {
        return complain("--json and -o - would both print to standard output");
    }
    job work = {.given = given, .m.reports_json = given->json};
    const int status = merge_files(&work);
    for (side which = BASE; which < SIDE_COUNT; which++) {
        document_close(&work.m.versions[which].file);
    }
    text_release(&work.m.place);
    text_release(&work.m.conflicts);
    pool_release(&work.m.memory);
    return status;
}
