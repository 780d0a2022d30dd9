/* A locale whose decimal point is a comma. */
#ifndef VARVE_TESTS_LOCALE_DECIMAL_COMMA_H
#define VARVE_TESTS_LOCALE_DECIMAL_COMMA_H

#include <stdbool.h>

/** Switches the process to such a locale. With glibc the build supplies one, and the test fails without it.
 * Other C libraries need de_DE.UTF-8 installed: if it is not, this returns false. */
bool use_decimal_comma(void);

#endif
