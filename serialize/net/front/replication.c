#include "serialize/net/replication.h"

varve_replicator *varve_replicator_create(varve_world *world, const varve_replicator_desc *desc) {
    return varve_detail_replicator_create(world, desc);
}

void varve_replicator_destroy(varve_replicator *replicator) {
    varve_detail_replicator_destroy(replicator);
}

varve_status varve_replicator_update(varve_replicator *replicator) {
    return varve_detail_replicator_update(replicator);
}

uint32_t varve_replicator_tick_count(const varve_replicator *replicator) {
    return varve_detail_replicator_tick_count(replicator);
}

varve_viewer *varve_viewer_create(varve_replicator *replicator, const varve_viewer_desc *desc) {
    return varve_detail_viewer_create(replicator, desc);
}

void varve_viewer_destroy(varve_viewer *viewer) {
    varve_detail_viewer_destroy(viewer);
}

varve_status varve_viewer_show(varve_viewer *viewer, const varve_entity *entities, size_t count) {
    return varve_detail_viewer_show(viewer, entities, count);
}

varve_status varve_viewer_hide(varve_viewer *viewer, const varve_entity *entities, size_t count) {
    return varve_detail_viewer_hide(viewer, entities, count);
}

varve_status varve_viewer_set_view(varve_viewer *viewer, const varve_entity *entities, size_t count) {
    return varve_detail_viewer_set_view(viewer, entities, count);
}

bool varve_viewer_can_see(const varve_viewer *viewer, varve_entity entity) {
    return varve_detail_viewer_can_see(viewer, entity);
}

varve_status varve_viewer_set_priority(varve_viewer *viewer, varve_entity entity, float priority) {
    return varve_detail_viewer_set_priority(viewer, entity, priority);
}

varve_status varve_viewer_set_budget(varve_viewer *viewer, size_t budget) {
    return varve_detail_viewer_set_budget(viewer, budget);
}

varve_status varve_viewer_confirm_input(varve_viewer *viewer, varve_entity entity, uint64_t input) {
    return varve_detail_viewer_confirm_input(viewer, entity, input);
}

varve_status varve_viewer_write(varve_viewer *viewer, varve_packets *out) {
    return varve_detail_viewer_write(&varve_zstd_codec, viewer, out);
}

varve_status varve_viewer_read_ack(varve_viewer *viewer, const void *data, size_t size) {
    return varve_detail_viewer_read_ack(viewer, data, size);
}

varve_viewer_stats varve_viewer_measure(const varve_viewer *viewer) {
    return varve_detail_viewer_measure(viewer);
}

varve_replica *varve_replica_create(varve_world *world, const varve_replica_desc *desc) {
    return varve_detail_replica_create(world, desc);
}

void varve_replica_destroy(varve_replica *replica) {
    varve_detail_replica_destroy(replica);
}

varve_status varve_replica_reset(varve_replica *replica) {
    return varve_detail_replica_reset(replica);
}

varve_status varve_replica_read(varve_replica *replica, const void *data, size_t size) {
    return varve_detail_replica_read(&varve_zstd_codec, replica, data, size);
}

varve_packet varve_replica_write_ack(varve_replica *replica) {
    return varve_detail_replica_write_ack(replica);
}

varve_entity varve_replica_entity(const varve_replica *replica, varve_entity origin) {
    return varve_detail_replica_entity(replica, origin);
}

varve_entity varve_replica_origin(const varve_replica *replica, varve_entity entity) {
    return varve_detail_replica_origin(replica, entity);
}

bool varve_replica_interpolate(const varve_replica *replica, varve_entity entity, varve_component component,
                               double tick, void *out) {
    return varve_detail_replica_interpolate(replica, entity, component, tick, out);
}

bool varve_replica_samples(const varve_replica *replica, varve_entity entity, varve_component component,
                           double tick, void *before, void *after, double *fraction) {
    return varve_detail_replica_samples(replica, entity, component, tick, before, after, fraction);
}

varve_replica_stats varve_replica_measure(const varve_replica *replica) {
    return varve_detail_replica_measure(replica);
}
