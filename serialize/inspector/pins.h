/* The snapshots that requests read. Only the world's thread may take or destroy one, so they are pinned in a
 * poll, and stay until a later poll.
 *
 * Each distinct state that is pinned gets a new number, its moment. Caches go by moments, and a client can
 * ask several questions about one. */
#ifndef VARVE_SERIALIZE_INSPECTOR_PINS_H
#define VARVE_SERIALIZE_INSPECTOR_PINS_H

#include "serialize/inspector/exchange.h"
#include "serialize/snapshot/head_start.h"

typedef enum varve_pin_id {
    VARVE_PIN_NOW,
    VARVE_PIN_FRAME, /* these three are named by the parameters `frame`, `from` and `to` */
    VARVE_PIN_FROM,
    VARVE_PIN_TO,
    VARVE_PIN_COUNT
} varve_pin_id;

typedef struct varve_pin {
    varve_snapshot *snapshot; /* may be NULL */
    uint64_t frame;
    uint64_t moment;
} varve_pin;

typedef struct varve_pins {
    varve_pin pins[VARVE_PIN_COUNT];
    uint64_t last_moment;
    varve_head_start head_start;
    bool lacks_snapshots; /* the world has a move-only value, so it is read in the poll */

    /* The whole timeline, oldest first, for one request. */
    VARVE_VECTOR(varve_pin) frames;
    uint64_t present_frame; /* the one that the world is at, or just after */
} varve_pins;

/* ---- In a poll. These return false after refusing. ---- */

/* The frame numbers of play's history, or else the game's. They last as long as the exchange. NULL after
 * reporting. */
const uint64_t *varve_frame_numbers(varve_exchange *exchange, size_t *count);

/* Pins the world as it is. If it cannot be snapshotted, this succeeds and the pin is empty. A first
 * snapshot may need more polls, and then this refuses and sets `must_repeat`. */
bool varve_pin_now(varve_exchange *exchange);

/* A frame that is pinned already stays, though it has grown too old for the history. */
bool varve_pin_frame(varve_exchange *exchange, varve_pin_id id, uint64_t frame);

/* Pins the frame that this parameter names, or without it the present. Returns the pin, or NULL. */
const varve_pin *varve_pin_named(varve_exchange *exchange, varve_pin_id id, const char *parameter);

bool varve_pin_timeline(varve_exchange *exchange);

void varve_unpin_timeline(varve_pins *pins);
void varve_unpin_all(varve_pins *pins);

/* ---- On either thread ---- */

/* The pin of the present, if the request's `moment` names it; or NULL. */
const varve_pin *varve_pin_of_moment(varve_exchange *exchange);

bool varve_pins_are_empty(const varve_pins *pins);

#endif
