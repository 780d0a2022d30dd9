#include "tools/varve/recording.h"

#include "tools/varve/console.h"
#include "tools/varve/system.h"

#include <varve/checksum.h>
#include <varve/version.h>

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_frame_word(const char *word) {
    return strcmp(word, "first") == 0 || strcmp(word, "last") == 0 ||
           (*word && strspn(word, "0123456789") == strlen(word));
}

bool names_a_frame(const char *operand) {
    const char *sign = strrchr(operand, '@');
    return sign && sign > operand && is_frame_word(sign + 1) && !is_same_file(operand, operand);
}

static bool fail(replay *run, varve_status status, const char *cause) {
    run->error.status = status;
    snprintf(run->error.message, sizeof run->error.message, "%s", cause);
    return false;
}

/* Returns the operand's FRAME, or NULL. */
static const char *split(replay *run, const char *operand) {
    const char *sign = names_a_frame(operand) ? strrchr(operand, '@') : NULL;
    const size_t length = sign ? (size_t)(sign - operand) : strlen(operand);
    *run = (replay){.path = memcpy(allocate(length + 1, 1), operand, length)};
    return sign ? sign + 1 : NULL;
}

int replay_complain(const replay *run) {
    return document_complain(&(document){.path = run->path, .error = run->error});
}

int run_extract(const options *given) {
    const char **words = given->operands.words;
    if (!is_frame_word(words[1])) {
        return complain("a frame is a number, first or last, not '%s'", words[1]);
    }
    text operand = {0};
    text_print(&operand, "%s@%s%c", words[0], words[1], 0);
    options conversion = *given;
    conversion.operands = (word_list){(const char *[]){operand.letters, words[2]}, 2};
    const int status = run_convert(&conversion);
    text_release(&operand);
    return status;
}

#ifdef VARVE_COMMAND_REPLAYS

enum {
    HISTORY_FRAMES = 3600,
    HISTORY_BYTES = 512 << 20
};

static uint64_t number_at(const replay *run, size_t index) {
    return varve_recording_frame_at(run->recording, index).number;
}

static bool choose(replay *run, const char *word) {
    const size_t count = run->info.frame_count;
    run->chosen = count > 0 && (!word || strcmp(word, "first") != 0) ? count - 1 : 0;
    if (!word || *word > '9' || count == 0) {
        return true;
    }
    errno = 0;
    const uint64_t number = strtoull(word, NULL, 10);
    while (run->chosen > 0 && number_at(run, run->chosen) > number) {
        run->chosen--;
    }
    if (errno == 0 && number_at(run, run->chosen) == number) {
        return true;
    }
    char cause[128];
    snprintf(cause, sizeof cause, "there is no frame %.30s: its frames go from %" PRIu64 " to %" PRIu64, word,
             number_at(run, 0), number_at(run, count - 1));
    return fail(run, VARVE_ERR_MISSING, cause);
}

bool replay_open(replay *run, const char *operand, const options *given) {
    const char *word = split(run, operand);
    if (strcmp(run->path, "-") == 0) {
        return fail(run, VARVE_ERR_IO, "a recording cannot come from standard input");
    }
    const varve_recording_desc desc = {.max_bytes = given->max_bytes, .add_types = true};
    if (!(run->recording = varve_recording_open(run->path, &desc, &run->error))) {
        return false;
    }
    run->info = varve_recording_inspect(run->recording);
    if (run->info.problem) {
        remark("%s: %s; the frames before that can be read", run->path, run->info.problem);
    }
    return choose(run, word);
}

void replay_close(replay *run) {
    varve_world_destroy(run->world);
    varve_recording_close(run->recording);
    free(run->path);
}

static bool fail_as_the_world_did(replay *run) {
    run->error = *varve_last_error(run->world);
    return false;
}

static bool seek_in_new_world(replay *run, size_t index) {
    varve_world_destroy(run->world);
    if (!(run->world = varve_world_create(&(varve_world_desc){.max_slot = VARVE_MAX_SLOT}))) {
        return fail(run, VARVE_ERR_MEMORY, "out of memory");
    }
    return varve_recording_seek(run->world, run->recording, number_at(run, index), 0) == VARVE_OK ||
           fail_as_the_world_did(run);
}

bool replay_seek(replay *run, size_t index) {
    const varve_status status =
        run->world ? varve_recording_seek(run->world, run->recording, number_at(run, index), 0)
                   : VARVE_ERR_MISMATCH;
    return status == VARVE_ERR_MISMATCH ? seek_in_new_world(run, index)
                                        : status == VARVE_OK || fail_as_the_world_did(run);
}

bool replay_save(replay *run, text *bytes, const options *given) {
    if (!replay_seek(run, run->chosen)) {
        return false;
    }
    varve_file_report report = {0};
    varve_bytes saved = {0};
    const varve_save_desc desc = {
        .flags = VARVE_SAVE_HANDLES | VARVE_SAVE_LOSSY, .limits = options_limits(given), .report = &report};
    const bool is_saved = varve_save_memory(run->world, &saved, &desc) == VARVE_OK;
    if (is_saved) {
        text_add_bytes(bytes, saved.data, saved.size);
    }
    for (size_t i = 0; i < report.note_count; i++) {
        if (report.notes[i].kind == VARVE_NOTE_DROPPED) {
            remark("%s: %s has no fields, and is left out", run->path, report.notes[i].component);
        }
    }
    varve_file_report_release(&report);
    varve_bytes_release(&saved);
    return is_saved || fail_as_the_world_did(run);
}

static bool check_frame(replay *run, size_t index, varve_bytes *input) {
    const varve_recorded_frame frame = varve_recording_frame_at(run->recording, index);
    if (!replay_seek(run, index) ||
        varve_recording_input(run->recording, frame.number, input, &run->error) != VARVE_OK) {
        return false;
    }
    char cause[80];
    snprintf(cause, sizeof cause, "frame %" PRIu64 " does not have the checksum that it states",
             frame.number);
    return !share_checksums(run->info.release, VARVE_VERSION) ||
           varve_checksum(run->world, 0) == frame.checksum || fail(run, VARVE_ERR_FORMAT, cause);
}

bool replay_check(replay *run) {
    varve_bytes input = {0};
    size_t checked = 0;
    if (!share_checksums(run->info.release, VARVE_VERSION)) {
        remark("%s: another version of varve wrote it, so its checksums are not compared", run->path);
    }
    while (checked < run->info.frame_count && check_frame(run, checked, &input)) {
        progress_show("checking", ++checked, run->info.frame_count);
    }
    varve_bytes_release(&input);
    return checked == run->info.frame_count &&
           (!run->info.problem || fail(run, VARVE_ERR_FORMAT, "the recording is not complete"));
}

varve_history *replay_history(replay *run) {
    const size_t first = run->chosen >= HISTORY_FRAMES ? run->chosen - HISTORY_FRAMES + 1 : 0;
    varve_history *history = NULL;
    for (size_t index = first; index <= run->chosen; index++) {
        const uint64_t number = number_at(run, index);
        /* A history belongs to one world, so it begins again where a type changes. */
        if (!history || varve_recording_seek(run->world, run->recording, number, 0) != VARVE_OK) {
            varve_history_destroy(history);
            if (!seek_in_new_world(run, index)) {
                return NULL;
            }
            history = varve_history_create(
                run->world, &(varve_history_desc){.max_bytes = HISTORY_BYTES, .checksums = true});
        }
        if (!history || varve_history_record(history, number) != VARVE_OK) {
            fail_as_the_world_did(run);
            varve_history_destroy(history);
            return NULL;
        }
        progress_show("replaying", index - first + 1, run->chosen - first + 1);
    }
    const varve_history_stats held = varve_history_measure(history);
    if (held.frame_count < run->info.frame_count) {
        remark("the timeline has frames %" PRIu64 " to %" PRIu64 "; %s@FRAME ends it at another", held.oldest,
               held.newest, run->path);
    }
    return history;
}

#else

static const char absent[] =
    "this varve was built without varve::net, which needs zstd, and reads no recordings";

bool replay_open(replay *run, const char *operand, const options *given) {
    (void)given;
    split(run, operand);
    return fail(run, VARVE_ERR_IO, absent);
}

void replay_close(replay *run) {
    free(run->path);
}

bool replay_save(replay *run, text *bytes, const options *given) {
    (void)bytes, (void)given;
    return fail(run, VARVE_ERR_IO, absent);
}

bool replay_check(replay *run) {
    return fail(run, VARVE_ERR_IO, absent);
}

varve_history *replay_history(replay *run) {
    fail(run, VARVE_ERR_IO, absent);
    return NULL;
}

int describe_recording(const options *given) {
    (void)given;
    return complain("%s", absent);
}

int run_desync(const options *given) {
    return describe_recording(given);
}

#endif
