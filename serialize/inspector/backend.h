/* The interface between the two halves of the inspector. tools/inspector is the varve::inspector library: the
 * public calls, HTTP and the page. This folder answers its requests. That needs functions that a shared
 * libvarve does not export, so it is compiled into libvarve, which exports the functions below for
 * tools/inspector alone and never links an HTTP library. */
#ifndef VARVE_SERIALIZE_INSPECTOR_BACKEND_H
#define VARVE_SERIALIZE_INSPECTOR_BACKEND_H

#include <varve/inspector.h>

typedef struct varve_inspection varve_inspection;

enum {
    VARVE_MAX_PARAMETERS = 16
};

typedef enum varve_http_status {
    VARVE_HTTP_OK = 200,
    VARVE_HTTP_BAD_REQUEST = 400,
    VARVE_HTTP_FORBIDDEN = 403,
    VARVE_HTTP_NOT_FOUND = 404,
    VARVE_HTTP_WRONG_METHOD = 405,
    VARVE_HTTP_CONFLICT = 409,
    VARVE_HTTP_TOO_LARGE = 413,
    VARVE_HTTP_TOO_MANY = 429,
    VARVE_HTTP_UNAVAILABLE = 503
} varve_http_status;

typedef struct varve_api_request {
    const char *route; /* what follows "api/" */
    bool is_post;
    const char *body; /* never NULL */
    struct {
        const char *name;
        const char *value;
    } parameters[VARVE_MAX_PARAMETERS];
    size_t parameter_count;
    /* Sleeps a moment, while the request waits for a poll. Returns false if the server is stopping. */
    bool (*nap)(void *user);
    void *user;
} varve_api_request;

/* The JSON lasts until the server's thread next calls. */
typedef struct varve_api_answer {
    varve_http_status status;
    const char *json;
    size_t length;
} varve_api_answer;

/* ---- On the world's thread. The server's thread does not run during a create or a destroy. ---- */

/* NULL after reporting. */
VARVE_API varve_inspection *varve_detail_inspection_create(varve_world *world,
                                                           const varve_inspector_desc *desc);
VARVE_API void varve_detail_inspection_destroy(varve_inspection *inspection);
VARVE_API bool varve_detail_inspection_poll(varve_inspection *inspection);

/* Reports why the server could not start. */
VARVE_API void varve_detail_inspection_report(varve_world *world, varve_status status, const char *cause);

/* ---- On the server's thread ---- */

VARVE_API varve_api_answer varve_detail_inspection_answer(varve_inspection *inspection,
                                                          const varve_api_request *request);

/* Call this between requests, and several times a second while there are none. It gives up what is no longer
 * needed. */
VARVE_API void varve_detail_inspection_tidy(varve_inspection *inspection);

#endif
