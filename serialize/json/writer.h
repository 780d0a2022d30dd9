/* State shared by the files of the JSON writer. A failure sticks in `out`, so most calls return nothing. */
#ifndef VARVE_SERIALIZE_JSON_WRITER_H
#define VARVE_SERIALIZE_JSON_WRITER_H

#include "serialize/content/ids.h"
#include "serialize/content/lists.h"
#include "serialize/json/output.h"

/* What "id" says outside a level, and in a file without handles. */
typedef struct varve_json_labels {
    uint32_t *ordinals; /* by number: how many up to it have a label, or 0 if it has none */
    const char **names; /* by number: its name if that is its label, or NULL. The array may be NULL too. */
    char outline[sizeof ".ffffff"]; /* ends each other label: a digest of which entity has which ordinal */
} varve_json_labels;

typedef struct varve_json_writer {
    varve_json_output out;
    const varve_content *content;
    const varve_content_view *view;
    uint32_t version;
    const varve_component_desc *name_type; /* the type that "name" stands for, or NULL */
    bool *is_escaped;                      /* by type: its key in an entity begins with VARVE_JSON_ESCAPE */
    varve_list_index sparse, off;
    const varve_content_list *ids;   /* of a level; otherwise NULL */
    const varve_content_list *stubs; /* of the linked instances in a level, or NULL */
    varve_json_labels labels;
    uint32_t *next_rows;   /* by block: the row that a reader would assume */
    bool *is_mentioned;    /* by stale handle: a value has referred to it */
    varve_omitted omitted; /* from the value that is being written */
    uint64_t owned;        /* what a reader claims for the strings and lists so far */
} varve_json_writer;

static inline varve_place varve_json_place_in(const varve_content_column *column, size_t row) {
    return varve_shape_place(&varve_content_type(column->type)->shape, column->values ? column->values : "",
                             row);
}

/* The value that an entity's "name" stands for. Its type is NULL if there is none. */
static inline varve_content_column varve_json_name_of(const varve_json_writer *to, size_t number) {
    return to->name_type ? varve_content_get(to->content, number, to->name_type->name)
                         : (varve_content_column){0};
}

/* ---- write_ids.c ---- */

/* Chooses the labels; false after reporting. */
bool varve_json_label_entities(varve_json_writer *to, const varve_workspace *space);

/* A persistent id, a handle or a label, as the file calls for. `number` may be that of a stale handle. */
void varve_json_put_id(varve_json_writer *to, size_t number);
void varve_json_put_handle(varve_json_output *out, const char *prefix, varve_entity handle);

/* ---- write_values.c ---- */

void varve_json_put_leaf(varve_json_writer *to, const varve_place *place);

/* `baseline` is the value whose fields need not be written, or NULL. */
void varve_json_put_value(varve_json_writer *to, const varve_place *place, const char *baseline);

/* Writes a member: a type's name, and a value. `owner` is as in varve_omission. */
void varve_json_put_component(varve_json_writer *to, const varve_content_column *column, size_t row,
                              uint32_t owner);

/* ---- write_instances.c ---- */

/* If an entity is among the `stubs`, writes the fields that it gives of one of its values, and returns true.
 */
bool varve_json_put_overrides(varve_json_writer *to, const varve_component_desc *type,
                              const varve_place *value, uint32_t number);

/* ---- write_types.c ---- */

/* Writes "types". A `revision` of 0 is none. */
void varve_json_put_types(varve_json_writer *to, uint32_t revision);

/* ---- write_entities.c ---- */

/* Visits an entity's values in the order of their names, whichever storage they have, so that a change of
 * storage changes no line. It skips the name, and in a level the id. */
typedef void varve_json_value_visitor(varve_json_writer *to, const varve_content_column *column, size_t row,
                                      uint32_t number, void *user);
void varve_json_each_value(varve_json_writer *to, uint32_t number, varve_json_value_visitor *visit,
                           void *user);

/* Where an entity of a level is among its siblings. */
typedef struct varve_json_position {
    int32_t after; /* the previous one's number, or -1 */
    bool is_last;  /* of several. Adding one after it then changes its line, as moving it does. */
} varve_json_position;

/* Writes one element of "entities". `position` is all zeros outside a level. */
void varve_json_put_entity(varve_json_writer *to, uint32_t number, varve_json_position position);

/* ---- write_level.c ---- */

/* How a level lays out its entities and resources. */
typedef struct varve_json_level {
    const varve_numbered_id *order;
    varve_json_position *positions; /* by number */
    bool *is_long;                  /* by number, and then by resource: it takes several lines */
    uint32_t revision;              /* of those; 0 if there are none */
} varve_json_level;

/* False after reporting. */
bool varve_json_plan_level(varve_json_writer *to, const varve_workspace *space, varve_json_level *level);

/* ---- write_revision.c ---- */

/* A digest of all the content. Never 0. */
uint32_t varve_json_revision_of(const varve_content *content);

static inline uint32_t varve_json_revision_from(uint64_t hash) {
    return (uint32_t)(hash % UINT32_MAX) + 1;
}

#endif
