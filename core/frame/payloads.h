/* A world's payloads: its store, and the state of each blob. A blob goes from unloaded to loaded under the
 * lock, and is read without it from then on. It is released only while no other thread reads.
 *
 * payload_stores.c has the two stores that come with the library. */
#ifndef VARVE_CORE_FRAME_PAYLOADS_H
#define VARVE_CORE_FRAME_PAYLOADS_H

#include "core/world/world.h"

/* Begins a call that gives the world a store of `count` blobs. */
varve_status varve_payloads_begin_open(varve_world *world, size_t count);

/* Gives the world a checked store. If that succeeds, the world will release the store's `user`, a block of
 * `user_bytes` from varve_allocate, unless that is 0. */
varve_status varve_payloads_adopt(varve_world *world, const varve_payload_store *store, size_t user_bytes);

#endif
