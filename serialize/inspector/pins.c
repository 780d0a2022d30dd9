#include "serialize/inspector/inspection.h"

enum {
    LONGEST_TIMELINE = 65536 /* frames; this bounds the work of one poll */
};

/* Play's history, or else the game's. It may be NULL. */
static const varve_history *shown_history(const varve_inspection *inspection) {
    const varve_history *play = varve_play_history(inspection->world);
    return play ? play : inspection->desc.history;
}

const uint64_t *varve_frame_numbers(varve_exchange *exchange, size_t *count) {
    const varve_history *history = shown_history(exchange->inspection);
    *count = history ? varve_history_frames(history, NULL, 0) : 0;
    uint64_t *numbers = varve_exchange_array(exchange, *count, sizeof *numbers);
    if (numbers && history) {
        varve_history_frames(history, numbers, *count);
    }
    return numbers;
}

/* Takes the snapshot over. Snapshots share what is unchanged, so equal trees are an equal state. */
static void replace(varve_pins *pins, varve_pin_id id, varve_snapshot *snapshot, uint64_t frame) {
    varve_pin *pin = &pins->pins[id];
    if (!snapshot || !pin->snapshot ||
        memcmp(snapshot->trees, pin->snapshot->trees, sizeof snapshot->trees) != 0) {
        pin->moment = ++pins->last_moment;
    }
    varve_snapshot_destroy(pin->snapshot);
    pin->snapshot = snapshot;
    pin->frame = frame;
}

bool varve_pin_now(varve_exchange *exchange) {
    varve_world *world = exchange->inspection->world;
    varve_pins *pins = &exchange->inspection->pins;
    varve_snapshot *snapshot = NULL;
    if (!pins->lacks_snapshots && varve_head_start_step(&pins->head_start, world, exchange->deadline)) {
        if (!varve_head_start_is_done(&pins->head_start, world)) {
            exchange->must_repeat = true;
            return varve_refuse(exchange, VARVE_HTTP_UNAVAILABLE, "the first snapshot is not finished");
        }
        snapshot = varve_snapshot_take(world, 0);
    }
    varve_head_start_discard(&pins->head_start);
    if (!snapshot && !pins->lacks_snapshots) {
        if (varve_last_error(world)->status != VARVE_ERR_ARGUMENT) {
            return varve_refuse_as_world(exchange);
        }
        pins->lacks_snapshots = true;
    }
    replace(pins, VARVE_PIN_NOW, snapshot, 0);
    return true;
}

bool varve_pin_frame(varve_exchange *exchange, varve_pin_id id, uint64_t frame) {
    varve_pins *pins = &exchange->inspection->pins;
    const varve_history *history = shown_history(exchange->inspection);
    if (history && varve_history_has(history, frame)) {
        replace(pins, id, varve_snapshot_retain(varve_history_snapshot(history, frame)), frame);
        return true;
    }
    for (int each = VARVE_PIN_FRAME; history && each < VARVE_PIN_COUNT; each++) {
        const varve_pin *pin = &pins->pins[each];
        if (pin->snapshot && pin->frame == frame && frame < varve_history_measure(history).oldest) {
            replace(pins, id, varve_snapshot_retain(pin->snapshot), frame);
            return true;
        }
    }
    return varve_refuse(exchange, VARVE_HTTP_NOT_FOUND, "frame %" PRIu64 " is not in the history", frame);
}

const varve_pin *varve_pin_of_moment(varve_exchange *exchange) {
    const varve_pin *now = &exchange->inspection->pins.pins[VARVE_PIN_NOW];
    uint64_t moment = 0;
    return varve_parameter_count(exchange, "moment", &moment) && now->snapshot && now->moment == moment
               ? now
               : NULL;
}

const varve_pin *varve_pin_named(varve_exchange *exchange, varve_pin_id id, const char *parameter) {
    const varve_pin *pins = exchange->inspection->pins.pins;
    if (!*varve_parameter(exchange, parameter)) {
        return varve_pin_of_moment(exchange) || varve_pin_now(exchange) ? &pins[VARVE_PIN_NOW] : NULL;
    }
    uint64_t frame = 0;
    return varve_parameter_count(exchange, parameter, &frame) && varve_pin_frame(exchange, id, frame)
               ? &pins[id]
               : NULL;
}

bool varve_pin_timeline(varve_exchange *exchange) {
    varve_inspection *inspection = exchange->inspection;
    varve_pins *pins = &inspection->pins;
    const varve_history *history = shown_history(inspection);
    size_t count;
    const uint64_t *numbers = varve_frame_numbers(exchange, &count);
    const size_t kept = VARVE_MIN(count, (size_t)LONGEST_TIMELINE);
    if (!numbers || !VARVE_RESERVE(exchange->memory, &pins->frames, kept, "a list of frames")) {
        return false;
    }
    if (count == 0) {
        return varve_refuse(exchange, VARVE_HTTP_NOT_FOUND, "the game has recorded no frames");
    }
    for (size_t i = count - kept; i < count; i++) {
        varve_snapshot *snapshot = varve_snapshot_retain(varve_history_snapshot(history, numbers[i]));
        VARVE_APPEND(&pins->frames, (varve_pin){.snapshot = snapshot, .frame = numbers[i]});
    }
    pins->present_frame = varve_play_history(inspection->world) ? varve_play_inspect(inspection->world).frame
                                                                : numbers[count - 1];
    return true;
}

void varve_unpin_timeline(varve_pins *pins) {
    for (size_t i = 0; i < pins->frames.count; i++) {
        varve_snapshot_destroy(pins->frames.items[i].snapshot);
    }
    pins->frames.count = 0;
}

void varve_unpin_all(varve_pins *pins) {
    varve_unpin_timeline(pins);
    for (int id = 0; id < VARVE_PIN_COUNT; id++) {
        replace(pins, (varve_pin_id)id, NULL, 0);
    }
    varve_head_start_discard(&pins->head_start);
    pins->lacks_snapshots = false;
}

bool varve_pins_are_empty(const varve_pins *pins) {
    for (int id = 0; id < VARVE_PIN_COUNT; id++) {
        if (pins->pins[id].snapshot) {
            return false;
        }
    }
    return pins->frames.count == 0 && !pins->head_start.partial && !pins->lacks_snapshots;
}
