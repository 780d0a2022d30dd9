/* Interpolation. A sample is a value and the server's tick at which it came to be, so one that rests costs no
 * samples. It also says since when the value had been changing, so that a blend does not reach back into a
 * rest. */
#include "serialize/net/replication/replica.h"

typedef struct bracket {
    const varve_channel *channel;
    const varve_held_value *before, *after;
    double fraction;
} bracket;

/* Reports why there are no samples, if the cause is the program's mistake and not the entity's state. */
static void report_mistake(const varve_replica *replica, varve_component component, bool is_resource) {
    const varve_channels *channels = &replica->protocol.channels;
    size_t index = is_resource ? channels->count - 1 : varve_channel_of(channels, component.id);
    while (is_resource && index > 0 &&
           !(channels->items[index].is_resource && channels->items[index].component.id == component.id)) {
        index--;
    }
    varve_host *host = varve_world_host(replica->world);
    if (!channels->items[index].is_interpolated &&
        varve_check_component(replica->world, host, component) == VARVE_OK) {
        varve_report(host, VARVE_ERR_ARGUMENT,
                     "cannot interpolate '%.100s': list it with %s`.interpolated = true`, in the server and "
                     "the client",
                     varve_type_of(&replica->world->storage, component)->desc.name,
                     is_resource ? "`.resource = true` and " : "");
    }
}

static const varve_held_value *find_samples(const varve_replica *replica, varve_entity entity,
                                            varve_component component) {
    if (!replica) {
        return NULL;
    }
    if (replica->protocol.is_stale) {
        const varve_error *cause = &replica->retype_error;
        varve_report(varve_world_host(replica->world), cause->status, "cannot interpolate: %s",
                     cause->message);
        return NULL;
    }
    const uint32_t id = varve_replica_find(replica, varve_detail_replica_origin(replica, entity));
    for (const varve_held_value *value = id || entity == VARVE_RESOURCES ? replica->remotes.items[id].values
                                                                         : NULL;
         value; value = value->next) {
        const varve_channel *channel = &replica->protocol.channels.items[value->channel];
        if (channel->is_interpolated && channel->type->id == component.id) {
            return value;
        }
    }
    report_mistake(replica, component, entity == VARVE_RESOURCES);
    return NULL;
}

static bool find_bracket(const varve_replica *replica, varve_entity entity, varve_component component,
                         double tick, bracket *found) {
    const varve_held_value *before = find_samples(replica, entity, component), *after = before;
    if (!before) {
        return false;
    }
    while (tick < before->changed && before->earlier) {
        after = before;
        before = before->earlier;
    }
    const double start = VARVE_MAX(before->changed, after->rested);
    const bool is_between = before != after && tick > start;
    *found =
        (bracket){&replica->protocol.channels.items[before->channel], before, is_between ? after : before,
                  is_between ? (tick - start) / (after->changed - start) : 0};
    return true;
}

static varve_entity map_handle(varve_entity origin, void *replica) {
    return varve_detail_replica_entity(replica, origin);
}

/* The sample was checked when it came, and its type has nothing to allocate. */
static void read_sample(const varve_replica *replica, varve_entity entity, const varve_channel *channel,
                        const varve_held_value *sample, void *value) {
    const varve_type *type = channel->type;
    const void *present = entity != VARVE_RESOURCES
                              ? varve_present_value(replica->world, entity, type)
                              : varve_resource(replica->world, (varve_component){type->id});
    varve_wire_reader in = {.start = sample->bytes, .at = sample->bytes, .end = sample->bytes + sample->size};
    memmove(value, present ? present : type->initial, type->desc.size);
    varve_channel_decode(channel, &in, value);
    if (channel->has_entities) {
        varve_shape_remap(&type->shape, value, 1, map_handle, (void *)replica);
    }
}

bool varve_detail_replica_interpolate(const varve_replica *replica, varve_entity entity,
                                      varve_component component, double tick, void *out) {
    bracket found;
    if (!out || !find_bracket(replica, entity, component, tick, &found)) {
        return false;
    }
    read_sample(replica, entity, found.channel, found.before, out);
    if (found.fraction > 0) {
        varve_channel_blend(found.channel, found.before->bytes, found.after->bytes, found.fraction, out);
    }
    return true;
}

bool varve_detail_replica_samples(const varve_replica *replica, varve_entity entity,
                                  varve_component component, double tick, void *before, void *after,
                                  double *fraction) {
    bracket found;
    if (!before || !after || !fraction || !find_bracket(replica, entity, component, tick, &found)) {
        return false;
    }
    read_sample(replica, entity, found.channel, found.before, before);
    read_sample(replica, entity, found.channel, found.after, after);
    *fraction = found.fraction;
    return true;
}
