/* UTF-8 as RFC 3629 defines it: overlong forms, surrogates and code points above U+10FFFF are invalid. */
#ifndef VARVE_STORAGE_BASE_UTF8_H
#define VARVE_STORAGE_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether UTF-8 can encode this code point. */
static inline bool varve_utf8_can_encode(uint32_t code) {
    return code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
}

/* Whether this code point is a C0 or C1 control character, or DEL. */
static inline bool varve_utf8_is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

/* Whether this byte is the second, third or fourth of a character. */
static inline bool varve_utf8_is_continuation(char byte) {
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* Decodes the first character of `text`, which has `size` bytes, at least one. Returns the character's length
 * in bytes. Returns 0 if the bytes are invalid or cut short, and *code is then meaningless. */
size_t varve_utf8_decode(const char *text, size_t size, uint32_t *code);

/* Writes an encodable code point as one to four bytes, with no terminator. Returns how many. */
size_t varve_utf8_encode(uint32_t code, char *out);

/* Returns the offset at which the character containing text[offset] starts. Truncating the text there splits
 * no character. */
size_t varve_utf8_character_start(const char *text, size_t offset);

#endif
