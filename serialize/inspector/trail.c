#include "serialize/inspector/trail.h"

#include "storage/types/notation.h"

bool varve_trail_walk(varve_field_trail *trail, const varve_place *place, uint32_t kinds,
                      varve_trail_visitor *visit, void *user) {
    if (varve_place_is_leaf(place)) {
        return !(kinds & VARVE_KIND_BIT(place->kind)) || visit(place, user);
    }
    bool goes_on = true;
    for (size_t i = 0, count = varve_place_parts_with(place, kinds); goes_on && i < count; i++) {
        const varve_place part = varve_place_part(place, i);
        assert(trail->count < sizeof trail->steps / sizeof trail->steps[0]);
        trail->steps[trail->count++] =
            (varve_trail_step){varve_place_is_struct(place) ? part.field->name : NULL, i};
        goes_on = varve_trail_walk(trail, &part, kinds, visit, user);
        trail->count--;
    }
    return goes_on;
}

const char *varve_trail_spell(const varve_field_trail *trail, char buffer[VARVE_LONGEST_PATH]) {
    varve_text text = {buffer, VARVE_LONGEST_PATH, 0};
    for (size_t i = 0; i < trail->count; i++) {
        if (trail->steps[i].name) {
            varve_text_print(&text, "%s%s", i > 0 ? "." : "", trail->steps[i].name);
        } else {
            varve_text_print(&text, "[%zu]", trail->steps[i].index);
        }
    }
    varve_text_finish(&text);
    return buffer;
}
