#include "storage/types/trail.h"

#include "storage/types/notation.h"

/* A diff spells one for each element that changed, and printf is too slow for that. */
static void append_index(varve_text *text, size_t index) {
    char letters[sizeof "[18446744073709551615]"], *end = letters + sizeof letters, *first = end;
    *--first = ']';
    do {
        *--first = (char)('0' + index % 10);
        index /= 10;
    } while (index > 0);
    *--first = '[';
    varve_text_append(text, first, (size_t)(end - first));
}

static void append_steps(varve_text *text, const varve_trail *last) {
    if (!last) {
        return;
    }
    append_steps(text, last->outer);
    if (!last->name) {
        append_index(text, last->index);
        return;
    }
    if (last->outer) {
        varve_text_append(text, ".", 1);
    }
    varve_text_append(text, last->name, strlen(last->name));
}

size_t varve_trail_format(const varve_trail *trail, char *buffer, size_t capacity) {
    varve_text text = {buffer, capacity, 0};
    append_steps(&text, trail);
    return varve_text_finish(&text);
}

bool varve_trail_walk(const varve_place *place, const varve_trail *trail, uint32_t kinds,
                      varve_trail_visitor *visit, void *user) {
    if (varve_place_is_leaf(place)) {
        return !(kinds & VARVE_KIND_BIT(place->kind)) || visit(place, trail, user);
    }
    for (size_t i = 0, count = varve_place_parts_with(place, kinds); i < count; i++) {
        const varve_place part = varve_place_part(place, i);
        const varve_trail step = {trail, varve_place_is_struct(place) ? part.field->name : NULL, i};
        if (!varve_trail_walk(&part, &step, kinds, visit, user)) {
            return false;
        }
    }
    return true;
}
