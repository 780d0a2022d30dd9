/* A program that knows varve::json only as an installed package. It fails unless a level loads and saves. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <varve/json.h>
#include <varve/varve.h>

int main(void) {
    static const char level[] = "{\"varve\": 1, \"entities\": [{\"name\": \"door\"}]}";
    varve_world *world = varve_world_create(NULL);
    varve_bytes text = {0};
    const bool works = varve_json_load_memory(world, level, strlen(level), NULL) == VARVE_OK &&
                       varve_find(world, "door") && varve_json_save_memory(world, &text, NULL) == VARVE_OK &&
                       strstr(text.data, "\"name\": \"door\"");
    if (!works) {
        fprintf(stderr, "json_host: the door was lost: %s\n", varve_last_error(world)->message);
    }
    varve_bytes_release(&text);
    varve_world_destroy(world);
    return works ? EXIT_SUCCESS : EXIT_FAILURE;
}
