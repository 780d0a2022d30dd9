/* One load of a module, from its set-up to its commit.
 *
 * Every type of the old build gets a new varve_type record under the same id, even if it has not changed, so
 * that snapshots can keep the old record. While values are converted, the registry has the new records, and
 * the tables, sparse sets and resources still have the old. Nothing visible changes before the commit, which
 * cannot fail. */
#ifndef VARVE_SERIALIZE_MODULE_RELOAD_H
#define VARVE_SERIALIZE_MODULE_RELOAD_H

#include "serialize/content/binding.h"

/* What must happen to a type's values, from the least work to the most. */
typedef enum varve_type_change {
    VARVE_TYPE_SAME_LAYOUT, /* nothing: they stay where they are */
    VARVE_TYPE_NEW_FLAGS,   /* they keep their bytes, but the flags or version differ */
    VARVE_TYPE_CONVERTED,   /* they are converted, as when loading a file */
} varve_type_change;

/* The replacement of one type's record. */
typedef struct varve_retype {
    varve_type *old;
    varve_type *next; /* referenced */
    varve_type_change change;
    bool is_dropped; /* the arriving build does not register it */
    varve_binding binding;

    /* What its converted resource and sparse values move into. */
    void *resource;
    const char *resource_value;
    varve_sparse_set sparse;
    const char **sparse_values; /* per value */
} varve_retype;

typedef struct varve_table_move {
    varve_table *from;
    varve_table *to;     /* NULL if there are no rows */
    const char **values; /* see varve_table_transplant */
} varve_table_move;

/* It must not move. */
typedef struct varve_reload {
    varve_world *world;
    const char *name;
    varve_setup setup;

    VARVE_VECTOR(varve_retype) retypes;
    varve_binder binder;
    varve_retype **by_id;
    varve_table_move *moves;
    size_t move_count;
} varve_reload;

/* ---- retypes.c ---- */

/* Lists a retype for each of the leaving build's types, and for their twins and queues. */
varve_status varve_reload_list_types(varve_reload *reload);

/* Frees the list of retypes, and releases the records that are not registered. Unless `committed`, it also
 * unregisters the types that the set-up added. */
void varve_reload_close_types(varve_reload *reload, bool committed);

/* ---- refusals.c ---- */

/* Refuses a reload that would lose values, or leave something in need of the leaving build. */
varve_status varve_reload_check(varve_reload *reload);

/* ---- values.c ---- */

/* Registers the new records and converts all values to them. If it fails, it changes nothing. */
varve_status varve_reload_values(varve_reload *reload, varve_file_report *report);

#endif
