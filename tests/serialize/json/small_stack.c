/* The deepest JSON that is allowed fits Emscripten's stack of 64 KiB. tests/plain/small_stack.c has the rest.
 */
#include "tests/support/fixture.h"
#include "tests/support/stack_use.h"

#include <varve/json.h>

#include <stdio.h>

enum {
    GENERATIONS = (VARVE_JSON_MAX_NESTING - 3) / 2,
    ALLOWED_BYTES = 60 << 10
};

static char text[32 * GENERATIONS];
static varve_error error;

static void read_text(void) {
    varve_content_destroy(varve_json_read_memory(text, strlen(text), NULL, &error));
}

static void nest(const char *youngest) {
    char *end = text + sprintf(text, "{\"varve\": 1, \"entities\": [");
    for (int i = 0; i < GENERATIONS; i++) {
        end += sprintf(end, "{\"children\": [");
    }
    end += sprintf(end, "%s", youngest);
    for (int i = 0; i <= GENERATIONS; i++) {
        end += sprintf(end, "]}");
    }
}

Test(json_stack, the_deepest_nesting_is_read_or_refused_on_a_small_stack) {
    nest("{}");
    CHECK_LE(stack_use_of(read_text), ALLOWED_BYTES);
    CHECK_EQ(error.status, VARVE_OK);
    nest("{\"Unknown\": 1}");
    CHECK_LE(stack_use_of(read_text), ALLOWED_BYTES);
    CHECK_ERROR(&error, VARVE_ERR_FORMAT, "children[0]");
}
