/* An exchange is one request and its reply. It has up to two halves: one in a poll, on the world's thread,
 * and then one that reads snapshots, on the server's. The two never run at once.
 *
 * Its memory is the default allocator's, since the world's need not be thread-safe. */
#ifndef VARVE_SERIALIZE_INSPECTOR_EXCHANGE_H
#define VARVE_SERIALIZE_INSPECTOR_EXCHANGE_H

#include "serialize/inspector/backend.h"
#include "serialize/inspector/browse.h"
#include "serialize/inspector/reply.h"

typedef struct varve_exchange {
    varve_inspection *inspection;
    const varve_api_request *request;
    const struct varve_api_route *route;
    varve_reply *reply; /* its outermost object is open */
    varve_memory *memory;
    varve_arena arena;
    varve_browser browser; /* at the state that the request is about */
    uint64_t moment;       /* which state that is; see pins.h */

    uint64_t deadline; /* by varve_nanoseconds */
    uint32_t steps;    /* of work, so that the clock is seldom read */
    bool is_late;
    bool must_repeat; /* the half in the poll, which has more to do */

    varve_http_status status;
    char cause[384]; /* of a refusal */
} varve_exchange;

/* Replaces the reply with an error, unless there is one already. Returns false. */
VARVE_PRINTF(3)
bool varve_refuse(varve_exchange *exchange, varve_http_status status, const char *format, ...);

/* Counts one step of a long loop, and says whether the request's time has run out. */
bool varve_exchange_is_late(varve_exchange *exchange);

/* An uninitialised array that lasts as long as the exchange, or NULL after reporting. */
void *varve_exchange_array(varve_exchange *exchange, size_t count, size_t size);

/* ---- Parameters. One that is absent leaves *out alone, and one that is malformed is refused. ---- */

/* "" if it is absent. */
const char *varve_parameter(const varve_exchange *exchange, const char *name);

bool varve_parameter_count(varve_exchange *exchange, const char *name, uint64_t *out);
bool varve_parameter_entity(varve_exchange *exchange, const char *name, varve_entity *out);

/* `first` and `count`, which say what part of a long list to send. */
typedef struct varve_window {
    uint64_t first;
    uint64_t count;
} varve_window;

bool varve_parameter_window(varve_exchange *exchange, varve_window *window);

static inline bool varve_window_has(varve_window window, uint64_t index) {
    return index >= window.first && index - window.first < window.count;
}

/* Reads "42v3". */
bool varve_parse_handle(const char *text, size_t length, varve_entity *entity);

#endif
