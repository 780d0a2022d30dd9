#define _DEFAULT_SOURCE

#include "tests/tools/inspector/client.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum {
    PATIENCE = 60 /* seconds */
};

client *client_open(void) {
    static client only;
    memset(&only, 0, sizeof only);
    fixture_open(&only.f, SMALL_CHUNK);
    return &only;
}

void client_start(client *c, const varve_inspector_desc *desc) {
    static const char start[] = "http://127.0.0.1:";
    c->inspector = varve_inspector_create(c->f.world, desc);
    const char *url = varve_inspector_url(c->inspector);
    CHECK(strncmp(url, start, strlen(start)) == 0);
    char *end;
    c->port = (unsigned)strtoul(url + strlen(start), &end, 10);
    CHECK_EQ(strlen(end), sizeof c->token + 1);
    memcpy(c->token, end + 1, sizeof c->token - 1);
}

void client_close(client *c) {
    varve_inspector_destroy(c->inspector);
    fixture_close(&c->f);
}

void client_poll(client *c) {
    nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    c->frames_due += !c->is_stuck && varve_inspector_poll(c->inspector);
}

int client_connect(const client *c) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)c->port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    const int made = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(made >= 0 && connect(made, (struct sockaddr *)&address, sizeof address) == 0);
    return made;
}

int client_receive(client *c, int socket) {
    size_t length = 0;
    for (const time_t end = time(NULL) + PATIENCE;;) {
        const ssize_t got = recv(socket, c->reply + length, sizeof c->reply - 1 - length, MSG_DONTWAIT);
        if (got == 0 || (got < 0 && errno != EAGAIN)) {
            break;
        }
        CHECK(time(NULL) < end);
        length += got > 0 ? (size_t)got : 0;
        client_poll(c);
    }
    close(socket);
    c->reply[length] = 0;
    const char *gap = strstr(c->reply, "\r\n\r\n");
    c->body = gap ? gap + 4 : "";
    c->status = gap ? (int)strtol(c->reply + strlen("HTTP/1.1 "), NULL, 10) : 0;
    return c->status;
}

int client_send(client *c, const char *bytes, size_t size) {
    const int connected = client_connect(c);
    send(connected, bytes, size, MSG_NOSIGNAL); /* the server may refuse it before its end */
    return client_receive(c, connected);
}

int client_request(client *c, const char *method, const char *path, const char *headers, const char *body) {
    static char request[1 << 17];
    const bool has_token = strncmp(path, "/~", 2) == 0;
    const int size = snprintf(request, sizeof request,
                              "%s %s%s%s HTTP/1.1\r\nConnection: close\r\nContent-Length: %zu\r\n%s\r\n%s",
                              method, has_token ? "/" : "", has_token ? c->token : "",
                              path + (has_token ? 2 : 0), strlen(body), headers, body);
    CHECK_LE(size, sizeof request - 1);
    return client_send(c, request, (size_t)size);
}

static int call(client *c, const char *method, const char *body, const char *route, va_list arguments) {
    char path[1024] = "/~/api/", host[64];
    vsnprintf(path + strlen(path), sizeof path - strlen(path), route, arguments);
    for (char *space; (space = strchr(path, ' '));) {
        *space = '+';
    }
    snprintf(host, sizeof host, "Host: 127.0.0.1:%u\r\n", c->port);
    while (client_request(c, method, path, host, body) == 429) {
    }
    return c->status;
}

int get(client *c, const char *route, ...) {
    va_list arguments;
    va_start(arguments, route);
    const int status = call(c, "GET", "", route, arguments);
    va_end(arguments);
    return status;
}

int post(client *c, const char *body, const char *route, ...) {
    va_list arguments;
    va_start(arguments, route);
    const int status = call(c, "POST", body, route, arguments);
    va_end(arguments);
    return status;
}

void check_reply(const client *c, int actual, int status, const char *text, const char *file, int line,
                 const char *what) {
    char sought[1024];
    snprintf(sought, sizeof sought, "%s", text);
    for (char *quote; (quote = strchr(sought, '\''));) {
        *quote = '"';
    }
    if (actual != status || !strstr(c->body, sought)) {
        check_failed(file, line, what, "expected %d with %s, but got %d with %.3000s", status, sought, actual,
                     c->body);
    }
}

uint64_t reply_number(const client *c, const char *key) {
    char member[64];
    snprintf(member, sizeof member, "\"%s\":", key);
    const char *found = strstr(c->body, member);
    if (!found) {
        FAIL("there is no %s in %.3000s", member, c->body);
    }
    return strtoull(found + strlen(member), NULL, 10);
}
