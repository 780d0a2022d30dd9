/* A reply: JSON in a buffer that grows up to a limit. The writer puts the commas in. After a failure every
 * call does nothing, so it is checked once, at the end.
 *
 * A `key` is a literal, or NULL for an element of an array. */
#ifndef VARVE_SERIALIZE_INSPECTOR_REPLY_H
#define VARVE_SERIALIZE_INSPECTOR_REPLY_H

#include "storage/base/memory.h"

enum {
    VARVE_MAX_REPLY = 8 << 20,
    VARVE_LONGEST_TEXT = 2000 /* bytes of a string from the world that a reply shows */
};

typedef struct varve_reply {
    varve_memory *memory;
    VARVE_VECTOR(char) json;
    bool needs_comma;
    varve_status status; /* VARVE_ERR_MEMORY or VARVE_ERR_LIMIT after a failure */
} varve_reply;

/* Empties it, and keeps the buffer. */
void varve_reply_clear(varve_reply *reply);

/* `bracket` is one of { [ ] }. */
void varve_reply_open(varve_reply *reply, const char *key, char bracket);
void varve_reply_close(varve_reply *reply, char bracket);

void varve_reply_bool(varve_reply *reply, const char *key, bool value);
void varve_reply_count(varve_reply *reply, const char *key, uint64_t value);
void varve_reply_number(varve_reply *reply, const char *key, double value); /* null unless it is finite */
void varve_reply_entity(varve_reply *reply, const char *key, varve_entity entity); /* "42v3", or null */

/* Writes `true`, or nothing at all. */
void varve_reply_flag(varve_reply *reply, const char *key, bool value);

/* Any bytes, as a string with no control character and no '<' in it. A byte that is not UTF-8 is spelt as in
 * JSON files. Only the first VARVE_LONGEST_TEXT bytes are written. */
void varve_reply_bytes(varve_reply *reply, const char *key, const char *bytes, size_t length);
void varve_reply_text(varve_reply *reply, const char *key, const char *text); /* NULL is null */

#endif
