/* The answers without a server in between, so that memory can fail and many worlds can be tried. */
#include "core/frame/thread.h"
#include "serialize/inspector/inspection.h"
#include "tests/support/fixture.h"

#include <stdio.h>
#include <string.h>

static char answer[1 << 16];

static bool poll_now(void *inspection) {
    varve_detail_inspection_poll(inspection);
    return true;
}

/* The line is a route, and then names and values, with a space between each. A body makes it a POST. */
static int ask(varve_inspection *inspection, const char *line, const char *body) {
    char words[256];
    snprintf(words, sizeof words, "%s", line);
    varve_api_request request = {strtok(words, " "), body != NULL, body ? body : "", .nap = poll_now,
                                 .user = inspection};
    for (const char *name; (name = strtok(NULL, " ")); request.parameter_count++) {
        request.parameters[request.parameter_count].name = name;
        request.parameters[request.parameter_count].value = strtok(NULL, " ");
    }
    const varve_api_answer given = varve_detail_inspection_answer(inspection, &request);
    CHECK_LE(given.length, sizeof answer - 1);
    memcpy(answer, given.json, given.length);
    answer[given.length] = 0;
    return (int)given.status;
}

Test(inspector_backend, each_route_survives_each_failed_allocation) {
    typedef struct Map {
        varve_entity owner;
        uint8_t tiles[20000];
    } Map;
    static const char *const lines[] = {"state",
                                        "rows open all",
                                        "rows search tiles=7 query Map",
                                        "rows query Map,from_reference\tHealth",
                                        "entity entity 1v0",
                                        "referrers entity 1v0",
                                        "resources",
                                        "archetypes",
                                        "systems",
                                        "costs",
                                        "plot entity 1v0 component Map field tiles[9]",
                                        "change entity 1v0 component Map",
                                        "diff from 1",
                                        "set entity 1v0 component Health field points"};
    fixture f;
    fixture_open(&f, SMALL_CHUNK);
    const varve_component map = VARVE_COMPONENT_WITH(
        f.world, VARVE_SPARSE, Map, VARVE_FIELD(Map, owner, VARVE_ENTITY), VARVE_ARRAY(Map, tiles, VARVE_U8));
    varve_history *history = varve_history_create(f.world, NULL);
    varve_history_record(history, 1);
    varve_spawn(f.world, (varve_value[]){{map, &(Map){1, {[9] = 7}}}, {f.health, NULL}, {f.owned, NULL}}, 3);
    varve_resource_set(f.world, map, NULL);
    varve_history_record(history, 2);

    for (size_t i = 0; i < LENGTH(lines); i++) {
        static char expected[sizeof answer];
        for (size_t nth = 0, failures = 1; failures > 0; nth++) {
            counter memory = {0};
            varve_inspection *inspection = varve_detail_inspection_create(
                f.world, &(varve_inspector_desc){.history = history, .allow_edits = true});
            inspection->memory.allocator = counter_allocator(&memory);
            check_context("%s, failing allocation %zu", lines[i], nth);
            if (nth > 0) {
                counter_fail_at(&memory, nth);
            }
            const char *body = i + 1 == LENGTH(lines) ? "5" : NULL;
            const int status = ask(inspection, lines[i], body);
            failures = nth > 0 ? counter_recover(&memory) : 1;
            if (status != 200) {
                CHECK(nth > 0 && status == 503 && strstr(answer, "memory"));
                CHECK_EQ(ask(inspection, lines[i], body), 200);
            }
            char *totals = strstr(answer, "\"memory\":{"); /* the world's, which snapshots change */
            const char *steady = totals ? strchr(totals, '}') : answer;
            if (nth == 0) {
                snprintf(expected, sizeof expected, "%s", steady);
            }
            CHECK_TEXT(steady, expected);
            varve_detail_inspection_destroy(inspection);
            CHECK_EQ(memory.live_blocks, 0);
        }
    }
    varve_history_destroy(history);
    fixture_close(&f);
}

enum {
    SLOW_COPY = 3000000 /* nanoseconds, which is more than a poll spends on copying */
};

static uint64_t copy_times[6];
static size_t copy_count;

static bool copy_slowly(void *to, const void *from, size_t count, void *user) {
    const bool *is_slow = user;
    memcpy(to, from, count * TINY_CHUNK);
    if (!*is_slow) {
        return true;
    }
    CHECK(copy_count < LENGTH(copy_times));
    copy_times[copy_count] = varve_nanoseconds();
    while (varve_nanoseconds() < copy_times[copy_count] + SLOW_COPY) {
    }
    copy_count++;
    return true;
}

/* A slow machine only makes the gaps longer. */
Test(inspector_backend, a_first_snapshot_is_spread_over_polls_with_rests_between) {
    fixture f;
    fixture_open(&f, TINY_CHUNK);
    bool is_slow = false;
    const varve_component slow = varve_register(
        f.world, &(varve_component_desc){
                     .name = "Slow", .size = TINY_CHUNK, .align = 1, .copy = copy_slowly, .user = &is_slow});
    CHECK_OK(f.world,
             varve_spawn_many(f.world, &(varve_column){.component = slow}, 1, LENGTH(copy_times), NULL));
    varve_inspection *inspection = varve_detail_inspection_create(f.world, NULL);
    is_slow = true;
    CHECK_EQ(ask(inspection, "rows", NULL), 200);
    CHECK(strncmp(answer, "{\"total\":6,", 11) == 0);
    CHECK_EQ(copy_count, LENGTH(copy_times));
    CHECK_LE((uint64_t)SLOW_COPY * 5 * (copy_count - 2), copy_times[copy_count - 1] - copy_times[0]);
    CHECK_EQ(varve_world_measure(f.world).snapshot_count, 1);
    varve_detail_inspection_destroy(inspection);
    fixture_close(&f);
}

static uint32_t draw(uint64_t *state, uint32_t limit) {
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(*state >> 33) % limit;
}

static void shake(fixture *f, varve_component mark, uint64_t *state) {
    varve_world *world = f->world;
    const varve_entity entity = varve_entity_at(world, 1 + draw(state, 60)),
                       other = varve_entity_at(world, 1 + draw(state, 60));
    const uint32_t choice = draw(state, 12);
    if (!entity) {
        varve_spawn(world, &(varve_value){f->health, &(Health){(int32_t)draw(state, 4)}}, 1);
    } else if (choice == 0) {
        varve_destroy(world, entity);
    } else if (choice < 4) {
        varve_set_parent(world, entity, other);
    } else if (choice < 7) {
        varve_set(world, entity, f->target, &(Target){other});
    } else if (choice < 9) {
        varve_set(world, entity, mark, NULL);
    } else if (choice < 11) {
        varve_toggle(world, entity, mark, choice == 9);
    } else {
        varve_remove(world, entity, f->health);
    }
}

/* The answer has exactly these rows, in this order. */
static void check_rows(const varve_entity *entities, size_t count) {
    char text[64];
    snprintf(text, sizeof text, "\"total\":%zu,", count);
    const char *at = strstr(answer, text);
    for (size_t i = 0; at && i < count; i++) {
        snprintf(text, sizeof text, "%c{\"id\":\"%uv%u\"", i ? ',' : '[', (unsigned)varve_slot(entities[i]),
                 (unsigned)varve_generation(entities[i]));
        at = strstr(at, text);
    }
    CHECK(at != NULL);
}

static void check_frame(fixture *f, varve_inspection *inspection, unsigned frame) {
    static const char *const queries[] = {"Mark,!Target", "from_ancestor\tMark",
                                          "Target,from_reference\tHealth"};
    varve_entity entities[256];
    size_t count = 0;
    char line[128];
    for (varve_walk walk = varve_walk_from(f->world, 0); varve_walk_next(&walk);) {
        entities[count++] = walk.entity;
    }
    snprintf(line, sizeof line, "rows open all count 256 frame %u", frame);
    CHECK_EQ(ask(inspection, line, NULL), 200);
    check_rows(entities, count);
    for (size_t i = 0; i < LENGTH(queries); i++) {
        varve_query_desc desc;
        CHECK_OK(f->world, varve_query_parse(f->world, queries[i], &desc));
        count = 0;
        for (varve_entity each = 0; (each = varve_next_entity(f->world, each));) {
            entities[count] = each;
            count += varve_query_matches(varve_query_get(f->world, &desc), each);
        }
        snprintf(line, sizeof line, "rows query %s count 256 frame %u", queries[i], frame);
        CHECK_EQ(ask(inspection, line, NULL), 200);
        check_rows(entities, count);
    }
}

WORLD_TEST(inspector_backend, past_frames_read_as_the_world_does_once_it_is_restored) {
    const varve_component mark = varve_register(
        f->world, &(varve_component_desc){.name = "Mark", .flags = VARVE_SPARSE | VARVE_TOGGLE});
    varve_history *history = varve_history_create(f->world, NULL);
    varve_inspection *inspection =
        varve_detail_inspection_create(f->world, &(varve_inspector_desc){.history = history});
    uint64_t state = 1;
    for (unsigned frame = 1, step = 0; step < 120; step++, frame++) {
        check_context("step %u", step);
        for (int i = 0; i < 8; i++) {
            shake(f, mark, &state);
        }
        CHECK_EQ(ask(inspection, "state", NULL), 200);
        CHECK_OK(f->world, varve_history_record(history, frame));
        frame -= frame > 3 && step % 5 == 0 ? 3 : 0;
        CHECK_OK(f->world, varve_history_restore(history, frame, 0));
        check_frame(f, inspection, frame);
    }
    varve_detail_inspection_destroy(inspection);
    varve_history_destroy(history);
}
