/* Tells which siblings have moved: the fewest that leave all the others in their old order. */
#ifndef VARVE_COMMAND_RISING_RUN_H
#define VARVE_COMMAND_RISING_RUN_H

#include <stdbool.h>
#include <stddef.h>

/* For each number, whether it is in a longest run that rises. A run may skip numbers. Free the result. */
bool *find_rising_run(const size_t *numbers, size_t count);

#endif
