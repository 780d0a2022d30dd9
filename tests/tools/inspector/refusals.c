/* Whom and what the server refuses, and that the game notices none of it. */
#define _DEFAULT_SOURCE

#include "tests/tools/inspector/client.h"

#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static char own_host[64];

static client *open_served(bool allow_edits) {
    client *c = client_open();
    varve_spawn(c->f.world, &(varve_value){c->f.health, NULL}, 1);
    client_start(c, &(varve_inspector_desc){.allow_edits = allow_edits});
    snprintf(own_host, sizeof own_host, "Host: 127.0.0.1:%u\r\n", c->port);
    return c;
}

static int32_t points(const client *c) {
    return ((const Health *)varve_get(c->f.world, varve_entity_at(c->f.world, 1), c->f.health))->points;
}

/* It looks at this process's own sockets. */
Test(inspector_refusals, listens_on_loopback_only) {
    client *c = open_served(false);
    size_t found = 0;
    for (int each = 0; each < 1024; each++) {
        struct sockaddr_in address;
        if (getsockname(each, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0 &&
            address.sin_family != AF_UNIX && ntohs(address.sin_port) == c->port) {
            CHECK(address.sin_family == AF_INET && ntohl(address.sin_addr.s_addr) == INADDR_LOOPBACK);
            found++;
        }
    }
    CHECK_EQ(found, 1);
    client_close(c);
}

Test(inspector_refusals, needs_the_whole_token_for_the_page_and_the_api) {
    client *c = open_served(true);
    CHECK_REPLY(c, client_request(c, "GET", "/~/", own_host, ""), 200, "<!DOCTYPE html>");
    CHECK(strstr(c->reply, "frame-ancestors 'none'") && strstr(c->reply, "nosniff"));
    CHECK(!strstr(c->reply, "Access-Control"));
    const char *const paths[] = {"/", "/api/state", "/~", "/~0/api/state", "//api/state"};
    for (size_t i = 0; i < LENGTH(paths); i++) {
        CHECK_REPLY(c, client_request(c, "GET", paths[i], own_host, ""), 403,
                    "the token is missing or wrong");
    }
    for (size_t i = 0; i < strlen(c->token); i++) {
        const char digit = c->token[i];
        c->token[i] = digit == '0' ? '1' : '0';
        CHECK_REPLY(c, post(c, "1", "set?entity=1v0&component=Health&field=points"), 403, "token");
        c->token[i] = digit;
    }
    CHECK_EQ(points(c), FULL_HEALTH);

    varve_inspector *other = varve_inspector_create(c->f.world, NULL);
    CHECK(other && !strstr(varve_inspector_url(other), c->token));
    varve_inspector_destroy(other);
    client_close(c);
}

Test(inspector_refusals, checks_host_and_origin) {
    client *c = open_served(true);
    const char *const path = "/~/api/set?entity=1v0&component=Health&field=points";
    const char *const hosts[] = {"Host: game.invalid:%u\r\n", "Host: 127.0.0.1.game.invalid:%u\r\n",
                                 "Host: localhost:%u0\r\n", "Host: 127.0.0.1\r\nX-Port: %u\r\n",
                                 "X-Port: %u\r\n"};
    const char *const origins[] = {"null", "http://game.invalid", "http://127.0.0.1", "http://127.0.0.1:1",
                                   ""};
    char headers[256];
    for (size_t i = 0; i < LENGTH(hosts); i++) {
        snprintf(headers, sizeof headers, hosts[i], c->port);
        CHECK_REPLY(c, client_request(c, "POST", path, headers, "1"), 403, "Host");
        CHECK_REPLY(c, client_request(c, "GET", "/~/", headers, ""), 403, "Host");
    }
    for (size_t i = 0; i < LENGTH(origins); i++) {
        snprintf(headers, sizeof headers, "%sOrigin: %s\r\n", own_host, origins[i]);
        CHECK_REPLY(c, client_request(c, "POST", path, headers, "1"), 403, "another origin");
        CHECK_REPLY(c, client_request(c, "GET", "/~/api/state", headers, ""), 403, "another origin");
    }
    CHECK_EQ(points(c), FULL_HEALTH);
    snprintf(headers, sizeof headers, "Host: localhost:%u\r\nOrigin: http://localhost:%u\r\n", c->port,
             c->port);
    CHECK_REPLY(c, client_request(c, "POST", path, headers, "1"), 200, "{}");
    CHECK_EQ(points(c), 1);
    client_close(c);
}

Test(inspector_refusals, is_read_only_by_default) {
    client *c = open_served(false);
    const char *const routes[] = {"set", "toggle", "undo", "redo", "pause", "resume", "step", "rewind"};
    for (size_t i = 0; i < LENGTH(routes); i++) {
        CHECK_REPLY(c, post(c, "1", "%s?entity=1v0&component=Health&field=points", routes[i]), 403,
                    "read-only");
        CHECK_REPLY(c, get(c, "%s", routes[i]), 405, "takes a POST");
    }
    CHECK(points(c) == FULL_HEALTH && varve_inspector_poll(c->inspector));
    CHECK_REPLY(c, get(c, "state"), 200, "'editable':false");
    client_close(c);
}

Test(inspector_refusals, names_what_is_wrong_with_a_request) {
    client *c = open_served(true);
    CHECK_REPLY(c, client_request(c, "DELETE", "/~/api/state", own_host, ""), 405, "only GET and POST");
    CHECK_REPLY(c, client_request(c, "GET", "/~/../page.html", own_host, ""), 404, "no such page");
    CHECK_REPLY(c, post(c, "", "state"), 405, "takes a GET");
    CHECK_REPLY(c, get(c, "<b>%%ff%%0a"), 404, "\\u003cb>\\ufdd0ff\\u000a");
    CHECK_REPLY(c, get(c, "rows?first=-1"), 400, "takes a whole number");
    CHECK_REPLY(c, get(c, "rows?moment=x"), 400, "takes a whole number");
    CHECK_REPLY(c, get(c, "rows?count=1001"), 400, "at most 1000");
    CHECK_REPLY(c, get(c, "rows?toggled=1v0,x"), 400, "takes handles");
    CHECK_REPLY(c, get(c, "rows?search=a b c d e f g h i j k l m n o p q"), 400, "at most 16 words");
    CHECK_REPLY(c, get(c, "rows?search=%0257d", 0), 400, "at most 256 bytes");
    CHECK_REPLY(c, get(c, "rows?query=A,,B"), 400, "column 3");
    CHECK_REPLY(c, get(c, "rows?a&b&c&d&e&f&g&h&i&j&k&l&m&n&o&p&q"), 400, "more than 16 parameters");
    CHECK_REPLY(c, get(c, "rows?first=18446744073709551615"), 200, "'rows':[]");
    CHECK_REPLY(c, get(c, "rows?frame=3"), 404, "frame 3 is not in the history");
    CHECK_REPLY(c, get(c, "entity"), 400, "name the");
    CHECK_REPLY(c, get(c, "entity?entity=0v1"), 400, "takes a handle");
    CHECK_REPLY(c, get(c, "entity?entity=4294967295v7"), 404, "not alive");
    CHECK_REPLY(c, get(c, "costs"), 404, "no frames");
    CHECK_REPLY(c, get(c, "diff"), 400, "name the frame");
    CHECK_REPLY(c, post(c, "", "rewind"), 400, "name the");
    CHECK_REPLY(c, post(c, "", "rewind?frame=1"), 404, "not in play");
    CHECK(client_send(c, "nonsense\r\n\r\n", 12) != 200);
    CHECK_EQ(varve_last_error(c->f.world)->status, VARVE_OK);
    client_close(c);
}

Test(inspector_refusals, limits_the_size_of_a_request) {
    static char text[80000];
    client *c = open_served(true);
    const char *const route = "set?entity=1v0&component=Health&field=points";
    const char *const head = "POST /%s/api/%s HTTP/1.1\r\nConnection: close\r\n%s%s\r\n\r\n";
    int size = snprintf(text, sizeof text, head, c->token, route, own_host, "Content-Length: 65537");
    CHECK_REPLY(c, client_send(c, text, (size_t)size), 413, "larger than 64 KiB");

    size = snprintf(text, sizeof text, head, c->token, route, own_host, "Transfer-Encoding: chunked");
    size += snprintf(text + size, sizeof text - (size_t)size, "10001\r\n%65537d\r\n0\r\n\r\n", 1);
    CHECK_REPLY(c, client_send(c, text, (size_t)size), 413, "larger than 64 KiB");

    size = snprintf(text, sizeof text, head, c->token, route, own_host, "Content-Length: 2");
    text[size] = '1';
    text[size + 1] = 0;
    CHECK_REPLY(c, client_send(c, text, (size_t)size + 2), 400, "NUL");

    /* Having read no further, the server may be heard only to hang up. */
    snprintf(text, sizeof text, "%sX-Filler: %040000d\r\n", own_host, 0);
    CHECK(client_request(c, "GET", "/~/", text, "") == 431 || c->status == 0);
    snprintf(text, sizeof text, "/~/?%040000d", 0);
    CHECK(client_request(c, "GET", text, own_host, "") == 414 || c->status == 0);
    CHECK_EQ(points(c), FULL_HEALTH);

    snprintf(text, sizeof text, "%65536d", 5);
    CHECK_REPLY(c, post(c, text, "%s", route), 200, "{}");
    CHECK_EQ(points(c), 5);
    client_close(c);
}

Test(inspector_refusals, limits_the_size_of_a_reply) {
    static char name[2001];
    client *c = open_served(false);
    memset(name, '<', sizeof name - 1);
    for (int i = 0; i < 1000; i++) {
        varve_set_name(c->f.world, varve_create(c->f.world), name);
    }
    CHECK_REPLY(c, get(c, "rows?count=1000"), 413, "the answer is larger than");
    CHECK_REPLY(c, get(c, "rows?count=1"), 200, "'total':1001");
    client_close(c);
}

Test(inspector_refusals, limits_the_rate_of_requests) {
    static char requests[500 * 96];
    client *c = open_served(false);
    size_t size = 0;
    for (int i = 0; i < 500; i++) {
        size += (size_t)snprintf(requests + size, sizeof requests - size, "GET /%s/x HTTP/1.1\r\n%s\r\n",
                                 c->token, own_host);
    }
    /* The refusal ends the connection, and may be lost with the requests that were never read. */
    for (int tries = 0; c->status != 429; tries++) {
        CHECK_LE(tries, 100);
        client_send(c, requests, size);
        client_request(c, "GET", "/~/x", own_host, "");
    }
    CHECK_REPLY(c, c->status, 429, "more than 200 requests a second");
    CHECK_REPLY(c, get(c, "state"), 200, "'entities':1");
    client_close(c);
}

Test(inspector_refusals, cuts_off_slow_clients_and_holds_only_so_many) {
    client *c = open_served(false);
    int slow[16];
    for (size_t i = 0; i < LENGTH(slow); i++) {
        slow[i] = client_connect(c);
        CHECK(send(slow[i], "GET /", 5, MSG_NOSIGNAL) == 5);
    }
    char request[256];
    const int size =
        snprintf(request, sizeof request, "GET /%s/api/state HTTP/1.0\r\n%s\r\n", c->token, own_host);
    const int waiting = client_connect(c);
    CHECK(send(waiting, request, (size_t)size, MSG_NOSIGNAL) == size);

    /* A byte now and then buys no time. The game runs on, and the next client waits for a place. */
    for (size_t turn = 0;; turn++) {
        const bool was_served = recv(waiting, request, 1, MSG_DONTWAIT | MSG_PEEK) > 0;
        size_t cut_off = 0;
        for (size_t i = 0; i < LENGTH(slow); i++) {
            cut_off += recv(slow[i], request, 1, MSG_DONTWAIT | MSG_PEEK) == 0 ||
                       send(slow[i], "a", turn % 64 == 0, MSG_NOSIGNAL) < 0;
        }
        CHECK(!was_served || cut_off > 0);
        if (cut_off == LENGTH(slow)) {
            break;
        }
        CHECK_LE(turn, 200000);
        client_poll(c);
        CHECK_EQ(c->frames_due, turn + 1);
    }
    CHECK_REPLY(c, client_receive(c, waiting), 200, "'entities':1");
    for (size_t i = 0; i < LENGTH(slow); i++) {
        close(slow[i]);
    }
    client_close(c);
}

Test(inspector_refusals, takes_back_a_request_that_no_poll_begins) {
    client *c = open_served(true);
    c->is_stuck = true;
    CHECK_REPLY(c, post(c, "1", "set?entity=1v0&component=Health&field=points"), 503,
                "not calling varve_inspector_poll");
    c->is_stuck = false;
    CHECK_REPLY(c, get(c, "state"), 200, "'undo':null");
    CHECK_EQ(points(c), FULL_HEALTH);
    client_close(c);
}
