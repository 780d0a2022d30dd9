/* The component types that the model plays with, one for each way that varve stores a value.
 *
 * A value of any type stands for one number, from which all its bytes follow. So the reference keeps only
 * numbers, and a torn or misplaced value reads as TORN. A tag's number is 0, and a Link's is a handle. */
#ifndef VARVE_TESTS_MODEL_TYPES_H
#define VARVE_TESTS_MODEL_TYPES_H

#include "tests/support/check.h"
#include "tests/support/ledger.h"

typedef enum model_type {
    PLAIN,
    ODD,     /* three bytes, and no fields */
    PADDED,  /* its padding differs from one copy to the next */
    ALIGNED, /* larger than a tiny chunk */
    TRACKED,
    UNHASHED,
    LINK,
    OWNING, /* with both hooks, and tracked rows */
    MOVE_ONLY,
    PINNED, /* it points to itself, so it has a relocate hook; and it has a string with an adapter */
    NOTE,   /* a string and a list, which the library copies */
    NAME,   /* VARVE_NAME; its number picks one of a few texts */
    RED,
    BLUE,
    PREFAB,
    DISABLED,
    LOCAL,
    LOCAL_MOVE_ONLY,
    LOCAL_PINNED, /* move-only too */
    LOCAL_TAG,
    TYPE_COUNT,
    NO_TYPE = TYPE_COUNT, /* stands for the null component */
} model_type;

typedef uint32_t type_set;

#define ONLY(type) ((type_set)1 << (type))
#define FOR_TYPES(type, set)                             \
    for (model_type type = 0; type < TYPE_COUNT; type++) \
        if (ONLY(type) & (set)) /* NOLINT(readability-braces-around-statements): the caller's follow */

enum {
    ALL_TYPES = ONLY(TYPE_COUNT) - 1,
    HIDING_TYPES = ONLY(PREFAB) | ONLY(DISABLED),
    BUILT_IN_TYPES = HIDING_TYPES | ONLY(NAME),
    TAG_TYPES = ONLY(RED) | ONLY(BLUE) | ONLY(LOCAL_TAG) | HIDING_TYPES,
    LOCAL_TYPES = ONLY(LOCAL) | ONLY(LOCAL_MOVE_ONLY) | ONLY(LOCAL_PINNED) | ONLY(LOCAL_TAG),
    TRACKED_TYPES = ONLY(TRACKED) | ONLY(OWNING),
    MOVE_ONLY_TYPES = ONLY(MOVE_ONLY) | ONLY(LOCAL_MOVE_ONLY) | ONLY(LOCAL_PINNED),
    PINNED_TYPES = ONLY(PINNED) | ONLY(LOCAL_PINNED),
    LEDGER_TYPES = ONLY(OWNING) | ONLY(PINNED) | MOVE_ONLY_TYPES, /* those that begin with an Owned */
    HOOKED_TYPES = LEDGER_TYPES | ONLY(NOTE) | ONLY(NAME),
    SIZED_TYPES = ALL_TYPES & ~TAG_TYPES,
    SIMULATED_TYPES = ALL_TYPES & ~LOCAL_TYPES,
};

enum {
    NUMBER_LIMIT = 1 << 24,
    NAME_COUNT = 7,
    LARGEST_VALUE = 128,
};

#define TORN UINT64_MAX

/** Room for a value of any type. */
typedef struct any_value {
    _Alignas(LARGEST_VALUE) unsigned char bytes[LARGEST_VALUE];
} any_value;

/** Built-in types have a name here, for messages, but are not registered. */
varve_component_desc type_desc(model_type type, ledger *tokens);

/** A field for all the bytes of a type that declares none, so that files can hold it. */
const varve_field *type_bytes_field(model_type type);

const char *type_name(model_type type);
size_t type_size(model_type type);
size_t type_align(model_type type);
uint64_t type_initial_number(model_type type);
size_t type_set_count(type_set set);

/** The text of a name, whose number is below NAME_COUNT. That of 0 is empty. */
const char *name_text(uint64_t number);

/** Makes a value to pass to a world. Only a move-only one owns anything. */
void value_make(model_type type, void *value, uint64_t number, ledger *tokens);

/** Ends a value from value_make, or NULL, that the world refused. It must not have been taken over. */
void value_take_back(model_type type, void *value, ledger *tokens);

/** The number of a value that a world holds or has handed out. */
uint64_t value_number(model_type type, const void *value, const ledger *tokens);

/** A number that value_overwrite can put in place of `number`, by leaving what the value owns alone. */
uint64_t value_successor(model_type type, uint64_t number, uint32_t salt);
void value_overwrite(model_type type, void *value, uint64_t number);

/** A migrate callback for any type that can be copied. It changes the number, as number_migrated says. */
bool value_migrate(varve_migration *migration, void *tokens);
uint64_t number_migrated(model_type type, uint64_t number);

#endif
