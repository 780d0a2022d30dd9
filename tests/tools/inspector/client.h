/* An inspected world, and an HTTP client for it that polls the inspector while it waits. So a test has one
 * thread of its own, and that is the world's. */
#ifndef VARVE_TESTS_INSPECTOR_CLIENT_H
#define VARVE_TESTS_INSPECTOR_CLIENT_H

#include "tests/support/fixture.h"

#include <varve/inspector.h>

typedef struct client {
    fixture f;
    varve_inspector *inspector;
    unsigned port;
    char token[33];

    bool is_stuck;     /**< the game does not poll */
    size_t frames_due; /**< how many polls have said that a frame may run */
    int status;        /**< of the latest reply; 0 if the server hung up without one */
    char reply[1 << 18];
    const char *body; /**< in `reply` */
} client;

/** Opens the fixture. There is one client at a time. */
client *client_open(void);
void client_start(client *c, const varve_inspector_desc *desc);
void client_close(client *c);

/** A socket that is connected to the inspector. */
int client_connect(const client *c);

/** Polls until the server closes the socket, and returns the status of what it sent first. Closes it. */
int client_receive(client *c, int socket);

/** Sends these bytes on a new connection, and returns the reply's status. */
int client_send(client *c, const char *bytes, size_t size);

/** Sends a request with these lines in its head. In the path, ~ stands for the token. */
int client_request(client *c, const char *method, const char *path, const char *headers, const char *body);

/** Calls the API. The route is a printf format, and spaces in it are escaped. */
int get(client *c, const char *route, ...);
int post(client *c, const char *body, const char *route, ...);

/** Polls once, after a moment's rest. */
void client_poll(client *c);

/** The reply has this status, and this text in its body. There, ' stands for ". */
#define CHECK_REPLY(c, call, status, text) check_reply((c), (call), (status), (text), CHECK_SITE(#call))
#define CHECK_HAS(c, text) check_reply((c), 200, 200, (text), CHECK_SITE(text))
void check_reply(const client *c, int actual, int status, const char *text, const char *file, int line,
                 const char *what);

/** The number after the first `"key":` in the body. */
uint64_t reply_number(const client *c, const char *key);

#endif
