/* Cells as JSON, and reloading a level that was edited as text. */
#include "tests/serialize/stream/cells.h"

#include <varve/json.h>

#include <string.h>

static varve_content *read_text(const varve_world *world, const void *text, size_t size) {
    varve_error error = {0};
    varve_content *content =
        varve_json_read_memory(text, size, &(varve_json_read_desc){.types = world}, &error);
    CHECK_TEXT(error.message, "");
    return content;
}

static varve_bytes write_cell(varve_world *world, varve_entity root, uint32_t flags) {
    varve_bytes text = {0};
    varve_content *content =
        varve_stream_capture(world, &(varve_save_desc){.flags = flags, .roots = &root, .root_count = 1});
    CHECK_EQ(varve_json_write_memory(content, &text, NULL, NULL), VARVE_OK);
    varve_content_destroy(content);
    return text;
}

WORLD_TEST(json_streaming, a_cell_is_the_same_text_whatever_else_is_loaded) {
    const cell_types types = cells_register(f->world);
    const varve_entity cell = cells_make(f, 5, 0), guard = cells_make(f, 6, cell);
    varve_entity stops[] = {cells_make(f, 9, 0), cell, cells_make(f, 2, 0)};
    CHECK_OK(f->world, varve_set(f->world, guard, types.route, &(Route){{stops, LENGTH(stops), 0}}));
    for (uint32_t flags = 0; flags <= VARVE_SAVE_LEVEL; flags += VARVE_SAVE_LEVEL) {
        varve_world *other = fixture_twin(f);
        varve_bytes text = write_cell(f->world, cell, flags);
        varve_content *content = read_text(other, text.data, text.size);
        cells_load(other, content, NULL, 1);
        const Route *route = varve_get(other, varve_find_id(other, 6), types.route);
        const varve_entity first = *(const varve_entity *)route->stops.items;
        CHECK(varve_is_away(other, first) && varve_id_of(other, first) == 9);

        varve_bytes again = write_cell(other, varve_find_id(other, 5), flags);
        CHECK(again.size == text.size && memcmp(again.data, text.data, text.size) == 0);
        varve_bytes_release(&again);
        varve_bytes_release(&text);
        varve_content_destroy(content);
        varve_world_destroy(other);
    }
}

static void load_text(varve_world *world, const char *text) {
    varve_content *content = read_text(world, text, strlen(text));
    CHECK_OK(world, varve_stream_load(world, content, &(varve_stream_desc){.prune = VARVE_PRUNE_BELOW}));
    varve_content_destroy(content);
}

WORLD_TEST(json_streaming, reloads_a_level_that_was_edited_by_hand) {
    varve_world *world = f->world;
    load_text(world, "{\"varve\": 2, \"level\": true, \"entities\": ["
                     "{\"id\": \"guard\", \"parent\": \"room\", \"Health\": {\"points\": 3}},"
                     "{\"id\": \"crate\", \"parent\": \"room\"}, {\"id\": \"room\"}]}");
    const varve_entity guard = varve_find_id(world, varve_id_from_text("guard"));
    load_text(world,
              "{\"varve\": 2, \"level\": true, \"types\": {\"varve.Away\": {}}, \"entities\": ["
              "{\"id\": \"guard\", \"parent\": \"room\", \"Health\": {}, \"Target\": {\"entity\": \"king\"}},"
              "{\"id\": \"room\"}, {\"id\": \"king\", \"varve.Away\": true}]}");
    const varve_entity king = cells_target(world, guard, f->target);
    CHECK_EQ(((const Health *)varve_get(world, guard, f->health))->points, FULL_HEALTH);
    CHECK(varve_is_away(world, king) && !varve_find_id(world, varve_id_from_text("crate")));
    load_text(world,
              "{\"varve\": 2, \"level\": true, \"entities\": [{\"id\": \"king\", \"name\": \"king\"}]}");
    CHECK_TEXT(varve_name(world, king), "king");
}
