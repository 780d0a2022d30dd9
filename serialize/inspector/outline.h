/* Writes a component as a tree of nodes that describe themselves. docs/inspector.md lists their members.
 * A list or array shows one page of its items, and a reply has a bounded number of nodes. */
#ifndef VARVE_SERIALIZE_INSPECTOR_OUTLINE_H
#define VARVE_SERIALIZE_INSPECTOR_OUTLINE_H

#include "serialize/inspector/exchange.h"

/* Writes one element of an array. The parameters `component` and `field` choose the pages: each list on the
 * way to that field shows the page that has it. */
void varve_outline_component(varve_exchange *exchange, const varve_type *type, const varve_place *value,
                             bool is_off);

/* Writes the members "id" and "name". */
void varve_outline_identity(varve_reply *reply, const varve_browser *browser, varve_entity entity);

#endif
