/* Replication, as front/ calls it. docs/wire-formats.md specifies the format, and replication/server.h and
 * replication/replica.h describe the two sides. */
#ifndef VARVE_SERIALIZE_NET_REPLICATION_H
#define VARVE_SERIALIZE_NET_REPLICATION_H

#include "serialize/net/codec.h"

#include <varve/replication.h>

VARVE_API varve_replicator *varve_detail_replicator_create(varve_world *world,
                                                           const varve_replicator_desc *desc);
VARVE_API void varve_detail_replicator_destroy(varve_replicator *replicator);
VARVE_API varve_status varve_detail_replicator_update(varve_replicator *replicator);
VARVE_API uint32_t varve_detail_replicator_tick_count(const varve_replicator *replicator);
VARVE_API varve_viewer *varve_detail_viewer_create(varve_replicator *replicator,
                                                   const varve_viewer_desc *desc);
VARVE_API void varve_detail_viewer_destroy(varve_viewer *viewer);
VARVE_API varve_status varve_detail_viewer_show(varve_viewer *viewer, const varve_entity *entities,
                                                size_t count);
VARVE_API varve_status varve_detail_viewer_hide(varve_viewer *viewer, const varve_entity *entities,
                                                size_t count);
VARVE_API varve_status varve_detail_viewer_set_view(varve_viewer *viewer, const varve_entity *entities,
                                                    size_t count);
VARVE_API bool varve_detail_viewer_can_see(const varve_viewer *viewer, varve_entity entity);
VARVE_API varve_status varve_detail_viewer_set_priority(varve_viewer *viewer, varve_entity entity,
                                                        float priority);
VARVE_API varve_status varve_detail_viewer_set_budget(varve_viewer *viewer, size_t budget);
VARVE_API varve_status varve_detail_viewer_confirm_input(varve_viewer *viewer, varve_entity entity,
                                                         uint64_t input);
VARVE_API varve_status varve_detail_viewer_write(const varve_codec *codec, varve_viewer *viewer,
                                                 varve_packets *out);
VARVE_API varve_status varve_detail_viewer_read_ack(varve_viewer *viewer, const void *data, size_t size);
VARVE_API varve_viewer_stats varve_detail_viewer_measure(const varve_viewer *viewer);
VARVE_API varve_replica *varve_detail_replica_create(varve_world *world, const varve_replica_desc *desc);
VARVE_API void varve_detail_replica_destroy(varve_replica *replica);
VARVE_API varve_status varve_detail_replica_reset(varve_replica *replica);
VARVE_API varve_status varve_detail_replica_read(const varve_codec *codec, varve_replica *replica,
                                                 const void *data, size_t size);
VARVE_API varve_packet varve_detail_replica_write_ack(varve_replica *replica);
VARVE_API varve_entity varve_detail_replica_entity(const varve_replica *replica, varve_entity origin);
VARVE_API varve_entity varve_detail_replica_origin(const varve_replica *replica, varve_entity entity);
VARVE_API bool varve_detail_replica_interpolate(const varve_replica *replica, varve_entity entity,
                                                varve_component component, double tick, void *out);
VARVE_API bool varve_detail_replica_samples(const varve_replica *replica, varve_entity entity,
                                            varve_component component, double tick, void *before, void *after,
                                            double *fraction);
VARVE_API varve_replica_stats varve_detail_replica_measure(const varve_replica *replica);

#endif
