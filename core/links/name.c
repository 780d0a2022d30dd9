/* Names and paths as users see them. name_index.c does the finding. */
#include "core/links/name_index.h"
#include "storage/types/notation.h"
#include "storage/types/scalar.h"

varve_status varve_set_name(varve_world *world, varve_entity entity, const char *name) {
    return name && *name ? varve_set(world, entity, VARVE_NAME, &(varve_string){.text = name})
                         : varve_remove(world, entity, VARVE_NAME);
}

varve_entity varve_find(varve_world *world, const char *name) {
    return world && name && *name ? varve_names_find(world, NULL, name, strlen(name), false) : 0;
}

varve_entity varve_find_child(varve_world *world, varve_entity parent, const char *name) {
    const bool possible = world && name && *name && (!parent || varve_is_alive(world, parent));
    return possible ? varve_names_find(world, &parent, name, strlen(name), false) : 0;
}

static varve_place handle_place(varve_entity *entity) {
    return (varve_place){NULL, (char *)entity, sizeof *entity, 1, VARVE_ENTITY};
}

static varve_entity take_step(varve_world *world, varve_entity parent, const char *step, size_t length) {
    if (*step != '#') {
        return varve_names_find(world, &parent, step, length, true);
    }
    varve_entity child = 0;
    varve_error cause;
    const varve_place place = handle_place(&child);
    const bool found = varve_scalar_parse(&place, step + 1, length - 1, &cause) &&
                       varve_is_alive(world, child) && varve_parent(world, child) == parent;
    return found ? child : 0;
}

varve_entity varve_find_path(varve_world *world, varve_entity from, const char *path) {
    if (!world || !path || (from && !varve_is_alive(world, from))) {
        return 0;
    }
    for (bool more = *path; more;) {
        size_t length = 0;
        for (; path[length] && path[length] != '/'; length++) {
            if (path[length] == '\\' && !path[++length]) {
                return 0;
            }
        }
        from = length ? take_step(world, from, path, length) : 0;
        more = from && path[length];
        path += length + 1;
    }
    return from;
}

static void write_step(const varve_world *world, varve_entity entity, varve_text *text) {
    varve_text_append(text, "/", varve_parent(world, entity) != 0);
    const char *name = varve_name(world, entity);
    if (!name) {
        const varve_place place = handle_place(&entity);
        varve_text_append(text, "#", 1);
        varve_place_format(&place, text);
    }
    for (const char *letter = name; letter && *letter; letter++) {
        varve_text_append(text, "\\",
                          *letter == '/' || *letter == '\\' || (*letter == '#' && letter == name));
        varve_text_append(text, letter, 1);
    }
}

static size_t step_length(const varve_world *world, varve_entity entity) {
    varve_text measured = {0};
    write_step(world, entity, &measured);
    return measured.length;
}

/* Links lead up and a path reads down, so it is measured, and then written from its end. */
size_t varve_path_of(const varve_world *world, varve_entity entity, char *out, size_t capacity) {
    const varve_entity last = varve_is_alive(world, entity) ? entity : 0;
    varve_text path = {out, out ? capacity : 0, 0};
    for (varve_entity step = last; step; step = varve_parent(world, step)) {
        path.length += step_length(world, step);
    }
    size_t start = path.length;
    for (varve_entity step = last; step && path.capacity; step = varve_parent(world, step)) {
        start -= step_length(world, step);
        write_step(world, step, &(varve_text){out, path.capacity, start});
    }
    return varve_text_finish(&path);
}
