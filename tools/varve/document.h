/* An open file: its content, and the tree and the names by which people know its entities. Entities go by
 * their numbers in the content, and the number after the last stands for the parent of all roots. */
#ifndef VARVE_COMMAND_DOCUMENT_H
#define VARVE_COMMAND_DOCUMENT_H

#include "tools/varve/options.h"
#include "tools/varve/text.h"

#define NO_ENTITY UINT32_MAX
#define NO_TYPE SIZE_MAX
#define NAME_COMPONENT "varve.Name"
#define ID_COMPONENT "varve.Id"

/* Where one value of a sparse component is. */
typedef struct sparse_value {
    uint32_t list;
    uint32_t row;
} sparse_value;

typedef struct document {
    const char *path; /* for messages */
    bool is_json;
    bool is_empty;     /* which is a failure to read it */
    bool is_recording; /* and so is this: a document is only one frame */
    size_t size;
    varve_error error; /* why the last call failed */
    varve_content *content;
    const varve_content_view *view;

    /* Only document_index fills these in. */
    uint32_t top;          /* the entity count, and so the parent of the roots */
    const char **names;    /* NULL for none */
    uint32_t *order;       /* breadth first, so that each entity's children stand together */
    uint32_t *first_child; /* a place in `order` */
    uint32_t *child_count;
    sparse_value *sparse_values; /* by entity, and then by name */
    size_t *first_sparse;        /* a place in those, with one more for the end; NULL if there are none */
} document;

/* Reads either format, or a frame of a recording; "-" is standard input. Close the document whether or not
 * this succeeds. */
bool document_read(document *file, const char *path, const options *given);

/* Fills in the tree and the names of a document that has been read. */
void document_index(document *file);

/* Reads and indexes it, or complains. */
bool document_open(document *file, const char *path, const options *given);
void document_close(document *file);

/* Complains of `error`, and returns EXIT_TROUBLE. */
int document_complain(const document *file);

/* A new world that holds the content, or NULL. */
varve_world *document_load(document *file, const options *given);

const char *document_format(const document *file);
uint32_t document_parent(const document *file, uint32_t number);
size_t document_find_type(const document *file, const char *name); /* its index, or NO_TYPE */

/* The entities in which a component is off, or NULL if there are none. */
const varve_content_list *document_off_list(const document *file, const varve_component_desc *type);

/* The blocks, largest first, for free(). */
const varve_content_block **document_archetypes(const document *file);

/* Of an entity's values, less what strings and lists point to. */
size_t block_row_size(const varve_content_block *block);
const void *column_value(const varve_content_column *column, size_t row);

/* An entity's persistent id, or 0. */
uint64_t document_persistent_id(const document *file, size_t number);

/* "42v3" if the file has handles, and otherwise the number. */
void document_add_id(text *out, const document *file, size_t number);

/* "level/door/#42", escaped. Very long names and very deep paths are shortened with "...". */
void document_add_path(text *out, const document *file, uint32_t number);

/* The id as a JSON value, and the members "id" and "path" of a JSON object. */
void document_add_json_id(text *out, const document *file, size_t number);
void document_add_identity(text *out, const document *file, uint32_t number);

#endif
