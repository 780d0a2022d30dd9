/* Every conversion goes through a `number`, which holds any 64-bit integer or double exactly. The C library
 * converts floats, but the text passed to it has no decimal point and any that it writes is skipped, so the
 * locale has no effect.
 *
 * Games often make the processor flush subnormals to zero, and take them for zero. So subnormals are widened,
 * narrowed and compared through their bits, never by float arithmetic. */
#include "storage/types/scalar.h"

#include "storage/base/guess.h"
#include "storage/types/shape_check.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void varve_explain(varve_error *cause, varve_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    cause->status = status;
    vsnprintf(cause->message, sizeof cause->message, format, arguments);
    va_end(arguments);
}

/* ---- Conversion ---- */

typedef struct number {
    bool is_real;
    bool negative;      /* of a whole number, and never of 0 */
    uint64_t magnitude; /* of a whole number */
    double real;
} number;

static bool is_float(varve_kind kind) {
    return kind == VARVE_F32 || kind == VARVE_F64;
}

bool varve_scalar_is_signed(const varve_place *place) {
    return place->kind == VARVE_ENUM ? varve_enum_is_signed(place->field)
                                     : place->kind >= VARVE_I8 && place->kind <= VARVE_I64;
}

static uint32_t bit_count(const varve_place *place) {
    return (uint32_t)place->size * 8;
}

static uint64_t bits_of(double real) {
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static bool is_zero(double real) {
    return bits_of(real) << 1 == 0;
}

/* A subnormal float is a whole number of steps of 2^-149, which is a normal double. */
static double widen(const void *single) {
    uint32_t bits;
    memcpy(&bits, single, sizeof bits);
    if ((bits & 0x7f800000) == 0) {
        const double size = (bits & 0x7fffff) * 0x1p-149;
        return bits >> 31 ? -size : size;
    }
    float real;
    memcpy(&real, single, sizeof real);
    return real;
}

/* Returns the bits of the nearest float. Below FLT_MIN they are its count of steps. */
static uint32_t narrow(double real) {
    if (fabs(real) < FLT_MIN) {
        return (uint32_t)(bits_of(real) >> 63 << 31) | (uint32_t)rint(fabs(real) * 0x1p149);
    }
    uint32_t bits;
    memcpy(&bits, &(float){(float)real}, sizeof bits);
    return bits;
}

static number load(const varve_place *place) {
    if (place->kind == VARVE_F32) {
        return (number){.is_real = true, .real = widen(place->data)};
    }
    if (place->kind == VARVE_F64) {
        double real;
        memcpy(&real, place->data, sizeof real);
        return (number){.is_real = true, .real = real};
    }
    const uint64_t bits = varve_place_bits(place), mask = varve_low_bits(bit_count(place));
    const bool negative = bits > mask / 2 && varve_scalar_is_signed(place);
    return (number){.negative = negative, .magnitude = negative ? (0 - bits) & mask : bits};
}

/* The stores below return what is wrong, worded to stand between the value and the kind, or NULL. */

static const char *store_real(const varve_place *place, number value) {
    if (!value.is_real) {
        const uint64_t odd = value.magnitude ? value.magnitude >> varve_lowest_bit(value.magnitude) : 0;
        if (odd >> (place->kind == VARVE_F32 ? FLT_MANT_DIG : DBL_MANT_DIG)) {
            return "would be rounded in";
        }
        value.real = value.negative ? -(double)value.magnitude : (double)value.magnitude;
    }
    if (place->kind == VARVE_F64) {
        memcpy(place->data, &value.real, sizeof value.real);
        return NULL;
    }
    const double rounds_to_infinity = 0x1.ffffffp127;
    if (isfinite(value.real) && fabs(value.real) >= rounds_to_infinity) {
        return "does not fit";
    }
    varve_place_store_bits(place, narrow(value.real));
    return NULL;
}

static const char *store_whole(const varve_place *place, number value) {
    if (value.is_real) {
        if (fabs(value.real) < 1 ? !is_zero(value.real) : value.real != floor(value.real)) {
            return "is not whole, as it must be in";
        }
        if (fabs(value.real) >= 0x1p64) {
            return "does not fit";
        }
        value = (number){.negative = value.real < 0, .magnitude = (uint64_t)fabs(value.real)};
    }
    const bool has_sign = varve_scalar_is_signed(place);
    const uint64_t highest = place->kind == VARVE_BOOL ? 1 : varve_low_bits(bit_count(place) - has_sign);
    if ((value.negative && !has_sign) || value.magnitude - value.negative > highest) {
        return "does not fit";
    }
    varve_place_store_bits(place, value.negative ? 0 - value.magnitude : value.magnitude);
    return NULL;
}

bool varve_scalar_convert(const varve_place *to, const varve_place *from, varve_error *cause) {
    if ((to->kind == VARVE_ENTITY) != (from->kind == VARVE_ENTITY)) {
        return VARVE_BECAUSE(cause, VARVE_ERR_MISMATCH, "a %s does not convert to a %s",
                             varve_kind_name(from->kind), varve_kind_name(to->kind));
    }
    const char *wrong = is_float(to->kind) ? store_real(to, load(from)) : store_whole(to, load(from));
    char text[VARVE_SCALAR_TEXT_SIZE];
    return !wrong || VARVE_BECAUSE(cause, VARVE_ERR_LIMIT, "%s %s a %s", varve_scalar_format(from, text),
                                   wrong, varve_kind_name(to->kind));
}

const char *varve_enum_name(const varve_place *place) {
    const uint64_t bits = varve_place_bits(place), mask = varve_low_bits(bit_count(place));
    for (size_t i = 0; i < place->field->enumerator_count; i++) {
        if (((uint64_t)place->field->enumerators[i].value & mask) == bits) {
            return place->field->enumerators[i].name;
        }
    }
    return NULL;
}

/* ---- Decimals ---- */

enum {
    DECISIVE_DIGITS = 780 /* later digits affect rounding only by whether they are all 0 */
};

/* The digits, read as a whole number, times ten to the exponent. They neither begin nor end with 0. */
typedef struct decimal {
    char digits[DECISIVE_DIGITS + 32];
    size_t count;
    int64_t exponent;
} decimal;

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

static void push_digit(decimal *value, char digit) {
    if (value->count == DECISIVE_DIGITS) {
        value->exponent++;
        if (digit != '0') {
            value->digits[DECISIVE_DIGITS - 1] = '1';
        }
    } else if (value->count || digit != '0') {
        value->digits[value->count++] = digit;
    }
}

static void drop_final_zeros(decimal *value) {
    for (; value->count && value->digits[value->count - 1] == '0'; value->count--) {
        value->exponent++;
    }
}

static bool read_decimal(const char *text, const char *end, decimal *value) {
    value->count = 0;
    value->exponent = 0;
    bool has_digits = false, has_point = false;
    for (; text < end && (is_digit(*text) || (*text == '.' && !has_point)); text++) {
        if (*text == '.') {
            has_point = true;
        } else {
            has_digits = true;
            value->exponent -= has_point;
            push_digit(value, *text);
        }
    }
    drop_final_zeros(value);
    if (end - text >= 2 && (*text == 'e' || *text == 'E')) {
        const int sign = text[1] == '-' ? -1 : 1;
        text += text[1] == '-' || text[1] == '+' ? 2 : 1;
        has_digits &= text < end;
        int64_t power = 0;
        for (; text < end && is_digit(*text); text++) {
            power = VARVE_MIN(power * 10 + (*text - '0'), INT32_MAX);
        }
        value->exponent += sign * power;
    }
    return has_digits && text == end;
}

/* Rounds once, straight to the kind's precision. */
static double nearest_float(decimal *value, varve_kind kind) {
    snprintf(value->digits + value->count, sizeof value->digits - value->count, "e%d",
             (int)VARVE_MAX(VARVE_MIN(value->exponent, 9999), -9999));
    return value->count == 0   ? 0
           : kind == VARVE_F32 ? widen(&(float){strtof(value->digits, NULL)})
                               : strtod(value->digits, NULL);
}

static void shortest_decimal(double real, varve_kind kind, decimal *value) {
    /* If a normal float needs fewer digits than this, printing this many gives trailing zeros. */
    const bool is_normal = real >= (kind == VARVE_F32 ? FLT_MIN : DBL_MIN);
    for (int digits = !is_normal ? 1 : kind == VARVE_F32 ? FLT_DIG : DBL_DIG;; digits++) {
        char printed[64];
        snprintf(printed, sizeof printed, "%.*e", digits - 1, real);
        const char *exponent = strrchr(printed, 'e');
        value->count = 0;
        value->exponent = strtol(exponent + 1, NULL, 10) - (digits - 1);
        for (const char *letter = printed; letter < exponent; letter++) {
            if (is_digit(*letter)) {
                push_digit(value, *letter);
            }
        }
        drop_final_zeros(value);
        if (digits == DBL_DECIMAL_DIG || bits_of(nearest_float(value, kind)) == bits_of(real)) {
            return;
        }
    }
}

/* ---- Text ---- */

enum {
    SHOWN_TEXT = 48 /* bytes of it, in a message */
};

static uint64_t fraction_mask(const varve_place *real) {
    return varve_low_bits(real->kind == VARVE_F32 ? FLT_MANT_DIG - 1 : DBL_MANT_DIG - 1);
}

static uint64_t sign_bit(const varve_place *real) {
    return (uint64_t)1 << (real->kind == VARVE_F32 ? 31 : 63);
}

/* The fraction of the usual NaN. */
static uint64_t quiet_bit(const varve_place *real) {
    return fraction_mask(real) / 2 + 1;
}

static void format_float(const varve_place *place, char *out, size_t size) {
    const uint64_t bits = varve_place_bits(place), fraction = bits & fraction_mask(place);
    const char *sign = bits & sign_bit(place) ? "-" : "";
    const double real = fabs(load(place).real);
    if (isnan(real) && fraction != quiet_bit(place)) {
        snprintf(out, size, "%snan(0x%" PRIx64 ")", sign, fraction);
        return;
    }
    if (!isfinite(real) || is_zero(real)) {
        snprintf(out, size, "%s%s", sign, isnan(real) ? "nan" : is_zero(real) ? "0" : "inf");
        return;
    }
    decimal value;
    shortest_decimal(real, place->kind, &value);
    static const char zeros[] = "0000000000000000";
    const char *digits = value.digits;
    const int count = (int)value.count, whole = count + (int)value.exponent; /* digits before the point */
    if (whole > 16 || whole < -4) {
        snprintf(out, size, "%s%c%s%.*se%d", sign, *digits, count > 1 ? "." : "", count - 1, digits + 1,
                 whole - 1);
    } else if (whole >= count) {
        snprintf(out, size, "%s%.*s%.*s", sign, count, digits, whole - count, zeros);
    } else if (whole > 0) {
        snprintf(out, size, "%s%.*s.%.*s", sign, whole, digits, count - whole, digits + whole);
    } else {
        snprintf(out, size, "%s0.%.*s%.*s", sign, -whole, zeros, count, digits);
    }
}

const char *varve_scalar_format(const varve_place *place, char buffer[VARVE_SCALAR_TEXT_SIZE]) {
    const uint64_t bits = varve_place_bits(place);
    const char *name = place->kind == VARVE_ENUM                  ? varve_enum_name(place)
                       : place->kind == VARVE_BOOL && bits <= 1   ? (bits ? "true" : "false")
                       : place->kind == VARVE_ENTITY && bits == 0 ? "null"
                                                                  : NULL;
    if (name) {
        return name;
    }
    if (is_float(place->kind)) {
        format_float(place, buffer, VARVE_SCALAR_TEXT_SIZE);
    } else if (place->kind == VARVE_ENTITY) {
        snprintf(buffer, VARVE_SCALAR_TEXT_SIZE, "%" PRIu32 "v%" PRIu32, VARVE_ENTITY_PARTS(bits));
    } else {
        const number value = load(place);
        snprintf(buffer, VARVE_SCALAR_TEXT_SIZE, "%s%" PRIu64, value.negative ? "-" : "", value.magnitude);
    }
    return buffer;
}

static bool spells(const char *text, const char *end, const char *word) {
    const size_t length = strlen(word);
    return (size_t)(end - text) == length && memcmp(text, word, length) == 0;
}

int varve_hex_digit(char letter) {
    const int lower = letter | ('a' - 'A');
    return is_digit(letter) ? letter - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/* False unless there are digits, nothing else, and their value fits. */
static bool read_digits(const char *text, const char *end, int base, uint64_t *value) {
    *value = 0;
    for (const char *letter = text; letter < end; letter++) {
        const int digit = varve_hex_digit(*letter);
        if (digit < 0 || digit >= base || *value > (UINT64_MAX - (uint64_t)digit) / (uint64_t)base) {
            return false;
        }
        *value = *value * (uint64_t)base + (uint64_t)digit;
    }
    return text < end;
}

static bool read_hex(const char *text, const char *end, uint64_t *value) {
    return end - text > 2 && text[0] == '0' && (text[1] == 'x' || text[1] == 'X') &&
           read_digits(text + 2, end, 16, value);
}

static const char unreadable[] = "is no way to write";

static const char *parse_float(const varve_place *place, bool negative, const char *text, const char *end) {
    uint64_t fraction = spells(text, end, "nan") ? quiet_bit(place) : 0;
    const bool has_payload = end - text > 5 && spells(text, text + 4, "nan(") && end[-1] == ')' &&
                             read_hex(text + 4, end - 1, &fraction) && fraction != 0 &&
                             fraction <= fraction_mask(place);
    if (has_payload || spells(text, end, "nan") || spells(text, end, "inf")) {
        const uint64_t infinity = sign_bit(place) - 1 - fraction_mask(place);
        varve_place_store_bits(place, (negative ? sign_bit(place) : 0) | infinity | fraction);
        return NULL;
    }
    decimal value;
    if (!read_decimal(text, end, &value)) {
        return unreadable;
    }
    const double real = nearest_float(&value, place->kind);
    return isinf(real) ? "does not fit"
                       : store_real(place, (number){.is_real = true, .real = negative ? -real : real});
}

static const char *parse_whole(const varve_place *place, bool negative, const char *text, const char *end) {
    uint64_t magnitude = 0;
    if (!read_hex(text, end, &magnitude)) {
        decimal value;
        if (!read_decimal(text, end, &value)) {
            return unreadable;
        }
        if (value.count && value.exponent < 0) {
            return "is not whole, as it must be in";
        }
        for (; value.count && value.count <= 20 && value.exponent > 0; value.exponent--) {
            value.digits[value.count++] = '0';
        }
        if (!read_digits(value.digits, value.digits + value.count, 10, &magnitude) && value.count) {
            return "does not fit";
        }
    }
    return store_whole(place, (number){.negative = negative && magnitude, .magnitude = magnitude});
}

static const char *parse_entity(const varve_place *place, const char *text, const char *end) {
    const char *middle = memchr(text, 'v', (size_t)(end - text));
    uint64_t slot = 0, generation = 0;
    if (!spells(text, end, "null") && !spells(text, end, "0") &&
        !(middle && read_digits(text, middle, 10, &slot) && read_digits(middle + 1, end, 10, &generation))) {
        return unreadable;
    }
    if (slot > UINT32_MAX || generation > UINT32_MAX) {
        return "does not fit";
    }
    varve_place_store_bits(place, generation << 32 | slot);
    return NULL;
}

static bool parse_name(const varve_place *place, const char *text, const char *end) {
    if (place->kind == VARVE_BOOL && (spells(text, end, "true") || spells(text, end, "false"))) {
        varve_place_store_bits(place, *text == 't');
        return true;
    }
    for (size_t i = 0; place->kind == VARVE_ENUM && i < place->field->enumerator_count; i++) {
        if (spells(text, end, place->field->enumerators[i].name)) {
            varve_place_store_bits(place, (uint64_t)place->field->enumerators[i].value);
            return true;
        }
    }
    return false;
}

static bool refuse_enumerator(const varve_field *field, const char *text, size_t length, varve_error *cause) {
    varve_guess guess = {.wrong = text, .length = length};
    for (size_t i = 0; i < field->enumerator_count; i++) {
        varve_guess_consider(&guess, field->enumerators[i].name);
    }
    return VARVE_BECAUSE(cause, VARVE_ERR_FORMAT,
                         guess.best ? "\"%.*s\" is not one of its enumerators; did you mean %s?"
                                    : "\"%.*s\" is not one of its enumerators, such as %s",
                         (int)VARVE_MIN(length, SHOWN_TEXT), text,
                         guess.best ? guess.best : field->enumerators[0].name);
}

/* Names or numbers with bars between them. */
static bool parse_bit_flags(const varve_place *place, const char *text, const char *end, varve_error *cause) {
    uint64_t bits = 0, room;
    const varve_place flag = {place->field, (char *)&room, place->size, 1, VARVE_ENUM};
    for (const char *bar = text; bar != end; text = bar + (bar != end)) {
        bar = memchr(text, '|', (size_t)(end - text));
        bar = bar ? bar : end;
        if (!varve_scalar_parse(&flag, text, (size_t)(bar - text), cause)) {
            return false;
        }
        bits |= varve_place_bits(&flag);
    }
    varve_place_store_bits(place, bits);
    return true;
}

bool varve_scalar_parse(const varve_place *place, const char *text, size_t length, varve_error *cause) {
    const char *end = text + length;
    if (parse_name(place, text, end)) {
        return true;
    }
    if (place->kind == VARVE_ENUM && place->field->bit_flags && memchr(text, '|', length)) {
        return parse_bit_flags(place, text, end, cause);
    }
    const bool negative = length && *text == '-';
    const char *unsigned_text = text + (negative || (length && *text == '+'));
    const char *wrong = place->kind == VARVE_ENTITY ? parse_entity(place, text, end)
                        : is_float(place->kind)     ? parse_float(place, negative, unsigned_text, end)
                                                    : parse_whole(place, negative, unsigned_text, end);
    if (!wrong) {
        return true;
    }
    if (wrong == unreadable && place->kind == VARVE_ENUM) {
        return refuse_enumerator(place->field, text, length, cause);
    }
    varve_guess guess = {.wrong = text, .length = length};
    if (place->kind == VARVE_BOOL) {
        varve_guess_consider(&guess, "true");
        varve_guess_consider(&guess, "false");
    }
    return VARVE_BECAUSE(cause, wrong == unreadable ? VARVE_ERR_FORMAT : VARVE_ERR_LIMIT,
                         "\"%.*s\" %s a %s%s", (int)VARVE_MIN(length, SHOWN_TEXT), text, wrong,
                         varve_kind_name(place->kind), varve_guess_hint(&guess));
}
