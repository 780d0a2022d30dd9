#include "serialize/inspector/reply.h"

#include "serialize/json/vocabulary.h"
#include "storage/base/utf8.h"
#include "storage/types/scalar.h"

#include <math.h>
#include <stdio.h>

void varve_reply_clear(varve_reply *reply) {
    reply->json.count = 0;
    reply->needs_comma = false;
    reply->status = VARVE_OK;
}

static void append(varve_reply *reply, const char *bytes, size_t length) {
    if (reply->status != VARVE_OK || length == 0) {
        return;
    }
    if (length > VARVE_MAX_REPLY - reply->json.count) {
        reply->status = VARVE_ERR_LIMIT;
    } else if (!VARVE_RESERVE(reply->memory, &reply->json, reply->json.count + length, "a reply")) {
        reply->status = VARVE_ERR_MEMORY;
    } else {
        memcpy(reply->json.items + reply->json.count, bytes, length);
        reply->json.count += length;
    }
}

/* Begins a value with these characters. */
static void put(varve_reply *reply, const char *key, const char *json) {
    append(reply, ",", reply->needs_comma);
    if (key) {
        append(reply, "\"", 1);
        append(reply, key, strlen(key));
        append(reply, "\":", 2);
    }
    append(reply, json, strlen(json));
    reply->needs_comma = true;
}

void varve_reply_open(varve_reply *reply, const char *key, char bracket) {
    put(reply, key, (const char[]){bracket, 0});
    reply->needs_comma = false;
}

void varve_reply_close(varve_reply *reply, char bracket) {
    append(reply, &bracket, 1);
    reply->needs_comma = true;
}

void varve_reply_bool(varve_reply *reply, const char *key, bool value) {
    put(reply, key, value ? "true" : "false");
}

void varve_reply_flag(varve_reply *reply, const char *key, bool value) {
    if (value) {
        put(reply, key, "true");
    }
}

void varve_reply_count(varve_reply *reply, const char *key, uint64_t value) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    put(reply, key, digits);
}

void varve_reply_number(varve_reply *reply, const char *key, double value) {
    char digits[VARVE_SCALAR_TEXT_SIZE];
    const varve_place place = {&(varve_field){.kind = VARVE_F64}, (char *)&value, sizeof value, 1, VARVE_F64};
    put(reply, key, isfinite(value) ? varve_scalar_format(&place, digits) : "null");
}

void varve_reply_entity(varve_reply *reply, const char *key, varve_entity entity) {
    char id[32];
    snprintf(id, sizeof id, "\"%" PRIu32 "v%" PRIu32 "\"", VARVE_ENTITY_PARTS(entity));
    put(reply, key, entity ? id : "null");
}

void varve_reply_bytes(varve_reply *reply, const char *key, const char *bytes, size_t length) {
    if (length > VARVE_LONGEST_TEXT) {
        length = varve_utf8_character_start(bytes, VARVE_LONGEST_TEXT);
    }
    put(reply, key, "\"");
    for (size_t at = 0, step; at < length; at += step) {
        char escape[sizeof "\\ufdd0ff"];
        uint32_t code;
        step = varve_utf8_decode(bytes + at, length - at, &code);
        if (step == 0 || code == VARVE_JSON_BYTE_MARK) {
            append(reply, escape, (size_t)snprintf(escape, sizeof escape, "\\ufdd0%02x", (uint8_t)bytes[at]));
            step = 1;
        } else if (varve_utf8_is_control(code) || code == '<') {
            append(reply, escape, (size_t)snprintf(escape, sizeof escape, "\\u%04x", (uint8_t)code));
        } else {
            append(reply, "\\", code == '"' || code == '\\');
            append(reply, bytes + at, step);
        }
    }
    append(reply, "\"", 1);
}

void varve_reply_text(varve_reply *reply, const char *key, const char *text) {
    if (text) {
        varve_reply_bytes(reply, key, text, strlen(text));
    } else {
        put(reply, key, "null");
    }
}
