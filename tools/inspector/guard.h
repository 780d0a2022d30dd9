/* Who may talk to the inspector, and how often.
 *
 * Loopback keeps other machines out, and the token other users of this one. The checks of Host and Origin
 * keep out web pages in the user's own browser, even one that has learnt the token or has pointed a name of
 * its own at 127.0.0.1. */
#ifndef VARVE_INSPECTOR_GUARD_H
#define VARVE_INSPECTOR_GUARD_H

#include "serialize/inspector/backend.h"

enum {
    VARVE_TOKEN_LENGTH = 32 /* hexadecimal digits */
};

typedef struct varve_guard {
    char token[VARVE_TOKEN_LENGTH + 1];
    uint16_t port;
    int64_t busy_until; /* each request that is let in moves this on by its share of a second */
} varve_guard;

/* Draws the token. False if the system has no randomness to give. */
bool varve_guard_init(varve_guard *guard);

typedef struct varve_admission {
    varve_http_status status;
    const char *cause;    /* of a refusal; a literal */
    const char *resource; /* the path after the token */
} varve_admission;

/* `host` and `origin` are the headers, and may be NULL. */
varve_admission varve_guard_admit(varve_guard *guard, const char *path, const char *host, const char *origin);

#endif
