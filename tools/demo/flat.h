/* What a game does without varve: it keeps its state in one block, and copies all of it for every frame. */
#ifndef VARVE_DEMO_FLAT_H
#define VARVE_DEMO_FLAT_H

#include "tools/demo/rollback.h"

/* Times a record and a rollback of so many bytes. Returns false without the memory for their ring. */
bool demo_flat_measure(size_t bytes, demo_costs *costs);

#endif
