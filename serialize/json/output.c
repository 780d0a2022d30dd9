#include "serialize/json/output.h"

#include "serialize/json/number.h"
#include "serialize/json/vocabulary.h"
#include "storage/base/utf8.h"
#include "storage/types/notation.h"

#include <assert.h>
#include <stdio.h>

/* ---- Destinations ---- */

varve_status varve_json_begin(varve_json_output *out, varve_transfer *transfer, const char *path,
                              varve_bytes *bytes) {
    assert(path || bytes);
    *out = (varve_json_output){.transfer = transfer, .bytes = bytes, .old_size = bytes ? bytes->size : 0};
    out->buffer =
        varve_allocate_aligned(&transfer->memory, VARVE_JSON_BUFFER_SIZE, VARVE_PLAIN_ALIGN, "JSON");
    const varve_status status = !out->buffer ? VARVE_ERR_MEMORY
                                : bytes      ? VARVE_OK
                                             : varve_replacement_begin(&out->file, transfer, path);
    if (status != VARVE_OK) {
        varve_release_aligned(&transfer->memory, out->buffer, VARVE_JSON_BUFFER_SIZE, VARVE_PLAIN_ALIGN);
    }
    return status;
}

/* The new text starts one byte after the old, so that the old text keeps its NUL if the write fails. */
static varve_status append(varve_json_output *out, const char *text, size_t length) {
    varve_bytes *bytes = out->bytes;
    const size_t offset = out->old_size + 1 + (size_t)out->flushed, end = offset + length;
    if (end > bytes->capacity) {
        bytes->size = VARVE_MIN(offset, bytes->capacity);
        const varve_status status = varve_bytes_reserve(out->transfer, bytes, end);
        bytes->size = out->old_size;
        if (status != VARVE_OK) {
            return status;
        }
    }
    memcpy((char *)bytes->data + offset, text, length);
    return VARVE_OK;
}

static void send(varve_json_output *out, const char *text, size_t length) {
    if (out->status == VARVE_OK) {
        out->status = varve_transfer_check_size(out->transfer, out->flushed + length);
    }
    if (out->status == VARVE_OK) {
        out->status =
            out->bytes ? append(out, text, length) : varve_replacement_write(&out->file, text, length);
        out->flushed += length;
    }
}

void varve_json_spill(varve_json_output *out, const char *text, size_t length) {
    send(out, out->buffer, out->used);
    send(out, text, length);
    out->used = 0;
}

varve_status varve_json_end(varve_json_output *out) {
    send(out, out->buffer, out->used);
    varve_release_aligned(&out->transfer->memory, out->buffer, VARVE_JSON_BUFFER_SIZE, VARVE_PLAIN_ALIGN);
    varve_bytes *bytes = out->bytes;
    if (!bytes) {
        return varve_replacement_end(&out->file, out->status);
    }
    if (out->status == VARVE_OK) {
        char *text = bytes->data;
        bytes->size = (size_t)out->flushed;
        memmove(text, text + out->old_size + 1, bytes->size);
        text[bytes->size] = 0;
    } else if (out->old_size == 0) {
        varve_bytes_release(bytes);
    }
    return out->status;
}

/* ---- Leaves ---- */

/* Control characters, and those that editors take for the end of a line or the start of a file. */
static bool is_hidden(uint32_t code) {
    return varve_utf8_is_control(code) || code == 0x2028 || code == 0x2029 || code == 0xfeff;
}

/* Writes one character, or one byte that is not valid UTF-8, and returns how many bytes it consumed. */
static size_t put_unusual(varve_json_output *out, const char *text, size_t left) {
    uint32_t code;
    const size_t length = varve_utf8_decode(text, left, &code);
    const char *escaped = strchr(varve_escaped, *text);
    char escape[16];
    if (length == 0 || code == VARVE_JSON_BYTE_MARK) {
        snprintf(escape, sizeof escape, "\\u%04x%02x", VARVE_JSON_BYTE_MARK, (unsigned char)*text);
        varve_json_put_word(out, escape);
        return 1;
    }
    if (escaped) {
        varve_json_put(out, (char[]){'\\', varve_escapes[escaped - varve_escaped]}, 2);
    } else if (is_hidden(code)) {
        snprintf(escape, sizeof escape, "\\u%04" PRIx32, code);
        varve_json_put_word(out, escape);
    } else {
        varve_json_put(out, text, length);
    }
    return length;
}

void varve_json_put_escaped(varve_json_output *out, const char *text, size_t length) {
    for (const char *end = text + length; text < end;) {
        const char *plain = text;
        while (text < end && *text >= ' ' && *text <= '~' && *text != '"' && *text != '\\') {
            text++;
        }
        varve_json_put(out, plain, (size_t)(text - plain));
        text += text < end ? put_unusual(out, text, (size_t)(end - text)) : 0;
    }
}

void varve_json_put_string(varve_json_output *out, const char *text, size_t length) {
    varve_json_put_word(out, "\"");
    varve_json_put_escaped(out, text, length);
    varve_json_put_word(out, "\"");
}

void varve_json_put_scalar(varve_json_output *out, const varve_place *place) {
    if (VARVE_JSON_BUFFER_SIZE - out->used < VARVE_SCALAR_TEXT_SIZE) {
        varve_json_spill(out, "", 0);
    }
    out->used += varve_json_format_scalar(place, out->buffer + out->used);
}

/* ---- Objects and arrays ---- */

static void put_line(varve_json_output *out) {
    varve_json_put_word(out, "\n");
    for (size_t i = 0; i < out->depth; i++) {
        varve_json_put_word(out, "  ");
    }
}

void varve_json_put_open(varve_json_output *out, char bracket, bool tall) {
    varve_json_put(out, &bracket, 1);
    out->depth += tall && !out->is_flat;
    out->is_first = true;
}

void varve_json_put_close(varve_json_output *out, char bracket, bool tall) {
    tall = tall && !out->is_flat;
    assert(!tall || out->depth > 0);
    out->depth -= tall;
    if (tall && !out->is_first) {
        put_line(out);
    }
    varve_json_put(out, &bracket, 1);
    out->is_first = false;
}

void varve_json_put_next(varve_json_output *out, const char *key, bool new_line) {
    if (!out->is_first) {
        varve_json_put_word(out, out->is_apart ? ",\n" : ",");
    }
    if (out->is_apart || (new_line && !out->is_flat)) {
        put_line(out);
    } else if (!out->is_first) {
        varve_json_put_word(out, " ");
    }
    if (key) {
        varve_json_put_string(out, key, strlen(key));
        varve_json_put_word(out, ": ");
    }
    out->is_first = out->is_apart = false;
}

void varve_json_put_number_member(varve_json_output *out, const char *key, uint64_t number, bool new_line) {
    varve_json_put_next(out, key, new_line);
    varve_json_put_number(out, VARVE_U64, number);
}

void varve_json_put_section(varve_json_output *out, const char *key, char bracket, bool new_line) {
    varve_json_put_next(out, key, new_line);
    varve_json_put_open(out, bracket, true);
}

void varve_json_put_entry(varve_json_output *out) {
    varve_json_put_next(out, NULL, true);
    varve_json_put_open(out, '{', false);
}
