/* A client's view. An event in it is stamped with the tick after the viewer's last write, so it is newer than
 * all that the client can have acknowledged, and no newer than the next record. */
#include "serialize/net/replication/server.h"
#include "storage/base/entropy.h"

#define PURPOSE VARVE_REPLICATION_PURPOSE
#define LEAST_PRIORITY 0.001F
#define MOST_PRIORITY 1000.0F

enum {
    DEFAULT_PACKET_SIZE = 1200
};

static varve_host *host_of(const varve_viewer *viewer) {
    return viewer->replicator->memory.host;
}

/* ---- Ghosts ---- */

static varve_ghost_details *touch(varve_viewer *viewer, uint32_t id) {
    varve_put_bit(viewer->special.items, id, true);
    viewer->details.items[id].touched = viewer->written + 1;
    return &viewer->details.items[id];
}

/* The handles that the client has been sent for an entity are wrong once it enters or leaves the view. */
static void remap_mentions(varve_viewer *viewer, varve_entity target) {
    const varve_subjects *subjects = &viewer->replicator->subjects;
    for (const varve_mention *mention = varve_first_mention(&subjects->mentions, target); mention;
         mention = mention->next) {
        const uint32_t id = varve_viewer_find(viewer, subjects->all.items[mention->holder].entity);
        if (viewer->ghosts.items[id].subject == mention->holder) {
            touch(viewer, id)->remapped = viewer->written + 1;
        }
    }
}

void varve_viewer_drop_shipment(varve_viewer *viewer, uint32_t id) {
    varve_shipment_release(&viewer->replicator->memory, viewer->details.items[id].shipment);
    viewer->details.items[id].shipment = NULL;
}

/* Gives a ghost a subject, or none, and forgets what the client has of it. */
static void begin_again(varve_viewer *viewer, uint32_t id, uint32_t subject) {
    varve_ghost_details *details = touch(viewer, id);
    varve_viewer_drop_shipment(viewer, id);
    viewer->ghosts.items[id] = (varve_ghost){.subject = subject};
    details->began = details->touched;
    details->input = 0;
    remap_mentions(viewer, details->entity);
}

static void free_id(varve_viewer *viewer, uint32_t id) {
    varve_map_remove(&viewer->ids, viewer->details.items[id].entity, (void *)(uintptr_t)id);
    varve_put_bit(viewer->special.items, id, false);
    VARVE_APPEND(&viewer->free_ids, id);
}

void varve_viewer_dismiss(varve_viewer *viewer, uint32_t id) {
    const uint32_t subject = viewer->ghosts.items[id].subject;
    if (id == 0 || subject == VARVE_NO_SUBJECT) {
        return;
    }
    begin_again(viewer, id, VARVE_NO_SUBJECT);
    varve_subjects_let_go(&viewer->replicator->subjects, subject);
    viewer->stats.entity_count--;
    if (!viewer->details.items[id].may_be_known) {
        free_id(viewer, id);
    }
}

void varve_viewer_note_arrival(varve_viewer *viewer, uint32_t id, uint32_t tick) {
    varve_ghost *ghost = &viewer->ghosts.items[id];
    const varve_ghost_details *details = &viewer->details.items[id];
    if (tick < details->began) {
        return;
    }
    if (ghost->subject == VARVE_NO_SUBJECT) {
        free_id(viewer, id);
        return;
    }
    ghost->acknowledged = VARVE_MAX(ghost->acknowledged, tick);
    if (details->shipment && details->shipment->tick <= tick) {
        varve_viewer_drop_shipment(viewer, id);
    }
    varve_put_bit(viewer->special.items, id,
                  details->touched > ghost->acknowledged || details->input || details->shipment);
}

static bool reserve_ghosts(varve_viewer *viewer, size_t more) {
    varve_memory *memory = &viewer->replicator->memory;
    const size_t total = viewer->ghosts.count + more - VARVE_MIN(more, viewer->free_ids.count);
    return VARVE_RESERVE(memory, &viewer->ghosts, total, PURPOSE) &&
           VARVE_RESERVE(memory, &viewer->details, total, PURPOSE) &&
           VARVE_RESERVE(memory, &viewer->free_ids, total, PURPOSE) &&
           VARVE_RESERVE(memory, &viewer->pending, total / 64 + 1, PURPOSE) &&
           VARVE_RESERVE(memory, &viewer->special, total / 64 + 1, PURPOSE) &&
           varve_map_reserve(memory, &viewer->ids, more, PURPOSE) &&
           varve_subjects_reserve(&viewer->replicator->subjects, more);
}

static uint32_t take_id(varve_viewer *viewer, varve_entity entity) {
    uint32_t id = (uint32_t)viewer->ghosts.count;
    if (viewer->free_ids.count > 0) {
        id = viewer->free_ids.items[--viewer->free_ids.count];
    } else {
        viewer->details.count = ++viewer->ghosts.count;
    }
    if (id / 64 == viewer->pending.count) {
        VARVE_APPEND(&viewer->pending, 0);
        VARVE_APPEND(&viewer->special, 0);
    }
    viewer->details.items[id] = (varve_ghost_details){.entity = entity};
    return id;
}

/* Room has been reserved. */
static void admit(varve_viewer *viewer, varve_entity entity) {
    if (varve_viewer_has(viewer, entity)) {
        return;
    }
    varve_viewer_dismiss(viewer, varve_viewer_find(viewer, entity)); /* it may have died and come back */
    uint32_t id = varve_viewer_find(viewer, entity);
    if (id == 0) {
        id = take_id(viewer, entity);
        varve_map_insert(&viewer->ids, entity, (void *)(uintptr_t)id);
    }
    begin_again(viewer, id, varve_subjects_hold(&viewer->replicator->subjects, entity));
    viewer->details.items[id].priority = 1;
    viewer->stats.entity_count++;
}

/* ---- Views of everything ---- */

static bool is_for_all(const varve_replicator *replicator, varve_entity entity) {
    const varve_world *world = replicator->world;
    const varve_channels *channels = &replicator->protocol.channels;
    const varve_table *table = varve_table_at(&world->storage, varve_world_locate(world, entity));
    bool has_channel = false;
    for (uint32_t i = 1; i < table->column_count; i++) {
        const uint32_t id = table->columns[i].id;
        if (varve_channel_of(channels, id)) {
            has_channel = true;
        } else if (id == VARVE_PREFAB.id || id == VARVE_DISABLED.id) {
            return false;
        }
    }
    for (varve_sparse_walk walk = varve_sparse_walk_of(&world->storage, entity);
         !has_channel && varve_sparse_walk_next(&walk);) {
        has_channel = varve_channel_of(channels, walk.type->id) != 0;
    }
    return has_channel;
}

bool varve_viewer_consider(varve_viewer *viewer, varve_entity entity) {
    if (!is_for_all(viewer->replicator, entity)) {
        varve_viewer_dismiss(viewer, varve_viewer_find(viewer, entity));
        return true;
    }
    if (!reserve_ghosts(viewer, 1) || !varve_subjects_reserve_slot(&viewer->replicator->subjects, entity)) {
        return false;
    }
    admit(viewer, entity);
    return true;
}

/* ---- Coming and going ---- */

static varve_status check_size(varve_host *host, const char *name, size_t size, size_t most) {
    return size == 0 || (size >= VARVE_MIN_PACKET_SIZE && size <= most)
               ? VARVE_OK
               : VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "a %s of %zu bytes is %s than the limit of %zu", name,
                            size, size > most ? "more" : "less", size > most ? most : VARVE_MIN_PACKET_SIZE);
}

static bool fill(varve_viewer *viewer) {
    const varve_world *world = viewer->replicator->world;
    if (!reserve_ghosts(viewer, 1)) {
        return false;
    }
    viewer->ghosts.items[take_id(viewer, 0)] = (varve_ghost){.subject = VARVE_RESOURCES_SUBJECT};
    viewer->details.items[0].priority = 1;
    for (varve_entity entity = 0; viewer->desc.see_all && (entity = varve_next_entity(world, entity));) {
        if (!varve_viewer_consider(viewer, entity)) {
            return false;
        }
    }
    return true;
}

static varve_viewer *create(varve_replicator *replicator, varve_viewer_desc desc) {
    varve_host *host = replicator->memory.host;
    varve_viewer *viewer = NULL;
    if (check_size(host, "packet size", desc.packet_size, VARVE_MAX_PACKET_SIZE) != VARVE_OK ||
        check_size(host, "budget", desc.budget, SIZE_MAX) != VARVE_OK ||
        !(viewer = varve_allocate(&replicator->memory, 1, sizeof *viewer, PURPOSE))) {
        return NULL;
    }
    desc.packet_size = desc.packet_size ? desc.packet_size : DEFAULT_PACKET_SIZE;
    while (desc.session == 0) {
        desc.session = (uint32_t)varve_entropy();
    }
    *viewer = (varve_viewer){
        .replicator = replicator, .next = replicator->viewers, .desc = desc, .unhindered = replicator->tick};
    replicator->viewers = viewer;
    if (!fill(viewer)) {
        varve_viewer_discard(viewer);
        return NULL;
    }
    return viewer;
}

varve_viewer *varve_detail_viewer_create(varve_replicator *replicator, const varve_viewer_desc *desc) {
    if (varve_replicator_enter(replicator, "create a viewer", desc && desc->see_all) != VARVE_OK) {
        return NULL;
    }
    varve_viewer *viewer = create(replicator, desc ? *desc : (varve_viewer_desc){0});
    varve_replicator_leave(replicator, VARVE_OK);
    return viewer;
}

void varve_viewer_discard(varve_viewer *viewer) {
    varve_replicator *replicator = viewer->replicator;
    varve_memory *memory = &replicator->memory;
    varve_viewer **link = &replicator->viewers;
    while (*link != viewer) {
        link = &(*link)->next;
    }
    *link = viewer->next;
    for (uint32_t id = 0; id < viewer->ghosts.count; id++) {
        varve_viewer_drop_shipment(viewer, id);
        if (viewer->ghosts.items[id].subject > VARVE_RESOURCES_SUBJECT) {
            varve_subjects_let_go(&replicator->subjects, viewer->ghosts.items[id].subject);
        }
    }
    VARVE_DISCARD(memory, &viewer->ghosts);
    VARVE_DISCARD(memory, &viewer->pending);
    VARVE_DISCARD(memory, &viewer->special);
    VARVE_DISCARD(memory, &viewer->details);
    VARVE_DISCARD(memory, &viewer->free_ids);
    VARVE_DISCARD(memory, &viewer->flight.packets);
    VARVE_DISCARD(memory, &viewer->flight.entries);
    varve_map_discard(memory, &viewer->ids);
    varve_release(memory, viewer, 1, sizeof *viewer);
}

static varve_status enter(varve_viewer *viewer, const char *action) {
    return varve_replicator_enter(viewer ? viewer->replicator : NULL, action, false);
}

void varve_detail_viewer_destroy(varve_viewer *viewer) {
    if (enter(viewer, "destroy a viewer") == VARVE_OK) {
        varve_replicator *replicator = viewer->replicator;
        varve_viewer_discard(viewer);
        varve_replicator_leave(replicator, VARVE_OK);
    }
}

/* ---- Editing a view ---- */

static varve_status show(varve_viewer *viewer, const varve_entity *entities, size_t count) {
    varve_subjects *subjects = &viewer->replicator->subjects;
    for (size_t i = 0; i < count; i++) {
        if (varve_world_check_entity(subjects->world, entities[i]) != VARVE_OK) {
            return VARVE_ERR_STALE;
        }
        if (!varve_subjects_reserve_slot(subjects, entities[i])) {
            return VARVE_ERR_MEMORY;
        }
    }
    if (!reserve_ghosts(viewer, count)) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        admit(viewer, entities[i]);
    }
    return VARVE_OK;
}

static varve_status hide(varve_viewer *viewer, const varve_entity *entities, size_t count) {
    for (size_t i = 0; i < count; i++) {
        varve_viewer_dismiss(viewer, varve_viewer_find(viewer, entities[i]));
    }
    return VARVE_OK;
}

/* Most of a view stays from tick to tick, so it is compared through marks on the subjects, with no hashing.
 */
static varve_status set_view(varve_viewer *viewer, const varve_entity *entities, size_t count) {
    varve_subjects *subjects = &viewer->replicator->subjects;
    const uint32_t was_seen = varve_subjects_begin_visit(subjects), stays = was_seen + 1;
    const size_t old_count = viewer->ghosts.count;
    for (size_t id = 1; id < old_count; id++) {
        subjects->all.items[viewer->ghosts.items[id].subject].visit = was_seen;
    }
    varve_entity_list *newcomers = &viewer->replicator->newcomers;
    newcomers->count = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t number = varve_subject_of(subjects, entities[i]);
        if (number && subjects->all.items[number].visit >= was_seen &&
            varve_is_alive(subjects->world, entities[i])) {
            subjects->all.items[number].visit = stays;
        } else if (VARVE_RESERVE(subjects->memory, newcomers, newcomers->count + 1, PURPOSE)) {
            VARVE_APPEND(newcomers, entities[i]);
        } else {
            return VARVE_ERR_MEMORY;
        }
    }
    const varve_status status = show(viewer, newcomers->items, newcomers->count);
    for (uint32_t id = 1; status == VARVE_OK && id < old_count; id++) {
        if (subjects->all.items[viewer->ghosts.items[id].subject].visit == was_seen) {
            varve_viewer_dismiss(viewer, id);
        }
    }
    return status;
}

static varve_status edit_view(varve_viewer *viewer, const varve_entity *entities, size_t count,
                              varve_status (*edit)(varve_viewer *, const varve_entity *, size_t)) {
    varve_status status = enter(viewer, "edit a view");
    if (status != VARVE_OK) {
        return status;
    }
    if (viewer->desc.see_all) {
        status =
            VARVE_FAIL(host_of(viewer), VARVE_ERR_ARGUMENT, "cannot edit the view of a viewer that sees all");
    } else if ((status = varve_check_list(host_of(viewer), entities, count, "entities")) == VARVE_OK) {
        status = edit(viewer, entities, count);
    }
    return varve_replicator_leave(viewer->replicator, status);
}

varve_status varve_detail_viewer_show(varve_viewer *viewer, const varve_entity *entities, size_t count) {
    return edit_view(viewer, entities, count, show);
}

varve_status varve_detail_viewer_hide(varve_viewer *viewer, const varve_entity *entities, size_t count) {
    return edit_view(viewer, entities, count, hide);
}

varve_status varve_detail_viewer_set_view(varve_viewer *viewer, const varve_entity *entities, size_t count) {
    return edit_view(viewer, entities, count, set_view);
}

bool varve_detail_viewer_can_see(const varve_viewer *viewer, varve_entity entity) {
    return viewer && varve_is_alive(viewer->replicator->world, entity) && varve_viewer_has(viewer, entity);
}

/* ---- Settings ---- */

/* A viewer that sees all takes in a new entity here, so that it can be set up before the next update. */
static varve_status check_seen(varve_viewer *viewer, varve_entity entity) {
    if (viewer->desc.see_all && varve_is_alive(viewer->replicator->world, entity) &&
        !varve_viewer_has(viewer, entity) && !varve_viewer_consider(viewer, entity)) {
        return VARVE_ERR_MEMORY;
    }
    return varve_viewer_has(viewer, entity)
               ? VARVE_OK
               : VARVE_FAIL(host_of(viewer), VARVE_ERR_MISSING,
                            VARVE_ENTITY_FORMAT " is not in the client's view", VARVE_ENTITY_PARTS(entity));
}

varve_status varve_detail_viewer_set_priority(varve_viewer *viewer, varve_entity entity, float priority) {
    varve_status status = enter(viewer, "set a priority");
    if (status != VARVE_OK) {
        return status;
    }
    if (!(priority >= LEAST_PRIORITY && priority <= MOST_PRIORITY)) {
        status = VARVE_FAIL(host_of(viewer), VARVE_ERR_ARGUMENT, "a priority of %g is not from 0.001 to 1000",
                            (double)priority);
    } else if (entity == VARVE_RESOURCES || (status = check_seen(viewer, entity)) == VARVE_OK) {
        viewer->details.items[varve_viewer_find(viewer, entity)].priority = priority;
    }
    return varve_replicator_leave(viewer->replicator, status);
}

varve_status varve_detail_viewer_set_budget(varve_viewer *viewer, size_t budget) {
    varve_status status = enter(viewer, "set a budget");
    if (status != VARVE_OK) {
        return status;
    }
    if ((status = check_size(host_of(viewer), "budget", budget, SIZE_MAX)) == VARVE_OK) {
        viewer->desc.budget = budget;
    }
    return varve_replicator_leave(viewer->replicator, status);
}

varve_status varve_detail_viewer_confirm_input(varve_viewer *viewer, varve_entity entity, uint64_t input) {
    varve_status status = enter(viewer, "confirm an input");
    if (status != VARVE_OK) {
        return status;
    }
    if ((status = check_seen(viewer, entity)) == VARVE_OK) {
        const uint32_t id = varve_viewer_find(viewer, entity);
        if (viewer->details.items[id].input != input) {
            touch(viewer, id)->input = input;
        }
    }
    return varve_replicator_leave(viewer->replicator, status);
}

varve_viewer_stats varve_detail_viewer_measure(const varve_viewer *viewer) {
    return viewer ? viewer->stats : (varve_viewer_stats){0};
}
