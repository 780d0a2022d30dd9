/* varve validate and varve checksum. Both load each file into a world of the file's own types, and go on to
 * the next file after a bad one. */
#include "tools/varve/console.h"
#include "tools/varve/recording.h"

#include <varve/checksum.h>

#include <inttypes.h>

/* Adds a loaded file's lines, or the members of its JSON object. */
typedef void reporter(text *out, const document *file, varve_world *world, const options *given);

static void report_validity(text *out, const document *file, varve_world *world, const options *given) {
    (void)world;
    const varve_content_view *view = file->view;
    if (given->json) {
        text_print(out, ", \"entities\": %zu, \"complete\": %s", view->entity_count,
                   view->dropped_count ? "false" : "true");
        return;
    }
    text_escape(out, file->path);
    text_add(out, ": valid, ");
    text_count(out, view->entity_count, "entity", "entities");
    for (size_t i = 0; i < view->dropped_count; i++) {
        text_add(out, i ? ", " : "; the save left out ");
        text_escape(out, view->dropped[i]);
    }
    text_add(out, "\n");
}

static void report_checksum(text *out, const document *file, varve_world *world, const options *given) {
    const varve_content_view *view = file->view;
    const uint64_t checksum = varve_checksum(world, given->present ? VARVE_CHECKSUM_PRESENT : 0);
    if (!view->has_handles || view->dropped_count) {
        remark("%s %s, so its checksum may not be that of the world that was saved", file->path,
               view->has_handles ? "is incomplete" : "stores no handles");
    }
    if (given->json) {
        text_print(out, ", \"checksum\": \"%016" PRIx64 "\", \"exact\": %s%s", checksum,
                   view->has_handles && !view->dropped_count ? "true" : "false",
                   given->components ? ", \"components\": {" : "");
    } else {
        text_print(out, "%016" PRIx64 "  ", checksum);
        text_escape(out, file->path);
        text_add(out, "\n");
    }
    for (size_t i = 0; given->components && i < view->type_count; i++) {
        const char *name = view->types[i]->name;
        const uint64_t part = varve_component_checksum(world, varve_lookup(world, name));
        if (given->json) {
            text_add(out, i ? ", " : "");
            text_json(out, name);
            text_print(out, ": \"%016" PRIx64 "\"", part);
        } else {
            text_print(out, "  %016" PRIx64 "  ", part);
            text_escape(out, name);
            text_add(out, "\n");
        }
    }
    text_add(out, given->json && given->components ? "}" : "");
}

/* Adds a line, or the members of a JSON object, for a sound recording. Otherwise it sets the file's error. */
static bool validate_recording(text *out, document *file, const char *path, const options *given) {
    replay run;
    const bool is_valid = replay_open(&run, path, given) && replay_check(&run);
    if (!is_valid) {
        file->error = run.error;
    } else if (given->json) {
        text_print(out, ", \"frames\": %zu", run.info.frame_count);
    } else {
        text_escape(out, path);
        text_add(out, ": valid, ");
        text_count(out, run.info.frame_count, "frame\n", "frames\n");
    }
    replay_close(&run);
    return is_valid;
}

/* `if_invalid` is the exit status for a file that could be read, but not loaded. */
static int report_each(const options *given, reporter *report, int if_invalid) {
    int worst = EXIT_YES;
    text out = {0};
    for (size_t i = 0; i < given->operands.count; i++) {
        document file;
        varve_world *world =
            document_read(&file, given->operands.words[i], given) ? document_load(&file, given) : NULL;
        if (given->json) {
            text_add(&out, i ? ",\n  {\"file\": " : "[\n  {\"file\": ");
            text_json(&out, file.path);
        }
        const bool is_valid = world || (file.is_recording && report == report_validity &&
                                        validate_recording(&out, &file, given->operands.words[i], given));
        if (given->json) {
            text_print(&out, ", \"valid\": %s", is_valid ? "true" : "false");
        }
        if (world) {
            report(&out, &file, world, given);
        } else if (!is_valid) {
            const bool unread = file.error.status == VARVE_ERR_IO || file.error.status == VARVE_ERR_MEMORY;
            worst = unread || worst == EXIT_TROUBLE ? EXIT_TROUBLE : if_invalid;
            document_complain(&file);
        }
        if (given->json && !is_valid) {
            text_print(&out, ", \"status\": \"%s\", \"error\": ", varve_status_name(file.error.status));
            text_json(&out, file.error.message);
        }
        if (given->json) { /* in one piece at the end, so that no message lands inside it on a terminal */
            text_add(&out, "}");
        } else {
            console_write(&out);
        }
        varve_world_destroy(world);
        document_close(&file);
    }
    text_add(&out, given->json ? "\n]\n" : "");
    console_write(&out);
    text_release(&out);
    return worst;
}

int run_validate(const options *given) {
    return report_each(given, report_validity, EXIT_NO);
}

int run_checksum(const options *given) {
    return report_each(given, report_checksum, EXIT_TROUBLE);
}
