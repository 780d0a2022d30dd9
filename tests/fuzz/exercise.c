#include "tests/fuzz/exercise.h"

#include "tests/serialize/content/village.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "does not hold: %s\n", what);
        abort();
    }
}

static varve_world *create_world(void) {
    varve_world *world = varve_world_create(&(varve_world_desc){.chunk_size = 512, .max_slot = 1 << 16});
    REQUIRE(world);
    return world;
}

/* A failure must have a message, and leave the world as it was. */
static bool load(varve_world *world, const varve_content *content, uint32_t flags, varve_entity parent) {
    const uint64_t before = varve_checksum(world, 0);
    varve_file_report report;
    const varve_status status = varve_content_load(
        world, content, &(varve_load_desc){.flags = flags, .parent = parent, .report = &report});
    varve_file_report_release(&report);
    REQUIRE(status == VARVE_OK ||
            (varve_checksum(world, 0) == before && varve_last_error(world)->status == status));
    return status == VARVE_OK;
}

/* Whatever has been loaded comes back exactly, unless the save refuses it for its expansion. */
static void save_and_reload(varve_world *world) {
    varve_bytes first = {0}, second = {0};
    const varve_save_desc desc = {.flags = VARVE_SAVE_HANDLES};
    const uint64_t checksum = varve_checksum(world, 0);
    REQUIRE(varve_world_validate(world) == VARVE_OK);
    if (varve_save_memory(world, &first, &desc) != VARVE_OK) {
        REQUIRE(strstr(varve_last_error(world)->message, "max_expansion"));
        return;
    }
    REQUIRE(varve_load_memory(world, first.data, first.size,
                              &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}) == VARVE_OK);
    REQUIRE(varve_checksum(world, 0) == checksum && varve_save_memory(world, &second, &desc) == VARVE_OK);
    REQUIRE(first.size == second.size && memcmp(first.data, second.data, first.size) == 0);
    varve_bytes_release(&first);
    varve_bytes_release(&second);
}

/* Gives each of the content's types the other storage. Adopting and loading then convert every value. */
static void change_storage(const varve_content *content) {
    const varve_content_view *view = varve_content_inspect(content);
    varve_world *world = create_world();
    load(world, content, 0, 0);
    for (size_t i = 0; i < view->type_count; i++) {
        varve_component_desc desc = *view->types[i];
        desc.flags ^= VARVE_SPARSE;
        varve_register(world, &desc); /* which fails for the library's own */
    }
    varve_adopt_unknown(world, NULL);
    REQUIRE(varve_world_validate(world) == VARVE_OK);
    load(world, content, 0, 0);
    REQUIRE(varve_world_validate(world) == VARVE_OK);
    varve_world_destroy(world);
}

void exercise_content(const varve_content *content) {
    village v;
    varve_world *game = create_world();
    REQUIRE(village_build(game, &v));
    load(game, content, 0, v.square);
    load(game, content, VARVE_LOAD_REPLACE, 0);
    REQUIRE(varve_world_validate(game) == VARVE_OK);
    varve_world_destroy(game);

    varve_world *bare = create_world();
    if (load(bare, content, VARVE_LOAD_REPLACE, 0)) {
        save_and_reload(bare);
        REQUIRE(varve_content_register_types(bare, content) == VARVE_OK);
        varve_adopt_unknown(bare, NULL);
        REQUIRE(varve_world_validate(bare) == VARVE_OK);
    }
    varve_world_destroy(bare);
    change_storage(content);
}
