/* A query as text, matched against a view. A world's own queries cannot look at a past frame, and would make
 * the game wait. As in `varve query`, prefabs and disabled entities count, and change filters do not apply.
 */
#ifndef VARVE_SERIALIZE_INSPECTOR_TERMS_H
#define VARVE_SERIALIZE_INSPECTOR_TERMS_H

#include "serialize/inspector/exchange.h"

typedef struct varve_named_terms {
    varve_exchange *exchange;
    const char *names[VARVE_MAX_TERMS];
    uint32_t flags[VARVE_MAX_TERMS];
    size_t count;
    bool has_failed; /* for lack of memory */
} varve_named_terms;

/* Reads the parameter `query`. False after refusing or reporting. */
bool varve_named_terms_read(varve_named_terms *terms, varve_exchange *exchange);

bool varve_named_terms_match(varve_named_terms *terms, const varve_holder *holder);

#endif
