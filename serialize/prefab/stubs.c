#include "serialize/prefab/stubs.h"

#include "serialize/content/ids.h"
#include "serialize/content/unknown.h"
#include "serialize/prefab/keys.h"
#include "serialize/prefab/update.h"
#include "storage/types/notation.h"

typedef struct fitting {
    varve_linker *linker;
    const varve_content *content;
    const varve_entity *entities;
    varve_map renewed; /* by the id in the file: the one in the world */

    /* Of the stub at hand. */
    size_t number;
    varve_entity entity;
    varve_type_list types;
    VARVE_VECTOR(varve_string) fields;
    VARVE_VECTOR(varve_pin) orphans;
} fitting;

static void keep_old_ids(fitting *work, bool is_prefab) {
    varve_linker *linker = work->linker;
    const varve_content_list *ids = varve_content_ids(work->content);
    for (size_t i = 0; ids && i < ids->count; i++) {
        const varve_entity entity = work->entities[ids->entities[i]];
        const varve_id old = varve_listed_id(ids, i),
                       *now = varve_draft_get(&linker->draft, entity, linker->id);
        if (!now || *now == old || !(is_prefab || varve_has(linker->world, entity, VARVE_PREFAB))) {
            continue;
        }
        varve_id *filed = varve_draft_remember(&linker->draft, &work->renewed, old, sizeof *filed);
        if (filed) {
            *filed = *now;
        }
        if (!varve_linker_own(linker, entity, VARVE_KEY_TYPE) &&
            !varve_stub_is_part(varve_linker_own(linker, entity, VARVE_STUB_TYPE))) {
            varve_draft_put(&linker->draft, entity, linker->types[VARVE_KEY_TYPE], &old);
        }
    }
}

/* ---- Fields ---- */

static varve_list given_fields(const fitting *work) {
    return (varve_list){work->fields.items, work->fields.count, 0};
}

/* The stub's type that a path leads into, or NULL. Sets *present to what the path is called now. */
static const varve_type *follow(fitting *work, const char *path, const char **present) {
    for (size_t i = 0; i < work->types.count; i++) {
        if ((*present = varve_present_path(&work->linker->draft, work->types.items[i], path))) {
            return work->types.items[i];
        }
    }
    return NULL;
}

static void give_leaves(fitting *work, const varve_type *type, const char *path) {
    const varve_outline *outline = varve_outline_of(work->linker, type);
    for (size_t i = 0; i < outline->leaves.count; i++) {
        const char *leaf = outline->leaves.items[i].path;
        if (varve_path_is_within(leaf, path) && !varve_strings_have(given_fields(work), leaf)) {
            VARVE_DRAFT_PUSH(&work->linker->draft, &work->fields, (varve_string){leaf, 0});
        }
    }
}

/* The stub's value in the file that a path leads into. Its type is NULL if there is none. */
static varve_content_column saved_value(const fitting *work, const char *path) {
    const varve_content_view *view = &work->content->view;
    for (size_t i = view->type_count; path && i-- > 0;) {
        if (varve_path_is_within(path, varve_true_name(view->types[i]->name))) {
            const varve_content_column saved =
                varve_content_get(work->content, work->number, view->types[i]->name);
            if (saved.type) {
                return saved;
            }
        }
    }
    return (varve_content_column){0};
}

/* What the file has at a path, as text. An entity is its id. */
static const char *format_saved(const fitting *work, const char *path) {
    const varve_content_column saved = saved_value(work, path);
    if (!saved.type || saved.type->size == 0) {
        return "null";
    }
    varve_place place = varve_shape_place(&varve_content_type(saved.type)->shape, saved.values, 0);
    if (!varve_place_follow(&place, path + strlen(varve_true_name(saved.type->name)), &(bool){false},
                            &(varve_error){0})) {
        return "null";
    }
    const uint64_t reference =
        varve_place_is_leaf(&place) && place.kind == VARVE_ENTITY ? varve_place_bits(&place) : 0;
    if (reference > 0 && reference <= work->content->view.entity_count) {
        return varve_key_text(work->linker, varve_id_of(work->linker->world, work->entities[reference - 1]));
    }
    varve_text measured = {0};
    varve_place_format(&place, &measured);
    varve_text text = {varve_draft_take(&work->linker->draft, measured.length + 1, 1), measured.length + 1,
                       0};
    if (!text.buffer) {
        return "null";
    }
    varve_place_format(&place, &text);
    return text.buffer;
}

/* A migration may have moved an override to fields that the file did not have. Returns whether it did. */
static bool give_migrated(fitting *work, const char *path) {
    const varve_content_column saved = saved_value(work, path);
    const char *name;
    const varve_type *type = saved.type ? follow(work, varve_true_name(saved.type->name), &name) : NULL;
    if (!type || type->desc.version == saved.type->version) {
        return false;
    }
    bool has_moved = false;
    const varve_outline *outline = varve_outline_of(work->linker, type);
    const void *value = varve_present_value(work->linker->world, work->entity, type);
    for (size_t i = 0; i < outline->leaves.count; i++) {
        const varve_leaf *leaf = &outline->leaves.items[i];
        varve_place place = varve_shape_place(&varve_content_type(saved.type)->shape, saved.values, 0);
        if (varve_stub_gives((varve_list){0}, type, leaf, value) && !leaf->field->was &&
            !varve_place_follow(&place, leaf->path + strlen(name), &(bool){false}, &(varve_error){0})) {
            give_leaves(work, type, leaf->path);
            has_moved = true;
        }
    }
    return has_moved;
}

/* Makes an orphan an override again if its field is back, and can hold its value. */
static bool revive(fitting *work, const varve_pin *orphan) {
    varve_linker *linker = work->linker;
    const char *path;
    const varve_type *type = follow(work, varve_text_of(orphan->path), &path);
    void *value = type && type->desc.field_count > 0 && !varve_type_is_move_only(type) &&
                          !varve_strings_have(given_fields(work), path)
                      ? varve_draft_write(&linker->draft, work->entity, type)
                      : NULL;
    if (!value) {
        return false;
    }
    const char *rest = path + strlen(varve_true_name(type->desc.name)), *text = varve_text_of(orphan->value);
    varve_place place = varve_shape_place(&type->shape, value, 0);
    varve_error cause;
    if (!varve_place_follow(&place, rest, &(bool){false}, &cause)) {
        return false;
    }
    const varve_entity target = varve_place_is_leaf(&place) && place.kind == VARVE_ENTITY
                                    ? varve_find_id(linker->world, varve_id_from_text(text))
                                    : 0;
    if (target) {
        varve_place_store_bits(&place, target);
    } else if ((varve_field_kinds(place.field) & VARVE_KIND_BIT(VARVE_ENTITY)) ||
               !varve_value_parse(varve_world_host(linker->world), type, value, rest, &place, text, &cause)) {
        return false;
    }
    give_leaves(work, type, path);
    return true;
}

/* A level has the fields that it does not give as they were initially, which may since have changed. */
static void reset_the_rest(fitting *work, const varve_type *type) {
    varve_draft *draft = &work->linker->draft;
    const varve_outline *outline = varve_outline_of(work->linker, type);
    for (size_t i = 0; i < outline->leaves.count && varve_is_shared(work->linker, type, true); i++) {
        const varve_leaf *leaf = &outline->leaves.items[i];
        if (varve_strings_have(given_fields(work), leaf->path) ||
            !varve_stub_gives((varve_list){0}, type, leaf, varve_draft_get(draft, work->entity, type))) {
            continue;
        }
        void *value = varve_draft_write(draft, work->entity, type);
        if (value && !varve_leaf_assign(type, leaf, value, type->initial)) {
            VARVE_DRAFT_FAIL(draft, VARVE_ERR_MEMORY, "out of memory for a copy of %s", leaf->path);
        }
    }
}

static void fit_fields(fitting *work, varve_stub *stub) {
    varve_draft *draft = &work->linker->draft;
    work->fields.count = work->orphans.count = 0;
    varve_draft_list_types(draft, work->entity, &work->types);
    for (size_t i = 0; i < varve_count_of(stub->fields); i++) {
        const char *path = varve_text_of(((const varve_string *)stub->fields.items)[i]), *present;
        const varve_type *type = follow(work, path, &present);
        if (type) {
            give_leaves(work, type, present);
        } else if (saved_value(work, path).type && !give_migrated(work, path)) {
            VARVE_DRAFT_PUSH(draft, &work->orphans, (varve_pin){{path, 0}, {format_saved(work, path), 0}});
        }
    }
    for (size_t i = 0; i < varve_count_of(stub->orphans); i++) {
        const varve_pin *orphan = (const varve_pin *)stub->orphans.items + i;
        if (*varve_text_of(orphan->value) && !revive(work, orphan)) {
            VARVE_DRAFT_PUSH(draft, &work->orphans, *orphan);
        }
    }
    for (size_t i = 0; work->content->view.is_level && i < work->types.count; i++) {
        reset_the_rest(work, work->types.items[i]);
    }
    stub->fields = given_fields(work);
    stub->orphans = (varve_list){work->orphans.items, work->orphans.count, 0};
}

/* ---- The whole ---- */

static void fit_stub(fitting *work, varve_stub stub) {
    varve_linker *linker = work->linker;
    if (varve_stub_is_part(&stub) && !stub.of) {
        stub.of = varve_stub_root_above(linker, work->entity);
    }
    const varve_id *renewed = varve_draft_recall(&work->renewed, varve_id_from_text(stub.prefab.text));
    if (renewed && !varve_find_named_prefab(linker, varve_text_of(stub.prefab))) {
        stub.prefab = (varve_string){varve_key_text(linker, *renewed), 0};
    }
    fit_fields(work, &stub);
    varve_draft_put(&linker->draft, work->entity, linker->types[VARVE_STUB_TYPE], &stub);
}

void varve_fit_stubs(varve_linker *linker, const varve_content *content, const varve_entity *entities,
                     bool is_prefab) {
    fitting work = {.linker = linker, .content = content, .entities = entities};
    keep_old_ids(&work, is_prefab);
    for (; work.number < content->view.entity_count && varve_linker_ok(linker); work.number++) {
        work.entity = entities[work.number];
        const varve_stub *stub =
            varve_present_value(linker->world, work.entity, linker->types[VARVE_STUB_TYPE]);
        if (stub) {
            fit_stub(&work, *stub);
        }
    }
}
