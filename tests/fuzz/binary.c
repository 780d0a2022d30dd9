/* Fuzzes the reader of `.varve` files. An input is the body of a file, and gets a good header of each version
 * and good hashes, so that mutations reach the parser. It is also read as a whole file, which tries the
 * envelope. */
#include "tests/fuzz/exercise.h"
#include "tests/serialize/binary/forgery.h"

#include <stdlib.h>
#include <string.h>

static void read_file(const uint8_t *file, size_t size) {
    varve_error error;
    varve_content *content = varve_content_read_memory(file, size, NULL, &error);
    if (!content) {
        REQUIRE((error.status == VARVE_ERR_FORMAT || error.status == VARVE_ERR_LIMIT) &&
                (strstr(error.message, "byte") || strstr(error.message, "not a varve file")));
        return;
    }
    /* Content has one spelling, so any file that is accepted is written back as it was. */
    varve_bytes again = {0};
    REQUIRE(varve_content_write_memory(content, &again, &any_expansion, NULL) == VARVE_OK);
    REQUIRE(again.size == size && memcmp(again.data, file, size) == 0);
    varve_bytes_release(&again);
    exercise_content(content);
    varve_content_destroy(content);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (uint32_t version = 1; version <= VARVE_NEWEST_FORMAT_VERSION; version++) {
        size_t file_size;
        uint8_t *file = forge_file(version, data, size, &file_size);
        read_file(file, file_size);
        free(file);
    }
    read_file(data, size);
    return 0;
}
