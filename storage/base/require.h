/* For validators. A check returns the text of the first condition that does not hold, or NULL. */
#ifndef VARVE_STORAGE_BASE_REQUIRE_H
#define VARVE_STORAGE_BASE_REQUIRE_H

#define VARVE_REQUIRE(condition) \
    do {                         \
        if (!(condition)) {      \
            return #condition;   \
        }                        \
    } while (0)

#endif
