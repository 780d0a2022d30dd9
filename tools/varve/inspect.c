/* varve inspect: loads a file into a world, or a recording into a world and its history, and serves that as a
 * game would. */
#include "tools/varve/console.h"
#include "tools/varve/recording.h"
#include "tools/varve/system.h"

#ifdef VARVE_COMMAND_INSPECTS

#include <varve/inspector.h>

#include <signal.h>

enum {
    POLL_INTERVAL = 2 /* milliseconds */
};

static volatile sig_atomic_t is_interrupted;

static void interrupt(int number) {
    (void)number;
    is_interrupted = 1;
}

static void announce(const char *url, const options *given) {
    text out = {0};
    text_print(&out, given->json ? "{\"url\": \"%s\"}\n" : "%s\n", url);
    console_write(&out);
    text_release(&out);
    fflush(stdout);
    remark("open that address in a browser on this machine; Ctrl+C stops serving it");
}

static int serve(varve_world *world, const varve_inspector_desc *desc, const options *given) {
    varve_inspector *inspector = varve_inspector_create(world, desc);
    if (!inspector) {
        return complain("%s", varve_last_error(world)->message);
    }
    signal(SIGINT, interrupt);
    signal(SIGTERM, interrupt);
    announce(varve_inspector_url(inspector), given);
    const int64_t end = given->timeout ? milliseconds() + (int64_t)given->timeout * 1000 : INT64_MAX;
    while (!is_interrupted && milliseconds() < end) {
        varve_inspector_poll(inspector);
        sleep_for(POLL_INTERVAL);
    }
    varve_inspector_destroy(inspector);
    return EXIT_YES;
}

static int inspect_recording(const options *given) {
    replay run;
    varve_history *history = replay_open(&run, given->operands.words[0], given) ? replay_history(&run) : NULL;
    const varve_inspector_desc desc = {
        .title = base_name(run.path), .port = (uint16_t)given->port, .history = history};
    const int status = history ? serve(run.world, &desc, given) : replay_complain(&run);
    varve_history_destroy(history);
    replay_close(&run);
    return status;
}

int run_inspect(const options *given) {
    const char *operand = given->operands.words[0];
    if (names_a_frame(operand)) {
        return inspect_recording(given);
    }
    document file;
    varve_world *world = document_read(&file, operand, given) ? document_load(&file, given) : NULL;
    for (size_t i = 0; world && i < file.view->dropped_count; i++) {
        remark("%s is incomplete: the save left out %s", file.path, file.view->dropped[i]);
    }
    document_close(&file);
    if (file.is_recording) {
        return inspect_recording(given);
    }
    const varve_inspector_desc desc = {.title = base_name(file.path), .port = (uint16_t)given->port};
    const int status = world ? serve(world, &desc, given) : document_complain(&file);
    varve_world_destroy(world);
    return status;
}

#else

int run_inspect(const options *given) {
    (void)given;
    return complain("this varve was built without varve::inspector, which needs libmicrohttpd; "
                    "\"varve view\" writes a page that needs no server");
}

#endif
