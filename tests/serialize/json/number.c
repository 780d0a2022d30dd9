/* The quick way with short decimals agrees with the general one. */
#include "serialize/json/number.h"
#include "tests/support/fixture.h"

#include <stdio.h>

Test(json_number, short_decimals_are_read_and_written_as_any_other) {
    uint64_t state = 1;
    for (int i = 0; i < 60000; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        char typed[40], general[VARVE_SCALAR_TEXT_SIZE], quick[VARVE_SCALAR_TEXT_SIZE + 1] = "";
        const int decimals = 1 + (int)(state >> 8 & 7);
        const size_t length =
            (size_t)snprintf(typed, sizeof typed, "%u.%0*u1", (unsigned)(state >> 38) >> (i / 2 % 27),
                             decimals, (unsigned)(state >> 11) % (1U << 3 * decimals));
        check_context("%s", typed);

        uint64_t expected = 0, actual = 0;
        const varve_place by_general = {NULL, (char *)&expected, i % 2 ? 4 : 8, 1,
                                        i % 2 ? VARVE_F32 : VARVE_F64};
        varve_place by_quick = by_general;
        by_quick.data = (char *)&actual;
        CHECK(varve_scalar_parse(&by_general, typed, length, &(varve_error){0}));
        CHECK(varve_json_parse_scalar(&by_quick, typed, length, &(varve_error){0}));
        CHECK_EQ(actual, expected);

        const size_t written = varve_json_format_scalar(&by_quick, quick);
        CHECK_LE(written, strlen(varve_scalar_format(&by_general, general)));
        CHECK(varve_scalar_parse(&by_quick, quick, written, &(varve_error){0}));
        CHECK_EQ(actual, expected);
    }
}
