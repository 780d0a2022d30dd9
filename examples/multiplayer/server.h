#ifndef SERVER_H
#define SERVER_H

#include "link.h"

/* Runs the game until every player has come and gone. */
void server_run(Link *link);

#endif
