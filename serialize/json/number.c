/* A decimal of at most 15 digits is a whole number divided by a power of ten, and a double holds both
 * exactly. One division then gives the nearest double, with no call to the C library. */
#include "serialize/json/number.h"

#include "storage/types/shape_check.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum {
    SHORT_DIGITS = 15
};

static const double powers_of_ten[SHORT_DIGITS + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

/* The float of this kind that is nearest to digits / 10^decimals. False if that would round twice: in wider
 * registers, or by way of a double that lies just between two floats. */
static bool nearest(int64_t digits, int decimals, varve_kind kind, double *real) {
    *real = (double)digits / powers_of_ten[decimals];
    uint64_t bits;
    memcpy(&bits, real, sizeof bits);
    if (FLT_EVAL_METHOD != 0 || (kind == VARVE_F32 && (bits & 0x1fffffff) == 0x10000000)) {
        return false;
    }
    *real = kind == VARVE_F32 ? (float)*real : *real;
    return true;
}

/* ---- Writing ---- */

static size_t format_decimal(bool negative, uint64_t digits, int decimals, char *out) {
    char backwards[VARVE_SCALAR_TEXT_SIZE];
    size_t count = 0, length = 0;
    for (int written = 0; digits || written <= decimals; written++, digits /= 10) {
        if (written == decimals && decimals) {
            backwards[count++] = '.';
        }
        backwards[count++] = (char)('0' + digits % 10);
    }
    if (negative) {
        out[length++] = '-';
    }
    while (count) {
        out[length++] = backwards[--count];
    }
    return length;
}

static size_t format_word(const char *word, bool quoted, char *out) {
    return (size_t)snprintf(out, VARVE_SCALAR_TEXT_SIZE, quoted ? "\"%.30s\"" : "%.30s", word);
}

static size_t format_float(const varve_place *place, char *out) {
    double real;
    if (place->kind == VARVE_F32) {
        float single;
        memcpy(&single, place->data, sizeof single);
        real = single;
    } else {
        memcpy(&real, place->data, sizeof real);
    }
    /* By its bits, since a processor that flushes subnormals also compares them as zero. */
    if ((varve_place_bits(place) & varve_low_bits((uint32_t)place->size * 8 - 1)) == 0) {
        /* Many tools take "-0" for an integer, and lose its sign. */
        return signbit(real) ? format_decimal(true, 0, 1, out) : format_decimal(false, 0, 0, out);
    }
    const double size = fabs(real);
    const bool is_usual = size >= 1e-4 && (place->kind == VARVE_F64 || size < 0x1p24);
    for (int decimals = 0; is_usual && decimals <= SHORT_DIGITS; decimals++) {
        const double scaled = size * powers_of_ten[decimals] + 0.5;
        double back;
        if (scaled >= powers_of_ten[SHORT_DIGITS] ||
            !nearest((int64_t)scaled, decimals, place->kind, &back)) {
            break;
        }
        if (back == size) {
            return format_decimal(real < 0, (uint64_t)scaled, decimals, out);
        }
    }
    char text[VARVE_SCALAR_TEXT_SIZE];
    return format_word(varve_scalar_format(place, text), !isfinite(real), out);
}

size_t varve_json_format_scalar(const varve_place *place, char out[VARVE_SCALAR_TEXT_SIZE]) {
    if (place->kind == VARVE_F32 || place->kind == VARVE_F64) {
        return format_float(place, out);
    }
    const uint64_t bits = varve_place_bits(place), mask = varve_low_bits((uint32_t)place->size * 8);
    if (place->kind == VARVE_BOOL) {
        return format_word(bits ? "true" : "false", false, out);
    }
    const bool negative = bits > mask / 2 && (place->kind == VARVE_ENUM ? varve_enum_is_signed(place->field)
                                                                        : place->kind <= VARVE_I64);
    const uint64_t magnitude = negative ? (0 - bits) & mask : bits;
    if (magnitude >> DBL_MANT_DIG == 0) {
        return format_decimal(negative, magnitude, 0, out);
    }
    const size_t length = format_decimal(negative, magnitude, 0, out + 1);
    out[0] = out[length + 1] = '"';
    return length + 2;
}

/* ---- Reading ---- */

static bool parse_short_float(const varve_place *place, const char *text, const char *end) {
    const bool negative = text < end && *text == '-';
    int64_t digits = 0;
    int count = 0, before_point = -1;
    for (text += negative; text < end; text++) {
        if (*text >= '0' && *text <= '9' && count < SHORT_DIGITS) {
            digits = digits * 10 + (*text - '0');
            count++;
        } else if (*text == '.' && before_point < 0) {
            before_point = count;
        } else {
            return false;
        }
    }
    double real;
    if (count == 0 || !nearest(digits, before_point < 0 ? 0 : count - before_point, place->kind, &real)) {
        return false;
    }
    real = negative ? -real : real;
    if (place->kind == VARVE_F32) {
        memcpy(place->data, &(float){(float)real}, sizeof(float));
    } else {
        memcpy(place->data, &real, sizeof real);
    }
    return true;
}

bool varve_json_parse_scalar(const varve_place *place, const char *text, size_t length, varve_error *cause) {
    /* As Python and JavaScript spell them. */
    static const char *const foreign[][2] = {{"NaN", "nan"}, {"Infinity", "inf"}, {"-Infinity", "-inf"}};
    if (place->kind == VARVE_F32 || place->kind == VARVE_F64) {
        if (parse_short_float(place, text, text + length)) {
            return true;
        }
        for (size_t i = 0; i < VARVE_DETAIL_LENGTH(foreign); i++) {
            if (strlen(foreign[i][0]) == length && memcmp(foreign[i][0], text, length) == 0) {
                return varve_scalar_parse(place, foreign[i][1], strlen(foreign[i][1]), cause);
            }
        }
    }
    return varve_scalar_parse(place, text, length, cause);
}

bool varve_json_parse_handle(const char *text, size_t length, varve_entity *handle) {
    const varve_place place = {NULL, (char *)handle, sizeof *handle, 1, VARVE_ENTITY};
    varve_error cause;
    return varve_scalar_parse(&place, text, length, &cause) && *handle;
}
