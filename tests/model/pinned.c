#include "tests/model/pinned.h"

#include "tests/support/check.h"

static const char dots[] = "................";

static size_t dots_for(const Pinned *value) {
    return (uint8_t)value->owned.value % sizeof dots;
}

void pinned_complete(Pinned *value) {
    value->self = value;
    value->dots = dots_for(value);
}

bool pinned_is_whole(const Pinned *value) {
    return value->self == value && value->dots == dots_for(value);
}

static const char *get_dots(const void *string, size_t *length, void *user) {
    (void)user;
    *length = *(const size_t *)string;
    return dots;
}

static bool set_dots(void *string, const char *text, size_t length, void *user) {
    (void)text, (void)user;
    *(size_t *)string = length;
    return true;
}

static bool construct(void *values, size_t count, void *tokens) {
    for (Pinned *value = values; count > 0; value++, count--) {
        *value = (Pinned){owned_make(tokens, 0), value, 0};
    }
    return true;
}

static void destroy(void *values, size_t count, void *tokens) {
    for (Pinned *value = values; count > 0; value++, count--) {
        CHECK(value->self == value);
        owned_desc(tokens, "").destroy(&value->owned, 1, tokens);
        value->self = NULL;
    }
}

static bool copy(void *to, const void *from, size_t count, void *tokens) {
    for (size_t i = 0; i < count; i++) {
        Pinned *made = (Pinned *)to + i;
        const Pinned *source = (const Pinned *)from + i;
        CHECK(source->self == source);
        *made = (Pinned){.self = made, .dots = source->dots};
        if (!owned_desc(tokens, "").copy(&made->owned, &source->owned, 1, tokens)) {
            destroy(to, i, tokens);
            return false;
        }
    }
    return true;
}

static void relocate(void *to, void *from, size_t count, void *tokens) {
    (void)tokens;
    for (Pinned *made = to, *source = from; count > 0; made++, source++, count--) {
        CHECK(source->self == source);
        *made = (Pinned){source->owned, made, source->dots};
        source->self = NULL;
    }
}

varve_component_desc pinned_desc(ledger *tokens, const char *name) {
    static const varve_string_adapter adapter = {get_dots, set_dots, NULL};
    static const varve_field fields[] = {
        VARVE_FIELD(Pinned, owned.value, VARVE_I32),
        VARVE_FIELD_WITH(Pinned, dots, VARVE_STRING, .string_adapter = &adapter)};
    return (varve_component_desc){.name = name,
                                  .size = sizeof(Pinned),
                                  .align = _Alignof(Pinned),
                                  .fields = fields,
                                  .field_count = LENGTH(fields),
                                  .copy = copy,
                                  .destroy = destroy,
                                  .user = tokens,
                                  .construct = construct,
                                  .relocate = relocate};
}
