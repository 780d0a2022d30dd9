#include "core/frame/state.h"

#include "storage/types/notation.h"
#include "storage/types/owned.h"

varve_status varve_short_name_check(varve_host *host, const char *name, const char *what) {
    if (!name || !*name) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "a %s needs a name", what);
    }
    const size_t length = strlen(name);
    if (!varve_text_is_printable(name, length)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "the name of a %s must be UTF-8 with no control character", what);
    }
    if (length > VARVE_MAX_PROFILE_NAME) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "the name of a %s has at most %u bytes, unlike '%s'", what,
                          VARVE_MAX_PROFILE_NAME, name);
    }
    return VARVE_OK;
}

const char *varve_short_name_assign(varve_short_name to, const char *name) {
    assert(strlen(name) < sizeof(varve_short_name));
    memset(to, 0, sizeof(varve_short_name));
    return memcpy(to, name, strlen(name) + 1);
}

void *varve_state_write(varve_world *world, const varve_type *type) {
    assert(type);
    const varve_component component = {type->id};
    return varve_state(world, type) || varve_took_effect(varve_resource_set(world, component, NULL))
               ? varve_resource_mut(world, component)
               : NULL;
}

bool varve_state_splice(const varve_type *type, void *state, size_t field, size_t index, size_t removed,
                        const void *items, size_t added) {
    /* It is a varve_list even where it has an adapter, which could only add at the end. */
    varve_place list = varve_state_list(type, state, field);
    varve_field plain = *list.field;
    plain.list_adapter = NULL;
    list.field = &plain;
    return varve_place_splice(&list, &type->allocator, index, removed, items, added);
}

static char *entry_at(const varve_type *type, const varve_list *entries, size_t place) {
    assert(place < entries->count && entries->items);
    return (char *)entries->items + place * type->desc.fields[0].item_size;
}

/* Sets *place to where the first entry of this name is, or belongs. */
static void *search(const varve_world *world, const varve_type *type, const char *name, size_t *place) {
    const varve_list *entries = varve_state(world, type);
    void *found = NULL;
    *place = 0;
    for (size_t end = entries ? entries->count : 0; *place < end;) {
        const size_t middle = *place + (end - *place) / 2;
        char *entry = entry_at(type, entries, middle);
        const int order = strncmp(entry, name, sizeof(varve_short_name));
        if (order < 0) {
            *place = middle + 1;
        } else {
            end = middle;
            found = order == 0 ? entry : NULL;
        }
    }
    return found;
}

const void *varve_system_entry_find(const varve_world *world, const varve_type *type, const char *name) {
    size_t place;
    return search(world, type, name, &place);
}

void *varve_system_entry_write(varve_world *world, const varve_type *type, const char *name) {
    void *state = varve_state_write(world, type);
    size_t place;
    void *entry = search(world, type, name, &place);
    if (!state || entry) {
        return entry;
    }
    if (!varve_state_splice(type, state, 0, place, 0, NULL, 1)) {
        varve_report(varve_world_host(world), VARVE_ERR_MEMORY, "out of memory for the state of system '%s'",
                     name);
        return NULL;
    }
    entry = entry_at(type, state, place);
    varve_short_name_assign(entry, name);
    return entry;
}

void varve_system_entry_erase(varve_world *world, const varve_type *type, const char *name) {
    size_t place;
    if (search(world, type, name, &place)) {
        /* Taking items out of a list that a world owns needs no memory. */
        varve_state_splice(type, varve_state_write(world, type), 0, place, 1, NULL, 0);
    }
}
