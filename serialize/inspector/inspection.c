/* An inspection's life, and the way of a request between the two threads. */
#include "serialize/inspector/inspection.h"

#include "core/frame/thread.h"
#include "storage/types/notation.h"

#include <math.h>

#define MILLISECOND UINT64_C(1000000)

enum {
    POLL_PATIENCE = 1500, /* milliseconds, like the rest */
    READING_TIME = 3000,
    READING_TIME_IN_POLL = 10,
    COPYING_TIME_IN_POLL = 2,
    LONGEST_REST = 1000,
    IDLE_TIME = 3000 /* after which nothing is kept */
};

enum {
    COPYING_SHARE = 8, /* a game that polls seldom copies for longer: this part of the time between polls */
    REST_PER_WORK = 4  /* so that clients get at most a fifth of the game's time, however often they ask */
};

static const varve_api_route routes[] = {
    {"state", varve_poll_state, NULL, false, false},
    {"rows", NULL, varve_serve_rows, true, false},
    {"entity", varve_poll_locals, varve_serve_entity, true, false},
    {"referrers", NULL, varve_serve_referrers, true, false},
    {"resources", NULL, varve_serve_resources, true, false},
    {"archetypes", varve_poll_memory, varve_serve_archetypes, true, false},
    {"systems", varve_poll_systems, NULL, false, false},
    {"costs", varve_pin_timeline, varve_serve_costs, false, false},
    {"plot", varve_pin_timeline, varve_serve_plot, false, false},
    {"change", varve_pin_timeline, varve_serve_change, true, false},
    {"diff", varve_poll_sides, varve_serve_diff, false, false},
    {"set", varve_poll_set, NULL, false, true},
    {"toggle", varve_poll_toggle, NULL, false, true},
    {"undo", varve_poll_undo, NULL, false, true},
    {"redo", varve_poll_redo, NULL, false, true},
    {"pause", varve_poll_pause, NULL, false, true},
    {"resume", varve_poll_resume, NULL, false, true},
    {"step", varve_poll_step, NULL, false, true},
    {"rewind", varve_poll_rewind, NULL, false, true},
};

/* ---- Its life ---- */

static void detach(varve_attachment *attachment, varve_world *world) {
    varve_inspection *inspection = (varve_inspection *)attachment;
    (void)world;
    inspection->world = NULL;
    inspection->world_memory.host = NULL;
}

static const varve_attachment_kind attachment_kind = {.detach = detach};

varve_inspection *varve_detail_inspection_create(varve_world *world, const varve_inspector_desc *desc) {
    const varve_inspector_desc given = desc ? *desc : (varve_inspector_desc){0};
    if (varve_world_begin(world, "start an inspector") != VARVE_OK) {
        return NULL;
    }
    if (!isfinite(given.step_delta) || given.step_delta < 0) {
        varve_detail_inspection_report(world, VARVE_ERR_ARGUMENT, "step_delta is negative or not finite");
        return NULL;
    }
    varve_memory memory = {.allocator = world->storage.memory.allocator, .host = varve_world_host(world)};
    varve_inspection *inspection = varve_allocate(&memory, 1, sizeof *inspection, "an inspector");
    if (!inspection) {
        return NULL;
    }
    inspection->world = world;
    inspection->world_memory = memory;
    inspection->desc = given;
    inspection->desc.step_delta = given.step_delta > 0 ? given.step_delta : 1.0 / 60;
    varve_text title = {inspection->title, sizeof inspection->title, 0};
    varve_text_print(&title, "%s", given.title ? given.title : "varve");
    varve_text_finish(&title);
    inspection->memory = (varve_memory){.allocator = varve_default_allocator(), .host = &inspection->host};
    inspection->reply.memory = &inspection->memory;
    varve_world_attach(world, &inspection->attachment, &attachment_kind);
    return inspection;
}

void varve_detail_inspection_report(varve_world *world, varve_status status, const char *cause) {
    varve_report(varve_world_host(world), status, "cannot start an inspector: %s", cause);
}

static void discard_caches(varve_inspection *inspection) {
    VARVE_DISCARD(&inspection->memory, &inspection->reply.json);
    VARVE_DISCARD(&inspection->memory, &inspection->listing.rows);
    inspection->listing.key = 0;
    varve_diff_destroy(inspection->kept_diff.diff);
    inspection->kept_diff.diff = NULL;
}

void varve_detail_inspection_destroy(varve_inspection *inspection) {
    if (inspection->world) {
        varve_world_remove_attachment(inspection->world, &inspection->attachment);
    }
    discard_caches(inspection);
    varve_unpin_all(&inspection->pins);
    VARVE_DISCARD(&inspection->memory, &inspection->pins.frames);
    varve_edit_log_discard(&inspection->memory, &inspection->log);
    assert(inspection->memory.bytes == 0);
    varve_memory memory = inspection->world_memory;
    varve_release(&memory, inspection, 1, sizeof *inspection);
}

/* ---- Either thread ---- */

bool varve_refuse_as_world(varve_exchange *exchange) {
    const varve_error *error = varve_last_error(exchange->inspection->world);
    const varve_status status = error->status;
    return varve_refuse(exchange,
                        status == VARVE_ERR_MEMORY                                 ? VARVE_HTTP_UNAVAILABLE
                        : status == VARVE_ERR_STALE || status == VARVE_ERR_MISSING ? VARVE_HTTP_NOT_FOUND
                        : status == VARVE_ERR_BUSY                                 ? VARVE_HTTP_CONFLICT
                                                                                   : VARVE_HTTP_BAD_REQUEST,
                        "%s", error->message);
}

bool varve_refuse_as_late(varve_exchange *exchange) {
    return varve_refuse(exchange, VARVE_HTTP_UNAVAILABLE, "the answer would take too long%s",
                        exchange->browser.view.world
                            ? ": a world with move-only values has no snapshots, so the game must wait for it"
                            : "");
}

/* A half that fails without refusing has run out of memory. */
static bool check(varve_exchange *exchange, bool succeeded) {
    return (succeeded && exchange->status == VARVE_HTTP_OK) ||
           varve_refuse(exchange, VARVE_HTTP_UNAVAILABLE, "out of memory");
}

static bool browse(varve_exchange *exchange, const varve_pin *pin, const varve_world *world) {
    exchange->moment = pin->moment;
    return varve_browser_point_at(&exchange->browser, pin->snapshot ? (varve_view){pin->snapshot, NULL}
                                                                    : varve_view_of_world(world));
}

static bool read_for(varve_exchange *exchange, uint64_t milliseconds) {
    exchange->deadline = varve_nanoseconds() + milliseconds * MILLISECOND;
    return exchange->route->read(exchange);
}

/* ---- The world's thread ---- */

static bool run_in_poll(varve_exchange *exchange) {
    const varve_api_route *route = exchange->route;
    const varve_world *world = exchange->inspection->world;
    if (!world) {
        return varve_refuse(exchange, VARVE_HTTP_UNAVAILABLE, "the world has been destroyed");
    }
    if (route->browses) {
        const varve_pin *pin = varve_pin_named(exchange, VARVE_PIN_FRAME, "frame");
        if (!pin || !browse(exchange, pin, world)) {
            return false;
        }
    }
    return (!route->in_poll || route->in_poll(exchange)) &&
           (!exchange->browser.view.world || read_for(exchange, READING_TIME_IN_POLL));
}

/* A client's mistakes are not the game's, and many games end on an error. */
static void run_quietly(varve_exchange *exchange) {
    varve_host *host = exchange->inspection->world ? varve_world_host(exchange->inspection->world) : NULL;
    if (!host || exchange->route->in_poll == varve_poll_step) {
        check(exchange, run_in_poll(exchange));
        return;
    }
    const varve_host before = *host;
    host->on_error = NULL;
    check(exchange, run_in_poll(exchange));
    host->on_error = before.on_error;
    host->error = before.error;
}

static void run_exchange(varve_inspection *inspection) {
    const uint64_t start = varve_nanoseconds();
    inspection->exchange.deadline = start + VARVE_MAX(COPYING_TIME_IN_POLL * MILLISECOND,
                                                      (start - inspection->post_time) / COPYING_SHARE);
    run_quietly(&inspection->exchange);
    const uint64_t end = varve_nanoseconds();
    inspection->rest_until = end + VARVE_MIN((end - start) * REST_PER_WORK, LONGEST_REST * MILLISECOND);
}

static void take_job(varve_inspection *inspection) {
    varve_world *world = inspection->world;
    if (world && varve_host_is_busy(varve_world_host(world))) {
        return;
    }
    const uint32_t job = varve_atomic_exchange(&inspection->job, VARVE_JOB_NONE);
    if (job == VARVE_JOB_NONE) {
        return;
    }
    varve_unpin_timeline(&inspection->pins);
    if (job == VARVE_JOB_EXCHANGE) {
        run_exchange(inspection);
    } else if (job == VARVE_JOB_UNPIN_ALL) {
        varve_unpin_all(&inspection->pins);
    }
    varve_atomic_store(&inspection->is_done, true);
}

bool varve_detail_inspection_poll(varve_inspection *inspection) {
    if (VARVE_UNLIKELY(varve_atomic_load(&inspection->job) != VARVE_JOB_NONE)) {
        take_job(inspection);
    }
    if (VARVE_LIKELY(!inspection->is_paused)) {
        return true;
    }
    const bool may_run = inspection->has_step_due;
    inspection->has_step_due = false;
    /* Play that starts has a pause of its own. */
    inspection->is_paused = varve_play_inspect(inspection->world).mode == VARVE_EDITING;
    return may_run || !inspection->is_paused;
}

/* ---- The server's thread ---- */

static void post(varve_inspection *inspection, varve_inspection_job job) {
    inspection->is_out = true;
    inspection->post_time = varve_nanoseconds();
    varve_atomic_store(&inspection->is_done, false);
    varve_atomic_store(&inspection->job, job);
}

/* Waits for the job that is out, and returns true; or takes it back, if no poll has begun it in time. */
static bool await(varve_inspection *inspection, const varve_api_request *request, uint64_t milliseconds) {
    const uint64_t deadline = varve_nanoseconds() + milliseconds * MILLISECOND;
    inspection->is_out = false;
    for (bool is_serving = true; !varve_atomic_load(&inspection->is_done);
         is_serving = request->nap(request->user)) {
        if ((!is_serving || varve_nanoseconds() >= deadline) &&
            varve_atomic_exchange(&inspection->job, VARVE_JOB_NONE) != VARVE_JOB_NONE) {
            return false;
        }
    }
    return true;
}

/* Has the world's thread run its half, in as many polls as that needs. */
static bool await_polls(varve_exchange *exchange) {
    varve_inspection *inspection = exchange->inspection;
    const varve_api_request *request = exchange->request;
    do {
        exchange->must_repeat = false;
        exchange->status = VARVE_HTTP_OK;
        while (varve_nanoseconds() < inspection->rest_until && request->nap(request->user)) {
        }
        post(inspection, VARVE_JOB_EXCHANGE);
        if (!await(inspection, request, POLL_PATIENCE)) {
            return varve_refuse(exchange, VARVE_HTTP_UNAVAILABLE,
                                "the game is not calling varve_inspector_poll");
        }
    } while (exchange->must_repeat);
    return exchange->status == VARVE_HTTP_OK;
}

static bool find_route(varve_exchange *exchange) {
    const varve_api_request *request = exchange->request;
    for (size_t i = 0; i < sizeof routes / sizeof routes[0] && !exchange->route; i++) {
        exchange->route = strcmp(routes[i].name, request->route) == 0 ? &routes[i] : NULL;
    }
    const varve_api_route *route = exchange->route;
    if (!route) {
        varve_refuse(exchange, VARVE_HTTP_NOT_FOUND, "the API has no '%s'", request->route);
        return false;
    }
    if (route->edits != request->is_post) {
        return varve_refuse(exchange, VARVE_HTTP_WRONG_METHOD, "'%s' takes a %s", route->name,
                            route->edits ? "POST" : "GET");
    }
    return !route->edits || exchange->inspection->desc.allow_edits ||
           varve_refuse(exchange, VARVE_HTTP_FORBIDDEN, "the inspector is read-only: allow_edits is not set");
}

static bool serve(varve_exchange *exchange) {
    if (!find_route(exchange)) {
        return false;
    }
    const varve_api_route *route = exchange->route;
    const varve_pin *held =
        !route->in_poll && !*varve_parameter(exchange, "frame") ? varve_pin_of_moment(exchange) : NULL;
    if (held) {
        return browse(exchange, held, NULL) && read_for(exchange, READING_TIME);
    }
    return await_polls(exchange) &&
           (!route->read || exchange->browser.view.world || read_for(exchange, READING_TIME));
}

static varve_api_answer finish(varve_exchange *exchange) {
    static const char no_memory[] = "{\"error\":\"out of memory\"}";
    varve_reply *reply = exchange->reply;
    varve_reply_close(reply, '}');
    if (reply->status == VARVE_ERR_LIMIT) {
        varve_refuse(exchange, VARVE_HTTP_TOO_LARGE, "the answer is larger than %d bytes", VARVE_MAX_REPLY);
    }
    if (exchange->status != VARVE_HTTP_OK) {
        varve_reply_clear(reply);
        varve_reply_open(reply, NULL, '{');
        varve_reply_text(reply, "error", exchange->cause);
        varve_reply_close(reply, '}');
    }
    return reply->status == VARVE_OK
               ? (varve_api_answer){exchange->status, reply->json.items, reply->json.count}
               : (varve_api_answer){VARVE_HTTP_UNAVAILABLE, no_memory, sizeof no_memory - 1};
}

varve_api_answer varve_detail_inspection_answer(varve_inspection *inspection,
                                                const varve_api_request *request) {
    if (inspection->is_out) {
        await(inspection, request, 0);
    }
    varve_exchange *exchange = &inspection->exchange;
    *exchange = (varve_exchange){.inspection = inspection,
                                 .request = request,
                                 .reply = &inspection->reply,
                                 .memory = &inspection->memory,
                                 .browser.memory = &inspection->memory,
                                 .status = VARVE_HTTP_OK};
    varve_reply_clear(exchange->reply);
    varve_reply_open(exchange->reply, NULL, '{');
    check(exchange, serve(exchange));
    varve_browser_discard(&exchange->browser);
    varve_arena_discard(exchange->memory, &exchange->arena);
    inspection->last_request_time = varve_nanoseconds();
    return finish(exchange);
}

void varve_detail_inspection_tidy(varve_inspection *inspection) {
    if (inspection->is_out && !varve_atomic_load(&inspection->is_done)) {
        return;
    }
    inspection->is_out = false;
    if (varve_nanoseconds() - inspection->last_request_time > IDLE_TIME * MILLISECOND) {
        discard_caches(inspection);
        if (!varve_pins_are_empty(&inspection->pins)) {
            post(inspection, VARVE_JOB_UNPIN_ALL);
        }
    } else if (inspection->pins.frames.count > 0) {
        post(inspection, VARVE_JOB_UNPIN_TIMELINE);
    }
}
