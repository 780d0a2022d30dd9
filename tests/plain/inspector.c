/* One thread asks the inspector about a world that another keeps changing and recording, for ThreadSanitizer.
 * Every value of a frame is the same, so an answer that mixes two states shows. */
#include "serialize/inspector/backend.h"

#include <varve/varve.h>

#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum {
    ENTITY_COUNT = 300,
    ROUNDS = 20
};

typedef struct Count {
    uint32_t value;
} Count;

static varve_inspection *inspection;
static atomic_bool is_done;

static bool nap(void *user) {
    (void)user;
    sched_yield();
    return true;
}

/* The answer is good until the next call. A busy machine may keep the other thread from polling in time. */
static const char *ask(varve_api_request request) {
    static char json[1 << 16];
    varve_api_answer answer;
    request.body = request.is_post ? "7" : "";
    request.nap = nap;
    while (request.parameters[request.parameter_count].name) {
        request.parameter_count++;
    }
    do {
        varve_detail_inspection_tidy(inspection);
        answer = varve_detail_inspection_answer(inspection, &request);
    } while (answer.status == VARVE_HTTP_UNAVAILABLE);
    assert(answer.status == VARVE_HTTP_OK);
    snprintf(json, sizeof json, "%.*s", (int)answer.length, answer.json);
    return json;
}

static void *keep_asking(void *user) {
    static const char *const routes[] = {"state",   "entity", "referrers", "resources", "archetypes",
                                         "systems", "costs",  "plot",      "change",    "diff"};
    for (int round = 0; round < ROUNDS; round++) {
        const char *rows =
            ask((varve_api_request){"rows", .parameters = {{"search", "Count.value=1"}, {"count", "1"}}});
        assert(strstr(rows, "\"total\":0,") || strstr(rows, "\"total\":300,"));
        for (size_t i = 0; i < sizeof routes / sizeof routes[0]; i++) {
            ask((varve_api_request){routes[i], .parameters = {{"entity", "1v0"},
                                                              {"component", "Count"},
                                                              {"field", "value"},
                                                              {"from", "1"}}});
        }
        ask((varve_api_request){
            "set", true, .parameters = {{"entity", "1v0"}, {"component", "Count"}, {"field", "value"}}});
    }
    atomic_store(&is_done, true);
    return user;
}

int main(void) {
    varve_world *world = varve_world_create(&(varve_world_desc){.chunk_size = 1024});
    const varve_component count = VARVE_COMPONENT(world, Count, VARVE_FIELD(Count, value, VARVE_U32));
    varve_history *history = varve_history_create(world, &(varve_history_desc){.max_frames = 8});
    for (int i = 0; i < ENTITY_COUNT; i++) {
        varve_spawn(world, &(varve_value){count, NULL}, 1);
    }
    inspection = varve_detail_inspection_create(
        world, &(varve_inspector_desc){.history = history, .allow_edits = true});
    pthread_t asker;
    assert(pthread_create(&asker, NULL, keep_asking, NULL) == 0);

    /* The frames are recorded over and over, so the history keeps dropping those that are being read. */
    for (uint32_t turn = 0; !atomic_load(&is_done); turn++) {
        for (varve_entity each = 1; each <= ENTITY_COUNT; each++) {
            varve_set(world, each, count, &(Count){turn % 2});
        }
        varve_set_name(world, 1 + turn % ENTITY_COUNT, turn % 7 ? "named" : NULL);
        assert(varve_history_record(history, 1 + turn % 8) == VARVE_OK);
        varve_detail_inspection_poll(inspection);
        sched_yield();
    }
    pthread_join(asker, NULL);
    varve_detail_inspection_destroy(inspection);
    varve_history_destroy(history);
    assert(varve_world_validate(world) == VARVE_OK && varve_world_measure(world).snapshot_count == 0);
    varve_world_destroy(world);
    return 0;
}
