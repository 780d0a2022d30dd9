/* Scalars to and from text. The C library converts floats, but the text passed to it has no decimal point and
 * any that it writes is skipped, so the locale has no effect. */
#include "storage/base/guess.h"
#include "storage/types/number.h"
#include "storage/types/shape_check.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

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
           : kind == VARVE_F32 ? varve_float_widen(&(float){strtof(value->digits, NULL)})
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
        if (digits == DBL_DECIMAL_DIG ||
            varve_double_bits(nearest_float(value, kind)) == varve_double_bits(real)) {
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
    const double real = fabs(varve_number_load(place).real);
    if (isnan(real) && fraction != quiet_bit(place)) {
        snprintf(out, size, "%snan(0x%" PRIx64 ")", sign, fraction);
        return;
    }
    if (!isfinite(real) || varve_double_is_zero(real)) {
        snprintf(out, size, "%s%s", sign, isnan(real) ? "nan" : varve_double_is_zero(real) ? "0" : "inf");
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
    if (varve_kind_is_float(place->kind)) {
        format_float(place, buffer, VARVE_SCALAR_TEXT_SIZE);
    } else if (place->kind == VARVE_ENTITY) {
        snprintf(buffer, VARVE_SCALAR_TEXT_SIZE, "%" PRIu32 "v%" PRIu32, VARVE_ENTITY_PARTS(bits));
    } else {
        const varve_number value = varve_number_load(place);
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
    return isinf(real)
               ? "does not fit"
               : varve_number_store(place, (varve_number){.is_real = true, .real = negative ? -real : real});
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
    return varve_number_store(place,
                              (varve_number){.negative = negative && magnitude, .magnitude = magnitude});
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
    const char *wrong = place->kind == VARVE_ENTITY        ? parse_entity(place, text, end)
                        : varve_kind_is_float(place->kind) ? parse_float(place, negative, unsigned_text, end)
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
