/* A component that owns something: a token from a ledger. Every copy takes a new token and every destruction
 * returns one, so destroying a value twice, copying a destroyed one or leaking one fails the test. */
#ifndef VARVE_TESTS_LEDGER_H
#define VARVE_TESTS_LEDGER_H

#include <varve/component.h>

/** Token 0 owns nothing, so `&(Owned){.value = 7}` can be passed in and needs no clean-up. */
typedef struct Owned {
    uint32_t token;
    int32_t value; /**< the only declared field */
} Owned;

/** Starts as all zeros. */
typedef struct ledger {
    size_t live;         /**< tokens held now */
    size_t copies;       /**< values copied so far */
    size_t failing_copy; /**< the hook call that would bring `copies` to this fails, once; 0 is none */
    size_t issued, capacity;
    bool *held; /**< by token */
} ledger;

/** An Owned with both hooks. Set `copy` to NULL for a move-only type. */
varve_component_desc owned_desc(ledger *tokens, const char *name);

/** A value that holds a token, to hand to a move-only type. */
Owned owned_make(ledger *tokens, int32_t value);

/** Whether the value holds a token that has not been returned. */
bool owned_is_live(const ledger *tokens, const Owned *value);

/** Fails the test if any token is still held, and frees the ledger. */
void ledger_close(ledger *tokens);

#endif
