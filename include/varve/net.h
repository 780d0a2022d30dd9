/* Sending a world's changes to another process. Link varve::net to use these calls. They make and take bytes:
 * the transport is the program's. docs/wire-formats.md has the formats and the limits.
 *
 * Every reader treats its bytes as untrusted. Damaged, truncated or malformed bytes are VARVE_ERR_FORMAT,
 * bytes that ask for too much are VARVE_ERR_LIMIT, and neither changes anything. */
#ifndef VARVE_NET_H
#define VARVE_NET_H

#include <varve/delta.h>
#include <varve/desync.h>
#include <varve/recording.h>
#include <varve/replication.h>

#endif
