#define _POSIX_C_SOURCE 200112L /* NOLINT: for setenv */

#include "tests/locale/decimal_comma.h"

#include "tests/support/check.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

bool use_decimal_comma(void) {
#ifdef __GLIBC__
    if (setenv("LOCPATH", VARVE_TEST_LOCALES, 1) != 0 || !setlocale(LC_NUMERIC, "decimal_comma")) {
        FAIL("localedef did not build the locale decimal_comma in %s", VARVE_TEST_LOCALES);
    }
#else
    if (!setlocale(LC_NUMERIC, "de_DE.UTF-8")) {
        return false;
    }
#endif
    char text[8];
    snprintf(text, sizeof text, "%.1f", 1.5);
    CHECK_TEXT(text, "1,5");
    return true;
}
