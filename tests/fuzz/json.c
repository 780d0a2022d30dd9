/* Fuzzes the reader of JSON, with a game's types and without. */
#include "tests/fuzz/exercise.h"
#include "tests/serialize/content/village.h"

#include <string.h>
#include <varve/json.h>

/* As a binary file, unless it has omitted fields, which only JSON can hold. A level stays JSON too, since its
 * text does not give its entities' numbers. */
static varve_bytes as_bytes(const varve_content *content) {
    varve_bytes bytes = {0};
    const varve_status status = varve_content_inspect(content)->is_level
                                    ? VARVE_ERR_MISSING
                                    : varve_content_write_memory(content, &bytes, &any_expansion, NULL);
    REQUIRE(status == VARVE_OK ||
            (status == VARVE_ERR_MISSING &&
             varve_json_write_memory(content, &bytes, &any_expansion, NULL) == VARVE_OK));
    return bytes;
}

/* Content that is written as JSON reads back, with no game, as the same content. */
static void write_and_reread(const varve_content *content) {
    varve_bytes text = {0};
    varve_error error;
    if (varve_json_write_memory(content, &text, NULL, &error) != VARVE_OK) {
        /* Without the input's comments and spaces, the text may be too small for what it claims. */
        REQUIRE(strstr(error.message, "max_expansion"));
        return;
    }
    varve_content *again = varve_json_read_memory(text.data, text.size, NULL, &error);
    REQUIRE(again);
    varve_bytes first = as_bytes(content), second = as_bytes(again);
    REQUIRE(first.size == second.size && memcmp(first.data, second.data, first.size) == 0);
    varve_bytes_release(&first);
    varve_bytes_release(&second);
    varve_content_destroy(again);
    varve_bytes_release(&text);
}

/* Only a load of the text itself narrows the types of values that omit fields. */
static void load_as_unknown(const uint8_t *data, size_t size) {
    varve_world *bare = varve_world_create(&(varve_world_desc){.chunk_size = 512, .max_slot = 1 << 16});
    REQUIRE(bare);
    REQUIRE(varve_json_load_memory(bare, data, size, NULL) == VARVE_OK || varve_entity_count(bare) == 0);
    REQUIRE(varve_world_validate(bare) == VARVE_OK);
    varve_world_destroy(bare);
}

static void check_refusal(const varve_error *error) {
    REQUIRE(error->status == VARVE_ERR_FORMAT || error->status == VARVE_ERR_LIMIT);
    REQUIRE(strstr(error->message, "line ") || strstr(error->message, "max_expansion") ||
            strstr(error->message, "binary"));
    for (const char *letter = error->message; *letter; letter++) {
        REQUIRE((unsigned char)*letter >= ' ');
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static varve_world *game;
    if (!game) {
        game = varve_world_create(NULL);
        REQUIRE(game && village_register(game, &(village){0}));
    }
    varve_error error;
    const varve_json_read_desc desc = {.types = size % 4 ? game : NULL};
    varve_content *content = varve_json_read_memory(size ? data : (const uint8_t *)"", size, &desc, &error);
    if (content) {
        write_and_reread(content);
        exercise_content(content);
        load_as_unknown(data, size);
        varve_content_destroy(content);
    } else {
        check_refusal(&error);
    }
    return 0;
}
