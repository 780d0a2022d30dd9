/* The components in which linked prefabs keep all their state. Each is sparse.
 *
 *     varve.Part         on each entity of an instance: its source, and the instance's root
 *     varve.Baseline     on a prefab's root: the prefab as of the last update (see baseline.h)
 *     varve.Pins         on a part: overrides that a comparison would not find
 *     varve.PrefabName   on a prefab's root: what levels call it
 *     varve.PartKey      on an entity of a prefab: what levels call it, if that is not its id (see keys.h)
 *     varve.Instance     a stub
 *
 * A stub is an instance or a part as a level has it: an entity with only what it overrides. A load expands
 * stubs into parts. One whose prefab or source is missing stays a stub, and is saved again as it came. */
#ifndef VARVE_SERIALIZE_PREFAB_TYPES_H
#define VARVE_SERIALIZE_PREFAB_TYPES_H

#include "core/links/instance_hooks.h"
#include "storage/settings.h"

typedef enum varve_prefab_type {
    VARVE_LINK_TYPE,
    VARVE_BASELINE_TYPE,
    VARVE_PINS_TYPE,
    VARVE_PREFAB_NAME_TYPE,
    VARVE_KEY_TYPE,
    VARVE_STUB_TYPE,
    VARVE_PREFAB_TYPE_COUNT
} varve_prefab_type;

extern const varve_component_desc varve_prefab_types[VARVE_PREFAB_TYPE_COUNT];

typedef struct varve_part {
    varve_entity source; /* a reference, so that a source's parts can be looked up */
    varve_entity root;
} varve_part;

typedef struct varve_baseline_node {
    varve_entity entity;
    varve_entity parent, previous; /* 0 for the prefab's root */
    uint32_t first_leaf, leaf_count;
} varve_baseline_node;

typedef struct varve_baseline_leaf {
    uint64_t type, key; /* see outline.h */
    uint64_t digest;
    uint32_t first_target, target_count;
} varve_baseline_leaf;

typedef struct varve_baseline_value {
    varve_list nodes; /* parents first */
    varve_list leaves;
    varve_list targets;
} varve_baseline_value;

/* With a value, in the notation of varve_field_format, it is an orphan: the override of a field that is gone.
 */
typedef struct varve_pin {
    varve_string path;
    varve_string value;
} varve_pin;

/* It has padding only at its end, so content has the same layout. */
typedef struct varve_stub {
    varve_string prefab; /* a name or an id; empty in a part */
    varve_string part;   /* the key of its source; empty in a root */
    varve_entity of;     /* a part's root; a file leaves it out if that is the nearest one above */
    varve_list fields;   /* the paths of the leaves that it gives */
    varve_list without;  /* the names of the components that it removes */
    varve_list removed;  /* in a root: the keys of the children that it removes */
    varve_list orphans;  /* of varve_pin */
    bool moved;          /* its parent is an override */
    bool ordered;        /* so is the order of its children, all of which are there */
    bool reference;      /* it is no instance: it stands for the prefab or the part, in entity fields */
} varve_stub;

static inline const char *varve_text_of(varve_string string) {
    return string.text ? string.text : "";
}

static inline size_t varve_count_of(varve_list list) {
    return list.items ? list.count : 0;
}

static inline bool varve_stub_is_root(const varve_stub *stub) {
    return stub && !stub->reference && *varve_text_of(stub->prefab);
}

static inline bool varve_stub_is_part(const varve_stub *stub) {
    return stub && !stub->reference && !*varve_text_of(stub->prefab);
}

/* Whether a list of strings has this one. */
bool varve_strings_have(varve_list strings, const char *text);

/* What a world keeps outside its snapshots. */
typedef struct varve_prefabs {
    varve_attachment attachment;
    varve_prefabs_desc desc;
    varve_arena paths;                /* of the latest list of overrides */
    VARVE_VECTOR(varve_entity) roots; /* of the level that is being saved, if it has any */
    size_t own_root_count;            /* the rest are named prefabs that those refer to */
    struct varve_arrivals *arrivals;  /* while a load is being completed */
} varve_prefabs;

/* Makes it if need be; NULL after reporting. */
varve_prefabs *varve_prefabs_of(varve_world *world);

#endif
