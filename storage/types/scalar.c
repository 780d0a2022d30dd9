/* Converting one scalar to another. */
#include "storage/types/number.h"
#include "storage/types/shape_check.h"

#include <float.h>
#include <math.h>

bool varve_scalar_is_signed(const varve_place *place) {
    return place->kind == VARVE_ENUM ? varve_enum_is_signed(place->field)
                                     : place->kind >= VARVE_I8 && place->kind <= VARVE_I64;
}

static uint32_t bit_count(const varve_place *place) {
    return (uint32_t)place->size * 8;
}

/* A subnormal float is a whole number of steps of 2^-149, which is a normal double. */
double varve_float_widen(const void *single) {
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
        return (uint32_t)(varve_double_bits(real) >> 63 << 31) | (uint32_t)rint(fabs(real) * 0x1p149);
    }
    uint32_t bits;
    memcpy(&bits, &(float){(float)real}, sizeof bits);
    return bits;
}

varve_number varve_number_load(const varve_place *place) {
    if (place->kind == VARVE_F32) {
        return (varve_number){.is_real = true, .real = varve_float_widen(place->data)};
    }
    if (place->kind == VARVE_F64) {
        double real;
        memcpy(&real, place->data, sizeof real);
        return (varve_number){.is_real = true, .real = real};
    }
    const uint64_t bits = varve_place_bits(place), mask = varve_low_bits(bit_count(place));
    const bool negative = bits > mask / 2 && varve_scalar_is_signed(place);
    return (varve_number){.negative = negative, .magnitude = negative ? (0 - bits) & mask : bits};
}

static const char *store_real(const varve_place *place, varve_number value) {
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

static const char *store_whole(const varve_place *place, varve_number value) {
    if (value.is_real) {
        if (fabs(value.real) < 1 ? !varve_double_is_zero(value.real) : value.real != floor(value.real)) {
            return "is not whole, as it must be in";
        }
        if (fabs(value.real) >= 0x1p64) {
            return "does not fit";
        }
        value = (varve_number){.negative = value.real < 0, .magnitude = (uint64_t)fabs(value.real)};
    }
    const bool has_sign = varve_scalar_is_signed(place);
    const uint64_t highest = place->kind == VARVE_BOOL ? 1 : varve_low_bits(bit_count(place) - has_sign);
    if ((value.negative && !has_sign) || value.magnitude - value.negative > highest) {
        return "does not fit";
    }
    varve_place_store_bits(place, value.negative ? 0 - value.magnitude : value.magnitude);
    return NULL;
}

const char *varve_number_store(const varve_place *place, varve_number value) {
    return varve_kind_is_float(place->kind) ? store_real(place, value) : store_whole(place, value);
}

bool varve_scalar_convert(const varve_place *to, const varve_place *from, varve_error *cause) {
    if ((to->kind == VARVE_ENTITY) != (from->kind == VARVE_ENTITY)) {
        return VARVE_BECAUSE(cause, VARVE_ERR_MISMATCH, "a %s does not convert to a %s",
                             varve_kind_name(from->kind), varve_kind_name(to->kind));
    }
    const char *wrong = varve_number_store(to, varve_number_load(from));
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
