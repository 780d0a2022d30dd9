#ifndef _WIN32
#define _DEFAULT_SOURCE
#endif

#include "tools/inspector/server.h"

#include "tools/page/page.h"

#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define SHUT_RDWR SD_BOTH
#else
#include <netinet/in.h>
#endif

enum {
    LARGEST_HEAD = 32 << 10,
    LARGEST_BODY = 64 << 10,
    PATIENCE = 5000, /* milliseconds; the library's own timeout would start again with every byte */
    IDLE_WAIT = 100
};

/* ---- Replies ---- */

/* Returns the response, which may be NULL. */
static struct MHD_Response *with_headers(struct MHD_Response *response, const char *type) {
    const char *const headers[][2] = {{"Content-Type", type},
                                      {"Cache-Control", "no-store"},
                                      {"Content-Security-Policy", "frame-ancestors 'none'"},
                                      {"Cross-Origin-Resource-Policy", "same-origin"},
                                      {"Referrer-Policy", "same-origin"},
                                      {"X-Content-Type-Options", "nosniff"}};
    for (size_t i = 0; response && i < sizeof headers / sizeof headers[0]; i++) {
        if (MHD_add_response_header(response, headers[i][0], headers[i][1]) != MHD_YES) {
            MHD_destroy_response(response);
            return NULL;
        }
    }
    return response;
}

/* With null for its data, the page asks the API. */
static struct MHD_Response *make_page(void) {
    const char *head = (const char *)varve_page_before_data, *tail = (const char *)varve_page_after_data;
    const size_t size = strlen(head) + sizeof "null" + strlen(tail);
    char *html = malloc(size);
    struct MHD_Response *page = NULL;
    if (html) {
        snprintf(html, size, "%snull%s", head, tail);
        page = MHD_create_response_from_buffer(size - 1, html, MHD_RESPMEM_MUST_COPY);
    }
    free(html);
    return with_headers(page, "text/html; charset=utf-8");
}

static enum MHD_Result send_json(const varve_client *client, varve_api_answer answer) {
    struct MHD_Response *response = with_headers(
        MHD_create_response_from_buffer(answer.length, (void *)answer.json, MHD_RESPMEM_MUST_COPY),
        "application/json");
    if (!response) {
        return MHD_NO;
    }
    const enum MHD_Result result = MHD_queue_response(client->connection, answer.status, response);
    MHD_destroy_response(response);
    return result;
}

/* The cause needs no escapes. */
static enum MHD_Result refuse(const varve_client *client, varve_http_status status, const char *cause) {
    char json[160];
    snprintf(json, sizeof json, "{\"error\":\"%s\"}", cause);
    return send_json(client, (varve_api_answer){status, json, strlen(json)});
}

static enum MHD_Result refuse_body(const varve_client *client) {
    return refuse(client, VARVE_HTTP_TOO_LARGE, "the body is larger than 64 KiB");
}

/* ---- A request ---- */

static const char *header(const varve_client *client, const char *name) {
    return MHD_lookup_connection_value(client->connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result begin_request(varve_server *server, varve_client *client, const char *path,
                                     const char *method) {
    const varve_admission admission =
        varve_guard_admit(&server->guard, path, header(client, "Host"), header(client, "Origin"));
    const char *length = header(client, "Content-Length");
    if (admission.status != VARVE_HTTP_OK) {
        return refuse(client, admission.status, admission.cause);
    }
    if (strcmp(method, "GET") != 0 && strcmp(method, "POST") != 0) {
        return refuse(client, VARVE_HTTP_WRONG_METHOD, "the inspector takes only GET and POST");
    }
    if (length && strtoull(length, NULL, 10) > LARGEST_BODY) {
        return refuse_body(client);
    }
    client->resource = admission.resource;
    return MHD_YES;
}

static enum MHD_Result take_body(varve_client *client, const char *bytes, size_t size) {
    if (client->body_length <= LARGEST_BODY && (client->body_length += size) <= LARGEST_BODY) {
        if (!client->body && !(client->body = calloc(LARGEST_BODY + 1, 1))) {
            return MHD_NO;
        }
        memcpy(client->body + client->body_length - size, bytes, size);
    }
    return MHD_YES;
}

static enum MHD_Result add_parameter(void *user, enum MHD_ValueKind kind, const char *name,
                                     const char *value) {
    varve_api_request *request = user;
    (void)kind;
    if (request->parameter_count < VARVE_MAX_PARAMETERS) {
        request->parameters[request->parameter_count].name = name;
        request->parameters[request->parameter_count++].value = value ? value : "";
    }
    return MHD_YES;
}

static bool nap(void *user) {
    const varve_server *server = user;
    varve_server_nap();
    return !varve_atomic_load(&server->is_stopping);
}

static enum MHD_Result call_api(varve_server *server, varve_client *client, const char *route, bool is_post) {
    varve_api_request request = {route, is_post, client->body ? client->body : "", .nap = nap,
                                 .user = server};
    if (MHD_get_connection_values(client->connection, MHD_GET_ARGUMENT_KIND, add_parameter, &request) >
        VARVE_MAX_PARAMETERS) {
        return refuse(client, VARVE_HTTP_BAD_REQUEST, "there are more than 16 parameters");
    }
    if (strlen(request.body) != client->body_length) {
        return refuse(client, VARVE_HTTP_BAD_REQUEST, "the body has a NUL in it");
    }
    const int64_t start = varve_server_milliseconds();
    const varve_api_answer answer = varve_detail_inspection_answer(server->inspection, &request);
    /* No client could be heard meanwhile. */
    const int64_t taken = varve_server_milliseconds() - start;
    for (size_t i = 0; i < VARVE_MOST_CONNECTIONS; i++) {
        server->clients[i].deadline += taken;
    }
    return send_json(client, answer);
}

static enum MHD_Result finish_request(varve_server *server, varve_client *client, bool is_post) {
    static const char api[] = "api/";
    client->deadline = varve_server_milliseconds() + PATIENCE;
    if (client->body_length > LARGEST_BODY) {
        return refuse_body(client);
    }
    if (strncmp(client->resource, api, strlen(api)) == 0) {
        return call_api(server, client, client->resource + strlen(api), is_post);
    }
    return *client->resource || is_post ? refuse(client, VARVE_HTTP_NOT_FOUND, "there is no such page")
                                        : MHD_queue_response(client->connection, VARVE_HTTP_OK, server->page);
}

/* ---- The library's callbacks ---- */

/* With NULL, a place that is free. */
static varve_client *find_client(varve_server *server, const struct MHD_Connection *connection) {
    for (size_t i = 0; i < VARVE_MOST_CONNECTIONS; i++) {
        if (server->clients[i].connection == connection) {
            return &server->clients[i];
        }
    }
    return NULL;
}

/* It is called for a request's head, for each piece of its body, and once more at its end. */
static enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *bytes, size_t *size,
                                  void **state) {
    varve_server *server = user;
    varve_client *client = find_client(server, connection);
    (void)version;
    if (!client || varve_atomic_load(&server->is_stopping)) {
        return MHD_NO;
    }
    if (!*state) {
        *state = client;
        return begin_request(server, client, path, method);
    }
    if (!client->resource) {
        return MHD_NO;
    }
    if (*size == 0) {
        return finish_request(server, client, strcmp(method, "POST") == 0);
    }
    const enum MHD_Result result = take_body(client, bytes, *size);
    *size = 0;
    return result;
}

static void reset_client(varve_client *client, struct MHD_Connection *connection) {
    if (client) {
        free(client->body);
        *client =
            (varve_client){.connection = connection, .deadline = varve_server_milliseconds() + PATIENCE};
    }
}

static void on_request_end(void *user, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode code) {
    (void)state, (void)code;
    reset_client(find_client(user, connection), connection);
}

static void on_connection(void *user, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode code) {
    const bool is_new = code == MHD_CONNECTION_NOTIFY_STARTED;
    (void)state;
    reset_client(find_client(user, is_new ? NULL : connection), is_new ? connection : NULL);
}

/* ---- The thread ---- */

static void cut_off_the_slow(const varve_server *server) {
    const int64_t now = varve_server_milliseconds();
    for (const varve_client *client = server->clients; client < server->clients + VARVE_MOST_CONNECTIONS;
         client++) {
        if (client->connection && now > client->deadline) {
            shutdown(
                MHD_get_connection_info(client->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                SHUT_RDWR);
        }
    }
}

static void serve(void *user) {
    varve_server *server = user;
    while (!varve_atomic_load(&server->is_stopping)) {
        if (MHD_run_wait(server->daemon, IDLE_WAIT) != MHD_YES) {
            varve_server_nap();
        }
        cut_off_the_slow(server);
        varve_detail_inspection_tidy(server->inspection);
    }
}

static void release(varve_server *server) {
    if (server->daemon) {
        MHD_stop_daemon(server->daemon);
    }
    if (server->page) {
        MHD_destroy_response(server->page);
    }
}

static bool listen_on(varve_server *server, uint16_t port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    /* clang-format off */
    server->daemon = MHD_start_daemon(MHD_USE_AUTO, port, NULL, NULL, on_request, server,
                                      MHD_OPTION_SOCK_ADDR, &address,
                                      MHD_OPTION_CONNECTION_LIMIT, (unsigned)VARVE_MOST_CONNECTIONS,
                                      MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)LARGEST_HEAD,
                                      MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
                                      MHD_OPTION_NOTIFY_COMPLETED, on_request_end, server,
                                      MHD_OPTION_END);
    /* clang-format on */
    const union MHD_DaemonInfo *info =
        server->daemon ? MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT) : NULL;
    server->guard.port = info ? info->port : 0;
    return server->guard.port != 0;
}

bool varve_server_start(varve_server *server, varve_inspection *inspection, uint16_t port,
                        varve_error *cause) {
    server->inspection = inspection;
    server->thread = (varve_server_thread){.run = serve, .user = server};
    server->page = make_page();
    if (!server->page) {
        *cause = (varve_error){VARVE_ERR_MEMORY, "out of memory for its page"};
    } else if (!varve_guard_init(&server->guard)) {
        *cause = (varve_error){VARVE_ERR_IO, "the system gives no random bytes for its token"};
    } else if (!listen_on(server, port)) {
        cause->status = VARVE_ERR_IO;
        snprintf(cause->message, sizeof cause->message,
                 "port %u of 127.0.0.1 is in use or not allowed; port 0 takes any that is free",
                 (unsigned)port);
    } else if (!varve_server_thread_start(&server->thread)) {
        *cause = (varve_error){VARVE_ERR_LIMIT, "the system gives no thread for it"};
    } else {
        return true;
    }
    release(server);
    return false;
}

void varve_server_stop(varve_server *server) {
    varve_atomic_store(&server->is_stopping, true);
    varve_server_thread_join(&server->thread);
    release(server);
}
