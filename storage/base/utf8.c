#include "storage/base/utf8.h"

#include <assert.h>

static size_t encoded_length(uint32_t code) {
    return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
}

size_t varve_utf8_decode(const char *text, size_t size, uint32_t *code) {
    assert(size > 0);
    const unsigned char lead = (unsigned char)*text;
    *code = lead;
    if (lead < 0x80) {
        return 1;
    }
    const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead >= 0xf8 || length > size) {
        return 0;
    }
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if (!varve_utf8_is_continuation(text[i])) {
            return 0;
        }
        *code = *code << 6 | ((unsigned char)text[i] & 0x3fU);
    }
    const bool is_overlong = encoded_length(*code) < length;
    return !is_overlong && varve_utf8_can_encode(*code) ? length : 0;
}

size_t varve_utf8_encode(uint32_t code, char *out) {
    static const uint32_t lead_bits[] = {[2] = 0xc0, 0xe0, 0xf0};
    assert(varve_utf8_can_encode(code));
    const size_t length = encoded_length(code);
    for (size_t i = length - 1; i > 0; i--) {
        out[i] = (char)(0x80 | (code & 0x3f));
        code >>= 6;
    }
    out[0] = (char)(lead_bits[length] | code);
    return length;
}

size_t varve_utf8_character_start(const char *text, size_t offset) {
    while (offset > 0 && varve_utf8_is_continuation(text[offset])) {
        offset--;
    }
    return offset;
}
