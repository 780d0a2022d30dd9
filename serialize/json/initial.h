/* The "initial" of a type in a level: a record of the value whose fields the level leaves out. The game never
 * needs it until the type's version changes, but a tool does. It is bytes in hex and no JSON value, since
 * editing it would not change the game's.
 *
 * The text is a digest of the layout, a colon, and the leaves in order: a scalar as its little-endian bytes,
 * text and a string with a NUL after it, and a list after its count in four bytes. Zeros at the end are left
 * out. */
#ifndef VARVE_SERIALIZE_JSON_INITIAL_H
#define VARVE_SERIALIZE_JSON_INITIAL_H

#include "serialize/content/content.h"
#include "serialize/json/document.h"
#include "serialize/json/output.h"

/* The type is content's, and has an `initial`. */
void varve_json_put_initial(varve_json_output *out, const varve_component_desc *type);

/* Gives one of the content's types its `initial`, unless its description was edited after the record was
 * made. False after reporting. */
bool varve_json_read_initial(varve_json_document *document, varve_json_value record, varve_content *content,
                             const varve_component_desc *type);

#endif
