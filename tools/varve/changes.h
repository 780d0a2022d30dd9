/* What differs between two paired documents. Unlike varve_diff, this needs neither handles nor equal types:
 * fields are matched by name, and references through the pairing. */
#ifndef VARVE_COMMAND_CHANGES_H
#define VARVE_COMMAND_CHANGES_H

#include "tools/varve/pairing.h"
#include "tools/varve/value.h"

typedef enum change_kind {
    CHANGE_CREATED, /* each of its components follows as added */
    CHANGE_DESTROYED,
    CHANGE_REPARENTED,
    CHANGE_REORDERED, /* among its siblings; as few are listed as explain the new order */
    CHANGE_ADDED,     /* a component, resource, field or item */
    CHANGE_REMOVED,
    CHANGE_CHANGED,
    CHANGE_TYPE,    /* a component is described differently */
    CHANGE_DROPPED, /* one save left a component out, and the other did not */
    CHANGE_HISTORY, /* nothing differs but row order or the handles to come */
    CHANGE_SWITCHED /* a component is off on only one side */
} change_kind;

/* It lasts until the listener returns. */
typedef struct change {
    change_kind kind;
    int side;              /* whose entity `number` is: AFTER unless it was destroyed */
    uint32_t number;       /* NO_ENTITY for a resource, or the file as a whole */
    const char *component; /* or NULL */
    text field;            /* ".items[2].count", not escaped */
    value values[2];       /* of what was added, removed or changed */
    text words[2];         /* in their place for the other kinds, escaped */
} change;

typedef void change_listener(const change *found, void *user);

/* Tells of types, resources, destroyed entities and then the rest. False after complaining. */
bool changes_find(const pairing *pairs, const options *given, change_listener *listener, void *user);

const char *change_name(change_kind kind);

/* "Inventory.items[2].count", escaped. */
void change_add_place(text *out, const change *found);

/* How it was or is, for people, as by value_add_text. Nothing if that does not apply. */
void change_add_side(text *out, const change *found, int side, size_t stop);

#endif
