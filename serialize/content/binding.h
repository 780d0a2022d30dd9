/* Matches saved types to a world's types, and converts saved values to values that the world can take.
 *
 * Each saved type has two bindings. One is to the world's type with that name or former name. The other is to
 * a stand-in (see unknown.h), and is used if there is no such type, or if the entity already gets that type
 * from another column. All failures are reported to the world. */
#ifndef VARVE_SERIALIZE_CONTENT_BINDING_H
#define VARVE_SERIALIZE_CONTENT_BINDING_H

#include "core/world/world.h"
#include "serialize/content/conversion.h"

typedef struct varve_binding {
    const varve_type *from; /* NULL for a base that only the world has */
    const varve_type *to;   /* a stand-in's is NULL until the bindings are planned */
    size_t value_count;
    /* With references nulled, or they would be read as entity numbers. Unused if it converts in place. */
    const void *initial;
    const void *old_initial; /* `initial` in the saved layout; made when a migration first needs it */
    varve_conversion conversion;
    struct varve_binding *events; /* of a queue: its events migrate as values of their own type would */
} varve_binding;

typedef struct varve_binding_pair {
    varve_binding known;
    varve_binding stand_in;
} varve_binding_pair;

static inline bool varve_binding_migrates(const varve_binding *binding) {
    return binding->from && binding->from->desc.version < binding->to->desc.version &&
           binding->to->desc.migrate;
}

/* The state of one load or adoption, from its first allocation to its commit. It must not be moved. */
typedef struct varve_binder {
    varve_world *world;
    varve_notes *notes;
    const varve_content *with_omissions; /* the content that is being loaded, if it has any */
    varve_workspace space;               /* lasts until the binder is closed */

    varve_arena arena;
    varve_arena value_arena;         /* for the strings and lists of one value */
    varve_allowance allowance;       /* for plans and converted values */
    varve_allowance world_allowance; /* for tables, rows and slots */
    uint32_t first_new_id;
    bool keeps_unsaved;        /* the values come from the running program, and not from a file */
    varve_binding_pair *pairs; /* by the saved type's id */
    size_t pair_count;
    const varve_type **renamed; /* the world's types that have a `was`, sorted by it */
    size_t renamed_count;
    VARVE_VECTOR(varve_staged) copies;
    VARVE_VECTOR(varve_type *) saved_events; /* the layouts that queues held */
} varve_binder;

/* Opens a binder for saved types with ids under `id_count`. Close it even if this fails. */
varve_status varve_binder_open(varve_binder *binder, varve_world *world, size_t id_count,
                               varve_allowance allowance, const varve_file_report *report);

/* Registers those saved types that are the library's own, and lists the world's renamed types. Call it before
 * varve_binder_choose. */
varve_status varve_binder_expect(varve_binder *binder, const varve_component_desc *const *saved,
                                 size_t count);

/* Unless `committed`, destroys the staged values and unregisters the types that the binder registered. The
 * notes stay open. */
void varve_binder_close(varve_binder *binder, bool committed);

static inline void *varve_binder_take(varve_binder *binder, size_t count, size_t size) {
    return varve_workspace_take(&binder->space, count, size, VARVE_PLAIN_ALIGN);
}

/* For memory whose size the program decides, and not the file. */
static inline void *varve_binder_take_unclaimed(varve_binder *binder, size_t count, size_t size,
                                                size_t align) {
    return varve_workspace_take_values(&binder->space, count, size, 0, align);
}

/* One column of an archetype, or one of a set of resources. */
typedef struct varve_bound_column {
    const varve_type *saved; /* NULL for a base that only the world has */
    const char *values;      /* as saved; after staging, in the world's layout */
    varve_binding *binding;
} varve_bound_column;

/* What each of a column's values claims. A base with no fields is free, since no file could have held it. */
static inline size_t varve_claimed_size(const varve_bound_column *column) {
    const varve_component_desc *desc = &column->binding->to->desc;
    return column->saved || desc->field_count > 0 ? VARVE_MAX(varve_declared_size_of(desc), 1) : 0;
}

/* The world's type that a saved type's values go to, unless an entity has that already; or NULL. */
const varve_type *varve_binder_target(varve_binder *binder, const varve_type *saved);

/* Gives each column its binding. Columns whose names are exactly the world's choose first. */
void varve_binder_choose(varve_binder *binder, varve_bound_column *columns, size_t column_count, size_t rows);

/* Call it after every varve_binder_choose. Registers the stand-ins, matches fields and adds the notes. */
varve_status varve_binder_plan(varve_binder *binder);

/* Matches the fields of one binding to a world's type, and adds its notes. The caller may have made the
 * binding itself. */
varve_status varve_binding_plan(varve_binder *binder, varve_binding *binding);

/* Converts, migrates and copies a column's values, unless the world can take them as they are. Entity
 * references are left alone. `numbers` name the rows in messages, and may be NULL. */
varve_status varve_binder_stage(varve_binder *binder, varve_bound_column *column, size_t rows,
                                const uint32_t *numbers);

/* Entities that gain the same components. Those of them that are not sparse make up one table. */
typedef struct varve_arrival {
    varve_bound_column *columns;
    size_t column_count;
    size_t count;
    const uint32_t *numbers; /* of the entities in a load's content */
    varve_table *table;
} varve_arrival;

static inline bool varve_goes_to_a_set(const varve_bound_column *column) {
    return varve_type_is_sparse(column->binding->to);
}

/* Finds or creates each arrival's table, and reserves its rows. With `replaces`, the table's current rows
 * will be removed first. An arrival gains a column for each base type that it needs and was not saved
 * with. */
varve_status varve_binder_reserve(varve_binder *binder, varve_arrival *arrivals, size_t count, bool replaces);

/* The set that a column's values go to, or NULL if they go to a table. */
static inline varve_sparse_set *varve_binder_set(const varve_binder *binder,
                                                 const varve_bound_column *column) {
    return varve_sparse_set_of(&binder->world->storage, (varve_component){column->binding->to->id});
}

/* The set that records which of a column's values are off, or NULL if the world's type cannot be switched. */
static inline varve_sparse_set *varve_binder_off_set(const varve_binder *binder,
                                                     const varve_bound_column *column) {
    return varve_off_set_of(&binder->world->storage, (varve_component){column->binding->to->id});
}

/* Notes that values which were off arrive on, for a column that has no such set. False after reporting. */
bool varve_binder_note_switched_on(const varve_binder *binder, const varve_bound_column *column,
                                   size_t count);

#endif
