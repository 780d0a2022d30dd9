#include "serialize/binary/decoder.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

bool varve_decoder_accept(varve_decoder *in, varve_status status) {
    varve_host *host = in->content->memory.host;
    if (status != VARVE_OK && in->status == VARVE_OK) {
        in->status = status;
        varve_report(host, status, "%sat byte %zu: %s",
                     status == VARVE_ERR_FORMAT ? "the file is malformed " : "", in->mark,
                     host->error.message);
    }
    return varve_decoder_is_good(in);
}

void *varve_decoder_accept_block(varve_decoder *in, void *block) {
    varve_decoder_accept(in, block ? VARVE_OK : varve_content_status(in->content));
    return block;
}

void varve_decoder_refuse(varve_decoder *in, const char *format, ...) {
    if (varve_decoder_is_good(in)) {
        varve_error *error = &in->content->memory.host->error;
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
        varve_decoder_accept(in, VARVE_ERR_FORMAT);
    }
}

const uint8_t *varve_decoder_bytes(varve_decoder *in, uint64_t size) {
    if (!varve_decoder_is_good(in)) {
        return NULL;
    }
    assert(in->at <= in->end);
    in->mark = in->at;
    if (size > in->end - in->at) {
        varve_decoder_refuse(in, "%" PRIu64 " bytes should follow, but only %zu are left", size,
                             in->end - in->at);
        return NULL;
    }
    in->at += (size_t)size;
    return in->file + in->mark;
}

uint64_t varve_decoder_number(varve_decoder *in, size_t size) {
    const uint8_t *bytes = varve_decoder_bytes(in, size);
    return bytes ? varve_load_little(bytes, size) : 0;
}

void varve_decoder_numbers(varve_decoder *in, void *numbers, size_t count, size_t size) {
    const uint8_t *bytes = varve_decoder_bytes(in, (uint64_t)count * size);
    if (bytes && count > 0 && varve_is_little_endian()) {
        memcpy(numbers, bytes, count * size);
        return;
    }
    for (size_t i = 0; bytes && i < count; i++) {
        varve_place_store_bits(&(varve_place){.data = (char *)numbers + i * size, .size = size},
                               varve_load_little(bytes + i * size, size));
    }
}

size_t varve_decoder_count(varve_decoder *in, uint64_t least_size, const char *things) {
    assert(least_size <= (uint64_t)1 << 32);
    const uint64_t count = varve_decoder_number(in, 4);
    if (count * least_size > in->end - in->at) {
        varve_decoder_refuse(in, "there is no room for %" PRIu64 " %s in the %zu bytes that are left", count,
                             things, in->end - in->at);
        return 0;
    }
    return (size_t)count;
}

const char *varve_decoder_string(varve_decoder *in, size_t *length) {
    *length = varve_decoder_count(in, 1, "characters");
    const char *text = (const char *)varve_decoder_bytes(in, *length);
    if (text && memchr(text, 0, *length)) {
        varve_decoder_refuse(in, "a string has a NUL in it");
        return NULL;
    }
    return text;
}

void *varve_decoder_scratch(varve_decoder *in, size_t count, size_t size) {
    const varve_workspace space = {&in->content->memory, &in->scratch, &in->content->allowance};
    return varve_decoder_is_good(in)
               ? varve_decoder_accept_block(in, varve_workspace_take(&space, count, size, VARVE_PLAIN_ALIGN))
               : NULL;
}

const char *varve_decoder_name(varve_decoder *in) {
    size_t length;
    const char *text = varve_decoder_string(in, &length);
    char *copy = varve_decoder_scratch(in, length + 1, 1);
    if (text && copy) {
        memcpy(copy, text, length);
        copy[length] = 0;
    }
    return copy;
}
