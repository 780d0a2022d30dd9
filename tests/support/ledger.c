#include "tests/support/ledger.h"

#include "tests/support/check.h"

#include <stdlib.h>

Owned owned_make(ledger *tokens, int32_t value) {
    if (++tokens->issued >= tokens->capacity) {
        tokens->capacity = tokens->issued * 2;
        tokens->held = realloc(tokens->held, tokens->capacity * sizeof(bool));
        CHECK(tokens->held != NULL);
    }
    tokens->held[tokens->issued] = true;
    tokens->live++;
    return (Owned){(uint32_t)tokens->issued, value};
}

bool owned_is_live(const ledger *tokens, const Owned *value) {
    return value->token != 0 && value->token <= tokens->issued && tokens->held[value->token];
}

static bool copy(void *to, const void *from, size_t count, void *user) {
    ledger *tokens = user;
    if (tokens->failing_copy > tokens->copies && tokens->failing_copy <= tokens->copies + count) {
        tokens->failing_copy = 0;
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const Owned *source = (const Owned *)from + i;
        if (source->token != 0 && !owned_is_live(tokens, source)) {
            FAIL("value %d (token %u) was copied after it was destroyed", source->value, source->token);
        }
        ((Owned *)to)[i] = owned_make(tokens, source->value);
    }
    tokens->copies += count;
    return true;
}

static void destroy(void *values, size_t count, void *user) {
    ledger *tokens = user;
    for (size_t i = 0; i < count; i++) {
        const Owned *value = (const Owned *)values + i;
        if (value->token == 0) {
            continue;
        }
        if (!owned_is_live(tokens, value)) {
            FAIL("value %d (token %u) was destroyed twice, or never made", value->value, value->token);
        }
        tokens->held[value->token] = false;
        tokens->live--;
    }
}

varve_component_desc owned_desc(ledger *tokens, const char *name) {
    static const varve_field fields[] = {VARVE_FIELD(Owned, value, VARVE_I32)};
    return (varve_component_desc){.name = name,
                                  .size = sizeof(Owned),
                                  .align = _Alignof(Owned),
                                  .fields = fields,
                                  .field_count = LENGTH(fields),
                                  .copy = copy,
                                  .destroy = destroy,
                                  .user = tokens};
}

void ledger_close(ledger *tokens) {
    free(tokens->held);
    if (tokens->live != 0) {
        FAIL("%zu owned values were never destroyed", tokens->live);
    }
    *tokens = (ledger){0};
}
