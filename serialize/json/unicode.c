/* JSON begins with an ASCII character, so the zeros around it give away an encoding that has no mark. */
#include "serialize/json/unicode.h"

static bool is_character(uint32_t code) {
    return code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
}

size_t varve_utf8_decode(const char *text, size_t left, uint32_t *code) {
    static const uint32_t lowest[] = {[2] = 0x80, 0x800, 0x10000};
    *code = (unsigned char)*text;
    if (*code < 0x80) {
        return 1;
    }
    const size_t length = *code >= 0xf0 ? 4 : *code >= 0xe0 ? 3 : 2;
    bool ok = *code >= 0xc0 && *code < 0xf8 && length <= left;
    *code &= 0x7fU >> length;
    for (size_t i = 1; ok && i < length; i++) {
        ok = (text[i] & 0xc0) == 0x80;
        *code = *code << 6 | (text[i] & 0x3f);
    }
    return ok && *code >= lowest[length] && is_character(*code) ? length : 0;
}

static char *encode(char *out, uint32_t code) {
    const int followers = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(followers ? 0xff80U >> followers | code >> 6 * followers : code);
    for (int i = followers; i-- > 0;) {
        *out++ = (char)(0x80 | (code >> 6 * i & 0x3f));
    }
    return out;
}

typedef struct encoding {
    size_t width; /* of a code unit */
    bool is_big_endian;
} encoding;

static uint32_t unit_at(const char *text, encoding form) {
    uint32_t unit = 0;
    for (size_t i = 0; i < form.width; i++) {
        unit = unit << 8 | (unsigned char)text[form.is_big_endian ? i : form.width - 1 - i];
    }
    return unit;
}

static encoding recognise(const char *text, size_t size) {
    static const encoding wide[] = {{4, false}, {4, true}, {2, false}, {2, true}};
    for (size_t i = 0; i < VARVE_DETAIL_LENGTH(wide); i++) {
        const uint32_t first = size >= wide[i].width ? unit_at(text, wide[i]) : 0;
        if (first == 0xfeff || (first >= '\t' && first <= '{')) {
            return wide[i];
        }
    }
    return (encoding){1, false};
}

static varve_status convert(varve_transfer *transfer, const char *text, size_t size, encoding form,
                            varve_bytes *converted) {
    const varve_status status = varve_bytes_reserve(transfer, converted, size + size / 2);
    if (status != VARVE_OK) {
        return status;
    }
    char *out = converted->data;
    size_t line = 1;
    for (size_t at = 0; at < size; at += form.width) {
        uint32_t code = size - at >= form.width ? unit_at(text + at, form) : UINT32_MAX;
        const uint32_t low = form.width == 2 && size - at >= 4 ? unit_at(text + at + 2, form) : 0;
        if ((code & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
            at += 2;
        }
        if (!is_character(code)) {
            return VARVE_FAIL(&transfer->host, VARVE_ERR_FORMAT,
                              "line %zu: the file begins as UTF-%zu, but has no character at byte %zu", line,
                              form.width * 8, at);
        }
        line += code == '\n';
        out = encode(out, code);
    }
    converted->size = (size_t)(out - (char *)converted->data);
    return VARVE_OK;
}

varve_status varve_to_utf8(varve_transfer *transfer, const char **text, size_t *size,
                           varve_bytes *converted) {
    const encoding form = recognise(*text, *size);
    if (form.width > 1) {
        const varve_status status = convert(transfer, *text, *size, form, converted);
        if (status != VARVE_OK) {
            return status;
        }
        *text = converted->data;
        *size = converted->size;
    }
    while (*size >= 3 && memcmp(*text, "\xef\xbb\xbf", 3) == 0) {
        *text += 3;
        *size -= 3;
    }
    return VARVE_OK;
}
