/* The route `state`, and those that pause, step and rewind the game. All run in a poll. */
#include "serialize/inspector/inspection.h"

/* Pins the latest frame that is not after the one asked for, or else the oldest. */
static bool write_shown_frame(varve_exchange *exchange, const uint64_t *numbers, size_t count) {
    const varve_pin *pin = &exchange->inspection->pins.pins[VARVE_PIN_FRAME];
    uint64_t frame = 0;
    if (!varve_parameter_count(exchange, "frame", &frame)) {
        return false;
    }
    size_t later = 0; /* the index of the first frame after it */
    while (later < count && numbers[later] <= frame) {
        later++;
    }
    if (later > 0 || !pin->snapshot || pin->frame != frame) {
        later += later == 0;
        frame = numbers[later - 1];
    }
    varve_reply_count(exchange->reply, "frame", frame);
    if (later > 1) {
        varve_reply_count(exchange->reply, "previous", numbers[later - 2]);
    }
    if (later < count) {
        varve_reply_count(exchange->reply, "next", numbers[later]);
    }
    return varve_pin_frame(exchange, VARVE_PIN_FRAME, frame);
}

static void write_timeline(varve_reply *reply, const varve_play_state *play, const uint64_t *numbers,
                           size_t count) {
    varve_reply_open(reply, "timeline", '{');
    varve_reply_count(reply, "oldest", numbers[0]);
    varve_reply_count(reply, "newest", numbers[count - 1]);
    varve_reply_count(reply, "present", play->mode == VARVE_EDITING ? numbers[count - 1] : play->frame);
    varve_reply_count(reply, "count", count);
    varve_reply_close(reply, '}');
}

bool varve_poll_state(varve_exchange *exchange) {
    const varve_inspection *inspection = exchange->inspection;
    const varve_play_state play = varve_play_inspect(inspection->world);
    varve_reply *reply = exchange->reply;
    size_t count;
    const uint64_t *numbers = varve_frame_numbers(exchange, &count);
    const bool is_past = count > 0 && *varve_parameter(exchange, "frame");
    if (!numbers || !(is_past ? write_shown_frame(exchange, numbers, count) : varve_pin_now(exchange))) {
        return false;
    }
    const varve_pin *pin = &inspection->pins.pins[is_past ? VARVE_PIN_FRAME : VARVE_PIN_NOW];
    varve_reply_count(reply, "api", 1);
    varve_reply_text(reply, "title", inspection->title);
    varve_reply_count(reply, "moment", pin->moment);
    varve_reply_count(reply, "entities",
                      pin->snapshot ? pin->snapshot->stats.entity_count
                                    : varve_entity_count(inspection->world));
    varve_reply_bool(reply, "editable", inspection->desc.allow_edits);
    varve_reply_bool(reply, "in_play", play.mode != VARVE_EDITING);
    varve_reply_bool(reply, "paused", play.mode == VARVE_PAUSED || inspection->is_paused);
    if (count > 0) {
        write_timeline(reply, &play, numbers, count);
    }
    varve_write_undo_labels(exchange);
    return true;
}

static bool is_in_play(const varve_exchange *exchange) {
    return varve_play_inspect(exchange->inspection->world).mode != VARVE_EDITING;
}

static bool succeeds(varve_exchange *exchange, varve_status status) {
    return varve_took_effect(status) || varve_refuse_as_world(exchange);
}

bool varve_poll_pause(varve_exchange *exchange) {
    exchange->inspection->is_paused = !is_in_play(exchange);
    return !is_in_play(exchange) || succeeds(exchange, varve_play_pause(exchange->inspection->world));
}

bool varve_poll_resume(varve_exchange *exchange) {
    exchange->inspection->is_paused = false;
    return !is_in_play(exchange) || succeeds(exchange, varve_play_resume(exchange->inspection->world));
}

bool varve_poll_step(varve_exchange *exchange) {
    varve_inspection *inspection = exchange->inspection;
    if (varve_is_busy(&inspection->world->stepping)) {
        return varve_refuse(exchange, VARVE_HTTP_CONFLICT,
                            "cannot step a game that polls from inside a step");
    }
    inspection->is_paused = inspection->has_step_due = !is_in_play(exchange);
    return !is_in_play(exchange) ||
           succeeds(exchange, varve_play_step(inspection->world, inspection->desc.step_delta));
}

bool varve_poll_rewind(varve_exchange *exchange) {
    uint64_t frame = 0;
    if (!*varve_parameter(exchange, "frame")) {
        return varve_refuse(exchange, VARVE_HTTP_BAD_REQUEST, "name the 'frame' to rewind to");
    }
    return varve_parameter_count(exchange, "frame", &frame) &&
           succeeds(exchange, varve_play_seek(exchange->inspection->world, frame));
}
