/* A finder is a field index on one key field. A number is its own key. The key of text is its hash, and
 * hashes may collide, so a lookup checks each entity that the index gives. */
#include "core/links/field_index.h"
#include "core/links/key_field.h"
#include "core/links/written_values.h"
#include "storage/base/hash.h"
#include "storage/types/scalar.h"

struct varve_finder {
    varve_attachment attachment;
    varve_world *world;
    varve_component component;
    char *path;
    varve_key_field key; /* as the index reads it; all zeros while the type has no such field */
    varve_field_index *index;
};

/* ---- The key ---- */

static bool resolve(const varve_finder *finder, varve_key_field *key, varve_error *cause) {
    if (!varve_key_field_resolve(&finder->world->storage, finder->component, finder->path, key, cause)) {
        return false;
    }
    if (varve_key_field_is_float(key)) {
        *key = (varve_key_field){0};
        return VARVE_BECAUSE(cause, VARVE_ERR_MISMATCH, "it is a float, not an integer, an enum or text");
    }
    return true;
}

static bool refresh(void *user) {
    varve_finder *finder = user;
    const varve_key_field before = finder->key;
    resolve(finder, &finder->key, &(varve_error){0});
    return varve_key_field_equal(&before, &finder->key);
}

static size_t keys_of(const void *value, uint32_t parent, uint64_t *keys, size_t capacity, void *user) {
    const varve_key_field *key = &((const varve_finder *)user)->key;
    (void)parent;
    if (!key->field) {
        return 0;
    }
    if (capacity > 0 && varve_key_field_is_text(key)) {
        size_t length;
        const char *text = varve_key_field_text(key, value, &length);
        keys[0] = varve_hash(text, length);
    } else if (capacity > 0) {
        keys[0] = varve_key_field_bits(key, value);
    }
    return 1;
}

/* Reports a cause, and returns a count of 0. */
static size_t refuse(const varve_finder *finder, const varve_error *cause) {
    const varve_component_desc *desc = varve_describe(finder->world, finder->component);
    varve_report(varve_world_host(finder->world), cause->status, "cannot find entities by %.60s%.60s: %s",
                 desc ? desc->name : "(unregistered)", finder->path, cause->message);
    return 0;
}

/* ---- Making and ending ---- */

/* The index is an attachment too, which a world that ends frees by itself. */
static void detach(varve_attachment *attachment, varve_world *world) {
    varve_finder *finder = (varve_finder *)attachment;
    varve_key_path_release(&world->storage.memory, finder->path);
    varve_release(&world->storage.memory, finder, 1, sizeof *finder);
}

static const varve_attachment_kind finder_kind = {.detach = detach, .outlasts_values = true};

static bool open_finder(varve_finder *finder, const char *field) {
    finder->path = varve_key_path_copy(&finder->world->storage.memory, field);
    if (!finder->path) {
        return false;
    }
    varve_error cause;
    if (!resolve(finder, &finder->key, &cause)) {
        refuse(finder, &cause);
        return false;
    }
    const varve_field_index_desc desc = {
        .component = finder->component, .keys_of = keys_of, .user = finder, .refresh = refresh};
    finder->index = varve_field_index_create(finder->world, &desc);
    return finder->index != NULL;
}

varve_finder *varve_finder_create(varve_world *world, varve_component component, const char *field) {
    if (!world || varve_host_check_serial(varve_world_host(world), "make a finder", NULL) != VARVE_OK ||
        varve_world_check_component(world, component) != VARVE_OK) {
        return NULL;
    }
    if (!field) {
        varve_report(varve_world_host(world), VARVE_ERR_ARGUMENT, "a finder needs the path of a field");
        return NULL;
    }
    varve_finder *finder = varve_allocate(&world->storage.memory, 1, sizeof *finder, "a finder");
    if (!finder) {
        return NULL;
    }
    *finder = (varve_finder){.world = world, .component = component};
    if (!open_finder(finder, field)) {
        detach(&finder->attachment, world);
        return NULL;
    }
    varve_world_attach(world, &finder->attachment, &finder_kind);
    return finder;
}

void varve_finder_destroy(varve_finder *finder) {
    if (finder &&
        varve_host_check_serial(varve_world_host(finder->world), "destroy a finder", NULL) == VARVE_OK) {
        varve_field_index_destroy(finder->world, finder->index);
        varve_world_remove_attachment(finder->world, &finder->attachment);
        detach(&finder->attachment, finder->world);
    }
}

/* ---- Lookups ---- */

typedef struct lookup {
    varve_key_field field;
    uint64_t key;
    const char *text; /* NULL for a number */
    size_t length;
} lookup;

static bool matches(const varve_finder *finder, const lookup *wanted, varve_entity entity) {
    const void *value = varve_value_in_slot(&finder->world->storage, finder->component, varve_slot(entity));
    if (!value || !wanted->text) {
        return value && varve_key_field_bits(&wanted->field, value) == wanted->key;
    }
    size_t length;
    const char *text = varve_key_field_text(&wanted->field, value, &length);
    return length == wanted->length && memcmp(text, wanted->text, length) == 0;
}

static size_t list_matches(varve_finder *finder, const lookup *wanted, varve_entity *out, size_t capacity) {
    varve_world *world = finder->world;
    if (varve_check_list(varve_world_host(world), out, capacity, "results") != VARVE_OK) {
        return 0;
    }
    VARVE_AUDIT(&world->storage.head, NULL, finder->component.id, false);
    if (!varve_key_field_equal(&wanted->field, &finder->key) && !world->storage.host.parallel) {
        finder->key = wanted->field;
        varve_field_index_empty(world, finder->index);
    }
    const bool is_indexed =
        varve_key_field_equal(&wanted->field, &finder->key) && varve_field_index_update(world, finder->index);
    size_t count = 0;
    for (varve_entity entity = 0;
         (entity = is_indexed ? varve_field_index_next(world, finder->index, wanted->key, entity)
                              : varve_next_entity(world, entity));) {
        if (matches(finder, wanted, entity) && count++ < capacity) {
            out[count - 1] = entity;
        }
    }
    return count;
}

size_t varve_finder_find_int(varve_finder *finder, int64_t value, varve_entity *out, size_t capacity) {
    lookup wanted = {.key = (uint64_t)value};
    varve_error cause;
    if (!finder) {
        return 0;
    }
    if (!resolve(finder, &wanted.field, &cause)) {
        return refuse(finder, &cause);
    }
    if (varve_key_field_is_text(&wanted.field)) {
        varve_explain(&cause, VARVE_ERR_MISMATCH, "it is text: use varve_finder_find_text");
        return refuse(finder, &cause);
    }
    return list_matches(finder, &wanted, out, capacity);
}

/* Gives a lookup, whose field is known, the key for this text. */
static bool take_text(lookup *wanted, const char *text, varve_error *cause) {
    if (!text) {
        return VARVE_BECAUSE(cause, VARVE_ERR_ARGUMENT, "the text is NULL");
    }
    if (varve_key_field_is_text(&wanted->field)) {
        wanted->text = text;
        wanted->length = strlen(text);
        wanted->key = varve_hash(text, wanted->length);
        return true;
    }
    if (wanted->field.kind != VARVE_ENUM) {
        return VARVE_BECAUSE(cause, VARVE_ERR_MISMATCH, "it is a number: use varve_finder_find_int");
    }
    const varve_field *field = wanted->field.field;
    for (size_t i = 0; i < field->enumerator_count; i++) {
        if (strcmp(field->enumerators[i].name, text) == 0) {
            wanted->key = (uint64_t)field->enumerators[i].value;
            return true;
        }
    }
    varve_guess guess = varve_guess_for(text);
    for (size_t i = 0; i < field->enumerator_count; i++) {
        varve_guess_consider(&guess, field->enumerators[i].name);
    }
    return VARVE_BECAUSE(cause, VARVE_ERR_MISSING, "it has no enumerator \"%.40s\"%s", text,
                         varve_guess_hint(&guess));
}

size_t varve_finder_find_text(varve_finder *finder, const char *text, varve_entity *out, size_t capacity) {
    lookup wanted = {0};
    varve_error cause;
    if (!finder) {
        return 0;
    }
    if (!resolve(finder, &wanted.field, &cause) || !take_text(&wanted, text, &cause)) {
        return refuse(finder, &cause);
    }
    return list_matches(finder, &wanted, out, capacity);
}
