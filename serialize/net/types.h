/* Component types on the wire. A message names a type by its name and a fingerprint of its layout, which is
 * the same on every platform. It may also describe the type, for a reader that has no game code. */
#ifndef VARVE_SERIALIZE_NET_TYPES_H
#define VARVE_SERIALIZE_NET_TYPES_H

#include "serialize/net/wire.h"
#include "storage/types/type.h"

/* Two types of one name whose fingerprints agree have the same encodings and checksums. */
uint32_t varve_type_fingerprint(const varve_type *type);

/* Adds to a hash the part of a fingerprint that the fields decide. */
uint64_t varve_hash_fields(uint64_t hash, const varve_field *fields, size_t count);

void varve_put_type(varve_wire_writer *out, const varve_type *type, bool describes);

/* Reads a count of types, and returns the world's for each, in the arena. It registers the library's own
 * types as they are named, and with `adds` those that are described: after a failure, the caller forgets
 * them. A type that the world lacks, lays out differently or keeps out of snapshots is VARVE_ERR_MISMATCH. */
const varve_type **varve_get_types(varve_wire_reader *in, varve_world *world, bool are_described, bool adds,
                                   size_t *count);

#endif
