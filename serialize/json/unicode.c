/* JSON begins with an ASCII character, so the zeros around it give away an encoding that has no mark. */
#include "serialize/json/unicode.h"

#include "storage/base/utf8.h"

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
        if (!varve_utf8_can_encode(code)) {
            return VARVE_FAIL(&transfer->host, VARVE_ERR_FORMAT,
                              "line %zu: the file begins as UTF-%zu, but has no character at byte %zu", line,
                              form.width * 8, at);
        }
        line += code == '\n';
        out += varve_utf8_encode(code, out);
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
