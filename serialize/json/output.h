/* Buffered JSON output to a file or to memory. The first failure is sticky and later output is discarded, so
 * callers need to check only now and then. */
#ifndef VARVE_SERIALIZE_JSON_OUTPUT_H
#define VARVE_SERIALIZE_JSON_OUTPUT_H

#include "serialize/content/disk.h"
#include "storage/types/place.h"

enum {
    VARVE_JSON_BUFFER_SIZE = 1 << 16
};

typedef struct varve_json_output {
    varve_transfer *transfer;
    varve_status status;
    varve_replacement file;
    varve_bytes *bytes; /* NULL for a file. New text goes after the old until it is complete. */
    size_t old_size;
    uint64_t flushed;

    char *buffer;
    size_t used;
    size_t depth;  /* of objects and arrays that take several lines */
    bool is_first; /* nothing has been written in the latest object or array */
    bool is_apart; /* the next part begins a record */
    bool is_flat;  /* the record under way stays on one line */
} varve_json_output;

/* Writes to `bytes` or, if that is NULL, to `path`. If this succeeds, varve_json_end must follow. */
varve_status varve_json_begin(varve_json_output *out, varve_transfer *transfer, const char *path,
                              varve_bytes *bytes);
varve_status varve_json_end(varve_json_output *out);

void varve_json_spill(varve_json_output *out, const char *text, size_t length);

static inline void varve_json_put(varve_json_output *out, const char *text, size_t length) {
    if (VARVE_UNLIKELY(length > VARVE_JSON_BUFFER_SIZE - out->used)) {
        varve_json_spill(out, text, length);
    } else {
        memcpy(out->buffer + out->used, text, length);
        out->used += length;
    }
}

static inline void varve_json_put_word(varve_json_output *out, const char *word) {
    varve_json_put(out, word, strlen(word));
}

/* Any bytes but NUL, as the inside of a string. */
void varve_json_put_escaped(varve_json_output *out, const char *text, size_t length);
void varve_json_put_string(varve_json_output *out, const char *text, size_t length);
void varve_json_put_scalar(varve_json_output *out, const varve_place *place);

static inline void varve_json_put_name(varve_json_output *out, const char *name) {
    varve_json_put_string(out, name, strlen(name));
}

/* `kind` is VARVE_I64 or VARVE_U64. */
static inline void varve_json_put_number(varve_json_output *out, varve_kind kind, uint64_t bits) {
    varve_json_put_scalar(out, &(varve_place){NULL, (char *)&bits, sizeof bits, 1, kind});
}

/* ---- Objects and arrays. One that is `tall` has its parts on lines of their own. ---- */

void varve_json_put_open(varve_json_output *out, char bracket, bool tall);
void varve_json_put_close(varve_json_output *out, char bracket, bool tall);

/* Goes before each part: a comma if one is due, a new line if asked, and the key unless it is NULL. */
void varve_json_put_next(varve_json_output *out, const char *key, bool new_line);

void varve_json_put_number_member(varve_json_output *out, const char *key, uint64_t number, bool new_line);

/* Begins a member that is a tall object or array. */
void varve_json_put_section(varve_json_output *out, const char *key, char bracket, bool new_line);

/* Begins an object that takes one line of an array. */
void varve_json_put_entry(varve_json_output *out);

/* These go around a type, a resource or an entity. In a level it is one line unless it is long. It also has
 * an empty line before it, since git takes edits to adjacent lines for a conflict. */
static inline void varve_json_begin_record(varve_json_output *out, bool is_level, bool is_long) {
    out->is_apart = is_level;
    out->is_flat = is_level && !is_long;
}

static inline void varve_json_end_record(varve_json_output *out) {
    out->is_flat = false;
}

#endif
