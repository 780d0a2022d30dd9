/* Pins: a part's overrides that equal its source, or whose field is gone. */
#include "serialize/prefab/linker.h"

const varve_pin *varve_pins_of(const varve_linker *linker, varve_entity entity, size_t *count) {
    const varve_list *pins = varve_linker_own(linker, entity, VARVE_PINS_TYPE);
    *count = pins ? varve_count_of(*pins) : 0;
    return pins ? pins->items : NULL;
}

bool varve_is_pinned(const varve_linker *linker, varve_entity entity, const char *path) {
    size_t count;
    const varve_pin *pins = varve_pins_of(linker, entity, &count);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(varve_text_of(pins[i].path), path) == 0) {
            return true;
        }
    }
    return false;
}

/* Gives the entity its pins but those within `dropped`, and then `added`. Either may be NULL. */
static void rewrite(varve_linker *linker, varve_entity entity, const char *dropped, const varve_pin *added) {
    size_t had, count = 0;
    const varve_pin *pins = varve_pins_of(linker, entity, &had);
    varve_pin *kept = had > 0 || added ? varve_draft_take(&linker->draft, had + 1, sizeof *kept) : NULL;
    if (!kept) {
        return;
    }
    for (size_t i = 0; i < had; i++) {
        kept[count] = pins[i];
        count += !dropped || !varve_path_is_within(varve_text_of(pins[i].path), dropped);
    }
    if (added) {
        kept[count++] = *added;
    }
    if (count == 0) {
        varve_draft_remove(&linker->draft, entity, linker->types[VARVE_PINS_TYPE]);
    } else if (added || count < had) {
        varve_draft_put(&linker->draft, entity, linker->types[VARVE_PINS_TYPE],
                        &(varve_list){kept, count, 0});
    }
}

void varve_pin_path(varve_linker *linker, varve_entity entity, const char *path, const char *orphan_value) {
    if (!varve_is_pinned(linker, entity, path)) {
        rewrite(linker, entity, NULL, &(varve_pin){{path, 0}, {orphan_value, 0}});
    }
}

void varve_pin_leaf(varve_linker *linker, varve_entity entity, const varve_type *type,
                    const varve_leaf *leaf) {
    if (leaf->is_saved && !type->is_switch) {
        varve_pin_path(linker, entity, leaf->path, NULL);
    }
}

void varve_unpin(varve_linker *linker, varve_entity entity, const char *path) {
    rewrite(linker, entity, path, NULL);
}
