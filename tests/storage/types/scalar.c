#include "storage/types/scalar.h"
#include "tests/locale/decimal_comma.h"
#include "tests/support/fixture.h"

#include <math.h>

static varve_place place_of(void *data, varve_kind kind, size_t size) {
    return (varve_place){NULL, data, size, 1, kind};
}

static const char *text_of(void *data, varve_kind kind, size_t size) {
    static char buffer[VARVE_SCALAR_TEXT_SIZE];
    const varve_place place = place_of(data, kind, size);
    return varve_scalar_format(&place, buffer);
}

/* The text as it is written again after being read, or the cause of its refusal. */
static const char *reread(const char *text, varve_kind kind, size_t size) {
    static varve_error cause;
    uint64_t storage = 0;
    const varve_place place = place_of(&storage, kind, size);
    if (varve_scalar_parse(&place, text, strlen(text), &cause)) {
        return text_of(&storage, kind, size);
    }
    CHECK_EQ(storage, 0);
    return varve_status_name(cause.status);
}

static void check_spellings(void) {
    static const struct {
        varve_kind kind;
        size_t size;
        const char *in, *out;
    } cases[] = {
        {VARVE_F32, 4, "0.1", "0.1"},
        {VARVE_F64, 8, "+.1e1", "1"},
        {VARVE_F64, 8, "-0.0", "-0"},
        {VARVE_F64, 8, "1500.", "1500"},
        {VARVE_F64, 8, "0.00012", "0.00012"},
        {VARVE_F64, 8, "1E-7", "1e-7"},
        {VARVE_F64, 8, "123e20", "1.23e22"},
        {VARVE_F64, 8, "4.9e-324", "5e-324"},
        {VARVE_F64, 8, "1e-999", "0"},
        {VARVE_F64, 8, "0e99999999999999999999", "0"},
        {VARVE_F32, 4, "3.4028235e38", "3.4028235e38"},
        {VARVE_F32, 4, "1.00000005960464477539062500001", "1.0000001"}, /* wrong if rounded twice */
        {VARVE_F32, 4, "-inf", "-inf"},
        {VARVE_F32, 4, "nan", "nan"},
        {VARVE_F32, 4, "-nan(0x1)", "-nan(0x1)"},
        {VARVE_F32, 4, "3.5e38", "VARVE_ERR_LIMIT"},
        {VARVE_F64, 8, "1e309", "VARVE_ERR_LIMIT"},
        {VARVE_F32, 4, "nan(0x800000)", "VARVE_ERR_FORMAT"},
        {VARVE_F32, 4, "1,5", "VARVE_ERR_FORMAT"},
        {VARVE_F32, 4, "", "VARVE_ERR_FORMAT"},
        {VARVE_F32, 4, ".", "VARVE_ERR_FORMAT"},
        {VARVE_F32, 4, "1e", "VARVE_ERR_FORMAT"},
        {VARVE_F32, 4, "1e+", "VARVE_ERR_FORMAT"},
        {VARVE_I8, 1, "-128", "-128"},
        {VARVE_I8, 1, "128", "VARVE_ERR_LIMIT"},
        {VARVE_I8, 1, "-129", "VARVE_ERR_LIMIT"},
        {VARVE_U8, 1, "0xfF", "255"},
        {VARVE_U8, 1, "-1", "VARVE_ERR_LIMIT"},
        {VARVE_U8, 1, "-0", "0"},
        {VARVE_U16, 2, "1.50e3", "1500"},
        {VARVE_U16, 2, "1.5", "VARVE_ERR_LIMIT"},
        {VARVE_U16, 2, "010", "10"},
        {VARVE_I64, 8, "-9223372036854775808", "-9223372036854775808"},
        {VARVE_U64, 8, "18446744073709551615", "18446744073709551615"},
        {VARVE_U64, 8, "18446744073709551616", "VARVE_ERR_LIMIT"},
        {VARVE_U64, 8, "1e400", "VARVE_ERR_LIMIT"},
        {VARVE_BOOL, 1, "1", "true"},
        {VARVE_BOOL, 1, "false", "false"},
        {VARVE_BOOL, 1, "2", "VARVE_ERR_LIMIT"},
        {VARVE_ENTITY, 8, "42v3", "42v3"},
        {VARVE_ENTITY, 8, "0", "null"},
        {VARVE_ENTITY, 8, "42", "VARVE_ERR_FORMAT"},
        {VARVE_ENTITY, 8, "4294967296v1", "VARVE_ERR_LIMIT"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        check_context("reading \"%s\"", cases[i].in);
        CHECK_TEXT(reread(cases[i].in, cases[i].kind, cases[i].size), cases[i].out);
    }
}

Test(scalar, text_reads_exactly_or_is_refused) {
    check_spellings();
}

Test(scalar, text_ignores_a_locale_with_a_decimal_comma) {
    if (!use_decimal_comma()) {
        cr_skip_test("the locale de_DE.UTF-8 is not installed");
    }
    check_spellings();
}

Test(scalar, a_digit_far_to_the_right_breaks_a_tie) {
    char text[2000] = "9007199254740993.";
    memset(text + 17, '0', 1900);
    CHECK_TEXT(reread(text, VARVE_F64, 8), "9007199254740992");
    text[1917] = '1';
    CHECK_TEXT(reread(text, VARVE_F64, 8), "9007199254740994");
}

Test(scalar, any_float_reads_back_bit_for_bit) {
    uint64_t state = 1;
    for (int i = 0; i < 40000; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        const varve_kind kind = i % 2 ? VARVE_F32 : VARVE_F64;
        const size_t size = i % 2 ? 4 : 8;
        uint64_t from = 0, to = 0;
        const varve_place source = place_of(&from, kind, size), target = place_of(&to, kind, size);
        varve_place_store_bits(&source, state >> (i % 2 ? 32 : 0) >> (i % 50 < 2 ? 13 : 0));
        const char *text = text_of(&from, kind, size);
        check_context("%s", text);
        CHECK(varve_scalar_parse(&target, text, strlen(text), &(varve_error){0}));
        CHECK_EQ(to, from);
    }
}

static const char *converted(void *from, varve_kind from_kind, varve_kind kind, size_t size) {
    static varve_error cause;
    uint64_t storage = 0;
    const varve_place source = place_of(from, from_kind, 8), target = place_of(&storage, kind, size);
    return varve_scalar_convert(&target, &source, &cause) ? text_of(&storage, kind, size) : cause.message;
}

Test(scalar, conversions_never_wrap) {
    CHECK_TEXT(converted(&(int64_t){-1}, VARVE_I64, VARVE_U64, 8), "-1 does not fit a VARVE_U64");
    CHECK_TEXT(converted(&(uint64_t){1ULL << 63}, VARVE_U64, VARVE_I64, 8),
               "9223372036854775808 does not fit a VARVE_I64");
    CHECK_TEXT(converted(&(int64_t){INT64_MIN}, VARVE_I64, VARVE_F32, 4), "-9.223372e18");
    CHECK_TEXT(converted(&(int64_t){16777217}, VARVE_I64, VARVE_F32, 4),
               "16777217 would be rounded in a VARVE_F32");
    CHECK_TEXT(converted(&(double){-0x1p63}, VARVE_F64, VARVE_I64, 8), "-9223372036854775808");
    CHECK_TEXT(converted(&(double){0x1p64}, VARVE_F64, VARVE_U64, 8),
               "1.8446744073709552e19 does not fit a VARVE_U64");
    CHECK_TEXT(converted(&(double){-0.0}, VARVE_F64, VARVE_U8, 1), "0");
    CHECK_TEXT(converted(&(double){NAN}, VARVE_F64, VARVE_I32, 4),
               "nan is not whole, as it must be in a VARVE_I32");
    CHECK_TEXT(converted(&(double){INFINITY}, VARVE_F64, VARVE_I32, 4), "inf does not fit a VARVE_I32");
    CHECK_TEXT(converted(&(double){1e39}, VARVE_F64, VARVE_F32, 4), "1e39 does not fit a VARVE_F32");
    CHECK_TEXT(converted(&(double){3.4028235e38}, VARVE_F64, VARVE_F32, 4), "3.4028235e38");
    CHECK_TEXT(converted(&(double){0.1}, VARVE_F64, VARVE_F32, 4), "0.1");
    CHECK_TEXT(converted(&(uint64_t){1}, VARVE_U64, VARVE_ENTITY, 8),
               "a VARVE_U64 does not convert to a VARVE_ENTITY");
}
