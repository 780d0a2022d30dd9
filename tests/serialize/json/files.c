/* JSON on disk. */
#define _POSIX_C_SOURCE 200809L
#include "tests/serialize/json/level.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct folder {
    char path[32];
    char file[64];
} folder;

static folder make_folder(void) {
    folder made = {.path = "/tmp/varve-json-XXXXXX"};
    CHECK(mkdtemp(made.path) != NULL);
    snprintf(made.file, sizeof made.file, "%s/level.json", made.path);
    return made;
}

/* Fails if anything but the one file was left there. */
static void remove_folder(const folder *made) {
    CHECK(remove(made->file) == 0 && rmdir(made->path) == 0);
}

static void check_file_holds(fixture *f, const char *path, uint64_t checksum) {
    varve_world *twin = fixture_twin(f);
    CHECK_OK(twin, varve_json_load_file(twin, path, &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    CHECK_EQ(varve_checksum(twin, 0), checksum);
    varve_world_destroy(twin);
}

JSON_TEST(json_files, the_sample_of_format_version_1_loads) {
    static const char sample[] = VARVE_TEST_FOLDER "/serialize/json/version-1.json";
    level_fill(f);
    check_file_holds(f, sample, varve_checksum(f->world, 0));

    varve_file_report report;
    CHECK_OK(f->world, varve_world_clear(f->world));
    CHECK_OK(f->world, varve_json_load_file(f->world, sample, &(varve_load_desc){.report = &report}));
    CHECK_EQ(report.entity_count, 5);
    CHECK_EQ(report.root_count, 2);
    CHECK_TEXT(level_value(f->world, "room", "Position"), "{x: 1.5, y: -0}");
    CHECK_TEXT(level_value(f->world, "chest", "game.Chest.gold"), "18446744073709551615");
    CHECK_TEXT(level_value(f->world, "b\xc3\xa4t \xff", "Health.points"), "-4");
    varve_file_report_release(&report);
}

JSON_TEST(json_files, a_write_that_fails_part_way_leaves_the_old_file_whole) {
    const folder place = make_folder();
    level_fill(f);
    const uint64_t saved = varve_checksum(f->world, 0);
    CHECK_OK(f->world,
             varve_json_save_file(f->world, place.file, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES}));

    spawn_numbered(f->world, f->health, 10000, NULL);
    varve_file_report report;
    CHECK_FAILS(f->world,
                varve_json_save_file(f->world, place.file,
                                     &(varve_save_desc){.limits.max_bytes = 100000, .report = &report}),
                VARVE_ERR_LIMIT, "max_bytes");
    CHECK_EQ(report.entity_count, 0);
    signal(SIGXFSZ, SIG_IGN);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, 100000}) == 0);
    CHECK_FAILS(f->world, varve_json_save_file(f->world, place.file, NULL), VARVE_ERR_IO, "level.json");

    check_file_holds(f, place.file, saved);
    remove_folder(&place);
}

JSON_TEST(json_files, a_message_names_the_file) {
    const folder place = make_folder();
    CHECK_FAILS(f->world, varve_json_load_file(f->world, place.file, NULL), VARVE_ERR_IO, "level.json");
    FILE *empty = fopen(place.file, "w");
    CHECK(empty && fclose(empty) == 0);
    varve_error error;
    CHECK(!varve_json_read_file(place.file, NULL, &error));
    CHECK_ERROR(&error, VARVE_ERR_FORMAT, "level.json': line 1, column 1: the text is empty");
    remove_folder(&place);
}

JSON_TEST(json_files, a_save_never_looks_complete_when_it_is_not) {
    const varve_component blob = varve_register(f->world, &(varve_component_desc){.name = "Blob", .size = 4});
    CHECK(varve_spawn(f->world, &(varve_value){blob, NULL}, 1));
    CHECK_FAILS(f->world, varve_json_save_memory(f->world, &(varve_bytes){0}, NULL), VARVE_ERR_ARGUMENT,
                "Blob");

    varve_bytes text = level_save(f->world, VARVE_SAVE_LOSSY);
    varve_content *content = varve_json_read_memory(text.data, text.size, NULL, NULL);
    CHECK_EQ(varve_content_inspect(content)->dropped_count, 1);
    CHECK_TEXT(varve_content_inspect(content)->dropped[0], "Blob");
    varve_content_destroy(content);
    varve_bytes_release(&text);
}

typedef struct gauge {
    const char *stage;
    uint64_t calls, done, total;
} gauge;

static void on_progress(const char *stage, uint64_t done, uint64_t total, void *user) {
    gauge *seen = user;
    if (strcmp(stage, seen->stage) == 0) {
        CHECK_LE(seen->done, done);
        *seen = (gauge){stage, seen->calls + 1, done, total};
    }
}

JSON_TEST(json_files, long_work_tells_of_its_progress) {
    spawn_numbered(f->world, f->health, 30000, NULL);
    gauge writing = {.stage = "writing"}, parsing = {.stage = "parsing"};
    varve_bytes text = {0};
    CHECK_OK(f->world, varve_json_save_memory(f->world, &text,
                                              &(varve_save_desc){.progress = {on_progress, &writing}}));
    CHECK_OK(f->world, varve_json_load_memory(f->world, text.data, text.size,
                                              &(varve_load_desc){.progress = {on_progress, &parsing}}));
    CHECK(writing.calls > 1 && writing.done == writing.total);
    CHECK(parsing.calls > 1 && parsing.done == parsing.total);
    varve_bytes_release(&text);
}

JSON_TEST(json_files, content_goes_from_a_json_file_to_a_binary_one_and_back_into_a_world) {
    const folder made = make_folder();
    varve_error error = {0};
    level_fill(f);
    varve_content *captured =
        varve_content_capture(f->world, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES});
    CHECK_EQ(varve_json_write_file(captured, made.file, NULL, &error), VARVE_OK);
    check_file_holds(f, made.file, varve_checksum(f->world, 0));
    CHECK(varve_content_read_file(made.file, NULL, &error) == NULL);
    CHECK_EQ(error.status, VARVE_ERR_FORMAT);

    varve_content *from_json = varve_json_read_file(made.file, NULL, &error);
    CHECK_EQ(varve_content_write_file(from_json, made.file, NULL, &error), VARVE_OK);
    varve_content *from_binary = varve_content_read_file(made.file, NULL, &error);
    varve_world *twin = fixture_twin(f);
    CHECK_OK(twin, varve_content_load(twin, from_binary, &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    CHECK_EQ(varve_checksum(twin, 0), varve_checksum(f->world, 0));

    varve_bytes bytes = {0};
    CHECK_EQ(varve_content_write_memory(from_binary, &bytes, NULL, &error), VARVE_OK);
    CHECK(varve_has_file_signature(bytes.data, 8));
    CHECK(!varve_has_file_signature("{\"varve\": 1}", 12));

    varve_bytes_release(&bytes);
    varve_world_destroy(twin);
    varve_content_destroy(from_binary);
    varve_content_destroy(from_json);
    varve_content_destroy(captured);
    remove_folder(&made);
}

static void destroy_content(const char *stage, uint64_t done, uint64_t total, void *user) {
    (void)stage, (void)done, (void)total;
    varve_content **content = user;
    varve_content_destroy(*content);
    *content = NULL;
}

JSON_TEST(json_files, content_destroyed_while_it_is_written_goes_when_the_call_returns) {
    level_fill(f);
    varve_bytes expected = level_save(f->world, 0), written = {0};
    varve_content *content = varve_content_capture(f->world, NULL);
    const varve_write_desc desc = {.progress = {destroy_content, &content}};
    CHECK_EQ(varve_json_write_memory(content, &written, &desc, NULL), VARVE_OK);
    CHECK(!content && written.size == expected.size &&
          memcmp(written.data, expected.data, written.size) == 0);
    varve_bytes_release(&expected);
    varve_bytes_release(&written);
}
