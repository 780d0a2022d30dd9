/* The model's type that memcpy may not move. */
#ifndef VARVE_TESTS_MODEL_PINNED_H
#define VARVE_TESTS_MODEL_PINNED_H

#include "tests/support/ledger.h"

/** As with an Owned, one with token 0 can be passed in and needs no clean-up. */
typedef struct Pinned {
    Owned owned;
    const struct Pinned *self;
    size_t dots; /**< a string of that many, through an adapter; it follows from the number's low byte */
} Pinned;

/** Its default has the number 0. */
varve_component_desc pinned_desc(ledger *tokens, const char *name);

/** Makes a Pinned of what begins with an Owned. */
void pinned_complete(Pinned *value);

bool pinned_is_whole(const Pinned *value);

#endif
