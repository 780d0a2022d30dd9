#include "serialize/net/wire.h"

#include "serialize/binary/format.h"

#include <stdarg.h>
#include <stdio.h>

/* ---- Writing ---- */

bool varve_wire_grow(varve_wire_writer *out, size_t more) {
    const size_t total = more < SIZE_MAX / 2 - out->count ? out->count + more + 1 : SIZE_MAX / 2;
    out->has_failed = out->has_failed || !VARVE_RESERVE(out->memory, out, VARVE_MAX(total, 256), "a message");
    return !out->has_failed;
}

void varve_wire_discard(varve_wire_writer *out) {
    VARVE_DISCARD(out->memory, out);
}

void varve_put_bytes(varve_wire_writer *out, const void *bytes, size_t size) {
    uint8_t *to = size > 0 ? varve_wire_room(out, size) : NULL;
    if (to) {
        memcpy(to, bytes, size);
        out->count += size;
    }
}

void varve_put_hash(varve_wire_writer *out, uint64_t hash) {
    uint8_t bytes[sizeof hash];
    varve_store_little(bytes, hash, sizeof bytes);
    varve_put_bytes(out, bytes, sizeof bytes);
}

void varve_put_text(varve_wire_writer *out, const char *text) {
    const size_t length = strlen(text);
    varve_put_number(out, length);
    varve_put_bytes(out, text, length);
}

void varve_wire_sink(const void *bytes, size_t size, void *out) {
    varve_put_bytes(out, bytes, size);
}

/* ---- Reading ---- */

bool varve_wire_accept(varve_wire_reader *in, varve_status status) {
    if (status != VARVE_OK && varve_wire_is_good(in)) {
        in->status = status;
        in->end = in->at;
    }
    return varve_wire_is_good(in);
}

bool varve_wire_refuse(varve_wire_reader *in, const char *format, ...) {
    if (varve_wire_is_good(in)) {
        char cause[sizeof(varve_error){0}.message];
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(cause, sizeof cause, format, arguments);
        va_end(arguments);
        varve_wire_accept(in, VARVE_FAIL(in->memory->host, VARVE_ERR_FORMAT,
                                         "it is malformed at byte %zu of its body: %s",
                                         (size_t)(in->at - in->start), cause));
    }
    return false;
}

void varve_wire_refuse_number(varve_wire_reader *in, uint64_t number, uint64_t most, const char *what) {
    varve_wire_refuse(in, "%s is %" PRIu64 ", and may be at most %" PRIu64, what, number, most);
}

bool varve_wire_claim(varve_wire_reader *in, uint64_t count, uint64_t size, const char *purpose) {
    const bool fits =
        (count | size) <= UINT32_MAX ? count * size <= in->budget : size == 0 || count <= in->budget / size;
    if (!fits && varve_wire_is_good(in)) {
        varve_wire_accept(in, VARVE_FAIL(in->memory->host, VARVE_ERR_LIMIT,
                                         "it asks for more than the limit of %" PRIu64 " bytes, for %s",
                                         in->limit, purpose));
    }
    in->budget -= fits ? count * size : 0;
    return varve_wire_is_good(in);
}

void *varve_wire_scratch(varve_wire_reader *in, size_t count, size_t size, size_t align) {
    void *block = varve_wire_is_good(in)
                      ? varve_arena_array(in->memory, in->arena, count, size, align, "a message")
                      : NULL;
    if (!block) {
        varve_wire_accept(in, VARVE_ERR_MEMORY);
    }
    return block;
}

void *varve_wire_take(varve_wire_reader *in, uint64_t count, size_t size, size_t align, const char *purpose) {
    return varve_wire_claim(in, count, size, purpose)
               ? varve_wire_scratch(in, (size_t)VARVE_MIN(count, SIZE_MAX / 2), size, align)
               : NULL;
}

uint64_t varve_get_long_number(varve_wire_reader *in) {
    uint64_t number = 0;
    for (unsigned shift = 0; in->at != in->end; shift += 7) {
        const uint8_t byte = *in->at++;
        if (shift == 63 && byte > 1) {
            return varve_wire_refuse(in, "a number has more than 64 bits");
        }
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte <= 0x7f) {
            return number;
        }
    }
    return varve_wire_refuse(in, "it ends where a number should be");
}

const uint8_t *varve_get_bytes(varve_wire_reader *in, uint64_t size) {
    if (size > varve_wire_left(in) || !varve_wire_is_good(in)) {
        varve_wire_refuse(in, "it needs %" PRIu64 " more bytes, and has %zu", size, varve_wire_left(in));
        return NULL;
    }
    in->at += size;
    return in->at - size;
}

uint64_t varve_get_hash(varve_wire_reader *in) {
    const uint8_t *bytes = varve_get_bytes(in, sizeof(uint64_t));
    return bytes ? varve_load_little(bytes, sizeof(uint64_t)) : 0;
}

const char *varve_get_text(varve_wire_reader *in) {
    const size_t length = varve_get_count(in, "the length of some text");
    const uint8_t *bytes = varve_get_bytes(in, length);
    if (bytes && memchr(bytes, 0, length)) {
        varve_wire_refuse(in, "some text has a NUL in it");
    }
    char *text = varve_wire_take(in, (uint64_t)length + 1, 1, 1, "text");
    if (!text || !bytes) {
        return "";
    }
    text[length] = 0;
    return memcpy(text, bytes, length);
}

bool varve_wire_finish(varve_wire_reader *in) {
    return in->at == in->end ? varve_wire_is_good(in)
                             : varve_wire_refuse(in, "%zu bytes are left over", varve_wire_left(in));
}
