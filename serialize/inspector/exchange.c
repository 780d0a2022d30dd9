#include "serialize/inspector/exchange.h"

#include "core/frame/thread.h"
#include "storage/types/scalar.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    STEPS_BETWEEN_CLOCKS = 64,
    USUAL_WINDOW = 100,
    LARGEST_WINDOW = 1000
};

bool varve_refuse(varve_exchange *exchange, varve_http_status status, const char *format, ...) {
    if (exchange->status == VARVE_HTTP_OK) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(exchange->cause, sizeof exchange->cause, format, arguments);
        va_end(arguments);
        exchange->status = status;
    }
    return false;
}

bool varve_exchange_is_late(varve_exchange *exchange) {
    if (++exchange->steps % STEPS_BETWEEN_CLOCKS == 0 && varve_nanoseconds() > exchange->deadline) {
        exchange->is_late = true;
    }
    return exchange->is_late;
}

void *varve_exchange_array(varve_exchange *exchange, size_t count, size_t size) {
    return varve_arena_array(exchange->memory, &exchange->arena, count, size, VARVE_PLAIN_ALIGN, "a request");
}

const char *varve_parameter(const varve_exchange *exchange, const char *name) {
    const varve_api_request *request = exchange->request;
    for (size_t i = 0; i < request->parameter_count; i++) {
        if (strcmp(request->parameters[i].name, name) == 0) {
            return request->parameters[i].value;
        }
    }
    return "";
}

static bool parse_bits(varve_kind kind, const char *text, size_t length, uint64_t *out) {
    const varve_place place = {&(varve_field){.kind = kind}, (char *)out, sizeof *out, 1, kind};
    return varve_scalar_parse(&place, text, length, &(varve_error){0});
}

bool varve_parse_handle(const char *text, size_t length, varve_entity *entity) {
    return parse_bits(VARVE_ENTITY, text, length, entity);
}

bool varve_parameter_count(varve_exchange *exchange, const char *name, uint64_t *out) {
    const char *text = varve_parameter(exchange, name);
    return !*text || parse_bits(VARVE_U64, text, strlen(text), out) ||
           varve_refuse(exchange, VARVE_HTTP_BAD_REQUEST, "'%s' takes a whole number, not '%s'", name, text);
}

bool varve_parameter_entity(varve_exchange *exchange, const char *name, varve_entity *out) {
    const char *text = varve_parameter(exchange, name);
    return !*text || (varve_parse_handle(text, strlen(text), out) && varve_slot(*out) != 0) ||
           varve_refuse(exchange, VARVE_HTTP_BAD_REQUEST, "'%s' takes a handle such as 42v3, not '%s'", name,
                        text);
}

bool varve_parameter_window(varve_exchange *exchange, varve_window *window) {
    *window = (varve_window){0, USUAL_WINDOW};
    return varve_parameter_count(exchange, "first", &window->first) &&
           varve_parameter_count(exchange, "count", &window->count) &&
           (window->count <= LARGEST_WINDOW ||
            varve_refuse(exchange, VARVE_HTTP_BAD_REQUEST, "'count' is at most %d", LARGEST_WINDOW));
}
