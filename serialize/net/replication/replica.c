#include "serialize/net/replication/replica.h"

#include "serialize/binary/format.h"
#include "storage/base/entropy.h"

enum {
    DEFAULT_SAMPLES = 16,
    MOST_SAMPLES = 1024,
    DEFAULT_MAX_BYTES = 256 << 20,
    KEPT_SCRATCH = 64 << 10
};

/* ---- Entities and values ---- */

uint32_t varve_replica_find(const varve_replica *replica, varve_entity origin) {
    const uint64_t key = varve_origin_key(replica, origin);
    size_t probe = 0;
    uint32_t id;
    do {
        id = (uint32_t)(uintptr_t)varve_map_next(&replica->ids, key, &probe);
    } while (id && replica->remotes.items[id].origin != origin);
    return id;
}

static const varve_origin *mark_of(const varve_replica *replica, varve_entity entity) {
    const varve_type *type = varve_type_of(&replica->world->storage, replica->mark);
    const varve_origin *mark = type ? varve_present_value(replica->world, entity, type) : NULL;
    return mark && mark->entity == entity && mark->session == replica->session ? mark : NULL;
}

bool varve_replica_made(const varve_replica *replica, varve_entity entity, varve_entity origin) {
    const varve_origin *mark = mark_of(replica, entity);
    return mark && mark->origin == origin;
}

varve_entity varve_detail_replica_entity(const varve_replica *replica, varve_entity origin) {
    const varve_entity entity =
        replica ? replica->remotes.items[varve_replica_find(replica, origin)].entity : 0;
    return entity && varve_replica_made(replica, entity, origin) ? entity : 0;
}

varve_entity varve_detail_replica_origin(const varve_replica *replica, varve_entity entity) {
    const varve_origin *mark = replica ? mark_of(replica, entity) : NULL;
    return mark ? mark->origin : 0;
}

void varve_held_release(varve_replica *replica, varve_held_value *value) {
    while (value) {
        varve_held_value *earlier = value->earlier;
        varve_mentions_release(&replica->memory, value->mentions);
        varve_release_aligned(&replica->memory, value, sizeof *value + value->size, VARVE_PLAIN_ALIGN);
        value = earlier;
    }
}

/* ---- Coming and going ---- */

/* Forgets the connection, and leaves the world as it is. */
static void forget(varve_replica *replica) {
    for (size_t id = 0; id < replica->remotes.count; id++) {
        varve_remote *remote = &replica->remotes.items[id];
        while (remote->values) {
            varve_held_value *value = remote->values;
            remote->values = value->next;
            varve_held_release(replica, value);
        }
        varve_shipment_release(&replica->memory, remote->shipment);
        *remote = (varve_remote){0};
    }
    replica->remotes.count = VARVE_MIN(replica->remotes.count, 1);
    VARVE_DISCARD(&replica->memory, &replica->spare_ids);
    varve_map_discard(&replica->memory, &replica->wire_ids);
    varve_map_discard(&replica->memory, &replica->ids);
    varve_map_discard(&replica->memory, &replica->mentions.firsts);
    VARVE_DISCARD(&replica->memory, &replica->unlinked);
    replica->former_session = replica->session ? replica->session : replica->former_session;
    replica->session = replica->tidied = 0;
    replica->weight = replica->world_bytes = 0;
    replica->window = (varve_packet_window){0};
    replica->stats = (varve_replica_stats){0};
}

static void detach(varve_attachment *attachment, varve_world *world) {
    varve_replica *replica = (varve_replica *)attachment;
    forget(replica);
    VARVE_DISCARD(&replica->memory, &replica->remotes);
    VARVE_DISCARD(&replica->memory, &replica->encoding);
    varve_protocol_discard(&replica->protocol, &replica->protocol_memory);
    varve_release(&world->storage.memory, replica, 1, sizeof *replica);
}

/* Between connections it holds no encodings, so the types may change. */
static varve_status refresh(varve_replica *replica) {
    varve_host quiet = {.user = NULL};
    replica->protocol_memory.host = &quiet;
    const varve_status status =
        varve_protocol_refresh(&replica->protocol, replica->world, &replica->protocol_memory,
                               replica->session ? "call varve_replica_reset, and connect again" : NULL);
    replica->protocol_memory.host = replica->memory.host;
    replica->retype_error = quiet.error;
    return status;
}

static void before_retype(varve_attachment *attachment, varve_world *world) {
    (void)world;
    varve_replica *replica = (varve_replica *)attachment;
    replica->protocol.is_stale = true;
    replica->retype_error = (varve_error){VARVE_ERR_BUSY, "a type is being reloaded or unregistered"};
}

/* Interpolation goes on at once, and cannot refresh the protocol itself. The next call reports a failure. */
static void after_retype(varve_attachment *attachment, varve_world *world) {
    (void)world;
    refresh((varve_replica *)attachment);
}

static const varve_attachment_kind replica_kind = {
    .detach = detach, .before_retype = before_retype, .after_retype = after_retype, .outlasts_values = true};

static varve_component register_mark(varve_world *world) {
    static const varve_field fields[] = {VARVE_FIELD(varve_origin, origin, VARVE_U64),
                                         VARVE_FIELD(varve_origin, entity, VARVE_U64),
                                         VARVE_FIELD(varve_origin, session, VARVE_U64)};
    return varve_register(world,
                          &(varve_component_desc){.name = VARVE_ORIGIN_NAME,
                                                  .size = sizeof(varve_origin),
                                                  .flags = VARVE_SPARSE | VARVE_UNSAVED | VARVE_UNHASHED,
                                                  .fields = fields,
                                                  .field_count = sizeof fields / sizeof *fields});
}

static bool set_up(varve_replica *replica, varve_world *world, varve_replica_desc desc) {
    desc.samples = desc.samples ? desc.samples : DEFAULT_SAMPLES;
    desc.max_bytes = desc.max_bytes ? desc.max_bytes : DEFAULT_MAX_BYTES;
    *replica = (varve_replica){
        .world = world,
        .memory = {.allocator = world->storage.memory.allocator, .host = varve_world_host(world)},
        .desc = desc,
        .mentions.seed = varve_entropy(),
        .epoch = world->epoch,
        .encoding.memory = &replica->memory};
    replica->protocol_memory = replica->memory;
    if (desc.samples < 2 || desc.samples > MOST_SAMPLES) {
        varve_report(varve_world_host(world), VARVE_ERR_ARGUMENT,
                     "a replica keeps from 2 to %d samples, and not %" PRIu32, MOST_SAMPLES, desc.samples);
        return false;
    }
    if (varve_protocol_create(&replica->protocol, world, &replica->protocol_memory, desc.types,
                              desc.type_count) != VARVE_OK ||
        !VARVE_RESERVE(&replica->memory, &replica->remotes, 1, VARVE_REPLICATION_PURPOSE)) {
        return false;
    }
    VARVE_APPEND(&replica->remotes, (varve_remote){0});
    return (replica->mark = register_mark(world)).id != 0;
}

varve_replica *varve_detail_replica_create(varve_world *world, const varve_replica_desc *desc) {
    varve_replica *replica =
        varve_world_begin(world, "create a replica") == VARVE_OK
            ? varve_allocate(&world->storage.memory, 1, sizeof *replica, VARVE_REPLICATION_PURPOSE)
            : NULL;
    if (!replica) {
        return NULL;
    }
    if (!set_up(replica, world, desc ? *desc : (varve_replica_desc){0})) {
        detach(&replica->attachment, world);
        return NULL;
    }
    varve_world_attach(world, &replica->attachment, &replica_kind);
    return replica;
}

void varve_detail_replica_destroy(varve_replica *replica) {
    static const char action[] = "destroy a replica";
    varve_host *host = replica ? varve_world_host(replica->world) : NULL;
    if (host && varve_host_check_serial(host, action, NULL) == VARVE_OK &&
        varve_busy_check(&replica->busy, host, action, NULL) == VARVE_OK) {
        varve_world_remove_attachment(replica->world, &replica->attachment);
        detach(&replica->attachment, replica->world);
    }
}

varve_replica_stats varve_detail_replica_measure(const varve_replica *replica) {
    return replica ? replica->stats : (varve_replica_stats){0};
}

/* ---- The window of packets ---- */

static bool has_come(const varve_packet_window *window, uint64_t number) {
    return window->newest - number < VARVE_PACKET_WINDOW &&
           varve_bit_at(window->arrived, number % VARVE_PACKET_WINDOW);
}

void varve_replica_note_packet(varve_replica *replica, const varve_reception *work) {
    varve_packet_window *window = &replica->window;
    if (work->number == 0) {
        return;
    }
    replica->session = work->session;
    replica->stats.tick = VARVE_MAX(replica->stats.tick, work->tick);
    window->least_tick = VARVE_MAX(window->least_tick, work->least_tick);
    if (work->is_incomplete) {
        return; /* the server takes it to be lost, and a departure that comes again does no harm */
    }
    for (uint64_t gap = 1; window->newest + gap < work->number && gap <= VARVE_PACKET_WINDOW; gap++) {
        varve_put_bit(window->arrived, (window->newest + gap) % VARVE_PACKET_WINDOW, false);
    }
    window->newest = VARVE_MAX(window->newest, work->number);
    varve_put_bit(window->arrived, work->number % VARVE_PACKET_WINDOW, true);
    window->oldest[0] = window->oldest[0] ? VARVE_MIN(window->oldest[0], work->number) : work->number;
    if (work->closing && work->tick > window->closed_tick) {
        window->closed_tick = work->tick;
        window->closed_first = work->number - (work->closing - 1);
        window->closed_last = work->number;
    }
    while (window->closed_first <= window->closed_last && has_come(window, window->closed_first)) {
        window->closed_first++;
    }
    if (window->closed_first > window->closed_last) {
        replica->stats.complete_tick = window->closed_tick;
    }
}

varve_packet varve_detail_replica_write_ack(varve_replica *replica) {
    if (!replica) {
        return (varve_packet){0};
    }
    varve_packet_window *window = &replica->window;
    uint64_t oldest = window->newest;
    for (size_t i = 0; i < VARVE_ACK_REPEATS; i++) {
        oldest = window->oldest[i] ? VARVE_MIN(oldest, window->oldest[i]) : oldest;
    }
    memmove(window->oldest + 1, window->oldest, sizeof window->oldest - sizeof *window->oldest);
    window->oldest[0] = 0;

    const size_t size = (size_t)VARVE_MIN(window->newest - oldest, VARVE_PACKET_WINDOW - 1) / 8 + 1;
    uint8_t head[VARVE_SESSION_SIZE], body[2 * VARVE_WIRE_NUMBER_LIMIT + VARVE_PACKET_WINDOW / 8] = {0};
    uint8_t *bits = varve_store_number(varve_store_number(body, window->newest), size);
    for (size_t age = 0; age < size * 8 && age < window->newest; age++) {
        bits[age / 8] |= (uint8_t)(has_come(window, window->newest - age) << age % 8);
    }
    varve_store_little(head, replica->session, VARVE_SESSION_SIZE);
    return (varve_packet){replica->ack, varve_datagram_seal(&varve_ack_kind, head, body,
                                                            (size_t)(bits - body) + size, replica->ack)};
}

/* ---- Reading a packet ---- */

static bool mismatch(varve_wire_reader *in, const char *before, const char *name, const char *after) {
    return varve_wire_accept(
        in, VARVE_FAIL(in->memory->host, VARVE_ERR_MISMATCH, "%s%.100s%s", before, name, after));
}

/* How the server's channel of this name and fingerprint differs from the client's. */
static const char *describe_difference(const varve_channel *channel, uint32_t fingerprint) {
    if (varve_channel_fingerprint(channel, !channel->is_resource, channel->is_interpolated) == fingerprint) {
        return channel->is_resource ? "' without `.resource = true`, and this client with it"
                                    : "' with `.resource = true`, and this client without it";
    }
    if (varve_channel_fingerprint(channel, channel->is_resource, !channel->is_interpolated) == fingerprint) {
        return channel->is_interpolated ? "' without `.interpolated = true`, and this client with it"
                                        : "' with `.interpolated = true`, and this client without it";
    }
    return "' with other fields, quantisers or options, or another version";
}

/* Finds the channel that the server introduces, and sets its bit in `known`; or says how the client differs.
 */
static void match_channel(varve_wire_reader *in, const varve_channels *channels, const char *name,
                          uint32_t fingerprint, uint64_t *known) {
    const varve_channel *namesake = NULL;
    for (size_t i = 1; i < channels->count; i++) {
        if (channels->items[i].fingerprint == fingerprint) {
            varve_put_bit(known, i, true);
            return;
        }
        /* Of a type's two channels, the server introduces the component first. */
        if (strncmp(varve_channel_name(&channels->items[i]), name, VARVE_NAME_LIMIT) == 0 &&
            (!namesake || varve_bit_at(known, i - 1))) {
            namesake = &channels->items[i];
        }
    }
    mismatch(in, "the server replicates '", name,
             namesake ? describe_difference(namesake, fingerprint) : "', and this client does not");
}

static void check_types(varve_reception *work, uint32_t fingerprint) {
    const varve_channels *channels = &work->replica->protocol.channels;
    varve_wire_reader *in = &work->in;
    const bool differs = fingerprint != channels->fingerprint;
    const uint64_t count = varve_get_at_most(in, 0x7f, "the count of types that it introduces");
    const uint64_t total = count ? varve_get_number(in) : UINT64_MAX;
    uint64_t known[VARVE_CHANNEL_WORDS] = {0};
    for (uint64_t i = 0; i < count && varve_wire_is_good(in); i++) {
        const char *name = varve_get_text(in);
        const uint8_t *print = varve_get_bytes(in, VARVE_PRINT_SIZE);
        if (print && differs) {
            match_channel(in, channels, name, (uint32_t)varve_load_little(print, VARVE_PRINT_SIZE), known);
        }
    }
    for (size_t i = 1; differs && count == total && i < channels->count && varve_wire_is_good(in); i++) {
        if (!varve_bit_at(known, i)) {
            mismatch(in, "this client replicates '", varve_channel_name(&channels->items[i]),
                     "', and the server does not");
        }
    }
    if (differs && varve_wire_is_good(in)) {
        mismatch(in, "the server replicates other types than this client", "", "");
    }
}

/* Returns whether the packet is good, and new. One that is too old to acknowledge counts as lost. */
static bool read_header(varve_reception *work, const void *data, size_t size) {
    varve_replica *replica = work->replica;
    varve_packet_window *window = &replica->window;
    varve_wire_reader *in = &work->in;
    const uint8_t *head = varve_datagram_open(in, &varve_packet_kind, data, size, VARVE_MAX_PACKET_SIZE);
    if (!head) {
        return false;
    }
    work->session = (uint32_t)varve_load_little(head, VARVE_SESSION_SIZE);
    work->number = varve_get_at_most(in, (uint64_t)1 << 56, "its number");
    work->tick = (uint32_t)varve_get_at_most(in, UINT32_MAX, "its tick");
    work->closing =
        (uint32_t)varve_get_at_most(in, VARVE_MIN(work->number, VARVE_PACKET_WINDOW), "its count of packets");
    if (!work->session || !work->number || !work->tick) {
        return varve_wire_refuse(in, "its session, number or tick is 0");
    }
    if (replica->session ? work->session != replica->session : work->session == replica->former_session) {
        return mismatch(in, "it is of another session", "",
                        replica->session ? ": call varve_replica_reset before connecting again"
                                         : ", which a reset has ended");
    }
    check_types(work, (uint32_t)varve_load_little(head + VARVE_SESSION_SIZE, VARVE_PRINT_SIZE));
    return varve_wire_is_good(in) && work->number + VARVE_PACKET_WINDOW > window->newest &&
           work->tick >= window->least_tick && !has_come(window, work->number);
}

/* Begins a call, which `finish` ends. */
static varve_status begin(varve_replica *replica, const char *action, bool needs_types) {
    if (!replica) {
        return VARVE_ERR_ARGUMENT;
    }
    varve_world *world = replica->world;
    varve_host *host = varve_world_host(world);
    varve_status status = varve_busy_check(&replica->busy, host, action, NULL);
    if (status != VARVE_OK || (status = varve_world_begin_advising(world, action, NULL)) != VARVE_OK) {
        return status;
    }
    varve_busy_enter(&replica->busy, "while its replica is applying a packet");
    if (!varve_type_of(&world->storage, replica->mark)) {
        status = VARVE_FAIL(host, VARVE_ERR_MISMATCH, "'" VARVE_ORIGIN_NAME "' was unregistered");
    } else if (needs_types && replica->protocol.is_stale && (status = refresh(replica)) != VARVE_OK) {
        varve_report(host, status, "%s", replica->retype_error.message);
    }
    if (status != VARVE_OK || (status = varve_world_save_external(world, VARVE_TO_KEEP)) != VARVE_OK) {
        varve_busy_leave(&replica->busy);
    }
    return status;
}

/* With no limit, it is for departures. What the replica holds bounds the work of those. */
static void open_reception(varve_reception *work, varve_replica *replica, bool has_limit) {
    *work = (varve_reception){.replica = replica,
                              .session = replica->session,
                              .remote_count = replica->remotes.count,
                              .spare_count = replica->spare_ids.count,
                              .storage_bytes = varve_storage_bytes(&replica->world->storage)};
    replica->memory.host = &work->cause;
    replica->world_bytes = VARVE_MIN(replica->world_bytes, work->storage_bytes);
    work->memory = (varve_memory){.allocator = replica->memory.allocator, .host = &work->cause};
    work->in =
        varve_wire_reader_of(&work->memory, &work->arena, has_limit ? replica->desc.max_bytes : UINT64_MAX);
    work->in.budget -= VARVE_MIN(varve_remotes_bytes(replica), work->in.budget);
}

/* The hook may destroy the replica, so this reads none of it afterwards. */
static void reconcile(const varve_reception *work) {
    const varve_replica_desc desc = work->replica->desc;
    varve_world *world = work->replica->world;
    for (size_t i = 0; desc.reconcile && i < work->changes.count; i++) {
        const varve_remote_change *change = work->changes.items[i];
        if (change->input && varve_is_alive(world, change->entity)) {
            desc.reconcile(&(varve_correction){world, change->entity, change->input, change->tick},
                           desc.user);
        }
    }
}

/* Ends the call. A failure of the reader's is reported here, and is partial if anything was applied. */
static varve_status finish(varve_reception *work, varve_status status, const char *action) {
    varve_replica *replica = work->replica;
    varve_world *world = replica->world;
    replica->memory.host = varve_world_host(world);
    status = varve_world_end(world,
                             varve_wire_is_good(&work->in) || work->is_committed ? status : work->in.status);
    if (replica->encoding.capacity > KEPT_SCRATCH) {
        varve_wire_discard(&replica->encoding);
    }
    if (work->is_committed) {
        varve_remotes_count_growth(replica, work->storage_bytes);
    }
    if (work->in.status == VARVE_ERR_LIMIT && replica->has_slack && work->tick > replica->tidied) {
        replica->tidied = work->tick; /* it takes time for every id and table, so once a tick is enough */
        varve_remotes_make_room(replica);
    }
    if (!varve_wire_is_good(&work->in)) {
        status = VARVE_FAIL(replica->memory.host, work->is_committed ? VARVE_ERR_PARTIAL : work->in.status,
                            "cannot %s%s: %s", action, work->is_committed ? ", but for its departures" : "",
                            work->cause.error.message);
    }
    varve_busy_leave(&replica->busy);
    if (work->is_committed) {
        reconcile(work);
    }
    varve_arena_discard(&work->memory, &work->arena);
    return status;
}

/* Reads again a packet that there was no room for, and applies its departures, which free some. The reader is
 * left with its first failure, unless the packet had nothing else or there is another. */
static varve_status receive_departures(varve_reception *work, const void *data, size_t size) {
    const varve_error refusal = work->cause.error;
    varve_arena_discard(&work->memory, &work->arena);
    open_reception(work, work->replica, false);
    work->only_departures = true;
    read_header(work, data, size);
    varve_receive_records(work);
    if (work->is_incomplete && !work->has_departures) {
        varve_wire_accept(&work->in, VARVE_ERR_LIMIT);
    }
    const varve_status status = varve_reception_apply(work);
    if (work->is_incomplete && work->is_committed) {
        varve_wire_accept(&work->in, VARVE_ERR_LIMIT);
    }
    if (work->in.status == VARVE_ERR_LIMIT) {
        work->cause.error = refusal;
    }
    return status;
}

varve_status varve_detail_replica_read(const varve_codec *codec, varve_replica *replica, const void *data,
                                       size_t size) {
    static const char action[] = "read a packet";
    varve_status status = begin(replica, action, true);
    if (status != VARVE_OK) {
        return status;
    }
    varve_reception work;
    open_reception(&work, replica, true);
    work.codec = codec;
    if (read_header(&work, data, size)) {
        varve_receive_records(&work);
        status = varve_reception_apply(&work);
        if (work.in.status == VARVE_ERR_LIMIT) {
            status = receive_departures(&work, data, size);
        }
    }
    return finish(&work, status, action);
}

varve_status varve_detail_replica_reset(varve_replica *replica) {
    static const char action[] = "reset a replica";
    varve_status status = begin(replica, action, false);
    if (status != VARVE_OK) {
        return status;
    }
    varve_reception work;
    open_reception(&work, replica, false);
    varve_receive_farewell(&work);
    status = finish(&work, varve_reception_apply(&work), action);
    if (work.is_committed && !replica->has_strays) {
        forget(replica);
        if (replica->protocol.is_stale) {
            refresh(replica);
        }
    }
    return status;
}
