/* Fields by path. Each call finds its target, works on it in place, and then either reports the cause of
 * its failure along with the path or, after a write, marks the value as changed and tells observers. */
#include "core/world/world.h"
#include "storage/base/hash.h"
#include "storage/types/notation.h"
#include "storage/types/owned.h"
#include "storage/types/scalar.h"
#include "storage/types/shape_check.h"

#include <stdio.h>

typedef struct target {
    varve_world *world;
    varve_entity entity;
    const char *path;
    bool writing;
    const varve_type *type;
    void *value;
    varve_place place;
    varve_place measured; /* if the path ends in .length, that list or array; otherwise its data is NULL */
    uint64_t length;      /* what `place` points to in that case */
    varve_transitions transitions;
    varve_error cause;
} target;

/* ---- Finding ---- */

static const varve_type *type_named(const varve_storage *storage, const char *name, size_t length) {
    const uint64_t hash = varve_hash(name, length);
    size_t probe = 0;
    for (const varve_type *type; (type = varve_map_next(&storage->names, hash, &probe));) {
        if (strncmp(type->desc.name, name, length) == 0 && !type->desc.name[length]) {
            return type;
        }
    }
    return NULL;
}

static void refuse_component(target *it) {
    varve_guess guess = {.wrong = it->path, .length = strlen(it->path)};
    for (; guess.length > 0; guess.length--) {
        if (!strchr(".[", it->path[guess.length])) {
            continue;
        }
        for (varve_component each = {0}; (each = varve_next_component(it->world, each)).id;) {
            varve_guess_consider(&guess, varve_describe(it->world, each)->name);
        }
    }
    varve_explain(&it->cause, VARVE_ERR_MISSING, "no component type's name begins the path%s",
                  varve_guess_hint(&guess));
}

/* Tries each prefix of the path that could be a component's name, longest first. */
static const void *find_value(target *it) {
    const bool is_resource = it->entity == VARVE_RESOURCES;
    const varve_type *absent = NULL;
    for (size_t length = strlen(it->path); length > 0; length--) {
        it->type = strchr(".[", it->path[length]) ? type_named(&it->world->storage, it->path, length) : NULL;
        if (it->type) {
            const varve_component component = {it->type->id};
            const void *value = is_resource ? varve_resource(it->world, component)
                                            : varve_get(it->world, it->entity, component);
            if (value) {
                return value;
            }
            absent = absent ? absent : it->type;
        }
    }
    if (absent) {
        varve_explain(&it->cause, VARVE_ERR_MISSING, is_resource ? "there is no resource %s" : "it has no %s",
                      absent->desc.name);
    } else {
        refuse_component(it);
    }
    return NULL;
}

/* Lets observers keep the value that is about to be written. */
static bool expect_write(target *it) {
    if (!it->writing || it->entity == VARVE_RESOURCES ||
        varve_transitions_add(it->world, &it->transitions, VARVE_ON_SET, it->entity, it->type->id)) {
        return true;
    }
    it->cause = *varve_last_error(it->world);
    return false;
}

static bool find(target *it, bool has_arguments) {
    if (!it->world || !it->path || !has_arguments) {
        return VARVE_BECAUSE(&it->cause, VARVE_ERR_ARGUMENT, "an argument is NULL");
    }
    /* Not varve_busy_check, which would report at once: `conclude` reports, with the path. */
    if (it->writing && varve_host_is_busy(varve_world_host(it->world))) {
        return VARVE_BECAUSE(&it->cause, VARVE_ERR_BUSY,
                             "this is inside an observer, hook, callback or parallel system");
    }
    if (it->entity != VARVE_RESOURCES && !varve_is_alive(it->world, it->entity)) {
        return VARVE_BECAUSE(&it->cause, VARVE_ERR_STALE, "it is not alive");
    }
    if (!(it->value = (void *)find_value(it))) {
        return false;
    }
    bool is_length;
    it->place = varve_shape_place(&it->type->shape, it->value, 0);
    if (!varve_place_follow(&it->place, it->path + strlen(it->type->desc.name), &is_length, &it->cause)) {
        return false;
    }
    if (is_length) {
        it->measured = it->place;
        it->length = varve_place_part_count(&it->measured);
        it->place = (varve_place){it->place.field, (char *)&it->length, sizeof it->length, 1, VARVE_U64};
    }
    return expect_write(it);
}

static bool expect(target *it, bool suits, const char *wanted) {
    return (suits && varve_place_is_leaf(&it->place)) ||
           VARVE_BECAUSE(&it->cause, VARVE_ERR_MISMATCH, "it is %s %s, not %s",
                         varve_place_is_array(&it->place) ? "an array of" : "a",
                         varve_kind_name(it->place.kind), wanted);
}

static bool expect_scalar(target *it, varve_kind kind) {
    return expect(it, varve_kind_is_scalar(it->place.kind), kind == VARVE_ENTITY ? "an entity" : "a number");
}

static bool expect_text(target *it) {
    const varve_kind kind = it->place.kind;
    return expect(it, kind == VARVE_STRING || kind == VARVE_TEXT || kind == VARVE_ENUM, "text or an enum");
}

/* ---- Ending ---- */

static varve_status conclude(const target *it, bool ok) {
    if (ok) {
        return VARVE_OK;
    }
    if (it->writing && it->type && it->world->observers.transitions) {
        it->world->observers.transitions->release_old_values(it->world);
        varve_arena_reset(&it->world->scratch);
    }
    char owner[48] = "the resources";
    if (it->entity != VARVE_RESOURCES) {
        snprintf(owner, sizeof owner, VARVE_ENTITY_FORMAT, VARVE_ENTITY_PARTS(it->entity));
    }
    return VARVE_FAIL(it->world ? varve_world_host(it->world) : NULL, it->cause.status,
                      "cannot %s %.100s of %s: %s", it->writing ? "write" : "read",
                      it->path ? it->path : "a field", owner, it->cause.message);
}

static const varve_allocator *allocator_of(const target *it) {
    return &it->type->allocator;
}

/* Resizes the list whose length has just been written. */
static bool apply_length(target *it) {
    assert(it->measured.data);
    if (varve_place_is_array(&it->measured)) {
        return VARVE_BECAUSE(&it->cause, VARVE_ERR_MISMATCH, "an array's length is fixed");
    }
    return varve_place_resize(&it->measured, allocator_of(it), it->length, &it->cause);
}

static varve_status conclude_write(target *it, bool ok) {
    if (!ok || (it->measured.data && !apply_length(it))) {
        return conclude(it, false);
    }
    assert(it->writing && it->type);
    const varve_component component = {it->type->id};
    if (it->entity == VARVE_RESOURCES) {
        varve_resource_mut(it->world, component);
        return VARVE_OK;
    }
    varve_get_mut(it->world, it->entity, component);
    varve_notify(it->world, VARVE_ON_SET, it->entity, component.id);
    varve_transitions_announce(it->world, &it->transitions, VARVE_ON_ENTER);
    return varve_world_end(it->world, VARVE_OK);
}

static bool finish_text(target *it, varve_text *text, size_t *length) {
    const size_t needed = varve_text_finish(text);
    if (length) {
        *length = needed;
    }
    return length || needed < text->capacity ||
           VARVE_BECAUSE(&it->cause, VARVE_ERR_LIMIT, "its text needs %zu bytes, and the buffer has %zu",
                         needed + 1, text->capacity);
}

/* ---- The calls ---- */

varve_status varve_field_describe(varve_world *world, varve_entity entity, const char *path,
                                  varve_field_info *out) {
    target it = {.world = world, .entity = entity, .path = path};
    if (!find(&it, out)) {
        return conclude(&it, false);
    }
    *out = (varve_field_info){.component = {it.type->id},
                              .field = it.place.field,
                              .kind = it.place.kind,
                              .is_array = varve_place_is_array(&it.place),
                              .part_count = varve_place_part_count(&it.place),
                              .data = it.measured.data ? NULL : it.place.data,
                              .size = it.place.size * it.place.count};
    return VARVE_OK;
}

static varve_status get(varve_world *world, varve_entity entity, const char *path, varve_kind kind, void *out,
                        size_t size) {
    target it = {.world = world, .entity = entity, .path = path};
    const varve_place to = {NULL, out, size, 1, kind};
    return conclude(&it, find(&it, out) && expect_scalar(&it, kind) &&
                             varve_scalar_convert(&to, &it.place, &it.cause));
}

static varve_status set(varve_world *world, varve_entity entity, const char *path, varve_kind kind,
                        void *value, size_t size) {
    target it = {.world = world, .entity = entity, .path = path, .writing = true};
    const varve_place from = {NULL, value, size, 1, kind};
    return conclude_write(&it, find(&it, true) && expect_scalar(&it, kind) &&
                                   varve_scalar_convert(&it.place, &from, &it.cause));
}

varve_status varve_field_get_bool(varve_world *world, varve_entity entity, const char *path, bool *out) {
    return get(world, entity, path, VARVE_BOOL, out, sizeof *out);
}

varve_status varve_field_set_bool(varve_world *world, varve_entity entity, const char *path, bool value) {
    return set(world, entity, path, VARVE_BOOL, &value, sizeof value);
}

varve_status varve_field_get_int(varve_world *world, varve_entity entity, const char *path, int64_t *out) {
    return get(world, entity, path, VARVE_I64, out, sizeof *out);
}

varve_status varve_field_set_int(varve_world *world, varve_entity entity, const char *path, int64_t value) {
    return set(world, entity, path, VARVE_I64, &value, sizeof value);
}

varve_status varve_field_get_uint(varve_world *world, varve_entity entity, const char *path, uint64_t *out) {
    return get(world, entity, path, VARVE_U64, out, sizeof *out);
}

varve_status varve_field_set_uint(varve_world *world, varve_entity entity, const char *path, uint64_t value) {
    return set(world, entity, path, VARVE_U64, &value, sizeof value);
}

varve_status varve_field_get_float(varve_world *world, varve_entity entity, const char *path, double *out) {
    return get(world, entity, path, VARVE_F64, out, sizeof *out);
}

varve_status varve_field_set_float(varve_world *world, varve_entity entity, const char *path, double value) {
    return set(world, entity, path, VARVE_F64, &value, sizeof value);
}

varve_status varve_field_get_entity(varve_world *world, varve_entity entity, const char *path,
                                    varve_entity *out) {
    return get(world, entity, path, VARVE_ENTITY, out, sizeof *out);
}

varve_status varve_field_set_entity(varve_world *world, varve_entity entity, const char *path,
                                    varve_entity value) {
    return set(world, entity, path, VARVE_ENTITY, &value, sizeof value);
}

varve_status varve_field_get_text(varve_world *world, varve_entity entity, const char *path, char *out,
                                  size_t capacity, size_t *length) {
    target it = {.world = world, .entity = entity, .path = path};
    if (!find(&it, out || !capacity) || !expect_text(&it)) {
        return conclude(&it, false);
    }
    varve_text text = {out, capacity, 0};
    if (it.place.kind == VARVE_ENUM) {
        varve_place_format(&it.place, &text);
    } else {
        size_t count;
        const char *letters = varve_place_text(&it.place, &count);
        varve_text_append(&text, letters, count);
    }
    return conclude(&it, finish_text(&it, &text, length));
}

varve_status varve_field_set_text(varve_world *world, varve_entity entity, const char *path,
                                  const char *text) {
    target it = {.world = world, .entity = entity, .path = path, .writing = true};
    if (!find(&it, true) || !expect_text(&it)) {
        return conclude(&it, false);
    }
    text = text ? text : "";
    return conclude_write(
        &it, it.place.kind == VARVE_ENUM
                 ? varve_scalar_parse(&it.place, text, strlen(text), &it.cause)
                 : varve_place_assign_text(&it.place, allocator_of(&it), text, strlen(text), &it.cause));
}

varve_status varve_field_format(varve_world *world, varve_entity entity, const char *path, char *out,
                                size_t capacity, size_t *length) {
    target it = {.world = world, .entity = entity, .path = path};
    if (!find(&it, out || !capacity)) {
        return conclude(&it, false);
    }
    varve_text text = {out, capacity, 0};
    varve_place_format(&it.place, &text);
    return conclude(&it, finish_text(&it, &text, length));
}

varve_status varve_field_parse(varve_world *world, varve_entity entity, const char *path, const char *text) {
    target it = {.world = world, .entity = entity, .path = path, .writing = true};
    return conclude_write(&it,
                          find(&it, text) && varve_value_parse(varve_world_host(world), it.type, it.value,
                                                               path + strlen(it.type->desc.name), &it.place,
                                                               text, &it.cause));
}
