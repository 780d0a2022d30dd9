/* Payloads and their stores. */
#define _POSIX_C_SOURCE 200809L

#include "tests/support/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct flaky {
    int failures, loads, unloads;
} flaky;

static bool load(uint64_t blob, varve_blob *loaded, varve_error *why, void *user) {
    flaky *store = user;
    if (store->failures-- > 0) {
        snprintf(why->message, sizeof why->message, "the disc is out");
        return false;
    }
    store->loads++;
    *loaded = (varve_blob){blob ? "other" : "hello", 5};
    return true;
}

static void unload(uint64_t blob, varve_blob loaded, void *user) {
    CHECK_TEXT(loaded.bytes, blob ? "other" : "hello");
    ((flaky *)user)->unloads++;
}

static varve_status read_at(fixture *f, uint64_t blob, uint64_t offset, uint64_t length) {
    const void *bytes = "";
    const varve_status status = varve_payloads_read(f->world, (varve_locator){blob, offset, length}, &bytes);
    CHECK_EQ(bytes != NULL, status == VARVE_OK);
    return status;
}

WORLD_TEST(payloads, a_blob_loads_on_first_read_and_a_failed_load_can_be_tried_again) {
    flaky store = {.failures = 1};
    CHECK_OK(f->world, varve_payloads_open(f->world, &(varve_payload_store){2, load, unload, &store}));
    CHECK_FAILS(f->world, read_at(f, 0, 0, 1), VARVE_ERR_IO, "blob 0 failed to load: the disc is out");
    const void *bytes;
    CHECK_OK(f->world, varve_payloads_read(f->world, (varve_locator){0, 3, 2}, &bytes));
    CHECK_TEXT(bytes, "lo");
    CHECK_OK(f->world, varve_world_clear(f->world));
    CHECK_OK(f->world, read_at(f, 0, 0, 5));
    CHECK_EQ(store.loads, 1);
    varve_world_destroy(f->world);
    f->world = NULL;
    CHECK_EQ(store.unloads, 1);
}

WORLD_TEST(payloads, release_is_permanent) {
    flaky store = {0};
    CHECK_OK(f->world, varve_payloads_open(f->world, &(varve_payload_store){2, load, unload, &store}));
    CHECK_OK(f->world, read_at(f, 0, 0, 1));
    for (uint64_t i = 0; i < 4; i++) {
        CHECK_OK(f->world, varve_payloads_release(f->world, i % 2));
        CHECK_FAILS(f->world, read_at(f, i % 2, 0, 1), VARVE_ERR_STALE, "was released");
    }
    CHECK_OK(f->world, varve_payloads_close(f->world));
    CHECK(store.loads == 1 && store.unloads == 1);
}

WORLD_TEST(payloads, a_bad_locator_or_store_is_refused) {
    const varve_blob blobs[] = {{"hello", 5}, {NULL, 0}, {NULL, 1}};
    CHECK_FAILS(f->world, read_at(f, 0, 0, 0), VARVE_ERR_MISSING, "no payload store");
    CHECK_FAILS(f->world, varve_payloads_open_memory(f->world, blobs, 3), VARVE_ERR_ARGUMENT, "blob 2");
    CHECK_FAILS(f->world, varve_payloads_open_files(f->world, NULL, 1), VARVE_ERR_ARGUMENT, "blob 0");
    CHECK_FAILS(f->world, varve_payloads_open(f->world, NULL), VARVE_ERR_ARGUMENT, "load");
    CHECK_FAILS(f->world, varve_payloads_open(f->world, &(varve_payload_store){SIZE_MAX, load, NULL, NULL}),
                VARVE_ERR_LIMIT, "blobs");
    for (size_t nth = 1; nth <= 2; nth++) {
        counter_fail_at(&f->memory, nth);
        CHECK_FAILS(f->world, varve_payloads_open_memory(f->world, blobs, 2), VARVE_ERR_MEMORY, "payload");
    }
    CHECK_OK(f->world, varve_payloads_open_memory(f->world, blobs, 2));
    CHECK_FAILS(f->world, varve_payloads_open_memory(f->world, blobs, 2), VARVE_ERR_EXISTS, "already");

    CHECK_OK(f->world, read_at(f, 0, 5, 0));
    CHECK_OK(f->world, read_at(f, 1, 0, 0));
    CHECK_FAILS(f->world, read_at(f, 0, 1, 5), VARVE_ERR_LIMIT, "out of range");
    CHECK_FAILS(f->world, read_at(f, 0, 6, 0), VARVE_ERR_LIMIT, "out of range");
    CHECK_FAILS(f->world, read_at(f, 0, 2, UINT64_MAX), VARVE_ERR_LIMIT, "out of range");
    CHECK_FAILS(f->world, read_at(f, 0, UINT64_MAX, 2), VARVE_ERR_LIMIT, "out of range");
    CHECK_FAILS(f->world, read_at(f, 2, 0, 0), VARVE_ERR_MISSING, "no blob 2");
    CHECK_FAILS(f->world, varve_payloads_release(f->world, 2), VARVE_ERR_MISSING, "no blob 2");
}

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "wb");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

WORLD_TEST(payloads, files_load_whole_and_one_that_cannot_is_named) {
    char folder[] = "/tmp/varve-payloads-XXXXXX", mesh[64], empty[64];
    CHECK(mkdtemp(folder));
    snprintf(mesh, sizeof mesh, "%s/mesh", folder);
    snprintf(empty, sizeof empty, "%s/empty", folder);
    CHECK_OK(f->world, varve_payloads_open_files(f->world, (const char *[]){mesh, empty, folder}, 3));
    CHECK_FAILS(f->world, read_at(f, 0, 0, 1), VARVE_ERR_IO, mesh);
    CHECK_FAILS(f->world, read_at(f, 2, 0, 0), VARVE_ERR_IO, "directory");

    write_file(mesh, "vertices");
    write_file(empty, "");
    counter_fail_at(&f->memory, 1);
    CHECK_FAILS(f->world, read_at(f, 0, 0, 1), VARVE_ERR_IO, "out of memory");
    const void *bytes;
    CHECK_OK(f->world, varve_payloads_read(f->world, (varve_locator){0, 0, 8}, &bytes));
    CHECK_OK(f->world, read_at(f, 1, 0, 0));
    CHECK(remove(mesh) == 0 && remove(empty) == 0 && rmdir(folder) == 0);
    CHECK(memcmp(bytes, "vertices", 8) == 0);
    CHECK_FAILS(f->world, read_at(f, 0, 0, 9), VARVE_ERR_LIMIT, "which has 8");
}
