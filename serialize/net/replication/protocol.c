#include "serialize/net/replication/protocol.h"

#include "serialize/net/types.h"
#include "storage/base/hash.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SHORT_ARRAY = 64,     /* each element of an array up to this long is a unit */
    LONG_ARRAY_UNIT = 64, /* in bytes */
    RAW_UNIT = 4          /* for the bytes of a small type that has no fields */
};

#define GRID_LIMIT 4503599627370496.0 /* 2^52 steps from zero, past which a double cannot count them */

typedef struct builder {
    varve_world *world;
    varve_memory *memory;
    varve_channels channels;
} builder;

static void *take(varve_memory *memory, varve_arena *arena, size_t count, size_t size) {
    void *items = varve_arena_array(memory, arena, count, size, VARVE_PLAIN_ALIGN, VARVE_REPLICATION_PURPOSE);
    return items ? memset(items, 0, count * size) : NULL;
}

static varve_status refuse(const builder *build, const varve_type *type, const char *cause) {
    return VARVE_FAIL(build->memory->host, VARVE_ERR_ARGUMENT, "cannot replicate '%s': %s", type->desc.name,
                      cause);
}

/* ---- Units ---- */

static bool add_unit(builder *build, varve_channel *channel, const varve_place *place, const char *value) {
    if (!VARVE_ARENA_RESERVE_ONE(build->memory, &build->channels.arena, &channel->units)) {
        return false;
    }
    const bool is_scalar = varve_kind_is_scalar(place->kind);
    const uint32_t kinds = is_scalar ? VARVE_KIND_BIT(place->kind) : varve_field_kinds(place->field);
    VARVE_APPEND(&channel->units, (varve_unit){.offset = (uint32_t)(place->data - value),
                                               .size = is_scalar ? (uint32_t)(place->count * place->size) : 0,
                                               .count = (uint32_t)place->count,
                                               .element = (uint32_t)place->size,
                                               .kind = place->kind,
                                               .has_entities = kinds & VARVE_KIND_BIT(VARVE_ENTITY),
                                               .field = place->field});
    return true;
}

static bool add_runs(builder *build, varve_channel *channel, varve_place array, const char *value,
                     size_t run) {
    for (size_t left = array.count; left > 0; left -= array.count, array.data += run * array.size) {
        array.count = VARVE_MIN(left, run);
        if (!add_unit(build, channel, &array, value)) {
            return false;
        }
    }
    return true;
}

static bool add_units(builder *build, varve_channel *channel, const varve_place *place, const char *value) {
    if (varve_kind_is_scalar(place->kind)) {
        return add_runs(build, channel, *place, value,
                        place->count > SHORT_ARRAY ? LONG_ARRAY_UNIT / place->size : 1);
    }
    if (varve_place_is_leaf(place) || varve_place_is_list(place)) {
        return add_unit(build, channel, place, value);
    }
    for (size_t i = 0, count = varve_place_part_count(place); i < count; i++) {
        const varve_place part = varve_place_part(place, i);
        if (!add_units(build, channel, &part, value)) {
            return false;
        }
    }
    return true;
}

static bool cut_into_units(builder *build, varve_channel *channel) {
    const varve_type *type = channel->type;
    if (type->shape.field_count > 0) {
        const varve_place whole = varve_shape_place(&type->shape, type->initial, 0);
        return add_units(build, channel, &whole, type->initial);
    }
    const varve_place bytes = {NULL, type->initial, 1, type->shape.encoded_size, VARVE_U8};
    return add_runs(build, channel, bytes, type->initial,
                    bytes.count > SHORT_ARRAY * RAW_UNIT ? LONG_ARRAY_UNIT : RAW_UNIT);
}

/* ---- Quantisers ---- */

static int64_t nearest(double number) {
    return (int64_t)(number < 0 ? number - 0.5 : number + 0.5);
}

static bool make_grid(const varve_quantiser *quantiser, varve_grid *grid) {
    if (!(quantiser->step > 0 && quantiser->min < quantiser->max)) {
        return false;
    }
    const double low = quantiser->min / quantiser->step, high = quantiser->max / quantiser->step;
    if (!(low > -GRID_LIMIT && high < GRID_LIMIT)) {
        return false;
    }
    const int64_t top = nearest(high) - nearest(low);
    *grid = (varve_grid){quantiser->step, nearest(low), (uint32_t)top};
    return top > 0 && top <= UINT32_MAX;
}

/* Finds the bytes of a value that a path names. */
static varve_status find_field(const builder *build, const varve_type *type, const char *field, size_t *first,
                               size_t *end) {
    varve_place place = varve_shape_place(&type->shape, type->initial, 0);
    varve_error cause = {.message = "a quantiser's path is too long"};
    char path[sizeof cause.message];
    bool is_length = false;
    if (field && ((size_t)snprintf(path, sizeof path, ".%s", field) >= sizeof path ||
                  !varve_place_follow(&place, path, &is_length, &cause))) {
        return refuse(build, type, cause.message);
    }
    *first = (uintptr_t)place.data - (uintptr_t)type->initial;
    *end = is_length || *first >= type->desc.size ? *first : *first + place.count * place.size;
    return VARVE_OK;
}

static varve_status quantise(const builder *build, varve_channel *channel, const varve_quantiser *quantiser) {
    varve_grid grid;
    if (!make_grid(quantiser, &grid)) {
        return refuse(
            build, channel->type,
            "a quantiser needs a `step` above 0, and from 1 to 2^32 - 1 of them from `min` to `max`");
    }
    size_t first = 0, end = 0, found = 0;
    const varve_status status = find_field(build, channel->type, quantiser->field, &first, &end);
    if (status != VARVE_OK) {
        return status;
    }
    for (varve_unit *unit = channel->units.items; unit != channel->units.items + channel->units.count;
         unit++) {
        if ((unit->kind == VARVE_F32 || unit->kind == VARVE_F64) && unit->offset >= first &&
            unit->offset + unit->count * unit->element <= end) {
            unit->grid = grid;
            unit->size = unit->count * (varve_highest_bit(grid.top) / 8 + 1);
            found++;
        }
    }
    return found > 0 ? VARVE_OK
                     : VARVE_FAIL(build->memory->host, VARVE_ERR_ARGUMENT,
                                  "cannot replicate '%s': '%.100s' has no float to quantise, outside lists "
                                  "and single elements of long arrays",
                                  channel->type->desc.name,
                                  quantiser->field ? quantiser->field : channel->type->desc.name);
}

/* ---- Channels ---- */

/* It leaves out how a type is stored, which the two sides may choose apart. */
static uint64_t hash_layout(const varve_type *type) {
    const uint64_t name = varve_hash_pair(type->name_hash, type->desc.version);
    return varve_hash_fields(varve_hash_pair(name, type->shape.field_count ? 0 : type->shape.encoded_size),
                             type->shape.fields, type->shape.field_count);
}

uint32_t varve_channel_fingerprint(const varve_channel *channel, bool is_resource, bool is_interpolated) {
    uint64_t hash = varve_hash_pair(channel->type ? hash_layout(channel->type) : 0,
                                    (uint64_t)is_resource << 1 | is_interpolated);
    for (size_t i = 0; i < channel->units.count; i++) {
        const varve_grid *grid = &channel->units.items[i].grid;
        if (grid->step > 0) {
            uint64_t step;
            memcpy(&step, &grid->step, sizeof step);
            hash = varve_hash_pair(varve_hash_pair(hash, (uint64_t)i << 32 | grid->top),
                                   varve_hash_pair(step, (uint64_t)grid->lowest));
        }
    }
    return (uint32_t)hash;
}

static void sum_up(varve_channel *channel) {
    channel->is_verbatim = channel->is_words = true;
    for (size_t i = 0; i < channel->units.count; i++) {
        const varve_unit *unit = &channel->units.items[i];
        channel->is_verbatim &=
            unit->offset == channel->size && unit->size > 0 && !(unit->grid.step > 0) && !unit->has_entities;
        channel->is_words &= channel->is_verbatim && unit->size == sizeof(uint32_t);
        channel->size += unit->size;
        channel->varies |= unit->size == 0;
        channel->has_entities |= unit->has_entities;
        channel->has_bools |= unit->kind == VARVE_BOOL;
    }
    channel->fingerprint = varve_channel_fingerprint(channel, channel->is_resource, channel->is_interpolated);
}

static bool is_listed(const varve_protocol *protocol, uint32_t id, bool as_resource) {
    for (size_t i = 0; i < protocol->type_count; i++) {
        if (protocol->types[i].component.id == id && protocol->types[i].resource == as_resource) {
            return true;
        }
    }
    return false;
}

static const char *find_problem(const varve_protocol *protocol, const varve_replicated_type *listed,
                                const varve_type *type) {
    if (varve_type_is_local(type) || varve_type_is_move_only(type)) {
        return "it is local or move-only";
    }
    if (type->desc.relocate && !type->desc.initial) {
        return "it has no default value";
    }
    if (listed->interpolated && (type->owns || varve_type_has_hooks(type))) {
        return "a type with strings, lists or hooks cannot be interpolated";
    }
    if (type->base && !listed->resource && !is_listed(protocol, type->base->id, false)) {
        return "its base is not replicated";
    }
    if (listed->private_resource && is_listed(protocol, type->id, true)) {
        return "it is listed with both `resource` and `private_resource`";
    }
    return NULL;
}

static varve_status add_type(builder *build, const varve_protocol *protocol,
                             const varve_replicated_type *listed) {
    const varve_storage *storage = &build->world->storage;
    varve_status status = varve_check_component(build->world, build->memory->host, listed->component);
    if (status != VARVE_OK) {
        return status;
    }
    const varve_type *type = varve_type_of(storage, listed->component);
    const char *problem = find_problem(protocol, listed, type);
    if (problem) {
        return refuse(build, type, problem);
    }
    varve_channel *channel = &build->channels.items[build->channels.count++];
    *channel = (varve_channel){.type = type,
                               .component = listed->component,
                               .is_resource = listed->resource,
                               .is_interpolated = listed->interpolated,
                               .has_private_resource = listed->private_resource};
    if (!cut_into_units(build, channel)) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; status == VARVE_OK && i < listed->quantiser_count; i++) {
        status = quantise(build, channel, &listed->quantisers[i]);
    }
    const varve_sparse_set *off = varve_off_set_of(storage, listed->component);
    if (off && !listed->resource) {
        build->channels.items[build->channels.count++] =
            (varve_channel){.type = off->type, .component = {off->type->id}};
    }
    return status;
}

static int by_name(const void *left, const void *right) {
    const varve_channel *a = left, *b = right;
    const int order = strcmp(varve_channel_name(a), varve_channel_name(b));
    return order ? order : a->is_resource - b->is_resource;
}

static varve_status number_channels(builder *build) {
    varve_channels *channels = &build->channels;
    qsort(channels->items + 1, channels->count - 1, sizeof *channels->items, by_name);
    uint64_t hash = 0;
    for (size_t i = 0; i < channels->count; i++) {
        varve_channel *channel = &channels->items[i];
        if (i > 1 && by_name(channel, channel - 1) == 0) {
            return refuse(build, channel->type, "it is listed twice");
        }
        if (i > 0 && !channel->is_resource) {
            channels->by_id[channel->type->id] = (uint16_t)i;
        }
        sum_up(channel);
        hash = varve_hash_pair(hash, channel->fingerprint);
    }
    channels->fingerprint = (uint32_t)hash;
    return VARVE_OK;
}

static varve_status derive(builder *build, const varve_protocol *protocol) {
    varve_channels *channels = &build->channels;
    varve_entity parent = 0;
    channels->id_count = build->world->storage.registry.count;
    if (!(channels->items =
              take(build->memory, &channels->arena, 1 + 2 * protocol->type_count, sizeof *channels->items)) ||
        !(channels->by_id = take(build->memory, &channels->arena, channels->id_count, sizeof(uint16_t))) ||
        !add_unit(build, &channels->items[channels->count++],
                  &(varve_place){NULL, (char *)&parent, sizeof parent, 1, VARVE_ENTITY}, (char *)&parent)) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < protocol->type_count; i++) {
        const varve_status status = add_type(build, protocol, &protocol->types[i]);
        if (status != VARVE_OK) {
            return status;
        }
    }
    return number_channels(build);
}

/* ---- The protocol ---- */

static varve_status copy_quantisers(varve_protocol *protocol, varve_memory *memory,
                                    varve_replicated_type *type) {
    if (varve_check_list(memory->host, type->quantisers, type->quantiser_count, "quantisers") != VARVE_OK) {
        return VARVE_ERR_ARGUMENT;
    }
    varve_quantiser *copies = take(memory, &protocol->arena, type->quantiser_count, sizeof *copies);
    for (size_t i = 0; copies && i < type->quantiser_count; i++) {
        const char *field = (copies[i] = type->quantisers[i]).field;
        char *path = field ? take(memory, &protocol->arena, strlen(field) + 1, 1) : NULL;
        if (field && !path) {
            return VARVE_ERR_MEMORY;
        }
        copies[i].field = path ? memcpy(path, field, strlen(field) + 1) : NULL;
    }
    type->quantisers = copies;
    return copies ? VARVE_OK : VARVE_ERR_MEMORY;
}

varve_status varve_protocol_create(varve_protocol *protocol, varve_world *world, varve_memory *memory,
                                   const varve_replicated_type *types, size_t count) {
    if (!varve_is_little_endian()) {
        return VARVE_FAIL(memory->host, VARVE_ERR_ARGUMENT, "replication needs a little-endian machine");
    }
    if (varve_check_list(memory->host, types, count, "replicated types") != VARVE_OK) {
        return VARVE_ERR_ARGUMENT;
    }
    if (count == 0 && types) {
        return VARVE_FAIL(memory->host, VARVE_ERR_ARGUMENT,
                          "the desc has `types`, but its `type_count` is 0");
    }
    if (count > VARVE_MAX_REPLICATED_TYPES) {
        return VARVE_FAIL(memory->host, VARVE_ERR_LIMIT, "%zu replicated types are past the limit of %u",
                          count, VARVE_MAX_REPLICATED_TYPES);
    }
    if (!(protocol->types = take(memory, &protocol->arena, count, sizeof *types))) {
        return VARVE_ERR_MEMORY;
    }
    for (protocol->type_count = 0; protocol->type_count < count; protocol->type_count++) {
        varve_replicated_type *copy = &protocol->types[protocol->type_count];
        *copy = types[protocol->type_count];
        const varve_status status = copy_quantisers(protocol, memory, copy);
        if (status != VARVE_OK) {
            return status;
        }
    }
    builder build = {.world = world, .memory = memory};
    const varve_status status = derive(&build, protocol);
    protocol->channels = build.channels;
    return status;
}

void varve_protocol_discard(varve_protocol *protocol, varve_memory *memory) {
    varve_arena_discard(memory, &protocol->channels.arena);
    varve_arena_discard(memory, &protocol->arena);
}

/* The first of the new channels that is not as it was, or NULL. */
static const varve_channel *find_change(const varve_channels *old, const varve_channels *now) {
    assert(old->count == now->count); /* a reload cannot change VARVE_TOGGLE */
    for (size_t i = 1; i < now->count; i++) {
        if (now->items[i].fingerprint != old->items[i].fingerprint) {
            return &now->items[i];
        }
    }
    return NULL;
}

varve_status varve_protocol_refresh(varve_protocol *protocol, varve_world *world, varve_memory *memory,
                                    const char *advice) {
    varve_host *host = memory->host, quiet = {.user = NULL};
    builder build = {.world = world, .memory = memory};
    memory->host = &quiet;
    varve_status status = derive(&build, protocol);
    memory->host = host;
    const varve_channel *changed =
        status == VARVE_OK && advice ? find_change(&protocol->channels, &build.channels) : NULL;
    if (status == VARVE_ERR_MEMORY) {
        varve_report(host, status, "%s", quiet.error.message);
    } else if (status != VARVE_OK) {
        status = VARVE_FAIL(host, VARVE_ERR_MISMATCH, "the replicated types must be listed again: %s",
                            quiet.error.message);
    } else if (changed) {
        status =
            VARVE_FAIL(host, VARVE_ERR_MISMATCH,
                       "the replicated type '%.80s' was reloaded with other fields or another version: %s",
                       varve_channel_name(changed), advice);
    } else {
        VARVE_EXCHANGE(varve_channels, build.channels, protocol->channels);
        protocol->is_stale = false;
    }
    varve_arena_discard(memory, &build.channels.arena);
    return status;
}
