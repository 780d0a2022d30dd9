#ifndef CLIENT_H
#define CLIENT_H

#include "link.h"

/* Joins, plays and leaves. Returns whether it ended with what the server has. */
bool client_run(Link *link, const ENetAddress *server, uint32_t number);

#endif
