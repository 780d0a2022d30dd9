#include "tools/inspector/guard.h"

#include "tools/inspector/system.h"

#include <stdio.h>
#include <string.h>

enum {
    MILLISECONDS_PER_REQUEST = 5,
    LONGEST_BURST = 400, /* requests */
    HTTP_PORT = 80
};

bool varve_guard_init(varve_guard *guard) {
    unsigned char bytes[VARVE_TOKEN_LENGTH / 2];
    if (!varve_server_random(bytes, sizeof bytes)) {
        return false;
    }
    for (size_t i = 0; i < sizeof bytes; i++) {
        snprintf(guard->token + 2 * i, 3, "%02x", bytes[i]);
    }
    return true;
}

static bool is_own_host(const varve_guard *guard, const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        char own[sizeof "localhost:65535"];
        snprintf(own, sizeof own, "%s:%u", names[i], (unsigned)guard->port);
        if (strcmp(host, own) == 0 || (guard->port == HTTP_PORT && strcmp(host, names[i]) == 0)) {
            return true;
        }
    }
    return false;
}

/* It takes the same time however many digits are right. */
static bool has_token(const varve_guard *guard, const char *path) {
    if (strlen(path) < VARVE_TOKEN_LENGTH + 2) {
        return false;
    }
    volatile int difference = (path[0] ^ '/') | (path[VARVE_TOKEN_LENGTH + 1] ^ '/');
    for (size_t i = 0; i < VARVE_TOKEN_LENGTH; i++) {
        difference |= path[i + 1] ^ guard->token[i];
    }
    return difference == 0;
}

/* Only requests that have the token count, so that strangers cannot use the allowance up. */
static bool is_within_rate(varve_guard *guard) {
    const int64_t now = varve_server_milliseconds();
    if (guard->busy_until - now >= LONGEST_BURST * MILLISECONDS_PER_REQUEST) {
        return false;
    }
    guard->busy_until = (guard->busy_until > now ? guard->busy_until : now) + MILLISECONDS_PER_REQUEST;
    return true;
}

varve_admission varve_guard_admit(varve_guard *guard, const char *path, const char *host,
                                  const char *origin) {
    static const char scheme[] = "http://";
    if (!host || !is_own_host(guard, host)) {
        return (varve_admission){VARVE_HTTP_FORBIDDEN, "the Host header is not the inspector's address",
                                 NULL};
    }
    if (origin &&
        (strncmp(origin, scheme, strlen(scheme)) != 0 || strcmp(origin + strlen(scheme), host) != 0)) {
        return (varve_admission){VARVE_HTTP_FORBIDDEN, "the request comes from another origin", NULL};
    }
    if (!has_token(guard, path)) {
        return (varve_admission){VARVE_HTTP_FORBIDDEN,
                                 "the token is missing or wrong: use the whole address that the game reports",
                                 NULL};
    }
    if (!is_within_rate(guard)) {
        return (varve_admission){VARVE_HTTP_TOO_MANY, "there are more than 200 requests a second", NULL};
    }
    return (varve_admission){VARVE_HTTP_OK, NULL, path + VARVE_TOKEN_LENGTH + 2};
}
