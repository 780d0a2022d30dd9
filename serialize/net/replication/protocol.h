/* The protocol: what both sides derive from their list of replicated types, and must agree on.
 *
 * A channel is one thing that an entity can have: its parent, a component, or a component's switch. The
 * resources are the channels of entity 0. Channels are numbered in the order of their names.
 *
 * A channel's value is cut into units, which are sent or not as a whole: a number, some text, a string, a
 * list, or 64 bytes of a long array. A value's encoding is those of its units, one after another. */
#ifndef VARVE_SERIALIZE_NET_REPLICATION_PROTOCOL_H
#define VARVE_SERIALIZE_NET_REPLICATION_PROTOCOL_H

#include "core/world/world.h"
#include "serialize/net/replication.h"
#include "serialize/net/replication/format.h"

enum {
    VARVE_PARENT_CHANNEL = 0,
    VARVE_CHANNEL_WORDS = 2 * VARVE_MAX_REPLICATED_TYPES / 64 + 1 /* for a bit for each channel */
};

/* The multiples of `step` from `lowest` to `lowest + top`. The step is 0 for a float that goes as it is. */
typedef struct varve_grid {
    double step;
    int64_t lowest;
    uint32_t top;
} varve_grid;

typedef struct varve_unit {
    uint32_t offset;  /* in the value */
    uint32_t size;    /* of its encoding; 0 if that is a number of bytes and then those */
    uint32_t count;   /* of its scalars, or 1 */
    uint32_t element; /* the size of one in the value */
    varve_kind kind;
    bool has_entities;
    const varve_field *field;
    varve_grid grid;
} varve_unit;

typedef struct varve_channel {
    const varve_type *type;    /* NULL for the parent */
    varve_component component; /* the type's; it can be read while the protocol is stale */
    VARVE_VECTOR(varve_unit) units;
    uint32_t size; /* of its encoding, unless that varies */
    uint32_t fingerprint;
    bool varies;
    bool is_verbatim; /* a value is its own encoding, and has no entity */
    bool is_words;    /* it is verbatim, and each of its units has four bytes */
    bool has_entities;
    bool has_bools;
    bool is_resource;
    bool is_interpolated;
    bool has_private_resource;
} varve_channel;

typedef struct varve_channels {
    varve_channel *items;
    size_t count;
    uint16_t *by_id; /* each component's channel, or 0 */
    size_t id_count;
    uint32_t fingerprint;
    varve_arena arena; /* holds all of it */
} varve_channels;

typedef struct varve_protocol {
    varve_channels channels;
    bool is_stale; /* a type may have been unregistered or reloaded, so the channels must not be used */
    varve_replicated_type *types;
    size_t type_count;
    varve_arena arena; /* holds the types */
} varve_protocol;

/* Fills in a protocol that is zero. Discard it after a failure too. */
varve_status varve_protocol_create(varve_protocol *protocol, varve_world *world, varve_memory *memory,
                                   const varve_replicated_type *types, size_t count);
void varve_protocol_discard(varve_protocol *protocol, varve_memory *memory);

/* Derives a stale protocol's channels again. They keep their numbers and encodings, or it fails with a
 * message that ends in `advice`. With no advice, nothing depends on the old encodings, and they may change.
 */
varve_status varve_protocol_refresh(varve_protocol *protocol, varve_world *world, varve_memory *memory,
                                    const char *advice);

/* The fingerprint that a channel has, or would have, with these options. */
uint32_t varve_channel_fingerprint(const varve_channel *channel, bool is_resource, bool is_interpolated);

static inline const char *varve_channel_name(const varve_channel *channel) {
    return channel->type ? channel->type->desc.name : "";
}

/* 0 if the component is not replicated. */
static inline uint32_t varve_channel_of(const varve_channels *channels, uint32_t id) {
    return id < channels->id_count ? channels->by_id[id] : 0;
}

static inline varve_place varve_unit_place(const varve_unit *unit, const void *value) {
    return (varve_place){unit->field, (char *)value + unit->offset, unit->element, unit->count, unit->kind};
}

#endif
