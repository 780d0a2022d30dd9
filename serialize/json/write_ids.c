/* What "id", "parent" and entity fields say. A level has persistent ids, and some files have handles. Any
 * other file has labels, which are made so that one from another version of the file names the same entity or
 * none. A label is the entity's name if no other has that. Otherwise it is its ordinal, and a digest of the
 * order. */
#include "serialize/json/vocabulary.h"
#include "serialize/json/writer.h"
#include "storage/base/hash.h"
#include "storage/base/map.h"

#include <stdio.h>

#define ORDINAL_MARK "#"

/* ---- Choosing labels ---- */

/* If any type has an entity field, every entity gets a label, or setting a reference would add a line to its
 * target. Otherwise only parents do. */
static void choose_labelled(const varve_content_view *view, uint32_t *ordinals) {
    bool needs_all = false;
    for (size_t i = 0; i < view->type_count; i++) {
        needs_all |= varve_content_type(view->types[i])->shape.has_entities;
    }
    memset(ordinals, 0, view->entity_count * sizeof *ordinals);
    for (size_t i = 0; view->parents && i < view->entity_count; i++) {
        if (view->parents[i] >= 0) {
            ordinals[view->parents[i]] = 1;
        }
    }
    uint32_t count = 0;
    for (size_t i = 0; i < view->entity_count; i++) {
        ordinals[i] = needs_all || ordinals[i] ? ++count : 0;
    }
}

static const char *name_of(const varve_json_writer *to, size_t number) {
    const varve_content_column name = varve_json_name_of(to, number);
    varve_string string = {0};
    if (name.values) {
        memcpy(&string, name.values, sizeof string);
    }
    return string.text;
}

/* Names that only share a hash count as repeated too, which is harmless. */
static bool choose_names(varve_json_writer *to, const varve_workspace *space) {
    const size_t count = to->view->entity_count;
    const char **names = to->labels.names =
        varve_workspace_take(space, count, sizeof *names, VARVE_PLAIN_ALIGN);
    varve_map first_with = {0};
    bool ok = names != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        const char *name = to->labels.ordinals[i] ? name_of(to, i) : NULL;
        if (!(names[i] = name && *name != *ORDINAL_MARK ? name : NULL)) {
            continue;
        }
        const uint64_t hash = varve_hash(name, strlen(name));
        const char **first = varve_map_next(&first_with, hash, &(size_t){0});
        if (first) {
            *first = names[i] = NULL;
        } else if ((ok = varve_map_reserve(space->memory, &first_with, 1, "names"))) {
            varve_map_insert(&first_with, hash, &names[i]);
        }
    }
    varve_map_discard(space->memory, &first_with);
    return ok;
}

static void add_type(varve_json_writer *to, const varve_content_column *column, size_t row, uint32_t number,
                     void *sum) {
    (void)to, (void)row, (void)number;
    *(uint64_t *)sum += varve_content_type(column->type)->name_hash;
}

/* The digest covers the name, the parent and the types of each entity that has a label. */
static void digest_outline(varve_json_writer *to) {
    const varve_content_view *view = to->view;
    const uint32_t *ordinals = to->labels.ordinals;
    uint64_t hash = 0;
    for (uint32_t i = 0; i < view->entity_count; i++) {
        if (ordinals[i]) {
            const char *name = name_of(to, i);
            uint64_t sum = name ? varve_hash(name, strlen(name)) : 0;
            varve_json_each_value(to, i, add_type, &sum);
            hash = varve_hash_pair(
                hash + (view->parents && view->parents[i] >= 0 ? ordinals[view->parents[i]] : 0), sum);
        }
    }
    snprintf(to->labels.outline, sizeof to->labels.outline, ".%06x", (unsigned)(hash & 0xffffff));
}

bool varve_json_label_entities(varve_json_writer *to, const varve_workspace *space) {
    to->labels.ordinals =
        varve_workspace_take(space, to->view->entity_count, sizeof(uint32_t), VARVE_PLAIN_ALIGN);
    if (!to->labels.ordinals) {
        return false;
    }
    choose_labelled(to->view, to->labels.ordinals);
    digest_outline(to);
    return !to->name_type || choose_names(to, space);
}

/* ---- Writing ---- */

void varve_json_put_handle(varve_json_output *out, const char *prefix, varve_entity handle) {
    varve_json_put_word(out, "\"");
    varve_json_put_word(out, prefix);
    varve_json_put_number(out, VARVE_U64, (uint32_t)handle);
    varve_json_put_word(out, "v");
    varve_json_put_number(out, VARVE_U64, handle >> 32);
    varve_json_put_word(out, "\"");
}

static void put_persistent_id(varve_json_output *out, varve_id id) {
    char text[2 * sizeof id + 2];
    text[0] = text[sizeof text - 1] = '"';
    for (size_t i = 2 * sizeof id; i > 0; i--, id >>= 4) {
        text[i] = "0123456789abcdef"[id & 15];
    }
    varve_json_put(out, text, sizeof text);
}

void varve_json_put_id(varve_json_writer *to, size_t number) {
    varve_json_output *out = &to->out;
    if (number >= to->view->entity_count) {
        to->is_mentioned[number - to->view->entity_count] = true;
        varve_json_put_handle(out, VARVE_JSON_DEAD, to->view->handles[number]);
    } else if (to->view->has_handles) {
        varve_json_put_handle(out, "", to->view->handles[number]);
    } else if (to->ids) {
        put_persistent_id(out, varve_listed_id(to->ids, number));
    } else if (to->labels.names && to->labels.names[number]) {
        varve_json_put_name(out, to->labels.names[number]);
    } else {
        varve_json_put_word(out, "\"" ORDINAL_MARK);
        varve_json_put_number(out, VARVE_U64, to->labels.ordinals[number] - 1);
        varve_json_put_word(out, to->labels.outline);
        varve_json_put_word(out, "\"");
    }
}
