/* Drafts a packet's changes in the client's world, and keeps them once that cannot fail. */
#include "core/world/group.h"
#include "serialize/net/replication/replica.h"

#define PURPOSE VARVE_REPLICATION_PURPOSE

enum {
    STEP_COST = 16 /* claimed for each step of a walk that the packet's size does not bound */
};

static bool is_good(const varve_reception *work) {
    return varve_wire_is_good(&work->in) && varve_draft_ok(&work->draft);
}

static varve_remote *remote_of(const varve_reception *work, const varve_remote_change *change) {
    return &work->replica->remotes.items[change->id];
}

/* The value that an id will have, or NULL. */
static varve_held_value *final_value(const varve_reception *work, const varve_remote_change *change,
                                     uint32_t channel) {
    varve_held_value *staged = varve_held_in(change->values, channel);
    return !staged              ? varve_held_in(remote_of(work, change)->values, channel)
           : staged->is_removal ? NULL
                                : staged;
}

/* ---- Which entities come, go or are affected ---- */

static void enlist(varve_reception *work, varve_remote_change *change) {
    if (change && !change->is_drafted && (change->origin || change->id == 0)) {
        change->is_drafted = VARVE_RECEPTION_PUSH(work, &work->drafted, change);
    }
}

static void remap_holders(varve_reception *work, varve_entity origin) {
    for (const varve_mention *mention = varve_first_mention(&work->replica->mentions, origin);
         mention && varve_wire_claim(&work->in, 1, STEP_COST, "references"); mention = mention->next) {
        varve_remote_change *holder = varve_reception_change(work, mention->holder);
        if (holder) {
            holder->remaps = true;
            enlist(work, holder);
        }
    }
}

static void make_entity(varve_reception *work, varve_remote_change *change) {
    change->entity = varve_draft_create(&work->draft, 0);
    change->rewrites = true;
    varve_draft_put(&work->draft, change->entity,
                    varve_type_of(&work->draft.world->storage, work->replica->mark),
                    &(varve_origin){change->origin, change->entity, work->session});
}

static void enlist_all(varve_reception *work, bool is_restored) {
    const varve_replica *replica = work->replica;
    for (size_t i = 0; i < work->changes.count; i++) {
        if (work->changes.items[i]->tick) {
            enlist(work, work->changes.items[i]);
        }
    }
    for (size_t i = 0; i < replica->unlinked.count; i++) {
        enlist(work, varve_reception_change(work, replica->unlinked.items[i]));
    }
    for (uint32_t id = 0; is_restored && id < replica->remotes.count; id++) {
        varve_remote_change *change =
            id == 0 || replica->remotes.items[id].origin ? varve_reception_change(work, id) : NULL;
        if (change) {
            change->rewrites = true;
            enlist(work, change);
        }
    }
    /* The list grows meanwhile. An entity that the client has destroyed is made again. */
    for (size_t i = 0; i < work->drafted.count && is_good(work); i++) {
        varve_remote_change *change = work->drafted.items[i];
        const bool is_there = change->id == 0 || varve_replica_made(replica, change->entity, change->origin);
        change->entity = is_there ? change->entity : 0;
        if (!is_there && !change->is_gone) {
            make_entity(work, change);
        }
        if (!is_there || change->is_gone) {
            remap_holders(work, change->origin);
        }
    }
}

/* A predicted entity is put back whole or not at all, since the client replays its inputs on the result. The
 * record that ends a prediction puts it back too. */
static void rewind_predictions(const varve_reception *work) {
    for (size_t i = 0; i < work->drafted.count; i++) {
        varve_remote_change *change = work->drafted.items[i];
        const varve_remote *remote = remote_of(work, change);
        if (!change->tick && remote->input && (change->rewrites || change->remaps)) {
            change->tick = remote->tick;
            change->input = remote->input;
        }
        change->rewrites |= change->tick && (change->input || remote->input);
    }
}

/* The client's entity for a handle of the server's, once the packet is applied; or 0. */
static varve_entity resolve(const varve_reception *work, varve_entity origin) {
    const uint32_t id = varve_replica_find(work->replica, origin);
    const varve_remote *remote = &work->replica->remotes.items[id];
    const varve_remote_change *change = id ? remote->change : varve_reception_arrival(work, origin);
    if (change && change->is_drafted) {
        return change->is_gone ? 0 : change->entity;
    }
    return id && varve_replica_made(work->replica, remote->entity, origin) ? remote->entity : 0;
}

/* ---- Values ---- */

typedef struct mapping {
    varve_reception *work;
    varve_entity_list origins; /* those met, in the arena */
} mapping;

static varve_entity map_handle(varve_entity origin, void *user) {
    mapping *map = user;
    VARVE_RECEPTION_PUSH(map->work, &map->origins, origin);
    return resolve(map->work, origin);
}

static void note_mentions(varve_reception *work, uint32_t id, varve_held_value *value,
                          const varve_entity *origins, size_t count) {
    if (count == 0 || value->mentions ||
        !varve_wire_claim(&work->in, count, sizeof(varve_mention) + 4 * sizeof(varve_map_entry),
                          "references")) {
        return;
    }
    if (!(value->mentions = varve_mentions_create(&work->replica->memory, count))) {
        varve_wire_accept(&work->in, VARVE_ERR_MEMORY);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        value->mentions->items[i] = (varve_mention){.target = origins[i], .holder = id};
    }
}

static void decode(varve_reception *work, const varve_remote_change *change, varve_held_value *held,
                   void *value) {
    const varve_channel *channel = &work->replica->protocol.channels.items[held->channel];
    varve_wire_reader *in = &work->in;
    const uint64_t budget = in->budget;
    in->start = in->at = held->bytes;
    in->end = in->at + held->size;
    if (!varve_channel_decode(channel, in, value) || !varve_wire_finish(in)) {
        return;
    }
    if (held == varve_held_in(change->values, held->channel)) {
        held->weight = budget - in->budget;
    }
    if (channel->has_entities) {
        mapping map = {.work = work};
        varve_shape_remap(&channel->type->shape, value, 1, map_handle, &map);
        note_mentions(work, change->id, held, map.origins.items, map.origins.count);
    }
}

static void *put(varve_reception *work, varve_entity entity, const varve_type *type, const void *value) {
    return entity ? varve_draft_put(&work->draft, entity, type, value)
                  : varve_draft_put_resource(&work->draft, type, value);
}

/* Members that no field declares stay as the client has them. */
static void write_value(varve_reception *work, const varve_remote_change *change, varve_held_value *held) {
    const varve_type *type = work->replica->protocol.channels.items[held->channel].type;
    const void *present = change->id ? varve_draft_get(&work->draft, change->entity, type)
                                     : varve_resource(work->draft.world, (varve_component){type->id});
    const void *start = present ? present : type->initial;
    if (!varve_wire_claim(&work->in, 1, type->desc.size + type->shape.copy_bytes / sizeof(varve_field),
                          "a value")) {
        return;
    }
    if (!type->shape.owns) {
        void *value = put(work, change->entity, type, start);
        if (value) {
            decode(work, change, held, value);
        }
        return;
    }
    void *borrowing = varve_wire_scratch(&work->in, 1, type->desc.size, type->desc.align);
    if (borrowing) {
        decode(work, change, held, memcpy(borrowing, start, type->desc.size));
    }
    if (varve_wire_is_good(&work->in)) {
        put(work, change->entity, type, borrowing);
    }
}

static bool lies_under(const varve_type *type, const varve_type *base) {
    do {
        type = type->base;
    } while (type && type != base);
    return type != NULL;
}

/* The client may have changed an entity's groups itself. Where the server adds or removes a type, the members
 * that cannot stay go, and missing bases come back. */
static void fit_group(varve_reception *work, const varve_remote_change *change, const varve_type *type,
                      bool is_added) {
    const varve_channels *channels = &work->replica->protocol.channels;
    varve_draft *draft = &work->draft;
    varve_type_list held = {0};
    varve_draft_list_types(draft, change->entity, &held);
    varve_wire_claim(&work->in, held.count, STEP_COST, "a group");
    for (size_t i = 0; i < held.count; i++) {
        const uint32_t index = varve_channel_of(channels, held.items[i]->id);
        if ((is_added ? varve_group_excludes(held.items[i], type) : lies_under(held.items[i], type)) &&
            !(index && final_value(work, change, index))) {
            varve_draft_remove(draft, change->entity, held.items[i]);
        }
    }
    for (const varve_type *base = type->base; is_added && base && is_good(work); base = base->base) {
        varve_held_value *value = final_value(work, change, varve_channel_of(channels, base->id));
        if (value && !varve_draft_get(draft, change->entity, base)) {
            write_value(work, change, value);
        }
    }
}

static void draft_channel(varve_reception *work, const varve_remote_change *change, uint32_t index) {
    const varve_type *type = work->replica->protocol.channels.items[index].type;
    varve_held_value *value = final_value(work, change, index);
    if (!type || !is_good(work)) {
        return;
    }
    if (change->id && varve_type_is_grouped(type) &&
        !value != !varve_draft_get(&work->draft, change->entity, type)) {
        fit_group(work, change, type, value != NULL);
    }
    if (!value && change->id) {
        varve_draft_remove(&work->draft, change->entity, type);
    } else if (!value) {
        varve_draft_put_resource(&work->draft, type, NULL);
    } else if (!type->is_switch) {
        write_value(work, change, value);
    }
}

/* A switch comes last, and only with its component, which the client itself may have removed. */
static void draft_switches(varve_reception *work, const varve_remote_change *change,
                           const varve_held_value *values) {
    const varve_storage *storage = &work->draft.world->storage;
    for (; values; values = values->next) {
        const varve_type *type = work->replica->protocol.channels.items[values->channel].type;
        if (type && type->is_switch && final_value(work, change, values->channel) &&
            varve_draft_get(&work->draft, change->entity,
                            varve_type_of(storage, varve_switched_by(storage, type)))) {
            varve_draft_put(&work->draft, change->entity, type, type->initial);
        }
    }
}

static void draft_values(varve_reception *work, const varve_remote_change *change) {
    const varve_channels *channels = &work->replica->protocol.channels;
    const varve_remote *remote = remote_of(work, change);
    const bool rewrites = change->rewrites && (remote->origin || change->id == 0);
    for (uint32_t i = 1; rewrites && i < channels->count; i++) {
        if (channels->items[i].is_resource == (change->id == 0)) {
            draft_channel(work, change, i);
        }
    }
    for (const varve_held_value *value = change->values; !rewrites && value; value = value->next) {
        draft_channel(work, change, value->channel);
    }
    for (const varve_held_value *value = remote->values; !rewrites && change->remaps && value;
         value = value->next) {
        if (value->mentions && !varve_held_in(change->values, value->channel)) {
            draft_channel(work, change, value->channel);
        }
    }
    draft_switches(work, change, change->values);
    draft_switches(work, change, rewrites ? remote->values : NULL);
}

/* Does what draft_values would for a farewell, without the channels' types, which may have changed or gone.
 */
static void remove_resources(varve_reception *work, const varve_remote_change *change) {
    const varve_channels *channels = &work->replica->protocol.channels;
    for (uint32_t i = 1; i < channels->count; i++) {
        const varve_type *type = varve_type_of(&work->draft.world->storage, channels->items[i].component);
        if (type && channels->items[i].is_resource &&
            (change->rewrites || varve_held_in(change->values, i))) {
            varve_draft_put_resource(&work->draft, type, NULL);
        }
    }
}

/* ---- The hierarchy ---- */

static varve_entity wanted_parent(varve_reception *work, const varve_remote_change *change) {
    varve_held_value *value = final_value(work, change, VARVE_PARENT_CHANNEL);
    varve_entity origin = 0;
    if (value) {
        memcpy(&origin, value->bytes, sizeof origin);
        note_mentions(work, change->id, value, &origin, origin != 0);
    }
    return origin ? resolve(work, origin) : 0;
}

/* The client may put one of the server's roots under an entity of its own. */
static void leave_old_parent(varve_reception *work, const varve_remote_change *change) {
    const varve_entity parent = varve_draft_parent(&work->draft, change->entity),
                       wanted = wanted_parent(work, change);
    if (parent && parent != wanted && (wanted || varve_has(work->draft.world, parent, work->replica->mark))) {
        varve_draft_move(&work->draft, change->entity, 0, 0);
    }
}

/* A cycle of the server's own links waits for the record that undoes it. One that passes through an entity of
 * the client's is cut there. */
static void join_new_parent(varve_reception *work, varve_remote_change *change) {
    varve_draft *draft = &work->draft;
    const varve_entity wanted = wanted_parent(work, change);
    if (!wanted || varve_draft_parent(draft, change->entity) == wanted) {
        return;
    }
    const varve_type *mark = varve_type_of(&draft->world->storage, work->replica->mark);
    varve_entity above = wanted, guest = 0;
    while (above && above != change->entity && varve_draft_first_child(draft, change->entity) &&
           varve_wire_claim(&work->in, 1, STEP_COST, "its hierarchy")) {
        const varve_entity parent = varve_draft_parent(draft, above);
        guest = !guest && !varve_draft_get(draft, parent, mark) ? above : guest;
        above = parent;
    }
    change->is_unlinked = above == change->entity && !guest;
    if (above == change->entity && guest) {
        varve_draft_move(draft, guest, 0, 0);
    }
    if (!change->is_unlinked && is_good(work)) {
        varve_draft_move(draft, change->entity, wanted, 0);
    }
}

/* The client's own entities under it die too, but not the server's that the client has put under those. */
static void destroy_entity(varve_reception *work, varve_entity root) {
    varve_draft *draft = &work->draft;
    for (varve_entity each = varve_draft_first_child(draft, root); each && is_good(work);) {
        const varve_entity origin = varve_detail_replica_origin(work->replica, each);
        if (origin && resolve(work, origin) == each) {
            const varve_entity next = varve_draft_next_beside(draft, root, each);
            varve_draft_move(draft, each, 0, 0);
            each = next;
        } else {
            each = varve_draft_next_below(draft, root, each);
        }
    }
    varve_draft_destroy(draft, root);
}

/* Entities that have gone are still there after a restore of the client's world, or a failed destroy. */
static void destroy_strays(varve_reception *work) {
    const varve_replica *replica = work->replica;
    const varve_sparse_set *marks = varve_sparse_set_of(&replica->world->storage, replica->mark);
    for (uint32_t slot = 0; (slot = varve_sparse_next_slot(marks, slot));) {
        const varve_entity entity = varve_entity_at(replica->world, slot);
        const varve_origin *mark = varve_sparse_set_find(marks, entity);
        if (varve_replica_made(replica, entity, mark->origin) && resolve(work, mark->origin) != entity &&
            varve_draft_is_alive(&work->draft, entity)) {
            destroy_entity(work, entity);
        }
    }
}

static void draft_changes(varve_reception *work) {
    const bool is_restored = work->replica->epoch != work->replica->world->epoch;
    enlist_all(work, is_restored);
    rewind_predictions(work);
    varve_remote_change *const *changes = work->drafted.items;
    const size_t count = work->drafted.count;
    for (size_t i = 0; i < count && is_good(work); i++) {
        if (!changes[i]->is_gone) {
            (work->is_farewell ? remove_resources : draft_values)(work, changes[i]);
            leave_old_parent(work, changes[i]);
        }
    }
    for (size_t i = 0; i < count && is_good(work); i++) {
        if (!changes[i]->is_gone) {
            join_new_parent(work, changes[i]);
        }
    }
    for (size_t i = 0; i < count && is_good(work); i++) {
        if (changes[i]->is_gone && varve_draft_is_alive(&work->draft, changes[i]->entity)) {
            destroy_entity(work, changes[i]->entity);
        }
    }
    if ((is_restored || work->replica->has_strays) && is_good(work)) {
        destroy_strays(work);
    }
}

/* ---- Keeping the changes ---- */

static bool reserve(varve_reception *work) {
    varve_replica *replica = work->replica;
    size_t mentions = 0, unlinked = 0;
    for (size_t i = 0; i < work->changes.count; i++) {
        unlinked += work->changes.items[i]->is_unlinked;
        for (const varve_held_value *value = work->changes.items[i]->values; value; value = value->next) {
            mentions += value->mentions ? value->mentions->count : 0;
        }
    }
    return (varve_mention_index_reserve(&replica->memory, &replica->mentions, mentions) &&
            varve_map_reserve(&replica->memory, &replica->ids, work->arrivals.count, PURPOSE) &&
            VARVE_RESERVE(&replica->memory, &replica->unlinked, unlinked, PURPOSE)) ||
           varve_wire_accept(&work->in, VARVE_ERR_MEMORY);
}

/* Takes a value out of its list, and leaves it fit to be an earlier sample. */
static varve_held_value *take_out(varve_replica *replica, varve_held_value **link) {
    varve_held_value *value = *link;
    *link = value->next;
    varve_mention_index_remove(&replica->mentions, value->mentions);
    varve_mentions_release(&replica->memory, value->mentions);
    value->mentions = NULL;
    replica->weight -= value->weight;
    return value;
}

static void keep_samples(varve_replica *replica, varve_held_value *value, varve_held_value *old) {
    /* One that is no newer, as when the server reads an entity again, takes the last one's place. */
    if (old->changed >= value->changed) {
        value->changed = old->changed;
        value->rested = old->rested;
        value->earlier = old->earlier;
        old->earlier = NULL;
        varve_held_release(replica, old);
        return;
    }
    value->earlier = old;
    for (uint32_t kept = 1; value && kept < replica->desc.samples; kept++) {
        value = value->earlier;
    }
    if (value) {
        varve_held_release(replica, value->earlier);
        value->earlier = NULL;
    }
}

static void keep_value(varve_replica *replica, varve_remote *remote, varve_held_value *value) {
    varve_held_value **link = &remote->values;
    while (*link && (*link)->channel != value->channel) {
        link = &(*link)->next;
    }
    varve_held_value *old = *link ? take_out(replica, link) : NULL;
    replica->has_slack |= value->is_removal || (!old && remote->origin); /* it may leave a table empty */
    if (old && !value->is_removal && replica->protocol.channels.items[value->channel].is_interpolated) {
        keep_samples(replica, value, old);
    } else {
        varve_held_release(replica, old);
    }
    if (value->is_removal) {
        varve_held_release(replica, value);
        return;
    }
    value->next = remote->values;
    remote->values = value;
    varve_mention_index_add(&replica->mentions, value->mentions);
    replica->weight += value->weight;
}

static void keep_identity(varve_replica *replica, varve_remote *remote, const varve_remote_change *change) {
    const varve_entity origin = change->is_gone ? 0 : change->origin;
    void *id = (void *)(uintptr_t)change->id;
    if (remote->origin && !origin) {
        varve_map_remove(&replica->ids, varve_origin_key(replica, remote->origin), id);
    } else if (origin && !remote->origin) {
        varve_map_insert(&replica->ids, varve_origin_key(replica, origin), id);
    }
    remote->origin = origin;
    remote->entity = origin ? change->entity : 0;
}

static void keep_change(varve_replica *replica, varve_remote_change *change) {
    varve_remote *remote = &replica->remotes.items[change->id];
    while (change->values) {
        varve_held_value *value = change->values;
        change->values = value->next;
        keep_value(replica, remote, value);
    }
    while (change->is_gone && remote->values) {
        varve_held_release(replica, take_out(replica, &remote->values));
    }
    keep_identity(replica, remote, change);
    remote->input = change->tick ? change->input : remote->input;
    remote->tick = VARVE_MAX(remote->tick, change->tick);
    varve_shipment_release(&replica->memory, change->old_shipment);
    if (remote->shipment && remote->shipment->tick <= remote->tick) {
        varve_shipment_release(&replica->memory, remote->shipment);
        remote->shipment = NULL;
    }
    if (change->is_unlinked) {
        VARVE_APPEND(&replica->unlinked, change->id);
    }
}

/* It comes before the world's observers, so that they can ask the replica about what they hear of. */
static void keep_changes(varve_draft *draft) {
    varve_reception *work = (varve_reception *)draft;
    varve_replica *replica = work->replica;
    replica->unlinked.count = 0;
    for (size_t i = 0; i < work->changes.count; i++) {
        keep_change(replica, work->changes.items[i]);
    }
    replica->stats.entity_count = replica->ids.count;
    replica->epoch = replica->world->epoch;
    replica->has_slack |= work->has_departures;
    varve_replica_note_packet(replica, work);
    work->is_committed = true;
}

static void undo(varve_reception *work) {
    varve_replica *replica = work->replica;
    for (size_t i = 0; i < work->grains.count; i++) {
        varve_put_bit(work->grains.items[i].shipment->arrived, work->grains.items[i].grain, false);
        work->grains.items[i].shipment->missing++;
    }
    for (size_t i = 0; i < work->changes.count; i++) {
        varve_remote_change *change = work->changes.items[i];
        while (change->values) {
            varve_held_value *value = change->values;
            change->values = value->next;
            varve_held_release(replica, value);
        }
        if (change->replaces_shipment) {
            varve_shipment_release(&replica->memory, remote_of(work, change)->shipment);
            remote_of(work, change)->shipment = change->old_shipment;
        }
    }
}

varve_status varve_reception_apply(varve_reception *work) {
    varve_replica *replica = work->replica;
    varve_draft_open(&work->draft, replica->world);
    work->draft.on_reserved = keep_changes;
    if (varve_wire_is_good(&work->in)) {
        draft_changes(work);
    }
    varve_status status =
        is_good(work) && reserve(work) ? varve_draft_commit(&work->draft) : varve_draft_close(&work->draft);
    if (work->is_committed) {
        replica->has_strays = status == VARVE_ERR_PARTIAL;
    } else {
        undo(work);
        status = status != VARVE_OK ? status : work->in.status;
    }
    for (size_t i = 0; i < work->changes.count; i++) {
        remote_of(work, work->changes.items[i])->change = NULL;
    }
    if (!work->is_committed) {
        varve_remotes_undo(work);
    }
    varve_map_discard(&work->memory, &work->arrivals);
    return status;
}
