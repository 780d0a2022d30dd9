/* A reader stops where the header says that the file ends. */
#define _GNU_SOURCE

#include "serialize/binary/format.h"
#include "tests/serialize/content/saving.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static varve_bytes save_places(size_t count) {
    varve_world *world = varve_world_create(NULL);
    const village v = build_village(world);
    CHECK_OK(world, varve_spawn_many(world, (varve_column[]){{v.place, &(Place){1, 2}, 0}}, 1, count, NULL));
    const varve_bytes bytes = save_bytes(world, 0);
    close_world(world);
    return bytes;
}

/* Refuses any block above 8 MiB, so that reading too far shows as VARVE_ERR_MEMORY. */
static void *allocate_little(size_t size, size_t align, void *user) {
    (void)user;
    return size > 8 << 20 ? NULL : aligned_alloc(align, (size + align - 1) / align * align);
}

static void release_little(void *block, size_t size, size_t align, void *user) {
    (void)size, (void)align, (void)user;
    free(block);
}

static varve_error read_descriptor(int descriptor) {
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
    varve_error error = {0};
    varve_content_destroy(varve_content_read_file(
        path, &(varve_read_desc){.allocator = {allocate_little, release_little, NULL}}, &error));
    return error;
}

/* Reads a pipe that has the bytes, and then up to `extra` zeros. */
static varve_error read_pipe(const void *data, size_t size, uint64_t extra) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    const pid_t child = fork();
    if (child == 0) {
        static const char zeros[4096];
        close(ends[0]);
        signal(SIGPIPE, SIG_IGN);
        for (ssize_t written = write(ends[1], data, size); written > 0 && extra > 0;
             extra -= (uint64_t)written) {
            written = write(ends[1], zeros, VARVE_MIN(extra, sizeof zeros));
        }
        _exit(0);
    }
    close(ends[1]);
    const varve_error error = read_descriptor(ends[0]);
    close(ends[0]);
    CHECK(waitpid(child, NULL, 0) == child);
    return error;
}

Test(trailing, gigabytes_after_the_end_are_refused_unread) {
    for (size_t count = 1; count <= 100000; count *= 300) {
        varve_bytes bytes = save_places(count);
        FILE *file = tmpfile();
        CHECK(file && write(fileno(file), bytes.data, bytes.size) == (ssize_t)bytes.size);
        CHECK_EQ(read_descriptor(fileno(file)).status, VARVE_OK);
        CHECK(ftruncate(fileno(file), (off_t)bytes.size + (INT64_C(3) << 30)) == 0);
        varve_error error = read_descriptor(fileno(file));
        CHECK_ERROR(&error, VARVE_ERR_FORMAT, "but has 3221225472 more");
        fclose(file);

        char expected[64];
        snprintf(expected, sizeof expected, "should end at byte %zu, but has", bytes.size);
        CHECK_EQ(read_pipe(bytes.data, bytes.size, 0).status, VARVE_OK);
        error = read_pipe(bytes.data, bytes.size, 1);
        CHECK_ERROR(&error, VARVE_ERR_FORMAT, expected);
        error = read_pipe(bytes.data, bytes.size, UINT64_C(3) << 30);
        CHECK_ERROR(&error, VARVE_ERR_FORMAT, expected);
        error = read_pipe(bytes.data, bytes.size - 1, 0);
        CHECK_ERROR(&error, VARVE_ERR_FORMAT, "truncated");
        varve_bytes_release(&bytes);
    }
}

Test(trailing, a_pipes_header_is_checked_against_the_limit_but_not_trusted_for_memory) {
    uint8_t header[VARVE_HEADER_SIZE];
    varve_write_header(header, 1, 1 << 30);
    varve_error error = read_pipe(header, sizeof header, 10000);
    CHECK_ERROR(&error, VARVE_ERR_FORMAT, "truncated at byte 10032");
    varve_write_header(header, 1, UINT64_MAX);
    error = read_pipe(header, sizeof header, UINT64_C(3) << 30);
    CHECK_ERROR(&error, VARVE_ERR_LIMIT, "max_bytes");
}

Test(trailing, peeking_gives_the_size_only_from_an_intact_header) {
    varve_bytes bytes = save_places(20000);
    CHECK_EQ(varve_peek_file_size(bytes.data, 32), bytes.size);
    CHECK_EQ(varve_peek_file_size(bytes.data, 31), 0);
    CHECK_EQ(varve_peek_file_size(NULL, 32), 0);
    for (size_t at = 0; at < 32; at++) {
        ((uint8_t *)bytes.data)[at] ^= 1;
        CHECK_EQ(varve_peek_file_size(bytes.data, bytes.size), 0);
        ((uint8_t *)bytes.data)[at] ^= 1;
    }
    varve_bytes_release(&bytes);
}
