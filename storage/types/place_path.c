/* Finding a part of a value by its path, such as `.items[3].count`. */
#include "storage/base/prefix.h"
#include "storage/types/place.h"
#include "storage/types/scalar.h"

varve_guess varve_guess_field(const varve_field *parent, const char *wrong, size_t length) {
    varve_guess guess = {.wrong = wrong, .length = length};
    for (size_t i = 0; i < parent->field_count; i++) {
        varve_guess_consider(&guess, parent->fields[i].name);
    }
    return guess;
}

/* Each step returns the rest of the path, or NULL with a cause. */

static const char *step_to_field(varve_place *place, const char *path, varve_error *cause) {
    const int shown = (int)VARVE_MIN(strcspn(path, ".["), 48);
    if (shown == 0) {
        varve_explain(cause, VARVE_ERR_ARGUMENT, "a name must follow each dot");
        return NULL;
    }
    if (!varve_place_is_struct(place)) {
        varve_explain(cause, VARVE_ERR_MISSING, "%s has no field \"%.*s\": %s", place->field->name, shown,
                      path, varve_place_is_leaf(place) ? "it is not a struct" : "an [index] must come first");
        return NULL;
    }
    for (size_t i = 0; i < place->field->field_count; i++) {
        const char *rest = varve_after_steps(path, place->field->fields[i].name);
        if (rest) {
            *place = varve_place_part(place, i);
            return rest;
        }
    }
    varve_guess guess = varve_guess_field(place->field, path, strcspn(path, ".["));
    varve_explain(cause, VARVE_ERR_MISSING, "there is no field \"%.*s\"%s", shown, path,
                  place->field->field_count ? varve_guess_hint(&guess) : ": the type declares none");
    return NULL;
}

static const char *step_to_index(varve_place *place, const char *path, varve_error *cause) {
    const size_t digits = strspn(path, "0123456789");
    if (digits == 0 || path[digits] != ']' || !strchr(".[", path[digits + 1])) {
        varve_explain(cause, VARVE_ERR_ARGUMENT, "an index is written as in name[3] or name[3].field");
        return NULL;
    }
    size_t index = 0;
    for (size_t i = 0; i < digits; i++) {
        index = index < SIZE_MAX / 10 ? index * 10 + (size_t)(path[i] - '0') : SIZE_MAX;
    }
    const varve_field *field = place->field;
    if (varve_place_is_array(place) || varve_place_is_list(place)) {
        const size_t count = varve_place_part_count(place);
        if (index >= count) {
            varve_explain(cause, VARVE_ERR_MISSING, "index %.*s is past the end of %s, whose length is %zu",
                          (int)VARVE_MIN(digits, 24), path, field->name, count);
            return NULL;
        }
        *place = varve_place_part(place, index);
    } else if (index != 0 || !field->name || field->count > 1 || field->kind == VARVE_LIST) {
        /* Index 0 passes on a plain member, since an array of one is declared in the same way. */
        varve_explain(cause, VARVE_ERR_MISSING, "[%.*s] follows what is not an array or list",
                      (int)VARVE_MIN(digits, 24), path);
        return NULL;
    }
    return path + digits + 1;
}

bool varve_place_follow(varve_place *place, const char *path, bool *is_length, varve_error *cause) {
    *is_length = false;
    while (path && *path) {
        if ((varve_place_is_array(place) || varve_place_is_list(place)) && strcmp(path, ".length") == 0) {
            return *is_length = true;
        }
        path = *path == '.' ? step_to_field(place, path + 1, cause) : step_to_index(place, path + 1, cause);
    }
    return path != NULL;
}
