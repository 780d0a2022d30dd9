#include "serialize/net/replication/server.h"

static void detach(varve_attachment *attachment, varve_world *world) {
    varve_replicator *replicator = (varve_replicator *)attachment;
    varve_memory *memory = &replicator->memory;
    while (replicator->viewers) {
        varve_viewer_discard(replicator->viewers);
    }
    VARVE_DISCARD(memory, &replicator->newcomers);
    varve_outbox_discard(memory, &replicator->outbox);
    VARVE_DISCARD(memory, &replicator->records.bytes);
    varve_scan_discard(&replicator->scan, memory);
    varve_subjects_discard(&replicator->subjects);
    varve_protocol_discard(&replicator->protocol, memory);
    varve_release(&world->storage.memory, replicator, 1, sizeof *replicator);
}

static void before_retype(varve_attachment *attachment, varve_world *world) {
    (void)world;
    varve_replicator *replicator = (varve_replicator *)attachment;
    replicator->protocol.is_stale = true;
    replicator->scan.is_sound = false;
}

static const varve_attachment_kind replicator_kind = {
    .detach = detach, .before_retype = before_retype, .outlasts_values = true};

varve_replicator *varve_detail_replicator_create(varve_world *world, const varve_replicator_desc *desc) {
    if (!world || varve_host_check_serial(varve_world_host(world), "create a replicator", NULL) != VARVE_OK) {
        return NULL;
    }
    varve_replicator *replicator =
        varve_allocate(&world->storage.memory, 1, sizeof *replicator, VARVE_REPLICATION_PURPOSE);
    if (!replicator) {
        return NULL;
    }
    replicator->world = world;
    replicator->memory =
        (varve_memory){.allocator = world->storage.memory.allocator, .host = varve_world_host(world)};
    replicator->subjects = (varve_subjects){
        .world = world, .memory = &replicator->memory, .channels = &replicator->protocol.channels};
    replicator->records =
        (varve_records){.subjects = &replicator->subjects, .bytes.memory = &replicator->memory};
    replicator->outbox.bodies.memory = replicator->outbox.sealed.memory = &replicator->memory;
    if (varve_protocol_create(&replicator->protocol, world, &replicator->memory, desc ? desc->types : NULL,
                              desc ? desc->type_count : 0) != VARVE_OK ||
        !varve_subjects_init(&replicator->subjects)) {
        detach(&replicator->attachment, world);
        return NULL;
    }
    varve_world_attach(world, &replicator->attachment, &replicator_kind);
    return replicator;
}

void varve_detail_replicator_destroy(varve_replicator *replicator) {
    if (varve_replicator_enter(replicator, "destroy a replicator", false) == VARVE_OK) {
        varve_world_remove_attachment(replicator->world, &replicator->attachment);
        detach(&replicator->attachment, replicator->world);
    }
}

varve_status varve_replicator_enter(varve_replicator *replicator, const char *action, bool reads_values) {
    if (!replicator) {
        return VARVE_ERR_ARGUMENT;
    }
    varve_host *host = replicator->memory.host;
    varve_status status = reads_values && !varve_host_is_in_local_system(host)
                              ? varve_busy_check(&host->busy, host, action, NULL)
                              : varve_host_check_serial(host, action, NULL);
    if (status != VARVE_OK ||
        (status = varve_busy_check(&replicator->busy, host, action, NULL)) != VARVE_OK) {
        return status;
    }
    varve_busy_enter(&replicator->busy, "from inside another call of its replicator");
    if (reads_values && replicator->protocol.is_stale &&
        (status = varve_protocol_refresh(&replicator->protocol, replicator->world, &replicator->memory,
                                         "create the replicator again, and connect its clients again")) !=
            VARVE_OK) {
        varve_busy_leave(&replicator->busy);
    }
    return status;
}

varve_status varve_replicator_leave(varve_replicator *replicator, varve_status status) {
    varve_busy_leave(&replicator->busy);
    return status;
}

static bool has_viewer_of_all(const varve_replicator *replicator) {
    const varve_viewer *viewer = replicator->viewers;
    while (viewer && !viewer->desc.see_all) {
        viewer = viewer->next;
    }
    return viewer != NULL;
}

static bool fill_views_of_all(varve_replicator *replicator) {
    for (varve_viewer *viewer = replicator->viewers; viewer; viewer = viewer->next) {
        for (size_t i = 0; viewer->desc.see_all && i < replicator->scan.reshaped.count; i++) {
            if (!varve_viewer_consider(viewer, replicator->scan.reshaped.items[i])) {
                return false;
            }
        }
    }
    return true;
}

static varve_status update(varve_replicator *replicator) {
    varve_subjects *subjects = &replicator->subjects;
    if (replicator->tick >= VARVE_DIED - 2) {
        return VARVE_FAIL(replicator->memory.host, VARVE_ERR_LIMIT, "the replicator has run out of ticks");
    }
    varve_status status = varve_world_save_external(replicator->world, VARVE_TO_READ);
    if (status != VARVE_OK) {
        return status;
    }
    varve_subjects_begin_tick(subjects, replicator->tick + 1);
    varve_records_clear(&replicator->records);
    replicator->scan.lists_reshaped = has_viewer_of_all(replicator);
    if ((status = varve_scan_world(&replicator->scan, &replicator->records)) != VARVE_OK) {
        return status;
    }
    if (!fill_views_of_all(replicator)) {
        replicator->scan.is_sound = false;
        return VARVE_ERR_MEMORY;
    }
    return varve_subjects_end_tick(subjects);
}

/* A type that is listed as a component, and has only ever been a resource, was probably meant as that. But
 * the resource may be a secret, so it is not sent; and entities may be yet to come, so the update stands. */
static varve_status report_unlisted_resource(varve_replicator *replicator) {
    const varve_channels *channels = &replicator->protocol.channels;
    for (size_t i = 1; i < channels->count; i++) {
        const varve_channel *channel = &channels->items[i];
        /* A type's resource is numbered just after its component. */
        const bool is_sent =
            channel->is_resource || (i + 1 < channels->count && channel[1].type == channel->type);
        if (is_sent || channel->has_private_resource || varve_bit_at(replicator->scan.met, i) ||
            varve_bit_at(replicator->queried, i) || !varve_resource(replicator->world, channel->component)) {
            continue;
        }
        varve_put_bit(replicator->queried, i, true);
        return VARVE_FAIL(
            replicator->memory.host, VARVE_ERR_PARTIAL,
            "the resource '%.60s' is not sent, since its type is listed as a component, which no "
            "entity has: set `.resource = true` on both sides, or `.private_resource = true` to "
            "keep it on the server",
            varve_channel_name(channel));
    }
    return VARVE_OK;
}

varve_status varve_detail_replicator_update(varve_replicator *replicator) {
    varve_status status = varve_replicator_enter(replicator, "update a replicator", true);
    if (status != VARVE_OK) {
        return status;
    }
    status = update(replicator);
    replicator->is_updated = status == VARVE_OK;
    if (replicator->is_updated) {
        replicator->tick++;
        status = report_unlisted_resource(replicator);
    }
    return varve_replicator_leave(replicator, status);
}

uint32_t varve_detail_replicator_tick_count(const varve_replicator *replicator) {
    return replicator ? replicator->tick : 0;
}
